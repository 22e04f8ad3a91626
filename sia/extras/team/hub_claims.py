"""Claims between clones. The hub decides those, and each clone's own file decides between its agents.

Only lengths of time cross the wire, so no two clocks are ever compared.
"""

import json
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sia.base import clock, paths
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.json_types import Finding, Json
from sia.dispatch import claims, leases
from sia.dispatch.task_types import Claim, Lease
from sia.extras.team import membership
from sia.extras.team.hub import Hub
from sia.extras.team.membership import Membership
from sia.store.store import Store

_OTHERS = """SELECT path, author, extract(epoch FROM max(expires_at) - clock_timestamp())::float8 FROM sia_hub.claim
    WHERE project = %s AND NOT (author = session_user AND member = %s) AND NOT evicted
        AND expires_at > clock_timestamp() GROUP BY path, author"""
_EVICT = """SELECT DISTINCT ON (path, author) path, author, extract(epoch FROM expires_at - clock_timestamp())::float8
    FROM sia_hub.evict(%s, %s, %s)"""


def _lot(wanted: Sequence[str], seconds: float, *, is_new: bool) -> Json:
    return {"paths": {paths.folded(each): each for each in wanted}, "seconds": int(seconds), "is_new": is_new}


def _leases(rows: list[Any]) -> list[Lease]:
    """With no agent and no task, so that a name in another clone never passes for one here."""
    return [
        {
            "paths": [path],
            "change": None,
            "task": None,
            "agent": None,
            "user": author,
            "worktree": leases.ELSEWHERE,
            "expires_at": clock.stamp(time.time() + seconds + 1),
            "checkout": leases.ELSEWHERE,
        }
        for path, author, seconds in rows
    ]


def fetch(hub: Hub, store: Store, joined: Membership) -> list[Lease]:
    """Keep the others' claims where hooks can read them."""
    others = _leases(hub.rows(_OTHERS, joined["project"], joined["member"]))
    claims.keep_elsewhere(store, others)
    return others


def _hold(hub: Hub, joined: Membership, lots: list[Json]) -> set[int]:
    query = "SELECT * FROM sia_hub.hold(%s, %s, %s::jsonb)"
    return {place for (place,) in hub.rows(query, joined["project"], joined["member"], json.dumps(lots))}


def _publish(hub: Hub, store: Store, joined: Membership, *new: Json) -> tuple[bool, list[Finding]]:
    """Whether the new lot was won, and the claims from before that the hub has given to others."""
    own, now = leases.own(store), time.time()
    lots = [
        _lot(each["paths"], datetime.fromisoformat(each["expires_at"]).timestamp() - now, is_new=False)
        for each in own
    ]
    places = _hold(hub, joined, [*lots, *new])
    lost = [each for place, each in enumerate(own) if place in places]
    claims.give_up(store, lost)
    fix = "`sia task claims` names the holder, if there is one. Agree with them before you edit."
    return len(own) not in places, [
        warning("claim-lost", f"The hub has ended this clone's claim on {some(each['paths'])}.", fix)
        for each in lost
    ]


def exchange(hub: Hub, store: Store, joined: Membership) -> list[Finding]:
    """Tell the hub this clone's claims, those of tasks too, and learn everyone else's."""
    with membership.alone(joined, "claims"):
        findings = _publish(hub, store, joined)[1] if hub.can_write else []
        fetch(hub, store, joined)
    return findings


def take(
    hub: Hub, store: Store, joined: Membership, wanted: Sequence[str], agent: str | None, minutes: int
) -> tuple[list[Claim], list[Finding]]:
    hub.require_writer()
    with membership.alone(joined, "claims"):
        is_won, findings = _publish(hub, store, joined, _lot(wanted, 60 * minutes, is_new=True))
        others = fetch(hub, store, joined)
        if not is_won:
            gone = error("path-claimed", f"Another clone held {some(wanted)} a moment ago.", "Try again.")
            raise Refusal(claims.objections(others, wanted, leases.checkout(store.root)) or [gone])
        try:
            return claims.take(store, wanted, agent, minutes), findings
        except Refusal:
            _publish(hub, store, joined)
            raise


def evict(hub: Hub, joined: Membership, given: Sequence[str]) -> list[Claim]:
    """End other clones' claims on or in these paths."""
    hub.require_writer()
    rows = hub.rows(_EVICT, joined["project"], joined["member"], list(map(paths.folded, given)))
    return list(map(claims.shown, _leases(rows)))


def withdraw(hub: Hub, joined: Membership) -> None:
    _hold(hub, joined, [])
