"""Evidence that cites a decision which has since been superseded or retracted."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base.findings import Fix, some, warning
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import shorten
from sia.changes.evidence import Evidence
from sia.notes import note_graph
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.store.store import Store

_NUMBERED = lazy_pattern(r"\b(?:adr|decision(?: record)?)[ #_-]{0,2}0*(\d{1,5})\b(?![.-]\d)")
_OWNED_UP = lazy_pattern(
    r"\b(?:super[sc]ed|retract|withdrawn|replaced by|overturned|no longer (?:holds|applies))"
)
_STARTS_ANEW = lazy_pattern(r"(?:[-*+]|\d+[.)]|#+) |\|")


class _Paragraph(NamedTuple):
    """`text` is in the form of `_plain`, and `starts` holds each line's offset in it and its number."""

    path: str
    text: str
    starts: list[tuple[int, int]]


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[`*]", "", text).casefold().split())


def _paragraphs(file: Evidence) -> Iterator[_Paragraph]:
    """Each item of a list and each row of a table is one."""
    text, starts = "", list[tuple[int, int]]()
    for number, line in enumerate([*file.content.split("\n"), ""], 1):
        if text and (not line.strip() or _STARTS_ANEW.match(line)):
            yield _Paragraph(file.path, text, starts)
            text, starts = "", []
        if line.strip():
            starts.append((len(text), number))
            text += _plain(line) + " "


def _record(kept: Kept) -> str:
    return kept.get("source", "").partition("#")[0]


def _names(kept: Kept) -> set[str | int]:
    """Its id, its title, and its record's file and number. A title of one word is too common to be a citation."""
    title, file = _plain(kept["title"]).rstrip("."), _plain(_record(kept)).rpartition("/")[2]
    number = re.fullmatch(r"(?:adr[-_]?)?(\d{1,5})(?:[-_](?!\d\d-\d\d).*)?\.\w+", file)
    names: set[str | int] = {kept["id"], *[title] * (" " in title)}
    if number:
        return names | {file, int(number[1])}
    # A document that holds many decisions, such as a README, is not cited for any one of them.
    return names | (
        {_plain(_record(kept))} if re.search(r"(?i)\b(?:adrs?|decisions?)/", _record(kept)) else set()
    )


def _offset(names: set[str | int], text: str) -> int | None:
    numbered = (each for each in _NUMBERED.finditer(text) if int(each[1]) in names)
    spelled = (
        re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
        for name in names
        if isinstance(name, str) and name in text
    )
    return min((each.start() for each in (*numbered, *spelled) if each), default=None)


def _finding(kept: Kept, heirs: Sequence[Kept], paragraph: _Paragraph, offset: int) -> Finding:
    def said(each: Kept) -> str:
        title = "" if each["trust"] == "outside" else f' "{shorten(each["title"], 80)}"'
        return f"{each['id']}{title}"

    fate = f"superseded by {some([*map(said, heirs)])}" if heirs else kept.get("ended", "retracted")
    message = f"{paragraph.path} cites the decision {said(kept)}, which was {fate}."
    fix = Fix(
        "Read `%s` and correct the document, or say in that paragraph that the decision no longer holds.",
        f"sia note show {(heirs or [kept])[0]['id']}",
    )
    line = max(number for start, number in paragraph.starts if start <= offset)
    return warning("decision-superseded", message, fix, paragraph.path, line)


def _cited(
    book: Notebook, kept: Kept, names: set[str | int], paragraphs: Sequence[_Paragraph]
) -> Finding | None:
    for paragraph in paragraphs:
        offset = _offset(names, paragraph.text)
        if offset is not None and paragraph.path != _record(kept) and not _OWNED_UP.search(paragraph.text):
            heirs = note_graph.heirs(book, kept["id"])
            if all(_offset(_names(each), paragraph.text) is None for each in heirs):
                return _finding(kept, heirs, paragraph, offset)
    return None


def findings(store: Store, files: Sequence[Evidence]) -> list[Finding]:
    """One for each decision, at the first place that cites it as if it held."""
    paragraphs = [each for file in files for each in _paragraphs(file)]
    whole = "".join(each.text for each in paragraphs)
    numbers = {int(each) for each in _NUMBERED.findall(whole)}
    with Notebook(store) as book:
        mentioned = [
            (kept, names)
            for kept in book.where("kind = 'decision' AND NOT staged AND until <= ?", book.now)
            if book.status(kept) in ("superseded", "retracted")
            if (names := {n for n in _names(kept) if (n in numbers if isinstance(n, int) else n in whole)})
        ]
        # A title or a record that a standing decision has too is taken to mean that one.
        taken = {
            name for kept in (book.holding("kind = 'decision'") if mentioned else ()) for name in _names(kept)
        }
        return [each for kept, names in mentioned if (each := _cited(book, kept, names - taken, paragraphs))]
