"""Reading the hub from where this checkout stopped. The cursor moves only after a batch is on disk.

A teammate's rule arrives as a proposal, and binds only when a person here accepts it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import ValidationError

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import count, some, warning
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.extras.team import membership, note_copies, sending
from sia.extras.team.hub import Hub
from sia.extras.team.membership import Progress, Row, SharedNote, SharedRule, TeamProposal
from sia.notes.notebook import Notebook
from sia.rules import book, corrections
from sia.rules.rule_types import Rule
from sia.store import log
from sia.store.store import Store


def _take_in_rule(done: Progress, row: Row, rule: SharedRule | None) -> None:
    """A withdrawal takes the proposal back, and leaves alone a rule that was accepted."""
    key = f"{row.author} {row.id}"
    if rule is None:
        done["proposals"].pop(key, None)
    else:
        name = digest(canonical([row.author, rule]), 10)
        done["proposals"][key] = {"id": name, "author": row.author, "rule": log.scrub(rule)}


def _evidence(proposal: TeamProposal) -> str:
    return f"team:{proposal['author']} proposal {proposal['id']}"


def _as_rule(proposal: TeamProposal) -> Rule:
    return book.as_added(
        {
            **proposal["rule"],  # type: ignore[typeddict-item]
            "id": proposal["id"],
            "source_event": None,
            "evidence": _evidence(proposal),
            "introduced_at": "",
            "status": "active",
        },
        "project",
    )


def waiting_proposals(store: Store, done: Progress) -> list[TeamProposal]:
    """Less those that repeat a rule of this project, an earlier proposal, or one that was declined."""
    every = done["proposals"].values()
    known = [*book.learned(store), *(_as_rule(each) for each in every if each["id"] in done["declined"])]
    accepted = {each["evidence"] for each in known}
    found = []
    for proposal in every:
        rule = _as_rule(proposal)
        if rule["evidence"] not in accepted and not corrections.repeated(store.root, rule, known):
            known.append(rule)
            found.append(proposal)
    return found


def require_proposal(store: Store, done: Progress, name: str) -> TeamProposal:
    for proposal in waiting_proposals(store, done):
        if proposal["id"] == name:
            return proposal
    message = f"No proposal {shorten(name, 40)!r} is waiting."
    raise Refusal.of("bad-input", message, "`sia team status` lists those that are.")


def accept_proposal(store: Store, proposal: TeamProposal, scope: str | None) -> Rule:
    """It must pass what any new rule must. The caller holds the lock."""
    given = proposal["rule"]
    rule = corrections.draft(
        store.root,
        given["text"],
        scope or given["scope"],
        given["severity"],
        given["error_class"],
        corrections.Origin(None, _evidence(proposal)),
        given["check"],
        given["examples"],
    )
    book.append(store, {"type": "rule.added", "rule": corrections.as_record(rule)}, for_user=False)
    return rule


_BATCH = 500
_AFTER = """SELECT number, extract(epoch FROM at)::text, author, id, body::text FROM sia_hub.record
    WHERE number > %s AND NOT replaced ORDER BY number LIMIT %s"""
_AT = "SELECT extract(epoch FROM at)::text FROM sia_hub.record WHERE number = %s"


def rewind_if_restored(hub: Hub, done: Progress) -> Iterator[Finding]:
    """A hub that was restored from a backup has lost records, and gives their numbers out again."""
    if done["cursor"] and hub.rows(_AT, done["cursor"]) != [(done["cursor_at"],)]:
        done["cursor"] = 0
        sending.mark(done, list(done["shared"]))
        message = "The hub no longer has the last record that was read, so all was sent and read again."
        yield warning("team-restored", message, "Nothing needs doing here. Ask teammates to sync too.")


def _parsed(rows: list[Row], unread: list[str]) -> dict[Row, Any]:
    found = {}
    for row in rows:
        shape = validation.adapter(SharedNote if row.id.startswith("note-") else SharedRule)
        try:
            found[row] = row.body and shape.validate_json(row.body, strict=True)
        except ValidationError:
            unread.append(f"number {row.number} by {row.author}")
    return found


def _take_in(book: Notebook, done: Progress, arrived: dict[Row, Any]) -> Counter[str]:
    notes = {row: body for row, body in arrived.items() if row.id.startswith("note-")}
    for row in (row for row in arrived if row not in notes):
        _take_in_rule(done, row, arrived[row])
    with book.store.lock:
        book.refresh()
        return note_copies.take_in(book, notes)


def receive(
    hub: Hub, book: Notebook, done: Progress, show: Callable[[str, int, int], None]
) -> tuple[Counter[str], list[Finding]]:
    tally, unread, first = Counter[str](), list[str](), done["cursor"]
    ((last,),) = hub.rows("SELECT coalesce(max(number), 0) FROM sia_hub.record")
    while done["cursor"] < last and (rows := list(map(Row._make, hub.rows(_AFTER, done["cursor"], _BATCH)))):
        tally += _take_in(book, done, _parsed(rows, unread))
        sending.resume(book, done, [row for row in rows if row.author == hub.role])
        done["cursor"], done["cursor_at"] = rows[-1].number, rows[-1].at
        membership.record(book.store, done)
        show("Reading the hub", min(done["cursor"], last) - first, last - first)
    if done["merged_for"] != (version := book.store.log.version("note")):
        with book.store.lock:
            book.refresh()
            tally["merged"] += note_copies.yield_to_project(book)
        done["merged_for"] = version
    message = f"{count(len(unread), 'record')} of the hub cannot be read: {some(unread)}."
    fix = "Ask the author to share it again with `sia team share ID`."
    return tally, [warning("team-unreadable", message, fix)] if unread else []
