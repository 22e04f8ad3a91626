"""Copied beside each run and loaded by the project's own pytest, to write down every report as it happens.

It runs in any environment, so it uses only the standard library of Python 3.7 and hooks that every pytest
has. While a session lasts it takes itself out of the environment, so a pytest started by a test runs exactly
as it would without SIA.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import opcode
import os
import sys
import threading
import traceback
from collections.abc import Callable, Generator
from typing import Any, TypeVar

_HOME = os.path.dirname(os.path.abspath(__file__))
_NO_TESTS = 5
_F = TypeVar("_F")

with open(os.path.join(_HOME, "asked.json"), encoding="utf-8") as _file:
    _ASKED = json.load(_file)


def _hook(**options: bool) -> Callable[[_F], _F]:
    mark: Callable[[_F], _F] = importlib.import_module("pytest").hookimpl(**options)
    return mark


def _start_recording(config: Any) -> None:
    """Before any conftest.py is imported."""
    names: dict[str, Any] = {"__name__": "_sia_recorder"}
    for name in ("python_probes.txt", "python_recorder.txt", "pytest_crediting.txt"):
        with open(os.path.join(_HOME, name), "rb") as file:
            exec(compile(file.read(), "<sia>", "exec"), names)
    recorder = functools.partial(names["Recorder"], names["probe"], names["own_os"])
    crediting = names["Crediting"](config, recorder, _ASKED["record"])
    config.pluginmanager.register(crediting, "sia-crediting")


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    if _ASKED["record"] and "PYTEST_CURRENT_TEST" not in os.environ:
        with contextlib.suppress(Exception):
            _start_recording(early_config)
    fallback = "--junitxml=" + os.path.join(_HOME, "fallback.xml")
    args[:] = [arg for arg in args if arg != fallback]
    if _ASKED["trial"]:
        # Turning the cache off would break the options and the fixture that use it, and `-o` comes too late.
        getattr(early_config, "_inicache", {})["cache_dir"] = os.path.join(_HOME, "cache")
    before = {name: os.environ.get(name) for name in _ASKED["added"]}
    added = _ASKED["added"]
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
    if "PYTEST_CURRENT_TEST" in os.environ:
        return
    if _ASKED["trial"]:
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True
        config.option.cov_fail_under = config.known_args_namespace.cov_fail_under = 0
    if _ASKED["only"]:
        config.pluginmanager.register(_Filter(_ASKED["only"]))
    config.pluginmanager.register(_Witness(config.pluginmanager.get_plugin("sia-crediting")))
    # An xdist worker sends its reports to the controller, which records them.
    if not hasattr(config, "workerinput"):
        with contextlib.suppress(OSError):
            config.pluginmanager.register(_Recorder(config))


def _path(item: Any) -> str:
    return str(getattr(item, "path", None) or item.fspath)


class _Filter:
    """`only` has the names of the wanted tests in each file. An empty name stands for them all."""

    def __init__(self, only: dict[str, list[str]]) -> None:
        self.only = only

    @_hook(hookwrapper=True)
    def pytest_collect_file(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            found = outcome.get_result()
            found[:] = [each for each in found if self._names(each) or _is_needed(each)]

    @_hook(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [
            item
            for item in items
            if {"", item.nodeid.partition("::")[2].partition("[")[0]}.intersection(self._names(item))
        ]

    def pytest_sessionfinish(self, session: Any) -> None:
        # The wanted tests may belong to the command's next session.
        if session.exitstatus == _NO_TESTS:
            session.exitstatus = 0

    def _names(self, node: Any) -> list[str]:
        return self.only.get(os.path.realpath(_path(node)), [])


def _is_needed(collector: Any) -> bool:
    """pytest stops when it cannot collect a file that it was given by name."""
    path = getattr(collector, "path", None) or collector.fspath
    return bool(str(path).endswith("__init__.py") or collector.session.isinitpath(path))


class _Witness:
    """Notes on each report what became of the test itself, whatever other hooks make of it.

    A profile function takes the frame of the test's function as it starts, and then steps aside. The last
    instruction of that frame shows whether the function returned.
    """

    def __init__(self, crediting: Any) -> None:
        # Before Python 3.12, what records the functions that run needs the profile function too.
        self.profile = crediting and crediting.recorder.profile
        self.code: dict[int, Any] = {}
        self.failed: set[str] = set()
        self.calls = 0
        self.trouble: str | None = None
        self.raised: list[Any] = []

    @_hook(tryfirst=True)
    def pytest_itemcollected(self, item: Any) -> None:
        with contextlib.suppress(Exception):
            self.code[id(item)] = item.function.__code__

    @_hook(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Generator[None, Any, None]:
        outcome = yield
        self.raised = _chain(outcome.excinfo[1]) if outcome.excinfo else []

    @_hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        self.calls, self.trouble, self.raised = self.calls + 1, None, []
        code = self.code.get(id(item))
        frames: list[Any] = []
        profile = self.profile
        if code is None or sys.getprofile() or getattr(threading, "_profile_hook", None):
            with profile.awake() if profile else contextlib.nullcontext():
                yield
            return
        # A test that asks for the profile function finds none, and goes unrecorded.
        is_handed_over = profile and "getprofile" not in code.co_names

        def watch(frame: Any, event: str, argument: Any) -> None:
            if event == "call" and not frames:
                called = frame.f_code
                if called is code:
                    frames.append(frame)
                elif profile:
                    profile.seen.add(called)
            if frames:
                sys.setprofile(None)
                if is_handed_over:
                    profile.take_over(frame)

        with profile.lent(watch) if profile else contextlib.nullcontext():
            threading.setprofile(watch)
            sys.setprofile(watch)
            yield
        threading.setprofile(None)
        is_watching = sys.getprofile() is watch
        if is_watching:
            sys.setprofile(None)
        if frames and not _returned(frames[0]):
            self.trouble = f"The test raised at line {frames[0].f_lineno}, and a hook hid that."
        elif is_watching and not frames:
            self.trouble = "The test's function was never called."
        frames[:] = [None]

    @_hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        calls, before = self.calls, call.excinfo
        outcome = yield
        trouble, raised = (self.trouble, self.raised) if call.when == "call" else (None, [])
        self.trouble, self.raised = None, []
        if outcome.excinfo:
            return
        caught = call.excinfo or before
        if caught and self.calls != calls:
            # A plugin ran the test again from inside this hook.
            self.failed.add(item.nodeid)
        elif caught:
            raised = _chain(caught.value)
            trouble = "The test raised, and a hook reported a pass."
        seen = {"trouble": trouble, "raised": raised, "retried": item.nodeid in self.failed}
        outcome.get_result().sia = seen
        if trouble and not outcome.get_result().skipped:
            self.failed.add(item.nodeid)


def _returned(frame: Any) -> bool:
    return "RETURN_" in opcode.opname[frame.f_code.co_code[frame.f_lasti]]


def _chain(error: Any) -> list[Any]:
    """The exception and the one that was being handled, each as its classes, its text and its frames."""
    chain = []
    with contextlib.suppress(Exception):
        while type(error).__name__.endswith(("ExceptionGroup", "MultipleDoctestFailures")):
            error = (getattr(error, "exceptions", None) or error.failures)[0]
        if type(error).__name__ == "UnexpectedException":
            error = error.exc_info[1]
        for each in (error, error.__cause__ or error.__context__):
            if each is not None:
                frames = [
                    [frame.f_code.co_filename, line or 0, frame.f_code.co_name]
                    for frame, line in traceback.walk_tb(each.__traceback__)
                ]
                del frames[100:-100]
                kinds = [kind.__name__ for kind in type(each).__mro__]
                chain.append([kinds, str(each)[:20_000], frames])
    return chain


class _Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.paths: dict[str, str] = {}
        # Bound now, because tests patch `open`, `json` and the file system.
        self.encode = json.JSONEncoder().encode
        name = f"{len(os.listdir(_HOME)):06}-{os.urandom(4).hex()}.jsonl"
        self.file = open(os.path.join(_HOME, name), "w", encoding="ascii", buffering=1)  # noqa: SIM115
        config.add_cleanup(self.file.close)

    def pytest_itemcollected(self, item: Any) -> None:
        self.paths[item.nodeid] = _path(item)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write(nodeid, "started")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write(report.nodeid, report.outcome, _message(report), {"when": "collect"})

    def pytest_runtest_logreport(self, report: Any) -> None:
        seen = dict(getattr(report, "sia", None) or {}, when=report.when)
        is_subtest = hasattr(report, "context")
        is_pass = report.passed and report.when == "call" and not is_subtest
        if is_pass and "trouble" not in seen and self._is_invented(report):
            seen["trouble"] = "A hook reported a pass that pytest did not."
        if report.failed:
            self._write(report.nodeid, "failed", _message(report), seen)
        elif report.passed and seen.get("trouble"):
            said = [f"{kinds[0]}: {text}" for kinds, text, _ in seen.get("raised", [])[:1]]
            self._write(report.nodeid, "failed", "\n".join([seen["trouble"], *said]), seen)
        elif is_pass and hasattr(report, "wasxfail"):
            self._write(report.nodeid, "skipped", "It passed, but is marked as an expected failure.")
        elif is_pass or (report.skipped and not is_subtest):
            self._write(report.nodeid, report.outcome, "" if is_pass else _message(report), seen)
        elif report.when == "teardown":
            self._write(report.nodeid, "finished")

    def _is_invented(self, report: Any) -> bool:
        """Installed plugins that run tests elsewhere make their own reports. The project has no need to."""
        hooks = (self.config.hook.pytest_runtest_makereport, self.config.hook.pytest_runtest_protocol)
        makers = (getattr(each.function, "__code__", None) for hook in hooks for each in hook.get_hookimpls())
        paths = [code.co_filename for code in makers if code and "-packages" not in code.co_filename]
        return not hasattr(report, "node") and any(path.startswith(self.root) for path in paths)

    def _write(self, nodeid: str, outcome: str, message: str = "", seen: Any = None) -> None:
        path = self.paths.get(nodeid) or self.root + os.sep + nodeid.partition("::")[0]
        with contextlib.suppress(OSError, ValueError):
            self.file.write(self.encode([nodeid, path, outcome, message[:20_000], seen or {}]) + "\n")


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
