"""Finding the hooks in a settings file that call SIA, whatever else the user has changed in them."""

import json
from collections.abc import Iterator
from typing import Any

from sia.hosts import hook_commands
from sia.hosts.host_table import Entry

_COMMANDS = ("command", "commandWindows", "bash", "powershell")


def command(hook: dict[str, Any], key: str) -> str:
    """As a line for a shell, also where the hook gives a program and its `args`."""
    words = [hook[key], *hook["args"]] if isinstance(hook.get("args"), list) else []
    return " ".join(json.dumps(str(word), ensure_ascii=False) for word in words) or hook[key]


def _commands(hook: Any) -> list[str]:
    if not isinstance(hook, dict):
        return []
    own = [command(hook, key) for key in _COMMANDS if isinstance(hook.get(key), str)]
    return own + _commands(hook.get("action"))


def members(item: Any) -> list[Any]:
    """The hooks of a matcher's group, or the item itself in a host that has no groups."""
    inner = item.get("hooks") if isinstance(item, dict) else None
    return inner if isinstance(inner, list) else [item]


def has_call(item: Any, host: str = "") -> bool:
    """With no `host`, any will do."""
    lines = (line for hook in members(item) for line in _commands(hook))
    return any(hook_commands.calling(line, host) != "never" for line in lines)


def calling(data: Any, host: str, keys: tuple[str, ...] = ()) -> Iterator[Entry]:
    """Each item, under any event, with a hook that calls SIA."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from calling(value, host, (*keys, key))
    elif isinstance(data, list):
        for item in data:
            if has_call(item, host):
                yield {"keys": list(keys), "value": item, "item": True}


def only_calls(hook: Any, host: str, written: list[Entry]) -> bool:
    """Whether it does nothing but call SIA, so that no work of the user's goes with it."""
    ours = {line for entry in written for each in members(entry["value"]) for line in _commands(each)}
    return {hook_commands.calling(line, host, ours) for line in _commands(hook)} == {"only"}
