"""TODO: say this file's one job."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.text import shorten
from sia.changes import lookup
from sia.commands.declare import Input, Tool, command
from sia.commands.terminal import Lines, in_a_row, styled
from sia.project.audit_trail import WORDING, LogEntry
from sia.project.context import Context
from sia.project.session import Session


class Log(TypedDict):
    entries: list[LogEntry]


def show_log(found: Log) -> Lines:
    for each in found["entries"]:
        who = each["user"] + (f" via {each['agent']}" if each["agent"] else "")
        when = each["at"].replace("T", " ").removesuffix("+00:00")
        yield in_a_row(
            styled(when, "dim"),
            styled(who, "cyan"),
            styled(each["change"] or "-", "bold"),
            styled(each["summary"]),
            gap="  ",
        )


@command("log", prints=show_log, tool=Tool(only_reads=True))
def log(
    context: Context,
    change: Annotated[str | None, Input("Only this change, by name or id.", "NAME")] = None,
    limit: Annotated[Annotated[int, Field(gt=0)] | None, Input("Only the newest entries.", "N")] = None,
) -> Log:
    """Show who did what and when, oldest first."""
    with Session(context, thorough=True) as store:
        only = lookup.find(store, change).id if change else None
        names = {each["change"]: each["name"] for each in store.log.of_type("change.started")}
        entries: list[LogEntry] = [
            {
                "transaction": transaction["id"],
                "at": record.get("at", transaction["at"]),
                "user": transaction["actor"]["user"],
                "agent": transaction["actor"]["agent"],
                "type": record["type"],
                "change": names.get(record.get("change")),
                "summary": shorten(WORDING[record["type"]](record), 400),
            }
            for transaction in reversed(store.log.transactions(min(limit or -1, 2**31), only))
            for record in transaction["records"]
            if only in (None, record.get("change"))
        ]
        return {"entries": entries[-limit:] if limit else entries}
