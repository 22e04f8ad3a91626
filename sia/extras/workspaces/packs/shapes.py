"""What the pack operations return."""

from typing import Literal

from typing_extensions import TypedDict

from sia.base.shapes import Finding
from sia.store.packs import ItemKind, Pack


class PackChange(TypedDict):
    """`text` is all that an added item says, or a unified diff for one that changed."""

    action: Literal["add", "change", "remove"]
    kind: ItemKind
    id: str
    title: str
    text: str


class PackDifference(TypedDict):
    """How a pack changes the project. Until it is `applied` this is a preview, and nothing was written."""

    ok: bool
    applied: bool
    name: str
    version: str | None
    source: str
    digest: str
    changes: list[PackChange]
    ignored: list[str]
    findings: list[Finding]


class Packs(TypedDict):
    packs: list[Pack]
