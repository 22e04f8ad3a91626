"""The JSON type of `sia status`. The hot path imports it only for typing."""

from typing import Literal

from typing_extensions import TypedDict

from sia.base.json_types import Finding, Json
from sia.changes.change_types import Drift
from sia.store.records import Mode, Stage

LastRun = Literal["passed", "failed", "timeout", "stale", "unchecked"]


class Status(TypedDict):
    """Where the current change stands. In a very large project a last pass is `unchecked`; `sia check` tells more."""

    root: str
    mode: Mode
    framework_policy: str
    detected_frameworks: dict[str, list[str]]
    stage_owners: dict[Stage, str]
    current_stage: Stage | None
    current_stage_owner: str | None
    completed_stages: list[Stage]
    run_id: str | None
    tasks: dict[str, str]
    integration_recorded: bool
    orchestration: Json | None
    change: str | None
    change_state: Literal["open", "finished", "abandoned"] | None
    branch: str | None
    last_runs: dict[str, LastRun | None]
    drift: list[Drift]
    findings: list[Finding]
