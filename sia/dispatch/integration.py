"""The record that reviewed tasks work together, and the part of the execution gate that reads it."""

import os
from collections.abc import Iterator

from sia.base import text
from sia.base.findings import error, some
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.dispatch import ownership, papers, reviewing
from sia.dispatch.board import Board
from sia.dispatch.papers import Paper
from sia.store.records import IntegrationRecorded
from sia.store.store import Store
from sia.workflow import gates

_AGAIN = "Check the combined work again, then run `sia integration --evidence FILE`."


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


def record(store: Store, board: Board, paper: Paper) -> tuple[IntegrationRecorded, list[Finding]]:
    standing = [
        anchor for anchor in board.copies if not board.integrated or anchor != board.integrated["copy"]
    ]
    earlier = [papers.stored(store, os.path.basename(anchor["path"])[:-3], anchor) for anchor in standing]
    content = reviewing.owned_content(store.root, board.owned)
    found = [
        *unreviewed(board),
        *papers.tampered(store, standing),
        *reviewing.outdated(store, board, content),
        *papers.review(paper, earlier),
    ]
    warnings = gates.decide(found, store.config, "The integration was not recorded.")
    copy = papers.keep(store, paper, f".sia/runs/{board.change.id}/integration.md")
    made: IntegrationRecorded = {
        "type": "integration.recorded",
        "change": board.change.id,
        "copy": copy,
        "source": {"path": paper.source, "hash": copy["hash"]} if paper.source else None,
        "evidence_sha256": digest(paper.content),
        "covered_tasks": sorted(task["id"] for task in board.live),
        "verdict": papers.approval(paper),
        "files": content,
    }
    return made, warnings


def _outdated(store: Store, board: Board, made: IntegrationRecorded) -> Iterator[Finding]:
    changed = reviewing.edited(store, board, made["files"], reviewing.owned_content(store.root, board.owned))
    if source := made["source"]:
        content = text.try_read(os.path.join(store.root, source["path"]))
        forms = () if content is None else (redact(content), redact(content, narrowly=True))
        if forms and source["hash"] not in [papers.content_hash(each) for each in forms]:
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
    yield from papers.tampered(store, board.copies)
    for number, task in enumerate(board.dispatched):  # only a merge can bring two of these together
        yield from ownership.overlaps(task["id"], task["files"], board.dispatched[:number])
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
