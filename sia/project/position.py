"""Where the current change stands, from the log and its evidence alone. This is the hot path."""

from __future__ import annotations

from sia.base import git
from sia.base.hashes import canonical, digest
from sia.changes import drift, lookup
from sia.changes.plan import SETTLED, Plan
from sia.dispatch.board import Board
from sia.project.session import Session
from sia.proof import check_scope, recent_runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.json_types import Finding
    from sia.changes.change import Change
    from sia.project.caller import Context
    from sia.project.status_types import LastRun, Status
    from sia.proof.run_records import Receipt
    from sia.store.records import Stage
    from sia.store.store import Store


class Position:
    def __init__(self, store: Store, change: Change) -> None:
        self.store = store
        self.change = change
        self.plan = Plan(store, change)
        self.board = Board(change)
        self.drifts = drift.detect(store, change, self.plan)
        for each in self.drifts if change.is_dispatched else ():
            each["expires"]["tasks"] = [task["id"] for task in self.board.citing(each["expires"]["proof"])]

    @property
    def follows_plan(self) -> bool:
        """Whether the plan's own tasks decide when execution ends."""
        return self.change.mode == "solo" and "plan" in self.change.accepted

    @property
    def owner(self) -> str | None:
        stage = self.change.stage
        return stage and self.store.config["stage_owners"].get(stage, "sia")

    def tasks(self) -> dict[str, str]:
        if self.change.is_dispatched:
            return {name: task["status"] for name, task in self.board.tasks.items()}
        if not self.follows_plan:
            return {}
        if self.change.state != "finished":
            return dict(self.plan.states)
        # Its plan may since have been moved or written over.
        accepted, marks = self.change.latest["plan"].get("tasks", []), self.change.marks
        present = {each["hash"]: self.plan.states[each["id"]] for each in self.plan.tasks}
        states = {
            each["id"]: present.get(each["hash"])
            or (marks[each["hash"]]["state"] if each["hash"] in marks else "done")
            for each in accepted
        }
        return {
            name: state if state in SETTLED else "done"
            for name, state in (states or self.plan.states).items()
        }

    def drift_findings(self) -> list[Finding]:
        return drift.findings(self.store, self.change, self.plan, self.drifts)

    def findings(self) -> list[Finding]:
        claims = self.plan.false_claims() if self.follows_plan and self.change.stage else []
        return [*self.drift_findings(), *claims, *self._clashes()]

    def _clashes(self) -> list[Finding]:
        if not self.change.stage or not any("target" in each for each in self.change.records):
            return []
        from sia.changes import clashes

        return clashes.findings(self.store, self.change.id)


def current(store: Store) -> Position | None:
    change = lookup.current(store)
    return Position(store, change) if change else None


def _is_of(receipt: Receipt, command: str) -> bool:
    ran = receipt.get("narrowed_from", receipt["command"])
    if ran == command or "[REDACTED]" not in ran:
        return ran == command
    from sia.base.redaction import redact

    return ran == redact(command)


def last_runs(store: Store) -> dict[str, LastRun | None]:
    checks = check_scope.due(store)
    receipts = {
        name: each
        for name, each in recent_runs.latest(store).items()
        if name in checks and _is_of(each, checks[name]["command"])
    }
    stale = recent_runs.stale_checks(store, receipts)

    def result(name: str) -> LastRun:
        if stale and name in stale:
            return "stale"
        if not recent_runs.holds(receipts[name]):
            return receipts[name]["status"]
        return "unchecked" if stale is None else "passed"

    return {name: result(name) if name in receipts else None for name in checks}


def _stale_skills(store: Store) -> list[Finding]:
    if not store.log.version("skill"):
        return []
    from sia.changes import skill_log

    return skill_log.stale_findings(store)


def _owners(store: Store, change: Change | None) -> dict[Stage, str]:
    own = change.stages if change else []
    dropped = [each for each in store.config.get("stages", {}).get("drop", []) if each not in own]
    owners = {**dict.fromkeys(own, "sia"), **store.config["stage_owners"]}
    return {stage: owner for stage, owner in owners.items() if stage not in dropped}


def status(store: Store, position: Position | None) -> Status:
    change = position.change if position else None
    return {
        "root": store.root,
        "mode": change.mode if change else store.config["mode"],
        "framework_policy": store.config.get("framework_policy", "bridge"),
        "detected_frameworks": store.config.get("detected_frameworks", {}),
        "stage_owners": _owners(store, change),
        "current_stage": change.stage if change else None,
        "current_stage_owner": position.owner if position else None,
        "completed_stages": change.completed if change else [],
        "run_id": change.id if change else None,
        "tasks": position.tasks() if position else {},
        "integration_recorded": bool(position and position.board.integrated),
        "orchestration": position.board.orchestration if position else None,
        "change": change.name if change else None,
        "change_state": change.state if change else None,
        "branch": git.branch(store.root),
        "last_runs": last_runs(store),
        "drift": position.drifts if position else [],
        "findings": [*(position.findings() if position else ()), *_stale_skills(store)],
    }


def ask(context: Context) -> Status:
    with Session(context) as store:
        return status(store, current(store))


def line(found: Status) -> str:
    """The status in a few words, for a prompt or a status bar."""
    if found["change"] is None:
        return "sia: no current change"
    words = [f"sia: {found['change']}", found["current_stage"] or str(found["change_state"])]
    counted = [state for state in found["tasks"].values() if state not in ("optional", "skipped")]
    if counted and found["current_stage"] == "execution":
        words[-1] += f" {sum(state in ('done', 'reviewed') for state in counted)}/{len(counted)}"
    words += [f"{each['stage']} changed" for each in found["drift"]]
    if found["current_stage"]:
        words += [
            f"{name} {result}"
            for name, result in found["last_runs"].items()
            if result not in (None, "passed", "unchecked")
        ]
    return " | ".join(words)


_REFUSAL = "refusal.json"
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
    runs = [each["id"] for each in recent_runs.latest(position.store).values()]
    plan = [file.content for file in position.plan.files]
    return digest(canonical([position.change.id, len(position.change.records), runs, plan, position.drifts]))


def remember_refusal(position: Position, findings: Sequence[Finding]) -> None:
    """So that `next` can repeat what the execution gate said, which it is too quick to find out itself."""
    kept = [each for each in findings if each["code"] not in _LIVE][:20]
    position.store.write_local(_REFUSAL, {"moment": _moment(position), "findings": kept})


def last_refusal(position: Position) -> list[Finding]:
    kept = position.store.read_local(_REFUSAL)
    return list(kept["findings"]) if kept.get("findings") and kept.get("moment") == _moment(position) else []
