"""What the attempts show: each arm's rate and cost, and each arm against the one that it differs from."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from typing_extensions import TypedDict

from sia.base.findings import count, some, warning
from sia.base.json_types import Finding
from sia.dispatch import usage
from sia.dispatch.advice_learning import holm
from sia.extras.bench import arms, significance
from sia.extras.bench.bench_records import Attempt
from sia.extras.bench.significance import ALPHA, Estimate
from sia.rules.rule_types import Rule
from sia.store.records.task_records import Quality, Tier


def _flags(rule: Rule, text: str) -> Iterator[str]:
    yield from ("--text", text, "--scope", rule["scope"], "--severity", rule["severity"])
    yield from ("--error-class", rule["error_class"])
    if check := rule["check"]:
        yield f"--{check['kind']}"
        yield from [check["value"]] if "value" in check else []
        yield from ["--only-in", check["only_in"]] if "only_in" in check else []
    yield from (word for each in rule["examples"]["bad"] for word in ("--bad", each))
    yield from (word for each in rule["examples"]["good"] for word in ("--good", each))


def _adoption_command(rule: Rule, text: str) -> str | None:
    """None for a rule of the policy, which is edited by hand."""
    if rule["origin"] == "policy":
        return None
    retire = ["sia", "rule", "retire", "--id", rule["id"], "--reason", "Other words did better in the bench"]
    if rule["origin"] == "project" and rule["source_event"]:
        # The old rule goes last, so that a refusal of the new one loses nothing.
        steps = [["sia", "rule", "add", *_flags(rule, text), "--source-event", rule["source_event"]], retire]
    else:
        # While the old rule stands, `learn` would only strengthen it.
        learn = ["sia", "rule", "learn", *_flags(rule, text), "--user-quote", rule["evidence"]]
        steps = [retire, learn + ["--personal"] * (rule["origin"] == "user")]
    return " && ".join(map(shlex.join, steps))


# With fewer pairs, only a very large effect can show, so finding none means little.
ENOUGH_PAIRS = 30
ByCommit = Mapping[str, Attempt]


class ArmScore(TypedDict):
    arm: str
    tasks: int
    resolved: int
    rate: Estimate
    cost_usd: Estimate
    cost_quality: Quality


class Comparison(TypedDict):
    """On the tasks that both arms tried. `rate_p` is McNemar's and `cost_p` Wilcoxon's, both after Holm's correction."""

    arm: str
    baseline: str
    pairs: int
    wins: int
    losses: int
    rate_change: Estimate
    rate_p: float
    verdict: Literal["better", "worse", "no-difference-shown", "too-little-data"]
    cost_change_usd: Estimate
    cost_p: float | None
    cost_verdict: Literal["cheaper", "dearer", "no-difference-shown", "too-little-data", "not-measured"]
    wording: str | None
    adopt: str | None


class BenchReport(TypedDict):
    tier: Tier
    model: str
    arms: list[ArmScore]
    comparisons: list[Comparison]
    findings: list[Finding]


def _comparable(made: Sequence[Attempt], rules: str) -> dict[str, dict[str, Attempt]]:
    """Those of the latest setup, under today's rules or else the latest, and with each arm's latest text."""
    same = [each for each in made if each["setup"] == made[-1]["setup"]]
    stamps = [each["rules"] for each in same if each["rules"]]
    wanted = rules if rules in stamps or not stamps else stamps[-1]
    same = [each for each in same if each["rules"] in ("", wanted)]
    variants = {each["arm"]: each["variant"] for each in same}
    return {
        arm: {each["commit"]: each for each in same if each["variant"] == variants[arm]}
        for arm in sorted(variants, key=lambda name: (name != arms.BARE, name != arms.RULES, name))
    }


def _score(arm: str, made: ByCommit) -> ArmScore:
    return {
        "arm": arm,
        "tasks": len(made),
        "resolved": sum(each["resolved"] for each in made.values()),
        "rate": significance.estimate([each["resolved"] for each in made.values()]),
        "cost_usd": significance.estimate([each["usage"]["cost_usd"] for each in made.values()]),
        "cost_quality": usage.weakest([each["usage"]["quality"] for each in made.values()]),
    }


def _compare(pairs: Sequence[tuple[Attempt, Attempt]]) -> Comparison:
    """As if it were the only comparison, and as if each difference were significant."""
    gains = [one["resolved"] - other["resolved"] for one, other in pairs]
    costs = [one["usage"]["cost_usd"] - other["usage"]["cost_usd"] for one, other in pairs]
    is_measured = all(each["usage"]["quality"] != "estimated" for pair in pairs for each in pair)
    direction: Literal["cheaper", "dearer"] = (
        "cheaper" if sum(significance.signed_ranks(costs)) < 0 else "dearer"
    )
    return {
        "arm": pairs[0][0]["arm"],
        "baseline": pairs[0][1]["arm"],
        "pairs": len(pairs),
        "wins": gains.count(1),
        "losses": gains.count(-1),
        "rate_change": significance.estimate(gains),
        "rate_p": significance.mcnemar(gains.count(1), gains.count(-1)),
        "verdict": "better" if sum(gains) > 0 else "worse",
        "cost_change_usd": significance.estimate(costs),
        "cost_p": significance.wilcoxon(costs) if is_measured else None,
        "cost_verdict": direction if is_measured else "not-measured",
        "wording": pairs[0][0]["wording"],
        "adopt": None,
    }


def _correct(comparisons: Sequence[Comparison]) -> None:
    """Every test in the report is of one family."""
    raw = [p for each in comparisons for p in (each["rate_p"], each["cost_p"]) if p is not None]
    adjusted = iter(holm(raw))
    for each in comparisons:
        is_thin = each["pairs"] < ENOUGH_PAIRS
        each["rate_p"] = next(adjusted)
        if each["rate_p"] >= ALPHA:
            each["verdict"] = "too-little-data" if is_thin else "no-difference-shown"
        if each["cost_p"] is not None:
            each["cost_p"] = cost_p = next(adjusted)
            if cost_p >= ALPHA:
                each["cost_verdict"] = "too-little-data" if is_thin else "no-difference-shown"


def _comparisons(by_arm: Mapping[str, ByCommit]) -> list[Comparison]:
    found = []
    for arm, made in by_arm.items():
        has_rules = any(each["rules"] != arms.stamp([]) for each in made.values())
        base = by_arm.get(arms.baseline(arm, has_rules), {}) if arm != arms.BARE else {}
        if pairs := [(each, base[sha]) for sha, each in made.items() if sha in base]:
            found.append(_compare(pairs))
    _correct(found)
    return found


def _cautions(used: Sequence[Attempt], left_out: int, comparisons: Sequence[Comparison]) -> Iterator[Finding]:
    thin = [each["arm"] for each in comparisons if each["verdict"] == "too-little-data"]
    if thin or not comparisons:
        message = (
            f"There is too little data to judge {some(thin) or 'any arm'}: under {ENOUGH_PAIRS} paired tasks."
        )
        fix = "Find more with `sia bench mine --limit N`, then `sia bench run`."
        yield warning("bench-thin", message, fix)
    if exposed := sum(not each["sandboxed"] for each in used):
        message = f"In {count(exposed, 'attempt')} the real project, with the answer, was not hidden."
        yield warning("bench-exposed", message, "Read their logs, or run on Linux with a working bubblewrap.")
    if left_out:
        message = f"Left out: {count(left_out, 'attempt')} with another worker, model, check or set of rules."
        yield warning("bench-outdated", message, "Name another tier with --tier, or run the arms again.")


def report(made: Sequence[Attempt], rules: Sequence[Rule]) -> BenchReport:
    """`made` has the oldest first."""
    today = arms.stamp(rules)
    by_arm = _comparable(made, today)
    used = [each for of_arm in by_arm.values() for each in of_arm.values()]
    comparisons = _comparisons(by_arm)
    findings = list(_cautions(used, len(made) - len(used), comparisons))
    if any(each["rules"] not in ("", today) for each in used):
        message = "The rules have changed since these attempts, so no wording is recommended."
        findings.append(warning("bench-outdated", message, "sia bench run"))
    else:
        open_rules = {rule["id"]: rule for rule in rules}
        # Of several winning wordings for one rule, only the surest.
        for each in sorted(comparisons, key=lambda each: each["rate_p"]):
            is_winner = each["wording"] and each["verdict"] == "better"
            if is_winner and (rule := open_rules.pop(arms.reworded_rule(each["arm"]), None)):
                each["adopt"] = _adoption_command(rule, each["wording"] or "")
    return {
        "tier": made[-1]["tier"],
        "model": made[-1]["model"],
        "arms": [_score(arm, of_arm) for arm, of_arm in by_arm.items()],
        "comparisons": comparisons,
        "findings": findings,
    }
