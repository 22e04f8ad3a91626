"""Every operation, by name."""

from importlib import import_module

from sia.ops.declare import OPERATIONS, Operation

# The commands that each module declares, so that a call imports only its own.
HOMES = {
    "adapters": ("adapter",),
    "allowing": ("allow",),
    "amending": ("amend", "approve"),
    "changes": ("change",),
    **{f"code.{name}": ("code",) for name in ("calls", "impact", "layout", "symbols")},
    "demo": ("demo",),
    "doctor": ("doctor",),
    "learning": ("rule",),
    "enforcing": ("preflight", "rule"),
    "rule_files": ("rule",),
    "feedback": ("record", "capture", "convergence"),
    "git_hooks": ("git-hooks",),
    "history": ("log",),
    "claiming": ("task",),
    "scheduling": ("task",),
    "orchestrating": ("orchestrate",),
    "running": ("orchestrate",),
    "scripting": ("exec",),
    "undoing": ("change", "undo"),
    "memory.notes": ("note",),
    "memory.linking": ("note",),
    "memory.documents": ("note", "memory"),
    "memory.candidates": ("note",),
    "memory.exchange": ("memory",),
    "memory.upkeep": ("memory",),
    "memory.times": ("memory",),
    "memory.graph": ("note", "why"),
    "progress": ("next", "status", "advance"),
    "proof": ("run",),
    "tracing": ("trace",),
    "reading": ("guide", "template", "inspect", "explain", "schema"),
    "searching": ("index", "search", "brief"),
    "setup": ("init", "owner"),
    "skills": ("skill",),
    "suggesting": ("trace",),
    "tasks": ("task", "integration"),
    "viewing": ("view",),
    "reporting": ("report",),
    "workspace": ("workspace",),
    "packs": ("pack", "workspace"),
    "team": ("team",),
    "providers": ("model",),
    "proposals": ("model",),
    "benching": ("bench",),
    "advising": ("bench",),
    "verdict": ("check",),
}


def operations(command: str | None = None) -> dict[str, Operation]:
    """All of them, or at least those of one command."""
    for module, commands in HOMES.items():
        if command is None or command in commands:
            import_module(f"sia.ops.{module}")
    return OPERATIONS
