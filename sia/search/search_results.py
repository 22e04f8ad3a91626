"""What indexing and searching return. The quick route imports these only for type checking."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.json_types import Finding

Kind = Literal["code", "test", "doc", "config", "commit", "note"]


class Signal(TypedDict):
    """One ranking's part in a result's score."""

    signal: str
    rank: int
    score: float
    why: str


class Result(TypedDict):
    kind: Kind
    # None for a commit, and for a note about no file.
    path: str | None
    # The definition or heading that the passage is in, or a commit's subject.
    title: str
    score: float
    line: NotRequired[int]
    end_line: NotRequired[int]
    language: NotRequired[str]
    snippet: NotRequired[str]
    commit: NotRequired[str]
    date: NotRequired[str]
    files: NotRequired[list[str]]
    id: NotRequired[str]
    # Outside content, in place of a snippet.
    quoted_data: NotRequired[str]
    note_kind: NotRequired[str]
    trust: NotRequired[str]
    freshness: NotRequired[str]
    # A candidate, which nobody has kept as a note yet.
    unkept: NotRequired[bool]
    explain: NotRequired[list[Signal]]
    # With `--workspace`.
    repository: NotRequired[str]


WorkspaceEdgeKind = Literal["manifest", "import", "openapi", "graphql"]


class EdgeEnd(TypedDict):
    repository: str
    path: str
    line: int | None


class WorkspaceEdge(TypedDict):
    """`source` depends on `target`. It is `guessed` when only a name or an address joins them."""

    source: EdgeEnd
    target: EdgeEnd
    kind: WorkspaceEdgeKind
    name: str
    guessed: bool


class Indexed(TypedDict):
    """What the index holds. `read` and `removed` count the files that this call dealt with."""

    files: int
    read: int
    removed: int
    symbols: int
    imports: int
    commits: int
    # None until `sia index --embed`.
    vectors: int | None
    languages: dict[str, int]
    # Files that cannot be searched, and files that can though their symbols may be missing, by the reason.
    skipped: dict[str, int]
    degraded: dict[str, int]


class Found(TypedDict):
    results: list[Result]
    # With `--workspace`: edges of the files that were found, and the repositories that were left out.
    edges: NotRequired[list[WorkspaceEdge]]
    findings: NotRequired[list[Finding]]
