"""`sia bench`: measuring on the project's own history."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.commands.declare import Input, command
from sia.commands.printing.benching import show_mined, show_report, show_run, show_search
from sia.context import brief
from sia.dispatch import usage
from sia.dispatch.standalone import control
from sia.extras.bench import arms, attempts, checking, history, mining, reporting, results, retrieval, running
from sia.extras.bench.attempts import Setup
from sia.extras.bench.reporting import BenchReport
from sia.extras.bench.results import Task
from sia.extras.bench.retrieval import SearchScore
from sia.project.context import Context
from sia.project.session import Session
from sia.retrieval.index import Index
from sia.retrieval.packets import compact, fit
from sia.store import grants, network
from sia.store.orchestration import Tier
from sia.store.store import Store

_SHOWN = "bench"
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


class BenchRun(TypedDict):
    """The estimate is for the attempts that are `due`. What is spent includes earlier runs of the same attempts."""

    ok: bool
    started: bool
    tier: Tier
    model: str
    worker: str
    env_allow: list[str]
    check: str
    sandboxed: bool
    tasks: int
    arms: list[str]
    done: int
    due: int
    estimated_tokens: int
    estimated_cost_usd: float
    estimate_source: str
    spent_tokens: int
    spent_cost_usd: float
    findings: list[Finding]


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
    with Session(context, with_views=False) as store, control.sole(store):
        steps, judge = history.steps(store.root, limit), checking.judge(store, check)
        verdicts = mining.mine(store, judge, steps, again, context.tell)
        findings = list(judge.walls.findings(judge.command))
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


def _brief(store: Store, then: Index, task: str) -> str:
    """Only what the old index gives. Today's notes and skills may tell of the answer."""

    def packet(index: Index) -> str:
        frame: dict[str, Any] = {"files": [], "cautions": []}
        items = brief.items(store, index, task, with_notes=False)
        offered = ((each.key, each.value) for each in items if each.key in ("files", "cautions"))
        return compact(fit(frame, offered, brief.BUDGET)).decode()

    return then.use(packet)


def _rules_in_sight(store: Store, setup: Setup, tasks: Sequence[Task]) -> Iterator[Finding]:
    """A host reads AGENTS.md and skills under every arm."""
    texts = [word for rule in setup.rules for word in ("-e", rule["text"])]
    options = ("-l", "-F", *texts, tasks[0]["parent"], "--", "*.md", "*.mdc", ":!.sia")
    if texts and (found := git.paths(store.root, "grep", *options)):
        names = some([each.partition(":")[2] for each in found], 3)
        message = f"A rule's words are also in {names}, which a worker can read under every arm."
        yield warning("bench-rule-in-sight", message, "Expect the arms to differ less than the rule matters.")


def _unseen(store: Store, setup: Setup) -> bool:
    """Settings can arrive by `git pull`, so --approve-commands approves only commands that were shown in this checkout."""
    shown = grants.read(store.root, _SHOWN)
    if shown.get(setup.tier) == setup.stamp:
        return False
    grants.give(store.root, _SHOWN, {**shown, setup.tier: setup.stamp})
    return True


def _summary(setup: Setup, run: running.Run, tasks: int, names: list[str]) -> BenchRun:
    (tokens, cost), due = run.next_cost, len(run.due)
    return {
        "ok": True,
        "started": False,
        "tier": setup.tier,
        "model": setup.model["id"],
        "worker": shlex.join(setup.worker["argv"]),
        "env_allow": setup.worker["env_allow"],
        "check": redact(setup.judge.command),
        "sandboxed": not setup.judge.walls.obstacle,
        "tasks": tasks,
        "arms": names,
        "done": len(run.done),
        "due": due,
        "estimated_tokens": tokens * due,
        "estimated_cost_usd": usage.dollars(cost * due),
        "estimate_source": "earlier attempts" if run.measured else "a guess",
        "spent_tokens": run.spent[0],
        "spent_cost_usd": run.spent[1],
        "findings": [],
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
    with Session(context, with_views=False) as store, control.sole(store):
        tasks = running.tasks(store, limit)
        setup = attempts.setup_of(store, checking.judge(store, tasks[0]["check"]), tier)
        chosen = arms.chosen(setup.rules, arm or [])
        work = running.Run(store, setup, tasks, chosen)
        findings = [*setup.judge.walls.findings(setup.judge.command), *_rules_in_sight(store, setup, tasks)]
        started = not _unseen(store, setup) and approve_commands
        if started:
            if "preset" in setup.worker:
                network.require(store.config, "let a worker reach its model")
            findings += work.work(partial(_brief, store), context.tell)
        elif approve_commands:
            message = "These commands had not been shown in this checkout, so nothing was started."
            findings.append(error("commands-unapproved", message, "Read them, and run this again."))
        elif work.due:
            findings += work.cautions()
    summary = _summary(setup, work, len(tasks), [each.name for each in chosen])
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
        made = [each for each in results.attempts(store) if tier in (None, each["tier"])]
        if not made:
            message = f"No attempt has been made{f' on the {tier} tier' if tier else ''}."
            raise Refusal.of("bench-no-attempts", message, "Run `sia bench mine`, then `sia bench run`.")
        return reporting.report(made, arms.rules_of(store))


@command("bench search", prints=show_search, tool=None)
def search(context: Context, limit: Commits = 100) -> SearchScore:
    """Score search on past commits: does a commit's message find the files that it changed? No model is used."""
    with Session(context, with_views=False) as store, context.meter() as progress:
        return retrieval.score(store, history.steps(store.root, limit), progress)
