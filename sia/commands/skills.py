"""Project skills."""

import os
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import text
from sia.base.errors import Refusal
from sia.commands.declare import REQUIRED, Input, Parameter, Tool, command
from sia.commands.printing.skills import show_context, show_list, show_matches, show_retired, show_written
from sia.context import stage_context
from sia.project.context import Context
from sia.project.session import Session
from sia.retrieval.index import Index
from sia.workflow.skills import drafts, matching, survey, upkeep, writing
from sia.workflow.skills.shapes import ListedSkill, Matches, Retirement, SkillContext


class Citation(TypedDict):
    source: str
    quote: str


# The tool takes the document's fields, so a model never has to write JSON inside a string.
_FIELDS = (
    Parameter("name", str, REQUIRED, Input("In kebab-case.")),
    Parameter("description", str, REQUIRED, Input('What it does, and "Use when ...".')),
    Parameter("body", str, REQUIRED, Input("The instructions, in Markdown.")),
    Parameter(
        "requirements", list[Citation], REQUIRED, Input("Exact quotes, each with its document's path.")
    ),
    Parameter("paths", list[str], None, Input("Globs that it applies to.")),
    Parameter("hosts", list[str], None, Input("The hosts to write it for.")),
)


@command("skill context", prints=show_context, tool=Tool(is_listed=True, only_reads=True))
def context_of(context: Context) -> SkillContext:
    """Show what a new skill may quote, the code behind it, and the skills and rules that exist."""
    with Session(context) as store, context.meter() as progress:
        found = survey.context(store)
        if quotes := [each["quote"] for each in found["requirements"]]:
            code = Index.of(store).use(lambda index: stage_context.behind(index, quotes), progress)
            for requirement, leads in zip(found["requirements"], code, strict=True):
                requirement["code"] = [
                    f"{each['path']}::{each.get('symbol', '')}".rstrip(":") for each in leads
                ]
        return found


@command("skill write", prints=show_written, tool=Tool(is_listed=True, fields=_FIELDS))
def write(
    context: Context,
    file: Annotated[
        str | None,
        Input("JSON with name, description, body and requirements, and perhaps paths and hosts.", "FILE"),
    ] = None,
    spec_json: Annotated[str | None, Input("The same JSON, as text.", "TEXT")] = None,
) -> ListedSkill:
    """Write a project skill that quotes the requirement it serves.

    The same name again makes a new version. A file that is someone else's, or was edited by hand, is left alone.
    """
    if (file is None) == (spec_json is None):
        raise Refusal.of("bad-input", "A skill needs one source of JSON.", "Give --file or --spec-json.")
    draft = drafts.read(spec_json or text.read(os.path.join(context.cwd, file or ""), file))
    with Session(context) as store, store.lock:
        return writing.write(store, draft)


@command("skill list", prints=show_list, tool=Tool(only_reads=True))
def list_skills(context: Context) -> list[ListedSkill]:
    """List the skills that SIA wrote, and which are stale, edited or retired."""
    with Session(context) as store:
        return upkeep.listed(store)


@command("skill retire", prints=show_retired)
def retire(
    context: Context,
    name: Annotated[str, Input("The skill's name.", "NAME")],
    reason: Annotated[str, Input("Why it is no longer needed.", "TEXT")],
) -> Retirement:
    """End a skill, and remove those of its files that nobody has edited."""
    with Session(context) as store, store.lock:
        return writing.retire(store, name, reason)


@command("skill match", prints=show_matches, tool=Tool(only_reads=True))
def match(
    context: Context, task: Annotated[str, Input("The task, in a user's words.", "TASK", positional=True)]
) -> Matches:
    """Show which skills a task would trigger, and why.

    It compares words and paths, with no model, so it only estimates what a host will choose.
    """
    with Session(context) as store:
        return {"task": task, "matches": matching.matches(store, task)}
