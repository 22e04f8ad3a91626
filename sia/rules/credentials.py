"""Telling real credentials from examples: `.env` files, private keys, and keys in text. This is the hot path."""

from __future__ import annotations

import os
import re

from sia.base import git
from sia.base.redaction import secret_values

_EXAMPLES = frozenset(
    ["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"]
)
_NOT_DATA = frozenset(
    ["md", "rst", "html", "py", "js", "mjs", "cjs", "ts", "go", "rs", "rb", "c", "h", "sh", "j2"]
)
_PUBLIC = frozenset(
    ["pub", "public", "pubkey", "publickey", "cert", "crt", "csr", "ca", "cacert", "chain", "fullchain"]
)
_SSH_KEYS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_KEY_STORES = (".p12", ".pfx", ".jks", ".keystore", ".ppk", ".p8")


def _name(path: str) -> tuple[str, list[str]]:
    name = os.path.basename(path).lower()
    return name, name.replace("-", ".").replace("_", ".").split(".")


def _is_example(words: list[str]) -> bool:
    """`example.com.key` is the key of a domain."""
    return words[-1] in _NOT_DATA or not _EXAMPLES.isdisjoint(
        words[-2:] + words[2:3] * (words[1:2] == ["env"])
    )


def is_env_file(path: str) -> bool:
    name, words = _name(path)
    is_named = name.endswith(".env") or name.startswith((".env.", ".env-", ".env_")) or ".env." in name
    return is_named and not _is_example(words) and not os.path.isdir(path)


def _head(path: str) -> bytes | None:
    try:
        if os.path.isfile(path):  # opening a pipe would wait
            with open(path, "rb") as file:
                return file.read(16_000).lstrip()
    except (OSError, ValueError):
        pass
    return None


def _may_be_a_key(head: bytes) -> bool:
    """Armoured, binary but for an archive such as a Keynote deck, or with a long run of encoded bytes."""
    import re

    if b"-----BEGIN " in head:
        return b"PRIVATE KEY" in head or b"Static key" in head
    if re.search(rb"[\0-\x08\x0e-\x1a]", head):
        return not head.startswith((b"PK\3\4", b"\xff\xfe", b"\xfe\xff"))
    runs = re.findall(rb"[A-Za-z0-9+/]{32,}|\A[\w+/=-]{16,}\s*\Z", head)
    return any(re.search(rb"\d", run) for run in runs) or b"PRIVATE KEY" in head


def is_private_key(path: str) -> bool:
    """By its content where that tells, and otherwise by its name. `.ssh` stands for the keys in it."""
    name, words = _name(path)
    if _is_example(words) or os.path.isdir(path):
        return name == ".ssh"
    content = _head(path)
    head = content or b""
    if head.startswith((b"-----BEGIN ", b"Bag Attributes", b"---- BEGIN ", b"ssh-", b"ecdsa-")):
        return b"PRIVATE KEY" in head
    if head.startswith(b"{") and b'"private_key": "-----BEGIN' in head:
        return True
    if content is not None and name.endswith((".pem", ".key")) and not _may_be_a_key(content):
        return False
    is_named = name.startswith(_SSH_KEYS) or name.endswith((".pem", ".key", *_KEY_STORES))
    return is_named and _PUBLIC.isdisjoint(words[-2:] if words[-1] != "key" else set(words) - {"ca", "cert"})


def has_a_telling_name(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return ".env" in name or name.startswith(_SSH_KEYS) or name.endswith((".pem", ".key", *_KEY_STORES))


NAMED = {"builtin:env-files": is_env_file, "builtin:private-keys": is_private_key}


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
_PUBLIC_PREFIXES = ("pk_", "pk.", "pub", "phc_", "0x", "sha1-", "sha256", "sha512", "arn:")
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
    return is_generated and not value.startswith(_PUBLIC_PREFIXES)


def real_keys(path: str, text: str, lines: set[int]) -> list[tuple[str, int]]:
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

    return is_env_file(os.path.join(root, path))
