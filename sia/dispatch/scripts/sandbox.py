"""Isolation by bubblewrap, or by `sandbox-exec` on macOS: no network, and nothing writable but a scratch folder.

A bench worker has a profile of its own, since it needs its network and its login.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sia.base import git, paths, process, system
from sia.base.text import shorten

# Services keep their sockets in these, and a read-only mount would not stop a connection to one.
_EMPTIED = ("/tmp", "/run")
# Root would otherwise keep the right to mount the project writable again.
_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_DISK = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_SCRATCH = ("--setenv", "TMPDIR", "/tmp", "--setenv", "XDG_CACHE_HOME", "/tmp/.cache")
# A later line outranks an earlier one. Opening a program or an address would start something outside the sandbox.
_PROFILE = """(version 1)
(allow default)
(deny network* file-write* lsopen appleevent-send job-creation)
(allow file-write* (subpath (param "SCRATCH")) (literal "/dev/null") (subpath "/dev/fd"))"""
_ABSENT = {"posix": "bubblewrap is not installed", "windows": "SIA has no sandbox for Windows"}


def _installations() -> list[str]:
    """A program in a `bin` needs the libraries beside that folder."""
    folders = [os.path.normpath(each) for each in os.get_exec_path() if os.path.isabs(each)]
    return [*folders, *(os.path.dirname(each) for each in folders if os.path.basename(each) == "bin")]


def _bubblewrap(root: str, cwd: str, readable: Iterable[str]) -> list[str] | None:
    if not (program := shutil.which("bwrap")):
        return None
    emptied = [paths.real(each) for each in _EMPTIED if os.path.isdir(each)]
    own = git.common_directory(root)
    top = root[: len(root) - len(git.prefix(root))] if own else root
    wanted = {paths.real(each) for each in (top, own or root, *readable, *_installations())}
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


def _seatbelt(scratch: str) -> list[str] | None:
    if not (program := shutil.which("sandbox-exec")):
        return None
    scratch = paths.real(scratch)
    places = (f"TMPDIR={scratch}", f"XDG_CACHE_HOME={scratch}/.cache")
    return [program, "-D", f"SCRATCH={scratch}", "-p", _PROFILE, "/usr/bin/env", *places]


def prefix(root: str, cwd: str, scratch: str, readable: Iterable[str] = ()) -> list[str] | None:
    """What goes before a command to isolate it, or None with no program for that. `readable` stay in sight."""
    return _bubblewrap(root, cwd, (scratch, *readable)) or _seatbelt(scratch)


def obstacle(root: str, cwd: str) -> str | None:
    """Why nothing can be isolated here. Containers, kernels and outer sandboxes may forbid it, so it is tried."""
    with tempfile.TemporaryDirectory(prefix="sia-exec-") as folder:
        scratch, said, outside = (Path(folder, name) for name in ("scratch", "output", "outside"))
        scratch.mkdir()
        if (words := prefix(root, cwd, str(scratch))) is None:
            return _ABSENT[system.NAME]
        trying = [*words, "/bin/sh", "-c", 'echo > "$0"; exit 0', str(outside)]
        if process.run(trying, cwd, timeout=10, output_path=str(said)).exit_code != 0:
            reason = shorten(said.read_text("utf-8", "replace"), 200).rstrip(".") or "it gave no reason"
        elif outside.exists():
            reason = "it let a write through"
        else:
            return None
    return f"{os.path.basename(words[0])} does not work here ({reason})"
