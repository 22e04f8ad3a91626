"""The process under which a command runs. It is started as a script, so it can import nothing of SIA.

It adopts the command's orphans, so its descendants are exactly what must be ended, however many runs SIA has
going. It also holds a pipe from SIA, so it ends the tree even when SIA is killed outright.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

if TYPE_CHECKING:
    import psutil

CANNOT_START = 127

_GRACE_SECONDS = 1.0
_GIVE_UP_SECONDS = 5.0
_TAIL_BYTES = 4_000_000
_CUT = b"\n[... %d bytes of output left out ...]\n"
_CUT_BYTES = len(_CUT % 10**15)
_PR_SET_CHILD_SUBREAPER = 36
_JOB_PROCESSES, _JOB_LIMITS, _KILL_ON_JOB_CLOSE = 3, 9, 0x2000


class Finished(NamedTuple):
    """`exit_code` is None when the command was ended for it, and negative when a signal killed it."""

    exit_code: int | None
    timed_out: bool
    seconds: float
    truncated: bool
    flooded: bool = False


def signals(*names: str) -> list[int]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


class _Output:
    """Writes the head of a stream as it comes and its tail at the end, within `limit` bytes."""

    def __init__(self, file: BinaryIO, limit: int) -> None:
        self.file = file
        self.tail_limit = min(limit // 2, _TAIL_BYTES)
        self.room = limit - self.tail_limit
        self.tail = bytearray()
        self.beyond_head = self.seen = 0
        self.flooded = False
        self.lock = threading.Lock()

    def pump(self, source: int, flood: int | None, wake: threading.Event) -> None:
        while chunk := os.read(source, 65536):
            # A full disk must not stop the reading, or the command would block on its next write.
            with self.lock, contextlib.suppress(OSError, ValueError):
                head, rest = chunk[: self.room], chunk[self.room :]
                self.room -= len(head)
                self.beyond_head += len(rest)
                self.tail += rest
                del self.tail[: max(0, len(self.tail) - self.tail_limit)]
                self.file.write(head)
            self.seen += len(chunk)
            if flood is not None and self.seen > flood and not wake.is_set():
                self.flooded = True
                wake.set()

    def finish(self) -> bool:
        """Write the tail, and say whether anything was left out."""
        with self.lock, contextlib.suppress(OSError):
            if self.beyond_head > self.tail_limit:
                del self.tail[:_CUT_BYTES]
                self.tail[:0] = (_CUT % (self.beyond_head - len(self.tail)))[: self.tail_limit]
            self.file.write(self.tail)
        return self.beyond_head > self.tail_limit


def _keep(job: dict[str, Any], files: list[BinaryIO], adopted: bool) -> Finished:
    wake, members = threading.Event(), _join_job()
    for number in signals("SIGINT", "SIGTERM", "SIGHUP"):
        signal.signal(number, lambda *_: threading.Thread(target=wake.set).start())
    sources, sinks = zip(*(os.pipe() for _ in files), strict=True)
    started = time.monotonic()
    try:
        if job["fault"]:
            raise ValueError(job["fault"])
        child = subprocess.Popen(
            job["command"],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.DEVNULL,
            stdout=sinks[0],
            stderr=sinks[-1],
            start_new_session=True,
        )
    except (OSError, ValueError, IndexError) as cause:
        files[-1].write(f"Cannot start the command: {cause}\n".encode("utf-8", "replace"))
        return Finished(CANNOT_START, False, 0.0, False)
    for sink in sinks:
        os.close(sink)
    outputs = [_Output(file, job["limit"]) for file in files]
    pumps = [
        _in_background(output.pump, source, job["flood"], wake)
        for output, source in zip(outputs, sources, strict=True)
    ]
    reaper = _in_background(_reap, child, wake)
    _in_background(_await_caller, wake)

    timed_out = not wake.wait(job["timeout"])
    exit_code, seconds = None if timed_out else child.returncode, time.monotonic() - started
    if exit_code is not None:
        # A filter such as `> >(tee log)` outlives the shell by a moment.
        reaper.join(0.2)
    if members:
        _end_members(members)
    elif reaper.is_alive() or not adopted:
        end(job["mark"], child.pid, adopted)
    for pump in pumps:
        pump.join(_GRACE_SECONDS)
    cut = [output.finish() for output in outputs]
    return Finished(exit_code, timed_out, seconds, any(cut), any(output.flooded for output in outputs))


def _in_background(target: Any, *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def _await_caller(wake: threading.Event) -> None:
    os.read(0, 1)
    wake.set()


def _reap(child: subprocess.Popen[bytes], wake: threading.Event) -> None:
    """Wait for the command, then for every adopted orphan."""
    if sys.platform == "win32":
        child.wait()
        wake.set()
        return
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == child.pid and child.returncode is None:
                child.returncode = os.waitstatus_to_exitcode(status)
                wake.set()


def _adopt_orphans() -> bool:
    if sys.platform != "linux":
        return False
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def _join_job() -> Callable[[], list[int]] | None:
    """On Windows a job holds all that the keeper starts, and ends it if the keeper dies. Gives what lists it."""
    if sys.platform != "win32":
        return None
    import ctypes
    import struct

    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job, own = ctypes.c_void_p(kernel.CreateJobObjectW(None, None)), ctypes.c_void_p(-1)
    limits = struct.pack("16xI124x", _KILL_ON_JOB_CLOSE)
    is_limited = kernel.SetInformationJobObject(job, _JOB_LIMITS, limits, len(limits))
    if not is_limited or not kernel.AssignProcessToJobObject(job, own):
        return None

    def members() -> list[int]:
        listed = (ctypes.c_uint64 * 4096)()
        kernel.QueryInformationJobObject(job, _JOB_PROCESSES, listed, ctypes.sizeof(listed), None)
        return [pid for pid in listed[1 : 1 + (listed[0] >> 32)] if pid != os.getpid()]

    return members


def _end_members(members: Callable[[], list[int]]) -> None:
    """Until none is left, since a process holds its folder and its files until it is quite gone."""
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while (alive := members()) and time.monotonic() < deadline:
        for pid in alive:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGTERM)
        time.sleep(0.01)


def end(mark: str, leader: int | None, adopted: bool) -> None:
    """Ask the tree to stop, then kill it. It is listed afresh each round, since it may still be forking."""
    import psutil

    started = time.monotonic()
    seen: set[psutil.Process] = set()
    while (waited := time.monotonic() - started) < _GIVE_UP_SECONDS:
        found = psutil.Process().children(recursive=True) if adopted else _marked(mark, leader)
        alive = [process for process in {*found, *seen} if _is_alive(process)]
        # An adopted zombie may have forked since the listing; it is gone from the next one.
        if not alive and not (adopted and found):
            return
        for process in alive:
            with contextlib.suppress(psutil.Error):
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process not in seen:
                    process.terminate()
        seen.update(alive)
        time.sleep(0.01)


def _marked(mark: str, leader: int | None) -> list[psutil.Process]:
    """With no adoption: the command's session, whatever inherited its mark, and their children."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            session = os.getsid(process.pid) if hasattr(os, "getsid") and process.pid else -1
            if session == leader or mark in process.environ():
                found += [process, *process.children(recursive=True)]
    return found


def _is_alive(process: psutil.Process) -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _keeper() -> None:
    adopted = _adopt_orphans()
    if not (asked := sys.stdin.buffer.readline()).endswith(b"\n"):
        os._exit(0)
    job = json.loads(asked)
    sys.path.append(job["library"])
    with contextlib.ExitStack() as stack:
        files: list[BinaryIO] = [
            stack.enter_context(open(path, "wb", buffering=0)) for path in job["outputs"]
        ]
        answer = json.dumps(_keep(job, files, adopted)).encode() + b"\n"
    if job["result"]:
        with contextlib.suppress(OSError), open(job["result"], "wb") as file:
            file.write(answer)
    with contextlib.suppress(OSError):
        os.write(1, answer)
    os._exit(0)


if __name__ == "__main__":
    _keeper()
