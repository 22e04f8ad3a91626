"""Workers' attempts at each task under each arm, within the budget. What is done is kept, so a run can resume."""

import contextlib
import os
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.base.process import Finished, Keeper
from sia.base.redaction import redact
from sia.context import brief
from sia.dispatch import dispatch_settings, planning, usage
from sia.dispatch.workers import jobs, judging
from sia.extras.bench import arms, bench_records, checkouts, hidden_tests
from sia.extras.bench.arms import Arm
from sia.extras.bench.bench_records import Attempt, Task
from sia.extras.bench.checkouts import Copy, Past
from sia.extras.bench.hidden_tests import Judge
from sia.rules.rule_types import Rule
from sia.search.index import Index
from sia.search.packets import compact, fit
from sia.store import grants
from sia.store.records.task_records import Ceilings, Model, Tier, Usage, Worker
from sia.store.store import Store


class Setup(NamedTuple):
    """What all the attempts of a run share."""

    tier: Tier
    model: Model
    worker: Worker
    ceilings: Ceilings
    judge: Judge
    rules: Sequence[Rule]

    @property
    def stamp(self) -> str:
        shared = [
            self.tier,
            self.model["id"],
            self.worker["argv"],
            self.worker["env_allow"],
            self.judge.stamp,
        ]
        return digest(canonical(shared), 12)


class Turn(NamedTuple):
    task: Task
    arm: Arm

    def key(self, setup: Setup) -> str:
        return bench_records.key(self.task["commit"], setup.stamp, self.arm.variant)


def setup_of(store: Store, judge: Judge, tier: Tier | None) -> Setup:
    given = dispatch_settings.configured(store.config)
    tier = tier or given["routing"]["normal"]
    worker = given["workers"].get(tier) or given["workers"].get("default")
    if not worker or not jobs.find_program(store.root, worker["argv"][0]):
        why = f"The worker's program, {worker['argv'][0]}, is not installed" if worker else "No worker is set"
        fix = 'Put one under "workers" in the settings, and run `sia orchestrate configure --file FILE`.'
        raise Refusal.of("worker-missing", f"{why} for the {tier} tier.", fix)
    return Setup(tier, given["models"][tier], worker, given["budget"], judge, arms.rules_of(store))


def _work(store: Store, setup: Setup, turn: Turn, copy: Copy, prompt: str) -> Finished:
    # The commit's id would let a worker look the answer up.
    name = digest(turn.task["commit"], 8)
    values = {
        "{model_id}": setup.model["id"],
        "{task_id}": name,
        "{role}": "implementer",
        "{operation_id}": f"{name}:implementer",
        "{project_root}": copy.root,
    }
    argv = jobs.command(store.root, setup.worker, copy.folder, prompt, values)
    scripts = [paths.real(each) for each in argv if os.path.isabs(each) and os.path.isfile(each)]
    isolated = setup.judge.isolation.around(argv, copy.root, scripts)
    env = jobs.environment(store.root, copy.root, setup.worker)
    with contextlib.closing(Keeper()) as keeper:
        jobs.launch(keeper, setup.worker, isolated, copy.root, env, copy.folder)
        return keeper.result()


def _verdict(past: Past, judge: Judge, task: Task, copy: Copy) -> tuple[str, str]:
    """Why the task is not resolved, and what the check said."""
    try:
        checkouts.put_tests(past, task["commit"], copy)
    except OSError as cause:
        return f"The tests cannot be put in the worker's copy: {cause.strerror}.", ""
    run = judge.run(copy)
    return hidden_tests.shortfall(task, run), run.summary


def _attempt(
    store: Store, past: Past, setup: Setup, turn: Turn, brief: str, tokens: int
) -> tuple[Attempt, bool]:
    """Also says whether it counts. A worker that fails before it edits, as with no login, says nothing of its arm."""
    task, arm = turn
    prompt = arms.prompt(task, arm, setup.judge.command, brief)
    with checkouts.copy_of(past, task["parent"]) as copy:
        finished = _work(store, setup, turn, copy, prompt)
        said, failure, output = judging.read_output(copy.folder, setup.worker, finished)
        counts = not failure or finished.timed_out or finished.flooded or not checkouts.is_untouched(copy)
        reason, summary = _verdict(past, setup.judge, task, copy) if counts else ("", "")
    log = f"local/bench/logs/{turn.key(setup)}.log"
    store.write(log, f"{prompt}\n--- worker ---\n{output}\n--- check ---\n{summary}\n", durable=False)
    reported: Any = said.usage
    attempt: Attempt = {
        "commit": task["commit"],
        "text": task["text"],
        "arm": arm.name,
        "variant": arm.variant,
        "setup": setup.stamp,
        "rules": "" if arm.name == arms.BARE else arms.stamp(setup.rules),
        "tier": setup.tier,
        "model": setup.model["id"],
        "resolved": counts and not reason,
        "reason": redact(f"{failure} {reason}".strip()),
        "usage": usage.labelled(reported, setup.model, tokens),
        "seconds": round(finished.seconds, 2),
        "sandboxed": not setup.judge.isolation.obstacle,
        "at": time.time(),
        "log": f".sia/{log}",
        "wording": arm.wording,
    }
    if (temperature := reported.get("temperature")) is not None:
        attempt["temperature"] = temperature
    return attempt, counts


# An agent reads its context again at every turn. This stands until a worker has reported what it used.
_GUESSED_TOKENS = 50_000
_MOST_FALSE_STARTS = 3


class Run:
    def __init__(self, store: Store, setup: Setup, chosen: Sequence[Task], given: Sequence[Arm]) -> None:
        if any(each["stamp"] != setup.judge.stamp for each in bench_records.verdicts(store).values()):
            message = "The check, or whether bubblewrap works, has changed since the tasks were mined."
            raise Refusal.of("bench-no-tasks", message, "sia bench mine")
        self._store, self._setup = store, setup
        earlier = [each for each in bench_records.attempts(store) if each["setup"] == setup.stamp]
        # An arm without a rule keeps its prompt when that rule changes, but the report leaves the old attempt out.
        current = (each for each in earlier if each["rules"] in ("", arms.stamp(setup.rules)))
        by_key = {bench_records.key(each["commit"], each["setup"], each["variant"]): each for each in current}
        # Task by task, so that a stop leaves whole pairs. The arms take turns to meet a cold prompt cache.
        turns = [
            Turn(task, given[(number + place) % len(given)])
            for number, task in enumerate(chosen)
            for place in range(len(given))
        ]
        self.due = [turn for turn in turns if turn.key(setup) not in by_key]
        self.done = [by_key[key] for turn in turns if (key := turn.key(setup)) in by_key]
        self._charged = [each["usage"] for each in self.done]
        self._seen = [each["usage"] for each in earlier]

    @property
    def spent(self) -> tuple[int, float]:
        cost = usage.dollars(sum(each["cost_usd"] for each in self._charged))
        return sum(each["total_tokens"] for each in self._charged), cost

    @property
    def measured(self) -> list[Usage]:
        return [each for each in self._seen if each["quality"] != "estimated"]

    @property
    def next_cost(self) -> tuple[int, float]:
        if known := self.measured:
            tokens = round(fmean(each["total_tokens"] for each in known))
            return tokens, usage.dollars(fmean(each["cost_usd"] for each in known))
        return _GUESSED_TOKENS, usage.estimate(self._setup.model, _GUESSED_TOKENS)

    def _excess(self, more: int) -> str:
        """How so many further attempts would pass a ceiling. Empty when they would not."""
        (tokens, cost), (each_tokens, each_cost) = self.spent, self.next_cost
        total = usage.dollars(cost + more * each_cost)
        return planning.excess(self._setup.ceilings, tokens + more * each_tokens, total)

    def cautions(self) -> Iterator[Finding]:
        if over := self._excess(len(self.due)):
            message = f"The run would stop early: all of it comes to {over}."
            yield warning("bench-budget", message, "Give fewer arms or --limit, or raise the budget.")
        if not self.next_cost[1]:
            message = f"No price is known for {self._setup.model['id']}, so the estimate of $0 may be wrong."
            yield warning(
                "bench-budget", message, "Unless it is free, set its prices in the orchestration settings."
            )

    def _note(self, attempt: Attempt, counts: bool) -> None:
        if counts:
            bench_records.keep(self._store, attempt)
            self.done.append(attempt)
            self._seen.append(attempt["usage"])
        if counts or attempt["usage"]["quality"] != "estimated":
            self._charged.append(attempt["usage"])

    def work(self, briefer: Callable[[Index, str], str], tell: Callable[[str], None]) -> list[Finding]:
        found: list[Finding] = []
        false_starts = 0
        with checkouts.opened(self._store) as past:
            for turn in list(self.due):
                if over := self._excess(1):
                    message = f"The run stopped, since the next attempt would bring it to {over}."
                    return [*found, error("bench-budget", message, "Raise the budget, and run it again.")]
                brief = (
                    briefer(past.index(turn.task["parent"]), turn.task["text"])
                    if turn.arm.name == arms.BRIEF
                    else ""
                )
                attempt, counts = _attempt(self._store, past, self._setup, turn, brief, self.next_cost[0])
                self._note(attempt, counts)
                label = f"{turn.task['commit'][:8]} {turn.arm.name}"
                false_starts = 0 if counts else false_starts + 1
                if counts:
                    self.due.remove(turn)
                    tell(f"{label}: {'resolved' if attempt['resolved'] else attempt['reason']}")
                    continue
                message = (
                    f"The worker failed at {label} before any edit, which is not counted. {attempt['reason']}"
                )
                fix = "Read its log, mend the worker, and run it again."
                found.append(warning("bench-worker-failed", message, fix, attempt["log"]))
                if false_starts == _MOST_FALSE_STARTS:
                    break
        return found


_SHOWN = "bench"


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


def brief_from(store: Store, then: Index, task: str) -> str:
    """Only what the old index gives. Today's notes and skills may tell of the answer."""

    def packet(index: Index) -> str:
        frame: dict[str, Any] = {"files": [], "cautions": []}
        items = brief.items(store, index, task, with_notes=False)
        offered = ((each.key, each.value) for each in items if each.key in ("files", "cautions"))
        return compact(fit(frame, offered, brief.BUDGET)).decode()

    return then.use(packet)


def rules_in_sight(store: Store, setup: Setup, tasks: Sequence[Task]) -> Iterator[Finding]:
    """A host reads AGENTS.md and skills under every arm."""
    texts = [word for rule in setup.rules for word in ("-e", rule["text"])]
    options = ("-l", "-F", *texts, tasks[0]["parent"], "--", "*.md", "*.mdc", ":!.sia")
    if texts and (found := git.paths(store.root, "grep", *options)):
        names = some([each.partition(":")[2] for each in found], 3)
        message = f"A rule's words are also in {names}, which a worker can read under every arm."
        yield warning("bench-rule-in-sight", message, "Expect the arms to differ less than the rule matters.")


def is_first_shown(store: Store, setup: Setup) -> bool:
    """Settings can arrive by `git pull`, so --approve-commands approves only commands that were shown in this checkout."""
    shown = grants.read(store.root, _SHOWN)
    if shown.get(setup.tier) == setup.stamp:
        return False
    grants.give(store.root, _SHOWN, {**shown, setup.tier: setup.stamp})
    return True


def summary_of(setup: Setup, run: Run, tasks: int, names: list[str]) -> BenchRun:
    (tokens, cost), due = run.next_cost, len(run.due)
    return {
        "ok": True,
        "started": False,
        "tier": setup.tier,
        "model": setup.model["id"],
        "worker": shlex.join(setup.worker["argv"]),
        "env_allow": setup.worker["env_allow"],
        "check": redact(setup.judge.command),
        "sandboxed": not setup.judge.isolation.obstacle,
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
