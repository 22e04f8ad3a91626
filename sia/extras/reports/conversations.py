"""The conversations that the hooks saw in this checkout, and their steps in words."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.base.hashes import digest
from sia.base.shapes import Json
from sia.base.text import shorten
from sia.memory.journal import Journal
from sia.store.store import Store

LATEST = "latest"
_WORDING: dict[str, Callable[[Any], str]] = {
    "start": lambda _: "was briefed",
    "prompt": lambda _: "wrote a prompt",
    "granted": lambda each: f"allowed the agent to {some(each['subjects'])}",
    "edit": lambda each: f"edited {some(each['paths'])}",
    "run": lambda each: f"ran {each['command']}" + " (failed)" * bool(each["failure"]),
    "requested": lambda each: f"asked whether the agent may {some(each['subjects'])}",
    "recalled": lambda each: f"recalled {count(len(each['notes']), 'lesson')} for that failure",
    "compact": lambda _: "had its context compacted",
    "reply": lambda _: "replied",
    "sent back": lambda _: "sent the reply back, as no check had run since the last edit",
}
_SPEAKERS = {"prompt": "user", "granted": "user", "requested": "SIA", "recalled": "SIA", "sent back": "SIA"}


class Conversation(Journal):
    """A journal that is found by its file, since the host's id for it is not kept."""

    def __init__(self, store: Store, path: str) -> None:
        super().__init__(store, "")
        self._path = path
        self.id = os.path.basename(path).removesuffix(".jsonl")

    @cached_property
    def entries(self) -> list[Json]:
        return self.since(None, *_WORDING)

    def steps(self) -> list[tuple[str, str, str]]:
        """When, who and what."""
        return [
            (
                each["at"],
                _SPEAKERS.get(each["kind"], "subagent" if each.get("agent") else "agent"),
                _WORDING[each["kind"]](each),
            )
            for each in self.entries
        ]

    def count_of(self, kind: str) -> int:
        return sum(each["kind"] == kind for each in self.entries)


def every(store: Store) -> list[Conversation]:
    """The newest first."""
    try:
        found = [Conversation(store, path) for path in reversed(Journal(store, "")._oldest_first())]
    except OSError:
        return []
    return [each for each in found if each.entries]


def find(store: Store, given: str) -> Conversation:
    """By the start of its id here, by the host's whole id, or as the latest."""
    known = every(store)
    named = [each for each in known if each.id.startswith(given) or each.id == digest(given, 16)]
    if len(matches := known[:1] if given == LATEST else named) == 1:
        return matches[0]
    if not known:
        message = "The hooks have recorded no conversation in this checkout."
        raise Refusal.of("unknown-conversation", message, "sia adapter install --host auto")
    newest = some([each.id[:8] for each in known])
    message = f"{shorten(given, 60)!r} fits {count(len(matches), 'conversation')}. The newest: {newest}."
    raise Refusal.of("unknown-conversation", message, f"Give one of those, or `--conversation {LATEST}`.")
