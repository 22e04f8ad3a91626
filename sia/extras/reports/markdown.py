"""A report as GitHub's Markdown, in which users' text can be text or code and nothing else."""

import re
from collections.abc import Iterator

from sia.commands.code.calls import mermaid_label
from sia.extras.reports import cells
from sia.extras.reports.shapes import Cell, Report, ReportSection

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
    return "".join(_pieces(cells.words(value)))


def _paragraph(value: Cell) -> str:
    """At the start of a line, a dash or a number would begin a list."""
    return re.sub(r"\A(?:(\d+)(?=[.)](?: |\Z))|(?=[-+=]))", r"\1\\", inline(value))


def _table(section: ReportSection, columns: list[str]) -> str:
    rows = [
        map(cells.heading, columns),
        ("--:" if cells.is_numeric(section, name) else "---" for name in columns),
        *([inline(row[name]) for name in columns] for row in section["rows"]),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _diagram(section: ReportSection) -> str:
    edges = [[cells.words(row[name]) for name in section["columns"]] for row in section["rows"]]
    ids = {name: f"n{at}" for at, name in enumerate(dict.fromkeys(end for each in edges for end in each[:2]))}
    lines = [f'{node}["{mermaid_label(name)}"]' for name, node in ids.items()]
    lines += [f'{ids[start]} -->|"{mermaid_label(label)}"| {ids[end]}' for start, end, label in edges]
    return "```mermaid\nflowchart LR\n" + "".join(f"  {line}\n" for line in lines) + "```"


def _blocks(section: ReportSection) -> Iterator[str]:
    columns, rows = cells.filled(section), section["rows"]
    yield f"## {inline(section['title'])}"
    if section["text"]:
        yield _paragraph(section["text"])
    if columns[:2] == ["from", "to"]:
        yield _diagram(section)
    elif len(columns) == 1:
        yield "\n".join("- " * (len(rows) > 1) + _paragraph(row[columns[0]]) for row in rows)
    elif columns:
        yield _table(section, columns)
    if rest := cells.rest(section):
        yield rest


def document(report: Report) -> str:
    head = [f"# {inline(report['title'])}", _paragraph(report["summary"])]
    return "\n\n".join([*head, *(block for each in report["sections"] for block in _blocks(each))])
