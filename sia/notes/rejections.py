"""The options that a note turned down, and whether an edit writes one of them. On the hot path.

Each way to write an option is a sign: a line of a mark, its letters, its term as one word, and the terms of its parts.
"""

from __future__ import annotations

import re

from sia.base.text import word_stem
from sia.search import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from collections.abc import Set as AbstractSet

_LEAD = "Rejected: "
_MOST_OPTIONS, _MOST_WORDS = 12, 12
_REASON = r": | \(| [-\u2013\u2014] |\. | (?:because|since|which|as|for|in) |, (?:too|more|less|it|they|not|no|but) "
_BETWEEN = r", | or | and "
_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
# A weak sign counts only beside a word of the note's title that is not common.
_STRONG, _WEAK = "!", "?"
# Much code has these, whatever was decided.
_COMMON_WORDS = """add api arg argument array assert async await base bool boolean buffer byte cache call
callback char check class client code column command config const constant context copy count create custom
data date def default delete dict dictionary dir directory else empty encode enum err error event exception
export fail false field file filter flag float fn format func function get global hash http https id import
index init input int integer interface item join json key len length let line list load local lock log loop
manual map match message method mod model module name new next nil none nothing null number object one open
option order os other output package param parameter parse path pattern print property queue raise range raw
read regex remove replace request response result return row run self server session set size slice split
start state static store str stream string struct table test text thread throw time token true try tuple two
type update url use used user value var variable version write"""
_COMMON = frozenset(map(word_stem, _COMMON_WORDS.split()))


def in_text(text: str) -> list[str]:
    lines = text.splitlines() if _LEAD in text else ()
    return [each for line in lines if line.startswith(_LEAD) for each in line.removeprefix(_LEAD).split("; ")]


def squeezed(text: str) -> str:
    """`SHA-256` and `sha256` come out the same."""
    return text.lower().encode("utf-8", "ignore").translate(None, _NOT_IN_WORDS).decode()


def without_comments(code: str) -> str:
    """To mention an option is not to use it."""
    return "\n".join(
        line for line in code.splitlines() if not line.lstrip().startswith(("# ", "//", "/*", "* "))
    )


def _is_name(word: str) -> bool:
    return not word.isdigit() and (word != word.lower() or word[0] == "`" or any(map(str.isdigit, word)))


def _is_short_word(letters: str) -> bool:
    return len(letters) < 3 and letters.isascii() and letters.isalpha()


def _spellings(option: str, chosen: str) -> Iterator[tuple[str, bool]]:
    """Each thing that it lists, and the names in those that are not `chosen` too. With each, whether it is weak."""
    for each in re.split(_BETWEEN, re.split(_REASON, option, maxsplit=1)[0]):
        words = each.split()[:_MOST_WORDS]
        for at, word in enumerate(words):
            if _is_name(word) and squeezed(word) not in chosen:
                # Its capital may only begin the phrase.
                yield word, not at and word.isalpha() and word.istitle()
        yield " ".join(words[words[:1] in (["a"], ["an"], ["the"], ["using"]) :]), False


def signs(options: Sequence[str], title: str) -> list[str]:
    found = {}
    for option in options[:_MOST_OPTIONS]:
        for each, is_weak in _spellings(option, squeezed(title)):
            if len(letters := "".join(squeezed(each).split())) > 1:
                whole = terms.whole(letters)
                mark = _WEAK if is_weak or whole in _COMMON or _is_short_word(letters) else _STRONG
                found[letters] = " ".join([mark, letters, whole, *sorted({*terms.of(each)} - {whole})])
    return [*found.values()]


def keys(sign: str) -> dict[str, bool]:
    """The terms by which an index finds it, each with whether that term may be enough alone."""
    mark, _, whole, *parts = sign.split()
    return dict.fromkeys(parts, len(parts) == 1) | {whole: mark == _STRONG}


def is_written(sign: str, written: AbstractSet[str], letters: str, title: AbstractSet[str]) -> bool:
    """The edit's terms, `written`, show that the words are whole, and its squeezed `letters` that they are in a row."""
    mark, plain, whole, *parts = sign.split()
    return (
        (whole in written or (bool(parts) and all(each in written for each in parts)))
        and (mark == _STRONG or bool((title & written) - _COMMON))
        and (whole in letters or plain in letters)
    )
