"""Checking, counting, comparing and rolling back the notes."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.findings import count
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, left_out, styled, table_of, titled_table
from sia.notes import timeline, verification
from sia.notes.anchoring import label
from sia.notes.note_types import Subject
from sia.notes.timeline import MemoryDiff, Rollback, compare, roll_back
from sia.notes.verification import (
    MemoryStats,
    NoteConflicts,
    Resolution,
    Verification,
    count_notes,
    resolve_conflict,
    shown_conflict,
    verify_notes,
)
from sia.project.caller import Context
from sia.project.notebooks import permits, reading_notes, writing_notes

_WHEN = 'A date, "30 days ago" or a commit.'


Limit = Annotated[int, Field(ge=1), Input("The most items in each list. The default is 50.", "N")]


_CAUSES = {
    "contradicts": "These contradict each other",
    "rivals": "These superseded the same note",
    "unmerged": "These come from two branches and disagree",
    "duplicates": "These come from two branches and say the same",
}


def show_conflicts(found: NoteConflicts) -> Lines:
    yield styled(f"{count(found['total'], 'conflict')}.", "bold")
    for each in found["conflicts"]:
        yield from titled_table(_CAUSES[each["cause"]], [tuple(note.values()) for note in each["notes"]])
        yield styled(f"  Fix: {each['fix']} (or swap them, or add --both)", "dim")
    yield from left_out({"conflicts": rest} if (rest := found["total"] - len(found["conflicts"])) else {})


def show_resolution(done: Resolution) -> Lines:
    fate = "holds too" if done["outcome"] == "holds" else f"is {done['outcome']}"
    yield styled(f"{done['kept']['id']} holds, and {done['other']['id']} {fate}.")


def _subject(subject: Subject) -> str:
    return (f"{subject['was']} -> " if "was" in subject else "") + label(subject["path"], subject["symbol"])


def show_verification(found: Verification) -> Lines:
    fixed = f" The moves of {found['fixed']} were recorded." if found["fixed"] else ""
    yield styled(f"Checked {count(found['checked'], 'anchored note')}.{fixed}", "bold")
    for state in ("stale", "rotten", "moved", "expired"):
        rows = [
            (each["title"], "\n".join(map(_subject, each["about"])), each["fix"]) for each in found[state]
        ]
        yield from titled_table(state.capitalize(), rows)
    yield from left_out(found["omitted"])


def show_stats(stats: MemoryStats) -> Lines:
    totals = f"{count(stats['notes'], 'note')}, {stats['holding']} in force, {count(stats['conflicts'], 'conflict')}."
    yield styled(totals, "bold")
    yield from table_of(
        [
            (key, ", ".join(f"{number} {name}" for name, number in counts.items()))
            for key, counts in stats.items()
            if isinstance(counts, dict) and counts
        ]
    )


def _changes(diff: MemoryDiff) -> Lines:
    yield from titled_table("Added", [(each["id"], each["kind"], each["title"]) for each in diff["added"]])
    ended = [(each["id"], each["title"], each["how"], each["reason"]) for each in diff["ended"]]
    yield from titled_table("Ended", ended)
    yield from titled_table(
        "Changed", [(each["id"], each["title"], ", ".join(each["fields"])) for each in diff["changed"]]
    )
    yield from titled_table("Edges added", [tuple(each.values()) for each in diff["edges_added"]])
    yield from titled_table("Edges ended", [tuple(each.values()) for each in diff["edges_ended"]])
    yield from left_out(diff["omitted"])


def show_diff(diff: MemoryDiff) -> Lines:
    lines = list(_changes(diff))
    yield styled(f"From {diff['before']} to {diff['after']}{'' if lines else ', nothing changed.'}", "bold")
    yield from lines


def show_rollback(done: Rollback) -> Lines:
    said = f"{'Would append' if done['dry_run'] else 'Appended'} {count(done['records'], 'record')}."
    yield styled(said if done["records"] else "There is nothing to roll back.", "bold")
    yield from _changes(done)
    if done["undo"]:
        yield styled(f"\nTo undo: {done['undo']}", "dim")


@command("memory conflicts", prints=show_conflicts, tool=Tool(only_reads=True))
def list_conflicts(context: Context, limit: Limit = 50) -> NoteConflicts:
    """List the pairs of notes that both hold and disagree, those left by a merge too."""
    with reading_notes(context) as book:
        found = verification.find_conflicts(book)
    return {"conflicts": [shown_conflict(each) for each in found[:limit]], "total": len(found)}


@command("memory resolve", prints=show_resolution)
def resolve(
    context: Context,
    keep: Annotated[str, Input("The note that holds.", "KEEP", positional=True)],
    other: Annotated[str, Input("The note that gives way to it.", "OTHER", positional=True)],
    both: Annotated[bool, Input("Both hold. The pair is not reported again.")] = False,
) -> Resolution:
    """Settle a conflict: KEEP supersedes OTHER, which is retracted if their kinds do not allow that."""
    with writing_notes(context) as book:
        return resolve_conflict(book, keep, other, permits(book), both=both)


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
    with (writing_notes if fix else reading_notes)(context) as book:
        return verify_notes(book, limit, strict=strict, fix=fix)


@command("memory stats", prints=show_stats, tool=Tool(only_reads=True))
def stats(context: Context) -> MemoryStats:
    """Count the notes by kind, trust, place, status and freshness, and their edges and conflicts."""
    with reading_notes(context) as book:
        return count_notes(book)


@command("memory diff", prints=show_diff, tool=Tool(only_reads=True))
def diff(
    context: Context,
    before: Annotated[str, Input(_WHEN, "A", positional=True)],
    after: Annotated[str | None, Input("Another. The default is now.", "B", positional=True)] = None,
    limit: Limit = 50,
) -> MemoryDiff:
    """Show the notes and edges that were added, ended or changed between two times or commits."""
    with reading_notes(context) as book:
        first, second = (
            timeline.moment_of(book.store.root, each) if each else None for each in (before, after)
        )
        return compare(timeline.state_at(book, first), timeline.state_at(book, second), limit)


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
    with (reading_notes if dry_run else writing_notes)(context) as book:
        return roll_back(book, time, limit, permits(book), dry_run=dry_run)
