"""Write and match skills that quote their requirement."""

import os
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import text
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.commands.common.declare import REQUIRED, Input, Parameter, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.context import stage_context
from sia.project.caller import Context
from sia.project.session import Session
from sia.search.index import Index
from sia.workflow.skills import drafts, lifecycle, skill_context, triggers
from sia.workflow.skills.lifecycle import ListedSkill, Retirement
from sia.workflow.skills.skill_context import SkillContext
from sia.workflow.skills.triggers import Matches

PANEL = "Agents and models"


def show_context(context: SkillContext) -> Lines:
    rows = [
        ("may quote", some(context["requirement_sources"], 12)),
        *((each["id"], each["quote"]) for each in context["requirements"]),
        ("dependencies", some(context["repository"]["dependencies"], 12)),
        ("frameworks", some(context["installed_frameworks"])),
        ("skills", some([each["name"] for each in context["existing_project_skills"]], 12)),
        *(("rule", each["text"]) for each in context["active_rules"]),
    ]
    yield from table_of([(label, value or "none") for label, value in rows])
    yield styled("\n" + context["instructions"].rstrip())


def show_written(skill: ListedSkill) -> Lines:
    yield styled(f"Wrote version {skill['version']} of {skill['name']}.", "bold")
    yield from table_of(
        [(path, "left alone" if path in skill["kept_hand_edited"] else "") for path in skill["files"]]
    )
    yield from findings_of(skill["findings"])


def show_list(skills: list[ListedSkill]) -> Lines:
    yield from table_of(
        [
            (
                each["name"],
                "stale" if each["stale"] else each["status"],
                "\n".join(
                    [each["description"], *(f"edited by hand: {path}" for path in each["kept_hand_edited"])]
                ),
            )
            for each in skills
        ]
    )
    yield from findings_of([finding for each in skills for finding in each["findings"]])
    if not skills:
        yield styled("No skills yet. `sia skill context` says how to write one.")


def show_retired(report: Retirement) -> Lines:
    yield styled(f"Retired {report['name']}.", "bold")
    yield from table_of([("removed", path) for path in report["removed"]])
    yield from findings_of(report["findings"])


def show_matches(report: Matches) -> Lines:
    yield from table_of(
        [
            (
                each["name"] + (" (stale)" if each["stale"] else ""),
                "triggers" if each["triggers"] else "unlikely",
                each["why"],
            )
            for each in report["matches"]
        ]
    )
    if not any(each["triggers"] for each in report["matches"]):
        yield styled("No skill would trigger.")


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
        found = skill_context.context(store)
        if quotes := [each["quote"] for each in found["requirements"]]:
            code = Index.of(store).use(lambda index: stage_context.code_behind(index, quotes), progress)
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
        return lifecycle.write(store, draft)


@command("skill list", prints=show_list, tool=Tool(only_reads=True))
def list_skills(context: Context) -> list[ListedSkill]:
    """List the skills that SIA wrote, and which are stale, edited or retired."""
    with Session(context) as store:
        return lifecycle.listed(store)


@command("skill retire", prints=show_retired)
def retire(
    context: Context,
    name: Annotated[str, Input("The skill's name.", "NAME")],
    reason: Annotated[str, Input("Why it is no longer needed.", "TEXT")],
) -> Retirement:
    """End a skill, and remove those of its files that nobody has edited."""
    with Session(context) as store, store.lock:
        return lifecycle.retire(store, name, reason)


@command("skill match", prints=show_matches, tool=Tool(only_reads=True))
def match(
    context: Context, task: Annotated[str, Input("The task, in a user's words.", "TASK", positional=True)]
) -> Matches:
    """Show which skills a task would trigger, and why.

    It compares words and paths, with no model, so it only estimates what a host will choose.
    """
    with Session(context) as store:
        return {"task": task, "matches": triggers.matches(store, task)}
