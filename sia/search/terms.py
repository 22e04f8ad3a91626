"""Text as search terms. `parseURLs` gives `parse`, `url` and `parseurl`, and so does `parse_urls`."""

from __future__ import annotations

import re
from functools import lru_cache

from sia.base.text import word_stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Bytes that cannot be in a word become spaces. Those of other scripts are sorted out word by word.
_SPACED = bytes(byte if byte > 127 or byte == 95 or chr(byte).isalnum() else 32 for byte in range(256))
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# C++, C# and F# are read as `cpp`, `csharp` and `fsharp`. A pattern that starts with its sign is found far sooner.
_PLUSES = rb"\+\+(?<=\b[CcGg]\+\+)"
_SHARP = rb"#(?<=\b[CcFf]#)(?![A-Za-z])"
# Accents, and the vowel points of Hebrew and Arabic, which writers mostly leave out. Other marks are letters.
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]"
# Unicode does not take these apart.
_PLAIN = str.maketrans(
    dict(zip("øØłŁđĐħĦı", "oOlLdDhHi", strict=True))
    | {"ß": "ss", "ẞ": "SS", "æ": "ae", "Æ": "ae", "œ": "oe", "Œ": "oe"}
)
_LONGEST = 64
_MOST_REMEMBERED = 400_000
STOP = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does
    for from had has have he how i if in into is it its just me might my no not of on or our should so some such
    than that the their them then there these they this those to us very was we were what when where which while
    who why will with would you your""".split()  # noqa: SIM905
)


def whole(name: str) -> str:
    """The term for an identifier as one word, whatever its case style."""
    return word_stem(name.replace("_", "").replace("-", "").lower())


def _unaccented(word: str) -> str:
    """In one form whatever its width or accents, and with spaces for punctuation."""
    from unicodedata import category, normalize

    letters = "".join([each if each == "_" or category(each)[0] in "LMN" else " " for each in word])
    # A form may come apart into punctuation, as a fraction does.
    apart = normalize("NFKD", letters).encode().translate(_SPACED).decode()
    return normalize("NFC", re.sub(_ACCENTS, "", apart)).translate(_PLAIN)


def _of_alphabet(word: str) -> list[str]:
    """As `_split`, for any alphabet: the word is cut where one of a to z with the same cases would be."""
    shape = "".join(
        ["_" if each == "_" else "0" if each.isdigit() else "A" if each.isupper() else "a" for each in word]
    )
    parts = [word[each.start() : each.end()] for each in _PARTS.finditer(shape)]
    found = [_term(each) if each.isascii() else each.casefold() for each in parts]
    return [*found, "".join(parts).casefold()] if len(parts) > 1 else found


def _foreign(word: str) -> str:
    from sia.search import unspaced

    plain, found, letters = _unaccented(word), [], unspaced.LETTERS
    # The pattern takes milliseconds to compile, and most such words are English beside a dash or a quote.
    for piece in plain.split() if plain.isascii() else re.findall(rf"[{letters}]+|[^\s{letters}]+", plain):
        if piece.isascii():
            found.append(_split(piece))
        else:
            found += unspaced.pairs(piece) if unspaced.is_unspaced(piece) else _of_alphabet(piece[:_LONGEST])
    return " ".join(filter(None, found))


@lru_cache(maxsize=50_000)
def _term(part: str) -> str:
    part = part.lower()
    return word_stem(part) if len(part) > 1 and part not in STOP else ""


def _split(word: str) -> str:
    if not word.isascii():
        return _foreign(word)
    if len(word) > _LONGEST:
        return ""
    parts = [word] if word.isalpha() and word.islower() else _PARTS.findall(word)
    kept = [*filter(None, map(_term, parts))]
    return " ".join([*kept, whole(word)] if len(parts) > 1 else kept)


class _Words(dict[bytes, str]):
    """Each distinct word is split once, which makes the rest a dictionary look-up that runs in C."""

    def __missing__(self, word: bytes) -> str:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        found = self[word] = _split(word.decode("utf-8", "ignore"))
        return found


_look_up = _Words().__getitem__


def joined(text: str) -> str:
    """The terms of `text`, in order, with a space between them."""
    data = text.encode("utf-8", "ignore")
    data = re.sub(_PLUSES, b"pp ", data) if "++" in text else data
    data = re.sub(_SHARP, b"sharp ", data) if "#" in text else data
    return " ".join(filter(None, map(_look_up, data.translate(_SPACED).split())))


def of(text: str) -> list[str]:
    return joined(text).split()


def spellings(texts: Iterable[bytes]) -> dict[str, str]:
    """The terms that are words of the letters a to z, each with the shortest word that gave it."""
    seen: set[bytes] = set()
    for text in texts:
        seen.update(text.translate(_SPACED).split())
    decoded = (each.decode("utf-8", "ignore") for each in seen)
    plain = (word for each in decoded for word in (each if each.isascii() else _unaccented(each)).split())
    parts = {
        part.lower()
        for word in plain
        if len(word) <= _LONGEST and word.isascii()
        for part in _PARTS.findall(word)
    }
    longest_first = sorted(filter(str.isalpha, parts), key=lambda part: (len(part), part), reverse=True)
    return {term: part for part in longest_first if (term := _term(part))}
