"""The `Verdict:` field of a review or an integration record. The prose around it is never read."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from sia.base.errors import Refusal
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import shorten
from sia.changes.documents.blocks import Block, cells

Verdict = Literal["approved", "rejected"]

_APPROVING = ("approved", "approve", "accepted", "accept", "pass", "passed", "lgtm")
_REJECTING = (
    *("rejected", "reject", "changes requested", "request changes", "changes required", "needs changes"),
    *("not approved", "fail", "failed", "blocked"),
)
_LONGEST_LINE = 2_000
_MARKUP = lazy_pattern(r"~~[^~]*~~|</?(?:b|strong|i|em|p|code)>|[*`\ufe0f]|(?<![^\W_])_+|_+(?![^\W_])")
_QUOTATION = lazy_pattern(r'`[^`]*`|"[^"]*"|“[^”]*”')
_LABEL = lazy_pattern(
    r"(?i)[^\w\"'“‘«(]{0,4}(?:\d+[.)] )?(?:(?:final|overall|review|integration) )?verdict"
    r"(?: ?(?P<colon>[:：=]|[-–—](?= )|[–—]) ?(?P<value>.*))?"
)
# A full stop or a dash ends the value. A comma, a bracket or a further word would qualify it.
_REMARK = lazy_pattern(r"[.!。](?: |$)| [-–—]+ |—")
_DECORATION = " .!。[]\"'“”✅✔✓☑👍🟢"
_CROSSES = "❌✗✘⛔🚫👎🔴🛑⚠"


class Stated(NamedTuple):
    verdict: Verdict | None  # None for a value that is not known
    line: int | None  # None for `--verdict`
    value: str

    @property
    def shown(self) -> str:
        return f'"{shorten(self.value, 60)}" ' + (f"on line {self.line}" if self.line else "in --verdict")


def _known(value: str) -> Verdict | None:
    words = " ".join(re.split(r"[\s_-]+", value.casefold())).strip(_DECORATION)
    if "[ ]" in value:
        return None
    if words in _APPROVING:
        return "approved"
    return "rejected" if words.strip(_DECORATION + _CROSSES) in _REJECTING else None


def _stated(value: str, line: int) -> Stated:
    first, *remarks = _REMARK.split(value)
    verdict = _known(first)
    if verdict and any(_known(each) not in (None, verdict) for each in remarks):
        verdict = None
    elif _known(re.split(r"[,;:(，（]", first)[0]) == "rejected":  # no qualifier can turn this into a pass
        verdict = "rejected"
    return Stated(verdict, line, value)


def of_flag(value: str | None) -> Verdict | None:
    if value is not None and not _known(value):
        fix = "Give `--verdict approved` or `--verdict rejected`."
        raise Refusal.of("verdict-unknown", f"--verdict cannot be {shorten(value, 60)!r}.", fix)
    return None if value is None else _known(value)


def _bare(text: str) -> str:
    return " ".join(_MARKUP.sub("", text[:_LONGEST_LINE]).split())


def _field(line: str) -> re.Match[str] | None:
    """The field opens the line, or follows the last full stop in it."""
    if "verdict" not in line.lower():
        return None
    tail = _bare(_QUOTATION.sub("…", line[-_LONGEST_LINE:]))
    closing = re.search(r"(?:[.!?] |[。！？] ?)((?:Final |Overall )?(?:Verdict|VERDICT) ?[:：].*)", tail)
    return _LABEL.fullmatch(_bare(line)) or (_LABEL.fullmatch(closing[1]) if closing else None)


def _in_lines(blocks: list[Block]) -> Iterator[tuple[Stated, bool]]:
    """Each value, and whether it is surely meant as one: prose may follow a heading `Verdict`."""
    lines = [
        (block.line + at, line, block.kind)
        for block in blocks
        if block.box != " "
        for at, line in enumerate(block.text.split("\n"))
    ]
    for at, (number, line, kind) in enumerate(lines):
        if kind == "row" or not (field := _field(line)):
            continue
        if field["value"]:
            yield _stated(field["value"], number), True
        elif at + 1 == len(lines):
            yield Stated(None, number, ""), False
        elif not _field(lines[at + 1][1]):
            # Two values in a row are a menu from which nothing was chosen.
            first, *more = (_stated(_bare(text), below) for below, text, _ in lines[at + 1 : at + 3])
            yield from ((each, False) for each in [first, *more * bool(first.verdict)])


def _in_table(table: list[Block]) -> Iterator[tuple[Stated, bool]]:
    """A row that is labelled `Verdict`, or that column of a table with one row. A longer column is about parts."""
    rows = [[_bare(cell) for cell in cells(row)] for row in table]
    for at, row in enumerate(rows):
        for column, field in enumerate(map(_LABEL.fullmatch, row)):
            beside = _stated(row[column + 1], table[at].line) if row[column + 1 :] else None
            if field and field["value"]:
                yield _stated(field["value"], table[at].line), True
            elif field and beside and not column and (at or beside.verdict):
                yield beside, True
            elif field and not at and len(rows) == 2 and rows[1][column:]:
                yield _stated(rows[1][column], table[1].line), False


def stated(blocks: list[Block], flag: Verdict | None = None) -> list[Stated]:
    """Every verdict that is given. One in a quotation or in code may be someone else's, so it is none."""
    own = [block for block in blocks if block.kind != "code" and not block.quoted]
    found = list(_in_lines(own))
    for is_table, run in groupby(own, lambda block: block.kind == "row"):
        found += _in_tables(list(run)) if is_table else ()
    found.sort(key=lambda each: each[0].line or 0)
    sure = [each for each, is_sure in found if is_sure or each.verdict]
    sure += [Stated(flag, None, flag)] if flag else []
    return sure or [each for each, _ in found]


def _in_tables(rows: list[Block]) -> Iterator[tuple[Stated, bool]]:
    """A gap between two rows ends a table, except the gap that the rule under its header leaves."""
    table: list[Block] = []
    for row in rows:
        if table and row.line - table[-1].line > 1 + (len(table) == 1):
            yield from _in_table(table)
            table = []
        table.append(row)
    yield from _in_table(table)
