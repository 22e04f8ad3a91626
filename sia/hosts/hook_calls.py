"""Finding the hooks in a settings file that call SIA, whatever else the user has changed in them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sia.hosts.host_table import Entry

_COMMANDS = ("command", "commandWindows", "bash", "powershell")
_FOLDER = re.compile(r"[^\s';]*/(?=sia hook )")


def _commands(hook: Any) -> list[str]:
    if not isinstance(hook, dict):
        return []
    return [hook[key] for key in _COMMANDS if isinstance(hook.get(key), str)] + _commands(hook.get("action"))


def members(item: Any) -> list[Any]:
    """The hooks of a matcher's group, or the item itself in a host that has no groups."""
    inner = item.get("hooks") if isinstance(item, dict) else None
    return inner if isinstance(inner, list) else [item]


def is_named(value: Any, host: str) -> bool:
    return f"sia hook {host}" in json.dumps(value, default=str)


def calling(data: Any, host: str, keys: tuple[str, ...] = ()) -> Iterator[Entry]:
    """Each item, under any event, with a hook that calls SIA."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from calling(value, host, (*keys, key))
    elif isinstance(data, list):
        for item in data:
            if any(is_named(_commands(hook), host) for hook in members(item)):
                yield {"keys": list(keys), "value": item, "item": True}


def only_calls(hook: Any, host: str, written: list[Entry]) -> bool:
    """Whether it does nothing but call SIA, so that no work of the user's goes with it."""
    ours = {line for entry in written for each in members(entry["value"]) for line in _commands(each)}
    plain = rf"[^;&|`(\n]*\bsia hook {host}(\s+2>\s*/dev/null)?(\s*\|\|\s*(true|exit 0))?\s*"
    lines = _commands(hook)
    return is_named(lines, host) and all(
        _FOLDER.sub("", line) in ours or re.fullmatch(plain, line) for line in lines
    )
