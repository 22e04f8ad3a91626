"""Guessing that a prompt is a correction. It reads English, and only leads to a suggestion."""

from __future__ import annotations

import re

_NOT_THEIR_WORDS = (
    r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|^[ \t]*>[^\n]*|<([\w-]+)>.*?</\1>|\"[^\"\n ]* [^\"\n]*\""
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
    return re.sub(_NOT_THEIR_WORDS, " ", prompt[:20_000].replace("’", "'")).strip()


def is_correction(words: str) -> bool:
    return re.search(_CORRECTION, words, re.IGNORECASE | re.MULTILINE) is not None
