"""Where a plan stands: a pure function of the log, so that every process sees the same reservations.

A reservation is never stored apart from the record that causes it. It cannot be taken twice or left behind.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from typing_extensions import TypedDict

from sia.base.findings import count, some
from sia.dispatch import planning, usage
from sia.dispatch.board import Board
from sia.dispatch.usage import Saving
from sia.store.records import TaskPrepared
from sia.store.records.task_records import Backend, DispatchPlan, Operation, Quality, Reservation, Role, Tier

OperationState = Literal["ready", "blocked", "complete", "failed"]
PlanState = Literal[
    "planned", "warning", "running", "complete", "failed", "budget-exceeded", "suspended-owner"
]
REPLACE = "sia orchestrate plan --replace --backend {backend} --host {host}"


class Attempt(TypedDict):
    """Where an operation stands. After a failure, `tier` and the model are those of the next attempt."""

    operation_id: str
    task_id: str
    role: Role
    state: OperationState
    # Whether an agent may be started on it now.
    startable: bool
    attempt: int
    tier: Tier
    requested_model_id: str
    estimated_tokens: int
    estimated_cost_usd: float
    reason: str
    # The last rejecting review, which the implementer must read.
    findings_path: str | None


class Spending(Reservation):
    """What is reserved is the estimate of all that is left, and nothing once that no longer fits."""

    used_tokens: int
    used_cost_usd: float
    telemetry_quality: Quality


class Progress(TypedDict):
    plan_id: str
    plan_hash: str
    backend: Backend
    host: str
    status: PlanState
    action: str
    operation_counts: dict[OperationState, int]
    operations: list[Attempt]
    budget: Spending
    saving: Saving | None


class NotPlanned(TypedDict):
    status: Literal["not-planned"]


STATES: tuple[OperationState, ...] = ("ready", "blocked", "complete", "failed")


def _as_planned(board: Board) -> dict[str, TaskPrepared]:
    """Each task as it was when the plan was made."""
    found: dict[str, TaskPrepared] = {}
    planned: dict[str, TaskPrepared] = {}
    for record in board.change.records:
        if record["type"] == "task.prepared":
            found[record["task"]] = record
        elif record["type"] == "orchestration.planned":
            planned = dict(found)
    return planned


class Schedule:
    def __init__(self, board: Board, plan: DispatchPlan) -> None:
        self.board = board
        self.plan = plan
        planned = _as_planned(board)
        live = {task["id"] for task in board.live if board.prepared[task["id"]] is planned.get(task["id"])}
        self.operations = {
            each["operation_id"]: each for each in plan["operations"] if each["task_id"] in live
        }
        covered = {each["task_id"] for each in self.operations.values()}
        self.unplanned = [task["id"] for task in board.unreviewed if task["id"] not in covered]
        self.attempts = {name: self._attempt(each) for name, each in self.operations.items()}
        self.used = usage.spent(board.paid)
        due = list(self._due())
        self._wanted = (
            sum(each["estimated_tokens"] for each in due),
            sum(each["estimated_cost_usd"] for each in due),
        )
        self.excess = planning.excess(
            plan["budget"], self.used[0] + self._wanted[0], self.used[1] + self._wanted[1]
        )
        for each in self.attempts.values() if self.excess else ():
            each["startable"] = False

    def _attempt(self, operation: Operation) -> Attempt:
        board, name, role = self.board, operation["task_id"], operation["role"]
        status, recent = board.tasks[name]["status"], board.attempts.get(name, [])
        history = [each for each in board.receipts if each["task"] == name]
        is_built = name in board.implemented or status == "reviewed"
        is_done = status == "reviewed" if role == "reviewer" else is_built
        is_turn = is_built if role == "reviewer" else not board.awaited(name)
        has_failed = bool(recent) and recent[-1]["status"] != "complete" and is_turn
        own = [each for each in history if each["role"] == role]
        tier = planning.escalated(self.plan["escalation"], operation["tier"], role, history)
        tier = own[-1]["tier"] if is_done and own else tier
        rejections = [each["report"] for each in history if each["status"] == "rejected" and each["report"]]
        return {
            "operation_id": operation["operation_id"],
            "task_id": name,
            "role": role,
            "state": "complete" if is_done else "failed" if has_failed else "ready" if is_turn else "blocked",
            "startable": is_turn and not is_done and status != "blocked",
            "attempt": max(1, len(own) + (not is_done and status != "blocked")),
            "tier": tier,
            "requested_model_id": self.plan["models"][tier],
            "estimated_tokens": operation["estimated_tokens"],
            "estimated_cost_usd": usage.estimate(
                self.plan["model_specs"][tier], operation["estimated_tokens"]
            ),
            "reason": recent[-1]["reason"] if has_failed and not is_done else "",
            "findings_path": rejections[-1]["path"] if rejections and not is_done else None,
        }

    @cached_property
    def stuck(self) -> list[str]:
        """The tasks that have no attempt left."""
        return [task["id"] for task in self.board.live if task["status"] == "blocked"]

    def _due(self) -> Iterator[Attempt]:
        """What can still be run. Work that waits for a stuck task holds no reservation."""
        for each in self.attempts.values():
            is_stuck = self.stuck and not self.board.before([each["task_id"]]).isdisjoint(self.stuck)
            if each["state"] != "complete" and not is_stuck:
                yield each

    @property
    def startable(self) -> list[Attempt]:
        return [each for each in self.attempts.values() if each["startable"]]

    def _quality(self) -> Quality:
        """A task that was finished by hand has no receipt."""
        paid = {(each["task"], each["role"]) for each in self.board.receipts}
        done = [each for each in self.attempts.values() if each["state"] == "complete"]
        if any((each["task_id"], each["role"]) not in paid for each in done):
            return "unknown"
        return usage.weakest([each["telemetry"]["quality"] for each in self.board.paid])

    def _spending(self) -> Spending:
        reserved = planning.reservation(
            self.plan["budget"], self.used, *((0, 0.0) if self.excess else self._wanted)
        )
        return {
            **reserved,
            "warning": reserved["warning"] or bool(self.excess),
            "used_tokens": self.used[0],
            "used_cost_usd": self.used[1],
            "telemetry_quality": self._quality(),
        }

    def _state(self, owner: str, is_near: bool) -> PlanState:
        states = {each["state"] for each in self.attempts.values()}
        if owner != "sia":
            return "suspended-owner"
        if self.excess:
            return "budget-exceeded"
        if "failed" in states:
            return "failed"
        if states <= {"complete"}:
            return "complete"
        has_begun = self.board.dispatched or any(
            each["plan_id"] == self.plan["plan_id"] for each in self.board.paid
        )
        return "running" if has_begun else "warning" if is_near else "planned"

    def _action(self, owner: str) -> str:
        replace, names = REPLACE.format_map(self.plan), [each["operation_id"] for each in self.startable]
        if owner != "sia":
            return f"Execution belongs to {owner}. To go on, run `sia owner --stage execution --to sia`."
        if self.excess and any(self._due()):
            return f"Start nothing: the work needs {self.excess}. {planning.RAISE_THE_CEILING}: `{replace}`."
        if names and self.plan["backend"] == "standalone":
            return f"{count(len(names), 'operation')} can start. Run `sia orchestrate run`."
        if names:
            return f"Start {some(names)}, each on its model, and record each with `sia orchestrate receipt`."
        if self.stuck:
            name = self.stuck[0]
            return f"Task {some(self.stuck)} has no attempt left. Mend the cause, then run `sia task retry {name}`."
        if self.unplanned:
            return f"The plan does not cover task {some(self.unplanned)}. Run `{replace}`."
        if self.board.integrated:
            return "The work is integrated. Run `sia next`."
        return "Check the combined work, then run `sia integration --evidence FILE`."

    def progress(self, owner: str = "sia") -> Progress:
        attempts, spending = list(self.attempts.values()), self._spending()
        strong = self.plan["model_specs"]["strong"]
        return {
            "plan_id": self.plan["plan_id"],
            "plan_hash": self.plan["plan_hash"],
            "backend": self.plan["backend"],
            "host": self.plan["host"],
            "status": self._state(owner, spending["warning"]),
            "action": self._action(owner),
            "operation_counts": {state: sum(each["state"] == state for each in attempts) for state in STATES},
            "operations": attempts,
            "budget": spending,
            "saving": usage.saving(self.board.paid, strong, spending["telemetry_quality"]),
        }
