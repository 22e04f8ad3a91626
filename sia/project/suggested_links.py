"""Proposing the links from requirements to tasks and tests that nobody wrote down."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Literal

from typing_extensions import TypedDict

from sia.base import paths, text
from sia.changes import evidence
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.code import reach
from sia.proof import catalog, links, runs
from sia.proof.baseline import Baseline
from sia.proof.catalog import Test
from sia.proof.links import Ages
from sia.proof.working_tree import Tree
from sia.store.store import Store
from sia.workflow import link_suggestions
from sia.workflow.link_suggestions import Match, Ranking

_MOST_LINES = 60


class Suggestion(TypedDict):
    """`score` is from 0 to 1. `accept` is a command for a test, and an edit of the plan for a task."""

    requirement: str
    kind: Literal["task", "test"]
    target: str
    score: float
    words: list[str]
    reason: str
    accept: str


class Suggestions(TypedDict):
    """`unmatched` has the requirements with no link of either kind, and no suggestion."""

    change: str
    suggestions: list[Suggestion]
    unmatched: list[str]


def _suggestion(
    requirement: str, kind: Literal["task", "test"], match: Match, accept: str, hint: str = ""
) -> Suggestion:
    shared = f"shares {', '.join(match.words)}" if match.words else ""
    return {
        "requirement": requirement,
        "kind": kind,
        "target": match.name,
        "score": match.score,
        "words": match.words,
        "reason": "; ".join(filter(None, [shared, hint])),
        "accept": accept,
    }


def _test_texts(root: str, tests: Sequence[Test]) -> dict[str, str]:
    """A test's name says the most, so it counts twice."""
    lines = cache(lambda path: (text.try_read(os.path.join(root, path)) or "").split("\n"))

    def body(test: Test) -> list[str]:
        if not test.path or not test.lines:
            return []
        return lines(test.path)[test.lines.start - 1 : test.lines.stop - 1][:_MOST_LINES]

    return {test.id: "\n".join([test.id, test.label, *body(test)]) for test in tests if not test.skipped}


def _tested(store: Store, plan: Plan) -> dict[str, dict[str, str]]:
    """For each task, the test files of the files that it names, each with the file that it tests."""
    owned = {
        task["id"]: [path for name in task["files"] for path in plan.locate(name)] for task in plan.tasks
    }

    from sia.search.index import Index

    def work(index: Index) -> dict[str, dict[str, str]]:
        @cache
        def tests_of(path: str) -> list[str]:
            found = reach.tests_of(index.graph, index.commits, path) if index.graph.file(path) else []
            return [each.path for each in found if each.reasons != ("indirect",)]

        return {
            name: {test: path for path in files for test in tests_of(path)} for name, files in owned.items()
        }

    return Index.of(store).use(work) if any(owned.values()) else {}


def _of_tasks(plan: Plan, wanted: dict[str, str]) -> list[Suggestion]:
    texts = link_suggestions.task_texts(plan.files)
    ranking = Ranking(wanted, {name: texts[name] for name in texts if plan.states[name] != "skipped"})
    found = []
    for name in wanted:
        citing = plan.citing([name])
        for match in ranking.best(name, link_suggestions.TASK_FLOOR):
            if (task := plan.find(match.name)) not in citing:
                edit = f"Add `{link_suggestions.citation(name)}` to the end of {task['path']}:{task['line']}"
                found.append(_suggestion(name, "task", match, f"{edit}, then run `sia amend`."))
    return found


def _planned(tests: Sequence[Test], age: Ages, is_linked: bool) -> list[str]:
    """Of the unlinked tests in a task's files, those that the change wrote or edited. The old ones are a last resort."""
    fresh = [test.id for test in tests if not age.is_unchanged(test)]
    return fresh if fresh or is_linked else [test.id for test in tests]


def for_change(store: Store, change: Change) -> Suggestions:
    plan, tree = Plan(store, change), Tree(store)
    written = evidence.requirement_texts(evidence.present(store, change.paths("spec")))
    wanted = {each["id"]: written.get(each["id"], each["text"]) for each in change.requirements}
    known = catalog.build(tree, runs.standings(tree))
    linked = links.find(Baseline.of(tree, change), change, plan, known)
    for_tasks, ranking = _of_tasks(plan, wanted), Ranking(wanted, _test_texts(store.root, known.tests))
    tested = _tested(store, plan) if known.tests else {}
    age = links.Ages(tree, change)
    report: Suggestions = {"change": change.name, "suggestions": [], "unmatched": []}
    for name in wanted:
        found = [each for each in for_tasks if each["requirement"] == name]
        tasks = [*(task["id"] for task in plan.citing([name])), *(each["target"] for each in found)]
        files = {test: path for task in tasks for test, path in tested.get(task, {}).items()}
        favoured = {test.id: files[test.path] for test in known.tests if test.path in files}
        taken = {link.test.id for link in linked[name]}
        free = [test for test in links.in_planned_files(change, plan, known, name) if test.id not in taken]
        offers = {
            match.name: (match, f"tests {favoured[match.name]}" if match.name in favoured else "")
            for match in ranking.best(name, link_suggestions.TEST_FLOOR, favoured)
            if match.name not in taken
        }
        for match in ranking.among(name, _planned(free, age, bool(taken))):
            offers.setdefault(match.name, (match, "a task that cites it names this file"))
        for match, hint in offers.values():
            accept = f"sia trace link {paths.quoted(name)} --test {paths.quoted(match.name)}"
            found.append(_suggestion(name, "test", match, accept, hint))
        report["suggestions"] += found
        report["unmatched"] += [] if found or tasks or linked[name] else [name]
    return report
