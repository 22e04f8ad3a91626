"""What a report is asked and what it is made of, and its values in words and in Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import text
from sia.base.findings import some
from sia.base.json_types import Json
from sia.base.text import shorten
from sia.context.code_targets import mermaid_label
from sia.project.for_reviewers import Headline
from sia.store.store import Store

if TYPE_CHECKING:
    from sia.project.ci_check import Verdict

Cell = str | int | float | bool | list[str] | None


class ReportSection(TypedDict):
    """Each row has a value for each of `columns`. With no rows, `text` says whether that is for lack of data."""

    id: str
    title: str
    text: str
    columns: list[str]
    rows: list[dict[str, Cell]]
    omitted: int


class ReportVerdict(TypedDict):
    """What `sia check` says. Its findings are the sections `errors` and `warnings`."""

    ok: bool
    words: str
    headline: Headline


class Report(TypedDict):
    kind: str
    title: str
    summary: str
    sections: list[ReportSection]
    # Only a pull request has one.
    verdict: NotRequired[ReportVerdict]


class Question(NamedTuple):
    """`since` and `until` are stamps, and the period holds both."""

    store: Store
    verdict: Callable[[], "Verdict"]
    change: str | None
    base: str | None
    since: str = ""
    until: str = ""
    decisions: bool = False
    conversation: str | None = None
    host: str | None = None
    progress: Callable[[str, int, int], None] = lambda *_: None
    # What `sia mcp` lists. The tools are made from the commands, which lie above the reports.
    listed_tools: Callable[[], list[Json]] = list


class Kind(NamedTuple):
    build: Callable[[Question], Report]
    # The flags of `sia report` that it takes, besides --limit.
    options: tuple[str, ...] = ()
    # The most rows in a section, and the length of the period, unless the user says.
    limit: int = 10
    days: int = 180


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


_LONGEST = 600


def in_words(value: Cell) -> str:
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


def filled_columns(section: ReportSection) -> list[str]:
    """The columns that have a value in some row."""
    return [
        name for name in section["columns"] if any(row[name] not in (None, "", []) for row in section["rows"])
    ]


def heading(column: str) -> str:
    return re.sub(r"\b[Aa]t$", "(UTC)", {"at": "Time at"}.get(column, column).replace("_", " ").capitalize())


def is_numeric(section: ReportSection, column: str) -> bool:
    return all(type(row[column]) in (int, float, type(None)) for row in section["rows"])


def omitted_note(section: ReportSection) -> str:
    return f"And {section['omitted']:,} more; raise `--limit` to see them." if section["omitted"] else ""


# GitHub acts on a mention, an issue's number or an address even when it is escaped, but not inside code.
_LIVE = r"[\w.+-]*@\w[\w./-]*|[\w./-]*#\d+\b|\bGH-\d+\b|(?:\b[a-z]+://|\bwww\.)[^\s`|\\]*"
_CODE = re.compile(rf"(?i)`([^`|\\ ](?:[^`|\\]*[^`|\\ ])?)`|({_LIVE})")
_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w+-]+:)")


def _pieces(words: str) -> Iterator[str]:
    at = 0
    for found in _CODE.finditer(words):
        # Two spans that touched would be read as one.
        yield _SPECIAL.sub(r"\\\g<0>", words[at : found.start()]) or " " * bool(at)
        yield f"`{found[1] or found[2]}`"
        at = found.end()
    yield _SPECIAL.sub(r"\\\g<0>", words[at:])


def inline(value: Cell) -> str:
    return "".join(_pieces(in_words(value)))


def _paragraph(value: Cell) -> str:
    """At the start of a line, a dash or a number would begin a list."""
    return re.sub(r"\A(?:(\d+)(?=[.)](?: |\Z))|(?=[-+=]))", r"\1\\", inline(value))


def _markdown_table(section: ReportSection, columns: list[str]) -> str:
    rows = [
        map(heading, columns),
        ("--:" if is_numeric(section, name) else "---" for name in columns),
        *([inline(row[name]) for name in columns] for row in section["rows"]),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _diagram(section: ReportSection) -> str:
    edges = [[in_words(row[name]) for name in section["columns"]] for row in section["rows"]]
    ids = {name: f"n{at}" for at, name in enumerate(dict.fromkeys(end for each in edges for end in each[:2]))}
    lines = [f'{node}["{mermaid_label(name)}"]' for name, node in ids.items()]
    lines += [f'{ids[start]} -->|"{mermaid_label(label)}"| {ids[end]}' for start, end, label in edges]
    return "```mermaid\nflowchart LR\n" + "".join(f"  {line}\n" for line in lines) + "```"


def content(section: ReportSection) -> Iterator[str]:
    columns, rows = filled_columns(section), section["rows"]
    if section["text"]:
        yield _paragraph(section["text"])
    if columns[:2] == ["from", "to"]:
        yield _diagram(section)
    elif len(columns) == 1:
        yield "\n".join("- " * (len(rows) > 1) + _paragraph(row[columns[0]]) for row in rows)
    elif columns:
        yield _markdown_table(section, columns)


def _blocks(section: ReportSection) -> Iterator[str]:
    yield f"## {inline(section['title'])}"
    yield from content(section)
    if rest := omitted_note(section):
        yield rest


def as_markdown(report: Report) -> str:
    head = [f"# {inline(report['title'])}", _paragraph(report["summary"])]
    return "\n\n".join([*head, *(block for each in report["sections"] for block in _blocks(each))])
