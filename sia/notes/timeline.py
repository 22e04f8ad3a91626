"""The notes at a past moment (a date, a while ago or a commit): reading, comparing and rolling back to it."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, cast

from typing_extensions import TypedDict

from sia.base import clock, git
from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.notes import editing, note_index, writing
from sia.notes.editing import Permit
from sia.notes.note_index import Event
from sia.notes.note_summaries import named
from sia.notes.note_types import Kept, NamedNote, Span
from sia.notes.notebook import Notebook
from sia.notes.writing import Placed
from sia.store import layout
from sia.store.records import EdgeKind, Record
from sia.store.store import Store

# Its source, kind and target.
Join = tuple[str, EdgeKind, str]


_DAYS = {
    "second": 1 / 86_400,
    "minute": 1 / 1_440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30,
    "year": 365,
}
_WHILE = rf"(in )?(\d{{1,6}}|an?|one|last)[ .]*({'|'.join(_DAYS)})s?([ .]+ago)?"
_FORMS = 'Write 2026-03-04, 2026-03-04T15:00, "30 days ago", "yesterday" or "now"'


class Moment(NamedTuple):
    time: str
    commit: str | None = None


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")


def _time(given: str, *, day_starts: bool) -> str | None:
    """With no zone it is local time. A bare date is the start of that day, or else its end."""
    words, now = given.strip().lower(), datetime.now(UTC)
    words = {"now": "0 days ago", "today": "0 days ago", "yesterday": "1 day ago"}.get(words, words)
    try:
        if span := re.fullmatch(_WHILE, words):
            ahead, number, unit, ago = span.groups()
            if bool(ahead) == bool(ago or number == "last"):
                fix = 'Write it as "30 days ago" or "in 30 days".'
                raise Refusal.of("bad-time", f"{given!r} is ambiguous: it could be past or to come.", fix)
            length = timedelta(days=_DAYS[unit] * (int(number) if number.isdigit() else 1))
            return _stamp(now + length if ahead else now - length)
        if re.match(r"\d{4}-\d\d-\d\d", words):
            is_day = len(words) == 10 and not day_starts
            return _stamp(datetime.fromisoformat(given.strip() + "T23:59:59" * is_day))
    except (ValueError, OverflowError, OSError):
        raise Refusal.of("bad-time", f"{shorten(given, 60)!r} is not a real date.", f"{_FORMS}.") from None
    if re.fullmatch(r"\d{1,2}[/.-]\d{1,2}(?:[/.-]\d{2,4})?", words):
        raise Refusal.of("bad-time", f"{given} is ambiguous: either part could be the month.", f"{_FORMS}.")
    return None


def time_of(given: str) -> str:
    """For when something began or ceased to hold."""
    if found := _time(given, day_starts=True):
        return found
    raise Refusal.of("bad-time", f"{shorten(given, 60)!r} is not a time.", f"{_FORMS}.")


def moment_of(root: str, given: str) -> Moment:
    """A tag such as `1.2` is a commit, though it could be read as a date."""
    is_tag = re.fullmatch(r"[\d.]+|[\d-]{10}[-_.]\S+", given) and git.commit(root, given)
    if found := None if is_tag else _time(given, day_starts=False):
        return Moment(found)
    if commit := git.commit(root, given):
        seconds = git.line(root, "show", "--no-patch", "--no-show-signature", "--format=%ct", commit)
        return Moment(_stamp(datetime.fromtimestamp(int(seconds or 0), UTC)), commit)
    fix = f"{_FORMS}, or name a commit, branch or tag."
    raise Refusal.of("bad-time", f"{shorten(given, 60)!r} is neither a time nor a commit.", fix)


def _in_commit(store: Store, commit: str, present: list[Event]) -> list[Event]:
    """The commit may be of another branch, whose transactions are in git alone."""
    from sia.store import json_files, log

    listed = git.paths(store.root, "ls-tree", "--name-only", commit, f"{layout.FOLDER}/log/") or []
    names = {
        path.rpartition("/")[2]: path for path in listed if layout.is_transaction(path.rpartition("/")[2])
    }
    here = {f"{each['clock']:014d}-{each['id']}.json" for each in store.log.named(list(names))}
    found = [event for event in present if event[0] == "project" and event[1] in names]
    for path, data in git.contents(store.root, commit, [names[name] for name in names.keys() - here]).items():
        try:
            found += note_index.events_of("project", log.load(data.decode("utf-8-sig", "replace"), path))
        except json_files.Unreadable:
            continue
    return found


def known_at(book: Notebook, moment: Moment) -> list[Event]:
    """The records that had been written by then. What has since been purged stays out."""
    events = book.events()
    by_time = [
        event for event in events if event[3]["at"] <= moment.time or event[3]["type"] == "note.purged"
    ]
    if moment.commit is None:
        return by_time
    others = [event for event in by_time if event[0] != "project" or event[3]["type"] == "note.purged"]
    return sorted([*_in_commit(book.store, moment.commit, events), *others], key=lambda event: event[1:3])


def notebook_at(store: Store, as_of: str | None = None, known: str | None = None) -> Notebook:
    """What held at `as_of`, by what had been recorded at `known`. A commit gives both, and either defaults to the other."""
    held, recorded = (moment_of(store.root, each) if each else None for each in (as_of, known))
    recorded = recorded or (held if held and held.commit else None)
    if recorded is None:
        return Notebook(store, held and held.time)
    with Notebook(store) as present:
        events = known_at(present, recorded)
    # A commit can bear an earlier date than the notes in it.
    latest = max([recorded.time, *(event[3]["at"] for event in events if event[3]["type"] != "note.purged")])
    return Notebook(store, held.time if held and held != recorded else latest, events)


class NotesAt(NamedTuple):
    """The fold of what had been recorded at `time`, ended notes and edges too."""

    time: str
    # When the last of it was recorded.
    latest: str
    notes: dict[str, Kept]
    edges: dict[Join, list[Span]]
    # For each note or edge, the place of its last record.
    places: dict[str, str]

    def holding(self) -> dict[str, Kept]:
        return {
            name: kept
            for name, kept in self.notes.items()
            if note_index.span_at(kept["spans"], self.time)
            and "staged_for" not in kept
            and self.time < kept.get("expires_at", "9")
        }

    def joins(self) -> list[Join]:
        return [join for join, spans in self.edges.items() if note_index.span_at(spans, self.time)]


def state_at(book: Notebook, moment: Moment | None = None, pending: Sequence[Placed] = ()) -> NotesAt:
    """Of now, when no moment is given, and as if the `pending` records had been committed."""
    events, now = known_at(book, moment) if moment else book.events(), book.now
    events += [(place, "", 0, {"at": now, **record}) for place, record in pending]
    subjects: dict[str, list[tuple[str, Any]]] = {}
    for place, _, _, record in events:
        subjects.setdefault(note_index.subject_of(record), []).append((place, record))
    notes = {
        name: kept
        for name, own in subjects.items()
        if " " not in name and (kept := note_index.fold_note(own))
    }
    edges = {
        cast("Join", tuple(ends)): note_index.fold_edge(record for _, record in own)
        for name, own in subjects.items()
        if len(ends := name.split()) == 3 and ends[0] in notes and ends[2] in notes
    }
    latest = max((record["at"] for *_, record in events if record["type"] != "note.purged"), default="")
    # A commit can bear an earlier date than the notes in it.
    time = max(moment.time, latest) if moment else now
    return NotesAt(time, latest, notes, edges, {name: own[-1][0] for name, own in subjects.items()})


def differing(first: Kept, second: Kept) -> list[str]:
    """The names of the fields in which two states of one note differ."""
    one, other = dict(writing.written(first)), dict(writing.written(second))
    return sorted(key for key in {*one, *other} if one.get(key) != other.get(key))


def _ahead(spans: Sequence[Span], now: str) -> tuple[str | None, str | None] | None:
    """When it will begin and end, with None for "already" and for "never". None if it will not hold again."""
    left = [(start or "", end) for start, end in spans if end is None or end > max(now, start or "")]
    return (left[0][0] if left[0][0] > now else None, left[-1][1]) if left else None


def _restoring(present: Kept | None, past: Kept | None, place: str | None, now: str) -> Iterator[Placed]:
    has, wants = (_ahead(each["spans"], now) if each else None for each in (present, past))
    # Putting a promoted note back in staging would erase the time in which it held.
    if present and past and "staged_for" in past and "staged_for" not in present:
        past = wants = None
    if present and has and has != wants:
        if past and not wants:
            yield _ending_as(past, place)
        else:
            yield writing.ending(present, "Rolled back")
    if past and wants and (has != wants or (present and differing(present, past))):
        if present and has == wants and wants[1]:
            yield writing.ending(present, "Rolled back")
        yield writing.adding(writing.written(past), past["place"], wants[0])
        if wants[1]:
            yield _ending_as(past, place, wants[1])


def _ending_as(past: Kept, place: str | None, at: str | None = None) -> Placed:
    """In the same place too: a note that was superseded in private still holds for the team."""
    superseded = past.get("ended") == "superseded"
    return writing.ending(past, past.get("reason", ""), superseded=superseded, at=at, place=place)


def _rejoining(join: Join, present: NotesAt, past: NotesAt) -> Iterator[Placed]:
    has, wants = (_ahead(each.edges.get(join, []), present.time) for each in (present, past))
    name = " ".join(join)
    place = present.places.get(name) or past.places[name]

    def record(kind: str, valid: str | None = None) -> Placed:
        made = {"type": kind, "source": join[0], "kind": join[1], "target": join[2]}
        return place, cast("Record", {**made, "valid": valid} if valid else made)

    if has == wants or place == "personal":
        return
    if has:
        yield record("note.unlinked")
    if wants:
        yield record("note.linked", wants[0])
        if wants[1]:
            yield record("note.unlinked", wants[1])


def _reversal(present: NotesAt, past: NotesAt) -> list[Placed]:
    """What makes the notes and edges as they were. It compares states, so a second time there is nothing."""
    found: list[Placed] = []
    for name, kept in (past.notes | present.notes).items():
        if kept["place"] != "personal":
            found += _restoring(
                present.notes.get(name), past.notes.get(name), past.places.get(name), present.time
            )
    for join in past.edges | present.edges:
        found += _rejoining(join, present, past)
    return found


class EndedNote(NamedNote):
    """`absent` is for a note that the later side does not have in force at all, as on another branch."""

    how: Literal["superseded", "retracted", "expired", "absent"]
    by: list[str]
    reason: str


class ChangedNote(NamedNote):
    fields: list[str]


class NoteEdge(TypedDict):
    source: str
    edge: EdgeKind
    target: str


class MemoryDiff(TypedDict):
    before: str
    after: str
    added: list[NamedNote]
    ended: list[EndedNote]
    changed: list[ChangedNote]
    edges_added: list[NoteEdge]
    edges_ended: list[NoteEdge]
    omitted: dict[str, int]


class Rollback(MemoryDiff):
    """What it changes. `undo` is the command that takes it back, once it has been done."""

    records: int
    dry_run: bool
    undo: str | None


def _ended(kept: Kept, after: NotesAt, by: list[str]) -> EndedNote:
    now = after.notes.get(kept["id"])
    if now is None or "staged_for" in now:
        return {**named(kept), "how": "absent", "by": [], "reason": ""}
    if note_index.span_at(now["spans"], after.time):
        return {**named(kept), "how": "expired", "by": [], "reason": ""}
    return {**named(kept), "how": now.get("ended", "absent"), "by": by, "reason": now.get("reason", "")}


def _edges(joins: Iterable[tuple[str, EdgeKind, str]]) -> list[NoteEdge]:
    return [{"source": source, "edge": kind, "target": target} for source, kind, target in sorted(joins)]


def compare(before: NotesAt, after: NotesAt, limit: int) -> MemoryDiff:
    old, new, old_joins, new_joins = before.holding(), after.holding(), {*before.joins()}, {*after.joins()}
    successors: dict[str, list[str]] = {}
    for source, kind, target in sorted(new_joins):
        if kind == "supersedes":
            successors.setdefault(target, []).append(source)
    lists: dict[str, list[Any]] = {
        "added": [named(kept) for name, kept in new.items() if name not in old],
        "ended": [
            _ended(kept, after, successors.get(name, [])) for name, kept in old.items() if name not in new
        ],
        "changed": [
            {**named(kept), "fields": fields}
            for name, kept in new.items()
            if name in old and kept != old[name] and (fields := differing(old[name], kept))
        ],
        "edges_added": _edges(new_joins - old_joins),
        "edges_ended": _edges(old_joins - new_joins),
    }
    found: Any = {
        "before": before.time,
        "after": after.time,
        **{key: each[:limit] for key, each in lists.items()},
    }
    found["omitted"] = {key: len(each) - limit for key, each in lists.items() if each[limit:]}
    return found  # type: ignore[no-any-return]


def roll_back(book: Notebook, given: str, limit: int, permit: Permit, *, dry_run: bool) -> Rollback:
    moment = moment_of(book.store.root, given)
    present, past = state_at(book), state_at(book, moment)
    records, undo = _reversal(present, past), None
    found = compare(present, state_at(book, pending=records), limit)
    if records and not dry_run:
        # To bring back or lower what the user said overrules them as much as to end it.
        names = {note_index.subject_of(each) for _, each in records}
        notes = (side.notes[name] for name in names for side in (present, past) if name in side.notes)
        fix = f"Ask the user to run `sia memory rollback {given!r}`."
        editing.require_permission(notes, "That would end or alter", fix, lambda: permit("roll memory back"))
        # Times are in whole seconds, and only a second of its own lets the rollback be undone alone.
        if present.latest == book.now:
            time.sleep(1.02 - time.time() % 1)
        undo = f"sia memory rollback {clock.stamp(datetime.fromisoformat(book.now).timestamp() - 1)}"
        book.commit(records)
    return {**found, "records": len(records), "dry_run": dry_run, "undo": undo}
