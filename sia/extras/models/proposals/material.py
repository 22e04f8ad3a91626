"""Text as a model is shown it, and finding a model's quote in that text again."""

import re
from collections.abc import Iterable, Iterator

from sia.base.redaction import REDACTED, redact
from sia.base.text import shorten
from sia.memory import screening

_LONGEST_LINE = 400
_SHORTEST_QUOTE = 4


def lines_of(text: str) -> list[str]:
    """Secrets go before the text is numbered or cut, which would disguise them. Every line keeps its number."""
    lines, safe = (each.removesuffix("\n").split("\n") for each in (text, redact(text)))
    if len(safe) != len(lines):
        whole = set(safe)
        safe = [line if line in whole else REDACTED for line in lines]
    return [line[:_LONGEST_LINE] for line in safe]


def pieces(lines: Iterable[str], room: int) -> Iterator[list[str]]:
    """Runs of lines, each of about `room` bytes at most. A line that is longer than that is divided."""
    piece, used = list[str](), 0
    for part in (line[at : at + room - 1] for line in lines for at in range(0, len(line) or 1, room - 1)):
        size = len(part.encode("utf-8", "replace")) + 1
        if piece and used + size > room:
            yield piece
            piece, used = [], 0
        piece.append(part)
        used += size
    if piece:
        yield piece


def fenced(text: str) -> str:
    return "<material>\n" + re.sub(r"(?i)<(?=\s*/?\s*material)", "&lt;", text) + "\n</material>"


def _plain(text: str) -> str:
    return " ".join(text.split())


def quotes(quote: str, text: str) -> bool:
    """A few characters are found anywhere, and so show nothing."""
    return len(_plain(quote)) >= _SHORTEST_QUOTE and _plain(quote) in _plain(text)


def shown(said: str, limit: int) -> str:
    """A model's words on one line, with no secret and nothing that a terminal would obey."""
    return shorten(screening.visible(redact(said)), limit)


def reworded(said: str, limit: int) -> str:
    """The same, for a remark that an agent may read: a model can be made to repeat what was planted for it."""
    return (
        "(Withheld: it reads as an instruction to an agent.)"
        if screening.planted(said)
        else shown(said, limit)
    )
