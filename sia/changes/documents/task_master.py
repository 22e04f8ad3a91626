"""Task Master's `tasks.json`: its tasks, under a tag or not, and what they say apart from their progress."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator

from sia.base import jsonc
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.lazy_pattern import lazy_pattern
from sia.changes.documents.declared import Declared

DEFAULT_TAG = "master"

_OPENS = lazy_pattern(r"\ufeff?\s*\{(?![{%#])")
_HAS_TASKS = lazy_pattern(r"""\btasks["']?\s*:\s*\[""")
_NOTES = ("description", "details", "testStrategy", "acceptanceCriteria")
# What `task-master update-subtask` appends as the work goes on.
_JOURNAL = lazy_pattern(r"(?s)<info added on [^<>]{0,80}>.*?(?:</info added on [^<>]{0,80}>|\Z)")
_MOST_DEPTH = 8


def _refusal(problem: str, line: int) -> Refusal:
    fix = "Correct that line, or restore the file from git."
    return Refusal.of("plan-malformed", f"The list of tasks {problem}.", fix, line=line)


def parsed(text: str) -> jsonc.Node:
    try:
        return jsonc.parse(text.replace("\ufeff", " ", 1) if text.startswith("\ufeff") else text)
    except json.JSONDecodeError as fault:
        problem = (
            f"is not valid JSON at line {fault.lineno}, column {fault.colno}: {fault.msg.removesuffix(' at')}"
        )
        raise _refusal(problem, fault.lineno) from None
    except (RecursionError, ValueError):
        raise _refusal("is nested too deeply, or has too long a number, to be read", 1) from None


def _field(node: jsonc.Node, name: str) -> jsonc.Node | None:
    return next((child for child in reversed(node.children) if child.key == name), None)


def _task_list(node: jsonc.Node) -> jsonc.Node | None:
    found = _field(node, "tasks")
    if not found or not isinstance(found.value, list):
        return None
    is_titled = any(isinstance(each, dict) and "title" in each for each in found.value)
    return found if is_titled or not found.value else None


def _tags(text: str) -> dict[str, jsonc.Node]:
    """The tasks of each tag, the default first. Empty for any other document. Raises `Refusal` for broken JSON."""
    if not _OPENS.match(text) or not _HAS_TASKS.search(text):
        return {}
    top = parsed(text)
    if untagged := _task_list(top):
        return {DEFAULT_TAG: untagged}
    found = {child.key: listed for child in top.children if child.key and (listed := _task_list(child))}
    return dict(sorted(found.items(), key=lambda each: (not each[1].children, each[0] != DEFAULT_TAG)))


def spans(text: str) -> dict[str, list[int]]:
    """Where each tag's list starts and ends."""
    return {tag: [node.start, node.end] for tag, node in _tags(text).items()}


def filled_tags(text: str) -> list[str]:
    return [tag for tag, node in _tags(text).items() if node.children]


def _strings(value: object) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    # JSON can spell half of a surrogate pair, which no file or terminal takes.
    return [str(each).encode(errors="replace").decode() for each in listed if each not in (None, "")]


def _dependency(given: str, parent: str, siblings: set[str]) -> str:
    """In a subtask, a bare number is a sibling's if there is one, and else a task's."""
    return f"{parent}.{given}" if parent and given in siblings else given


class _Reader:
    def __init__(self, text: str) -> None:
        self._starts = [0, *(each.end() for each in re.finditer("\n", text))]

    def _line(self, node: jsonc.Node) -> int:
        return bisect_right(self._starts, node.start)

    def _texts(self, task: jsonc.Node, *names: str) -> list[tuple[int, str]]:
        fields = (field for field in task.children if field.key in names)
        return [(self._line(field), text) for field in fields for text in _strings(field.value)]

    def _own_id(self, task: jsonc.Node, place: int) -> str:
        if not isinstance(task.value, dict) or not isinstance(task.value.get("title"), str):
            line = self._line(task)
            raise _refusal(f"has an entry at line {line} that is not a task with a title", line)
        return next(iter(_strings(task.value.get("id"))), str(place))

    def tasks(self, listed: jsonc.Node, parent: str = "", depth: int = 0) -> Iterator[Declared]:
        names = [self._own_id(task, place) for place, task in enumerate(listed.children, 1)]
        siblings = set(names)
        for name, task in zip(names, listed.children, strict=True):
            id = f"{parent}.{name}" if parent and not name.startswith(f"{parent}.") else name
            status = str(task.value.get("status")).lower()
            notes = [(line, _JOURNAL.sub("", text).strip()) for line, text in self._texts(task, *_NOTES)]
            yield Declared(
                id,
                self._line(task),
                " ".join(_strings(task.value["title"])),
                [note for note in notes if note[1]],
                [_dependency(each, parent, siblings) for each in _strings(task.value.get("dependencies"))],
                _strings(task.value.get("files")),
                self._texts(task, "requirements"),
                depth=depth,
                done=status in ("done", "completed"),
                cancelled=status == "cancelled",
            )
            parts = _field(task, "subtasks")
            if parts and parts.value:
                if not isinstance(parts.value, list) or depth == _MOST_DEPTH:
                    line = self._line(parts)
                    raise _refusal(f"has subtasks at line {line} that are not a plain list of tasks", line)
                yield from self.tasks(parts, id, depth + 1)


def read(text: str) -> list[Declared] | None:
    """The tasks of the default tag. None for any other document."""
    found = _tags(text)
    return list(_Reader(text).tasks(next(iter(found.values())))) if found else None


def fingerprint(tasks: list[Declared]) -> str:
    said = [
        [
            each.id,
            each.title,
            each.depends,
            each.files,
            sorted(t for _, t in (*each.notes, *each.requirements)),
        ]
        for each in tasks
    ]
    return digest(json.dumps(said))
