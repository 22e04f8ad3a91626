"""At the start, after compaction and for every subagent: the rules, and where the change stands."""

from __future__ import annotations

from sia.context.briefing import RULE_BYTES, rules, where_it_stands
from sia.hooks import compaction
from sia.hosts.hook_events import Answer
from sia.rules import scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.call import Call


def answer(call: Call) -> Answer:
    event = call.event
    state = compaction.restored(call) if event.kind == "start" else ""
    lines, shown = rules(call.store, RULE_BYTES - len(state.encode("utf-8", "replace")))
    if event.kind == "start":
        call.journal.add("start")
        call.journal.prune()
        lines = [*where_it_stands(call.store), *lines, *filter(None, [state])]
    # A rule about certain files is worth saying once more, when the agent comes to them.
    everywhere = [rule["id"] for rule in shown if rule["scope"] in scopes.EVERYTHING]
    if everywhere:
        call.journal.add("shown", agent=event.agent, rules=everywhere)
    return Answer(context="\n".join(lines))
