"""A change's dispatched tasks and their integration, folded from its records."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.dispatch.shapes import Agent, Integration, Task
    from sia.store.records import (
        Anchor,
        IntegrationRecorded,
        Record,
        TaskDispatched,
        TaskPrepared,
        TaskReviewed,
    )
    from sia.workflow.change import Change


def directory(change_id: str, task: str) -> str:
    return f".sia/runs/{change_id}/tasks/{task}"


def _agent(record: TaskDispatched | TaskReviewed) -> Agent:
    return {
        "task": record["task"],
        "host": record["host"],
        "agent_id": record["agent_id"],
        "native_run_id": record["native_run_id"],
    }


def as_prepared(record: TaskPrepared) -> Task:
    task: Task = {
        "id": record["task"],
        "files": record["files"],
        "status": "prepared",
        "prepared_at": record["at"],
        "directory": directory(record["change"], record["task"]),
    }
    return {**record.get("imported", {}), **task}  # type: ignore[typeddict-item]


class Board:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.tasks: dict[str, Task] = {}
        self.prepared: dict[str, TaskPrepared] = {}
        self.reviews: dict[str, TaskReviewed] = {}
        self.integrated: IntegrationRecorded | None = None
        for record in change.records:
            self._apply(record)

    def _apply(self, record: Record) -> None:
        if record["type"] == "integration.recorded":
            self.integrated = record
            return
        if record["type"] == "task.prepared":
            self.prepared[record["task"]] = record
            self._reset(record["task"])
        elif record["type"] == "task.dispatched" and record["task"] in self.tasks:
            task = self._reset(record["task"])
            task["status"], task["dispatch"] = "dispatched", {**_agent(record), "dispatched_at": record["at"]}
        elif record["type"] == "task.reviewed" and record["task"] in self.tasks:
            task, self.reviews[record["task"]] = self.tasks[record["task"]], record
            task["status"], task["reviewed_at"] = "reviewed", record["at"]
            task["review_dispatch"] = {**_agent(record), "reviewed_at": record["at"]}
        elif record["type"] == "task.reopened" and record["task"] in self.tasks:
            self._reset(record["task"])
        elif record["type"] == "task.skipped" and record["task"] in self.tasks:
            self._reset(record["task"])["status"] = "skipped"
        else:
            return
        self.integrated = None

    def _reset(self, name: str) -> Task:
        self.tasks[name] = as_prepared(self.prepared[name])
        self.reviews.pop(name, None)
        return self.tasks[name]

    @property
    def live(self) -> list[Task]:
        return [task for task in self.tasks.values() if task["status"] != "skipped"]

    @property
    def unreviewed(self) -> list[Task]:
        return [task for task in self.live if task["status"] != "reviewed"]

    @property
    def dispatched(self) -> list[Task]:
        return [task for task in self.live if task["status"] == "dispatched"]

    def citing(self, requirements: Sequence[str]) -> list[Task]:
        """The tasks that were started on a brief that cites any of these."""
        started = (task for task in self.live if task["status"] != "prepared")
        return [
            task
            for task in started
            if not set(requirements).isdisjoint(self.prepared[task["id"]]["requirements"])
        ]

    @property
    def owned(self) -> list[str]:
        return sorted({path for task in self.live for path in task["files"]})

    @property
    def integration(self) -> Integration | None:
        record = self.integrated
        return record and {
            "path": record["copy"]["path"],
            "recorded_at": record["at"],
            "covered_tasks": record["covered_tasks"],
            "evidence_sha256": record["evidence_sha256"],
        }

    @property
    def copies(self) -> list[Anchor]:
        """The stored documents that the board's present state rests on."""
        briefs = [self.prepared[task["id"]]["brief"] for task in self.live]
        reviewed = [
            anchor for record in self.reviews.values() for anchor in (record["report"], record["review"])
        ]
        return [*briefs, *reviewed, *([self.integrated["copy"]] if self.integrated else [])]
