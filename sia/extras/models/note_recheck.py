"""A second look at staged outside content and at stale notes. It promotes, confirms and retracts nothing."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.code.extraction import extract
from sia.code.languages import Languages
from sia.extras.models import questions
from sia.extras.models.questions import Asker, Proposed, Question, up_to
from sia.notes.documents import staging
from sia.notes.note_types import Kept, Subject
from sia.notes.notebook import Notebook

SecondVerdict = Literal["suspect", "nothing-seen", "holds", "outdated", "unsure"]


class SecondLook(Proposed):
    """`reason` is the model's, and `next` the command for someone who agrees with it."""

    id: str
    verdict: SecondVerdict
    reason: str
    next: str
    # The suspect words.
    quoted_data: NotRequired[str]


class SecondLooks(TypedDict):
    notes: list[SecondLook]
    dropped: list[str]
    unread: list[str]


class _Passage(TypedDict):
    quote: Annotated[str, up_to(100)]
    reason: Annotated[str, up_to(200)]


class _Verdict(TypedDict):
    reason: Annotated[str, up_to(240)]
    verdict: Literal["holds", "outdated", "unsure"]


_STAGED = Question("check", "staged", _Passage, 2)
_STALE = Question("check", "stale", _Verdict, 1)
_NEXT = {
    "suspect": "sia note retract {} --reason WHY",
    "outdated": "sia note retract {} --reason WHY",
    "holds": "sia note confirm {}",
    "unsure": "sia note show {}",
    "nothing-seen": "sia note show {}",
}


def is_due(book: Notebook, kept: Kept) -> bool:
    """A note whose code is gone altogether needs no model to say so."""
    return book.status(kept) == "staged" or (book.holds(kept) and book.shown(kept)["freshness"] == "stale")


def due(book: Notebook) -> list[Kept]:
    """Private and personal notes go to a model only when they are named."""
    stale = [each for each in book.holding() if each["about"] and is_due(book, each)]
    return [
        each
        for each in [*staging.waiting(book), *stale]
        if each.get("staged_for", each["place"]) == "project"
    ]


def _look(name: str, verdict: SecondVerdict, reason: str, by: Proposed) -> SecondLook:
    return {
        "id": name,
        "verdict": verdict,
        "reason": reason,
        "next": _NEXT[verdict].format(name),
        "model": by["model"],
        "prompt_hash": by["prompt_hash"],
    }


def _staged(asker: Asker, kept: Kept) -> SecondLook | None:
    """What screening found stands, whatever the model says. Nothing is called clean unless all of it was read."""
    name, look, is_whole = kept["id"], None, True
    for piece in questions.pieces([kept["title"], *kept["text"].split("\n")], asker.room(_STAGED)):
        text = "\n".join(piece)
        if (answer := asker.ask(_STAGED, name, text)) is None:
            is_whole = False
            continue
        look = _look(name, "nothing-seen", "The model pointed to no passage.", answer.by)
        for each in answer.items:
            if questions.quotes(each["quote"], text):
                look = _look(name, "suspect", questions.reworded(each["reason"], 300), answer.by)
                look["quoted_data"] = questions.shown(each["quote"], 160)
                return look
            asker.drop(name, each["reason"], "its quote is not in the note")
    if look and staging.screened(kept):
        by = Proposed(model=look["model"], prompt_hash=look["prompt_hash"])
        return _look(name, "suspect", "The model saw nothing, but `sia memory staged` shows a finding.", by)
    return look if is_whole else None


def _code(book: Notebook, subject: Subject) -> Iterator[str]:
    contents, path, symbol = book.anchors.tracker.contents, subject["path"], subject["symbol"]
    held = contents.text(path) if subject["freshness"] != "rotten" else None
    yield "::".join(filter(None, (path, symbol))) + (
        " is gone or cannot be read." if held is None else " now reads:"
    )
    lines = questions.lines_of(held) if held else []
    language = Languages(book.store.root, book.store.config.get("languages")).of(path, "".join(lines[:1]))
    symbols = extract(language, held).symbols if language and held and symbol else ()
    spans = [(each.line, each.end_line) for each in symbols if each.qualified == symbol]
    for first, last in spans or [(1, len(lines))]:
        yield from lines[first - 1 : last]


def _stale(book: Notebook, asker: Asker, kept: Kept) -> SecondLook | None:
    room = asker.room(_STALE)
    note = questions.shown(f"Note: {kept['title']}. {kept['text']}", room // 3)
    changed = [each for each in book.anchors.of(kept) if each["freshness"] != "fresh"]
    first, *rest = questions.pieces([note, *(line for each in changed for line in _code(book, each))], room)
    answer = asker.ask(_STALE, kept["id"], "\n".join(first))
    if answer is None:
        return None
    said = (
        answer.items[0] if answer.items else _Verdict(reason="The model gave no verdict.", verdict="unsure")
    )
    verdict, reason = said["verdict"], questions.reworded(said["reason"], 300)
    if rest and verdict == "holds":
        verdict, reason = "unsure", f"Only the start of the code fitted. Of that: {reason}"
    return _look(kept["id"], verdict, reason, answer.by)


def recheck(book: Notebook, notes: Sequence[Kept]) -> SecondLooks:
    asker = Asker(book.store)
    looks = [_staged(asker, each) if "staged_for" in each else _stale(book, asker, each) for each in notes]
    asker.require_an_answer()
    return {
        "notes": [each for each in looks if each],
        "dropped": asker.dropped,
        "unread": asker.unread,
    }
