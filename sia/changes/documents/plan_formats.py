"""The formats of plans: which blocks are the tasks. The first format written here that finds any applies."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents import ids
from sia.changes.documents.blocks import Block, cells, end_of, plain
from sia.changes.documents.ids import task_key

_NUMBER = r"\d{1,6}[a-z]?(?:\.\d{1,4}[a-z]?){0,8}"
_END = r"(?![A-Za-z\d_])[`\]]?(?:[ :：.)|–—]|- )*"
_LEAD = r"[^\w\"'(]{0,6}"
_TASK = lazy_pattern(rf"(?i){_LEAD}(?:task|任务|タスク) ?#?((?:[A-Z]-?)?{_NUMBER}){_END}")
_STEP = lazy_pattern(rf"(?i){_LEAD}step ({_NUMBER}){_END}")
_CODE = lazy_pattern(rf"{_LEAD}((?:T|TASK)-?{_NUMBER}){_END}")
_DOTTED = lazy_pattern(rf"(\d{{1,4}}(?:\.\d{{1,4}}[a-z]?){{1,8}}|\d{{1,4}}[a-z]?(?=[.):](?!\d))){_END}")
_STORY_TASKS = lazy_pattern(r"(?i)\W*tasks ?(?:/|&|and) ?sub-?tasks")
_TASK_SECTION = lazy_pattern(
    r"(?i)[\W\d]*(?:(?:implementation|work) )?(?:tasks|steps(?! to)|plan|to.?do)\b|.*implementation plan"
)


@dataclass(slots=True)
class Entry:
    """A task as written: its first block, and the blocks under it that are not another task's."""

    index: int
    block: Block
    id: str | None
    title: str
    body: list[Block] = field(default_factory=list)
    enclosing: "Entry | None" = None


_Visible = list[tuple[int, Block]]
_Format = Callable[[list[Block], _Visible], list[Entry]]
_FORMATS: list[_Format] = []


def plan_format(find: _Format) -> _Format:
    """Add a format: a function from all blocks, and those that may be tasks, to the tasks that it finds."""
    _FORMATS.append(find)
    return find


def entries(blocks: list[Block]) -> list[Entry]:
    visible = [(at, b) for at, b in enumerate(blocks) if b.is_prose and not b.quoted and not b.progress]
    for find in _FORMATS:
        if found := find(blocks, visible):
            _attach_bodies(blocks, found)
            return found
    return []


def _entry(index: int, block: Block, *patterns: re.Pattern[str]) -> Entry:
    text = plain(block.text)
    matches = (pattern.match(each) for each in (text, ids.respelled_opening(text)) for pattern in patterns)
    match = next(filter(None, matches), None)
    return (
        Entry(index, block, match[1], match.string[match.end() :])
        if match
        else Entry(index, block, None, text)
    )


def _with_ids(found: list[Entry]) -> list[Entry]:
    return [entry for entry in found if entry.id]


@plan_format
def _declared(_: list[Block], visible: _Visible) -> list[Entry]:
    return [
        Entry(at, block, block.declared.id or None, plain(block.text))
        for at, block in visible
        if block.declared
    ]


@plan_format
def _task_headings(_: list[Block], visible: _Visible) -> list[Entry]:
    return _with_ids([_entry(at, block, _TASK) for at, block in visible if block.kind == "heading"])


def _box(index: int, block: Block) -> Entry:
    entry = _entry(index, block, _CODE, _TASK, _DOTTED)
    if not entry.id and not block.level:
        entry.id = block.number
    return entry


@plan_format
def _story_boxes(blocks: list[Block], visible: _Visible) -> list[Entry]:
    start = next((at for at, b in visible if b.kind == "heading" and _STORY_TASKS.match(b.text)), None)
    if start is None:
        return []
    end = end_of(blocks, start)
    return [_box(at, block) for at, block in visible if start < at < end and block.box and not block.level]


@plan_format
def _boxes(blocks: list[Block], visible: _Visible) -> list[Entry]:
    found = [_box(at, block) for at, block in visible if block.box]
    tasks = [entry for entry in found if entry.id or not entry.block.level or entry.block.kind == "heading"]
    # Boxes that are all nested under plain bullets are still the only work there is to tick.
    top = min((entry.block.level for entry in found), default=0)
    tasks = tasks or [entry for entry in found if entry.block.level == top]
    return _with_strays(blocks, visible, tasks) if tasks else []


def _with_strays(blocks: list[Block], visible: _Visible, tasks: list[Entry]) -> list[Entry]:
    """Add each box that is no task's step, and each item that has a new task id and lacks only its box."""
    starts = {entry.index: entry for entry in tasks}
    known = {task_key(entry.id) for entry in tasks if entry.id}
    is_coded = any(name.startswith("t-") for name in known)
    found, held_to = [], 0
    for at, block in visible:
        entry = starts.get(at)
        if not entry and block.box and at >= held_to:
            entry = _box(at, block)
        elif not entry and is_coded and block.kind == "item" and not block.level:
            coded = _entry(at, block, _CODE)
            entry = coded if coded.id and task_key(coded.id) not in known else None
        if entry:
            found.append(entry)
            known.add(task_key(entry.id or ""))
            held_to = held_to if at < held_to else end_of(blocks, at)
    return found


@plan_format
def _coded_lines(_: list[Block], visible: _Visible) -> list[Entry]:
    found = _with_ids([_entry(at, block, _CODE, _TASK) for at, block in visible])
    for kind in ("heading", "item", "text", "row"):
        if same := [entry for entry in found if entry.block.kind == kind]:
            return [_from_row(entry) for entry in same] if kind == "row" else same
    return []


def _from_row(entry: Entry) -> Entry:
    entry.title = " | ".join(map(plain, cells(entry.block)[1:]))
    return entry


@plan_format
def _step_headings(_: list[Block], visible: _Visible) -> list[Entry]:
    return _with_ids([_entry(at, block, _STEP) for at, block in visible if block.kind == "heading"])


@plan_format
def _numbered_items(_: list[Block], visible: _Visible) -> list[Entry]:
    return [
        Entry(at, block, block.number, plain(block.text))
        for at, block in visible
        if block.number and not block.level and block.headings and _TASK_SECTION.match(block.headings[-1])
    ]


def _attach_bodies(blocks: list[Block], found: list[Entry]) -> None:
    starts = {entry.index: entry for entry in found}
    around: list[Entry] = []
    for at in range(found[0].index, len(blocks)):
        block = blocks[at]
        while around and not _holds(around[-1].block, block, at in starts):
            around.pop()
        if at in starts:
            starts[at].enclosing = around[-1] if around else None
            around.append(starts[at])
        elif around and not block.progress:
            around[-1].body.append(block)


def _holds(head: Block, block: Block, is_task: bool) -> bool:
    if block.kind == "heading" and not block.quoted:
        return head.kind == "heading" and block.level > head.level
    if head.kind == "text":
        return not is_task
    return head.kind == "heading" or block.level > head.level
