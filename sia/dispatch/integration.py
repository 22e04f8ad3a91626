"""The record that reviewed tasks work together, and the part of the execution gate that reads it."""

import os
from collections.abc import Iterator

from sia.base import text
from sia.base.findings import Fix, error, some
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.dispatch import claims, reviews, task_documents
from sia.dispatch.board import Board
from sia.dispatch.task_documents import TaskDocument
from sia.store.records import IntegrationRecorded
from sia.store.store import Store
from sia.workflow import gates

_AGAIN = Fix("Check the combined work again, then run `%s`.", "sia integration --evidence FILE")


def unreviewed(board: Board) -> Iterator[Finding]:
    if not board.live:
        yield error(
            "tasks-unreviewed", "No task is prepared.", "sia task prepare --task ID --brief FILE --files PATH"
        )
    elif board.unreviewed:
        waiting = some([f"{task['id']} ({task['status']})" for task in board.unreviewed], 12)
        yield error(
            "tasks-unreviewed", f"Tasks not reviewed: {waiting}.", "Run `sia next` for each task's next step."
        )


def record(store: Store, board: Board, document: TaskDocument) -> tuple[IntegrationRecorded, list[Finding]]:
    standing = [
        anchor for anchor in board.copies if not board.integrated or anchor != board.integrated["copy"]
    ]
    earlier = [
        task_documents.stored(store, os.path.basename(anchor["path"])[:-3], anchor) for anchor in standing
    ]
    content = reviews.owned_content(store.root, board.owned)
    found = [
        *unreviewed(board),
        *task_documents.tampered(store, standing),
        *reviews.outdated(store, board, content),
        *task_documents.check(document, earlier),
    ]
    warnings = gates.decide(found, store.config, "The integration was not recorded.")
    copy = task_documents.keep(store, document, f".sia/runs/{board.change.id}/integration.md")
    made: IntegrationRecorded = {
        "type": "integration.recorded",
        "change": board.change.id,
        "copy": copy,
        "source": {"path": document.source, "hash": copy["hash"]} if document.source else None,
        "evidence_sha256": digest(document.content),
        "covered_tasks": sorted(task["id"] for task in board.live),
        "verdict": task_documents.approval(document),
        "files": content,
    }
    return made, warnings


def _outdated(store: Store, board: Board, made: IntegrationRecorded) -> Iterator[Finding]:
    changed = reviews.edited(store, board, made["files"], reviews.owned_content(store.root, board.owned))
    if source := made["source"]:
        content = text.try_read(os.path.join(store.root, source["path"]))
        forms = () if content is None else (redact(content), redact(content, narrowly=True))
        if forms and source["hash"] not in [task_documents.content_hash(each) for each in forms]:
            changed.append(source["path"])
    if changed:
        yield error(
            "integration-stale",
            f"{some(changed)} changed after the integration was recorded.",
            _AGAIN,
            changed[0],
        )
    if uncovered := [task["id"] for task in board.live if task["id"] not in made["covered_tasks"]]:
        yield error("integration-stale", f"The integration does not cover {some(uncovered)}.", _AGAIN)


def broken(store: Store, board: Board) -> Iterator[Finding]:
    """What was recorded and no longer holds."""
    yield from task_documents.tampered(store, board.copies)
    for number, task in enumerate(board.dispatched):  # only a merge can bring two of these together
        yield from claims.overlaps(task["id"], task["files"], board.dispatched[:number])
    if board.integrated:
        yield from _outdated(store, board, board.integrated)


def unfinished(board: Board) -> Iterator[Finding]:
    yield from unreviewed(board)
    if board.live and not board.unreviewed and not board.integrated:
        yield error(
            "integration-missing",
            "No integration is recorded for these tasks.",
            "sia integration --evidence FILE",
        )
