"""Asking a person for permission, and remembering their answer for one conversation.

A request has subjects, such as "edit db/1.sql" or "run sia approve spec", and a short code. A person grants it in the
host's own permission prompt, or with `sia allow CODE` in a terminal or as a whole prompt. No other words grant anything.
"""

from __future__ import annotations

import os
import re
import time

from sia.base import files
from sia.base.hashes import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sia.notes.journal import Journal
    from sia.store.store import Store

EDIT = "edit "

_LINE = r"(?i)`*sia\s+allow\s+([0-9a-f]{6})`*"
_PERMIT, _UNANSWERED = "permit.json", "permit-if-approved.json"
_PERMIT_SECONDS = 3_600


def _as_kept(subject: str) -> str:
    """A command may hold a secret, such as a hub's address. Its hash keeps two such commands apart."""
    if not subject.startswith("run "):
        return subject
    from sia.base.redaction import redact

    shown = redact(subject)
    return shown if shown == subject else f"{shown} ({digest(subject, 6)})"


def ask(journal: Journal, subjects: Iterable[str], call: str = "") -> str:
    """Gives the line that grants them. `call` is the host's id of the tool call that waits for the answer."""
    wanted = sorted(set(map(_as_kept, subjects)))
    code = digest("\n".join([journal.name, *wanted]), 6)
    journal.add("requested", code=code, subjects=wanted, call=call)
    return f"sia allow {code}"


def codes_in(prompt: str) -> list[str]:
    """Of a prompt that is nothing but such lines."""
    found = [re.fullmatch(_LINE, line.strip()) for line in prompt[:1000].split("\n") if line.strip()]
    return [each[1].lower() for each in found if each] if all(found) and len(prompt) < 1000 else []


def grant(journal: Journal, code: str, *, spare_prompts: int = 0) -> list[str]:
    """Gives the subjects, or nothing if this conversation has no such request."""
    asked = (each for each in journal.since(None, "requested") if each["code"] == code)
    subjects: list[str] = next(asked, {"subjects": []})["subjects"]
    if subjects:
        journal.add("granted", subjects=subjects, spare_prompts=spare_prompts)
    return subjects


def note_approved(journal: Journal, call: str) -> None:
    """A tool call that waited at the host's prompt has run, so the person approved it."""
    for each in journal.since("prompt", "requested"):
        edits = [subject for subject in each["subjects"] if subject.startswith(EDIT)]
        if call and each["call"] == call and edits:
            journal.add("granted", subjects=edits, spare_prompts=0)


def is_granted(journal: Journal, subject: str) -> bool:
    """Permission to edit a path lasts the conversation. Any other ends when the person speaks again."""
    prompts, subject = 0, _as_kept(subject)
    for each in reversed(journal.since(None, "granted", "prompt")):
        if each["kind"] == "prompt":
            prompts += 1
        elif subject in each["subjects"]:
            return subject.startswith(EDIT) or prompts <= each["spare_prompts"]
    return False


def permit(store: Store, steps: list[str], *, is_answered: bool) -> None:
    """Tell the command that is about to run that these steps are the person's.

    The host asks after the hook has ended, and runs the command only on a yes. So such a permit is written first,
    and withdrawn at the next event.
    """
    if steps:
        given = {"steps": steps, "until": time.time() + _PERMIT_SECONDS}
        store.write_local(_PERMIT if is_answered else _UNANSWERED, given)


def withdraw_unanswered(store: Store) -> None:
    if os.path.lexists(path := store.path("local", _UNANSWERED)):
        files.remove(path)


def spend(store: Store, step: str) -> bool:
    """Whether a hook has permitted this step. It is good for once."""
    for name in (_PERMIT, _UNANSWERED):
        given = store.read_local(name)
        if step in given.get("steps", ()) and time.time() <= given["until"]:
            given["steps"].remove(step)
            store.write_local(name, given)
            return True
    return False
