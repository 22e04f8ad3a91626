"""Where a copy, a move, an unpacked archive or a patch lands, which may depend on what is on the disk."""

from __future__ import annotations

import os

from sia.rules.shell import marks
from sia.rules.shell.effects import Target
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


def some_of(paths: list[str], folder: str) -> str:
    """Files picked from these paths by a test that we cannot make."""
    named = [path for path in paths if path.strip("./")]
    inside = f"/{marks.STAR * 2}/{marks.UNKNOWN}"
    return "\n".join(path + inside * os.path.isdir(joined(folder, path)) for path in named) or marks.UNKNOWN


_ENVELOPE = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_MOVES = ("rename from ", "rename to ", "copy to ")


def _stripped(header: str, strip: str | None) -> str:
    path = header[4:].partition("\t")[0].strip().strip('"')
    if strip is None or not strip.isdecimal():
        return path[2:] if path.startswith(("a/", "b/")) else path
    return path.split("/", int(strip[:3]))[-1]


def _with_text(found: list[tuple[Target, list[str]]]) -> list[Target]:
    for target, added in found:
        target.text = "".join(added) or None
    return [target for target, _ in found] or [Target(marks.UNKNOWN)]


def of_unified_diff(text: str, strip: str | None, folder: str) -> list[Target]:
    found: list[tuple[Target, list[str]]] = []
    lines = text.split("\n")
    for previous, line in zip(["", *lines], lines, strict=False):
        if line.startswith("+++ ") and previous.startswith("--- "):
            removes = line.startswith("+++ /dev/null")
            path = _stripped(previous if removes else line, strip)
            found.append((Target(path if path.startswith("/") else f"{folder}/{path}", removes=removes), []))
        elif line.startswith(_MOVES):
            found.append(
                (Target(f"{folder}/{line.split(' ', 2)[2]}", removes=line.startswith(_MOVES[0])), [])
            )
        elif line.startswith("+") and found:
            found[-1][1].append(line[1:] + "\n")
    return _with_text(found)


def of_patch_envelope(text: str) -> list[Target]:
    """The format of `apply_patch`."""
    found: list[tuple[Target, list[str]]] = []
    for line in text.split("\n"):
        if line.startswith(_ENVELOPE):
            found.append((Target(line.partition(": ")[2].strip(), removes=line.startswith("*** Delete")), []))
        elif line.startswith("+") and found:
            found[-1][1].append(line[1:] + "\n")
    return _with_text(found)
