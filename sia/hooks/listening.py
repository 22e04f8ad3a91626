"""On the person's prompt: grant what an exact line allows, and notice what may be a correction."""

from __future__ import annotations

import re
import time

from sia.hooks import compacting, corrections
from sia.hosts.dialects.events import Answer
from sia.project import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.routing import Call

_NUDGE = (
    "SIA: that reads as a correction. If it should hold beyond this task, record it now with "
    "`sia rule learn --text RULE --user-quote THEIR_WORDS --scope GLOB`, adding a check such as --never-touch, "
    "--forbid REGEX or --block-command CMD when a machine can test it. Then do as they asked."
)
_BY_A_HOST_OR_HOOK = (
    r"\s*(?:$|<(?:task-notification|system-reminder|subagent|hook)|SIA (?:stopped|sent|cannot|could))"
)


def _allowed(call: Call, code: str) -> str:
    if subjects := permission.grant(call.journal, code):
        return f"SIA: the user has allowed this, and nothing else: {'; '.join(subjects)}."
    return f"SIA: nothing was allowed, as no request in this conversation has the code {code}."


def _advice(call: Call) -> str:
    """A few words, such as "go on", are no task."""
    words = corrections.own_words(call.event.text)
    if corrections.is_correction(words):
        return _NUDGE
    if not call.store.config.get("brief_on_prompt") or len(words.split()) < 4:
        return ""
    from sia.context import brief

    return brief.for_prompt(call.store, call.event.text)


def answer(call: Call) -> Answer:
    if call.event.agent or re.match(_BY_A_HOST_OR_HOOK, call.event.text):
        return Answer()
    call.journal.add("prompt", ns=time.time_ns())
    notice = "\n".join(_allowed(call, code) for code in permission.codes_in(call.event.text))
    said = [notice, compacting.restored(call), "" if notice else _advice(call)]
    return Answer(context="\n".join(filter(None, said)), notice=notice)
