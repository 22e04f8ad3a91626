"""Print the whole workflow."""

from sia.base import resources
from sia.commands.common.declare import Tool, command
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
def guide(context: Context) -> str:
    """Print the whole workflow, as an agent should follow it."""
    pages = ["guides/workflow.md", *(f"guides/stages/{name}.md" for name in STAGE_GUIDES)]
    return "\n".join(map(resources.read, pages))
