"""A pack's rules, skills and notes, from a folder or from git. Nothing is checked out, so nothing in it acts."""

import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import yaml

from sia.base import git, paths, process, resources, text
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.extras.workspaces import pack_rules
from sia.notes import note_import, screening, writing
from sia.notes.note_export import Document
from sia.notes.screening import visible
from sia.rules import policy
from sia.rules.rule_types import Rule
from sia.store import log, network
from sia.store.records import SKILL_NAME_PATTERN, EdgeKind
from sia.workflow.skills import drafts, skill_files
from sia.workflow.skills.skill_text import PAGE

HEAD, POLICY, RULES, NOTES = "pack.yml", "policy.yml", "rules.yml", "notes.json"
BUILT_IN = "builtin:"
MOST_FILES, MOST_BYTES, MOST_NOTES_BYTES = 300, 200_000, 2_000_000

_PART = r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}"
_OF_SKILL = re.compile(rf"skills/{_PART}/(?:{_PART}/)?{_PART}\.md")
_URL = re.compile(r"(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:(?!:)")
_OTHER_TRANSPORT = re.compile(r"[A-Za-z][\w+.-]+(?:::|://)")
_REF = re.compile(r"\w[\w./-]*")
_GIT_SECONDS = 120
# These would turn git to the repository of whatever started SIA.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class Fetched(NamedTuple):
    source: str
    files: dict[str, str]
    ignored: list[str]

    @property
    def digest(self) -> str:
        """Of the files that are read, so a folder and a repository of the same content agree."""
        return digest(canonical(self.files))


class _Entry(NamedTuple):
    """`size` is None for a link, a submodule or a device."""

    path: str
    size: int | None
    read: Callable[[], bytes | None]


def is_read(path: str) -> bool:
    return path in (HEAD, POLICY, RULES, NOTES) or _OF_SKILL.fullmatch(path) is not None


def _unusable(message: str, fix: str) -> Refusal:
    return Refusal.of("pack-source", visible(redact(message)), fix)


def _text(entry: _Entry) -> str:
    most = MOST_NOTES_BYTES if entry.path == NOTES else MOST_BYTES
    if entry.size is None:
        raise _unusable(f"{entry.path} is a link or not a plain file.", "Put the file itself in the pack.")
    if entry.size > most:
        raise _unusable(f"{entry.path} has {entry.size:,} bytes; the limit is {most:,}.", "Split the pack.")
    data = entry.read()
    if data is None or (content := text.decode(data)) is None:
        raise _unusable(f"{entry.path} cannot be read as text.", "Save it as UTF-8.")
    return content


def _gathered(source: str, entries: Iterable[_Entry]) -> Fetched:
    listed = sorted(entries, key=lambda entry: entry.path)
    wanted = [entry for entry in listed if is_read(entry.path)]
    if HEAD not in (entry.path for entry in wanted):
        raise _unusable(f"{source} is not a pack: it has no {HEAD}.", f"Add a {HEAD} that says `name: NAME`.")
    if len(wanted) > MOST_FILES:
        raise _unusable(f"The pack has {len(wanted):,} files; the limit is {MOST_FILES}.", "Split the pack.")
    ignored = {
        visible(entry.path if entry.path.startswith("skills/") else "".join(entry.path.partition("/")[:2]))
        for entry in listed
        if not is_read(entry.path)
    }
    return Fetched(source, {entry.path: _text(entry) for entry in wanted}, sorted(ignored)[:MOST_FILES])


def _bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(MOST_NOTES_BYTES)


def _in_folder(top: str, within: str = "") -> Iterator[_Entry]:
    for name in sorted(set(os.listdir(os.path.join(top, within))) - {".git"}):
        path, full = within + name, os.path.join(top, within, name)
        status = os.lstat(full)
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder and path.partition("/")[0] == "skills" and path.count("/") < 3:
            yield from _in_folder(top, path + "/")
        else:
            size = status.st_size if stat.S_ISREG(status.st_mode) else None
            yield _Entry(path + "/" * is_folder, size, partial(_bytes, full))


def _in_commit(scratch: str) -> Iterator[_Entry]:
    ask = partial(git.output, scratch, "--git-dir=.git")
    listing = (ask("ls-tree", "-r", "-l", "-z", "FETCH_HEAD") or b"").decode("utf-8", "replace")
    for line in filter(None, listing.split("\0")):
        about, _, path = line.partition("\t")
        mode, _, name, size = about.split()
        yield _Entry(path, int(size) if mode[:3] == "100" else None, partial(ask, "cat-file", "blob", name))


def _run_git(scratch: str, source: str, *arguments: str) -> None:
    environment = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES}
    environment |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
    command, said = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments], os.path.join(scratch, "said")
    done = process.run(
        command, scratch, timeout=_GIT_SECONDS, env=environment, output_path=said, max_output_bytes=10_000
    )
    if done.exit_code != 0:
        why = f"no answer in {_GIT_SECONDS} seconds" if done.timed_out else text.try_read(said) or ""
        fix = "Check that `git ls-remote URL` works with no prompt, or clone it and give the folder."
        raise _unusable(f"Git cannot fetch {source}: {text.shorten(why, 300).rstrip('.')}.", fix)


def _from_git(config: Mapping[str, object], source: str) -> Fetched:
    url, _, ref = source.partition("#")
    shown = re.sub(r"^(https?://)[^/]*@", r"\1", source)
    if ref and not _REF.fullmatch(ref):
        raise _unusable(f"{ref!r} is not a branch, tag or commit.", "Write URL#NAME, or the URL alone.")
    if not url.startswith("file://"):
        network.require(config, "fetch a pack")
    with tempfile.TemporaryDirectory(prefix="sia-pack-") as scratch:
        _run_git(scratch, shown, "init", "--quiet", "--template=")
        options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        _run_git(scratch, shown, "--git-dir=.git", "fetch", *options, "--", url, ref or "HEAD")
        return _gathered(shown, _in_commit(scratch))


def ready_made() -> list[str]:
    return [BUILT_IN + name for name in resources.names("packs")]


def _built_in(source: str) -> Fetched:
    if source not in ready_made():
        message = f"SIA has no ready-made pack {text.shorten(source, 60)}."
        raise _unusable(message, f"Choose from: {', '.join(ready_made())}.")
    folder = f"packs/{source.removeprefix(BUILT_IN)}"
    return Fetched(source, {name: resources.read(f"{folder}/{name}") for name in (HEAD, RULES)}, [])


def fetch(config: Mapping[str, object], source: str, cwd: str) -> Fetched:
    if source.startswith(BUILT_IN):
        return _built_in(source)
    if _URL.match(source):
        return _from_git(config, source)
    fix = (
        "Give builtin:NAME, a folder, or a git URL that starts with https://, ssh://, file:// or USER@HOST:."
    )
    if _OTHER_TRANSPORT.match(source):
        raise _unusable(f"SIA does not fetch from {text.shorten(source, 100)}.", fix)
    try:
        return _gathered(os.path.normpath(source), _in_folder(os.path.join(cwd, source)))
    except OSError as cause:
        path = paths.relative(cwd, cause.filename or source) or cause.filename or source
        raise _unusable(f"{path} cannot be read: {cause.strerror}.", fix) from None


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
        "description": skill_files.described(page),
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
    given: Document = note_import.parse_export(source, NOTES)
    note_import.refuse_import(note_import.find_faults(root, given, {}))
    given = log.scrub(given)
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


def contents_of(root: str, files: Mapping[str, str]) -> Contents:
    with _about(HEAD):
        name, version = _head(files[HEAD])
    with _about(POLICY):
        rules = _rules(root, files.get(POLICY, ""))
    with _about(RULES):
        rules += pack_rules.read(root, files.get(RULES, ""))
    skills = {}
    for skill in sorted({path.split("/")[1] for path in files if path.startswith("skills/")}):
        with _about(f"skills/{skill}"):
            skills[skill] = _skill(name, skill, files)
    with _about(NOTES):
        notes = _notes(root, name, files[NOTES]) if NOTES in files else {}
    return Contents(name, version, rules, skills, notes)


def _texts(contents: Contents) -> Iterator[tuple[str, str]]:
    for rule in contents.rules:
        more = pack_rules.in_full(rule)
        yield (RULES, f"{rule['text']}\n\n{more}") if more else (POLICY, rule["text"])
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
