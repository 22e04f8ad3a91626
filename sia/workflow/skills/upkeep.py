"""Keeping written skills true: their rules current, and their faults reported."""

from collections.abc import Iterator
from typing import NamedTuple

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some, warning
from sia.base.hashes import digest
from sia.base.shapes import Finding
from sia.store.records import Record, Skill
from sia.store.store import Store
from sia.workflow.skills import book, pages, staleness
from sia.workflow.skills.copies import Copies, left_alone, require_writable
from sia.workflow.skills.shapes import ListedSkill


class _Update(NamedTuple):
    name: str
    path: str
    content: str


def _updates(store: Store, copies: Copies) -> Iterator[_Update]:
    """Each SKILL.md whose rules are not the current ones, as it would be with them."""
    skills = book.active(store)
    rules = pages.committed_rules(store) if skills else []
    for skill in skills:
        block = pages.rules_block(store, rules, skill["paths"])
        for path in book.pages(skill):
            page = copies.read(path)
            if page is not None and (fresh := pages.with_rules(page, block)) != page:
                yield _Update(skill["name"], path, fresh)


def refresh_rules(store: Store) -> list[Finding]:
    """Bring the rules of every unedited skill up to date, and say what was left alone.

    It never refuses, because a skill must not stop a correction from being recorded.
    """
    with store.lock:
        copies = Copies(store)
        try:
            updates = list(_updates(store, copies))
        except Refusal as unreadable:
            return as_warnings(unreadable.findings)
        found = [left_alone(path) for path in copies.edited(each.path for each in updates)]
        due = []
        for each in (each for each in updates if copies.state(each.path) == "ours"):
            try:
                require_writable(store.root, each.path)
                due.append(each)
            except Refusal as blocked:
                found += as_warnings(blocked.findings)
        records: list[Record] = [
            {
                "type": "skill.refreshed",
                "name": name,
                "files": {each.path: digest(each.content) for each in due if each.name == name},
            }
            for name in dict.fromkeys(each.name for each in due)
        ]
        if records:
            store.append(*records)
        for each in due:
            copies.write(each.path, each.content)
        return found


def missing(skill: Skill, copies: Copies) -> list[Finding]:
    """One copy is enough, since teams often have git ignore one host's folder."""
    if skill["status"] != "active" or any(copies.read(path) is not None for path in book.pages(skill)):
        return []
    name = skill["name"]
    fix = f"Restore it, write it again, or run `sia skill retire --name {name} --reason WHY`."
    return [warning("skill-missing", f"Skill {name} is gone from {some(book.pages(skill))}.", fix)]


def listed(store: Store) -> list[ListedSkill]:
    copies, sources = Copies(store), staleness.Sources(store)
    found: list[ListedSkill] = []
    for _, skill in sorted(book.recorded(store).items()):
        stale = sources.findings(skill)
        found.append(
            {
                **skill,
                "stale": bool(stale),
                "kept_hand_edited": copies.edited(skill["files"]),
                "findings": [*stale, *missing(skill, copies)],
            }
        )
    return found


def findings(store: Store) -> list[Finding]:
    """What `sia check` says about skills. Editing one by hand is its owner's right, so that is no finding."""
    copies = Copies(store)
    found = [finding for skill in listed(store) for finding in skill["findings"]]
    try:
        behind = {
            each.name: each.path for each in _updates(store, copies) if copies.state(each.path) == "ours"
        }
    except Refusal:  # the rules report their own damage
        return found
    return found + [
        warning("skill-rules-outdated", f"The rules in skill {name} are out of date.", "sia rule sync", path)
        for name, path in behind.items()
    ]
