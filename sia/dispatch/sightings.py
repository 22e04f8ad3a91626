"""What hooks saw that a host does not tell commands: the subagent that ran an attempt, and who is about to claim."""

from __future__ import annotations

import re
import time

from sia.base.hashes import canonical, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from typing_extensions import TypedDict

    from sia.dispatch.schedule import Attempt
    from sia.store.store import Store

    class Sighting(TypedDict):
        host: str
        agent: str
        model: str
        transcript: str


LABEL = "SIA ticket "
_CLAIMERS = "claimers.json"
_CLAIMER_SECONDS = 120


def ticket(plan_id: str, attempt: Attempt) -> str:
    """Codex takes only lower-case letters, digits and underscores in a subagent's name, and each name once."""
    words = re.sub(r"[^a-z0-9]+", "_", attempt["operation_id"].lower())[-40:].strip("_")
    return f"sia_{words}_{digest(canonical([plan_id, attempt['operation_id'], attempt['attempt']]), 8)}"


def ticket_in(text: str) -> str | None:
    """The first in a prompt, or in a subagent's name, which Codex writes as a path."""
    found = re.search(rf"(?:^|/|{LABEL})(sia_[a-z0-9_]{{1,40}}_[0-9a-f]{{8}})\b", text)
    return found[1] if found else None


def _file(name: str) -> str:
    return f"sightings/{name}.json"


def note(store: Store, name: str, seen: Sighting) -> None:
    """A file for each ticket, since subagents end side by side."""
    store.write_local(_file(name), seen)


def find(store: Store, name: str) -> Sighting | None:
    return store.read_local(_file(name)) or None  # type: ignore[return-value]


def _waiting(store: Store) -> dict[str, tuple[str | None, float]]:
    return {key: each for key, each in store.read_local(_CLAIMERS).items() if each[1] > time.time()}


def _key(verb: str, given: Sequence[str]) -> str:
    return digest(canonical([verb, *given]), 16)


def note_claimer(store: Store, verb: str, given: Sequence[str], agent: str) -> None:
    """When two agents are about to run the same command, it is credited to neither."""
    waiting, key = _waiting(store), _key(verb, given)
    is_alone = key not in waiting or waiting[key][0] == agent
    try:  # noqa: SIM105 - contextlib is not on the hot path
        store.write_local(
            _CLAIMERS, {**waiting, key: (agent if is_alone else None, time.time() + _CLAIMER_SECONDS)}
        )
    except OSError:
        pass


def take_claimer(store: Store, verb: str, given: Sequence[str]) -> str | None:
    waiting = _waiting(store)
    if (found := waiting.pop(_key(verb, given), None)) is None:
        return None
    store.write_local(_CLAIMERS, waiting)
    return found[0]
