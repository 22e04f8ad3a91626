"""One event in, one answer out. Whatever goes wrong, the host gets a well-formed answer in time."""

from __future__ import annotations

import json
import os
import time

from sia.base import system
from sia.base.errors import SiaError
from sia.hooks import routing
from sia.hosts import dialects
from sia.hosts.dialects.events import Answer, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shapes import Json
    from sia.hosts.dialects.events import Event

INPUT_SECONDS = 5
ANSWER_SECONDS = 15
MAX_INPUT_BYTES = 100_000_000
# Past 10,000 characters, hosts cut what they pass to the model.
MAX_CHARACTERS = 9_000


class _OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way up mistakes it for a failure of its own."""


def _parse(data: bytearray) -> Json | None:
    try:
        value = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else {}


def read_payload() -> Json | None:
    """Stops at the end of the object, since a host may leave stdin open."""
    data, deadline = bytearray(), time.monotonic() + INPUT_SECONDS
    try:
        while (
            len(data) < MAX_INPUT_BYTES
            and time.monotonic() < deadline
            and system.has_input(deadline - time.monotonic())
        ):
            chunk = os.read(0, 1 << 20)
            data += chunk
            if not chunk:
                break
            if data[-64:].rstrip().endswith(b"}") and (payload := _parse(data)) is not None:
                return payload
    except OSError:
        return None
    return _parse(data)


def _answer(event: Event, host: str) -> Answer:
    try:
        with system.Alarm(ANSWER_SECONDS, _OutOfTime):
            return routing.answer(event, host)
    except _OutOfTime:
        cause = f"it took over {ANSWER_SECONDS} seconds"
    except Exception as failure:
        if os.environ.get("SIA_DEBUG") and not isinstance(failure, SiaError):
            raise
        cause = str(failure) if isinstance(failure, SiaError) else repr(failure)
    return Answer(
        notice=f"SIA could not judge this step, so it was let through: {cause[:500]}. Run `sia doctor`."
    )


def _cut(text: str) -> str:
    """Hosts count UTF-16 units, or bytes."""
    data = text.encode("utf-8", "replace")
    return (
        text if len(data) <= MAX_CHARACTERS else data[: MAX_CHARACTERS - 3].decode("utf-8", "ignore") + "..."
    )


def respond(host: str, payload: Json | None) -> Reply:
    if host not in dialects.MODULES:
        # Exit 2 would block every tool call, so a misspelt host must not be a usage error.
        return Reply(
            error=f"sia: There are no hooks for {host!r}. Use one of: {', '.join(dialects.MODULES)}.",
            exit_code=1,
        )
    dialect = dialects.load(host)
    event = dialect.read(payload) if payload else None
    if event is None:
        return Reply()
    answer = _answer(event, host)
    answer.refusal, answer.context, answer.notice = map(_cut, (answer.refusal, answer.context, answer.notice))
    answer.question = _cut(answer.question)
    return dialect.write(event, answer)
