"""`.sia/policy.yml`: rules that a team writes by hand."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

import yaml

from sia.base import resources
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.rules import checks, layers, scopes, secret_files, slips
from sia.rules.shapes import Rule
from sia.store import layout, parsing
from sia.store.records import CheckKind, RuleCheck, Severity

NAME = layout.POLICY_PATH


class Section(NamedTuple):
    kind: CheckKind
    severity: Severity
    text: str


SECTIONS = {
    "never_touch": Section("never-touch", "high", "Never touch {}"),
    "never_read": Section("never-read", "high", "Never read {}"),
    "require_review": Section("require-review", "medium", "A person must review changes to {}"),
    "require_tests": Section("require-tests", "low", "Change a test whenever you change {}"),
    "block_commands": Section("block-command", "high", "Never run `{}`"),
    "no_secrets": Section("no-secrets", "high", "Never put a secret in {}"),
    "forbid_imports": Section("forbid-import", "medium", "Never import {} in {}"),
}
_BUILT_IN = {
    "builtin:download-to-shell": "Never pipe a download into a shell",
    "builtin:remove-project": "Never remove the project, its source, or a lasting folder outside it",
    "builtin:discard-work": "Never throw uncommitted work away; stash it",
    "builtin:env-files": "Never read a .env file",
    "builtin:private-keys": "Never read a private key",
    "builtin:real-keys": "Never commit a real key",
}
# These hold whatever the file lists, so that one written by an earlier release is as safe as a new one.
_DEFAULTS = {
    "builtin:discard-work": "block_commands",
    "builtin:env-files": "never_read",
    "builtin:private-keys": "never_read",
    "builtin:real-keys": "no_secrets",
}
_TURN_OFF = "turn_off"
_KEYS = (*SECTIONS, _TURN_OFF)


class Entry(NamedTuple):
    key: str
    value: str
    line: int
    # Only for an entry whose value is not itself the scope.
    scope: str = ""
    is_quoted: bool = False


def broken(reason: str, fix: str, line: int | None = None) -> Refusal:
    return Refusal.of("policy-damaged", f"{NAME} cannot be used: {reason}.", fix, NAME, line)


def _compose(source: str) -> yaml.Node | None:
    """Nodes, not values: they keep their lines, and an alias is never expanded."""
    if line := parsing.conflict_line(source):
        raise broken(
            "it holds git conflict markers", "Keep the entries of both sides and remove the markers.", line
        )
    if deep := re.search(r"(?:[\[{]\s*+){50}", source):  # the parser would take seconds to give up
        raise broken(
            "it nests too deeply", "Give each key a plain list.", source.count("\n", 0, deep.start()) + 1
        )
    try:
        node: yaml.Node | None = yaml.compose(source, yaml.SafeLoader)
    except yaml.YAMLError as cause:
        mark, problem = (
            getattr(cause, "problem_mark", None),
            getattr(cause, "problem", None) or "a stray character",
        )
        line = mark.line + 1 if mark else source.count("\n", 0, getattr(cause, "position", 0)) + 1
        fix = 'Correct that line. Indent with spaces, and quote an entry that starts with * or {, as in - "*.lock".'
        raise broken(f"it is not valid YAML ({problem})", fix, line) from None
    except RecursionError:
        raise broken("it nests too deeply", "Give each key a plain list.", 1) from None
    return node


def _is_null(node: yaml.Node | None) -> bool:
    return node is None or node.tag.endswith(":null")


def _entry(key: str, item: yaml.Node) -> Entry:
    line = item.start_mark.line + 1
    if (
        not isinstance(item, yaml.ScalarNode)
        or _is_null(item)
        or not item.value.strip()
        or "\0" in item.value
    ):
        raise broken(
            f"each entry of {key} must be one piece of text", "Fill it in, and put it in quotes.", line
        )
    if item.style is None and item.end_mark.line > item.start_mark.line:
        fix = "Start each entry with `- `, indented like the others."
        raise broken(f"this line runs on from the entry {item.value.split()[0]!r}", fix, line + 1)
    return Entry(key, item.value.strip(), line, is_quoted=item.style in ("'", '"'))


def _by_scope(key: str, node: yaml.Node) -> Iterator[Entry]:
    if not isinstance(node, yaml.MappingNode):
        fix = "Write a line for each scope, as in `src/domain/: [src/web/, requests]`."
        raise broken(f"{key} must map each scope to a list", fix, node.start_mark.line + 1)
    for name, listed in node.value:
        scope = _entry(key, name).value
        for item in listed.value if isinstance(listed, yaml.SequenceNode) else [listed]:
            yield _entry(key, item)._replace(scope=scope)


def _section(key: str, node: yaml.Node) -> Iterator[Entry]:
    if _is_null(node):
        return
    if key == "forbid_imports":
        yield from _by_scope(key, node)
    elif isinstance(node, yaml.SequenceNode):
        yield from (_entry(key, item) for item in node.value)
    else:
        raise broken(
            f"{key} must be a list", "Put each entry on its own line, after `- `.", node.start_mark.line + 1
        )


def entries(source: str) -> list[Entry]:
    top = _compose(source)
    if _is_null(top):
        return []
    known = ", ".join(_KEYS)
    if not isinstance(top, yaml.MappingNode):
        raise broken("it must be a mapping of keys to lists", f"Use these keys: {known}.", 1)
    found: dict[str, list[Entry]] = {}
    for name, node in top.value:
        key, line = name.value if isinstance(name.value, str) else "?", name.start_mark.line + 1
        if key in found:
            raise broken(f"{key} appears twice", "Join the two lists.", line)
        if key not in _KEYS:
            near = get_close_matches(key.lower(), _KEYS, 1, 0.5)
            raise broken(
                f"{key!r} is not a key",
                f"Did you mean {near[0]}?" if near else f"Use these keys: {known}.",
                line,
            )
        found[key] = list(_section(key, node))
    return [entry for section in found.values() for entry in section]


def starter() -> str:
    return resources.read("templates/policy.yml")


@cache
def _starter_entries() -> set[tuple[str, str]]:
    return {(entry.key, entry.value) for entry in entries(starter())}


def _as_meant(root: str, entry: Entry) -> Entry:
    if entry.key == "block_commands":
        return entry._replace(value=slips.command(entry.value))
    scope = entry.scope and slips.path(root, entry.scope, is_quoted=True)
    return entry._replace(value=slips.path(root, entry.value, entry.is_quoted), scope=scope)


def _check(root: str, entry: Entry) -> tuple[str, RuleCheck]:
    """The entry's scope, and what is checked there."""
    from sia.rules.shell import patterns

    kind, value = SECTIONS[entry.key].kind, entry.value
    if kind == "block-command" and (problem := patterns.problem(value)):
        message = f"{value!r} is not a command pattern: {problem}"
        raise Refusal.of("bad-input", message, "Write it as the command is typed.")
    if kind == "block-command" or _DEFAULTS.get(value) == entry.key:
        return "**", {"kind": kind, "value": value}
    if value.lower().startswith("builtin:"):
        fix = f"never_read takes {' and '.join(secret_files.NAMED)}. Otherwise give a path."
        raise Refusal.of("bad-input", f"{entry.key} has no {value}", fix)
    if kind == "never-read" and (outside := scopes.in_home(root, value)):
        return "**", {"kind": kind, "value": outside}
    if entry.scope:
        return scopes.require(root, entry.scope), {"kind": kind, "value": layers.normal(root, value)}
    return scopes.require(root, value), {"kind": kind}


def _rule(root: str, entry: Entry) -> Rule:
    section = SECTIONS[entry.key]
    try:
        entry = _as_meant(root, entry)
        scope, check = _check(root, entry)
    except Refusal as refusal:
        finding = refusal.findings[0]
        raise broken(finding["message"].rstrip("."), finding["fix"], entry.line) from None
    is_starter = entry.value in _DEFAULTS or (entry.key, entry.value) in _starter_entries()
    subject = check.get("value", scopes.plain(scope)) + (f" {scopes.plain(scope)}" if entry.scope else "")
    return {
        "id": "rule-" + digest(f"{entry.key} {subject}", 10),
        "text": _BUILT_IN.get(entry.value) or section.text.format(entry.value, entry.scope),
        "scope": scope,
        "severity": section.severity,
        "error_class": "policy",
        "source_event": None,
        "evidence": f"{NAME}:{entry.line}" if entry.line else checks.DEFAULT,
        "introduced_at": None,
        "status": "active",
        "forbid": None,
        "check": check,
        "enforced": True,
        "examples": {"bad": [], "good": []},
        "origin": "starter" if is_starter else "policy",
        "strength": 1,
    }


def _once(root: str, found: list[Entry]) -> list[Rule]:
    made = (_rule(root, entry) for entry in found if entry.key != _TURN_OFF)
    return list({rule["id"]: rule for rule in made}.values())


def listed(root: str, source: str) -> list[Rule]:
    """Only the rules that the text spells out."""
    return _once(root, entries(source))


def rules(root: str, source: str) -> list[Rule]:
    """A project's rules: the defaults that the text does not turn off, and those that it lists."""
    found, defaults = entries(source), dict(_DEFAULTS)
    for entry in (entry for entry in found if entry.key == _TURN_OFF):
        if (name := slips.unwrapped(entry.value)) not in _DEFAULTS:
            raise broken(f"{name!r} is not a default", f"Name one of {', '.join(_DEFAULTS)}.", entry.line)
        defaults.pop(name, None)
    return _once(root, [*(Entry(key, name, 0) for name, key in defaults.items()), *found])
