"""Characters that stand for what a word holds besides plain text.

They are Unicode noncharacters kept inside ordinary strings, so they survive being cut out of
`--output=$X`, stored in a variable, or parsed again by `sh -c`.
"""

from __future__ import annotations

UNKNOWN = "\ufdd0"
UNSET = "\ufdd1"  # A variable that the text never sets, which may therefore be empty.
FETCHED = "\ufdd2"  # Whatever a download prints.
FRESH = "\ufdd3"  # The path that mktemp makes.
STAR, QUESTION, BRACKET = "\ufdd4", "\ufdd5", "\ufdd6"  # Glob characters outside quotes.
# Each stands for those files of one listing that pass a filter.
SIFTED = "\ufdd7\ufdd8\ufdd9\ufdda\ufddb\ufddc\ufddd\ufdde"

UNKNOWNS = UNKNOWN + UNSET + FETCHED + FRESH + SIFTED
_GLOBS = STAR + QUESTION + BRACKET
_ACTIVATE = str.maketrans("*?[", _GLOBS)
_DEACTIVATE = str.maketrans(_GLOBS, "*?[")
_AS_GLOB = _DEACTIVATE | dict.fromkeys(map(ord, UNKNOWNS), "*")
_AS_TEXT = _DEACTIVATE | dict.fromkeys(map(ord, UNKNOWNS), "${?}")
_SCRUB = dict.fromkeys(map(ord, UNKNOWNS + _GLOBS), "\ufffd")


def scrub(text: str) -> str:
    return text if text.isascii() else text.translate(_SCRUB)


def activate(text: str) -> str:
    if "*" in text or "?" in text:
        return text.translate(_ACTIVATE)
    return text.replace("[", BRACKET) if "]" in text and len(text) > 2 else text


def deactivate(text: str) -> str:
    return text if text.isascii() else text.translate(_DEACTIVATE)


def has_unknown(text: str) -> bool:
    return not text.isascii() and any(mark in text for mark in UNKNOWNS)


def is_exact(text: str) -> bool:
    return text.isascii() or not any(mark in text for mark in UNKNOWNS + _GLOBS)


def is_wholly_unknown(text: str) -> bool:
    return has_unknown(text) and not text.strip(UNKNOWNS + "/ \n")


def as_text(text: str) -> str:
    return text if text.isascii() else text.translate(_AS_TEXT)


def as_glob(text: str) -> str:
    return text if text.isascii() else text.translate(_AS_GLOB)


def matches(glob: str, text: str) -> bool:
    if "*" not in glob and "?" not in glob and "[" not in glob:
        return glob == text
    # Reached only for a real glob, which keeps the import off the common path.
    from fnmatch import fnmatchcase

    return glob == text or fnmatchcase(text, glob.replace("[^", "[!"))


def substituted(words: list[str], token: str, item: str) -> list[str]:
    return [
        word.replace(token, item if word.count(token) * len(item) < 100_000 else UNKNOWN) for word in words
    ]
