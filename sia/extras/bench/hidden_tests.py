"""Running the project's check on a copy, with the real project hidden by bubblewrap.

All else stays in sight, since a worker needs its network and its login.
"""

import os
import shlex
from collections.abc import Iterable, Iterator
from shutil import which
from typing import NamedTuple

from sia.base import git, paths, system
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.dispatch.scripts import sandbox, scratch_environment
from sia.extras.bench.bench_records import Task
from sia.extras.bench.checkouts import Copy
from sia.proof.check_process import Execution, execute
from sia.proof.copying.borrowed import BORROWED
from sia.proof.runners.pytest import LOADER
from sia.store import config
from sia.store.store import Store

# Another process's entry in /proc would lead round the mounts, and root could take them down.
_ISOLATING = ("--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL")
# Without it, root cannot make the user namespace in which Codex has its own sandbox.
_FOR_ROOT = ("--cap-add", "CAP_SETFCAP")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def _places(root: str) -> list[str]:
    """Every worktree of the clone, its objects, and the folders that it was cloned from or borrows from."""
    common, below = git.common_directory(root) or root, git.prefix(root)
    up = os.path.join(".", *[".."] * below.count("/"))
    found = [common, *(os.path.normpath(os.path.join(each, up)) for each in (root, *git.twins(root)))]
    remotes = git.line(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = [line.partition(" ")[2].removeprefix("file://") for line in remotes.splitlines()]
    found += [os.path.join(root, up, url) for url in urls if url]
    counted = (git.line(root, "count-objects", "--verbose") or "").splitlines()
    found += [line.removeprefix("alternate: ") for line in counted if line.startswith("alternate: ")]
    real = {paths.real(each) for each in found if os.path.isdir(each)}
    return sorted(each for each in real if not any(paths.relative(other, each) for other in real))


def _installed(root: str) -> Iterator[str]:
    yield from (os.path.join(root, name) for name in BORROWED)
    for home in map(os.path.dirname, filter(os.path.isabs, os.get_exec_path())):
        if any(os.path.exists(os.path.join(home, mark)) for mark in _ENVIRONMENT_MARKS) and home != root:
            yield home


class Isolation:
    def __init__(self, root: str) -> None:
        self._root, self._hidden = root, _places(root)
        self.obstacle = sandbox.obstacle(root, root) if which("bwrap") else "bubblewrap is not installed"

    def around(
        self, argv: list[str], cwd: str, readable: Iterable[str], *, is_check: bool = False
    ) -> list[str]:
        """Installed packages and the `readable` files stay in sight. A test runner may keep its cache among the packages."""
        if self.obstacle:
            return argv
        words = [
            which("bwrap") or "bwrap",
            "--die-with-parent",
            *_ISOLATING,
            *(_FOR_ROOT if system.is_root() else ()),
        ]
        words += [word for folder in self._hidden for word in ("--tmpfs", folder)]
        homes = {*_installed(self._root)}
        loose = {each for each in readable if not any(paths.relative(home, each) for home in homes)}
        for path in sorted(homes | loose):
            if any(paths.relative(folder, path) for folder in self._hidden):
                words += ["--bind-try" if is_check and path in homes else "--ro-bind-try", path, path]
        return [*words, "--chdir", cwd, "--", *argv]

    def findings(self, command: str) -> Iterator[Finding]:
        if self.obstacle:
            message = (
                f"The real project cannot be hidden: {self.obstacle}."
                " A worker or a test that looks outside its copy can read the answer."
            )
            yield warning("bench-exposed", message, "Use Linux with a working bubblewrap.")
        if leaks := list(scratch_environment.leaks(self._root, [command])):
            message = f"The check may reach for today's code and not the copy's, through {some(leaks, 3)}."
            yield warning(
                "bench-bypassed", message, "Have the check use the code in the folder where it runs."
            )


class Judge(NamedTuple):
    project: str
    name: str
    command: str
    timeout: float
    junit: str | None
    isolation: Isolation
    folder: str = ""

    @property
    def stamp(self) -> str:
        return digest(canonical([self.name, self.command, self.junit, not self.isolation.obstacle]), 12)

    def run(self, copy: Copy) -> Execution:
        command, variables = scratch_environment.redirected(self.project, copy.root, self.command)
        if not self.isolation.obstacle:
            command = f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command
            # The loader must stay in sight when SIA is installed inside the project.
            command = shlex.join(
                self.isolation.around(["/bin/sh", "-c", command], copy.root, [str(LOADER)], is_check=True)
            )
        log = os.path.join(copy.folder, "check.log")
        return execute(
            command,
            copy.root,
            timeout=self.timeout,
            output_path=log,
            junit=self.junit,
            folder=self.folder,
            env=variables,
        )


def judge_for(store: Store, name: str | None) -> Judge:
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
    return Judge(
        store.root,
        likely[0],
        check["command"],
        timeout,
        check.get("junit"),
        Isolation(store.root),
        config.folder(check),
    )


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
