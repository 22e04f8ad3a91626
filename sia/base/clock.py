"""Times as SIA stores them: UTC, to the second."""

from __future__ import annotations

import time


def stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(seconds))
