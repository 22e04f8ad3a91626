"""pytest. Any that a command starts gives its results, with no set-up.

A folder on `PYTHONPATH` offers `injected/pytest_plugin.py` as if installed. Naming it with `-p` would break every
pytest that cannot import it; an offer that goes unseen (`PYTHONPATH=src pytest`) breaks nothing. For that
case `PYTEST_ADDOPTS` also asks for a JUnit report, a request that the plugin withdraws when it does load. It names
the folder in pytest's own `pythonpath` too, which from pytest 8.4 on brings the plugin past a Makefile's `PYTHONPATH`.
"""

from __future__ import annotations

import configparser
import contextlib
import glob
import json
import os
import re
import shlex
import threading
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sia.base import paths
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read
from sia.base.tree import source_folders
from sia.proof.runners import failure_causes, junit
from sia.proof.runners.narrowing import (
    CannotNarrow,
    Command,
    Narrowed,
    Narrowing,
    Wanted,
    as_paths,
    refuse,
    under,
)
from sia.proof.runners.reported import UNFINISHED, Cause, Files, TestResult, result, worst
from sia.proof.runners.runner import (
    Asked,
    Runner,
    closing,
)

LOADER = Path(__file__).resolve().parents[1] / "injected" / "pytest_loader.py"
_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "Makefile")
# Nothing stands between SIA and such a pytest that could replace `PYTHONPATH`.
_PLAIN = lazy_pattern(r"(?:\w+ run )?(?:[^\s=]+ -m |[^\s=]*[/\\])?pytest(?:\.exe)?(?: [^;&|\n]*)?")
_OWN_REPORT = lazy_pattern(r"""--junit-?xml(?:=|["',\s]+)(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;&|]+))""")
_ANNOUNCED = lazy_pattern(r"^-+ generated xml file: (.+?) -+$", re.MULTILINE)
_OPENING = lazy_pattern(r"=+ (?:test session starts|FAILURES|ERRORS|PASSES|short test summary info) =+$")
_CLOSING = lazy_pattern(
    r"=* ?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))? ?=*$"
)


def offer(
    home: str,
    env: Mapping[str, str],
    command: str,
    root: str,
    asked: Asked,
    node_option: str,
    folder: str = "",
) -> dict[str, str]:
    """Put the plugin in `home`, and return the variables that it hides from tests, with SIA's additions."""
    here = os.path.join(root, folder) if folder else root
    asks_itself = re.search(r"junit-?xml", _settings(env, command, here))
    fallback = "" if asks_itself else shlex.quote("--junitxml=" + os.path.join(home, "fallback.xml"))
    go_on = "--continue-on-collection-errors --maxfail=0" if asked.trial else ""
    options = " ".join(filter(None, (fallback, go_on, _on_its_own_path(home, env, command, here))))
    added = {"PYTHONPATH": home, "PYTEST_ADDOPTS": options, "NODE_OPTIONS": node_option}
    info = Path(home, "sia_results-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_bytes(b"Metadata-Version: 2.1\nName: sia-results\nVersion: 1\n")
    (info / "entry_points.txt").write_bytes(b"[pytest11]\nsia_results = _sia_results\n")
    Path(home, "plugin.txt").write_bytes(LOADER.with_name("pytest_plugin.py").read_bytes())
    for name in ("python_probes", "python_recorder", "pytest_crediting") if asked.record else ():
        Path(home, f"{name}.txt").write_bytes(LOADER.with_name(f"{name}.py").read_bytes())
    link = Path(home, "_sia_results.py")
    with contextlib.suppress(OSError):
        # `coverage run` may note the loader, and its report fails on a file that has since been deleted.
        link.symlink_to(LOADER)
    if not link.exists():
        link.write_bytes(LOADER.read_bytes())
    wishes = {"added": added, "trial": asked.trial, "only": _only(asked, root), "record": asked.record}
    Path(home, "asked.json").write_bytes(json.dumps(wishes).encode())
    separators = {"PYTHONPATH": os.pathsep, "PYTEST_ADDOPTS": " ", "NODE_OPTIONS": " "}
    return {
        name: separators[name].join(filter(None, [env.get(name), value]))
        for name, value in added.items()
        if value
    }


def _own_path(file: str) -> tuple[str, ...] | None:
    """The `pythonpath` that a file of settings gives. None when it does so in a way that is not read here."""
    source = try_read(file) or ""
    if not re.search(r"\bpythonpath\b", source):
        return ()
    try:
        if file.endswith(".toml"):
            table = tomllib.loads(source)
            table = table.get("tool", table)["pytest"]
            value = table.get("ini_options", table)["pythonpath"]
        else:
            sections = configparser.RawConfigParser(strict=False)
            sections.read_string(source)
            value = sections.get("tool:pytest" if file.endswith(".cfg") else "pytest", "pythonpath")
        return tuple(shlex.split(value) if isinstance(value, str) else map(str, value))
    except (ValueError, KeyError, TypeError, AttributeError, configparser.Error):
        return None


def _on_its_own_path(home: str, env: Mapping[str, str], command: str, root: str) -> str:
    """The option replaces the project's `pythonpath`, so it is given only where that is known and can be kept."""
    if _PLAIN.fullmatch(command) or re.search(
        r"""(?:-o|-ini)[\s="',]*pythonpath""", _settings(env, command, root)
    ):
        return ""
    above = ((str(folder), _SETTINGS) for folder in (Path(root), *Path(root).parents))
    places = (
        os.path.join(folder, name) for folder, names in (*source_folders(root), *above) for name in names
    )
    given = {_own_path(path) for path in places if path.endswith((".ini", ".toml", ".cfg"))} - {()}
    if len(given) > 1 or None in given:
        return ""
    return "-o " + shlex.quote("pythonpath=" + shlex.join([*next(filter(None, given), ()), home]))


def _only(asked: Asked, root: str) -> dict[str, list[str]]:
    only: dict[str, list[str]] = {}
    for test in asked.only:
        if test["file"] is None:
            return {}
        name = test["id"].partition("::")[2].partition("[")[0]
        only.setdefault(paths.real(os.path.join(root, test["file"])), []).append(name)
    return only


def _settings(env: Mapping[str, str], command: str, root: str) -> str:
    texts = (try_read(os.path.join(root, name)) or "" for name in _SETTINGS)
    return "\n".join([command, env.get("PYTEST_ADDOPTS", ""), *texts])


def own_reports(env: Mapping[str, str], command: str, root: str, output: str) -> list[str]:
    """Where the user's own `--junitxml` may have put reports."""
    named = ["".join(groups) for groups in _OWN_REPORT.findall(_settings(env, command, root))]
    return [os.path.join(root, path) for path in [*named, *_ANNOUNCED.findall(output)]]


@contextlib.contextmanager
def collecting(home: str) -> Iterator[None]:
    """Move each fallback report aside once it is whole, before a second pytest overwrites it."""
    done = threading.Event()

    def watch() -> None:
        number = 0
        while True:
            last = done.wait(0.02)
            with contextlib.suppress(OSError):
                report = Path(home, "fallback.xml")
                if last or report.read_bytes().rstrip().endswith(b"</testsuites>"):
                    report.rename(Path(home, f"{number:06}.xml"))
                    number += 1
            if last:
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def read(home: str, files: Files) -> list[TestResult] | None:
    """The results of every session, or None when pytest never ran."""
    recordings, reports = (
        sorted(glob.glob(os.path.join(glob.escape(home), f"*.{end}"))) for end in ("jsonl", "xml")
    )
    if not recordings and not reports:
        return None
    tests = [test for path in recordings for test in _recorded(path, files)]
    for report in _outermost([Path(path).read_bytes() for path in reports]):
        tests += junit.read(report, files, "pytest")
    return worst(tests)


def _outermost(reports: list[bytes]) -> list[bytes]:
    """A session that began after another and ended before it was started by one of its tests."""
    found = [re.search(rb'<testsuite [^>]*?timestamp="([^"]+)"', report) for report in reports]
    began = [match[1] if match else b"" for match in found]
    return [
        report
        for index, report in enumerate(reports)
        if not any(later and later < began[index] for later in began[index + 1 :])
    ]


def _recorded(path: str, files: Files) -> Iterator[TestResult]:
    running: dict[str, str] = {}
    for line in Path(path).read_bytes().splitlines():
        try:
            nodeid, file, outcome, message, seen = json.loads(line)
        except ValueError:
            continue
        if outcome == "started":
            running[nodeid] = file
        elif outcome in ("finished", "failed"):
            running.pop(nodeid, None)
        if outcome in ("passed", "failed", "skipped"):
            message = message.replace(files.root + os.sep, "")
            id, name, suite, own = _identity(nodeid, file, files)
            cause = _cause(seen, message, files, own) if outcome == "failed" else "error"
            yield result(id, name, suite, own, outcome, message, cause, flaky=bool(seen.get("retried")))
    for nodeid, file in running.items():
        yield result(*_identity(nodeid, file, files), "failed", UNFINISHED)


def _cause(seen: dict[str, Any], message: str, files: Files, file: str | None) -> Cause:
    if seen.get("when") == "collect":
        return "missing"
    if not seen.get("raised"):
        # pytest-check gathers failed assertions and raises nothing.
        return "assertion" if "Failed Checks: " in message else "error"
    cause = failure_causes.python_cause(
        [failure_causes.Raised(*each) for each in seen["raised"]], files, file
    )
    return "error" if cause == "assertion" and seen["when"] == "setup" else cause


def _identity(nodeid: str, path: str, files: Files) -> tuple[str, str, list[str], str | None]:
    given, _, inner = nodeid.partition("::")
    file = files.find(path)
    if not inner:
        return file or given or "pytest", given or "pytest", [], file
    names, bracket, parameters = inner.partition("[")
    *suite, name = names.split("::")
    return f"{file or given}::{inner}", name + bracket + parameters, suite, file


def outside_sessions(output: str) -> tuple[str, bool]:
    """The output without pytest's own, which quotes whatever tests printed; and whether there was any."""
    kept: list[str] = []
    opened: int | None = None
    closed: int | None = None
    lines = output.split("\n")
    depth = 0
    for line in lines:
        if len(line) < 500 and _OPENING.match(line):
            depth += "session starts" in line or depth == 0
            opened = len(kept) if opened is None else opened
        kept.append(line)
        if len(line) < 500 and _CLOSING.match(line):
            depth = max(0, depth - 1)
            if depth == 0:
                del kept[-1 if opened is None else opened :]
                opened, closed = None, len(kept)
    return "\n".join(kept if opened is None else kept[:opened]), closed is not None or opened is not None


def _narrow(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "--pyargs")
    bare, named = command.without_paths(
        r"-[qvxsl]+|-r\w+|-n\w+|--(?:quiet|verbose|exitfirst|strict-\w+|doctest-modules|no-header|disable-warnings)",
        r"-[kmpconWr]|--(?:cov|cov-\w+|ignore|ignore-glob|deselect|rootdir|junit-?xml|tb|maxfail|timeout|durations)",
    )
    files = under(named, [path for path in wanted.files if path.endswith(".py") or path in wanted.ran])
    # A part of the tests would miss the coverage that is asked of them all.
    last = ["--no-cov"] if command.has("--cov") else []
    settings = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
    if all(path in wanted.ran and not wanted.home(path, *settings) for path in files):
        return Narrowed(bare.spelled(as_paths(files), last), files)
    # pytest runs a file that is named to it even if its settings leave it out, so name what need not run.
    spared = under(named, [path for path in wanted.spared if path.endswith(".py")])
    if any("*" in each for each in named):
        raise CannotNarrow("it names files by a pattern, and has not yet run all of them")
    kept = [each for each in named if os.path.normpath(each).replace(os.sep, "/") not in spared]
    return Narrowed(bare.spelled(kept, [*last, *(f"--ignore={path}" for path in spared)]), files)


RUNNERS = [Runner("pytest", totals=[closing(_CLOSING.pattern)], narrowing=Narrowing("pytest", _narrow))]
