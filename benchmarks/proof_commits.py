"""Choosing the commits to replay, by running their tests without SIA."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import proof_twins
from proof_twins import Syntax, Test

SECONDS = 90
# These show only that a test mentions the new code.
_MISSING = re.compile(
    r"ImportError|ModuleNotFoundError|unexpected keyword|positional argument|takes no arguments"
)


class Repository(NamedTuple):
    name: str
    path: Path
    check: str
    packages: Path | None
    syntax: Syntax
    work: Path

    @property
    def environment(self) -> dict[str, str]:
        programs = [str(self.packages / ".bin")] if self.packages else []
        return {**os.environ, "PATH": os.pathsep.join([*programs, os.environ["PATH"]]), "NO_COLOR": "1"}

    def git(self, *arguments: str) -> bytes:
        return subprocess.run(["git", *arguments], cwd=self.path, capture_output=True).stdout

    def paths(self, *arguments: str) -> list[str]:
        return os.fsdecode(self.git(arguments[0], "-z", "--name-only", *arguments[1:])).split("\0")[:-1]

    def changes(self, commit: str) -> dict[str, bytes | None]:
        """The new content of each file that a commit changed, or None for one that it deleted."""
        there = set(self.paths("ls-tree", "-r", commit))
        changed = self.paths("diff", "--no-renames", f"{commit}^", commit)
        return {path: self.git("show", f"{commit}:{path}") if path in there else None for path in changed}

    def new_tests(self, commit: str) -> list[Test]:
        return [
            test
            for path, after in self.changes(commit).items()
            if after and self.syntax.is_test(path) and re.search(self.syntax.sources, path)
            for test in proof_twins.written(self.syntax, path, self.git("show", f"{commit}^:{path}"), after)
        ]

    def twin(self, commit: str) -> dict[str, bytes]:
        paths = filter(self.syntax.is_test, self.paths("ls-tree", "-r", commit))
        files = {
            path: self.git("show", f"{commit}:{path}")
            for path in paths
            if re.search(self.syntax.sources, path)
        }
        return proof_twins.hollowed(self.syntax, files, self.new_tests(commit))

    def check_out(self, revision: str, name: str) -> Path:
        root = self.work / name
        shutil.rmtree(root, ignore_errors=True)
        git(self.work, "init", "-qb", "main", name)
        objects = self.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        (root / ".git/objects/info/alternates").write_bytes(objects)
        git(root, "reset", "-q", "--hard", self.git("rev-parse", revision).decode().strip())
        if self.packages:
            install(self.packages, root / self.packages.name)
            (root / ".git/info").mkdir(exist_ok=True)
            (root / ".git/info/exclude").write_text(f"/{self.packages.name}\n")
        return root


class Commit(NamedTuple):
    id: str
    subject: str
    # The new tests, by the names to link.
    tests: list[str]
    # Why it is left out, and why its twin is.
    left_out: str = ""
    no_twin: str = ""


class Result(NamedTuple):
    path: str
    names: tuple[str, ...]
    outcome: str
    output: str


def git(root: Path, *arguments: str) -> None:
    settings = ("user.name=bench", "user.email=bench@example.invalid", "commit.gpgsign=false", "gc.auto=0")
    subprocess.run(
        ["git", *(word for each in settings for word in ("-c", each)), *arguments], cwd=root, check=True
    )


def install(packages: Path, to: Path) -> None:
    """A real folder, as a user has, made of hard links where the disk allows."""
    same_disk = packages.stat().st_dev == to.parent.stat().st_dev
    shutil.copytree(packages, to, symlinks=True, copy_function=os.link if same_disk else shutil.copy2)


def lay(root: Path, files: Mapping[str, bytes | None]) -> None:
    for path, content in files.items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)


def shell(repository: Repository, root: Path, command: str) -> str:
    """What a command prints. Old code may hang under a new test, and then it raises `TimeoutExpired`."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env = repository.environment
    with subprocess.Popen(command, shell=True, cwd=root, env=env, start_new_session=True, **pipes) as process:
        try:
            return process.communicate(timeout=SECONDS)[0].decode(errors="replace")
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGKILL)
            raise


def _read_junit(root: Path, report: str) -> Iterator[Result]:
    for case in ElementTree.fromstring(report).iter("testcase"):
        dotted = case.get("classname", "").split(".")
        cut = next(
            (n for n in range(len(dotted), 0, -1) if (root / f"{'/'.join(dotted[:n])}.py").is_file()), 0
        )
        outcome = next((each for each in case if each.tag in ("failure", "error", "skipped")), None)
        names = (*dotted[cut:], case.get("name", "").partition("[")[0])
        verdict = "passed" if outcome is None else "skipped" if outcome.tag == "skipped" else "failed"
        yield Result("/".join(dotted[:cut]) + ".py", names, verdict, "".join(case.itertext()))


def _read_jest(root: Path, report: str) -> Iterator[Result]:
    for file in json.loads(report)["testResults"]:
        for each in file["assertionResults"]:
            names = (*filter(None, each["ancestorTitles"]), each["title"])
            output = "\n".join(each["failureMessages"] or [])
            yield Result(os.path.relpath(file["name"], root), names, each["status"], output)


def _read_go(printed: str) -> Iterator[Result]:
    events = [json.loads(line) for line in printed.splitlines() if line.startswith('{"')]
    for event in events:
        if event["Action"] in ("pass", "fail") and (name := event.get("Test")):
            output = "".join(
                each.get("Output", "") for each in events if each.get("Test", "").split("/")[0] == name
            )
            yield Result("", tuple(name.split("/")), event["Action"] + "ed", output)


def _results(repository: Repository, root: Path, tests: list[Test], *, alone: bool) -> list[Result]:
    """What became of these tests, in the whole check or with as few others as can be."""
    runner, report = repository.syntax.runner, repository.work / "report"
    report.unlink(missing_ok=True)
    paths = sorted({each.path for each in tests})
    files = paths if alone and all("test" in Path(path).name for path in paths) else []
    options = {
        "pytest": [f"--junitxml={report}", "--tb=short", *files],
        "vitest": ["--reporter=json", f"--outputFile={report}", *files],
        "jest": ["--json", f"--outputFile={report}", *files],
        "go test": [
            "-json",
            *([f"-run=^({'|'.join(''.join(each.names) for each in tests)})$"] if alone else []),
        ],
    }[runner]
    # Python takes a file of the same size and second for the same file.
    printed = shell(
        repository, root, f"export PYTHONDONTWRITEBYTECODE=1; {repository.check} {shlex.join(options)}"
    )
    if runner == "go test":
        found = list(_read_go(printed))
    else:
        read = _read_junit if runner == "pytest" else _read_jest
        found = list(read(root, report.read_text())) if report.exists() else []
    return [each for test in tests for each in _results_of(test, found)]


def _results_of(test: Test, found: list[Result]) -> list[Result]:
    own = [
        each for each in found if each.path in ("", test.path) and each.names[: len(test.names)] == test.names
    ]
    if not test.path.endswith(".py"):
        return [each._replace(path=test.path, names=test.names) for each in own]
    # A mixin's test runs under the name of each class that inherits it.
    return own or [each for each in found if len(test.names) > 1 and each.names[-1] == test.names[-1]]


def _pass(results: list[Result]) -> bool:
    outcomes = {each.outcome for each in results}
    return "passed" in outcomes and "failed" not in outcomes


def _crashes(result: Result, sources: list[str]) -> bool:
    in_project = any(re.search(rf"(?<![\w.-]){re.escape(path)}:\d", result.output) for path in sources)
    return result.outcome == "failed" and in_project and not _MISSING.search(result.output)


def _judge(repository: Repository, commit: Commit, tests: list[Test]) -> Commit:
    syntax, changes = repository.syntax, repository.changes(commit.id)
    new, old = repository.check_out(commit.id, "new"), repository.check_out(f"{commit.id}^", "old")
    lay(old, {path: content for path, content in changes.items() if syntax.is_test(path)})
    try:
        results = _results(repository, new, tests, alone=False)
        if not _pass(results):
            return commit._replace(left_out="its new tests do not pass on it")
        if _pass(_results(repository, old, tests, alone=True)):
            return commit._replace(left_out="its new tests pass on its parent")
    except subprocess.TimeoutExpired:
        return commit._replace(left_out=f"its tests take over {SECONDS} s")
    names = {"::".join([each.path, *each.names]) for each in results if each.outcome == "passed"}
    return commit._replace(tests=sorted(names), no_twin=_judge_twin(repository, commit, tests, new, old))


def _judge_twin(repository: Repository, commit: Commit, tests: list[Test], new: Path, old: Path) -> str:
    twin = repository.twin(commit.id)
    sources = list(filter(repository.syntax.is_source, repository.paths("ls-tree", "-r", f"{commit.id}^")))
    lay(new, twin)
    lay(old, twin)
    try:
        if not _pass(_results(repository, new, tests, alone=True)):
            return "it does not pass on the commit"
        before = _results(repository, old, tests, alone=True)
    except subprocess.TimeoutExpired:
        return "it hangs"
    return "it crashes in the parent's code" if any(_crashes(each, sources) for each in before) else ""


def judged(repository: Repository) -> Iterator[Commit]:
    """Each commit that changed source and wrote tests, newest first. What is found is kept in the work folder."""
    kept = repository.work / "commits.json"
    known = json.loads(kept.read_text()) if kept.exists() else {}
    own = known.setdefault(repository.check, {})
    for line in repository.git("log", "--no-merges", "--min-parents=1", "--format=%H %s").splitlines():
        commit = Commit(*line.decode(errors="replace").partition(" ")[::2], [])
        if commit.id not in own:
            changed = repository.paths("diff", f"{commit.id}^", commit.id)
            has_both = any(map(repository.syntax.is_source, changed)) and any(
                map(repository.syntax.is_test, changed)
            )
            tests = repository.new_tests(commit.id) if has_both else []
            own[commit.id] = _judge(repository, commit, tests) if tests else None
            if tests:
                kept.write_text(json.dumps(known, indent=1))
                print(f"{repository.name}: looked at {commit.id[:8]}", file=sys.stderr)
        if own[commit.id]:
            yield Commit(*own[commit.id])
