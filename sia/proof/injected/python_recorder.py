"""Notes which of the project's functions run for each test file. It runs in the project's Python, from 3.8.

From 3.12 it is a tool of `sys.monitoring`. Before that it is cProfile's profiler, which is written in C and leaves
the trace function to coverage.py and debuggers.
"""

from __future__ import annotations

import _lsprof
import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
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


class _Monitor:
    """Each function reports once and is then left alone, until the next `take`."""

    def __init__(self) -> None:
        self.tools = tools = sys.monitoring  # type: ignore[attr-defined,unused-ignore]
        self.id = next(each for each in (4, 3) if tools.get_tool(each) is None)
        self.seen: list[Any] = []
        note, disable = self.seen.append, tools.DISABLE

        def started(code: Any, *_: Any) -> Any:
            note(code)
            return disable

        tools.use_tool_id(self.id, "sia")
        for event in (tools.events.PY_START, tools.events.PY_RESUME):
            tools.register_callback(self.id, event, started)
        tools.set_events(self.id, tools.events.PY_START | tools.events.PY_RESUME)

    def _is_whole(self) -> bool:
        return bool(self.tools.get_tool(self.id) == "sia" and self.tools.get_events(self.id))

    def take(self) -> tuple[list[Any], bool]:
        taken = self.seen[:]
        del self.seen[: len(taken)]
        self.tools.restart_events()
        return taken, self._is_whole()

    def stop(self) -> None:
        if self._is_whole():
            self.tools.set_events(self.id, 0)
            self.tools.free_tool_id(self.id)


class _Profiler(_lsprof.Profiler):  # type: ignore[misc,unused-ignore]
    def __call__(self, *_: Any) -> None:
        """Python calls it once someone has put it back with `sys.setprofile`, and it then counts nothing."""
        _Profile.is_whole = False


class _Profile:
    """It slows all Python code, so it is awake only while the project's may run."""

    is_whole = True

    def __init__(self) -> None:
        self.own: Any = _Profiler(subcalls=False, builtins=False)
        self.threads: dict[_Profiler, threading.Thread] = {}
        self.seen: set[Any] = set()
        self.depth, self.thread = 0, threading.current_thread()

    def take_over(self, frame: Any, *_: Any) -> None:
        """From a profile function, in any thread."""
        self.seen.add(frame.f_code)
        if threading.current_thread() is self.thread:
            self.own.enable()
        else:
            profiler = _Profiler(subcalls=False, builtins=False)
            self.threads[profiler] = threading.current_thread()
            profiler.enable()

    def wake(self) -> None:
        self.depth += 1
        if self.depth == 1 and not sys.getprofile() and not getattr(threading, "_profile_hook", None):
            threading.setprofile(self.take_over)
            self.own.enable()

    def sleep(self) -> None:
        self.depth -= 1
        if not self.depth and not self.stop():
            _Profile.is_whole = False

    @contextlib.contextmanager
    def awake(self) -> Iterator[None]:
        self.wake()
        yield
        self.sleep()

    @contextlib.contextmanager
    def lent(self, borrower: object) -> Iterator[None]:
        """To a profile function that fills `seen`, until it calls `take_over`."""
        self.depth += 1
        yield
        self.depth -= 1
        if (
            sys.getprofile() not in (self.own, borrower)
            or getattr(threading, "_profile_hook", None) is not borrower
        ):
            _Profile.is_whole = False
        self.stop()

    def stop(self) -> bool:
        """Whether it was still in place."""
        has_threads = getattr(threading, "_profile_hook", None) == self.take_over
        if has_threads:
            threading.setprofile(None)  # type: ignore[arg-type,unused-ignore]
        current: Any = sys.getprofile()
        if current is not self.own:
            return False
        self.own.disable()
        return has_threads

    def take(self) -> tuple[list[Any], bool]:
        current: Any = sys.getprofile()
        if current is self.own:
            self.own.disable()
        seen, self.seen = self.seen, set()
        taken = [*seen.copy(), *(entry.code for entry in self.own.getstats())]
        self.own.clear()
        for profiler, thread in list(self.threads.items()):
            # A thread that lives on is credited to each test file that it outlives.
            frame, has_ended = sys._current_frames().get(thread.ident or 0), not thread.is_alive()
            taken += [entry.code for entry in profiler.getstats()]
            while frame and not has_ended:
                taken.append(frame.f_code)
                frame = frame.f_back
            # Disabling or freeing it switches off the profiler of the thread that does so.
            if has_ended and current in (None, self.own):
                profiler.disable()
                del self.threads[profiler]
        if current is self.own:
            self.own.enable()
        is_whole, _Profile.is_whole = _Profile.is_whole, True
        return taken, is_whole


class _Import:
    """Kept among the variables of the frame that imports a module, so it is freed when that import ends."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.key = recorder, object()

    def __del__(self) -> None:
        with contextlib.suppress(Exception):
            self.recorder.leave(self.key)


class Recorder:
    """What runs is credited to all who have entered and not left: test files, shared fixtures, or `LOADING`."""

    def __init__(self, root: str, folder: str, on_hooks: Callable[[], None]) -> None:
        """`on_hooks` is called before a module of the project that may define hooks of pytest is imported."""
        self.root, self.pid, self.thread = os.path.join(root, ""), os.getpid(), threading.get_ident()
        self.ran: dict[str, set[tuple[str, int]]] = {LOADING: set()}
        self.gaps: dict[str, str] = {}
        self.entered: dict[object, str] = {}
        self.places: dict[str, str] = {}
        self.woken: set[object] = set()
        self.is_on, self.on_hooks = True, on_hooks
        # Bound now, because tests patch these.
        self.encode, self.real, self.frame = json.JSONEncoder().encode, os.path.realpath, sys._getframe
        self.ident = threading.get_ident
        # While it is empty, it shows that a process has not told what it ran.
        self.file = open(os.path.join(folder, f"{os.urandom(6).hex()}.json"), "wb")  # noqa: SIM115
        for module in list(sys.modules.values()):
            with contextlib.suppress(Exception):
                self._note(object.__getattribute__(module, "__dict__")["__file__"], _WHOLE)
        self.profile = None if hasattr(sys, "monitoring") else _Profile()
        self.source = self.profile or _Monitor()
        sys.addaudithook(self._hook())

    def place(self, name: str) -> str:
        """The real path of a file of the project. Empty for any other."""
        if name not in self.places:
            real = "" if name.startswith("<") else self.real(name)
            is_own = real.startswith(self.root) and "-packages" not in real[len(self.root) :]
            is_python = real.startswith(sys.base_prefix + os.sep) and not self.root.startswith(
                sys.base_prefix
            )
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

    def _settle(self) -> None:
        try:
            taken, is_whole = self.source.take()
            for code in taken:
                self._note(
                    code.co_filename, _TOP_LEVEL if code.co_name == "<module>" else code.co_firstlineno
                )
                # Its ways of starting a process are not all audited.
                if code.co_name == "start" and code.co_filename.endswith(
                    f"multiprocessing{os.sep}process.py"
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
        if event == "open" and (isinstance(subject, int) or not os.fsdecode(subject).endswith(".py")):
            return
        while (
            package := str(frame.f_globals.get("__name__")).partition(".")[0]
        ) in _BETWEEN and frame.f_back:
            frame = frame.f_back
        if package in _ASIDE and (event == "open" or frame.f_globals["__name__"] != "_pytest.pytester"):
            return
        if event == "open":
            self._note(os.path.abspath(os.fsdecode(subject)), _WHOLE)
        else:
            self.note_gap("connected to a server" if event == "socket.connect" else "started a process")

    def finish(self, tests: dict[str, set[str]], gap: str) -> None:
        """`tests` has each test file with the others whose credit it shares. `gap` holds for the whole run."""
        if not self.is_on or os.getpid() != self.pid:
            return
        self._settle()
        self.is_on = False
        self.source.stop()
        told = {
            test: {
                "ran": sorted({place for each in (test, *shared) for place in self.ran.get(each, ())}),
                "gap": next(filter(None, map(self.gaps.get, (test, *sorted(shared), LOADING))), ""),
            }
            for test, shared in tests.items()
        }
        with self.file:
            self.file.write(
                self.encode({"tests": told, "loading": sorted(self.ran[LOADING]), "gap": gap}).encode()
            )
