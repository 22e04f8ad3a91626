"""Plain text, words and hashes of inline Markdown, in any script."""

import re
from collections.abc import Iterable

from sia.base.hashes import digest
from sia.changes.documents.fingerprint import untick
from sia.changes.documents.progress import without_done_marks

MAX_SUMMARY = 300

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_CODE = re.compile(r"(`[^`]{1,500}`)")
_EMPHASIS = re.compile(
    r"(?<![\w*/])(\*|__?)(?=[^\s*_])((?:[^*_]|(?<=\S)[*_]|[*_](?=\s)){1,300}?)(?<=\S)\1(?![\w*/]|\.\w)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])")


def plain(text: str) -> str:
    """One line, without emphasis. Code spans stay as written."""
    text = " ".join(text.split())
    if "*" not in text and "_" not in text:
        return text
    parts = _CODE.split(text)
    spans = iter(parts[1::2])
    prose = "\0".join(part.replace("\0", "") for part in parts[::2])
    prose = _EMPHASIS.sub(r"\2", re.sub(r"(?<!/)\*\*(?!/)", "", prose))
    return re.sub("\0", lambda _: next(spans), prose).strip()


def without_code(text: str, filler: str = " ") -> str:
    return _CODE.sub(filler, text) if "`" in text else text


def words(text: str) -> list[str]:
    """Lower-case words. In scripts written without spaces, two characters count as one."""
    return _WORD.findall(text.lower())


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def summary(text: str) -> str:
    return text if len(text) <= MAX_SUMMARY else text[: MAX_SUMMARY - 3].rstrip() + "..."


def wording_hash(texts: Iterable[str]) -> str:
    """A hash that wrapping, emphasis, ticks and done marks do not change."""
    settled = "".join(without_done_marks(plain(untick(text))) for text in texts)
    return digest("".join(settled.replace("`", "").split()), 12)
