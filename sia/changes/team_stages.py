"""The guide and template of a stage, which for one that the config adds are the team's own files."""

from __future__ import annotations

import os

from sia.base import paths, resources, text
from sia.base.errors import Refusal
from sia.store import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from sia.changes.change import Change
    from sia.store.records import AddedStage, Stage
    from sia.store.store import Store


def added(store: Store, change: Change | None) -> dict[Stage, AddedStage]:
    """An open change keeps them as they were when it started."""
    own = change.start.get("added", []) if change and change.stage else []
    return {each["name"]: each for each in (*store.config.get("stages", {}).get("add", []), *own)}


def _read(root: str, stage: AddedStage, part: Literal["guide", "template"]) -> str:
    given = stage[part]
    try:
        path = paths.within(root, given)
        return text.require_text(text.read_bytes(os.path.join(root, path), given), given)
    except Refusal as refused:
        message = f"The {part} of the {stage['name']} stage cannot be read: {refused.findings[0]['message']}"
        fix = f"Write {given}, or correct its path in {config.NAME}. It is relative to the project root."
        raise Refusal.of("stage-file-unreadable", message, fix, config.NAME) from None


def guide(root: str, stage: AddedStage) -> str:
    if "guide" in stage:
        return _read(root, stage, "guide")
    return f"## {stage['name']}\n\n{resources.read('guides/stages/added.md')}"


def template(root: str, stage: AddedStage) -> str:
    if "template" in stage:
        return _read(root, stage, "template")
    sections = (f"\n## {each}\n\n{{{{what there is to say}}}}\n" for each in stage.get("headings", []))
    body = "".join(sections) or "\n{{what was decided, and why}}\n"
    return f"# {stage['name']}: {{{{name of the change}}}}\n{body}"
