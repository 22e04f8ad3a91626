"""Which models serve which role, and where the user lets prompts go. A clone brings the config, so it only asks."""

import ipaddress
import os
import re
import time
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.json_types import Finding
from sia.extras.models import prompt_consent
from sia.extras.models.prompt_consent import GRANT, base_of
from sia.store import grants, layout
from sia.store.store import Store

ROLES = ("distill", "review", "extract", "summary", "check")
EXAMPLE = '"model": {"default": {"url": "http://127.0.0.1:8080/v1", "name": "NAME"}}'
_LEAST_CONTEXT = 2048
_URL = r"https?://(?:[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?(?:/[\w.~-]*)*"


class Provider(BaseModel):
    """One model on one server."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    url: Annotated[str, Field(max_length=500)]
    name: Annotated[str, Field(pattern=r"^[^\p{C}]+$", max_length=300)]
    key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$", max_length=100)] | None = None
    context_tokens: Annotated[int, Field(ge=_LEAST_CONTEXT, le=100_000_000)] = 4096
    thinking_tokens: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 120

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        """Nothing in it may hide the host from the person who allows it, or change the path that is called."""
        if not re.fullmatch(_URL, url, re.ASCII) or urlsplit(url).port == 0:
            raise PydanticCustomError("url", "should be http(s)://HOST[:PORT]/PATH, with no login or query")
        return base_of(url)

    @model_validator(mode="after")
    def _room_to_read(self) -> Self:
        if self.context_tokens - self.thinking_tokens < _LEAST_CONTEXT:
            raise PydanticCustomError("room", "context_tokens should exceed thinking_tokens by 2048 or more")
        return self

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    @property
    def label(self) -> str:
        return f"{self.name} at {self.url}"


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Chain = Annotated[list[Provider], BeforeValidator(_listed), Field(max_length=8)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    default: Chain = []
    distill: Chain | None = None
    review: Chain | None = None
    extract: Chain | None = None
    summary: Chain | None = None
    check: Chain | None = None
    daily_tokens: Annotated[int, Field(ge=0)] = 500_000
    retries: Annotated[int, Field(ge=0, le=5)] = 2

    def chain(self, role: str) -> list[Provider]:
        """The models to try, in order. An empty list in the config switches the role off."""
        own: list[Provider] | None = getattr(self, role)
        return self.default if own is None else own

    def providers(self) -> list[Provider]:
        return list(dict.fromkeys(each for role in ROLES for each in self.chain(role)))


def read(store: Store) -> Settings:
    try:
        return Settings.model_validate(store.config.get("model") or {})
    except ValidationError as invalid:
        message = f'"model" in {layout.CONFIG_PATH} cannot be used: {validation.explain(invalid.errors())}.'
        fix = (
            f'Write it like {EXAMPLE}. For a key, add "key_env" with the name of the variable that holds it.'
        )
        raise Refusal.of("model-config", message, fix, layout.CONFIG_PATH) from None


def none_configured(purpose: str = "") -> Refusal:
    message = f"No model is configured{purpose and ' for '}{purpose}."
    return Refusal.of("model-none", message, f"Add {EXAMPLE} to {layout.CONFIG_PATH}.")


class Destination(TypedDict):
    url: str
    key_env: str | None


def destination(provider: Provider) -> Destination:
    return {"url": provider.url, "key_env": provider.key_env}


def needs_consent(provider: Provider) -> bool:
    return not provider.is_local or provider.key_env is not None


def allowed_destinations(root: str) -> list[Destination]:
    return list(grants.read(root, GRANT).get("allowed", []))


def keep_allowed(root: str, allowed: list[Destination], for_prompts: Destination | None = None) -> None:
    """Consent for prompts is listed apart, so that none is read into consent that did not mention them."""
    prompts = [each for each in grants.read(root, GRANT).get("prompts", []) if each[0] in allowed]
    if for_prompts and all(where != for_prompts for where, _ in prompts):
        prompts.append([for_prompts, time.time_ns()])
    if allowed:
        grants.give(root, GRANT, {"allowed": allowed, "prompts": prompts})
    else:
        grants.withdraw(root, GRANT)


def _describe(where: Destination) -> str:
    key = f" and the value of ${where['key_env']}" if where["key_env"] else ""
    return f"this project's text{key} to {where['url']}"


def allow_command(where: Destination) -> str:
    return f"sia model allow {where['url']}" + (f" --key-env {where['key_env']}" if where["key_env"] else "")


def key_for(root: str, provider: Provider) -> str | None:
    """The key to send, if any. Refuses unless the provider may be called."""
    where = destination(provider)
    if needs_consent(provider) and where not in allowed_destinations(root):
        message = f"The config asks to send {_describe(where)}, which you have not allowed."
        fix = f"If you want that, run `{allow_command(where)}` in your own terminal."
        raise Refusal.of("model-consent", message, fix)
    if provider.key_env is None:
        return None
    key = os.environ.get(provider.key_env, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        state = "holds a space or a character that no key has" if key else "is not set"
        message = f"${provider.key_env}, the key for {provider.url}, {state}."
        raise Refusal.of("model-key", message, f"Export {provider.key_env} where SIA is started.")
    return key


class Background(TypedDict):
    """Whether hooks send your prompts to one of the models for `extract`, and how to change that."""

    url: str
    allowed: bool
    advice: str


def background_of(store: Store) -> list[Background]:
    given, found = [where for where, _ in prompt_consent.given(store)], dict[str, Background]()
    for where in prompt_consent.asked_for(store.config):
        url, sent = where["url"], "your prompts and the agent's replies"
        advice = (
            f"Hooks send {sent} to {url} in the background. To stop that, run `sia model disallow {url}`."
            if where in given
            else f"A model is configured at {url}, but background extraction is not allowed. "
            f"To let hooks send it {sent}, run `{allow_command(where)}`."
        )
        found[advice] = {"url": url, "allowed": where in given, "advice": advice}
    return [*found.values()]


class ModelConsent(TypedDict):
    allowed: list[Destination]
    background: list[Background]
    findings: list[Finding]


def consent_of(store: Store, providers: list[Provider]) -> ModelConsent:
    allowed = allowed_destinations(store.root)
    exposed = {
        each.url: None
        for each in providers
        if destination(each) in allowed and not each.is_local and each.url.startswith("http:")
    }
    fix = "Use https, unless you trust the network in between."
    findings = [
        warning("model-unencrypted", f"What is sent to {url} is not encrypted.", fix) for url in exposed
    ]
    return {"allowed": allowed, "background": background_of(store), "findings": findings}
