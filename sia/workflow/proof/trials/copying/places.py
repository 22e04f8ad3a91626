"""Where copies are kept between runs: in the user's own temporary folder, each held by one process at a time."""

import contextlib
import json
import os
import stat
import sys
import tempfile
import time
from collections.abc import Iterator

from sia.base.hashes import digest
from sia.base.text import try_read
from sia.workflow.proof.trials.copying.mirror import Written, children, remove

_MOST_KEPT, _KEPT_SECONDS = 6, 3 * 24 * 3600
_LOCK, _PROJECT, _WRITTEN = "lock", "project", "written.json"


def _home(top: str) -> str:
    user = os.getuid() if hasattr(os, "getuid") else 0
    for parent in (tempfile.gettempdir(), "/tmp", os.path.expanduser("~/.cache")):
        home = os.path.join(os.path.realpath(parent), f"sia-copies-{user}")
        if not home.startswith(os.path.join(top, "")):
            with contextlib.suppress(OSError):
                os.makedirs(home, 0o700, exist_ok=True)
                status = os.lstat(home)
                if stat.S_ISDIR(status.st_mode) and status.st_uid == user:
                    os.chmod(home, 0o700)
                    return home
    raise OSError("there is no private temporary folder outside the project")


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _hold(place: str) -> int | None:
    """A lock that the system gives up when its process dies. None when another has it."""
    path = os.path.join(place, _LOCK)
    try:
        held = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return None
    with contextlib.suppress(BlockingIOError, PermissionError, FileNotFoundError):
        _lock(held)
        # A sweep may have removed the file after it was opened.
        if os.path.samestat(os.fstat(held), os.stat(path)):
            return held
    os.close(held)
    return None


def _sweep(home: str) -> None:
    """Drop the copies of projects that are gone, and those used least lately."""
    used = {}
    for child in children(home):
        with contextlib.suppress(OSError):
            is_there = os.path.isdir(try_read(os.path.join(child.path, _PROJECT)) or "")
            used[child.path] = child.stat().st_mtime if is_there else 0
    for rank, place in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        with contextlib.suppress(OSError):
            is_spent = rank >= _MOST_KEPT or used[place] < time.time() - _KEPT_SECONDS
            if is_spent and (held := _hold(place)) is not None:
                try:
                    for child in children(place):
                        if child.name != _LOCK:
                            remove(child.path)
                    os.remove(os.path.join(place, _LOCK))
                    os.rmdir(place)
                finally:
                    os.close(held)


@contextlib.contextmanager
def taken(root: str, top: str) -> Iterator[str]:
    """The same folder for a project each time that it is free, since build caches go by path."""
    home = _home(top)
    for number in range(100):
        place = os.path.join(home, digest(f"{number} {root!a}", 10))
        with contextlib.suppress(FileExistsError):
            os.mkdir(place)
        if (held := _hold(place)) is not None:
            break
    else:
        raise OSError(f"no folder in {home} can be locked")
    try:
        with open(os.path.join(place, _PROJECT), "wb") as file:
            file.write(os.fsencode(root))
        os.utime(place)
        _sweep(home)
        yield place
    finally:
        os.close(held)


def recall(place: str) -> Written:
    try:
        with open(os.path.join(place, _WRITTEN), "rb") as file:
            return {name: (origin, look) for name, (origin, look) in json.load(file).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def remember(place: str, written: Written) -> None:
    with contextlib.suppress(OSError), open(os.path.join(place, _WRITTEN), "w", encoding="ascii") as file:
        file.write(json.dumps(written))
