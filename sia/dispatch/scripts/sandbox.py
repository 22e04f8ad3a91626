"""Isolation with bubblewrap: no network, and nothing writable but an empty /tmp.

A bench worker has a profile of its own, since it needs its network and its login.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sia.base import git, paths, process
from sia.base.text import shorten

# Services keep their sockets in these, and a read-only mount would not stop a connection to one.
_EMPTIED = ("/tmp", "/run")
# Root would otherwise keep the right to mount the project writable again.
_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_DISK = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_SCRATCH = ("--setenv", "TMPDIR", "/tmp", "--setenv", "XDG_CACHE_HOME", "/tmp/.cache")


def _installations() -> list[str]:
    """A program in a `bin` needs the libraries beside that folder."""
    folders = [os.path.normpath(each) for each in os.get_exec_path() if os.path.isabs(each)]
    return [*folders, *(os.path.dirname(each) for each in folders if os.path.basename(each) == "bin")]


def prefix(root: str, cwd: str, readable: Iterable[str]) -> list[str] | None:
    """What goes before a command to isolate it, or None without bubblewrap. `readable` stay in sight, wherever they are."""
    if not (program := shutil.which("bwrap")):
        return None
    emptied = [os.path.realpath(each) for each in _EMPTIED if os.path.isdir(each)]
    own = git.common_directory(root)
    top = root[: len(root) - len(git.prefix(root))] if own else root
    wanted = {os.path.realpath(each) for each in (top, own or root, *readable, *_installations())}
    hidden = {each for each in wanted if any(paths.relative(folder, each) for folder in emptied)} | {root}
    return [
        program,
        *_ISOLATION,
        *_DISK,
        *(word for folder in emptied for word in ("--tmpfs", folder)),
        *(word for path in sorted(hidden) for word in ("--ro-bind-try", path, path)),
        *_SCRATCH,
        *("--chdir", cwd, "--"),
    ]


def obstacle(root: str, cwd: str) -> str | None:
    """Why nothing can be isolated here. Containers and some kernels forbid what an installed bubblewrap needs."""
    if (words := prefix(root, cwd, ())) is None:
        return "bubblewrap is not installed"
    with tempfile.TemporaryDirectory(prefix="sia-exec-") as folder:
        said = Path(folder, "output")
        if process.run([*words, "/bin/sh", "-c", ":"], cwd, timeout=10, output_path=str(said)).exit_code == 0:
            return None
        reason = shorten(said.read_text("utf-8", "replace"), 200).rstrip(".")
    return f"bubblewrap does not work here ({reason or 'it gave no reason'})"
