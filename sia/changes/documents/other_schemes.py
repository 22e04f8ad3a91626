"""Requirements with ids of the writer's own scheme, or with none. Their place in the document says what they are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise
from typing import NamedTuple

from sia.base.hashes import digest
from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents import ids, spec_sections
from sia.changes.documents.blocks import Block, cells, end_of, plain, wording_hash, words
from sia.changes.documents.spec_sections import Section

_OPENING = lazy_pattern(
    rf"(?:\d+(?:\.\d+)*\.? )?[^\w\"'“(~]{{0,6}}(?P<id>{ids.CODE})(?![A-Za-z\d_]|-\w|['’]s)[`\]/】]?"
)
_SEPARATOR = lazy_pattern(r" ?(?:[(\[（][^)\]）]{1,60}[)\]）] ?)?(?:[:：|、]|[-–—.)](?: |$))+ ?")
_ANOTHER = r" ?(?:[,/&+–~-]|and|or|to|through|\.\.+) ?"
_INTRODUCES = lazy_pattern(
    r"[:：]$|RFC.?2119|following requirements|folgenden Anforderungen|siguientes requisitos"
)
_CORE = lazy_pattern(r"(?i)[\W\d]*core features\W*")
_CAPABILITY, _FEATURE = lazy_pattern("Capability:"), lazy_pattern("Feature:")
_NUMBER = lazy_pattern(r"^\d+(?:[.)]|(?:\.\d+)+\.?) ")
_SENTENCE_ENDS = (".", "。", "!", "！", ";", "；")
_LEAST_TICKET = 1000
_LEAST_DERIVED, _DERIVED_IDS = 100_000, 900_000


class Stated(NamedTuple):
    """`block` is one line of the paragraph at `place`, when that has a statement on each line."""

    id: str
    place: int
    block: Block
    statement: str
    marked: bool = True


class _Coded(NamedTuple):
    stated: Stated
    prefix: str
    digits: str
    section: Section


def _line(block: Block, offset: int, text: str) -> Block:
    return replace(block, line=block.line + offset, text=text)


def _pieces(block: Block) -> list[Block]:
    """A paragraph that opens with an id is cut before each line that opens with one of its series."""
    lines = block.text.split("\n")
    if block.kind != "text" or len(lines) == 1:
        return [block]
    found = [_OPENING.match(plain(line)) for line in lines]
    starts = [
        at
        for at, each in enumerate(found)
        if not at or (each and found[0] and ids.series(each["id"]) == ids.series(found[0]["id"]))
    ]
    ends = [*starts[1:], len(lines)]
    return [_line(block, at, "\n".join(lines[at:end])) for at, end in zip(starts, ends, strict=True)]


def _coded(block: Block, place: int, section: Section) -> _Coded | None:
    text = plain(block.text)
    found = _OPENING.match(text)
    if not found:
        return None
    if re.match(rf"{_ANOTHER}{re.escape(found['prefix'] + found['gap'])}\d", text[found.end() :]):
        return None
    is_bold = block.text.startswith(("**", "__"))
    is_claimed = bool(block.box) and is_bold and section == "requirements"
    if ids.names_something_else(found["id"], is_listed=is_claimed) or (
        block.box and not is_bold and section == "unknown"
    ):
        return None
    is_set_off = block.kind == "heading" or is_bold or block.text.startswith(("[", "`", "【", "/"))
    statement = text[found.end() :].lstrip(" :：|、.)–—").removeprefix("- ").rstrip(" |")
    stated = Stated(
        found["id"], place, block, statement, is_set_off or bool(_SEPARATOR.match(text, found.end()))
    )
    return _Coded(stated, found["prefix"], found["digits"], section)


def _usable(blocks: list[Block], sections: list[Section]) -> Iterator[tuple[int, Block, int | None]]:
    """Each block that may state a requirement. For a row, also the column that holds its statement."""
    column = None
    for place, block in enumerate(blocks):
        if block.kind == "row" and (not place or blocks[place - 1].kind != "row"):
            named = (at for at, cell in enumerate(cells(block)) if spec_sections.names_statements(cell))
            column = max(named, default=None)
        elif block.is_prose and not (
            block.quoted or block.progress or sections[place] in ("other", "excluded")
        ):
            yield place, block, column if block.kind == "row" else None


def _is_scheme(series: list[_Coded], *, is_placed: bool) -> bool:
    """Requirements are counted from the start, or with leading zeros. Tickets and standards are not."""
    first = series[0]
    numbers = sorted({int(each.digits) for each in series})
    is_padded = any(each.digits[0] == "0" and len(each.digits) > 1 for each in series)
    is_run = len({each.stated.id for each in series}) > 1 and numbers[0] < _LEAST_TICKET
    is_marked = any(each.stated.marked for each in series)
    if first.prefix in ids.REQUIREMENT_PREFIXES:
        return is_marked or is_padded or is_run
    is_joined = "-" in first.stated.id
    if is_placed:
        is_near = numbers[0] < 10 or any(b - a <= 10 for a, b in pairwise(numbers))
        return is_padded or (is_run and is_near) or (is_marked and numbers[0] < (100 if is_joined else 2))
    is_counted = is_padded or (is_joined and is_run and numbers[0] == 1)
    return is_marked and is_counted and (len(first.prefix) > 1 or is_run)


def _is_placed(one: _Coded) -> bool:
    return one.section == "requirements" or one.prefix in ids.REQUIREMENT_PREFIXES


def coded(blocks: list[Block], sections: list[Section], *, placed: bool) -> list[Stated]:
    """Those under a heading for requirements or, if not `placed`, under headings that say nothing either way."""
    series: dict[str, list[_Coded]] = defaultdict(list)
    for place, block, column in _usable(blocks, sections):
        if block.kind == "row" and not column and sections[place] != "requirements":
            continue
        for piece in _pieces(block):
            if (one := _coded(piece, place, sections[place])) and _is_placed(one) == placed:
                series[one.prefix].append(one)
    found = [one.stated for each in series.values() if _is_scheme(each, is_placed=placed) for one in each]
    return sorted(found, key=lambda one: (one.place, one.block.line))


def _sentences(block: Block) -> list[Block]:
    """Lines that are each a whole demand are separate statements, even with no blank line between them."""
    lines = block.text.split("\n")
    is_listed = all(map(spec_sections.is_demand, lines)) and (
        all(line.endswith(_SENTENCE_ENDS) for line in lines) or not any(line[0].islower() for line in lines)
    )
    return [_line(block, at, line) for at, line in enumerate(lines)] if is_listed else [block]


def _written(group: list[tuple[int, Block, int | None]]) -> Iterator[Stated]:
    for place, block, column in group:
        text = plain(block.text)
        if block.kind == "item":
            yield Stated("", place, block, text)
        elif column is not None and column < len(cells(block)):
            yield Stated("", place, block, plain(cells(block)[column]))
        elif block.kind == "text" and not spec_sections.is_label(block) and not _INTRODUCES.search(text):
            yield from (Stated("", place, line, plain(line.text)) for line in _sentences(block))


def _statements(found: list[Stated], sections: list[Section], *, has_parts: bool) -> Iterator[Stated]:
    """Of what stands under one heading. Prose around a list, or ahead of the first demand, only explains."""
    demands = [spec_sections.is_demand(one.statement) for one in found]
    is_prose = not has_parts and all(one.block.kind == "text" for one in found)
    first = demands.index(True) if any(demands) else 0
    for at, one in enumerate(found):
        is_stated = one.block.kind != "text" or (is_prose and at >= first)
        if demands[at] or (is_stated and sections[one.place] == "requirements"):
            yield one


def unnumbered(blocks: list[Block], sections: list[Section]) -> list[Stated]:
    """An id is made from the words, so that it does not depend on what stands above."""
    groups: dict[tuple[str, ...], list[tuple[int, Block, int | None]]] = defaultdict(list)
    for place, block, column in _usable(blocks, sections):
        if sections[place] != "unknown" and block.kind != "heading" and not block.level:
            groups[block.headings].append((place, block, column))
    outer = {headings[:depth] for headings in groups for depth in range(len(headings))}
    found = [
        one
        for headings, group in groups.items()
        for one in _statements(list(_written(group)), sections, has_parts=headings in outer)
        if (
            len(words(one.statement)) > 1
            and one.statement.lower().strip(".") not in ("n/a", "not applicable")
        )
        or (one.block.kind == "item" and end_of(blocks, one.place) > one.place + 1)
    ]
    held = {one.place for one in found}
    return _with_ids([*found, *(one for one in _features(blocks, sections) if one.place not in held)])


def _features(blocks: list[Block], sections: list[Section]) -> list[Stated]:
    """Task Master's two PRD templates have `Core Features`, or a heading `Feature: name` for each."""
    usable = [
        (place, block) for place, block, _ in _usable(blocks, sections) if sections[place] != "requirements"
    ]
    core = [(place, block) for place, block in usable if _CORE.fullmatch("".join(block.headings[-1:]))]
    if core and core[0][1].text.startswith("[") and "]" not in core[0][1].text:
        return []  # the template's own prompt, which runs on over a list
    found = (
        [(place, block) for place, block in usable if block.kind == "heading" and _FEATURE.match(block.text)]
        if any(_CAPABILITY.match(block.text) for _, block in usable if block.kind == "heading")
        else [(place, block) for place, block in core if block.kind == "heading"]
        or [(place, block) for place, block in core if block.kind == "item" and not block.level]
    )
    # A heading's own number moves when another is put above it.
    return [Stated("", at, block, _NUMBER.sub("", plain(block.text))) for at, block in found]


def _with_ids(found: list[Stated]) -> list[Stated]:
    hashes = [wording_hash([one.statement]) for one in found]
    numbers: dict[str, int] = {}
    taken: set[int] = set()
    for each in sorted(set(hashes)):
        tries = (_LEAST_DERIVED + int(digest(f"{each} {turn}", 12), 16) % _DERIVED_IDS for turn in count())
        numbers[each] = next(number for number in tries if number not in taken)
        taken.add(numbers[each])
    named = (one._replace(id=f"REQ-{numbers[each]}") for one, each in zip(found, hashes, strict=True))
    return sorted(named, key=lambda one: (one.place, one.block.line))
