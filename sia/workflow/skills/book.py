"""The project's skills, as a fold of the log. On the hot path once there is one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.records import Record, Skill
    from sia.store.store import Store

MANIFEST = "sdd/skill-manifest.md"
# Gemini CLI reads Codex's folder as well as its own, and would list a skill that was in both twice.
FOLDERS = {"claude": ".claude/skills", "codex": ".agents/skills", "gemini": ".agents/skills"}


def _records(store: Store) -> list[Record]:
    return store.log.of_type("skill.written", "skill.refreshed", "skill.retired")


def recorded(store: Store) -> dict[str, Skill]:
    """By name, retired ones too."""
    skills: dict[str, Skill] = {}
    for record in _records(store):
        if record["type"] == "skill.written":
            skills[record["skill"]["name"]] = record["skill"]
        elif record["type"] == "skill.refreshed" and (known := skills.get(record["name"])):
            skills[record["name"]] = {**known, "files": {**known["files"], **record["files"]}}
        elif record["type"] == "skill.retired" and (known := skills.get(record["name"])):
            skills[record["name"]] = {
                **known,
                "status": "retired",
                "retired_at": record["at"],
                "retirement_reason": record["reason"],
            }
    return skills


def active(store: Store) -> list[Skill]:
    return [skill for skill in recorded(store).values() if skill["status"] == "active"]


def versions(store: Store) -> list[Skill]:
    return [record["skill"] for record in store.log.of_type("skill.written")]


def hashes(store: Store) -> dict[str, set[str]]:
    """Every hash that SIA has given each file, since a merge or a cut-off write can leave an older version."""
    found: dict[str, set[str]] = {}
    for record in store.log.of_type("skill.written", "skill.refreshed"):
        for path, held in record.get("skill", record)["files"].items():
            found.setdefault(path, set()).add(held)
    return found


def documents(store: Store) -> list[str]:
    """The prose that writing skills has put in the project. No test depends on it."""
    written = [path for path in hashes(store) if path.endswith(".md") and "/skills/" in path]
    return [MANIFEST, *written] if written else []


def pages(skill: Skill) -> list[str]:
    """The SKILL.md of each copy."""
    return [path for path in skill["files"] if path.endswith(f"/skills/{skill['name']}/SKILL.md")]
