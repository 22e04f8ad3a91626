"""How a new note sits with the old: it repeats one, resembles one, may contradict one, or is news.

Only the very same words are a repeat. The rest is a reading of English, so it points a note out and changes none.
"""

from __future__ import annotations

import re
from functools import lru_cache
from heapq import nlargest
from typing import TYPE_CHECKING, Literal, NamedTuple

from sia.notes import note_index, ontology
from sia.search import terms
from sia.search.lexicon import Corpus, rarity

if TYPE_CHECKING:
    from sqlite3 import Connection

    from sia.notes.note_types import Kept
    from sia.notes.notebook import Notebook
    from sia.store.records import NoteAnchor, WrittenNote

    Relation = Literal["reinforced", "resembles", "contradicts"]


_NEGATION = (
    r"\b(?:not|never|no|none|avoid|without|cannot|stop|forbid(?:den)?|ban(?:ned)?|disable[ds]?|disallow(?:ed)?|off)\b"
    r"|n['’]t\b"
)
_MOVE = r"(?:switch|mov|migrat|chang)(?:e|ed|ing)?"
# What follows one of these is what the note gives up.
_DISPLACING = (
    r"\b(?:instead of|rather than|in place of|replac(?:e|es|ed(?! by| with)|ing)|supersedes?"
    rf"|{_MOVE} (?:\S+ ){{0,3}}?from) ((?:(?!(?:with|to|for|in|on|into|at|from|and|as|when) )[\w.+#/`-]+ ?){{1,3}})"
)
_HEDGED = r"\b(?:consider\w*|maybe|might|may|could|perhaps|tr(?:y|ied)|if|unless|except|rejected|against|propos\w+)\b|\?"
# Too slight to search by, yet each can turn a sentence round: a direction, a permission, a sign or a flag.
_FINE_PRINT = (
    r"(?i:\b(?:from|to|into) (?:the |an? )?\w{1,4}|\b(?:can|allow|enabl|mov|migrat|switch|replac)(?=e|s?\b))"
    r"|(?<!\w)[-+!~]+\w+"
)
_FILLER = frozenset(
    terms.of(
        "always never must shall use used using don doesn avoid without cannot stop forbid forbidden ban banned "
        "disable enable allow disallow off none every prefer please now longer anymore instead rather "
        "switch migrate move replace supersede chose choose decide"
    )
)
# Search leaves these out, but a sentence means something else without them.
_TELLING = frozenset(("before", "after", "or", "if", "some", "might", "could"))
# After one of these comes what was chosen. After others, such as `for`, comes where the choice applies.
_CHOOSING = frozenset(("use", "uses", "using", "with", "as", "to", "by", "at", "is", "are", "be", "now"))
_SCOPING = ("for", "in", "on")
_NUMBERED = (
    r"(?i)\b(?:decision|adr|rfc|rule|note|convention|lesson|sprint|step|phase|stage|option|plan|part|item|issue"
    r"|ticket|milestone|week|round|tier)[ #-]*(\d+|(?-i:[A-Z]))\b"
)


class Word(NamedTuple):
    term: str
    # The word before it, articles apart.
    lead: str
    is_name: bool


class Sentence:
    def __init__(self, said: str) -> None:
        self.said = said
        self.words: list[Word] = []
        lead = ""
        for word in re.findall(r"\w+(?:\.\d+)*[+#]*|[<>!=]=?(?=\s*\w)", re.sub(r"['’]\w+", "", said)):
            lower, split = word.lower(), terms.of(word)
            is_label = len(word) == 1 and word != "I" and (lower != "a" or (word == "A" and bool(lead)))
            if lower in _TELLING or is_label or not word.replace("_", "").isalpha():
                split = [lower]
            is_name = word[0].isdigit() or (bool(lead) and word != lower)
            own = split[-1:] if word.isascii() else split
            self.words += [Word(term, lead, is_name) for term in own if term not in _FILLER]
            lead = lead if lead and lower in ("a", "an", "the") else lower
        self.order = list(dict.fromkeys(each.term for each in self.words))
        self.terms = frozenset(self.order)
        clause = re.split(r"[.;:]\s|\n|, | because | so ", said.lower().strip())[0]
        self.is_negated = len(re.findall(_NEGATION, clause)) % 2 == 1


def are_of_a_series(first: Sentence, second: Sentence) -> bool:
    ours, theirs = (re.findall(_NUMBERED, each.said) for each in (first, second))
    return bool(ours and theirs) and ours != theirs


def _trade_places(first: Sentence, second: Sentence) -> bool:
    """As in "A calls B" and "B calls A". Neighbours that do so are only a passive: "store money", "money is stored"."""
    ours, theirs = (
        [term for term in one.order if term in other.terms]
        for one, other in ((first, second), (second, first))
    )
    moved = [at for at, term in enumerate(ours) if theirs[at] != term]
    if len(moved) != 2:
        return False
    leads = [[word.lead for word in each.words] for each in (first, second)]
    return moved[1] - moved[0] > 1 or any(
        lead in leads[1] for lead in leads[0] if lead in ("to", "on", "than")
    )


def _fine_print(sentence: Sentence) -> set[str]:
    return {each.lower() if each[0].isalpha() else each for each in re.findall(_FINE_PRINT, sentence.said)}


def is_within(new: Sentence, old: Sentence) -> bool:
    """It adds no word of its own, and denies nothing that the other says."""
    denials = [len(re.findall(_NEGATION, each.said.lower())) for each in (new, old)]
    return (
        new.terms <= old.terms
        and new.is_negated == old.is_negated
        and denials[0] <= denials[1]
        and not _trade_places(new, old)
        and _given_up(new) <= _given_up(old)
        and _fine_print(new) <= _fine_print(old)
    )


def denies(first: Sentence, second: Sentence) -> bool:
    return bool(first.terms) and first.terms == second.terms and first.is_negated != second.is_negated


def _one_run(sentence: Sentence, known: frozenset[str]) -> list[Word]:
    """Its words that are not `known`, if they are few and stand together."""
    places = [at for at, word in enumerate(sentence.words) if word.term not in known]
    run = sentence.words[places[0] : places[-1] + 1] if places else []
    return run if len(run) < 3 and not any(each.lead in _SCOPING for each in run[1:]) else []


def _is_choice(sentence: Sentence, run: list[Word]) -> bool:
    is_host = run[0].lead in ("in", "on") and run[0].is_name and run[-1] is sentence.words[-1]
    return run[0].lead in _CHOOSING or run[0].term[0].isdigit() or is_host


def chooses_otherwise(first: Sentence, second: Sentence) -> bool:
    """The same words but for the thing chosen. Two things can both be forbidden."""
    if first.is_negated or second.is_negated or not first.terms & second.terms:
        return False
    if first.terms == second.terms:
        return _trade_places(first, second) or bool(_given_up(first) and _given_up(second) - _given_up(first))

    ours, theirs = _one_run(first, second.terms), _one_run(second, first.terms)
    if not (ours and theirs and _is_choice(first, ours) and _is_choice(second, theirs)):
        return False
    # "Log as JSON" and "log with the request id" answer different questions.
    return len({ours[0].lead, theirs[0].lead} & {"with", "as", "to", "by", "at", "in", "on"}) < 2


def is_a_topic(title: Sentence) -> bool:
    """A title such as "Session storage" leaves the choice to the text."""
    return not title.is_negated and not any(
        each.is_name or each.lead in _CHOOSING or each.lead in ("always", "prefer") for each in title.words
    )


def _given_up(sentence: Sentence) -> set[str]:
    parts = re.split(r"[.;]\s|\n", sentence.said.lower())
    return {
        term
        for part in parts
        if not re.search(f"{_HEDGED}|{_NEGATION}", part)
        for phrase in re.findall(_DISPLACING, part)
        for term in Sentence(phrase).terms
    }


def gives_up(whole: Sentence, old: Sentence) -> bool:
    """It names what the old title chose as what it gives up, and has all but one of that title's other words."""
    dropped = (_given_up(whole) & old.terms) - _given_up(old)
    return bool(dropped) and not old.is_negated and len(old.terms - whole.terms) <= (len(old.terms) > 2)


_CANDIDATES = 12


def _holds(outer: NoteAnchor, inner: NoteAnchor) -> bool:
    if outer["hash"] is None:
        return f"{inner['path']}/".startswith(f"{outer['path']}/".lstrip("/"))
    return outer["path"] == inner["path"] and outer.get("symbol") in (None, inner.get("symbol"))


def _apart(new: WrittenNote, old: WrittenNote) -> bool:
    """They are about different code, or answer different errors."""
    meet = (_holds(one, other) or _holds(other, one) for one in new["about"] for other in old["about"])
    errors = {new.get("signature"), old.get("signature")} - {None}
    return len(errors) > 1 or (bool(new["about"] and old["about"]) and not any(meet))


class _Said(NamedTuple):
    title: Sentence
    text: Sentence
    whole: Sentence


@lru_cache(maxsize=512)
def _said(title: str, text: str) -> _Said:
    return _Said(Sentence(title), Sentence(text), Sentence(title if text == title else f"{title}\n{text}"))


def _resembles(new: _Said, old: _Said) -> bool:
    is_bare = new.text.said == new.title.said
    return (
        bool(new.title.terms)
        and is_within(new.title, old.title)
        and is_within(old.title, new.title)
        and (is_bare or is_within(new.text, old.text))
    )


def _disagrees(new: _Said, old: _Said) -> bool:
    """Under one title, by their texts."""
    if (
        new.title.terms != old.title.terms
        or new.text.said == new.title.said
        or old.text.said == old.title.said
    ):
        return False
    names = [{word.term for word in each.text.words if word.is_name} for each in (new, old)]
    return (
        denies(new.text, old.text)
        or chooses_otherwise(new.text, old.text)
        or bool(names[0] - old.whole.terms and names[1] - new.whole.terms)
        or (is_a_topic(new.title) and bool(old.text.terms - new.whole.terms))
    )


def _signs(note: WrittenNote) -> set[str]:
    """Operators, which are no words and yet can be the whole point."""
    return set(re.findall(r"[=<>!&|+*?~^%#@]{2,}|[=<>&|+*~^#@]", f"{note['title']} {note['text']}"))


def _plain(said: str) -> str:
    """Less what never changes the meaning: spacing, a full stop, and the capital that starts a sentence."""
    words = " ".join(said.split()).removesuffix(".")
    return words[:1].lower() + words[1:] if words[1:2].islower() else words


def _repeats(new: WrittenNote, old: WrittenNote) -> bool:
    title, text = _plain(new["title"]), _plain(new["text"])
    # Repeating a note's title vouches for none of its text.
    is_title_enough = text == title and not ontology.outranks(new["trust"], old["trust"])
    return title == _plain(old["title"]) and (text == _plain(old["text"]) or is_title_enough)


def relation(new: WrittenNote, old: WrittenNote) -> Relation | None:
    if not ontology.allows("supersedes", new["kind"], old["kind"]) or _apart(new, old):
        return None
    # What holds everywhere must not be narrowed to one file by being said of it.
    is_narrower = new["about"] and not old["about"]
    is_news = "signature" in new and "signature" not in old
    is_peer = new["kind"] == old["kind"] and not (is_narrower or is_news)
    if _repeats(new, old):
        return "reinforced" if is_peer else None
    ours, theirs = _said(new["title"], new["text"]), _said(old["title"], old["text"])
    if not ours.whole.terms & theirs.title.terms or are_of_a_series(ours.title, theirs.title):
        return None
    if _resembles(ours, theirs):
        return "resembles" if is_peer and _signs(new) <= _signs(old) else None
    is_choice = new["kind"] in ("decision", "convention", "preference")
    differs = denies(ours.title, theirs.title) or (is_choice and chooses_otherwise(ours.title, theirs.title))
    is_given_up = is_choice and gives_up(ours.whole, theirs.title)
    is_flagged = differs or is_given_up or (is_choice and _disagrees(ours, theirs))
    return "contradicts" if is_flagged and ontology.allows("contradicts", new["kind"], old["kind"]) else None


def _as_it_stands(book: Notebook, old: Kept) -> Kept:
    """With its anchors where their subjects are now."""
    about: list[NoteAnchor] = []
    for anchor, now in zip(old["about"], book.anchors.of(old), strict=True):
        about.append({"path": now["path"], "hash": anchor["hash"]})
        if now["symbol"]:
            about[-1]["symbol"] = now["symbol"]
    return {**old, "about": about}


def _nearest(db: Connection, words: set[str]) -> list[int]:
    corpus = Corpus(db, note_index.COLLECTION)
    documents, holders = corpus.size()[0], corpus.holders(words)
    scores = corpus.scores({term: rarity(held, documents) for term, held in holders.items()}, 8)
    return nlargest(_CANDIDATES * 4, scores, key=scores.__getitem__)


def nearest(book: Notebook, new: WrittenNote) -> list[Kept]:
    """The notes, in any state, that share most of its words."""
    numbers = book.using(lambda db: _nearest(db, {*terms.of(f"{new['title']} {new['text']}")}))
    if numbers:
        return book.where(f"number IN ({','.join(map(str, numbers))})")
    return book.where(
        "number IN (SELECT number FROM note WHERE kind = ? ORDER BY since DESC LIMIT ?)",
        new["kind"],
        _CANDIDATES,
    )


def related(book: Notebook, new: WrittenNote, place: str) -> tuple[Relation | None, list[Kept]]:
    """Outside content can repeat other outside content, and has no say over anything else."""
    is_outside = new["trust"] == "outside"
    found: dict[Relation | None, list[Kept]] = {}
    for old in nearest(book, new):
        if (old["trust"] == "outside") == is_outside and book.status(old) in ("active", "archived", "staged"):
            how = relation({**new, "about": []}, old)
            if how and new["about"]:
                how = relation(new, _as_it_stands(book, old))
            # A private note must not swallow one that was meant for the team, nor the other way round.
            is_beside = old.get("staged_for", old["place"]) == place
            if not is_outside if how == "contradicts" else is_beside:
                found.setdefault(how, []).append(old)
    order: tuple[Relation, ...] = ("reinforced", "contradicts", "resembles")
    return next(((how, found[how]) for how in order if how in found), (None, []))
