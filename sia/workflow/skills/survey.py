"""What an agent needs to know before it writes a skill."""

import os

from sia.base import manifests, paths, resources, text
from sia.base.redaction import redact
from sia.base.tree import listing
from sia.changes import evidence, lookup
from sia.proof import detect
from sia.store.store import Store
from sia.workflow.skills import installed, pages, tracing
from sia.workflow.skills.shapes import Repository, SkillContext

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
        "requirement_sources": list(tracing.sources(store)),
        "requirements": [
            {"id": each["id"], "source": each["path"], "quote": redact(each["text"]), "code": []}
            for each in spec[:_MOST]
        ],
        "repository": _repository(store.root),
        "installed_frameworks": sorted(frameworks),
        "detected_frameworks": {**store.config.get("detected_frameworks", {}), **frameworks},
        "existing_project_skills": installed.skills(store),
        # An agent may copy these into a body, so they are only the ones that are committed already.
        "active_rules": [
            {"id": rule["id"], "text": rule["text"], "scope": rule["scope"]}
            for rule in pages.committed_rules(store)
        ],
        "instructions": resources.read("guides/stages/skills.md"),
    }
