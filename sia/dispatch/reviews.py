"""What makes a review count: another agent wrote it, it approves, and the files are still those that it saw."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.findings import Fix, error, some
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.changes import lookup
from sia.dispatch import task_documents
from sia.dispatch.board import Board
from sia.dispatch.task_documents import TaskDocument
from sia.proof import recent_runs, snapshot
from sia.store import images
from sia.store.store import Store

Content = dict[str, str]


def identity(name: str, flag: str) -> str:
    """The normal form of an agent or run id: case, width, separators and invisible characters do not count."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    visible = "".join(char for char in letters if unicodedata.category(char)[0] != "C")
    normal = " ".join(re.findall(r"\d+|[^\W\d_]+", visible)) or visible.strip()
    if not normal:
        raise Refusal.of("bad-input", f"{flag} is blank.", f"Pass the id that the host gave to {flag}.")
    return normal


def _file_hash(path: str) -> str:
    """Blind to line endings, because the record is committed and other clones may convert them."""
    if (content := text.try_read(path)) is not None:
        return digest(content, 16)
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def owned_content(root: str, owned: Sequence[str]) -> Content:
    found = {path: os.path.join(root, path) for path in images.under(root, owned)}
    return {path: _file_hash(full) if os.path.isfile(full) else "not a file" for path, full in found.items()}


def edited(store: Store, board: Board, then: Content, now: Content) -> list[str]:
    """What a check writes into an owned folder is no edit."""
    outputs = {path for kept in recent_runs.read(store).values() for path in kept[-1]["outputs"]} - {
        *board.owned
    }
    return [path for path in snapshot.differing(then, now) if path not in outputs]


def _owns(files: Sequence[str], path: str) -> bool:
    return any(paths.overlap(own, path) for own in files)


def unseen(store: Store, board: Board, name: str, now: Content) -> list[str]:
    """The task's files that changed after its review, and that no later task answers for."""
    if name not in board.reviews or "content" not in board.reviews[name]:
        return []
    order = list(board.reviews)
    later = [*(board.tasks[each] for each in order[order.index(name) + 1 :]), *board.unreviewed]
    own = {path: held for path, held in now.items() if _owns(board.tasks[name]["files"], path)}
    changed = edited(store, board, board.reviews[name]["content"], own)
    exempt = lookup.documents(store) if changed else []
    return [
        path
        for path in changed
        if path not in exempt and not any(_owns(each["files"], path) for each in later)
    ]


def outdated(store: Store, board: Board, now: Content) -> Iterator[Finding]:
    for name in board.reviews:
        if changed := unseen(store, board, name, now):
            message = f"{some(changed)} changed after task {name} was reviewed."
            fix = Fix("Undo that, or have it reviewed and run `%s` again.", f"sia task finish --task {name}")
            yield error("review-stale", message, fix, changed[0])


def require_independence(board: Board, name: str, agent: str, run: str, labels: tuple[str, str]) -> None:
    """The reviewer is none of those who ever worked on the task. `labels` say how the two ids were given."""
    for record in board.change.records:
        if record["type"] != "task.dispatched" or record["task"] != name:
            continue
        pairs = zip((agent, run), (record["agent_id"], record["native_run_id"]), labels, strict=True)
        for reviewer, implementer, label in pairs:
            if identity(reviewer, label) == identity(implementer, label):
                message = f"{label} {reviewer} is the implementer's ({implementer}), so the review is not independent."
                raise Refusal.of(
                    "review-not-independent", message, "Have a different agent review it, in its own run."
                )


def _reused(store: Store, board: Board, name: str, review: TaskDocument) -> Iterator[TaskDocument]:
    """Short reviews of two tasks may read alike. One that is the other's, word for word, and about it, is reused."""
    about_this = any(word in review.content for word in (name, *board.tasks[name]["files"]))
    if about_this or not any(path in review.content for path in board.owned):
        return
    for each, record in board.reviews.items():
        if record["review"]["hash"] == task_documents.content_hash(review.content):
            yield task_documents.stored(store, f"review of task {each}", record["review"])


def objections(
    store: Store, board: Board, name: str, report: TaskDocument, review: TaskDocument
) -> Iterator[Finding]:
    brief = task_documents.stored(store, "brief", board.prepared[name]["brief"])
    yield from task_documents.check(review, [report, brief, *_reused(store, board, name, review)])
    if name in board.reviews and board.reviews[name]["review"]["hash"] == task_documents.content_hash(
        review.content
    ):
        message = f"{review.name} is the review that saw task {name} before its files changed."
        yield error("review-stale", message, "Have the files reviewed as they are now.", review.name)
