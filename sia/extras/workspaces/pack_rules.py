"""A pack's `rules.yml`: rules with their own words, checks and examples, as `sia rule learn` takes them."""

from typing import Any

import yaml

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.hashes import canonical, digest
from sia.base.text import shorten
from sia.rules import checks, corrections
from sia.rules.rule_types import Rule
from sia.store.records import RuleCheck

MOST_RULES, MOST_TEXT = 100, 2_000
_CHECKS = {name.replace("-", "_"): name for name in checks.KINDS}
_KEYS = ("text", "scope", "bad", "good", *_CHECKS)


def _invalid(message: str, fix: str) -> Refusal:
    return Refusal.of("pack-invalid", message, fix)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= MOST_TEXT and "\0" not in value


def _check(fields: dict[str, Any]) -> RuleCheck:
    named = [key for key in fields if key in _CHECKS]
    if len(named) != 1:
        raise _invalid(f"It has {len(named)} checks.", f"Give it one of {', '.join(_CHECKS)}.")
    kind, value = _CHECKS[named[0]], fields[named[0]]
    if checks.KINDS[kind].takes is None:
        if value != "true":
            raise _invalid(f"{named[0]} takes no value.", f"Write `{named[0]}: true`.")
        return {"kind": kind}
    return {"kind": kind, "value": value}


def _rule(root: str, fields: Any) -> Rule:
    if not isinstance(fields, dict) or "text" not in fields:
        raise _invalid("It has no text.", "Start each rule with `- text: WHAT IT SAYS`.")
    if unknown := [shorten(key, 40) for key in fields if key not in _KEYS]:
        raise _invalid(f"{some(unknown)} is not a key.", f"Use these keys: {', '.join(_KEYS)}.")
    for key, value in fields.items():
        if key in ("bad", "good") and not (isinstance(value, list) and all(map(_is_text, value))):
            raise _invalid(f"{key} must be a list of examples.", f'Write `{key}: ["EXAMPLE"]`.')
        if key not in ("bad", "good") and not _is_text(value):
            raise _invalid(f"{key} must be text of up to {MOST_TEXT:,} characters.", "Put it in quotes.")
    # A failed check blocks at any severity, and a higher one would ask about every edit in the scope.
    rule = corrections.draft(
        root,
        fields["text"].strip(),
        fields.get("scope", "**"),
        "low",
        "pack",
        corrections.Origin(None, ""),
        _check(fields),
        {"bad": fields.get("bad", []), "good": fields.get("good", [])},
    )
    return {**rule, "id": "rule-" + digest(canonical(fields), 10)}


def read(root: str, source: str) -> list[Rule]:
    """Each has passed its own examples."""
    try:
        listed = yaml.load(source, yaml.BaseLoader) or []
    except (yaml.YAMLError, RecursionError) as cause:
        raise _invalid(
            f"It is not valid YAML: {shorten(str(cause), 200)}", "Correct it. Put a pattern in single quotes."
        ) from None
    if not isinstance(listed, list) or len(listed) > MOST_RULES:
        raise _invalid(f"It must be a list of up to {MOST_RULES} rules.", "Start each with `- text: ...`.")
    found = {}
    for number, fields in enumerate(listed, 1):
        try:
            rule = _rule(root, fields)
        except Refusal as refusal:
            raise Refusal(
                [{**each, "message": f"Rule {number}: {each['message']}"} for each in refusal.findings]
            ) from None
        found[rule["id"]] = rule
    return list(found.values())


def in_full(rule: Rule) -> str:
    """Its check and examples, which a rule from a policy says in its own text."""
    if rule["error_class"] != "pack" or not rule["check"]:
        return ""
    examples = [("bad", rule["examples"]["bad"]), ("good", rule["examples"]["good"])]
    lines = (f"{name}: {each!r}" for name, listed in examples for each in listed)
    return "\n".join([f"in {rule['scope']}: {corrections.flags(rule['check'])}", *lines])
