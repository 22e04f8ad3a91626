"""Running a check, and telling whether its receipt still speaks for the working tree."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base import clock, git
from sia.base.findings import Fix, error, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes.documents import ids
from sia.proof import check_scope, check_steps, recent_runs, snapshot
from sia.proof.run_records import Receipt
from sia.proof.runners.reported import TestResult
from sia.proof.working_tree import Tree, is_source
from sia.store import config
from sia.store.config_types import Check
from sia.store.records import AcceptedRequirement, LoggedRun
from sia.store.store import Store

if TYPE_CHECKING:
    from sia.proof.check_process import Execution


class CheckState(TypedDict):
    """Where a configured check stands against the working tree as it is now."""

    name: str
    command: str
    status: Literal["passed", "failed", "timeout", "stale", "not-run"]
    reason: str


class Standing(NamedTuple):
    """A check's most telling full receipt, and the files that have changed since."""

    name: str
    command: str
    receipt: Receipt | None = None
    tests: Sequence[TestResult] = ()
    wordings: frozenset[str] = frozenset()
    changed: Sequence[str] = ()
    # Those of the changed files that are new.
    added: frozenset[str] = frozenset()
    # The narrowed runs since, the newest first.
    parts: Sequence["Standing"] = ()
    # The files that changed while it ran.
    meanwhile: frozenset[str] = frozenset()

    @property
    def failed_as_it_wrote(self) -> bool:
        """A test that fails and rewrites its own expected data would pass a second run, and has failed all the same."""
        is_failure = (
            self.receipt is not None
            and self.receipt["status"] == "failed"
            and not recent_runs.holds(self.receipt)
        )
        return (
            is_failure and self.meanwhile.issuperset(self.changed) and not any(map(is_source, self.changed))
        )

    @property
    def selected(self) -> list[str] | None:
        return self.receipt.get("selected") if self.receipt else None

    @property
    def present(self) -> Receipt | None:
        """The receipt that speaks for the whole check on this very content. A part can fail it, but not pass it."""
        fresh = [each.receipt for each in (*self.parts, self) if each.receipt and not each.changed]
        return next((each for each in fresh if "selected" not in each or each["status"] != "passed"), None)

    @property
    def passed(self) -> bool:
        return self.present is not None and recent_runs.holds(self.present)

    def saw(self, requirement: AcceptedRequirement) -> bool:
        return _wording(requirement) in self.wordings


def _wording(requirement: AcceptedRequirement) -> str:
    return f"{ids.key(requirement['id'])} {requirement['hash']}"


def _wordings(store: Store) -> list[str]:
    accepted = store.log.of_type("stage.completed", "stage.amended")
    latest = {record["change"]: record["requirements"] for record in accepted if "requirements" in record}
    return sorted({_wording(each) for requirements in latest.values() for each in requirements})


def receipt_of(store: Store, run_id: str, name: str, command: str, done: "Execution", output: str) -> Receipt:
    return {
        "id": run_id,
        "check": name,
        "command": redact(command),
        "at": clock.stamp(),
        "branch": git.branch(store.root),
        "status": done.status,
        "exit_code": done.exit_code,
        "seconds": round(done.seconds, 2),
        "format": done.format,
        "executed": done.executed,
        "failed": [test["id"] for test in done.tests if test["outcome"] == "failed"],
        "skipped": sum(test["outcome"] == "skipped" for test in done.tests),
        "output": output,
        "outputs": [],
    }


def run(
    store: Store,
    name: str,
    check: Check,
    tell: Callable[[str], None],
    timeout: float | None = None,
    part: tuple[str, list[str]] | None = None,
    *,
    go_on: bool = False,
    record: bool = True,
) -> tuple[Receipt, str]:
    """Keep the receipt of a check, or of `part`, a command for some of its test files. Also gives the compact output.

    With `go_on` the runner does not stop at a failure, nor the command at a step whose tests fail.
    Such a run is not recorded, and leaves what earlier runs recorded, as does one without `record`.
    """
    config.require_folder(store.root, name, check)
    once = partial(_once, store, name, check, tell, timeout, part, go_on, record and not go_on)
    receipt, summary, edited = once()
    if edited and receipt["status"] == "passed" and not any(map(is_source, edited)):
        tell(f"{some(edited, 3)} may have been edited as check {name} ran. Running it again.")
        receipt, summary, _ = once()
    return receipt, summary


def _once(
    store: Store,
    name: str,
    check: Check,
    tell: Callable[[str], None],
    timeout: float | None,
    part: tuple[str, list[str]] | None,
    go_on: bool,
    record: bool,
) -> tuple[Receipt, str, list[str]]:
    """Also gives the files that changed meanwhile, and would expire the receipt."""
    from sia.proof import check_outputs, executions, recorder_effects

    run_id = os.urandom(6).hex()
    output = store.path("local", "runs", run_id + ".log")
    os.makedirs(os.path.dirname(output), exist_ok=True)
    wordings = store.log.memo("wordings", store.log.version("change"), lambda: _wordings(store))
    before, began_ns = snapshot.take(store), time.time_ns()
    limit = timeout or check.get("timeout_seconds", config.DEFAULT_TIMEOUT_SECONDS)
    command = part[0] if part else check["command"]
    folder = config.folder(check)
    from sia.proof.check_process import execute

    recording = recorder_effects.Recording(store, name, check, before, is_wanted=record)
    once = partial(
        execute,
        command,
        store.root,
        timeout=limit,
        output_path=output,
        junit=check.get("junit"),
        folder=folder,
        record=recording.is_on,
    )
    done, past = check_steps.to_the_end(partial(once, trial=True)) if go_on else (once(), [])
    ran = check_outputs.Ran(command, limit, done.status, began_ns, before, snapshot.take(store))
    written = snapshot.differing(before, ran.after)
    receipt = receipt_of(store, run_id, name, command, done, f".sia/local/runs/{run_id}.log")
    receipt["outputs"] = check_outputs.of_run(store, name, check, ran, tell)
    if go_on:
        receipt["went_on"] = True
    if folder:
        receipt["folder"] = folder
    check_steps.note(receipt, command, done, past, os.path.join(store.root, folder))
    if retried := [test["id"] for test in done.tests if test.get("flaky")]:
        receipt["flaky"] = retried
    if done.was_recorded:
        receipt["recorded"] = True
    if part:
        receipt["selected"], receipt["narrowed_from"] = part[1], redact(check["command"])
        # pytest and unittest exit with 5 when their own settings leave out every test that was asked for.
        if done.exit_code == 5 and done.executed == 0 and not receipt["failed"]:
            receipt["status"], done = "passed", done._replace(summary="No test ran.")
        earlier = (path for each in recent_runs.read(store).get(name, [])[-1:] for path in each["outputs"])
        receipt["outputs"] = sorted({*receipt["outputs"], *(path for path in earlier if path not in written)})
    details = {"content": before, "tests": done.tests, "wordings": wordings, "written": written}
    store.write_local(f"runs/{run_id}.json", details)
    if remark := recording.note(receipt, done.tests):
        headline, *rest = done.summary.split("\n")
        done = done._replace(summary="\n".join([headline, remark, *rest]))
    if recording.is_on or not check.get("record", True):
        executions.keep(store, receipt, done.seen, done.tests, before)
    recent_runs.add(store, receipt)
    unexplained = set(written).difference(receipt["outputs"])
    return receipt, done.summary, Tree(store).counted(unexplained) if unexplained else []


def history(tree: Tree, name: str, command: str) -> Iterator[Standing]:
    """One standing for each receipt of this command, the newest first."""
    folder = config.folder(config.checks(tree.store.config)[name])
    for receipt in reversed(recent_runs.read(tree.store).get(name, [])):
        details = tree.store.read_local(f"runs/{receipt['id']}.json")
        is_whole = {"content", "tests", "wordings"} <= details.keys()
        ran = receipt.get("narrowed_from", receipt["command"])
        is_same = ran == command or ("[REDACTED]" in command and redact(ran) == command)
        if is_whole and is_same and receipt.get("folder", "") == folder:
            changed = tree.reaching(name, tree.changed_since(details["content"], receipt["outputs"]))
            added = frozenset(changed).difference(details["content"])
            yield Standing(
                name,
                command,
                receipt,
                details["tests"],
                frozenset(details["wordings"]),
                changed,
                added,
                meanwhile=frozenset(details.get("written", ())),
            )


def _standing(tree: Tree, name: str, command: str) -> Standing:
    """The newest full receipt for this very content or, failing that, the newest of all."""
    newest: Standing | None = None
    parts: list[Standing] = []
    for each in history(tree, name, command):
        if each.selected is not None:
            parts.append(each)
        elif not each.changed:
            return each._replace(parts=[part for part in parts if not part.changed])
        elif newest is None:
            newest = each._replace(parts=list(parts))
    return newest or Standing(name, command, parts=parts)


def standings(tree: Tree, *, every: bool = False) -> list[Standing]:
    """Of the checks in question, which `Tree` explains, or of `every` one. A check that is not listed is not due."""
    checks = config.checks(tree.store.config)
    due = checks if every else tree.checks
    if due is None and check_scope.are_scoped(checks):
        from sia.proof import checks_due

        due = checks_due.of_current_change(tree)
    names = [name for name in checks if due is None or name in due]
    return [_standing(tree, name, redact(checks[name]["command"])) for name in names]


def state(standing: Standing) -> CheckState:
    receipt, found = (
        standing.present or standing.receipt,
        CheckState(name=standing.name, command=standing.command, status="not-run", reason=""),
    )
    if receipt is None:
        what = "only some of its tests have" if standing.parts else "this command has not"
        return {**found, "reason": f"{what} run in this checkout"}
    if standing.present is None and not standing.failed_as_it_wrote:
        since = ", and only some of its tests have run since" if standing.parts else ""
        return {
            **found,
            "status": "stale",
            "reason": f"{some(standing.changed, 3)} changed after it ran{since}",
        }
    if receipt.get("only_old_failures"):
        return {
            **found,
            "status": "passed",
            "reason": f"only {some(receipt['failed'])} failed, as before the change",
        }
    new = [each for each in receipt["failed"] if each not in receipt.get("failed_before", ())]
    reason = {
        "passed": f"it passed at {receipt['at']}",
        "failed": f"{some(new)} failed" if new else check_steps.why_failed(receipt),
        "timeout": f"it was stopped after {receipt['seconds']:.0f} s",
    }
    return {**found, "status": receipt["status"], "reason": reason[receipt["status"]]}


def _finding(standing: Standing) -> Finding | None:
    found, name, receipt = state(standing), standing.name, standing.present or standing.receipt
    if receipt is None:
        what = "has run only in part" if standing.parts else "has no result"
        return error(
            "check-not-run",
            f"Check {name} {what} here.",
            Fix("Run `%s`; in CI, `sia check --rerun`.", "sia run"),
        )
    if found["status"] == "stale":
        fix: str = "sia run"
        if standing.meanwhile.issuperset(standing.changed):
            fix = Fix("Run `%s`. If the check itself writes these files, have git ignore them.", "sia run")
        return error("check-stale", f"Check {name} is stale as a whole: {found['reason']}.", fix)
    if found["status"] == "timeout":
        fix = f"Make the command exit by itself (no watch mode), or raise checks.{name}.timeout_seconds in {config.NAME}."
        return error("check-timeout", f"Check {name} timed out: {found['reason']}.", fix)
    if found["status"] == "failed":
        fix = Fix(f"Fix the cause, then run `%s`. The full output is in {receipt['output']}.", "sia run")
        from sia.base.process import CANNOT_START

        if receipt["exit_code"] == CANNOT_START:
            fix = Fix(
                "A program was not found in this checkout. Set up its environment, or change the command with "
                f"`%s`. The output is in {receipt['output']}.",
                "sia init --check CMD",
            )
        return error("check-failed", f"Check {name} failed: {found['reason']}.", fix)
    if receipt["executed"] == 0:
        message = f"Check {name} passed without executing a test, so it proves nothing."
        return warning(
            "no-tests-ran",
            message,
            Fix("Write tests, or correct the command with `%s`.", "sia init --check CMD"),
        )
    return None


def unconfigured() -> Finding:
    return warning(
        "no-check", "No check is configured, so nothing can be proven.", 'sia init --check "COMMAND"'
    )


def _unsteady(standing: Standing) -> str:
    return (
        "Make it give one result, unless the machine's set-up was the cause. If it fails only in runs that say "
        f"they were recorded, set checks.{standing.name}.record to false in {config.NAME} and run it again."
    )


def _remarks(standing: Standing) -> Iterator[Finding]:
    receipt = standing.present
    if receipt and (old := receipt.get("failed_before")):
        message = f"{some(old)} failed before this change too."
        yield warning("failed-before", message, "Tell the user. Mend it in a change of its own.")
    if receipt and (flaky := receipt.get("flaky")):
        message = f"{some(flaky)} both passed and failed on these very files, and may be flaky."
        yield warning("test-flaky", message, _unsteady(standing))
    if receipt and (ended := receipt.get("when_recorded")):
        message = f"Check {standing.name} passed, but a recorded run on these very files {ended}."
        yield warning("test-flaky", message, _unsteady(standing))


def findings(found: Sequence[Standing]) -> list[Finding]:
    of_each = ([*filter(None, [_finding(standing)]), *_remarks(standing)] for standing in found)
    return [finding for own in of_each for finding in own] if found else [unconfigured()]


def logged(tree: Tree, found: Sequence[Standing]) -> list[LoggedRun]:
    receipts = [standing.receipt for standing in found if standing.receipt]
    outputs = sorted({path for receipt in receipts for path in receipt["outputs"]})
    content = tree.token(outputs)
    entries: list[LoggedRun] = []
    for receipt in receipts:
        entry: LoggedRun = {
            "check": receipt["check"],
            "command": receipt["command"],
            "at": receipt["at"],
            "executed": receipt["executed"],
            "content": content,
            "outputs": outputs,
        }
        if receipt.get("failed_before"):
            entry["failed_before"] = receipt["failed_before"]
        if receipt.get("flaky"):
            entry["flaky"] = receipt["flaky"]
        entries.append(entry)
    return entries
