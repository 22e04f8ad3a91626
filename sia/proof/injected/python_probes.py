"""Tells `python_recorder` which functions started, and which called them. It runs in the project's Python, from 3.8.

From 3.12 it is a tool of `sys.monitoring`. Before that it is cProfile's profiler, which is written in C and leaves
the trace function to coverage.py and debuggers.
"""

from __future__ import annotations

import _lsprof
import builtins
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from threading import setprofile as set_thread_profile
from types import FunctionType, SimpleNamespace
from typing import Any

# A test may patch anything, and must not meet the recorder in its mock. So all that runs during a test uses copies.
_BUILTINS = globals()["__builtins__"] = dict(vars(builtins))
# After so many calls for one test file, a function's callers are no longer looked up.
_MOST_CALLS = 5_000


def _copy(module: Any) -> Any:
    """Its functions see the copy too."""
    copy = SimpleNamespace(**{**vars(module), "__builtins__": _BUILTINS})
    for name, each in vars(module).items():
        if isinstance(each, FunctionType) and each.__globals__ is vars(module):
            own = FunctionType(each.__code__, vars(copy), name, each.__defaults__, each.__closure__)
            own.__kwdefaults__ = each.__kwdefaults__
            setattr(copy, name, own)
    return copy


own_os, _sys, _threading = _copy(os), _copy(sys), _copy(threading)
own_os.path = _copy(os.path)
own_os.path.os, own_os.path.stat = own_os, _copy(own_os.path.stat)


class _Monitor:
    """A function that is not the project's reports once and is then left alone, until the next `take`."""

    def __init__(self, place: Callable[[str], str]) -> None:
        self.tools = tools = _copy(_sys.monitoring)
        self.id = next(each for each in (4, 3) if tools.get_tool(each) is None)
        self.seen: list[Any] = []
        self.counts: dict[int, int] = {}
        self.calls: dict[tuple[int, int], tuple[Any, Any]] = {}
        note, counts, calls, disable = self.seen.append, self.counts, self.calls, tools.DISABLE
        ident, thread, frame_at = threading.get_ident, threading.get_ident(), sys._getframe

        def started(code: Any, *_: Any) -> Any:
            key = id(code)
            count = counts.get(key, 0)
            if not count:
                note(code)
                if not place(code.co_filename):
                    return disable
            if count >= _MOST_CALLS or ident() != thread:
                calls[0, key] = None, code
                return disable
            counts[key] = count + 1
            frame = frame_at(1).f_back
            while frame and not place(frame.f_code.co_filename):
                frame = frame.f_back
            if frame:
                calls[id(frame.f_code), key] = frame.f_code, code
            return None

        tools.use_tool_id(self.id, "sia")
        for event in (tools.events.PY_START, tools.events.PY_RESUME):
            tools.register_callback(self.id, event, started)
        tools.set_events(self.id, tools.events.PY_START | tools.events.PY_RESUME)

    def _is_whole(self) -> bool:
        return bool(self.tools.get_tool(self.id) == "sia" and self.tools.get_events(self.id))

    def take(self) -> tuple[list[Any], list[tuple[Any, Any]], bool]:
        """The code that started, each caller with what it called, and whether that is all. None stands for any code."""
        self.counts.clear()
        taken = self.seen[:]
        del self.seen[: len(taken)]
        calls = [self.calls.pop(key) for key in list(self.calls)]
        self.tools.restart_events()
        return taken, calls, self._is_whole()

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

    def __init__(self, place: Callable[[str], str]) -> None:
        self.place = place
        self.own: Any = _Profiler(subcalls=True, builtins=False)
        self.threads: dict[_Profiler, threading.Thread] = {}
        self.seen: set[Any] = set()
        self.first_in_threads: list[Any] = []
        self.depth, self.thread = 0, _threading.current_thread()

    def take_over(self, frame: Any, *_: Any) -> None:
        """From a profile function, in any thread."""
        self.seen.add(frame.f_code)
        if _threading.current_thread() is self.thread:
            self.own.enable()
        else:
            self.first_in_threads.append(frame.f_code)
            profiler = _Profiler(subcalls=False, builtins=False)
            self.threads[profiler] = _threading.current_thread()
            profiler.enable()

    def wake(self) -> None:
        self.depth += 1
        if self.depth == 1 and not _sys.getprofile() and not getattr(threading, "_profile_hook", None):
            set_thread_profile(self.take_over)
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
            _sys.getprofile() not in (self.own, borrower)
            or getattr(threading, "_profile_hook", None) is not borrower
        ):
            _Profile.is_whole = False
        self.stop()

    def stop(self) -> bool:
        """Whether it was still in place."""
        has_threads = getattr(threading, "_profile_hook", None) == self.take_over
        if has_threads:
            set_thread_profile(None)  # type: ignore[arg-type,unused-ignore]
        current: Any = _sys.getprofile()
        if current is not self.own:
            return False
        self.own.disable()
        return has_threads

    def take(self) -> tuple[list[Any], list[tuple[Any, Any]], bool]:
        current: Any = _sys.getprofile()
        if current is self.own:
            self.own.disable()
        seen, self.seen = self.seen, set()
        entries, unfinished = self.own.getstats(), list(seen.copy())
        taken = [*unfinished, *(entry.code for entry in entries)]
        self.own.clear()
        # The profiler does not know what is called by a function that began before it was enabled.
        frame = _sys._getframe()
        while frame:
            unfinished.append(frame.f_code)
            frame = frame.f_back
        calls = [*self._calls(entries), *((code, None) for code in unfinished)]
        in_threads = [self.first_in_threads.pop() for _ in self.first_in_threads[:]]
        for profiler, thread in list(self.threads.items()):
            # A thread that lives on is credited to each test file that it outlives.
            frame, has_ended = _sys._current_frames().get(thread.ident or 0), not thread.is_alive()
            in_threads += [entry.code for entry in profiler.getstats()]
            while frame and not has_ended:
                in_threads.append(frame.f_code)
                frame = frame.f_back
            # Disabling or freeing it switches off the profiler of the thread that does so.
            if has_ended and current in (None, self.own):
                profiler.disable()
                del self.threads[profiler]
        if current is self.own:
            self.own.enable()
        is_whole, _Profile.is_whole = _Profile.is_whole, True
        return taken + in_threads, calls + [(None, code) for code in in_threads], is_whole

    def _calls(self, entries: list[Any]) -> Iterator[tuple[Any, Any]]:
        """Between the project's functions, through any others."""
        called = {id(entry.code): [each.code for each in entry.calls or ()] for entry in entries}
        for caller in (entry.code for entry in entries if self.place(entry.code.co_filename)):
            waiting, met = list(called[id(caller)]), set()
            for code in waiting:
                if id(code) not in met:
                    met.add(id(code))
                    if self.place(code.co_filename):
                        yield caller, code
                    else:
                        waiting += called.get(id(code), ())


def probe(place: Callable[[str], str]) -> _Monitor | _Profile:
    """`place` is empty for a file that is not the project's."""
    return _Monitor(place) if hasattr(sys, "monitoring") else _Profile(place)
