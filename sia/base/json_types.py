"""Shapes shared by every layer.

Each package keeps its shapes in a module like this one. Pydantic needs `typing_extensions.TypedDict`, which
is slow to import, so modules on the hot path import shapes under `TYPE_CHECKING` only.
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
