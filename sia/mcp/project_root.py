"""Which project a tool call is about."""

import os

from sia.base import paths
from sia.base.errors import Refusal
from sia.store import layout

_HOST_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")
_FIX = "Give `project_root` the absolute path of the project's folder."


def choose_root(given: object, *, needed: bool) -> str:
    if given is None:
        return _implied_root(needed)
    if not isinstance(given, str) or not os.path.isabs(given):
        raise Refusal.of("bad-input", f"`project_root` is not an absolute path: {given!r:.200}.", _FIX)
    if not os.path.isdir(given):
        raise Refusal.of("bad-input", f"`project_root` is not a folder: {given!r:.200}.", _FIX)
    return given


def _implied_root(needed: bool) -> str:
    """A plugin's server starts in the plugin's cache, so a folder counts only if it is in a project."""
    named = [os.environ[name] for name in _HOST_VARIABLES if os.environ.get(name)]
    for folder in named or [os.curdir]:
        if os.path.isdir(folder) and (root := layout.find_root(paths.real(folder))):
            return root
    if needed:
        raise Refusal.of(
            "bad-input", "`project_root` is missing, and the server is not in a SIA project.", _FIX
        )
    return os.path.abspath(os.sep)
