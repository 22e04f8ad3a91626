"""What the runs say of one linked test, and whether an edit since can have undone that."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from sia.base.findings import some
from sia.proof import recent_runs
from sia.proof.catalog import Catalog
from sia.proof.edit_reach import Edits, Reach
from sia.proof.links import Link
from sia.proof.runners.reported import Outcome
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store.records import AcceptedRequirement, ProofStatus

WORST_FIRST: tuple[ProofStatus, ...] = ("failing", "stale", "unproven", "passed")
SKIPPED = "was skipped"


class Verdict(NamedTuple):
    status: ProofStatus
    reason: str
    # The run in which the test passed.
    run: Standing | None = None
    cause: Literal["skipped", "absent"] | None = None


# The edits since a run that can reach the tests in a file.
Reaching = Callable[[Standing, str | None], Sequence[str]]


def _files_named(command: str, known: Catalog, folder: str) -> set[str]:
    """The test files that a command singles out, by path or by module name."""
    words = {word.removeprefix("./").partition("::")[0] for word in re.findall(r"[\w./:-]+", command)}

    def is_named(path: str) -> bool:
        path = path.removeprefix(f"{folder}/")
        module = path.removesuffix(".py").replace("/", ".")
        return (" " in path and path in command) or any(
            word == path or f"{word}.".startswith(module + ".") for word in words
        )

    return {test.path for test in known.tests if test.path and is_named(test.path)}


def _whole_outcome(link: Link, standing: Standing, singled_out: set[str]) -> Outcome | None:
    """What a command with no per-test results says about a test, if there is reason to think it ran it."""
    receipt, test = standing.receipt, link.test
    if receipt is None or receipt["executed"] == 0:
        return None
    if test.id != standing.name:
        if standing.tests or test.path is None:
            return None
        is_named = test.path in singled_out or test.path in standing.command.split()
        by_count = receipt["executed"] is not None and not test.is_whole_file
        if not is_named and (singled_out or not (by_count or link.by_hand)):
            return None
    return "skipped" if test.skipped else "passed" if recent_runs.holds(receipt) else "failed"


def _judge(
    requirement: AcceptedRequirement, name: str, standing: Standing, outcome: Outcome, edits: Sequence[str]
) -> Verdict:
    assert standing.receipt is not None
    if edits:
        return Verdict(
            "stale", f"{some(edits, 3)} changed after {name} {outcome.replace('skipped', SKIPPED)}"
        )
    if standing.receipt["status"] == "timeout":
        return Verdict("unproven", f"check {standing.name} timed out")
    if outcome == "failed":
        return Verdict(
            "failing",
            f"{name} failed" if standing.tests else f"check {standing.name}, which runs {name}, failed",
        )
    if not standing.saw(requirement):
        return Verdict("stale", f"{requirement['id']} was reworded or added after {name} ran")
    return (
        Verdict("passed", "", standing)
        if outcome == "passed"
        else Verdict("unproven", f"{name} {SKIPPED}", cause="skipped")
    )


def _absence(link: Link, standings: Sequence[Standing]) -> Verdict:
    name, ran = link.test.id, [standing for standing in standings if standing.receipt]
    if not standings:
        return Verdict("unproven", "no check is configured")
    if not ran:
        return Verdict("unproven", f"{name} has not run yet")
    if changed := [path for standing in ran for path in standing.changed]:
        return Verdict("stale", f"{name} has no result, and {some(changed, 3)} changed after the last run")
    if any(standing.receipt and standing.receipt["status"] == "timeout" for standing in ran):
        return Verdict("unproven", f"the check timed out before {name} had a result")
    broken = [
        each["id"]
        for standing in ran
        for each in standing.tests
        if each["outcome"] == "failed" and each["file"] == link.test.path
    ]
    if broken and link.test.path:
        return Verdict("failing", f"{name} could not run because {broken[0]} failed")
    return Verdict("unproven", f"no check shows that it ran {name}", cause="absent")


def _reaching(tree: Tree) -> Reaching:
    edits = Edits(tree)
    known: dict[str, Reach] = {}

    def reaching(standing: Standing, path: str | None) -> Sequence[str]:
        receipt = standing.receipt
        # When a command fails as a whole, the cause may be in any file.
        if (
            not standing.changed
            or not receipt
            or not path
            or (receipt["status"] != "passed" and not standing.tests)
        ):
            return standing.changed
        if receipt["id"] not in known:
            known[receipt["id"]] = edits.reach(standing.changed, standing.added, standing.command)
        return known[receipt["id"]].of(path)

    return reaching


def _speaker(link: Link, standing: Standing, reaching: Reaching) -> Standing:
    """The newest run of a check that no edit since can have undone for this test. No pass hides a newer failure."""
    test = link.test
    runs = [
        part
        for part in standing.parts
        if test.path in (part.selected or ()) or any(each is part for each, _ in test.results)
    ]
    for run in [*runs, standing] if runs else ():
        outcomes = [result["outcome"] for each, result in test.results if each is run]
        has_failed = "failed" in outcomes if outcomes else run.receipt and run.receipt["status"] != "passed"
        if run.receipt and (has_failed or not reaching(run, test.path)):
            return run
    return runs[0] if runs else standing


def _is_gone(link: Link, speakers: Sequence[Standing], reaching: Reaching) -> bool:
    """Whether only an older run knew of the test, and its file has since passed without it."""
    test = link.test
    knew = {each.name for each, _ in test.results}
    return bool(test.lines is None and knew) and all(
        each.receipt
        and each.receipt["status"] == "passed"
        and not reaching(each, test.path)
        and any(result["file"] == test.path for result in each.tests)
        for each in speakers
        if each.name in knew
    )


class Results:
    def __init__(self, tree: Tree, standings: Sequence[Standing], known: Catalog) -> None:
        self._standings, self._reaching, self._tree = standings, _reaching(tree), tree
        self._singled_out = {
            each.name: set()
            if each.tests
            else _files_named(each.command, known, tree.scopes.of[each.name].folder)
            for each in standings
        }

    def of(self, requirement: AcceptedRequirement, link: Link) -> Iterator[Verdict]:
        standings, singled_out, reaching = self._standings, self._singled_out, self._reaching
        speakers = [_speaker(link, each, reaching) for each in standings]
        seen = [
            (standing, result["id"], result["outcome"])
            for standing, result in link.test.results
            if any(standing is each for each in speakers)
        ]
        if not seen:
            path = link.test.path
            own = (each for each in speakers if not path or self._tree.scopes.may_run(each.name, path))
            wholes = ((each, _whole_outcome(link, each, singled_out[each.name])) for each in own)
            seen = [(standing, link.test.id, outcome) for standing, outcome in wholes if outcome]
        # One check may skip a test that another runs.
        ran = {name for _, name, outcome in seen if outcome != "skipped"}
        for standing, name, outcome in seen:
            if outcome != "skipped" or name not in ran:
                yield _judge(requirement, name, standing, outcome, reaching(standing, link.test.path))
        if not seen and not _is_gone(link, speakers, reaching):
            yield _absence(link, speakers)
