"""Teammates' notes, as private copies. Taking the same records in again changes nothing.

Each is compared with the earlier notes that it could repeat or contradict. `consolidation.relation` decides, but it
parses both notes. Titles that repeat or rival each other have the same terms, or the same but for the thing chosen,
so each is filed under those in the notes' cache, and their number hardly moves the cost.

The caller holds the store's lock.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from sqlite3 import Connection

from sia.base.hashes import digest
from sia.extras.team.membership import Row, SharedNote
from sia.notes import consolidation, note_index, screening, writing
from sia.notes.consolidation import Sentence
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.search import terms
from sia.store import log
from sia.store.records import Record, WrittenNote

_LATEST = 8
_MOST_TERMS = 12
_TABLES = (
    "title_key (key INTEGER, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID",
    "title_filed (number INTEGER PRIMARY KEY, vector TEXT)",
)
# The cache gives a note's number out again when the last note goes or changes.
_LAST_FILED = """SELECT filed.number FROM title_filed filed CROSS JOIN note USING (number, vector)
    ORDER BY filed.number DESC LIMIT 1"""
_UNFILED = "SELECT number, vector, json_extract(body, '$.title') FROM note WHERE number > ?"
_FILED = f"""SELECT filed.number FROM title_key filed CROSS JOIN note USING (number)
    WHERE key = ? AND filed.number < ? ORDER BY filed.number DESC LIMIT {_LATEST}"""
_WORDS = f"words_{note_index.COLLECTION}"
_SAYING = f"""SELECT number, json_extract(body, '$.title') FROM note WHERE number IN
    (SELECT rowid FROM {_WORDS} WHERE {_WORDS} MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT {2 * _LATEST})"""
# Wider than what `claims.gives_up` accepts, and far cheaper.
_MAY_GIVE_UP = re.compile(
    r"instead of|rather than|in place of|replac|supersede|(?:switch|mov|migrat|chang).{1,200} from "
)


def _subjects(title: Sentence) -> Iterator[frozenset[str]]:
    """Its terms without each run of one or two that may be the thing chosen."""
    for at, word in enumerate(title.words):
        if word.is_name or (word.lead and terms.joined(word.lead) not in title.terms):
            for end in (at + 1, at + 2):
                yield title.terms.difference(each.term for each in title.words[at:end])


@lru_cache(maxsize=2_000)
def _keys(said: str) -> frozenset[int]:
    title = Sentence(said)
    rivalled = ("but " + " ".join(sorted(each)) for each in _subjects(title) if each)
    return frozenset(int(digest(each, 12), 16) for each in (" ".join(sorted(title.terms)) or said, *rivalled))


def _file_titles(db: Connection) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        (last,) = db.execute(_LAST_FILED).fetchone() or (0,)
        rows = db.execute(_UNFILED, (last,)).fetchall()
        db.execute("DELETE FROM title_filed WHERE number > ?", (last,))
        db.executemany("INSERT INTO title_filed VALUES (?, ?)", (row[:2] for row in rows))
        keys = ((key, number) for number, _, title in rows for key in _keys(title))
        db.executemany("INSERT OR IGNORE INTO title_key VALUES (?, ?)", keys)


def _given_up(db: Connection, kept: Kept, before: int) -> Iterator[int]:
    """A note that names what it gives up may have any title, so those are searched for by its words."""
    whole = f"{kept['title']}\n{kept['text']}"
    if cue := _MAY_GIVE_UP.search(whole.lower()):
        said, near = Sentence(whole), whole[cue.start() : cue.end() + 60]
        words = list(dict.fromkeys(terms.of(f"{near} {kept['title']}")))[:_MOST_TERMS]
        found = dict(row for word in words for row in db.execute(_SAYING, (f'"{word}"', before)))
        yield from (
            number for number, title in found.items() if consolidation.gives_up(said, Sentence(title))
        )


def _earlier(db: Connection, kept: Kept) -> set[int]:
    (own,) = db.execute("SELECT number FROM note WHERE id = ?", (kept["id"],)).fetchone()
    filed = (number for key in _keys(kept["title"]) for (number,) in db.execute(_FILED, (key, own)))
    return {*filed, *_given_up(db, kept, own)}


def earlier_alike(book: Notebook, notes: Sequence[Kept]) -> Iterator[tuple[Kept, list[Kept]]]:
    """Each of these that has any, with them."""

    def look(db: Connection) -> list[set[int]]:
        _file_titles(db)
        return [_earlier(db, each) for each in notes]

    for kept, numbers in zip(notes, book.using(look) if notes else [], strict=True):
        if numbers:
            yield kept, book.where(f"number IN ({','.join(map(str, numbers))})")


_SOURCE = "team:"
_WITHDRAWN = "Withdrawn by its author"
_CONTENT = ("kind", "title", "text", "expires_at")


def _name(row: Row) -> str:
    """Not the original's id: git may yet bring that note, and the copy must not fold into it."""
    return "note-" + digest(f"{row.author}\n{row.id}", 10)


def _is_copy(kept: Kept) -> bool:
    return kept["place"] == "private" and kept.get("source", "").startswith(_SOURCE)


def _copy(row: Row, shared: SharedNote) -> WrittenNote:
    """Whatever its trust at home, these are not this user's words."""
    note: WrittenNote = {
        "id": _name(row),
        "kind": shared["kind"],
        "title": " ".join(shared["title"].split()),
        "text": shared["text"],
        "category": shared["category"],
        "tags": shared["tags"],
        "about": [],
        "trust": "inference",
        "source": _SOURCE + row.author,
    }
    if "expires_at" in shared:
        note["expires_at"] = shared["expires_at"]
    if "signature" in shared:
        note["signature"] = shared["signature"]
    words = dict.fromkeys([shared["text"], shared["title"], " ".join([shared["category"], *shared["tags"]])])
    if shared["is_outside"] or screening.planted("\n\n".join(words)):
        note["trust"], note["staged_for"] = "outside", "private"
    return note


def _is_news(book: Notebook, note: WrittenNote) -> bool:
    """What was ended or purged here stays so."""
    known = book.get(note["id"])
    if known is None:
        return not book.events(note["id"])
    if not _is_copy(known) or "ended" in known:
        return _is_copy(known) and known.get("reason") == _WITHDRAWN
    scrubbed = log.scrub(note)
    return any(log.scrub(known.get(key)) != scrubbed.get(key) for key in _CONTENT)


def _withdrawing(book: Notebook, name: str) -> Iterator[tuple[str, Record]]:
    """One that the user has made their own stays. One that had been merged can no longer come back."""
    known = book.get(name)
    if known is None or not _is_copy(known) or known["trust"] == "user":
        return
    if "ended" not in known:
        yield writing.ending(known, _WITHDRAWN)
    for edge in book.edges(name):
        if edge["kind"] == "supersedes" and edge["target"] == name:
            yield writing.unlinking(book, edge["source"], "supersedes", name)


def _freed(book: Notebook, names: Sequence[str]) -> Iterator[tuple[str, Kept]]:
    """The copies that gave way to these, which are now withdrawn, each with the one that it gave way to."""
    for name in names:
        for edge in book.edges(name):
            if edge["kind"] == "supersedes" and edge["source"] == name:
                freed = book.require(edge["target"])
                if _is_copy(freed) and book.require(name).get("reason") == _WITHDRAWN:
                    yield name, freed


def _are_joined(book: Notebook, first: str, second: str) -> bool:
    return any(second in (each["source"], each["target"]) for each in book.edges(first))


def _settling(book: Notebook, names: Sequence[str], tally: Counter[str]) -> Iterator[tuple[str, Record]]:
    """Each is compared with what came before it. It gives way to a note that it repeats, and ends none."""
    merged = set[str]()
    here = book.holding("trust = 'inference' AND id IN (SELECT value FROM json_each(?))", json.dumps(names))
    order = {name: at for at, name in enumerate(names)}
    for new, alike in earlier_alike(book, sorted(here, key=lambda each: order[each["id"]])):
        name = new["id"]
        found = [
            (how, old)
            for old in alike
            if old["id"] not in merged
            if old["trust"] != "outside" and (how := consolidation.relation(new, old))
            if book.holds(old) and not _are_joined(book, name, old["id"])
        ]
        if same := next((old for how, old in found if how == "reinforced"), None):
            merged.add(name)
            tally["merged"] += 1
            yield from writing.replacing(same["id"], "private", new)
            continue
        for old in (old for how, old in found if how == "contradicts"):
            tally["conflicts"] += 1
            yield (
                "private",
                {"type": "note.linked", "source": name, "kind": "contradicts", "target": old["id"]},
            )


def take_in(book: Notebook, arrived: Mapping[Row, SharedNote | None]) -> Counter[str]:
    """Counts the notes that were `received`, `merged`, `withdrawn` and `staged`, and new `conflicts`."""
    # The original needs no copy beside it, and one that was purged here must not come back as one.
    notes = [_copy(row, body) for row, body in arrived.items() if body and not book.events(row.id)]
    gone = [_name(row) for row, body in arrived.items() if body is None]
    news = [each for each in notes if _is_news(book, each)]
    ends = [record for name in gone for record in _withdrawing(book, name)]
    book.commit([*(writing.adding(each, "private") for each in news), *ends])
    tally = Counter(
        received=len(news),
        staged=sum("staged_for" in each for each in news),
        withdrawn=sum(record["type"] == "note.ended" for _, record in ends),
    )
    freed = list(_freed(book, gone))
    book.commit(
        [
            record
            for name, each in freed
            for record in (
                writing.unlinking(book, name, "supersedes", each["id"]),
                writing.adding(writing.written(each), "private"),
            )
        ]
    )
    names = [*(each["id"] for _, each in freed), *(each["id"] for each in notes)]
    book.commit(list(_settling(book, names, tally)))
    return tally


def yield_to_project(book: Notebook) -> int:
    """A copy gives way once git has brought the note itself, or the same words were written here."""
    query = """SELECT DISTINCT copy.id, own.id FROM event CROSS JOIN note own ON own.id = event.subject
        CROSS JOIN note copy ON copy.vector = own.vector AND copy.id != own.id WHERE event.place = 'project'"""
    pairs = ((book.require(copy), book.require(own)) for copy, own in book.rows(query))
    same = {
        copy["id"]: writing.replacing(own["id"], "private", copy)
        for copy, own in pairs
        if _is_copy(copy) and copy["trust"] == "inference" and book.holds(copy) and book.holds(own)
        if (copy["kind"], copy["text"]) == (own["kind"], own["text"])
    }
    book.commit([record for records in same.values() for record in records])
    return len(same)
