"""At the start, after compaction and for every subagent: the rules, and where the change stands."""

from __future__ import annotations

from sia.context.briefing import RULE_BYTES, rules, where_it_stands
from sia.hooks import compaction
from sia.hosts.hook_events import Answer
from sia.notes.spoken import Spoken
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
        Spoken(call.store, event.session).prune()
        lines = [*where_it_stands(call.store), *lines, *filter(None, [state])]
    # A rule about certain files is worth saying once more, when the agent comes to them.
    everywhere = [rule["id"] for rule in shown if rule["scope"] in scopes.EVERYTHING]
    if everywhere:
        call.journal.add("shown", agent=event.agent, rules=everywhere)
    return Answer(context="\n".join(lines))


def belated(call: Call) -> str:
    """The briefing that the host dropped as the conversation began, once for each agent."""
    briefed = [each["agent"] for each in call.journal.since(None, "briefed")]
    if call.event.agent in briefed or not call.journal.since(None, "start", "prompt"):
        return ""
    call.journal.add("briefed", agent=call.event.agent)
    return "\n".join([*where_it_stands(call.store), *rules(call.store, RULE_BYTES)[0]])
