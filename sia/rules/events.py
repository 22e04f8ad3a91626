"""Outcomes of an agent's proposals."""

from __future__ import annotations

import os

from sia.base import clock
from sia.base.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.records import Event, Severity
    from sia.store.store import Store


def new(deviation: bool, signal: str, context: str, severity: Severity, error_class: str | None) -> Event:
    if deviation and not (error_class or "").strip():
        fix = "Add --error-class with a short name for the kind of mistake, such as `scope-creep`."
        raise Refusal.of("bad-input", "A deviation needs an error class.", fix)
    return {
        "id": "evt-" + os.urandom(6).hex(),
        "timestamp": clock.stamp(),
        "outcome": "DEVIATION" if deviation else "PASS",
        "signal_type": signal,
        "context": context,
        "severity": severity,
        "error_class": error_class,
    }


def recorded(store: Store) -> list[Event]:
    """Oldest first. Two branches that each imported the same old store hold its events twice."""
    return list(
        {record["event"]["id"]: record["event"] for record in store.log.of_type("event.recorded")}.values()
    )
