"""Notes which of the project's functions run for each test file. It runs in the project's Python, from 3.8.

It shares one namespace with `python_probes`, and so that file's copy of the builtins.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# In place of a line: the code outside every function, and all the code of the file.
_TOP_LEVEL, _WHOLE = 0, -1
# Who is credited with what every test file of the process may rest on.
LOADING = ""
_STARTING = {
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.spawn",
    "os.posix_spawn",
    "os.fork",
    "os.forkpty",
}
_WATCHED = {
    *_STARTING,
    "_winapi.CreateProcess",
    "_posixsubprocess.fork_exec",
    "socket.connect",
    "exec",
    "open",
}
# They act for their caller.
_BETWEEN = {"subprocess", "os", "socket", "tokenize", "linecache", "pathlib", "codecs", "inspect", "shutil"}
# What these start, open or connect to is not the project's code at work.
_ASIDE = {
    "importlib",
    "_frozen_importlib_external",
    "_pytest",
    "coverage",
    "execnet",
    "warnings",
    "traceback",
}
_ASIDE |= {"platform", "ctypes", "uuid", "hypothesis"}
DISPLACED = "ran under another profiler"
# The flags of a coroutine's and an async generator's code.
_WAITING = 0x80 | 0x200


class _Import:
    """Kept among the variables of the frame that imports a module, so it is freed when that import ends."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.key = recorder, object()

    def __del__(self) -> None:
        with suppress(Exception):
            self.recorder.leave(self.key)


class Recorder:
    """What runs is credited to all who have entered and not left: test files, shared fixtures, or `LOADING`."""

    def __init__(self, probe: Any, own_os: Any, root: str, folder: str, on_hooks: Callable[[], None]) -> None:
        """`on_hooks` is called before a module of the project that may define hooks of pytest is imported.

        `own_os` is a copy of `os` that no test can patch.
        """
        self.root, self.pid, self.thread = os.path.join(root, ""), os.getpid(), threading.get_ident()
        self.ran: dict[str, set[tuple[str, int]]] = {LOADING: set()}
        self.calls: dict[str, set[tuple[Any, Any]]] = {}
        self.gaps: dict[str, str] = {}
        self.entered: dict[object, str] = {}
        self.places: dict[str, str] = {}
        self.woken: set[object] = set()
        self.is_on, self.on_hooks = True, on_hooks
        # Bound now, because tests patch these.
        self.encode, self.os, self.frame = json.JSONEncoder().encode, own_os, sys._getframe
        self.ident, self.prefix = threading.get_ident, sys.base_prefix
        # While it is empty, it shows that a process has not told what it ran.
        self.file = open(os.path.join(folder, f"{os.urandom(6).hex()}.json"), "wb")  # noqa: SIM115
        for module in list(sys.modules.values()):
            with suppress(Exception):
                self._note(object.__getattribute__(module, "__dict__")["__file__"], _WHOLE)
        self.source = probe(self.place)
        self.profile = self.source if hasattr(self.source, "wake") else None
        sys.addaudithook(self._hook())

    def place(self, name: str) -> str:
        """The real path of a file of the project. Empty for any other."""
        if name not in self.places:
            real = "" if name.startswith("<") else self.os.path.realpath(name)
            is_own = real.startswith(self.root) and "-packages" not in real[len(self.root) :]
            is_python = real.startswith(self.prefix + self.os.sep) and not self.root.startswith(self.prefix)
            self.places[name] = real if is_own and not is_python else ""
        return self.places[name]

    def _credited(self) -> list[str]:
        return list(self.entered.values()) or [LOADING]

    def _note(self, name: str, line: int) -> None:
        if place := self.place(name):
            for each in self._credited():
                self.ran.setdefault(each, set()).add((place, line))

    def note_gap(self, why: str) -> None:
        for each in self._credited():
            self.gaps.setdefault(each, why)

    def _spot(self, code: Any) -> tuple[str, int]:
        return self.place(code.co_filename), _TOP_LEVEL if code.co_name == "<module>" else code.co_firstlineno

    def _note_calls(self, calls: list[tuple[Any, Any]]) -> None:
        spots = ((caller and self._spot(caller), called and self._spot(called)) for caller, called in calls)
        own = {pair for pair in spots if all(each[0] for each in pair if each)}
        for each in self._credited():
            if each != LOADING:
                self.calls.setdefault(each, set()).update(own)

    def _settle(self) -> None:
        try:
            taken, calls, is_whole = self.source.take()
            # What a coroutine waits for is called by the event loop.
            self._note_calls(calls + [(code, None) for code in taken if code.co_flags & _WAITING])
            for code in taken:
                self._note(code.co_filename, self._spot(code)[1])
                # Its ways of starting a process are not all audited.
                if code.co_name == "start" and code.co_filename.endswith(
                    f"multiprocessing{self.os.sep}process.py"
                ):
                    self.note_gap("started a process")
        except Exception:
            is_whole = False
        if not is_whole:
            self.note_gap(DISPLACED)

    def wake(self) -> None:
        if self.profile and self.is_on and self.ident() == self.thread:
            self.profile.wake()

    def sleep(self) -> None:
        if self.profile and self.is_on and self.ident() == self.thread:
            self.profile.sleep()

    def enter(self, key: object, credited: str) -> None:
        if self.is_on and key not in self.entered:
            if self.ident() == self.thread:
                self._settle()
                self.woken.add(key)
                self.wake()
            self.entered[key] = credited

    def leave(self, key: object) -> None:
        """What another thread entered stays open until the test file ends."""
        if self.is_on and key in self.woken and self.ident() == self.thread:
            self.woken.remove(key)
            self.sleep()
            self._settle()
            del self.entered[key]

    def switch(self, credited: str) -> None:
        """To a test file, or to `LOADING`. It ends any import whose frame a traceback has kept."""
        if self.is_on and self.entered != {"file": credited}:
            for key in list(self.woken):
                self.leave(key)
            self._settle()
            self.entered = {"file": credited}

    def _hook(self) -> Any:
        watched, heard = _WATCHED, self._heard

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in watched and self.is_on:
                try:
                    heard(event, arguments[0] if arguments else None)
                except Exception:
                    self.note_gap("could not be followed")

        return hook

    def _heard(self, event: str, subject: Any) -> None:
        frame: Any = self.frame(2)
        if event == "exec":
            is_import = frame.f_code.co_name in ("_call_with_frames_removed", "exec_module")
            if place := is_import and self.place(subject.co_filename):
                if any(name.startswith("pytest_") for name in subject.co_names):
                    self.on_hooks()
                frame.f_locals["sia import"] = mark = _Import(self)
                # What a test file runs as it is itself imported is its own.
                self.enter(mark.key, place if self.entered.get("file") == place else LOADING)
            return
        if event == "open":
            name = "" if isinstance(subject, int) else self.os.fspath(subject)
            subject = name.decode(errors="surrogateescape") if isinstance(name, bytes) else name
            if not subject.endswith(".py"):
                return
        while (
            package := str(frame.f_globals.get("__name__")).partition(".")[0]
        ) in _BETWEEN and frame.f_back:
            frame = frame.f_back
        if package in _ASIDE and (event == "open" or frame.f_globals["__name__"] != "_pytest.pytester"):
            return
        if event == "open":
            self._note(self.os.path.abspath(subject), _WHOLE)
        else:
            self.note_gap("connected to a server" if event == "socket.connect" else "started a process")

    def finish(self, tests: dict[str, set[str]], gap: str) -> None:
        """`tests` has each test file with the others whose credit it shares. `gap` holds for the whole run."""
        if not self.is_on or self.os.getpid() != self.pid:
            return
        self._settle()
        self.is_on = False
        self.source.stop()
        told = {
            test: {
                "ran": sorted({place for each in (test, *shared) for place in self.ran.get(each, ())}),
                "calls": list({pair for each in (test, *shared) for pair in self.calls.get(each, ())}),
                "gap": next(filter(None, map(self.gaps.get, (test, *sorted(shared), LOADING))), ""),
            }
            for test, shared in tests.items()
        }
        with self.file:
            self.file.write(
                self.encode({"tests": told, "loading": sorted(self.ran[LOADING]), "gap": gap}).encode()
            )
