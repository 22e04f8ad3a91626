"""Edges between repositories, and what comparing them shows."""

from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base.shapes import Finding

EdgeKind = Literal["manifest", "import", "openapi", "graphql"]


class Place(NamedTuple):
    repository: str
    path: str
    # 0 for the file as a whole.
    line: int = 0


class Link(NamedTuple):
    """`user` depends on `used`, through the package, module or operation of this name."""

    user: Place
    used: Place
    kind: EdgeKind
    name: str
    guessed: bool
    # Whether `used` is a route, which a change can reach without reaching the others in its file.
    is_route: bool = False


class EdgeEnd(TypedDict):
    repository: str
    path: str
    line: int | None


class WorkspaceEdge(TypedDict):
    """`source` depends on `target`. It is `guessed` when only a name or an address joins them."""

    source: EdgeEnd
    target: EdgeEnd
    kind: EdgeKind
    name: str
    guessed: bool


def shown(link: Link) -> WorkspaceEdge:
    def end(place: Place) -> EdgeEnd:
        return {"repository": place.repository, "path": place.path, "line": place.line or None}

    source, target = end(link.user), end(link.used)
    return {"source": source, "target": target, "kind": link.kind, "name": link.name, "guessed": link.guessed}


class Adoption(TypedDict):
    """`finished` and `open` count changes. Rules and notes are those that a clone would get."""

    repository: str
    mode: str
    checks: int
    finished: int
    open: int
    rules: int
    enforced: int
    notes: int
    last_active: str


class Side(TypedDict):
    """`id` is that of a rule or a note, or the path of a contract."""

    repository: str
    id: str
    text: str


class Drift(TypedDict):
    kind: Literal["rule", "decision", "contract"]
    reason: str
    sides: list[Side]


class Repeat(TypedDict):
    """`drafts` are commands, one for each repository that lacks it. None has been run."""

    kind: Literal["rule", "lesson", "decision"]
    text: str
    sides: list[Side]
    drafts: list[str]


class NoisyCheck(TypedDict):
    """`id` is a rule's, or the name of a configured check."""

    repository: str
    id: str
    text: str
    reason: str


class Comparison(TypedDict):
    workspace: str
    adoption: list[Adoption]
    drift: list[Drift]
    repeated: list[Repeat]
    noisy: list[NoisyCheck]
    omitted: dict[str, int]
    findings: list[Finding]
