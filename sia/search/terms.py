"""Text as search terms. `parseURLs` gives `parse`, `url` and `parseurl`, and so does `parse_urls`."""

from __future__ import annotations

import re
from functools import lru_cache

from sia.base.text import word_stem

# Bytes that cannot be in a word become spaces. Those of other scripts are sorted out word by word.
_SPACED = bytes(byte if byte > 127 or byte == 95 or chr(byte).isalnum() else 32 for byte in range(256))
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Chinese, Japanese and Thai put no spaces between words, so they are read as overlapping pairs.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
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


def _foreign(word: str) -> str:
    pieces = re.findall(rf"[{_UNSPACED}]+|[0-9A-Z_a-z]+(?![^\W{_UNSPACED}])|[^\W{_UNSPACED}]+", word)
    found = []
    for piece in pieces:
        if piece.isascii():
            found.append(_split(piece))
        elif "\u0e00" <= piece[0] <= "\u0e7f" or "\u3040" <= piece[0] <= "\u9fff":
            found += [piece[at : at + 2] for at in range(max(len(piece) - 1, 1))]
        else:
            found.append(piece[:_LONGEST].casefold())
    return " ".join(filter(None, found))


@lru_cache(maxsize=50_000)
def _term(part: str) -> str:
    part = part.lower()
    return word_stem(part) if len(part) > 1 and part not in STOP else ""


def _split(word: str) -> str:
    if not word.isascii():
        return word.casefold() if word.isalpha() and max(word) < "\u0e00" else _foreign(word)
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
    return " ".join(filter(None, map(_look_up, text.encode("utf-8", "ignore").translate(_SPACED).split())))


def of(text: str) -> list[str]:
    return joined(text).split()
