"""Whether each requirement is proven, and why not: what the runs, and then the trials, say of its linked tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sia.base.findings import STOP, Fix, count, error, some, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes.change import Change
from sia.changes.change_types import Drift
from sia.changes.plan import Plan
from sia.proof import catalog, links, lost_tests, recent_runs, run_records
from sia.proof.baseline import Baseline
from sia.proof.catalog import Catalog, Test
from sia.proof.edit_reach import Edits, Reach
from sia.proof.links import Link
from sia.proof.run_records import Shown, Strength
from sia.proof.runners.reported import Outcome
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree
from sia.store.records import AcceptedRequirement, Bite, Notice, Proof, ProofStatus

_WORST_FIRST: tuple[ProofStatus, ...] = ("failing", "stale", "unproven", "passed")
SKIPPED = "was skipped"
UNCONFIRMED = "still tests the old wording"


class Verdict(NamedTuple):
    status: ProofStatus
    reason: str
    # The run in which the test passed.
    run: Standing | None = None


class Row(NamedTuple):
    requirement: AcceptedRequirement
    links: list[Link]
    verdict: Verdict
    passes: list[tuple[Test, Standing]]


# The edits since a run that can reach the tests in a file.
Reaching = Callable[[Standing, str | None], Sequence[str]]


def _files_named(command: str, known: Catalog) -> set[str]:
    """The test files that a command singles out, by path or by module name."""
    words = {word.removeprefix("./").partition("::")[0] for word in re.findall(r"[\w./:-]+", command)}

    def is_named(path: str) -> bool:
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
        Verdict("passed", "", standing) if outcome == "passed" else Verdict("unproven", f"{name} {SKIPPED}")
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
    return Verdict("unproven", f"no check shows that it ran {name}")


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


def _verdicts(
    requirement: AcceptedRequirement,
    link: Link,
    standings: Sequence[Standing],
    singled_out: dict[str, set[str]],
    reaching: Reaching,
) -> Iterator[Verdict]:
    speakers = [_speaker(link, each, reaching) for each in standings]
    seen = [
        (standing, result["id"], result["outcome"])
        for standing, result in link.test.results
        if any(standing is each for each in speakers)
    ]
    if not seen:
        wholes = ((each, _whole_outcome(link, each, singled_out[each.name])) for each in speakers)
        seen = [(standing, link.test.id, outcome) for standing, outcome in wholes if outcome]
    # One check may skip a test that another runs.
    ran = {name for _, name, outcome in seen if outcome != "skipped"}
    for standing, name, outcome in seen:
        if outcome != "skipped" or name not in ran:
            yield _judge(requirement, name, standing, outcome, reaching(standing, link.test.path))
    if not seen and not _is_gone(link, speakers, reaching):
        yield _absence(link, speakers)


def _overall(
    requirement: AcceptedRequirement,
    linked: Sequence[Link],
    verdicts: Sequence[Verdict],
    drifts: Sequence[Drift],
) -> Verdict:
    if not verdicts and (waiting := [link.test.id for link in linked if not link.confirmed]):
        return Verdict("unproven", f"it was reworded, and {some(waiting, 3)} {UNCONFIRMED}")
    if not verdicts:
        return Verdict("unproven", "no test of this change is linked to it")
    worst = min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))
    for drift in (each for each in drifts if each["stage"] == "spec" and worst.status == "passed"):
        if requirement["id"] in drift["reworded"] + drift["removed"] or requirement["path"] in drift["gone"]:
            verb = "reworded" if requirement["id"] in drift["reworded"] else "removed"
            return Verdict("stale", f"{requirement['id']} was {verb} after its tests passed")
    passed = count(sum(link.confirmed for link in linked), "linked test")
    return Verdict("passed", f"{passed} passed") if worst.status == "passed" else worst


def _still_wanted(tree: Tree, change: Change, found: list[Link]) -> list[Link]:
    """A link to a test that is gone stays, as one that never runs, unless the test was retired or replaced."""
    gone = [link for link in found if link.test.lines is None and not link.test.results]
    if not gone:
        return found
    ended = [each["test"] for each in tree.store.log.of_type("test.retired")]
    if change.stage and not isinstance(before := base.of(tree, change), str):
        ended += lost_tests.gone(tree, before)
    return [
        link
        for link in found
        if link not in gone
        or not any(
            lost_tests.is_named(link.test.id, name) or lost_tests.is_named(name, link.test.id)
            for name in ended
        )
    ]


def requirement_outcomes(
    tree: Tree,
    change: Change,
    plan: Plan,
    standings: Sequence[Standing],
    known: Catalog,
    drifts: Sequence[Drift] = (),
) -> Iterator[Row]:
    linked = links.find(Baseline.of(tree, change), change, plan, known)
    singled_out = {
        each.name: set() if each.tests else _files_named(each.command, known) for each in standings
    }
    reaching = _reaching(tree)
    for each in change.requirements:
        own = _still_wanted(tree, change, linked[each["id"]])
        seen = [
            (link.test, verdict)
            for link in own
            if link.confirmed
            for verdict in _verdicts(each, link, standings, singled_out, reaching)
        ]
        # A test that several checks run is tried in the first.
        passes = {test.id: (test, verdict.run) for test, verdict in reversed(seen) if verdict.run}
        verdict = _overall(each, own, [verdict for _, verdict in seen], drifts)
        yield Row(each, own, verdict, list(passes.values())[::-1])


_FROM_WORST: dict[str, ProofStatus] = {"untried": "passed", "flaky": "unproven", "hollow": "hollow"}


def _tried(
    row: Row, shown: Callable[[Standing], Shown | None], is_kept: bool
) -> tuple[ProofStatus, str, Bite | None]:
    """Of a requirement whose tests have all passed."""
    found = {
        test.id: kept["keeps" if is_kept else "bites"].get(test.id) if (kept := shown(run)) else None
        for test, run in row.passes
    }
    first = {each["status"]: (name, each["reason"]) for name, each in reversed(found.items()) if each}
    if "differs" in first:
        return "hollow", " ".join(first["differs"]), None
    if "bites" in first:
        name, on = first["bites"]
        return "proven", f"{row.verdict.reason}; {name} fails on {on}", {"test": name, "on": on}
    if waiting := [name for name, each in found.items() if each is None]:
        return "stale", f"{waiting[0]} passed, and has not yet been tried without the change", None
    kind = next(each for each in _FROM_WORST if each in first)
    name, reason = first[kind]
    return _FROM_WORST[kind], f"{name} is flaky: it {reason}" if kind == "flaky" else f"{name} {reason}", None


def matrix(
    tree: Tree, change: Change, plan: Plan, standings: Sequence[Standing], drifts: Sequence[Drift] = ()
) -> list[Proof]:
    if not change.requirements:
        return []
    known = catalog.build(tree, [run for each in standings for run in (*each.parts, each)])
    runs = {id(run): run for each in standings for run in (*each.parts, each)}
    shown = cache(lambda key: run_records.read_trials(tree.store, runs[key].receipt, change.id))
    ended = (
        {row["id"]: row for row in change.proven_by["proof"]} if change.proven_by and not change.stage else {}
    )
    rows: list[Proof] = []
    for row in requirement_outcomes(tree, change, plan, standings, known, drifts):
        name, mark = row.requirement["id"], change.mark(row.requirement)
        status, reason, bite = row.verdict.status, row.verdict.reason, None
        if mark and mark["mark"] == "waived":
            if status != "failing":
                status, reason = (
                    "waived",
                    f"{mark['reason']} (waived by {'a person' if mark['via'] else 'an agent'})",
                )
        elif status == "passed":
            status, reason, bite = _tried(row, lambda run: shown(id(run)), bool(mark))
            # A finished change is tried again only while it is under review.
            if status == "stale" and name in ended:
                status, reason, bite = ended[name]["status"], ended[name]["reason"], ended[name].get("bite")
        rows.append(
            {
                "id": name,
                "text": row.requirement["text"],
                "status": status,
                "reason": reason,
                "tests": sorted(link.test.id for link in row.links if link.confirmed),
                "tasks": [task["id"] for task in plan.citing([name])],
                "bite": bite,
                "kept": bool(mark and mark["mark"] == "kept"),
            }
        )
    return rows


def _fresh(tree: Tree, change: Change, standings: Sequence[Standing]) -> list[Shown]:
    found = (
        run_records.read_trials(tree.store, each.receipt, change.id) for each in standings if not each.changed
    )
    return [each for each in found if each]


def notice(tree: Tree, change: Change, standings: Sequence[Standing]) -> Notice | None:
    """Whether any test notices a quick change. None until that has been tried on these files."""
    found = [each["notice"] for each in _fresh(tree, change, standings) if "notice" in each]
    return min(found, key=lambda each: each["bite"] is None, default=None)


def strength(tree: Tree, change: Change, standings: Sequence[Standing]) -> Strength | None:
    return next((each["strength"] for each in _fresh(tree, change, standings) if "strength" in each), None)


def _way_forward(row: Proof) -> str:
    name, reason = quoted(row["id"]), row["reason"]
    waive = f"If no test can show it, `sia trace waive {name} --reason TEXT`."
    if row["status"] == "hollow" and row.get("kept"):
        return "Write a test that passes before and after the change, and asserts on what the changed code gives."
    if row["status"] == "hollow":
        return Fix(
            "Write a test that calls the real code and asserts the result that the requirement asks for, so that it "
            f"fails without the change. If the code did this before, `%s`. {waive}",
            f"sia trace keep {name}",
        )
    if reason.endswith(UNCONFIRMED):
        return Fix(
            "Change the test to fit. If it fits as it is, say so with `%s`.",
            f"sia trace link {name} --test TEST",
        )
    if " is flaky: " in reason:
        return Fix("Make the test give one result, then run `%s`.", "sia run")
    if reason.endswith(SKIPPED):
        return Fix("Make the test run, then run `%s`.", "sia run")
    if row["tests"]:
        return Fix("Have a configured check run the test and report it by name, then run `%s`.", "sia run")
    return Fix(
        f"Put its id in a test's name, docstring or comment, or run `%s`. {waive}",
        f"sia trace link {name} --test TEST",
    )


def findings(change: Change, rows: Sequence[Proof]) -> Iterator[Finding]:
    own = {each["id"]: each for each in change.requirements}
    by_agent = [name for name, each in own.items() if (mark := change.mark(each)) and not mark["via"]]
    is_all_waived = all(row["status"] == "waived" and row["id"] in by_agent for row in rows)
    for row in rows:
        name, status = row["id"], row["status"]
        message = f"{name} {'has only' if status == 'passed' else 'is'} {status}: {row['reason']}."
        place = (own[name]["path"], own[name]["line"]) if name in own else (None, None)
        if status == "failing":
            yield error(
                "requirement-failing",
                message,
                Fix(f"Fix the cause, then run `%s`. {STOP}", "sia run"),
                *place,
            )
        elif status == "stale":
            yield error("requirement-stale", message, "sia run", *place)
        elif status == "hollow":
            yield error("requirement-hollow", message, f"{_way_forward(row)} {STOP}", *place)
        elif status == "unproven":
            code = "test-skipped" if row["reason"].endswith(SKIPPED) else "requirement-unproven"
            yield error(code, message, f"{_way_forward(row)} {STOP}", *place)
        elif status == "passed":
            fix = Fix("Remove that cause and run `%s`, or tell the user that it is not proven.", "sia run")
            yield warning("requirement-untried", message, fix, *place)
        elif status == "waived" and name in by_agent:
            advice = f"Tell the user, who can confirm it with `sia trace waive {quoted(name)} --reason TEXT`."
            yield (error if is_all_waived else warning)("requirement-waived", message, advice, *place)
