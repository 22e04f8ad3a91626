"""Spotting a claim that the tests pass. It reads English."""

from __future__ import annotations

import re

_SUBJECT = r"\b(?:tests?|specs|checks|test suite|suite|pytest|ci)\b"
_LINK = r"(?:\s*[:(]?\s*(?:are|is|all|now|still|have|has|were|do|again|currently|\d+(?:/\d+)?))*\s*[:(]?\s*"
_CLAIM = (
    rf"{_SUBJECT}{_LINK}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|ok)\b(?![-_])"
    r"(?! (?:a|an|the|its|their|through|along)\b)"
    rf"|\b(?:pass(?:es|ed|ing) (?:all|every)(?: the| \d+)?|all green(?: on| in)?) ?{_SUBJECT}|\b\d+ passed\b"
)
_DOUBT = (
    r"\b(?:not|never|if|until|unless|once|when|whether|should|would|could|might|will|must|ensure|sure|before|only"
    r"|some|most|todo|wip)\b|\bno (?:tests?|checks)\b|n't|\?"
)


def of_passing_tests(text: str) -> str | None:
    """The first sentence that says so. A wish, a condition or a denial is no claim."""
    for sentence in re.split(r"(?<=[.!;?])\s|\n", text[:200_000]):
        clauses = [
            clause
            for clause in re.split(r",| but | - ", sentence[:2000])
            if re.search(_CLAIM, clause, re.IGNORECASE)
        ]
        if any(not re.search(_DOUBT, clause, re.IGNORECASE) for clause in clauses):
            return sentence.strip()
    return None
