"""Reading the hub from where this checkout stopped. The cursor moves only after a batch is on disk."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import ValidationError

from sia.base import validation
from sia.base.findings import count, some, warning
from sia.base.shapes import Finding
from sia.extras.team import copies, membership, proposals, sending
from sia.extras.team.hub import Hub
from sia.extras.team.shapes import Progress, Row, SharedNote, SharedRule
from sia.memory.notebook import Notebook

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
        proposals.take_in(done, row, arrived[row])
    with book.store.lock:
        book.refresh()
        return copies.take_in(book, notes)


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
            tally["merged"] += copies.yield_to_project(book)
        done["merged_for"] = version
    message = f"{count(len(unread), 'record')} of the hub cannot be read: {some(unread)}."
    fix = "Ask the author to share it again with `sia team share ID`."
    return tally, [warning("team-unreadable", message, fix)] if unread else []
