"""Rules kept outside the project's log, as transactions in the log's own format.

The clone's shelf holds a copy of each correction, so that it binds every branch and worktree before it is
merged, and the overrides of personal rules. The user's shelf follows one person across projects, and nothing on it
is ever committed.
"""

from __future__ import annotations

import os

from sia.base import git
from sia.base.hashes import digest
from sia.store import shelves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.records import Record, RuleOverridden
    from sia.store.store import Store


def of_user() -> str:
    return shelves.of_user("rules")


def of_clone(store: Store) -> str | None:
    """A project that is deleted and set up anew has another `created_at`, and so starts with no rules."""
    common = git.common_directory(store.root)
    project = digest(f"{git.prefix(store.root)} {store.config.get('created_at')}", 16)
    return common and os.path.join(common, "sia", project, "rules")


def overrides(store: Store) -> list[RuleOverridden]:
    shelved = (each for each in shelves.read(of_clone(store)) if each["type"] == "rule.overridden")
    return [*store.log.of_type("rule.overridden"), *shelved]


def add_override(store: Store, record: RuleOverridden) -> None:
    """One of a personal rule tells of that rule, so it stays in this clone."""
    added = (each["rule"]["id"] for each in shelves.read(of_user()) if each["type"] == "rule.added")
    if record["id"] in added and (shelf := of_clone(store)):
        shelves.append(shelf, store.root, [record])
    else:
        store.append(record)


def append(store: Store, *records: Record, for_user: bool) -> None:
    """Log `records` for the project and copy them to the clone's shelf, or keep them for the user alone."""
    if for_user:
        shelves.append(of_user(), store.root, records)
        return
    store.append(*records)
    if shelf := of_clone(store):
        shelves.put(shelf, store.log.transactions(1)[0])
