"""Spotting a claim that the tests pass, or that work is done. It reads English."""

from __future__ import annotations

import re

_SUBJECT = r"\b(?:tests?|specs|checks|test suite|suite|pytest|ci)\b"
_LINK = r"(?:\s*+[:(|✅]?\s*+(?:✅|are|is|all|now|still|have|has|were|do|again|currently|\d+(?:/\d+)?))*\s*+[:(|]?\s*+"
_CLAIM = (
    rf"{_SUBJECT}{_LINK}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|ok)\b(?![-_])"
    r"(?! (?!(?:on|in|with|without|for|after|and|now|again|locally|here|too|as|at|so|cleanly|successfully)\b)[a-z])"
    rf"|\b(?:pass(?:es|ed|ing) (?:all|every)(?: the| \d+)?|all green(?: on| in)?) ?{_SUBJECT}|\b\d+ passed\b"
    rf"|{_SUBJECT}.{{0,30}}\bno (?:test )?failures\b"
)
_DOUBT = (
    r"\b(?:not|never|if|until|unless|once|when|whether|should|would|could|might|will|must|ensure|sure|before|only"
    r"|some|most|todo|wip|make|get|keep|said|says|step \d+ of)\b|\bno (?:tests?|checks)\b|n't|\?"
)


_DONE = (
    r"^\W*(?:all |everything(?: is)? |it'?s |that'?s )?(?:done|finished|complete(?:d)?|fixed|implemented"
    r"|all set)\b(?! (?:reading|looking|by|in)\b)"
    r"|\b(?:is|are|'s|has been|have been) (?:now |all |fully )*(?:done|finished|complete(?:d)?|fixed"
    r"|implemented|resolved|working|ready (?:to|for) (?:merge|ship|review))\b(?! (?:by|in|on|with|using"
    r"|as|via)\b)"
    r"|\bi(?:'ve| have)? (?:now |successfully |just )*(?:finished|completed|fixed"
    r"|implemented)\b(?! (?:reading|looking)\b)|\b(?:everything|it|they) (?:now )?works?\b(?! (?:by|like"
    r"|because|as follows))"
    r"|\bsuccessfully (?:added|made|updated|created)\b|\bready to (?:merge|ship)\b|\bmade all the\b"
)


def of_passing_tests(text: str) -> str | None:
    return _first(_CLAIM, text)


def of_being_done(text: str) -> str | None:
    """Owning up that it is untested is no false claim."""
    owns_up = (
        r"(?i)\b(?:untested|unverified)\b|(?:\bnot|n't)(?: \w+){0,2} (?:verified|tested|run)\b|\b(?:tests?"
        r"|checks?) (?:\w+ )?(?:still )?fail"
    )
    return None if re.search(owns_up, text[:200_000]) else _first(_DONE, text)


def _first(claim: str, text: str) -> str | None:
    """The first sentence that says so. A wish, a condition or a denial is no claim."""
    for sentence in re.split(
        r"(?<=[.!?])\s|\n", re.sub(r"(?s)```.*?```", "", text[:200_000]).replace("’", "'")
    ):
        clauses = [
            clause
            for clause in re.split(r"[,;]| but | - ", sentence[:2000])
            if re.search(claim, clause, re.IGNORECASE)
        ]
        if any(not re.search(_DOUBT, clause, re.IGNORECASE) for clause in clauses):
            return sentence.strip()
    return None
