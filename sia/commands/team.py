"""The team hub: joining it, sharing with it and syncing."""

import json
from collections.abc import Callable
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count, warning
from sia.base.shapes import Finding
from sia.commands.declare import Input, command
from sia.commands.printing.team import (
    show_accepted,
    show_left,
    show_shared,
    show_statistics,
    show_status,
    show_synced,
)
from sia.dispatch import claims
from sia.extras.team import claiming, hub, membership, proposals, receiving, sending, statistics
from sia.extras.team.shapes import FailureCounts, Membership, SharedNote, SharedRule, TeamProposal
from sia.memory.notebook import Notebook
from sia.project import person
from sia.project.context import Context
from sia.project.results import RecordedRule
from sia.project.session import Session
from sia.rules import book as rules
from sia.rules import learning
from sia.store.store import Store
from sia.workflow.skills import upkeep

ProposalId = Annotated[str, Input("The proposal, from `sia team status`.", "ID", positional=True)]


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


class TeamLeft(TypedDict):
    url: str
    findings: list[Finding]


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


class TeamStatistics(TypedDict):
    """`report` is exactly what a sync sends while `enabled`."""

    enabled: bool
    report: FailureCounts
    findings: list[Finding]


def _status(store: Store) -> TeamStatus:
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
        "proposals": proposals.waiting(store, done),
    }


def _taking_back(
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


@command("team schema", tool=None)
def schema(context: Context) -> str:
    """Print the SQL that makes a PostgreSQL database a hub, for its administrator to pipe to psql."""
    return hub.schema()


@command("team join", prints=show_status, tool=None)
def join(
    context: Context,
    url: Annotated[
        str, Input("Such as postgresql://ROLE@HOST/DATABASE, with no password.", "URL", positional=True)
    ],
) -> TeamStatus:
    """Join this clone to a team hub. For a person only. Nothing is sent or read until a share or a sync."""
    with Session(context) as store:
        person.require(store, "run sia team join", "sia team join")
        joined = membership.find(store) or membership.new(store, url)
        if joined["url"] != url:
            raise Refusal.of("bad-input", f"This clone has joined {joined['url']}.", "sia team leave")
        with hub.opened(store, url) as server:
            membership.save(store, {**joined, "role": server.role, "can_write": server.can_write})
        return _status(store)


@command("team leave", prints=show_left, tool=None)
def leave(context: Context) -> TeamLeft:
    """Leave the hub, and take this clone's claims and statistics off it. For a person only.

    What was shared stays on the hub, and what was received stays here.
    """
    with Session(context) as store:
        joined = membership.require(store)
        person.require(store, "run sia team leave", "sia team leave")
        steps = [claiming.withdraw, *[statistics.withdraw] * joined["sends_statistics"]]
        with membership.alone(joined, "sync"), membership.alone(joined, "claims"):
            findings, unsent = _taking_back(store, joined, *steps), _status(store)["waiting"]
            claims.keep_elsewhere(store, [])
            membership.end(store)
    if unsent:
        message = f"The hub was never told of {count(len(unsent), 'change')} to what you shared."
        findings.append(warning("team-unsent", message, "Share those again after you next join."))
    return {"url": joined["url"], "findings": findings}


@command("team status", prints=show_status, tool=None)
def status(context: Context) -> TeamStatus:
    """Show the hub, what is shared or waits to be sent, and teammates' proposals. It opens no socket."""
    with Session(context) as store:
        return _status(store)


@command("team share", prints=show_shared, tool=None)
def share(
    context: Context, name: Annotated[str, Input("A project note or rule.", "ID", positional=True)]
) -> TeamShare:
    """Share one note or rule with the team. If the hub does not answer, the next sync sends it.

    Its later changes follow, and so does its end. A private or personal one is refused.
    """
    with Session(context) as store, Notebook(store) as book:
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


def _noting_access(store: Store, server: hub.Hub) -> Membership:
    joined = membership.require(store)
    now: Membership = {**joined, "role": server.role, "can_write": server.can_write}
    if now != joined:
        membership.save(store, now)
    return now


@command("team sync", prints=show_synced, tool=None)
def sync(context: Context) -> TeamSync:
    """Send what was shared, take in what is new, and exchange claims. It is safe to interrupt and repeat."""
    with (
        Session(context) as store,
        Notebook(store) as book,
        membership.alone(joined := membership.require(store), "sync"),
        hub.opened(store, joined["url"]) as server,
    ):
        joined = _noting_access(store, server)
        done = membership.progress(store, joined)
        findings = [*receiving.rewind_if_restored(server, done), *claiming.exchange(server, store, joined)]
        sent = sending.send(server, book, done) if server.can_write else 0
        if server.can_write and joined["sends_statistics"]:
            statistics.send(server, statistics.gathered(store, joined))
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
            "proposals": len(proposals.waiting(store, done)),
            "findings": [*findings, *unread],
        }


@command("team accept", prints=show_accepted, tool=None)
def accept(
    context: Context,
    name: ProposalId,
    scope: Annotated[
        str | None, Input("What it covers here, if not what it did for its author.", "GLOB")
    ] = None,
) -> RecordedRule:
    """Make a teammate's rule a rule of this project. For a person only."""
    with Session(context) as store, store.lock:
        proposal = proposals.require(store, membership.progress(store, membership.require(store)), name)
        person.require(store, "run sia team accept", "sia team accept")
        active = [each for each in rules.learned(store) if each["status"] == "active"]
        rule = proposals.accept(store, proposal, scope)
        context.notify(upkeep.refresh_rules(store))
        return {**rule, "findings": list(learning.contradictions(store.root, rule, active))}


@command("team decline", prints=show_status, tool=None)
def decline(context: Context, name: ProposalId) -> TeamStatus:
    """Turn a teammate's rule down in this checkout. For a person only. Its author is not told."""
    with Session(context) as store, membership.alone(joined := membership.require(store), "sync"):
        done = membership.progress(store, joined)
        done["declined"].append(proposals.require(store, done, name)["id"])
        person.require(store, "run sia team decline", "sia team decline")
        membership.record(store, done)
        return _status(store)


@command("team stats", prints=show_statistics, tool=None)
def stats(
    context: Context,
    enable: Annotated[bool, Input("Send them at each sync. For a person only.")] = False,
    disable: Annotated[bool, Input("Stop, and take those that were sent off the hub.")] = False,
) -> TeamStatistics:
    """Preview the anonymous failure counts that a sync would send. None is sent until --enable."""
    if enable and disable:
        raise Refusal.of("bad-input", "Statistics are on or off.", "Drop --enable or --disable.")
    with Session(context) as store, membership.alone(membership.require(store), "sync"):
        joined = membership.require(store)
        if enable:
            person.require(store, "run sia team stats", "sia team stats --enable")
        if enable or disable:
            joined["sends_statistics"] = enable
            membership.save(store, joined)
        findings = _taking_back(store, joined, statistics.withdraw) if disable else []
        report = statistics.gathered(store, joined)
        return {"enabled": joined["sends_statistics"], "report": report, "findings": findings}
