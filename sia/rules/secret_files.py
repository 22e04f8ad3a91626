"""Telling a `.env` file or a private key from its example or its public half."""

from __future__ import annotations

import os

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
