"""Where hooks may send the person's prompts. Nobody types that command, so loopback needs consent too. On the hot path."""

from __future__ import annotations

from sia.store import grants

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from sia.extras.models.model_settings import Destination
    from sia.store.store import Store

GRANT = "models"


def base_of(url: str) -> str:
    return url.rstrip("/").removesuffix("/chat/completions")


def asked_for(config: Mapping[str, Any]) -> list[Destination]:
    """The models for `extract`. The settings are checked later, by whatever asks one of them."""
    models = config.get("model")
    if not isinstance(models, dict):
        return []
    chain = models.get("default") if models.get("extract") is None else models["extract"]
    return [
        {"url": base_of(each["url"]), "key_env": each.get("key_env")}
        for each in (chain if isinstance(chain, list) else [chain])
        if isinstance(each, dict) and isinstance(each.get("url"), str)
    ]


def given(store: Store) -> list[tuple[Destination, int]]:
    """Those of them that the person has allowed, each with the nanosecond at which they did."""
    asked = asked_for(store.config)
    allowed = grants.read(store.root, GRANT).get("prompts", []) if asked else []
    return [(where, since) for where, since in allowed if where in asked]


def since(given: list[tuple[Destination, int]]) -> int:
    """Only what was said after this may be sent, since any of those models may get it."""
    return max((at for _, at in given), default=0)
