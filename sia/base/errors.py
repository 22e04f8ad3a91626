"""The errors SIA raises on purpose. Each carries findings, so the fix travels with the cause."""

from __future__ import annotations

from sia.base.findings import describe, error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Self

    from sia.base.json_types import Finding


class SiaError(Exception):
    """Base of SIA's errors. `findings` lists each cause with its fix."""

    exit_code = 1

    def __init__(self, findings: Sequence[Finding], summary: str | None = None, detail: str = "") -> None:
        self.findings = list(findings)
        self.summary = summary
        self.detail = detail
        super().__init__(" ".join([summary or "", *map(describe, self.findings)]).strip())

    @classmethod
    def of(cls, code: str, message: str, fix: str, path: str | None = None, line: int | None = None) -> Self:
        return cls([error(code, message, fix, path, line)])


class Refusal(SiaError):
    """Bad input, or a gate that said no. No stage moved and no evidence was recorded."""

    exit_code = 2


class StoreFault(SiaError):
    """The store is damaged or cannot be used."""
