"""A task that a tool wrote as fields, where Markdown would have only prose."""

from typing import NamedTuple


class Declared(NamedTuple):
    """`notes` are pieces of Markdown, each with its line. `changes` says that the task edits all its `files`.

    One that `follows` waits for the task above it. `cites_in_prose` is false where the tool has a field for requirements,
    so an id elsewhere is a passing mention.
    """

    id: str
    line: int
    title: str
    notes: list[tuple[int, str]]
    depends: list[str]
    files: list[str]
    requirements: list[tuple[int, str]]
    changes: bool = False
    follows: bool = False
    is_checkpoint: bool = False
    cites_in_prose: bool = True
    end_line: int = 0
    depth: int = 0
    done: bool = False
    cancelled: bool = False
