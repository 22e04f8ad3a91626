"""Reading the requirements and tasks of a document, whichever tool wrote it."""

from sia.changes.documents.blocks import parse
from sia.changes.documents.fingerprint import fingerprint
from sia.changes.documents.layouts import entries
from sia.changes.documents.requirements import definitions, requirement
from sia.changes.documents.shapes import Document
from sia.changes.documents.tasks import tasks_of


def read(text: str) -> Document:
    """Raises `Refusal` only past the limits in `blocks`."""
    blocks = parse(text)
    tasks, cited = tasks_of(entries(blocks))
    return {
        "fingerprint": fingerprint(text),
        "requirements": [requirement(group) for group in definitions(blocks)],
        "tasks": tasks,
        "cited": cited,
    }
