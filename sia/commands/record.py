"""Record that a proposal passed or deviated."""

from typing import Annotated, Literal

from sia.commands.common.declare import Input, command
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import outcomes
from sia.store.log import scrub
from sia.store.records import Event, Severity

PANEL = "Rules and feedback"

Signal = Annotated[str, Input("Where it came from, such as review or user-correction.", "TEXT")]
What = Annotated[str, Input("What happened.", "TEXT", flag="--context")]
Weight = Annotated[Severity, Input("How much it matters.")]
ERROR_CLASS = Input("The kind of mistake, such as scope-creep.", "CLASS")


@command("record")
def record(
    context: Context,
    outcome: Annotated[Literal["pass", "deviation"], Input("A deviation also needs --error-class.")],
    signal: Signal,
    what: What,
    severity: Weight,
    error_class: Annotated[str | None, ERROR_CLASS] = None,
) -> Event:
    """Record that a proposal passed, or deviated from what was wanted."""
    event = scrub(outcomes.new_event(outcome == "deviation", signal, what, severity, error_class))
    with Session(context) as store, store.lock:
        store.append({"type": "event.recorded", "event": event})
    return event
