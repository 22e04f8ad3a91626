"""Each host's hook protocol, turned into SIA's events and back. A host is one module and one row here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from sia.base.shapes import Json
    from sia.hosts.dialects.events import Answer, Event, Reply

    class Dialect(Protocol):
        def read(self, payload: Json) -> Event | None:
            """None for an event that SIA has nothing to say about."""

        def write(self, event: Event, answer: Answer) -> Reply: ...


MODULES = {
    "claude": "claude",
    "codex": "claude",
    "gemini": "gemini",
    "antigravity": "antigravity",
    "cline": "cline",
    "copilot": "copilot",
    "cursor": "cursor",
    "kiro": "kiro",
    "opencode": "opencode",
    "qwen": "qwen",
    "windsurf": "windsurf",
}


def load(host: str) -> Dialect:
    dialect: Dialect = __import__(f"{__name__}.{MODULES[host]}", fromlist=["read"])
    return dialect
