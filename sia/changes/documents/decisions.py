"""The decisions that a spec, plan, design or research page sets down under English headings and labels."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.base.sentences import sentences
from sia.changes.documents import blocks
from sia.changes.documents.blocks import Block, plain

MOST = 20
_ANY = lazy_pattern(r"(?i)decision|clarification|alternative|rejected|why not|chosen|choice")
_OF_WHAT = (
    r"(?:(?:key|main|major|core|design|technical|technology|architectur\w+|implementation|product|research"
    r"|resolved|locked|confirmed|final|other|and|&) )*"
)
_LIST = lazy_pattern(
    rf"(?i){_OF_WHAT}(?:decisions|(?:design|technical|technology) choices|decision log|(?<= )decision)"
    r"(?: made| taken| (?:and|&|/) [\w -]{1,20}| \(.*\))?"
)
_ONE = lazy_pattern(rf"(?i)(?:{_OF_WHAT}decision|adr)(?:[ -]?#?[A-Z]?\d+)? ?(?:[:.]| [-–—]) *(.+)")
_WHY_NOT = lazy_pattern(r"(?i)why not .+")
_LABELS = {
    "chosen": r"(?:final )?decision(?: outcome)?|choice|chosen(?: approach| option)?",
    "why": r"rationale|why|reason(?:s|ing)?",
    "rejected": r"(?:alternatives?|alternative approach(?:es)?|other options)(?: considered| rejected)?"
    r"(?: (?:and|&) rejected)?|rejected(?: alternatives?| options?| approach(?:es)?)?|considered alternatives",
}
_LABELLED = lazy_pattern(r"([A-Za-z &]{3,40}?) ?(?::|\.(?= )|$) *(.*)")
_NUMBER = lazy_pattern(r"^(?:\d+(?:\.\d+)*[.):]|\d+(?:\.\d+)+|[A-Z]{1,3}-?\d+[.):]?(?: [-–—])?) +")
_ANSWER = lazy_pattern(r"Q\d*: *(.+?) *(?:→|->|—|–)? *\bA\d*: *(.+)")
_UNSETTLED = lazy_pattern(
    r"(?i)^\W*(?:none|n/a|tbd|todo|to be decided|pending)\b|needs clarification|^\[.*\]$"
)
_PICKED = lazy_pattern(
    r"(?i)[(\[] ?(?:chosen|selected|recommended|preferred)|[-–—:] (?:chosen|selected)\b|✅"
)


class Decision(NamedTuple):
    title: str
    lines: list[str]
    rejected: list[str]
    # As the document has it, with its marks of emphasis.
    quote: str
    form: Literal["label", "row", "prose"] = "prose"


class _Section(NamedTuple):
    heading: str
    level: int
    own: list[Block]
    parts: list["_Section"]

    @property
    def all(self) -> list[Block]:
        return [*self.own, *(each for part in self.parts for each in part.all)]


class _Field(NamedTuple):
    """`name` is a key of `_LABELS`, or empty for what has no label."""

    name: str
    said: list[tuple[str, Block]]


def _outline(text: str) -> _Section:
    opened = [_Section("", 0, [], [])]
    for block in blocks.parse(text):
        if block.kind == "heading" and not block.quoted:
            while opened[-1].level >= max(block.level, 1):
                opened.pop()
            opened.append(
                _Section(_NUMBER.sub("", plain(block.text)).rstrip(":"), max(block.level, 1), [], [])
            )
            opened[-2].parts.append(opened[-1])
        elif block.is_prose and plain(block.text) and block.box is None:
            opened[-1].own.append(block)
    return opened[0]


def _label(words: str) -> str:
    return next((name for name, pattern in _LABELS.items() if re.fullmatch(pattern, words, re.I)), "")


def _fields(own: Sequence[Block], parts: Sequence[_Section] = ()) -> list[_Field]:
    """A label takes the list or, if it stands alone, the paragraph that follows it."""
    found, owner = [_Field("", [])], None
    for block in (each for each in own if each.kind != "row"):
        words = plain(block.text)
        labelled = _LABELLED.fullmatch(words)
        if labelled and (name := _label(labelled[1])) and not (owner and block.level > owner.level):
            found.append(_Field(name, [(labelled[2], block)] if labelled[2] else []))
            owner = block
            continue
        is_listed = owner and (block.level > owner.level or (block.kind, owner.kind) == ("item", "text"))
        if owner and not is_listed and found[-1].said:
            found.append(_Field("", []))
            owner = None
        found[-1].said.append((words, block))
    for part in parts:
        if (name := _label(part.heading)) and (inner := _fields(part.own)):
            found += [inner[0]._replace(name=name), *inner[1:]]
    return [each for each in found if each.said]


def _options(field: _Field) -> list[str]:
    top = min(block.level for _, block in field.said)
    listed = (words for words, block in field.said if block.level == top and not words.endswith(":"))
    return [each for each in listed if not _PICKED.search(each) and not _UNSETTLED.search(each)]


def _decision(topic: str, fields: Sequence[_Field]) -> Iterator[Decision]:
    """A heading of a few words only names the topic, so the first sentence is added to it."""
    stating = [each for each in fields if each.name == "chosen"] or [
        each for each in fields if each.name != "rejected"
    ]
    if not stating or _UNSETTLED.search(stating[0].said[0][0]):
        return
    words, block = stating[0].said[0]
    first = sentences(words)[0].rstrip(":.")
    is_enough = stating[0].name != "chosen" and (len(topic.split()) > 4 or stating[0].name == "why")
    is_lead_in = sentences(words)[0].endswith(":")
    listed = [said for said, each in stating[0].said[1:] if each.kind == "item"]
    if is_lead_in and listed:
        first += f": {'; '.join(listed[:3])}"
    elif is_lead_in and not is_enough and not any(each.name for each in fields):
        return  # it only introduces code
    elif not topic and len(blocks.words(first)) < 5:
        more = [*sentences(words)[1:], *(said for said, _ in stating[0].said[1:])]
        first += f": {sentences(more[0])[0].rstrip(':.')}" if more else ""
    title = topic if topic and is_enough else f"{topic}{' ' if topic.endswith('?') else ': '}{first}"
    told = [stating[0], *(each for each in fields if each.name == "why" and each is not stating[0])]
    yield Decision(
        title.removeprefix(": "),
        [("Why: " * (each.name == "why")) + " ".join(said for said, _ in each.said[:8]) for each in told],
        [option for each in fields if each.name == "rejected" for option in _options(each)],
        " ".join(sentences(block.text)[:2]),
        "row" if block.kind == "row" else "label" if stating[0].name == "chosen" else "prose",
    )


def _of_table(rows: Sequence[Block]) -> Iterator[Decision]:
    """Where there is a Choice column, the Decision column names the topic."""
    names = [plain(each).lower() for each in blocks.cells(rows[0])] if rows else []
    kinds = [_label(each) for each in names]
    if "chosen" not in kinds:
        return
    chosen = max(at for at, kind in enumerate(kinds) if kind == "chosen")
    for row in rows[1:]:
        cells = [plain(each) for each in blocks.cells(row)]
        if len(cells) == len(names) and cells[chosen] and cells[chosen].lower() != names[chosen]:
            topic = next((each for each in reversed(cells[:chosen]) if re.search(r"[^\W\d]{3}", each)), "")
            fields = [
                _Field(kind, [(cell, row)])
                for at, (kind, cell) in enumerate(zip(kinds, cells, strict=True))
                if cell and kind and (kind != "chosen" or at == chosen)
            ]
            yield from _decision(topic, fields)


def _entries(own: Sequence[Block]) -> list[list[Block]]:
    """The paragraphs that open in bold or else the outer items, each with what follows it."""
    prose = [each for each in own if each.kind != "row"]
    bold = [each for each in prose if each.kind == "text" and not each.level and each.text.startswith("**")]
    items = [each for each in prose if each.kind == "item" and not each.level]
    for heads in (bold, items, prose[:1]):
        if lines := {each.line for each in heads if not _label(plain(each.text).partition(":")[0])}:
            starts = [at for at, each in enumerate(prose) if each.line in lines]
            return [prose[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return []


def _of_list(section: _Section) -> Iterator[Decision]:
    yield from _of_table([each for each in section.own if each.kind == "row"])
    is_lead_in = section.parts or any(each.kind == "row" for each in section.own)
    for entry in _entries(section.own):
        if not (is_lead_in and entry[0].kind == "text" and not entry[0].text.startswith("**")):
            found = _decision("", _fields(entry))
            yield from (each._replace(title=_topic(each.title)) for each in found)


def _topic(heading: str) -> str:
    named = _ONE.fullmatch(heading)
    return named[1] if named else _NUMBER.sub("", heading)


def _turned_down(section: _Section) -> Iterator[Decision]:
    groups = [(_topic(part.heading), part.all) for part in section.parts]
    for name, own in groups or [("", entry) for entry in _entries(section.own)]:
        if not _PICKED.search(name or plain(own[0].text)):
            for each in _decision(name, [_Field("", [(plain(one.text), one) for one in own])] if own else []):
                title = re.sub(r"(?i)^(?:alternative|option|approach) \w+[:.] *", "", name or each.title)
                yield each._replace(title=f"Rejected: {title}", rejected=[title])


def _answers(section: _Section) -> Iterator[Decision]:
    for block in section.all:
        if (found := _ANSWER.fullmatch(plain(block.text))) and not _UNSETTLED.search(found[2]):
            yield Decision(f"{found[1]} {sentences(found[2])[0]}", [found[1], found[2]], [], block.text)


def _within(section: _Section, *, is_listed: bool = False) -> Iterator[Decision]:
    heading, fields = section.heading, _fields(section.own, section.parts)
    starts = [at for at, each in enumerate(fields) if each.name == "chosen"]
    is_list = bool(_LIST.fullmatch(heading))
    is_one = is_listed or bool(_ONE.fullmatch(heading) or _WHY_NOT.fullmatch(heading))
    if heading.lower() == "clarifications":
        yield from _answers(section)
        return
    if _label(heading) == "rejected":
        yield from _turned_down(section)
        return
    if starts:
        topic = "" if is_list or section.level < 2 else _topic(heading)
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield from _decision(topic, fields[start:end])
    elif is_list:
        yield from _of_list(section)
    elif is_one:
        yield from _decision(_topic(heading), fields)
    for part in section.parts:
        if not ((starts or is_one) and _label(part.heading)):
            yield from _within(part, is_listed=is_list and not _label(part.heading))


def read(text: str) -> list[Decision]:
    """A table that follows decisions which were set out in full only sums them up."""
    found: dict[str, Decision] = {}
    in_full = 0
    for each in _within(_outline(text)) if _ANY.search(text) else ():
        in_full += each.form == "label"
        if len(blocks.words(each.title)) > 2 and not (each.form == "row" and in_full > 1):
            found.setdefault(each.title, each)
    return list(found.values())[:MOST]
