"""`.sia/policy.yml`: rules that a team writes by hand.

A slip in a typed or pasted path or command would be a valid pattern that matches nothing. So one with a single
meaning is mended, and any other is refused.
"""

import os
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from sia.base import resources
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.rules import checks, credentials, layers, scopes
from sia.rules.rule_types import Rule
from sia.store import layout
from sia.store.records import RuleCheck, Severity

_PLAIN = str.maketrans("“”„‟«»‘’‚‛／＊，；\u00a0\u202f\u3000", '""""""\'\'\'\'/*,;   ')
_QUOTES = "\"'`"
# These may also be part of a name, so they are quotation marks only around the whole.
_PAIRED = "「」『』｢｣﹁﹂﹃﹄〈〉《》⟨⟩⟪⟫【】〔〕〖〗（）‹›〝〞〟＂＇｀❝❞❛❜❮❯⹂″‶′‵´"
_PROMPT = r"^(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+\S*|PS(?: \S+)?)?(?:[$%#>❯➜] +|\$(?=[a-z]))"
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"


def _refusal(text: str, what: str, fix: str) -> Refusal:
    return Refusal.of("bad-input", f"{text!r} {what}.", fix)


def unwrapped(text: str) -> str:
    """Without the quotes, bullet or separator of the list that it came from, or characters that cannot be seen."""
    text = "".join(char for char in text.translate(_PLAIN) if unicodedata.category(char) != "Cf")
    for _ in range(3):
        text = re.sub(r"^[-•] +", "", text.strip())
        text = text if text.endswith("\\;") else text.rstrip(",;、。 ")
        ends = [char in _PAIRED for char in text[:1] + text[-1:]]
        is_stray = any(ends) and sum(map(text.count, _PAIRED)) == 1 and text[0] != "❯"
        if all(ends) or is_stray:
            text = text.translate(dict.fromkeys(map(ord, _PAIRED), '"'))
        if len(text) > 1 and text[0] in _QUOTES and text.find(text[0], 1) == len(text) - 1:
            text = text[1:-1]
    return text


def mended_path(root: str, given: str, is_quoted: bool) -> str:
    if os.path.lexists(os.path.join(root, given)):
        return given
    text = re.sub(r"(?<=\w)\.$|(?<=\w/)\.$", "", unwrapped(given)).strip(_QUOTES)
    if text.endswith(".") and text[-2:-1] in _PAIRED + _QUOTES and text[1:]:
        text = unwrapped(given.removesuffix(".")).strip(_QUOTES)
    if os.path.lexists(os.path.join(root, text)) and text:
        return text
    text = text.translate(dict.fromkeys(map(ord, _DASHES), "-"))
    bare = re.sub(r"\{[^{}]*\}|\[[^\[\]]*\]", "x", text)
    if not text or re.search(r"[,;|\"`\n]", bare):
        raise _refusal(given, "is not one path", "Give each path its own line, after `- `.")
    if re.search(r"^[$^<%]|[$>]$|\\\.|/#", bare):
        fix = "Write it from the project's root, with * for any text, and put a space before a comment."
        raise _refusal(given, "is not a path or a glob", fix)
    first, *more = bare.split()
    is_whole = re.search(r"/$|^\*.|\.\w+$", first) or os.path.lexists(os.path.join(root, first))
    if more and is_whole and not is_quoted:
        fix = (
            "Give each path its own line, and start a comment with #. If the space is in the name, quote it."
        )
        raise _refusal(given, "seems to be more than one path", fix)
    return text


def mended_command(given: str) -> str:
    text = unwrapped(re.sub(_PROMPT, "", unwrapped(given)))
    # A full stop or an ellipsis at the end is prose. `git add .` and `go test ./...` keep theirs.
    text = re.sub(r"(?<=[A-Za-z])\.$| (?:\.\.\.|…)$", "", text)
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "x", text)
    words = bare.split()
    if any(word[0] in _DASHES or (word[0] == "-" and re.search(f"[{_DASHES}]", word)) for word in words):
        raise _refusal(given, "has a typographic dash in a flag", "Type it as - or --.")
    if any(word.endswith(",") for word in words):
        raise _refusal(given, "seems to be more than one command", "Give each command its own entry.")
    if any(re.match(r"\(\w|\[-|//$|#$", word) for word in words[1:]):
        raise _refusal(given, "holds a remark or an optional part", "Keep only the words that must be there.")
    is_named = text.startswith("builtin:") or "=" in bare.partition(" ")[0]
    if words and not is_named and not re.fullmatch(r"[\w./*?+@~^\\\[\]|-]+", words[0]):
        raise _refusal(given, "does not start with a program's name", "Write it as the command is typed.")
    return text


NAME = layout.POLICY_PATH


class Section(NamedTuple):
    kind: str
    severity: Severity
    text: str


SECTIONS = {
    kind.policy[0]: Section(name, kind.policy[1], kind.policy[2])
    for name, kind in checks.KINDS.items()
    if kind.policy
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
KEYS = (*SECTIONS, _TURN_OFF)


class Entry(NamedTuple):
    key: str
    value: str
    line: int
    # Only for an entry whose value is not itself the scope.
    scope: str = ""
    is_quoted: bool = False


Reader = Callable[[str], list[Entry]]


def broken(reason: str, fix: str, line: int | None = None) -> Refusal:
    return Refusal.of("policy-damaged", f"{NAME} cannot be used: {reason}.", fix, NAME, line)


@lru_cache(maxsize=8)
def entries(source: str) -> list[Entry]:
    from sia.rules import policy_yaml

    return policy_yaml.entries(source)


def starter() -> str:
    return resources.read("templates/policy.yml")


def _as_meant(root: str, entry: Entry) -> Entry:
    if entry.key == "block_commands":
        return entry._replace(value=mended_command(entry.value))
    scope = entry.scope and mended_path(root, entry.scope, is_quoted=True)
    return entry._replace(value=mended_path(root, entry.value, entry.is_quoted), scope=scope)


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
        fix = f"never_read takes {' and '.join(credentials.NAMED)}. Otherwise give a path."
        raise Refusal.of("bad-input", f"{entry.key} has no {value}", fix)
    if kind == "never-read" and (outside := scopes.in_home(root, value)):
        return "**", {"kind": kind, "value": outside}
    if entry.scope:
        return scopes.require(root, entry.scope), {"kind": kind, "value": layers.normal(root, value)}
    return scopes.require(root, value), {"kind": kind}


def _rule(root: str, entry: Entry, starters: set[tuple[str, str]]) -> Rule:
    section = SECTIONS[entry.key]
    try:
        entry = _as_meant(root, entry)
        scope, check = _check(root, entry)
    except Refusal as refusal:
        finding = refusal.findings[0]
        raise broken(finding["message"].rstrip("."), finding["fix"], entry.line) from None
    is_starter = entry.value in _DEFAULTS or (entry.key, entry.value) in starters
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


def _once(root: str, found: list[Entry], read: Reader) -> list[Rule]:
    starters = {(entry.key, entry.value) for entry in read(starter())}
    made = (_rule(root, entry, starters) for entry in found if entry.key != _TURN_OFF)
    return list({rule["id"]: rule for rule in made}.values())


def listed(root: str, source: str) -> list[Rule]:
    """Only the rules that the text spells out."""
    return _once(root, entries(source), entries)


def rules(root: str, source: str, read: Reader = entries) -> list[Rule]:
    """A project's rules: the defaults that the text does not turn off, and those that it lists."""
    found, defaults = read(source), dict(_DEFAULTS)
    for entry in (entry for entry in found if entry.key == _TURN_OFF):
        if (name := unwrapped(entry.value)) not in _DEFAULTS:
            raise broken(f"{name!r} is not a default", f"Name one of {', '.join(_DEFAULTS)}.", entry.line)
        defaults.pop(name, None)
    return _once(root, [*(Entry(key, name, 0) for name, key in defaults.items()), *found], read)
