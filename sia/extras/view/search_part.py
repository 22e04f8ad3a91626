"""Searching the notes from the page. A served page asks `found`, and a saved one ranks `words` itself."""

from sia.base.json_types import Json
from sia.notes import matching, note_index, recall
from sia.notes.notebook import Notebook
from sia.search import terms, unspaced
from sia.search.query import TASK_KINDS
from sia.search.search import MOST_RESULTS

_WORDS = f"words_{note_index.COLLECTION}"


def found(book: Notebook, scope: str, text: str) -> Json:
    """`ranked` is the answer of `sia search --kind note`, but a look here does not count as a use of a note.

    `others` have every word and are no part of it: they have ended or faded, or come after its last result.
    """
    ask = recall.Ask(text, MOST_RESULTS, within=[scope] if scope else [], vectors=True)
    query = (
        f"SELECT id FROM {_WORDS} JOIN note ON number = {_WORDS}.rowid WHERE {_WORDS} MATCH ? ORDER BY rank"
    )
    every = " ".join(f'"{term}"' for term in dict.fromkeys(terms.of(text)))
    ranked = dict.fromkeys(each.note["id"] for each in recall.find(book, ask))
    holders = book.rows(query, every) if every else []
    return {"ranked": [*ranked], "others": [name for (name,) in holders if name not in ranked]}


def words(book: Notebook, among: str, scope: str) -> Json:
    """Each note's terms as they are indexed, and the tables by which the page reads a query in the same way."""
    query = f"SELECT number, id, terms FROM note JOIN {_WORDS} ON {_WORDS}.rowid = number WHERE NOT staged AND {among}"
    rows = book.rows(f"{query} ORDER BY id", scope)
    kept = {each["id"]: each for each in book.where(f"NOT staged AND {among}", scope)}
    at = {row[0]: position for position, row in enumerate(rows)}

    def entry(number: int, name: str, document: str) -> Json:
        note = book.shown(kept[name])
        around = book.using(lambda db: matching.neighbours(db, number, book.now)) if "source" in note else {}
        weight = recall.TRUST[note["trust"]] * recall.FRESHNESS[note["freshness"]]
        return {
            "id": name,
            "kind": note["kind"],
            "terms": document,
            "weight": weight * (0.8 + 0.2 * note["importance"]) if note["status"] == "active" else 0,
            "around": [(at[other], share) for other, share in around.items() if other in at],
        }

    return {
        "notes": [entry(*row) for row in rows],
        "weights": recall.WEIGHTS,
        "tasks": [(pattern, recall.WANTED[task]) for task, pattern in TASK_KINDS],
        "language": {
            "stop": sorted(terms.STOP | unspaced.STOP),
            "unspaced": unspaced.LETTERS,
            "koreanEnding": unspaced.KOREAN_ENDING,
            "thaiStop": unspaced.THAI_STOP,
        },
    }
