"""Globs over project paths, and whether two of them can name the same file.

`*` and `?` cross `/`, `**/` may stand for no folder at all, and brackets and braces are read both as glob
syntax and as themselves, since `app/[id]/page.tsx` is a real path. Case and Unicode form do not count.
A glob becomes a small automaton, so no pattern can take more than quadratic time.

A verdict must say whether two globs can name one file, and glob libraries only match a glob against a path.
"""

from __future__ import annotations

import unicodedata

TYPE_CHECKING = False
if TYPE_CHECKING:
    # What an edge accepts: one character, or ranges of them and whether those are negated.
    Accepts = str | tuple[bool, list[tuple[str, str]]]

_ANY: Accepts = (True, [])
_SPECIAL = "*?[{"
MAX_LENGTH = 1000


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def is_glob(text: str) -> bool:
    return any(char in text for char in _SPECIAL)


def literal_prefix(pattern: str) -> str:
    for char in _SPECIAL:
        pattern = pattern.partition(char)[0]
    return pattern


def _class_end(pattern: str, start: int) -> int:
    first = start + 1 + (pattern[start + 1 : start + 2] == "!")
    return pattern.find("]", first + 1)


def _ranges(body: str) -> list[tuple[str, str]]:
    ranges, at = [], 0
    while at < len(body):
        is_range = body[at + 1 : at + 2] == "-" and at + 2 < len(body)
        ranges.append((body[at], body[at + 2] if is_range else body[at]))
        at += 3 if is_range else 1
    return ranges


def _classes(body: str) -> list[Accepts]:
    """A leading `^` negates in a shell and is itself in Python's fnmatch, which older scopes were written for."""
    negated: list[Accepts] = [(True, _ranges(body[1:]))] if body[0] in "!^" and body[1:] else []
    return negated if body[0] == "!" else [*negated, (False, _ranges(body))]


def _brace_groups(pattern: str) -> list[list[int]]:
    """For each pair of braces with a comma, the positions of its opening, its commas and its closing."""
    groups, still_open = [], []
    for at, char in enumerate(pattern):
        if char == "{":
            still_open.append([at])
        elif char == "," and still_open:
            still_open[-1].append(at)
        elif char == "}" and still_open and len(group := still_open.pop()) > 1:
            groups.append([*group, at])
    return groups


class Glob:
    """State n means that the first n characters of the pattern are behind us."""

    def __init__(self, pattern: str, *, literal: bool = False, with_contents: bool = False) -> None:
        self._edges: dict[int, list[tuple[Accepts, int]]] = {}
        self._jumps: dict[int, list[int]] = {}
        self._spare = -1
        pattern = unicodedata.normalize("NFC", pattern)
        groups = [] if literal else _brace_groups(pattern)
        self._build(pattern, groups, literal)
        end = len(pattern)
        self._ends = {end}
        if with_contents:
            inside = self._chain(end, "/") if pattern else end
            self._edge(inside, _ANY, inside)
            self._ends.add(inside)

    def _edge(self, state: int, accepts: Accepts, to: int) -> None:
        self._edges.setdefault(state, []).append((accepts, to))

    def _jump(self, state: int, to: int) -> None:
        self._jumps.setdefault(state, []).append(to)

    def _chain(self, state: int, text: str) -> int:
        for char in text:
            self._spare -= 1
            self._edge(state, char, self._spare)
            state = self._spare
        return state

    def _build(self, pattern: str, groups: list[list[int]], literal: bool) -> None:
        for first, *commas, last in groups:
            self._jump(self._chain(first, pattern[first : last + 1]), last + 1)
            for mark in (first, *commas):
                self._jump(first, mark + 1)
            for mark in (*commas, last):
                self._jump(mark, last + 1)
        marks = {at for group in groups for at in group}
        for at, char in enumerate(pattern):
            if not literal and char == "[" and (end := _class_end(pattern, at)) > 0:
                for accepts in _classes(pattern[at + 1 : end]):
                    self._edge(at, accepts, end + 1)
            if at in marks:
                continue
            if literal or char not in "*?":
                self._edge(at, char, at + 1)
            elif char == "?":
                self._edge(at, _ANY, at + 1)
            else:
                self._spare -= 1
                self._jump(at, self._spare)
                self._edge(self._spare, _ANY, self._spare)
                self._jump(self._spare, at + 1)
                if pattern.startswith("**/", at) and pattern[at - 1 : at] in ("", "/", "{", ","):
                    self._jump(at, at + 3)

    def meets(self, other: Glob) -> bool:
        """Whether some path matches both."""
        seen, waiting = {(0, 0)}, [(0, 0)]
        while waiting:
            here, there = waiting.pop()
            if here in self._ends and there in other._ends:
                return True
            steps = [(to, there) for to in self._jumps.get(here, ())]
            steps += [(here, to) for to in other._jumps.get(there, ())]
            for ours, to in self._edges.get(here, ()):
                steps += [(to, also) for theirs, also in other._edges.get(there, ()) if _share(ours, theirs)]
            for step in steps:
                if step not in seen:
                    seen.add(step)
                    waiting.append(step)
        return False


def _takes(accepts: Accepts, char: str) -> bool:
    if isinstance(accepts, str):
        return accepts.lower() == char.lower()
    negated, ranges = accepts
    cases = (char,) if negated else (char, char.swapcase()[0])
    return any(low <= case <= high for low, high in ranges for case in cases) != negated


def _share(first: Accepts, second: Accepts) -> bool:
    if first is _ANY or second is _ANY:
        return True
    if isinstance(first, str):
        return _takes(second, first)
    if isinstance(second, str):
        return _takes(first, second)
    edges = {
        ord(edge) + step
        for _, ranges in (first, second)
        for pair in ranges
        for edge in pair
        for step in (-1, 0, 1)
    }
    return any(
        _takes(first, char) and _takes(second, char)
        for char in (chr(code) for code in edges if 0 < code < 0x110000)
    )


def _could_match(pattern: str, path: str) -> bool:
    """A quick test that spares most rules from being compiled: their plain parts must occur in the path."""
    pattern = fold(pattern)
    if "[" in pattern or "{" in pattern:
        return path.startswith(literal_prefix(pattern))
    parts = pattern.replace("**/", "*").replace("?", "*").split("*")
    return path.startswith(parts[0]) and all(part in path for part in parts[1:])


def covers(pattern: str, path: str) -> bool:
    """Whether `pattern` matches the file at `path`, or a folder that holds it."""
    pattern = pattern.rstrip("/")
    if not _could_match(pattern, fold(path)):
        return False
    if not is_glob(pattern):
        return f"{fold(path)}/".startswith(f"{fold(pattern)}/")
    return pattern in ("*", "**") or Glob(pattern, with_contents=True).meets(Glob(path, literal=True))
