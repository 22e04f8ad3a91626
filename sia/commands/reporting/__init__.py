"""`sia report`. A kind is a module with a `build` function, and a row of `KINDS`."""

from datetime import datetime
from importlib import import_module
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.commands.declare import ChangeName, Input, Parameter, Tool, command
from sia.commands.printing.reports import show_report
from sia.extras.reports.shapes import Cell, Question, Report
from sia.memory import moments
from sia.project.context import Context
from sia.project.session import Session

_ALWAYS = "1970-01-01T00:00:00+00:00"


class Kind(NamedTuple):
    module: str
    options: tuple[str, ...]
    # The most rows in a section, and the length of the period, unless the user says.
    limit: int = 10
    days: int = 180


KINDS = {
    "pr": Kind("sia.extras.reports.pr", ("change",), 100),
    "digest": Kind("sia.extras.reports.digest", ("since", "until", "decisions", "conversation"), days=7),
    "risk": Kind("sia.extras.reports.risk", ("since",)),
    "drift": Kind("sia.extras.reports.drift", ("since",)),
    "health": Kind("sia.extras.reports.health", ("since",)),
    "tour": Kind("sia.extras.reports.tour", (), 15),
    "tokens": Kind("sia.commands.reporting.tokens", ("host",), 20),
}
# A decision log and a replay are each one section, which is read from end to end.
_WHOLE = 200
KindName = Literal["pr", "digest", "risk", "drift", "health", "tour", "tokens"]


def _refuse_strays(kind: str, **given: object) -> None:
    for name in (name for name, value in given.items() if value):
        if name not in KINDS[kind].options:
            takers = ", ".join(each for each, row in KINDS.items() if name in row.options)
            fix = f"Leave it out. It is for: {takers}."
            raise Refusal.of("bad-input", f"The {kind} report takes no --{name}.", fix)
        if given["conversation"] and name != "conversation":
            raise Refusal.of(
                "bad-input", "--conversation replays all of one conversation.", f"Leave out --{name}."
            )


def _start(root: str, since: str, end: str) -> str:
    """A day counts from its beginning, and a commit from just after it."""
    moment = moments.read(root, since)
    when = datetime.fromisoformat(moment.time)
    if moment.commit:
        return min(clock.stamp(when.timestamp() + 1), max(moment.time, end))
    is_day = since.strip().lower() in ("today", "yesterday")
    return moments.time_of(when.astimezone().date().isoformat() if is_day else since)


def _period(root: str, since: str | None, until: str | None, usual: int | None) -> tuple[str, str]:
    """A bare date is the whole of that day, at either end. The usual length counts back from `until`."""
    now = clock.stamp()
    end = moments.read(root, until).time if until else now
    if since is None:
        days = clock.day(now) - clock.day(min(end, now))
        start = moments.time_of(f"{days + usual} days ago") if usual else _ALWAYS
        return min(start, end), end
    start = _start(root, since, end)
    if start > end:
        message = f"The period would start at {start}, after it ends at {end}."
        raise Refusal.of("bad-time", message, "Give an earlier --since, or a later --until.")
    return start, end


def _redacted(value: Cell) -> Cell:
    if isinstance(value, list):
        return [*map(redact, value)]
    return redact(value) if isinstance(value, str) else value


def _finished(found: Report, limit: int) -> Report:
    """Commits and documents did not come through the log, so nothing has taken their secrets out yet."""
    for each in found["sections"]:
        each["omitted"] = len(each["rows"][limit:])
        each["rows"] = [{key: _redacted(value) for key, value in row.items()} for row in each["rows"][:limit]]
    return found


_FORMAT = Parameter("format", Literal["text", "markdown", "json"] | None, None, Input("How to print it."))


@command("report", prints=show_report, tool=Tool(only_reads=True), options=[_FORMAT])
def report(
    context: Context,
    kind: Annotated[
        KindName, Input("pr, digest, risk, drift, health, tour or tokens.", "KIND", positional=True)
    ],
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
) -> Report:
    """Write a pull-request body, a digest, or a report on risk, drift or health. It runs nothing.

    `tour` is a guide for a newcomer, and `tokens` shows what each host loads at start. No report reads a private note.
    """
    row = KINDS[kind]
    _refuse_strays(
        kind,
        change=change,
        since=since,
        until=until,
        decisions=decisions,
        conversation=conversation,
        host=host,
    )
    with Session(context, thorough=True, with_views=False) as store, context.meter() as progress:
        period = _period(store.root, since, until, None if decisions else row.days)
        question = Question(store, *period, change, decisions, conversation, host, progress)
        found = import_module(row.module).build(question)
    return _finished(found, limit or (_WHOLE if decisions or conversation else row.limit))
