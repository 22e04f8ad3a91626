"""The log's format: every kind of record, and the transaction that holds them.

This is what users commit, so a field is only ever added, and as optional. Readers keep unknown fields.
"""

# ruff: noqa: F403, F405 - the format is one namespace, and mypy checks these names
from typing import Annotated, Literal

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.store.records.change_records import *
from sia.store.records.fields import *
from sia.store.records.knowledge_records import *
from sia.store.records.task_records import *

Record = Annotated[
    ChangeStarted
    | ChangeAbandoned
    | StageAccepted
    | StageReopened
    | StageApproved
    | StageAssigned
    | CheckSet
    | PlanTaskMarked
    | TestLinked
    | TestRetired
    | RequirementReworded
    | RequirementMarked
    | RequirementAltered
    | RequirementRelinked
    | TaskPrepared
    | TaskDispatched
    | TaskReviewed
    | TaskWithdrawn
    | OrchestrationPlanned
    | OperationSettled
    | IntegrationRecorded
    | EventRecorded
    | RuleAdded
    | RuleReinforced
    | RuleRetired
    | RuleOverridden
    | SkillWritten
    | SkillRefreshed
    | SkillRetired
    | NoteAdded
    | NoteReinforced
    | NoteAnchored
    | NoteEnded
    | NoteLinked
    | PackInstalled
    | PackRemoved
    | NotePurged,
    Field(discriminator="type"),
]


class Actor(TypedDict):
    user: str
    agent: str | None


class Transaction(TypedDict):
    """One file of `.sia/log/`. Its id is a hash of all its other fields.

    In format 1 a `proven` requirement had only passed.
    """

    format: Literal[1, 2]
    id: str
    clock: int
    at: str
    parents: list[str]
    actor: Actor
    records: list[Record]
