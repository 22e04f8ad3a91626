"""One attempt as a process. All that is needed to judge it is in its folder, so a later controller can do that.

Work moves between worktrees as images, not commits: a project may have uncommitted work, or no commit.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from typing import NotRequired

import psutil
from typing_extensions import TypedDict

from sia.base import files, system, text
from sia.base.process import Finished, Keeper
from sia.dispatch import prompts, reviews
from sia.dispatch.schedule import Attempt, Schedule
from sia.dispatch.scripts import scratch_environment
from sia.dispatch.workers import unmerged_work
from sia.proof import worktrees
from sia.store.records.task_records import DispatchPlan, Model, Tier, Worker
from sia.store.store import Store

NESTED = "SIA_ORCHESTRATED"
# What a program needs in order to start. Anything else must be named in `env_allow`.
BASE_ENVIRONMENT = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "TEMP", "TMP"),
    *("SYSTEMDRIVE", "WINDIR", "USERNAME", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
)
_FLOOD_FACTOR = 10
_DYING_SECONDS = 10
STDOUT, STDERR, REPORT, _PROMPT, _RESULT, _JOB, _TREE = (
    "stdout",
    "stderr",
    "report.md",
    "prompt.md",
    "result.json",
    "job.json",
    "tree",
)


def find_program(root: str, name: str) -> str | None:
    """A relative path is the project's, so a worker in a worktree runs what was approved."""
    found = system.find_program(os.path.join(root, name) if os.path.dirname(name) else name)
    return found and os.path.abspath(found)


class Isolation(TypedDict):
    """A worktree as its worker found it: the owned files without the task's work, and a mark for every file."""

    base: unmerged_work.Images
    marks: unmerged_work.Marks


class Terms(TypedDict):
    """What an attempt is charged by, which holds even after its plan is replaced."""

    change: str
    host: str
    worker: Worker
    model: Model


class Job(TypedDict):
    id: str
    folder: str
    plan_id: str
    attempt: Attempt
    # Where the worker runs: the project, or its root in a worktree.
    root: str
    isolation: Isolation | None
    content: reviews.Content
    keeper: int
    keeper_began: float
    # An earlier release left none.
    terms: NotRequired[Terms]


def mark(job: Job) -> str:
    """In the prompt, and so in the host's transcript."""
    return f"SIA attempt {job['id']}"


def worker_of(plan: DispatchPlan, tier: Tier) -> Worker:
    return plan["worker_specs"].get(tier) or plan["worker_specs"]["default"]


def _workplace(store: Store, schedule: Schedule, name: str, folder: str) -> tuple[str, Isolation | None, str]:
    """Also gives the diff of the work so far."""
    board = schedule.board
    earlier = unmerged_work.standing(store, board, name)
    if earlier is None:
        unmerged_work.forget(store, board, name)
    if not schedule.plan["worktrees"] and earlier is None:
        return store.root, None, ""
    root = worktrees.create(store.root, os.path.join(folder, _TREE))
    base = unmerged_work.owned_images(store, root, board.tasks[name]["files"])
    if earlier:
        unmerged_work.apply(store, earlier, root)
    return (
        root,
        {"base": base, "marks": unmerged_work.marks(root)},
        unmerged_work.diff(store, earlier) if earlier else "",
    )


def command(root: str, worker: Worker, folder: str, prompt: str, values: Mapping[str, str]) -> list[str]:
    """Puts the prompt in `folder`. `values` fill the placeholders that are not about the prompt or the report."""
    files.write(path := os.path.join(folder, _PROMPT), prompt, folder, durable=False)
    filled = {
        "{prompt_path}": path,
        "{brief_path}": path,
        "{prompt}": prompt.replace("\0", ""),
        "{report_path}": os.path.join(folder, REPORT),
        **values,
    }
    program, *arguments = worker["argv"]
    return [find_program(root, program) or program, *(filled.get(each, each) for each in arguments)]


def environment(root: str, copy: str | None, worker: Worker) -> dict[str, str]:
    """`copy` is where the worker runs, when that is not the project."""
    allowed = {
        name: os.environ[name] for name in (*BASE_ENVIRONMENT, *worker["env_allow"]) if name in os.environ
    }
    return {**(scratch_environment.environment(root, copy, allowed) if copy else allowed), NESTED: "1"}


def launch(
    keeper: Keeper, worker: Worker, argv: list[str], cwd: str, env: Mapping[str, str], folder: str
) -> None:
    keeper.start(
        argv,
        cwd,
        timeout=worker["timeout_seconds"],
        env=env,
        output_path=os.path.join(folder, STDOUT),
        error_path=os.path.join(folder, STDERR),
        result_path=os.path.join(folder, _RESULT),
        max_output_bytes=worker["max_output_bytes"],
        flood_bytes=worker["max_output_bytes"] * _FLOOD_FACTOR,
    )


def _values(store: Store, schedule: Schedule, job: Job) -> dict[str, str]:
    attempt = job["attempt"]
    return {
        "{model_id}": attempt["requested_model_id"],
        "{brief_path}": os.path.join(store.root, schedule.operations[attempt["operation_id"]]["brief_path"]),
        "{task_id}": attempt["task_id"],
        "{role}": attempt["role"],
        "{operation_id}": attempt["operation_id"],
        "{project_root}": job["root"],
    }


def start(store: Store, schedule: Schedule, attempt: Attempt, parent: str, keeper: Keeper) -> Job:
    board, name, identity = schedule.board, attempt["task_id"], os.urandom(6).hex()
    folder, worker = os.path.join(parent, identity), worker_of(schedule.plan, attempt["tier"])
    os.mkdir(folder)
    root, isolation, changes = _workplace(store, schedule, name, folder)
    job: Job = {
        "id": identity,
        "folder": folder,
        "plan_id": schedule.plan["plan_id"],
        "attempt": attempt,
        "root": root,
        "isolation": isolation,
        "content": reviews.owned_content(root, board.tasks[name]["files"]),
        "keeper": keeper.pid,
        "keeper_began": psutil.Process(keeper.pid).create_time(),
        "terms": {
            "change": board.change.id,
            "host": schedule.plan["host"],
            "worker": worker,
            "model": schedule.plan["model_specs"][attempt["tier"]],
        },
    }
    prompt = prompts.prompt_for(store, board, attempt, changes)
    if "preset" in worker:
        prompt = f"{prompt.rstrip()}\n\n({mark(job)})\n"
    argv = command(store.root, worker, folder, prompt, _values(store, schedule, job))
    files.write(os.path.join(folder, _JOB), json.dumps(job), folder, durable=False)
    env = environment(store.root, root if isolation else None, worker)
    launch(keeper, worker, argv, root, {**env, "SIA_TASK": f"{board.change.id}/{name}"}, folder)
    return job


def has_ended_itself(finished: Finished) -> bool:
    """An attempt that was stopped from outside is neither a failure nor finished work."""
    return finished.exit_code is not None or finished.timed_out or finished.flooded


def _await_keeper(job: Job) -> None:
    """A keeper outlives its controller by the time that it takes to end its worker."""
    with contextlib.suppress(psutil.Error):
        keeper = psutil.Process(job["keeper"])
        for _ in range(_DYING_SECONDS * 20 if keeper.create_time() == job["keeper_began"] else 0):
            if keeper.status() == psutil.STATUS_ZOMBIE:
                return
            with contextlib.suppress(psutil.TimeoutExpired):
                keeper.wait(0.05)


def left_in(parent: str) -> Iterator[tuple[Job, Finished | None]]:
    """The attempts that ended with no controller to hear of it. None stands for an end that was not their own."""
    for name in sorted(os.listdir(parent)):
        try:
            job: Job = json.loads(text.try_read(os.path.join(parent, name, _JOB)) or "")
        except ValueError:
            continue
        _await_keeper(job)
        try:
            finished = Finished(*json.loads(text.try_read(os.path.join(parent, name, _RESULT)) or ""))
        except ValueError:
            finished = None
        if os.path.exists(os.path.join(parent, name, STDOUT)):  # otherwise it was never launched
            yield job, finished if finished and has_ended_itself(finished) else None


def discard(store: Store, folder: str) -> None:
    files.remove(os.path.join(folder, _JOB))
    worktrees.remove(store.root, os.path.join(folder, _TREE))
    files.discard_tree(folder)
