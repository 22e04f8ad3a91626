"""The `model` key of the config: which models serve which role. A clone brings it, so it is not trusted."""

import ipaddress
import re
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

from sia.base import validation
from sia.base.errors import Refusal
from sia.store import layout
from sia.store.store import Store

ROLES = ("distill", "review", "extract", "summary", "check")
EXAMPLE = '"model": {"default": {"url": "http://127.0.0.1:8080/v1", "name": "NAME"}}'
_LEAST_CONTEXT = 2048
_URL = r"https?://(?:[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?(?:/[\w.~-]*)*"


def base_of(url: str) -> str:
    return url.rstrip("/").removesuffix("/chat/completions")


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
