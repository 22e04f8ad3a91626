"""Safeguards that hold in every project: a diff may not make itself pass by weakening what judges it."""

import json
from collections.abc import Iterable, Iterator, Mapping

from sia.base import globs
from sia.base.errors import Refusal
from sia.base.findings import Fix, error, some, warning
from sia.base.json_types import Finding, Json
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.rules import book, corrections, policy, scopes
from sia.rules.diffs import Diff
from sia.rules.engine import Engine, override_command
from sia.rules.rule_types import Rule
from sia.rules.scopes import Edit, Target
from sia.store import config, json_files
from sia.store.config_types import Check, Config
from sia.store.store import Store

# A person lifts one of these with `sia rule override`, as if it were a rule.
SAFEGUARDS = {
    "policy-weakened": "keep-policy",
    "check-weakened": "keep-checks",
    "test-weakened": "keep-tests",
}

_LOG = ".sia/log"
_CANNOT_FAIL = lazy_pattern(r"(?:^|\|\||;)\s*(?:true|:|exit 0|echo\b[^;&|]*|/(?:usr/)?bin/true)\s*(?:#.*)?$")
_NARROWS = lazy_pattern(
    r"(?<!\S)(?:-k|--deselect|--ignore(?:-glob)?|--co|--collect-only|-skip|--skip|--exclude|-DskipTests|--testPathIgnorePatterns)(?![\w-])"
)


def _way_back(code: str, path: str, undo: str = "Put it back") -> str:
    return f"{undo}. If it is meant, a person allows it with `{override_command(SAFEGUARDS[code], path)}`."


def _of_policy(root: str, edit: Edit) -> Iterator[Finding]:
    try:
        before, after = (policy.rules(root, side or "") for side in (edit.before, edit.after))
    except Refusal:
        return  # a broken policy is reported where it is compiled, and mending one weakens nothing

    def survives(old: Rule) -> bool:
        """As it was, or inside a wider entry."""
        alike = (new for new in after if new["check"] == old["check"])
        return any(
            globs.covers(scopes.plain(new["scope"]), scopes.plain(old["scope"])) or new["id"] == old["id"]
            for new in alike
        )

    if dropped := [repr(rule["text"]) for rule in before if not survives(rule)]:
        message = f"The policy no longer says {some(dropped)}."
        yield error("policy-weakened", message, _way_back("policy-weakened", edit.path), edit.path)


def _config(source: str | None) -> Config | None:
    try:
        return config.validate(json_files.parse(source or ""))
    except (json_files.Unreadable, Refusal):
        return None


def _is_plainly_weaker(was: str, now: str | None) -> bool:
    if now is None or _CANNOT_FAIL.search(now):
        return not _CANNOT_FAIL.search(was)
    return len(_NARROWS.findall(now)) > len(_NARROWS.findall(was))


def _may_stand_for(name: str, old: str, earlier: Mapping[str, Check]) -> bool:
    return name == old or name not in earlier or config.folder(earlier[name]) == config.folder(earlier[old])


def _covered(check: Check) -> list[str]:
    return [
        scopes.plain(config.plain_path(each)) or "**" for each in check.get("paths") or [config.folder(check)]
    ]


def _narrowing(was: Check, now: Check) -> str | None:
    """How a check has come to run elsewhere, or on fewer edits."""
    if config.folder(was) != config.folder(now):
        return f"moved from {config.folder(was) or 'the root'} to {config.folder(now) or 'the root'}"
    kept = _covered(now)
    dropped = [old for old in _covered(was) if not any(new == old or globs.covers(new, old) for new in kept)]
    return f"no longer covers {some(dropped)}" if dropped and not set(kept) & set(scopes.EVERYTHING) else None


def as_planned(earlier: str | None, committed: str | None, logged: Mapping[str, str] | None) -> str | None:
    """The config when execution began, from the one before that commit, the one in it, and the logged commands.

    A command that was corrected beforehand is taken as it was logged, unless that plainly weakened it.
    """
    before, after = _config(earlier), _config(committed)
    if (found := before or after) is None or logged is None:
        return earlier or committed
    old, new = config.checks(before) if before else {}, config.checks(after) if after else {}
    renamed = next((command for name, command in logged.items() if name not in old), None)
    checks = {
        name: check
        for name, check in old.items()
        if _is_plainly_weaker(check["command"], logged.get(name, renamed))
    }
    for name in sorted(logged.keys() - checks.keys()):
        check = new.get(name) or old.get(name) or {"command": ""}
        if name in old and _narrowing(
            old[name], check
        ):  # the log does not say whether that came before execution
            check = old[name]
        checks[name] = (
            check if redact(check["command"]) == logged[name] else {**check, "command": logged[name]}
        )
    if after and {**found, "checks": checks} == {**after, "checks": new}:
        return committed
    return json.dumps({**found, "checks": checks})


def _lost_stages(before: Config, after: Config) -> Iterator[str]:
    had, has = before.get("stages", {}), after.get("stages", {})
    if "spec" in has.get("drop", []) and "spec" not in had.get("drop", []):
        yield "the spec stage is dropped"
    headings = {each["name"]: set(each.get("headings", [])) for each in has.get("add", [])}
    for each in had.get("add", []):
        if each["name"] not in headings or set(each.get("headings", [])) - headings[each["name"]]:
            yield f"the {each['name']} stage is gone or needs fewer headings"


def _of_config(edit: Edit) -> Iterator[Finding]:
    before, after = _config(edit.before), _config(edit.after)
    if before is None or after is None:
        return
    old, new = (
        {name: check["command"] for name, check in config.checks(side).items()} for side in (before, after)
    )
    added = [command for command in new.values() if command not in old.values()]
    lost = [
        f"the {stage} no longer needs approval"
        for stage in before.get("approve", [])
        if stage not in after.get("approve", [])
    ]
    if before.get("gates") == "strict" != after.get("gates"):
        lost.append("gates are no longer strict")
    lost += _lost_stages(before, after)
    earlier, later = config.checks(before), config.checks(after)
    for name, was in old.items():
        now = new.get(name) or next(iter(added), None)
        # Packages often share a command, so only a check that is new or of the same name can stand for this one.
        alike = (
            each
            for key, each in later.items()
            if each["command"] == was and _may_stand_for(key, name, earlier)
        )
        heirs = list(alike)
        if _CANNOT_FAIL.search(was) or any(not _narrowing(earlier[name], each) for each in heirs):
            continue
        heir = later.get(name) or next(iter(heirs), None)
        if heir and (how := _narrowing(earlier[name], heir)):
            lost.append(f"check {name} {how}")
            continue
        if now is None:
            lost.append(f"check {name} is gone")
        elif _is_plainly_weaker(was, now):
            lost.append(f"check {name} became `{shorten(now, 100)}`")
        else:
            message = f"Check {name} was `{shorten(was, 100)}` and is now `{shorten(now, 100)}`."
            yield warning(
                "check-weakened",
                message,
                "Make sure that it tests no less. " + _way_back("check-weakened", edit.path),
                edit.path,
            )
    if lost:
        yield error(
            "check-weakened",
            f"The config is weaker: {'; '.join(lost)}.",
            _way_back("check-weakened", edit.path),
            edit.path,
        )


def in_settings(root: str, edit: Edit) -> str | None:
    """How an edit that is yet to be made would weaken or break the config or the policy."""
    try:
        if edit.path.lower() == policy.NAME:
            policy.rules(root, edit.after or "")
        elif _config(edit.after) is None:
            return f"leave {edit.path} unreadable"
    except Refusal as broken:
        return f"leave the policy unreadable ({broken.findings[0]['message'].rstrip('.')})"
    found = _of_policy(root, edit) if edit.path.lower() == policy.NAME else _of_config(edit)
    return next((f"make this edit ({each['message'].rstrip('.')})" for each in found), None)


def in_new_check(store: Store, command: str) -> str | None:
    """The same for `sia init --check`."""
    checks = config.checks(store.config)
    checks["test"] = {**checks.get("test", {"command": command}), "command": command}
    sides = (json.dumps(side) for side in (store.config, {**store.config, "checks": checks}))
    return in_settings(store.root, Edit(Target(config.NAME), *sides))


def _records(transaction: str | None) -> list[Json]:
    try:
        return (
            list(json_files.parse(transaction)["records"]) if transaction and '"rule.' in transaction else []
        )
    except (json_files.Unreadable, KeyError, TypeError):
        return []


def _is_back(root: str, rule: Rule, rules: Iterable[Rule]) -> bool:
    again = corrections.repeated(root, rule, [each for each in rules if each["status"] == "active"])
    return again is not None and (
        again["check"] == rule["check"] if rule["enforced"] else again["severity"] == "high"
    )


def _of_rules(store: Store, diff: Diff) -> Iterator[Finding]:
    """A person may end a rule. An agent may not end the one that is in its way."""
    before, retired = set(diff.rules_before), set(diff.rules_before)
    for edit in (edit for edit in diff.edits if edit.path.startswith(_LOG + "/")):
        before.update(each["rule"]["id"] for each in _records(edit.before) if each["type"] == "rule.added")
        retired.update(each["id"] for each in _records(edit.after) if each["type"] == "rule.retired")
    touched = before | retired
    rules = {rule["id"]: rule for rule in book.recorded(store)} if touched else {}
    by_agent = {each["id"] for each in store.log.of_type("rule.retired") if not each["by_person"]}
    for name in sorted(touched):
        if name not in rules and name in before:
            yield error(
                "policy-weakened",
                f"Rule {name} was deleted from the log.",
                Fix("Run `%s`, or restore its file from git.", "sia doctor --fix"),
                _LOG,
            )
        elif (
            name in rules
            and name in retired & by_agent
            and (rules[name]["enforced"] or rules[name]["severity"] == "high")
            and not _is_back(store.root, rules[name], rules.values())
        ):
            message = f"An agent retired rule {name}: {shorten(rules[name]['text'], 200)}"
            fix = _way_back("policy-weakened", _LOG, "Put it back with `sia rule learn`")
            yield error("policy-weakened", message, fix, _LOG)


def findings(store: Store, engine: Engine, diff: Diff) -> list[Finding]:
    by_path = {edit.path: edit for edit in diff.edits}
    found = list(_of_rules(store, diff))
    found += _of_policy(store.root, by_path[policy.NAME]) if policy.NAME in by_path else ()
    found += _of_config(by_path[config.NAME]) if config.NAME in by_path else ()
    by_path[_LOG] = Edit(Target(_LOG))
    return [
        each for each in found if not engine.is_lifted(SAFEGUARDS[each["code"]], by_path[each["path"] or ""])
    ]
