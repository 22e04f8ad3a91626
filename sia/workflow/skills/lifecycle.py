"""Writing, refreshing, listing and retiring skills.

Whatever can refuse comes first, then the record, then the files. A write that is cut off therefore leaves only
files whose hashes the log knows, and can be run again.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import as_errors, as_warnings, error, some, warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.changes import skill_log
from sia.rules import scopes
from sia.store.records import Record, Skill
from sia.store.store import Store
from sia.workflow.skills import drafts, skill_text
from sia.workflow.skills.drafts import Draft
from sia.workflow.skills.skill_files import Copies, folder_of, left_alone, require_writable
from sia.workflow.skills.skill_manifest import Manifest


class ListedSkill(Skill):
    """A skill as the log has it, and how it stands against its sources and its files now."""

    stale: bool
    kept_hand_edited: list[str]
    findings: list[Finding]


class Retirement(TypedDict):
    name: str
    removed: list[str]
    kept_hand_edited: list[str]
    findings: list[Finding]


_REFUSED = "The skill was not written."


class Prepared(NamedTuple):
    """A skill that nothing can refuse any more. `written` has the text of each file, and `old` its last files."""

    skill: Skill
    written: dict[str, str]
    old: list[str]
    edited: list[str]


def _spared(copies: Copies, candidates: Iterable[str]) -> set[str]:
    """Edited files, and the references that an edited SKILL.md still links to."""
    return {path for path in candidates if copies.edited([path, f"{folder_of(path)}/{skill_text.PAGE}"])}


def _require_room(store: Store, copies: Copies, wanted: dict[str, str]) -> None:
    for path in wanted:
        require_writable(store.root, path)
    fix = "Choose another name for the skill, or move that file away."
    foreign = [
        path for path in wanted if copies.state(path) == "foreign" and copies.read(path) != wanted[path]
    ]
    if foreign:
        found = [error("skill-foreign", f"{path} was not written by SIA.", fix, path) for path in foreign]
        raise Refusal(found, _REFUSED)
    main = [path for path in wanted if path.endswith(f"/{skill_text.PAGE}")]
    if copies.edited(main) == main:
        raise Refusal(as_errors(map(left_alone, main)), _REFUSED)


def _unsplit(draft: Draft) -> list[Finding]:
    if not skill_text.is_long(
        skill_text.split_body(draft["body"])[0].partition(skill_text.INDEX)[0].rstrip()
    ):
        return []
    message = f"Skill {draft['name']} is long, and has no heading early enough to split it at."
    return [warning("skill-long", message, "Divide the body with `##` headings, and write it again.")]


def prepare(store: Store, draft: Draft, references: Mapping[str, str]) -> Prepared:
    """`references` are further files for the skill's folder."""
    name, copies = draft["name"], Copies(store)
    draft = {
        **draft,
        "paths": list(dict.fromkeys(scopes.require(store.root, path) for path in draft["paths"])),
        "requirements": [] if "pack" in draft else drafts.traced_quotes(store, draft["requirements"]),
    }
    texts = skill_text.render(
        draft, skill_text.rules_block(store, skill_text.committed_rules(store), draft["paths"])
    )
    if taken := sorted(texts.keys() & references.keys()):
        message = f"Skill {name} is long, and its split needs the name {taken[0]}."
        raise Refusal.of("skill-invalid", message, "Rename that file.")
    texts |= references
    wanted = {
        f"{skill_log.FOLDERS[host]}/{name}/{file}": texts[file] for host in draft["hosts"] for file in texts
    }
    _require_room(store, copies, wanted)
    before = skill_log.recorded(store).get(name)
    old = before["files"] if before else {}
    edited, spared = copies.edited({**old, **wanted}), _spared(copies, {**old, **wanted})
    written = {path: content for path, content in wanted.items() if path not in spared}
    skill: Skill = {
        "name": name,
        "description": draft["description"],
        "status": "active",
        "version": before["version"] + 1 if before else 1,
        "paths": draft["paths"],
        "hosts": draft["hosts"],
        "requirements": draft["requirements"],
        "updated_at": clock.stamp(),
        "files": {
            **{path: held for path, held in old.items() if path in spared},
            **{path: digest(content) for path, content in written.items()},
        },
    }
    if "pack" in draft:
        skill["pack"] = draft["pack"]
    return Prepared(skill, written, list(old), edited)


def lay_out(copies: Copies, prepared: Prepared) -> None:
    """Once its record is in the log."""
    for path, content in prepared.written.items():
        copies.write(path, content)
    in_use = set(map(copies.real, prepared.skill["files"]))
    copies.remove(path for path in prepared.old if copies.real(path) not in in_use)


def write(store: Store, draft: Draft) -> ListedSkill:
    prepared, copies, manifest = prepare(store, draft, {}), Copies(store), Manifest(store)
    skill, edited = prepared.skill, prepared.edited
    store.append({"type": "skill.written", "skill": skill})
    lay_out(copies, prepared)
    found = [*map(left_alone, edited), *_unsplit(draft), *manifest.rewrite()]
    return {**skill, "stale": False, "kept_hand_edited": edited, "findings": found}


def removable(store: Store, copies: Copies, skill: Skill) -> list[str]:
    """The files that go when the skill is retired."""
    spared = _spared(copies, skill["files"])
    found = [path for path in skill["files"] if path not in spared and copies.state(path) == "ours"]
    for path in found:
        require_writable(store.root, path)
    return found


def left_behind(path: str) -> Finding:
    fix = "Hosts load a skill for as long as its SKILL.md is there. Delete what you no longer want."
    return {**left_alone(path), "fix": fix}


def retire(store: Store, name: str, reason: str) -> Retirement:
    skill, copies = skill_log.recorded(store).get(name), Copies(store)
    if skill is None:
        names = some([each["name"] for each in skill_log.active(store)]) or "none"
        raise Refusal.of("unknown-skill", f"SIA wrote no skill {name!r}. It has: {names}.", "sia skill list")
    edited, going = copies.edited(skill["files"]), removable(store, copies, skill)
    if skill["status"] == "retired" and not going:
        raise Refusal.of("unknown-skill", f"Skill {name} is already retired.", "sia skill list")
    manifest = Manifest(store)
    store.append({"type": "skill.retired", "name": name, "reason": reason})
    removed = copies.remove(going)
    return {
        "name": name,
        "removed": removed,
        "kept_hand_edited": edited,
        "findings": [*map(left_behind, edited), *manifest.rewrite()],
    }


class _Update(NamedTuple):
    name: str
    path: str
    content: str


def _updates(store: Store, copies: Copies) -> Iterator[_Update]:
    """Each SKILL.md whose rules are not the current ones, as it would be with them."""
    skills = skill_log.active(store)
    rules = skill_text.committed_rules(store) if skills else []
    for skill in skills:
        block = skill_text.rules_block(store, rules, skill["paths"])
        for path in skill_log.page_paths(skill):
            page = copies.read(path)
            if page is not None and (fresh := skill_text.with_rules(page, block)) != page:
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
    if skill["status"] != "active" or any(
        copies.read(path) is not None for path in skill_log.page_paths(skill)
    ):
        return []
    name = skill["name"]
    fix = f"Restore it, write it again, or run `sia skill retire --name {name} --reason WHY`."
    return [warning("skill-missing", f"Skill {name} is gone from {some(skill_log.page_paths(skill))}.", fix)]


def listed(store: Store) -> list[ListedSkill]:
    copies, sources = Copies(store), skill_log.Sources(store)
    found: list[ListedSkill] = []
    for _, skill in sorted(skill_log.recorded(store).items()):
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
