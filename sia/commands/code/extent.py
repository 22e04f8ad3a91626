"""The files, tests and routes that a file, a folder or a symbol reaches."""

from typing import NamedTuple

from sia.code import reach, roles, walks
from sia.code.calls import Calls, Use
from sia.code.facts import Facts, Reference
from sia.code.graph import Definition, Graph
from sia.code.reach import Reached
from sia.commands.code import targets
from sia.commands.code.shapes import CodeRoute, ReachedTest
from sia.retrieval.index import Index

# Of a folder's files, only so many are asked for their own tests. The rest are found through imports.
_MOST_ASKED = 40


class Extent(NamedTuple):
    target: str
    kind: str
    own: list[str]
    dependents: dict[str, Reached]
    complete: bool
    tests: list[ReachedTest]
    routes: list[CodeRoute]
    unclear: int = 0


def tests(index: Index, own: list[str], reached: dict[str, Reached]) -> list[ReachedTest]:
    """The most telling test of each file first, and last those that are only reached."""
    asked = own if len(own) == 1 else [path for path in own if index.graph.files[path].role == roles.SOURCE]
    ranked = sorted(
        (place, test.reasons == ("indirect",), test.path, test.reasons)
        for path in asked[:_MOST_ASKED]
        for place, test in enumerate(reach.tests_of(index.graph, index.commits, path, 5 if own[1:] else None))
        if test.reasons != ("indirect",) or (len(own) == 1 and test.path in reached)
    )
    found: dict[str, tuple[str, ...]] = {}
    for *_, path, reasons in ranked:
        found.setdefault(path, reasons)
    for path in filter(roles.is_test_file, own):
        found.setdefault(path, ("name",))
    for path, how in reached.items():
        if roles.is_test_file(path) or reach.has_inline_tests(index.graph, path):
            found.setdefault(path, ("imports" if how.distance == 1 and not how.guessed else "indirect",))
    return [{"path": path, "reasons": [*reasons]} for path, reasons in found.items()]


def _routes(graph: Graph, own: list[str], reached: dict[str, Reached]) -> list[CodeRoute]:
    """A route is reached with its handler's file, or with its own when no handler can be found."""
    calls, found = Calls(graph), []
    distances = dict.fromkeys(own, 0) | {path: how.distance for path, how in reached.items()}
    query = (
        "SELECT path FROM file JOIN facts ON file = id WHERE role != 'test' AND json_array_length(body, ?)"
    )
    routing = graph.db.execute(query, (f"$[{Facts._fields.index('routes')}]",))
    for path in sorted(path for (path,) in routing if path in distances):
        for route in graph.facts(path).routes:
            receiver, _, name = route.handler.rpartition(".")
            homes = calls.targets(path, Reference(name, receiver, route.line)) if name else []
            near = [distances[home] for home in [each.path for each in homes] or [path] if home in distances]
            if near or path in own:
                found.append((0 if path in own else min(near), path, route))
    return [targets.shown_route(path, route) for _, path, route in sorted(found, key=lambda each: each[:2])]


def of_files(index: Index, path: str, own: list[str], depth: int | None) -> Extent:
    further = reach.dependents(index.graph, own, depth and depth + 1)
    reached = {each: how for each, how in further.items() if depth is None or how.distance <= depth}
    found, routes = tests(index, own, reached), _routes(index.graph, own, reached)
    return Extent(
        path, "file" if own == [path] else "folder", own, reached, further == reached, found, routes
    )


def _inline_route(graph: Graph, use: Use) -> list[tuple[str, int]]:
    """A handler with no name is known only by its place, which is after its route and in the same definition."""
    facts = graph.facts(use.user.path)
    before = [route for route in facts.routes if route.line <= use.line][-1:]
    return [
        (use.user.path, route.line)
        for route in before
        if not route.handler and facts.enclosing(route.line) == facts.enclosing(use.line)
    ]


def of_symbol(index: Index, start: Definition, depth: int | None) -> Extent:
    graph, calls = index.graph, Calls(index.graph)
    steps, complete = walks.spread(calls, start, depth)
    reached: dict[str, Reached] = {}
    users = {start.path: "name"} if start.symbol.kind == "test" else {}
    for distance, use in sorted(
        steps, key=lambda step: (step.distance, step.use.guessed, step.use.user.path)
    ):
        path = use.user.path
        if path != start.path:
            reached.setdefault(path, Reached(distance, targets.label(use.used), use.guessed))
        if roles.is_test_file(path) or use.user.symbol.kind == "test":
            users.setdefault(path, "uses" if distance == 1 else "indirect")
    named = [
        each.path for each in reach.tests_of(graph, index.commits, start.path, 5) if "name" in each.reasons
    ]
    reasons = {path: ["name"] for path in named} | {
        path: [*dict.fromkeys(["name"] * (path in named) + [reason])] for path, reason in users.items()
    }
    order = sorted(reasons, key=lambda path: ("uses" not in reasons[path], path not in named))
    lines = {(use.user.path, use.line) for _, use in steps if use.kind == "route"}
    lines |= {line for _, use in steps for line in _inline_route(graph, use)}
    routes = [
        targets.shown_route(path, route)
        for path in dict.fromkeys([start.path, *reached])
        for route in graph.facts(path).routes
        if (path, route.line) in lines and graph.files[path].role != roles.TEST
    ]
    found: list[ReachedTest] = [{"path": path, "reasons": reasons[path]} for path in order]
    return Extent(
        targets.label(start),
        start.symbol.kind,
        [start.path],
        reached,
        complete,
        found,
        routes,
        calls.unclear(start),
    )
