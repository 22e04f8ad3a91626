"""The bench, in words for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sia.base.findings import count
from sia.commands.terminal import Lines, findings_of, styled, table_of

if TYPE_CHECKING:
    from sia.commands.benching import BenchRun, Mined
    from sia.extras.bench.reporting import BenchReport, Comparison
    from sia.extras.bench.retrieval import SearchScore
    from sia.extras.bench.statistics import Estimate


def _ranged(estimate: Estimate, form: str) -> str:
    mean, low, high = estimate["mean"], estimate["low"], estimate["high"]
    return f"{mean:{form}}" + ("" if low is None else f" ({low:{form}} to {high:{form}})")


def show_mined(mined: Mined) -> Lines:
    yield styled(f"{count(len(mined['tasks']), 'task')} in {count(mined['commits'], 'commit')}.", "bold")
    yield from table_of(
        [
            (
                each["commit"][:8],
                count(each["tests"], "test") if each["tests"] else "exit code",
                each["subject"],
            )
            for each in mined["tasks"]
        ]
    )
    if mined["passed_over"]:
        yield styled("Passed over:")
        yield from table_of([(number, reason) for reason, number in mined["passed_over"].items()])
    yield from findings_of(mined["findings"])
    if mined["tasks"]:
        yield styled("`sia bench run` shows what it would cost to try them.", "dim")


def show_run(run: BenchRun) -> Lines:
    yield styled(
        f"{count(run['tasks'], 'task')}: {count(run['done'], 'attempt')} made, {run['due']} to make.", "bold"
    )
    estimate = f"${run['estimated_cost_usd']:,.2f}, {run['estimated_tokens']:,} tokens, from {run['estimate_source']}"
    rows = [
        ("Arms", ", ".join(run["arms"])),
        ("Model", f"{run['model']} ({run['tier']})"),
        ("Worker", run["worker"]),
        ("Variables", ", ".join(run["env_allow"])),
        ("Check", run["check"]),
        ("Project", "hidden from the worker" if run["sandboxed"] else "not hidden from the worker"),
        ("Spent", f"${run['spent_cost_usd']:,.2f}, {run['spent_tokens']:,} tokens" * bool(run["done"])),
        ("Estimate", estimate * bool(run["due"])),
    ]
    yield from table_of([row for row in rows if row[1]])
    yield from findings_of(run["findings"])
    if not run["due"]:
        yield styled("`sia bench report` compares the arms.", "dim")
    elif run["ok"]:
        yield styled(
            "Nothing was started. With --approve-commands, the worker runs as you and spends this.", "dim"
        )


def _comparison(each: Comparison) -> Lines:
    yield styled(f"{each['arm']} against {each['baseline']}, on {count(each['pairs'], 'task')}", "bold")
    tally = f"won {each['wins']}, lost {each['losses']}, p = {each['rate_p']:.3g}"
    cost_p = "" if each["cost_p"] is None else f"p = {each['cost_p']:.3g}"
    yield from table_of(
        [
            ("Resolved", each["verdict"].replace("-", " "), _ranged(each["rate_change"], "+.0%"), tally),
            (
                "Cost, $",
                each["cost_verdict"].replace("-", " "),
                _ranged(each["cost_change_usd"], "+.3f"),
                cost_p,
            ),
        ]
    )
    if each["wording"]:
        yield styled(f"  Wording: {each['wording']}")
    if each["adopt"]:
        yield styled(f"  To adopt it: {each['adopt']}", "green")


def show_report(report: BenchReport) -> Lines:
    yield styled(f"{report['model']} ({report['tier']}), with 95% intervals", "bold")
    rows = [
        (
            each["arm"],
            f"{each['resolved']} of {each['tasks']}",
            _ranged(each["rate"], ".0%"),
            f"{_ranged(each['cost_usd'], '.3f')}, {each['cost_quality']}",
        )
        for each in report["arms"]
    ]
    yield from table_of([("Arm", "Resolved", "Rate", "$ a task"), *rows])
    for each in report["comparisons"]:
        yield from _comparison(each)
    yield from findings_of(report["findings"])


def show_search(score: SearchScore) -> Lines:
    found, recent = score["search"], score["recent"]
    yield styled(f"{count(score['commits'], 'commit')}, each asked of its parent, with 95% intervals", "bold")
    yield from table_of(
        [
            ("", "Search", "Last changed files"),
            ("Right file first", _ranged(found["hit_at_1"], ".0%"), _ranged(recent["hit_at_1"], ".0%")),
            ("One in the first 5", _ranged(found["hit_at_5"], ".0%"), _ranged(recent["hit_at_5"], ".0%")),
            ("Recall at 10", _ranged(found["recall_at_10"], ".0%"), _ranged(recent["recall_at_10"], ".0%")),
            ("Reciprocal rank", _ranged(found["mrr"], ".2f"), _ranged(recent["mrr"], ".2f")),
        ]
    )
    yield styled(f"For the difference in reciprocal rank, p = {score['p']:.3g}.")
    yield from findings_of(score["findings"])
