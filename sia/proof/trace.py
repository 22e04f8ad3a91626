"""The matrix: whether each requirement is proven, and why not."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from sia.base.findings import STOP, Fix, count, error, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes.change import Change
from sia.changes.change_types import Drift
from sia.changes.plan import Plan
from sia.proof import catalog, outcomes
from sia.proof.outcomes import Row
from sia.proof.runs import Standing
from sia.proof.tree import Tree
from sia.proof.trials import verdicts
from sia.proof.trials.verdicts import Shown, Strength
from sia.store.records import Bite, Notice, Proof, ProofStatus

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
    shown = cache(lambda key: verdicts.read(tree.store, runs[key].receipt, change.id))
    ended = (
        {row["id"]: row for row in change.proven_by["proof"]} if change.proven_by and not change.stage else {}
    )
    rows: list[Proof] = []
    for row in outcomes.of(tree, change, plan, standings, known, drifts):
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
    found = (verdicts.read(tree.store, each.receipt, change.id) for each in standings if not each.changed)
    return [each for each in found if each]


def notice(tree: Tree, change: Change, standings: Sequence[Standing]) -> Notice | None:
    """Whether any test notices a quick change. None until that has been tried on these files."""
    found = [each["notice"] for each in _fresh(tree, change, standings) if "notice" in each]
    return min(found, key=lambda each: each["bite"] is None, default=None)


def strength(tree: Tree, change: Change, standings: Sequence[Standing]) -> Strength | None:
    return next((each["strength"] for each in _fresh(tree, change, standings) if "strength" in each), None)


def notice_in_words(found: Notice) -> str:
    if bite := found["bite"]:
        return f"A test notices this change: {bite['test']} fails on {bite['on']}"
    return f"No test is known to notice this change: {found['reason']}."


def strength_in_words(found: Strength) -> str:
    if "cause" in found:
        return f"No mutant could be tried, as {found['cause']}."
    left = f" The time ran out before {found['left']} more." if found["left"] else ""
    return f"The tests noticed {found['tried'] - len(found['unnoticed'])} of {count(found['tried'], 'mutant')}.{left}"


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
    if reason.endswith(outcomes.UNCONFIRMED):
        return Fix(
            "Change the test to fit. If it fits as it is, say so with `%s`.",
            f"sia trace link {name} --test TEST",
        )
    if " is flaky: " in reason:
        return Fix("Make the test give one result, then run `%s`.", "sia run")
    if reason.endswith(outcomes.SKIPPED):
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
            code = "test-skipped" if row["reason"].endswith(outcomes.SKIPPED) else "requirement-unproven"
            yield error(code, message, f"{_way_forward(row)} {STOP}", *place)
        elif status == "passed":
            fix = Fix("Remove that cause and run `%s`, or tell the user that it is not proven.", "sia run")
            yield warning("requirement-untried", message, fix, *place)
        elif status == "waived" and name in by_agent:
            fix = f"Tell the user, who can confirm it with `sia trace waive {quoted(name)} --reason TEXT`."
            yield (error if is_all_waived else warning)("requirement-waived", message, fix, *place)
