"""Name a task's likely files, tests, rules and cautions."""

from typing import Annotated

from sia.base.errors import Refusal
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.note_inputs import Paranoid
from sia.commands.common.packet_sections import sections, tally
from sia.commands.common.terminal import Lines, styled, table_of
from sia.context import brief as briefs
from sia.context.brief_types import Brief
from sia.project.caller import Context

PANEL = "Find and remember"


def show_brief(brief: Brief) -> Lines:
    yield styled(
        f"Research on {brief['scope']}" if "scope" in brief else f"Kind of task: {brief['kind']}", "bold"
    )
    yield from sections(
        brief, "research", "decisions", "files", "community", "imports", "importers", "impact"
    )
    yield from sections(brief, "tests", "commands", "rules", "requirements", "notes", "skills", "cautions")
    if "advice" in brief:
        yield styled("\nAdvice", "bold")
        yield from table_of([(brief["advice"],)])
    if brief["omitted"]:
        yield styled(f"\nCut to fit: {tally(brief['omitted'])}. --budget makes room.", "dim")
    if "explain" in brief:
        yield styled("\nWhy", "bold")
        yield from table_of(
            [("in" if each["included"] else "out", each["item"], each["why"]) for each in brief["explain"]]
        )


@command("brief", prints=show_brief, tool=Tool(is_listed=True, only_reads=True, rare=("explain",)))
def brief(
    context: Context,
    task: Annotated[
        str | None, Input("The task, in the user's words.", "TASK", positional=True, piped=True)
    ] = None,
    budget: Annotated[
        int | None, Input(f"The most bytes. The default is {briefs.BUDGET}, doubled for research.", "BYTES")
    ] = None,
    explain: Annotated[bool, Input("Say why each item is in or out.")] = False,
    paranoid: Paranoid = False,
    research: Annotated[
        str | None,
        Input("Add the research, graph, impact and decisions on a path, symbol or topic.", "SCOPE"),
    ] = None,
) -> Brief:
    """Name a task's likely files, their tests, and the commands, rules, skills and cautions that apply.

    Ask before exploring. A TASK of `-` is read from stdin.
    """
    if research:
        from sia.context import research as researching

        return researching.ask(context, research, task, budget, explain=explain, paranoid=paranoid)
    if not task:
        raise Refusal.of("bad-input", "A brief needs a task.", "Give TASK, or --research SCOPE.")
    return briefs.ask(
        context, task, briefs.BUDGET if budget is None else budget, explain=explain, paranoid=paranoid
    )
