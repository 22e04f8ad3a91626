"""What the person said in each conversation, so that a quote can be checked after the agent has lost it. On the hot path."""

from __future__ import annotations

import re
import time
from bisect import bisect_left

from sia.base.sentences import sentences as in_line
from sia.notes import quotes
from sia.notes.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.notes.note_types import Quote
    from sia.store.store import Store

_END_CHARACTERS = 6_000
# A person's own markup has tags too, so only these count as a host's.
_HOSTS_TAG = (
    r"system[-_][\w-]+|task-notification|ide_\w+|(?:local-)?command-(?:name|message|args|stdout|stderr|caveat)"
    r"|bash-(?:input|stdout|stderr)|[\w-]+-hook|hook[-_][\w-]+|subagent[\w-]*|teammate-message|pasted_\w+"
    r"|(?:environment|session|loaded)_context|user_(?:instructions|shell_command)|turn_aborted|attached_files"
)
# What a host wraps around a prompt, what it pastes after one, and what the person cites.
_NOT_THEIRS = (
    rf"(?ms)<({_HOSTS_TAG})(?: [^<>]*)?>.*?</\1>|^--- Content from referenced files ---.*|^[ \t]*>[^\n]*"
)
_DENIAL = r"\b(?:not|never|no|none|nor|neither|nobody|nothing|dont|cannot|avoid|stop|forbid\w*|reject\w*)\b|n['\u2019]t\b"
# Beside a quote, these may change what it means. So may any word that is not English.
_QUALIFIES = (
    rf"(?i){_DENIAL}|\?|[^\x00-\x7f\u2010-\u2027]|\b(?:if|unless|until|when\w*|once|only|except|but|though|although"
    r"|however|instead|rather|or|either|without|against|maybe|perhaps|might|could|would|suppose|provided|assuming"
    r"|for now|said|says|suggest\w*|wants?|thinks?|thought|used to|wrong|bad|worst|mistake|kidding|ideally)\b"
)
_GOES_ON = rf"(?i)(?:[:,]|\b(?:to|that|we|you|should|must|ever|want)|{_DENIAL})$"
_ITEM = r"\s*(?:[-*]|\d+[.)]) "


class Spoken(Journal):
    """It is kept apart, so that long prompts push nothing else out of a journal."""

    folder = "prompts"

    def hear(self, kind: str, text: str, *, may_be_sent: bool = False) -> None:
        """`kind` is "said" for the person and "replied" for the agent. Hooks hand on only what `may_be_sent`."""
        from sia.base.redaction import redact

        text = re.sub(_NOT_THEIRS, "\n", redact(text[:200_000]))
        if "\n" in text:
            from sia.base.fences import without_fenced

            text = without_fenced(text)
        if len(text) > 2 * _END_CHARACTERS:
            # Half of a sentence may say the opposite of the whole.
            whole = (*sentences(text[:_END_CHARACTERS])[:-1], *sentences(text[-_END_CHARACTERS:])[1:])
            text = "\n".join(whole)
        self.add(kind, words=text.strip(), ns=time.time_ns(), may_be_sent=may_be_sent)

    def said(self, boundary: str | None = None) -> list[str]:
        return [each["words"] for each in self.since(boundary, "said")]

    def quote(self, words: str) -> Quote | None:
        """With as much `context` as their meaning needs, since "use floats" is also in "never use floats".

        Where that would take another line, or too much, they are unverified.
        """
        for prompt in reversed(self.said()):
            if quotes.is_in(words, prompt):
                whole, needed = _in_context(words, prompt)
                found: Quote = {
                    "words": words,
                    "where": "conversation",
                    "source": self.label,
                    "verified": bool(needed),
                }
                if needed:
                    found["words" if quotes.is_in(whole, words) else "context"] = needed
                return found
        return None

    @property
    def label(self) -> str:
        return self.name.removesuffix(".jsonl")


def sentences(text: str) -> list[str]:
    """In a prompt, the end of a line ends a sentence too."""
    return [" ".join(each.split()) for line in text.splitlines() for each in in_line(line) if each.strip()]


def _covering(words: str, parts: Sequence[str], gap: str) -> tuple[int, int]:
    """The first and shortest run of the parts that has the words, or all of them."""
    every = range(len(parts) + 1)
    end = bisect_left(every, True, key=lambda at: quotes.is_in(words, gap.join(parts[:at])))
    start = bisect_left(every, True, key=lambda at: not quotes.is_in(words, gap.join(parts[at:end])))
    return max(start - 1, 0), end


def _is_denied_above(above: Sequence[str], line: str) -> bool:
    """As under "Never do these:", or where a sentence was wrapped."""
    leads = [each for each in above if not (re.match(_ITEM, line) and re.match(_ITEM, each))]
    lead = sentences(leads[-1])[-1] if leads else ""
    return bool(re.search(_GOES_ON, lead) and re.search(_DENIAL, lead, re.IGNORECASE))


def _in_context(words: str, prompt: str) -> tuple[str, str | None]:
    """The sentences that have the words, and of those only their clauses, unless the rest may qualify them."""
    lines = [each for each in prompt.splitlines() if each.strip()]
    first, last = _covering(words, lines, " ")
    said = " ".join(" ".join(lines[first:last]).split())
    own = in_line(said)
    if quotes.is_in(words, " ".join(own)):
        said = " ".join(own[slice(*_covering(words, own, " "))])
    whole, clauses = said, re.split(r"(?<=[,;] )|(?<= [-\u2013\u2014] )", said)
    start, end = _covering(words, clauses, "")
    if not re.search(_QUALIFIES, "".join([*clauses[:start], *clauses[end:]])):
        said = "".join(clauses[start:end]).rstrip(",;-\u2013\u2014 ")
    is_too_long = len(said.encode("utf-8", "replace")) > quotes.MOST_BYTES
    return whole, None if is_too_long or _is_denied_above(lines[:first], lines[first]) else said


def current(store: Store) -> Spoken | None:
    """None where the agent's host shows SIA no prompts."""
    journal = Journal.latest(store)
    return next((each for each in Spoken.kept(store) if each.name == journal.name), None) if journal else None
