"""Shapes of what the workflow reports."""

from typing import Literal

from typing_extensions import TypedDict

from sia.changes.documents.shapes import Task
from sia.store.records import Mode, Stage

TaskState = Literal["open", "done", "skipped", "expired", "optional"]


class ChangeSummary(TypedDict):
    id: str
    name: str
    mode: Mode
    state: Literal["open", "finished", "abandoned"]
    stage: Stage | None
    branch: str | None
    started_at: str


class PlanTask(Task):
    """A task of the accepted plan. Its id and hash are unique across the plan's files."""

    path: str


class Difference(TypedDict):
    """Ids of requirements, or of tasks when the document is a plan."""

    added: list[str]
    reworded: list[str]
    removed: list[str]


class Expiry(TypedDict):
    proof: list[str]
    tasks: list[str]


class Drift(Difference):
    """How a stage's evidence differs from what its gate accepted, and what accepting that expires."""

    stage: Stage
    changed: list[str]
    gone: list[str]
    expires: Expiry
