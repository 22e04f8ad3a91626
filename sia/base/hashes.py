"""Content hashes, and the canonical JSON they are taken over."""

from __future__ import annotations

import json

try:
    # `hashlib` loads OpenSSL, which takes longer than hashing every document of a change.
    from _sha256 import sha256  # type: ignore[import-not-found,unused-ignore]
except ImportError:
    try:
        from _sha2 import sha256  # type: ignore[import-not-found,unused-ignore]
    except ImportError:
        from hashlib import sha256


def digest(content: str | bytes, length: int = 64) -> str:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    return str(sha256(data).hexdigest()[:length])


def canonical(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
