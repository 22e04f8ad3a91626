"""Spotting a commit message's claim that the tests pass. It is a guess from English words, so it only warns."""

import re

_CLAIM = re.compile(
    r"\b(?:tests?|checks|suite)(?: (?:are|is|all|now|still))* (?:pass(?:es|ed|ing)?|green)\b"
    r"(?! (?!on\b|and\b|now\b|again\b|locally\b)\w)|\bpasses all tests\b|\b\d+ passed\b",
    re.IGNORECASE,
)
_DOUBT = re.compile(r"\b(?:not|if|until|unless|once|when|should|must|make)\b|n['’]t|\?", re.IGNORECASE)


def of_passing_tests(text: str) -> str | None:
    """The first clause that says so. A wish, a condition or a denial is no claim."""
    clauses = re.split(r"[,;\n]|(?<=[.!?]) ", text[:200_000])
    return next((each.strip() for each in clauses if _CLAIM.search(each) and not _DOUBT.search(each)), None)
