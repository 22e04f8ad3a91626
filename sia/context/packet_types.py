"""The JSON type of `sia next`. The hot path imports it only for typing."""

from typing import NotRequired

from typing_extensions import TypedDict

from sia.context.brief_types import Lead
from sia.notes.note_types import OfferedCandidate, PacketNote
from sia.project.status_types import Status
from sia.rules.rule_types import ShownRule
from sia.store.records import Stage


class NextTask(TypedDict):
    id: str
    text: str
    at: str
    files: list[str]
    requirements: list[str]


class Packet(Status):
    """What an agent needs to pass the next gate, in at most 4,096 bytes. `omitted` counts what was cut."""

    action: str
    commands: list[str]
    reentry_contract: list[str]
    workflow_contract: str
    missing: list[str]
    next_task: NextTask | None
    guide: str | None
    template: str | None
    template_name: str | None
    rules: list[ShownRule]
    # From the index, as of the last time that the change moved or the project was indexed.
    map: list[str]
    stack: dict[str, str]
    files: list[Lead]
    skills: list[str]
    cautions: list[str]
    notes: list[PacketNote]
    candidates: list[OfferedCandidate]
    omitted: dict[str, int]


class Advanced(Packet):
    """The packet of the stage that was reached. With `--all`, `passed` names the stages that this call passed."""

    passed: NotRequired[list[Stage]]
