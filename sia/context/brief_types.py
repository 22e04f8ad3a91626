"""The types of the brief, which the hot path imports only for type checking."""

from typing import NotRequired

from typing_extensions import TypedDict

from sia.changes.living_types import NearRequirement
from sia.notes.note_types import PacketNote
from sia.rules.rule_types import ShownRule
from sia.search.query import TaskKind


class Lead(TypedDict):
    """A file worth opening, and where in it to start."""

    path: str
    line: int
    symbol: NotRequired[str]
    requirements: NotRequired[list[str]]
    tests: NotRequired[list[str]]
    # How many source files use it directly.
    dependents: NotRequired[int]


class Reason(TypedDict):
    key: str
    item: str
    included: bool
    why: str


class Brief(TypedDict):
    """What to know before starting a task. `omitted` counts what was cut; `explain` is outside the budget."""

    kind: TaskKind
    commands: list[str]
    files: list[Lead]
    rules: list[ShownRule]
    notes: list[PacketNote]
    skills: list[str]
    cautions: list[str]
    omitted: dict[str, int]
    # The living requirements of the likely files, when there are any.
    requirements: NotRequired[list[NearRequirement]]
    # Only with a stated preference or enough history.
    advice: NotRequired[str]
    explain: NotRequired[list[Reason]]
    # The rest come with `--research`.
    scope: NotRequired[str]
    research: NotRequired[list[PacketNote]]
    decisions: NotRequired[list[PacketNote]]
    community: NotRequired[list[str]]
    imports: NotRequired[list[str]]
    importers: NotRequired[list[str]]
    # How many dependents, tests and routes a change to the scope reaches.
    impact: NotRequired[dict[str, int]]
    tests: NotRequired[list[str]]
