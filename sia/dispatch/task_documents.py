"""Briefs, reports, reviews and integration records: read from anywhere, and kept as copies in `.sia/runs/`."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.findings import Fix, error
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes.documents import verdict_field
from sia.changes.documents.judge import judge
from sia.changes.documents.substance import is_copy
from sia.store.records import Anchor
from sia.store.records.task_records import Approval
from sia.store.store import Store


class TaskDocument(NamedTuple):
    kind: str
    name: str
    content: str
    source: str | None  # project-relative, when the original is one of the project's files
    flag: verdict_field.Verdict | None = None  # what `--verdict` said of it


def content_hash(content: str) -> str:
    """Stricter than an evidence hash: in a review, a tick or a status line can be the verdict."""
    return digest("\n".join(line.rstrip() for line in content.strip().split("\n")))


def read(store: Store, kind: str, given: str, cwd: str, flag: str | None = None) -> TaskDocument:
    content = text.read(os.path.join(cwd, given), given)
    source = paths.resolve(store.root, given, cwd)
    if source is not None and paths.keeper(source):
        # Hosts are told to leave reports in the task's folder; the rest of the store is not evidence.
        if not paths.contains(".sia/runs", source) or source.endswith(".json"):
            message = f"{given} is one of {paths.keeper(source)}'s own files."
            raise Refusal.of("reserved-path", message, f"Write the {kind} in a file of its own.", given)
        source = None
    return TaskDocument(kind, given, redact(content), source, verdict_field.of_flag(flag))


def _copy(store: Store, path: str) -> str | None:
    """A cloned log can name any file, and a copy goes into prompts."""
    inside = paths.resolve(store.root, path) or ""
    return text.try_read(os.path.join(store.root, inside)) if inside.startswith(".sia/runs/") else None


def stored(store: Store, kind: str, anchor: Anchor) -> TaskDocument:
    return TaskDocument(kind, anchor["path"], _copy(store, anchor["path"]) or "", None)


def check(document: TaskDocument, earlier: Iterable[TaskDocument] = ()) -> list[Finding]:
    found = judge(document.content, document.kind, document.name, document.flag)
    if original := next(
        (other for other in earlier if other.content and is_copy(document.content, other.content)), None
    ):
        message = f"The {document.kind}, {document.name}, copies the {original.kind}, {original.name}."
        fix = f"Write a {document.kind} that says what was checked and what was found."
        found.append(error("evidence-copied", message, fix, document.name))
    return found


def approval(document: TaskDocument) -> Approval:
    """For the log, once `check` has passed the document."""
    return {"value": "approved", "given_by": "flag" if document.flag else "document"}


def keep(store: Store, document: TaskDocument, path: str) -> Anchor:
    store.write(path.removeprefix(".sia/"), document.content)
    return {"path": path, "hash": content_hash(document.content)}


def sources(*documents: TaskDocument) -> list[str]:
    return [document.source for document in documents if document.source]


def is_intact(store: Store, anchor: Anchor) -> bool:
    content = _copy(store, anchor["path"])
    return anchor["hash"] == (None if content is None else content_hash(content))


def tampered(store: Store, anchors: Iterable[Anchor]) -> Iterator[Finding]:
    for anchor in anchors:
        if not is_intact(store, anchor):
            message = f"The stored copy {anchor['path']} was edited or removed."
            fix = Fix("Run `%s` to restore it, or record that step again.", "sia doctor --fix")
            yield error("copy-edited", message, fix, anchor["path"])
