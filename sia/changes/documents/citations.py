"""Everything that one task cites: this spec's requirements, ids of other schemes, and those of other specs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sia.base.lazy_pattern import lazy_pattern
from sia.changes.change_types import Mention
from sia.changes.documents import ids, other_specs
from sia.changes.documents.task_references import MAX_RANGE, Certainty, cited_requirements

_CODE = lazy_pattern(
    rf"(?<![A-Za-z\d_.-]){ids.CODE}"
    r"(?:(?:(?: ?(?:[-–—~]|\.{2,3}) ?| (?:to|through|bis|al?|à) )(?P=prefix)(?P=gap)|[–~]|\.\.)(?P<last>\d{1,6}))?"
    r"(?P<more>(?:/\d{1,6})*)(?![A-Za-z\d_]|[./-][a-z])"
)
_USUAL = ("FR", "NFR", "CR", "R")


@dataclass
class Cited:
    """`coded` are ids of any other scheme, and whether each is written out rather than inside a range."""

    usual: list[tuple[str, Certainty, int]] = field(default_factory=list)
    coded: list[tuple[str, bool, int]] = field(default_factory=list)
    elsewhere: list[Mention] = field(default_factory=list)

    def read(self, text: str, line: int) -> None:
        text, qualified = ids.split_qualified(ids.respelled(text))
        text, described = other_specs.split(text)
        self.usual += [(id, how, line) for id, how in cited_requirements(text)]
        self.coded += [(id, is_written, line) for id, is_written in _codes(text)]
        for name, cited in qualified:
            self.elsewhere += [{"id": f"{name}/{id}", "spec": ""} for id in _all_in(cited)]
        for name, cited in described:
            self.elsewhere += [{"id": id, "spec": name} for id in _all_in(cited)]

    def read_field(self, text: str, line: int) -> None:
        """A field for requirements holds nothing else, whatever their scheme."""
        listed = Cited()
        listed.read(f"Requirements: {text}", line)
        self.usual += [*listed.usual, *((id, "certain", line) for id, written, _ in listed.coded if written)]
        self.coded += listed.coded
        self.elsewhere += listed.elsewhere

    def requirements(self) -> list[str]:
        """Without the spec at hand, only its form tells `MEM-01` from a ticket."""
        coded = (id for id, _, _ in self.coded if _looks_like_one(id))
        return list({ids.key(id): id for id in (*(id for id, _, _ in self.usual), *coded)}.values())

    def mentions(self) -> list[Mention]:
        shown = set(self.requirements())
        rest = dict.fromkeys(id for id, _, _ in self.coded if id not in shown)
        own: list[Mention] = [{"id": id, "spec": ""} for id in rest]
        return [*own, *self.elsewhere]


def _looks_like_one(id: str) -> bool:
    found = re.fullmatch(ids.CODE, id)
    if not found or ids.names_something_else(id):
        return False
    is_padded = found["digits"][0] == "0" and len(found["digits"]) > 1 and len(found["prefix"]) > 1
    return is_padded or found["prefix"] in ids.REQUIREMENT_PREFIXES


def _all_in(cited: str) -> list[str]:
    usual = (id for id, _ in cited_requirements(f"Requirements: {cited}"))
    return list(dict.fromkeys([*usual, *(id for id, _ in _codes(cited))]))


def _codes(text: str) -> Iterator[tuple[str, bool]]:
    for found in _CODE.finditer(text):
        if found["prefix"] in _USUAL:
            continue
        prefix, first = found["prefix"] + found["gap"], found["digits"]
        yield prefix + first + found["tail"], True
        if found["last"] and "." not in found["tail"]:
            inside = range(int(first) + 1, int(found["last"]))
            if len(inside) <= MAX_RANGE:
                yield from ((f"{prefix}{number:0{len(first)}}", False) for number in inside)
            yield prefix + found["last"], True
        yield from ((prefix + other, True) for other in found["more"].split("/")[1:])
