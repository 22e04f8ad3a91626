"""Names of changes, tasks and owners."""

import re

from sia.base.errors import Refusal
from sia.store.records import NAME_PATTERN

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def require_name(name: str, what: str) -> str:
    """Names become folders, so they must be usable on every common system."""
    if not re.fullmatch(NAME_PATTERN, name) or _WINDOWS_DEVICE.fullmatch(name) or name.endswith("."):
        fix = (
            "Use a letter or digit, then up to 79 of those or `._-`; no final dot and no Windows device name."
        )
        raise Refusal.of("bad-input", f"{name!r} cannot be {what}.", fix)
    return name
