"""Evidence as it is on disk now. Each version of a document is parsed once."""

from __future__ import annotations

import os

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.changes.change_types import Document, PlanTask
    from sia.changes.documents.blocks import Block
    from sia.store.records import AcceptedRequirement, Anchor
    from sia.store.store import Store


class Evidence:
    def __init__(self, path: str, content: str, document: Document, data: bytes) -> None:
        self.path = path
        self.content = content
        self.document = document
        self.data = data

    @property
    def anchor(self) -> Anchor:
        return {"path": self.path, "hash": self.document["fingerprint"]}


def _as_accepted(store: Store, path: str, data: bytes) -> str | None:
    """Earlier versions read every code page as Windows-1252. What was accepted so keeps its hash until it is amended."""
    from sia.changes.documents.fingerprint import fingerprint

    records = store.log.of_type("stage.completed", "stage.amended")
    hashes = [each["hash"] for record in records for each in record["evidence"] if each["path"] == path]
    readings = (text.with_plain_ends(data.decode(each, "replace")) for each in ("cp1252", "utf-8"))
    return next((content for content in readings if hashes[-1:] == [fingerprint(content)]), None)


def _content(store: Store, path: str, data: bytes, is_accepted: bool) -> str:
    if text.as_unicode(data) is not None:
        return text.require_text(data, path)
    if is_accepted and (content := _as_accepted(store, path, data)):
        return content
    # Detecting an encoding takes longer than the whole of `next` may.
    return store.log.memo("text " + path, digest(data.hex()), lambda: text.require_text(data, path))


def _read(store: Store, path: str, *, is_accepted: bool = False) -> Evidence:
    data = text.read_bytes(os.path.join(store.root, path), path or ".")
    content = _content(store, path, data, is_accepted)

    def parse() -> Document:
        from sia.changes.documents import reader

        return reader.read(content)

    return Evidence(path, content, store.log.memo("document " + path, digest(content), parse), data)


def rival_encodings(store: Store, file: Evidence) -> list[str]:
    if text.as_unicode(file.data) is not None:
        return []
    return store.log.memo("rivals " + file.path, digest(file.data.hex()), lambda: text.rivals(file.data))


def offered(store: Store, given: Iterable[str], cwd: str | None = None) -> list[Evidence]:
    """The files a user named. They resolve against the root or, when absent there, the working directory."""
    found = {}
    for name in given:
        elsewhere = cwd and not os.path.lexists(os.path.join(store.root, name))
        base = cwd if elsewhere and os.path.lexists(os.path.join(cwd or "", name)) else None
        path = paths.within(store.root, name, base)
        found[path] = _read(store, path)
    return list(found.values())


def now(store: Store, path: str) -> Evidence | None:
    """Accepted evidence as it stands. None when it is gone, unreadable, or has become a link to outside."""
    try:
        paths.within(store.root, path)
        return _read(store, path, is_accepted=True)
    except Refusal:
        return None


def present(store: Store, accepted: Iterable[str]) -> list[Evidence]:
    return [evidence for path in accepted if (evidence := now(store, path))]


def _prefix(evidence: Evidence, others: Sequence[Evidence]) -> str:
    """What tells this file's ids from the same ids in another: its name, or else its folder."""
    folder, name = os.path.split(evidence.path)
    shared = sum(os.path.basename(other.path) == name for other in others) > 1
    return (os.path.basename(folder) if shared else os.path.splitext(name)[0]) + "/"


def requirements(spec: Sequence[Evidence]) -> list[AcceptedRequirement]:
    found: dict[str, AcceptedRequirement] = {}
    for evidence in spec:
        for each in evidence.document["requirements"]:
            if each["id"] in found and found[each["id"]]["hash"] == each["hash"]:
                continue
            name = _prefix(evidence, spec) + each["id"] if each["id"] in found else each["id"]
            found[name] = {
                "id": name,
                "text": each["text"],
                "hash": each["hash"],
                "path": evidence.path,
                "line": each["line"],
            }
    return list(found.values())


def tasks(plan: Sequence[Evidence]) -> list[PlanTask]:
    found: list[PlanTask] = []
    seen: dict[str, int] = {}
    for evidence in plan:
        own = evidence.document["tasks"]
        taken = {task["id"] for task in found}
        prefix = _prefix(evidence, plan) if any(task["id"] in taken for task in own) else ""
        for task in own:
            repeat = seen[task["hash"]] = seen.get(task["hash"], 0) + 1
            found.append(
                {
                    **task,
                    "path": evidence.path,
                    "id": prefix + task["id"],
                    "hash": task["hash"] + (f"#{repeat}" if repeat > 1 else ""),
                    "parent": task["parent"] and prefix + task["parent"],
                    "depends": [prefix + other for other in task["depends"]],
                }
            )
    return found


def citations(plan: Sequence[PlanTask], spec: Sequence[AcceptedRequirement]) -> dict[str, list[PlanTask]]:
    """The tasks that cite each requirement, by its id or, when it has only a name, by that."""
    citing: dict[str, list[PlanTask]] = {each["id"]: [] for each in spec}
    known = ids.by_key(citing)
    for task in plan:
        cited = {ids.resolve(name, known) for name in task["requirements"]}.union(
            ids.mentions(task["text"], citing)
        )
        for name in filter(None, cited):
            citing[name].append(task)
    return citing


def task_blocks(plan: Sequence[Evidence]) -> dict[str, list[Block]]:
    """All that the plan says of each task, by its id. The first block is the task's own line."""
    from sia.changes.documents.blocks import Block, parse
    from sia.changes.documents.plan_formats import entries

    found = (
        [Block("text", entry.block.line, entry.title, headings=entry.block.headings), *entry.body]
        for file in plan
        for entry in entries(parse(file.content))
    )
    return {task["id"]: blocks for task, blocks in zip(tasks(plan), found, strict=True)}


def requirement_texts(spec: Sequence[Evidence]) -> dict[str, str]:
    """All that the spec says of each requirement, by its id, with criteria and scenarios."""
    from sia.changes.documents.blocks import parse
    from sia.changes.documents.spec_formats import definitions

    by_place = {
        (file.path, group[0].block.line): "\n".join(
            text for one in group for text in (one.statement, *(block.text for block in one.body))
        )
        for file in spec
        for group in definitions(parse(file.content))
    }
    return {each["id"]: by_place[each["path"], each["line"]] for each in requirements(spec)}
