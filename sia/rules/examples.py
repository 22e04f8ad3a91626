"""Proof that a rule fires: its bad examples must be stopped and its good ones let through."""

import os
from collections.abc import Iterator

from sia.base import globs
from sia.base.findings import error
from sia.base.shapes import Finding
from sia.base.text import shorten
from sia.rules import checks, layers, preflight, scopes
from sia.rules.edits import Edit
from sia.rules.engine import Engine
from sia.rules.scopes import Target
from sia.rules.shapes import Rule

_ABOUT_PATHS = ("never-touch", "require-review", "require-tests")


def alone(root: str, rule: Rule) -> Engine:
    """An engine with this one rule and no overrides."""
    scope = scopes.normal(root, rule["scope"]) or rule["scope"]
    return Engine(root, {"rules": [rule], "scopes": {rule["id"]: scope}, "needles": {}, "overrides": []})


def hits(root: str, rule: Rule, example: str) -> bool:
    """An example is a path for a rule about paths, a command for one about commands, and otherwise text."""
    check, engine = rule["check"], alone(root, rule)
    if check is None:
        return False
    if check["kind"] in _ABOUT_PATHS:
        return any(engine.reaches(rule, target) for target in scopes.queried(root, root, example))
    if check["kind"] == "never-read":
        return bool(preflight.on_reads(engine, [os.path.join(root, os.path.expanduser(example))]))
    if check["kind"] == "require-file":  # the example is a file whose removal is or is not allowed
        return globs.covers(check["value"], example)
    if check["kind"] == "forbid-import":  # the example is a file or a module that is imported
        return layers.names(check["value"], example)
    if check["kind"] in ("block-command", "no-new-dependency"):
        return bool(engine.on_command(example, preflight.parse(example, root)))
    if check["kind"] == "forbid":
        return any(checks.forbidden(check["value"], example))
    return any(checks.OF_EDIT[check["kind"]](check, Edit(Target("example"), "", example)))


def replay(root: str, rule: Rule) -> Iterator[Finding]:
    fix = "Correct the check or the example."
    for is_bad, example in [
        *((True, each) for each in rule["examples"]["bad"]),
        *((False, each) for each in rule["examples"]["good"]),
    ]:
        shown = repr(shorten(example, 80))
        try:
            if hits(root, rule, example) != is_bad:
                outcome = f"misses its bad example {shown}" if is_bad else f"hits its good example {shown}"
                yield error("example-failed", f"Rule {rule['id']} {outcome}.", fix)
        except checks.TooSlow:
            message = f"The pattern of rule {rule['id']}, {rule['forbid']!r}, was stopped on {shown}."
            yield error("pattern-too-slow", message, "Write it without nested repeats.")
