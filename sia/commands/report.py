"""Write a pull-request body, a digest or another report."""

from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Literal

from sia.base.bounds import Field
from sia.base.json_types import Json
from sia.commands.common.declare import ChangeName, Input, Parameter, Tool, command
from sia.commands.common.terminal import Lines, indented, styled
from sia.extras.reports import kinds, sections
from sia.extras.reports.periods import period_of
from sia.extras.reports.sections import Question, Report, ReportSection
from sia.project import ci_check
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "See and share"

# A column of values no wider than this is never folded, so that ids, times and numbers stay whole.
_NARROW = 16
# These are written to be read whole. The other kinds are data, and a pipe gets their JSON.
_DOCUMENTS = ("pr", "spec")


if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[*kinds.NAMES]
_FORMAT = Parameter("format", Literal["text", "markdown", "json"] | None, None, Input("How to print it."))


def _table(section: ReportSection) -> Lines:
    from rich.table import Table

    columns = sections.filled_columns(section)
    rows = [[sections.in_words(row[name]) for name in columns] for row in section["rows"]]
    table = Table(box=None, pad_edge=False, show_header=len(columns) > 1, header_style="dim")
    for name, values in zip(columns, zip(*rows, strict=True), strict=True):
        widest = max(map(len, [*values, sections.heading(name)]))
        table.add_column(
            sections.heading(name),
            overflow="fold",
            justify="right" if sections.is_numeric(section, name) else "left",
            width=widest if widest <= _NARROW and all(map(str.isascii, values)) else None,
        )
    for row in rows:
        table.add_row(*map(styled, row))
    yield indented(table)


def show_report(report: Report) -> Lines:
    if verdict := report.get("verdict"):
        yield styled(verdict["words"], "bold green" if verdict["ok"] else "bold red")
        yield from map(styled, filter(None, [verdict["headline"]["caveat"]]))
    yield styled(sections.in_words(report["title"]), "bold")
    yield styled(sections.in_words(report["summary"]))
    for section in report["sections"]:
        yield styled(f"\n{section['title']}", "bold")
        if section["text"]:
            yield indented(styled(sections.in_words(section["text"])))
        if section["rows"]:
            yield from _table(section)
        if rest := sections.omitted_note(section):
            yield styled(f"  {rest}", "dim")


@cache
def _listed_tools() -> list[Json]:
    from sia.commands.common import tool_listing

    return [tool_listing.entry(tool, False) for tool in tool_listing.listed(False)]


@command(
    "report",
    prints=show_report,
    tool=Tool(only_reads=True),
    options=[_FORMAT],
    is_document=lambda report: report["kind"] in _DOCUMENTS,
)
def report(
    context: Context,
    kind: Annotated[KindName, Input(f"One of: {', '.join(kinds.NAMES)}.", "KIND", positional=True)],
    change: ChangeName = None,
    since: Annotated[
        str | None, Input('When the period starts: a date, "30 days ago" or a commit.', "WHEN")
    ] = None,
    until: Annotated[str | None, Input("When a digest's period ends.", "WHEN")] = None,
    decisions: Annotated[bool, Input("Make the digest a log of every decision.")] = False,
    conversation: Annotated[
        str | None, Input("Make the digest a replay of this conversation, or of `latest`.", "ID")
    ] = None,
    host: Annotated[str | None, Input("For tokens, only this host.", "HOST")] = None,
    limit: Annotated[Annotated[int, Field(ge=1)] | None, Input("The most rows in each section.", "N")] = None,
    base: Annotated[str | None, Input("For pr, everything since this git ref, as in `check`.", "REF")] = None,
    strict: Annotated[bool, Input("For pr, fail on warnings too, as in `check`.")] = False,
) -> Report:
    """Write a pull-request body, a digest, or a report on risk, drift or health. It runs nothing.

    `tour` is a guide for a newcomer, and `tokens` shows what each host loads at start. No report reads a private note.
    """
    kinds.refuse_stray_options(
        kind,
        change=change,
        since=since,
        until=until,
        decisions=decisions,
        conversation=conversation,
        host=host,
        base=base,
        strict=strict,
    )
    with Session(context, thorough=True, with_views=False) as store, context.meter() as progress:
        period = period_of(store.root, since, until, None if decisions else kinds.named(kind).days)
        verdict = partial(ci_check.judge, context, store, strict=strict, base=base, change=change)
        question = Question(
            store, verdict, change, base, *period, decisions, conversation, host, progress, _listed_tools
        )
        return kinds.build(kind, question, limit)
