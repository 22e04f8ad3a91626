"""Share knowledge and claims through a PostgreSQL hub."""

import json
from typing import Annotated

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import count, some, warning
from sia.base.json_types import Finding
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.dispatch import claims
from sia.extras.team import hub, hub_claims, membership, receiving, sending, syncing
from sia.extras.team.membership import SharedRule
from sia.extras.team.sending import FailureCounts
from sia.extras.team.syncing import TeamShare, TeamStatus, TeamSync, take_back, team_status
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import book as rules
from sia.rules import corrections
from sia.rules.corrections import RecordedRule
from sia.workflow.skills import lifecycle

PANEL = "See and share"

ProposalId = Annotated[str, Input("The proposal, from `sia team status`.", "ID", positional=True)]


class TeamLeft(TypedDict):
    url: str
    findings: list[Finding]


class TeamStatistics(TypedDict):
    """`report` is exactly what a sync sends while `enabled`."""

    enabled: bool
    report: FailureCounts
    findings: list[Finding]


def _check(rule: SharedRule) -> str:
    from sia.rules import corrections

    return corrections.flags(rule["check"]) if rule["check"] else "no check"


def show_status(result: TeamStatus) -> Lines:
    if not (hub := result["hub"]):
        yield styled("This clone has joined no team hub. Join one with `sia team join URL`.")
        return
    yield styled(f"Joined {hub['url']} as {hub['role']}, a {'writer' if hub['can_write'] else 'reader'}.")
    yield from table_of(
        [
            ("Last sync", hub["synced_at"] or "never; run `sia team sync`"),
            ("Shared", some(result["shared"]) or "nothing"),
            ("Waiting to be sent", some(result["waiting"]) or "nothing"),
            ("Failure statistics", "sent at each sync" if hub["sends_statistics"] else "not sent"),
        ]
    )
    if result["proposals"]:
        yield styled("Proposed rules, for `sia team accept ID` or `sia team decline ID`:")
    for each in result["proposals"]:
        rule = each["rule"]
        about = f"from {each['author']}; {rule['severity']}; scope {rule['scope']}; {_check(rule)}"
        yield from table_of([(each["id"], rule["text"]), ("", about)])


def show_left(result: TeamLeft) -> Lines:
    yield styled(f"Left {result['url']}. The notes that you received stay here.")
    yield from findings_of(result["findings"])


def show_shared(result: TeamShare) -> Lines:
    yield styled(f"Shared {result['id']}:" if result["sent"] else f"The next sync will share {result['id']}:")
    yield from table_of(
        [
            (key, each if isinstance(each, str) else json.dumps(each, ensure_ascii=False))
            for key, each in result["body"].items()
        ]
    )
    yield from findings_of(result["findings"])


def show_synced(result: TeamSync) -> Lines:
    yield styled(f"Sent {count(result['sent'], 'record')} and received {count(result['received'], 'note')}.")
    rows = (
        (result["merged"], "merged with notes that were here"),
        (result["withdrawn"], "withdrawn by their authors"),
        (result["staged"], "held back as outside content: sia memory staged"),
        (result["conflicts"], "in conflict: sia memory conflicts"),
        (result["proposals"], "proposed as rules: sia team status"),
    )
    yield from table_of([row for row in rows if row[0]])
    yield from findings_of(result["findings"])


def show_accepted(result: RecordedRule) -> Lines:
    yield styled(f"Accepted as {result['id']}: {result['text']}")
    yield from findings_of(result["findings"])


def show_statistics(result: TeamStatistics) -> Lines:
    yield styled(
        "Each sync sends exactly this:"
        if result["enabled"]
        else "Nothing is sent. After `sia team stats --enable`, each sync would send exactly this:"
    )
    yield styled(json.dumps(result["report"], indent=2))
    yield from findings_of(result["findings"])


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
        return team_status(store)


@command("team leave", prints=show_left, tool=None)
def leave(context: Context) -> TeamLeft:
    """Leave the hub, and take this clone's claims and statistics off it. For a person only.

    What was shared stays on the hub, and what was received stays here.
    """
    with Session(context) as store:
        joined = membership.require(store)
        person.require(store, "run sia team leave", "sia team leave")
        steps = [hub_claims.withdraw, *[sending.withdraw_statistics] * joined["sends_statistics"]]
        with membership.alone(joined, "sync"), membership.alone(joined, "claims"):
            findings, unsent = take_back(store, joined, *steps), team_status(store)["waiting"]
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
        return team_status(store)


@command("team share", prints=show_shared, tool=None)
def share(
    context: Context, name: Annotated[str, Input("A project note or rule.", "ID", positional=True)]
) -> TeamShare:
    """Share one note or rule with the team. If the hub does not answer, the next sync sends it.

    Its later changes follow, and so does its end. A private or personal one is refused.
    """
    with Session(context) as store:
        return syncing.share(store, name)


@command("team sync", prints=show_synced, tool=None)
def sync(context: Context) -> TeamSync:
    """Send what was shared, take in what is new, and exchange claims. It is safe to interrupt and repeat."""
    with Session(context) as store:
        return syncing.sync(context, store)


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
        proposal = receiving.require_proposal(
            store, membership.progress(store, membership.require(store)), name
        )
        person.require(store, "run sia team accept", "sia team accept")
        active = [each for each in rules.learned(store) if each["status"] == "active"]
        rule = receiving.accept_proposal(store, proposal, scope)
        context.notify(lifecycle.refresh_rules(store))
        return {**rule, "findings": list(corrections.contradictions(store.root, rule, active))}


@command("team decline", prints=show_status, tool=None)
def decline(context: Context, name: ProposalId) -> TeamStatus:
    """Turn a teammate's rule down in this checkout. For a person only. Its author is not told."""
    with Session(context) as store, membership.alone(joined := membership.require(store), "sync"):
        done = membership.progress(store, joined)
        done["declined"].append(receiving.require_proposal(store, done, name)["id"])
        person.require(store, "run sia team decline", "sia team decline")
        membership.record(store, done)
        return team_status(store)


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
        findings = take_back(store, joined, sending.withdraw_statistics) if disable else []
        report = sending.failure_counts(store, joined)
        return {"enabled": joined["sends_statistics"], "report": report, "findings": findings}
