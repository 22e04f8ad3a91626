"""What another tool keeps beside a document, and which part of a shared document is a change's.

One `tasks.json` holds many of Task Master's tags, and one `REQUIREMENTS.md` all of GSD's phases. `FILE#PART` names one.
"""

from __future__ import annotations

import json
import os
import re

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.hashes import digest
from sia.base.text import try_read
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.changes.change_types import Document

_UNFINISHED = (
    r"(?im)^status: *\W?(?:blocked|halted|partial|fail|incomplete|in.progress|paused|checkpoint|pending)"
)


def current_tag(file: str) -> str | None:
    state = os.path.join(os.path.dirname(os.path.dirname(file)), "state.json")
    try:
        tag = json.loads(try_read(state) or "")["currentTag"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return tag if isinstance(tag, str) else None


def _no_such(path: str, what: str, has: list[str]) -> Refusal:
    if not has:
        return Refusal.of("unknown-part", f"{path} has no tags or phases.", "Name the whole file.", path)
    message = f"{path} has no {what}. It has {some(has, 8)}."
    return Refusal.of("unknown-part", message, f"Name one, as in `{path}#{has[0]}`.", path)


def _of_tag(content: str, tag: str, start: int, end: int) -> str:
    """Its tasks stay on their lines."""
    return (
        "{"
        + json.dumps(tag)
        + ': {"tasks":'
        + "\n" * content.count("\n", 0, start)
        + content[start:end]
        + "}}"
    )


def phase(number: str) -> str:
    return "phase-" + ids.task_key(number)


def _of_phase(document: Document, part: str, path: str) -> Document:
    """`part` lists phases, and any other requirements by their ids."""
    traced = {
        ids.key(name): list(map(phase, numbers)) for name, numbers in document.get("phases", {}).items()
    }
    names = {
        each["id"]: [each["id"], *traced.get(ids.key(each["id"]), ())] for each in document["requirements"]
    }
    chosen: set[str] = set()
    for wanted in part.split(","):
        found = {id for id, known in names.items() if ids.key(wanted) in map(ids.key, known)}
        if not found:
            phases = list(dict.fromkeys(name for each in traced.values() for name in each))
            raise _no_such(path, f"requirement in {wanted}", phases)
        chosen |= found
    narrowed = document.copy()
    narrowed["requirements"] = [each for each in document["requirements"] if each["id"] in chosen]
    narrowed["fingerprint"] = digest(f"{document['fingerprint']} {part}")
    return narrowed


def _is_carried_out(file: str) -> bool:
    """GSD ticks nothing in a plan. It writes a summary beside it."""
    summary = try_read(file.removesuffix("PLAN.md") + "SUMMARY.md") if file.endswith("PLAN.md") else None
    return bool(summary) and not re.search(_UNFINISHED, (summary or "").partition("\n---")[0])


def view(
    file: str, path: str, content: str, part: str | None, read: Callable[[str, str], Document]
) -> tuple[str, Document, str | None]:
    """The content and the reading of a part, and that part. `read` is given a text, and the tag that it is cut to."""
    document = read(content, "")
    if tags := document.get("tags"):
        current = current_tag(file)
        part = part or (current if current in tags and len(tags) > 1 else None)
        if part and part not in tags:
            raise _no_such(path, f"tag {part}", list(tags))
        if part and len(tags) > 1:
            content = _of_tag(content, part, *tags[part])
            document = read(content, part)
        return content, document, part or next(iter(tags))
    if part:
        return content, _of_phase(document, part, path), part
    if "after" in document and _is_carried_out(file):
        document = document.copy()
        document["tasks"] = [{**task, "done": True} for task in document["tasks"]]
    return content, document, None
