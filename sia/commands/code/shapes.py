"""The results of `sia code`. Each `omitted` counts what `--limit` cut.

Each `unclear` counts the calls of a method's name on values of unknown class, which are not listed.
"""

from typing import NotRequired

from typing_extensions import TypedDict

from sia.base.shapes import Finding
from sia.extras.workspaces.shapes import WorkspaceEdge


class CodeSymbol(TypedDict):
    """`name` has the names of what encloses it in its file, as in `Order.total`."""

    name: str
    kind: str
    path: str
    line: int
    end_line: int
    signature: str


class Definitions(TypedDict):
    definitions: list[CodeSymbol]
    omitted: int


class CodeUse(TypedDict):
    """`kind` is call, extends, import, route or mention. `within` is empty outside any definition."""

    path: str
    line: int
    kind: str
    within: str
    guessed: bool
    text: str


class References(TypedDict):
    symbol: CodeSymbol
    references: list[CodeUse]
    unclear: int
    omitted: int


class Call(TypedDict):
    """Both ends are `PATH::SYMBOL`, or a path alone for a file's top level. `line` is in the caller's file."""

    caller: str
    callee: str
    line: int
    distance: int
    guessed: bool


class CallGraph(TypedDict):
    """A list that was not asked for is null. `path` is empty when no calls lead to `to`."""

    symbol: CodeSymbol
    to: CodeSymbol | None
    callers: list[Call] | None
    callees: list[Call] | None
    path: list[Call] | None
    unclear: int
    omitted: dict[str, int]


class SymbolCommit(TypedDict):
    """`path` is the file's at that commit. `added` and `removed` count the symbol's own lines."""

    sha: str
    date: str
    author: str
    subject: str
    path: str
    added: int
    removed: int


class SymbolHistory(TypedDict):
    symbol: CodeSymbol
    uncommitted: bool
    commits: list[SymbolCommit]
    omitted: int


class Dependent(TypedDict):
    """`via` is the file or symbol that it uses, one step nearer to the target."""

    path: str
    distance: int
    via: str
    guessed: bool


class ReachedTest(TypedDict):
    path: str
    reasons: list[str]


class FileTests(TypedDict):
    path: str
    tests: list[ReachedTest]
    omitted: int


class CodeRoute(TypedDict):
    method: str
    route: str
    handler: str
    path: str
    line: int


class ReachedRequirement(TypedDict):
    """`via` is the nearest file reached that one of its tasks names or one of its tests is in."""

    id: str
    text: str
    via: str
    distance: int


class ReachedRule(TypedDict):
    id: str
    text: str
    scope: str
    enforced: bool
    via: str


class CodePackage(TypedDict):
    """`depends_on` names only the project's own packages."""

    name: str
    folder: str
    ecosystem: str
    depends_on: list[str]


class LinkedImpact(TypedDict):
    """What is reached in another repository, over `edges`. The first `via` there is `REPOSITORY:PATH`."""

    repository: str
    edges: list[WorkspaceEdge]
    dependents: list[Dependent]
    tests: list[ReachedTest]
    routes: list[CodeRoute]
    omitted: dict[str, int]


class Impact(TypedDict):
    """`complete` is false when there is more to follow beyond `depth`. Test files are not among `dependents`."""

    target: str
    kind: str
    depth: int
    complete: bool
    unclear: int
    dependents: list[Dependent]
    tests: list[ReachedTest]
    routes: list[CodeRoute]
    requirements: list[ReachedRequirement]
    rules: list[ReachedRule]
    packages: list[CodePackage]
    omitted: dict[str, int]
    # With `--workspace`.
    workspace: NotRequired[list[LinkedImpact]]
    findings: NotRequired[list[Finding]]


class CodeImport(TypedDict):
    """`files` is empty for what is not the project's own."""

    module: str
    names: list[str]
    line: int
    files: list[str]


class OutlinedFile(TypedDict):
    path: str
    language: str
    role: str
    lines: int
    symbols: list[str]


class Outline(TypedDict):
    """A file has symbols, imports and routes, and a folder has files. `fault` says why a file was not read whole."""

    path: str
    fault: str
    symbols: list[CodeSymbol]
    imports: list[CodeImport]
    routes: list[CodeRoute]
    files: list[OutlinedFile]
    omitted: dict[str, int]


class Capture(TypedDict):
    path: str
    line: int
    end_line: int
    capture: str
    text: str


class Captures(TypedDict):
    """`languages` are those that the query is valid for. Once `--limit` is passed, `files_left` go unread."""

    languages: list[str]
    captures: list[Capture]
    omitted: int
    files_left: int


class CodeCommunity(TypedDict):
    id: str
    parent: str | None
    name: str
    files: int
    central: list[str]
    summary: str


class CodeMap(TypedDict):
    level: int
    communities: list[CodeCommunity]
    packages: list[CodePackage]
    omitted: dict[str, int]
