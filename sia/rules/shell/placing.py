"""Where a copy, a move or an unpacked archive lands, which depends on what is on the disk."""

from __future__ import annotations

import os

from sia.rules.shell import marks
from sia.rules.shell.shapes import Target
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.shell.options import Options

_MOST_ENTRIES = 200
_MOST_LISTED = 20


def entries(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except (OSError, ValueError):
        return [marks.STAR]
    return [marks.scrub(name) for name in names] if 0 < len(names) <= _MOST_ENTRIES else [marks.STAR]


def may_be_folder(word: str, folder: str) -> bool:
    return not os.path.isfile(joined(folder, word))


def somewhere_in(word: str, folder: str) -> list[Target]:
    """Unnamed files in the current folder, which is not the same as every file in it."""
    is_top = os.path.lexists(joined(folder, word) + "/.git")
    return [Target(marks.UNKNOWN)] + [Target(word)] * (not is_top)


def _matched(source: str, folder: str) -> list[str]:
    """`cp docs/* .` writes the names that are in docs, and not every name that is here."""
    parent, slash, name = source.rpartition("/")
    if marks.is_exact(name) or marks.has_unknown(name):
        return [source]
    glob = marks.as_glob(name)[:200]
    names = [
        each
        for each in entries(joined(folder, parent + slash))
        if each == marks.STAR or marks.matches(glob, each)
    ]
    return [source] if names in ([], [marks.STAR]) else [parent + slash + each for each in names]


def _inside(into: str, name: str) -> str:
    is_anything = not name.strip(marks.STAR + marks.UNKNOWNS)
    return marks.UNKNOWN if is_anything and not into.strip("./") else f"{into}/{name}"


def placements(options: Options, folder: str, by_content: bool = False) -> list[tuple[str, str]]:
    """Each source with the path that it is copied or moved to. rsync copies the content of `folder/`."""
    into, sources = options.value("target-directory"), options.operands
    if into is None:
        if len(sources) < 2:
            return []
        *sources, into = sources
        is_folder = into.endswith("/") or bool(sources[1:]) or os.path.isdir(joined(folder, into))
        if options.has("no-target-directory") or (not is_folder and marks.is_exact(sources[0])):
            return [(sources[0], into)]
    placed = []
    may_list = len(sources) <= _MOST_LISTED
    for source in sources:
        if source.rstrip("/").rpartition("/")[2] == "." or (by_content and source.endswith("/")):
            found = [
                f"{source}/{name}" for name in (entries(joined(folder, source)) if may_list else [marks.STAR])
            ]
        else:
            found = _matched(source, folder) if may_list else [source]
        for each in found:
            name = each if options.has("parents") else each.rstrip("/").rpartition("/")[2].rpartition(":")[2]
            placed.append((each, _inside(into, name)))
    return placed


def moved(options: Options, folder: str) -> list[Target]:
    found = []
    for source, destination in placements(options, folder):
        whole = may_be_folder(source, folder)
        found += [Target(source, whole=whole, removes=True), Target(destination, whole=whole)]
    return found
