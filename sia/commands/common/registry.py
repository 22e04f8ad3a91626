"""Finding the commands. Each other module or package of `sia.commands` is one, and its docstring is its line of help."""

import os
import re
from importlib import import_module
from types import ModuleType

from sia.commands.common.declare import COMMANDS, Command, misdeclared

PANELS = (
    "Every day",
    "Find and remember",
    "Rules and feedback",
    "Agents and models",
    "See and share",
    "Set up",
    "Look up",
)
_HERE = os.path.dirname(os.path.dirname(__file__))


def _modules_in(folder: str) -> list[str]:
    return sorted(
        name.removesuffix(".py") for name in os.listdir(folder) if re.fullmatch(r"[a-z]\w*(\.py)?", name)
    )


def _load(word: str, until: str = "") -> ModuleType | None:
    """The module of a top-level command, with its subcommands declared: all, or as far as the one named."""
    name = word.replace("-", "_")
    if "_" in word or name == "common" or name not in _modules_in(_HERE):
        return None
    module = import_module(f"sia.commands.{name}")
    for folder in getattr(module, "__path__", ()):
        for inner in _modules_in(folder):
            if until not in COMMANDS:
                import_module(f"{module.__name__}.{inner}")
    if getattr(module, "PANEL", None) not in PANELS:
        raise misdeclared(module.__name__, f"set `PANEL` to one of: {', '.join(PANELS)}")
    if not any(each.split()[0] == word for each in COMMANDS):
        raise misdeclared(module.__name__, f'put `@command("{word}")` on a function')
    return module


def named(words: list[str]) -> Command | None:
    """The command that a call begins with, given its first two words."""
    if not words or not _load(words[0], " ".join(words)):
        return None
    return COMMANDS.get(" ".join(words)) or COMMANDS.get(words[0])


def has_subcommands(name: str) -> bool:
    return any(each.startswith(name + " ") for each in COMMANDS)


def summary(word: str) -> str | None:
    """A top-level command's line of help, or None when there is no such command."""
    module = _load(word)
    return module.__doc__ if module else None


def menu() -> dict[str, dict[str, str]]:
    """The lines of `sia --help`, by panel."""
    found: dict[str, dict[str, str]] = {panel: {} for panel in PANELS}
    for word in (name.replace("_", "-") for name in _modules_in(_HERE)):
        if module := _load(word):
            found[module.PANEL][word] = module.__doc__ or ""
    return found


def commands(word: str | None = None) -> dict[str, Command]:
    """All of them, or at least those under one word, so that a call imports only its own."""
    if word is None:
        menu()
    else:
        _load(word)
    return COMMANDS
