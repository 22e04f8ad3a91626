"""Turning a correction into a rule, new or repeated: trying it on its examples, and advising on it.

A check is suggested from a rule's words and never inferred, since a wrong guess would block honest work.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, cast

from sia.base import clock, git, globs, paths
from sia.base.errors import Refusal
from sia.base.findings import error, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.base.tree import listing
from sia.rules import book, checks, layers, phrasing, policy, preflight, scopes
from sia.rules.engine import Engine, kind_of
from sia.rules.rule_types import Rule
from sia.rules.scopes import Edit, Scopes, Target
from sia.store import records, side_logs
from sia.store.records import Event, Examples, Record, RuleCheck, RuleReinforced, Severity
from sia.store.store import Store

_ABOUT_PATHS = ("never-touch", "require-review", "require-tests")


def _alone(root: str, rule: Rule) -> Engine:
    """An engine with this one rule and no overrides."""
    scope = scopes.normal(root, rule["scope"]) or rule["scope"]
    return Engine(root, {"rules": [rule], "scopes": {rule["id"]: scope}, "needles": {}, "overrides": []})


def _hits_command(engine: Engine, example: str) -> bool:
    """An example does not say which shell it is for, so it is read for both."""
    from sia.rules.shell import script

    home = os.path.expanduser("~")
    readings = [script.read(example, engine.root, home=home, shell=each) for each in ("posix", "powershell")]
    readable = [each for each in readings if not each.unparsed] or [preflight.parse(example, engine.root)]
    return any(engine.on_command(example, each) for each in readable)


def stops_example(root: str, rule: Rule, example: str) -> bool:
    """An example is a path for a rule about paths, a command for one about commands, and otherwise text."""
    check, engine = rule["check"], _alone(root, rule)
    if check is None or check["kind"] not in checks.KINDS:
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
        return _hits_command(engine, example)
    if check["kind"] == "forbid":
        return any(checks.forbidden(check["value"], example))
    judge = checks.KINDS[check["kind"]].on_edit
    return judge is not None and any(judge(check, Edit(Target("example"), "", example)))


def replay_examples(root: str, rule: Rule) -> Iterator[Finding]:
    fix = "Correct the check or the example."
    for is_bad, example in [
        *((True, each) for each in rule["examples"]["bad"]),
        *((False, each) for each in rule["examples"]["good"]),
    ]:
        shown = repr(shorten(example, 80))
        try:
            if stops_example(root, rule, example) != is_bad:
                outcome = f"misses its bad example {shown}" if is_bad else f"hits its good example {shown}"
                yield error("example-failed", f"Rule {rule['id']} {outcome}.", fix)
        except checks.TooSlow:
            message = f"The pattern of rule {rule['id']}, {rule['forbid']!r}, was stopped on {shown}."
            yield error("pattern-too-slow", message, "Write it without nested repeats.")


_STATEMENT = r"\b(?:import|require|use|using|include)[ (]"
# Between the wordings of one check. Each may say something that the other does not.
_ALSO = " / "


class Origin(NamedTuple):
    event: str | None
    evidence: str


def as_record(rule: Rule) -> records.Rule:
    return cast(
        records.Rule, {key: value for key, value in rule.items() if key in records.Rule.__annotations__}
    )


def flags(check: RuleCheck) -> str:
    """The check as it is given on the command line."""
    only_in = [f"--only-in {check['only_in']}"] if "only_in" in check else []
    return " ".join(
        [f"--{check['kind']}", *([paths.quoted(check["value"])] if "value" in check else []), *only_in]
    )


def draft(
    root: str,
    text: str,
    scope: str,
    severity: Severity,
    error_class: str,
    origin: Origin,
    check: RuleCheck | None,
    given: Examples,
) -> Rule:
    """A rule that has passed its own examples."""
    if check and check["kind"] == "never-read" and (outside := scopes.in_home(root, scope)):
        check, scope = {**check, "value": outside}, "**"
    if check and check["kind"] == "block-command":
        check = {**check, "value": policy.mended_command(check["value"])}
    normal = scopes.require(root, scope)
    if check and (problem := checks.problem(check)):
        raise Refusal.of(
            "bad-input",
            f"--{check['kind']} cannot be used: {problem.rstrip('.')}.",
            "Correct it; `sia rule learn --help` says what it takes.",
        )
    if check and redact(check.get("value", "")) != check.get("value", ""):
        raise Refusal.of(
            "bad-input",
            "The check holds a secret, and rules are committed.",
            "Use --no-secrets, or a pattern for its form.",
        )
    if (
        check
        and (check["kind"] == "block-command" or check.get("only_in") == "replies")
        and normal not in scopes.EVERYTHING
    ):
        raise Refusal.of(
            "bad-input",
            "Commands and replies have no path, so this rule takes no scope.",
            "Drop --scope, or make it '**'.",
        )
    if (
        check
        and check["kind"] in ("never-touch", "never-read")
        and "value" not in check
        and normal in scopes.EVERYTHING
    ):
        raise Refusal.of(
            "bad-input",
            f"--{check['kind']} with this scope would protect every file.",
            "Name the paths with --scope.",
        )
    if not check and (given["bad"] or given["good"]):
        raise Refusal.of(
            "example-failed",
            "A rule with no check cannot stop its examples.",
            "Add a check, such as --forbid REGEX.",
        )
    if check and check["kind"] == "require-file":
        check = {**check, "value": scopes.require(root, check["value"])}
    if check and check["kind"] == "forbid-import":
        check = {**check, "value": layers.normal(root, check["value"])}
        if any(re.search(_STATEMENT, each) for each in (check["value"], *given["bad"], *given["good"])):
            raise Refusal.of(
                "bad-input",
                "--forbid-import and its examples name what is imported, not a statement.",
                "Give a path such as `src/web/views.py`, or a module such as `requests`.",
            )
    rule: records.Rule = {
        "id": "rule-" + os.urandom(5).hex(),
        "text": redact(text),
        "scope": normal if os.path.isabs(scope) else scope,
        "severity": severity,
        "error_class": error_class,
        "source_event": origin.event,
        "evidence": origin.evidence,
        "introduced_at": clock.stamp(),
        "status": "active",
        "check": check,
        "examples": given,
    }
    found = book.as_added(rule, "project")
    require_proof(root, found)
    # An example with a secret has done its work, and redacted it would no longer be one.
    return {**found, "examples": {"bad": _keepable(given["bad"]), "good": _keepable(given["good"])}}


def _keepable(given: Sequence[str]) -> list[str]:
    return [example for example in given if redact(example) == example]


def require_proof(root: str, rule: Rule) -> None:
    if failures := list(replay_examples(root, rule)):
        raise Refusal(
            [{**each, "message": each["message"].replace(f"Rule {rule['id']}", "It")} for each in failures],
            "The rule was not recorded.",
        )


def _same_scope(root: str, first: Rule, second: Rule) -> bool:
    normal = {scopes.plain(scopes.normal(root, rule["scope"]) or "") for rule in (first, second)}
    return len(normal) == 1 or normal <= set(scopes.EVERYTHING)


def empty_scopes(root: str, rules: Sequence[Rule], listing: Sequence[str]) -> Iterator[Finding]:
    matcher = Scopes(root)
    ignored = git.paths(root, "ls-files", "-oi", "--exclude-standard", "--directory") or []
    for rule in rules:
        if rule["origin"] == "user" or rule["scope"] in scopes.EVERYTHING:
            continue
        scope = scopes.normal(root, rule["scope"]) or rule["scope"]
        if not any(matcher.covers(scope, path.rstrip("/")) for path in (*listing, *ignored, ".sia", ".git")):
            fix = "A scope starts at the project's root; put `**/` before a name that may be at any depth."
            yield warning(
                "scope-empty", f"The scope of rule {rule['id']}, {rule['scope']}, matches no file yet.", fix
            )


def _plain(text: str) -> str:
    """Only spacing, the first capital and the last stop are let go: any other difference may be the point."""
    words = " ".join(text.replace("’", "'").split()).rstrip(".!。")
    return words[:1].lower() + words[1:]


def _says(rule: Rule, text: str) -> bool:
    return _plain(text) in map(_plain, [rule["text"], *rule["text"].split(_ALSO)])


def repeated(root: str, new: Rule, rules: Sequence[Rule]) -> Rule | None:
    """The rule with this scope and the same check or the very same words. Two different checks are two rules."""
    for rule in rules:
        is_same = (
            rule["check"] == new["check"] if rule["check"] and new["check"] else _says(rule, new["text"])
        )
        if is_same and _same_scope(root, rule, new):
            return rule
    return None


def lookalikes(root: str, rule: Rule, others: Sequence[Rule]) -> Iterator[Finding]:
    for other in others:
        is_alike = other["id"] != rule["id"] and phrasing.is_same(rule["text"], other["text"])
        if is_alike and not (rule["check"] and other["check"]) and _same_scope(root, rule, other):
            message = f"Rule {rule['id']} seems to repeat {other['id']}: {shorten(other['text'], 200)}"
            spare = rule if other["check"] else other
            fix = f"If they mean the same, run `sia rule retire --id {spare['id']} --reason WHY`."
            yield warning("rule-alike", message, fix)


def _both_wordings(rule: Rule, text: str) -> str | None:
    if _says(rule, text):
        return None
    holds_the_old = _plain(rule["text"]) in map(_plain, re.split(r"[.;!] ", text))
    return text if holds_the_old else text + _ALSO + rule["text"]


def reinforcement(rule: Rule, new: Rule) -> RuleReinforced:
    return {
        "type": "rule.reinforced",
        "id": rule["id"],
        "event": new["source_event"] or "",
        "quote": new["evidence"],
        "text": _both_wordings(rule, new["text"]),
        "severity": new["severity"],
        "check": new["check"],
        "examples": new["examples"],
    }


def _rejects_good_of(root: str, rule: Rule, other: Rule) -> bool:
    if (
        not rule["check"]
        or not other["check"]
        or not rule["check"]["kind"] == other["check"]["kind"] == "forbid"
    ):
        return False
    try:
        return any(stops_example(root, rule, good) for good in other["examples"]["good"])
    except checks.TooSlow:
        return False


def contradictions(root: str, rule: Rule, others: Sequence[Rule]) -> Iterator[Finding]:
    own = scopes.normal(root, rule["scope"]) or rule["scope"]
    target = Target(own.rstrip("/"), is_glob=True, is_folder=own.endswith("/"))
    for other in others:
        if other["id"] == rule["id"]:
            continue
        opposed = (
            phrasing.contradict(rule["text"], other["text"])
            or _rejects_good_of(root, rule, other)
            or _rejects_good_of(root, other, rule)
        )
        if opposed and Scopes(root).meets(scopes.normal(root, other["scope"]) or other["scope"], target):
            message = f"Rule {rule['id']} seems to contradict {other['id']}: {shorten(other['text'], 200)}"
            yield warning(
                "rule-contradiction",
                message,
                f"Ask the user which holds, then `sia rule retire --id {other['id']} --reason WHY`.",
            )


def unenforced(rule: Rule) -> Iterator[Finding]:
    if rule["enforced"]:
        return
    fix = "If a machine can test it, learn it again with a check; see `sia rule learn --help`."
    if found := phrasing.suggestion(rule["text"]):
        scope = found[1] if found[1] and rule["scope"] in scopes.EVERYTHING else rule["scope"]
        fix = f"To enforce it, learn it again with `--scope {paths.quoted(scope)} {flags(found[0])}`."
    yield warning(
        "rule-unenforced", f"Rule {rule['id']} has no machine check, so it is shown and not enforced.", fix
    )


class RecordedRule(Rule):
    findings: list[Finding]


def active_rules(store: Store) -> list[Rule]:
    """A damaged policy must not stop a correction from being recorded."""
    return [rule for rule in book.learned(store) if rule["status"] == "active"]


def with_advice(store: Store, rule_id: str) -> RecordedRule:
    rule = book.find(store, rule_id)
    if rule["status"] != "active":
        return {**rule, "findings": []}
    files = cache(lambda: listing(store.root))
    advice = [*contradictions(store.root, rule, active_rules(store)), *unenforced(rule)]
    advice += lookalikes(store.root, rule, active_rules(store))
    advice += layers.unmatched(store.root, rule, files)
    if kind_of(rule) not in (None, "require-file") and rule["scope"] not in scopes.EVERYTHING:
        advice += empty_scopes(store.root, [rule], files())
    return {**rule, "findings": advice}


def records_of(root: str, event: Event, new: Rule, active: list[Rule]) -> tuple[str, list[Record]]:
    """The correction with its rule, or as a repeat of the rule that already holds it, and that rule's id."""
    known = repeated(root, new, active)
    records: list[Record] = [{"type": "event.recorded", "event": event}]
    if known is None or known["origin"] == "unmerged":  # this branch may be the only one that is ever merged
        records.append({"type": "rule.added", "rule": as_record(known or new)})
    if known:
        records.append(reinforcement(known, new))
        require_proof(root, book.reinforced(known, reinforcement(known, new)))
    return (known or new)["id"], records


def learn_without_project(folder: str, event: Event, new: Rule) -> RecordedRule:
    """A personal rule needs no project."""

    def held() -> dict[str, Rule]:
        return book.fold(side_logs.read(book.personal_log()), "user")

    active = [rule for rule in held().values() if rule["status"] == "active"]
    rule_id, records = records_of(folder, event, new, active)
    side_logs.append(book.personal_log(), folder, records)
    rule = held()[rule_id]
    return {
        **rule,
        "findings": [*contradictions(folder, rule, active), *unenforced(rule)],
    }
