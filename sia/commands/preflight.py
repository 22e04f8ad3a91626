"""Ask the rules whether an edit or a command may go ahead."""

from typing import Annotated

from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.context import preflight_request
from sia.project.caller import Context
from sia.rules.rule_types import Preflight

PANEL = "Rules and feedback"


def show_preflight(verdict: Preflight) -> Lines:
    broken = {each["rule"] for each in verdict["findings"]}
    others = [rule for rule in verdict["relevant_rules"] if rule["id"] not in broken]
    yield from table_of([(rule["id"], rule["severity"], rule["text"]) for rule in others])
    yield from findings_of(verdict["findings"])
    yield from (styled(f"Not seen: {note}", "dim") for note in verdict["unseen"])
    if waiting := [name for name in verdict["unacknowledged_gates"] if name not in broken]:
        yield styled("Read those rules, then add: " + " ".join(f"--acknowledge {name}" for name in waiting))
    yield styled("Clear.", "bold green") if verdict["clear"] else styled("Blocked.", "bold red")


@command("preflight", prints=show_preflight, tool=Tool(is_listed=True, only_reads=True))
def preflight(
    context: Context,
    scope: Annotated[
        list[str] | None, Input("A path, folder or glob about to be changed. Repeat it for several.", "GLOB")
    ] = None,
    acknowledge: Annotated[
        list[str] | None, Input("A rule that you have read and will keep. It lasts one call.", "ID")
    ] = None,
    command: Annotated[
        str | None, Input("A shell command about to be run. It is parsed, never run.", "TEXT", once=True)
    ] = None,
    text: Annotated[
        str | None,
        Input("The text about to be added to the scope, or `-` for stdin.", "TEXT", once=True, piped=True),
    ] = None,
    reply: Annotated[
        str | None,
        Input("A reply about to be given to the user, or `-` for stdin.", "TEXT", once=True, piped=True),
    ] = None,
    read: Annotated[
        list[str] | None, Input("A file about to be read. Repeat it for several.", "PATH")
    ] = None,
    shell: Annotated[
        str | None,
        Input(
            "The command's shell: posix, powershell or cmd. On Windows its syntax decides by default.", "NAME"
        ),
    ] = None,
) -> Preflight:
    """Ask the rules whether an edit, a read, a command or a reply may go ahead. It exits 2 when not.

    A medium or high rule blocks until it is acknowledged. A check that fails cannot be acknowledged away.
    """
    return preflight_request.ask(
        context, scope or [], acknowledge or [], command, text, reply, read or [], shell
    )
