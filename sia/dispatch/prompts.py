"""What an implementer or a reviewer is told, whoever starts it."""

from sia.base import resources
from sia.base.text import shorten
from sia.dispatch import task_advice, task_documents
from sia.dispatch.board import Board
from sia.dispatch.schedule import Attempt
from sia.store.store import Store

# A prompt may have to fit in one argument, which Linux limits to 128 KB.
_PART_CHARACTERS = 7_000
_BRIEF_CHARACTERS = 16_000


def _part(title: str, document: task_documents.TaskDocument, limit: int = _PART_CHARACTERS) -> str:
    rest = f"\n\n(Cut short. The whole of it is in {document.name}.)" if len(document.content) > limit else ""
    return f"## {title}\n\n{document.content[:limit].strip()}{rest}"


def prompt_for(store: Store, board: Board, attempt: Attempt, changes: str = "") -> str:
    """`changes` is the diff under review, where it is known."""
    name, task = attempt["task_id"], board.tasks[attempt["task_id"]]
    parts = [
        f"# SIA operation {attempt['operation_id']}",
        resources.read(f"adapters/parts/{attempt['role']}.md").strip(),
        f"The task owns: {shorten(', '.join(task['files']), _PART_CHARACTERS)}",
        _part(
            "Brief", task_documents.stored(store, "brief", board.prepared[name]["brief"]), _BRIEF_CHARACTERS
        ),
    ]
    if technique := task_advice.technique_of(board, attempt):
        parts.append(f"## How to go about it\n\n{task_advice.technique_text(technique)}")
    if path := attempt["findings_path"]:
        findings = task_documents.stored(store, "review", {"path": path, "hash": None})
        parts.append(_part("An earlier review rejected the work", findings))
    if attempt["reason"] and not path:
        parts.append(f"## An earlier attempt failed\n\n{attempt['reason']}")
    if (
        attempt["role"] == "reviewer"
        and name in board.implemented
        and (report := board.implemented[name]["report"])
    ):
        parts.append(
            _part(
                "The implementer's report, which is a claim to check",
                task_documents.stored(store, "report", report),
            )
        )
    if changes:
        parts.append(f"## The task's diff\n\n{changes}")
    return "\n\n".join(parts) + "\n"
