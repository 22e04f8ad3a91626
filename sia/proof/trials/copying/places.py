"""Where copies are kept between runs: in the user's own temporary folder, each held by one process at a time."""

import contextlib
import itertools
import json
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from sia.proof.trials.copying.mirror import Written, children, remove

_MOST_KEPT, _KEPT_SECONDS = 6, 3 * 24 * 3600
_PROJECT, _WRITTEN = "project", "written.json"


def _home(top: str) -> str:
    with tempfile.TemporaryFile() as file:
        user = os.fstat(file.fileno()).st_uid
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


def _lock(place: str) -> filelock.BaseFileLock:
    """The system gives it up when its process dies."""
    return filelock.FileLock(f"{place}.lock", timeout=0)


def _project(place: str) -> str:
    try:
        return os.fsdecode(Path(place, _PROJECT).read_bytes())
    except OSError:
        return ""


def _kept(home: str) -> dict[str, float]:
    """When each was last used. Never, if its project is gone."""
    used = {}
    for child in children(home):
        with contextlib.suppress(OSError):
            if child.is_dir(follow_symlinks=False):
                used[child.path] = child.stat().st_mtime if os.path.isdir(_project(child.path)) else 0
    return used


def _sweep(home: str) -> None:
    used = _kept(home)
    for rank, place in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if rank >= _MOST_KEPT or used[place] < time.time() - _KEPT_SECONDS:
            with contextlib.suppress(OSError), _lock(place):
                remove(place)


def _candidates(home: str, root: str) -> Iterator[str]:
    yield from sorted(place for place in _kept(home) if _project(place) == root)
    numbered = (os.path.join(home, str(number)) for number in itertools.count())
    yield from (place for place in numbered if not os.path.lexists(place))


@contextlib.contextmanager
def taken(root: str, top: str) -> Iterator[str]:
    """The same folder for a project each time that it is free, since build caches go by path."""
    home = _home(top)
    with contextlib.ExitStack() as stack:
        for place in _candidates(home, root):
            with contextlib.suppress(filelock.Timeout):
                stack.enter_context(_lock(place))
                break
        if _project(place) != root:
            remove(place)
            os.mkdir(place)
            Path(place, _PROJECT).write_bytes(os.fsencode(root))
        os.utime(place)
        _sweep(home)
        yield place


def recall(place: str) -> Written:
    try:
        held = json.loads(Path(place, _WRITTEN).read_bytes())
        return {name: (origin, look) for name, (origin, look) in held.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def remember(place: str, written: Written) -> None:
    with contextlib.suppress(OSError):
        Path(place, _WRITTEN).write_bytes(json.dumps(written).encode())
