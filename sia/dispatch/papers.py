"""Briefs, reports, reviews and integration records: read from anywhere, and kept as copies in `.sia/runs/`."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.changes.documents import verdict
from sia.changes.documents.copies import is_copy
from sia.changes.documents.judge import judge
from sia.store.records import Anchor
from sia.store.records.tasks import Approval
from sia.store.store import Store


class Paper(NamedTuple):
    kind: str
    name: str
    content: str
    source: str | None  # project-relative, when the original is one of the project's files
    flag: verdict.Verdict | None = None  # what `--verdict` said of it


def content_hash(content: str) -> str:
    """Stricter than an evidence hash: in a review, a tick or a status line can be the verdict."""
    return digest("\n".join(line.rstrip() for line in content.strip().split("\n")))


def read(store: Store, kind: str, given: str, cwd: str, flag: str | None = None) -> Paper:
    content = text.read(os.path.join(cwd, given), given)
    source = paths.resolve(store.root, given, cwd)
    if source is not None and paths.keeper(source):
        # Hosts are told to leave reports in the task's folder; the rest of the store is not evidence.
        if not paths.contains(".sia/runs", source) or source.endswith(".json"):
            message = f"{given} is one of {paths.keeper(source)}'s own files."
            raise Refusal.of("reserved-path", message, f"Write the {kind} in a file of its own.", given)
        source = None
    return Paper(kind, given, redact(content), source, verdict.of_flag(flag))


def _copy(store: Store, path: str) -> str | None:
    """A cloned log can name any file, and a copy goes into prompts."""
    inside = paths.resolve(store.root, path) or ""
    return text.try_read(os.path.join(store.root, inside)) if inside.startswith(".sia/runs/") else None


def stored(store: Store, kind: str, anchor: Anchor) -> Paper:
    return Paper(kind, anchor["path"], _copy(store, anchor["path"]) or "", None)


def review(paper: Paper, earlier: Iterable[Paper] = ()) -> list[Finding]:
    found = judge(paper.content, paper.kind, paper.name, paper.flag)
    if original := next(
        (other for other in earlier if other.content and is_copy(paper.content, other.content)), None
    ):
        message = f"The {paper.kind}, {paper.name}, copies the {original.kind}, {original.name}."
        fix = f"Write a {paper.kind} that says what was checked and what was found."
        found.append(error("evidence-copied", message, fix, paper.name))
    return found


def approval(paper: Paper) -> Approval:
    """For the log, once `review` has passed the paper."""
    return {"value": "approved", "given_by": "flag" if paper.flag else "document"}


def keep(store: Store, paper: Paper, path: str) -> Anchor:
    store.write(path.removeprefix(".sia/"), paper.content)
    return {"path": path, "hash": content_hash(paper.content)}


def sources(*papers: Paper) -> list[str]:
    return [paper.source for paper in papers if paper.source]


def is_intact(store: Store, anchor: Anchor) -> bool:
    content = _copy(store, anchor["path"])
    return anchor["hash"] == (None if content is None else content_hash(content))


def tampered(store: Store, anchors: Iterable[Anchor]) -> Iterator[Finding]:
    for anchor in anchors:
        if not is_intact(store, anchor):
            message = f"The stored copy {anchor['path']} was edited or removed."
            fix = "Run `sia doctor --fix` to restore it, or record that step again."
            yield error("copy-edited", message, fix, anchor["path"])
