"""On the person's prompt: grant what an exact line allows, and notice what may be a correction."""

from __future__ import annotations

import re
import time

from sia.hooks import compaction, decision_capture, note_reminders
from sia.hosts.hook_events import Answer
from sia.project import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.call import Call


_NOT_THEIR_WORDS = (
    r"(?ms)^[ \t]*>[^\n]*|<([\w-]+)>.*?</\1>|\"[^\"\n ]* [^\"\n]*\""
    r"|“[^”\n ]* [^”\n]*”|\S{300,}+"
)
_CORRECTION = (
    r"^(?:no|nope|wrong|stop)\s*[,.!:-](?!\s*(?:that'?s (?:all|it|fine)|thank|it'?s (?:fine|ok)|$))"
    r"|\b(?:i|we)(?:'ve| have)? (?:already |just )?(?:told|asked) you|\bi (?:already |just )?said\b"
    r"|\bhow many times\b|\bfrom now on\b|\bin (?:the )?future\b|\bgoing forward\b|\bnext time\b"
    r"|\bthat'?s (?:wrong|not what|not how)|\bremember(?::| to\b| that\b)|^actually\b[^.?\n]*, not\b"
    r"|(?:^|[.!,;:] |\bplease |\byou (?:should |must )?|\bwe )(?:never(?! mind)|always|do not|don'?t|(?:stop|quit) \w+ing)\b"
    r"(?! (?:worry|know|think|see|have|care|understand|need|get|remember|forget)\b)"
    r"|\byou (?:keep|shouldn'?t|should not|were not supposed|weren'?t supposed)\b|\bwhy did you\b"
    r"|\byou \w+ed\b.{0,60}\bagain\b|(?<!we )(?<!i )\b(?:use|prefer) \S+(?: \S+)?,? (?:not|instead of|rather than) \S"
)


def own_words(prompt: str) -> str:
    """Without what was pasted or quoted."""
    prompt = prompt[:20_000].replace("’", "'")
    if "\n" in prompt:
        from sia.base.fences import without_fenced

        prompt = without_fenced(prompt)
    return re.sub(_NOT_THEIR_WORDS, " ", prompt).strip()


def is_correction(words: str) -> bool:
    return re.search(_CORRECTION, words, re.IGNORECASE | re.MULTILINE) is not None


_NUDGE = (
    "SIA: that reads as a correction. If it should hold beyond this task, record it now with "
    "`sia rule learn --text RULE --user-quote THEIR_WORDS --scope GLOB`, adding a check such as --never-touch, "
    "--forbid REGEX or --block-command CMD when a machine can test it. Then do as they asked."
)
_BY_A_HOST_OR_HOOK = (
    r"\s*(?:$|<(?:task-notification|system-reminder|system_notification|subagent|hook)"
    r"|SIA (?:stopped|sent|cannot|could))"
)


def _allowed(call: Call, code: str) -> str:
    if subjects := permission.grant(call.journal, code):
        return f"SIA: the user has allowed this, and nothing else: {'; '.join(subjects)}."
    return f"SIA: nothing was allowed, as no request in this conversation has the code {code}."


def _brief(call: Call, words: str) -> str:
    """A few words, such as "go on", are no task."""
    if not call.store.config.get("brief_on_prompt") or len(words.split()) < 4:
        return ""
    from sia.context import brief

    return brief.for_prompt(call.store, call.event.text)


def answer(call: Call) -> Answer:
    if call.event.agent or re.match(_BY_A_HOST_OR_HOOK, call.event.text):
        return Answer()
    call.journal.add("prompt", ns=time.time_ns())
    notice = "\n".join(_allowed(call, code) for code in permission.codes_in(call.event.text))
    restored, words = compaction.restored(call), own_words(call.event.text)
    corrects = is_correction(words)
    to_offer = note_reminders.safely(
        call, lambda: decision_capture.on_prompt(call, words, is_correction=corrects)
    )
    advice = "" if notice else _NUDGE if corrects and not to_offer else _brief(call, words)
    said = [notice, restored, advice, to_offer]
    return Answer(context="\n".join(filter(None, said)), notice=notice)
