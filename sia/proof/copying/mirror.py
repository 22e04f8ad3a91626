"""Making a folder mirror a tree, by writing only what differs, and leading paths from the one to the other.

No link in the folder is followed.
"""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sia.base import files, paths, system
from sia.base.hashes import digest

# Some file systems and build tools tell time in steps as long as this.
TICK_NS = 2_000_000_000
_BINARY = getattr(os, "O_BINARY", 0)
_ONE_READ_BYTES = 1 << 20


class File(NamedTuple):
    source: str
    status: os.stat_result
    # What a build may have made must never look newer than a swapped source.
    is_ignored: bool = False


class Text(NamedTuple):
    content: bytes
    mode: int = 0o644


class Link(NamedTuple):
    target: str


class Folder(NamedTuple):
    pass


Entry = File | Text | Link | Folder
Entries = dict[str, Entry]
# For each file written: what it was made from, and how it then looked.
Written = dict[str, tuple[str, str]]


def parents(names: Iterable[str]) -> set[str]:
    """Every folder above these, with "" for the top."""
    found = {""}
    for name in names:
        while (name := name.rpartition("/")[0]) not in found:
            found.add(name)
    return found


def children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def _look(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_mode}"


def _origin(entry: File | Text) -> str:
    if isinstance(entry, File):
        return _look(entry.status)
    return f"{entry.mode} {digest(entry.content)}"


def _fill(path: str, content: bytes, mode: int) -> None:
    """With bare descriptors, since this is most of what laying out a large project waits for."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
        if stat.S_IMODE(os.fstat(descriptor).st_mode) != mode:
            os.chmod(path, mode)
    finally:
        os.close(descriptor)


def _link(target: str, path: str) -> None:
    """Where the system allows no link, a copy stands in for it."""
    if system.link(target, path):
        return
    reached = os.path.join(os.path.dirname(path), target)
    if os.path.isdir(reached):
        if paths.relative(paths.real(reached), paths.real(path)) is None:
            shutil.copytree(reached, path, ignore_dangling_symlinks=True)
    elif os.path.isfile(reached):
        shutil.copy2(reached, path)


def write(path: str, entry: Entry, now: int | None = None) -> None:
    """Nothing may be at `path`. A file keeps its time, unless it is source and `now` is given."""
    if isinstance(entry, Link):
        _link(entry.target, path)
    elif isinstance(entry, Text):
        _fill(path, entry.content, entry.mode)
        if now:
            os.utime(path, ns=(now, now))
    elif isinstance(entry, File):
        mode, moment = stat.S_IMODE(entry.status.st_mode), entry.status.st_mtime_ns
        if entry.status.st_size > _ONE_READ_BYTES:
            shutil.copy(entry.source, path)
        else:
            with open(entry.source, "rb", buffering=0) as file:
                _fill(path, file.readall(), mode)
        moment = min(moment, time.time_ns() - TICK_NS) if entry.is_ignored else now or moment
        os.utime(path, ns=(moment, moment))
    else:
        os.mkdir(path)


class Mirror:
    def __init__(self, top: str, written: Written) -> None:
        self.top, self.written = top, written
        # The copies that stand in for links to outside, which no overlay changes.
        self._stand_ins: Entries = {}

    def sync(self, wanted: Mapping[str, Entry], spared: Iterable[str] = ()) -> None:
        """What is rewritten is dated now, so that a build sees it. `spared` folders stay as they are."""
        now = time.time_ns() if os.path.isdir(self.top) else None
        empty = {name for name, entry in wanted.items() if isinstance(entry, Folder)}
        folders, right = parents(wanted) | empty, set[str]()
        if now:
            self._prune("", wanted, folders, set(spared), right)
        for name in sorted(folders - right):
            os.makedirs(os.path.join(self.top, name), exist_ok=True)
        self.written = {name: held for name, held in self.written.items() if name in right}
        missing = [name for name in wanted if name not in right and name not in folders]
        # Links come last, since on Windows one can be made only to what is there.
        for name in sorted(missing, key=lambda name: isinstance(wanted[name], Link)):
            self._write(name, wanted[name], now)

    def _write(self, name: str, entry: Entry, now: int | None) -> None:
        path = f"{self.top}/{name}"
        try:
            write(path, entry, now)
        except FileExistsError:
            # The disk ignores case, and a file was renamed only in that. The later entry is the overlay's.
            os.remove(path)
            write(path, entry, now)
        except (FileNotFoundError, PermissionError) as cause:
            # A test in the project could not read it either.
            if isinstance(entry, File) and cause.filename == entry.source:
                return
            raise
        if isinstance(entry, File | Text):
            self.written[name] = _origin(entry), _look(os.lstat(path))
        self._stand_ins.pop(name, None)
        if not isinstance(entry, Link) or not os.path.isabs(entry.target) or files.is_link(path):
            return
        if paths.relative(self.top, entry.target) is None:
            self._stand_ins[name] = entry

    def _prune(
        self, folder: str, wanted: Mapping[str, Entry], folders: set[str], spared: set[str], right: set[str]
    ) -> None:
        for child in children(f"{self.top}/{folder}"):
            name = folder + child.name
            if name in self._stand_ins and self._stand_ins[name] == wanted.get(name) and name not in folders:
                right.add(name)
            elif not child.is_dir(follow_symlinks=False) or system.is_junction(child):
                if name not in folders and self._is_right(name, child, wanted.get(name)):
                    right.add(name)
                else:
                    files.remove(child.path)
            elif name in folders:
                if child.stat().st_mode & 0o700 != 0o700:
                    os.chmod(child.path, 0o755)
                right.add(name)
                self._prune(name + "/", wanted, folders, spared, right)
            elif name in wanted or name not in spared:
                files.remove_tree(child.path)

    def _is_right(self, name: str, child: os.DirEntry[str], entry: Entry | None) -> bool:
        if isinstance(entry, File | Text):
            return self.written.get(name) == (_origin(entry), _look(os.lstat(child.path)))
        if isinstance(entry, Link) and files.is_link(child):
            return system.link_target(child.path) == system.native_path(entry.target)
        return False


# A copy has none of these, so a program in one is run where it is.
NOT_COPIED = (".sia", ".tox", ".nox")
_BEFORE = r"(?:(?<![\w./~$})-])|(?<=file://)|(?<=file:///)(?=[A-Za-z]:)|(?<=\s-[A-Za-z])|(?<=:-))"
_AFTER = rf"(?![\w.+@~-]|(?:/|\\+)(?:{'|'.join(map(re.escape, NOT_COPIED))})[/\\])"


def _folded(text: str) -> str:
    return text.lower() if system.NAMES_FOLD_CASE else text


def mentions(text: str, path: str) -> bool:
    return any(_folded(each) in _folded(text) for each in system.path_in_text(path))


class Route(NamedTuple):
    """Both are absolute, with links followed."""

    real: str
    copy: str
    # Python environments outside the tree, each with the stand-in that the copy has for it.
    environments: tuple[tuple[str, str], ...] = ()

    def path(self, path: str) -> str | None:
        """Where an absolute path is in the copy. None when it is outside the tree."""
        if paths.relative(self.copy, path) is not None:
            return path
        for spelling in (os.path.normpath(path), paths.real(path)):
            if (name := paths.relative(self.real, spelling)) is not None:
                return os.path.normpath(os.path.join(self.copy, name))
        return None

    def text(self, text: str) -> str:
        """With each mention of the tree replaced, also by the name under which the shell entered it."""
        led = dict.fromkeys((self.copy, self.real, *self._aliases()), self.copy) | dict(self.environments)
        led = {
            _folded(each): to
            for old, new in led.items()
            for each, to in zip(system.path_in_text(old), system.path_in_text(new), strict=True)
        }
        if not any(old in _folded(text) for old in led):
            return text
        names = "|".join(map(re.escape, sorted(led, key=len, reverse=True)))
        pattern = f"{_BEFORE}(?{'i' if system.NAMES_FOLD_CASE else ''}:{names}){_AFTER}"
        return re.sub(pattern, lambda found: led.get(_folded(found[0]), found[0]), text)

    def content(self, content: bytes) -> bytes:
        return self.text(content.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")

    def link(self, path: str) -> Link:
        """The link at `path` in the tree, as the copy must have it."""
        target = system.link_target(path)
        if os.path.isabs(target):
            return Link(self.path(target) or target)
        reached = os.path.normpath(os.path.join(os.path.dirname(path), target))
        way = os.path.relpath(os.path.dirname(path), self.real)
        leaves = os.path.normpath(os.path.join(way, target)).split(os.sep)[0] == os.pardir
        return Link((self.path(reached) or reached) if leaves else target)

    def _aliases(self) -> list[str]:
        folder = os.environ.get("PWD", "")
        while os.path.isabs(folder) and folder != os.path.dirname(folder):
            if folder != self.real and paths.real(folder) == self.real:
                return [folder]
            folder = os.path.dirname(folder)
        return []
