"""The agent's last reply, for a host whose stop event lacks it."""

from __future__ import annotations

import json
import os
import time

from sia.hosts.hook_events import flattened, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_TAIL_BYTES = 1_000_000
_PATIENCE_SECONDS = 2


def _reply(entry: object) -> str | None:
    """Copilot marks an entry by its type, Cursor by its role, and Claude Code by its message's role."""
    message = mapping_of(entry, "message") or mapping_of(entry, "data")
    marks = (text_of(entry, "type"), text_of(entry, "role"), text_of(message, "role"))
    if not message or {"assistant", "assistant.message"}.isdisjoint(marks):
        return None
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(text_of(part, "text") for part in content)
    return flattened(content)


def _latest_first(transcript: str) -> Iterator[object]:
    if not os.path.isfile(transcript):
        return
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
        lines = file.read().splitlines()
    for line in reversed(lines):
        try:
            yield json.loads(line)
        except (ValueError, RecursionError):
            continue


def wait_for(transcript: str, moment: str) -> None:
    """Copilot CLI writes its transcript a little late. An entry from `moment` on shows that it has caught up."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while os.path.isfile(transcript) and time.monotonic() < deadline:
        if text_of(next(_latest_first(transcript), None), "timestamp") >= moment:
            return
        time.sleep(0.02)


def last_reply(transcript: str) -> str:
    for entry in _latest_first(transcript):
        # The reply is not written yet, and an earlier one must not be judged in its place.
        if text_of(entry, "type") == "user.message" or text_of(entry, "role") == "user":
            break
        if (reply := _reply(entry)) is not None:
            return reply
    return ""
