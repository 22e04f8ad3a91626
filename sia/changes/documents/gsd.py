"""GSD's documents: plans of `<task>` blocks with front matter, and the table that traces requirements to phases."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from sia.base.fences import code_lines
from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents.declared import Declared

_LITERAL = lazy_pattern(r"`[^`\n]{1,500}`|<!--(?:(?!<!--).){0,5000}?-->", re.DOTALL)
_TAG = lazy_pattern(r"<(/?)([a-z][\w-]{0,40})(\s[^<>]{0,400})?>")
_NUMBERED = lazy_pattern(r"(?i)(?:task|任务|タスク) ?#?(\d{1,4}[a-z]?(?:\.\d{1,3})*)(?: ?[:：.)–—-]+ *| +|$)")
_TITLES = ("name", "title", "decision", "what-built", "action", "description")
_FILE = lazy_pattern(r"(?:[^,;\n(]|\([^()\n]*\))+")


class _Element(NamedTuple):
    name: str
    attributes: str
    start: int
    inside: int
    inside_end: int
    end: int

    def attribute(self, name: str) -> str:
        found = re.search(rf"""\s{name}\s*=\s*(["'])(.*?)\1""", self.attributes)
        return found[2] if found else ""


def _spaces(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def listed(lines: list[str], *keys: str) -> list[tuple[int, str]]:
    """A list of ids in the front matter, each with its line. GSD's own reader takes what YAML would refuse."""
    found: list[tuple[int, str]] = []
    is_open = False
    for number, line in enumerate(lines[1 : lines.index("---", 1)] if _has_front(lines) else [], 2):
        if line[:1].isalpha():
            key, _, line = line.partition(":")
            is_open = key.strip() in keys
        if is_open:
            value = re.sub(r"\([^()]*\)", "", line.partition(" #")[0])
            values = (each.strip("\"'[]- \t") for each in value.split(","))
            found += [(number, each) for each in values if each and each[0] != "#"]
    return found


def _has_front(lines: list[str]) -> bool:
    return lines[0] == "---" and "---" in lines[1:]


class _Plan:
    def __init__(self, lines: list[str]) -> None:
        self.lines, self.text = lines, "\n".join(lines)
        self._starts = [0, *(each.end() for each in re.finditer("\n", self.text))]
        code = code_lines(lines)
        prose = "\n".join(_spaces(line) if at in code else line for at, line in enumerate(lines))
        self._tags = list(_TAG.finditer(_LITERAL.sub(lambda found: _spaces(found[0]), prose)))
        self._places = [tag.start() for tag in self._tags]
        self._closed = {tag[2] for tag in self._tags if tag[1]}

    def line(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def _tags_in(self, start: int, end: int) -> list[re.Match[str]]:
        return self._tags[bisect_right(self._places, start - 1) : bisect_right(self._places, end - 1)]

    def blocks(self, name: str) -> Iterator[_Element]:
        """Those that open a line. One that is never closed ends at the next, so that no task is lost."""
        edges = [
            tag
            for tag in self._tags
            if (tag[1] and tag[2] in (name, "tasks")) or (tag[2] == name and self._opens_line(tag.start()))
        ]
        for tag, after in zip(edges, [*edges[1:], None], strict=False):
            if not tag[1]:
                inside_end = after.start() if after else len(self.text)
                end = after.end() if after and after[1] else inside_end
                yield _Element(name, tag[3] or "", tag.start(), tag.end(), inside_end, end)

    def _opens_line(self, position: int) -> bool:
        return self.text[self._starts[self.line(position) - 1] : position].rstrip()[-1:] in ("", ">")

    def fields(self, block: _Element) -> dict[str, _Element]:
        tags = self._tags_in(block.inside, block.inside_end)
        closed = {tag[2] for tag in tags if tag[1]}
        found: dict[str, _Element] = {}
        opened = None
        for tag in tags:
            if not opened and not tag[1] and tag[2] in closed:
                opened = tag
            elif opened and tag[1] and tag[2] == opened[2]:
                field = _Element(tag[2], "", opened.start(), opened.end(), tag.start(), tag.end())
                found.setdefault(tag[2], field)
                opened = None
        return found

    def without_tags(self, start: int, end: int) -> str:
        """A word in angle brackets that nothing closes is text, and perhaps a slot."""
        kept = []
        for tag in self._tags_in(start, end):
            if tag[2] in self._closed:
                kept += [self.text[start : tag.start()], "\n" * tag[0].count("\n") or " "]
                start = tag.end()
        return "".join([*kept, self.text[start:end]])

    def said(self, field: _Element) -> str:
        return self.without_tags(field.inside, field.inside_end).strip()

    def notes(self, block: _Element, left_out: list[_Element]) -> Iterator[tuple[int, str]]:
        edges = [edge for field in self.fields(block).values() for edge in (field.start, field.end)]
        skipped = {field.start for field in left_out}
        for start, end in zip([block.inside, *edges], [*edges, block.inside_end], strict=True):
            first, _, rest = self.without_tags(start, end).partition("\n")
            if (start not in skipped or start == end) and (first + rest).strip():
                yield self.line(start), f"{first.strip()}\n{textwrap.dedent(rest)}"


def _task(plan: _Plan, block: _Element) -> Declared:
    fields = plan.fields(block)
    named = next((fields[name] for name in _TITLES if name in fields), None)
    own = block.attribute("name") or block.attribute("title")
    title = own or plan.said(named or block).partition("\n")[0]
    numbered = _NUMBERED.match(title) if own or "name" in fields or "title" in fields else None
    is_checkpoint = block.attribute("type").startswith("checkpoint")
    files = _FILE.findall(plan.said(fields["files"])) if "files" in fields and not is_checkpoint else []
    shown = [fields[name] for name in ("name", "files") if name in fields]
    cited = [
        (plan.line(field.start), plan.said(field)) for name, field in fields.items() if name == "requirements"
    ]
    return Declared(
        numbered[1] if numbered else block.attribute("id"),
        plan.line(block.start),
        title[numbered.end() :] if numbered else title,
        list(plan.notes(block, shown)),
        [],
        [name for each in files if (name := each.strip().removeprefix("- ").strip())],
        cited or ([] if is_checkpoint else listed(plan.lines, "requirements")),
        changes=True,
        is_checkpoint=is_checkpoint,
        follows=True,
        end_line=plan.line(block.end),
        cites_in_prose=False,
    )


def read(lines: list[str]) -> tuple[list[str], list[Declared]] | None:
    """The lines that are left without tasks and tags, and the tasks. None for any other document."""
    is_tdd = [value for _, value in listed(lines, "type")] == ["tdd"]
    if not is_tdd and not any("<task" in line for line in lines):
        return None
    plan = _Plan(lines)
    found = list(plan.blocks("task")) or (list(plan.blocks("feature")) if is_tdd else [])
    # A template's `<task description>` is a slot.
    if not any(block.end > block.inside_end or plan.fields(block) for block in found):
        return None
    tasks: list[Declared] = []
    rest, at = [], 0
    for block in found:
        tasks.append(_task(plan, block))
        rest += [plan.without_tags(at, block.start), "\n" * plan.text.count("\n", block.start, block.end)]
        at = block.end
    rest.append(plan.without_tags(at, len(plan.text)))
    return [line.rstrip() for line in "".join(rest).split("\n")], tasks


def _traced(lines: list[str]) -> Iterator[tuple[int, list[str], int]]:
    """Each row of a table with the columns Requirement, Phase and Status: its index, cells and Status column."""
    status = 0
    for at, line in enumerate(lines):
        cells = line.split("|") if line.lstrip().startswith("|") else []
        names = [cell.strip("* ").lower() for cell in cells]
        if not cells:
            status = 0
        elif status and len(cells) > status and names[1].strip("-: "):
            yield at, cells, status
        elif "status" in names[3:] and names[2].startswith("phase") and names[1].startswith(("req", "id")):
            status = names.index("status")


def without_progress(lines: list[str]) -> list[str]:
    """Every traced requirement as it starts out. GSD rewrites its status as each plan is carried out."""
    settled = list(lines)
    for at, cells, status in _traced(lines):
        settled[at] = "|".join([*cells[:status], " Pending ", *cells[status + 1 :]])
    return settled


def phases(lines: list[str]) -> dict[str, list[str]]:
    """The phases that each requirement is traced to."""
    return {
        cells[1].strip("*` "): re.findall(r"(?i)(?:^|phases?|[,&+/]|and) *(\d+(?:\.\d+)?)", cells[2].strip())
        for _, cells, _ in _traced(lines)
    }
