"""Running a check and reading what became of its tests."""

from __future__ import annotations

import contextlib
import glob
import os
import struct
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sia.base import git, known_secrets, paths, process, system
from sia.base.findings import count
from sia.base.redaction import redact
from sia.base.system.check_shell import SHELL
from sia.base.tree import source_folders
from sia.proof import check_python, check_steps, compact, executions
from sia.proof.runners import javascript, junit, pytest, report_paths, runner
from sia.proof.runners.failure_causes import of_command
from sia.proof.runners.reported import Files, plain, result, strongest, worst

if TYPE_CHECKING:
    from sia.proof.runners.reported import Cause, TestResult
    from sia.store.records import RunStatus

MAX_REPORT_BYTES = 200_000_000

# Set when SIA itself runs inside a test; they would make the check's runner act as that test's child.
_OUTER_RUNNER = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_", "NODE_TEST_CONTEXT")

_USUAL_REPORTS = {
    "pom.xml": "target/*-reports/TEST-*.xml",
    "build.gradle": "build/test-results/*/TEST-*.xml",
    "build.gradle.kts": "build/test-results/*/TEST-*.xml",
    "Cargo.toml": "target/nextest/*/*.xml",
}

_Stamp = tuple[int, int, int, int]


class Execution(NamedTuple):
    """`executed` leaves out skipped tests, and is None when the output does not say how many ran."""

    status: RunStatus
    exit_code: int | None
    seconds: float
    tests: list[TestResult]
    format: str
    executed: int | None
    summary: str
    # Why the command failed as a whole. None when it passed.
    cause: Cause | None = None
    # Where a command of several steps ended in failure.
    stop: check_steps.Stop | None = None
    # What each test file executed, where that was asked for and the runner can say.
    seen: Mapping[str, executions.Seen] = {}
    # Whether a recorder began, though it may not have lived to tell.
    was_recorded: bool = False


class _Evidence(NamedTuple):
    tests: list[TestResult]
    format: str
    totals: runner.Totals
    rest: str


def execute(
    command: str,
    root: str,
    *,
    timeout: float,
    output_path: str,
    junit: str | None = None,
    env: Mapping[str, str] | None = None,
    trial: bool = False,
    only: Sequence[TestResult] = (),
    folder: str = "",
    past: Sequence[int] = (),
    record: bool = False,
) -> Execution:
    """A `trial` goes on past failures where the runner can. `only` is a hint: more tests may run.

    The command runs in `folder`, and files are named from `root`. It goes on after the steps in `past`.
    With `record`, it notes what each test file executes.
    """
    files, asked = Files(root, command, folder), runner.Asked(trial, only)
    here = os.path.join(files.root, folder) if folder else files.root
    if not os.path.isdir(here):  # in a copy from before the package was made
        return Execution("failed", None, 0.0, [], "none", None, f"There is no folder {folder}.", "missing")
    if junit and folder and not junit.startswith(f"{folder}/"):
        junit = os.path.normpath(os.path.join(folder, junit))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OUTER_RUNNER)}
    env = inherited | dict(env or {})
    command = check_python.resolved(command, files.root, folder, env)
    _drop_doubtful_bytecode(files.root)
    before = _stamps([*_reports(files, junit), *pytest.own_reports(env, command, here, "")])
    with tempfile.TemporaryDirectory(prefix="sia-run-", ignore_cleanup_errors=True) as scratch:
        # Output is kept here until it is redacted, so an interrupted run leaves no secret in the project.
        raw, home, node_home = (os.path.join(scratch, name) for name in ("output", "pytest", "node"))
        notes = os.path.join(scratch, "executed")
        os.mkdir(notes)
        if record:
            asked = asked._replace(record={"root": paths.real(files.root), "folder": notes})
        node_option = javascript.offer(node_home, files, asked, junit=bool(junit))
        added = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
        added |= pytest.offer(home, env, command, files.root, asked, node_option, folder)
        adapted = report_paths.with_reports(runner.adapt(command, asked), scratch)
        adapted = SHELL.with_value(adapted, "PYTHONPATH", after=os.pathsep + home)
        if node_option:
            adapted = SHELL.with_value(adapted, "NODE_OPTIONS", after=f" {node_option}")
        with pytest.collecting(home):
            marking = check_steps.marking(adapted, past)
            finished = process.run(marking, here, timeout=timeout, env=env | added, output_path=raw)
        output, stop = plain(system.decode_output(Path(raw).read_bytes())), None
        if marking != adapted:
            output, exit_code = check_steps.marked(adapted, output, finished.exit_code)
            finished = finished._replace(exit_code=exit_code)
            output, stop = _stop(command, output, past)
        from_pytest, from_node = pytest.read(home, files), javascript.read(node_home, files)
        recorded = executions.gather(notes, files.root), bool(os.listdir(notes))
        own = {path: _read_report(path, files, "report") for path in report_paths.reports(scratch)}
    reports = _reports(files, junit)
    if from_pytest is None:
        reports += pytest.own_reports(env, command, here, output)
    written = [path for path, stamp in _stamps(reports).items() if before.get(path) != stamp]
    reported = _reported([test for tests in own.values() for test in tests], written, files)
    evidence = _gather(output, from_pytest, from_node, reported if own or written else None, files)

    hide = known_secrets.hider({files.root, here}, env)
    for test in (each for each in evidence.tests if each["message"]):
        test["message"] = hide(test["message"])
    printed, output = output, redact(hide(output))
    Path(output_path).parent.mkdir(parents=True, exist_ok=True)
    Path(output_path).write_bytes(output.encode())
    failed = finished.exit_code != 0 or evidence.totals.failed
    status: RunStatus = "timeout" if finished.timed_out else "failed" if failed else "passed"
    headline = _headline(status, finished, evidence, timeout)
    if junit and not written and not own:
        headline += f"\nThe command wrote no report at {junit}."
    rest = output if evidence.rest == printed else redact(hide(evidence.rest))
    summary = compact.summarise(headline, evidence.tests, output, rest, status == "passed")
    tests, executed = evidence.tests, evidence.totals.executed
    cause = None if status == "passed" else _cause(finished, tests, printed, files)
    code, seconds = finished.exit_code, finished.seconds
    return Execution(status, code, seconds, tests, evidence.format, executed, summary, cause, stop, *recorded)


def _stop(command: str, output: str, past: Sequence[int]) -> tuple[str, check_steps.Stop | None]:
    output, index, own = check_steps.read(output, past)
    steps = SHELL.steps(command)
    if index is None or index >= len(steps):
        return output, None
    return output, check_steps.Stop(index, index == len(steps) - 1, runner.read_totals(own).failed)


def _cause(finished: process.Finished, tests: list[TestResult], output: str, files: Files) -> Cause:
    if finished.timed_out:
        return "error"
    causes = [test["cause"] for test in tests if "cause" in test]
    return strongest(causes) if causes else of_command(output, finished.exit_code, files)


def _reported(own: list[TestResult], written: list[str], files: Files) -> list[TestResult]:
    """What SIA had a runner report, and the rest. Gradle's reports give the same classes with display names."""
    classes = {test["id"].partition("::")[0] for test in own}
    others = (test for path in written for test in _read_report(path, files))
    return [*own, *(test for test in others if test["id"].partition("::")[0] not in classes)]


def _gather(
    output: str,
    from_pytest: list[TestResult] | None,
    from_node: list[TestResult],
    reports: list[TestResult] | None,
    files: Files,
) -> _Evidence:
    others, pytest_spoke = pytest.outside_sessions(output)
    printed = runner.read_printed(others, files)
    said = runner.read_totals(others)
    if from_pytest and not pytest_spoke and (printed.by_format or said.executed):
        # Another runner did the talking, so it was one of that runner's tests that started pytest.
        from_pytest = None
    reported = reports or []
    if from_pytest:
        # pytest's own report calls an unexpected pass a pass, and does not know causes as well.
        ran = {test["file"] for test in from_pytest}
        reported = [test for test in reported if not test["file"] or test["file"] not in ran]
    by_format = {"junit": reported, **printed.by_format}
    by_format = {name: javascript.besides(from_node, found) for name, found in by_format.items()}
    by_format = {"javascript": from_node, **by_format, "junit": [*(from_pytest or []), *by_format["junit"]]}
    tests = worst(_portable(test, files.root) for found in by_format.values() for test in found)
    tests = javascript.unmarked(tests, files)
    tests = [_in_package(test, files.folder) for test in tests]
    if not tests:
        counted = runner.read_totals(output)
        if counted.executed is None and (
            from_pytest is not None or reports is not None or '"Action":"' in output
        ):
            counted = runner.Totals(0, counted.failed)
        return _Evidence([], "none", counted, printed.rest)
    outcomes = [test["outcome"] for test in tests]
    counted = runner.Totals(len(tests) - outcomes.count("skipped"), said.failed or "failed" in outcomes)
    return _Evidence(tests, next(name for name, found in by_format.items() if found), counted, printed.rest)


def _portable(test: TestResult, root: str) -> TestResult:
    """A parameter can put the project's path into an id, which has to be the same in a copy."""
    lead = os.path.join(root, "")
    return {**test, "id": test["id"].replace(lead, ""), "name": test["name"].replace(lead, "")}


def _in_package(test: TestResult, folder: str) -> TestResult:
    """Where a runner gives only a title, two packages may each have a test of that id."""
    if not folder or test["id"].startswith((folder, test["file"] or folder)):
        return test
    return {**test, "id": f"{test['file'] or folder}::{test['id']}"}


def _headline(status: RunStatus, finished: process.Finished, evidence: _Evidence, timeout: float) -> str:
    executed, code = evidence.totals.executed, finished.exit_code
    ran = "" if executed is None else f"{count(executed, 'test')} ran" if executed else "no test ran"
    tally = compact.tally(evidence.tests) or ran
    if status == "timeout":
        lead = f"Stopped at the time limit of {timeout:g} s"
    elif status == "passed":
        lead = f"Passed in {finished.seconds:.1f} s"
    else:
        how = "killed" if code is None else f"killed by signal {-code}" if code < 0 else f"exit code {code}"
        lead = f"Failed in {finished.seconds:.1f} s ({how}{', but tests failed' if code == 0 else ''})"
    cut = " The output was too long, and its middle was not kept." if finished.truncated else ""
    return f"{lead}: {tally}.{cut}" if tally else f"{lead}.{cut}"


def _reports(files: Files, pattern: str | None) -> list[str]:
    """The JUnit reports that the check names, and those that build tools leave in their usual places."""
    usual = (
        os.path.join(glob.escape(os.path.dirname(path)), place)
        for manifest, place in _USUAL_REPORTS.items()
        for path in files.named(manifest)
    )
    return [path for each in (pattern, *usual) for path in _matching(files.root, each)]


def _matching(root: str, pattern: str | None) -> list[str]:
    if not pattern:
        return []
    if os.path.isdir(os.path.join(root, pattern)):
        pattern = os.path.join(glob.escape(pattern), "**", "*.xml")
    found = [pattern, *git.outside_worktrees(root, sorted(glob.glob(pattern, root_dir=root, recursive=True)))]
    return [os.path.join(root, path) for path in found]


def _stamps(reports: Iterable[str]) -> dict[str, _Stamp]:
    """Comparing a file with itself before the run needs no trust in anyone's clock."""
    stamps = {}
    for path in filter(os.path.isfile, reports):
        with contextlib.suppress(OSError):
            status = os.stat(path)
            stamps[paths.real(path)] = (
                status.st_mtime_ns,
                status.st_ctime_ns,
                status.st_size,
                status.st_ino,
            )
    return stamps


def _read_report(path: str, files: Files, name: str = "") -> list[TestResult]:
    name = name or files.find(path) or os.path.basename(path)
    try:
        if os.path.getsize(path) <= MAX_REPORT_BYTES:
            return junit.read(Path(path).read_bytes(), files, name)
        reason = f"it has more than {MAX_REPORT_BYTES:,} bytes"
    except OSError as cause:
        reason = cause.strerror or str(cause)
    return [result(name, name, [], None, "failed", f"The report cannot be read: {reason}.")]


def _drop_doubtful_bytecode(root: str) -> None:
    """Python trusts a `.pyc` whose source has the same size and the same time to the second.

    One written before its source last changed, or just after, may hold older code. Pointing Python at an
    empty cache would do too, but would recompile every library on every run.
    """
    prefix = os.environ.get("PYTHONPYCACHEPREFIX")
    for folder, names in source_folders(root):
        if not any(name.endswith(".py") for name in names):
            continue
        mirrored = os.path.splitdrive(folder)[1].lstrip(os.sep)
        cache = os.path.join(root, prefix, mirrored) if prefix else os.path.join(folder, "__pycache__")
        for name in glob.glob("*.pyc", root_dir=cache):
            with contextlib.suppress(OSError):
                compiled = os.path.join(cache, name)
                if _is_doubtful(compiled, os.stat(os.path.join(folder, name.partition(".")[0] + ".py"))):
                    os.remove(compiled)


def _is_doubtful(compiled: str, source: os.stat_result) -> bool:
    if os.stat(compiled).st_mtime > max(source.st_mtime, source.st_ctime) + 2:
        return False
    with open(compiled, "rb") as file:
        header = file.read(16)
    return header[8:] == struct.pack("<II", int(source.st_mtime) & 0xFFFFFFFF, source.st_size & 0xFFFFFFFF)
