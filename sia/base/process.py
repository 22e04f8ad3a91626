"""Running a command with a time limit, leaving nothing of it alive. A keeper, in `system/keeper.py`, sees to that."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec

from sia.base import system
from sia.base.system import keeper
from sia.base.system.keeper import CANNOT_START as CANNOT_START
from sia.base.system.keeper import Finished as Finished


class Keeper:
    """A process that waits for one command. Starting it ahead of need takes its start-up off the command's path."""

    def __init__(self) -> None:
        argv, pipe = [sys.executable, "-P", "-S", os.path.abspath(keeper.__file__)], subprocess.PIPE
        self._process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, start_new_session=True)
        self._mark = f"SIA_PROCESS_{os.urandom(8).hex().upper()}"
        self._started = time.monotonic()
        self.pid = self._process.pid

    def start(
        self,
        command: str | Sequence[str],
        cwd: str,
        *,
        timeout: float,
        env: Mapping[str, str] | None = None,
        output_path: str,
        error_path: str | None = None,
        result_path: str | None = None,
        max_output_bytes: int = 50_000_000,
        flood_bytes: int | None = None,
    ) -> None:
        """Run `command` (a string goes through the shell) with `env` as its whole environment.

        Stderr joins stdout unless it has an `error_path`. A stream that passes `flood_bytes` ends the command.
        `result_path` gets the `Finished` as JSON, for a caller that does not live to hear it.
        """
        for path in filter(None, (output_path, error_path)):
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
            # An unwritable path should fail here, in the caller's process, before anything runs.
            open(path, "wb").close()
        env, library, fault = os.environ if env is None else env, find_spec("psutil"), None
        cwd = system.working_folder(os.fspath(cwd))
        try:
            command = system.launching(command, cwd, env)
        except ValueError as cause:
            fault = str(cause)
        job = {
            "command": command,
            "fault": fault,
            "cwd": cwd,
            "env": {**env, self._mark: "1"},
            "mark": self._mark,
            "timeout": max(0.0, min(timeout, threading.TIMEOUT_MAX)),
            "outputs": [os.fspath(path) for path in (output_path, error_path) if path],
            "result": result_path,
            "limit": max_output_bytes,
            "flood": flood_bytes,
            "library": os.path.dirname(os.path.dirname(library.origin or "")) if library else "",
        }
        assert self._process.stdin
        self._started = time.monotonic()
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(job).encode() + b"\n")
            self._process.stdin.flush()

    def result(self) -> Finished:
        """Wait for the command. One thread may do so while another calls `stop`."""
        assert self._process.stdout
        if answer := self._process.stdout.readline():
            return Finished(*json.loads(answer))
        keeper.end(self._mark, None, adopted=False)
        return Finished(None, False, time.monotonic() - self._started, False)

    def stop(self) -> None:
        """Begin to end the command and all that it started."""
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def close(self) -> None:
        assert self._process.stdout
        self.stop()
        self._process.wait()
        self._process.stdout.close()


def run(
    command: str | Sequence[str],
    cwd: str,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    output_path: str,
    error_path: str | None = None,
    max_output_bytes: int = 50_000_000,
) -> Finished:
    """Start a command as `Keeper.start` does, and wait for it."""
    with exit_on_signals(), contextlib.closing(Keeper()) as kept:
        kept.start(
            command,
            cwd,
            timeout=timeout,
            env=env,
            output_path=output_path,
            error_path=error_path,
            max_output_bytes=max_output_bytes,
        )
        return kept.result()


@contextlib.contextmanager
def exit_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP leave as `SystemExit`, so callers get to end their commands and clean up."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    on_main = threading.current_thread() is threading.main_thread()
    taken = [
        n for n in keeper.signals("SIGTERM", "SIGHUP") if on_main and signal.getsignal(n) == signal.SIG_DFL
    ]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
