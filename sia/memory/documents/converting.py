"""From a document's bytes to its text, once its name and its content agree on what it is."""

import contextlib
import json
import os
import re
import subprocess
import sys

from sia.base import paths, text
from sia.base.errors import Refusal

SECONDS = 90
TEXT_ENDINGS = (*paths.PROSE, ".txt", ".text")
_ENDINGS = {
    **dict.fromkeys((*TEXT_ENDINGS, ""), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "docx",
}
_MEDIA_TYPES = {
    **dict.fromkeys(("text/plain", "text/markdown", "text/x-markdown", "text/x-rst"), "text"),
    **dict.fromkeys(("text/html", "application/xhtml+xml"), "html"),
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}
_LOOKS = {"text": "text", "html": "HTML", "pdf": "a PDF", "docx": "a DOCX or other zip file"}


def unfit(name: str, words: str) -> Refusal:
    fix = "Give Markdown, text, HTML, or a PDF or DOCX whose text can be selected without a password."
    return Refusal.of("document-unreadable", f"{name} {words}.", fix)


def form_of(name: str, media_type: str = "") -> str:
    if media_type not in ("", "application/octet-stream"):
        form, said = _MEDIA_TYPES.get(media_type), text.shorten(media_type, 60)
    else:
        said = os.path.splitext(name.partition("?")[0])[1].lower()
        form = _ENDINGS.get(said)
    if form is None:
        raise unfit(name, f"is {said}, which SIA does not read")
    return form


def _decoded(name: str, data: bytes, charset: str | None) -> str:
    """A byte order mark outranks what the document declares."""
    if charset and not text.declared(data):
        with contextlib.suppress(LookupError, ValueError):
            data = data.decode(charset).encode()
    found = text.decode(data)
    if found is None:
        raise unfit(name, "is not text")
    if found.count("\ufffd") > max(2, len(found) / 50):
        fix = "Save it as UTF-8."
        raise Refusal.of("document-unreadable", f"{name} is in an encoding that cannot be told.", fix)
    return found


def _apart(name: str, form: str, data: bytes) -> str:
    command = [sys.executable, "-P", "-m", "sia.memory.documents.formats", form]
    try:
        answer = json.loads(
            subprocess.run(command, input=data, capture_output=True, timeout=SECONDS, check=False).stdout
        )
    except subprocess.TimeoutExpired:
        raise unfit(name, f"takes more than {SECONDS} seconds to read") from None
    except ValueError:
        raise unfit(name, "is damaged, or needs too much memory to read") from None
    if "unfit" in answer:
        raise unfit(name, answer["unfit"])
    return str(answer["text"])


def as_text(name: str, form: str, data: bytes, charset: str | None = None) -> str:
    if not data.strip():
        return ""
    if form == "docx" and data.startswith(b"\xd0\xcf\x11\xe0"):
        raise unfit(name, "is encrypted, or is an old .doc file")
    looks = "pdf" if data.lstrip().startswith(b"%PDF-") else "docx" if data.startswith(b"PK\3\4") else None
    if looks != form and (looks or form in ("pdf", "docx")):
        raise unfit(name, f"claims to be {_LOOKS[form]}, but is {_LOOKS[looks] if looks else 'not'}")
    if form == "text":
        if len(data) > text.MAX_TEXT_BYTES:
            raise Refusal.of("too-large", f"{name} has more than {text.MAX_TEXT_BYTES:,} bytes.", "Split it.")
        return _decoded(name, data, charset)
    if form == "html":
        declared = re.search(rb"(?i)<meta[^>]{1,100}charset=[\"']?([\w-]+)", data[:2048])
        data = _decoded(name, data, charset or (declared[1].decode() if declared else None)).encode()
    return _apart(name, form, data)
