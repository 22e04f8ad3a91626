"""What a change to a file, a folder or a symbol reaches."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from sia.base import paths
from sia.changes import lookup
from sia.changes.plan import Plan
from sia.changes.shapes import PlanTask
from sia.code import reach, roles
from sia.code.graph import Graph
from sia.commands.code import extent, targets
from sia.commands.code.shapes import (
    CodePackage,
    Dependent,
    FileTests,
    Impact,
    ReachedRequirement,
    ReachedRule,
)
from sia.commands.code.targets import Count, Limit
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.code import show_impact, show_tests
from sia.extras.workspaces.across import InWorkspace
from sia.project import indexed
from sia.project.context import Context
from sia.proof import catalog, links, runs
from sia.proof.baseline import Baseline
from sia.proof.tree import Tree
from sia.retrieval.index import Index
from sia.rules import book, scopes
from sia.store.store import Store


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
    needs = dict(targets.own_packages(graph))
    folders = sorted({each.folder for each in needs}, key=len, reverse=True)
    homes = {next((each for each in folders if paths.contains(each, path)), "") for path in own}
    found = [each for each in needs if each.folder in homes]
    first = len(found)
    for used in found:
        found += [user for user in needs if used in needs[user] and user not in found]
    return [targets.shown_package(each, needs[each]) for each in found[first:]]


def extent_of(context: Context, index: Index, target: str, depth: int | None) -> extent.Extent:
    graph = index.graph
    is_path = targets.is_path(context, graph, target) or "/" in target
    # `cart.py` is a mistyped file, unless a class `cart` has a member `py`.
    if "::" in target or not (is_path or (graph.languages.of(target) and not graph.definitions(target))):
        return extent.of_symbol(index, targets.definition(context, graph, target), depth)
    return extent.of_files(index, *targets.files(context, graph, target), depth)


@command("code impact", prints=show_impact, tool=Tool(is_listed=True, only_reads=True, rare=("workspace",)))
def impact(
    context: Context,
    target: Annotated[
        str, Input("A file, a folder, NAME, Class.method or PATH::NAME.", "TARGET", positional=True)
    ],
    depth: Annotated[Count | None, Input("How many steps to follow.", "N")] = None,
    limit: Limit = 15,
    workspace: InWorkspace = None,
) -> Impact:
    """Show what a change would reach: dependents, tests, routes, requirements and rules."""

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
            "omitted": targets.cut(
                limit,
                dependents=dependents,
                tests=tests,
                routes=routes,
                requirements=requirements,
                rules=rules,
                packages=packages,
            ),
        }

    here = indexed.ask(context, work)
    if not workspace:
        return here
    from sia.extras.workspaces.across.impact import widened
    from sia.extras.workspaces.across.visiting import Visit

    return widened(Visit(context, workspace), here, depth, limit)


@command("code tests", prints=show_tests, tool=Tool(only_reads=True))
def find_tests(
    context: Context,
    path: Annotated[str, Input("A file or a folder.", "PATH", positional=True)],
    limit: Limit = 15,
) -> FileTests:
    """Show the tests of a file, the most telling first, and what ties each to it."""

    def work(store: Store, index: Index) -> FileTests:
        name, own = targets.files(context, index.graph, path)
        found = extent.tests(index, own, reach.dependents(index.graph, own))
        return {"path": name, "tests": found[:limit], "omitted": len(found[limit:])}

    return indexed.ask(context, work)
