"""Outside content: promoting it out of staging, and keeping its words out of rules."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from sia.base.errors import Refusal
from sia.base.json_types import Finding
from sia.notes import ontology, places, screening
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.search import terms
from sia.store.records import Record
from sia.store.store import Store


def waiting(book: Notebook) -> list[Kept]:
    from sia.notes.documents import ingesting

    return [each for each in book.where("staged") if ingesting.is_open(each)]


def screened(kept: Kept) -> list[Finding]:
    """All of it that an agent may be shown."""
    labels = [kept["title"], kept.get("source", ""), kept["category"], *kept["tags"]]
    found = screening.planted("\n\n".join([kept["text"], *(each for each in labels if each != kept["text"])]))
    return [{**each, "path": kept["id"]} for each in found]


def promoting(book: Notebook, notes: Sequence[Kept]) -> list[tuple[str, Record]]:
    """A section takes the place of its earlier wording, if that was promoted."""
    from sia.notes import writing
    from sia.notes.documents import ingesting

    promoted = {
        (source, each["title"]): each
        for source, known in ingesting.by_source(book, "trust = 'outside' AND NOT staged").items()
        for each in known
        if ingesting.is_open(each)
    }
    records = []
    for kept in notes:
        note = writing.written(kept)
        place = note.pop("staged_for")
        records.append(writing.adding(note, place))
        old = promoted.get((kept.get("source", ""), kept["title"]))
        if old and ontology.allows("supersedes", kept["kind"], old["kind"]):
            records += ingesting.superseding(book, kept["id"], place, old)
        elif old:
            records.append(writing.ending(old, f"By {kept['id']}"))
    return records


# In telling words: a run that is no accident, the least that can count, and a note that is one statement.
_LONG_RUN, _SHORT_RUN, _SHORT_NOTE = 6, 3, 25


def _telling(words: str) -> list[str]:
    folded = unicodedata.normalize("NFKD", words).casefold()
    if not folded.isascii():
        folded = "".join(char for char in folded if unicodedata.category(char) not in ("Cf", "Mn"))
    return [
        each for each in re.findall(r"[^\W_]+", re.sub("['\u2019]", "", folded)) if each not in terms.STOP
    ]


def _run(said: list[str], held: list[str]) -> int:
    if len({*said}.intersection(held)) < _SHORT_RUN:
        return 0
    return SequenceMatcher(None, held, said, autojunk=False).find_longest_match().size


def _is_taken(said: list[str], note: str, held: list[str]) -> bool:
    """A short run counts only when it is most of the rule, and comes from a short note or a planted paragraph."""
    run = _run(said, held)
    if run < _SHORT_RUN or (run < _LONG_RUN and run < 0.6 * len(said)):
        return False
    if run >= _LONG_RUN - (run == len(said)) or (len(held) <= _SHORT_NOTE and run >= len(held) / 4):
        return True
    return any(_run(said, _telling(each)) >= run and screening.planted(each) for each in note.split("\n\n"))


def require_own_words(store: Store, texts: Iterable[str]) -> None:
    """Outside notes count in every state: staged, promoted and ended."""
    sayings = [said for each in texts if len(said := _telling(each)) >= _SHORT_RUN]
    if not sayings or not places.has_notes(store):
        return
    with Notebook(store) as book:
        outside = book.where("trust = 'outside'")
    for kept in outside:
        note = "\n\n".join(dict.fromkeys((kept["title"], kept["text"])))
        held = _telling(note)
        if any(_is_taken(said, note, held) for said in sayings):
            message = (
                f"These words are taken from {kept['id']}, which is outside content and cannot become a rule."
            )
            raise Refusal.of(
                "untrusted", message, "A rule needs the user's own words. Ask them what they want."
            )
