"""The formats of specs: which blocks define requirements."""

import re
from collections import Counter
from dataclasses import dataclass

from sia.base.lazy_pattern import lazy_pattern
from sia.base.sentences import sentences
from sia.changes.change_types import Requirement
from sia.changes.documents import ids, other_schemes, spec_sections
from sia.changes.documents.blocks import Block, cells, end_of, plain, summary, wording_hash, words
from sia.changes.documents.fingerprint import without_done_marks
from sia.changes.documents.ids import key, slug

_LEAD = r"(?:\d+(?:\.\d+)*\.? )?[^\w\"'“(~]{0,6}"
_NUMBER = r"\d{1,6}[a-z]?(?:\.\d{1,3}){0,3}(?![A-Za-z\d_])"
_CODED = lazy_pattern(rf"{_LEAD}((?:N?FR[-‑_ ]?|(?:CR|R)[-‑]?){_NUMBER})[`\]]?")
_OTHER = lazy_pattern(rf"{_LEAD}((?:REQ|N?FR)[-_]?(?:[A-Z][A-Z\d]{{0,11}}?-?)?{_NUMBER})[`\]]?")
_NUMBERED = lazy_pattern(rf"{_LEAD}(?i:requirement|要件|需求|요구사항) ?#?({_NUMBER})")


# The ids that open a requirement, the first that matches winning. Group 1 is the id. Beside each is a letter that
# every such id has, so that most lines of ASCII are passed over unparsed.
_FORMATS = {_CODED: "R", _NUMBERED: "R", _OTHER: "R"}
_LETTERS = frozenset(_FORMATS.values())

_NAMED = lazy_pattern(r"(?i)requirement ?[:：]")
_SEPARATOR = lazy_pattern(r" ?(?:[(\[][^)\]]{1,60}[)\]] ?)?(?:[:：|]|[-–—.)](?: |$))+ ?")
_MORE_IDS = lazy_pattern(r" ?(?:[,/&+–~-]|and|or|to|through|\.\.+) ?(?:N?FR|CR|R)-?\d|[-–/]\d|['’]s")
_REMOVED = lazy_pattern(r"(?i)\W*re(?:mov|nam)ed requirements")
_RECAP = lazy_pattern(
    r"(?i)coverage|traceab|mapping|\bmap\b|matrix|verification|validation|test|accept|covered"
)
_RISKS = lazy_pattern(r"(?i)(?!.*requirement).*\b(?:risks?|research|references)\b")
_STATEMENT_COLUMN = lazy_pattern(r"(?i)requirement|description|statement|要件|需求|描述|説明")


@dataclass(slots=True)
class Definition:
    """A place that defines a requirement. `body` is what follows its first block."""

    id: str
    index: int
    block: Block
    statement: str
    body: list[Block]
    standard: bool = True
    marked: bool = True
    """Set off by a colon, bold or a heading, which a passing mention is not."""

    @property
    def has_written_id(self) -> bool:
        return not self.id.startswith("REQ-") or self.id[4:] in self.block.text

    @property
    def is_recap(self) -> bool:
        heading = self.block.headings[-1] if len(self.block.headings) > 1 else ""
        return self.block.progress or self.block.kind == "row" or bool(_RECAP.search(heading))


def definitions(blocks: list[Block]) -> list[list[Definition]]:
    """Each requirement's definitions, in document order. More than one means a repeated id."""
    found = _candidates(blocks)
    if any(one.standard for one in found):
        found = [one for one in found if one.standard]
    usual = _grouped(blocks, found, set())
    starts = {one.index for group in usual for one in group}
    others = _grouped(blocks, _in_other_schemes(blocks, usual), starts)
    return sorted([*usual, *others], key=lambda group: group[0].index)


def _in_other_schemes(blocks: list[Block], usual: list[list[Definition]]) -> list[Definition]:
    """They take nothing from the usual ones, whose hashes are in the logs of accepted specs."""
    sections = spec_sections.sections(blocks)
    found = other_schemes.coded(blocks, sections, placed=True)
    if usual:
        found = _beside(found, [one for group in usual for one in group], sections)
    elif not found:
        # Under a title alone, an id says more than a sentence does.
        is_placed = "requirements" in sections
        unnumbered, coded = (
            other_schemes.unnumbered(blocks, sections),
            other_schemes.coded(blocks, sections, placed=False),
        )
        found = (unnumbered or coded) if is_placed else (coded or unnumbered)
    return [Definition(one.id, one.place, one.block, one.statement, [], marked=one.marked) for one in found]


def _beside(
    found: list[other_schemes.Stated], usual: list[Definition], sections: list[spec_sections.Section]
) -> list[other_schemes.Stated]:
    """One odd id in a list of the usual ones is more likely a slip than a scheme."""
    held = {block.line for one in usual for block in (one.block, *one.body)}
    known, lists = {key(one.id.partition(".")[0]) for one in usual}, {one.block.headings for one in usual}
    found = [
        one for one in found if one.block.line not in held and key(one.id.partition(".")[0]) not in known
    ]
    # In `FR-OO2` the letters stand for zeros.
    found = [
        one for one in found if sections[one.place] == "requirements" and not re.search(r"-O+\d", one.id)
    ]
    sizes = Counter(ids.series(one.id) for one in found)
    return [
        one
        for one in found
        if sizes[ids.series(one.id)] > 1 or one.block.box or one.block.headings not in lists
    ]


def _grouped(blocks: list[Block], found: list[Definition], stops: set[int]) -> list[list[Definition]]:
    keys = {key(one.id) for one in found}
    found = [one for one in found if "." not in one.id or key(one.id.partition(".")[0]) not in keys]
    groups: dict[str, list[Definition]] = {}
    for one in found:
        groups.setdefault(key(one.id), []).append(one)
    chosen = sorted(map(_without_mentions, groups.values()), key=lambda group: group[0].index)
    starts = sorted((one for group in chosen for one in group), key=lambda one: one.index)
    stops = stops | {one.index for one in starts}
    for one in starts:
        one.body = _body(blocks, one.index, stops)
    return chosen


def requirement(group: list[Definition]) -> Requirement:
    first = group[0]
    texts = [text for one in group for text in (one.statement, *(block.text for block in one.body))]
    return {"id": first.id, "text": _text(first), "line": first.block.line, "hash": wording_hash(texts)}


def is_removed(block: Block) -> bool:
    return any(map(_REMOVED.match, block.headings))


def _candidates(blocks: list[Block]) -> list[Definition]:
    found = []
    states_requirements = False
    for index, block in enumerate(blocks):
        if block.kind == "row" and (not index or blocks[index - 1].kind != "row"):
            states_requirements = any(map(_STATEMENT_COLUMN.search, cells(block)[1:]))
        if not block.is_prose or block.quoted or (block.kind == "row" and not states_requirements):
            continue
        one = _definition(block, index)
        if one and not is_removed(block):
            found.append(one)
    return found


def _opening_id(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.match(text) for form in _FORMATS)), None)


def _definition(block: Block, index: int) -> Definition | None:
    if _LETTERS.isdisjoint(block.text[:40].upper()) and block.text.isascii():
        return None
    text = plain(block.text)
    if block.kind == "heading" and (named := _NAMED.match(text)):
        name = without_done_marks(text[named.end() :]).strip()
        return Definition(slug(name) or "unnamed", index, block, name, [])
    match = _opening_id(text) or _opening_id(text := ids.respelled_opening(text))
    if not match or _MORE_IDS.match(text, match.end()):
        return None
    separator = _SEPARATOR.match(text, match.end())
    marked = bool(separator) or block.kind == "heading" or block.text.startswith(("**", "__", "[", "`"))
    if not _is_plausible(match, block, marked):
        return None
    statement = text[match.end() :].lstrip(" :：|.)–—").removeprefix("- ").rstrip(" |")
    standard = (
        block.kind == "heading"
        if match.re.pattern == _NUMBERED.pattern
        else match.re.pattern != _OTHER.pattern
    )
    return Definition(match[1], index, block, statement, [], standard, marked)


def _is_plausible(match: re.Match[str], block: Block, marked: bool) -> bool:
    """`R2` also names a product, a risk or a research note."""
    if match.re.pattern == _NUMBERED.pattern:
        return marked
    if not re.match(r"C?R-?\d", match[1]):
        return True
    if len(block.headings) > 1 and _RISKS.match(block.headings[-1]):
        return False
    in_section = bool(block.headings) and "requirement" in block.headings[-1].lower()
    return marked or (in_section and block.kind == "item") or bool(re.match(r"C?R[-0]", match[1]))


def _without_mentions(group: list[Definition]) -> list[Definition]:
    stated = [one for one in group if not one.is_recap] or group[:1]
    return [one for one in stated if one.marked] or stated[:1]


def _body(blocks: list[Block], start: int, stops: set[int]) -> list[Block]:
    stop = next((at for at in range(start + 1, len(blocks)) if at in stops), len(blocks))
    span = blocks[start:stop]
    return [block for block in span[1 : end_of(span, 0)] if not block.progress]


def _text(one: Definition) -> str:
    statement = without_done_marks(one.statement).strip()
    if one.block.kind != "heading" and words(statement):
        return summary(statement)
    first = next((plain(block.text) for block in one.body if block.kind in ("text", "item")), "")
    return summary(": ".join(filter(None, [statement, *sentences(first)[:1]])))
