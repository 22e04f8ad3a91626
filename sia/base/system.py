"""What differs between operating systems, each with a way round where it is missing. On the hot path.

Ending a process tree is in `process.py`, which runs as a script and so can import nothing of SIA.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` builds enums, which the hot path has no time for
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

IS_POSIX = os.name == "posix"


class Alarm:
    """Raises `failure` in a block that outlasts `seconds`. Windows has no alarm, so there the block runs on."""

    def __init__(self, seconds: int, failure: type[BaseException]) -> None:
        self._seconds, self._failure = seconds, failure

    def _ring(self, *_: object) -> None:
        raise self._failure

    def __enter__(self) -> None:
        if IS_POSIX:
            self._outer = _signal.signal(_signal.SIGALRM, self._ring), _signal.alarm(self._seconds)

    def __exit__(self, *_: object) -> None:
        if IS_POSIX:
            handler, left = self._outer
            _signal.alarm(left)
            _signal.signal(_signal.SIGALRM, handler)


def appending(path: str, mode: int) -> BinaryIO:
    """`path`, opened so that each write lands whole at its end. A link is refused where the system can."""
    extra = getattr(os, "O_NOFOLLOW", 0)
    return open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags | extra, mode))


def sync_folder(path: str) -> None:
    """Make a rename in it survive a power cut. Windows cannot open a folder."""
    if IS_POSIX:
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


_locked: set[int] = set()


def _drop_inherited_locks() -> None:
    """Otherwise a forked child would keep a lock alive after its holder was killed."""
    while _locked:
        os.close(_locked.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_drop_inherited_locks)


def lock_if_free(path: str) -> Callable[[], None] | None:
    """Take the `flock` that filelock takes, and give what releases it. None on Windows and on any hitch."""
    if not IS_POSIX:
        return None
    import fcntl

    try:
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
    except OSError:
        return None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Some holders remove the file as they release it, and a lock on a removed file excludes nobody.
        if os.path.isfile(path) and os.path.samestat(os.fstat(file), os.lstat(path)):
            _locked.add(file)
    except OSError:
        pass
    if file not in _locked:
        os.close(file)
        return None

    def release() -> None:
        if file in _locked:
            _locked.remove(file)
            try:
                fcntl.flock(file, fcntl.LOCK_UN)
            finally:
                os.close(file)

    return release


def has_input(seconds: float) -> bool:
    """Wait for stdin. Windows cannot wait on a pipe, so there the read itself waits."""
    import select

    return not IS_POSIX or bool(select.select([0], [], [], max(seconds, 0))[0])


def shares_stdin(pid: int) -> bool:
    """False where there is no /proc to ask."""
    try:
        return os.path.samestat(os.stat(f"/proc/{pid}/fd/0"), os.fstat(0))
    except OSError:
        return False


def restart_in_utf8() -> None:
    """File names and arguments must mean the same under every locale. On Windows they already do."""
    if IS_POSIX and sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def limit_memory(most: int) -> None:
    """Windows has no such limit, and macOS refuses it."""
    if sys.platform != "win32":
        import contextlib
        import resource

        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def is_root() -> bool:
    return sys.platform != "win32" and os.getuid() == 0


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
