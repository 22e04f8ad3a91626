"""Each host's hook protocol, turned into SIA's events and back. A host is one module here."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Event, Reply

    class Dialect(Protocol):
        def read(self, payload: Json) -> Event | None:
            """None for an event that SIA has nothing to say about."""

        def write(self, event: Event, answer: Answer) -> Reply: ...


def names() -> list[str]:
    return sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_")


def exists(host: str) -> bool:
    return host.isalpha() and os.path.isfile(os.path.join(__path__[0], f"{host}.py"))


def load(host: str) -> Dialect:
    dialect: Dialect = __import__(f"{__name__}.{host}", fromlist=["read"])
    return dialect
