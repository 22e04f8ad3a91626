"""Finding the commands. Each module or package here that has a `PANEL` is one, and its docstring is its line of help."""

import pkgutil
from importlib import import_module

import sia.commands
from sia.commands.declare import COMMANDS, Command


def commands(command: str | None = None) -> dict[str, Command]:
    """All of them, or at least those of one command."""
    for each in pkgutil.walk_packages(sia.commands.__path__, "sia.commands."):
        import_module(each.name)
    return COMMANDS
