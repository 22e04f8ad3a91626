"""Comparing requirement and task ids however they are spelled. On the hot path."""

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
