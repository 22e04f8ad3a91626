"""Asking a role's models: with consent, within the day's budget, from the cache, and again when that may help.

Tokens are reserved before a request, so parallel ones cannot share the same room. Every failure is a `Refusal`.
Do not hold the store's lock while asking.
"""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from urllib.parse import urlsplit

from typing_extensions import TypedDict

from sia.base import clock, http_client
from sia.base.errors import Refusal, StoreFault
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding, Json
from sia.base.redaction import REDACTED
from sia.base.version import __version__
from sia.extras.models import chat, complaints, model_settings
from sia.extras.models.chat import MOST_BYTES
from sia.extras.models.model_settings import Destination, Provider, Settings, destination, key_for
from sia.store import json_files, layout, network
from sia.store.store import Store

_LEDGER = "model-budget.json"
LONGEST_WAIT_SECONDS = 30
_FIRST_WAIT_SECONDS = 0.5
_PASSING = (408, 409, 429, 500, 502, 503, 504, 529)
_FIXES = {
    "model-quota": "Add credit or raise the account's limit, or list another model after this one.",
    "model-too-long": 'Lower its "context_tokens" to what the server takes.',
    "model-refused": chat.OTHER_MODEL,
    "unusable-answer": "Try again, or set another model for this role.",
}
_REPLY_TOKENS = 800
_INSTRUCTION_TOKENS = 500


@dataclass(frozen=True)
class Response:
    status: int
    headers: Message
    # One byte over `MOST_BYTES` when there was more.
    body: bytes

    @cached_property
    def complaint(self) -> complaints.Complaint:
        return complaints.read(self.status, self.body)

    @property
    def wait(self) -> float | None:
        """The seconds that the server asks for, in whichever way it does."""
        if milliseconds := seconds_asked(self.headers["Retry-After-Ms"], time.time()):
            return milliseconds / 1000
        return seconds_asked(self.headers["Retry-After"] or self.complaint.retry_delay, time.time())

    @property
    def may_pass(self) -> bool:
        return self.status in _PASSING and self.headers["X-Should-Retry"] != "false"


def _admitted(host: str, addresses: Sequence[str]) -> Sequence[str]:
    """The name "localhost" needs no consent, but the resolver decides what it means."""
    if host != "localhost":
        return addresses
    if own := [each for each in addresses if each.startswith("127.") or each == "::1"]:
        return own
    raise OSError("localhost is not this machine")


def _send(provider: Provider, key: str | None, request: Json) -> Response:
    headers = {"Content-Type": "application/json", "User-Agent": f"sia/{__version__}"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + provider.timeout_seconds
    url, body = urlsplit(f"{provider.url}/chat/completions"), json.dumps(request).encode()
    with http_client.request("POST", url, headers, body, deadline=deadline, admit=_admitted) as response:
        answer = http_client.read_body(response, MOST_BYTES)
        return Response(response.status, response.headers, answer)


@dataclass(frozen=True)
class Reservation:
    day: str
    tokens: int


def _today() -> str:
    return clock.stamp()[:10]


def tokens_spent(store: Store) -> int:
    return int(store.read_local(_LEDGER).get(_today(), 0))


def reserve_tokens(store: Store, tokens: int, limit: int) -> Reservation:
    with store.lock:
        day, used = _today(), tokens_spent(store)
        if used + tokens > limit:
            message = f"The request may take {tokens} tokens, and {max(limit - used, 0)} of today's {limit} are left."
            fix = f'Wait for midnight UTC, or raise "daily_tokens" under "model" in {layout.CONFIG_PATH}.'
            raise Refusal.of("model-budget", message, fix)
        store.write_local(_LEDGER, {day: used + tokens})
    return Reservation(day, tokens)


def settle_tokens(store: Store, reservation: Reservation, tokens: int) -> None:
    """Put what a request took in place of its reservation. One that is never settled stays spent."""
    with store.lock:
        if reservation.day == _today():
            store.write_local(
                _LEDGER, {reservation.day: max(tokens_spent(store) - reservation.tokens, 0) + tokens}
            )


@dataclass(frozen=True)
class Answer:
    text: str
    input_tokens: int
    output_tokens: int


def seconds_asked(retry_after: str | None, now: float) -> float | None:
    """`Retry-After` is a number of seconds or a date."""
    value = (retry_after or "").strip()
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - now, 0) if date else None
    except (ValueError, OverflowError):
        return None


def _hidden(text: str, key: str | None) -> str:
    """Local servers take a word such as "ollama" for a key, and that is no secret."""
    return text.replace(key, REDACTED) if key and len(key) >= 12 else text


def _without_keys(settings: Settings, asked: chat.Prompt) -> chat.Prompt:
    """Every model's key, since one server must not be shown another's."""
    for provider in [*settings.default, *settings.providers()]:
        key = os.environ.get(provider.key_env or "", "").strip()
        asked = replace(asked, system=_hidden(asked.system, key), user=_hidden(asked.user, key))
    return asked


def _rejection(provider: Provider, response: Response, key: str | None) -> Refusal:
    status = response.status
    said = chat.quoted(_hidden(response.complaint.message, key))
    message = f"{provider.label} answered with HTTP {status}{said}."
    if fault := response.complaint.fault:
        return Refusal.of(fault, message, _FIXES[fault])
    if wait := response.wait:
        message += f" It asks for a wait of {wait:.0f} seconds."
    if status == 429:
        return Refusal.of("model-rate-limited", message, "Try later, or list another model after this one.")
    if status in (401, 403):
        fix = (
            f"Check the key in ${provider.key_env}."
            if key
            else 'Name the variable with its key in "key_env".'
        )
        return Refusal.of("model-key", message, fix)
    if 300 <= status < 400:
        return Refusal.of(
            "model-rejected", message, 'SIA follows no redirect. Put the final address in "url".'
        )
    if status in _PASSING or status >= 500:
        return Refusal.of("model-down", message, chat.CHECK_SERVER)
    fix = 'Check the model\'s "name" and "context_tokens", and its "url", which mostly ends in /v1.'
    return Refusal.of("model-rejected", message, fix)


def _post(
    store: Store, limit: int, provider: Provider, key: str | None, asked: chat.Prompt, body: Json
) -> Response:
    """A request that was sent and got no answer may have been billed, so its reservation stays."""
    reservation = reserve_tokens(store, asked.tokens + asked.max_tokens, limit)
    try:
        response = _send(provider, key, body)
    except http_client.Unreachable as cause:
        settle_tokens(store, reservation, 0)
        message = f"{provider.label} cannot be reached: {cause}."
        raise Refusal.of("model-down", message, 'Start the server, or correct its "url".') from None
    except http_client.Late:
        message = f"{provider.label} did not finish its answer in {provider.timeout_seconds:g} seconds."
        raise Refusal.of(
            "model-slow", message, 'Raise its "timeout_seconds", or use a faster model.'
        ) from None
    except http_client.Dropped:
        message = f"{provider.label} broke off before a whole HTTP answer had come."
        raise Refusal.of("model-cut-off", message, chat.CHECK_SERVER) from None
    settle_tokens(store, reservation, sum(chat.usage(response.body, asked)) if response.status == 200 else 0)
    return response


def call(store: Store, settings: Settings, provider: Provider, asked: chat.Prompt) -> Answer:
    network.require(store.config, "ask a model")
    key = key_for(store.root, provider)
    chat.require_room(provider, asked)
    asked = replace(_without_keys(settings, asked), max_tokens=asked.max_tokens + provider.thinking_tokens)
    body, retried = chat.request(provider, asked), 0
    while (response := _post(store, settings.daily_tokens, provider, key, asked, body)).status != 200:
        if response.complaint.fault:
            raise _rejection(provider, response, key)
        if response.status in (400, 422) and (plainer := complaints.adapted(body, response.complaint)):
            body = plainer
            continue
        wait = response.wait
        wait = _FIRST_WAIT_SECONDS * 2**retried if wait is None else wait
        if not response.may_pass or retried == settings.retries or wait > LONGEST_WAIT_SECONDS:
            raise _rejection(provider, response, key)
        time.sleep(wait)
        retried += 1
    # The key is hidden before, for a failure that quotes the answer, and after, in case JSON escaped it.
    answer = _hidden(response.body.decode("latin-1"), key).encode("latin-1")
    return Answer(_hidden(chat.text_of(provider, answer, asked), key), *chat.usage(answer, asked))


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    prompt_hash: str
    cached: bool
    input_tokens: int
    output_tokens: int


def is_configured(store: Store, role: str) -> bool:
    return bool(model_settings.read(store).chain(role))


def _chain(store: Store, role: str) -> list[Provider]:
    if chain := model_settings.read(store).chain(role):
        return chain
    raise model_settings.none_configured(f'the role "{role}"')


def input_characters(store: Store, role: str) -> int:
    """About how much text fits every model of the role, beside the instructions and a reply."""
    context = min(each.context_tokens - each.thinking_tokens for each in _chain(store, role))
    return (context - _REPLY_TOKENS - _INSTRUCTION_TOKENS) * chat.BYTES_PER_TOKEN


def _cache_name(provider: Provider, asked: chat.Prompt) -> str:
    return f"cache/replies/{digest(canonical([provider.url, provider.name, asked.hash]), 40)}.json"


def _recalled(store: Store, provider: Provider, asked: chat.Prompt) -> Reply | None:
    kept = json_files.load_sealed(store.path(_cache_name(provider, asked)))
    return Reply(model=provider.name, prompt_hash=asked.hash, cached=True, **kept) if kept else None


def _fresh(store: Store, provider: Provider, asked: chat.Prompt, is_usable: Callable[[str], bool]) -> Reply:
    answer = asdict(call(store, model_settings.read(store), provider, asked))
    if not is_usable(answer["text"]):
        message = f"{provider.label} answered with JSON that is not of the shape asked for."
        raise Refusal.of("unusable-answer", message, _FIXES["unusable-answer"])
    # The answer is paid for, and is good without a cache.
    with contextlib.suppress(OSError, StoreFault):
        layout.make_ignored(store.path("cache"))
        store.write(_cache_name(provider, asked), json_files.dump_sealed(answer), durable=False)
    return Reply(model=provider.name, prompt_hash=asked.hash, cached=False, **answer)


def ask(
    store: Store,
    role: str,
    system: str,
    user: str,
    *,
    schema: Json | None = None,
    is_usable: Callable[[str], bool] = bool,
    among: Sequence[Destination] | None = None,
) -> Reply:
    """With a schema the text parses as JSON. An answer that is not usable is not kept, and the next model is asked."""
    chain = [each for each in _chain(store, role) if among is None or destination(each) in among]
    network.require(store.config, "ask a model")
    asked = chat.prompt(system, user, schema, _REPLY_TOKENS)
    for provider in chain:
        if (reply := _recalled(store, provider, asked)) and is_usable(reply.text):
            return reply
    failures: list[Finding] = []
    for provider in chain:
        try:
            return _fresh(store, provider, asked, is_usable)
        except Refusal as refusal:
            failures += [finding for finding in refusal.findings if finding not in failures]
    raise Refusal(failures)


def require_model(store: Store, role: str) -> None:
    _chain(store, role)


_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
_PROBE_TOKENS = 200


class ProbedModel(TypedDict):
    name: str
    url: str
    roles: list[str]
    ok: bool
    seconds: float


def probe(
    store: Store, configured: model_settings.Settings, provider: model_settings.Provider
) -> tuple[ProbedModel, list[Finding]]:
    asked = chat.prompt("This is a test of the connection.", 'Say {"ok": true}', _PROBE_SCHEMA, _PROBE_TOKENS)
    started, findings = time.monotonic(), []
    try:
        call(store, configured, provider, asked)
    except Refusal as refusal:
        findings = refusal.findings
    probed: ProbedModel = {
        "name": provider.name,
        "url": provider.url,
        "roles": [role for role in model_settings.ROLES if provider in configured.chain(role)],
        "ok": not findings,
        "seconds": round(time.monotonic() - started, 2),
    }
    return probed, findings
