"""The pieces of terminal output. Users' text is only ever printed as text, never read as markup."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from sia.base.findings import describe
from sia.base.json_types import Finding
from sia.base.text import plain

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text


Lines = Iterator["RenderableType"]
STYLES = {
    **dict.fromkeys(("proven", "passed", "done", "reviewed", "finished", "complete", "ok"), "green"),
    **dict.fromkeys(("failing", "hollow", "failed", "timeout", "rejected", "error"), "red"),
    **dict.fromkeys(("stale", "unproven", "waived", "expired", "warning", "not-run"), "yellow"),
}


def styled(content: object, style: str = "") -> Text:
    from rich.text import Text

    return Text(plain(str(content)), style or STYLES.get(str(content), ""))


def in_a_row(*parts: Text | str, gap: str = "") -> Text:
    return styled(gap).join(styled(each, "none") if isinstance(each, str) else each for each in parts)


def indented(content: RenderableType, by: int = 2) -> RenderableType:
    from rich.padding import Padding

    return Padding(content, (0, 0, 0, by), expand=False)


def table_of(rows: Sequence[Sequence[object]]) -> Lines:
    from rich.table import Table

    # Rich takes the width of an empty column from the others, and folds them.
    filled = [place for place, cells in enumerate(zip(*rows, strict=False)) if any(map(str, cells))]
    table = Table.grid(padding=(0, 2))
    for _ in filled:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*(styled(row[place]) for place in filled))
    if rows:
        yield indented(table)


def findings_of(findings: Sequence[Finding]) -> Lines:
    for finding, following in zip(findings, [*findings[1:], None], strict=False):
        yield in_a_row(styled(finding["severity"]), ": ", styled(describe(finding)))
        if following is None or following["fix"] != finding["fix"]:
            yield styled(f"  Fix: {finding['fix']}", "dim")


def titled_table(title: str, rows: Sequence[Sequence[object]]) -> Lines:
    if rows:
        yield styled(f"\n{title}", "bold")
        yield from table_of(rows)


def left_out(counts: Mapping[str, int]) -> Lines:
    if counts:
        cut = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in counts.items())
        yield styled(f"\nLeft out: {cut}. --limit shows more.", "dim")
