"""Which hosts have called a hook in this checkout, and what their hook files then held. On the hot path."""

from __future__ import annotations

import os

from sia.base import files, text
from sia.base.hashes import digest
from sia.store import layout

# The host table has these too, but takes too long to load for a hook.
HOOK_FILES = {
    "amp": [".amp/plugins/sia.ts"],
    "antigravity": [".agents/hooks.json"],
    "claude": [".claude/settings.json", ".claude/settings.local.json"],
    "cline": [".cline/plugins/sia.js", ".clinerules/hooks/PreToolUse", ".clinerules/hooks/PreToolUse.ps1"],
    "codex": [".codex/hooks.json"],
    "copilot": [".github/hooks/sia.json"],
    "cursor": [".cursor/hooks.json"],
    "gemini": [".gemini/settings.json"],
    "kiro": [".kiro/hooks/sia.json"],
    "opencode": [".opencode/plugins/sia.js"],
    "qwen": [".qwen/settings.json"],
    "windsurf": [".devin/hooks.v1.json", ".windsurf/hooks.json", ".devin/hooks.json"],
}


def _mark(root: str, host: str) -> str:
    return os.path.join(root, layout.FOLDER, "local", f"heard-from-{host}")


def _digests(root: str, host: str) -> dict[str, str]:
    """Git may check a file out with other line endings, and that is no change."""
    contents = {name: text.try_read(os.path.join(root, name)) for name in HOOK_FILES.get(host, [])}
    return {name: digest(content.replace("\r\n", "\n")) for name, content in contents.items() if content}


def is_heard(root: str, host: str) -> bool:
    return os.path.lexists(_mark(root, host))


def changed(root: str, host: str) -> list[str]:
    """The hook files that hold something else than when the host was last heard."""
    noted = text.try_read(_mark(root, host))
    return [name for name, now in _digests(root, host).items() if now not in noted] if noted else []


def note(root: str, host: str) -> None:
    """Call it with the store open, which has made sure that its folders are no links."""
    mark, now = _mark(root, host), " ".join(_digests(root, host).values()) + "\n"
    if text.try_read(mark) != now:
        try:
            layout.make_ignored(os.path.dirname(mark))
            files.write(mark, now, durable=False)
        except OSError:
            return
