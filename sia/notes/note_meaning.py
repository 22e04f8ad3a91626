"""What notes mean: by a static vector for each of their words, and by the ONNX model where there is one.

Words have vectors and notes do not, so 50,000 notes cost little more than 500 do. They are kept in the index of
notes, and go when the last note with the word does. Hooks and `next` never load this module, or numpy with it.
"""

from __future__ import annotations

import json
from itertools import chain
from typing import TYPE_CHECKING

import numpy

from sia.notes import note_index
from sia.search import meaning, terms, word_vectors

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from sqlite3 import Connection

    from sia.notes.matching import Passage
    from sia.notes.notebook import Notebook
    from sia.search.index import Progress
    from sia.search.word_vectors import Matrix

_AMONG = "IN (SELECT value FROM json_each(?))"
_UNSPELLED = """SELECT CAST(json_extract(body, '$.title') || ' ' || json_extract(body, '$.text') AS BLOB)
    FROM unspelled CROSS JOIN note USING (number)"""
_KNOWN = f"SELECT term, length, direction FROM word WHERE term {_AMONG}"
_BLOCK = 4_096
# Unrelated words seldom reach this cosine.
_LEAST_ALIKE = 0.2
_MOST_ALIKE = 30
# Of a long note, the terms that its vector is made from.
_OPENING = 200
_EMBEDDED_AT_ONCE = 96


def _packed(rows: Matrix) -> list[tuple[float, bytes]]:
    """Each vector's length, and its direction in a byte for each dimension."""
    scaled = numpy.rint(rows * 127 / numpy.abs(rows).max(axis=1, keepdims=True)).astype(numpy.int8)
    return list(zip(word_vectors.lengths(rows)[:, 0].tolist(), map(bytes, scaled), strict=True))


def learn_words(db: Connection) -> None:
    """Give a vector to each new term, from its shortest spelling: a stem is often no word."""
    if not db.execute("SELECT 1 FROM unspelled").fetchone():
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        spelled = terms.spellings(said for (said,) in db.execute(_UNSPELLED))
        known = db.execute(f"SELECT term, spelling FROM word WHERE term {_AMONG}", (json.dumps([*spelled]),))
        for term, spelling in known.fetchall():
            if (len(spelling), spelling) <= (len(spelled[term]), spelled[term]):
                del spelled[term]
        due = sorted(spelled.items())
        for start in range(0, len(due), _BLOCK):
            block = due[start : start + _BLOCK]
            packed = _packed(word_vectors.of([spelling for _, spelling in block]))
            rows = ((*word, *vector) for word, vector in zip(block, packed, strict=True))
            db.executemany("REPLACE INTO word VALUES (?, ?, ?, ?)", rows)
        db.execute("DELETE FROM unspelled")


def _directions(packed: Sequence[bytes]) -> Matrix:
    rows = numpy.frombuffer(b"".join(packed), numpy.int8).reshape(-1, word_vectors.DIMENSIONS)
    return word_vectors.units(rows.astype(numpy.float32))


class Sense:
    """The meaning of a query's terms, beside that of the words in the notes."""

    def __init__(self, db: Connection, text: str, asked: Collection[str]) -> None:
        learn_words(db)
        self._db = db
        spelled = {
            term: each
            for term, each in terms.spellings([text.encode("utf-8", "ignore")]).items()
            if term in asked
        }
        rows = db.execute(_KNOWN, (json.dumps([*spelled]),)).fetchall()
        new = sorted(spelled.keys() - {row[0] for row in rows})
        packed = _packed(word_vectors.of([spelled[term] for term in new]))
        rows = sorted([*rows, *((term, *each) for term, each in zip(new, packed, strict=True))])
        self._terms: list[str] = [term for term, _, _ in rows]
        self._directions = _directions([direction for _, _, direction in rows])
        # The model gives `get` and `way` a third of the usual length, and `cookie` more than the usual.
        self.substance: dict[str, float] = {term: (length / 17) ** 0.5 for term, length, _ in rows}

    def alike(self) -> dict[str, dict[str, float]]:
        """For each term, those of the notes that may stand for it, each with how well: from 0 to 1."""
        near: dict[str, list[tuple[float, str]]] = {term: [] for term in self._terms}
        rows = self._db.execute("SELECT term, direction FROM word")
        while block := rows.fetchmany(_BLOCK):
            names, packed = zip(*block, strict=True)
            for term, own in zip(self._terms, self._directions @ _directions(packed).T, strict=True):
                close = numpy.flatnonzero(own > _LEAST_ALIKE)
                near[term] += [
                    (float(own[at]), names[at]) for at in close[own[close].argsort()[-_MOST_ALIKE:]]
                ]
        return {
            term: {
                name: round(((cosine - _LEAST_ALIKE) / (1 - _LEAST_ALIKE)) ** 1.5, 4)
                for cosine, name in sorted(own, reverse=True)[:_MOST_ALIKE]
            }
            for term, own in near.items()
        }

    def _of_notes(self, passages: Sequence[Passage]) -> Matrix:
        said = [dict.fromkeys(each.terms[:_OPENING]) for each in passages]
        rows = self._db.execute(_KNOWN, (json.dumps([*{*chain.from_iterable(said)}]),)).fetchall()
        places = {row[0]: at for at, row in enumerate(rows)}
        sizes = numpy.sqrt(numpy.array([row[1] for row in rows], numpy.float32))
        words = _directions([row[2] for row in rows]) * sizes[:, None]
        found = numpy.zeros((len(passages), word_vectors.DIMENSIONS), numpy.float32)
        for at, (own, passage) in enumerate(zip(said, passages, strict=True)):
            held = [term for term in own if term in places]
            times = numpy.sqrt(numpy.array([passage.times[term] for term in held], numpy.float32))
            found[at] = times @ words[[places[term] for term in held]]
        return word_vectors.units(found)

    def cosines(
        self,
        worth: Mapping[str, float],
        passages: Mapping[int, Passage],
        around: Mapping[int, Mapping[int, float]],
    ) -> dict[int, tuple[float, float]]:
        """How near the query is to each note of `around`: by itself, and with its share of each neighbour."""
        weights = numpy.array([[worth.get(term, 0) for term in self._terms]], numpy.float32)
        (query,) = word_vectors.units(weights @ self._directions)
        notes, places = (
            self._of_notes([*passages.values()]),
            {number: at for at, number in enumerate(passages)},
        )
        own = notes[[places[number] for number in around]]
        together = own.copy()
        for at, shares in enumerate(around.values()):
            for number, share in shares.items():
                together[at] += share * notes[places[number]]
        both = zip((own @ query).tolist(), (word_vectors.units(together) @ query).tolist(), strict=True)
        return {
            number: (round(alone, 4), round(all_, 4))
            for number, (alone, all_) in zip(around, both, strict=True)
        }


def embed(book: Notebook, progress: Progress = lambda *_: None, most: int = -1) -> None:
    """Give the ONNX model's vector to the notes that have none, the newest first."""
    model, vectors = meaning.opened(book.store.path("cache"), "note")
    with vectors:
        if vectors.model != model.identity:
            vectors.remove(vectors.keys())
            book.rows("UPDATE note SET embedded = 0 WHERE embedded")
        waiting = "SELECT number, vector FROM note WHERE embedded = 0 ORDER BY number DESC"
        if not (keys := dict(book.rows(waiting))):
            return
        # Vectors outlive the index of notes, which an upgrade of SIA or a change of branch fills again.
        missing = {*vectors.missing(keys.values())}
        done = f"UPDATE note SET embedded = 1 WHERE number {_AMONG}"
        book.rows(done, json.dumps([number for number, key in keys.items() if key not in missing]))
        due = [number for number, key in keys.items() if key in missing][: most if most >= 0 else None]
        for start in range(0, len(due), 256):
            batch = json.dumps(due[start : start + 256])
            notes = book.rows(f"SELECT vector, body FROM note WHERE number {_AMONG}", batch)
            meaning.store(model, vectors, {key: note_index.gist(json.loads(body)) for key, body in notes})
            book.rows(done, batch)
            progress("Embedding notes", min(start + 256, len(due)), len(due))


def nearest_by_model(book: Notebook, text: str, most: int) -> dict[int, float]:
    """Empty until `sia index --embed` has been run."""
    if not meaning.is_ready(book.store.path("cache")):
        return {}
    embed(book, most=_EMBEDDED_AT_ONCE)
    model, vectors = meaning.opened(book.store.path("cache"), "note")
    with vectors:
        near = dict(vectors.nearest(model.embed([text], 256)[0], most))
    rows = book.rows(f"SELECT number, vector FROM note WHERE vector {_AMONG}", json.dumps([*near]))
    return {number: near[key] for number, key in rows}
