"""Reading a person's prompt, in English. Where it is unsure it hears nothing, and the person can say it plainly."""

from __future__ import annotations

import re

_NOT_THEIR_WORDS = (
    r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|^[ \t]*>[^\n]*|<([\w-]+)>.*?</\1>|\"[^\"\n]{12,}\"|“[^”\n]{12,}”"
)
_HOLDS_BACK = (
    r"\b(?:not|never|no|cannot|without|stop|avoid|unless|until|if|once|after|before|when|whether|why|will|would|might"
    r"|maybe|later|yet|wait|nobody|leave|except|refuse|reject\w*|needs?)\b|n'?t\b|'ll\b"
)
_CORRECTION = (
    r"^(?:no|nope|wrong|stop)\s*[,.!:-]|\b(?:i|we)(?:'ve| have)? (?:already |just )?(?:told|asked) you"
    r"|\bi (?:already |just )?said\b"
    r"|\bhow many times\b|\bfrom now on\b|\bin (?:the )?future\b|\bgoing forward\b|\bnext time\b"
    r"|\bthat'?s (?:wrong|not what|not how)"
    r"|(?:^|[.!,;:] |\bplease |\byou (?:should |must )?|\bwe )(?:never(?! mind)|always|do not|don'?t|stop \w+ing)\b"
    r"(?! (?:worry|know|think|see|have|care|understand|need|get|remember|forget)\b)"
    r"|\byou (?:keep|shouldn'?t|should not|were not supposed|weren'?t supposed)\b|\bwhy did you\b"
    r"|\byou \w+ed\b.{0,60}\bagain\b"
    r"|\b(?:use|prefer) \S+(?: \S+)?,? (?:not|instead of|rather than) \S|\bremember (?:to|that)\b"
)
_YES = (
    r"(?:yes|yep|yeah|y|ok|okay|sure|fine|go ahead|go for it|do it|proceed|please|please do|thanks"
    r"|thank you|that'?s fine|agreed|confirmed)"
)
_APPROVES = r"\b(?:approved?|lgtm|looks good|sign(?:ed)?[ -]off|i(?:'ve| have)? reviewed)\b"
_LETS = (
    r"\b(?:may|can|allow(?:ed)?|permission|ok|okay|fine|go ahead|edit|change|update|modify|add|write"
    r"|create|fix|remove|delete|touch|drop|rename|loosen|relax|disable|set)\b"
)


def own_words(prompt: str) -> str:
    """Without what was pasted or quoted. Empty when a host or a hook wrote the prompt."""
    if re.match(
        r"\s*(?:<(?:task-notification|system-reminder|subagent|hook)|SIA\b[: ](?:stopped|sent|cannot|could))",
        prompt,
    ):
        return ""
    return re.sub(_NOT_THEIR_WORDS, " ", prompt[:20_000].replace("’", "'")).strip()


def is_correction(words: str) -> bool:
    return re.search(_CORRECTION, words, re.IGNORECASE | re.MULTILINE) is not None


def firm(words: str) -> list[str]:
    """The sentences that neither ask, deny nor set a condition. A polite request is not a question."""
    sentences = re.split(r"(?<=[.!?;])\s+|\n", words)
    asked = (
        each
        for each in sentences
        if not each.rstrip().endswith("?") or re.match(r"(?i)(?:can|could) you\b|please\b", each)
    )
    return [
        each
        for each in asked
        if not re.search(_HOLDS_BACK, re.sub(r"\S*[/_.]\w\S*", "", each), re.IGNORECASE)
    ]


def is_bare_yes(words: str) -> bool:
    return (
        re.fullmatch(
            rf"(?i)(?:{_YES}[\s,.!]*+)+(?:(?:and )?(?:edit|change|make|apply|retire|do) (?:it|that|the change)[.!]*)?",
            words[:200],
        )
        is not None
    )


def approvals(words: str) -> list[str]:
    """Sentences that approve something, when nothing in the prompt takes it back."""
    if re.search(r"(?i)\b(?:but|except|however|unless)\b", words):
        return []
    return [each for each in firm(words) if re.search(_APPROVES, each, re.IGNORECASE)]


def is_bare_approval(sentence: str) -> bool:
    """One that names nothing, and so is about whatever is waiting."""
    rest = re.sub(
        rf"(?i){_APPROVES}|\b(?:{_YES}|i|it|this|that|is|all|to me|and|continue|carry on|move on|go on)\b",
        "",
        sentence,
    )
    return not re.search(r"\w", rest)


def permissions(words: str) -> list[str]:
    """Sentences that ask for a change, or allow one."""
    return [
        each
        for each in firm(words)
        if re.search(f"{_LETS}|{_APPROVES}|\\b(?:retire|override)\\b", each, re.IGNORECASE)
    ]
