"""Languages whose blocks are found by indentation: Ruby, bats, and Python that does not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sia.workflow.proof.sources.lexing import DOUBLE, HASH_COMMENT, SINGLE, TRIPLE, Block, Language, Source

_RUBY_CALL = re.compile(
    r"^[ \t]*+((?:RSpec\.)?([xf]?)(describe|context|feature|it|specify|example|scenario|test))[ (]++"
    r'("_*+"|[A-Z][\w:]*+)(?:, *+("_*+"))?',
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^[ \t]*+(?:async )?(def(?= ++test)|class) ++([\w:]*\w)", re.MULTILINE)
_HEREDOC = r"<<[~-]?['\"]?(?P<tag>[A-Z_]++)['\"]?[^\n]*+\n.*?(?:^[ \t]*+(?P=tag)$|\Z)"


def _ruby(source: Source) -> Iterator[Block]:
    yield from _definitions(source)
    for call in _RUBY_CALL.finditer(source.code):
        parts = (source.string_at(call.start(group)) or call[group] for group in (4, 5) if call[group])
        name = " ".join(parts).replace("#{", "${")
        marks = source.text[call.end() : source.line_end(call.end())]
        skipped = call[2] == "x" or bool(re.match(r".*(?::skip\b|\bskip: )", marks))
        is_test = call[3] not in ("describe", "context", "feature")
        start = call.start(1)
        yield Block(is_test, name, start, start, source.indented_end(start), marks, skipped)


def _definitions(source: Source) -> Iterator[Block]:
    for found in _DEFINITION.finditer(source.code):
        start = named_at = source.skip_space(found.start())
        while (line := source.line_start(start)) and source.code.startswith(
            "@", above := source.skip_space(source.line_start(line - 1))
        ):
            if above >= start:
                break
            start = above
        first = source.skip_space(source.line_end(named_at))
        marks = source.text[start:named_at] + source.text[first : source.strings.get(first, first)]
        skipped = bool(re.search(r"[@.]skip\b", source.code[start:named_at]))
        yield Block(
            found[1] == "def", found[2], start, named_at, source.indented_end(named_at), marks, skipped
        )


def _bats(source: Source) -> Iterator[Block]:
    for found in re.finditer(
        r'^[ \t]*+(@test) ++("_*+"|[^\s{]++)[^\n{]*+\{(\s*+skip\b)?', source.code, re.MULTILINE
    ):
        name = source.string_at(found.start(2)) or found[2]
        start = found.start(1)
        yield Block(True, name, start, start, source.indented_end(start), "", bool(found[3]))


RUBY = Language(HASH_COMMENT + r"|^=begin.*?(?:^=end|\Z)", "|".join([_HEREDOC, DOUBLE, SINGLE]), _ruby)
BATS = Language(HASH_COMMENT, "|".join([_HEREDOC, DOUBLE, r"'[^'\n]*+'"]), _bats)
BROKEN_PYTHON = Language(
    r"#[^\n]*+", "|".join([TRIPLE, r"'''.*?(?:'''|\Z)", DOUBLE, r"'(?:[^'\\\n]|\\.)*+'"]), _definitions
)
