"""From a document's bytes to Markdown. A file type is added as one row of `FILE_TYPES`, with its converter.

A converter runs in a process of its own, so that it can be bounded and ended.
"""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sia.base import paths, system, text
from sia.base.errors import Refusal
from sia.base.text import MAX_TEXT_BYTES, shorten
from sia.notes import screening

SECONDS = 90
TEXT_ENDINGS = (*paths.PROSE, ".txt", ".text")


_MOST_MEMORY, _MOST_UNPACKED, _MOST_MEMBERS, _MOST_PAGES = 1_500_000_000, 60_000_000, 5_000, 2_000
_UNSEEN = (
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|indent)\s*:\s*-\d{3}"
    r"|(?<![\w-])(?:opacity|font-size|height)\s*:\s*0(?:\.0+)?[a-z%]*\s*(?:[;!]|$)|font-size\s*:\s*1p[xt]"
    r"|(?<![\w-])color\s*:\s*transparent"
)
_WHITE = r"(?i)(?<![\w-])color\s*:\s*(?:white|#fff(?:fff)?)\b"


class FileType(NamedTuple):
    name: str
    # As it reads in "claims to be ...".
    described: str
    endings: tuple[str, ...]
    media_types: tuple[str, ...]
    # From its bytes to Markdown, or None for text that is kept as it is. It may raise `UnfitError`.
    convert: Callable[[bytes], str] | None = None
    # The bytes that every such file starts with. A type with none is text, and `convert` is given it as UTF-8.
    magic: bytes = b""


class UnfitError(Exception):
    """Its words follow the document's name."""


def _hidden(words: str) -> str:
    """A word or two is a label on a control."""
    return f"{screening.HIDDEN} {shorten(words, 300)}" if len(words.split()) > 2 else ""


def _hiding_names(styles: str) -> set[str]:
    """The classes and ids that the page's own style sheet hides, by plain selectors."""
    rules = (each.rpartition("{") for each in styles.split("}"))
    return {each.strip() for names, _, body in rules if re.search(_UNSEEN, body) for each in names.split(",")}


def _html(data: bytes) -> str:
    from bs4 import BeautifulSoup, Comment
    from markdownify import MarkdownConverter

    page: Any = BeautifulSoup(data.decode(), "html.parser")
    hiding = _hiding_names("".join(each.get_text() for each in page("style")))
    for each in page(["script", "style", "title", "nav", "svg", "template", "iframe"]):
        each.extract()
    for each in page.find_all(string=lambda node: isinstance(node, Comment)):
        each.replace_with(_hidden(str(each)) if screening.planted(str(each)) else "")
    for each in page(True):
        style, names = each.get("style", ""), {f".{name}" for name in each.get("class", [])}
        is_white = re.search(_WHITE, style) and "background" not in style
        is_named = hiding & {*names, f"#{each.get('id')}"}
        if each.has_attr("hidden") or re.search(_UNSEEN, style) or is_white or is_named:
            each.replace_with(f" {_hidden(each.get_text(' '))} ")
    converter: Any = MarkdownConverter(
        heading_style="ATX", strip=["a", "img"], escape_underscores=False, escape_asterisks=False
    )
    return str(converter.convert_soup(page)).replace("¶", "")


def _pdf(data: bytes) -> str:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, LimitReachedError

    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted:
            raise UnfitError("is encrypted")
        if len(reader.pages) > _MOST_PAGES:
            raise UnfitError(f"has more than {_MOST_PAGES:,} pages")
        pages = [page.extract_text().strip() for page in _bounded(reader.pages)]
    except DependencyError:
        raise UnfitError("is encrypted") from None
    except LimitReachedError:
        raise UnfitError("unpacks to far more than a document would") from None
    if not any(pages):
        raise UnfitError("has no text, so it is scanned or blank, and SIA does no OCR")
    return "\n\n".join(f"# Page {number}\n\n{words}" for number, words in enumerate(pages, 1) if words)


def _bounded(pages: Any) -> Iterator[Any]:
    """Reading a page's drawing orders is slow, so their size is looked at first."""
    for page in pages:
        contents = page.get_contents()
        if contents is not None and len(contents.get_data()) > _MOST_UNPACKED // 6:
            raise UnfitError("unpacks to far more than a document would")
        yield page


def _require_modest(archive: zipfile.ZipFile) -> None:
    """A member that is longer than it declares fails its checksum here, a piece at a time."""
    members = archive.infolist()
    if len(members) > _MOST_MEMBERS or sum(each.file_size for each in members) > _MOST_UNPACKED:
        raise UnfitError(
            f"unpacks to more than {_MOST_UNPACKED:,} bytes or {_MOST_MEMBERS:,} files, like a zip bomb"
        )
    for each in members:
        if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnfitError("is packed in a way that no DOCX is")
        try:
            with archive.open(each) as member:
                while member.read(1 << 20):
                    pass
        except zipfile.BadZipFile:
            raise UnfitError("does not hold what it declares, so it is damaged or a zip bomb") from None


def _paragraph(block: Any) -> str:
    unseen = "".join(run.text for run in block.runs if run.font.hidden)
    words = "".join(each.text for each in block.iter_inner_content() if not _is_hidden(each))
    style = block.style.name or "" if block.style is not None else ""
    lead = "# " if style.startswith(("Heading", "Title")) else "- " if style.startswith("List") else ""
    return f"{lead if words.strip() else ''}{words}\n{_hidden(unseen)}".strip()


def _is_hidden(run: Any) -> bool:
    return hasattr(run, "font") and bool(run.font.hidden)


def _blocks(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            yield "\n".join(" | ".join(" ".join(_blocks(cell)) for cell in row.cells) for row in block.rows)
        else:
            yield _paragraph(block)


def _docx(data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _require_modest(archive)
    from docx import Document

    return "\n\n".join(_blocks(Document(io.BytesIO(data))))


FILE_TYPES = (
    FileType(
        "text", "text", (*TEXT_ENDINGS, ""), ("text/plain", "text/markdown", "text/x-markdown", "text/x-rst")
    ),
    FileType("HTML", "HTML", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"), _html),
    FileType("PDF", "a PDF", (".pdf",), ("application/pdf",), _pdf, b"%PDF-"),
    FileType(
        "DOCX",
        "a DOCX or other zip file",
        (".docx",),
        ("application/vnd.openxmlformats-officedocument.wordprocessingml.document",),
        _docx,
        b"PK\3\4",
    ),
)


def unfit(name: str, words: str) -> Refusal:
    fix = "Give Markdown, text, HTML, or a PDF or DOCX whose text can be selected without a password."
    return Refusal.of("document-unreadable", f"{name} {words}.", fix)


def file_type_of(name: str, media_type: str = "") -> FileType:
    if media_type not in ("", "application/octet-stream"):
        said = shorten(media_type, 60)
        fitting = [each for each in FILE_TYPES if media_type in each.media_types]
    else:
        said = os.path.splitext(name.partition("?")[0])[1].lower()
        fitting = [each for each in FILE_TYPES if said in each.endings]
    if not fitting:
        raise unfit(name, f"is {said}, which SIA does not read")
    return fitting[0]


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


def _converted_in_subprocess(name: str, file_type: FileType, data: bytes) -> str:
    command = [sys.executable, "-P", "-m", __name__, file_type.name]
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


def as_text(name: str, file_type: FileType, data: bytes, charset: str | None = None) -> str:
    """Its name and its content must agree on what it is."""
    if not data.strip():
        return ""
    if file_type.name == "DOCX" and data.startswith(b"\xd0\xcf\x11\xe0"):
        raise unfit(name, "is encrypted, or is an old .doc file")
    seen = [each for each in FILE_TYPES if each.magic and data.lstrip().startswith(each.magic)]
    if file_type not in seen and (seen or file_type.magic):
        raise unfit(
            name, f"claims to be {file_type.described}, but is {seen[0].described if seen else 'not'}"
        )
    if file_type.convert is None:
        if len(data) > MAX_TEXT_BYTES:
            raise Refusal.of("too-large", f"{name} has more than {MAX_TEXT_BYTES:,} bytes.", "Split it.")
        return _decoded(name, data, charset)
    if not file_type.magic:
        declared = re.search(rb"(?i)<meta[^>]{1,100}charset=[\"']?([\w-]+)", data[:2048])
        data = _decoded(name, data, charset or (declared[1].decode() if declared else None)).encode()
    return _converted_in_subprocess(name, file_type, data)


def _answer(name: str, data: bytes) -> dict[str, str]:
    convert = next(each.convert for each in FILE_TYPES if each.name == name and each.convert)
    try:
        markdown = convert(data)
    except UnfitError as cause:
        return {"unfit": str(cause)}
    except MemoryError:
        return {"unfit": "unpacks to far more than a document would"}
    except Exception:  # these parsers raise almost anything on a damaged file
        return {"unfit": f"is damaged, or is not {name}"}
    is_long = len(markdown) > MAX_TEXT_BYTES
    return (
        {"unfit": f"holds more than {MAX_TEXT_BYTES:,} characters of text"} if is_long else {"text": markdown}
    )


if __name__ == "__main__":
    system.limit_memory(_MOST_MEMORY)
    json.dump(_answer(sys.argv[1], sys.stdin.buffer.read()), sys.stdout)
