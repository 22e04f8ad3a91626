"""Claiming files by hand, with no plan."""

import math
from typing import Annotated

from sia.base import actor
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some
from sia.base.paths import folded, within
from sia.commands.common import durations
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, styled, table_of
from sia.dispatch import claims, leases, sightings
from sia.dispatch.task_types import Claim, Claims
from sia.extras.team import hub, hub_claims, membership
from sia.extras.team.membership import Membership
from sia.project.caller import Context
from sia.project.session import Session
from sia.store import network
from sia.store.store import Store

AgentId = Annotated[
    str | None,
    Field(max_length=200),
    Input("The agent whose claim it is. SIA's hooks supply it; otherwise it is this worktree's.", "ID"),
]


def _holder(claim: Claim) -> str:
    name = claim["agent"] or claim["user"]
    return f"task {claim['task']} ({claim['agent'] or 'no agent yet'})" if claim["task"] else name


def _claims(title: str, otherwise: str, result: Claims, *, are_live: bool = True) -> Lines:
    yield styled(title if result["claims"] else otherwise)
    yield from table_of(
        [
            (some(each["paths"]), _holder(each), each["worktree"], f"until {each['expires_at']}" * are_live)
            for each in result["claims"]
        ]
    )


def show_claimed(found: Claims) -> Lines:
    return _claims("Claimed:", "", found)


def show_released(found: Claims) -> Lines:
    return _claims("Released:", "You hold no claim.", found, are_live=False)


def show_held(found: Claims) -> Lines:
    return _claims("Claims:", "Nothing is claimed.", found)


def _paths(context: Context, store: Store, given: list[str]) -> list[str]:
    found = {}
    for name in given:
        if "*" in name or "?" in name:
            raise Refusal.of("bad-input", f"{name} is a pattern.", "Name exact files or folders.")
        path = within(store.root, name, store.root if context.root_was_given else context.cwd)
        if not path:
            raise Refusal.of("bad-input", f"{name} is the whole project.", "Name files or folders in it.")
        found[folded(path)] = path
    return sorted(found.values())


def _joined(store: Store) -> Membership | None:
    return None if network.is_shut(store.config) else membership.find(store)


def _exchange(context: Context, store: Store, *, only_read: bool = False) -> None:
    """A hub that cannot be used is only noted."""
    if joined := _joined(store):
        try:
            with hub.opened(store, joined["url"]) as server:
                if only_read:
                    hub_claims.fetch(server, store, joined)
                else:
                    context.notify(hub_claims.exchange(server, store, joined))
        except Refusal as refusal:
            context.notify(as_warnings(refusal.findings))


@command("task claim", prints=show_claimed)
def claim(
    context: Context,
    paths: Annotated[list[str], Field(min_length=1), Input("Files or folders.", "PATH", positional=True)],
    duration: Annotated[
        str, Input("How long it lasts, up to 7d. The default is 1h.", "TIME", flag="--for")
    ] = "1h",
    agent_id: AgentId = None,
    local: Annotated[bool, Input("Do not ask the team hub. The next sync tells it.")] = False,
) -> Claims:
    """Claim files or folders against other agents, in every worktree of the clone. It needs no plan.

    After `sia team join`, the hub decides between this clone and the others.
    """
    minutes = math.ceil(durations.seconds(duration, "A claim", 7) / 60)
    with Session(context) as store:
        noted = sightings.take_claimer(store, "claim", paths)
        wanted, agent = _paths(context, store, paths), agent_id or noted
        if local or not (joined := _joined(store)):
            return {"claims": claims.take(store, wanted, agent, minutes)}
        try:
            with hub.opened(store, joined["url"]) as server:
                taken, lost = hub_claims.take(server, store, joined, wanted, agent, minutes)
        except Refusal as refusal:
            for each in (each for each in refusal.findings if each["code"].startswith("team-")):
                each["fix"] += " To claim in this clone alone, add --local."
            raise
        context.notify(lost)
        return {"claims": taken}


@command("task release", prints=show_released)
def release(
    context: Context,
    paths: Annotated[
        list[str] | None, Input("Files or folders. With none, all your claims.", "PATH", positional=True)
    ] = None,
    agent_id: AgentId = None,
    force: Annotated[bool, Input("End someone else's claim on these paths. For a person only.")] = False,
) -> Claims:
    """Give up claims that were taken with `sia task claim`."""
    if force and actor.agent():
        message = f"--force is for a person, and this was started by an agent ({actor.agent()})."
        raise Refusal.of("person-only", message, "Ask the user to run it in their own terminal.")
    if force and not paths:
        raise Refusal.of("bad-input", "--force needs a path.", "Name what to release; see `sia task claims`.")
    with Session(context) as store:
        noted, given = (
            sightings.take_claimer(store, "release", paths or []),
            _paths(context, store, paths or []),
        )
        ended = []
        if force and (joined := _joined(store)):
            _exchange(context, store, only_read=True)
            if any(leases.shared(each, given) for each in leases.elsewhere(store)):
                with hub.opened(store, joined["url"]) as server:
                    ended = hub_claims.evict(server, joined, given)
        if not ended or any(leases.shared(each, given) for each in leases.own(store)):
            ended += claims.release(store, given, agent_id or noted, force=force)
        _exchange(context, store)
        return {"claims": ended}


@command("task claims", prints=show_held, tool=Tool(only_reads=True))
def listing(context: Context) -> Claims:
    """List the live claims of tasks, agents and people, in every worktree of the clone and on its team hub."""
    with Session(context) as store:
        _exchange(context, store, only_read=True)
        return {"claims": claims.listed(store)}
