"""Asking one provider: with consent, within the budget, and again when that may help."""

import os
import re
import time
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz

from sia.base.errors import Refusal
from sia.base.redaction import REDACTED, redact
from sia.base.shapes import Json
from sia.extras.models import budget, chat, consent, transport
from sia.extras.models.settings import Provider, Settings
from sia.store import network
from sia.store.store import Store

LONGEST_WAIT_SECONDS = 30
_FIRST_WAIT_SECONDS = 0.5
_PASSING = (408, 429, 500, 502, 503, 504, 529)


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


def _rejection(provider: Provider, response: transport.Response, key: str | None) -> Refusal:
    status = response.status
    said = redact(_hidden(chat.complaint(response.body), key))[:300]
    said = "".join(each if each.isprintable() else " " for each in said).strip(" .")
    message = f"{provider.label} answered with HTTP {status}{said and ': '}{said}."
    if wait := seconds_asked(response.retry_after, time.time()):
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
) -> transport.Response:
    """A request that was sent and got no answer may have been billed, so its reservation stays."""
    reservation = budget.reserve(store, asked.tokens + asked.max_tokens, limit)
    try:
        response = transport.post(provider, key, body)
    except transport.Unreachable as cause:
        budget.settle(store, reservation, 0)
        message = f"{provider.label} cannot be reached: {cause}."
        raise Refusal.of("model-down", message, 'Start the server, or correct its "url".') from None
    except transport.Late:
        message = f"{provider.label} did not finish its answer in {provider.timeout_seconds:g} seconds."
        raise Refusal.of(
            "model-slow", message, 'Raise its "timeout_seconds", or use a faster model.'
        ) from None
    except transport.Dropped:
        message = f"{provider.label} broke off before a whole HTTP answer had come."
        raise Refusal.of("model-cut-off", message, chat.CHECK_SERVER) from None
    budget.settle(store, reservation, sum(chat.usage(response.body, asked)) if response.status == 200 else 0)
    return response


def call(store: Store, settings: Settings, provider: Provider, asked: chat.Prompt) -> Answer:
    network.require(store.config, "ask a model")
    key = consent.key_for(store.root, provider)
    chat.require_room(provider, asked)
    asked = replace(_without_keys(settings, asked), max_tokens=asked.max_tokens + provider.thinking_tokens)
    body, retried = chat.request(provider, asked), 0
    while (response := _post(store, settings.daily_tokens, provider, key, asked, body)).status != 200:
        if response.status in (400, 422) and (plainer := chat.adapted(body, chat.complaint(response.body))):
            body = plainer
            continue
        wait = seconds_asked(response.retry_after, time.time())
        wait = _FIRST_WAIT_SECONDS * 2**retried if wait is None else wait
        if response.status not in _PASSING or retried == settings.retries or wait > LONGEST_WAIT_SECONDS:
            raise _rejection(provider, response, key)
        time.sleep(wait)
        retried += 1
    return Answer(
        _hidden(chat.text_of(provider, response.body, asked), key), *chat.usage(response.body, asked)
    )
