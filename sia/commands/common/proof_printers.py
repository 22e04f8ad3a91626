"""What `run`, `trace` and `check` print alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.base.findings import count
from sia.commands.common.terminal import Lines, styled, table_of
from sia.proof.run_records import Strength

if TYPE_CHECKING:
    from sia.project.check_runs import BriefProof


def proven_count(rows: Sequence[BriefProof]) -> str:
    lacking = sum(row["status"] != "proven" for row in rows)
    if not lacking:
        return f"{len(rows)} of {count(len(rows), 'requirement')} {'is' if len(rows) == 1 else 'are'} proven."
    return f"{lacking} of {count(len(rows), 'requirement')} {'is' if lacking == 1 else 'are'} not proven."


def _strength_in_words(found: Strength) -> str:
    if "cause" in found:
        return f"No mutant could be tried, as {found['cause']}."
    left = f" The time ran out before {found['left']} more." if found["left"] else ""
    return f"The tests noticed {found['tried'] - len(found['unnoticed'])} of {count(found['tried'], 'mutant')}.{left}"


def show_strength(found: Strength | None) -> Lines:
    if found:
        yield styled(_strength_in_words(found), "bold")
        yield from table_of(
            [(f"{each['path']}:{each['line']}", each["mutant"]) for each in found["unnoticed"]]
        )
