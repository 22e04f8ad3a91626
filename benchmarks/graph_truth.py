"""The truth about a library, found without SIA: which test files fail without a function, and what calls it."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from projects import run
from timing import Unavailable, pip_install

SEED, BROKEN = 21, 30
_HERE = Path(__file__).resolve().parent
_SOURCE = "src/"
# One failure settles a test file, and each further test might wait for its whole time limit.
_VITEST = {
    "graph.config.js": """
import { mergeConfig } from "vitest/config";
import own from "./vitest.config.js";
export default mergeConfig(own, { test: { setupFiles: ["graph.setup.js"], testTimeout: 3000 } });
""",
    "graph.setup.js": """
import { beforeEach } from "vitest";
let hasFailed = false;
beforeEach(({ skip, onTestFailed }) => (hasFailed ? skip() : onTestFailed(() => void (hasFailed = true))));
""",
}


class Library(NamedTuple):
    repository: str
    commit: str
    # From npm when there is a `tsconfig`, and else from PyPI.
    packages: tuple[str, ...]
    tsconfig: str = ""
    # Test files that do not pass by themselves, or that need a git submodule.
    left_out: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def check(self) -> str:
        return "vitest run" if self.tsconfig else "python -m pytest -q"


_PYTHON = ("pytest==8.4.2", "jedi==0.19.2")
LIBRARIES = (
    Library(
        "pallets/click",
        "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
        _PYTHON,
        left_out=("tests/test_utils/test_echo_via_pager.py",),
    ),
    Library(
        "eemeli/yaml",
        "bf03c0cb1ee997c56ed85c70f56c73e05b1cc001",
        ("vitest@3.2.4", "typescript@5.9.3", "fast-check@2.25.0", "@types/node@20.19.0"),
        "tests/tsconfig.json",
        ("tests/json-test-suite.ts", "tests/yaml-test-suite.ts"),
    ),
    # Nothing in SIA is developed on this one.
    Library("tkem/cachetools", "28d4506f2a49d781ffbcecb095fa7aba5bb80aff", _PYTHON),
)


class Installed(NamedTuple):
    """A library with a folder of its own, which holds its clone, its packages and its truth."""

    library: Library
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        programs = self.home / ("node_modules/.bin" if self.library.tsconfig else "venv/bin")
        return os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": _SOURCE}

    def check_out(self, root: Path) -> Path:
        shutil.rmtree(root, ignore_errors=True)
        run(self.home, "git", "clone", "--quiet", "--shared", "--no-checkout", "clone", root)
        run(root, "git", "checkout", "--quiet", "--detach", self.library.commit)
        for path in self.library.left_out:
            run(root, "git", "rm", "--quiet", path)
        if self.library.tsconfig:
            (root / "node_modules").symlink_to(self.home / "node_modules")
            (root / ".git/info/exclude").write_text("/node_modules\n")
        return root


def installed(library: Library, work: Path, source: str | None = None) -> Installed:
    found, ready = Installed(library, work / library.name), work / library.name / "installed"
    if ready.exists():
        return found
    if library.tsconfig and not shutil.which("npm"):
        raise Unavailable(f"The code graph on {library.name}, since npm is absent.")
    shutil.rmtree(found.home, ignore_errors=True)
    found.home.mkdir(parents=True)
    source = source or f"https://github.com/{library.repository}"
    if subprocess.run(["git", "clone", "--quiet", "--bare", source, found.home / "clone"]).returncode:
        raise Unavailable(f"The code graph on {library.name}, since {source} could not be cloned.")
    if library.tsconfig:
        (found.home / "package.json").write_text("{}")
        run(found.home, "npm", "install", "--silent", "--ignore-scripts", *library.packages)
    else:
        # Its tests ask for its version. PYTHONPATH puts each checkout's code before this copy.
        pip_install(found.home / "venv", *library.packages, found.check_out(found.home / "truth"))
        # Jedi would lead calls to the old stubs that it ships for the library.
        for stubs in found.home.glob(f"venv/lib/*/site-packages/jedi/**/third_party/*/{library.name}"):
            shutil.rmtree(stubs)
    ready.touch()
    return found


def _analysed(at: Installed, root: Path) -> Any:
    paths = subprocess.check_output(["git", "ls-files"], cwd=root, text=True).splitlines()
    command = (
        ["node", _HERE / "graph_typescript.cjs", at.library.tsconfig]
        if at.library.tsconfig
        else ["python", "-P", _HERE / "graph_python.py"]
    )
    return json.loads(subprocess.check_output([*command, _SOURCE, *paths], cwd=root, env=at.environment))


def _label(function: Mapping[str, Any]) -> str:
    return f"{function['path']}::{function['name']}"


def _overridden(function: Mapping[str, Any], functions: Sequence[Any]) -> Iterator[Any]:
    name = function["name"].rpartition(".")[2]
    for base in set(function["bases"]) - {function["name"].partition(".")[0]}:
        members = [each for each in functions if each["name"].startswith(f"{base}.")]
        yield from (each for each in members if each["name"] == f"{base}.{name}")
        if members:
            yield from _overridden({**members[0], "name": f"{base}.{name}"}, functions)


def _callers(analysed: Any) -> dict[str, Any]:
    """For each function, the calls that lead to it. `maybe` lead to a method that it overrides, and `untyped` nowhere."""
    functions, calls = analysed["functions"], analysed["calls"]

    def sites(own: Sequence[Any]) -> list[Any]:
        places = [[each["path"], each["line"]] for each in own]
        return [[call["path"], call["line"]] for call in calls if any(to in places for to in call["to"])]

    return {
        "spans": analysed["spans"],
        "untyped": [
            [call["path"], line]
            for call in calls
            for line in {call["line"], call["first_line"]}
            if not call["to"]
        ],
        "functions": {
            _label(function): {
                "sure": sites([each for each in functions if _label(each) == _label(function)]),
                "maybe": sites([*_overridden(function, functions)]),
            }
            for function in functions
            if function["is_called"]
        },
    }


@contextmanager
def _starting_with(root: Path, statements: Sequence[tuple[Any, str]]) -> Iterator[None]:
    """Put a statement at the start of each function, for a while."""
    for function, statement in statements:
        path, (line, column) = root / function["path"], function["body"]
        lines = path.read_text("utf-8").split("\n")
        before, after = lines[line - 1][:column], lines[line - 1][column:]
        lines[line - 1] = (
            f"{before}{statement}{after}" if path.suffix == ".ts" else f"{before}{statement}\n{before}{after}"
        )
        path.write_text("\n".join(lines), "utf-8")
    try:
        yield
    finally:
        run(root, "git", "checkout", "--quiet", "--", _SOURCE)


def _passing(at: Installed, root: Path, tests: Sequence[str] = (), seconds: float = 300) -> set[str]:
    (report := at.home / "report.json").unlink(missing_ok=True)
    if at.library.tsconfig:
        for name, content in _VITEST.items():
            (root / name).write_text(content)
        more = "-c graph.config.js --no-isolate --pool=threads --maxWorkers=1 --reporter=json --outputFile"
        command = [*shlex.split(f"{at.library.check} {more}"), str(report)]
    else:
        more = "-p graph_python --tb=no --continue-on-collection-errors"
        command = shlex.split(f"{at.library.check} {more}")
    environment = at.environment | {
        "PYTHONPATH": f"{_SOURCE}{os.pathsep}{at.home / 'plugin'}",
        "GRAPH_REPORT": str(report),
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([*command, *tests], cwd=root, env=environment, capture_output=True, timeout=seconds)
    found = json.loads(report.read_text()) if report.exists() else []
    if isinstance(found, list):
        return set(found)
    return {
        os.path.relpath(each["name"], root) for each in found["testResults"] if each["status"] == "passed"
    }


def _entering(at: Installed, root: Path, sample: Sequence[Any], tests: set[str]) -> dict[str, set[str]]:
    """Only a test file that enters a function can fail for it. Knowing which do saves most of pytest's time."""
    marks, found = at.home / "marks", {_label(each): set[str]() for each in sample}
    noted = [
        (each, f"__import__('posix').close(__import__('posix').open('{marks}/{number}', {os.O_CREAT}))")
        for number, each in enumerate(sample)
    ]
    with _starting_with(root, sorted(noted, key=lambda each: each[0]["body"], reverse=True)):
        for test in sorted(tests):
            shutil.rmtree(marks, ignore_errors=True)
            marks.mkdir()
            if test not in _passing(at, root, [test]):
                sys.exit(f"{test} of {at.library.name} fails by itself. Add it to `left_out`.")
            for number, each in enumerate(sample):
                if (marks / str(number)).exists():
                    found[_label(each)].add(test)
    return found


def _failing(at: Installed, root: Path, functions: Sequence[Any]) -> dict[str, Any]:
    labels = [_label(each) for each in functions if each["body"]]
    single = [each for each in functions if each["body"] and labels.count(_label(each)) == 1]
    sample, found = random.Random(SEED).sample(single, 2 * BROKEN), {}
    (at.home / "plugin").mkdir(exist_ok=True)
    shutil.copy(_HERE / "graph_python.py", at.home / "plugin")
    began = time.monotonic()
    if not (tests := _passing(at, root)):
        sys.exit(f"No test file of {at.library.name} passes in {root}.")
    seconds = 3 * (time.monotonic() - began) + 15
    entering = {} if at.library.tsconfig else _entering(at, root, sample, tests)
    statement = (
        "if (Date) throw new Error('broken');" if at.library.tsconfig else "raise RuntimeError('broken')"
    )
    for each in sample:
        tried = entering.get(_label(each), tests)
        try:
            with _starting_with(root, [(each, statement)]):
                passed = _passing(at, root, sorted(tried) if entering else (), seconds) if tried else set()
        except subprocess.TimeoutExpired:
            print(f"{_label(each)} is left out, since the tests never end without it", file=sys.stderr)
            continue
        found[_label(each)] = sorted(tried - passed)
        print(f"{_label(each)}: {len(tried - passed)} of {len(tests)} test files fail", file=sys.stderr)
        if len(found) == BROKEN:
            break
    return {"tests": sorted(tests), "functions": found}


def truth(at: Installed) -> dict[str, Any]:
    """Made once, and then read from the library's folder."""
    saved = {name: at.home / f"{name}.json" for name in ("callers", "failing")}
    if not all(each.exists() for each in saved.values()):
        root = at.check_out(at.home / "truth")
        analysed = _analysed(at, root)
        saved["callers"].write_text(json.dumps(_callers(analysed)))
        if not saved["failing"].exists():
            saved["failing"].write_text(json.dumps(_failing(at, root, analysed["functions"]), indent=1))
    return {name: json.loads(path.read_text()) for name, path in saved.items()}
