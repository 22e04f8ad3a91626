"""All that governs a file, a folder or a symbol, which need not exist yet."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.changes import living, lookup
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.context import brief, code_targets, impact
from sia.dispatch import leases
from sia.dispatch.board import Board
from sia.notes import note_graph, ontology, unkept
from sia.notes.note_summaries import for_packet
from sia.notes.note_types import Kept, PacketNote, Status
from sia.notes.notebook import Notebook
from sia.rules import scopes
from sia.rules.rule_types import ShownRule
from sia.search.search_results import WorkspaceEdge
from sia.store.store import Store


class GoverningNote(PacketNote):
    about: str


class RelatedNote(PacketNote):
    """`edge` joins it to one of the notes above, as in "note-A supersedes note-B"."""

    status: Status
    edge: str


class PlannedRequirement(TypedDict):
    id: str
    text: str
    change: str
    state: str
    tasks: list[str]


class FileClaim(TypedDict):
    """A task that owns the file or, with no task and no change, a claim that was taken by hand."""

    task: str | None
    change: str | None
    status: str
    agent: str | None
    worktree: str


class LinkedWhy(TypedDict):
    """What governs the files of another repository at the far end of `edges`."""

    repository: str
    edges: list[WorkspaceEdge]
    rules: list[ShownRule]
    decisions: list[GoverningNote]
    lessons: list[GoverningNote]
    notes: list[GoverningNote]
    omitted: dict[str, int]


class Why(TypedDict):
    path: str
    exists: bool
    rules: list[ShownRule]
    decisions: list[GoverningNote]
    lessons: list[GoverningNote]
    notes: list[GoverningNote]
    related: list[RelatedNote]
    requirements: list[PlannedRequirement]
    skills: list[str]
    claims: list[FileClaim]
    omitted: dict[str, int]
    # With `--workspace`.
    workspace: NotRequired[list[LinkedWhy]]
    findings: NotRequired[list[Finding]]


_TEXT_BYTES = 300


def _meets(path: str, other: str) -> bool:
    return path == "." or paths.overlap(path, other.rstrip("/"))


def governing_rules(store: Store, path: str) -> list[ShownRule]:
    """Those that single it out come before those that hold everywhere."""
    is_folder = os.path.isdir(os.path.join(store.root, path))
    folders = scopes.queried(store.root, store.root, "*" if path == "." else path) if is_folder else []
    return [
        {
            "id": each["id"],
            "text": shorten(each["text"], _TEXT_BYTES),
            "scope": shorten(each["scope"], 100),
            "enforced": each["enforced"],
        }
        for each in sorted(
            impact.rules_of(store, {path: 0}, folders), key=lambda each: each["scope"] in scopes.EVERYTHING
        )
    ]


def governing_notes(book: Notebook, place: str, *, paranoid: bool) -> list[tuple[Kept, str]]:
    """Each with the place that it names: those on or in `place` first, then the most trusted, then the newest."""

    def remoteness(own: str) -> int:
        return 0 if note_graph.encloses(place, own) else len(place) - len(own) + 1

    about: dict[str, str] = {}
    for name, own in sorted(note_graph.anchored(book, place), key=lambda each: remoteness(each[1])):
        about.setdefault(name, own)
    found = book.holding("id IN (SELECT value FROM json_each(?))", json.dumps(list(about)))[::-1]
    found.sort(key=lambda kept: (remoteness(about[kept["id"]]), ontology.TRUST.index(kept["trust"])))
    return [(kept, about[kept["id"]]) for kept in found if not (paranoid and kept["trust"] == "outside")]


def _related(book: Notebook, names: Sequence[str], *, paranoid: bool) -> Iterator[RelatedNote]:
    seen = set(names)
    for edge in (edge for name in names for edge in book.edges(name)):
        for other in {edge["source"], edge["target"]} - seen:
            seen.add(other)
            note = book.shown(book.require(other))
            if note["status"] not in ("staged", "future") and not (paranoid and note["trust"] == "outside"):
                joined = f"{edge['source']} {edge['kind']} {edge['target']}"
                yield {**for_packet(note, 0), "status": note["status"], "edge": joined}


def _requirements(store: Store, change: Change, path: str) -> Iterator[PlannedRequirement]:
    if change.state != "open" or not change.requirements or "plan" not in change.latest:
        return
    plan = Plan(store, change)
    naming = {
        task["id"]
        for task in plan.tasks
        if any(_meets(path, each) for each in impact.planned_files(plan, [task]))
    }
    for each in change.requirements if naming else ():
        if tasks := [task["id"] for task in plan.citing([each["id"]]) if task["id"] in naming]:
            text = shorten(each["text"], _TEXT_BYTES)
            yield {
                "id": each["id"],
                "text": text,
                "change": change.name,
                "state": change.state,
                "tasks": tasks[:8],
            }


def _living(store: Store, path: str) -> Iterator[PlannedRequirement]:
    near = [each["id"] for each in living.near(store, [path])]
    entries = {each["id"]: each for each in living.standing(store)}
    # The first release noted no files, so the plans of its changes have to say.
    unplaced = [each for each in entries.values() if not each["was_tried"] and each["id"] not in near]
    plans = {name: Plan(store, lookup.find(store, name)) for name in {each["change_id"] for each in unplaced}}
    for each in unplaced:
        plan = plans[each["change_id"]]
        planned = impact.planned_files(plan, plan.citing([each["accepted"]["id"]]))
        near += [each["id"]] * any(_meets(path, file) for file in planned)
    for entry in map(entries.__getitem__, near):
        yield {
            "id": entry["id"],
            "text": shorten(entry["text"], _TEXT_BYTES),
            "change": entry["change"],
            "state": "finished",
            "tasks": entry["proof"]["tasks"][:8],
        }


def _owners(store: Store, change: Change, path: str) -> Iterator[FileClaim]:
    for task in Board(change).live if change.state == "open" else ():
        if any(_meets(path, each) for each in task["files"]):
            agent = task["dispatch"]["agent_id"] if "dispatch" in task else None
            yield {
                "task": task["id"],
                "change": change.name,
                "status": task["status"],
                "agent": agent,
                "worktree": store.root,
            }


def _claims(store: Store, every: Sequence[Change], path: str) -> Iterator[FileClaim]:
    """This worktree's tasks are read from their boards, which know how far each has come."""
    for change in every:
        yield from _owners(store, change, path)
    here = leases.checkout(store.root)
    for lease in leases.live(store):
        is_shown = lease["task"] and lease["checkout"] == here
        if not is_shown and any(_meets(path, each) for each in lease["paths"]):
            yield {
                "task": lease["task"],
                "change": lease["change"],
                "status": "claimed",
                "agent": lease["agent"],
                "worktree": lease["worktree"],
            }


def why_of(book: Notebook, place: str, exists: bool, limit: int, *, paranoid: bool) -> Why:
    store, path = book.store, place.partition("::")[0]
    book.anchors.sweep()
    groups: dict[str, list[tuple[Kept, str]]] = {"decisions": [], "lessons": [], "notes": []}
    for kept, own in governing_notes(book, place, paranoid=paranoid):
        groups.get(f"{kept['kind']}s", groups["notes"]).append((kept, own))
    omitted = code_targets.cut(limit, **groups)
    shown: dict[str, list[GoverningNote]] = {
        key: [{**for_packet(book.shown(kept), _TEXT_BYTES), "about": own} for kept, own in group]
        for key, group in groups.items()
    }
    names = [each["id"] for group in shown.values() for each in group]
    book.use(names)
    waiting = unkept.recallable(store, moments=True) if book.is_present and not paranoid else []
    near = [(found, at) for found in waiting if (at := unkept.place_near(found, path))]
    packets = unkept.packets(store, [found for found, _ in near], _TEXT_BYTES)
    for packet, (_, own) in zip(packets, near, strict=True):
        shown.get(f"{packet['kind']}s", shown["notes"]).append({**packet, "about": own})
    every = sorted(lookup.everything(store), key=lambda change: change.state == "open")[::-1]
    asked = f"{path}/" if os.path.isdir(os.path.join(store.root, path)) else path
    why: Why = {
        "path": place,
        "exists": exists,
        "rules": governing_rules(store, path),
        "decisions": shown["decisions"],
        "lessons": shown["lessons"],
        "notes": shown["notes"],
        "related": list(_related(book, names, paranoid=paranoid)),
        "requirements": [
            *(each for change in every for each in _requirements(store, change, path)),
            *_living(store, path),
        ],
        "skills": [each.value for each in brief.skills(store, "", [asked]) if each.value],
        "claims": list(_claims(store, every, path)),
        "omitted": omitted,
    }
    lists = {key: each for key, each in why.items() if isinstance(each, list)}
    omitted |= {key: omitted.get(key, 0) + more for key, more in code_targets.cut(limit, **lists).items()}
    return why
