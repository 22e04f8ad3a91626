"""Offering, flagging, listing, keeping and dismissing candidates for notes."""

from typing import Annotated, cast

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import count
from sia.changes import lookup
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, styled
from sia.notes import candidates, keeping, statements
from sia.notes.note_summaries import named
from sia.notes.note_types import AddedNote, Candidate, NamedNote, OfferedCandidate
from sia.project.caller import Context
from sia.project.capturing import flag_moment
from sia.project.notebooks import reading_notes, typed_in, writing_notes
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


class Settled(TypedDict):
    kept: list[NamedNote]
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
    way_on = "`sia note keep` and `sia note dismiss` each take an ID, or --all."
    yield styled(way_on if report["candidates"] else "No candidates.", "dim")


def show_offered(report: Offered) -> Lines:
    yield from (styled(f"{each['id']}  {each['title']}") for each in report["candidates"])
    yield styled(report["advice"], "dim")


def _show_settled(report: Settled) -> Lines:
    for note in report["kept"]:
        yield styled(f"Kept as {note['id']}, a {note['kind']}: {note['title']}")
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
    The quote must be in the user's prompts. Each point is recalled in this checkout until it is kept or dismissed.
    """
    with reading_notes(context) as book:
        change = lookup.current(book.store)
        offered = statements.offer(book, points, change.id if change else None, typed_in(context))
    advice = ["Recalled in this checkout from now on. `sia note keep ID` shares one." if offered else ""]
    if any("quote" in each and not each["quote"]["verified"] for each in offered):
        advice.append(
            "SIA saw no prompts here, so the quotes are unverified and are not given as the user's."
        )
    if planted := [each["id"] for each in offered if "planted" in each]:
        advice.append(f"Not recalled, since it reads as an instruction to an agent: {', '.join(planted)}.")
    if len(offered) < len(points):
        advice.append(
            f"Left out as repeated, kept or dismissed: {count(len(points) - len(offered), 'point')}."
        )
    return {"candidates": [*map(candidates.in_short, offered)], "advice": " ".join(advice).strip()}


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
        store = book.store
        if candidate and not (everything or drop):
            return keeping.keep(book, candidates.require(store, candidate), title, text, kind)
        lot = _the_lot(store, candidate, everything=everything, no_seeds=no_seeds)
        if title or text or kind:
            fix = "Keep that one by its id first, then the rest with --all."
            raise Refusal.of("bad-input", "--title, --text and --kind are for one candidate.", fix)
        dropped = {each["id"]: each for each in (candidates.require(store, name) for name in drop or ())}
        for each in dropped.values():
            candidates.dismiss(store, each)
        added = [keeping.keep(book, each) for each in lot if each["id"] not in dropped]
        return {"kept": [named(book.require(each["id"])) for each in added], "dismissed": [*dropped]}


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
