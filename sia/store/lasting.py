"""What must outlive `git clean -fdx` and `git worktree remove`, and so lies in git's common directory. On the hot path.

Without git, or while a sandbox keeps git's directory read-only, it is written to `.sia/local`. So readers look in both.
"""

from __future__ import annotations

import os

from sia.base import files, git
from sia.base.hashes import digest
from sia.store import json_files, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

NOTES, IMAGES, STEPS, WORK = FOLDERS = "notes", "images", "steps", "work"
# Each checkout has its own of these. The worktrees of a clone share the others.
_OF_CHECKOUT = (STEPS, WORK)
# In `.sia/local`: where in the repository the project was, so that a move of its folder is seen.
WAS_AT = "was-at"
_MAIN, _LINKED = "main", "worktree-"


def home_at(common: str, prefix: str) -> str:
    return os.path.join(common, "sia", "projects", digest(prefix, 16))


def is_writable(home: str) -> bool:
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
    except OSError:
        return False
    return os.access(home, os.W_OK)


def _names(folder: str) -> list[str]:
    try:
        return [] if os.path.islink(folder) else sorted(os.listdir(folder))
    except OSError:
        return []


def within(*folders: str) -> list[str]:
    return [os.path.join(folder, name) for folder in folders for name in _names(folder)]


class Lasting:
    def __init__(self, root: str) -> None:
        self.root, self.local = root, os.path.join(root, layout.FOLDER, "local")
        own, self.common = git.directory(root), git.common_directory(root)
        self.prefix = git.prefix(root) if self.common else ""
        self.home = self.common and home_at(self.common, self.prefix)
        self._checkout = _MAIN if own == self.common else _LINKED + os.path.basename(own or "")

    def in_git(self, folder: str) -> str | None:
        if self.home and folder in _OF_CHECKOUT:
            return os.path.join(self.home, folder, self._checkout)
        return self.home and os.path.join(self.home, folder)

    def to_read(self, folder: str) -> list[str]:
        """What was written later comes last."""
        return [*filter(None, [self.in_git(folder)]), os.path.join(self.local, folder)]

    def find(self, folder: str, name: str) -> str:
        """The file's latest version, which need not exist."""
        places = [os.path.join(each, name) for each in self.to_read(folder)]
        return places[-1] if os.path.lexists(places[-1]) else places[0]

    def to_write(self, folder: str) -> str:
        """Once a folder is in `.sia/local` it is written there until it is moved, which keeps its order."""
        *usual, place = self.to_read(folder)
        if self.home and not os.path.lexists(place) and is_writable(self.home):
            place = usual[0]
        else:
            layout.make_ignored(self.local)
        if os.path.islink(place):
            raise OSError(f"{place} is a symbolic link")
        os.makedirs(place, mode=0o700, exist_ok=True)
        return place

    def load(self, folder: str, name: str) -> dict[str, Any]:
        """One that is missing, damaged or edited reads as empty."""
        return json_files.load_sealed(self.find(folder, name)) or {}

    def save(self, folder: str, name: str, value: Mapping[str, object]) -> None:
        """An empty value removes the file, or hides one that cannot be removed now."""
        place = os.path.join(self.to_write(folder), name)
        if not value:
            files.remove(place)
        if value or os.path.exists(self.find(folder, name)):
            files.write(place, json_files.dump_sealed(value), os.path.dirname(place), durable=False)

    def of_every_checkout(self, folder: str) -> list[str]:
        shared = within(os.path.join(self.home, folder)) if self.home else []
        return [*shared, os.path.join(self.local, folder)]

    def of_removed_worktrees(self, folder: str) -> list[str]:
        linked = _names(os.path.join(self.common, "worktrees")) if self.common else []
        present = {_MAIN, self._checkout, *(_LINKED + name for name in linked)}
        return [each for each in self.of_every_checkout(folder)[:-1] if os.path.basename(each) not in present]

    def strays(self) -> list[str]:
        """The folders in `.sia/local` that belong in git's directory."""
        names = FOLDERS if self.home else ()
        return [name for name in names if os.path.isdir(os.path.join(self.local, name))]

    def was_at(self) -> str | None:
        try:
            with open(os.path.join(self.local, WAS_AT), "rb") as file:
                return os.fsdecode(file.read())
        except OSError:
            return None

    def is_unsettled(self) -> bool:
        """Whether there is something for `relocation` to do, and it can be done."""
        is_due = self.home and (self.was_at() != self.prefix or self.strays())
        return bool(is_due) and is_writable(self.home or "")
