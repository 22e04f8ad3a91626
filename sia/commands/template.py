"""Print a blank document to fill in."""

import os
from typing import Annotated, Literal, get_args

from sia.base import paths, resources
from sia.base.errors import Refusal
from sia.changes import team_stages
from sia.commands.common import saving
from sia.commands.common.declare import Input, Tool, command, unknown_name
from sia.project import team_process
from sia.project.caller import Context

PANEL = "Look up"


Template = Literal[
    "intake", "spec", "project-instructions", "skills", "plan", "review", "integration", "decision"
]


@command("template", tool=Tool(only_reads=True, needs_project=False, withheld=("output",)))
def template(
    context: Context,
    kind: Annotated[
        Template | str,
        Input("spec, plan, review, decision, or another stage or kind.", "KIND", positional=True),
    ],
    output: Annotated[
        str | None,
        Input("Write it to this new file, relative to the project root, or to here after `./`.", "FILE"),
    ] = None,
) -> str:
    """Print a blank document to fill in."""
    team = team_process.near(context)
    if kind not in (known := [*get_args(Template), *team.added]):
        raise unknown_name("template", kind, known)
    added = team.added.get(kind)
    blank = team_stages.template(team.root, added) if added else resources.read(f"templates/{kind}.md")
    if output is None:
        return blank
    root = team.root
    path = saving.target(context, root, output, None if paths.starts_here(output) else root)
    if os.path.lexists(path):
        raise Refusal.of("bad-input", f"{output} already exists.", "Edit that file, or name another.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8") as file:
        file.write(blank)
    return f"Wrote {output if root == context.cwd else path}. Fill it in."
