"""What the person said in each conversation, so that a quote can be checked after the agent has lost it. On the hot path."""

from __future__ import annotations

import re
import time

from sia.notes import quotes
from sia.notes.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.notes.note_types import Quote
    from sia.store.store import Store

_END_CHARACTERS, _MOST_QUOTED = 6_000, 400
# What a host wraps around a prompt, what it pastes after one, and what the person cites.
_NOT_THEIRS = (
    r"(?ms)<([a-z]+[-_][\w-]+)(?: [^<>]*)?>.*?</\1>|^--- Content from referenced files ---.*|^[ \t]*>[^\n]*"
)


class Spoken(Journal):
    """It is kept apart, so that long prompts push nothing else out of a journal."""

    folder = "prompts"

    def hear(self, kind: str, text: str) -> None:
        """`kind` is "said" for the person and "replied" for the agent."""
        from sia.base.redaction import redact

        text = re.sub(_NOT_THEIRS, "\n", redact(text[:200_000]))
        if "\n" in text:
            from sia.base.fences import without_fenced

            text = without_fenced(text)
        if len(text) > 2 * _END_CHARACTERS:
            text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
        self.add(kind, words=text.strip(), ns=time.time_ns())

    def said(self, boundary: str | None = None) -> list[str]:
        return [each["words"] for each in self.since(boundary, "said")]

    def quote(self, words: str) -> Quote | None:
        """In whole sentences, since "use floats" is also a part of "never use floats"."""
        for prompt in reversed(self.said()):
            if quotes.is_in(words, prompt):
                own = sentences(prompt)
                runs = (" ".join(own[at : at + size]) for size in (1, 2, 3, 4) for at in range(len(own)))
                whole = next((each for each in runs if quotes.is_in(words, each)), words)
                return quotes.found(
                    whole if len(whole) <= _MOST_QUOTED else words, prompt, "conversation", self.label
                )
        return None

    @property
    def label(self) -> str:
        return self.name.removesuffix(".jsonl")


def sentences(text: str) -> list[str]:
    parts = re.split(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )", text)
    return [" ".join(each.split()) for each in parts if each.strip()]


def current(store: Store) -> Spoken | None:
    """None where the agent's host shows SIA no prompts."""
    journal = Journal.latest(store)
    return next((each for each in Spoken.kept(store) if each.name == journal.name), None) if journal else None
