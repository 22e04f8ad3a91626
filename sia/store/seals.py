"""Checksums for what SIA writes for itself, so that a reader can trust its shape without validating it.

A seal shows damage and casual edits. It is no defence against someone who computes a new one.
"""

from __future__ import annotations

import json
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_KEY = "sia seal"


def of(content: str) -> int:
    return crc32(content.encode("utf-8", "backslashreplace"))


def dumps(value: Mapping[str, object]) -> str:
    return json.dumps({**value, _KEY: of(json.dumps(value))})


def load(path: str) -> dict[str, Any] | None:
    """What `dumps` wrote there. None when the file is missing, damaged or edited."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    return value if value.pop(_KEY, None) == of(json.dumps(value)) else None
