"""Whether each requirement is proven, and why not: what the runs, and then the trials, say of its linked tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sia.base.findings import STOP, Fix, count, error, some, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes import living
from sia.changes.change import Change
from sia.changes.change_types import Drift
from sia.changes.plan import Plan
from sia.proof import catalog, links, lost_tests, run_records
from sia.proof.baseline import Baseline
from sia.proof.catalog import Catalog, Test
from sia.proof.linked_results import SKIPPED, WORST_FIRST, Results, Verdict
from sia.proof.links import Link
from sia.proof.run_records import Shown, Strength
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree
from sia.store.records import AcceptedRequirement, Bite, Notice, Proof, ProofStatus

UNCONFIRMED = "still tests the old wording"


class Row(NamedTuple):
    requirement: AcceptedRequirement
    links: list[Link]
    verdict: Verdict
    passes: list[tuple[Test, Standing]]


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
    worst = min(verdicts, key=lambda verdict: WORST_FIRST.index(verdict.status))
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
    results, taken = Results(tree, standings, known), living.taken_from(tree.store, change)
    for each in (each for each in change.requirements if each["id"] not in taken):
        own = _still_wanted(tree, change, linked[each["id"]])
        seen = [(link.test, verdict) for link in own if link.confirmed for verdict in results.of(each, link)]
        # A test that several checks run is tried in the first.
        passes = {test.id: (test, verdict.run) for test, verdict in reversed(seen) if verdict.run}
        verdict = _overall(each, own, [verdict for _, verdict in seen], drifts)
        yield Row(each, own, verdict, list(passes.values())[::-1])


_FROM_WORST: dict[str, ProofStatus] = {"untried": "passed", "flaky": "unproven", "hollow": "hollow"}


def verdict_prefix(change: Change, requirement: AcceptedRequirement) -> str:
    """Behaviour to keep has mutants of its own when its code came first or is named. Its verdicts are kept apart."""
    names_a_symbol = change.mark(requirement) and re.search(r"\.\w+::\w", requirement["text"])
    return f"{requirement['hash']} " if change.existing or names_a_symbol else ""


def _tried(
    row: Row, shown: Callable[[Standing], Shown | None], is_kept: bool, prefix: str
) -> tuple[ProofStatus, str, Bite | None]:
    """Of a requirement whose tests have all passed."""
    found = {
        test.id: kept["keeps" if is_kept else "bites"].get(prefix + test.id) if (kept := shown(run)) else None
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


def carried(change: Change, row: Row) -> Bite | None:
    """In a round that has a base of its own, an earlier proof stands while its biting test is unchanged and still linked."""
    if change.before_round is None:
        return None
    gate, name = change.before_round[1], row.requirement["id"]
    bite = next((each.get("bite") for each in gate["proof"] if each["id"] == name), None)
    if bite is None:
        return None
    held = gate["holds"][name]["tests"].get(bite["test"]) if name in gate.get("holds", {}) else None
    for test, _ in row.passes:
        if test.fingerprint == held["fingerprint"] if held else test.id == bite["test"]:
            return {**bite, "test": test.id}
    return None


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
        elif status == "passed" and (bite := carried(change, row)):
            status, reason = "proven", f"{reason}; {bite['test']} fails on {bite['on']}"
        elif status == "passed":
            status, reason, bite = _tried(
                row, lambda run: shown(id(run)), bool(mark), verdict_prefix(change, row.requirement)
            )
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
        return "Write or link a test that passes before and after the change, and asserts on what that code gives."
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
