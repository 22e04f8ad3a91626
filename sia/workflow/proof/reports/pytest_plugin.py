"""Copied beside each run and loaded by the project's own pytest, to write down every report as it happens.

It runs in any environment, so it uses only the standard library of Python 3.7 and hooks that every pytest
has. While a session lasts it takes itself out of the environment, so a pytest started by a test runs exactly
as it would without SIA.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any

_HOME = os.path.dirname(os.path.abspath(__file__))


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    fallback = "--junitxml=" + os.path.join(_HOME, "fallback.xml")
    args[:] = [arg for arg in args if arg != fallback]
    before = {name: os.environ.get(name) for name in ("PYTHONPATH", "PYTEST_ADDOPTS")}
    with open(os.path.join(_HOME, "added.json"), encoding="utf-8") as file:
        added = json.load(file)
    for name, value in before.items():
        if value and added[name] and added[name] in value:
            separator = os.pathsep if name == "PYTHONPATH" else " "
            _set(name, value.replace(separator + added[name], "").replace(added[name], "") or None)
    on_path = _HOME in sys.path
    sys.path[:] = [entry for entry in sys.path if entry != _HOME]

    def restore() -> None:
        for name, value in before.items():
            _set(name, value)
        if on_path:
            sys.path.append(_HOME)

    early_config.add_cleanup(restore)


def _set(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def pytest_configure(config: Any) -> None:
    # An xdist worker sends its reports to the controller, which records them.
    if not hasattr(config, "workerinput") and "PYTEST_CURRENT_TEST" not in os.environ:
        with contextlib.suppress(OSError):
            config.pluginmanager.register(_Recorder(config))


class _Recorder:
    def __init__(self, config: Any) -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.paths: dict[str, str] = {}
        # Bound now, because tests patch `open`, `json` and the file system.
        self.encode = json.JSONEncoder().encode
        name = f"{len(os.listdir(_HOME)):06}-{os.urandom(4).hex()}.jsonl"
        self.file = open(os.path.join(_HOME, name), "w", encoding="ascii", buffering=1)  # noqa: SIM115
        config.add_cleanup(self.file.close)

    def pytest_itemcollected(self, item: Any) -> None:
        self.paths[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write(nodeid, "started", "")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write(report.nodeid, report.outcome, _message(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed or (
            not is_subtest and (report.skipped or (report.passed and report.when == "call"))
        ):
            self._write(report.nodeid, report.outcome, "" if report.passed else _message(report))
        elif report.when == "teardown":
            self._write(report.nodeid, "finished", "")

    def _write(self, nodeid: str, outcome: str, message: str) -> None:
        path = self.paths.get(nodeid) or self.root + os.sep + nodeid.partition("::")[0]
        with contextlib.suppress(OSError, ValueError):
            self.file.write(self.encode([nodeid, path, outcome, message[:20_000]]) + "\n")


def _message(report: Any) -> str:
    if report.skipped and hasattr(report, "wasxfail"):
        return f"expected failure: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, (tuple, list)):
        return str(report.longrepr[-1]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", [])
        places = [crash, *filter(None, (getattr(entry, "reprfileloc", None) for entry in entries))]
        place = ([place for place in places if "site-packages" not in str(place.path)] or places)[-1]
        return f"{crash.message[:10_000]}\nat {place.path}:{place.lineno}"
    lines = str(report.longrepr).splitlines()
    return "\n".join([line[2:] for line in lines if line.startswith("E  ")] or lines[-10:])
