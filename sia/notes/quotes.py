"""Whether a quote is in its source. On the hot path."""

from __future__ import annotations

import re
import unicodedata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from sia.notes.note_types import Quote

MOST_BYTES = 1_500
_PLAIN = str.maketrans("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u2013\u2014", '\'\'\'"""""--')
# Scripts without spaces have no edges of words to hold a quote to.
_LETTER = "[0-9a-z\u00df-\u052f]"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())


def is_in(words: str, text: str) -> bool:
    """Whole words in their order, whatever their case, whitespace and style of quotation marks."""
    sought = _plain(words).strip("\"' .,;:!")
    return bool(sought) and bool(re.search(f"(?<!{_LETTER}){re.escape(sought)}(?!{_LETTER})", _plain(text)))


def found(
    words: str, text: str, where: Literal["conversation", "document", "commit"], source: str
) -> Quote | None:
    """None when `text`, which is what `source` says, does not have the words."""
    return (
        {"words": words, "where": where, "source": source, "verified": True} if is_in(words, text) else None
    )
