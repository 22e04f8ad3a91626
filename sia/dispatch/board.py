"""A change's dispatched tasks and their integration, folded from its records."""

from __future__ import annotations

from sia.base.hashes import canonical, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.json_types import Json
    from sia.changes.change import Change
    from sia.dispatch.task_types import Agent, Integration, Task
    from sia.store.records import (
        Anchor,
        IntegrationRecorded,
        OperationSettled,
        Record,
        TaskDispatched,
        TaskPrepared,
        TaskReviewed,
    )
    from sia.store.records.task_records import DispatchPlan


def directory(change_id: str, task: str) -> str:
    return f".sia/runs/{change_id}/tasks/{task}"


def operation_id(task: str, role: str) -> str:
    return f"{task}:{'review' if role == 'reviewer' else 'implement'}"


def receipt_path(receipt: OperationSettled) -> str:
    name = operation_id(receipt["task"], receipt["role"]).replace(":", "-")
    return f"{directory(receipt['change'], receipt['task'])}/receipts/{name}.json"


def _agent(record: TaskDispatched | TaskReviewed) -> Agent:
    return {
        "task": record["task"],
        "host": record["host"],
        "agent_id": record["agent_id"],
        "native_run_id": record["native_run_id"],
    }


def as_prepared(record: TaskPrepared) -> Task:
    imported = record.get("imported", {})
    task: Task = {
        "id": record["task"],
        "files": record["files"],
        "status": "prepared",
        "prepared_at": record["at"],
        "directory": directory(record["change"], record["task"]),
        "risk": record.get("risk", imported.get("risk", "medium")),
        "complexity": record.get("complexity", imported.get("complexity", "normal")),
        "estimated_tokens": record.get("estimated_tokens", imported.get("estimated_tokens")),
        "depends_on": record.get("depends_on", []),
    }
    return {**imported, **task}  # type: ignore[typeddict-item]


class Board:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.tasks: dict[str, Task] = {}
        self.prepared: dict[str, TaskPrepared] = {}
        self.reviews: dict[str, TaskReviewed] = {}
        self.integrated: IntegrationRecorded | None = None
        self.plan: DispatchPlan | None = None
        # Every attempt that the change has paid for.
        self.paid: list[OperationSettled] = []
        # Those that were not interrupted, and by task those since it was prepared, retried or planned.
        self.receipts: list[OperationSettled] = []
        self.attempts: dict[str, list[OperationSettled]] = {}
        # The receipt of each implementation that still stands.
        self.implemented: dict[str, OperationSettled] = {}
        for record in change.records:
            self._apply(record)

    def _apply(self, record: Record) -> None:
        if record["type"] == "integration.recorded":
            self.integrated = record
            return
        if record["type"] == "orchestration.planned":
            self.plan, self.attempts = record["plan"], {}
            for name in [name for name, task in self.tasks.items() if task["status"] == "blocked"]:
                self._retry(name)
            return
        if record["type"] == "operation.settled":
            self.paid.append(record)
            if record.get("interrupted"):
                return
            self._settle(record)
        elif record["type"] == "task.prepared":
            self.prepared[record["task"]] = record
            self.attempts.pop(record["task"], None)
            self._reset(record["task"])
        elif record["type"] == "task.dispatched" and record["task"] in self.tasks:
            task = self._reset(record["task"])
            task["status"], task["dispatch"] = "dispatched", {**_agent(record), "dispatched_at": record["at"]}
        elif record["type"] == "task.reviewed" and record["task"] in self.tasks:
            task, self.reviews[record["task"]] = self.tasks[record["task"]], record
            task["status"], task["reviewed_at"] = "reviewed", record["at"]
            task["review_dispatch"] = {**_agent(record), "reviewed_at": record["at"]}
        elif record["type"] == "task.reopened" and record["task"] in self.tasks:
            self.attempts.pop(record["task"], None)
            self._reset(record["task"])
        elif record["type"] == "task.retried" and record["task"] in self.tasks:
            self._retry(record["task"])
        elif record["type"] == "task.skipped" and record["task"] in self.tasks:
            self._reset(record["task"])["status"] = "skipped"
        else:
            return
        self.integrated = None

    def _settle(self, receipt: OperationSettled) -> None:
        name = receipt["task"]
        self.receipts.append(receipt)
        if name not in self.tasks:
            return
        self.attempts.setdefault(name, []).append(receipt)
        if receipt["role"] == "implementer" and receipt["status"] == "complete":
            self.implemented[name], self.tasks[name]["status"] = receipt, "implemented"
        elif receipt["role"] == "implementer" or receipt["status"] == "rejected":
            self._reset(name)
        if receipt["final"]:
            self.tasks[name]["status"] = "blocked"

    def _retry(self, name: str) -> None:
        self.attempts.pop(name, None)
        if self.tasks[name]["status"] == "blocked" and name in self.implemented:
            self.tasks[name]["status"] = "implemented"
        else:
            self._reset(name)

    def _reset(self, name: str) -> Task:
        self.tasks[name] = as_prepared(self.prepared[name])
        self.implemented.pop(name, None)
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
        """Those whose files hold, or may hold, work that is not reviewed."""
        return [task for task in self.live if task["status"] in ("dispatched", "implemented")]

    def awaited(self, name: str) -> list[str]:
        """The tasks that must be reviewed before this one starts."""
        depends = (self.tasks[each] for each in self.tasks[name]["depends_on"] if each in self.tasks)
        return [task["id"] for task in depends if task["status"] not in ("reviewed", "skipped")]

    def before(self, depends: Sequence[str]) -> set[str]:
        """These tasks and all that they depend on."""
        found, waiting = set(), list(depends)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.tasks[name]["depends_on"] if name in self.tasks else ()
        return found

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
        if record is None:
            return None
        receipts = {receipt_path(each): digest(canonical(each)) for each in self.receipts}
        reports = {
            anchor["path"]: anchor["hash"] or ""
            for review in self.reviews.values()
            for anchor in (review["report"], review["review"])
        }
        return {
            "path": record["copy"]["path"],
            "recorded_at": record["at"],
            "covered_tasks": record["covered_tasks"],
            "evidence_sha256": record["evidence_sha256"],
            "receipt_manifest": receipts,
            "report_manifest": reports,
            "evidence_manifest_sha256": digest(canonical([receipts, reports])),
        }

    @property
    def orchestration(self) -> Json | None:
        """The plan in a few keys, for `status`."""
        if self.plan is None:
            imported: Json | None = self.change.start.get("imported", {}).get("orchestration")
            return imported
        keys = ("plan_id", "plan_hash", "backend", "host")
        return {
            **{key: value for key, value in self.plan.items() if key in keys},
            "plan_path": self.plan_path,
        }

    @property
    def plan_path(self) -> str:
        return f".sia/runs/{self.change.id}/dispatch-plan.json"

    @property
    def copies(self) -> list[Anchor]:
        """The stored documents that the board's present state rests on."""
        briefs = [self.prepared[task["id"]]["brief"] for task in self.live]
        reviewed = [
            anchor for record in self.reviews.values() for anchor in (record["report"], record["review"])
        ]
        reports = [
            anchor
            for name, receipt in self.implemented.items()
            if (anchor := receipt["report"]) and name not in self.reviews
        ]
        return [*briefs, *reports, *reviewed, *([self.integrated["copy"]] if self.integrated else [])]
