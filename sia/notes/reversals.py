"""Which notes and candidates a new point seems to reverse. It reads English, so it only marks them."""

from collections.abc import Sequence

from sia.base import paths
from sia.notes import candidates, consolidation, ontology, rejections, unkept
from sia.notes.consolidation import Sentence
from sia.notes.note_types import Candidate
from sia.notes.notebook import Notebook
from sia.store.records import WrittenNote


def _rejected(note: WrittenNote) -> list[frozenset[str]]:
    return [own for each in rejections.in_text(note["text"]) if (own := Sentence(each.split(",")[0]).terms)]


def _turns_down(one: WrittenNote, other: WrittenNote) -> bool:
    """It rejects what the other chose, for the same thing."""
    if not (options := _rejected(one)):
        return False
    ours, theirs = Sentence(one["title"]), Sentence(other["title"].split(", not ")[0])
    if theirs.is_negated:
        return False
    meet = [paths.overlap(own["path"], each["path"]) for own in one["about"] for each in other["about"]]
    return any(
        option <= theirs.terms
        and option not in _rejected(other)
        and bool(any(meet) or (ours.terms & theirs.terms) - option or option == theirs.terms)
        for option in options
    )


def _are_opposed(new: WrittenNote, old: WrittenNote) -> bool:
    if old["trust"] == "outside" or not ontology.allows("contradicts", new["kind"], old["kind"]):
        return False
    return _turns_down(new, old) or _turns_down(old, new) or consolidation.relation(new, old) == "contradicts"


def opposed(book: Notebook, found: Candidate, waiting: Sequence[Candidate]) -> list[str]:
    new = unkept.as_note(found)
    words = Sentence(" ".join([found["title"], *found.get("rejected", ())])).terms
    notes = [each for each in consolidation.nearest(book, new) if book.holds(each)]
    others = [
        unkept.as_note(each)
        for each in waiting
        if each["id"] != found["id"] and not candidates.lapses(each) and words & Sentence(each["title"]).terms
    ]
    return [each["id"] for each in (*notes, *others) if _are_opposed(new, each)][:3]
