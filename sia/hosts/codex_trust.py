"""Whether Codex has been told to trust a project's hooks. It skips the others without a word."""

import os
import re
import tomllib
from typing import Any

from sia.base import text
from sia.base.hashes import canonical, digest
from sia.hosts.host_table import Entry

HOOKS = ".codex/hooks.json"


def event(entry: Entry) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", entry["keys"][-1]).lower()


def seal(entry: Entry) -> str:
    """The hash that Codex stores when its user approves this hook, and that any change to the hook voids."""
    hooks = [{"async": False, **hook} for hook in entry["value"]["hooks"]]
    return "sha256:" + digest(canonical({**entry["value"], "event_name": event(entry), "hooks": hooks}))


def _approvals() -> dict[str, Any]:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    try:
        return dict(tomllib.loads(text.try_read(os.path.join(home, "config.toml")) or "")["hooks"]["state"])
    except (ValueError, KeyError, TypeError):
        return {}


def untrusted(root: str, entries: list[Entry]) -> list[str]:
    """The events whose hook Codex would skip."""
    approvals = _approvals()

    def is_trusted(entry: Entry) -> bool:
        return any(
            key.startswith(f"{os.path.join(root, HOOKS)}:{event(entry)}:")
            and isinstance(state, dict)
            and state.get("trusted_hash") == seal(entry)
            and state.get("enabled", True)
            for key, state in approvals.items()
        )

    return [entry["keys"][-1] for entry in entries if not is_trusted(entry)]
