"""Flagging, listing, keeping and dismissing candidates for notes."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, styled
from sia.notes import candidates
from sia.notes.note_types import AddedNote, Candidate
from sia.notes.writing import keep_candidate
from sia.project.caller import Context
from sia.project.capturing import flag_moment
from sia.project.notebooks import writing_notes
from sia.project.session import Session
from sia.store.records import NoteKind

CandidateName = Annotated[str, Input("The candidate's id, or the start of it.", "ID", positional=True)]


class Candidates(TypedDict):
    """The newest first."""

    candidates: list[Candidate]


def show_candidates(report: Candidates) -> Lines:
    for each in report["candidates"]:
        yield styled(f"{each['id']}  {each['source']}  {each['at'][:10]}  {each['title']}", "bold")
        yield from (styled(f"  {line}") for line in each["text"].split("\n") if line != each["title"])
    way_on = "Keep one with `sia note keep ID`, or drop it with `sia note dismiss ID`."
    yield styled(way_on if report["candidates"] else "No candidates.", "dim")


def show_dismissed(candidate: Candidate) -> Lines:
    yield styled(f"Dismissed {candidate['id']}: {candidate['title']}")


def show_flagged(candidate: Candidate) -> Lines:
    return show_candidates({"candidates": [candidate]})


def show_kept(note: AddedNote) -> Lines:
    yield styled(f"Kept as {note['id']}, a {note['kind']}: {note['title']}")


@command("note flag", prints=show_flagged)
def flag(
    context: Context, reason: Annotated[str, Input("Why this moment matters.", "REASON", positional=True)]
) -> Candidate:
    """Mark this moment as a candidate for a note, with the recent files and failure."""
    with Session(context, with_views=False) as store:
        return flag_moment(store, reason)


@command("note candidates", prints=show_candidates, tool=Tool(only_reads=True))
def list_candidates(context: Context) -> Candidates:
    """List the fixes, reverts, rejected reviews, flagged moments and model proposals that may be worth a note."""
    with Session(context, with_views=False) as store:
        return {"candidates": candidates.waiting(store)}


@command("note keep", prints=show_kept)
def keep(
    context: Context,
    candidate: CandidateName,
    title: Annotated[str | None, Input("Its point, in place of the captured one.", "TEXT")] = None,
    text: Annotated[
        str | None, Input("The cause and the fix, in place of the captured text.", "TEXT")
    ] = None,
    kind: Annotated[
        NoteKind | None, Input("The default is lesson, or the kind that a model proposed.")
    ] = None,
) -> AddedNote:
    """Make a candidate a note. A lesson or a solution is recalled when its error comes back."""
    with writing_notes(context) as book:
        return keep_candidate(book, candidate, title, text, kind)


@command("note dismiss", prints=show_dismissed)
def dismiss(context: Context, candidate: CandidateName) -> Candidate:
    """Drop a candidate. The same moment is not offered again for 30 days."""
    with Session(context, with_views=False) as store:
        found = candidates.require(store, candidate)
        candidates.dismiss(store, found)
        return found
