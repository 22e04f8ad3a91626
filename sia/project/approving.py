"""A person's approval of a stage's document."""

from __future__ import annotations

from sia.base.errors import Refusal
from sia.changes import approval, evidence, lookup, stages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.project.position import Position
    from sia.store.records import Anchor, Stage


def awaited(at: Position) -> Stage | None:
    """The stage that wants an approval: one whose evidence was edited, or else the current one."""
    due = [*(each["stage"] for each in at.drifts), at.change.stage] if at.change.stage else []
    return next((stage for stage in due if stage in approval.stages_of(at.store, at.change)), None)


def waiting_files(at: Position, stage: Stage) -> list[str]:
    suggested = evidence.present(at.store, [stages.suggested_path(stage, at.change.name)])
    return (
        approval.offered(at.store, at.change, stage)
        or at.change.paths(stage)
        or [file.path for file in suggested]
    )


def approve(at: Position, stage: Stage, paths: list[str], cwd: str | None, via: str) -> list[Anchor]:
    files = evidence.offered(at.store, paths, cwd)
    if blank := approval.unworded(stage, files):
        raise Refusal([blank])
    anchors = [file.anchor for file in files]
    with at.store.lock:
        at.store.append(
            *lookup.beginning(at.change),
            {
                "type": "stage.approved",
                "change": at.change.id,
                "stage": stage,
                "evidence": anchors,
                "via": via,
            },
        )
        approval.remember(at.store, at.change, stage, files)
    return anchors
