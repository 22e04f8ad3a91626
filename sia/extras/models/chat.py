"""The chat-completions format: what is sent, and what may be believed of the answer."""

import json
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from sia.base.errors import Refusal
from sia.base.hashes import canonical, digest
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.extras.models import complaints
from sia.extras.models.complaints import at, decoded
from sia.extras.models.model_settings import Provider
from sia.notes import screening

MOST_BYTES = 2_000_000


# Code runs at three to four, so this errs towards too many tokens.
BYTES_PER_TOKEN = 3
CHECK_SERVER = "Try again, or run `sia model doctor` and read the server's log."
OTHER_MODEL = "Use another model for this text."


def tokens_in(text: str) -> int:
    return len(text.encode("utf-8", "replace")) // BYTES_PER_TOKEN + 1


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    schema: Json | None
    max_tokens: int

    @property
    def hash(self) -> str:
        return digest(canonical([self.system, self.user, self.schema, self.max_tokens]))

    @property
    def tokens(self) -> int:
        return tokens_in(self.system + self.user)


def prompt(system: str, user: str, schema: Json | None, max_tokens: int) -> Prompt:
    if schema is not None:
        # Some servers ignore `response_format`, and those that enforce it do not show it to the model.
        system += f"\n\nAnswer with JSON alone, in this schema: {json.dumps(schema, separators=(',', ':'))}"
    return Prompt(_clean(system), _clean(user), schema, max_tokens)


def _clean(text: str) -> str:
    return redact(text.encode("utf-8", "replace").decode())


def require_room(provider: Provider, asked: Prompt) -> None:
    """Some servers cut a long prompt short without a word. The estimate is high, so a quarter of it is forgiven."""
    if asked.tokens * 3 // 4 > provider.context_tokens:
        message = f"About {asked.tokens} tokens do not fit the {provider.context_tokens} of {provider.label}."
        fix = 'Give it less text or, if the server holds more, raise "context_tokens".'
        raise Refusal.of("model-too-long", message, fix)


def request(provider: Provider, asked: Prompt) -> Json:
    messages = [{"role": "system", "content": asked.system}, {"role": "user", "content": asked.user}]
    body: Json = {
        "model": provider.name,
        "messages": messages,
        "max_tokens": asked.max_tokens,
        "temperature": 0,
    }
    if asked.schema is not None:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": asked.schema},
        }
    return body


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)


def quoted(said: str) -> str:
    """A server's or a model's words, to end a message with."""
    said = "".join(each if each.isprintable() else " " for each in redact(said)[:300]).strip(" .")
    return f": {said}" if said and not screening.planted(said) else ""


def usage(body: bytes, asked: Prompt) -> tuple[int, int]:
    """Tokens in and out, as the server counts them. Where it does not, the most that was expected."""
    counts = at(decoded(body), "usage")

    def count(name: str, otherwise: int) -> int:
        value = at(counts, name)
        return value if type(value) is int and 0 < value < 10**9 else otherwise

    taken = count("prompt_tokens", asked.tokens)
    # Thinking may be counted in the total alone.
    return taken, max(count("completion_tokens", asked.max_tokens), count("total_tokens", 0) - taken)


def _content(choice: Any) -> str:
    content = at(choice, "message", "content")
    parts = [at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(part for part in parts if isinstance(part, str)).strip()
    text = text.partition("</think>")[2].strip() if text.startswith("<think>") else text
    return text.encode("utf-8", "replace").decode()


def text_of(provider: Provider, body: bytes, asked: Prompt) -> str:
    def failure(code: str, what: str, fix: str = CHECK_SERVER) -> Refusal:
        return Refusal.of(code, f"{provider.label} {what}.", fix)

    if len(body) > MOST_BYTES:
        raise failure("model-broken", f"answered with more than {MOST_BYTES} bytes")
    choice = at(decoded(body), "choices", 0)
    finish, refusal = str(at(choice, "finish_reason")), at(choice, "message", "refusal")
    if isinstance(refusal, str) and refusal:
        raise failure("model-refused", f"declined to answer{quoted(refusal)}", OTHER_MODEL)
    if finish in ("length", "model_length"):
        fix = 'Give it less text. If the model thinks before it answers, raise its "thinking_tokens".'
        raise failure("model-cut-off", f"did not finish within {asked.max_tokens} tokens", fix)
    # Google adds its reason after a colon, and may send no message.
    if finish.startswith("content_filter"):
        raise failure("model-cut-off", "was stopped by its content filter", OTHER_MODEL)
    # A gateway that has already sent its status can report a failure only in the body.
    if finish == "error" or (choice is None and at(decoded(body), "error")):
        raise failure("model-down", f"failed while it answered{quoted(complaints.read(200, body).message)}")
    if body.strip() and not isinstance(at(choice, "message"), dict):
        fix = 'Check that "url" is the base of an OpenAI-compatible API. Most end in /v1.'
        raise failure("model-broken", "answered with something that is not a chat completion", fix)
    if not (text := _content(choice)):
        raise failure("model-empty", "answered with nothing")
    if asked.schema is None:
        return text
    if fenced := re.fullmatch(r"```(?:json)?(.*)```", text, re.DOTALL | re.IGNORECASE):
        text = fenced[1].strip()
    try:
        json.loads(text, parse_constant=_not_json)
    except (ValueError, RecursionError):
        fix = "Use a stronger model, or a server that enforces a JSON schema."
        raise failure("model-broken", "was asked for JSON and answered with something else", fix) from None
    return text
