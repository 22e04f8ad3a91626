"""Languages whose tests are functions in braces: Go, Rust, Java, Kotlin, C# and PHP."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sia.workflow.proof.sources.lexing import (
    CHARACTER,
    DOUBLE,
    SINGLE,
    SLASH_COMMENT,
    TRIPLE,
    Block,
    Language,
    Source,
)

_CLASS = re.compile(r"(?<![\w.:$])(?:class|object)\s++(?!extends\b|implements\b)(\w++)")
_SKIP = re.compile(r"(?:@|#\[|[\[,] ?)(?:[\w.]*\.)?(?:Disabled|Ignore|ignore)\b|\bSkip *=|enabled *= *false")
_BODY = re.compile(r"[{;(]|=>?")


def _body_end(source: Source, position: int) -> int:
    """The end of a declaration whose name ends at `position`."""
    while found := _BODY.search(source.code, position, position + 2000):
        if found[0] == "(":
            position = source.after(found.start())
        elif found[0] == "{":
            return source.after(found.start())
        else:
            return found.end() if found[0] == ";" else source.indented_end(found.start())
    return position


def _attributes(source: Source, opener: str) -> Iterator[tuple[int, int]]:
    """Each run of attributes, from the first to the start of what they are attached to."""
    pattern = re.compile(opener, re.MULTILINE)
    position = 0
    while found := pattern.search(source.code, position):
        start = found.start()
        while found:
            position = found.end()
            if found[0][-1] == "[":
                position = source.after(position - 1)
            elif source.code.startswith("(", position):
                position = source.after(position)
            position = source.skip_space(position)
            found = pattern.match(source.code, position)
        yield start, position


def _declared(
    source: Source, opener: str, is_test: str, function: str, group: re.Pattern[str]
) -> Iterator[Block]:
    """Functions that carry a test attribute, and the groups around them."""
    runs = {}
    for start, end in _attributes(source, opener):
        runs[source.line_start(end)] = (start, end)
        named = re.compile(function).match(source.code, end)
        if named and re.search(is_test, source.code[start:end]):
            yield _block(source, True, named, start, end)
    for named in group.finditer(source.code):
        line = source.line_start(named.start())
        yield _block(source, False, named, *runs.get(line, (source.skip_space(line),) * 2))


def _block(source: Source, is_test: bool, named: re.Match[str], start: int, marks_end: int) -> Block:
    name, marks = source.text[named.start(1) : named.end(1)].strip("`"), source.text[start:marks_end].strip()
    end = _body_end(source, named.end(1))
    return Block(is_test, name, start, named.start(1), end, marks, bool(_SKIP.search(marks)))


def _go(source: Source) -> Iterator[Block]:
    for found in re.finditer(r"^func ((?:Test|Fuzz|Example)(?![a-z])\w*+)\(", source.code, re.MULTILINE):
        if found[1] != "TestMain":
            end = _body_end(source, found.end(1))
            skips = re.compile(r"[^{]{0,200}+\{\s*+\w++\.Skip(?:f|Now)?\(").match(source.code, found.end())
            yield Block(True, found[1], found.start(), found.start(), end, "", bool(skips))
    for found in re.finditer(r'\b\w++\.Run(\()\s*+("_*+")\s*+,\s*+func\(\w++ \*testing\.T\)', source.code):
        name = source.string_at(found.start(2)) or ""
        yield Block(True, name, found.start(), found.start(), source.after(found.start(1)))


def _rust(source: Source) -> Iterator[Block]:
    is_test = r"#\[\s*+(?:\w++::)*+(?:test|rstest|test_case|wasm_bindgen_test)\b"
    function = r"(?:pub(?:\(\w++\))?\s++)?(?:async\s++)?fn\s++(?:r#)?(\w++)"
    return _declared(source, r"#\[", is_test, function, re.compile(r"\bmod\s++(\w++)(?=\s*+\{)"))


def _jvm(source: Source) -> Iterator[Block]:
    is_test = r"[@.](?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Property)\b"
    function = r'[\w\s<>,.?\[\]]{0,200}?(?<![\w"])(\w++|"_*+")\s*+\('
    return _declared(source, r"(?<!\w)@[\w.]++", is_test, function, _CLASS)


def _csharp(source: Source) -> Iterator[Block]:
    is_test = r"[\[,.]\s*+(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)\b"
    return _declared(source, r"(?<![\w)>])\[", is_test, r"[\w\s<>,.?]{0,200}?\b(\w++)\s*+\(", _CLASS)


def _php(source: Source) -> Iterator[Block]:
    attributes = {end: start for start, end in _attributes(source, r"#\[")}
    for named in re.finditer(r"\b(?:(?:public|static|final)\s++){0,3}function\s++(\w++)\s*+\(", source.code):
        start = attributes.get(named.start(), named.start())
        marks = source.text[source.top_of(start) : named.start()]
        is_hidden = re.search(r"(?:private|protected)\s+$", source.code[max(0, start - 20) : named.start()])
        if not is_hidden and (named[1].startswith("test") or re.search(r"@test\b|[\[\\]Test\]", marks)):
            yield _block(source, True, named, start, named.start())
    for named in _CLASS.finditer(source.code):
        first = source.skip_space(source.line_start(named.start()))
        yield _block(source, False, named, attributes.get(first, first), first)


_RUST_STRING = r'\bb?r(?P<hashes>#*+)".*?(?:"(?P=hashes)|\Z)|"(?:[^"\\]|\\.)*+(?:"|\Z)'
_HEREDOC = r"<<<['\"]?(?P<tag>\w++)['\"]?\n.*?(?:^[ \t]*+(?P=tag)\b|\Z)"

GO = Language(SLASH_COMMENT, "|".join([DOUBLE, CHARACTER, r"`[^`]*+`"]), _go)
RUST = Language(SLASH_COMMENT, "|".join([_RUST_STRING, CHARACTER]), _rust)
JVM = Language(SLASH_COMMENT, "|".join([TRIPLE, DOUBLE, CHARACTER, r"`[^`\n]++`"]), _jvm)
CSHARP = Language(SLASH_COMMENT, "|".join([TRIPLE, r'@\$?"(?:[^"]|"")*+"', DOUBLE, CHARACTER]), _csharp)
PHP = Language(SLASH_COMMENT + r"|#(?!\[)[^\n]*+", "|".join([_HEREDOC, DOUBLE, SINGLE]), _php)
