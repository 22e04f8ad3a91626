"""Reading text as people save it, whatever the locale."""

from __future__ import annotations

import os
import stat

from sia.base import system
from sia.base.errors import Refusal

MAX_TEXT_BYTES = 2_000_000

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    b"\xff\xfe\x00\x00": "utf-32-le",
    b"\x00\x00\xfe\xff": "utf-32-be",
    b"\xef\xbb\xbf": "utf-8",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
}
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])
# One accent or dash fits many code pages about equally, and then the commonest is meant.
_COMMONEST, _HEAD_START = "cp1252", 0.03
# How many times likelier than the guess a rival must be: by words and lines together, or by words alone.
# Chardet often takes a lone Italian or French word for Baltic or Vietnamese.
_ODDS, _ODDS_OF_LOOKALIKES, _ODDS_ALONE = 4, {"cp1257": 10, "cp1258": 10}, 15
_NOISE = 0.0005


def declared(data: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    return next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)


def as_unicode(data: bytes) -> str | None:
    """The characters of `data` when no guess is needed: it has a byte order mark, or is UTF-8."""
    encoding = declared(data)
    found = data.decode(encoding or "utf-8", "replace")
    if encoding or ("\ufffd" not in found and "\0" not in found):
        return found
    # A stray byte does not turn a UTF-8 file into another encoding, but many pairs of GBK are UTF-8 by chance.
    bad = found.count("\ufffd") - data.count(b"\xef\xbf\xbd")
    good = len(found) - len(found.encode("ascii", "ignore")) - bad
    return found if good > (bad if bad <= 2 else 4 * bad) and "\0" not in found else None


def _ranked(sample: bytes) -> dict[str, float]:
    """Chardet's confidence in each encoding, best first."""
    import chardet

    ranked = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    found: dict[str, float] = {}
    for each in ranked:
        if each["encoding"]:
            found.setdefault(each["encoding"], each["confidence"])
    return found


def _by_lines(data: bytes) -> dict[str, float]:
    import re

    # Pages of English would outvote the few lines that are in another script.
    telling = [] if b"\0" in data else [x for x in data.splitlines(True) if re.search(rb"[\x80-\xff]{2}", x)]
    return _ranked(b"".join(telling) or data)


def _best(ranked: dict[str, float]) -> str | None:
    return max(ranked, key=lambda name: ranked[name] + _HEAD_START * (name == _COMMONEST), default=None)


def _detected(data: bytes) -> str | None:
    best = _best(_by_lines(data))
    return data.decode(best, "replace") if best else None


def rivals(data: bytes) -> list[str]:
    """The encoding that `decode` guesses and one that gives other text, when chardet cannot tell which is meant.

    The English in a line sways the guess, so chardet is asked again about the other words alone.
    """
    if b"\0" in data or as_unicode(data) is not None:
        return []
    by_lines = _by_lines(data)
    if not (best := _best(by_lines)):
        return []
    words = b" ".join(word for word in data.split() if not word.isascii())
    by_words = _ranked(words)
    readings = {name: words.decode(name, "replace") for name in {*by_lines, *by_words}}

    def odds(ranked: dict[str, float], rival: str) -> float:
        theirs, ours = (
            max((ranked[name] for name in ranked if readings[name] == readings[one]), default=0)
            for one in (rival, best)
        )
        return (theirs + _NOISE) / (ours + _NOISE)

    for name in by_words:
        alone = odds(by_words, name)
        needed = _ODDS_OF_LOOKALIKES.get(name, _ODDS)
        if alone > _ODDS_ALONE or (alone > 1 and alone * odds(by_lines, name) > needed):
            return [best, name]
    return []


def ambiguous(name: str, encodings: list[str]) -> Refusal:
    both = " and ".join(encodings)
    message = f"{name} is not UTF-8, and its encoding is ambiguous: {both} both fit, and give different text."
    return Refusal.of("encoding-ambiguous", message, "Save it as UTF-8.", name)


def _is_binary(head: bytes) -> bool:
    if b"\0" in head or declared(head):  # the bytes of UTF-16 and UTF-32 can be anything but a run of zeros
        return bytes(8) in head
    return head.startswith(b"%PDF-") or len(head) - len(head.translate(None, _CONTROLS)) > len(head) // 20


def decode(data: bytes) -> str | None:
    """The text in `data` with `\\n` line ends, or None when it is binary."""
    if _is_binary(data[:4096]):
        return None
    found = as_unicode(data)
    if found is None:
        found = _detected(data)
    return None if found is None or "\0" in found else with_plain_ends(found)


def with_plain_ends(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def require_size(size: int, name: str, limit: int = MAX_TEXT_BYTES) -> None:
    if size > limit:
        message = f"{name} has {size:,} bytes; the limit is {limit:,}."
        raise Refusal.of("too-large", message, "Split it, or move logs and data out of it.", name)


def read_bytes(path: str, name: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file"
            raise Refusal.of("not-a-file", f"{name} is {kind}.", "Name one text file.", name)
        require_size(status.st_size, name, limit)
        with system.patiently(lambda: open(path, "rb"), path, replaces=False) as file:
            return file.read(status.st_size)
    except (FileNotFoundError, NotADirectoryError):
        fix = "Write the file, or check the path."
        raise Refusal.of("file-missing", f"{name} does not exist.", fix, name) from None
    except (OSError, ValueError) as cause:
        message = f"{name} cannot be read: {getattr(cause, 'strerror', None) or cause}."
        raise Refusal.of("file-unreadable", message, "Check the path and its permissions.", name) from None


def require_text(data: bytes, name: str) -> str:
    text = decode(data)
    if text is None:
        raise Refusal.of("not-text", f"{name} is not text.", "Save it as Markdown or plain text.", name)
    return text


def read(path: str, name: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file, or a refusal that calls it `name`."""
    return require_text(read_bytes(path, name or path, limit), name or path)


def try_read(path: str, limit: int = MAX_TEXT_BYTES) -> str | None:
    try:
        return read(path, limit=limit)
    except Refusal:
        return None


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file, path or database can hold."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def shorten(text: str, limit: int) -> str:
    """`text` on one line, in at most `limit` bytes of UTF-8."""
    line = " ".join(text.split())
    data = line.encode("utf-8", "replace")
    return line if len(data) <= limit else data[: limit - 3].decode("utf-8", "ignore").rstrip() + "..."


# Documents and test output are quoted in messages, and must not be able to drive the terminal or reorder a line.
_UNSAFE_IN_A_TERMINAL = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
)


def plain(text: str) -> str:
    return text.translate(_UNSAFE_IN_A_TERMINAL)


def codec(data: bytes | None) -> tuple[str, str]:
    """A codec that turns these bytes into text and back without changing one."""
    encoding = declared(data or b"") or "utf-8"
    return encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def word_stem(word: str) -> str:
    """One form for `parse`, `parses`, `parsed` and `parsing`. It need not be a word."""
    if len(word) < 4 or word[-1] not in "sdgey":
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word[-1] == "s" and word[-2] not in "sui":
        word = word[:-1]
    ending = 3 if word.endswith("ing") else 2 if word.endswith("ed") and word[-3] != "e" else 0
    if ending and len(root := word[:-ending]) > 2 and root.strip("bcdfghjklmnpqrstvwxz"):
        return root[:-1] if root[-1] == root[-2] and root[-1] in "bgmnprt" else root
    return word[:-1] if word[-1] == "e" and len(word) > 3 else word
