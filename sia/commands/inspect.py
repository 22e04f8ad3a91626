"""Read a document as a gate would."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from sia.base import text
from sia.base.errors import Refusal
from sia.base.findings import count, errors
from sia.base.json_types import Finding
from sia.changes import evidence
from sia.changes.documents import reader, tool_files
from sia.changes.documents.judge import judge
from sia.changes.documents.verdict_field import of_flag
from sia.commands.common.declare import Input, Tool, VerdictFlag, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.project.caller import Context

PANEL = "Look up"


class FoundRequirement(TypedDict):
    id: str
    text: str
    line: int


class FoundTask(FoundRequirement):
    done: bool
    optional: bool
    files: list[str]
    requirements: list[str]


class Inspection(TypedDict):
    ok: bool
    requirements: list[FoundRequirement]
    tasks: list[FoundTask]
    findings: list[Finding]


def show_inspection(found: Inspection) -> Lines:
    yield styled(
        f"{count(len(found['requirements']), 'requirement')}, {count(len(found['tasks']), 'task')}.", "bold"
    )
    yield from table_of([(each["id"], each["text"]) for each in found["requirements"]])
    yield from table_of(
        [(each["id"], "done" if each["done"] else "open", each["text"]) for each in found["tasks"]]
    )
    yield from findings_of(found["findings"])
    yield (
        styled("A gate would accept this.", "green")
        if found["ok"]
        else styled("A gate would refuse this.", "red")
    )


Kind = Literal[
    "spec", "plan", "intake", "project-instructions", "skills", "brief", "report", "review", "integration"
]


@command("inspect", prints=show_inspection, tool=Tool(only_reads=True))
def inspect(
    context: Context,
    file: Annotated[str, Input("The document.", "FILE", positional=True)],
    kind: Annotated[
        Kind,
        Input("What to read it as: spec, plan, review or another kind of evidence.", "KIND", flag="--as"),
    ],
    verdict: VerdictFlag = None,
) -> Inspection:
    """Read a document as a gate would, with no project: its requirements, tasks and findings."""
    try:
        file, part = evidence.split_part(file, context.cwd)
        whole = os.path.abspath(os.path.join(context.cwd, file))
        data = text.read_bytes(os.path.join(context.cwd, file), file)
        content = text.require_text(data, file)
        if encodings := text.rivals(data):
            raise text.ambiguous(file, encodings)
        content, document, _ = tool_files.view(
            whole, file, content, part, lambda each, _: reader.read(each, file)
        )
        found = judge(content, kind, file, of_flag(verdict))
    except Refusal as refusal:
        return {"ok": False, "requirements": [], "tasks": [], "findings": refusal.findings}
    # In a spec, a requirement with a box before it is no task.
    stated = {each["line"] for each in document["requirements"]} if kind == "spec" else set()
    requirements, tasks = (
        _only(FoundRequirement, document["requirements"]),
        _only(FoundTask, [each for each in document["tasks"] if each["line"] not in stated]),
    )
    return {"ok": not errors(found), "requirements": requirements, "tasks": tasks, "findings": found}


def _only(shape: type, found: Sequence[Any]) -> list[Any]:
    """The readers know more than SIA promises to print for ever."""
    return [{key: each[key] for key in shape.__annotations__} for each in found]
