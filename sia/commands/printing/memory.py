"""What governs a file, walks over the notes, and their upkeep, for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from sia.base.findings import count
from sia.commands.printing.search import gist, sections
from sia.commands.printing.workspace import edges_of
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.context.why_results import Why
from sia.memory.anchoring import label
from sia.memory.shapes import Subject

if TYPE_CHECKING:
    from sia.commands.memory.graph import NoteGraph
    from sia.commands.memory.times import MemoryDiff, Rollback
    from sia.commands.memory.upkeep import MemoryStats, NoteConflicts, Resolution, Verification

_CAUSES = {
    "contradicts": "These contradict each other",
    "rivals": "These superseded the same note",
    "unmerged": "These come from two branches and disagree",
    "duplicates": "These come from two branches and say the same",
}


def _section(title: str, rows: Sequence[Sequence[object]]) -> Lines:
    if rows:
        yield styled(f"\n{title}", "bold")
        yield from table_of(rows)


def _omitted(counts: Mapping[str, int]) -> Lines:
    if counts:
        cut = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in counts.items())
        yield styled(f"\nLeft out: {cut}. --limit shows more.", "dim")


def show_why(why: Why) -> Lines:
    yield styled(why["path"] + ("" if why["exists"] else " (does not exist)"), "bold")
    if not any(each for key, each in why.items() if isinstance(each, list) and key != "findings"):
        yield styled("Nothing governs it.")
    yield from sections(why, "rules", "decisions", "lessons", "notes")
    yield from _section("Related", [(each["edge"], each["status"], gist(each)) for each in why["related"]])
    yield from _section(
        "Requirements",
        [(each["id"], f"{each['change']} ({each['state']})", each["text"]) for each in why["requirements"]],
    )
    yield from sections(why, "skills")
    yield from _section(
        "Claims",
        [
            (
                each["task"] or "by hand",
                each["change"] or "",
                each["status"],
                each["agent"] or "",
                each["worktree"],
            )
            for each in why["claims"]
        ],
    )
    yield from _omitted(why["omitted"])
    for there in why.get("workspace", []):
        yield styled(f"\nIn {there['repository']}", "bold cyan")
        yield from edges_of(there["edges"])
        yield from sections(there, "rules", "decisions", "lessons", "notes")
        yield from _omitted(there["omitted"])
    if why.get("workspace") == []:
        yield styled("\nNo edge joins it to another repository.")
    yield from findings_of(why.get("findings", []))


def show_graph(graph: NoteGraph) -> Lines:
    if not graph["nodes"]:
        yield styled(
            "No path joins them." if graph["complete"] else "No path was found among the nearest nodes."
        )
        return
    yield from table_of(
        [
            (each["distance"], each["id"], each["kind"], each.get("status", ""), each.get("title", ""))
            for each in graph["nodes"]
        ]
    )
    yield from _section("Edges", [tuple(each.values()) for each in graph["edges"]])
    if not graph["complete"]:
        yield styled("\nThere are more. --limit shows them.", "dim")


def show_conflicts(found: NoteConflicts) -> Lines:
    yield styled(f"{count(found['total'], 'conflict')}.", "bold")
    for each in found["conflicts"]:
        yield from _section(_CAUSES[each["cause"]], [tuple(note.values()) for note in each["notes"]])
        yield styled(f"  Fix: {each['fix']} (or swap them, or add --both)", "dim")
    yield from _omitted({"conflicts": rest} if (rest := found["total"] - len(found["conflicts"])) else {})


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
        yield from _section(state.capitalize(), rows)
    yield from _omitted(found["omitted"])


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
    yield from _section("Added", [(each["id"], each["kind"], each["title"]) for each in diff["added"]])
    ended = [(each["id"], each["title"], each["how"], each["reason"]) for each in diff["ended"]]
    yield from _section("Ended", ended)
    yield from _section(
        "Changed", [(each["id"], each["title"], ", ".join(each["fields"])) for each in diff["changed"]]
    )
    yield from _section("Edges added", [tuple(each.values()) for each in diff["edges_added"]])
    yield from _section("Edges ended", [tuple(each.values()) for each in diff["edges_ended"]])
    yield from _omitted(diff["omitted"])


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
