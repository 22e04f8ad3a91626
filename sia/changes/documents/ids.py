"""Requirement and task ids, however they are spelled: `FR-002`, `fr2`, `FR–002` or `ＦＲ－００２`.

On the hot path, so a pattern is compiled only when it is used.
"""

from __future__ import annotations

import re
import unicodedata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


_PREFIXES = ("fr", "nfr", "cr", "r", "req")


def key(id: str) -> str:
    """The normal form of a requirement id: `FR-001`, `FR1` and `fr_001` share one."""
    words = _words(id)
    if len(words) > 1 and words[0] == "requirement" and words[1].isdigit():
        words = words[1:]
    return "-".join(words) or id.strip()


def task_key(id: str) -> str:
    """The normal form of a task id: `T001` and `t1` share one, as do `Task 1`, `1.` and `1`."""
    parts = ["-".join(_words(part)) for part in id.split(".")]
    return ".".join(filter(None, parts)).removeprefix("task-") or id.strip()


def slug(name: str) -> str:
    letters = (letter if _is_letter(letter) else " " for letter in _normal(name).lower())
    return "-".join("".join(letters).split())


def by_key(ids: Iterable[str]) -> dict[str, str]:
    return {key(id): id for id in ids}


def resolve(cited: str, known: dict[str, str]) -> str | None:
    """The id in `by_key` that a citation means. `FR-1.2` may be a criterion of `FR-1`, and `R4` may be `4`."""
    while key(cited) not in known and "." in cited:
        cited = cited.rpartition(".")[0]
    normal = key(cited)
    number = normal.removeprefix("r-").removeprefix("req-")
    spellings = (number, f"r-{number}", f"req-{number}") if number.isdigit() else ()
    others = (*spellings, f"fr-{normal}") if normal.isdigit() else spellings
    return next((known[one] for one in (normal, *others) if one in known), None)


def mentions(text: str, ids: Iterable[str]) -> list[str]:
    """Which of `ids` a test's name, docstring or comment mentions."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])", " ", _normal(text))
    words = "-" + "-".join(_words(text)) + "-"
    found = _coded(text) | _numbered(text)
    return [id for id in ids if _is_mentioned(id, found, words)]


def _is_mentioned(id: str, found: set[str], words: str) -> bool:
    normal = key(id)
    parts = normal.split("-")
    is_coded = len(parts) > 1 and parts[0] in _PREFIXES and parts[1].isdigit()
    if is_coded or all(map(str.isdigit, parts)):
        return normal in found
    # A name such as "GitHub login" is split at its capitals in the text but not in the slug.
    pattern = "-?".join(map(re.escape, normal.replace("-", "")))
    return normal.replace("-", "") in words.replace("-", "") and bool(re.search(f"-{pattern}-", words))


def _coded(text: str) -> set[str]:
    found: set[str] = set()
    pattern = r"(?i)(?<![a-z])(n?fr|cr|req|r)([-_ ‒–—−]?)(\d{1,6})([a-z](?![a-z]))?((?:[._]\d{1,3})*)(?!\d)"
    for match in re.finditer(pattern, text):
        prefix, gap, number, suffix, criteria = match.groups("")
        is_variable = prefix == "r" and number[0] != "0" and not text.endswith("_", 0, match.start())
        if is_variable or (prefix.lower() == "r" and gap == " "):
            continue
        found.update(key(f"{prefix}-{number}{suffix}{tail}") for tail in ("", criteria))
    return found


def _numbered(text: str) -> set[str]:
    number = r"\d{1,4}(?:[._]\d{1,3})*(?!\d)"
    pattern = rf"(?i)(?<![a-z])req(?:uirement)?s?[-_ :#*]{{0,5}}({number}(?:(?:, ?|,? and | ?- ?){number})*)"
    cited = [one for listed in re.findall(pattern, text) for one in re.findall(number, listed)]
    return {key(one) for one in cited} | {key(one).partition("-")[0] for one in cited}


def _words(text: str) -> list[str]:
    runs = (
        re.findall(r"\d+|[a-z]+", text.lower()) if text.isascii() else re.findall(r"\d+|[^\d-]+", slug(text))
    )
    return [run.lstrip("0") or "0" if run.isdigit() else run for run in runs]


def _normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u2010", "-")


def _is_letter(letter: str) -> bool:
    return letter.isalnum() or (letter > "\x7f" and unicodedata.category(letter) in ("Mn", "Mc"))


_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code - 0xFEE0).isalnum()}
_DASH = "[-‐‑‒–—―−﹣－ー]"
_PREFIX = "(?i:n?fr|req|cr|r|task|t)"
_TYPED = rf"(?<![A-Za-z\d_/])(?<![A-Za-z][-.])(?P<prefix>{_PREFIX})(?P<gap> ?{_DASH} ?|[_.#] ?| #?|)(?P<number>\d{{1,6}})"
_LEAD = r"(?:\d+(?:\.\d+)*\.? )?\W{0,6}"
_GOES_ON_AS_A_NAME = rf"-(?!{_PREFIX}-?\d)[a-z]"


def _is_meant(typed: re.Match[str], *, opens: bool) -> bool:
    """`fr2` may be a variable and `t-1` a sum. Nothing but an id has leading zeros, or labels its line."""
    prefix, gap, after = typed["prefix"], typed["gap"], typed.string[typed.end() : typed.end() + 12]
    if not prefix.isupper() and re.match(_GOES_ON_AS_A_NAME, after):
        return False
    if typed["number"].startswith("0") and len(typed["number"]) > 1:
        return prefix.lower() != "task" or " " not in gap
    if prefix.lower() not in ("fr", "nfr", "req"):
        return prefix.isupper() and bool(re.fullmatch(f"{_DASH}?", gap))
    is_joined = bool(re.fullmatch(f"{_DASH}|[_#]", gap)) or (prefix.isupper() and not gap)
    return is_joined or (opens and after.lstrip().startswith((":", "：")))


def _standard(typed: re.Match[str], *, opens: bool = False) -> str:
    if not _is_meant(typed, opens=opens):
        return typed[0]
    return typed["prefix"].upper() + ("-" if typed["gap"] else "") + typed["number"]


def respelled(text: str) -> str:
    """`text` with every id in it in the standard form."""
    return re.sub(_TYPED, _standard, text if text.isascii() else text.translate(_NARROW))


def respelled_opening(text: str) -> str:
    """`text` with the id that opens it in the standard form, and the rest as it was."""
    narrow = text[:40].translate(_NARROW)
    lead = re.match(_LEAD, narrow)
    typed = re.search(_TYPED, narrow)
    if not (lead and typed and typed.start() <= lead.end()):
        return text
    return text[: typed.start()] + _standard(typed, opens=True) + text[typed.end() :]
