"""The hash of what a document says, blind to how it is saved and to recorded progress. On the hot path."""

from __future__ import annotations

import re
import unicodedata

from sia.base.hashes import digest
from sia.changes.documents.fences import fenced
from sia.changes.documents.progress import managed_lines, progress_lines, without_done_marks

# A ticked box at the start of an item, as people mistype it: `[x ]`, `[✓]`, `［x］`.
_LOOSE_TICK = r"^(\s*(?:[-*+•–—]|\d+[.)])?\s*)([\[［] {0,3}[xX✓✔✅☑√ｘＸ]\ufe0f? {0,3}[\]］](?![(\[]))"


def fingerprint(text: str) -> str:
    lines = split(text)
    progress = progress_lines(lines, fenced(lines))
    settled = (_settle(line) for index, line in enumerate(lines) if index not in progress)
    return digest("\n".join(line for line in settled if line and line != "---"))


def without_managed(text: str) -> str:
    """`text` without SIA's regions and the blank line that sets each apart."""
    if "sia:" not in text:
        return text
    lines = text.split("\n")
    managed = managed_lines(lines)
    return "\n".join(
        line for at, line in enumerate(lines) if at not in managed and (line.strip() or at + 1 not in managed)
    )


def split(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).lstrip("\ufeff").replace("\u00a0", " ")
    return [line.rstrip() for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def untick(text: str) -> str:
    return re.sub(r"(?<![\w\]])\[[xX~/-]\](?![(\[])", "[ ]", text) if "[" in text else text


def _unticked(box: re.Match[str]) -> str:
    return box[1] + f"{box[2][0]} {box[2][-1]}"


def _settle(line: str) -> str:
    line = untick(line)
    if "[ ]" not in line and ("[" in line or not line.isascii()):
        line = re.sub(_LOOSE_TICK, _unticked, line)
    text = line.lstrip()
    if text.startswith("#"):
        return " ".join(without_done_marks(text.replace("[ ]", "").rstrip()).split())
    # In a table a tick can be the content, as in a matrix of supported features.
    if not text.startswith("|"):
        return line[: len(line) - len(text)] + " ".join(without_done_marks(text).split())
    return line
