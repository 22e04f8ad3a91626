"""What only Windows needs. The package imports it only there."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import TypeVar

    T = TypeVar("T")

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def open_to_append(path: str) -> int:
        """The C library seeks and then writes, so two writers can overwrite each other. This right only appends."""
        append_data, synchronize, read_attributes, share_all, open_always = 0x4, 0x100000, 0x80, 7, 4
        rights = append_data | synchronize | read_attributes
        handle = _winapi.CreateFile(path, rights, share_all, 0, open_always, 0, 0)
        return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)

    def has_input(seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        try:
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.002)
        except OSError:  # it is closed, or is no pipe, and the read will tell which
            pass
        return True

    def make_junction(target: str, path: str) -> None:
        try:
            _winapi.CreateJunction(os.path.abspath(target), os.path.abspath(path))
        except OSError:
            if os.path.isdir(path):  # its folder is made first, and stays when the rest fails
                os.rmdir(path)
            raise


def start_alarm(seconds: int, ring: Callable[..., None]) -> Callable[[], None]:
    """Have the main thread call `ring`, as a signal would. Gives what calls that off."""
    running, is_due = _thread.allocate_lock(), []
    running.acquire()

    def wait() -> None:
        if not running.acquire(timeout=seconds):
            is_due.append(True)
            _thread.interrupt_main(_signal.SIGABRT)

    def handle(*arguments: object) -> None:
        if is_due:
            ring()
        elif callable(outer):
            outer(*arguments)

    def stop() -> None:
        running.release()
        _signal.signal(_signal.SIGABRT, outer)

    outer = _signal.signal(_signal.SIGABRT, handle)
    _thread.start_new_thread(wait, ())
    return stop


def patiently(action: Callable[[], T], path: str, seconds: float, *, replaces: bool) -> T:
    deadline, pause, was_read_only = time.monotonic() + seconds, 0.001, False
    while True:
        try:
            return action()
        except PermissionError:
            is_file = os.path.isfile(path) and not os.path.islink(path)
            if time.monotonic() > deadline or (os.path.isdir(path) and not replaces):
                if was_read_only and is_file:
                    os.chmod(path, stat.S_IREAD)
                raise
            if replaces and is_file and not os.access(path, os.W_OK):
                os.chmod(path, stat.S_IWRITE)
                was_read_only = True
        time.sleep(pause)
        pause = min(pause * 2, 0.05)


def native_path(path: str) -> str:
    """The usual spelling of what Windows, or Git Bash, takes this for."""
    path = path.replace("/", "\\")
    if path[:8].upper() in ("\\\\?\\UNC\\", "\\\\.\\UNC\\"):
        path = "\\\\" + path[8:]
    elif path[:4] in ("\\\\?\\", "\\\\.\\") and path[5:6] == ":":
        path = path[4:]
    elif path[:1] == "\\" and path[1:2].isalpha() and path[2:3] in "\\" and not os.path.isdir(path[:2]):
        path = f"{path[1]}:\\{path[3:]}"
    drive, rest = os.path.splitdrive(path)
    # `a.py.`, `a.py ` and the stream `a.py::$DATA` are all a.py.
    parts = (part.partition(":")[0].rstrip(". ") or part for part in rest.split("\\"))
    return (drive.upper() if drive[1:2] == ":" else drive) + "\\".join(parts)


def on_its_drive(path: str) -> str:
    for drive in (f"{letter}:\\" for letter in "ZYXWVUTSRQPONMLKJIHGFEDC"):
        share = os.path.isdir(drive) and os.path.join(os.path.realpath(drive), "").lower()
        if share and os.path.join(path, "").lower().startswith(share):
            return drive + path[len(share) :]
    return path


_DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}


def is_device(path: str) -> bool:
    """Windows 11 takes `con.py` for a file, so one with an ending is left to the system."""
    name = os.path.basename(path).upper()
    return name in _DEVICES or (name[:3] in ("COM", "LPT") and len(name) == 4 and name[3] in "123456789")


def _is_stand_in(path: str) -> bool:
    """A `python` that only opens the Store, or a `bash` that starts Linux."""
    folder = os.path.dirname(path)
    above, name = os.path.basename(folder).lower(), os.path.basename(path).lower()
    if name == "bash.exe":
        return above in ("system32", "windowsapps")
    if name.startswith("python") and above == "windowsapps":
        return not any(each.startswith("PythonSoftwareFoundation.") for each in os.listdir(folder))
    return False


def _candidates(name: str, path: str) -> Iterator[str]:
    known = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    endings = [""] if os.path.splitext(name)[1].lower() in filter(None, known) else filter(None, known)
    names = [name + ending for ending in endings]
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, path.replace('"', "").split(";"))
    yield from (os.path.join(folder, each) for folder in folders for each in names)
    if name in ("bash", "sh") and (git := find_program("git", path)):
        yield os.path.join(os.path.dirname(os.path.dirname(git)), "bin", f"{name}.exe")


def find_program(name: str, path: str) -> str | None:
    # An alias of the Store's cannot be followed, so `isfile` would not see it.
    found = (each for each in _candidates(name, path) if os.path.lexists(each) and not os.path.isdir(each))
    return next((each for each in found if not _is_stand_in(each)), None)


def _behind_shim(shim: str, path: str) -> list[str] | None:
    """What a batch file that npm, pnpm or Yarn wrote for a package's program would start."""
    import re

    try:
        with open(shim, encoding="utf-8", errors="replace") as file:
            source = file.read(10_000)
    except OSError:
        return None
    found = re.search(r'(?:^|"%_prog%"|\bnode) *"%(?:dp0%|~dp0)\\([^"%]+)" +%\*', source, re.MULTILINE)
    if found is None or "NODE_PATH" in source:
        return None
    target = os.path.normpath(os.path.join(os.path.dirname(shim), found[1]))
    if target.lower().endswith(".exe"):
        return [target]
    node = "node.exe" in source and find_program("node.exe", f"{os.path.dirname(shim)};{path}")
    return [node, target] if node else None


def launching(command: str | Sequence[str], cwd: str, env: Mapping[str, str]) -> str | list[str]:
    from sia.base.system import cmd

    if not isinstance(command, str):
        name, *arguments = command
        path = next((value for key, value in env.items() if key.upper() == "PATH"), "")
        program = find_program(os.path.join(cwd, name) if os.path.dirname(name) else name, path)
        if program is None:
            raise ValueError(f"there is no program {name}")
        if not program.lower().endswith((".cmd", ".bat")):
            return [program, *arguments]
        if behind := _behind_shim(program, path):
            return [*behind, *arguments]
        command = " ".join(map(cmd.quote, [os.path.normpath(program), *arguments]))
    elif "\n" in (command := command.strip()):
        raise ValueError("cmd.exe would run only its first line. Join the lines with &&")
    if cwd.startswith(("\\\\", "//")):
        raise ValueError(f"cmd.exe cannot work in {cwd}. Give the share a drive letter")
    shell = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32", "cmd.exe")
    # The switches keep the user's registry from running a script first, or from giving `!` a meaning.
    return f'"{shell}" /d /e:on /v:off /s /c "{cmd.with_backslashes(command)}"'


def decode_line(line: bytes) -> str:
    """Programs write to a pipe in UTF-8 or the ANSI code page, and cmd.exe in the console's."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        # These are common letters in the console's code pages, and rare signs in the others.
        is_console = any(0x81 <= byte <= 0x8D and byte != 0x85 for byte in line)
        return line.decode("oem" if is_console else "mbcs", "replace")
