"""The skills in the log, and whether the requirements that they quote still read as they did.

On the hot path once there is a skill.
"""

from __future__ import annotations

import unicodedata

from sia.base.findings import warning
from sia.base.text import shorten
from sia.changes import evidence, lookup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Finding
    from sia.changes.change import Change
    from sia.store.records import Citation, Record, Skill, Stage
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


def page_paths(skill: Skill) -> list[str]:
    """The SKILL.md of each copy."""
    return [path for path in skill["files"] if path.endswith(f"/skills/{skill['name']}/SKILL.md")]


INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "AGENT.md", "GEMINI.md")
STAGES: tuple[Stage, ...] = ("spec", "intake", "project-instructions", "plan")


def comparable(text: str) -> str:
    """`text` without what editors change while leaving its meaning: case, spacing, emphasis and ticks."""
    folded = "".join(unicodedata.normalize("NFC", text).casefold().split())
    return folded.replace("`", "").replace("**", "").replace("[x]", "[]")


class Sources:
    """The documents that skills quote, each read once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, tuple[str, set[str]] | None] = {}

    def _text_and_hashes(self, path: str) -> tuple[str, set[str]] | None:
        if path not in self._read:
            self._read[path] = None
            if file := evidence.now(self._store, path):
                hashes = {each["hash"] for each in file.document["requirements"]}
                self._read[path] = comparable(file.content), hashes
        return self._read[path]

    def _holds(self, path: str, citation: Citation) -> bool:
        found = self._text_and_hashes(path)
        if found is None or comparable(citation["quote"]) not in found[0]:
            return False
        return "hash" not in citation or citation["hash"] in found[1]

    def _owners(self, path: str) -> list[Change]:
        """The changes that ever rested on this document."""
        named = dict.fromkeys(
            record["change"]
            for record in self._store.log.of_type("stage.completed", "stage.amended")
            if any(anchor["path"] == path for anchor in record["evidence"])
        )
        return [change for name in named if (change := lookup.load(self._store, name))]

    def is_stale(self, citation: Citation) -> bool:
        source = citation["source"]
        if self._holds(source, citation):
            return False
        if source in INSTRUCTION_FILES:
            return not any(self._holds(path, citation) for path in INSTRUCTION_FILES)
        owners = self._owners(source)
        # A plan that repeats the old words must not vouch for a requirement that the spec has changed.
        moved = [
            path
            for change in owners
            for record in change.records
            if record["type"] == "stage.completed" or record["type"] == "stage.amended"
            if any(anchor["path"] == source for anchor in record["evidence"])
            for path in change.paths(record["stage"])
        ]
        if any(self._holds(path, citation) for path in moved):
            return False
        states = {change.state for change in owners}
        is_gone = not any(map(self._text_and_hashes, [source, *moved]))
        return not (is_gone and "finished" in states and "open" not in states)

    def findings(self, skill: Skill) -> list[Finding]:
        name, found = skill["name"], []
        for citation in filter(self.is_stale, skill["requirements"] if skill["status"] == "active" else ()):
            what = citation.get("id") or f'"{shorten(citation["quote"], 80)}"'
            message = f"Skill {name} is stale: {what} in {citation['source']} was reworded or removed."
            fix = f"Write it again with `sia skill write`, or run `sia skill retire --name {name} --reason WHY`."
            found.append(warning("skill-stale", message, fix, citation["source"]))
        return found


def stale_findings(store: Store) -> list[Finding]:
    sources = Sources(store)
    return [finding for skill in active(store) for finding in sources.findings(skill)]
