"""Claims, in words."""

from typing import Any

from sia.base.findings import some
from sia.commands.terminal import Lines, styled, table_of
from sia.dispatch.claim_shapes import Claim, Claims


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


def show_claimed(found: Any) -> Lines:
    return _claims("Claimed:", "", found)


def show_released(found: Any) -> Lines:
    return _claims("Released:", "You hold no claim.", found, are_live=False)


def show_held(found: Any) -> Lines:
    return _claims("Claims:", "Nothing is claimed.", found)
