"""The month or day that a query names, and the notes of then."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from sia.search import terms

if TYPE_CHECKING:
    from sqlite3 import Connection

_MONTHS = "january february march april may june july august september october november december"
_MONTH, _DAY, _YEAR = _MONTHS.replace(" ", "|"), r"([0-3]?\d)(?:st|nd|rd|th)?\b", r"((?:19|20)\d\d)\b"
_DATE = rf"(?i)\b(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY})?(?:,? ?{_YEAR})?"
_ISO_DATE = rf"\b{_YEAR}-([01]\d)(?:-([0-3]\d))?(?!\d)"
# As a program prints it, which says when something ran and not when a note was written.
_TIME_STAMP = (
    rf"(?i)\b(?:\d{{4}}-\d\d-\d\d[T _]\d\d:\d\d(?::\d\d)?|(?:\d\d? )?(?:{_MONTH})(?: \d\d?)?(?:,? \d{{4}})?,? (?:at )?"
    r"\d\d?:\d\d:\d\d)(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
)
# These ask for whatever there is.
_NO_SUBJECT = """happen note learn learnt decide decision change record write wrote written add made new anything
    everything something show list find tell during around since day month"""
_OPENING = 300


class Period(NamedTuple):
    # Patterns for the time at which a note began to hold: of the month, and with a greater share of the day.
    shares: dict[str, float]
    terms: set[str]
    is_all_that_is_asked: bool


def _has_subject(text: str) -> bool:
    return not {*terms.of(text)} <= {*terms.of(_NO_SUBJECT)}


def without_time_stamps(text: str) -> str:
    """Unless there is nothing else to ask about."""
    if ":" not in text:
        return text
    rest, found = re.subn(_TIME_STAMP, " ", text)
    return rest if found and _has_subject(rest) else text


def named(text: str) -> Period:
    if found := re.search(_ISO_DATE, text[:_OPENING]):
        year, month, day = found.groups()
    else:
        for found in re.finditer(_DATE, text[:_OPENING]):
            before, name, after, year = found.groups()
            month, day = f"{_MONTHS.split().index(name.lower()) + 1:02d}", before or after
            # `may` and `march` are verbs too.
            if day or year or text[: found.start()].lower().endswith(("in ", "of ", "during ")):
                break
        else:
            return Period({}, set(), False)
    start = f"{year or '____'}-{month}-"
    shares = {f"{start}%": 0.6} | ({f"{start}{day:0>2}%": 1.0} if day else {})
    rest = re.sub(_TIME_STAMP, " ", text).replace(found[0], " ")
    return Period(shares, {*terms.of(found[0])}, not _has_subject(rest))


def notes_of(db: Connection, period: Period) -> dict[int, float]:
    return {
        number: share
        for pattern, share in period.shares.items()
        for (number,) in db.execute("SELECT number FROM note WHERE since LIKE ?", (pattern,))
    }
