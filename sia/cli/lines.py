"""The pieces of terminal output. Users' text is only ever printed as text, never read as markup."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sia.base.findings import describe
from sia.base.shapes import Finding
from sia.cli import output

Lines = Iterator[RenderableType]
STYLES = {
    **dict.fromkeys(("proven", "passed", "done", "reviewed", "finished", "complete", "ok"), "green"),
    **dict.fromkeys(("failing", "hollow", "failed", "timeout", "rejected", "error"), "red"),
    **dict.fromkeys(("stale", "unproven", "waived", "expired", "warning", "not-run"), "yellow"),
}


def styled(content: object, style: str = "") -> Text:
    return Text(output.plain(str(content)), style or STYLES.get(str(content), ""))


def table_of(rows: Sequence[Sequence[object]]) -> Lines:
    # Rich takes the width of an empty column from the others, and folds them.
    filled = [place for place, cells in enumerate(zip(*rows, strict=False)) if any(map(str, cells))]
    table = Table.grid(padding=(0, 2))
    for _ in filled:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*(styled(row[place]) for place in filled))
    if rows:
        yield Padding(table, (0, 0, 0, 2), expand=False)


def findings_of(findings: Sequence[Finding]) -> Lines:
    for finding, following in zip(findings, [*findings[1:], None], strict=False):
        yield Text.assemble(styled(finding["severity"]), ": ", styled(describe(finding)))
        if following is None or following["fix"] != finding["fix"]:
            yield styled(f"  Fix: {finding['fix']}", "dim")
