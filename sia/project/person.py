"""What only a person may do: approve a document, and lift a rule. They do it at a terminal, or allow an agent to."""

from __future__ import annotations

import os
import sys
import time

from sia.base import actor, clock, git, globs
from sia.base.errors import Refusal
from sia.changes import approval, evidence, stages
from sia.notes.journal import Journal
from sia.project import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.project.position import Position
    from sia.store.records import Anchor, Stage
    from sia.store.store import Store

_MOST_FILES = 500


def acting(store: Store, step: str) -> str | None:
    """How the person is acting, for the log. None when an agent is acting on its own."""
    if actor.agent() is None:
        return "terminal" if sys.stdin is not None and sys.stdin.isatty() else "script"
    journal = Journal.latest(store)
    is_allowed = permission.spend(store, step) or (journal and permission.is_granted(journal, step))
    return "prompt" if is_allowed else None


def way_to_allow(store: Store, step: str) -> str:
    """To follow the advice that a person run the command. With no hooks, no prompt would be heard."""
    journal = Journal.latest(store)
    line = journal and permission.ask(journal, [step])
    return f" Or they let you {step} by sending `{line}` as a prompt of its own." if line else ""


def require(store: Store, step: str, command: str) -> str:
    if via := acting(store, step):
        return via
    message = f"`{command}` is for a person, and it was started by an agent ({actor.agent()})."
    fix = f"Ask the user to run `{command}` in their own terminal.{way_to_allow(store, step)}"
    raise Refusal.of("person-only", message, fix)


def allow(store: Store, code: str) -> list[str]:
    """Grant an agent's request from a terminal, and say what it may now do."""
    if agent := actor.agent():
        message = f"`sia allow` is for a person, and it was started by an agent ({agent})."
        fix = "Ask the user to send that line as a prompt of its own, or to run it in their own terminal."
        raise Refusal.of("person-only", message, fix)
    for journal in Journal.kept(store):
        # The person has yet to tell the agent to go on.
        if subjects := permission.grant(journal, code.strip().lower(), spare_prompts=1):
            return subjects
    fix = "Copy the line from the refusal, and run it in the checkout where the agent works."
    raise Refusal.of(
        "unknown-request", f"No agent here has asked for permission with the code {code!r}.", fix
    )


def awaited(at: Position) -> Stage | None:
    """The stage that wants an approval: one whose evidence was edited, or else the current one."""
    due = [*(each["stage"] for each in at.drifts), at.change.stage] if at.change.stage else []
    return next((stage for stage in due if stage in at.store.config.get("approve", [])), None)


def waiting_files(at: Position, stage: Stage) -> list[str]:
    suggested = evidence.present(at.store, [stages.suggested_path(stage, at.change.name)])
    return (
        approval.offered(at.store, at.change, stage)
        or at.change.paths(stage)
        or [file.path for file in suggested]
    )


def approve(at: Position, stage: Stage, paths: list[str], cwd: str | None, via: str) -> list[Anchor]:
    files = evidence.offered(at.store, paths, cwd)
    anchors = [file.anchor for file in files]
    with at.store.lock:
        at.store.append(
            {
                "type": "stage.approved",
                "change": at.change.id,
                "stage": stage,
                "evidence": anchors,
                "via": via,
            }
        )
        approval.remember(at.store, at.change, stage, files)
    return anchors


def _edited(root: str, scope: list[str]) -> dict[str, str]:
    """The files in scope that this branch or this working copy has changed, as they stand."""
    from sia.proof import baseline
    from sia.rules import diffs

    bases = filter(None, (git.commit(root), baseline.upstream(root)))
    changed = {path for base in bases for path in git.changed_since(root, base) or ()}
    named = (
        [path for path in scope if os.path.isfile(os.path.join(root, path))] if not git.commit(root) else []
    )
    paths = sorted(path for path in changed.union(named) if any(globs.covers(each, path) for each in scope))[
        :_MOST_FILES
    ]
    edits = diffs.between(paths, dict.fromkeys(paths, ""), diffs.on_disk(root, paths))
    return {edit.path: edit.token for edit in edits if edit.token}


def lift(store: Store, rule: str, scope: list[str], command: str | None, reason: str, seconds: int) -> None:
    from sia.rules import book

    until = clock.stamp(time.time() + seconds)
    with store.lock:
        book.add_override(
            store,
            {
                "type": "rule.overridden",
                "id": rule,
                "reason": reason,
                "scope": scope,
                "command": command,
                "expires_at": until,
                "content": _edited(store.root, scope),
            },
        )
