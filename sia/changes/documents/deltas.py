"""OpenSpec's deltas: what a change's spec removes or renames. One that it modifies is stated again in full."""

import re
from typing import NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents.blocks import Block, parse, plain
from sia.changes.documents.ids import slug

_SECTION = lazy_pattern(r"(?i)\W*(removed|renamed) requirements")
_NAMED = lazy_pattern(r"(?i)[#\s`]*requirement ?[:：]\s*([^`]+)")
_END = lazy_pattern(r"(?i)\b(FROM|TO) ?: ?[#\s`]*requirement ?[:：] ?(.+?)`?(?= TO ?:|$)")
_REASON = lazy_pattern(r"(?i)reason ?[:：] ?(.+)")


class Delta(NamedTuple):
    """`title` is the new name of one that is renamed."""

    id: str
    reason: str = ""
    title: str | None = None


def _section(block: Block) -> str | None:
    return next((found[1].lower() for each in block.headings if (found := _SECTION.match(each))), None)


def read(content: str) -> list[Delta]:
    if not re.search(r"(?i)re(?:mov|nam)ed requirements", content):
        return []
    found: list[Delta] = []
    was: str | None = None
    for block in (each for each in parse(content) if each.is_prose and not each.quoted):
        section, text = _section(block), plain(block.text)
        if section == "removed" and (named := _NAMED.match(text)):
            found.append(Delta(slug(named[1])))
        elif section == "removed" and found and not found[-1].reason and (reason := _REASON.match(text)):
            found[-1] = found[-1]._replace(reason=reason[1])
        for end, name in _END.findall(text) if section == "renamed" else ():
            if end.upper() == "TO" and was:
                found.append(Delta(was, title=name.strip()))
            was = slug(name) if end.upper() == "FROM" else None
    return found
