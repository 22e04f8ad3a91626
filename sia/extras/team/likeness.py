"""Which earlier notes one that arrives could repeat or contradict, at a cost that their number hardly moves.

`consolidation.relation` decides, but it parses both notes. Titles that repeat or rival each other have the same
terms, or the same but for the thing chosen, so each is filed under those in the notes' cache.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from sqlite3 import Connection

from sia.base.hashes import digest
from sia.memory import claims, projection
from sia.memory.claims import Sentence
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.retrieval import terms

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
_WORDS = f"words_{projection.SHELF}"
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


def _file(db: Connection) -> None:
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
        yield from (number for number, title in found.items() if claims.gives_up(said, Sentence(title)))


def _earlier(db: Connection, kept: Kept) -> set[int]:
    (own,) = db.execute("SELECT number FROM note WHERE id = ?", (kept["id"],)).fetchone()
    filed = (number for key in _keys(kept["title"]) for (number,) in db.execute(_FILED, (key, own)))
    return {*filed, *_given_up(db, kept, own)}


def earlier(book: Notebook, notes: Sequence[Kept]) -> Iterator[tuple[Kept, list[Kept]]]:
    """Each of these that has any, with them."""

    def look(db: Connection) -> list[set[int]]:
        _file(db)
        return [_earlier(db, each) for each in notes]

    for kept, numbers in zip(notes, book.using(look) if notes else [], strict=True):
        if numbers:
            yield kept, book.where(f"number IN ({','.join(map(str, numbers))})")
