"""Who is running SIA: a user name, and the agent host when there is one."""

from __future__ import annotations

import os

from sia.base import git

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
    "QWEN_CODE": "qwen",
    "CLINE_WRAPPER_PATH": "cline",
    "AMP_CURRENT_THREAD_ID": "amp",
    "SIA_ORCHESTRATED": "worker",
    "AI_AGENT": "agent",
}
_host: str | None = None


def agent() -> str | None:
    return next((host for name, host in AGENT_MARKERS.items() if os.environ.get(name, "0") not in "0"), _host)


def act_as(host: str) -> None:
    """For a process that a host starts without any marker of its own, as it does hooks."""
    global _host
    _host = host


def user(root: str) -> str:
    return (
        git.line(root, "config", "user.name")
        or os.environ.get("USER")
        or os.environ.get("USERNAME")
        or "unknown"
    )
