"""What a change reaches in other repositories: over each edge, then through their own code, then on again."""

from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import NamedTuple

from sia.code import reach, roles, walks
from sia.code.calls import Calls
from sia.code.graph import key
from sia.code.reach import Reached
from sia.commands.code import extent, targets
from sia.commands.code.extent import Extent
from sia.commands.code.shapes import Impact, LinkedImpact
from sia.extras.workspaces import dependencies
from sia.extras.workspaces.across.visiting import Visit
from sia.extras.workspaces.shapes import Link, shown
from sia.project import indexed
from sia.project.context import Context
from sia.retrieval.index import Index


class Origin(NamedTuple):
    """What is reached in one repository. For a symbol, an import of a reached file counts only with one of `names`."""

    repository: str
    files: dict[str, Reached]
    routes: set[tuple[str, int]]
    names: frozenset[str] | None = None
    # The files that may pass those names on, as a package's entry does.
    passing: frozenset[str] = frozenset()


def _origin(context: Context, index: Index, home: str, here: Impact, depth: int | None) -> Origin:
    is_symbol = here["kind"] not in ("file", "folder")
    symbol = targets.definition(context, index.graph, here["target"]) if is_symbol else None
    if symbol:
        found = extent.of_symbol(index, symbol, depth)
    else:
        found = extent.of_files(index, *targets.files(context, index.graph, here["target"]), depth)
    files = dict.fromkeys(found.own, Reached(0, "", False)) | found.dependents
    routes = {(each["path"], each["line"]) for each in found.routes}
    if symbol is None:
        return Origin(home, files, routes)
    users = [symbol, *(use.user for _, use in walks.spread(Calls(index.graph), symbol, depth)[0])]
    names = frozenset(filter(None, (each.symbol.name for each in users)))
    return Origin(home, files, routes, names, frozenset(reach.dependents(index.graph, found.own)))


def _reaching(visit: Visit, start: Origin, link: Link) -> Reached | None:
    """How the change gets to the near end of an edge, if it does."""
    how = start.files.get(link.used.path)
    if link.is_route:
        return how if link.used[1:] in start.routes else None
    if link.kind == "import" and start.names is not None:
        outline = visit.outlines[link.user.repository]
        used = outline.names.get(link.user.path, "").split()
        if start.names.isdisjoint(used) and not (how and "default" in used):
            return None
        return how or (Reached(1, "", False) if link.used.path in start.passing else None)
    if link.kind == "graphql" and start.names is not None:
        field = key(link.name.partition(".")[2])
        return how if any(key(name).removeprefix("resolve") == field for name in start.names) else None
    return how


def _crossings(visit: Visit, start: Origin) -> Iterator[tuple[int, bool, Link]]:
    own = [each for each in visit.links if each.used.repository == start.repository]
    traced = {each.user.repository for each in own if each.kind == "import"}
    changed = [path for path, how in start.files.items() if not how.distance and not roles.is_test_file(path)]

    def is_changed(manifest: str) -> bool:
        return any(dependencies.holds(manifest.rpartition("/")[0], path) for path in changed)

    for link in own:
        if how := _reaching(visit, start, link):
            yield how.distance + 1, how.guessed or link.guessed, link
        # No import of the package could be followed, so any change to it may matter.
        elif link.kind == "manifest" and link.user.repository not in traced and is_changed(link.used.path):
            yield 1, True, link


def _spread(index: Index, seeds: Sequence[str], depth: int | None) -> Extent:
    own = [path for path in seeds if path in index.graph.files]
    if depth == 0:
        return Extent("", "", own, {}, not reach.dependents(index.graph, own, 1), [], [])
    return extent.of_files(index, "", own, depth)


def _shown(
    name: str, links: list[Link], files: dict[str, Reached], found: list[Extent], limit: int
) -> LinkedImpact:
    shown_impact: LinkedImpact = {
        "repository": name,
        "edges": [*map(shown, links)],
        "dependents": [
            {"path": path, "distance": how.distance, "via": how.via, "guessed": how.guessed}
            for path, how in sorted(files.items(), key=lambda each: (each[1].distance, each[0]))
            if not roles.is_test_file(path)
        ],
        "tests": [*{test["path"]: test for each in found[::-1] for test in each.tests}.values()],
        "routes": [*{(*route.values(),): route for each in found for route in each.routes}.values()],
        "omitted": {},
    }
    lists = {field: each for field, each in shown_impact.items() if isinstance(each, list)}
    return {**shown_impact, "omitted": targets.cut(limit, **lists)}


def _beyond(visit: Visit, start: Origin, depth: int | None, limit: int) -> tuple[list[LinkedImpact], bool]:
    """The nearest repository first, and whether `depth` cut nothing off. An edge is one step."""
    waiting = sorted(_crossings(visit, start))
    followed: dict[str, dict[Link, None]] = {}
    reached: dict[str, dict[str, Reached]] = {}
    extents: dict[str, list[Extent]] = {}
    complete = True
    while waiting:
        distance, guessed, first = heappop(waiting)
        name, links = first.user.repository, [first]
        while waiting and waiting[0][:2] == (distance, guessed) and waiting[0][2].user.repository == name:
            links.append(heappop(waiting)[2])
        if name == start.repository or (depth and distance > depth):
            complete &= name == start.repository
            continue
        followed.setdefault(name, {}).update(dict.fromkeys(links))
        known = reached.setdefault(name, {})
        new = {
            each.user.path: Reached(distance, f"{each.used.repository}:{each.used.path}", guessed)
            for each in links[::-1]
            if each.user.path not in known
        }
        spread = partial(_spread, seeds=[*new], depth=depth and depth - distance)
        found = visit.with_index(name, spread) if new else None
        if not found:
            continue
        for path, how in found.dependents.items():
            new[path] = Reached(distance + how.distance, how.via, guessed or how.guessed)
        new = {
            path: how for path, how in new.items() if path not in known or how.distance < known[path].distance
        }
        known |= new
        extents.setdefault(name, []).append(found)
        complete &= found.complete
        routes = {(each["path"], each["line"]) for each in found.routes}
        for crossing in _crossings(visit, Origin(name, new, routes)):
            heappush(waiting, crossing)
    return [
        _shown(name, [*followed[name]], reached[name], extents[name], limit) for name in extents
    ], complete


def widened(visit: Visit, here: Impact, depth: int | None, limit: int) -> Impact:
    home = visit.require_home()
    context = visit.context_of(home)
    start = indexed.ask(context, lambda _, index: _origin(context, index, home, here, depth))
    found, complete = _beyond(visit, start, depth, limit)
    return {**here, "complete": here["complete"] and complete, "workspace": found, "findings": visit.findings}
