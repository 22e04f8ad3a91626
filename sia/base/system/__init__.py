"""What differs between operating systems, each with a way round where it is missing. On the hot path.

The syntax of checks is in `check_shell.py`, and ending a process tree in `keeper.py`.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` builds enums, which the hot path has no time for
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import BinaryIO, Literal, TextIO, TypeVar

    T = TypeVar("T")

IS_POSIX = os.name == "posix"
# The key of a table whose data differs by system, such as the names in a host's settings.
NAME: Literal["posix", "windows"] = "posix" if IS_POSIX else "windows"
# How far the time that a file is stamped with may run behind the system's clock.
FILE_CLOCK_LAG_NS = 4_000_000 if IS_POSIX else 20_000_000
PYTHON_NAMES = ("python3", "python", "py") if IS_POSIX else ("python", "py", "python3")
# What a host's terminal tool runs here, unless its user has chosen another shell.
TERMINAL_SHELL: Literal["posix", "powershell"] = "posix" if IS_POSIX else "powershell"
# Windows allows a command line 32,767 characters, and quoting can double them.
LONGEST_ARGUMENT = 30_000 if IS_POSIX else 15_000
# On every disk. Elsewhere it depends on the disk, which `spelling.py` asks.
NAMES_FOLD_CASE = not IS_POSIX
# Whether a file that starts with `#!` is a program.
RUNS_SCRIPTS = IS_POSIX
# On Windows SO_REUSEADDR would let another program take the port as well.
MAY_REUSE_ADDRESS = IS_POSIX
# The codec in which the system's older programs read text, even when it is UTF-8.
CODE_PAGE = None if IS_POSIX else "mbcs"
if not IS_POSIX:
    from sia.base.system import windows


class Alarm:
    """Raises `failure` in a block that outlasts `seconds`. On Windows a wait in the system is not cut short."""

    def __init__(self, seconds: int, failure: type[BaseException]) -> None:
        self._seconds, self._failure = seconds, failure

    def _ring(self, *_: object) -> None:
        raise self._failure

    def __enter__(self) -> None:
        if IS_POSIX:
            self._outer = _signal.signal(_signal.SIGALRM, self._ring), _signal.alarm(self._seconds)
        else:
            self._stop = windows.start_alarm(self._seconds, self._ring)

    def __exit__(self, *_: object) -> None:
        if IS_POSIX:
            handler, left = self._outer
            _signal.alarm(left)
            _signal.signal(_signal.SIGALRM, handler)
        else:
            self._stop()


def appending(path: str, mode: int) -> BinaryIO:
    """`path`, opened so that each write lands whole at its end. A link is refused where the system can."""
    if sys.platform == "win32":
        return open(windows.open_to_append(path), "wb", buffering=0)
    return open(
        path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, mode)
    )


def patiently(action: Callable[[], T], path: str, *, replaces: bool = True) -> T:
    """Windows will not replace or remove a file that is read-only, or open in any process, such as a virus scanner.

    Nor can a file be opened in the instant in which it is replaced.
    """
    return (
        action() if IS_POSIX else windows.patiently(action, path, 3 if replaces else 0.1, replaces=replaces)
    )


def changed_at(status: os.stat_result) -> int:
    """In nanoseconds. On Windows `st_ctime` is when the file was made."""
    return status.st_ctime_ns if IS_POSIX else max(status.st_ctime_ns, status.st_mtime_ns)


def file_signature(status: os.stat_result) -> str:
    # On Windows `stat` and `fstat` need not mean the same by the last.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns if IS_POSIX else 0}"


_JUNCTION = 0xA0000003


def is_junction(entry: os.DirEntry[str] | str) -> bool:
    """Windows's other link to a folder, which npm and pnpm make. Python takes it for a plain folder."""
    if IS_POSIX:
        return False
    try:
        status = os.lstat(entry) if isinstance(entry, str) else entry.stat(follow_symlinks=False)
    except OSError:
        return False
    return getattr(status, "st_reparse_tag", 0) == _JUNCTION


def link_target(path: str) -> str:
    return native_path(os.readlink(path))


def link(target: str, path: str) -> bool:
    """False where no link can be made. On Windows a symbolic link takes a privilege, and a junction a local folder."""
    if sys.platform != "win32":
        os.symlink(target, path)
        return True
    reached = os.path.join(os.path.dirname(path), target)
    try:  # noqa: SIM105 - contextlib is not on the hot path
        os.symlink(target, path, target_is_directory=os.path.isdir(reached))
    except OSError:
        pass
    if not os.path.lexists(path) and os.path.isdir(reached):
        try:
            windows.make_junction(reached, path)
        except OSError:
            return False
    return os.path.lexists(path)


def native_path(path: str) -> str:
    """Without the other spellings that Windows has for it, such as `/c/a`, `\\\\?\\C:\\a` and `a.`."""
    return path if IS_POSIX else windows.native_path(path)


def path_in_text(path: str) -> list[str]:
    """How a command, a script or a manifest may write it. Where two are alike, the last is meant."""
    if IS_POSIX:
        return [path.replace(" ", "\\ "), path]
    return [path.replace("\\", "/"), path.replace("\\", "\\\\"), path]


def is_device(path: str) -> bool:
    """Whether it is a name such as NUL, which on Windows is no file in any folder."""
    return not IS_POSIX and windows.is_device(path)


def find_program(name: str, path: str | None = None) -> str | None:
    """Never from the working directory, where Windows looks first and a clone may have put one."""
    if IS_POSIX:
        import shutil

        return shutil.which(name, path=path)
    return windows.find_program(name, os.environ.get("PATH", "") if path is None else path)


def program_to_start(name: str) -> str | None:
    """What `Popen` takes for it. It is looked up only where `Popen` would try the working directory."""
    return name if IS_POSIX else find_program(name)


def working_folder(path: str) -> str:
    """Following links turns a mapped drive into the name of its share, in which cmd.exe cannot work."""
    return path if IS_POSIX or not path.startswith("\\\\") else windows.on_its_drive(path)


def launching(command: str | Sequence[str], cwd: str, env: Mapping[str, str]) -> str | list[str]:
    """What `Popen` takes, with no `shell`, to run a shell's line or a program. ValueError says why it cannot be run."""
    if IS_POSIX:
        return ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    return windows.launching(command, cwd, env)


def quote(word: str) -> str:
    """As one argument of a check."""
    from sia.base.system.check_shell import SHELL

    return SHELL.quote(word)


def split(line: str) -> list[str]:
    """The arguments that `quote` wrote, or that a person typed on this system."""
    from sia.base.system.check_shell import SHELL

    return SHELL.split(line)


def quote_for_terminal(argument: str) -> str:
    """`argument` as it must be typed in a shell. On Windows that may be cmd.exe, PowerShell or Git Bash."""
    plain = "._-/:@+=," if IS_POSIX else "._-/:+="
    if argument and all(char.isalnum() or char in plain for char in argument):
        return argument
    # All three read double quotes alike, unless one of these is inside. cmd.exe knows no other quotes.
    if not IS_POSIX and not any(sign in f"{argument}\0" for sign in (*'"$`“”„', "\\\\", "\\\0")):
        return f'"{argument}"'
    return "'" + argument.replace("'", "'\\''") + "'"


def decode_output(data: bytes) -> str:
    """What a program printed."""
    if IS_POSIX:
        return data.decode("utf-8", "replace")
    return "\n".join(map(windows.decode_line, data.split(b"\n")))


def is_terminal(stream: TextIO | None) -> bool:
    """Windows says so of NUL too, which is what a script is given."""
    if stream is None or not stream.isatty():
        return False
    return IS_POSIX or "Console" in type(getattr(stream.buffer, "raw", stream.buffer)).__name__


def is_closed_pipe(cause: OSError) -> bool:
    """Windows calls a write to one an invalid argument."""
    return isinstance(cause, BrokenPipeError) or (not IS_POSIX and cause.errno == 22)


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
    if sys.platform == "win32":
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


def start_unwatched(command: Sequence[str]) -> None:
    """It outlives this process, and holds none of its streams, for which a host would wait."""
    import subprocess

    nowhere, detached = subprocess.DEVNULL, getattr(subprocess, "DETACHED_PROCESS", 0)
    started = subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True, creationflags=detached
    )
    started.returncode = 0  # or Python warns that nobody waited


def has_input(seconds: float) -> bool:
    """Wait for stdin."""
    if sys.platform == "win32":
        return windows.has_input(seconds)
    import select

    return bool(select.select([0], [], [], max(seconds, 0))[0])


def was_typed() -> bool:
    """Whether a shell's prompt started this process in the foreground. What a script starts leads no group."""
    if sys.platform == "win32":
        return False
    try:
        return os.tcgetpgrp(0) == os.getpid()
    except OSError:
        return False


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
