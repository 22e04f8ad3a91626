"""Print a blank document to fill in."""

import os
from typing import Annotated, Literal

from sia.base import paths, resources
from sia.base.errors import Refusal
from sia.commands.common import saving
from sia.commands.common.declare import Input, Tool, command
from sia.project.caller import Context
from sia.store import layout

PANEL = "Look up"


Template = Literal[
    "intake", "spec", "project-instructions", "skills", "plan", "review", "integration", "decision"
]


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
