"""Telling a real-looking key from a placeholder, a test's dummy or a checksum. This is the hot path."""

from __future__ import annotations

import os
import re

from sia.base import git
from sia.base.redaction import secret_values

# These are known only by the name before them. Any other kind has a form of its own.
_BY_CONTEXT = ("password", "secret", "authorization", "url-password")
_TESTS = r"(?i)(?:^|[/_.-])(?:tests?|specs?|e2e|conftest|mocks?|fixtures?|testdata|snap|examples?|samples?)(?:[/_.-]|$)"
_FIXTURES = (
    r"(?i)(?:^|/)_*(?:fixtures?|test_?data|mocks?)_*/|(?:^|/)tests?/(?:\w+/)*(?:certs?|keys|data|resources)/"
)
_LOCKS = (".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl", "shrinkwrap.json", ".sum")
_MADE_UP = (
    r"(?i)dummy|fake|sample|test|mock|placeholder|your|invalid|redacted|not.?(?:a.?)?real|deadbeef"
    r"|1234567|abcdefg|(.)\1{6}"
)
_PUBLIC = ("pk_", "pk.", "pub", "phc_", "0x", "sha1-", "sha256", "sha512", "arn:")
_JWT_IO = "eyJzdWIiOiIxMjM0NTY3ODkw"


def _is_real(path: str, kind: str, value: str) -> bool:
    if kind == "private-key":
        body = "".join(re.findall(r"[A-Za-z0-9+/]{16,}", value))
        return len(set(body)) > 20 and not re.search(_FIXTURES, path)
    if re.search(_MADE_UP, value[:500]) or _JWT_IO in value:
        return False
    if kind in (*_BY_CONTEXT, "jwt") and (path.endswith(_LOCKS) or re.search(_TESTS, path)):
        return False
    if kind not in _BY_CONTEXT:
        return True
    # A generated value keeps switching between digits, capitals and small letters. Words do not.
    runs = len(re.findall(r"\d+|[A-Z][a-z]+|[A-Z]+|[a-z]+", value))
    is_generated = len(value) >= 20 and value.isascii() and runs * 4 > len(value)
    return is_generated and not value.startswith(_PUBLIC)


def real(path: str, text: str, lines: set[int]) -> list[tuple[str, int]]:
    """The kind and line of each key on those lines. The others are not searched, unless a key may span several."""
    if "PRIVATE KEY" not in text:
        text = "\n".join(line if number in lines else "" for number, line in enumerate(text.split("\n"), 1))
    found, line, position = [], 1, 0
    for start, end, kind in secret_values(text):
        line, position = line + text.count("\n", position, start), start
        if _is_real(path, kind, text[start:end]):
            found.append((kind, line))
    return found


def stays_here(root: str, path: str) -> bool:
    """Whether this is a file in which keys belong, since no commit will hold it."""
    if git.directory(root):
        return git.line(root, "check-ignore", "--", path) is not None
    from sia.rules.secret_files import is_env_file

    return is_env_file(os.path.join(root, path))
