"""The notes of all three places, folded from their records into one searchable SQLite file.

Each note or edge depends on its own records alone, so only what changed is folded again.
"""

from __future__ import annotations

import json
import os
import time

from sia.base.hashes import digest
from sia.notes import ontology, places
from sia.search import lexicon
from sia.store import caches, layout, side_logs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from sia.notes.note_types import Kept, Span
    from sia.store.records import Transaction, WrittenNote
    from sia.store.store import Store

# A place, a transaction's name, the record's position in it, and the record with its time.
Event = tuple[str, str, int, "Any"]
# The events of one note or edge, by where each is.
History = dict[tuple[str, str, int], Event]
RECORD_TYPES = tuple(
    f"note.{each}" for each in ("added", "reinforced", "anchored", "ended", "linked", "unlinked", "purged")
)


COLLECTION = "note"
# `origin` is a note's source, and `turn` its order there. `note_meaning` fills `word`, from the notes that are `unspelled`.
# `loose` has the notes that may name no file that exists, which an edit's words can bring up.
# `loose_term` finds them by the terms of their titles and of what they rejected. One that `is_enough` needs no second.
_SCHEMA = f"""
CREATE TABLE event (subject TEXT, name TEXT, position INTEGER, place TEXT, body TEXT);
CREATE UNIQUE INDEX event_by_name ON event (place, name, position);
CREATE INDEX event_by_subject ON event (subject);
CREATE TABLE note (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, kind TEXT, trust TEXT, staged INTEGER, since TEXT, until TEXT,
    signature TEXT, born TEXT, origin TEXT, turn TEXT, vector TEXT, embedded INTEGER, body TEXT);
CREATE INDEX note_by_kind ON note (kind, since);
CREATE INDEX note_by_signature ON note (signature) WHERE signature IS NOT NULL;
CREATE INDEX note_by_origin ON note (origin, turn) WHERE origin IS NOT NULL;
CREATE INDEX note_by_vector ON note (vector);
CREATE INDEX note_to_embed ON note (embedded, number, vector) WHERE embedded = 0;
CREATE TABLE anchor (
    note TEXT, position INTEGER, path TEXT, symbol TEXT, freshness TEXT, seen TEXT, body TEXT,
    PRIMARY KEY (note, position));
CREATE INDEX anchor_by_path ON anchor (path, seen);
CREATE TABLE loose (
    number INTEGER PRIMARY KEY, is_choice INTEGER, note TEXT, point TEXT, paths TEXT, rejected TEXT);
CREATE INDEX loose_by_kind ON loose (is_choice);
CREATE TABLE loose_term (
    term TEXT, is_choice INTEGER, number INTEGER, is_enough INTEGER,
    PRIMARY KEY (term, is_choice, number)) WITHOUT ROWID;
CREATE TABLE edge (source TEXT, kind TEXT, target TEXT, at TEXT, spans TEXT, PRIMARY KEY (source, kind, target));
CREATE INDEX edge_by_target ON edge (target);
CREATE TABLE word (term TEXT PRIMARY KEY, spelling TEXT, length REAL, direction BLOB);
CREATE TABLE unspelled (number INTEGER PRIMARY KEY);
{lexicon.schema([COLLECTION])}"""
_BATCH = 2_000
_AMONG = "IN (SELECT value FROM json_each(?))"
_dumps = json.JSONEncoder(check_circular=False).encode


def subject_of(record: Any) -> str:
    """A note's id, or an edge as its source, kind and target with spaces between."""
    if "source" in record:
        return f"{record['source']} {record['kind']} {record['target']}"
    return str(record["note"]["id"] if "note" in record else record["id"])


def _begin(spans: list[Span], time: str) -> None:
    if not spans or spans[-1][1] is not None:
        spans.append([max(time, spans[-1][1] or "") if spans else time, None])


def _backdate(spans: list[Span], time: str) -> None:
    """What holds now may turn out to have held for longer, though not while it was ended."""
    earliest = max(time, spans[-2][1] or "") if len(spans) > 1 else time
    spans[-1][0] = min(spans[-1][0] or "", earliest)


def _end(spans: list[Span], time: str, at: str) -> bool:
    """An end that was still to come at `at` can be brought forward."""
    running = [each for each in spans if each[1] is None or max(at, time) < each[1]]
    for each in running:
        each[1] = max(time, each[0] or "")
    return bool(running)


def fold_note(events: Iterable[tuple[str, Any]]) -> Kept | None:
    """Each event is a place and a record. None for a note that is purged, or was added on another branch."""
    kept: Any = None
    for place, record in events:
        kind, at = record["type"], record["at"]
        if kind == "note.purged":
            return None
        if kind == "note.added":
            # What waited in staging did not hold yet.
            earlier = (
                kept
                if kept and "staged_for" not in kept
                else {"recorded_at": at, "reinforced": 0, "spans": []}
            )
            kept = {**record["note"], **{key: earlier[key] for key in ("recorded_at", "reinforced", "spans")}}
            kept |= {"place": place, "touched_at": at}
            _begin(kept["spans"], record.get("valid_from", at))
            if "valid_from" in record:
                _backdate(kept["spans"], record["valid_from"])
        elif kept is None:
            continue
        elif kind == "note.reinforced":
            kept |= {"reinforced": kept["reinforced"] + 1, "touched_at": at}
            kept["tags"] = list(dict.fromkeys([*kept["tags"], *record["tags"]]))
            kept["trust"] = (
                record["trust"] if ontology.outranks(record["trust"], kept["trust"]) else kept["trust"]
            )
        elif kind == "note.anchored":
            kept |= {"about": record["about"], "touched_at": at}
        elif _end(kept["spans"], record.get("valid_to", at), at):
            kept |= {"ended": record["how"], "reason": record["reason"]}
    return kept  # type: ignore[no-any-return]


def fold_edge(records: Iterable[Any]) -> list[Span]:
    spans: list[Span] = []
    for record in records:
        if record["type"] == "note.linked":
            _begin(spans, record.get("valid", record["at"]))
        else:
            _end(spans, record.get("valid", record["at"]), record["at"])
    return spans


def span_at(spans: Sequence[Span], time: str) -> Span | None:
    return next(
        (each for each in spans if (each[0] or "") <= time and (each[1] is None or time < each[1])), None
    )


def events_of(place: str, kept: Transaction) -> list[Event]:
    name = f"{kept['clock']:014d}-{kept['id']}.json"
    return [
        (place, name, position, {"at": kept["at"], **record})
        for position, record in enumerate(kept["records"])
        if record["type"] in RECORD_TYPES
    ]


def gist(note: WrittenNote) -> str:
    """What its vector is made from."""
    return f"{note['title']}. {note['text'][:2_000]}"


def _words(notes: Iterable[Kept]) -> list[str]:
    """For each, a line of terms for its title, one for its text, and one for what it is filed under."""
    from sia.search.terms import joined

    def filed(kept: Kept) -> str:
        subjects = [f"{os.path.splitext(each['path'])[0]} {each.get('symbol', '')}" for each in kept["about"]]
        category = "" if kept["category"] == ontology.NO_CATEGORY else kept["category"]
        return " ".join([category, *kept["tags"], *subjects])

    return [f"{joined(each['title'])}\n{joined(each['text'])}\n{joined(filed(each))}" for each in notes]


def _row(number: int, kept: Kept, first: Event) -> tuple[object, ...]:
    until = min(filter(None, (kept["spans"][-1][1], kept.get("expires_at"))), default="9")
    source = kept.get("source")
    return (
        *(number, kept["id"], kept["kind"], kept["trust"], "staged_for" in kept, kept["spans"][0][0], until),
        *(kept.get("signature"), first[1], source, source and f"{first[1]} {first[2]:06d}"),
        *(digest(gist(kept), 24), _dumps(kept)),
    )


def _is_loose(kept: Kept) -> bool:
    """A lesson that knows its error comes back with that."""
    is_aside = kept["trust"] == "outside" or "signature" in kept or kept["spans"][-1][1] is not None
    return not is_aside and not any("sketch" in each or each["hash"] for each in kept["about"])


def _by_term(loose: Iterable[Sequence[Any]]) -> list[tuple[str, int, int, bool]]:
    """The rows of `loose_term` for these of `loose`."""
    from sia.notes.rejections import keys

    rows = []
    for number, is_choice, _, point, _, rejected in loose:
        own = dict.fromkeys(point.split(), False)
        for sign in rejected.splitlines():
            own |= {term: is_enough or own.get(term, False) for term, is_enough in keys(sign).items()}
        rows += [(term, is_choice, number, is_enough) for term, is_enough in own.items()]
    return rows


class NoteIndex(caches.Cache):
    def __init__(self, store: Store, *, in_memory: bool = False) -> None:
        super().__init__(None if in_memory else store.path("cache", layout.NOTE_INDEX), _SCHEMA, store.root)
        self._store = store

    def catch_up(self) -> None:
        for place, stamp in places.stamps(self._store).items():
            if self.noted(place) != stamp:
                with self.writing():
                    is_settled = self._from_log() if place == "project" else self._from_side_log(place)
                    self.note(place, stamp if is_settled else "young")

    def _names(self, place: str) -> set[str]:
        """It steps from name to name in the index, since one transaction may hold hundreds of events."""
        query = """WITH RECURSIVE step (name) AS (SELECT '' UNION ALL SELECT
            (SELECT min(name) FROM event WHERE place = ? AND name > step.name) FROM step WHERE name IS NOT NULL)
            SELECT name FROM step WHERE name > '' """
        return {name for (name,) in self.db.execute(query, (place,))}

    def _from_log(self) -> bool:
        """Most often the log has only grown, and then the older names need not be compared."""
        log, newest = self._store.log, self.noted("newest")
        if log.tally(RECORD_TYPES, newest) == self.noted("tally"):
            new, gone = log.holding(RECORD_TYPES, newest), set[str]()
            newest = max([newest, *new])
        else:
            present, known = {*log.holding(RECORD_TYPES)}, self._names("project")
            new, gone, newest = sorted(present - known), known - present, max(present, default="")
        self._forget("project", gone)
        for start in range(0, len(new), _BATCH):
            self.take_in(
                event
                for each in log.named(new[start : start + _BATCH])
                for event in events_of("project", each)
            )
        self.note("newest", newest)
        self.note("tally", log.tally(RECORD_TYPES, newest))
        return True

    def _from_side_log(self, place: str) -> bool:
        """False while the folder is so young that another write could leave its time as it is."""
        folders = filter(os.path.isdir, places.log_folders(self._store)[place])
        is_settled = all(time.time_ns() - os.stat(each).st_mtime_ns > 20_000_000 for each in folders)
        present, known = places.transaction_folders(self._store, place), self._names(place)
        self._forget(place, known - present.keys())
        new = (side_logs.transaction(present[name], name) for name in sorted(present.keys() - known))
        self.take_in(event for each in new for event in events_of(place, each))
        return is_settled

    def _forget(self, place: str, names: Iterable[str]) -> None:
        subjects = set()
        for name in names:
            where = "FROM event WHERE place = ? AND name = ?"
            subjects |= {each for (each,) in self.db.execute(f"SELECT subject {where}", (place, name))}
            self.db.execute(f"DELETE {where}", (place, name))
        self._fold(self._histories(subjects))

    def take_in(self, events: Iterable[Event]) -> None:
        new = [(subject_of(each[3]), each) for each in events]
        histories = self._histories({subject for subject, _ in new})
        rows = [(subject, name, at, place, _dumps(record)) for subject, (place, name, at, record) in new]
        self.db.executemany("REPLACE INTO event VALUES (?, ?, ?, ?, ?)", rows)
        for subject, event in new:
            histories[subject][event[:3]] = event
        self._fold({subject: histories[subject] for subject, _ in new})

    def _histories(self, subjects: Iterable[str]) -> dict[str, History]:
        found: dict[str, History] = {subject: {} for subject in sorted(subjects)}
        query = f"SELECT subject, place, name, position, body FROM event WHERE subject {_AMONG}"
        for subject, place, name, position, body in self.db.execute(query, (json.dumps([*found]),)):
            found[subject][place, name, position] = (place, name, position, json.loads(body))
        return found

    def _fold(self, histories: Mapping[str, History]) -> None:
        notes: list[tuple[Kept, Event]] = []
        for subject, history in histories.items():
            events = sorted(history.values(), key=lambda each: each[1:3])
            if " " not in subject:
                if kept := fold_note([(each[0], each[3]) for each in events]):
                    notes.append((kept, events[0]))
                continue
            self.db.execute("DELETE FROM edge WHERE source = ? AND kind = ? AND target = ?", subject.split())
            if spans := fold_edge(each[3] for each in events):
                row = (*subject.split(), events[0][3]["at"], json.dumps(spans))
                self.db.execute("INSERT INTO edge VALUES (?, ?, ?, ?, ?)", row)
        were_said = self._remove(histories)
        are_said = self._add(notes)
        if were_said:
            self._drop_words(were_said.difference(*map(str.split, are_said)))

    def _remove(self, names: Iterable[str]) -> set[str]:
        """Gives the terms that they had."""
        db, corpus, said = self.db, lexicon.Corpus(self.db, COLLECTION), set[str]()
        query = f"SELECT number, id FROM note WHERE id {_AMONG} ORDER BY number"
        for number, name in db.execute(query, (json.dumps([*names]),)).fetchall():
            said.update((corpus.get(number) or "").split())
            corpus.remove(number)
            db.execute("DELETE FROM note WHERE id = ?", (name,))
            loose = _by_term(db.execute("SELECT * FROM loose WHERE number = ?", (number,)))
            where = "WHERE term = ? AND is_choice = ? AND number = ?"
            db.executemany(f"DELETE FROM loose_term {where}", [each[:3] for each in loose])
            db.execute("DELETE FROM loose WHERE number = ?", (number,))
            db.execute("DELETE FROM anchor WHERE note = ?", (name,))
        return said

    def _add(self, notes: Sequence[tuple[Kept, Event]]) -> list[str]:
        """Each comes with its first event. Gives the terms of each."""
        if not notes:
            return []
        from sia.notes import rejections

        db, words = self.db, _words(kept for kept, _ in notes)
        (first,) = db.execute("SELECT coalesce(max(number), 0) + 1 FROM note").fetchone()
        rows = [_row(number, *each) for number, each in enumerate(notes, first)]
        db.executemany("INSERT INTO note VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)", rows)
        db.executemany("REPLACE INTO unspelled VALUES (?)", [row[:1] for row in rows])
        anchors = [
            (kept["id"], at, each["path"], each.get("symbol"), _dumps(each))
            for kept, _ in notes
            for at, each in enumerate(kept["about"])
        ]
        db.executemany("INSERT INTO anchor VALUES (?, ?, ?, ?, 'fresh', '', ?)", anchors)
        loose = [
            (
                *(number, kept["kind"] in ("decision", "convention", "preference"), kept["id"]),
                *(said.partition("\n")[0], "\n".join(each["path"] for each in kept["about"])),
                "\n".join(rejections.signs(rejections.in_text(kept["text"]), kept["title"])),
            )
            for number, ((kept, _), said) in enumerate(zip(notes, words, strict=True), first)
            if _is_loose(kept)
        ]
        db.executemany("INSERT INTO loose VALUES (?, ?, ?, ?, ?, ?)", loose)
        db.executemany("INSERT INTO loose_term VALUES (?, ?, ?, ?)", _by_term(loose))
        corpus = lexicon.Corpus(db, COLLECTION)
        for number, each in enumerate(words, first):
            corpus.add(number, each)
        return words

    def _drop_words(self, terms: Iterable[str]) -> None:
        """A word's vector goes with the last note that has the word."""
        held = f"SELECT 1 FROM words_{COLLECTION} WHERE words_{COLLECTION} MATCH ?"
        query = f"DELETE FROM word WHERE term = ? AND NOT EXISTS ({held})"
        self.db.executemany(query, [(term, f'"{term}"') for term in terms])
