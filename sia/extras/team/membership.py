"""A clone's membership of a hub: the grant, the records that it exchanges, and how far each checkout has synced.

Nothing from the hub is used before it fits its type here.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Annotated, NamedTuple, NotRequired, cast

import filelock
from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.errors import Refusal, StoreFault
from sia.base.hashes import digest
from sia.notes.writing import MOST_TEXT, MOST_TITLE
from sia.store import grants, json_files, layout
from sia.store.lock import LOCK_TIMEOUT_SECONDS
from sia.store.records import Examples, NoteKind, RuleCheck, Severity, Time
from sia.store.store import Store

# Redaction can lengthen a text that was within its limit.
_Line = Annotated[str, Field(min_length=1, max_length=5 * MOST_TITLE)]
_Text = Annotated[str, Field(min_length=1, max_length=2 * MOST_TEXT)]


class SharedNote(TypedDict):
    """Its anchors, source, edges and times stay at home."""

    kind: NoteKind
    title: _Line
    text: _Text
    category: Annotated[str, Field(max_length=MOST_TITLE)]
    tags: list[_Line]
    is_outside: bool
    expires_at: NotRequired[Time]
    signature: NotRequired[_Line]


class SharedRule(TypedDict):
    """The user's words that it was learned from stay at home."""

    text: _Text
    scope: _Line
    severity: Severity
    error_class: _Line
    check: RuleCheck | None
    examples: Examples


class TeamProposal(TypedDict):
    """A teammate's rule. It binds nothing until it is accepted, and its id changes if the rule does."""

    id: str
    author: str
    rule: SharedRule


class Membership(TypedDict):
    """`member` stands for this clone and `project` for all clones of the repository."""

    url: str
    role: str
    can_write: bool
    member: str
    project: str
    sender: str
    sends_statistics: bool


class Progress(TypedDict):
    """How far one checkout has come."""

    member: str
    # The number and the server's time of the last record that was taken in.
    cursor: int
    cursor_at: str
    # Each shared id, with the digest of what the hub was last told of it.
    shared: dict[str, str]
    # The log's versions when nothing was left to send, and when copies were last compared with it.
    sent_for: str
    merged_for: str
    proposals: dict[str, TeamProposal]
    declined: list[str]
    synced_at: str | None


class Row(NamedTuple):
    """A record of the hub. With no body, its author has withdrawn it."""

    number: int
    at: str
    author: str
    id: str
    body: str | None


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
        store.write(f"local/{_PROPOSALS}", json_files.dump_sealed(done["proposals"]))
        store.write(f"local/{_PROGRESS}", json_files.dump_sealed({**done, "proposals": {}}))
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
