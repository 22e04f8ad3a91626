"""Operations that need no project: reading a document, and SIA's own guides, templates and schemas."""

import os
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from sia.base import paths, resources, text, validation
from sia.base.errors import Refusal
from sia.base.findings import errors, some
from sia.base.shapes import Json
from sia.changes.documents import reader
from sia.changes.documents.judge import judge
from sia.changes.documents.verdict import of_flag
from sia.commands import saving
from sia.commands.declare import Input, Tool, VerdictFlag, command
from sia.commands.printing.workflow import show_explanation, show_inspection, show_json
from sia.commands.registry import commands
from sia.dispatch.receipts import Receipt
from sia.memory.exchange.shapes import Document
from sia.project.context import Context
from sia.project.results import Explanation, FoundRequirement, FoundTask, Inspection
from sia.store import layout
from sia.store.orchestration import Settings
from sia.store.records import Transaction
from sia.store.shapes import Config

STAGE_GUIDES = (
    "intake",
    "spec",
    "project-instructions",
    "skills",
    "plan",
    "execution-solo",
    "execution-quick",
    "execution-orchestrator",
    "feedback",
)
Kind = Literal[
    "spec", "plan", "intake", "project-instructions", "skills", "brief", "report", "review", "integration"
]
Template = Literal[
    "intake", "spec", "project-instructions", "skills", "plan", "review", "integration", "decision"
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
        data = text.read_bytes(os.path.join(context.cwd, file), file)
        content = text.require_text(data, file)
        if encodings := text.rivals(data):
            raise text.ambiguous(file, encodings)
        document, found = reader.read(content), judge(content, kind, file, of_flag(verdict))
    except Refusal as refusal:
        return {"ok": False, "requirements": [], "tasks": [], "findings": refusal.findings}
    requirements, tasks = (
        _only(FoundRequirement, document["requirements"]),
        _only(FoundTask, document["tasks"]),
    )
    return {"ok": not errors(found), "requirements": requirements, "tasks": tasks, "findings": found}


def _only(shape: type, found: Sequence[Any]) -> list[Any]:
    """The readers know more than SIA promises to print for ever."""
    return [{key: each[key] for key in shape.__annotations__} for each in found]


def catalogue() -> dict[str, dict[str, str]]:
    pages = (
        tomllib.loads(resources.read(f"guides/findings/{name}"))
        for name in resources.names("guides/findings")
    )
    return {code: entry for page in pages for code, entry in page.items()}


def _unknown(what: str, name: str, known: list[str]) -> Refusal:
    near = get_close_matches(name, known, 3, 0.5)
    fix = f"Did you mean {some(near)}?" if near else f"Choose from: {', '.join(sorted(known))}."
    return Refusal.of("bad-input", f"There is no {what} {name!r}.", fix)


@command("explain", prints=show_explanation, tool=Tool(only_reads=True, needs_project=False))
def explain(
    context: Context,
    code: Annotated[str, Input("The code in a finding's brackets.", "CODE", positional=True)],
) -> Explanation:
    """Explain a finding: why SIA raises it and what to do."""
    known, code = catalogue(), code.strip("[] ").lower().replace("_", "-")
    if code not in known:
        raise _unknown("finding", code, list(known))
    return {"code": code, "title": known[code]["title"], "why": known[code]["why"], "fix": known[code]["fix"]}


@command("guide", tool=Tool(only_reads=True, needs_project=False))
def guide(context: Context) -> str:
    """Print the whole workflow, as an agent should follow it."""
    pages = ["guides/workflow.md", *(f"guides/stages/{name}.md" for name in STAGE_GUIDES)]
    return "\n".join(map(resources.read, pages))


@command("template", tool=Tool(only_reads=True, needs_project=False, withheld=("output",)))
def template(
    context: Context,
    kind: Annotated[
        Template, Input("spec, plan, review, decision or another kind of evidence.", "KIND", positional=True)
    ],
    output: Annotated[
        str | None,
        Input("Write it to this new file, relative to the project root, or to here after `./`.", "FILE"),
    ] = None,
) -> str:
    """Print a blank document to fill in."""
    blank = resources.read(f"templates/{kind}.md")
    if output is None:
        return blank
    root = layout.find_root(context.start) or context.cwd
    path = saving.target(context, root, output, None if paths.starts_here(output) else root)
    if os.path.lexists(path):
        raise Refusal.of("bad-input", f"{output} already exists.", "Edit that file, or name another.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8") as file:
        file.write(blank)
    return f"Wrote {output if root == context.cwd else path}. Fill it in."


def published() -> dict[str, Any]:
    """Shapes by schema name: the store's files, and the result of each operation."""
    results = {
        name.replace(" ", "-"): each.result
        for name, each in commands().items()
        if each.result not in (str, Json)
    }
    files = {"config": Config, "transaction": Transaction, "memory": Document}
    return {**files, "orchestration": Settings, "receipt": Receipt, **results}


@command("schema", prints=show_json, tool=Tool(only_reads=True, needs_project=False))
def schema(
    context: Context,
    name: Annotated[
        str,
        Input(
            "config, transaction, memory, orchestration, receipt, or a command such as task-finish.",
            "NAME",
            positional=True,
        ),
    ],
) -> Json:
    """Print the JSON Schema of a command's result or of a file in the store."""
    shapes, name = published(), "-".join(name.split())
    if name not in shapes:
        raise _unknown("schema", name, list(shapes))
    found = validation.adapter(shapes[name]).json_schema()
    if name == "receipt":  # the hooks fill these in for a subagent that they saw
        found["required"] = [key for key in found["required"] if key not in ("agent_id", "native_run_id")]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **found}
