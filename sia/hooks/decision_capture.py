"""Getting a conversation's decisions into memory: record the person's words, and ask the agent. No turn is sent back."""

from __future__ import annotations

import json
import os
import re
import sys

from sia.base.text import shorten
from sia.notes import candidates
from sia.notes.spoken import Spoken, sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.call import Call

_DECIDES = (
    r"(?i)\b(?:we|i)(?:'ve|'m|'re| have| had| am| are)? (?:\w+ly |all |both |now |just |already )?"
    r"(?:decided|agreed|settled on|chose|chosen|opted|ruled out|rejected|going with|sticking with"
    # These two have everyday senses, so they need a choice's words beside them.
    r"|picked (?!(?:\w+ )?(?:up|out|at|on)\b)(?:(?-i:[A-Z])|.*\b(?:over|because|instead|rather than|option)\b)"
    r"|dropping (?:(?-i:[A-Z][a-z])|.*\b(?:support|in favou?r of|instead|for good|altogether)\b))(?!(?<=with)\w)"
    r"|\b(?:let'?s|we(?:'ll| will| should)?|i'll) "
    r"(?:go with|stick (?:with|to)|settle on|standardi[sz]e|switch to|stay (?:on|with))\b"
    r"|\b(?:let'?s|we(?:'ll| will| should)?) (?:use|keep|store|drop)\b.*\b(?:because|since|not|instead|rather than|never)\b"
    r"|\bwe(?: won't| will not| will never|'re not going to| are not going to) (?!know|need|be able)"
    r"|\b(?:decision|verdict)(?: is\b|:)|\bfor the record\b|\b(?:is|are) off the table\b"
)
# A choice that is given as an order. It may as well be a correction.
_CHOOSES = (
    r"(?i)\bwe(?:'ll| will|'re going to| are going to) (?:use|adopt|store|be using)\b"
    r"|\blet'?s (?:use|adopt) (?-i:[A-Z])"
    r"|^(?:(?:ok(?:ay)?|yes|fine|right|then|so|please|just)\W+)*"
    r"(?:(?:go|stick) with (?!(?:me|it|the flow)\b)|stick to |standardi[sz]e on |(?:take|pick|choose) option "
    r"|(?:use|prefer|store|keep) .*(?:, not |, never |\b(?:instead of|rather than|everywhere|throughout)\b))"
)
_MOST_UNHEEDED, _MOST_SHOWN, _LEAST_WORDS = 2, 5, 4


def _decisions(words: str) -> list[str]:
    own = sentences(words.replace("\u2019", "'"))
    return [
        each
        for each in own
        if not each.endswith("?") and any(re.search(one, each[:600]) for one in (_DECIDES, _CHOOSES))
    ]


def _record(call: Call) -> Spoken:
    return Spoken(call.store, call.event.session)


def _is_the_persons() -> bool:
    """A worker's prompt is a brief that SIA wrote."""
    return os.environ.get("SIA_ORCHESTRATED", "0") in "0"


def _sending_since(call: Call) -> int | None:
    """When the person let hooks send their prompts to a model. None while nothing may be sent."""
    if "model" not in call.store.config:
        return None
    from sia.extras.models import prompt_consent
    from sia.store import network

    given = [] if network.is_shut(call.store.config) else prompt_consent.given(call.store)
    return prompt_consent.since(given) if given else None


def on_prompt(call: Call, own_words: str, *, is_correction: bool) -> str:
    """An agent that has passed over the suggestion twice is not given it again.

    A correction has its own request, which gives way only to what is plainly called a decision.
    """
    if not _is_the_persons():
        return ""
    record = _record(call)
    record.hear("said", call.event.text, may_be_sent=_sending_since(call) is not None)
    found = [each for each in _decisions(own_words) if not is_correction or re.search(_DECIDES, each[:600])]
    if not found or len(record.since("offered", "suggested")) >= _MOST_UNHEEDED:
        return ""
    record.add("suggested")
    return f"SIA: that may state a decision. If it should outlast this conversation, save it now: {candidates.HOW}"


def after_compaction(call: Call) -> str:
    """No host gives the model a turn just before, so it is asked just after, with words that the summary may lack."""
    record = _record(call)
    said = [each for each in record.said("asked") if len(each.split()) >= _LEAST_WORDS or not each.isascii()]
    if not said:
        return ""
    from sia.hooks.on_prompt import is_correction
    from sia.notes import quotes

    record.add("asked")
    saved = [name for each in record.since(None, "offered") for name in each["quotes"]]
    likely = [
        *(each for prompt in said for each in sentences(prompt) if is_correction(each[:600])),
        *(each for prompt in said for each in _decisions(prompt)),
    ]
    due = [
        each
        for each in dict.fromkeys(likely)
        if not any(quotes.is_in(each, words) or quotes.is_in(words, each) for words in saved)
    ]
    shown = [f"- {json.dumps(shorten(each, 240), ensure_ascii=False)}" for each in due[-_MOST_SHOWN:]]
    ask = f"SIA: the conversation was compacted. Save any unsaved decision or surprise from it: {candidates.HOW}"
    return "\n".join([ask, *["The user said, among other things:"] * bool(shown), *shown])


def extract_in_background(call: Call) -> None:
    """Only with the person's consent, and only what they have said since. Nobody waits for it."""
    if (since := _sending_since(call)) is None:
        return
    record = _record(call)
    said = (
        each for each in record.since("handed over", "said") if each["ns"] > since and each.get("may_be_sent")
    )
    if not any(len(each["words"].encode("utf-8", "replace")) > 20 for each in said):
        return
    if call.event.kind == "stop":
        record.hear("replied", call.event.text, may_be_sent=True)
    record.add("handed over")
    from sia.base import system

    command = ["model", "extract", "--background", "--conversation", record.label, "--root", call.store.root]
    system.start_unwatched([sys.executable, "-P", "-m", "sia", *command])
