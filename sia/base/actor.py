"""Who is running SIA: a user name, and the agent host when there is one."""

from __future__ import annotations

import os

from sia.base import git
from sia.base.errors import Refusal

# Variables that hosts set for the commands their agent runs.
AGENT_MARKERS = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "CODEX_CI": "codex",
    "GEMINI_CLI": "gemini",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "SIA_ORCHESTRATED": "worker",
    "AI_AGENT": "agent",
}


def agent() -> str | None:
    return next((host for name, host in AGENT_MARKERS.items() if os.environ.get(name, "0") not in "0"), None)


def require_person(command: str) -> None:
    if host := agent():
        message = f"`{command}` is for a person, and it was started by an agent ({host})."
        raise Refusal.of("person-only", message, f"Ask the user to run `{command}` in their own terminal.")


def user(root: str) -> str:
    return (
        git.line(root, "config", "user.name")
        or os.environ.get("USER")
        or os.environ.get("USERNAME")
        or "unknown"
    )
