"""Steps that are for a person: whether one is acting, at a terminal or by allowing an agent."""

from __future__ import annotations

import sys

from sia.base import actor, system
from sia.base.errors import Refusal
from sia.notes.journal import Journal
from sia.project import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.store import Store


def acting(store: Store, step: str) -> str | None:
    """How the person is acting, for the log. None when an agent is acting on its own."""
    if actor.agent() is None:
        return "terminal" if system.is_terminal(sys.stdin) else "script"
    journal = Journal.latest(store)
    is_allowed = permission.spend(store, step) or (journal and permission.is_granted(journal, step))
    return "prompt" if is_allowed else None


def way_to_allow(store: Store, step: str) -> str:
    """To follow the advice that a person run the command. With no hooks, no prompt would be heard."""
    journal = Journal.latest(store)
    line = journal and permission.ask(journal, [step])
    return f" Or they let you {step} by sending `{line}` as a prompt of its own." if line else ""


def require(store: Store, step: str, command: str) -> str:
    if via := acting(store, step):
        return via
    message = f"`{command}` is for a person, and it was started by an agent ({actor.agent()})."
    fix = f"Ask the user to run `{command}` in their own terminal.{way_to_allow(store, step)}"
    raise Refusal.of("person-only", message, fix)


def allow(store: Store, code: str) -> list[str]:
    """Grant an agent's request from a terminal, and say what it may now do."""
    if agent := actor.agent():
        message = f"`sia allow` is for a person, and it was started by an agent ({agent})."
        fix = "Ask the user to send that line as a prompt of its own, or to run it in their own terminal."
        raise Refusal.of("person-only", message, fix)
    for journal in Journal.kept(store):
        # The person has yet to tell the agent to go on.
        if subjects := permission.grant(journal, code.strip().lower(), spare_prompts=1):
            return subjects
    fix = "Copy the line from the refusal, and run it in the checkout where the agent works."
    raise Refusal.of(
        "unknown-request", f"No agent here has asked for permission with the code {code!r}.", fix
    )
