"""Let an agent take a step that was refused, as a person."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.commands.common.declare import Input, command
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session

PANEL = "Every day"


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
        return {"allowed": person.allow(store, code)}
