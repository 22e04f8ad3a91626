"""The hooks of Codex, which speaks Claude Code's protocol."""

from sia.hosts.dialects.claude import read, write

__all__ = ["read", "write"]
