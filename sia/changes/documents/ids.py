"""Requirement and task ids, however they are spelled: `FR-002`, `fr2`, `FR–002` or `ＦＲ－００２`.

On the hot path, so a pattern is compiled only when it is used.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


_PREFIXES = ("fr", "nfr", "cr", "r", "req")

# An id of any scheme: `RF01`, `MEM-01`, `A11Y-2`, `UI-NAV-3`, `FA1.2`, `ФТ-01` or `需求-01`.
_CAPITALS = "A-ZÀ-ÖØ-ÞΑ-ΩЁА-Я"
_PART = rf"[{_CAPITALS}](?:[{_CAPITALS}\d]{{0,14}}[{_CAPITALS}])?"
_SERIES = rf"(?:{_PART}(?:\d{{0,3}}[-_]{_PART}){{0,2}}(?:\d{{1,3}}(?=-\d))?|需求|功能|要件|機能)"
_TAIL = r"[a-z]?(?:\.\d{1,3}){0,3}"
ANY_CODE = rf"{_SERIES}[-‑–_.]?\d{{1,6}}{_TAIL}"
CODE = rf"(?P<prefix>{_SERIES})(?P<gap>[-‑–_.]?)(?P<digits>\d{{1,6}})(?P<tail>{_TAIL})"

# The initials of "functional requirement" and its opposite in other languages.
REQUIREMENT_PREFIXES = ("RF", "RNF", "NFA", "ENF", "ФТ", "НФТ", "需求", "要件")
_NEVER_REQUIREMENTS = "US HU SC AC T"
_SELDOM_REQUIREMENTS = (
    "UC CU CA AK TC TASK STORY EPIC RISK RSK ADR DEC OQ Q BUG ISSUE JIRA GH PR TICKET STEP PHASE"
)
_STANDARDS = (
    "UTF UCS SHA MD CRC AES RSA HS RS ES RFC ISO IEC IEEE DIN EN ECMA PEP CVE CWE FIPS NIST SOC WCAG HTTP TLS SSL "
    "IPV BASE GPT COVID CP EC"
)


def series(id: str) -> str:
    """What the ids of one scheme share: `mem` for `MEM-01`. Empty for a number or a name."""
    found = re.fullmatch(CODE, id)
    return key(found["prefix"]) if found else ""


def names_something_else(id: str, *, is_listed: bool = False) -> bool:
    """A story, a criterion, a risk, a task or a standard. One that `is_listed` as GSD lists them may be `TASK-01`."""
    found = re.fullmatch(CODE, id)
    prefix, digits = (found["prefix"], found["digits"]) if found else ("", "")
    if prefix in _STANDARDS.split():
        return digits[0] != "0" and not is_listed
    head = prefix.partition("-")[0]
    return head in _NEVER_REQUIREMENTS.split() or (head in _SELDOM_REQUIREMENTS.split() and not is_listed)


@lru_cache(maxsize=4096)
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
    rest, qualified = split_qualified(_normal(text))
    said = _Said(rest)
    under: dict[str, list[_Said]] = {}
    for name, cited in qualified:
        under.setdefault(key(name), []).append(_Said(cited))

    def is_under_its_name(id: str) -> bool:
        name, _, own = id.rpartition("/")
        return bool(name) and any(each.has(own) for each in under.get(key(name), ()))

    return [id for id in ids if said.has(id) or (under and is_under_its_name(id))]


def split_qualified(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text without ids such as `billing/FR-001`, and each of those as its name and what follows that."""
    found: list[tuple[str, str]] = []
    if "/" not in text:
        return text, found
    one = rf"(?:{ANY_CODE}|(?i:[a-z]{{1,12}}-\d{{1,6}}|requirement \d{{1,3}}){_TAIL})"
    cited = rf"{one}(?:(?:[/–~]|-|\.{{2,3}})(?:{one}|\d{{1,6}})){{0,50}}"

    def taken(match: re.Match[str]) -> str:
        # `FR-001/FR-002` and `US1/FR-002` are lists, and Go writes a subtest as `TestExport/FR-001`.
        is_listed = (
            rf"(?:.*[-–~.])?(?:{ANY_CODE}|(?i:n?fr|cr|req|r|rn?f|us|t)[-_]?\d+{_TAIL})|[\d.]+|Test[A-Z_].*"
        )
        if re.fullmatch(is_listed, match[1]) or key(match[1]).split("-")[:-1] == _words(match[2])[:1]:
            return match[0]
        found.append((match[1], match[2]))
        return "…"

    pattern = rf"(?<![\w.-])([\w.-]{{1,100}})/({cited})(?![A-Za-z\d_]|[./-][a-z])"
    return re.sub(pattern, taken, text), found


class _Said:
    """A text, read once for all the ids that are looked for in it."""

    def __init__(self, text: str) -> None:
        self._written = text
        self._text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])", " ", text)
        self._words = "-" + "-".join(_words(self._text)) + "-"
        self._letters = self._words.replace("-", "")
        self._found = _coded(self._text) | _numbered(self._text)

    def has(self, id: str) -> bool:
        normal = key(id)
        parts = normal.split("-")
        is_coded = len(parts) > 1 and parts[0] in _PREFIXES and parts[1].isdigit()
        if is_coded or all(map(str.isdigit, parts)):
            return normal in self._found
        if "".join(parts) not in self._letters:
            return False
        if parts[0] not in _PREFIXES and (code := re.fullmatch(CODE, id)):
            return self._has_code(code)
        # A name such as "GitHub login" is split at its capitals in the text but not in the slug.
        count = len(re.findall(f"(?=-{'-?'.join(map(re.escape, ''.join(parts)))}-)", self._words))
        elsewhere = rf"[\w-]/{re.escape(id)}(?![\w/-]|\.[a-z])"
        return count > (len(re.findall(elsewhere, self._written)) if count and "/" in self._written else 0)

    def _has_code(self, code: re.Match[str]) -> bool:
        """`mem 1` may be a quantity and `f1` a variable. Leading zeros, capitals or a hyphen show an id."""
        prefix = "[-_ ]?".join(re.findall(r"[^\W_]", code["prefix"]))
        tail = re.sub(r"\.", "[._]", code["tail"])
        pattern = rf"(?<![A-Za-z])(?<![A-Z]-)((?i:{prefix}))([-_ .‒–—−]?)(0*){int(code['digits'])}(?i:{tail})"
        is_plain = code["digits"][0] != "0"
        return any(
            found[3]
            or (found[2] != " " and found[1].isupper())
            or (found[2] == "-" and len(found[1]) > 1)
            or (
                is_plain
                and found[2] != " "
                and (len(found[1]) > 1 or self._text.endswith("_", 0, found.start()))
            )
            for found in re.finditer(rf"{pattern}(?!\d|[a-z](?![a-z]))", self._text)
        )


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
