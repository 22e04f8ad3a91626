"""Project-relative paths: one spelling, with `/`, that cannot leave the project."""

from __future__ import annotations

import os
import unicodedata

from sia.base import spelling, system
from sia.base.errors import Refusal

PROSE = (".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc")
_OWN_FOLDERS = {".sia": "SIA", ".git": "git"}


def relative(root: str, path: str) -> str | None:
    """An absolute `path` as seen from `root` ("" for the root itself), or None when it is outside."""
    if path == root:
        return ""
    prefix = root.rstrip(os.sep) + os.sep
    if not path.startswith(prefix):
        return None
    return spelling.composed(root, path[len(prefix) :].replace(os.sep, "/"))


def real(path: str) -> str:
    """`path` with its links followed, as far as the system lets them be, and spelled as its disk spells it."""
    try:
        return spelling.on_disk(os.path.realpath(system.native_path(path)))  # noqa: TID251
    except (OSError, ValueError):
        return os.path.normpath(path)


def resolve(root: str, given: str, base: str | None = None) -> str | None:
    """Where `given` really leads within `root`, after `..` and symlinks. None when it leads outside."""
    given = system.native_path(given)
    if system.is_device(given):
        return None
    path = os.path.join(base or root, given)
    if "\\" in given and not os.path.lexists(path):
        path = os.path.join(base or root, given.replace("\\", "/"))
    return relative(root, real(path))


def starts_here(given: str) -> bool:
    """Whether a path that would start at the project's root says that it starts at the working directory."""
    return given.startswith(("./", "../"))


def folded(path: str) -> str:
    """The form in which two paths are the same file on Windows or macOS."""
    parts = unicodedata.normalize("NFC", path).casefold().split("/")
    return "/".join(part.rstrip(". ") or part for part in parts)


def contains(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def overlap(first: str, second: str) -> bool:
    first, second = folded(first), folded(second)
    return contains(first, second) or contains(second, first)


def names(name: str, path: str) -> bool:
    """Whether a document that says `name` may mean `path`. It can be a folder, and can leave out leading ones."""
    return f"/{folded(name).strip('/')}/" in f"/{folded(path)}/"


def keeper(path: str) -> str | None:
    """The tool whose own file this is, if any."""
    return next((_OWN_FOLDERS[part] for part in folded(path).split("/") if part in _OWN_FOLDERS), None)


def within(root: str, given: str, base: str | None = None) -> str:
    """The project-relative form of `given`, refused unless it is one of the project's own files."""
    if not given.strip() or "\0" in given:
        raise Refusal.of("bad-input", f"{given!r} is not a path.", "Give a path inside the project.")
    if system.is_device(system.native_path(given)):
        raise Refusal.of("bad-input", f"On Windows, {given} is a device and no file.", "Use another name.")
    path = resolve(root, given, base)
    if path is None:
        fix = "Keep the file itself inside the project; a link to it is not enough."
        raise Refusal.of("outside-project", f"{given} leads outside the project {root}.", fix, given)
    if tool := keeper(path):
        fix = "Name a file of the project instead."
        raise Refusal.of("reserved-path", f"{given} is one of {tool}'s own files.", fix, given)
    return path


quoted = system.quote_for_terminal
