"""Two versions of a file by symbol: which differ, how that is reported, and the later one with a symbol put back."""

import difflib
import re
from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.code import roles
from sia.code.extraction import extract
from sia.code.facts import Facts, Symbol
from sia.code.languages import Languages
from sia.dispatch.undo.step_log import Step
from sia.store import images
from sia.store.store import Store

Status = Literal["added", "changed", "removed"]
_MOST_BYTES = 2_000_000


Edit = tuple[str, str | None, str | None]
_KINDS = {images.PLAIN: "a plain file", images.EXECUTABLE: "executable", images.LINK: "a link"}
_MOST_LINES = 20_000


def is_text(data: bytes) -> bool:
    return b"\0" not in data[:8_000]


def lines_of(data: bytes) -> list[str]:
    """Split as the parser counts them, and so that joining them gives the same bytes."""
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="surrogateescape"))


class Version:
    def __init__(self, languages: Languages, path: str, data: bytes) -> None:
        self.languages, self.path, self.lines = languages, path, lines_of(data)
        language = languages.of(path, "".join(self.lines[:1]))
        is_read = len(data) <= _MOST_BYTES and is_text(data)
        self.facts = extract(language, "".join(self.lines)) if language and is_read else Facts()
        # Overloads, and a property's getter and setter, share a name.
        self.named: dict[str, list[Symbol]] = {}
        for symbol in self.facts.symbols:
            self.named.setdefault(symbol.qualified, []).append(symbol)

    def text(self, name: str) -> list[list[str]]:
        return [self.lines[each.line - 1 : each.end_line] for each in self.named.get(name, [])]

    def own_texts(self) -> dict[str, list[str]]:
        """Each symbol's lines, less those of the symbols within it and the blank ones between them."""
        owners = {
            number: each.qualified
            for each in self.facts.symbols
            for number in range(each.line - 1, min(each.end_line, len(self.lines)))
        }
        found: dict[str, list[str]] = {name: [] for name in self.named}
        for number, name in sorted(owners.items()):
            found[name] += filter(None, [self.lines[number].rstrip()])
        return found

    def gap_above(self, symbol: Symbol) -> int:
        """Where the blank lines above it begin."""
        start = symbol.line - 1
        while start and not self.lines[start - 1].strip():
            start -= 1
        return start

    def gap_below(self, symbol: Symbol) -> int:
        end = symbol.end_line
        while end < len(self.lines) and not self.lines[end].strip():
            end += 1
        return end


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def differences(before: Version, after: Version) -> dict[str, Status]:
    """What lies within an added or removed symbol is not listed apart."""
    old, new = before.own_texts(), after.own_texts()
    found: dict[str, Status] = {
        name: "added" if name not in old else "removed" if name not in new else "changed"
        for name in {**new, **old}
        if old.get(name) != new.get(name)
    }
    return {
        name: status for name, status in found.items() if found.get(_parent(name), "changed") == "changed"
    }


def _return(before: Version, after: Version, symbol: Symbol) -> tuple[int, list[str]]:
    """Where a removed symbol goes, and its lines: beside a neighbour that is still there, if one is."""
    kin = [
        each
        for each in before.facts.symbols
        if _parent(each.qualified) == _parent(symbol.qualified) and each.qualified in after.named
    ]
    if above := [each for each in kin if each.end_line < symbol.line]:
        return after.named[above[-1].qualified][-1].end_line, before.lines[
            before.gap_above(symbol) : symbol.end_line
        ]
    if kin:
        return after.named[kin[0].qualified][0].line - 1, before.lines[
            symbol.line - 1 : before.gap_below(symbol)
        ]
    start = before.gap_above(symbol)
    blocks = difflib.SequenceMatcher(None, before.lines[:start], after.lines).get_matching_blocks()[:-1]
    return blocks[-1].b + blocks[-1].size if blocks else 0, before.lines[start : symbol.end_line]


def _splices(before: Version, after: Version, name: str) -> list[tuple[int, int, list[str]]]:
    old, new = before.named.get(name, []), after.named.get(name, [])
    found = [(each.line - 1, each.end_line, text) for each, text in zip(new, before.text(name), strict=False)]
    for each in new[len(old) :]:
        start = after.gap_above(each)
        is_first = start == each.line - 1 or not start
        found.append((start, after.gap_below(each) if is_first else each.end_line, []))
    for each in old[len(new) :]:
        place, text = _return(before, after, each)
        found.append((place, place, text))
    return sorted(found, key=lambda splice: splice[:2])


def put_back(before: Version, after: Version, name: str) -> bytes:
    """`after`, with this symbol as it was `before`. The result is parsed again, to see that nothing else moved."""
    lines: list[str] = []
    at = 0
    for start, end, text in _splices(before, after, name):
        lines, at = [*lines, *after.lines[at:start], *text], max(at, end)
    lines += after.lines[at:]
    newline = "\r\n" if "".join(lines[:1]).endswith("\r\n") else "\n"
    ended = [line if line.endswith("\n") else line + newline for line in lines[:-1]]
    data = "".join([*ended, *lines[-1:]]).encode(errors="surrogateescape")
    made = Version(after.languages, after.path, data)
    others = [each for each in differences(after, made) if not f"{each}.".startswith(f"{name}.")]
    is_broken = made.facts.has_errors and not (before.facts.has_errors or after.facts.has_errors)
    if others or is_broken or len(made.text(name)) != len(before.text(name)):
        message = (
            f"{name} cannot be put back in {after.path} apart from the code around it. Nothing was changed."
        )
        raise Refusal.of("undo-conflict", message, "Undo the symbol that holds it, or the file.", after.path)
    return data


class SymbolEdit(TypedDict):
    name: str
    status: Status


class FileEdit(TypedDict):
    """`patch` is for reading: secrets are masked in it."""

    path: str
    status: Status
    symbols: list[SymbolEdit]
    patch: NotRequired[str]


def versions(store: Store, edit: Edit) -> tuple[Version, Version]:
    languages = Languages(store.root, store.config.get("languages"))
    sides = edit[1:]
    before, after = (
        images.content(store, each) if each and each[0] != images.LINK else b"" for each in sides
    )
    return Version(languages, edit[0], before), Version(languages, edit[0], after)


def _patch(store: Store, edit: Edit) -> str:
    path, before, after = edit
    heading = (
        f"Was {_KINDS[before[0]]}, now {_KINDS[after[0]]}.\n"
        if before and after and before[0] != after[0]
        else ""
    )
    old, new = (images.content(store, each) if each else b"" for each in (before, after))
    if roles.reason_to_skip(path) == "secret":
        return f"{heading}Not shown, since it may hold secrets.\n"
    if not (is_text(old) and is_text(new)) or (old + new).count(b"\n") > _MOST_LINES:
        return f"{heading}Binary or very long: {len(old)} bytes, then {len(new)}.\n"
    # A secret is known by what surrounds it, so whole files are masked and then compared.
    sides = (lines_of(redact(each.decode(errors="replace")).encode()) for each in (old, new))
    names = (f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null")
    lines = difflib.unified_diff(next(sides), next(sides), *names)
    return heading + "".join(line.rstrip("\r\n") + "\n" for line in lines)


def _status(is_old: bool, is_new: bool) -> Status:
    return "added" if not is_old else "changed" if is_new else "removed"


def file_edit(store: Store, edits: Sequence[Edit], *, with_patch: bool) -> FileEdit:
    """`edits` are all of one file, oldest first."""
    first: dict[str, Status] = {}
    last: dict[str, Status] = {}
    try:
        for edit in edits:
            found = differences(*versions(store, edit))
            first, last = found | first, last | found
    except Refusal:
        pass  # one lost image must not hide the list of every step
    shown: FileEdit = {
        "path": edits[0][0],
        "status": _status(edits[0][1] is not None, edits[-1][2] is not None),
        "symbols": [
            {"name": name, "status": _status(first[name] != "added", status != "removed")}
            for name, status in last.items()
        ],
    }
    if with_patch:
        shown["patch"] = "".join(_patch(store, edit) for edit in edits)
    return shown


def file_edits(store: Store, step: Step, *, with_patch: bool) -> list[FileEdit]:
    return [file_edit(store, step.files[path], with_patch=with_patch) for path in sorted(step.files)]
