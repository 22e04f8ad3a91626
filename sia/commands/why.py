"""Show the rules, decisions and requirements behind a file."""

from typing import Annotated

from sia.base.bounds import Field
from sia.commands.common.across_workspace import InWorkspace, edges_of
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.note_inputs import AsOf, Paranoid
from sia.commands.common.packet_sections import gist, sections
from sia.commands.common.terminal import Lines, findings_of, left_out, styled, titled_table
from sia.context.why import Why, why_of
from sia.project import notebooks
from sia.project.caller import Context
from sia.project.notebooks import reading_notes

PANEL = "Find and remember"


def show_why(why: Why) -> Lines:
    yield styled(why["path"] + ("" if why["exists"] else " (does not exist)"), "bold")
    if not any(each for key, each in why.items() if isinstance(each, list) and key != "findings"):
        yield styled("Nothing governs it.")
    yield from sections(why, "rules", "decisions", "lessons", "notes")
    yield from titled_table(
        "Related", [(each["edge"], each["status"], gist(each)) for each in why["related"]]
    )
    yield from titled_table(
        "Requirements",
        [(each["id"], f"{each['change']} ({each['state']})", each["text"]) for each in why["requirements"]],
    )
    yield from sections(why, "skills")
    yield from titled_table(
        "Claims",
        [
            (
                each["task"] or "by hand",
                each["change"] or "",
                each["status"],
                each["agent"] or "",
                each["worktree"],
            )
            for each in why["claims"]
        ],
    )
    yield from left_out(why["omitted"])
    for there in why.get("workspace", []):
        yield styled(f"\nIn {there['repository']}", "bold cyan")
        yield from edges_of(there["edges"])
        yield from sections(there, "rules", "decisions", "lessons", "notes")
        yield from left_out(there["omitted"])
    if why.get("workspace") == []:
        yield styled("\nNo edge joins it to another repository.")
    yield from findings_of(why.get("findings", []))


@command(
    "why", prints=show_why, tool=Tool(is_listed=True, only_reads=True, rare=("as_of", "limit", "workspace"))
)
def why(
    context: Context,
    path: Annotated[str, Input("A file, a folder or PATH::SYMBOL.", "PATH", positional=True)],
    limit: Annotated[int, Field(ge=1, le=1_000), Input("The most items in each list.", "N")] = 8,
    paranoid: Paranoid = False,
    as_of: AsOf = None,
    workspace: InWorkspace = None,
) -> Why:
    """Show what governs a file: rules, decisions, lessons, requirements, skills and claims."""
    with reading_notes(context, as_of) as book:
        found = why_of(book, *notebooks.named_place(context, book, path), limit, paranoid=paranoid)
    if not workspace:
        return found
    from sia.extras.workspaces.linked_answers import why_across
    from sia.extras.workspaces.members import Visit

    return why_across(Visit(context, workspace), found, limit, paranoid=paranoid, as_of=as_of)
