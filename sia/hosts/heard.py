"""Which hosts have ever called a hook in this checkout. On the hot path, where it costs one `stat`."""

from __future__ import annotations

import os

from sia.store import layout


def _mark(root: str, host: str) -> str:
    return os.path.join(root, layout.FOLDER, "local", f"heard-from-{host}")


def is_heard(root: str, host: str) -> bool:
    return os.path.lexists(_mark(root, host))


def note(root: str, host: str) -> None:
    """Call it with the store open, which has made sure that its folders are no links."""
    if not is_heard(root, host):
        try:
            layout.make_ignored(os.path.dirname(_mark(root, host)))
            os.close(os.open(_mark(root, host), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError:
            return
