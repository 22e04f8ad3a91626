"""The types that all of SIA's JSON shares: an object, and a finding.

Pydantic needs `typing_extensions.TypedDict`, which is slow to import. So the hot path imports this module, and the
others named `*_types`, under `TYPE_CHECKING` only.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Json = dict[str, Any]


class Finding(TypedDict):
    """Something SIA noticed, where, and what to do about it."""

    code: str
    severity: Literal["error", "warning"]
    message: str
    path: str | None
    line: int | None
    fix: str
    commands: NotRequired[list[str]]  # those in `fix` that an agent may run
    requirement: NotRequired[str]  # the living requirement that it is about
