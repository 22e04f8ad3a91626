"""A change, as a deterministic fold of its records."""

from __future__ import annotations

from sia.base.hashes import canonical, digest
from sia.changes import draft_marks
from sia.changes.stages import is_binding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    from sia.store.records import (
        AcceptedRequirement,
        Anchor,
        ChangeStarted,
        PlanTaskMarked,
        Record,
        RequirementMarked,
        Stage,
        StageAccepted,
        TestLinked,
    )

    Delivery = tuple[list[AcceptedRequirement], StageAccepted, int]


def version(evidence: Iterable[Anchor]) -> str:
    """One token for the content of a stage's evidence, wherever its files are kept."""
    return digest(canonical(sorted(anchor["hash"] or "" for anchor in evidence)), 16)


def _as_meant(record: StageAccepted) -> StageAccepted:
    """Log format 1 called a requirement proven when its tests had passed."""
    if all("bite" in row for row in record.get("proof", ())):
        return record
    rows = [
        {**row, "status": "passed", "reason": f"{row['reason']}, before SIA tried tests without the change"}
        if row["status"] == "proven"
        else row
        for row in record["proof"]
    ]
    return {**record, "proof": rows}  # type: ignore[typeddict-item]


class Change:
    def __init__(self, start: ChangeStarted, records: list[Record]) -> None:
        self.start = start
        self.records = [_as_meant(each) if "proof" in each else each for each in records]  # type: ignore[arg-type]
        self.id = start["change"]
        self.name = start["name"]
        self.mode = start["mode"]
        self.stages = start["stages"]
        # The path of the code that it describes, when it builds none.
        self.existing = start.get("existing")
        self.accepted: dict[Stage, StageAccepted] = {}
        self.completed_at: dict[Stage, str] = {}
        # What each stage last passed on. Unlike `accepted`, this outlives going back.
        self.latest: dict[Stage, StageAccepted] = {}
        self.planned_against: StageAccepted | None = None
        self.approvals: set[tuple[Stage, str]] = set()
        self.marks: dict[str, PlanTaskMarked] = {}
        self.links: dict[tuple[str, str], None] = {}
        self._draft: list[TestLinked] = []
        # The links that the draft gave the present requirements, each with the drafted one that it stands for.
        self.drafted: dict[tuple[str, str], TestLinked] = {}
        self._marked: dict[tuple[str, str], RequirementMarked] = {}
        # Stages that two merged branches accepted differently, with the acceptance that lost.
        self.disputed: dict[Stage, StageAccepted] = {}
        self.abandoned: str | None = None
        # Each time that a task was given out or sent back.
        self._orders: list[str] = []
        # Each time that it finished: its requirements, the gate that proved them, and the place of its last record.
        self.deliveries: list[Delivery] = []
        # Whether it was reopened after later changes, so that its work now counts from that moment.
        self.began_again = False
        self.before_round: Delivery | None = None
        for place, record in enumerate(self.records):
            self._apply(record)
            # A merge can bring work that the last gate never saw.
            if (
                (last := self.accepted.get(self.stages[-1]))
                and "judged" in last
                and last["judged"] != self.work
            ):
                self._reopen("execution")
            if record["type"] == "stage.completed" and self.state == "finished" and self.proven_by:
                self.deliveries.append((self.requirements, self.proven_by, place))

    def _reopen(self, first: Stage) -> None:
        for stage in self.stages[self.stages.index(first) :] if first in self.stages else ():
            self.accepted.pop(stage, None)
            self.completed_at.pop(stage, None)
            self.disputed.pop(stage, None)

    def _follows_execution(self, stage: Stage | None) -> bool:
        return "execution" in self.stages and stage in self.stages[self.stages.index("execution") + 1 :]

    def _apply(self, record: Record) -> None:
        if record["type"] == "stage.completed" or record["type"] == "stage.amended":
            self._accept(record)
        elif record["type"] == "stage.reopened":
            self._reopen(record["stage"])
            if "round" in record:
                self.start, self.began_again = {**self.start, **record["round"], "at": record["at"]}, True
                self.before_round = self.delivered
        elif record["type"] == "stage.approved":
            self.approvals.add((record["stage"], version(record["evidence"])))
        elif record["type"] == "plan-task.marked":
            self.marks[record["hash"]] = record
            self._orders += [record["task"]] * (record["state"] == "expired")
        elif record["type"] == "task.prepared" or record["type"] == "task.retried":
            self._orders.append(record["task"])
        elif record["type"] == "test.linked" and "drafted_from" in record:
            self._draft.append(record)
        elif record["type"] == "test.linked":
            self.links[record["requirement"], record["test"]] = None
            self.drafted.pop((record["requirement"], record["test"]), None)
        elif record["type"] == "test.unlinked":
            self.links.pop((record["requirement"], record["test"]), None)
            if drafted := self.drafted.pop((record["requirement"], record["test"]), None):
                self._draft = [each for each in self._draft if each is not drafted]
        elif record["type"] == "requirement.marked":
            self._marked[record["requirement"], record["hash"]] = record
        elif record["type"] == "change.abandoned":
            self.abandoned = record["reason"]

    def _accept(self, record: StageAccepted) -> None:
        stage, before = record["stage"], self.accepted.get(record["stage"])
        if before is None and record["type"] == "stage.amended":
            return  # another branch went back past this stage
        if before is None and not self._follows_execution(stage):
            # Execution may have passed on another branch while this one was going back.
            self._reopen("execution")
        if before is not None and before["evidence"] and is_binding(stage):
            held = version(before["evidence"])
            if record.get("replaces") == held:
                self.disputed.pop(stage, None)
            elif version(record["evidence"]) != held:
                self.disputed[stage] = before
        self.accepted[stage] = self.latest[stage] = record
        self.completed_at.setdefault(stage, record["at"])
        if stage == "plan":
            self.planned_against = self.accepted.get("spec")
        if stage == "spec" and self._draft:
            following = draft_marks.links(self._draft, self.requirements)
            by_hand = {each: None for each in self.links if each not in self.drafted}
            self.drafted = {each: held for each, held in following.items() if each not in by_hand}
            self.links = {**by_hand, **dict.fromkeys(following)}

    @property
    def stage(self) -> Stage | None:
        """The first stage that is not complete; None once the change is over."""
        if self.abandoned is not None:
            return None
        return next((stage for stage in self.stages if stage not in self.accepted), None)

    @property
    def delivered(self) -> Delivery | None:
        """As it last finished. That outlives reopening, since the work stays in the project."""
        return self.deliveries[-1] if self.deliveries else None

    @property
    def completed(self) -> list[Stage]:
        return [stage for stage in self.stages if stage in self.accepted]

    @property
    def state(self) -> Literal["open", "finished", "abandoned"]:
        return "abandoned" if self.abandoned is not None else "open" if self.stage else "finished"

    @property
    def is_executing(self) -> bool:
        """Whether it is at execution or past it, where the work is judged and the checks are run."""
        return self.stage == "execution" or self._follows_execution(self.stage)

    @property
    def is_quick(self) -> bool:
        return self.stages == ["execution"]

    @property
    def is_dispatched(self) -> bool:
        """Whether its execution goes through prepared and reviewed tasks."""
        return self.mode == "orchestrator" and not self.is_quick and not self.existing

    @property
    def is_untouched(self) -> bool:
        """Whether this is the change that `init` made, with nothing done in it."""
        return self.start.get("by_init", False) and len(self.records) == 1

    @property
    def requirements(self) -> list[AcceptedRequirement]:
        return self.latest["spec"].get("requirements", []) if "spec" in self.latest else []

    @property
    def work(self) -> str:
        """One token for the requirements and tasks that execution must meet."""
        planned = self.latest["plan"].get("tasks", []) if "plan" in self.latest else []
        names = [
            *(each["hash"] for each in self.requirements),
            *(each["hash"] for each in planned),
            *self._orders,
        ]
        return digest(canonical(sorted(names)), 16)

    @property
    def proven_by(self) -> StageAccepted | None:
        """The last gate that ran the checks, with the receipts and the matrix it passed on."""
        passed = (self.accepted.get(stage) for stage in reversed(self.stages))
        return next((record for record in passed if record and "proof" in record), None)

    @property
    def was_tried(self) -> bool:
        """False for one that finished before SIA tried tests without the change."""
        return self.proven_by is None or self.stage is not None or "old_tests" in self.proven_by

    def mark(self, requirement: AcceptedRequirement) -> RequirementMarked | None:
        """Whether it is waived or is behaviour to keep, in the words that it has now."""
        found = self._marked.get((requirement["id"], requirement["hash"]))
        if found and found["mark"]:
            return found
        kept: RequirementMarked = {
            "type": "requirement.marked",
            "change": self.id,
            "requirement": requirement["id"],
            "hash": requirement["hash"],
            "mark": "kept",
            "reason": "the code came first",
            "via": None,
        }
        return kept if self.existing else None

    def paths(self, stage: Stage) -> list[str]:
        return [anchor["path"] for anchor in self.latest[stage]["evidence"]] if stage in self.latest else []


def fold(records: list[Record]) -> Change | None:
    """None when the record that started the change is absent, as after a cherry-pick."""
    # The one that `init` readies is started again at its first use, if the config's stages have changed by then.
    start = next((record for record in reversed(records) if record["type"] == "change.started"), None)
    change = None if start is None else Change(start, records)
    if change and change.abandoned is not None and change.delivered:
        # Giving up a later round leaves the change as it last finished.
        end = change.delivered[2] + 1
        later = [record["type"] for record in records[end:]]
        if "stage.reopened" in later[: (last := later.index("change.abandoned"))]:
            return fold([*records[:end], *records[end + last + 1 :]])
    return change
