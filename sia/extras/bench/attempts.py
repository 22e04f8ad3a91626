"""One worker's try at one task, and the verdict of the hidden tests."""

import contextlib
import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.hashes import canonical, digest
from sia.base.process import Finished, Keeper
from sia.base.redaction import redact
from sia.dispatch import settings, usage
from sia.dispatch.standalone import control, jobs, judging
from sia.extras.bench import arms, checking, copies, results
from sia.extras.bench.arms import Arm
from sia.extras.bench.checking import Judge
from sia.extras.bench.copies import Copy
from sia.extras.bench.history import Past
from sia.extras.bench.results import Attempt, Task
from sia.rules.shapes import Rule
from sia.store.orchestration import Ceilings, Model, Tier, Worker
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
        return results.key(self.task["commit"], setup.stamp, self.arm.variant)


def setup_of(store: Store, judge: Judge, tier: Tier | None) -> Setup:
    given = settings.configured(store.config)
    tier = tier or given["routing"]["normal"]
    worker = given["workers"].get(tier) or given["workers"].get("default")
    if not worker or not control.program(store.root, worker["argv"][0]):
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
    walled = setup.judge.walls.around(argv, copy.root, scripts)
    env = jobs.environment(store.root, copy.root, setup.worker)
    with contextlib.closing(Keeper()) as keeper:
        jobs.launch(keeper, setup.worker, walled, copy.root, env, copy.folder)
        return keeper.result()


def _verdict(past: Past, judge: Judge, task: Task, copy: Copy) -> tuple[str, str]:
    """Why the task is not resolved, and what the check said."""
    try:
        copies.put_tests(past, task["commit"], copy)
    except OSError as cause:
        return f"The tests cannot be put in the worker's copy: {cause.strerror}.", ""
    run = judge.run(copy)
    return checking.shortfall(task, run), run.summary


def make(store: Store, past: Past, setup: Setup, turn: Turn, brief: str, tokens: int) -> tuple[Attempt, bool]:
    """Also says whether it counts. A worker that fails before it edits, as with no login, says nothing of its arm."""
    task, arm = turn
    prompt = arms.prompt(task, arm, setup.judge.command, brief)
    with copies.of(past, task["parent"]) as copy:
        finished = _work(store, setup, turn, copy, prompt)
        said, failure, output = judging.hear(copy.folder, setup.worker, finished)
        counts = not failure or finished.timed_out or finished.flooded or not copies.is_untouched(copy)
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
        "sandboxed": not setup.judge.walls.obstacle,
        "at": time.time(),
        "log": f".sia/{log}",
        "wording": arm.wording,
    }
    if (temperature := reported.get("temperature")) is not None:
        attempt["temperature"] = temperature
    return attempt, counts
