"""Just enough lexing to tell code from strings and comments, and to give each test its own comments."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sia.workflow.proof.sources.shapes import SourceTest

SLASH_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
HASH_COMMENT = r"(?<![^\s;])#[^\n]*+"
DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
SINGLE = r"(?<!\w)'(?:[^'\\\n]|\\.)*+'"
TRIPLE = r'""".*?(?:"""|\Z)'
CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"

_MAX_DEPTH = 32
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Block(NamedTuple):
    """A test or a group of tests. `start` is its first attribute, and `marks` more text for its label."""

    is_test: bool
    name: str
    start: int
    named_at: int
    end: int
    marks: str = ""
    skipped: bool = False


class Source:
    """`code` is `text` with comments blanked and each string reduced to `"___"`, at the same offsets."""

    def __init__(self, text: str, comment: str, string: str) -> None:
        self.text = text
        self.comments: list[tuple[int, int]] = []
        self.strings: dict[int, int] = {}
        self.code = re.sub(
            f"(?P<comment>{comment})|{string}", self._blank, text, flags=re.DOTALL | re.MULTILINE
        )
        self._lines = [0, *(found.end() for found in re.finditer("\n", text))]

    def _blank(self, found: re.Match[str]) -> str:
        if found["comment"] is not None:
            self.comments.append(found.span())
            return re.sub(r"[^\n]", " ", found[0])
        self.strings[found.start()] = found.end()
        return ('"' + "_" * (len(found[0]) - 2) + '"')[: len(found[0])]

    @cached_property
    def _closers(self) -> dict[int, int]:
        closers = {}
        opened: dict[str, list[int]] = {"(": [], "[": [], "{": []}
        for found in re.finditer(r"[()\[\]{}]", self.code):
            if found[0] in opened:
                opened[found[0]].append(found.start())
            elif stack := opened[_OPENERS[found[0]]]:
                closers[stack.pop()] = found.end()
        return closers

    def after(self, bracket: int) -> int:
        """Where the bracket closes. One left open covers its line only, to take no neighbour's comments."""
        return self._closers.get(bracket) or max(self.line_end(bracket), bracket + 1)

    def skip_space(self, position: int) -> int:
        found = re.compile(r"\S").search(self.code, position)
        return found.start() if found else len(self.code)

    def string_at(self, position: int) -> str | None:
        if position not in self.strings:
            return None
        return re.sub(r"\\([\\'\"`])", r"\1", self.text[position + 1 : self.strings[position] - 1])

    def line(self, position: int) -> int:
        return bisect_right(self._lines, position)

    def line_start(self, position: int) -> int:
        return self._lines[self.line(position) - 1]

    def line_end(self, position: int) -> int:
        number = self.line(position)
        return self._lines[number] - 1 if number < len(self._lines) else len(self.text)

    def indented_end(self, position: int) -> int:
        """The end of the lines indented under this one, with the `end` or bracket that closes them."""
        start = self.line_start(position)
        indent = self.skip_space(start) - start
        outer = re.compile(rf"\n[ \t]{{0,{indent}}}+(?=\S)(?![)\]])(end\b|\}})?").search(self.code, position)
        if outer and outer[1] and outer.start(1) - outer.start() - 1 == indent:
            return outer.end()
        limit = outer.start() if outer else len(self.code)
        end = position + len(self.code[position:limit].rstrip())
        deeper = re.compile(rf"[^\n]*+(?:(?:\n[ \t]*+(?=\n))*+\n[ \t]{{{indent + 1},}}+[#/][^\n]*+)*+")
        trailing = deeper.match(self.text, end, max(end, limit))
        return trailing.end() if trailing else end

    def between(self, start: int, end: int) -> list[str]:
        spans = self.comments[bisect_left(self.comments, (start, 0)) : bisect_left(self.comments, (end, 0))]
        return [self.text[begin:stop] for begin, stop in spans]

    def top_of(self, position: int) -> int:
        """Where the comments directly above `position` begin. A deeper one ends the block before."""
        column = position - self.line_start(position)
        for index in range(bisect_left(self.comments, (position, 0)) - 1, -1, -1):
            start, end = self.comments[index]
            if start - self.line_start(start) > column:
                break
            gap = self.text[end:position]
            if gap.strip() or gap.count("\n") > 1 or self.code[self.line_start(start) : start].strip():
                break
            position = start
        return position


class Language(NamedTuple):
    comment: str
    string: str
    blocks: Callable[[Source], Iterable[Block]]


def scan(language: Language, text: str) -> list[SourceTest]:
    source = Source(text, language.comment, language.string)
    blocks = sorted(language.blocks(source), key=lambda block: (block.start, -block.end))
    tests: dict[tuple[str, ...], SourceTest] = {}
    enclosing: list[tuple[Block, str]] = []
    for index, block in enumerate(blocks, 1):
        while enclosing and enclosing[-1][0].end <= block.start:
            enclosing.pop()
        if len(enclosing) > _MAX_DEPTH:
            continue
        following = source.top_of(blocks[index].start) if index < len(blocks) else len(text)
        heading = _heading(source, block, following)
        if block.is_test:
            end = source.line_end(block.end)
            inside = source.between(block.named_at, min(end, following) if following >= block.end else end)
            suite = [outer.name for outer, _ in enclosing]
            label = "\n".join(dict.fromkeys([*(text for _, text in enclosing), heading, *inside]))
            skipped = block.skipped or any(outer.skipped for outer, _ in enclosing)
            line = source.line(block.named_at)
            _add(
                tests, {"name": block.name, "suite": suite, "line": line, "label": label, "skipped": skipped}
            )
        enclosing.append((block, heading))
    return list(tests.values())


def _add(tests: dict[tuple[str, ...], SourceTest], test: SourceTest) -> None:
    """Two tests with one name are reported as one, with the worse outcome, so they are one here too."""
    known = tests.setdefault((*test["suite"], test["name"]), test)
    if known is not test:
        known["label"] += "\n" + test["label"]


def _heading(source: Source, block: Block, following: int) -> str:
    """What a block says about all it holds: its name, marks, and comments up to its first statement."""
    first_statement = source.skip_space(source.line_end(block.named_at))
    if source.code.startswith("{", first_statement):
        first_statement = source.skip_space(first_statement + 1)
    comments = source.between(source.top_of(block.start), min(first_statement, following, block.end))
    return "\n".join(filter(None, [block.name, block.marks, *comments]))


def header(language: Language, text: str) -> str:
    source = Source(text, language.comment, language.string)
    opening = re.match(r'\s*+(?:<\?php|"_{10}";?|#![^\n]*+)?', source.code)
    first_statement = source.skip_space(opening.end() if opening else 0)
    first_block = min((block.start for block in language.blocks(source)), default=None)
    end = first_statement if first_block is None else min(first_statement, source.top_of(first_block))
    return "\n".join(source.between(0, end))
