"""Cutting a document into sections at its headings."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sia.search import passages
from sia.store.log import scrub

FRONT_MATTER = r"(?s)\A---[ \t]*\n(?=[\w#]).{0,4000}?\n---[ \t]*(?:\n|\Z)"
_MANAGED = r"(?ms)^<!-- sia:([\w-]+):start -->.*?(?:^<!-- sia:\1:end -->|\Z)"
_UNDERLINE = r"([=~^*+-])\1{2,} *"
_MOST = 6_000


class Section(NamedTuple):
    # Empty for what comes before the first.
    heading: str
    # Its place among the sections of that heading, from 1.
    number: int
    text: str


def _pieces(body: str) -> Iterator[str]:
    while len(body) > _MOST:
        cut = next(
            (at for gap in ("\n\n", "\n", " ") if (at := body.rfind(gap, _MOST // 2, _MOST)) > 0), _MOST
        )
        yield body[:cut]
        body = body[cut:]
    yield body


def _without_heading(lines: list[str], heading: str) -> list[str]:
    """The later passages of a long section have its title, but not its heading line."""
    if not heading or " ".join(lines[0].split()).lstrip("# ")[: len(heading)] != heading.lstrip("# "):
        return lines
    if re.match(r"#{1,6} ", lines[0]):
        return lines[1:]
    return lines[2:] if lines[1:] and re.fullmatch(_UNDERLINE, lines[1]) else lines


def _says_something(piece: str) -> bool:
    """A line of reStructuredText that only labels or underlines does not."""
    return re.search(r"(?m)^(?!\.\. _).*[^\W_]", piece) is not None


def sections(text: str) -> list[Section]:
    """Secrets go first, since a key that is cut in two would no longer be known as one."""
    text = scrub(re.sub(_MANAGED, "", re.sub(FRONT_MATTER, "", text)))
    lines, seen, found = text.split("\n"), Counter[str](), []
    for each in passages.of_prose(text, len(lines)):
        body = "\n".join(_without_heading(lines[each.line - 1 : each.end_line], each.title))
        for piece in filter(_says_something, _pieces(body)):
            seen[each.title] += 1
            found.append(Section(each.title, seen[each.title], piece.strip()))
    return found
