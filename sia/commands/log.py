"""Show who did what and when."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, in_a_row, styled
from sia.project import audit_trail
from sia.project.audit_trail import LogEntry
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "See and share"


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
        return {"entries": audit_trail.entries(store, change, limit)}
