"""Sharing and syncing with the hub from start to end, and what is still to be done."""

import json
from collections.abc import Callable

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count, warning
from sia.base.json_types import Finding
from sia.extras.team import hub, hub_claims, membership, receiving, sending
from sia.extras.team.membership import Membership, SharedNote, SharedRule, TeamProposal
from sia.notes.notebook import Notebook
from sia.project.caller import Context
from sia.store.store import Store


class TeamMember(TypedDict):
    """`role` and `can_write` are as the hub last gave them."""

    url: str
    role: str
    can_write: bool
    sends_statistics: bool
    synced_at: str | None


class TeamStatus(TypedDict):
    """`hub` is null until the clone joins one. `waiting` are the ids of which the hub has yet to be told."""

    hub: TeamMember | None
    shared: list[str]
    waiting: list[str]
    proposals: list[TeamProposal]


class TeamShare(TypedDict):
    """`body` is all that the hub is given. `sent` is false while it waits for a sync."""

    id: str
    body: SharedNote | SharedRule
    sent: bool
    findings: list[Finding]


class TeamSync(TypedDict):
    """`merged` and `staged` are among the `received` notes. `proposals` counts all that wait."""

    sent: int
    received: int
    merged: int
    staged: int
    withdrawn: int
    conflicts: int
    proposals: int
    findings: list[Finding]


def team_status(store: Store) -> TeamStatus:
    joined = membership.find(store)
    if joined is None:
        return {"hub": None, "shared": [], "waiting": [], "proposals": []}
    done = membership.progress(store, joined)
    with Notebook(store) as book:
        waiting = list(sending.waiting(book, done))
    return {
        "hub": {
            "url": joined["url"],
            "role": joined["role"],
            "can_write": joined["can_write"],
            "sends_statistics": joined["sends_statistics"],
            "synced_at": done["synced_at"],
        },
        "shared": sending.standing(done),
        "waiting": waiting,
        "proposals": receiving.waiting_proposals(store, done),
    }


def take_back(
    store: Store, joined: Membership, *steps: Callable[[hub.Hub, Membership], None]
) -> list[Finding]:
    """No hub can keep a person from stopping."""
    try:
        with hub.opened(store, joined["url"]) as server:
            for step in steps if server.can_write else ():
                step(server, joined)
    except Refusal as refusal:
        fix = "This clone has stopped all the same, but the hub keeps what it had. Claims there expire."
        return [{**each, "fix": fix} for each in as_warnings(refusal.findings)]
    return []


def _noting_access(store: Store, server: hub.Hub) -> Membership:
    joined = membership.require(store)
    now: Membership = {**joined, "role": server.role, "can_write": server.can_write}
    if now != joined:
        membership.save(store, now)
    return now


def sync(context: Context, store: Store) -> TeamSync:
    with (
        Notebook(store) as book,
        membership.alone(joined := membership.require(store), "sync"),
        hub.opened(store, joined["url"]) as server,
    ):
        joined = _noting_access(store, server)
        done = membership.progress(store, joined)
        findings = [*receiving.rewind_if_restored(server, done), *hub_claims.exchange(server, store, joined)]
        sent = sending.send(server, book, done) if server.can_write else 0
        if server.can_write and joined["sends_statistics"]:
            sending.send_statistics(server, sending.failure_counts(store, joined))
        with context.meter() as show:
            tally, unread = receiving.receive(server, book, done, show)
        # Reading may have shown that something which has ended here is still on the hub.
        sent += sending.send(server, book, done) if server.can_write else 0
        if not server.can_write and (unsent := sending.waiting(book, done)):
            message = f"The role {server.role} may only read, so {count(len(unsent), 'change')} stayed here."
            findings.append(
                warning("team-unsent", message, "Ask whoever runs the hub to grant it sia_writer.")
            )
        done["synced_at"] = clock.stamp()
        membership.record(store, done)
        return {
            "sent": sent,
            "received": tally["received"],
            "merged": tally["merged"],
            "staged": tally["staged"],
            "withdrawn": tally["withdrawn"],
            "conflicts": tally["conflicts"],
            "proposals": len(receiving.waiting_proposals(store, done)),
            "findings": [*findings, *unread],
        }


def share(store: Store, name: str) -> TeamShare:
    with Notebook(store) as book:
        joined = membership.require(store)
        name, body = sending.require_shareable(book, name)
        with membership.alone(joined, "sync"):
            done, findings = membership.progress(store, joined), list[Finding]()
            sending.mark(done, [name])
            try:
                with hub.opened(store, joined["url"]) as server:
                    server.require_writer()
                    membership.record(store, done)
                    sending.send(server, book, done)
            except hub.Unreachable as refusal:
                if not joined["can_write"]:
                    raise
                fix = "It is kept. Run `sia team sync` when the hub is back."
                findings = [{**each, "fix": fix} for each in as_warnings(refusal.findings)]
            membership.record(store, done)
    return {"id": name, "body": json.loads(body), "sent": not findings, "findings": findings}
