"""What an agent is told as a conversation begins: the rules, and where the change stands."""

from __future__ import annotations

from sia.base.findings import count
from sia.base.text import shorten
from sia.notes import candidates
from sia.rules import book, scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.rules.rule_types import Rule
    from sia.store.store import Store


RULE_BYTES = 7_000


def line(rule: Rule) -> str:
    scope = "" if rule["scope"] in scopes.EVERYTHING else f"{shorten(rule['scope'], 100)}, "
    return f"- {shorten(rule['text'], 400)} ({scope}{'enforced, ' if rule['enforced'] else ''}{rule['id']})"


def rules(store: Store, room: int) -> tuple[list[str], list[Rule]]:
    """The lines that fit, and the rules that they show."""
    active = book.compiled(store)["rules"]
    own = book.hard_first(rule for rule in active if rule["origin"] != "starter")
    shown = []
    for rule in own:
        if (room := room - len(line(rule).encode("utf-8", "replace")) - 1) < 0:
            break
        shown.append(rule)
    lines = [*map(line, shown)]
    lines += (
        [f"- And {count(len(own) - len(shown), 'more rule')}: run `sia rule list`."]
        if len(own) > len(shown)
        else []
    )
    if starter := [rule["text"] for rule in active if rule["origin"] == "starter"]:
        lines.append(f"- {'. '.join(starter)}. (enforced)")
    return ["The user's rules for this project, kept by SIA:", *lines] if lines else [], shown


def where_it_stands(store: Store) -> list[str]:
    from sia.context.next_step import advise
    from sia.project import position

    at = position.current(store)
    stage = at.change.stage if at else None
    where = (
        f"Change {at.change.name} is at the {stage} stage, in {at.change.mode} mode. " if at and stage else ""
    )
    return [
        f"This project uses SIA. {where}{advise(store, at).action}",
        "Run `sia next --json` before working on it. Work is done only when `sia advance --all` finishes the change.",
        f"When the user decides something that should outlast this conversation, save it: {candidates.HOW}",
    ]
