"""What a change to a file, a folder or a symbol reaches: dependents, tests, routes, requirements and rules."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes import lookup
from sia.changes.change_types import PlanTask
from sia.changes.plan import Plan
from sia.code import roles
from sia.code.facts import Facts, Reference, Route
from sia.code.graph import Definition, Graph
from sia.code.possible_uses import PossibleUses
from sia.code.reach import Reached
from sia.code.symbol_reach import Walk
from sia.context import code_targets
from sia.context.code_targets import CodePackage, CodeRoute
from sia.context.impact_doubts import doubts
from sia.context.reached_tests import ReachedTest, reached_tests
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


class ImpactTest(ReachedTest):
    """`distance` is null when no use leads to it. `guessed` is false when a sure use, its name or a run ties it in."""

    distance: int | None
    guessed: bool


class Spread(TypedDict):
    """How many use the target themselves, how many through other code, and how many only by a guess."""

    direct: int
    further: int
    guessed: int


class ImpactSummary(TypedDict):
    """Counted before `--limit` cuts the lists."""

    dependents: Spread
    tests: Spread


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
    """`complete` is true when nothing more can be reached, and else `doubts` says why not. No test is a dependent."""

    target: str
    kind: str
    depth: int
    complete: bool
    doubts: list[str]
    unclear: int
    summary: ImpactSummary
    dependents: list[Dependent]
    tests: list[ImpactTest]
    routes: list[CodeRoute]
    requirements: list[ReachedRequirement]
    rules: list[ReachedRule]
    packages: list[CodePackage]
    omitted: dict[str, int]
    # With `--workspace`.
    workspace: NotRequired[list[LinkedImpact]]
    findings: NotRequired[list[Finding]]


class Extent(NamedTuple):
    target: str
    kind: str
    own: list[str]
    dependents: dict[str, Reached]
    doubts: list[str]
    tests: list[ReachedTest]
    routes: list[CodeRoute]
    # The names of the definitions that are reached.
    names: frozenset[str] = frozenset()
    unclear: int = 0


def _routes(uses: PossibleUses, walk: Walk, whole: Sequence[str]) -> list[CodeRoute]:
    """Those in the files that change whole, and those whose handler is reached. The nearest first."""
    graph, found = uses.graph, []
    near = dict.fromkeys(whole, (False, 0)) | {
        path: (how.guessed, how.distance) for path, how in walk.files.items()
    }
    query = (
        "SELECT path FROM file JOIN facts ON file = id WHERE role != 'test' AND json_array_length(body, ?)"
    )
    for (path,) in graph.db.execute(query, (f"$[{Facts._fields.index('routes')}]",)).fetchall():
        facts, reached = graph.facts(path), set()
        for line in (line for user, line in walk.lines if user == path):
            # A handler with no name is known only by its place, which is after its route and in the same definition.
            for route in [each for each in facts.routes if each.line <= line][-1:]:
                is_inline = not route.handler and facts.enclosing(route.line) == facts.enclosing(line)
                reached |= {route.line} if is_inline or route.line == line else set()
        for route in facts.routes:
            holder = facts.enclosing(route.line)
            is_decorated = holder and holder.name == route.handler and (path, holder) in walk.symbols
            is_unplaced = path in walk.opaque and not _is_placed(uses, path, route)
            if path in whole or route.line in reached or is_decorated or is_unplaced:
                found.append((near.get(path, (False, 0)), path, route))
    return [
        code_targets.shown_route(path, route) for _, path, route in sorted(found, key=lambda each: each[:2])
    ]


def _is_placed(uses: PossibleUses, path: str, route: Route) -> bool:
    receiver, _, name = route.handler.rpartition(".")
    return bool(name and uses.calls.targets(path, Reference(name, receiver, route.line)))


def extent_of_files(index: Index, path: str, own: list[str], depth: int | None) -> Extent:
    uses = PossibleUses(index.graph)
    walk = Walk(uses, depth).from_files(own)
    (tests, unsure), routes = reached_tests(index, uses, walk, own), _routes(uses, walk, own)
    kind = "file" if own == [path] else "folder"
    return Extent(path, kind, own, walk.files, doubts(uses.calls, walk, own) + unsure, tests, routes)


def extent_of_symbol(index: Index, start: Definition, depth: int | None) -> Extent:
    uses, own = PossibleUses(index.graph), [start.path]
    walk = Walk(uses, depth).from_symbol(start)
    tests, unsure = reached_tests(index, uses, walk, own, start)
    return Extent(
        code_targets.label(start),
        start.symbol.kind,
        own,
        walk.files,
        doubts(uses.calls, walk, own) + unsure,
        tests,
        _routes(uses, walk, []),
        frozenset(each.symbol.name for each in walk.symbols) - {""},
        uses.calls.unclear(start),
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


def _placed_tests(found: Extent) -> list[ImpactTest]:
    """Those named after the target first, then the nearest sure ones. Guesses keep their order, the most telling first."""
    tests: list[ImpactTest] = []
    for each in found.tests:
        how = Reached(0, "", False) if each["path"] in found.own else found.dependents.get(each["path"])
        is_sure = (how and not how.guessed) or not {"name", "ran", "ran-earlier"}.isdisjoint(each["reasons"])
        tests.append({**each, "distance": how.distance if how else None, "guessed": not is_sure})

    def rank(test: ImpactTest) -> tuple[bool, bool, float]:
        distance = inf if test["guessed"] or test["distance"] is None else test["distance"]
        return test["guessed"], "name" not in test["reasons"], distance

    return sorted(tests, key=rank)


def _spread(reached: Sequence[Dependent | ImpactTest]) -> Spread:
    sure = [each["distance"] for each in reached if not each["guessed"]]
    direct = sum(each in (0, 1) for each in sure)
    return {"direct": direct, "further": len(sure) - direct, "guessed": len(reached) - len(sure)}


def impact_of(context: Context, target: str, depth: int | None, limit: int) -> Impact:

    def work(store: Store, index: Index) -> Impact:
        graph, found = index.graph, extent_of(context, index, target, depth)
        distances = dict.fromkeys(found.own, 0) | {
            path: how.distance for path, how in found.dependents.items()
        }
        dependents: list[Dependent] = [
            {"path": path, "distance": how.distance, "via": redact(how.via), "guessed": how.guessed}
            for path, how in found.dependents.items()
            if not roles.is_test_file(path)
        ]
        dependents.sort(
            key=lambda each: (
                each["guessed"],
                each["distance"],
                graph.files[each["path"]].role != roles.SOURCE,
            )
        )
        tests, routes, packages = _placed_tests(found), found.routes, _packages(graph, found.own)
        requirements, rules = _requirements(store, distances), rules_of(store, distances)
        return {
            "target": found.target,
            "kind": found.kind,
            "depth": max(distances.values(), default=0),
            "complete": not found.doubts,
            "doubts": found.doubts,
            "unclear": found.unclear,
            "summary": {"dependents": _spread(dependents), "tests": _spread(tests)},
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
        uses = PossibleUses(index.graph)
        found, _ = reached_tests(index, uses, Walk(uses).from_files(own), own)
        return {"path": name, "tests": found[:limit], "omitted": len(found[limit:])}

    return open_index.ask(context, work)
