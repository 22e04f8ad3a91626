"""One commit, or its twin, taken through the execution gate by the real `sia` command."""

import itertools
import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from proof_commits import Commit, Repository, git, install, lay, shell

_PLAN = (
    "# Plan\n\n- [ ] T001 Change the library as the requirement says, with tests\n  - Requirements: FR-001\n"
)
_DOCUMENTS = {
    "intake": "# Intake\n\nPeople who use this library have asked for a change, and want it made with tests.\n",
    "spec": "# Spec\n\nThe library changes in one way, and all else stays as it is.\n\n## Requirements\n\n"
    "- FR-001: The library must behave as this summary of the change says: SUBJECT.\n",
    "project-instructions": "# Working here\n\nFollow the style of the code that is there, and add no dependency.\n",
    "plan": _PLAN,
}


class Refused(Exception):
    """A step before or after the gate that SIA would not take."""


class Outcome(NamedTuple):
    status: str
    reason: str
    check_seconds: float = 0
    gate_seconds: float = 0
    # How often the test runner was started: by the first gate, and by the gate again.
    runs: int = 0
    runs_again: int | None = None
    # What the first gate said, if it refused.
    refusal: str = ""


class _Project(NamedTuple):
    root: Path
    program: list[str]
    environment: dict[str, str]

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*self.program, *arguments, "--json"]
        return subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True, text=True)

    def sia(self, *arguments: str) -> Any:
        done = self.call(*arguments)
        if done.returncode:
            raise Refused(f"sia {' '.join(arguments[:2])}: {_complaint(done)}")
        return json.loads(done.stdout)


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    said = done.stderr[max(0, done.stderr.find("sia: ")) :] or done.stdout
    return " ".join(said.split())[:300] if done.returncode else ""


def _counting(repository: Repository, log: Path) -> dict[str, str]:
    """An environment in which the check's program notes each start. SIA still sees the plain command."""
    environment, folder = repository.environment, repository.work / "counting"
    name = next(word for word in shlex.split(repository.check) if "=" not in word)
    real = shutil.which(name, path=environment["PATH"])
    if real is None or "/" in name:
        raise SystemExit(
            f"The check must start with a program on PATH, so that its runs can be counted: {name}"
        )
    script = f'#!/bin/sh\necho {shlex.quote(name)} "$@" >> {shlex.quote(str(log))}\nexec {shlex.quote(real)} "$@"\n'
    lay(folder, {name: script.encode()})
    (folder / name).chmod(0o755)
    return environment | {"PATH": f"{folder}{os.pathsep}{environment['PATH']}"}


def _pad(repository: Repository, root: Path, commit: Commit) -> None:
    """Nine more files for each one, tracked or installed, where no test runner looks."""
    paths = repository.paths("ls-tree", "-r", f"{commit.id}^")
    sources = itertools.cycle(filter(repository.syntax.is_source, paths))
    for number, path in enumerate(itertools.islice(sources, 9 * len(paths))):
        name = f"_padding/{number // 50}/part_{number}{Path(path).suffix}"
        lay(root, {name: (root / path).read_bytes() + b"\n" * number})
    for number in range(9 if repository.packages else 0):
        install(repository.packages, root / repository.packages.name / f"padding-{number}")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Grow")


def _to_execution(project: _Project, check: str, subject: str) -> None:
    project.sia("init", "--mode", "solo", "--check", check)
    stage = "intake"
    while stage != "execution":
        if stage in _DOCUMENTS:
            path = "AGENTS.md" if stage == "project-instructions" else f"specs/{stage}.md"
            words = "".join(each if each.isalnum() else " " for each in subject)
            lay(project.root, {path: _DOCUMENTS[stage].replace("SUBJECT", words).encode()})
            stage = project.sia("advance", "--evidence", path)["current_stage"]
        else:
            stage = project.sia("advance", "--skip", "This change needs none")["current_stage"]


def replay(repository: Repository, commit: Commit, sia: list[str], kind: str) -> Outcome:
    """`kind` is real, twin or padded. The project stays in the work folder under that name."""
    root, log = repository.check_out(f"{commit.id}^", kind), repository.work / "runs.log"
    project = _Project(root, sia, _counting(repository, log))

    def gate() -> tuple[float, int, str]:
        log.write_text("")
        began = time.perf_counter()
        done = project.call("advance")
        seconds = time.perf_counter() - began
        return (
            seconds,
            sum(repository.syntax.runner in line for line in log.read_text().splitlines()),
            _complaint(done),
        )

    if kind == "padded":
        _pad(repository, root, commit)
    try:
        _to_execution(project, repository.check, commit.subject)
        lay(root, repository.changes(commit.id) | (repository.twin(commit.id) if kind == "twin" else {}))
        lay(root, {"specs/plan.md": _PLAN.replace("[ ]", "[x]").encode()})
        began = time.perf_counter()
        shell(repository, root, repository.check)
        check_seconds = time.perf_counter() - began
        for test in commit.tests:
            project.sia("trace", "link", "FR-001", f"--test={test}")
        gate_seconds, runs, refusal = gate()
        row = project.sia("trace")["requirements"][0]
        if not refusal:
            project.sia("change", "back", "--to", "execution", "--reason", "To pass the same gate again")
    except (Refused, subprocess.TimeoutExpired) as problem:
        return Outcome("not tried", str(problem))
    # No run the second time means something only if the first time's runs were seen.
    again = gate()[1] if runs else None
    return Outcome(row["status"], row["reason"], check_seconds, gate_seconds, runs, again, refusal)
