"""Lines that look like a requirement, a task or a range and were not read as one, so that none is lost in silence."""

from collections import Counter
from collections.abc import Iterator

from sia.base.findings import error, warning
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import shorten
from sia.changes.documents import ids
from sia.changes.documents.blocks import Block, plain
from sia.changes.documents.plan_formats import Entry
from sia.changes.documents.spec_formats import Definition, is_removed
from sia.changes.documents.task_references import MAX_RANGE, cited_tasks, wide_ranges

_LEAD = r"(?:\d+[.)] ?)?[^\w\"'“(~]{0,6}(?:\[.{0,3}\] ?)?"
# The letters O, l and I are slips for digits.
_REQUIREMENT = lazy_pattern(
    rf"{_LEAD}((?i:n?fr|req)(?:[-_]?[A-Z]{{1,12}}[-_]?(?=\d)|\W{{0,3}}(?<!\. ))[OolI]{{0,2}}\d[\dO]*[a-z]?)(?!\w)"
)
_TASK = lazy_pattern(
    rf"{_LEAD}((?:T|TASK)-?[O0][\dO]+[a-z]?|(?<=\] )T-?\d+|(?<=\])T-?\d+|Task \d+(?=:))(?!\w)"
)
_BOX = lazy_pattern(
    r"(?:[-*+] ?)?(?:☐|\[(?:[\W_]{1,3}|[ovOV])\] |\([ xX]\)|\{[ xX]\}|\[[ xX]? (?!\])|[ xX]?\] )"
)
_ROUND_BOX = lazy_pattern(r"(?:[-*+] ?)?\([\W_xXoO]{0,3}\) ?(?i:t|task)[- ]?[\dO]*\d")
_LABEL = lazy_pattern(
    rf"{_LEAD}([A-Za-z]{{1,4}}?)(?:[-_–— ]([A-Za-z\d?]{{0,4}})|(\d{{1,4}}))[`\]]? ?(?:[:：]|[-–—] |(?<=\d\d\d) )"
)


def _lines(blocks: list[Block]) -> Iterator[tuple[Block, int, str]]:
    for block in blocks:
        if block.is_prose and not block.quoted and not block.progress:
            for at, line in enumerate(block.text.split("\n")):
                yield block, block.line + at, ids.respelled_opening(plain(line[:300]))


def _lists(blocks: list[Block]) -> Iterator[list[Block]]:
    """Each run of items, or of paragraphs, that stand side by side."""
    runs: dict[int, list[Block]] = {}
    for block in blocks:
        level = -1 if block.kind == "heading" else block.level
        for at in [
            at for at, run in runs.items() if at > level or (at == level and run[0].kind != block.kind)
        ]:
            yield runs.pop(at)
        if block.kind in ("item", "text") and not block.quoted and not block.progress:
            runs.setdefault(level, []).append(block)
    yield from runs.values()


def _label(block: Block) -> tuple[str, str] | None:
    found = _LABEL.match(plain(block.text[:300]))
    return (found[1].upper(), found[2] or found[3] or "") if found else None


def _is_one_slip(typed: str, meant: str) -> bool:
    ours, theirs = ({word[:at] + word[at + 1 :] for at in range(len(word))} for word in (typed, meant))
    is_replaced = any(
        typed[:at] + typed[at + 1 :] == meant[:at] + meant[at + 1 :] for at in range(len(typed))
    )
    return typed in theirs or meant in ours or is_replaced


def _mistyped(blocks: list[Block], defined: list[list[Definition]]) -> Iterator[int]:
    """The lines in a list of requirements whose label is a slip away from the id that belongs there."""
    read = {one.block.line for group in defined for one in group}
    known = ids.by_key(group[0].id for group in defined)
    for run in _lists(blocks):
        if read.isdisjoint(block.line for block in run):
            continue
        labels = {block.line: label for block in run if (label := _label(block))}
        prefixes = {prefix for line, (prefix, _) in labels.items() if line in read}
        counts = Counter(prefix for prefix, _ in labels.values())
        for line, (prefix, number) in labels.items():
            for meant in () if line in read else prefixes:
                if prefix == meant or not number.isdigit():
                    is_slip = prefix == meant and not ids.resolve(f"{meant}-{number}", known)
                else:
                    # `BR-002` may be a series of its own, so it must stand alone and fill the next place.
                    before, here = (ids.key(f"{meant}-{int(number) - back}") in known for back in (1, 0))
                    is_next = before and not here and counts[prefix] == 1
                    is_slip = sorted(prefix) == sorted(meant) or (is_next and _is_one_slip(prefix, meant))
                if is_slip:
                    yield line


def requirements(blocks: list[Block], defined: list[list[Definition]], path: str) -> Iterator[Finding]:
    known = ids.by_key(group[0].id for group in defined)
    mistyped = set(_mistyped(blocks, defined))
    for block, number, line in _lines(blocks):
        is_unread = number in mistyped
        found = _REQUIREMENT.match(line)
        if found and not is_removed(block) and not ids.resolve(found[1], known):
            # A wrapped sentence may happen to break before a mention of another spec's requirement.
            is_unread |= number == block.line or line[found.end() :].lstrip().startswith((":", "："))
            if is_unread:
                known[ids.key(found[1])] = found[1]
        if is_unread:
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
        is_boxed = is_boxed or bool(_ROUND_BOX.match(line))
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


def declared_dependencies(found: list[Entry], path: str) -> Iterator[Finding]:
    known = {ids.task_key(entry.id) for entry in found if entry.id}
    for entry in found:
        for name in entry.block.declared.depends if entry.block.declared else ():
            if ids.task_key(name) not in known:
                message = f"Task {entry.id} depends on {name}, which is no task of this plan."
                yield warning(
                    "line-unread", message, "Correct or remove the dependency.", path, entry.block.line
                )
