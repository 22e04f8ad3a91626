"""Moments that may be worth a note. They stay in this checkout until someone keeps one. On the hot path.

Each has a file of its own, so that hooks running side by side need no lock.
"""

from __future__ import annotations

import os
import re
import time

from sia.base import clock, files
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from sia.notes.note_types import Candidate, CandidateSource, ModelOrigin
    from sia.store.store import Store

DAYS, MOST, MOST_FILES = 30, 50, 8
_FOLDER, _PREFIX = "candidates", "cand-"


def _file(name: str) -> str:
    return f"{_FOLDER}/{name}.json"


def _names(store: Store) -> list[str]:
    try:
        return [name[:-5] for name in os.listdir(store.path("local", _FOLDER)) if name.endswith(".json")]
    except OSError:
        return []


def _recent(store: Store) -> list[Any]:
    """The newest first, with those that were dismissed."""
    oldest = clock.stamp(time.time() - DAYS * 86_400)
    found = (store.read_local(_file(name)) for name in _names(store))
    live = [each for each in found if each.get("at", "") > oldest]
    return sorted(live, key=lambda each: (each["at"], each["id"]), reverse=True)


def waiting(store: Store) -> list[Candidate]:
    return [each for each in _recent(store) if "dismissed" not in each]


def offer(
    store: Store,
    source: CandidateSource,
    title: str,
    lines: Iterable[str],
    paths: Sequence[str],
    signature: str | None = None,
    origin: ModelOrigin | None = None,
) -> Candidate:
    """The same moment again takes the place of the first. One that was dismissed stays so, unless it is flagged."""
    from sia.base.redaction import redact

    title, recent = shorten(redact(title), 200), _recent(store)
    name = _PREFIX + digest(f"{source} {signature if source == 'fix' else title}", 8)
    earlier: Any = next((each for each in recent if each["id"] == name), {})
    candidate: Candidate = {
        "id": name,
        "source": source,
        "title": title,
        "text": redact("\n".join(filter(None, lines)))[:2_000],
        "files": list(paths[:MOST_FILES]),
        "at": clock.stamp(),
        "seen": earlier.get("seen", 0) + 1,
    }
    if signature:
        candidate["signature"] = signature
    if origin:
        candidate["origin"] = origin
    if "dismissed" not in earlier or source == "flag":
        store.write_local(_file(name), candidate)
    others = [each["id"] for each in recent if each["id"] != name]
    for old in {*_names(store)} - {name, *others[: MOST - 1]}:
        remove(store, old)
    return candidate


def require(store: Store, given: str) -> Candidate:
    """By its id, or by the start of that."""
    start = _PREFIX + re.sub(f"^{_PREFIX}", "", given.strip().lower())
    found = [each for each in waiting(store) if each["id"].startswith(start) and len(start) > 7]
    if len(found) != 1:
        message = f"No one candidate is called {shorten(given, 60)!r}. They lapse after {DAYS} days."
        raise Refusal.of("unknown-candidate", message, "Find its id with `sia note candidates`.")
    return found[0]


def dismiss(store: Store, candidate: Candidate) -> None:
    store.write_local(_file(candidate["id"]), {"id": candidate["id"], "at": clock.stamp(), "dismissed": True})


def remove(store: Store, name: str) -> None:
    files.remove(store.path("local", _file(name)))
