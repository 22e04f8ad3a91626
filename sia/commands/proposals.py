"""`sia model`: what a model can propose. No gate reads any of it, and none of it enters the log."""

import os
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.code import roles
from sia.commands.declare import Input, command
from sia.commands.memory.opening import reading
from sia.commands.printing.proposals import (
    show_distilled,
    show_labelled,
    show_looks,
    show_proposed,
    show_review,
)
from sia.extras.models.proposals.shapes import (
    Distilled,
    LabelledReview,
    ModelReview,
    ProposedNotes,
    SecondLooks,
)
from sia.memory.notebook import Notebook
from sia.project import indexed, person
from sia.project.context import Context
from sia.project.session import Session
from sia.store.store import Store

if TYPE_CHECKING:
    from sia.code.communities import Community
    from sia.retrieval.index import Index

_TRANSCRIPT_BYTES = 100_000_000


def _require_model(store: Store, role: str) -> None:
    from sia.extras.models import client, settings

    if not client.is_configured(store, role):
        raise settings.none_configured(f'the role "{role}"')


def _require_no_secrets(path: str) -> None:
    if roles.reason_to_skip(path.replace(os.sep, "/")) == "secret":
        message = f"{path} is a file of secrets, going by its name, so it is not read."
        raise Refusal.of("bad-input", message, "Name another file.", path)


def _governing(book: Notebook, path: str) -> dict[str, str]:
    """Rules, then the shared decisions and conventions about the file or about no file. Outside content binds nobody."""
    from sia.commands.code import impact
    from sia.context import governing

    general = [each for each in book.holding("kind IN ('decision', 'convention')") if not each["about"]]
    notes = {
        each["id"]: each["title"] + f". {each['text']}" * (each["text"] != each["title"])
        for each in [*(kept for kept, _ in governing.notes(book, path, paranoid=True)), *general]
        if each["kind"] in ("decision", "convention")
        and each["place"] == "project"
        and each["trust"] != "outside"
    }
    return {each["id"]: each["text"] for each in impact.rules_of(book.store, {path: 0})} | notes


@command("model distill", prints=show_distilled, tool=None)
def distill(
    context: Context,
    file: Annotated[str, Input("A text file of the project.", "FILE", positional=True)],
    budget: Annotated[
        int, Field(ge=600, le=100_000), Input("The most bytes. The default is 3000.", "BYTES")
    ] = 3_000,
) -> Distilled:
    """Summarise a file in points whose line citations are verified. With no model, outline it."""
    from sia.extras.models.proposals import distilling

    with Session(context, with_views=False) as store:
        path = indexed.path_of(context, store.root, file)
        _require_no_secrets(path)
        return distilling.distill(
            store, path, text.read(os.path.join(store.root, path), path or file), budget
        )


@command("model review", prints=show_review, tool=None)
def review(context: Context) -> ModelReview:
    """Review the staged diff against the rules and decisions that govern it. With no model, print the brief.

    It is advice, and exits 0, until your labels show that the model's precision is 0.8 over 30 diffs.
    """
    from sia.extras.models.proposals import reviewing
    from sia.rules import diffs

    with reading(context) as book:
        edits = [each for each in diffs.staged(book.store.root).edits if not paths.keeper(each.path)]
        if not edits:
            raise Refusal.of(
                "nothing-staged", "No file of the project is staged.", "Run `git add PATH` first."
            )
        book.anchors.sweep()
        return reviewing.review(
            book.store, [reviewing.Governed(each, _governing(book, each.path)) for each in edits]
        )


@command("model label", prints=show_labelled, tool=None)
def label(
    context: Context,
    review: Annotated[str, Input("The id that `sia model review` gave.", "REVIEW", positional=True)],
    right: Annotated[
        list[int] | None, Input("A finding that is a real breach. Repeat it for several.", "N")
    ] = None,
    wrong: Annotated[list[int] | None, Input("A finding that is not. Repeat it for several.", "N")] = None,
) -> LabelledReview:
    """Say which of a review's findings were right, to measure the model's precision. For a person."""
    from sia.extras.models.proposals import precision

    with Session(context, with_views=False) as store, store.lock:
        person.require(store, "run sia model label", "sia model label")
        return precision.label(store, review, set(right or ()), set(wrong or ()))


@command("model extract", prints=show_proposed, tool=None)
def extract(
    context: Context,
    transcript: Annotated[
        str, Input("A host's transcript, or a conversation as text.", "FILE", positional=True)
    ],
) -> ProposedNotes:
    """Propose notes from a conversation. They wait in `sia note candidates`."""
    from sia.extras.models.proposals import noting, transcripts

    with reading(context) as book:
        _require_model(book.store, "extract")
        path = paths.real(os.path.join(context.cwd, os.path.expanduser(transcript)))
        _require_no_secrets(path)
        said = transcripts.conversation(text.read(path, transcript, _TRANSCRIPT_BYTES))
        if not said.strip():
            fix = "Name a transcript of Claude Code, Codex or Gemini CLI, or a conversation as plain text."
            raise Refusal.of(
                "bad-input", f"{transcript} holds no words of a user or an agent.", fix, transcript
            )
        return noting.extract(book, said)


@command("model summarise", prints=show_proposed, tool=None)
def summarise(
    context: Context,
    level: Annotated[int, Field(ge=1, le=3), Input("1 for areas, 2 for modules, 3 for groups.", "N")] = 1,
    limit: Annotated[int, Field(ge=1, le=20), Input("The most communities. The default is 8.", "N")] = 8,
) -> ProposedNotes:
    """Propose a note on what each community of `sia code map` is for. They wait in `sia note candidates`."""
    from sia.code.communities import communities
    from sia.extras.models.proposals import noting

    def work(store: Store, index: "Index") -> list[tuple["Community", list[str]]]:
        every = [each for each in communities(index.graph, level) if each.level == level]
        return [(each, noting.described(index.graph, each)) for each in every]

    with reading(context) as book:
        _require_model(book.store, "summary")
        found = indexed.ask(context, work)
        proposed = noting.summarise(book, found[:limit])
        proposed["unread"] += [f"{each.name}: past --limit" for each, _ in found[limit:]]
        return proposed


@command("model recheck", prints=show_looks, tool=None)
def recheck(
    context: Context,
    notes: Annotated[
        list[str] | None,
        Input("The default is every shared note that is staged or stale.", "ID", positional=True),
    ] = None,
) -> SecondLooks:
    """Take a second look at staged outside content and at stale notes. It changes none of them."""
    from sia.extras.models.proposals import rechecking

    with reading(context) as book:
        _require_model(book.store, "check")
        named = list({kept["id"]: kept for kept in map(book.require, notes or ())}.values())
        if other := next((each for each in named if not rechecking.is_due(book, each)), None):
            message = f"{other['id']} is neither staged nor stale."
            raise Refusal.of("bad-input", message, "Leave the id out, to look at all that are.")
        return rechecking.recheck(book, named or rechecking.due(book))
