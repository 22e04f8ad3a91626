"""What `why` returns."""

from typing import NotRequired

from typing_extensions import TypedDict

from sia.base.shapes import Finding
from sia.context.results import ShownRule
from sia.extras.workspaces.shapes import WorkspaceEdge
from sia.memory.shapes import PacketNote, Status


class GoverningNote(PacketNote):
    about: str


class RelatedNote(PacketNote):
    """`edge` joins it to one of the notes above, as in "note-A supersedes note-B"."""

    status: Status
    edge: str


class PlannedRequirement(TypedDict):
    id: str
    text: str
    change: str
    state: str
    tasks: list[str]


class FileClaim(TypedDict):
    """A task that owns the file or, with no task and no change, a claim that was taken by hand."""

    task: str | None
    change: str | None
    status: str
    agent: str | None
    worktree: str


class LinkedWhy(TypedDict):
    """What governs the files of another repository at the far end of `edges`."""

    repository: str
    edges: list[WorkspaceEdge]
    rules: list[ShownRule]
    decisions: list[GoverningNote]
    lessons: list[GoverningNote]
    notes: list[GoverningNote]
    omitted: dict[str, int]


class Why(TypedDict):
    path: str
    exists: bool
    rules: list[ShownRule]
    decisions: list[GoverningNote]
    lessons: list[GoverningNote]
    notes: list[GoverningNote]
    related: list[RelatedNote]
    requirements: list[PlannedRequirement]
    skills: list[str]
    claims: list[FileClaim]
    omitted: dict[str, int]
    # With `--workspace`.
    workspace: NotRequired[list[LinkedWhy]]
    findings: NotRequired[list[Finding]]
