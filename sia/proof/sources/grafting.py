"""Rust keeps unit tests in the file that they test, so one version's tests must be put on another's code."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from sia.proof.sources import syntax
from sia.proof.sources.reading import language_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from sia.proof.sources.syntax import Source

_FOR_TESTS = re.compile(r"#!?\[cfg\((?:test|all\((?:(?:[^()]|\([^()]*\))*,)?test(?:,.*)?\))\)\]")
_HOLDERS = ("mod_item", "impl_item", "trait_item")
_MAX_DEPTH = 32
# The heads of the modules and `impl` blocks around an item.
_Place = tuple[str, ...]


class _Item(NamedTuple):
    place: _Place
    name: str
    start: int
    end: int


class _Layout:
    """A file's test items, and the end of the last item or comment in each place where one could go."""

    def __init__(self, source: Source) -> None:
        self._source, self.data = source, source.data
        self._tests = {each.node.id for each in source.definitions() if each.kind == "test"}
        self.items: list[_Item] = []
        self.ends: dict[_Place, int] = {(): len(self.data.rstrip())}
        self.is_all_tests = self._is_for_tests(self._inner_attributes(source.root))
        self._visit(source.root, ())

    def _inner_attributes(self, body: Node | None) -> list[Node]:
        return [each for each in syntax.parts(body) if each.type == "inner_attribute_item"]

    def _is_for_tests(self, attributes: list[Node]) -> bool:
        return any(_FOR_TESTS.fullmatch("".join(self._source.text(each).split())) for each in attributes)

    def _visit(self, holder: Node, place: _Place) -> None:
        source = self._source
        for node in (each for each in syntax.parts(holder) if not each.type.endswith("attribute_item")):
            attributes, body = source.decorators_before(node), node.child_by_field_name("body")
            head = " ".join(
                source.between(node.start_byte, body.start_byte if body else node.end_byte).split()
            )
            if node.id in self._tests or self._is_for_tests([*attributes, *self._inner_attributes(body)]):
                start = source.top_of([*attributes, node][0].start_byte)
                self.items.append(_Item(place, head, start, source.bottom_of(node)))
            elif body and node.type in _HOLDERS and len(place) < _MAX_DEPTH:
                inner = (*place, re.sub(r"^pub(?:\(.*?\))? ", "", head))
                self.ends[inner] = len(self.data[: body.end_byte - 1].rstrip())
                self._visit(body, inner)

    def removal(self, item: _Item) -> tuple[int, int]:
        """With the blank lines that set it apart, so that adding a test leaves the rest the same text."""
        start = len(self.data[: item.start].rstrip())
        if not start:
            return 0, len(self.data) - len(self.data[item.end :].lstrip())
        ends_line = not self.data[item.end :].partition(b"\n")[0].strip()
        return start if ends_line else item.start, item.end


def _grafted(code: _Layout, tests: _Layout) -> bytes:
    """An item that both have stays where it is, since a macro must come before its uses."""
    waiting, edits = list(tests.items), []
    for item in code.items:
        twin = next((each for each in waiting if (each.place, each.name) == (item.place, item.name)), None)
        if twin:
            waiting.remove(twin)
            edits.append((item.start, item.end, tests.data[twin.start : twin.end]))
        else:
            edits.append((*code.removal(item), b""))
    for item in waiting:
        place, written = item.place, tests.data[item.start : item.end]
        while place not in code.ends:
            place, written = place[:-1], place[-1].encode() + b" {\n" + written + b"\n}"
        is_last = code.data[code.ends[place] :].lstrip(b" \t")[:1] in (b"\r", b"\n")
        edits.append((code.ends[place], code.ends[place], b"\n\n" + written + (b"" if is_last else b"\n")))
    pieces, done = [], 0
    for start, end, written in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [code.data[done:start], written]
        done = max(done, end)
    return b"".join([*pieces, code.data[done:]])


def graft(path: str, code: str, tests: str) -> str:
    """`code`, with the `#[cfg(test)]` items and `#[test]` functions of `tests` in place of its own."""
    language = language_of(path)
    if language is None or language.name != "rust":
        return code
    ours, theirs = syntax.parsed(language, code), syntax.parsed(language, tests)
    if ours is None or theirs is None:
        return code
    own, given = _Layout(ours), _Layout(theirs)
    if own.is_all_tests or (given.is_all_tests and not code.strip()):
        return tests
    return _grafted(own, given).decode(errors="replace") if own.items or given.items else code
