"""Bringing what lasts to its place: out of `.sia/local`, and after the project's folder has moved in its repository."""

from __future__ import annotations

import os

from sia.base import files, git
from sia.base.errors import StoreFault
from sia.store import lasting, layout
from sia.store.lock import Lock

_PATIENCE_SECONDS = 2


def _bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _move(source: str, target: str) -> None:
    """It is safe to repeat, and works from one volume to another."""
    is_joined = source.endswith(".jsonl") and os.path.exists(target)
    try:
        if not is_joined:
            return files.move(source, target)
    except OSError:
        pass
    earlier, data, status = _bytes(target) if is_joined else b"", _bytes(source), os.stat(source)
    joined, times = (
        earlier if earlier.endswith(data) else earlier + data,
        (status.st_atime_ns, status.st_mtime_ns),
    )
    files.write(target, joined, finish=lambda temporary: os.utime(temporary, ns=times))
    return os.remove(source)


def _empty(root: str, source: str, target: str) -> None:
    os.makedirs(target, mode=0o700, exist_ok=True)
    for place in lasting.within(source):
        if os.path.isfile(place) and not os.path.islink(place):
            _move(place, os.path.join(target, os.path.basename(place)))
        else:
            layout.set_aside(root, place)
    os.rmdir(source)


def _follow(kept: lasting.Lasting, was_at: str) -> None:
    """A worktree that still has the project in its old place keeps its own copy."""
    import shutil

    assert kept.common and kept.home
    old, up = lasting.home_at(kept.common, was_at), [os.pardir] * kept.prefix.count("/")
    if os.path.isdir(old):
        shutil.copytree(old, kept.home, dirs_exist_ok=True)
        places = (
            os.path.normpath(os.path.join(each, *up, was_at)) for each in (kept.root, *git.twins(kept.root))
        )
        if not any(map(layout.holds_store, places)):
            shutil.rmtree(old)


def _settle(kept: lasting.Lasting) -> list[str]:
    if (was_at := kept.was_at()) not in (None, kept.prefix):
        _follow(kept, was_at or "")
    for name in (strays := kept.strays()):
        _empty(kept.root, os.path.join(kept.local, name), kept.in_git(name) or "")
    _note_place(kept)
    return strays


def _note_place(kept: lasting.Lasting) -> None:
    place = os.path.join(kept.local, lasting.WAS_AT)
    files.write(place, kept.prefix, os.path.join(kept.local, "tmp"), durable=False)


def settle(kept: lasting.Lasting) -> list[str]:
    """Names the folders that it moved. What cannot be moved now is still read where it is."""
    lock = Lock(os.path.join(kept.local, "moving.lock"))
    lock.timeout = _PATIENCE_SECONDS
    try:
        layout.make_ignored(kept.local)
        if kept.was_at() is None and not kept.strays():
            _note_place(kept)
            return []
        with lock:
            return _settle(kept)
    except (OSError, StoreFault):
        return []
