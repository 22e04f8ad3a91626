"""A report in the terminal."""

from sia.commands.terminal import Lines, indented, styled
from sia.extras.reports import cells
from sia.extras.reports.shapes import Report, ReportSection

# A column of values no wider than this is never folded, so that ids, times and numbers stay whole.
_NARROW = 16


def _table(section: ReportSection) -> Lines:
    from rich.table import Table

    columns = cells.filled(section)
    rows = [[cells.words(row[name]) for name in columns] for row in section["rows"]]
    table = Table(box=None, pad_edge=False, show_header=len(columns) > 1, header_style="dim")
    for name, values in zip(columns, zip(*rows, strict=True), strict=True):
        widest = max(map(len, [*values, cells.heading(name)]))
        table.add_column(
            cells.heading(name),
            overflow="fold",
            justify="right" if cells.is_numeric(section, name) else "left",
            width=widest if widest <= _NARROW and all(map(str.isascii, values)) else None,
        )
    for row in rows:
        table.add_row(*map(styled, row))
    yield indented(table)


def show_report(report: Report) -> Lines:
    yield styled(cells.words(report["title"]), "bold")
    yield styled(cells.words(report["summary"]))
    for section in report["sections"]:
        yield styled(f"\n{section['title']}", "bold")
        if section["text"]:
            yield indented(styled(cells.words(section["text"])))
        if section["rows"]:
            yield from _table(section)
        if rest := cells.rest(section):
            yield styled(f"  {rest}", "dim")
