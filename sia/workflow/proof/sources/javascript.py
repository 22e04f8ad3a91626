"""`test`, `it` and `describe` in JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sia.workflow.proof.sources.lexing import DOUBLE, SINGLE, SLASH_COMMENT, Block, Language, Source

_TEMPLATE = r"`(?:[^`\\$]|\\.|\$\{(?:[^`{}]|`[^`]*+`|\{[^{}]*+\})*+\}|\$)*+(?:`|\Z)"
_BEFORE_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?] )|(?<==> )|(?<=return )|(?<=  ))"
_REGEX = _BEFORE_REGEX + r"/(?![/*> ])(?:[^/\\\[\n]|\\[^\n]|\[(?:[^\]\\\n]|\\[^\n]){0,200}+\]){1,500}+/"
_CALL = re.compile(
    r"(?<![\w$.])(?:await\s++)?(?:(?:t|ctx|Deno)\.(?=test\b))?([xf]?)(test|it|specify|describe|suite|context)"
    r"((?:\s*+\.\s*+\w++){0,4}+)\s*+(?=[(\"])"
)
_TABLES = {"each", "for"}
_CURRIED = {*_TABLES, "skipIf", "runIf", "if"}
_SKIPS = {"skip", "todo", "fixme"}
_MODIFIERS = {
    *_CURRIED,
    *_SKIPS,
    "only",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "failing",
    "fails",
}
_COMPUTED = "${...}"


def _blocks(source: Source) -> Iterator[Block]:
    for call in _CALL.finditer(source.code):
        modifiers = set(re.findall(r"\w+", call[3]))
        if not modifiers <= {*_MODIFIERS, "describe"}:
            continue
        opening = call.end()
        if modifiers & _CURRIED:
            opening = source.skip_space(source.strings.get(opening) or source.after(opening))
        if not source.code.startswith("(", opening):
            continue
        first, end = source.skip_space(opening + 1), source.after(opening)
        name = _name(source, first, end, bool(modifiers & _TABLES))
        if name is None:
            continue
        options = re.compile(r"[^,]{0,500}+,\s*+(\{[^{}]*+\})").match(source.code, first, end)
        marks = source.text[options.start(1) : options.end(1)] if options else ""
        skipped = call[1] == "x" or bool(
            modifiers & _SKIPS or re.search(r"(?:skip|todo): *(?:true|['\"])", marks)
        )
        is_test = call[2] in ("test", "it", "specify") and "describe" not in modifiers
        yield Block(is_test, name, call.start(), call.start(), end, marks, skipped)


def _name(source: Source, first: int, end: int, is_table: bool) -> str | None:
    name = source.string_at(first)
    if name is None:
        computed = re.compile(r"[\w$.\[\]]++\s*+,\s*+(?:async\b|function\b|\(|\w++\s*+=>)")
        return _COMPUTED if computed.match(source.code, first, end) else None
    if is_table:
        name = re.sub(r"%[sdifjoOp#$]|\$[\w#]++(?:\.\w++)*+", _COMPUTED, name).replace("%%", "%")
    return name + _COMPUTED if source.code.startswith("+", source.skip_space(source.strings[first])) else name


JAVASCRIPT = Language(SLASH_COMMENT, "|".join([DOUBLE, SINGLE, _TEMPLATE, _REGEX]), _blocks)
