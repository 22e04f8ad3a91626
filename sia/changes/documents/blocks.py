"""Markdown as a flat list of blocks, and the plain text and words of each, in any script.

A CommonMark parser would misread the nested fences that real plans hold, and takes many seconds on the
largest documents. The readers need only this much structure.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from sia.base.errors import Refusal
from sia.base.fences import fenced
from sia.base.hashes import digest
from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents import gsd, ids, task_master
from sia.changes.documents.declared import Declared
from sia.changes.documents.fingerprint import progress_lines, split, untick, without_done_marks

MAX_LINES = 100_000
MAX_LINE_LENGTH = 200_000
MAX_DEPTH = 64

Kind = Literal["heading", "item", "text", "row", "code", "meta"]

# With a terminal's colour codes, and the marks of direction that would hide a bullet.
_INVISIBLE = lazy_pattern(
    "[\u200b\u200e\u200f\u2060\ufeff\u00ad\u2800\u3164]|\x1b\\[[0-9;]{0,30}m|(?m:^)[\u202a-\u202e\u2066-\u2069]+"
)
_IMAGE_DATA = lazy_pattern(r"(?<=;base64,)[\w+/=]+")
_COMMENT_OR_CODE = lazy_pattern(r"`[^`]{1,500}`|<!--")
_HEADING = lazy_pattern(r"(#{1,6})(?:\s+|$|(?=[^\x00-\x7f]))")
_MARK = "[xX~/✓✔✅☑√ｘＸ-]"
_BOX = lazy_pattern(
    rf"(?:\\?[\[［]\s{{0,3}}(?:({_MARK})\ufe0f?\s{{0,3}})?\\?[\]］](?![(\[]|:)|\[([ xX])\](?=\[\w+\] |: ?T-?\d))"
    r"(?P<star>\\?\*(?=\s))?\s*"
)
_ITEM = lazy_pattern(r"(?:[-*+•]|(\d{1,9})[.)])(?:\s+|$)")
_CODED = lazy_pattern(r"(?:N?FR|REQ|CR|R|T)-?\d")
_TIGHT_ITEM = lazy_pattern(r"(?:[-*+•–—−－・·◦]|(\d{1,9})[.)])\s*")
_RULE = lazy_pattern(r"[-=*_|:\s]+")
_KEY = lazy_pattern(r"[\w\"' -]+:(?:\s|$)|#")
# A line that starts with a label or an id is a statement of its own, even with no blank line above it.
_STARTS_AFRESH = lazy_pattern(
    r"\*\*[^*]{1,60}(?::\*\*|\*\* ?:)|[*_]{0,2}[A-Z][\w./-]{0,24}(?: [\w-]{1,16}){0,3}[*_]{0,2}:(?:[\s*]|$)"
    r"|[^\x00-\x7f]{1,12}[:：]|\*\*(?:N?FR|CR|R)-?\d+[a-z]?\*\*|(?:N?FR|CR|R)-?\d+[a-z]?(?: [-–—(A-Z]|：)"
)


@dataclass(slots=True)
class Block:
    """A heading, paragraph, list item, table row, or one line of code or front matter."""

    kind: Kind
    line: int
    text: str
    level: int = 0
    """A heading's level, or the number of list items around the block."""
    number: str | None = None
    box: str | None = None
    starred: bool = False
    quoted: bool = False
    progress: bool = False
    headings: tuple[str, ...] = ()
    """The headings above the block, outermost first."""
    declared: Declared | None = None
    lists_file: bool = False

    @property
    def ticked(self) -> bool:
        return self.box in ("x", "X")

    @property
    def is_checkpoint(self) -> bool:
        return bool(self.declared and self.declared.is_checkpoint)

    @property
    def is_prose(self) -> bool:
        return self.kind not in ("code", "meta")


def parse(text: str) -> list[Block]:
    _check_line_count(text)
    if (tasks := task_master.read(text)) is not None:
        return [block for task in tasks for block in _declared(task, keeps_lines=False)]
    lines = _lines(text)
    if plan := gsd.read(lines):
        own = (block for task in plan[1] for block in _declared(task, keeps_lines=True))
        # What quotes a task stops at the next block, and a line with only a tag is none.
        shared = {task.line for task in plan[1]}
        ends = (Block("meta", task.end_line + 1, "") for task in plan[1] if task.end_line not in shared)
        return sorted(
            [*ends, *markdown(plan[0], _front_matter_end(plan[0])), *own], key=lambda block: block.line
        )
    return markdown(lines, _front_matter_end(lines))


def _lines(text: str) -> list[str]:
    lines = split(_IMAGE_DATA.sub("", _INVISIBLE.sub("", text)))
    _check_line_lengths(lines)
    return lines


def _declared(task: Declared, *, keeps_lines: bool) -> Iterator[Block]:
    """A task's fields as an item with text under it. A box in them is a criterion, which nobody ticks."""
    yield Block("item", task.line, task.title, task.depth, declared=task)
    for file in task.files:
        path, bracket, note = file.replace("`", "").partition(" (")
        text = f"{'Modify' if task.changes else 'Files'}: `{path}`{bracket}{note}"
        yield Block("text", task.line, text, task.depth + 1, lists_file=True)
    for line, note in task.notes:
        for block in markdown(_lines(note)):
            at = line + (block.line - 1) * keeps_lines
            kind: Kind = "text" if block.kind == "heading" else block.kind
            level = block.level if kind == block.kind else 0
            yield Block(kind, at, block.text, task.depth + 1 + level, quoted=block.quoted)


def markdown(lines: list[str], start: int = 0) -> list[Block]:
    """The lines before `start` are front matter."""
    fences = fenced(lines)
    progress = progress_lines(lines)
    outline = _Outline([Block("meta", at + 1, lines[at].strip()) for at in range(1, start - 1)])
    last_close = max((at for at, line in enumerate(lines) if "-->" in line), default=-1)
    code_end, commented = -1, False
    for at in range(start, len(lines)):
        if at < code_end:
            outline.add_code(lines[at], at + 1, at in progress)
        elif at in fences and not commented:
            code_end = fences[at]
            outline.open_fence(lines[at])
        elif at > code_end:
            line, commented = _uncommented(lines[at], commented, at < last_close)
            outline.add(line, at + 1, at in progress)
    return outline.finish()


def _check_line_count(text: str) -> None:
    if text.count("\n") > MAX_LINES:
        message = f"The document has more than {MAX_LINES:,} lines."
        raise Refusal.of("document-too-long", message, "Split it, or move logs and data out of it.")


def _check_line_lengths(lines: list[str]) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            message = f"Line {number} has more than {MAX_LINE_LENGTH:,} characters."
            raise Refusal.of("document-too-long", message, "Move the data to its own file.", line=number)


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        message = f"Lists or quotes are nested more than {MAX_DEPTH} deep at line {line}."
        raise Refusal.of("document-too-deep", message, "Flatten the nesting.", line=line)


def _front_matter_end(lines: list[str]) -> int:
    if lines[0] not in ("---", "+++") or lines[0] not in lines[1:]:
        return 0
    end = lines.index(lines[0], 1)
    body = [line for line in lines[1:end] if line]
    if lines[0] == "+++" or not body:
        return end + 1
    is_yaml = not body[0].startswith("#") and all(line[0] in " \t-]" or _KEY.match(line) for line in body)
    return end + 1 if is_yaml else 0


def _uncommented(line: str, commented: bool, closes_later: bool) -> tuple[str, bool]:
    """The line without HTML comments, and whether one is still open at its end."""
    if not commented and "<!--" not in line:
        return line, False
    kept: list[str] = []
    at = 0
    while True:
        if commented:
            end = line.find("-->", at)
            if end < 0:
                return "".join(kept), True
            at, commented = end + 3, False
        found = _COMMENT_OR_CODE.search(line, at)
        if not found:
            return "".join(kept) + line[at:], False
        commented = found[0] == "<!--"
        if commented and not closes_later and line[: found.start()].strip() and "-->" not in line[at:]:
            return "".join(kept) + line[at:], False
        kept.append(line[at : found.start() if commented else found.end()])
        at = found.end()


class _Outline:
    """Collects blocks line by line, tracking the open headings, list items and paragraph."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.indents: list[int] = []
        self.under_box = False
        self.levels: list[int] = []
        self.headings: tuple[str, ...] = ()
        self.wrapped: list[str] = []

    def finish(self) -> list[Block]:
        self._close_paragraph()
        return self.blocks

    def open_fence(self, line: str) -> None:
        self._close_paragraph()
        self._leave_items(len(line) - len(line.lstrip()))

    def add_code(self, line: str, number: int, progress: bool) -> None:
        if line:
            self._append(Block("code", number, line.strip(), len(self.indents), progress=progress))

    def add(self, line: str, number: int, progress: bool) -> None:
        line = line.expandtabs(4).rstrip()
        text = line.lstrip()
        indent = len(line) - len(text)
        quoted = text.startswith(">")
        if quoted:
            text = text.lstrip("> ")
            _check_depth(line.count(">", 0, len(line) - len(text)), number)
        block = Block("text", number, text, quoted=quoted, progress=progress)
        if not text or (len(text) > 2 and _RULE.fullmatch(text)):
            self._close_paragraph(underline=text)
        elif heading := _HEADING.match(text):
            self._close_paragraph()
            block.text = text[heading.end() :].rstrip("#").strip()
            self._open_heading(block, len(heading[1]))
            self.blocks.append(block)
        elif item := _ITEM.match(text) or _BOX.match(text) or _tight_item(text):
            self._add_item(block, item, indent)
        elif self._continues(block):
            self.wrapped.append(text)
        else:
            self._close_paragraph()
            self._leave_items(indent)
            block.kind, block.level = "row" if text.startswith("|") else "text", len(self.indents)
            self._append(block)

    def _add_item(self, block: Block, marker: re.Match[str], indent: int) -> None:
        self._close_paragraph()
        if marker.re.pattern != _BOX.pattern:
            block.number, block.text = marker[1], block.text[marker.end() :]
        _take_box(block)
        if indent == 1:
            # One space is a slip, except before a detail of the task above.
            indent = 2 if self.under_box and self.indents and not block.box else 0
        outer = [each for each in self.indents if each >= indent - 1]
        self._leave_items(indent - 1)
        block.kind, block.level = "item", len(self.indents)
        if not block.level:
            self.under_box = bool(block.box)
        # An item that is one space further in than its siblings holds what they would hold.
        self.indents.append(min([indent, *outer]))
        _check_depth(len(self.indents), block.line)
        self._append(block)

    def _append(self, block: Block) -> None:
        block.headings = self.headings
        self.blocks.append(block)
        self.wrapped = [block.text] if block.kind in ("text", "item") else []

    def _continues(self, block: Block) -> bool:
        if not self.wrapped or block.text.startswith("|") or _STARTS_AFRESH.match(block.text):
            return False
        if _STARTS_AFRESH.match(ids.respelled_opening(block.text)):
            return False
        return (self.blocks[-1].quoted, self.blocks[-1].progress) == (block.quoted, block.progress)

    def _leave_items(self, indent: int) -> None:
        while self.indents and self.indents[-1] >= indent:
            self.indents.pop()

    def _close_paragraph(self, underline: str = "") -> None:
        if len(self.wrapped) > 1:
            self.blocks[-1].text = "\n".join(self.wrapped)
        elif self.wrapped and set(underline) in ({"="}, {"-"}) and _could_be_title(self.blocks[-1]):
            self._open_heading(self.blocks[-1], 1 if "=" in underline else 2)
        self.wrapped = []

    def _open_heading(self, block: Block, level: int) -> None:
        block.kind, block.level = "heading", level
        _take_box(block)
        if not block.quoted:
            self.indents = []
            self.levels = [above for above in self.levels if above < level]
            block.headings = self.headings[: len(self.levels)]
            self.levels.append(level)
            self.headings = (*block.headings, block.text[:200])


def _tight_item(text: str) -> re.Match[str] | None:
    """Before a box or an id, a bullet needs no space, and may be a dash that an editor has restyled."""
    bullet = _TIGHT_ITEM.match(text)
    if not bullet:
        return None
    rest = text[bullet.end() :]
    is_coded = bullet[0] != "*" and _CODED.match(ids.respelled_opening(rest.removeprefix("**")))
    return bullet if is_coded or _BOX.match(rest) else None


def _take_box(block: Block) -> None:
    if box := _BOX.match(block.text):
        mark = box[1] or box[2] or " "
        block.box = mark if mark in " X~/-" else "x"
        block.starred, block.text = bool(box["star"]), block.text[box.end() :]


def _could_be_title(block: Block) -> bool:
    return block.kind == "text" and len(block.text) < 80 and not block.text.endswith((".", "。"))


def end_of(blocks: list[Block], start: int) -> int:
    """The index just past everything that belongs to a heading, item or paragraph."""
    head = blocks[start]
    for at in range(start + 1, len(blocks)):
        block = blocks[at]
        if block.kind == "heading" and not block.quoted:
            if head.kind != "heading" or block.level <= head.level:
                return at
        elif head.kind != "heading" and block.level <= head.level:
            is_listed = head.kind == "text" and block.kind in ("item", "code") and block.level == head.level
            if not is_listed:
                return at
    return len(blocks)


def cells(row: Block) -> list[str]:
    return [cell.strip() for cell in row.text.strip("|").split("|")]


MAX_SUMMARY = 300

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = lazy_pattern(rf"[{_UNSPACED}]{{1,2}}|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_CODE = lazy_pattern(r"(`[^`]{1,500}`)")
_EMPHASIS = lazy_pattern(
    r"(?<![\w*/])(\*|__?)(?=[^\s*_])((?:[^*_]|(?<=\S)[*_]|[*_](?=\s)){1,300}?)(?<=\S)\1(?![\w*/]|\.\w)"
)


def plain(text: str) -> str:
    """One line, without emphasis. Code spans stay as written."""
    text = " ".join(text.split())
    if "*" not in text and "_" not in text:
        return text
    parts = _CODE.split(text)
    spans = iter(parts[1::2])
    prose = "\0".join(part.replace("\0", "") for part in parts[::2])
    prose = _EMPHASIS.sub(r"\2", re.sub(r"(?<!/)\*\*(?!/)", "", prose))
    return re.sub("\0", lambda _: next(spans), prose).strip()


def without_code(text: str, filler: str = " ") -> str:
    return _CODE.sub(filler, text) if "`" in text else text


def words(text: str) -> list[str]:
    """Lower-case words. In scripts written without spaces, two characters count as one."""
    return _WORD.findall(text.lower())


def summary(text: str) -> str:
    return text if len(text) <= MAX_SUMMARY else text[: MAX_SUMMARY - 3].rstrip() + "..."


def wording_hash(texts: Iterable[str]) -> str:
    """A hash that wrapping, emphasis, ticks and done marks do not change."""
    settled = "".join(without_done_marks(plain(untick(text))) for text in texts)
    return digest("".join(settled.replace("`", "").split()), 12)
