"""Offering what is already written down as candidates, each thing once."""

from collections.abc import Sequence

from sia.notes import candidates
from sia.notes.candidates import Offer
from sia.notes.note_types import Candidate
from sia.store.store import Store

# A shorter passage can be in a note by chance.
_MOST_QUOTED, _LEAST_TELLING = 500, 40


def opening(words: str) -> str:
    """As many whole words as a quote may hold, so that it is still found in its source."""
    data = " ".join(words.split()).encode("utf-8", "replace")
    cut = data[:_MOST_QUOTED].decode("utf-8", "ignore")
    return cut if len(data) <= _MOST_QUOTED else cut.rpartition(" ")[0] or cut


def _plain(words: str) -> str:
    return " ".join(words.casefold().split()).rstrip(".")


def _revises(new: Candidate, old: Candidate) -> bool:
    is_own = "quote" in old and old["quote"]["source"] == new["quote"]["source"]
    return is_own and any(old.get(key) != new.get(key) for key in ("text", "files", "quote", "rejected"))


def news(store: Store, offers: Sequence[Offer]) -> list[Offer]:
    """Without those that wait already or are notes. A note that was ended counts too. Each must have a quote."""
    waiting = {each["id"]: each for each in candidates.waiting(store)} if offers else {}
    once = {each.fields["id"]: each for each in reversed(offers)}
    fresh = [
        each for name, each in once.items() if name not in waiting or _revises(each.fields, waiting[name])
    ]
    fresh = [each for each in fresh if not candidates.is_settled(store, each.fields)]
    if not fresh:
        return []
    from sia.notes.notebook import Notebook

    with Notebook(store) as book:
        notes = [(each["title"], each["text"], each.get("source")) for each in book.where()]
    titles, sources = {_plain(title) for title, _, _ in notes}, {source for _, _, source in notes}
    said = "\n".join(_plain(text) for _, text, _ in notes)

    def is_noted(new: Candidate) -> bool:
        words = _plain(new["quote"]["words"])
        return (
            _plain(new["title"]) in titles
            or f"commit {new['quote']['source']}" in sources
            or (len(words) >= _LEAST_TELLING and words in said)
        )

    return [each for each in reversed(fresh) if not is_noted(each.fields)]
