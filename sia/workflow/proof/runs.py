"""Running a check, and telling whether its receipt still speaks for the working tree."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from sia.base import clock, git
from sia.base.findings import error, some, warning
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.store import config
from sia.store.records import AcceptedRequirement, LoggedRun
from sia.store.shapes import Check
from sia.store.store import Store
from sia.workflow.documents import ids
from sia.workflow.proof import ledger, snapshot
from sia.workflow.proof.execute import execute
from sia.workflow.proof.reports.shapes import TestResult
from sia.workflow.proof.shapes import CheckState, Receipt
from sia.workflow.proof.snapshot import Snapshot
from sia.workflow.proof.tree import Tree, is_source


class Standing(NamedTuple):
    """A check's most telling receipt, and the files that have changed since."""

    name: str
    command: str
    receipt: Receipt | None = None
    tests: Sequence[TestResult] = ()
    wordings: frozenset[str] = frozenset()
    changed: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return self.receipt is not None and self.receipt["status"] == "passed" and not self.changed

    def saw(self, requirement: AcceptedRequirement) -> bool:
        return _wording(requirement) in self.wordings


def _wording(requirement: AcceptedRequirement) -> str:
    return f"{ids.key(requirement['id'])} {requirement['hash']}"


def _wordings(store: Store) -> list[str]:
    accepted = store.log.of_type("stage.completed", "stage.amended")
    latest = {record["change"]: record["requirements"] for record in accepted if "requirements" in record}
    return sorted({_wording(each) for requirements in latest.values() for each in requirements})


def _outputs(store: Store, name: str, before: Snapshot, written: list[str], began_ns: int) -> list[str]:
    """Which of the files that changed during a run are the run's own work.

    Source that changes mid-run may be someone's edit, so it counts only once two runs in a row rewrite it.
    """
    earlier = ledger.read(store).get(name, [])[-1:]
    habitual = {
        path for each in earlier for path in store.read_local(f"runs/{each['id']}.json").get("written", [])
    }
    outputs = {path for path in written if not is_source(path) or path in habitual}
    for path in (path for each in earlier for path in each["outputs"] if path in before):
        full = os.path.join(store.root, path)
        if os.path.exists(full) and os.stat(full).st_mtime_ns >= began_ns:
            outputs.add(path)
    return sorted(outputs)


def run(store: Store, name: str, check: Check, timeout: float | None = None) -> tuple[Receipt, str]:
    """Run one check and keep its receipt. Also gives the compact output."""
    run_id = os.urandom(6).hex()
    output = store.path("local", "runs", run_id + ".log")
    os.makedirs(os.path.dirname(output), exist_ok=True)
    wordings = store.log.memo("wordings", store.log.version("change"), lambda: _wordings(store))
    before, began_ns = snapshot.take(store), time.time_ns()
    limit = timeout or check.get("timeout_seconds", config.DEFAULT_TIMEOUT_SECONDS)
    done = execute(check["command"], store.root, timeout=limit, output_path=output, junit=check.get("junit"))
    written = snapshot.differing(before, snapshot.take(store))
    receipt: Receipt = {
        "id": run_id,
        "check": name,
        "command": redact(check["command"]),
        "at": clock.stamp(),
        "branch": git.branch(store.root),
        "status": done.status,
        "exit_code": done.exit_code,
        "seconds": round(done.seconds, 2),
        "format": done.format,
        "executed": done.executed,
        "failed": [test["id"] for test in done.tests if test["outcome"] == "failed"],
        "skipped": sum(test["outcome"] == "skipped" for test in done.tests),
        "output": f".sia/local/runs/{run_id}.log",
        "outputs": _outputs(store, name, before, written, began_ns),
    }
    details = {"content": before, "tests": done.tests, "wordings": wordings, "written": written}
    store.write_local(f"runs/{run_id}.json", details)
    ledger.add(store, receipt)
    return receipt, done.summary


def _standing(tree: Tree, name: str, command: str, receipts: Sequence[Receipt]) -> Standing:
    """The newest receipt for this very content or, failing that, the newest of all."""
    newest = Standing(name, command)
    for receipt in reversed(receipts):
        details = tree.store.read_local(f"runs/{receipt['id']}.json")
        if receipt["command"] != command or not {"content", "tests", "wordings"} <= details.keys():
            continue
        changed = tree.changed_since(details["content"], receipt["outputs"])
        standing = Standing(name, command, receipt, details["tests"], frozenset(details["wordings"]), changed)
        if not changed:
            return standing
        newest = newest if newest.receipt else standing
    return newest


def standings(tree: Tree) -> list[Standing]:
    receipts, checks = ledger.read(tree.store), config.checks(tree.store.config)
    return [
        _standing(tree, name, redact(check["command"]), receipts.get(name, []))
        for name, check in checks.items()
    ]


def state(standing: Standing) -> CheckState:
    receipt, found = (
        standing.receipt,
        CheckState(name=standing.name, command=standing.command, status="not-run", reason=""),
    )
    if receipt is None:
        return {**found, "reason": "this command has not run in this checkout"}
    if standing.changed:
        return {**found, "status": "stale", "reason": f"{some(standing.changed, 3)} changed after it ran"}
    reason = {
        "passed": f"it passed at {receipt['at']}",
        "failed": f"{some(receipt['failed'])} failed"
        if receipt["failed"]
        else f"it exited with {receipt['exit_code']}",
        "timeout": f"it was stopped after {receipt['seconds']:.0f} s",
    }
    return {**found, "status": receipt["status"], "reason": reason[receipt["status"]]}


def _finding(standing: Standing) -> Finding | None:
    found, name, receipt = state(standing), standing.name, standing.receipt
    if receipt is None:
        return error(
            "check-not-run", f"Check {name} has no result here.", "Run `sia run`; in CI, `sia check --rerun`."
        )
    if found["status"] == "stale":
        return error("check-stale", f"Check {name} is stale: {found['reason']}.", "sia run")
    if found["status"] == "timeout":
        fix = f"Make the command exit by itself (no watch mode), or raise checks.{name}.timeout_seconds in {config.NAME}."
        return error("check-timeout", f"Check {name} timed out: {found['reason']}.", fix)
    if found["status"] == "failed":
        fix = f"Fix the cause, then run `sia run`. The full output is in {receipt['output']}."
        return error("check-failed", f"Check {name} failed: {found['reason']}.", fix)
    if receipt["executed"] == 0:
        message = f"Check {name} passed without executing a test, so it proves nothing."
        return warning(
            "no-tests-ran", message, "Write tests, or correct the command with `sia init --check CMD`."
        )
    return None


def unconfigured() -> Finding:
    return warning(
        "no-check", "No check is configured, so nothing can be proven.", 'sia init --check "COMMAND"'
    )


def findings(found: Sequence[Standing]) -> list[Finding]:
    return [finding for standing in found if (finding := _finding(standing))] if found else [unconfigured()]


def logged(tree: Tree, found: Sequence[Standing]) -> list[LoggedRun]:
    receipts = [standing.receipt for standing in found if standing.receipt]
    outputs = sorted({path for receipt in receipts for path in receipt["outputs"]})
    content = tree.token(outputs)
    return [
        {
            "check": receipt["check"],
            "command": receipt["command"],
            "at": receipt["at"],
            "executed": receipt["executed"],
            "content": content,
            "outputs": outputs,
        }
        for receipt in receipts
    ]
