"""The documents to ingest: the files and addresses that the user names, or else the project's own docs."""

import base64
import contextlib
import ipaddress
import os
import re
import time
import zlib
from collections.abc import Sequence
from http.client import HTTPResponse
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit
from urllib.request import getproxies

from sia.base import git, http_client, paths, text, tree
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import roles
from sia.notes.documents import chunking, decision_records, file_types
from sia.rules import instructions

MOST_BYTES, MOST_REDIRECTS = 20_000_000, 5
SECONDS = 30.0
_SAVE = "Save the document yourself, and ingest the file."
_CREDENTIAL = r"(?i)[^=]*(?:token|key|secret|passw|pwd|sig|auth|credential|session|jwt)[^=]*=.*|code=.*"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Fetched(NamedTuple):
    data: bytes
    media_type: str
    charset: str | None


def is_public(address: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by that."""
    found = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(found, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(found.packed[-4:]) if found in _NAT64 else None
        if inner := found.ipv4_mapped or found.sixtofour or translated:
            return is_public(str(inner))
        if found.is_site_local or found.teredo:
            return False
    return found.is_global and not (found.is_multicast or found.is_reserved)


def _parts(url: str) -> SplitResult:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    raise Refusal.of("fetch-failed", "Only a well-formed http or https address can be fetched.", _SAVE)


def address_name(url: str) -> str:
    """The address as it is stored and shown: with no credentials and no fragment."""
    parts = _parts(url)
    query = "&".join(each for each in parts.query.split("&") if not re.fullmatch(_CREDENTIAL, each))
    return redact(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query, fragment="").geturl())


def _public_only(host: str, addresses: Sequence[str]) -> Sequence[str]:
    if private := [each for each in addresses if not is_public(each)]:
        fix = "If you trust it, run the command yourself with --allow-private."
        raise Refusal.of("private-address", f"{host} leads to {private[0]}, which is not public.", fix)
    return addresses


def _body(response: HTTPResponse, name: str) -> bytes:
    is_too_large = (response.length or 0) > MOST_BYTES
    data = b"" if is_too_large else http_client.read_body(response, MOST_BYTES)
    coding = response.getheader("Content-Encoding", "identity").lower()
    is_whole = True
    if coding != "identity" and 0 < len(data) <= MOST_BYTES:
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        data = unpacker.decompress(data, MOST_BYTES + 1)
        is_whole = unpacker.eof
    if is_too_large or len(data) > MOST_BYTES:
        raise Refusal.of("too-large", f"{name} has more than {MOST_BYTES:,} bytes.", "Ingest a part of it.")
    if not is_whole:
        raise OSError("the answer was cut short")
    return data


def _hop(parts: SplitResult, name: str, deadline: float, *, allow_private: bool) -> Fetched | str:
    """The document, or where it has moved to."""
    headers = {"User-Agent": "sia", "Accept-Encoding": "gzip", "Connection": "close"}
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["Authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
    path, query = (quote(each, "%/?&=:@+,;!$'()*") for each in (parts.path, parts.query))
    url, admit = (
        parts._replace(path=path, query=query),
        (lambda _, every: every) if allow_private else _public_only,
    )
    with http_client.request("GET", url, headers, deadline=deadline, admit=admit) as response:
        if response.status in (301, 302, 303, 307, 308) and (moved := response.getheader("Location")):
            return moved
        if response.status != 200:
            raise Refusal.of("fetch-failed", f"{name} answered {response.status}.", "Check the address.")
        media_type = response.headers.get_content_type() if response.getheader("Content-Type") else ""
        return Fetched(_body(response, name), media_type, response.headers.get_content_charset())


def fetch(url: str, *, allow_private: bool = False) -> Fetched:
    """The address of each redirect is checked like the first."""
    name, deadline = address_name(url), time.monotonic() + SECONDS
    try:
        for _ in range(MOST_REDIRECTS + 1):
            answer = _hop(_parts(url), name, deadline, allow_private=allow_private)
            if isinstance(answer, Fetched):
                return answer
            # Credentials are part of the host's name here, so a redirect to another host drops them.
            was_secure, url = _parts(url).scheme == "https", urljoin(url, answer)
            if was_secure and _parts(url).scheme == "http":
                raise OSError("it redirects from https to http")
        reason = f"it redirects more than {MOST_REDIRECTS} times"
    except OSError as cause:
        proxied = " (SIA uses no proxy)" if getproxies().keys() & {"http", "https"} else ""
        is_late = isinstance(cause, http_client.Late) or time.monotonic() >= deadline
        reason = f"it took more than {SECONDS:g} seconds" if is_late else shorten(str(cause), 160) + proxied
    except (ValueError, zlib.error):
        reason = "the address or the answer is malformed"
    raise Refusal.of("fetch-failed", f"{name} could not be fetched: {reason}.", _SAVE)


class Document(NamedTuple):
    # A path in the project, an absolute path, or an address.
    source: str
    text: str
    is_own: bool


def is_address(given: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+://", given) is not None


def _is_prose(path: str) -> bool:
    return path.lower().endswith(file_types.TEXT_ENDINGS) or os.path.basename(path) in (
        "README",
        ".cursorrules",
    )


def _own_prose(root: str) -> set[str]:
    """Ignored, installed and copied files are not the project's own word."""
    return {
        path
        for path in tree.listing(root)
        if _is_prose(path)
        and not roles.reason_to_skip(path)
        and not {"vendor", "third_party", "node_modules"} & {*path.split("/")}
        and os.path.basename(path) != "KNOWLEDGE.md"
        and paths.resolve(root, path) == path
    }


def _is_documentation(path: str) -> bool:
    folder, name = os.path.split(path.lower())
    is_in_docs = folder.partition("/")[0] in ("doc", "docs", "documentation")
    is_machinery = re.match(r"(?:.*requirements.*|robots|cmakelists)\.txt|(?:.*[-_])?template\.\w+$", name)
    return not is_machinery and bool(
        is_in_docs
        or (not folder and name.startswith(("readme", "contributing", "architecture")))
        or instructions.is_instruction_file(path)
        or decision_records.is_record(path)
    )


def source_of(root: str, given: str, cwd: str | None) -> str:
    """The name under which its notes are kept."""
    if is_address(given):
        return text.shorten(address_name(given), 500)
    here = os.path.join(cwd or root, os.path.expanduser(given))
    full = paths.real(here if os.path.lexists(here) else os.path.join(root, given))
    inside = paths.relative(root, full)
    return full if inside is None else inside


def _file(root: str, source: str, *, is_own: bool) -> Document:
    full = os.path.join(root, source)
    if roles.reason_to_skip(source) == "secret" or paths.keeper(source):
        raise Refusal.of("reserved-path", f"{source} holds secrets or a tool's own data.", "Name a document.")
    if not os.path.isfile(full):
        text.read(full, source)
    file_type = file_types.file_type_of(source)
    try:
        with open(full, "rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as cause:
        message = f"{source} cannot be read: {cause.strerror}."
        raise Refusal.of("file-unreadable", message, "Check its permissions.") from None
    if len(data) > MOST_BYTES:
        raise Refusal.of("too-large", f"{source} has more than {MOST_BYTES:,} bytes.", "Split it.")
    held = file_types.as_text(source, file_type, data)
    # What `memory export` writes may quote outside content, which must not come back as the project's own.
    return Document(source, held, is_own and not roles.is_exported(held))


def _page(source: str, url: str, *, allow_private: bool) -> Document:
    page = fetch(url, allow_private=allow_private)
    file_type = file_types.file_type_of(source, page.media_type)
    return Document(source, file_types.as_text(source, file_type, page.data, page.charset), is_own=False)


def named_documents(
    root: str, sources: Sequence[str], cwd: str | None, *, allow_private: bool
) -> list[Document]:
    """A folder of the project stands for the Markdown and text in it."""
    own, found = _own_prose(root), dict[str, Document]()
    for given in sources:
        source = source_of(root, given, cwd)
        if within := sorted(path for path in own if not source or path.startswith(f"{source}/")):
            found |= {path: _file(root, path, is_own=True) for path in within}
        elif source not in found:
            found[source] = (
                _page(source, given, allow_private=allow_private)
                if is_address(given)
                else _file(root, source, is_own=source in own)
            )
            if not chunking.sections(found[source].text):
                raise Refusal.of(
                    "document-unreadable", f"{source} has no text to keep.", "Check the document."
                )
    return list(found.values())


def _is_guidance(path: str) -> bool:
    return instructions.is_instruction_file(path) or decision_records.is_record(path)


def _untracked(root: str, found: Sequence[str]) -> list[str]:
    """Git's index decides, so `git add` is enough before the first commit."""
    if not found or git.directory(root) is None:
        return []
    tracked = {*(git.paths(root, "ls-files", "--recurse-submodules") or ())}
    return [path for path in found if path not in tracked]


def discovered_documents(root: str, *, only_guidance: bool = False) -> tuple[list[Document], list[Finding]]:
    """One that cannot be read is passed over with a warning, since nobody asked for it by name.

    So is guidance that git does not track, which may be one person's own, while its notes would be everyone's.
    """
    found, findings = [], []
    listed = sorted(filter(_is_guidance if only_guidance else _is_documentation, _own_prose(root)))
    personal = listed if only_guidance else [*filter(instructions.is_instruction_file, listed)]
    if untracked := _untracked(root, personal):
        message = f"Passed over what git does not track: {some(untracked, 10)}."
        fix = "To share one, `git add` it and run `sia memory ingest" + " --seed" * only_guidance + "`."
        findings.append(warning("seed-untracked", message, fix))
    for path in (each for each in listed if each not in untracked):
        try:
            found.append(_file(root, path, is_own=True))
        except Refusal as refusal:
            findings += as_warnings(refusal.findings)
    return [each for each in found if each.is_own], findings
