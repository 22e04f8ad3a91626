"""Which hub a clone has joined, which is a grant, and how far each of its checkouts has synced."""

import contextlib
import os
from collections.abc import Iterator
from typing import cast

import filelock

from sia.base.errors import Refusal, StoreFault
from sia.base.hashes import digest
from sia.extras.team.shapes import Membership, Progress
from sia.store import grants, layout, seals
from sia.store.store import LOCK_TIMEOUT_SECONDS, Store

_GRANT = "team"
_PROGRESS = "team.json"
# Apart, because a purge deletes any local file with the note's words, and the list of what to withdraw must stay.
_PROPOSALS = "team-proposals.json"


def find(store: Store) -> Membership | None:
    return cast(Membership, grants.read(store.root, _GRANT)) or None


def require(store: Store) -> Membership:
    if joined := find(store):
        return joined
    raise Refusal.of("team-not-joined", "This clone has joined no team hub.", "sia team join URL")


def new(store: Store, url: str) -> Membership:
    """Every clone has the log's first transaction, even a shallow one, and no other repository does."""
    first = min(filter(layout.is_transaction, os.listdir(store.path("log"))))
    return {
        "url": url,
        "role": "",
        "can_write": False,
        "member": os.urandom(12).hex(),
        "project": digest(first, 24),
        "sender": os.urandom(12).hex(),
        "sends_statistics": False,
    }


def save(store: Store, joined: Membership) -> None:
    grants.give(store.root, _GRANT, joined)


def end(store: Store) -> None:
    grants.withdraw(store.root, _GRANT)


def progress(store: Store, joined: Membership) -> Progress:
    """A file that came with the repository, or from an earlier membership, does not say what to send."""
    kept = store.read_local(_PROGRESS)
    if kept.get("member") == _mark(joined):
        return cast(Progress, {**kept, "proposals": store.read_local(_PROPOSALS)})
    return {
        "member": _mark(joined),
        "cursor": 0,
        "cursor_at": "",
        "shared": {},
        "sent_for": "",
        "merged_for": "",
        "proposals": {},
        "declined": [],
        "synced_at": None,
    }


def _mark(joined: Membership) -> str:
    """The hub shows `member` to every reader, and `sender` to none."""
    return digest(joined["member"] + joined["sender"], 24)


def record(store: Store, done: Progress) -> None:
    """Durable, since what was shared is known from nothing else."""
    try:
        store.write(f"local/{_PROPOSALS}", seals.dumps(done["proposals"]))
        store.write(f"local/{_PROGRESS}", seals.dumps({**done, "proposals": {}}))
    except OSError as cause:
        raise layout.unwritable(cause) from None


@contextlib.contextmanager
def alone(joined: Membership, job: str) -> Iterator[None]:
    """One process of a clone at a time. It is not the store's lock, so a slow hub holds up no other work."""
    lock = filelock.FileLock(os.path.join(grants.folder(), f"{joined['member']}-{job}.lock"))
    try:
        lock.acquire(LOCK_TIMEOUT_SECONDS, poll_interval=0.02)
    except filelock.Timeout:
        message = f"Another process of this clone has been at the hub for {LOCK_TIMEOUT_SECONDS} seconds."
        raise StoreFault.of("store-busy", message, "Let it finish or end it, then try again.") from None
    except OSError as cause:
        raise layout.unwritable(cause) from None
    try:
        yield
    finally:
        lock.release()
