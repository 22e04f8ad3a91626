"""The models that the config names: whether they answer, and where the user lets prompts go."""

import time
from typing import Annotated

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import errors, warning
from sia.base.shapes import Finding
from sia.commands.declare import Input, command
from sia.commands.printing.providers import show_consent, show_health
from sia.extras.models import budget, calling, chat, consent, settings
from sia.extras.models.consent import Destination
from sia.project import person
from sia.project.context import Context
from sia.project.session import Session
from sia.store import network
from sia.store.store import Store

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


class ModelHealth(TypedDict):
    ok: bool
    models: list[ProbedModel]
    allowed: list[Destination]
    tokens_today: int
    daily_tokens: int
    findings: list[Finding]


class ModelConsent(TypedDict):
    allowed: list[Destination]
    findings: list[Finding]


def _probe(
    store: Store, configured: settings.Settings, provider: settings.Provider
) -> tuple[ProbedModel, list[Finding]]:
    asked = chat.prompt("This is a test of the connection.", 'Say {"ok": true}', _PROBE_SCHEMA, _PROBE_TOKENS)
    started, findings = time.monotonic(), []
    try:
        calling.call(store, configured, provider, asked)
    except Refusal as refusal:
        findings = refusal.findings
    probed: ProbedModel = {
        "name": provider.name,
        "url": provider.url,
        "roles": [role for role in settings.ROLES if provider in configured.chain(role)],
        "ok": not findings,
        "seconds": round(time.monotonic() - started, 2),
    }
    return probed, findings


def _consent(store: Store, providers: list[settings.Provider]) -> ModelConsent:
    allowed = consent.given(store.root)
    exposed = {
        each.url: None
        for each in providers
        if consent.destination(each) in allowed and not each.is_local and each.url.startswith("http:")
    }
    fix = "Use https, unless you trust the network in between."
    findings = [
        warning("model-unencrypted", f"What is sent to {url} is not encrypted.", fix) for url in exposed
    ]
    return {"allowed": allowed, "findings": findings}


@command("model doctor", prints=show_health, tool=None)
def doctor(context: Context) -> ModelHealth:
    """Ask each configured model a tiny question, and show today's budget.

    The question holds nothing from the project. A model that you have not allowed is reported, not asked.
    """
    with Session(context) as store:
        configured = settings.read(store)
        if providers := configured.providers():
            network.require(store.config, "ask a model")
        probes = [_probe(store, configured, provider) for provider in providers]
        granted = _consent(store, providers)
        findings = [*(finding for _, found in probes for finding in found), *granted["findings"]]
        return {
            "ok": not errors(findings),
            "models": [probed for probed, _ in probes],
            "allowed": granted["allowed"],
            "tokens_today": budget.spent(store),
            "daily_tokens": configured.daily_tokens,
            "findings": findings,
        }


@command("model allow", prints=show_consent, tool=None)
def allow(
    context: Context,
    url: Annotated[str, Input("The model's address, as the config has it.", "URL", positional=True)],
    key_env: Annotated[
        str | None, Input("The variable whose value may be sent there as the key.", "NAME")
    ] = None,
) -> ModelConsent:
    """Let this project's text, and one key, go to a model's address. For a person.

    A model on loopback needs this only when it takes a key. Nothing is sent now.
    """
    where: Destination = {"url": settings.base_of(url), "key_env": key_env}
    with Session(context) as store, store.lock:
        providers = settings.read(store).providers()
        if not providers:
            raise settings.none_configured()
        named = [consent.destination(each) for each in providers]
        if where not in named:
            commands = dict.fromkeys(f"`{consent.command(each)}`" for each in named)
            message = "No model in the config has that address together with that key variable."
            raise Refusal.of("bad-input", message, f"If you trust it, run {' or '.join(commands)}.")
        person.require(store, "run sia model allow", consent.command(where))
        consent.keep(store.root, [*(each for each in consent.given(store.root) if each != where), where])
        return _consent(store, providers)


@command("model disallow", prints=show_consent, tool=None)
def disallow(
    context: Context,
    url: Annotated[str | None, Input("The address. Without it, every one.", "URL", positional=True)] = None,
) -> ModelConsent:
    """Withdraw what `sia model allow` gave."""
    with Session(context) as store, store.lock:
        given = consent.given(store.root)
        kept = [] if url is None else [each for each in given if each["url"] != settings.base_of(url)]
        if url is not None and kept == given:
            listed = ", ".join(each["url"] for each in given) or "none"
            message = f"That address is not among those allowed: {listed}."
            raise Refusal.of("bad-input", message, "Name one of them, or run `sia model disallow` for all.")
        consent.keep(store.root, kept)
        return {"allowed": kept, "findings": []}
