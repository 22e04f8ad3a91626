"""Ids as people type them, such as `fr-002`, `FR–002` or `ＦＲ－００２`, put in the form that the readers match."""

import re

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code - 0xFEE0).isalnum()}
_DASH = "[-‐‑‒–—―−﹣－ー]"
_PREFIX = "(?i:n?fr|req|cr|r|task|t)"
_TYPED = re.compile(
    rf"(?<![A-Za-z\d_/])(?<![A-Za-z][-.])(?P<prefix>{_PREFIX})(?P<gap> ?{_DASH} ?|[_.#] ?| #?|)(?P<number>\d{{1,6}})"
)
_LEAD = re.compile(r"(?:\d+(?:\.\d+)*\.? )?\W{0,6}")
_GOES_ON_AS_A_NAME = re.compile(rf"-(?!{_PREFIX}-?\d)[a-z]")


def _is_meant(typed: re.Match[str], *, opens: bool) -> bool:
    """`fr2` may be a variable and `t-1` a sum. Nothing but an id has leading zeros, or labels its line."""
    prefix, gap, after = typed["prefix"], typed["gap"], typed.string[typed.end() : typed.end() + 12]
    if not prefix.isupper() and _GOES_ON_AS_A_NAME.match(after):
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
    return _TYPED.sub(_standard, text if text.isascii() else text.translate(_NARROW))


def opening(text: str) -> str:
    """`text` with the id that opens it in the standard form, and the rest as it was."""
    narrow = text[:40].translate(_NARROW)
    lead = _LEAD.match(narrow)
    typed = _TYPED.search(narrow)
    if not (lead and typed and typed.start() <= lead.end()):
        return text
    return text[: typed.start()] + _standard(typed, opens=True) + text[typed.end() :]
