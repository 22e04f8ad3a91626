"""Asking the model of a role. Every failure is a `Refusal`. Do not hold the store's lock while asking."""

import contextlib
from collections.abc import Callable
from dataclasses import asdict, dataclass

from sia.base.errors import Refusal, StoreFault
from sia.base.hashes import canonical, digest
from sia.base.shapes import Finding, Json
from sia.extras.models import calling, chat, settings
from sia.extras.models.settings import Provider
from sia.store import layout, network, seals
from sia.store.store import Store

_REPLY_TOKENS = 800
_INSTRUCTION_TOKENS = 500


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    prompt_hash: str
    cached: bool
    input_tokens: int
    output_tokens: int


def is_configured(store: Store, role: str) -> bool:
    return bool(settings.read(store).chain(role))


def _chain(store: Store, role: str) -> list[Provider]:
    if chain := settings.read(store).chain(role):
        return chain
    raise settings.none_configured(f'the role "{role}"')


def input_characters(store: Store, role: str) -> int:
    """About how much text fits every model of the role, beside the instructions and a reply."""
    context = min(each.context_tokens - each.thinking_tokens for each in _chain(store, role))
    return (context - _REPLY_TOKENS - _INSTRUCTION_TOKENS) * chat.BYTES_PER_TOKEN


def _cache_name(provider: Provider, asked: chat.Prompt) -> str:
    return f"cache/replies/{digest(canonical([provider.url, provider.name, asked.hash]), 40)}.json"


def _recalled(store: Store, provider: Provider, asked: chat.Prompt) -> Reply | None:
    kept = seals.load(store.path(_cache_name(provider, asked)))
    return Reply(model=provider.name, prompt_hash=asked.hash, cached=True, **kept) if kept else None


def _fresh(store: Store, provider: Provider, asked: chat.Prompt, is_usable: Callable[[str], bool]) -> Reply:
    answer = asdict(calling.call(store, settings.read(store), provider, asked))
    if not is_usable(answer["text"]):
        message = f"{provider.label} answered with JSON that is not of the shape asked for."
        raise Refusal.of("unusable-answer", message, "Try again, or set another model for this role.")
    # The answer is paid for, and is good without a cache.
    with contextlib.suppress(OSError, StoreFault):
        layout.make_ignored(store.path("cache"))
        store.write(_cache_name(provider, asked), seals.dumps(answer), durable=False)
    return Reply(model=provider.name, prompt_hash=asked.hash, cached=False, **answer)


def ask(
    store: Store,
    role: str,
    system: str,
    user: str,
    *,
    schema: Json | None = None,
    is_usable: Callable[[str], bool] = bool,
) -> Reply:
    """With a schema the text parses as JSON. An answer that is not usable is not kept, and the next model is asked."""
    chain = _chain(store, role)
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
