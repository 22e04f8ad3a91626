"""A report's raw values in words, for the terminal and for Markdown alike."""

import re

from sia.base import text
from sia.base.findings import some
from sia.base.text import shorten
from sia.extras.reports.shapes import Cell, ReportSection

_LONGEST = 600


def words(value: Cell) -> str:
    """On one line, and with nothing that a terminal would obey."""
    if value is None or value in ("", []):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}"
    said = some(value, 3) if isinstance(value, list) else value
    said = re.sub(r"\A(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d\+00:00\Z", r"\1 \2", said)
    return shorten(text.plain(" ".join(said.split())), _LONGEST)


def filled(section: ReportSection) -> list[str]:
    """The columns that have a value in some row."""
    return [
        name for name in section["columns"] if any(row[name] not in (None, "", []) for row in section["rows"])
    ]


def heading(column: str) -> str:
    return re.sub(r"\b[Aa]t$", "(UTC)", {"at": "Time at"}.get(column, column).replace("_", " ").capitalize())


def is_numeric(section: ReportSection, column: str) -> bool:
    return all(type(row[column]) in (int, float, type(None)) for row in section["rows"])


def rest(section: ReportSection) -> str:
    return f"And {section['omitted']:,} more; raise `--limit` to see them." if section["omitted"] else ""
