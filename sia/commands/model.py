"""Have a language model propose summaries, reviews and notes."""

import os
from typing import TYPE_CHECKING, Annotated

from typing_extensions import TypedDict

from sia.base import paths, text
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count, describe, errors
from sia.base.json_types import Finding
from sia.code import roles
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.extras.models import (
    diff_review,
    file_summary,
    model_client,
    model_settings,
    note_proposals,
    note_recheck,
    prompt_consent,
)
from sia.extras.models.diff_review import LabelledReview, ModelPrecision, ModelReview, governing_texts
from sia.extras.models.file_summary import Distilled
from sia.extras.models.model_client import ProbedModel, probe, require_model
from sia.extras.models.model_settings import Background, Destination, ModelConsent, consent_of
from sia.extras.models.note_proposals import ProposedNotes
from sia.extras.models.note_recheck import SecondLooks
from sia.notes.spoken import Spoken
from sia.project import open_index, person
from sia.project.caller import Context
from sia.project.notebooks import reading_notes
from sia.project.session import Session
from sia.store import network
from sia.store.store import Store

if TYPE_CHECKING:
    from sia.code.communities import Community
    from sia.search.index import Index

PANEL = "Agents and models"


_MOST_LOSSES = 10


_TRANSCRIPT_BYTES = 100_000_000


class ModelHealth(TypedDict):
    ok: bool
    models: list[ProbedModel]
    allowed: list[Destination]
    background: list[Background]
    tokens_today: int
    daily_tokens: int
    findings: list[Finding]


def _losses(result: Distilled | ModelReview | ProposedNotes | SecondLooks) -> Lines:
    for word, losses in (("Dropped", result["dropped"]), ("Not read", result["unread"])):
        yield from (styled(f"{word}: {each}", "dim") for each in losses[:_MOST_LOSSES])
        if rest := len(losses[_MOST_LOSSES:]):
            yield styled(f"{word}: {rest} more, which --json lists.", "dim")


def show_distilled(result: Distilled) -> Lines:
    models = ", ".join(dict.fromkeys(each["model"] for each in result["points"] if "model" in each))
    how = f"Inferred by {models}; each quote is on its line." if models else "A plain outline."
    yield styled(f"{result['path']}, {count(result['lines'], 'line')}. {how}", "bold")
    yield from table_of(
        [
            (each["line"], each["text"] + (f' ("{each["quote"]}")' if "quote" in each else ""))
            for each in result["points"]
        ]
    )
    yield from _losses(result)
    if result["omitted"]:
        cut = ", ".join(f"{key}: {number}" for key, number in result["omitted"].items())
        yield styled(f"Cut to fit --budget: {cut}.", "dim")


def _precision(measured: ModelPrecision) -> Lines:
    right, total = measured["right"], measured["right"] + measured["wrong"]
    record = f"right in {right} of {count(total, 'finding')} on {count(measured['diffs'], 'labelled diff')}"
    standing = (
        "Its findings are advice until it is right 80% of the time on 30 diffs."
        if measured["advice"]
        else "Its findings make `sia model review` exit 2."
    )
    yield styled(f"{measured['model']}: {record if total else 'no labelled diff yet'}. {standing}")


def show_review(result: ModelReview) -> Lines:
    if "brief" in result:
        yield styled("No model is set, so here is the brief for a reviewer.\n", "bold")
        yield styled(result["brief"])
    else:
        found, files = count(len(result["findings"]), "finding"), count(len(result["reviewed"]), "file")
        yield styled(f"{found} in {files}." if result["reviewed"] else "Nothing was reviewed.", "bold")
    yield from table_of([(each["number"], each["severity"], describe(each)) for each in result["findings"]])
    yield from _losses(result)
    for each in result["models"]:
        yield from _precision(each)
    if result["id"]:
        yield styled(f"Label each finding with `sia model label {result['id']} --right N --wrong N`.", "dim")


def show_labelled(result: LabelledReview) -> Lines:
    yield styled(f"Labelled {result['id']}.", "bold")
    for each in result["models"]:
        yield from _precision(each)


def show_proposed(result: ProposedNotes) -> Lines:
    from sia.commands.note import offers

    yield from offers.show_candidates(result)
    yield from _losses(result)


def show_looks(result: SecondLooks) -> Lines:
    for each in result["notes"]:
        yield styled(f"{each['id']}  {each['verdict']}  (inferred by {each['model']})", "bold")
        yield styled(f"  {each['reason']}")
        if "quoted_data" in each:
            yield styled(f'  It says: "{each["quoted_data"]}"')
        yield styled(f"  Next: {each['next']}", "dim")
    yield from _losses(result)
    is_idle = not (result["notes"] or result["unread"])
    yield styled("No shared note is staged or stale." if is_idle else "No note was changed.", "dim")


def _allowed(found: ModelConsent | ModelHealth) -> Lines:
    for each in found["allowed"]:
        key = f", with the key in ${each['key_env']}" if each["key_env"] else ""
        yield styled(f"This project's text may go to {each['url']}{key}.")
    yield from (styled(each["advice"]) for each in found["background"])


def show_health(found: ModelHealth) -> Lines:
    if not found["models"]:
        yield styled(
            'No model is configured, and SIA needs none. To use one, add "model" to .sia/config.json:'
        )
        yield styled('  {"default": {"url": "http://127.0.0.1:8080/v1", "name": "NAME"}}')
    for each in found["models"]:
        yield styled(f"{each['name']} at {each['url']}", "bold")
        state = "ok" if each["ok"] else "failed"
        yield from table_of([(state, f"{each['seconds']:g} s", ", ".join(each["roles"]))])
    if found["models"]:
        yield styled(f"{found['tokens_today']:,} of today's {found['daily_tokens']:,} tokens are spent.")
    yield from _allowed(found)
    yield from findings_of(found["findings"])


def show_consent(found: ModelConsent) -> Lines:
    if not found["allowed"]:
        yield styled("No address is allowed. Only a model on loopback that takes no key can be asked.")
    yield from _allowed(found)
    yield from findings_of(found["findings"])


def _require_no_secrets(path: str) -> None:
    if roles.reason_to_skip(path.replace(os.sep, "/")) == "secret":
        message = f"{path} is a file of secrets, going by its name, so it is not read."
        raise Refusal.of("bad-input", message, "Name another file.", path)


@command("model distill", prints=show_distilled, tool=None)
def distill(
    context: Context,
    file: Annotated[str, Input("A text file of the project.", "FILE", positional=True)],
    budget: Annotated[
        int, Field(ge=600, le=100_000), Input("The most bytes. The default is 3000.", "BYTES")
    ] = 3_000,
) -> Distilled:
    """Summarise a file in points whose line citations are verified. With no model, outline it."""
    with Session(context, with_views=False) as store:
        path = open_index.path_of(context, store.root, file)
        _require_no_secrets(path)
        return file_summary.distill(
            store, path, text.read(os.path.join(store.root, path), path or file), budget
        )


@command("model review", prints=show_review, tool=None)
def review(context: Context) -> ModelReview:
    """Review the staged diff against the rules and decisions that govern it. With no model, print the brief.

    It is advice, and exits 0, until your labels show that the model's precision is 0.8 over 30 diffs.
    """
    from sia.rules import diffs

    with reading_notes(context) as book:
        edits = [each for each in diffs.staged(book.store.root).edits if not paths.keeper(each.path)]
        if not edits:
            raise Refusal.of(
                "nothing-staged", "No file of the project is staged.", "Run `git add PATH` first."
            )
        book.anchors.sweep()
        return diff_review.review(
            book.store, [diff_review.Governed(each, governing_texts(book, each.path)) for each in edits]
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
    with Session(context, with_views=False) as store, store.lock:
        person.require(store, "run sia model label", "sia model label")
        return diff_review.label_review(store, review, set(right or ()), set(wrong or ()))


@command("model extract", prints=show_proposed, tool=None)
def extract(
    context: Context,
    transcript: Annotated[
        str | None, Input("A host's transcript, or a conversation as text.", "FILE", positional=True)
    ] = None,
    conversation: Annotated[
        str | None, Input("In place of FILE, one that the hooks recorded: its id, or `latest`.", "ID")
    ] = None,
    background: Annotated[
        bool, Input("As hooks do: send only what was said since `sia model allow`, and only where it allows.")
    ] = False,
) -> ProposedNotes:
    """Propose notes from a conversation. They wait in `sia note candidates`."""
    with reading_notes(context) as book:
        require_model(book.store, "extract")
        if conversation and not transcript:
            for record in Spoken.kept(book.store):
                if conversation == "latest" or record.label.startswith(conversation):
                    return note_proposals.extract_recorded(book, record, in_background=background)
            message = f"No prompts of a conversation {conversation!r} are recorded here."
            raise Refusal.of("bad-input", message, "Use `latest`, or name a transcript.")
        if conversation or not transcript:
            raise Refusal.of("bad-input", "Name one conversation.", "Give either FILE or --conversation.")
        if background:
            raise Refusal.of("bad-input", "--background is for --conversation.", "Drop it, or the FILE.")
        path = paths.real(os.path.join(context.cwd, os.path.expanduser(transcript)))
        _require_no_secrets(path)
        said = note_proposals.conversation_in(text.read(path, transcript, _TRANSCRIPT_BYTES))
        if not said.strip():
            fix = "Name a transcript of Claude Code, Codex or Gemini CLI, or a conversation as plain text."
            raise Refusal.of(
                "bad-input", f"{transcript} holds no words of a user or an agent.", fix, transcript
            )
        return note_proposals.extract(book, said)


@command("model summarise", prints=show_proposed, tool=None)
def summarise(
    context: Context,
    level: Annotated[int, Field(ge=1, le=3), Input("1 for areas, 2 for modules, 3 for groups.", "N")] = 1,
    limit: Annotated[int, Field(ge=1, le=20), Input("The most communities. The default is 8.", "N")] = 8,
) -> ProposedNotes:
    """Propose a note on what each community of `sia code map` is for. They wait in `sia note candidates`."""
    from sia.code.communities import communities

    def work(store: Store, index: "Index") -> list[tuple["Community", list[str]]]:
        every = [each for each in communities(index.graph, level) if each.level == level]
        return [(each, note_proposals.described(index.graph, each)) for each in every]

    with reading_notes(context) as book:
        require_model(book.store, "summary")
        found = open_index.ask(context, work)
        proposed = note_proposals.summarise(book, found[:limit])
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
    with reading_notes(context) as book:
        require_model(book.store, "check")
        named = list({kept["id"]: kept for kept in map(book.require, notes or ())}.values())
        if other := next((each for each in named if not note_recheck.is_due(book, each)), None):
            message = f"{other['id']} is neither staged nor stale."
            raise Refusal.of("bad-input", message, "Leave the id out, to look at all that are.")
        return note_recheck.recheck(book, named or note_recheck.due(book))


@command("model doctor", prints=show_health, tool=None)
def doctor(context: Context) -> ModelHealth:
    """Ask each configured model a tiny question, and show today's budget.

    The question holds nothing from the project. A model that you have not allowed is reported, not asked.
    """
    with Session(context) as store:
        configured = model_settings.read(store)
        if providers := configured.providers():
            network.require(store.config, "ask a model")
        probes = [probe(store, configured, provider) for provider in providers]
        granted = consent_of(store, providers)
        findings = [*(finding for _, found in probes for finding in found), *granted["findings"]]
        return {
            "ok": not errors(findings),
            "models": [probed for probed, _ in probes],
            "allowed": granted["allowed"],
            "background": granted["background"],
            "tokens_today": model_client.tokens_spent(store),
            "daily_tokens": configured.daily_tokens,
            "findings": findings,
        }


@command("model allow", prints=show_consent, tool=None)
def allow(
    context: Context,
    url: Annotated[str, Input("The model's address, as the config has it.", "URL", positional=True)],
    key_env: Annotated[
        str | None, Input("The variable whose value may be sent there as the key.", "NAME")
    ] = None,
) -> ModelConsent:
    """Let this project's text, your prompts and one key go to a model's address. For a person.

    If it is a model for `extract`, hooks send it your later prompts and the agent's replies in the background, to find
    decisions in them. A command that you type needs this on loopback only for a key. Nothing is sent now.
    """
    where: Destination = {"url": prompt_consent.base_of(url), "key_env": key_env}
    with Session(context) as store, store.lock:
        providers = model_settings.read(store).providers()
        if not providers:
            raise model_settings.none_configured()
        named = [model_settings.destination(each) for each in providers]
        if where not in named:
            commands = dict.fromkeys(f"`{model_settings.allow_command(each)}`" for each in named)
            message = "No model in the config has that address together with that key variable."
            raise Refusal.of("bad-input", message, f"If you trust it, run {' or '.join(commands)}.")
        person.require(store, "run sia model allow", model_settings.allow_command(where))
        model_settings.keep_allowed(
            store.root,
            [*(each for each in model_settings.allowed_destinations(store.root) if each != where), where],
            where if where in prompt_consent.asked_for(store.config) else None,
        )
        return consent_of(store, providers)


@command("model disallow", prints=show_consent, tool=None)
def disallow(
    context: Context,
    url: Annotated[str | None, Input("The address. Without it, every one.", "URL", positional=True)] = None,
) -> ModelConsent:
    """Withdraw what `sia model allow` gave."""
    with Session(context) as store, store.lock:
        given = model_settings.allowed_destinations(store.root)
        kept = [] if url is None else [each for each in given if each["url"] != prompt_consent.base_of(url)]
        if url is not None and kept == given:
            listed = ", ".join(each["url"] for each in given) or "none"
            message = f"That address is not among those allowed: {listed}."
            raise Refusal.of("bad-input", message, "Name one of them, or run `sia model disallow` for all.")
        model_settings.keep_allowed(store.root, kept)
        return {"allowed": kept, "background": model_settings.background_of(store), "findings": []}
