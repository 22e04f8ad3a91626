"""The stages of each mode, and those of a project whose config drops or adds some."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.config_types import Config
    from sia.store.records import Mode, Stage

DOCUMENTS: tuple[Stage, ...] = ("intake", "spec", "project-instructions", "skills", "plan")
ALL: tuple[Stage, ...] = (*DOCUMENTS, "execution", "feedback")
OF_MODE: dict[Mode, tuple[Stage, ...]] = {
    "solo": ALL,
    "orchestrator": ALL,
    "planning": DOCUMENTS,
    "advisory": ("feedback",),
}
QUICK: tuple[Stage, ...] = ("execution",)

# These describe the project, so a change may inherit or skip them.
SHARED: tuple[Stage, ...] = ("project-instructions", "skills")
FOLDER = "sdd/"


def of(config: Config, mode: Mode | None = None) -> tuple[Stage, ...]:
    """The stages of a new change. An added stage is left out of a mode that lacks the one it stands beside."""
    order, process = list(OF_MODE[mode or config["mode"]]), config.get("stages", {})
    # For each stage, the latest that was put after it, so that two in one place keep the config's order.
    last: dict[Stage, Stage] = {}
    for each in process.get("add", []):
        beside = each.get("before", each.get("after", "plan"))
        if beside in order and "before" in each:
            order.insert(order.index(beside), each["name"])
        elif beside in order:
            end = beside
            while end in last:
                end = last[end]
            order.insert(order.index(end) + 1, each["name"])
            last[beside] = each["name"]
    return tuple(stage for stage in order if stage not in process.get("drop", []))


def has_document(stage: Stage) -> bool:
    return stage not in ("execution", "feedback")


def needs_evidence(stage: Stage) -> bool:
    return has_document(stage) and stage != "intake"


def is_binding(stage: Stage) -> bool:
    """Whether it says what the change is, so that an edit to its evidence stops every gate until it is amended."""
    return has_document(stage) and stage not in SHARED


def suggested_path(stage: Stage, change_name: str) -> str:
    return {"project-instructions": "AGENTS.md", "skills": f"{FOLDER}skill-manifest.md"}.get(
        stage, f"{FOLDER}{change_name}/{stage}.md"
    )
