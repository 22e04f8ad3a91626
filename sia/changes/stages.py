"""The stages of each mode."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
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

# These say what the change is, so an edit to their evidence stops every gate until it is amended.
BINDING: tuple[Stage, ...] = ("intake", "spec", "plan")
# These describe the project, so a change may inherit or skip them.
SHARED: tuple[Stage, ...] = ("project-instructions", "skills")
NEED_EVIDENCE: tuple[Stage, ...] = ("spec", *SHARED, "plan")


def suggested_path(stage: Stage, change_name: str) -> str:
    return {"project-instructions": "AGENTS.md", "skills": "sdd/skill-manifest.md"}.get(
        stage, f"sdd/{change_name}/{stage}.md"
    )
