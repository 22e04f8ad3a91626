"""The JSON types of a change and of what is read from its documents. The hot path imports them only for typing."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records import Mode, Stage


class Requirement(TypedDict):
    """One requirement. `hash` covers its whole body and ignores its position and layout."""

    id: str
    text: str
    line: int
    hash: str


class Mention(TypedDict):
    """Something in a task that counts if the spec has it. `spec` is the spec that it is said to be in, if any."""

    id: str
    spec: str


class Task(TypedDict):
    """One task. `guessed_files` are those of `new_files` and `changed_files` that only its prose suggests."""

    id: str
    text: str
    line: int
    done: bool
    boxed: bool
    optional: bool
    parent: str | None
    files: list[str]
    new_files: list[str]
    changed_files: list[str]
    guessed_files: list[str]
    requirements: list[str]
    mentions: list[Mention]
    depends: list[str]
    open_steps: list[str]
    hash: str


class Citation(TypedDict):
    """A requirement id that a task cites beyond doubt."""

    id: str
    line: int


class Document(TypedDict):
    """A spec, a plan, or one file that is both.

    `verbatim` is the hash with another tool's progress left in. `coded` are ids of other schemes, which are citations
    if the spec uses that scheme. `after` names the plans that come first, and `phases` those of each requirement.
    `tags` has the span of each of Task Master's lists, the one that was read first.
    """

    fingerprint: str
    verbatim: NotRequired[str]
    tags: NotRequired[dict[str, list[int]]]
    after: NotRequired[list[str]]
    phases: NotRequired[dict[str, list[str]]]
    coded: list[Citation]
    requirements: list[Requirement]
    tasks: list[Task]
    cited: list[Citation]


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
