"""What an agent needs to know before it writes a skill."""

import os

from typing_extensions import TypedDict

from sia.base import manifests, paths, resources, text
from sia.base.redaction import redact
from sia.base.tree import listing
from sia.changes import evidence, lookup
from sia.proof import detect
from sia.store.records import Stage
from sia.store.store import Store
from sia.workflow.skills import drafts, skill_files, skill_text
from sia.workflow.skills.skill_files import InstalledSkill


class Repository(TypedDict):
    dependencies: list[str]
    top_level: list[str]


class Quotable(TypedDict):
    id: str
    source: str
    quote: str
    # The code that is likeliest to lie behind it, as PATH or PATH::SYMBOL.
    code: list[str]


class BriefRule(TypedDict):
    id: str
    text: str
    scope: str


class SkillContext(TypedDict):
    current_stage: Stage | None
    requirement_sources: list[str]
    requirements: list[Quotable]
    repository: Repository
    installed_frameworks: list[str]
    detected_frameworks: dict[str, list[str]]
    existing_project_skills: list[InstalledSkill]
    active_rules: list[BriefRule]
    instructions: str


_MOST = 100


def _repository(root: str) -> Repository:
    top = sorted({"".join(path.partition("/")[:2]) for path in listing(root)})
    present = (name for name in top if not name.endswith("/") and paths.resolve(root, name))
    declared = {
        redact(dependency)
        for name in present
        for dependency in manifests.declared(name, text.try_read(os.path.join(root, name), 200_000) or "")
    }
    return {"dependencies": sorted(declared)[:_MOST], "top_level": top[:_MOST]}


def context(store: Store) -> SkillContext:
    change, frameworks = lookup.current(store), detect.frameworks(store.root)
    spec = evidence.requirements(evidence.present(store, change.paths("spec") if change else []))
    return {
        "current_stage": change.stage if change else None,
        "requirement_sources": list(drafts.quotable_sources(store)),
        "requirements": [
            {"id": each["id"], "source": each["path"], "quote": redact(each["text"]), "code": []}
            for each in spec[:_MOST]
        ],
        "repository": _repository(store.root),
        "installed_frameworks": sorted(frameworks),
        "detected_frameworks": {**store.config.get("detected_frameworks", {}), **frameworks},
        "existing_project_skills": skill_files.installed_skills(store),
        # An agent may copy these into a body, so they are only the ones that are committed already.
        "active_rules": [
            {"id": rule["id"], "text": rule["text"], "scope": rule["scope"]}
            for rule in skill_text.committed_rules(store)
        ],
        "instructions": resources.read("guides/stages/skills.md"),
    }
