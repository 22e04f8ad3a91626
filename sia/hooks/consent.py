"""What the person has said yes to in this conversation.

Something that needs their say-so has a subject: a path to review, or one of SIA's protected steps. A subject that
was refused waits for their next prompt.
"""

from __future__ import annotations

from sia.base import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.journal import Journal

PATH = "path:"


def is_given(journal: Journal, subject: str) -> bool:
    """Leave for a path lasts the conversation. For anything else it lasts until the person speaks again."""
    if subject.startswith(PATH):
        given = (each["subject"] for each in journal.since(None, "given"))
        return any(
            each.startswith(PATH) and globs.covers(each[len(PATH) :], subject[len(PATH) :]) for each in given
        )
    return any(each["subject"] == subject for each in journal.since("prompt", "given"))


def ask(journal: Journal, subject: str, rule: str | None = None) -> None:
    journal.add("asked", subject=subject, rule=rule)
