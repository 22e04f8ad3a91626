"""The skills on disk, whoever wrote them. SIA changes only files that are still as it wrote them."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Iterable
from typing import Literal

from typing_extensions import TypedDict

from sia.base import files, git, paths, text
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes import skill_log
from sia.store import layout
from sia.store.store import Store


class InstalledSkill(TypedDict):
    """A skill in one of the hosts' folders. It is `managed` when SIA wrote it."""

    name: str
    description: str
    files: list[str]
    managed: bool


State = Literal["absent", "ours", "edited", "foreign"]


def folder_of(path: str) -> str:
    """The folder of the skill that a file belongs to, as in `.claude/skills/NAME`."""
    return "/".join(path.split("/")[:3])


def require_writable(root: str, path: str) -> None:
    """Asked of every file before the first is written, so that a refusal leaves nothing behind."""
    folder = os.path.dirname(os.path.join(root, paths.within(root, path)))
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
        shown = paths.relative(root, folder) or "."
        message = f"{path} cannot be written, because {shown} is not a writable folder."
        raise Refusal.of("skill-blocked", message, f"Move {shown} away, or correct its permissions.", path)


def left_alone(path: str) -> Finding:
    fix = "To have SIA manage it again, put your edits in the skill's body, delete the file and run `sia skill write`."
    return warning("skill-edited", f"{path} was edited by hand, so it was left alone.", fix, path)


class Copies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._hashes = skill_log.hashes(store)

    def real(self, path: str) -> str | None:
        """Where a skill's file is. None for any other path, since a cloned log could name whatever it liked."""
        parts, found = path.split("/"), paths.resolve(self._store.root, path)
        is_skills = len(parts) > 3 and parts[0].startswith(".") and parts[1] == "skills" and ".." not in parts
        return (
            os.path.join(self._store.root, found) if is_skills and found and not paths.keeper(found) else None
        )

    def read(self, path: str) -> str | None:
        real = self.real(path)
        return text.try_read(real) if real else None

    def state(self, path: str) -> State:
        if not os.path.lexists(os.path.join(self._store.root, path)):
            return "absent"
        # One host's folder is often a link to another's.
        inner, real = path.split("/", 2)[-1], self.real(path)
        twins = [other for other in self._hashes if other.endswith(f"/{inner}") and self.real(other) == real]
        known = {held for other in twins for held in self._hashes[other]}
        content = self.read(path)
        if content is not None and not known.isdisjoint(
            map(digest, (content, content.replace("\n", "\r\n")))
        ):
            return "ours"
        return "edited" if known else "foreign"

    def edited(self, candidates: Iterable[str]) -> list[str]:
        return [path for path in candidates if self.state(path) == "edited"]

    def write(self, path: str, content: str) -> None:
        """A file that was converted to CRLF stays so."""
        real = self.real(path)
        assert real is not None
        with contextlib.suppress(FileNotFoundError), open(real, "rb") as file:
            if b"\r\n" in file.read():
                content = content.replace("\n", "\r\n")
        layout.make_ignored(self._store.path("local"))
        files.write(real, content, self._store.path("local", "tmp"))

    def remove(self, candidates: Iterable[str]) -> list[str]:
        """Remove those that are unedited, and then the skill's folders if nothing else is in them."""
        ours = {path: real for path in candidates if self.state(path) == "ours" and (real := self.real(path))}
        for real in ours.values():
            files.remove(real)
        folders = {folder for path in ours for folder in (os.path.dirname(path), folder_of(path))}
        for folder in sorted(folders, reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(os.path.join(self._store.root, folder))
        return list(ours)


def installed_pages(root: str) -> dict[str, list[str]]:
    """The SKILL.md files of each skill, by its name. Every host keeps them in `.HOST/skills/NAME/`."""
    found: dict[str, list[str]] = {}
    matches = sorted(path.replace(os.sep, "/") for path in glob.glob(".*/skills/*/SKILL.md", root_dir=root))
    for path in git.outside_worktrees(root, matches):
        found.setdefault(path.split("/")[2], []).append(path)
    return found


def described(page: str) -> str:
    """The description in a SKILL.md, on one line."""
    import yaml

    first, _, rest = page.partition("\n")
    head = rest.partition("\n---")[0] if first.rstrip() == "---" else ""
    try:
        fields = yaml.load(head, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Hosts accept a bare colon in a description, which YAML does not.
        fields = dict(line.partition(":")[::2] for line in head.split("\n"))
    found = fields.get("description") if isinstance(fields, dict) else None
    return " ".join(found.split()) if isinstance(found, str) else ""


def _description(root: str, path: str) -> str:
    page = text.try_read(os.path.join(root, path)) if paths.resolve(root, path) else None
    return redact(described(page or "")[:1024])


def installed_skills(store: Store) -> list[InstalledSkill]:
    managed = {skill["name"] for skill in skill_log.active(store)}
    return [
        {
            "name": name,
            "description": _description(store.root, files[0]),
            "files": files,
            "managed": name in managed,
        }
        for name, files in sorted(installed_pages(store.root).items())
    ]
