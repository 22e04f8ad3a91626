"""The fields that several kinds of record share, and what may be the name of a change, a task or an owner."""

import re
import unicodedata
from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.errors import Refusal

Severity = Literal["low", "medium", "high"]
# These become folder names under `.sia/runs/`.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]


class Anchor(TypedDict):
    """A file with the hash of its content. The hash is null when the file was already gone."""

    path: str
    hash: str | None
    part: NotRequired[str]  # the tag or the phases that the hash is of


class Dated(TypedDict):
    at: NotRequired[str]  # the transaction's time, unless the record was imported


class OfChange(Dated):
    change: Name


_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
# Persian, Indic scripts, Japanese, Catalan, Tibetan and Hebrew spell words with these.
_JOINERS = "._-\u200c\u200d\u30fb\u00b7\u0f0b\u05be\u05f3\u05f4"


def require_name(name: str, what: str) -> str:
    """Names become folders, so they must be usable on every common system."""
    if not re.fullmatch(NAME_PATTERN, name) or _WINDOWS_DEVICE.fullmatch(name) or name.endswith("."):
        fix = (
            "Use a letter or digit, then up to 79 of those or `._-`; no final dot and no Windows device name."
        )
        raise Refusal.of("bad-input", f"{name!r} cannot be {what}.", fix)
    return name


def change_name(given: str) -> str:
    """A change's name may be in any script. It is suggested as a folder, and printed in commands with no quotes."""
    name = unicodedata.normalize("NFC", given)
    is_spelled = all(unicodedata.category(each)[0] in "LMN" or each in _JOINERS for each in name)
    is_short = len(name) <= 80 and len(name.encode("utf-8", "replace")) <= 255
    is_portable = not _WINDOWS_DEVICE.fullmatch(name) and not name.endswith(".")
    if not (name[:1].isalnum() and is_spelled and is_short and is_portable):
        fix = (
            "Use a letter or digit of any script, then up to 79 of those or `._-`; "
            "no final dot and no Windows device name."
        )
        raise Refusal.of("bad-input", f"{given!r} cannot be the name of a change.", fix)
    return name
