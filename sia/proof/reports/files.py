"""Finding the project file behind a name that a runner printed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sia.base import git
from sia.base.text import try_read
from sia.code import roles

_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}
_INSTALLED = re.compile(r"\b(?:node_modules|(?:site|dist)-packages)[/\\]|^(?:node:|<)")
_BUILT = {"build", "dist", "target", "vendor"}


def folders(root: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder of the project with its file names, without hidden folders and installed packages."""
    for folder, inner, names in os.walk(root):
        if folder != root and ("pyvenv.cfg" in names or "CACHEDIR.TAG" in names or "conda-meta" in inner):
            inner.clear()
            continue
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in _NOT_SOURCE)
        inner[:] = [name for name in inner if not git.is_worktree(os.path.join(folder, name))]
        yield folder, names


class Files:
    """The project's files by name. `command` settles ties, since it often names the folder that ran."""

    def __init__(self, root: str, command: str = "") -> None:
        self.root = os.path.realpath(root)
        self.words = [word.removeprefix("./").rstrip("/") for word in re.findall(r"[\w./-]+", command)]
        self._texts: dict[str, str] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for folder, names in folders(self.root):
            prefix = folder[len(self.root) :].replace(os.sep, "/").lstrip("/")
            for name in names:
                index.setdefault(name, []).append(f"{prefix}/{name}" if prefix else name)
        return index

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def every(self) -> list[str]:
        return [path for paths in self._by_name.values() for path in paths]

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = try_read(os.path.join(self.root, path)) or ""
        return self._texts[path]

    def find(self, path: str, holding: str = "") -> str | None:
        """The one file that is `path` or ends with it. Of several, the one that has the word `holding`."""
        if (path, holding) not in self._found:
            self._found[path, holding] = self._find(path.replace("\\", "/"), holding)
        return self._found[path, holding]

    def own(self, path: str) -> str | None:
        """The project's own file that a stack frame names, and not a library's."""
        if _INSTALLED.search(path):
            return None
        file = self.find(path)
        return None if file is None or file.startswith("vendor/") else file

    def is_test(self, file: str) -> bool:
        return roles.role(file, is_code=True) == roles.TEST

    def _find(self, path: str, holding: str) -> str | None:
        if "\0" in path:
            return None
        if os.path.isabs(path):
            return self._inside(path)
        path = path.removeprefix("./")
        found = [file for file in self.named(path.rpartition("/")[2]) if f"/{file}".endswith(f"/{path}")]
        if len(found) > 1 and holding:
            word = re.compile(rf"\b{re.escape(holding)}\b")
            found = [file for file in found if word.search(self.text(file))] or found
        for choice in (
            found,
            [file for file in found if any(f"{word}/{path}" == file for word in self.words)],
            [file for file in found if file == path],
            [file for file in found if any(file.startswith(f"{word}/") for word in self.words)],
            [file for file in found if _BUILT.isdisjoint(file.split("/"))],
        ):
            if len(choice) == 1:
                return choice[0]
        return None

    def _inside(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        lead = os.path.join(self.root, "")
        for full in (os.path.normpath(path), os.path.join(os.path.realpath(folder), name)):
            if full.startswith(lead) and os.path.isfile(full):
                return full[len(lead) :].replace(os.sep, "/")
        return None

    def module(self, parts: Sequence[str]) -> tuple[str | None, list[str]]:
        """The Python file that a dotted name starts with, and the classes that follow it."""
        if parts and parts[0] == "__main__" and len(parts) > 1:
            scripts = {self.find(word) for word in self.words if word.endswith(".py")}
            owners = [file for file in scripts if file and f"class {parts[1]}" in self.text(file)]
            return (owners[0] if len(owners) == 1 else None), list(parts[1:])
        for cut in range(min(len(parts), 32), 0, -1):
            stem, inner = "/".join(parts[:cut]), list(parts[cut:])
            first = inner[0] if inner else ""
            file = self.find(f"{stem}.py", first)
            if not file and first[:1].isupper():
                file = self.find(f"{stem}/__init__.py", first)
            if file:
                return file, inner
        return None, list(parts[-1:])
