"""When each host last called a hook in this checkout. On the hot path, where it costs a `stat` and a `utime`."""

from __future__ import annotations

import os
import stat

from sia.store import layout


def _mark(root: str, host: str) -> str:
    return os.path.join(root, layout.FOLDER, "local", f"heard-from-{host}")


def last(root: str, host: str) -> float | None:
    try:
        return os.lstat(_mark(root, host)).st_mtime
    except OSError:
        return None


def note(root: str, host: str) -> None:
    """Call it with the store open, which has made sure that its folders are no links."""
    mark = _mark(root, host)
    try:
        if not stat.S_ISLNK(os.lstat(mark).st_mode):
            os.utime(mark)
    except OSError:
        try:
            layout.make_ignored(os.path.dirname(mark))
            os.close(os.open(mark, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError:
            return
