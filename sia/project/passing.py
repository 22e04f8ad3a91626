"""What every acceptance of evidence ends with: approvals, expiries, and the write."""

from collections.abc import Sequence
from typing import Annotated

from sia.base.errors import Refusal
from sia.changes import approval, evidence, lookup
from sia.changes.change import Change
from sia.changes.evidence import Evidence
from sia.commands.declare import Input
from sia.dispatch import recording, tasks
from sia.project.position import Position
from sia.proof import catalog, links, runs
from sia.proof.tree import Tree
from sia.store.records import Record
from sia.store.store import Store
from sia.workflow import amendment

EvidencePaths = Annotated[
    list[str] | None,
    Input("A document, relative to the project root. Repeat it for several.", "PATH", flag="--evidence"),
]


def require_approvals(store: Store, change: Change, offers: amendment.Replacements, refusal: str) -> None:
    waiting = {
        stage: files for stage, files in offers.items() if approval.is_needed(store, change, stage, files)
    }
    for stage, files in waiting.items():
        approval.remember(store, change, stage, files)
    if waiting:
        raise Refusal([approval.waiting(stage, files) for stage, files in waiting.items()], refusal)


def _rewordings(at: Position, spec: Sequence[Evidence]) -> list[Record]:
    changed = links.reworded(at.change, evidence.requirements(spec))
    if not changed:
        return []
    tree = Tree(at.store)
    return list(links.rewordings(tree, catalog.build(tree, runs.standings(tree)), changed))


def expiries(at: Position, offers: amendment.Replacements) -> list[Record]:
    if "spec" not in offers:
        return []
    reworded = amendment.reworded(at.change, offers["spec"])
    return [
        *amendment.expired_tasks(at.change, at.plan, reworded),
        *tasks.expired(at.board, reworded),
        *_rewordings(at, offers["spec"]),
    ]


def commit(store: Store, change: Change, records: Sequence[Record]) -> None:
    """Gates do their slow work outside the lock, so the change must still be as they saw it."""
    with store.lock:
        now = lookup.load(store, change.id)
        if now is None or now.records != change.records:
            message = f"Another process moved change {change.name} while this gate was reading it."
            raise Refusal.of("change-moved", message, "sia next")
        store.append(*records)
        lookup.choose(store, change.id)
        recording.follow(store, change)
        for record in records:
            if record["type"] == "stage.completed" or record["type"] == "stage.amended":
                approval.forget(store, change, record["stage"])
