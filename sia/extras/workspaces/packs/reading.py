"""From a pack's files to its rules, skills and notes, each read by the reader of its own format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import yaml

from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.extras.workspaces.packs.fetching import HEAD, NOTES, POLICY
from sia.memory import screening, writing
from sia.memory.exchange import checking
from sia.memory.exchange.shapes import Document
from sia.rules import policy
from sia.rules.shapes import Rule
from sia.store import scrubbing
from sia.store.records import SKILL_NAME_PATTERN, EdgeKind
from sia.workflow.skills import drafts, installed
from sia.workflow.skills.pages import PAGE

REFUSED = "The pack cannot be installed."
# Claude Code runs such a line as a shell command when it loads the skill.
_RUN_ON_LOAD = re.compile(r"(?<![\w`])!`[^`]+`|(?:```|~~~)[ \t]*!")
_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n.*?\n---[^\n]*\n?")


class PackSkill(NamedTuple):
    draft: drafts.Draft
    references: dict[str, str]


class PackNote(NamedTuple):
    draft: writing.Draft
    edges: list[tuple[EdgeKind, str]]


class Contents(NamedTuple):
    """Skills are by name, and notes by the id that they get here."""

    name: str
    version: str | None
    rules: list[Rule]
    skills: dict[str, PackSkill]
    notes: dict[str, PackNote]


@contextmanager
def _about(path: str) -> Iterator[None]:
    """Each reader words its refusals for the project's own file."""
    try:
        yield
    except Refusal as refusal:
        found = [
            error(
                "pack-invalid",
                screening.visible(redact(each["message"].replace(policy.NAME, path))),
                each["fix"],
                path,
                each["line"],
            )
            for each in refusal.findings
        ]
        raise Refusal(found, REFUSED) from None


def _head(source: str) -> tuple[str, str | None]:
    try:
        fields = yaml.load(source, yaml.BaseLoader) if len(source) < 2_000 else None
    except (yaml.YAMLError, RecursionError):
        fields = None
    name, version = (fields.get("name"), fields.get("version")) if isinstance(fields, dict) else (None, None)
    if not isinstance(name, str) or len(name) > 63 or not re.fullmatch(SKILL_NAME_PATTERN, name):
        fix = "Write a short YAML file with `name: team-basics`, in lower-case letters, digits and hyphens."
        raise Refusal.of("pack-invalid", f"{HEAD} gives no usable name.", fix)
    if version and not (isinstance(version, str) and re.fullmatch(r"[\w.+-]{1,40}", version)):
        raise Refusal.of("pack-invalid", f"{HEAD} gives no usable version.", "Write it as `version: 1.2`.")
    return name, version or None


def _rules(root: str, source: str) -> list[Rule]:
    rules = policy.listed(root, source)
    if any(redact(rule["text"]) != rule["text"] for rule in rules):
        raise Refusal.of("pack-invalid", "A rule holds a secret, and rules are committed.", "Take it out.")
    return rules


def _skill(pack: str, name: str, files: Mapping[str, str]) -> PackSkill:
    """Of the front matter only the description is kept, since other keys can grant tools or set hooks."""
    folder = f"skills/{name}/"
    own = {path.removeprefix(folder): content for path, content in files.items() if path.startswith(folder)}
    if PAGE not in own:
        raise Refusal.of("pack-invalid", f"Skill {name} has no {PAGE}.", "Add it, or remove the folder.")
    if len({path.lower() for path in own}) < len(own):
        raise Refusal.of("pack-invalid", "Two of its files differ only in case.", "Rename one.")
    if any(_RUN_ON_LOAD.search(content) for content in own.values()):
        message = f"Skill {name} holds a !`command`, which a host would run as it loads the skill."
        raise Refusal.of("pack-invalid", message, "Write it as a step for the agent to take.")
    page = own.pop(PAGE)
    draft: drafts.Draft = {
        "name": name,
        "description": installed.described(page),
        "body": _FRONT_MATTER.sub("", page).lstrip("\n").rstrip(),
        "requirements": [],
        "paths": ["**"],
        "hosts": list(drafts.HOSTS),
        "pack": pack,
    }
    unsafe = [each for body in own.values() for each in drafts.is_safe_to_commit({**draft, "body": body})]
    if found := unsafe or drafts.faults(draft):
        raise Refusal(found)
    return PackSkill(draft, own)


def _notes(root: str, pack: str, source: str) -> dict[str, PackNote]:
    """Those that hold. Ids are made from the pack's name, so that none can land on a note of the project's.

    Their trust is only a claim, and their anchors are to another project's files, so both are dropped.
    """
    given: Document = checking.parsed(source, NOTES)
    checking.refuse(checking.faults(root, given, {}))
    given = scrubbing.scrub(given)
    held = [note for note in given["notes"] if "ended" not in note and "staged_for" not in note]
    ids = {note["id"]: "note-" + digest(f"{pack} {note['id']}", 10) for note in held}
    found = {
        ids[note["id"]]: PackNote(
            writing.Draft(
                note["kind"],
                note["title"],
                note["text"],
                tags=note["tags"],
                category=note["category"],
                trust="outside",
                expires_at=note.get("expires_at"),
                source=f"pack {pack}",
                signature=note.get("signature"),
            ),
            [],
        )
        for note in held
    }
    for edge in given["edges"]:
        holds = edge["valid"][-1]["until"] is None and edge["kind"] != "supersedes"
        if holds and edge["source"] in ids and edge["target"] in ids:
            found[ids[edge["source"]]].edges.append((edge["kind"], ids[edge["target"]]))
    return found


def read(root: str, files: Mapping[str, str]) -> Contents:
    with _about(HEAD):
        name, version = _head(files[HEAD])
    with _about(POLICY):
        rules = _rules(root, files.get(POLICY, ""))
    skills = {}
    for skill in sorted({path.split("/")[1] for path in files if path.startswith("skills/")}):
        with _about(f"skills/{skill}"):
            skills[skill] = _skill(name, skill, files)
    with _about(NOTES):
        notes = _notes(root, name, files[NOTES]) if NOTES in files else {}
    return Contents(name, version, rules, skills, notes)


def _texts(contents: Contents) -> Iterator[tuple[str, str]]:
    yield from ((POLICY, rule["text"]) for rule in contents.rules)
    for name, (draft, references) in contents.skills.items():
        yield f"skills/{name}/{PAGE}", f"{draft['description']}\n\n{draft['body']}"
        yield from ((f"skills/{name}/{path}", content) for path, content in references.items())
    for note, _ in contents.notes.values():
        yield NOTES, "\n\n".join(dict.fromkeys([note.title, note.text, note.category or "", *note.tags]))


def screened(contents: Contents) -> list[Finding]:
    """All that an agent may be shown, after YAML's and JSON's escapes are undone."""
    fix = "If the quoted words are harmless, add --force."
    return [
        {**finding, "path": path, "line": None, "fix": fix}
        for path, content in _texts(contents)
        for finding in screening.planted(content)
    ]
