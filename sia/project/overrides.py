"""Lifting a rule for some paths or one command, for a time."""

from __future__ import annotations

import os
import time

from sia.base import clock, git, globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.store import Store


_MOST_FILES = 500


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
