"""Cutting a file into passages: code at its definitions, prose at its headings, and anything else by length."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from sia.base.fences import code_lines
from sia.base.redaction import redact
from sia.search import terms

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.code.facts import Symbol

_MOST_LINES = 80
_UNITS = {"function", "method", "class", "interface", "test", "table", "model", "enum", "module", "macro"}
_MARKS = r"(?m)^(?:#{1,6} +(\S.*)|(\S.*)\n([=~^*+-])\3{2,} *$)"


class Passage(NamedTuple):
    line: int
    end_line: int
    # The qualified name of the definition, or the heading, that it is part of.
    title: str
    # The title as terms, which every search would otherwise work out again.
    terms: str


def _cut(starts: dict[int, str], lines: int) -> Iterator[Passage]:
    """`starts` gives the title that holds from each line on."""
    ordered = sorted(line for line in {1: "", **starts} if line <= lines)
    for line, following in zip(ordered, [*ordered[1:], lines + 1], strict=False):
        pieces = -(-(following - line) // _MOST_LINES)
        step = -(-(following - line) // pieces)
        title = starts.get(line, "")
        words = terms.joined(title)
        for first in range(line, following, step):
            yield Passage(first, min(first + step, following) - 1, title, words)


def _title(symbol: Symbol) -> str:
    """A test's name may be any string, unless it is that of a function."""
    is_function = symbol.name.startswith("test") and symbol.qualified.replace(".", "_").isidentifier()
    return redact(symbol.qualified) if symbol.kind == "test" and not is_function else symbol.qualified


def of_code(lines: Sequence[str], symbols: Sequence[Symbol]) -> list[Passage]:
    starts: dict[int, str] = {}
    around: list[Symbol] = []
    for symbol in symbols:
        while around and around[-1].end_line < symbol.line:
            around.pop()
        is_unit = symbol.kind in _UNITS or symbol.end_line - symbol.line > 8
        # A short function stays in one piece with what is defined inside it.
        is_inner = around and around[-1].kind in ("function", "method")
        if not is_unit or (is_inner and around[-1].end_line - around[-1].line < _MOST_LINES):
            continue
        first = symbol.line
        while (
            first > 1
            and first - 1 not in starts
            and lines[first - 2].lstrip().startswith(("#", "/", "*", "--"))
        ):
            first -= 1
        after = symbol.end_line + 1
        while after <= len(lines) and not lines[after - 1].strip(" \t});,"):
            after += 1
        if first < symbol.line and first - 1 in starts and not lines[first - 2].strip():
            del starts[first - 1]
        starts[first] = _title(symbol)
        if not around or after <= around[-1].end_line:
            starts.setdefault(after, _title(around[-1]) if around else "")
        around.append(symbol)
    return list(_cut(starts, len(lines)))


def _fenced_lines(text: str) -> set[int]:
    """A row of tildes as long as the line above it underlines a title, and is no fence."""
    lines = text.split("\n")
    for at in range(1, len(lines) if "~" in text else 0):
        if not lines[at].rstrip().strip("~") and 0 < len(lines[at - 1].strip()) <= len(lines[at]):
            lines[at] = ""
    return code_lines(lines)


def of_prose(text: str, lines: int) -> list[Passage]:
    starts, line, at, code = {}, 1, 0, _fenced_lines(text)
    for mark in re.finditer(_MARKS, text):
        line, at = line + text.count("\n", at, mark.start()), mark.start()
        if line - 1 not in code:
            heading = " ".join((mark[1] or mark[2]).split())
            bare = heading.rstrip("#")
            starts[line] = redact(bare if bare.endswith(" ") else heading)[:120].rstrip()
    return list(_cut(starts, lines))


def of_text(lines: int) -> list[Passage]:
    return list(_cut({}, lines))
