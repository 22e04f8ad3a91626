"""The one shape of every report, and what a kind of report is asked."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from sia.store.store import Store

Cell = str | int | float | bool | list[str] | None


class ReportSection(TypedDict):
    """Each row has a value for each of `columns`. With no rows, `text` says whether that is for lack of data."""

    id: str
    title: str
    text: str
    columns: list[str]
    rows: list[dict[str, Cell]]
    omitted: int


class Report(TypedDict):
    kind: str
    title: str
    summary: str
    sections: list[ReportSection]


class Question(NamedTuple):
    """`since` and `until` are stamps, and the period holds both."""

    store: Store
    since: str
    until: str
    change: str | None
    decisions: bool
    conversation: str | None
    host: str | None
    progress: Callable[[str, int, int], None]


def section(
    name: str, title: str, columns: str, rows: Iterable[Sequence[Cell]], *, text: str = "", empty: str = ""
) -> ReportSection:
    """`columns` are separated by spaces. `empty` stands in for `text` when there are no rows."""
    names = columns.split()
    found = [dict(zip(names, row, strict=True)) for row in rows]
    words = text if found else empty
    return {"id": name, "title": title, "text": words, "columns": names, "rows": found, "omitted": 0}


def report(kind: str, title: str, summary: str, sections: Iterable[ReportSection]) -> Report:
    """A section with nothing to say is left out."""
    kept = [each for each in sections if each["rows"] or each["text"]]
    return {"kind": kind, "title": title, "summary": summary, "sections": kept}
