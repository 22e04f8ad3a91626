"""The results of operations. These are public: a key is added, never removed or given a new meaning."""

from typing import NotRequired

from typing_extensions import TypedDict

from sia.base.json_types import Finding
from sia.changes.change_types import ChangeSummary
from sia.memory.note_types import PacketNote
from sia.proof.run_records import Receipt, Strength
from sia.proof.runs import CheckState
from sia.proof.selection import Selection
from sia.store.records import Notice, OldTest, Proof, ProofStatus


class Run(Receipt):
    summary: str


class BriefProof(TypedDict):
    id: str
    status: ProofStatus
    reason: str


class RunReport(TypedDict):
    ok: bool
    runs: list[Run]
    selections: list[Selection]
    # Lessons and solutions for a failure that has been seen before.
    notes: list[PacketNote]
    requirements: list[BriefProof]
    strength: NotRequired[Strength]
    findings: list[Finding]


class Trace(TypedDict):
    """`notice` says whether any test notices a quick change. `change` is null when there is none."""

    change: str | None
    requirements: list[Proof]
    old_tests: list[OldTest]
    notice: Notice | None
    strength: NotRequired[Strength]


class CheckedChange(ChangeSummary):
    requirements: list[Proof]


class Verdict(TypedDict):
    ok: bool
    root: str
    changes: list[CheckedChange]
    checks: list[CheckState]
    findings: list[Finding]
