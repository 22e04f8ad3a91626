"""Where the user lets prompts go, and with which of their variables. The config only asks."""

import os
import re

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.extras.models.settings import Provider
from sia.store import grants

_GRANT = "models"


class Destination(TypedDict):
    url: str
    key_env: str | None


def destination(provider: Provider) -> Destination:
    return {"url": provider.url, "key_env": provider.key_env}


def is_needed(provider: Provider) -> bool:
    return not provider.is_local or provider.key_env is not None


def given(root: str) -> list[Destination]:
    return list(grants.read(root, _GRANT).get("allowed", []))


def keep(root: str, allowed: list[Destination]) -> None:
    if allowed:
        grants.give(root, _GRANT, {"allowed": allowed})
    else:
        grants.withdraw(root, _GRANT)


def describe(where: Destination) -> str:
    key = f" and the value of ${where['key_env']}" if where["key_env"] else ""
    return f"this project's text{key} to {where['url']}"


def command(where: Destination) -> str:
    return f"sia model allow {where['url']}" + (f" --key-env {where['key_env']}" if where["key_env"] else "")


def key_for(root: str, provider: Provider) -> str | None:
    """The key to send, if any. Refuses unless the provider may be called."""
    where = destination(provider)
    if is_needed(provider) and where not in given(root):
        message = f"The config asks to send {describe(where)}, which you have not allowed."
        fix = f"If you want that, run `{command(where)}` in your own terminal."
        raise Refusal.of("model-consent", message, fix)
    if provider.key_env is None:
        return None
    key = os.environ.get(provider.key_env, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        state = "holds a space or a character that no key has" if key else "is not set"
        message = f"${provider.key_env}, the key for {provider.url}, {state}."
        raise Refusal.of("model-key", message, f"Export {provider.key_env} where SIA is started.")
    return key
