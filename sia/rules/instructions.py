"""Rules and instruction files: writing them into a marked region of AGENTS.md, and proposing them from what is there."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base import globs, paths, regions, text, tree
from sia.base.errors import Refusal
from sia.base.fences import without_fenced
from sia.base.findings import as_warnings, count, warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.rules import book, corrections, phrasing, scopes
from sia.rules.convergence import DEFAULT_CLASS
from sia.rules.rule_types import Rule
from sia.store import layout
from sia.store.records import RuleCheck
from sia.store.store import Store

FILE = "AGENTS.md"
MARKERS = regions.Markers("<!-- sia:rules:start -->", "<!-- sia:rules:end -->")
DEFAULT_BYTES = 4000
_SEAL = "<!-- Written by `sia rule sync`; change the rules, not this text. {} -->\n"


class SyncedFile(TypedDict):
    path: str
    status: Literal["written", "unchanged"]
    rules: int
    omitted: int


class Sync(TypedDict):
    files: list[SyncedFile]
    findings: list[Finding]


class Proposal(TypedDict):
    """`check` is given as flags of `rule learn`. `rule` is the id once it has been accepted."""

    id: str
    text: str
    scope: str
    check: str | None
    source: str
    rule: str | None


def _line(rule: Rule) -> str:
    notes = (
        [f"`{rule['scope']}`"]
        if rule["scope"] not in scopes.EVERYTHING and rule["scope"] not in rule["text"]
        else []
    )
    notes += ["enforced"] if rule["enforced"] else []
    words = shorten(rule["text"], 400) + (f" ({', '.join(notes)})" if notes else "")
    return "- " + words.replace("<!--", "<\\!--") + "\n"


def render(rules: Sequence[Rule], budget: int) -> tuple[str, int]:
    """The region's text, with its markers within `budget` bytes, and how many rules did not fit."""
    ordered = book.hard_first(rule for rule in rules if rule["origin"] != "starter")
    at = sum(rule["enforced"] for rule in ordered)
    lines = list(
        map(_line, [*ordered[:at], *(rule for rule in rules if rule["origin"] == "starter"), *ordered[at:]])
    )
    heading, rest = "## Rules\n\n", "- And {}: run `sia rule list`.\n"
    room = (
        budget
        - len("\n".join(MARKERS))
        - 1
        - len(_SEAL.format("0" * 8) + heading + rest.format("99999 more rules"))
    )
    kept = 0
    while kept < len(lines) and (room := room - len(lines[kept].encode())) >= 0:
        kept += 1
    omitted = len(lines) - kept
    text = heading + (
        "".join(lines[:kept]) + (rest.format(count(omitted, "more rule")) if omitted else "") or "None yet.\n"
    )
    return _SEAL.format(digest(text, 8)) + text, omitted


def is_edited(body: str) -> bool:
    seal, _, text = body.partition("\n")
    return bool(body.strip()) and seal + "\n" != _SEAL.format(digest(text, 8))


def _nested(store: Store, listing: Sequence[str]) -> list[str]:
    """Folders with an AGENTS.md of their own, deepest first, leaving out other SIA projects."""
    found = [path.removesuffix(FILE) for path in listing if path.endswith("/" + FILE)]
    own = [each for each in found if layout.find_root(os.path.join(store.root, each)) == store.root]
    return sorted(
        (each for each in own if not os.path.islink(os.path.join(store.root, each, FILE))),
        key=len,
        reverse=True,
    )


def placed(store: Store, listing: Sequence[str]) -> dict[str, list[Rule]]:
    """Each committed rule, in the deepest file that covers its scope. Personal and unmerged rules stay out."""
    rules = [rule for rule in book.recorded(store) if rule["status"] == "active"]
    folders = [*_nested(store, listing), ""]
    found: dict[str, list[Rule]] = {folder + FILE: [] for folder in reversed(folders)}
    for rule in [*rules, *book.of_policy(store)]:
        scope = scopes.normal(store.root, rule["scope"]) or ""
        fixed = globs.literal_prefix(scope) if globs.is_glob(scope) else scope + "/"
        # An agent reads a nested file only once it works there, which is too late for "never touch this".
        is_fence = rule["check"] and rule["check"]["kind"] == "never-touch"
        found[
            ("" if is_fence else next(folder for folder in folders if fixed.startswith(folder))) + FILE
        ].append(rule)
    return found


def host(store: Store, name: str) -> regions.Host:
    return regions.Host(os.path.join(store.root, paths.within(store.root, name)), name, MARKERS)


def budget(store: Store) -> int:
    return store.config.get("rule_bytes", DEFAULT_BYTES)


def write_regions(store: Store) -> tuple[list[SyncedFile], list[Finding]]:
    """Every file is read before any is written. Text that was edited by hand is set aside."""
    wanted = placed(store, tree.listing(store.root))
    hosts = {name: host(store, name) for name in wanted}
    files: list[SyncedFile] = []
    findings: list[Finding] = []
    for name, rules in wanted.items():
        region, (body, omitted) = hosts[name], render(rules, budget(store))
        if not rules and region.body is None and name != FILE:
            continue
        if region.body != body and is_edited(region.body or ""):
            store.write("local/region.md", region.body or "")
            kept = store.set_aside("local/region.md")
            message = f"The rules in {name} had been edited by hand. That text is kept in {kept}."
            findings.append(warning("rules-drift", message, "Record a new rule with `sia rule learn`.", name))
        if omitted:
            message = f"{name} has no room for {count(omitted, 'rule')}."
            findings.append(
                warning("rules-omitted", message, 'Retire rules, or raise "rule_bytes" in the config.', name)
            )
        files.append(
            {
                "path": name,
                "status": "unchanged" if region.body == body else "written",
                "rules": len(rules) - omitted,
                "omitted": omitted,
            }
        )
        if region.body != body:
            region.put(body)
    return files, findings


def drift(store: Store, listing: Sequence[str]) -> Iterator[Finding]:
    """Silent until the first sync, since a project need not keep its rules in AGENTS.md."""
    try:
        wanted = placed(store, listing)
        bodies = {name: host(store, name).body for name in wanted}
    except Refusal as refusal:
        yield from as_warnings(each for each in refusal.findings if each["code"] == "region-damaged")
        return
    for name, rules in wanted.items() if any(body is not None for body in bodies.values()) else ():
        body = bodies[name]
        if body != render(rules, budget(store))[0] and (rules or body is not None):
            how = "were edited by hand" if is_edited(body or "") else "are out of date"
            yield warning("rules-drift", f"The rules in {name} {how}.", "sia rule sync", name)


_FILES = lazy_pattern(
    r"(?:^|/)(?:(?:AGENTS?|CLAUDE|GEMINI)\.md|\.cursorrules|\.cursor/rules/.+\.mdc?|\.github/copilot-instructions\.md)$"
)
_ORDERS = lazy_pattern(
    r"(?i)\b(?:never|always|must|do not|don'?t|should not|shouldn'?t|avoid)\b"
    r"|^(?:prefer|use|keep|ask|no|run|write|add|put|follow|name|only|ensure|make sure)\b"
)
_HIDDEN = lazy_pattern(r"(?ms)<!-- sia:(\w+):start -->.*?(?:<!-- sia:\1:end -->|\Z)|<!--.*?(?:-->|\Z)")
_FRONT_MATTER = lazy_pattern(r"(?s)\A---[ \t]*\n.*?\n---[ \t]*\n")
_ITEM = lazy_pattern(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?")
_NEGATIVE_HEADING = lazy_pattern(r"(?i)^\W*(?:never(?: do)?|do not|don'?ts?)\W*$")


class Candidate(NamedTuple):
    text: str
    scope: str
    check: RuleCheck | None
    line: int


def is_instruction_file(path: str) -> bool:
    return _FILES.search(path) is not None


def _scope(path: str, content: str) -> str:
    """A Cursor rule names its globs, and a nested file speaks for its own folder."""
    folder = (
        "" if (found := _FILES.search(path)) is None or not found.start() else path[: found.start()] + "/"
    )
    front = _FRONT_MATTER.match(content)
    listed = re.search(r"(?m)^(?:globs|paths):(.*(?:\n[ \t]*- .*)*)", front[0]) if front else None
    if not front or not listed or re.search(r"(?m)^alwaysApply:\s*true", front[0]):
        return folder or "**"
    names = re.findall(r"""(?:[^\s,"'{}]|\{[^}]*\})+""", re.sub(r"(?m)^\s*- |^\s*\[|\]\s*$", " ", listed[1]))
    return (
        folder + (names[0] if len(names) == 1 else "{" + ",".join(names) + "}") if names else folder or "**"
    )


def _statements(content: str) -> Iterator[tuple[int, str]]:
    """Each list item, and each sentence of a paragraph, with its first line."""
    content = without_fenced(content)
    for hidden in (_FRONT_MATTER, _HIDDEN):
        content = hidden.sub(lambda found: "\n" * found[0].count("\n"), content)
    blocks: list[tuple[int, bool, list[str]]] = []
    is_open, lead = False, ""
    for number, line in enumerate(content.split("\n"), 1):
        item = _ITEM.match(line)
        if not line.strip() or line.lstrip().startswith(("#", "|")) or _NEGATIVE_HEADING.match(line):
            is_open, lead = False, "Never " if _NEGATIVE_HEADING.match(line) else "" if line.strip() else lead
        elif item or not is_open:
            words = line[item.end() :] if item else line
            is_negated = lead and item and not phrasing.stance(words).unwanted
            blocks.append(
                (number, bool(item), [lead + words[:1].lower() + words[1:] if is_negated else words])
            )
            is_open = True
        else:
            blocks[-1][2].append(line)
    for number, is_item, lines in blocks:
        joined = " ".join(re.sub(r"(?<![/*`])\*\*(?![/*`])", "", " ".join(lines)).split())
        yield from (
            (number, each) for each in ([joined] if is_item else re.split(r"(?<=[.!])\s+(?=[A-Z])", joined))
        )


def candidates(path: str, content: str) -> Iterator[Candidate]:
    scope = _scope(path, content)
    for line, words in _statements(content):
        if _ORDERS.search(words) and 2 < len(words.split()) < 60 and not words.endswith(":"):
            check, named = phrasing.suggestion(words) or (None, None)
            if check and check["kind"] == "block-command" and scope != "**":
                check = (
                    None  # it would be blocked everywhere, and the file speaks for only part of the project
                )
            folder = scope if scope.endswith("/") and named and not named.startswith(scope) else ""
            yield Candidate(words, folder + named if named else scope, check, line)


def proposed_rules(store: Store, sources: list[str]) -> Iterator[tuple[Proposal, Rule]]:
    known = book.everything(store)
    for path in sources:
        for found in candidates(path, text.read(os.path.join(store.root, path), path)):
            source = f"{path}:{found.line}"
            origin = corrections.Origin(None, redact(f"{source}: {found.text}"))
            draft = partial(
                corrections.draft,
                store.root,
                found.text,
                severity="low",
                error_class=DEFAULT_CLASS,
                origin=origin,
                given={"bad": [], "good": []},
            )
            try:
                rule = draft(scope=found.scope, check=found.check)
            except Refusal:  # the guessed check or scope will not do, but the words may
                rule = draft(scope="**", check=None)
            if not corrections.repeated(store.root, rule, known):
                known.append(rule)
                check = rule["check"] and corrections.flags(rule["check"])
                yield (
                    {
                        "id": digest(rule["text"] + rule["scope"], 6),
                        "text": rule["text"],
                        "scope": rule["scope"],
                        "check": check,
                        "source": source,
                        "rule": None,
                    },
                    rule,
                )
