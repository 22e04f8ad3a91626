"""Granting an agent's request from a terminal."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base import actor
from sia.base.errors import Refusal
from sia.commands.declare import Input, command
from sia.memory.journal import Journal
from sia.project import permission
from sia.project.context import Context
from sia.project.session import Session


class Allowed(TypedDict):
    """What the agent may now do."""

    allowed: list[str]


@command("allow", tool=None)
def allow(
    context: Context,
    code: Annotated[str, Input("The code that the refusal printed.", "CODE", positional=True)],
) -> Allowed:
    """Let an agent take the step that SIA refused, as a person.

    Sending the same line to the agent, as a prompt of its own, does the same. It is refused inside an agent's shell.
    """
    with Session(context) as store:
        if agent := actor.agent():
            message = f"`sia allow` is for a person, and it was started by an agent ({agent})."
            fix = "Ask the user to send that line as a prompt of its own, or to run it in their own terminal."
            raise Refusal.of("person-only", message, fix)
        for journal in Journal.kept(store):
            # The person has yet to tell the agent to go on.
            if subjects := permission.grant(journal, code.strip().lower(), spare_prompts=1):
                return {"allowed": subjects}
        fix = "Copy the line from the refusal, and run it in the checkout where the agent works."
        raise Refusal.of(
            "unknown-request", f"No agent here has asked for permission with the code {code!r}.", fix
        )
