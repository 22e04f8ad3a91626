"""Making the trials that a change, or a branch, still needs, and keeping what they show."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from sia.base.hashes import canonical, digest
from sia.changes import evidence
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.proof import catalog, links, lost_tests, recent_runs, run_records, runs, trace
from sia.proof.catalog import Catalog, Test
from sia.proof.copying.copy import CannotCopy
from sia.proof.run_records import Shown, Strength, TrialVerdict
from sia.proof.runs import Standing
from sia.proof.trials import base, edited_tests, mutation, regressions
from sia.proof.trials.aim import Sights
from sia.proof.trials.base import Base
from sia.proof.trials.bites import Groups, Judge
from sia.proof.trials.regressions import Comparison
from sia.proof.trials.sides import Overlay, Sides
from sia.proof.trials.trial import Subject, TrialRunner
from sia.proof.working_tree import Tree
from sia.store.records import Notice


def _subject(test: Test, standing: Standing) -> Subject:
    return Subject(test, [result for run, result in test.results if run is standing])


class Trials:
    """All that is tried against one base. `base` is the cause when there is none."""

    def __init__(
        self, runner: TrialRunner, standings: Sequence[Standing], scope: str, base: Base | str
    ) -> None:
        self._runner, self._standings, self._scope = runner, standings, scope
        self._tree: Tree = runner.tree
        self._base = base
        self._key = base if isinstance(base, str) else digest(canonical([base.name, sorted(base.files)]), 16)
        self._known: Catalog = catalog.build(
            self._tree, [run for each in standings for run in (*each.parts, each)]
        )
        self.sides = (
            None if isinstance(base, str) else Sides(self._tree, base, (each.command for each in standings))
        )

    def shown(self, standing: Standing) -> Shown:
        kept = run_records.read_trials(self._tree.store, standing.receipt, self._scope)
        # A run that came before an edit has a shorter list of changed files, and its verdicts hold all the same.
        is_held = kept is not None and (kept["base"] == self._key or bool(standing.changed))
        return kept if kept and is_held else {"base": self._key, "bites": {}, "keeps": {}}

    def keep(self, standing: Standing, shown: Shown) -> None:
        assert standing.receipt
        run_records.write_trials(self._tree.store, standing.receipt, self._scope, shown)

    def _full_runs(self) -> list[Standing]:
        return [each for each in self._standings if each.receipt and not each.changed]

    def _testing(self) -> list[Standing]:
        """The checks that hold and that run tests, as a linter does not."""
        full = self._full_runs()
        counted = [each for each in full if each.receipt and each.receipt["executed"]]
        return [each for each in counted or full if each.passed]

    def failures(self) -> list[str]:
        """Note the failures that were there before. Gives the checks that stopped at one, to be run to the end."""
        cut_short = []
        for standing in self._full_runs():
            receipt, shown = standing.receipt, self.shown(standing)
            if not receipt or not receipt["failed"] or "failed_before" in shown:
                continue
            try:
                found = regressions.old_failures(self._runner, self.sides, standing) if self.sides else None
            except CannotCopy:
                found = None
            found = found or regressions.OldFailures([])
            cut_short += [standing.name] * found.cut_it_short
            self.keep(standing, {**shown, "failed_before": found.tests})
            # A run has one receipt, so with several changes a failure must be old to each.
            old = [each for each in found.tests if each in receipt.get("failed_before", found.tests)]
            is_all = found.are_all and receipt.get("only_old_failures", True)
            receipt["failed_before"], receipt["only_old_failures"] = old, is_all
            recent_runs.update(self._tree.store, receipt)
        return cut_short

    def old_tests(self) -> None:
        testing = [each.name for each in self._testing()]
        for standing in (each for each in self._full_runs() if each.passed):
            if "old_tests" in (shown := self.shown(standing)):
                continue
            lost = lost_tests.Lost([], {}, self._base if isinstance(self._base, str) else "")
            if self.sides and standing.name in testing:
                comparison = Comparison(self._runner, self.sides, standing, self._known)
                try:
                    lost = comparison.lost()
                except CannotCopy as cause:
                    lost = comparison.in_the_files(str(cause))
            self.keep(
                standing,
                {**shown, "old_tests": lost.tests, "successors": lost.successors, "cause": lost.cause},
            )

    def edited_tests(self) -> None:
        edited = (
            [] if isinstance(self._base, str) else edited_tests.since(self._tree, self._standings, self._base)
        )
        for standing in self._testing() if edited else ():
            shown = self.shown(standing)
            shown["keeps"] |= edited_tests.verdicts(self._runner, standing, edited, shown["keeps"])
            self.keep(standing, shown)

    def _others(self, change: Change, group: Sequence[Subject]) -> Overlay:
        """The change's files of tests, less the new tests that are not in this group."""
        assert self.sides
        own, ages = {each.test.id for each in group}, links.Ages(self._tree, change)
        cut: dict[str, set[int]] = defaultdict(set)
        for test in self._known.tests:
            if test.path and test.lines and test.id not in own and not ages.is_unchanged(test):
                cut[test.path].update(test.lines)
        found: Overlay = {}
        for path, numbers in cut.items():
            lines = re.split(rb"(?<=\n)", self.sides.now(path) or b"")
            found[path] = b"".join(line for number, line in enumerate(lines, 1) if number not in numbers)
        used = {each.test.path for each in group}
        for path in (each.path for each in self._known.tests if each.path in self.sides.base.files):
            if path and path not in used and None not in used and not path.endswith(".rs"):
                found[path] = self.sides.base.files[path]
        return found

    def _judge(
        self,
        change: Change,
        standing: Standing,
        groups: Groups,
        known: dict[str, TrialVerdict],
        *,
        is_kept: bool,
    ) -> dict[str, TrialVerdict]:
        cause = self._base
        if self.sides:
            ages, subjects = links.Ages(self._tree, change), [each for group in groups for each in group]
            old = {each.test.id for each in subjects if ages.is_unchanged(each.test)}
            suspects = standing.receipt.get("flaky", []) if standing.receipt else []
            try:
                # A check that counts as a whole cannot say whose test failed, so each requirement is tried alone.
                for part in [groups] if standing.tests else [[group] for group in groups]:
                    judge = Judge(self._runner, self.sides.of_check(standing.name), standing, old, suspects)
                    judge.verdicts = known
                    if not standing.tests and judge.has_work(part):
                        judge.set_aside(self._others(change, part[0]), part[0])
                    (judge.of_kept_behaviour if is_kept else judge.of_new_behaviour)(part)
                return known
            except CannotCopy as failure:
                cause = str(failure)
        untried: TrialVerdict = {
            "status": "untried",
            "reason": f"could not be tried without the change, as {cause}",
        }
        return {each.test.id: untried for group in groups for each in group} | known

    def _of_named_code(self, change: Change, rows: Sequence[trace.Row]) -> None:
        sides = None if change.existing else self.sides
        commands = (each.command for each in self._standings)
        sides = sides or Sides(self._tree, base.at_start(self._tree, change), commands)
        texts = evidence.requirement_texts(evidence.present(self._tree.store, change.paths("spec")))
        sights = Sights(sides, change.existing or ".")
        for standing in {id(run): run for row in rows for _, run in row.passes}.values():
            shown, aimed, prefixes = self.shown(standing), [], []
            for row in rows:
                prefix = trace.verdict_prefix(change, row.requirement)
                group = [_subject(test, standing) for test, run in row.passes if run is standing]
                if group := [each for each in group if prefix + each.test.id not in shown["keeps"]]:
                    text = texts.get(row.requirement["id"], row.requirement["text"])
                    aimed.append((group, sights.at(text, group)))
                    prefixes.append(prefix)
            suspects = standing.receipt.get("flaky", []) if standing.receipt else []
            try:
                found = Judge(self._runner, sides, standing, (), suspects).of_existing_code(aimed)
            except CannotCopy as cause:
                untried: TrialVerdict = {"status": "untried", "reason": f"could not be tried, as {cause}"}
                found = [{each.test.id: untried for each in group} for group, _ in aimed]
            for prefix, verdicts in zip(prefixes, found, strict=True):
                shown["keeps"] |= {prefix + name: verdict for name, verdict in verdicts.items()}
            self.keep(standing, shown)

    def requirements(self, change: Change, plan: Plan) -> None:
        described: list[trace.Row] = []
        waiting: dict[tuple[int, bool], tuple[Standing, list[list[Subject]]]] = {}
        for row in trace.requirement_outcomes(self._tree, change, plan, self._standings, self._known):
            mark = change.mark(row.requirement)
            if (
                row.verdict.status != "passed"
                or (mark and mark["mark"] == "waived")
                or trace.carried(change, row)
            ):
                continue
            if trace.verdict_prefix(change, row.requirement):
                described.append(row)
                continue
            for standing in {id(run): run for _, run in row.passes}.values():
                group = [_subject(test, standing) for test, run in row.passes if run is standing]
                waiting.setdefault((id(standing), bool(mark)), (standing, []))[1].append(group)
        if described:
            self._of_named_code(change, described)
        for (_, is_kept), (standing, groups) in waiting.items():
            shown = self.shown(standing)
            if is_kept:
                shown["keeps"] = self._judge(change, standing, groups, shown["keeps"], is_kept=True)
            else:
                shown["bites"] = self._judge(change, standing, groups, shown["bites"], is_kept=False)
            self.keep(standing, shown)

    def _notice(self, change: Change, standing: Standing) -> Notice:
        """The tests that the change wrote or edited are tried in full, and the others on the old code."""
        if not self.sides or not self.sides.old_source:
            return {
                "bite": None,
                "reason": "no source changed" if self.sides else f"no trial was made: {self._base}",
            }
        ages = links.Ages(self._tree, change)
        passed = [
            subject
            for subject in (_subject(test, standing) for test in self._known.tests)
            if subject.results and all(each["outcome"] == "passed" for each in subject.results)
        ] or [Subject(Test(standing.name, None, "", False, []), [])] * (not standing.tests)
        own = [
            each
            for each in passed
            if each.test.path in self.sides.base.files and not ages.is_unchanged(each.test)
        ]
        found = self._judge(change, standing, [own], {}, is_kept=False) if own else {}
        if not own and passed:
            judge = Judge(self._runner, self.sides.of_check(standing.name), standing, (), ())
            try:
                judge.of_old_tests(passed)
            except CannotCopy as cause:
                return {"bite": None, "reason": f"no trial was made: {cause}"}
            found = judge.verdicts
        for name, verdict in sorted(found.items(), key=lambda each: each[1]["status"] != "bites"):
            if verdict["status"] == "bites":
                return {"bite": {"test": name, "on": verdict["reason"]}, "reason": ""}
            return {"bite": None, "reason": f"{name} {verdict['reason']}"}
        return {"bite": None, "reason": "it adds no test, and no old one fails without it"}

    def quick_change(self, change: Change) -> None:
        for standing in self._testing():
            if "notice" not in (shown := self.shown(standing)):
                self.keep(standing, {**shown, "notice": self._notice(change, standing)})

    def strength(self, seconds: float) -> None:
        if not (testing := self._testing()):
            return
        try:
            found = (
                mutation.measure_strength(self._runner, self.sides, testing, seconds)
                if self.sides
                else str(self._base)
            )
        except CannotCopy as cause:
            found = str(cause)
        for standing in testing[:1]:
            nothing: Strength = {"tried": 0, "left": 0, "unnoticed": [], "cause": str(found)}
            self.keep(
                standing, {**self.shown(standing), "strength": nothing if isinstance(found, str) else found}
            )


def establish(
    tree: Tree,
    changes: Sequence[tuple[Change, Plan]],
    tell: Callable[[str], None],
    *,
    fork: str | None = None,
    fresh: bool = False,
    deep: float | None = None,
) -> list[str]:
    """Make every trial that is not yet known. With `fork`, old tests and old failures are those of that commit.

    Gives the checks that stopped at an old failure. They must be run to their end, and this called again.
    """
    standings = runs.standings(tree)
    if not any(each.receipt or each.parts for each in standings):
        return []
    with TrialRunner(tree, tell, fresh=fresh) as runner:
        own = [
            (Trials(runner, standings, each.id, base.of(tree, each)), each, plan) for each, plan in changes
        ]
        bases = [trials for trials, _, _ in own]
        if fork:
            # With no difference from the base there is no change to excuse, as on the main branch itself.
            before = base.at(tree, fork)
            bases = [Trials(runner, standings, run_records.branch_scope(fork), before)] * (
                isinstance(before, str) or bool(before.files)
            )
        if cut_short := [name for trials in bases for name in trials.failures()]:
            return list(dict.fromkeys(cut_short))
        for trials in bases:
            trials.old_tests()
            trials.edited_tests()
        for trials, change, plan in (each for each in own if each[1].was_tried):
            trials.requirements(change, plan)
            if change.is_quick:
                trials.quick_change(change)
            if deep:
                trials.strength(deep)
    return []
