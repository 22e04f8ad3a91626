"""Which skills a task would call for, going by its words and the paths that it names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from typing_extensions import TypedDict

from sia.base import globs
from sia.base.findings import some
from sia.base.lazy_pattern import lazy_pattern
from sia.changes import skill_log
from sia.rules import scopes
from sia.search import terms
from sia.store.store import Store
from sia.workflow.skills import skill_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.workflow.skills.skill_files import InstalledSkill


class Match(TypedDict):
    name: str
    triggers: bool
    why: str
    words: list[str]
    paths: list[str]
    stale: bool


class Matches(TypedDict):
    task: str
    matches: list[Match]


_COMMON = frozenset(
    terms.of(
        "add change code file fix make need new please project skill update use used user using want whenever work"
    )
)
_PATH = lazy_pattern(r"[\w.@*\[\]/\\-]+")


def _paths(text: str) -> list[str]:
    found = (word.rstrip(".").replace("\\", "/") for word in _PATH.findall(text))
    return list(dict.fromkeys(word for word in found if re.search(r"\w/|\w\.[A-Za-z]\w*$", word)))


def _words(text: str) -> dict[str, str]:
    """Each telling word, by its stem. Of a path only the file's own name tells anything."""
    for path in _paths(text):
        text = text.replace(path, re.sub(r"\.\w+$", "", path.rstrip("/").rpartition("/")[2]))
    found = ((term, word) for word in re.findall(r"[^\W_]+", globs.fold(text)) for term in terms.of(word))
    # A skill's description names an activity ("migration", "exporter") where a task names the act.
    return {
        re.sub(r"(?<=...)(?:ion|er)$", "", term): word if word.isascii() else term
        for term, word in found
        if term not in _COMMON
    }


def _covered(root: str, task: str, applies: Sequence[str]) -> list[str]:
    """A skill for every path says nothing about any one of them."""
    matcher = scopes.Scopes(root)
    return [
        path
        for path in dict.fromkeys([*_paths(task), *(word for word in task.split() if word in applies)])
        if len(path) <= globs.MAX_LENGTH
        if any(
            matcher.meets(scope, target)
            for scope in applies
            if scope not in scopes.EVERYTHING
            for target in scopes.queried(root, root, path)
        )
    ]


def _match(task: str, skill: InstalledSkill, covered: list[str], is_stale: bool) -> Match:
    asked, offered = _words(task), _words(f"{skill['name']} {skill['description']}")
    words = [word for stem, word in asked.items() if stem in offered]
    is_named = skill["name"] in re.findall(r"[\w-]+", task.lower())
    reasons = ["the task names it"] if is_named else []
    reasons += [f"it applies to {some(covered)}"] if covered else []
    reasons += [f"its name or description has the words {some(words, 8)}"] if words else []
    return {
        "name": skill["name"],
        "triggers": is_named or bool(covered) or len(words) >= (1 if len(asked) <= 2 else 2),
        "why": "; ".join(reasons),
        "words": words,
        "paths": covered,
        "stale": is_stale,
    }


def matches(store: Store, task: str, files: Sequence[str] = ()) -> list[Match]:
    """Every skill with something in common with the task or the `files` that it is about, the likeliest first."""
    managed, sources = {skill["name"]: skill for skill in skill_log.active(store)}, skill_log.Sources(store)
    found = []
    for skill in skill_files.installed_skills(store):
        known = managed.get(skill["name"])
        covered = _covered(
            store.root, " ".join([task, *files]), known["paths"] if known else _paths(skill["description"])
        )
        found.append(_match(task, skill, covered, bool(known and sources.findings(known))))
    return sorted(
        (each for each in found if each["why"]),
        key=lambda each: (not each["triggers"], -2 * len(each["paths"]) - len(each["words"])),
    )
