"""Running the project's check on a copy."""

import os
import shlex
from typing import NamedTuple

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.hashes import canonical, digest
from sia.dispatch.scripts import borrowing
from sia.extras.bench.copies import Copy
from sia.extras.bench.results import Task
from sia.extras.bench.walls import Walls
from sia.proof import reports
from sia.proof.execute import Execution, execute
from sia.store import config
from sia.store.store import Store

# It must stay in sight when SIA is installed inside the project.
_LOADER = os.path.realpath(os.path.join(os.path.dirname(reports.__file__), "pytest_loader.py"))


class Judge(NamedTuple):
    project: str
    name: str
    command: str
    timeout: float
    junit: str | None
    walls: Walls

    @property
    def stamp(self) -> str:
        return digest(canonical([self.name, self.command, self.junit, not self.walls.obstacle]), 12)

    def run(self, copy: Copy) -> Execution:
        command = borrowing.redirected(self.project, copy.root, self.command)
        if not self.walls.obstacle:
            command = shlex.join(
                self.walls.around(["/bin/sh", "-c", command], copy.root, [_LOADER], is_check=True)
            )
        log = os.path.join(copy.folder, "check.log")
        return execute(command, copy.root, timeout=self.timeout, output_path=log, junit=self.junit)


def judge(store: Store, name: str | None) -> Judge:
    """With no name: the only check, or the only one that is called a test."""
    checks = config.checks(store.config)
    likely = [each for each in checks if each == name or (not name and (len(checks) == 1 or "test" in each))]
    if len(likely) != 1:
        message = f"There is no check {name!r}." if name else "It is not clear which check runs the tests."
        fix = f"Run `sia bench mine --check NAME` with one of: {some(list(checks))}."
        if not checks:
            message, fix = "No check is configured.", 'Add one under "checks" in .sia/config.json.'
        raise Refusal.of("bench-no-check", message, fix)
    check = checks[likely[0]]
    timeout = check.get("timeout_seconds", config.DEFAULT_TIMEOUT_SECONDS)
    return Judge(store.root, likely[0], check["command"], timeout, check.get("junit"), Walls(store.root))


def passed(run: Execution) -> set[str]:
    return {test["id"] for test in run.tests if test["outcome"] == "passed"}


def is_green(run: Execution) -> bool:
    return run.status == "passed" and run.executed != 0


def shortfall(task: Task, run: Execution) -> str:
    """Why the task is not resolved. Empty when it is."""
    if run.status == "timeout":
        return "The check timed out."
    if not task["to_pass"]:
        return "" if is_green(run) else "The check does not pass."
    for wanted, lead in ((task["to_pass"], "Not passing"), (task["to_keep"], "Broken")):
        if missing := sorted(set(wanted) - passed(run)):
            return f"{lead}: {some(missing, 3)}."
    return ""
