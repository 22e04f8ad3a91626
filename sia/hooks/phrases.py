"""Reading a person's prompt, in English.

A say-so has two forms only: a yes to what the agent has just asked, and an order that opens a sentence and names its
subject. Anything looser hears consent in "update the privacy policy".
"""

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
_YES = (
    r"(?:yes|yep|yeah|yup|y|ok|okay|sure|fine|go ahead|go for it|do it|proceed|please do|sounds good|that'?s fine"
    r"|agreed|confirmed|allowed|approved?|lgtm|looks good)\b(?![-'])|👍|✅"
)
_TAKES_BACK = (
    r"\b(?:but|except|however|unless|until|if|once|after|before|first|instead|wait|later|rather|actually|leave|skip"
    r"|not yet|hold|off limits|wrong)\b|\b(?:do not|don'?t|never) (?!(?:ask|worry|need|bother)\b)"
)
_LEADS = r"please|and|then|now|so|can you|could you|you (?:may|can)|i allow you to"
_OPENING = rf"(?:(?:{_YES}|{_LEADS}|it'?s (?:ok|fine) to)[\s,:-]*+)*+"
_TO_EDIT = (
    r"(?:edit|change|update|modify|touch|write(?: to)?|create|fix|delete|remove|rename)",
    r"(?:add|remove|delete|drop|put) [^.,;]{1,60}? (?:to|in|from|under)",
)
_FILLER = r"(?: (?:the|this|that|these|my|our|your|a|new|files?|folder|changes?|edits?|to|in|under))*"
_PATH = r" [`\"']?([\w.*/-]*[\w*/])"


def own_words(prompt: str) -> str:
    """Without what was pasted or quoted. Empty when a host or a hook wrote the prompt."""
    if re.match(
        r"\s*(?:<(?:task-notification|system-reminder|subagent|hook)|SIA (?:stopped|sent|cannot|could))",
        prompt,
    ):
        return ""
    return re.sub(_NOT_THEIR_WORDS, " ", prompt[:20_000].replace("’", "'")).strip()


def is_correction(words: str) -> bool:
    return re.search(_CORRECTION, words, re.IGNORECASE | re.MULTILINE) is not None


def _sentences(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?;])\s+|\n", text) if each.strip()]


def _holds(text: str) -> bool:
    """Whether it is free of conditions and second thoughts. A file's name has no meaning here."""
    return not re.search(
        _TAKES_BACK, " ".join(word for word in text.split() if "/" not in word), re.IGNORECASE
    )


def _opening(pattern: str, words: str) -> list[re.Match[str]]:
    """Where `pattern` opens a sentence that is neither a question nor qualified. A polite request is no question."""
    said = (
        each
        for each in _sentences(words)
        if not each.endswith("?") or re.match("(?i)(?:can|could) you", each)
    )
    return [found for each in said if (found := re.match(f"(?i){_OPENING}{pattern}", each)) and _holds(each)]


def is_yes(words: str) -> bool:
    return bool(re.match(f"(?i){_YES}", words)) and not _sentences(words)[0].endswith("?") and _holds(words)


def allows_it(words: str) -> bool:
    """The words that a refusal tells the person to use."""
    return bool(_opening(r"i allow (?:it|this|that)\W*$", words))


def paths_to_edit(words: str) -> list[str]:
    return [found[1] for form in _TO_EDIT for found in _opening(form + _FILLER + _PATH, words)]


def approved(words: str) -> list[str]:
    """What the prompt approves by name: a stage or a path. "" stands for a bare "approved"."""
    verdict = r"(?:,| and it| is| it)* (?:approved|fine|looks good|lgtm)\b"
    forms = (
        rf"i (?:hereby )?(?:approve|sign off(?: on)?){_FILLER}{_PATH}",
        rf"(?:i(?:'ve| have)? reviewed )?(?:the |this )?[`\"']?([\w.*/-]*[\w*/])[`\"']?{verdict}",
    )
    # The opening words would swallow these two.
    plain = [
        re.fullmatch(r"(?i)(?:i )?approved?(?::? (?:the )?([\w./-]*[\w/]))?(?:\W*$|,.*)", each)
        for each in _sentences(words)
    ]
    found = [
        *(each for form in forms for each in _opening(form, words)),
        *(each for each in plain if each and _holds(each[0])),
    ]
    is_withdrawn = re.search(r"(?i)\b(?:but|except|however)\b", words)
    return (
        []
        if is_withdrawn
        else ["" if (each[1] or "it").lower() in ("it", "this") else each[1] for each in found]
    )


def rules_to(verb: str, words: str) -> list[str]:
    """How each order to retire or override a rule names it."""
    return [
        found[1] for found in _opening(rf"{verb} ((?:the |that |this )?(?:[\w/-]+ ){{0,3}}rule\b.*)", words)
    ]


def last_request(reply: str) -> str:
    """What the agent's reply ends by asking. "May I?" alone is about the rest of the reply."""
    sentences = _sentences(reply[-4000:])
    asking = (
        each
        for each in reversed(sentences)
        if each.endswith("?") or re.search(r"(?i)\b(?:please|let me know|need your)\b", each)
    )
    last = next(asking, "")
    bare = (
        r"(?i)\b(?:may|can|shall|should|do|does|is|are|would|i|you|it|that|this|to|me|with|the|ok|okay|fine"
        r"|allow|approve|agree|want|like|go|ahead|proceed|continue|please|confirm|change|make)\b|\W"
    )
    return reply[-4000:] if last and not re.sub(bare, "", last) else last
