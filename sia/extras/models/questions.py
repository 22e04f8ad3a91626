"""Putting one command's questions to a model, and checking its quotes. A bad answer costs that answer alone.

In a result, `dropped` names what failed verification, and `unread` what no model saw.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from sia.base import resources, validation
from sia.base.errors import Refusal
from sia.base.redaction import REDACTED, redact
from sia.base.text import shorten
from sia.extras.models import model_client
from sia.extras.models.model_settings import Destination
from sia.notes import screening
from sia.store.store import Store

_LONGEST_LINE = 400
_SHORTEST_QUOTE = 4


def lines_of(text: str) -> list[str]:
    """Secrets go before the text is numbered or cut, which would disguise them. Every line keeps its number."""
    lines, safe = (each.removesuffix("\n").split("\n") for each in (text, redact(text)))
    if len(safe) != len(lines):
        whole = set(safe)
        safe = [line if line in whole else REDACTED for line in lines]
    return [line[:_LONGEST_LINE] for line in safe]


def pieces(lines: Iterable[str], room: int) -> Iterator[list[str]]:
    """Runs of lines, each of about `room` bytes at most. A line that is longer than that is divided."""
    piece, used = list[str](), 0
    for part in (line[at : at + room - 1] for line in lines for at in range(0, len(line) or 1, room - 1)):
        size = len(part.encode("utf-8", "replace")) + 1
        if piece and used + size > room:
            yield piece
            piece, used = [], 0
        piece.append(part)
        used += size
    if piece:
        yield piece


def fenced(text: str) -> str:
    return "<material>\n" + re.sub(r"(?i)<(?=\s*/?\s*material)", "&lt;", text) + "\n</material>"


def _plain(text: str) -> str:
    return " ".join(text.split())


def quotes(quote: str, text: str) -> bool:
    """A few characters are found anywhere, and so show nothing."""
    return len(_plain(quote)) >= _SHORTEST_QUOTE and _plain(quote) in _plain(text)


def shown(said: str, limit: int) -> str:
    """A model's words on one line, with no secret and nothing that a terminal would obey."""
    return shorten(screening.visible(redact(said)), limit)


def reworded(said: str, limit: int) -> str:
    """The same, for a remark that an agent may read: a model can be made to repeat what was planted for it."""
    return (
        "(Withheld: it reads as an instruction to an agent.)"
        if screening.planted(said)
        else shown(said, limit)
    )


class Proposed(TypedDict):
    """Which model said it, and in answer to what. It has the trust of an inference."""

    model: str
    prompt_hash: str


T = TypeVar("T")

MOST_REQUESTS = 30
_MOST_ITEMS = 50
# After this many failures in a row, the server is taken to be out of order.
_PATIENCE = 2
# These come of one question, and say nothing of the server.
_OF_ONE_ANSWER = ("model-cut-off", "model-refused", "model-too-long", "unusable-answer")
# No less than the longest numbered line, twice over.
_LEAST_ROOM = 1_000


def up_to(characters: int) -> Any:
    """Asked for, so that a small model comes to an end. A longer answer is shortened, not refused."""
    return Field(json_schema_extra={"maxLength": characters})


class Question(NamedTuple, Generic[T]):
    role: str
    # The name of a file in guides/prompts.
    prompt: str
    item: type[T]
    most: int

    @property
    def system(self) -> str:
        return "".join(resources.read(f"guides/prompts/{name}.md") for name in (self.prompt, "material"))

    def schema(self, most: int) -> dict[str, Any]:
        shape: Any = self.item
        item = {**validation.adapter(shape).json_schema(), "additionalProperties": False}
        return {
            "type": "object",
            "properties": {"items": {"type": "array", "items": item, "maxItems": most}},
            "required": ["items"],
            "additionalProperties": False,
        }

    def is_answered_by(self, text: str) -> bool:
        """A list with no item of the right shape must not pass for a model that found nothing."""
        items = _items(text)
        if not isinstance(items, list):
            return False
        return not items or any(not validation.problems(self.item, each) for each in items[:_MOST_ITEMS])


class Answer(NamedTuple, Generic[T]):
    items: list[T]
    by: Proposed


def _items(text: str) -> Any:
    answer = json.loads(text)
    return answer.get("items") if isinstance(answer, dict) else answer


class Asker:
    """It keeps count of what was dropped and what went unread. With `among`, no model elsewhere is asked."""

    def __init__(self, store: Store, among: Sequence[Destination] | None = None) -> None:
        self.store, self._among = store, among
        self.dropped: list[str] = []
        self.unread: list[str] = []
        self.models: list[str] = []
        self._requests = 0
        self._failures: list[Refusal] = []

    def room(self, question: Question[T]) -> int:
        """How many bytes of material fit in one request."""
        return max(_LEAST_ROOM, model_client.input_characters(self.store, question.role))

    def drop(self, subject: str, said: str, reason: str) -> None:
        entry = f'{subject}: {reason}: "{reworded(said, 120)}"'
        if entry not in self.dropped:
            self.dropped.append(entry)

    def _reply(self, question: Question[T], text: str, most: int) -> tuple[list[Any], Proposed]:
        reply = model_client.ask(
            self.store,
            question.role,
            question.system,
            fenced(text),
            schema=question.schema(most),
            is_usable=question.is_answered_by,
            among=self._among,
        )
        # An answer from the cache is free, so a second run gets further than the first.
        self._requests += not reply.cached
        return _items(reply.text), {"model": reply.model, "prompt_hash": reply.prompt_hash}

    def ask(
        self, question: Question[T], subject: str, text: str, most: int | None = None
    ) -> Answer[T] | None:
        """None when no answer came; `unread` then says why. A model tends to give `most` items, if it must repeat one."""
        most = min(most or question.most, question.most)
        if self._requests >= MOST_REQUESTS:
            self.unread.append(
                f"{subject}: past the {MOST_REQUESTS} requests of one run; run it again to go on"
            )
            return None
        if sum(each.findings[0]["code"] not in _OF_ONE_ANSWER for each in self._failures) >= _PATIENCE:
            self.unread.append(f"{subject}: not asked, since the model kept failing")
            return None
        try:
            items, by = self._reply(question, text, most)
        except Refusal as failure:
            self._requests += 1
            self._failures.append(failure)
            self.unread.append(f"{subject}: {failure.findings[0]['message']}")
            return None
        self._failures.clear()
        self.models = [*dict.fromkeys([*self.models, by["model"]])]
        sound = []
        for item in items[:_MOST_ITEMS]:
            if problems := validation.problems(question.item, item):
                self.drop(subject, json.dumps(item), validation.explain(problems))
            else:
                sound.append(item)
        return Answer(sound, by)

    def require_an_answer(self) -> None:
        """Silence from every request must not pass for a model that found nothing."""
        if self._failures and not self.models:
            raise self._failures[0]
