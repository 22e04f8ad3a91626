"""What a change to a file, a folder or a symbol reaches: dependents, tests, routes, requirements and rules."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.json_types import Finding
from sia.changes import lookup
from sia.changes.change_types import PlanTask
from sia.changes.plan import Plan
from sia.code import reach, roles
from sia.code.call_graph import Calls, Use, spread
from sia.code.facts import Facts, Reference
from sia.code.graph import Definition, Graph
from sia.code.reach import Reached
from sia.context import code_targets
from sia.context.code_targets import CodePackage, CodeRoute
from sia.project import open_index
from sia.project.caller import Context
from sia.proof import catalog, links, runs
from sia.proof.baseline import Baseline
from sia.proof.working_tree import Tree
from sia.rules import book, scopes
from sia.search.index import Index
from sia.search.search_results import WorkspaceEdge
from sia.store.store import Store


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


def reached_tests(index: Index, own: list[str], reached: dict[str, Reached]) -> list[ReachedTest]:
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
    return [
        code_targets.shown_route(path, route) for _, path, route in sorted(found, key=lambda each: each[:2])
    ]


def extent_of_files(index: Index, path: str, own: list[str], depth: int | None) -> Extent:
    further = reach.dependents(index.graph, own, depth and depth + 1)
    reached = {each: how for each, how in further.items() if depth is None or how.distance <= depth}
    found, routes = reached_tests(index, own, reached), _routes(index.graph, own, reached)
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


def extent_of_symbol(index: Index, start: Definition, depth: int | None) -> Extent:
    graph, calls = index.graph, Calls(index.graph)
    steps, complete = spread(calls, start, depth)
    reached: dict[str, Reached] = {}
    users = {start.path: "name"} if start.symbol.kind == "test" else {}
    for distance, use in sorted(
        steps, key=lambda step: (step.distance, step.use.guessed, step.use.user.path)
    ):
        path = use.user.path
        if path != start.path:
            reached.setdefault(path, Reached(distance, code_targets.label(use.used), use.guessed))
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
        code_targets.shown_route(path, route)
        for path in dict.fromkeys([start.path, *reached])
        for route in graph.facts(path).routes
        if (path, route.line) in lines and graph.files[path].role != roles.TEST
    ]
    found: list[ReachedTest] = [{"path": path, "reasons": reasons[path]} for path in order]
    return Extent(
        code_targets.label(start),
        start.symbol.kind,
        [start.path],
        reached,
        complete,
        found,
        routes,
        calls.unclear(start),
    )


def planned_files(plan: Plan, tasks: Iterable[PlanTask]) -> list[str]:
    """What these tasks name, whether or not it is there yet."""
    return [path for task in tasks for name in task["files"] for path in plan.locate(name) or [name]]


def _requirements(store: Store, distances: dict[str, int]) -> list[ReachedRequirement]:
    change = lookup.current(store)
    if change is None or not change.requirements:
        return []
    tree, plan = Tree(store), Plan(store, change)
    linked = links.find(Baseline.of(tree, change), change, plan, catalog.build(tree, runs.standings(tree)))
    found: list[ReachedRequirement] = []
    for each in change.requirements:
        named = planned_files(plan, plan.citing([each["id"]]))
        named += [link.test.path for link in linked[each["id"]] if link.test.path]
        if via := next(
            (path for path in distances if any(paths.contains(one, path) for one in set(named))), None
        ):
            found.append({"id": each["id"], "text": each["text"], "via": via, "distance": distances[via]})
    return sorted(found, key=lambda each: each["distance"])


def rules_of(
    store: Store, distances: dict[str, int], folders: Sequence[scopes.Target] = ()
) -> list[ReachedRule]:
    """Those that cover one of the files, or anything that one of the folders could hold."""
    compiled, matcher = book.compiled(store), scopes.Scopes(store.root)
    found: list[ReachedRule] = []
    for rule in book.hard_first(compiled["rules"]):
        scope = compiled["scopes"][rule["id"]]
        if rule["origin"] == "starter" or (
            rule["check"] and rule["check"]["kind"] in ("block-command", "never-read")
        ):
            continue
        met = [each.path for each in folders if matcher.meets(scope, each)]
        if via := next((path for path in distances if matcher.covers(scope, path)), met[0] if met else None):
            found.append(
                {
                    "id": rule["id"],
                    "text": rule["text"],
                    "scope": rule["scope"],
                    "enforced": rule["enforced"],
                    "via": via,
                }
            )
    return sorted(found, key=lambda each: distances.get(each["via"], 0))


def _packages(graph: Graph, own: Iterable[str]) -> list[CodePackage]:
    """Those that depend, by their manifests, on a package that holds the target. The nearest first."""
    needs = dict(code_targets.own_packages(graph))
    folders = sorted({each.folder for each in needs}, key=len, reverse=True)
    homes = {next((each for each in folders if paths.contains(each, path)), "") for path in own}
    found = [each for each in needs if each.folder in homes]
    first = len(found)
    for used in found:
        found += [user for user in needs if used in needs[user] and user not in found]
    return [code_targets.shown_package(each, needs[each]) for each in found[first:]]


def extent_of(context: Context, index: Index, target: str, depth: int | None) -> Extent:
    graph = index.graph
    is_path = code_targets.is_path(context, graph, target) or "/" in target
    # `cart.py` is a mistyped file, unless a class `cart` has a member `py`.
    if "::" in target or not (is_path or (graph.languages.of(target) and not graph.definitions(target))):
        return extent_of_symbol(index, code_targets.definition(context, graph, target), depth)
    return extent_of_files(index, *code_targets.files(context, graph, target), depth)


def impact_of(context: Context, target: str, depth: int | None, limit: int) -> Impact:

    def work(store: Store, index: Index) -> Impact:
        graph, found = index.graph, extent_of(context, index, target, depth)
        distances = dict.fromkeys(found.own, 0) | {
            path: how.distance for path, how in found.dependents.items()
        }
        dependents: list[Dependent] = [
            {"path": path, "distance": how.distance, "via": how.via, "guessed": how.guessed}
            for path, how in found.dependents.items()
            if not roles.is_test_file(path)
        ]
        dependents.sort(key=lambda each: (graph.files[each["path"]].role != roles.SOURCE, each["distance"]))
        tests, routes, packages = found.tests, found.routes, _packages(graph, found.own)
        requirements, rules = _requirements(store, distances), rules_of(store, distances)
        return {
            "target": found.target,
            "kind": found.kind,
            "depth": max(distances.values(), default=0),
            "complete": found.complete,
            "unclear": found.unclear,
            "dependents": dependents,
            "tests": tests,
            "routes": routes,
            "requirements": requirements,
            "rules": rules,
            "packages": packages,
            "omitted": code_targets.cut(
                limit,
                dependents=dependents,
                tests=tests,
                routes=routes,
                requirements=requirements,
                rules=rules,
                packages=packages,
            ),
        }

    return open_index.ask(context, work)


def tests_of(context: Context, path: str, limit: int) -> FileTests:

    def work(store: Store, index: Index) -> FileTests:
        name, own = code_targets.files(context, index.graph, path)
        found = reached_tests(index, own, reach.dependents(index.graph, own))
        return {"path": name, "tests": found[:limit], "omitted": len(found[limit:])}

    return open_index.ask(context, work)
