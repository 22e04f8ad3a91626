"""A file in a few points, each on a line that says so."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from sia.code.languages import Languages
from sia.extras.models import model_client, questions
from sia.extras.models.questions import Asker, Question, up_to
from sia.notes import screening
from sia.search import packets, passages
from sia.store.store import Store


class DistilledPoint(TypedDict):
    """`quote` is on `line`. An entry of a plain outline has no quote and no model."""

    line: int
    text: str
    quote: NotRequired[str]
    model: NotRequired[str]
    prompt_hash: NotRequired[str]


class Distilled(TypedDict):
    """`trust` is `inference` for a model's points, and `analysis` for a plain outline."""

    path: str
    lines: int
    trust: Literal["inference", "analysis"]
    points: list[DistilledPoint]
    unread: list[str]
    dropped: list[str]
    omitted: dict[str, int]


_POINT_BYTES = 250


class _Point(TypedDict):
    line: int
    quote: Annotated[str, up_to(60)]
    point: Annotated[str, up_to(160)]


_QUESTION = Question("distill", "distill", _Point, 8)


def _outline(store: Store, path: str, lines: list[str]) -> list[DistilledPoint]:
    """Definitions, the outer and public ones first; or else headings; or else how each paragraph begins."""
    from sia.code.extraction import extract

    text = "\n".join(lines)
    language = Languages(store.root, store.config.get("languages")).of(path, lines[0])
    symbols = sorted(
        extract(language, text).symbols if language else (),
        key=lambda each: (each.qualified.count("."), each.name.startswith("_")),
    )
    entries = [(each.line, each.signature or each.qualified) for each in symbols]
    if not entries and not language:
        starts = {
            each.title: each.line for each in reversed(passages.of_prose(text, len(lines))) if each.title
        }
        entries = sorted((line, title) for title, line in starts.items())
    entries = entries or [
        (number, line)
        for number, (before, line) in enumerate(zip(["", *lines], lines, strict=False), 1)
        if line.strip() and not before.strip()
    ]
    return [{"line": line, "text": questions.shown(said, 160)} for line, said in entries]


def _cited(point: _Point, shown: dict[int, str]) -> int | None:
    """Models miscount, so a quote that is on just one other line is taken to mean that line."""
    holding = [number for number, line in shown.items() if questions.quotes(point["quote"], line)]
    return point["line"] if point["line"] in holding else holding[0] if len(holding) == 1 else None


def _points(asker: Asker, lines: list[str], piece: list[str], most: int) -> Iterator[DistilledPoint]:
    numbers = [int(each.partition(":")[0]) for each in piece]
    subject = f"lines {numbers[0]}-{numbers[-1]}"
    if (answer := asker.ask(_QUESTION, subject, "\n".join(piece), most)) is None:
        return
    shown = {number: lines[number - 1] for number in numbers}
    for each in answer.items:
        if (line := _cited(each, shown)) is None:
            asker.drop(subject, each["point"], f"its quote is not on line {each['line']}")
        elif not each["point"].strip() or screening.planted(each["point"]):
            asker.drop(subject, each["point"], "it is no summary")
        else:
            text, quote = questions.shown(each["point"], 240), questions.shown(each["quote"], 80)
            yield {"line": line, "text": text, "quote": quote, **answer.by}


def _proposed(asker: Asker, lines: list[str], budget: int) -> list[DistilledPoint]:
    """The best point of each piece comes before the second best of any."""
    numbered = (f"{number}: {line}" for number, line in enumerate(lines, 1) if line.strip())
    pieces = list(questions.pieces(numbered, asker.room(_QUESTION)))
    most = max(2, budget // _POINT_BYTES // len(pieces))
    found = [list(_points(asker, lines, piece, most)) for piece in pieces]
    asker.require_an_answer()
    return list({each["text"]: each for rank in zip_longest(*found) for each in rank if each}.values())


def distill(store: Store, path: str, text: str, budget: int) -> Distilled:
    """With no model, or no point that stands up, it is a plain outline."""
    asker, lines = Asker(store), questions.lines_of(text)
    has_words = any(line.strip() for line in lines)
    points = (
        _proposed(asker, lines, budget) if has_words and model_client.is_configured(store, "distill") else []
    )
    frame: dict[str, Any] = {"points": [], "unread": [], "dropped": []}
    frame |= {"path": path, "lines": len(lines), "trust": "inference" if points else "analysis"}
    items: list[tuple[str, object]] = [("points", each) for each in points or _outline(store, path, lines)]
    items += [*(("unread", each) for each in asker.unread), *(("dropped", each) for each in asker.dropped)]
    packet: Any = packets.fit(frame, items, budget)
    packet["points"].sort(key=lambda each: each["line"])
    return packet  # type: ignore[no-any-return]
