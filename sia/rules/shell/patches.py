"""The files that a patch changes, and the text it adds to each."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.shapes import Target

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


def unified(text: str, strip: str | None, folder: str) -> list[Target]:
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


def enveloped(text: str) -> list[Target]:
    """The format of `apply_patch`."""
    found: list[tuple[Target, list[str]]] = []
    for line in text.split("\n"):
        if line.startswith(_ENVELOPE):
            found.append((Target(line.partition(": ")[2].strip(), removes=line.startswith("*** Delete")), []))
        elif line.startswith("+") and found:
            found[-1][1].append(line[1:] + "\n")
    return _with_text(found)
