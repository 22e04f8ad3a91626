"""A corpus of documents in SQLite's FTS5, which finds the ones worth a closer look.

Each kind of document has its own corpus, so that translations and tests never crowd out the code.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from sqlite3 import Connection


def schema(corpora: Iterable[str]) -> str:
    return "CREATE TABLE shelf (name TEXT PRIMARY KEY, documents INTEGER, length INTEGER);" + "".join(
        f"""
        CREATE VIRTUAL TABLE words_{name} USING fts5(terms, tokenize = ascii);
        CREATE VIRTUAL TABLE vocabulary_{name} USING fts5vocab(words_{name}, row);
        INSERT INTO words_{name} (words_{name}, rank) VALUES ('automerge', 8);
        INSERT INTO words_{name} (words_{name}, rank) VALUES ('hashsize', 16000000);
        INSERT INTO shelf VALUES ('{name}', 0, 0);"""
        for name in corpora
    )


def rarity(holders: int, documents: int) -> float:
    """BM25's inverse document frequency, in the form that is never negative."""
    import math  # the pre-edit hook loads this module for its schema alone

    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


class Corpus:
    """A document is the output of `terms.joined`, and may be several lines of it."""

    def __init__(self, db: Connection, name: str) -> None:
        self._db = db
        self.name = name
        self._words = f"words_{name}"

    def _count(self, sign: int, terms: str) -> None:
        query = "UPDATE shelf SET documents = documents + ?, length = length + ? WHERE name = ?"
        self._db.execute(query, (sign, sign * len(terms), self.name))

    def add(self, number: int, terms: str) -> None:
        if not terms.isascii():
            from sia.search import unspaced

            terms = unspaced.with_characters(terms)
        self._db.execute(f"INSERT INTO {self._words} (rowid, terms) VALUES (?, ?)", (number, terms))
        self._count(1, terms)

    def remove(self, number: int) -> None:
        if (terms := self.get(number)) is not None:
            self._db.execute(f"DELETE FROM {self._words} WHERE rowid = ?", (number,))
            self._count(-1, terms)

    def get(self, number: int) -> str | None:
        row = self._db.execute(f"SELECT terms FROM {self._words} WHERE rowid = ?", (number,)).fetchone()
        return str(row[0]) if row else None

    def size(self) -> tuple[int, int]:
        """How many documents there are, and how many characters they hold."""
        documents, length = self._db.execute(
            "SELECT documents, length FROM shelf WHERE name = ?", (self.name,)
        ).fetchone()
        return documents, length

    def holders(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many documents each term is. One that is in none is left out."""
        query = f"SELECT doc FROM vocabulary_{self.name} WHERE term = ?"
        return {term: row[0] for term in terms if (row := self._db.execute(query, (term,)).fetchone())}

    def scores(self, worth: Mapping[str, float], terms: int) -> dict[int, float]:
        """A rough score for each document that holds one of so many terms that are worth most.

        FTS5's cost grows with the square of their number, and past 32 the best documents hardly change.
        """
        chosen = sorted(worth, key=lambda term: (-worth[term], term))[:terms]
        if not chosen:
            return {}
        query = f"SELECT rowid, -bm25({self._words}) FROM {self._words} WHERE {self._words} MATCH ?"
        return dict(self._db.execute(query, (" OR ".join(f'"{term}"' for term in chosen),)))
