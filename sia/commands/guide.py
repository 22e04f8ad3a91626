"""Print the whole workflow."""

from typing import Annotated

from sia.base import resources
from sia.changes import team_stages
from sia.commands.common.declare import Input, Tool, command, unknown_name
from sia.project import team_process
from sia.project.caller import Context

PANEL = "Look up"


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


@command("guide", tool=Tool(only_reads=True, needs_project=False))
def guide(
    context: Context,
    stage: Annotated[str | None, Input("Only the guide of this stage.", "STAGE", positional=True)] = None,
) -> str:
    """Print the whole workflow, as an agent should follow it."""
    team = team_process.near(context)
    names = {name: "execution" if name.startswith("execution") else name for name in STAGE_GUIDES}
    known = [*dict.fromkeys(names.values()), *team.added]
    if stage is not None and stage not in known:
        raise unknown_name("stage", stage, known)
    wanted = [stage] if stage else [each for each in known if each not in team.dropped]
    pages = [resources.read(f"guides/stages/{name}.md") for name, its in names.items() if its in wanted]
    pages += [team_stages.guide(team.root, each) for name, each in team.added.items() if name in wanted]
    return "\n".join(pages if stage else [resources.read("guides/workflow.md"), *team.in_words, *pages])
