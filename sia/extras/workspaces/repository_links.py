"""Links between repositories, and those from manifests: a package that one declares and another defines."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sia.base import manifests
from sia.code.facts import Import
from sia.code.graph import Graph
from sia.code.packages import Package
from sia.extras.workspaces.outlines import Outline
from sia.search.search_results import EdgeEnd, WorkspaceEdge, WorkspaceEdgeKind


class Place(NamedTuple):
    repository: str
    path: str
    # 0 for the file as a whole.
    line: int = 0


class Link(NamedTuple):
    """`user` depends on `used`, through the package, module or operation of this name."""

    user: Place
    used: Place
    kind: WorkspaceEdgeKind
    name: str
    guessed: bool
    # Whether `used` is a route, which a change can reach without reaching the others in its file.
    is_route: bool = False


def as_edge(link: Link) -> WorkspaceEdge:
    def end(place: Place) -> EdgeEnd:
        return {"repository": place.repository, "path": place.path, "line": place.line or None}

    source, target = end(link.user), end(link.used)
    return {"source": source, "target": target, "kind": link.kind, "name": link.name, "guessed": link.guessed}


_JVM = ("maven", "gradle", "sbt")


class Need(NamedTuple):
    link: Link
    user: Package
    used: Package


def holds(folder: str, path: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


def _key(ecosystem: str, name: str) -> tuple[str, str]:
    if ecosystem in _JVM:
        return "jvm", name.rpartition(":")[2]
    if ecosystem == "swift":
        return ecosystem, name.rstrip("/").rpartition("/")[2].removesuffix(".git").lower()
    return ecosystem, manifests.python_name(name) if ecosystem in ("python", "cargo") else name


def needs(outlines: Mapping[str, Outline]) -> Iterator[Need]:
    """It is a guess when the package has only its folder's name, or several repositories define it."""
    offers: dict[tuple[str, str], list[tuple[str, Package]]] = {}
    for repository, outline in outlines.items():
        for each in outline.packages:
            name = posixpath.basename(repository) if each.name == "." else each.name
            # A folder with a list of requirements is not a package that anyone installs.
            if each.manifest not in outline.unnamed or not each.folder or each.ecosystem in _JVM:
                offers.setdefault(_key(each.ecosystem, name), []).append((repository, each))
    for repository, outline in outlines.items():
        for user, name in ((each, name) for each in outline.packages for name in each.dependencies):
            found = offers.get(_key(user.ecosystem, name), [])
            for other, used in found if repository not in dict(found) else ():
                is_unnamed = used.manifest in outlines[other].unnamed
                ends = Place(repository, user.manifest), Place(other, used.manifest)
                yield Need(Link(*ends, "manifest", name, is_unnamed or len(found) > 1), user, used)


def imports(graph: Graph, wanted: Sequence[Need], outlines: Mapping[str, Outline]) -> Iterator[Link]:
    """`graph` is that of the repository that is needed. An import is resolved as one of its own tests would be."""

    @cache
    def resolved(folder: str, language: str, suffix: str, imported: Import) -> list[tuple[str, bool]]:
        seat = posixpath.join(folder, "tests" if language == "rust" else "", f"__user__{suffix}")
        found = graph.resolver.resolve(seat, language, imported)
        return [(each.path, each.guessed) for each in found if holds(folder, each.path)]

    for link, user, used in wanted:
        for path, language, each in outlines[link.user.repository].imports:
            if holds(user.folder, path):
                bare = each._replace(alias="", line=1)
                for target, guessed in resolved(used.folder, language, posixpath.splitext(path)[1], bare):
                    ends = Place(link.user.repository, path, each.line), Place(link.used.repository, target)
                    yield Link(*ends, "import", each.module, link.guessed or guessed)
