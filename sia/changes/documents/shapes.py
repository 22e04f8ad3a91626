"""What the readers extract from a document. Plain JSON values, so they can be cached and logged."""

from typing_extensions import TypedDict


class Requirement(TypedDict):
    """One requirement. `hash` covers its whole body and ignores its position and layout."""

    id: str
    text: str
    line: int
    hash: str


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
    depends: list[str]
    open_steps: list[str]
    hash: str


class Citation(TypedDict):
    """A requirement id that a task cites beyond doubt."""

    id: str
    line: int


class Document(TypedDict):
    """A spec, a plan, or one file that is both."""

    fingerprint: str
    requirements: list[Requirement]
    tasks: list[Task]
    cited: list[Citation]


class Feature(TypedDict):
    """The documents of a feature folder, as absolute paths."""

    spec: list[str]
    plan: list[str]
    intake: list[str]
