"""Conflicts, freshness and counts."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.commands.declare import Input, Tool, command
from sia.commands.memory.leave import require_leave_to_end
from sia.commands.memory.naming import NamedNote, named
from sia.commands.memory.opening import reading, writing
from sia.commands.printing.memory import show_conflicts, show_resolution, show_stats, show_verification
from sia.memory import conflicts, freshness, ontology
from sia.memory import writing as writes
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept, Subject
from sia.project.context import Context
from sia.store.records import NoteAnchor

Limit = Annotated[int, Field(ge=1), Input("The most items in each list. The default is 50.", "N")]

_DISTURBED = """id IN (SELECT note FROM anchor WHERE freshness != 'fresh'
    OR path != json_extract(body, '$.path') OR symbol IS NOT json_extract(body, '$.symbol'))"""


class NoteConflict(TypedDict):
    """The older note first. `fix` keeps the more trusted one or, between equals, the newer."""

    cause: conflicts.Cause
    notes: list[NamedNote]
    fix: str


class NoteConflicts(TypedDict):
    conflicts: list[NoteConflict]
    total: int


class Resolution(TypedDict):
    """`outcome` is what became of the other note."""

    kept: NamedNote
    other: NamedNote
    outcome: Literal["superseded", "retracted", "holds"]


class UnsettledNote(NamedNote):
    about: list[Subject]
    fix: str


class Verification(TypedDict):
    """`checked` counts the anchored notes that hold, and `fixed` those whose moves were just recorded."""

    ok: bool
    checked: int
    fixed: int
    stale: list[UnsettledNote]
    rotten: list[UnsettledNote]
    moved: list[UnsettledNote]
    expired: list[UnsettledNote]
    omitted: dict[str, int]


class MemoryStats(TypedDict):
    """`status` counts every note. The other counts are of those that hold."""

    notes: int
    holding: int
    kind: dict[str, int]
    trust: dict[str, int]
    place: dict[str, int]
    status: dict[str, int]
    freshness: dict[str, int]
    edges: dict[str, int]
    conflicts: int


def _shown(conflict: conflicts.Conflict) -> NoteConflict:
    cause, first, second = conflict
    keep, other = (first, second) if ontology.outranks(first["trust"], second["trust"]) else (second, first)
    fix = f"sia memory resolve {keep['id']} {other['id']}"
    return {"cause": cause, "notes": [named(first), named(second)], "fix": fix}


@command("memory conflicts", prints=show_conflicts, tool=Tool(only_reads=True))
def list_conflicts(context: Context, limit: Limit = 50) -> NoteConflicts:
    """List the pairs of notes that both hold and disagree, those left by a merge too."""
    with reading(context) as book:
        found = conflicts.find(book)
    return {"conflicts": [_shown(each) for each in found[:limit]], "total": len(found)}


def _in_force(book: Notebook, given: str) -> Kept:
    kept = writes.require_holding(book, book.require(given))
    if not book.holds(kept):
        message = f"{kept['id']} does not hold: its status is {book.status(kept)}."
        raise Refusal.of("bad-input", message, "Name a pair from `sia memory conflicts`.")
    return kept


@command("memory resolve", prints=show_resolution)
def resolve(
    context: Context,
    keep: Annotated[str, Input("The note that holds.", "KEEP", positional=True)],
    other: Annotated[str, Input("The note that gives way to it.", "OTHER", positional=True)],
    both: Annotated[bool, Input("Both hold. The pair is not reported again.")] = False,
) -> Resolution:
    """Settle a conflict: KEEP supersedes OTHER, which is retracted if their kinds do not allow that."""
    with writing(context) as book:
        kept, old = _in_force(book, keep), _in_force(book, other)
        found: Resolution = {"kept": named(kept), "other": named(old), "outcome": "holds"}
        if kept["id"] == old["id"]:
            raise Refusal.of("bad-input", f"Both are {kept['id']}.", "Name two notes.")
        if both:
            book.commit(conflicts.reconciling(book, kept["id"], old["id"]))
            return found
        if kept["trust"] == "outside" != old["trust"]:
            fix = "Write a note of your own that says what you take from it."
            raise Refusal.of("untrusted", f"Outside content cannot end {old['id']}.", fix)
        require_leave_to_end(book, old)
        if ontology.allows("supersedes", kept["kind"], old["kind"]):
            book.commit(writes.replacing(kept["id"], kept["place"], old))
            return {**found, "outcome": "superseded"}
        place = book.place_of(kept["id"], old["id"])
        book.commit([writes.ending(old, f"In conflict with {kept['id']}", place=place)])
        return {**found, "outcome": "retracted"}


def _followed(anchor: NoteAnchor, now: Subject) -> NoteAnchor:
    """What has changed as well as moved waits for someone to confirm the note."""
    if now["freshness"] != "fresh":
        return anchor
    return (
        {**anchor, "path": now["path"], "symbol": now["symbol"]}
        if now["symbol"]
        else {**anchor, "path": now["path"]}
    )


def _record_moves(book: Notebook) -> int:
    records = []
    for kept in book.holding(_DISTURBED):
        about = [_followed(*pair) for pair in zip(kept["about"], book.anchors.of(kept), strict=True)]
        records += [writes.anchoring_to(kept, about)] if about != kept["about"] else []
    book.commit(records)
    return len(records)


def _disturbed(book: Notebook) -> dict[str, list[UnsettledNote]]:
    found: dict[str, list[UnsettledNote]] = {"stale": [], "rotten": [], "moved": []}
    for kept in book.holding(_DISTURBED):
        subjects = book.anchors.of(kept)
        state, fix = {
            "stale": ("stale", f"sia note confirm {kept['id']}"),
            "rotten": ("rotten", f"sia note retract {kept['id']}"),
            "fresh": ("moved", "sia memory verify --fix"),
        }[freshness.overall(subjects)]
        if about := [each for each in subjects if each["freshness"] != "fresh" or "was" in each]:
            found[state].append({**named(kept), "about": about, "fix": fix})
    return found


@command(
    "memory verify", failure_code=1, prints=show_verification, tool=Tool(only_reads=True, withheld=("fix",))
)
def verify(
    context: Context,
    strict: Annotated[bool, Input("Fail if a note is stale or rotten.")] = False,
    fix: Annotated[bool, Input("Record the moves of content that did not change.")] = False,
    limit: Limit = 50,
) -> Verification:
    """Check every note against the code, and list the stale, rotten, moved and expired ones."""
    with (writing if fix else reading)(context) as book:
        book.anchors.sweep()
        fixed, found = _record_moves(book) if fix else 0, _disturbed(book)
        found["expired"] = [
            {**named(kept), "about": [], "fix": f"sia note confirm {kept['id']}"}
            for kept in book.where("until <= ?", book.now)
            if book.status(kept) == "expired"
        ]
        anchored = "SELECT count(*) FROM note WHERE id IN (SELECT note FROM anchor) AND NOT staged"
        return {
            "ok": not (strict and (found["stale"] or found["rotten"])),
            "checked": book.rows(f"{anchored} AND since <= ?1 AND until > ?1", book.now)[0][0],
            "fixed": fixed,
            "stale": found["stale"][:limit],
            "rotten": found["rotten"][:limit],
            "moved": found["moved"][:limit],
            "expired": found["expired"][:limit],
            "omitted": {key: len(each) - limit for key, each in found.items() if each[limit:]},
        }


def _tally(values: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(values).items()))


@command("memory stats", prints=show_stats, tool=Tool(only_reads=True))
def stats(context: Context) -> MemoryStats:
    """Count the notes by kind, trust, place, status and freshness, and their edges and conflicts."""
    with reading(context) as book:
        book.anchors.sweep()
        every = [(kept, book.status(kept)) for kept in book.where()]
        holding = [kept for kept, status in every if status in ("active", "archived")]
        found = _disturbed(book)
        stale, rotten = len(found["stale"]), len(found["rotten"])
        return {
            "notes": len(every),
            "holding": len(holding),
            "kind": _tally(kept["kind"] for kept in holding),
            "trust": _tally(kept["trust"] for kept in holding),
            "place": _tally(kept["place"] for kept in holding),
            "status": _tally(status for _, status in every),
            "freshness": {"fresh": len(holding) - stale - rotten, "stale": stale, "rotten": rotten},
            "edges": _tally(edge["kind"] for edge in book.edges()),
            "conflicts": len(conflicts.find(book)),
        }
