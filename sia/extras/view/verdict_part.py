"""The top of the first screen: the verdict of `sia check`, the tests that fail, and what to do next."""

import shlex
from collections.abc import Iterator

from sia.base.findings import some
from sia.base.json_types import Finding, Json
from sia.changes import lookup
from sia.context import next_step
from sia.extras.view.quoting import Quoter
from sia.extras.view.shown_tests import ShownTests
from sia.project import ci_check, for_reviewers, position
from sia.project.caller import Context
from sia.proof import compact, runs
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store.store import Store

_MOST_FAILURES, _MOST_REASONS = 50, 500
_WITHHELD = {"fix": "sia check", "path": None, "line": None}


def _reasons(store: Store, found: list[Finding], quoter: Quoter, personal: bool) -> Iterator[Json]:
    """Errors first. What the page may not tell still counts, so that it never passes where `sia check` fails."""
    for each in for_reviewers.findings(
        store, sorted(found, key=lambda each: each["severity"] != "error")[:_MOST_REASONS], personal=personal
    ):
        told: Json = {key: each.get(key) for key in ("code", "severity", "path", "line")}
        if "rule" in each and each["path"] and not quoter.covers(each["path"]):
            yield {**told, **_WITHHELD, "message": f"A rule is broken outside {quoter.scope}."}
        else:
            yield {**told, "message": quoter.placeless(each["message"]), "fix": quoter.placeless(each["fix"])}


def _check(standing: Standing, tests: ShownTests, quoter: Quoter) -> Json:
    """A check that fails with no failed test has only its output to say why. That knows no scope."""
    found: Json = {**runs.state(standing), "command": quoter.placeless(standing.command)}
    if standing.present and not standing.passed and not standing.present["failed"] and not quoter.scope:
        said = "\n".join(compact.excerpt(tests.log(standing)))
        found["output"] = quoter.excerpt(quoter.lines(said), 80)
    return found


def _next(store: Store, at: position.Position | None) -> Json:
    """The packet's words are orders for an agent, so an open change gets its own."""
    advice = next_step.advise(store, at)
    action, commands = advice.action, advice.commands[:3]
    if at and at.change.stage:
        name, stage = at.change.name, at.change.stage
        if advice.missing:
            action = f"Change {name} still needs {some(advice.missing, 3)}."
        else:
            action, commands = f"Take change {name} on from its {stage} stage.", ["sia advance --all"]
    return {"action": action, "commands": commands}


def details(
    context: Context,
    store: Store,
    scope: str,
    change_id: str,
    *,
    personal: bool,
    base: str | None,
    strict: bool,
) -> Json:
    """With a `base`, the verdict is the branch's, whichever change is looked at."""
    change = lookup.find(store, change_id) if change_id and not base else None
    flags = [*(["--base", base] if base else []), *(["--change", change.name] if change else [])]
    store.is_only_viewed = True
    verdict = ci_check.judge(context, store, strict=strict, base=base, change=change.id if change else None)
    tree, quoter = Tree(store, [each["name"] for each in verdict["checks"]]), Quoter(store.root, scope)
    standings = runs.standings(tree)
    tests = ShownTests(tree, standings, quoter)
    failing = sorted(tests.failing(), key=lambda name: not quoter.covers(tests.path(name)))
    at = position.Position(store, change) if change else position.current(store)
    return {
        "command": shlex.join(["sia", "check", *flags, *["--strict"] * strict]),
        "ok": verdict["ok"],
        "words": ci_check.in_words(verdict),
        "reasons": list(_reasons(store, verdict["findings"], quoter, personal)),
        "more_reasons": max(0, len(verdict["findings"]) - _MOST_REASONS),
        "headline": for_reviewers.headline(store, verdict, base),
        "changes": [
            {key: value for key, value in each.items() if key != "requirements"}
            for each in verdict["changes"]
        ],
        "checks": [_check(each, tests, quoter) for each in standings],
        "living": verdict["living"],
        "failures": [tests.of(name) for name in failing[:_MOST_FAILURES]],
        "more_failures": max(0, len(failing) - _MOST_FAILURES),
        "next": _next(store, at if at and not at.change.is_untouched else None),
    }
