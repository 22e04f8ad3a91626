"""Comparing two times, and going back to one."""

import time as wall
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from sia.base import clock
from sia.commands.declare import Input, Tool, command
from sia.commands.memory.naming import NamedNote, named
from sia.commands.memory.opening import reading, writing
from sia.commands.memory.upkeep import Limit
from sia.commands.printing.memory import show_diff, show_rollback
from sia.memory import folding, leave, moments, reversal
from sia.memory.reversal import Snapshot
from sia.memory.shapes import Kept
from sia.project import person
from sia.project.context import Context
from sia.store.records import EdgeKind
from sia.store.store import Store

_WHEN = 'A date, "30 days ago" or a commit.'


class EndedNote(NamedNote):
    """`absent` is for a note that the later side does not have in force at all, as on another branch."""

    how: Literal["superseded", "retracted", "expired", "absent"]
    by: list[str]
    reason: str


class ChangedNote(NamedNote):
    fields: list[str]


class NoteEdge(TypedDict):
    source: str
    edge: EdgeKind
    target: str


class MemoryDiff(TypedDict):
    before: str
    after: str
    added: list[NamedNote]
    ended: list[EndedNote]
    changed: list[ChangedNote]
    edges_added: list[NoteEdge]
    edges_ended: list[NoteEdge]
    omitted: dict[str, int]


class Rollback(MemoryDiff):
    """What it changes. `undo` is the command that takes it back, once it has been done."""

    records: int
    dry_run: bool
    undo: str | None


def _ended(kept: Kept, after: Snapshot, by: list[str]) -> EndedNote:
    now = after.notes.get(kept["id"])
    if now is None or "staged_for" in now:
        return {**named(kept), "how": "absent", "by": [], "reason": ""}
    if folding.span_at(now["spans"], after.time):
        return {**named(kept), "how": "expired", "by": [], "reason": ""}
    return {**named(kept), "how": now.get("ended", "absent"), "by": by, "reason": now.get("reason", "")}


def _edges(joins: Iterable[tuple[str, EdgeKind, str]]) -> list[NoteEdge]:
    return [{"source": source, "edge": kind, "target": target} for source, kind, target in sorted(joins)]


def _compared(before: Snapshot, after: Snapshot, limit: int) -> MemoryDiff:
    old, new, old_joins, new_joins = before.holding(), after.holding(), {*before.joins()}, {*after.joins()}
    successors: dict[str, list[str]] = {}
    for source, kind, target in sorted(new_joins):
        if kind == "supersedes":
            successors.setdefault(target, []).append(source)
    lists: dict[str, list[Any]] = {
        "added": [named(kept) for name, kept in new.items() if name not in old],
        "ended": [
            _ended(kept, after, successors.get(name, [])) for name, kept in old.items() if name not in new
        ],
        "changed": [
            {**named(kept), "fields": fields}
            for name, kept in new.items()
            if name in old and kept != old[name] and (fields := reversal.differing(old[name], kept))
        ],
        "edges_added": _edges(new_joins - old_joins),
        "edges_ended": _edges(old_joins - new_joins),
    }
    found: Any = {
        "before": before.time,
        "after": after.time,
        **{key: each[:limit] for key, each in lists.items()},
    }
    found["omitted"] = {key: len(each) - limit for key, each in lists.items() if each[limit:]}
    return found  # type: ignore[no-any-return]


@command("memory diff", prints=show_diff, tool=Tool(only_reads=True))
def diff(
    context: Context,
    before: Annotated[str, Input(_WHEN, "A", positional=True)],
    after: Annotated[str | None, Input("Another. The default is now.", "B", positional=True)] = None,
    limit: Limit = 50,
) -> MemoryDiff:
    """Show the notes and edges that were added, ended or changed between two times or commits."""
    with reading(context) as book:
        first, second = (moments.read(book.store.root, each) if each else None for each in (before, after))
        return _compared(reversal.snapshot(book, first), reversal.snapshot(book, second), limit)


def _require_leave(store: Store, names: Iterable[str], sides: Sequence[Snapshot], given: str) -> None:
    """To bring back or lower what the user said goes over their head as much as to end it."""
    notes = (side.notes[name] for name in names for side in sides if name in side.notes)
    fix = f"Ask the user to run `sia memory rollback {given!r}`."
    leave.require(notes, "That would end or alter", fix, lambda: person.acting(store, "roll memory back"))


@command("memory rollback", prints=show_rollback)
def rollback(
    context: Context,
    time: Annotated[str, Input(_WHEN, "TIME", positional=True)],
    dry_run: Annotated[bool, Input("Only show what it would do.")] = False,
    limit: Limit = 50,
) -> Rollback:
    """Make the notes and edges what they were then, by appending the reversal of all that came since.

    Nothing is deleted, and personal notes are left alone.
    """
    with (reading if dry_run else writing)(context) as book:
        moment = moments.read(book.store.root, time)
        present, past = reversal.snapshot(book), reversal.snapshot(book, moment)
        records, undo = reversal.records(present, past), None
        found = _compared(present, reversal.snapshot(book, pending=records), limit)
        if records and not dry_run:
            _require_leave(book.store, (folding.subject(each) for _, each in records), (present, past), time)
            # Times are in whole seconds, and only a second of its own lets the rollback be undone alone.
            if present.latest == book.now:
                wall.sleep(1.02 - wall.time() % 1)
            undo = f"sia memory rollback {clock.stamp(datetime.fromisoformat(book.now).timestamp() - 1)}"
            book.commit(records)
        return {**found, "records": len(records), "dry_run": dry_run, "undo": undo}
