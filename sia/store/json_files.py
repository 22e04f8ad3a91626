"""The store's JSON files: saying exactly what is wrong with a damaged one, and sealing those that SIA keeps for itself.

A seal is a checksum that lets a reader trust a file's shape without validating it. It shows damage and casual edits,
and is no defence against someone who computes a new one.
"""

from __future__ import annotations

import json
import os
from binascii import crc32

from sia.base import text
from sia.base.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


FORMAT = 1
LOG_FORMAT = 2
MAX_FILE_BYTES = 200_000_000


class Unreadable(Exception):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


def content(path: str, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return text.read(path, "the file", limit)
    except Refusal as refusal:
        raise Unreadable(refusal.findings[0]["message"].rstrip(".")) from None


def own_content(path: str) -> str:
    """For what SIA wrote itself. A link in a clone could lead to another project's."""
    if os.path.islink(path):
        raise Unreadable("it is a symbolic link")
    return content(path)


def conflict_line(source: str) -> int | None:
    lines = enumerate(source.split("\n"), 1)
    return next((number for number, line in lines if line.startswith("<<<<<<<")), None)


def parse(source: str) -> Any:
    try:
        return json.loads(source)
    except json.JSONDecodeError as cause:
        if line := conflict_line(source):
            raise Unreadable("it holds git conflict markers", line) from None
        raise Unreadable(f"it is not valid JSON ({cause.msg})", cause.lineno) from None
    except (RecursionError, ValueError):
        raise Unreadable("it nests too deeply or holds an oversized number") from None


def too_new(name: str) -> Refusal:
    message = f"{name} was written by a newer SIA than this one. Nothing was changed."
    return Refusal.of("store-too-new", message, "Upgrade SIA as `sia doctor` says, then try again.", name)


def refuse_newer(value: object, name: str, key: str = "schema_version", newest: int = FORMAT) -> None:
    version = value.get(key) if isinstance(value, dict) else None
    if isinstance(version, int | float) and version > newest:
        raise too_new(name)


_SEAL_KEY = "sia seal"


def seal_of(content: str) -> int:
    return crc32(content.encode("utf-8", "backslashreplace"))


def dump_sealed(value: Mapping[str, object]) -> str:
    return json.dumps({**value, _SEAL_KEY: seal_of(json.dumps(value))})


def load_sealed(path: str) -> dict[str, Any] | None:
    """What `dumps` wrote there. None when the file is missing, damaged or edited."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    return value if value.pop(_SEAL_KEY, None) == seal_of(json.dumps(value)) else None
