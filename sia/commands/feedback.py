"""Recording how an agent's proposals turned out."""

from typing import Annotated, Literal

from sia.commands.declare import Input, Tool, command
from sia.commands.printing.rules import show_convergence
from sia.project.context import Context
from sia.project.session import Session
from sia.rules import events
from sia.rules.convergence import report
from sia.rules.shapes import Convergence
from sia.store.records import Event, Severity
from sia.store.scrubbing import scrub

Signal = Annotated[str, Input("Where it came from, such as review or user-correction.", "TEXT")]
What = Annotated[str, Input("What happened.", "TEXT", flag="--context")]
Weight = Annotated[Severity, Input("How much it matters.")]
_CLASS = Input("The kind of mistake, such as scope-creep.", "CLASS")


@command("record")
def record(
    context: Context,
    outcome: Annotated[Literal["pass", "deviation"], Input("A deviation also needs --error-class.")],
    signal: Signal,
    what: What,
    severity: Weight,
    error_class: Annotated[str | None, _CLASS] = None,
) -> Event:
    """Record that a proposal passed, or deviated from what was wanted."""
    event = scrub(events.new(outcome == "deviation", signal, what, severity, error_class))
    with Session(context) as store, store.lock:
        store.append({"type": "event.recorded", "event": event})
    return event


@command("capture")
def capture(
    context: Context, signal: Signal, what: What, severity: Weight, error_class: Annotated[str, _CLASS]
) -> Event:
    """Record a deviation."""
    return record(context, "deviation", signal, what, severity, error_class)


@command("convergence", prints=show_convergence, tool=Tool(only_reads=True))
def convergence(context: Context) -> Convergence:
    """Show how often proposals deviate, and whether each mistake came back after its rule."""
    with Session(context) as store:
        return report(store)
