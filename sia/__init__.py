"""SIA makes a coding agent's "done" true, and makes a correction stick.

The names in `__all__` here, in `sia.memory` and in `sia.retrieval` are the public Python API. The rest is private.
"""

from sia.base.version import __version__

__all__ = ["Project", "Refusal", "SiaError", "StoreFault", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.api import Project
    from sia.base.errors import Refusal, SiaError, StoreFault
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use, because every command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'sia' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("sia.api" if name == "Project" else "sia.base.errors"), name)
