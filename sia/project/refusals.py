"""The execution gate's last refusal, so that `next` can repeat what it is too quick to find out itself."""

from __future__ import annotations

from sia.base.hashes import canonical, digest
from sia.proof import ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.shapes import Finding
    from sia.project.position import Position

_FILE = "refusal.json"
# `next` works these out afresh.
_LIVE = (
    "tasks-open",
    "task-expired",
    "task-files-missing",
    "task-parts-open",
    "tasks-unreviewed",
    "integration-missing",
)


def _moment(position: Position) -> str:
    """It stops being news once anything is recorded, run or ticked."""
    runs = [each["id"] for each in ledger.latest(position.store).values()]
    plan = [file.content for file in position.plan.files]
    return digest(canonical([position.change.id, len(position.change.records), runs, plan, position.drifts]))


def remember(position: Position, findings: Sequence[Finding]) -> None:
    kept = [each for each in findings if each["code"] not in _LIVE][:20]
    position.store.write_local(_FILE, {"moment": _moment(position), "findings": kept})


def recall(position: Position) -> list[Finding]:
    kept = position.store.read_local(_FILE)
    return list(kept["findings"]) if kept.get("findings") and kept.get("moment") == _moment(position) else []
