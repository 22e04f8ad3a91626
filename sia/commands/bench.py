"""Measure on your history whether rules and briefs help."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

from typing_extensions import TypedDict

from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count, error
from sia.base.json_types import Finding
from sia.commands.common.declare import Input, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.dispatch import task_advice
from sia.dispatch.task_types import Advised, Dimension, OptionEvidence, TaskCluster
from sia.dispatch.workers import controller
from sia.extras.bench import (
    arm_comparison,
    arms,
    attempts,
    bench_records,
    checkouts,
    hidden_tests,
    mining,
    search_score,
)
from sia.extras.bench.arm_comparison import BenchReport, Comparison
from sia.extras.bench.attempts import BenchRun, brief_from, is_first_shown, rules_in_sight, summary_of
from sia.extras.bench.learned_advice import learn
from sia.extras.bench.search_score import SearchScore
from sia.extras.bench.significance import Estimate
from sia.project.caller import Context
from sia.project.session import Session
from sia.store import network
from sia.store.records.task_records import Tier

PANEL = "Agents and models"

Commits = Annotated[int, Field(ge=1, le=500), Input("How many of the latest commits to look at.", "N")]


class MinedTask(TypedDict):
    """`tests` must go from failing to passing. With none, the check's exit code is the judge."""

    commit: str
    subject: str
    tests: int


class Mined(TypedDict):
    """`passed_over` counts the other commits by reason."""

    check: str
    commits: int
    tasks: list[MinedTask]
    passed_over: dict[str, int]
    findings: list[Finding]


class LearnedAdvice(TypedDict):
    """`cluster` is the place in `clusters` of the task's own. With no task, `advice` is for one like no other."""

    vectors: Literal["model", "terms"]
    overall: TaskCluster
    clusters: list[TaskCluster]
    cluster: int | None
    advice: dict[Dimension, Advised]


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


def _row(each: OptionEvidence) -> tuple[str, ...]:
    compared = "too little to compare" if each["p"] is None else f"{each['lead']:+.0%}, p {each['p']:.2g}"
    tally = f"{each['succeeded']} of {each['tried']}"
    return each["dimension"], each["option"], tally, compared, "proven" if each["proven"] else ""


def _advised(advice: Mapping[Dimension, Advised]) -> Lines:
    for dimension, each in advice.items():
        yield styled(f"  Use {dimension} {each['option']}: {each['why']}.", "cyan")


def _cluster(title: str, cluster: TaskCluster) -> Lines:
    yield styled(f"{title} ({count(cluster['tasks'], 'task')})", "bold")
    yield from table_of([_row(each) for each in cluster["evidence"]])
    yield from _advised(cluster["advice"])
    yield styled("")


def show_advice(found: "LearnedAdvice") -> Lines:
    for number, each in enumerate(found["clusters"], 1):
        yield from _cluster(f"Cluster {number}: {', '.join(each['words'])}", each)
    if found["overall"]["tasks"] and len(found["clusters"]) != 1:
        yield from _cluster("All tasks", found["overall"])
    if not found["clusters"]:
        yield styled("Too few tasks to learn from. Reviewed tasks and `sia bench run` add to them.")
    if found["cluster"] is not None:
        yield styled(f"The task is in cluster {found['cluster'] + 1}.", "bold")
    elif found["clusters"] or found["advice"]:
        yield styled("For a task in no cluster:", "bold")
    yield from _advised(found["advice"])
    if found["clusters"] and not found["advice"]:
        yield styled("  No advice.")


@command("bench mine", prints=show_mined, tool=None)
def mine(
    context: Context,
    limit: Commits = 50,
    check: Annotated[
        str | None, Input("The check that runs the tests, if there are several.", "NAME")
    ] = None,
    again: Annotated[bool, Input("Also try the commits that were tried before.")] = False,
) -> Mined:
    """Find commits whose tests fail before them and pass after, by running the check on copies of each."""
    with Session(context, with_views=False) as store, controller.exclusive(store):
        steps, judge = checkouts.steps(store.root, limit), hidden_tests.judge_for(store, check)
        verdicts = mining.mine(store, judge, steps, again, context.tell)
        findings = list(judge.isolation.findings(judge.command))
    return {
        "check": judge.name,
        "commits": len(steps),
        "tasks": [
            {"commit": task["commit"], "subject": task["text"].splitlines()[0], "tests": len(task["to_pass"])}
            for each in verdicts
            if (task := each["task"])
        ],
        "passed_over": dict(Counter(each["reason"] for each in verdicts if not each["task"]).most_common()),
        "findings": findings,
    }


@command("bench run", prints=show_run, tool=None)
def run(
    context: Context,
    arm: Annotated[list[str] | None, Input(f"{arms.FORMS}. The default is the first three.", "ARM")] = None,
    tier: Annotated[Tier | None, Input("The model's tier. The default is that of normal work.")] = None,
    limit: Annotated[Annotated[int, Field(ge=1)] | None, Input("Only the newest tasks.", "N")] = None,
    approve_commands: Annotated[bool, Input("Start the workers, which spend money.")] = False,
) -> BenchRun:
    """Give the mined tasks to a worker under each arm. Without --approve-commands, only show the commands and the cost.

    Attempts that are already made are not made again.
    """
    with Session(context, with_views=False) as store, controller.exclusive(store):
        tasks = mining.mined_tasks(store, limit)
        setup = attempts.setup_of(store, hidden_tests.judge_for(store, tasks[0]["check"]), tier)
        chosen = arms.chosen(setup.rules, arm or [])
        work = attempts.Run(store, setup, tasks, chosen)
        findings = [
            *setup.judge.isolation.findings(setup.judge.command),
            *rules_in_sight(store, setup, tasks),
        ]
        started = not is_first_shown(store, setup) and approve_commands
        if started:
            if "preset" in setup.worker:
                network.require(store.config, "let a worker reach its model")
            findings += work.work(partial(brief_from, store), context.tell)
        elif approve_commands:
            message = "These commands had not been shown in this checkout, so nothing was started."
            findings.append(error("commands-unapproved", message, "Read them, and run this again."))
        elif work.due:
            findings += work.cautions()
    summary = summary_of(setup, work, len(tasks), [each.name for each in chosen])
    return {
        **summary,
        "ok": not approve_commands or (started and not work.due),
        "started": started,
        "findings": findings,
    }


@command("bench report", prints=show_report, tool=None)
def report(
    context: Context,
    tier: Annotated[
        Tier | None, Input("The model's tier. The default is that of the latest attempt.")
    ] = None,
) -> BenchReport:
    """Compare the arms: resolved rate and cost, with intervals and paired tests."""
    with Session(context, with_views=False) as store:
        made = [each for each in bench_records.attempts(store) if tier in (None, each["tier"])]
        if not made:
            message = f"No attempt has been made{f' on the {tier} tier' if tier else ''}."
            raise Refusal.of("bench-no-attempts", message, "Run `sia bench mine`, then `sia bench run`.")
        return arm_comparison.report(made, arms.rules_of(store))


@command("bench search", prints=show_search, tool=None)
def search(context: Context, limit: Commits = 100) -> SearchScore:
    """Score search on past commits: does a commit's message find the files that it changed? No model is used."""
    with Session(context, with_views=False) as store, context.meter() as progress:
        return search_score.score(store, checkouts.steps(store.root, limit), progress)


@command("bench advice", prints=show_advice, tool=None)
def advice(
    context: Context,
    task: Annotated[str | None, Input("A task to advise on.", "TASK", positional=True, piped=True)] = None,
) -> LearnedAdvice:
    """Show the clusters of past tasks, and which tier, temperature and technique has worked in each."""
    with Session(context) as store:
        learned = learn(context, store)
        return {
            "vectors": learned["vectors"],
            "overall": learned["overall"],
            "clusters": learned["clusters"],
            "cluster": task_advice.nearest_cluster(learned, task or ""),
            "advice": task_advice.advise(store.config.get("advice", {}), learned, task or ""),
        }
