"""Whether a passing test would have caught the mistake: it must fail without the change."""

import re
from collections.abc import Collection, Sequence

from sia.base.findings import count
from sia.proof.edit_reach import Edits
from sia.proof.run_records import TrialVerdict
from sia.proof.runs import Standing
from sia.proof.trials import mutation
from sia.proof.trials.aim import Aim
from sia.proof.trials.mutants import Mutant
from sia.proof.trials.sides import Overlay, Sides
from sia.proof.trials.trial import Subject, Trial, TrialRunner

Groups = Sequence[Sequence[Subject]]

NOTHING_CHANGED = "passed before the change too, as no source has changed"
_REPEATS = 4
_MOST_FILES_TO_BREAK = 40
_CHANCE = r"(?i)random|\brand\b"
_ASSERTS = r"(?i)assert|expect|should|raises|throws|verify|check|require|\.(?:error|fatal|fail)"


class Judge:
    """Tries the tests of one check. `verdicts` fills with one for each test that had to be judged."""

    def __init__(
        self,
        runner: TrialRunner,
        sides: Sides,
        standing: Standing,
        old: Collection[str],
        suspects: Collection[str],
    ) -> None:
        """`old` are the tests that the change left as they were. `suspects` have both passed and failed."""
        self._runner, self._sides, self._standing = runner, sides, standing
        self._old, self._suspects = old, suspects
        self._limit: float | None = None
        self._aside: Overlay = {}
        self._whole_files = False
        self.verdicts: dict[str, TrialVerdict] = {}

    def _run(self, overlay: Overlay, subjects: Sequence[Subject], attempt: str = "") -> Trial:
        trial = self._runner.on(
            self._standing,
            self._aside | overlay,
            subjects,
            attempt,
            self._limit,
            whole_files=self._whole_files,
        )
        failed = [each for each in subjects if overlay and trial.of(each).kind in ("assertion", "crash")]
        if failed and not self._whole_files:
            # A test that needs an earlier one fails in a smaller company, whatever the code does.
            control = self._run({}, subjects)
            if any(control.of(each).kind != "passed" for each in failed):
                self._whole_files, self._limit = True, None
                return self._run(overlay, subjects, attempt)
        return trial

    def _open(self, groups: Groups) -> list[Subject]:
        """The tests with no verdict, of the requirements for which none bites yet."""
        biting = {name for name, each in self.verdicts.items() if each["status"] == "bites"}
        unsettled = (group for group in groups if biting.isdisjoint(each.test.id for each in group))
        found = {each.test.id: each for group in unsettled for each in group}
        return [each for name, each in found.items() if name not in self.verdicts]

    def _text(self, subject: Subject) -> str:
        lines = (self._sides.now(subject.test.path or "") or b"").decode(errors="replace").split("\n")
        span = subject.test.lines
        return "\n".join(lines[span.start - 1 : span.stop - 1] if span else lines)

    def _is_suspect(self, subject: Subject) -> bool:
        names = [subject.test.id, *(each["id"] for each in subject.results)]
        return any(name in self._suspects for name in names) or bool(re.search(_CHANCE, self._text(subject)))

    def _reads_the_source(self, subject: Subject) -> bool:
        files = [re.escape(path.rpartition("/")[2]) + "[\"']" for path in self._sides.changed_lines]
        named = "|".join([r"\w\.__file__", *files])
        reading = rf"\bgetsource|(?:open|read\w*)\([^\n]*(?:{named})(?![^\n]*(?:parent|dirname))|(?:{named})\)\.read"
        return bool(subject.test.lines and re.search(reading, self._text(subject)))

    def _flaky(self, subject: Subject) -> None:
        self.verdicts[subject.test.id] = {"status": "flaky", "reason": "passes and fails on the same files"}

    def _pass_in_the_copy(self, subjects: Sequence[Subject]) -> None:
        """A failure without the change says nothing, unless the test passes there with it."""
        if not subjects:
            return
        control = self._run({}, subjects)
        self._limit = 10 + 3 * control.seconds
        failed = [each for each in subjects if control.of(each).kind != "passed"]
        assert self._standing.receipt
        # Tied to the receipt, so that the next run tries again when the machine has been put right.
        again = self._run({}, failed, self._standing.receipt["id"]) if failed else control
        if not self._whole_files and any(each.results and again.of(each).kind != "passed" for each in failed):
            # A test may need those before it in its file, or have a name that the runner's filter misses.
            self._whole_files, self._limit = True, None
            return self._pass_in_the_copy(subjects)
        for each in failed:
            if again.of(each).kind != "passed":
                reason = f"does not pass in a copy of the project ({again.of(each).message or 'skipped'})"
                self.verdicts[each.test.id] = {"status": "untried", "reason": reason}
        doubted = [each for each in subjects if each in failed or self._is_suspect(each)]
        for attempt in range(_REPEATS):
            doubted = [each for each in doubted if each.test.id not in self.verdicts]
            trial = self._run({}, doubted, f"repeat {attempt}") if doubted else control
            for each in doubted:
                if trial.of(each).kind != "passed":
                    self._flaky(each)
        for each in subjects:
            if any(result.get("flaky") for result in each.results):
                self._flaky(each)

    def _bites(self, subject: Subject, overlay: Overlay, on: str, message: str) -> None:
        """A test that draws lots must fail every time."""
        if self._reads_the_source(subject):
            reason = "reads the source's text, so its failure need not show any behaviour"
            self.verdicts[subject.test.id] = {"status": "untried", "reason": reason}
            return
        for attempt in range(_REPEATS if self._is_suspect(subject) else 0):
            if self._run(overlay, [subject], f"repeat {attempt}").of(subject).kind == "passed":
                reason = "fails only at times without the change"
                self.verdicts[subject.test.id] = {"status": "flaky", "reason": reason}
                return
        self.verdicts[subject.test.id] = {"status": "bites", "reason": f"{on}: {message}" if message else on}

    def _hollow(self, subjects: Sequence[Subject], reason: str) -> None:
        """A test that ran the real tree, or an installed build, would pass whatever the copy holds."""
        if not subjects:
            return
        paths = {each.test.path for each in subjects}
        whole_files = None if None in paths else set(filter(None, paths))
        trial = self._runner.run(self._standing, self._sides.unloadable, whole_files, limit=self._limit)
        hurt = {each["file"] for each in trial.tests if each["outcome"] == "failed"}
        edits = Edits(self._sides.tree)
        for each in subjects:
            path, is_empty = each.test.path, each.test.lines and not set(each.test.words) - {"self"}
            if trial.of(each).kind != "passed" or path in hurt or is_empty:
                self.verdicts[each.test.id] = {"status": "hollow", "reason": reason}
            elif path and self._sides.unloadable and not edits.may_run_source(path):
                self.verdicts[each.test.id] = {
                    "status": "hollow",
                    "reason": "runs none of the project's code",
                }
            else:
                cause = "passes even when the copy's source cannot load, so it runs code from somewhere else"
                self.verdicts[each.test.id] = {"status": "untried", "reason": cause}

    def _on_mutants(self, groups: Groups, found: Sequence[Mutant], lead: str, *, runs_the_copy: bool) -> None:
        subjects = self._open(groups)
        groups = [own for group in groups if (own := [each for each in group if each in subjects])]
        hunt = mutation.hunt(self._sides, found, groups, self._run)
        for each in (each for each in subjects if each.test.id in hunt.noticed):
            batch, message = hunt.noticed[each.test.id]
            self._bites(each, mutation.overlay(self._sides, batch), mutation.in_words(batch), message)
        for each in self._open(groups):
            name, tried = each.test.id, len(hunt.ran_on[each.test.id])
            # In bats, any command that fails ends the test.
            asserts = re.search(_ASSERTS, self._text(each)) or (each.test.path or "").endswith(".bats")
            if not tried and each.test.lines and not asserts:
                self.verdicts[name] = {"status": "hollow", "reason": "asserts nothing"}
            elif not tried or hunt.is_out_of_time:
                why = "time ran out while breaking the code" if tried else "SIA could not break that code"
                self.verdicts[name] = {"status": "untried", "reason": f"{lead}, and {why}"}
            else:
                reason = f"{lead}, and no assertion of its own noticed {count(tried, 'mutant')} of that code"
                self.verdicts[name] = {"status": "hollow", "reason": reason}
                self._hollow([] if runs_the_copy or name in hunt.crashed else [each], reason)

    def _passed_at_the_base(self, subjects: Sequence[Subject]) -> list[Subject]:
        """An old test may fail to load on the old source only because its file now imports a new name."""
        old = [each for each in subjects if each.test.id in self._old and each.results]
        trial = self._run(dict(self._sides.base.files), old) if old else None
        return [each for each in old if trial and trial.of(each).kind == "passed"]

    def of_new_behaviour(self, groups: Groups) -> None:
        old_source, reason = self._sides.old_source, "passes without the change too"
        if not old_source:
            for each in self._open(groups):
                self.verdicts[each.test.id] = {"status": "hollow", "reason": NOTHING_CHANGED}
            return
        self._pass_in_the_copy(self._open(groups))
        if not (subjects := self._open(groups)):
            return
        without = self._run(old_source, subjects)
        for each in subjects:
            if (seen := without.of(each)).kind in ("assertion", "crash"):
                self._bites(each, old_source, "the old code", seen.message)
        unclear = [each for each in self._open(groups) if without.of(each).kind != "passed"]
        for each in self._passed_at_the_base(unclear):
            self.verdicts[each.test.id] = {"status": "hollow", "reason": "passed before the change too"}
        candidates = [
            [each for each in group if each in unclear or each.test.id in self.verdicts] for group in groups
        ]
        if self._open(candidates):
            found = mutation.of_lines(self._sides, self._sides.changed_lines)
            found += mutation.of_old_parts(self._sides)
            self._on_mutants(candidates, found, "shows only that it names the new code", runs_the_copy=True)
        self._hollow(self._open(groups), reason)

    def _unaltered(self, groups: Groups) -> Groups:
        """The groups whose tests all pass on the old code too."""
        sides = self._sides
        self._pass_in_the_copy(self._open(groups))
        if (subjects := self._open(groups)) and sides.old_source:
            without = self._run(sides.old_source, subjects)
            failed = [each for each in subjects if without.of(each).kind != "passed"]
            passed = self._passed_at_the_base(failed)
            for each in (each for each in failed if each not in passed):
                reason = (
                    f"does not pass on the old code ({without.of(each).message}), so it shows nothing kept"
                )
                self.verdicts[each.test.id] = {"status": "differs", "reason": reason}
                # One test that the old code fails is enough to show that the behaviour has changed.
                groups = [group for group in groups if each not in group]
        return groups

    def of_kept_behaviour(self, groups: Groups) -> None:
        sides, groups = self._sides, self._unaltered(groups)
        if subjects := self._open(groups):
            found, lead = mutation.of_lines(sides, sides.changed_lines), "passes before and after the change"
            if not found:
                reached = Edits(sides.tree).loaded_by(filter(None, (each.test.path for each in subjects)))
                found = mutation.of_lines(sides, dict.fromkeys(sides.code(reached)[:_MOST_FILES_TO_BREAK]))
            self._on_mutants(groups, found, lead, runs_the_copy=False)

    def of_existing_code(
        self, aimed: Sequence[tuple[Sequence[Subject], Aim]]
    ) -> list[dict[str, TrialVerdict]]:
        """The verdicts of each group apart, since a test that bites on one piece of code may miss another."""
        unaltered = self._unaltered([group for group, _ in aimed])
        shared, results = self.verdicts, []
        for group, aim in aimed:
            settled = {each.test.id: shared[each.test.id] for each in group if each.test.id in shared}
            found = settled
            rounds = filter(None, aim.rounds) if group in unaltered else ()
            for mutants in rounds:
                self.verdicts = dict(settled)
                self._on_mutants([group], mutants, f"is linked to {aim.name}", runs_the_copy=False)
                is_proven = any(each["status"] == "bites" for each in self.verdicts.values())
                hollow = {name: each for name, each in self.verdicts.items() if each["status"] == "hollow"}
                found = self.verdicts if is_proven else self.verdicts | found | hollow
                if is_proven:
                    break
            unbroken: TrialVerdict = {
                "status": "untried",
                "reason": f"passes, and SIA could not break {aim.name}",
            }
            results.append({each.test.id: found.get(each.test.id, unbroken) for each in group})
        return results

    def of_old_tests(self, subjects: Sequence[Subject]) -> None:
        """Find one that the change has mended, among many."""
        without = self._runner.run(self._standing, self._sides.old_source, None)
        failed = [each for each in subjects if without.of(each).kind in ("assertion", "crash")]
        self.of_new_behaviour([failed[:5]])

    def has_work(self, groups: Groups) -> bool:
        return bool(self._open(groups))

    def set_aside(self, others: Overlay, subjects: Sequence[Subject]) -> None:
        """Take other tests out of a check that counts as a whole, if it still passes so."""
        if others and self._runner.on(self._standing, others, subjects).status == "passed":
            self._aside = others
