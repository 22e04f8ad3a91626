"""What became of an agent's proposals: the recorded events, and the times that a rule stopped one in this checkout."""

from __future__ import annotations

import os

from sia.base import clock, system
from sia.base.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sia.store.records import Event, Severity
    from sia.store.store import Store


def new_event(
    deviation: bool, signal: str, context: str, severity: Severity, error_class: str | None
) -> Event:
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


def recorded_events(store: Store) -> list[Event]:
    """Oldest first. Two branches that each imported the same old store hold its events twice."""
    return list(
        {record["event"]["id"]: record["event"] for record in store.log.of_type("event.recorded")}.values()
    )


_FIRINGS = "fired.tsv"


def note_firings(store: Store, rule_ids: Iterable[str]) -> None:
    """One short append needs no lock. A count is not worth failing a verdict for."""
    lines = "".join(f"{name}\t{clock.stamp()}\n" for name in dict.fromkeys(rule_ids))
    if not lines or store.is_only_viewed:
        return
    try:
        with system.appending(store.path("local", _FIRINGS), 0o666) as file:
            file.write(lines.encode("utf-8", "replace"))
    except OSError:
        return


def firing_times(store: Store) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    try:
        with open(store.path("local", _FIRINGS), encoding="utf-8", errors="replace") as file:
            for line in file:
                name, _, at = line.strip().partition("\t")
                found.setdefault(name, []).append(at)
    except OSError:
        pass
    return found
