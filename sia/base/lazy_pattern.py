"""Regular expressions that are compiled at first use. Compiling all that a command imports takes longer than its work."""

from __future__ import annotations

import re


class LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods and its `pattern`. The functions of `re` do not take it, and it is no match's `re`."""
    return LazyPattern(pattern, flags)  # type: ignore[return-value]
