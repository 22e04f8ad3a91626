"""Instructions and skills belong to the project, so a later change takes over those that are unchanged."""

from sia.changes import evidence, stages
from sia.changes.change import Change
from sia.store.records import Stage, StageAccepted
from sia.store.store import Store


def _unchanged(store: Store, change: Change, stage: Stage) -> StageAccepted | None:
    earlier: list[StageAccepted] = store.log.of_type("stage.completed", "stage.amended")
    for record in reversed(earlier):
        if record["stage"] == stage and record["change"] != change.id and record["evidence"]:
            now = evidence.present(store, [anchor["path"] for anchor in record["evidence"]])
            if [file.anchor for file in now] == record["evidence"]:
                return record
    return None


def on_passing(store: Store, change: Change, passed: Stage) -> list[StageAccepted]:
    """Records for the stages right after `passed` that need no new evidence."""
    records: list[StageAccepted] = []
    for stage in change.stages[change.stages.index(passed) + 1 :]:
        source = (
            stage in stages.SHARED and change.start.get("inherit", True) and _unchanged(store, change, stage)
        )
        if not source:
            break
        records.append(
            {
                "type": "stage.completed",
                "change": change.id,
                "stage": stage,
                "evidence": source["evidence"],
                "inherited_from": source.get("inherited_from", source["change"]),
            }
        )
    return records
