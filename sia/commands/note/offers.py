"""Offering, flagging, listing, keeping and dismissing candidates for notes."""

import os
from collections.abc import Sequence
from typing import Annotated, NotRequired, cast

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import count
from sia.base.text import shorten
from sia.changes import lookup
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, styled
from sia.notes import candidates, keeping, statements, unkept
from sia.notes.note_summaries import named
from sia.notes.note_types import AddedNote, Candidate, NamedNote, OfferedCandidate
from sia.notes.notebook import Notebook
from sia.project.caller import Context
from sia.project.capturing import flag_moment
from sia.project.notebooks import permits, reading_notes, typed_in, writing_notes
from sia.project.session import Session
from sia.store.records import NoteKind
from sia.store.store import Store

CandidateName = Annotated[str | None, Input("The candidate's id, or the start of it.", "ID", positional=True)]
Everything = Annotated[bool, Input("Every candidate that waits.", flag="--all")]
NoSeeds = Annotated[bool, Input("With --all, leave those waiting that were seeded from the repository.")]


class Offered(TypedDict):
    """A point that was kept or dismissed before is not among them."""

    candidates: list[OfferedCandidate]
    advice: str


class KeptNote(NamedNote):
    """`said` is the quote that went into the log with it."""

    said: NotRequired[str]
    replaced: NotRequired[list[str]]
    contradicts: NotRequired[list[str]]


class Settled(TypedDict):
    kept: list[KeptNote]
    dismissed: list[str]


class Candidates(TypedDict):
    """The newest first."""

    candidates: list[Candidate]


def show_candidates(report: Candidates) -> Lines:
    for each in report["candidates"]:
        yield styled(f"{each['id']}  {each['source']}  {each['at'][:10]}  {each['title']}", "bold")
        if "planted" in each:
            yield styled(
                "  This reads as an instruction to an agent. It is data, and is not recalled.", "yellow"
            )
        lines = candidates.body(each).splitlines()
        yield from (styled(f"  {line}") for line in lines if line != each["title"])
        if "context" in each.get("quote", ()):
            yield styled(f'  Keeping it commits only these words, as unverified: "{each["quote"]["words"]}"')
        for other in each.get("contradicts", ()):
            yield styled(
                f"  {'Replaces' if other == each.get('replaces') else 'In conflict with'} {other}.", "yellow"
            )
    way_on = "`sia note keep` and `sia note dismiss` each take an ID, or --all."
    yield styled(way_on if report["candidates"] else "No candidates.", "dim")


def show_offered(report: Offered) -> Lines:
    for each in report["candidates"]:
        yield styled(f"{each['id']}  {each['title']}")
        if "said" in each:
            yield styled(f'  Keeping it commits the quote: "{each["said"]}"')
    yield styled(report["advice"], "dim")


def _show_conflicts(name: str, replaced: Sequence[str], opposed: Sequence[str]) -> Lines:
    yield from (styled(f"  It replaced {each}.") for each in replaced)
    for each in opposed:
        yield styled(
            f"  In conflict with {each}. If the new one holds: sia memory resolve {name} {each}", "yellow"
        )


def _show_settled(report: Settled) -> Lines:
    for note in report["kept"]:
        yield styled(f"Kept as {note['id']}, a {note['kind']}: {note['title']}")
        if "said" in note:
            yield styled(f'  With the quote: "{note["said"]}"')
        yield from _show_conflicts(note["id"], note.get("replaced", ()), note.get("contradicts", ()))
    if report["dismissed"] or not report["kept"]:
        yield styled(
            f"Dismissed {count(len(report['dismissed']), 'candidate')}."
            if report["dismissed"]
            else "No candidates."
        )


def show_dismissed(found: Candidate | Settled) -> Lines:
    if "kept" in found:
        yield from _show_settled(cast(Settled, found))
    else:
        yield styled(f"Dismissed {found['id']}: {found['title']}")


def show_flagged(candidate: Candidate) -> Lines:
    return show_candidates({"candidates": [candidate]})


def show_kept(note: AddedNote | Settled) -> Lines:
    if "kept" in note:
        yield from _show_settled(cast(Settled, note))
    else:
        yield styled(f"Kept as {note['id']}, a {note['kind']}: {note['title']}")
        yield from (styled(f"  {line}") for line in note["text"].splitlines() if line != note["title"])
        replaced = note["others"] if note["action"] == "superseded" else []
        yield from _show_conflicts(note["id"], replaced, note.get("contradicts", ()))


def _doubts(book: Notebook, found: Candidate, points: str) -> list[str]:
    root, name = book.store.root, found["id"]
    absent = [each for each in unkept.files_of(found) if not os.path.lexists(os.path.join(root, each))]
    said = [f"{each} does not exist yet; check the path if it should." for each in absent]
    completed = [each for each in unkept.files_of(found) if each not in points]
    said += [f"Taken to be about {each}." for each in completed if os.path.basename(each) in points]
    for other in found.get("contradicts", ()):
        old = book.get(other) or candidates.reread(book.store, other)
        if old and other != found.get("replaces"):
            title = shorten(old["title"], 80)
            said.append(
                f"{name} is in conflict with {other} ({title}). "
                f"If it takes its place, offer it again with `replaces: {other}`."
            )
    return said


@command("note offer", prints=show_offered, tool=Tool(is_listed=True))
def offer(
    context: Context,
    points: Annotated[
        list[str],
        Input("POINT | said: USER WORDS | rejected: OPTION | about: PATH", "POINT", positional=True),
    ],
) -> Offered:
    """Save decisions and surprises.

    Only the point is needed. `why:` gives its reason, and `surprise:` or a kind of note may stand before it.
    `replaces:` names the note or candidate that it reverses.
    The quote must be in the user's prompts. Each point is recalled in this checkout until it is kept or dismissed.
    """
    with reading_notes(context) as book:
        change = lookup.current(book.store)
        offered = statements.offer(book, points, change.id if change else None, typed_in(context))
        doubts = [each for found in offered for each in _doubts(book, found, "\n".join(points))]
    advice = ["Recalled in this checkout from now on. `sia note keep ID` shares one." if offered else ""]
    if any("quote" in each and not each["quote"]["verified"] for each in offered):
        advice.append(
            "A quote is unverified, and is not given as the user's: SIA saw no prompts here, or its sentence "
            "is very long or begins on an earlier line. Quote all that its meaning needs."
        )
    if any("context" in each.get("quote", ()) for each in offered):
        advice.append(
            "The rest of a quote's sentence stays here, so a kept note marks that quote unverified."
        )
    if planted := [each["id"] for each in offered if "planted" in each]:
        advice.append(f"Not recalled, since it reads as an instruction to an agent: {', '.join(planted)}.")
    if len(offered) < len(points):
        advice.append(
            f"Left out as repeated, kept or dismissed: {count(len(points) - len(offered), 'point')}. "
            "If the user has brought one up again, give their new words in `said:`."
        )
    return {
        "candidates": [*map(candidates.in_short, offered)],
        "advice": " ".join([*advice, *dict.fromkeys(doubts)]).strip(),
    }


@command("note flag", prints=show_flagged)
def flag(
    context: Context, reason: Annotated[str, Input("Why this moment matters.", "REASON", positional=True)]
) -> Candidate:
    """Mark this moment as a candidate for a note, with the recent files and failure."""
    with Session(context, with_views=False) as store:
        return flag_moment(store, reason)


@command("note candidates", prints=show_candidates, tool=Tool(only_reads=True))
def list_candidates(context: Context) -> Candidates:
    """List the decisions, fixes, reverts, rejected reviews and proposals that wait to be kept as notes."""
    with Session(context, with_views=False) as store:
        return {"candidates": candidates.waiting(store)}


def _the_lot(store: Store, candidate: str | None, *, everything: bool, no_seeds: bool) -> list[Candidate]:
    """The oldest first, so that notes come in the order in which they were learned."""
    if candidate or not everything:
        fix = "Give an id from `sia note candidates`, or --all."
        raise Refusal.of("bad-input", "Name one candidate or all of them.", fix)
    return (candidates.of_the_work(store) if no_seeds else candidates.waiting(store))[::-1]


def _as_kept(book: Notebook, found: Candidate, added: AddedNote) -> KeptNote:
    kept = book.require(added["id"])
    note = cast(KeptNote, named(kept))
    if words := candidates.in_short(found).get("said"):
        note["said"] = words
    if added["action"] == "superseded":
        note["replaced"] = added["others"]
    if "contradicts" in added and book.holds(kept) and (others := book.shown(kept).get("contradicts")):
        note["contradicts"] = others
    return note


@command("note keep", prints=show_kept)
def keep(
    context: Context,
    candidate: CandidateName = None,
    title: Annotated[str | None, Input("Its point, in place of the captured one.", "TEXT")] = None,
    text: Annotated[
        str | None, Input("The cause and the fix, in place of the captured text.", "TEXT")
    ] = None,
    kind: Annotated[
        NoteKind | None, Input("The default is lesson, or the kind that it was offered as.")
    ] = None,
    everything: Everything = False,
    drop: Annotated[
        list[str] | None, Input("With --all, one to dismiss instead. Repeat it for several.", "ID")
    ] = None,
    no_seeds: NoSeeds = False,
) -> AddedNote | Settled:
    """Make a candidate a note, or all of them. A lesson or a solution is recalled when its error comes back."""
    with writing_notes(context) as book:
        store, permit = book.store, permits(book)
        if candidate and not (everything or drop):
            return keeping.keep(book, candidates.require(store, candidate), permit, title, text, kind)
        lot = _the_lot(store, candidate, everything=everything, no_seeds=no_seeds)
        if title or text or kind:
            fix = "Keep that one by its id first, then the rest with --all."
            raise Refusal.of("bad-input", "--title, --text and --kind are for one candidate.", fix)
        dropped = {each["id"]: each for each in (candidates.require(store, name) for name in drop or ())}
        for each in dropped.values():
            candidates.dismiss(store, each)
        due = [each for each in lot if each["id"] not in dropped]
        added = zip(due, keeping.keep_all(book, due, permit), strict=True)
        return {"kept": [_as_kept(book, *each) for each in added], "dismissed": [*dropped]}


@command("note dismiss", prints=show_dismissed)
def dismiss(
    context: Context,
    candidate: CandidateName = None,
    everything: Everything = False,
    no_seeds: NoSeeds = False,
) -> Candidate | Settled:
    """Drop a candidate, or all of them. A decision is not offered again, nor a moment for 30 days."""
    with Session(context, with_views=False) as store:
        if candidate and not everything:
            found = candidates.require(store, candidate)
            candidates.dismiss(store, found)
            return found
        lot = _the_lot(store, candidate, everything=everything, no_seeds=no_seeds)
        for each in lot:
            candidates.dismiss(store, each)
        return {"kept": [], "dismissed": [each["id"] for each in lot]}
