"""Rules kept outside the project's log, as transactions in the log's own format.

The clone's shelf holds a copy of each correction, so that it binds every branch and worktree before it is
merged. The user's shelf follows one person across projects, and nothing on it is ever committed.
"""

from __future__ import annotations

import os

from sia.base import files, git
from sia.base.errors import Refusal
from sia.base.hashes import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.records import Actor, Record, Transaction
    from sia.store.store import Store


def of_user() -> str:
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config")
    return os.path.join(home, "sia", "rules")


def of_clone(store: Store) -> str | None:
    """A project that is deleted and set up anew has another `created_at`, and so starts with no rules."""
    common = git.common_directory(store.root)
    project = digest(f"{git.prefix(store.root)} {store.config.get('created_at')}", 16)
    return common and os.path.join(common, "sia", project, "rules")


def _names(shelf: str | None) -> list[str]:
    return (
        sorted(name for name in os.listdir(shelf) if name.endswith(".json"))
        if shelf and os.path.isdir(shelf)
        else []
    )


def stamp(shelf: str | None, *, each_file: bool) -> str:
    signatures = (
        [files.signature(os.path.join(shelf or "", name)) for name in _names(shelf)] if each_file else []
    )
    return f"{shelf} {shelf and files.signature(shelf)} {signatures}"


def read(shelf: str | None) -> list[Record]:
    from sia.store import log, parsing

    records: list[Record] = []
    for name in _names(shelf):
        path = os.path.join(shelf or "", name)
        try:
            transaction = log.verify(parsing.content(path), name)
        except parsing.Unreadable as damage:
            fix = "Restore the file or, to go on without that rule, move it out of its folder."
            raise Refusal.of(
                "rule-damaged", f"{path} cannot be read: {damage.reason}.", fix, path, damage.line
            ) from None
        records += [{"at": transaction["at"], **record} for record in transaction["records"]]  # type: ignore[list-item,misc,unused-ignore]
    return records


def put(shelf: str, transaction: Transaction) -> None:
    from sia.store import log

    files.write(os.path.join(shelf, log.name_of(transaction)), files.pretty(transaction), shelf + "-tmp")


def append(store: Store, *records: Record, for_user: bool) -> None:
    """Log `records` for the project and copy them to the clone's shelf, or keep them for the user alone."""
    if not for_user:
        store.append(*records)
        if shelf := of_clone(store):
            put(shelf, store.log.transactions(1)[0])
        return
    import time

    from sia.base import actor, clock
    from sia.store import log, scrubbing

    latest = max((int(name[:14]) for name in _names(of_user()) if name[:14].isdigit()), default=0)
    tick = max(time.time_ns() // 1_000_000, latest + 1)
    who: Actor = {"user": actor.user(store.root), "agent": actor.agent()}
    put(
        of_user(),
        log.build(scrubbing.scrub(list(records)), clock=tick, at=clock.stamp(), parents=[], actor=who),
    )
