"""Whether each living requirement still holds: its tests are there, they pass, and the one that bit is as it was."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from typing_extensions import TypedDict

from sia.base.findings import STOP, Fix, count, error, some, warning
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes import living
from sia.changes.living_types import Living
from sia.proof import catalog, run_records
from sia.proof.catalog import Test
from sia.proof.held_tests import Finder
from sia.proof.linked_results import WORST_FIRST, Results, Verdict
from sia.proof.links import Link
from sia.proof.lost_tests import is_named
from sia.proof.run_records import TrialVerdict
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.records import Bite, ProofStatus

_LISTED = 20


class LivingRow(TypedDict):
    """`pending` says what an open change is about to do to it."""

    id: str
    text: str
    area: str
    change: str
    status: ProofStatus
    reason: str
    tests: list[str]
    files: list[str]
    bite: Bite | None
    pending: str | None


class Judged(NamedTuple):
    entry: Living
    row: LivingRow
    # Whether this shows that it no longer holds, and not merely that nothing here can tell.
    is_broken: bool
    is_doubted: bool
    passes: list[tuple[Test, Standing]]
    # Whether the test that proved it has been edited, so that only a new trial can say that it still bites.
    is_edited: bool


def verdict_key(entry: Living, test: Test) -> str:
    return f"{entry['id']} {test.id}"


def _pending(entry: Living) -> str | None:
    said = (
        f"change {each['change']} " + (f"supersedes it with {each['by']}" if each["by"] else "drops it")
        for each in entry["alterations"]
    )
    return "; ".join(said) or None


class Judge:
    """`scopes` are the changes, or the base, whose trials of edited tests count."""

    def __init__(self, tree: Tree, standings: Sequence[Standing], scopes: Collection[str] = ()) -> None:
        self._tree, self._standings = tree, standings
        self._known = catalog.build(tree, [run for each in standings for run in (*each.parts, each)])
        self._finder, self._results = Finder(self._known), Results(tree, standings, self._known)
        self._checks = config.checks(tree.store.config)
        fresh = [each for each in standings if each.present]
        self._have_all_run = len(fresh) == len(self._checks)
        shown = (
            run_records.read_trials(tree.store, each.receipt, scope) for each in fresh for scope in scopes
        )
        self._retried: dict[str, TrialVerdict] = {
            key: verdict for each in shown if each for key, verdict in each["keeps"].items()
        }

    @cached_property
    def _mentioning(self) -> dict[tuple[str, str], list[Test]]:
        found: dict[tuple[str, str], list[Test]] = defaultdict(list)
        for test in (each for each in self._known.tests if "/" in each.label):
            for name in set(re.findall(r"[\w.~-]+/[\w./-]*\w", test.label)):
                found[living.spelling(name)].append(test)
        return found

    @cached_property
    def _retired(self) -> list[str]:
        return [each["test"] for each in self._tree.store.log.of_type("test.retired")]

    def _unread(self, name: str, entry: Living) -> list[Test]:
        """A test that SIA never could read is known to be gone only when a run lacks it."""
        path = name.partition("::")[0]
        is_file = path in self._tree.content
        if entry["tests"][name] or not (is_file or name in self._checks or "/" not in path):
            return []
        return [Test(name, path if is_file else None, "", False, [])]

    def _linked(self, entry: Living) -> tuple[dict[str, list[Test]], list[str]]:
        found = {
            name: tests or self._unread(name, entry) for name, tests in self._finder.find(entry["tests"])
        }
        biting = bite["test"] if (bite := entry["proof"].get("bite")) else None
        gone = [name for name, tests in found.items() if not tests]
        excused = [
            name for name in gone if name != biting and any(is_named(name, each) for each in self._retired)
        ]
        return found, gone if len(gone) == len(found) else [name for name in gone if name not in excused]

    def _is_broken(self, verdict: Verdict, test: Test) -> bool:
        """A test may skip itself for lack of a database, and a check that did not run shows nothing."""
        if verdict.cause == "absent":
            return self._have_all_run
        return verdict.status == "failing" or (verdict.cause == "skipped" and test.skipped)

    def _once_passed(
        self, entry: Living, found: dict[str, list[Test]], tests: Sequence[Test]
    ) -> tuple[ProofStatus, str, Bite | None, bool]:
        proof, passed = entry["proof"], f"{count(len(tests), 'linked test')} passed"
        if not (bite := proof.get("bite")):
            return "passed", f"{passed}, and none has been tried without the change", None, False
        same = (each for each in tests if each.fingerprint == entry["bite_fingerprint"])
        if biting := next(same if entry["bite_fingerprint"] else iter(found.get(bite["test"], ())), None):
            return (
                "proven",
                f"{passed}; {biting.id} fails on {bite['on']}",
                {**bite, "test": biting.id},
                False,
            )
        if entry["is_revived"]:
            return (
                "unproven",
                f"it was brought back, and {bite['test']} has changed since it proved it",
                None,
                False,
            )
        verdicts = {test.id: each for test in tests if (each := self._retried.get(verdict_key(entry, test)))}
        for name, verdict in verdicts.items():
            if verdict["status"] == "bites":
                on = verdict["reason"]
                return "proven", f"{passed}; {name} fails on {on}", {"test": name, "on": on}, True
        had_assertions = any(each["assertions"] for each in entry["tests"].values() if each)
        if had_assertions and not any(each.assertions or not each.fingerprint for each in tests):
            return "hollow", f"{some([each.id for each in tests], 3)} no longer asserts anything", None, True
        if verdicts and all(each["status"] == "hollow" for each in verdicts.values()):
            name, verdict = next(iter(verdicts.items()))
            return "hollow", f"{name} is new or edited; it {verdict['reason']}", None, True
        return "passed", f"{passed}, and {bite['test']}, which proved it, was edited or replaced", None, True

    def of(self, entry: Living) -> Judged:
        found, gone = self._linked(entry)
        linked = (
            *(test for tests in found.values() for test in tests),
            *(self._mentioning.get(living.spelling(entry["id"]), ()) if self._mentioning else ()),
        )
        tests = list({test.id: test for test in linked}.values())
        seen = [
            (test, each) for test in tests for each in self._results.of(entry["accepted"], Link(test, "hand"))
        ]
        broken = [verdict for test, verdict in seen if self._is_broken(verdict, test)]
        worst = min(
            broken or [each for _, each in seen],
            key=lambda each: WORST_FIRST.index(each.status),
            default=None,
        )
        status: ProofStatus
        bite, is_edited, is_broken = None, False, bool(broken)
        if worst and worst.status == "failing":
            status, reason = worst.status, worst.reason
        elif entry["proof"]["status"] == "waived":
            status, reason, is_broken = "waived", entry["proof"]["reason"], False
        elif gone:
            status, reason, is_broken = (
                "unproven",
                f"{some(gone, 3)} {'is' if len(gone) == 1 else 'are'} gone",
                True,
            )
        elif worst is None:
            status, reason, is_broken = "unproven", "no test holds it", bool(tests)
        elif worst.status != "passed":
            has_not_run = not broken and not self._have_all_run and worst.cause != "skipped"
            status, reason = "stale" if has_not_run else worst.status, worst.reason
        else:
            status, reason, bite, is_edited = self._once_passed(entry, found, tests)
            is_broken = status == "unproven" or (
                status == "hollow" and not any(each.assertions for each in tests)
            )
        row: LivingRow = {
            "id": entry["id"],
            "text": entry["text"],
            "area": entry["area"],
            "change": entry["change"],
            "status": status,
            "reason": reason,
            "tests": sorted([*(test.id for test in tests), *gone]),
            "files": entry["files"],
            "bite": bite,
            "pending": _pending(entry),
        }
        passes = {test.id: (test, each.run) for test, each in reversed(seen) if each.run}
        is_doubted = status == "hollow" or bool(status == "unproven" and worst and worst.cause == "skipped")
        return Judged(entry, row, is_broken, is_doubted, list(passes.values())[::-1], is_edited)


def judged(tree: Tree, standings: Sequence[Standing], scopes: Collection[str] = ()) -> list[Judged]:
    entries = living.standing(tree.store)
    return list(map(Judge(tree, standings, scopes).of, entries)) if entries else []


def _finding(each: Judged) -> Finding:
    row, name = each.row, quoted(each.row["id"])
    message = f"{row['id']} is {row['status']}: {row['reason']}. It says: {row['text']}"
    path = next((test.partition("::")[0] for test in row["tests"] if "::" in test), None)
    ending = (f"sia trace supersede {name} --by ID --reason TEXT", f"sia trace drop {name} --reason TEXT")
    again = f"sia trace link {name} --test TEST"
    otherwise = f"If the user no longer wants that behaviour, `%s` or `%s`. {STOP}"
    if row["status"] == "failing":
        fix = Fix(f"Make the code pass the test. {otherwise}", *ending)
    elif row["status"] == "hollow":
        fix = Fix(
            f"Make the test assert what the requirement says. If a helper does, `%s`. {otherwise}",
            again,
            *ending,
        )
    else:
        fix = Fix(
            f"Put the test back and let it run, or name its successor with `%s`. {otherwise}", again, *ending
        )
    # The first release let a finished change's tests go, so an upgrade must not fail for that.
    report = error if each.is_broken and (each.entry["was_tried"] or row["status"] == "failing") else warning
    return {**report("living-broken", message, fix, path), "requirement": row["id"]}


def findings(found: Sequence[Judged]) -> Iterator[Finding]:
    """Of those that no open change is about to alter."""
    due = [each for each in found if (each.is_broken or each.is_doubted) and not each.entry["alterations"]]
    due.sort(key=lambda each: not (each.is_broken and each.entry["was_tried"]))
    yield from map(_finding, due[:_LISTED])
    if rest := [each.row["id"] for each in due[_LISTED:]]:
        yield warning(
            "living-broken", f"So too {count(len(rest), 'other')}: {some(rest)}.", "sia trace --all"
        )
