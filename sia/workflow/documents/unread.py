"""Lines that look like a requirement, a task or a range and were not read as one, so that none is lost in silence."""

import re
from collections.abc import Iterator

from sia.base.findings import error, warning
from sia.base.shapes import Finding
from sia.base.text import shorten
from sia.workflow.documents import ids, spelling
from sia.workflow.documents.blocks import Block
from sia.workflow.documents.citations import MAX_RANGE, cited_tasks, wide_ranges
from sia.workflow.documents.layouts import Entry
from sia.workflow.documents.requirements import Definition, is_removed
from sia.workflow.documents.wording import plain

_LEAD = r"(?:\d+[.)] ?)?[^\w\"'“(~]{0,6}(?:\[.{0,3}\] ?)?"
# The letters O, l and I are slips for digits.
_REQUIREMENT = re.compile(
    rf"{_LEAD}((?i:n?fr|req)(?:[-_]?[A-Z]{{1,12}}[-_]?(?=\d)|\W{{0,3}}(?<!\. ))[OolI]{{0,2}}\d[\dO]*[a-z]?)(?!\w)"
)
_TASK = re.compile(rf"{_LEAD}((?:T|TASK)-?[O0][\dO]+[a-z]?|(?<=\] )T-?\d+|(?<=\])T-?\d+|Task \d+(?=:))(?!\w)")
_BOX = re.compile(
    r"(?:[-*+] ?)?(?:☐|\[(?:[\W_]{1,3}|[ovOV])\] |\([ xX]\)|\{[ xX]\}|\[[ xX]? (?!\])|[ xX]?\] )"
)


def _lines(blocks: list[Block]) -> Iterator[tuple[Block, int, str]]:
    for block in blocks:
        if block.is_prose and not block.quoted and not block.progress:
            for at, line in enumerate(block.text.split("\n")):
                yield block, block.line + at, spelling.opening(plain(line[:300]))


def requirements(blocks: list[Block], defined: list[list[Definition]], path: str) -> Iterator[Finding]:
    known = ids.by_key(group[0].id for group in defined)
    for block, number, line in _lines(blocks):
        found = _REQUIREMENT.match(line)
        if not found or is_removed(block) or ids.resolve(found[1], known):
            continue
        # A wrapped sentence may happen to break before a mention of another spec's requirement.
        if number == block.line or line[found.end() :].lstrip().startswith((":", "：")):
            known[ids.key(found[1])] = found[1]
            message = f'"{shorten(line, 60)}" looks like a requirement, and was not read as one.'
            fix = (
                "Start its line with one id in the style of the others, as in `- FR-002: ...`, or reword it."
            )
            yield warning("line-unread", message, fix, path, number)


def tasks(blocks: list[Block], found: list[Entry], path: str) -> Iterator[Finding]:
    known = {ids.task_key(entry.id) for entry in found if entry.id}
    known |= {name.removeprefix("t-") for name in known}
    starts = {entry.block.line for entry in found}
    steps = {block.line for entry in found for block in entry.body if block.box}
    for block, number, line in _lines(blocks):
        if number in starts or number in steps:
            continue
        coded = _TASK.match(f"[ ] {line}" if block.box else line)
        is_boxed = _BOX.match(line) and (block.kind == "item" or line[0] in "-*+☐")
        if ids.task_key(coded[1]) not in known if coded else is_boxed:
            message = f'"{shorten(line, 60)}" looks like a task, and was not read as one.'
            fix = "Write it as the other tasks are written, as in `- [ ] T002 ...`, or reword it."
            yield warning("line-unread", message, fix, path, number)


def _texts(entry: Entry) -> Iterator[tuple[str, int]]:
    yield entry.title, entry.block.line
    yield from ((plain(block.text), block.line) for block in entry.body if block.is_prose)


def ranges(found: list[Entry], path: str) -> Iterator[Finding]:
    positions = {ids.task_key(entry.id or str(at + 1)): at for at, entry in enumerate(found)}
    for text, line in (each for entry in found for each in _texts(entry)):
        wide, last = list(wide_ranges(text)), None
        for name, ends_range in cited_tasks(text):
            at = positions.get(ids.task_key(name), positions.get(ids.task_key(f"T{name}")))
            if ends_range and last and at is not None and abs(at - last[1]) > MAX_RANGE:
                wide.append(f"{last[0]}–{name}")
            last = None if at is None else (name, at)
        if wide:
            message = f"The range {wide[0]} spans more than {MAX_RANGE}."
            yield error("range-too-wide", message, "Correct it, or write it as several ranges.", path, line)


def dependencies(found: list[Entry], path: str) -> Iterator[Finding]:
    """Only a range is held to this plan's tasks: one id alone may be a task of another file."""
    known = {ids.task_key(entry.id or str(at + 1)) for at, entry in enumerate(found)}
    for text, line in (each for entry in found for each in _texts(entry)):
        opens_here = False
        for name, ends_range in cited_tasks(text):
            is_here = not known.isdisjoint({ids.task_key(name), ids.task_key(f"T{name}")})
            if ends_range and opens_here != is_here:
                message = f"The range that ends at {name} has an end that is no task of this plan."
                yield warning("line-unread", message, "Correct the range.", path, line)
            opens_here = is_here
