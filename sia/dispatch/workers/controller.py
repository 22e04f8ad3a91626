"""Running a plan's approved workers side by side. The log says what is left, so a second run takes up the rest."""

import contextlib
import os
import queue
import shlex
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import filelock

from sia.base import files, paths
from sia.base.errors import Refusal
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.base.process import Finished, Keeper
from sia.changes import lookup
from sia.dispatch import dispatch_settings, planning, task_documents, tasks
from sia.dispatch.board import Board
from sia.dispatch.following import follow
from sia.dispatch.schedule import REPLACE, Attempt, Schedule
from sia.dispatch.workers import jobs, judging, unmerged_work
from sia.dispatch.workers.jobs import NESTED, Job, find_program
from sia.dispatch.workers.judging import Judged
from sia.dispatch.workers.metering import Meter
from sia.store import grants
from sia.store.records import OperationSettled
from sia.store.records.task_records import Ceilings, DispatchPlan, Settings, Worker
from sia.store.store import Store

_SEEN = "workers"
Workers = Mapping[Any, Worker]
_STATE = "controller.json"
_PREFIX = "sia-workers-"
_POLL_SECONDS = 0.5
# A worker that has just told its last usage is about to end, and what it did is paid for.
_METER_SECONDS = 1.0


@contextlib.contextmanager
def exclusive(store: Store) -> Iterator[None]:
    """The system drops the lock with its process, so a crash leaves none."""
    if os.environ.get(NESTED):
        raise Refusal.of(
            "controller-running",
            "A worker cannot plan, run a benchmark or start workers.",
            "Do the task in your prompt.",
        )
    os.makedirs(store.path("local"), exist_ok=True)
    lock = filelock.FileLock(store.path("local", "controller.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        message = "Another `sia orchestrate` or `sia bench` command is already at work in this checkout."
        raise Refusal.of("controller-running", message, "Wait for it, or stop it with Ctrl-C.") from None
    try:
        yield
    finally:
        lock.release()


def _digest(workers: Workers) -> str:
    """Limits may change without a new look. What is run, and with which variables, may not."""
    return digest(canonical({name: [each["argv"], each["env_allow"]] for name, each in workers.items()}))


def mark_seen(store: Store, workers: Workers) -> None:
    grants.give(store.root, _SEEN, {"digest": _digest(workers)})


def _listed(workers: Workers) -> str:
    return "".join(
        f"\n  {name}: {shlex.join(each['argv'])}"
        + (f"  (with {', '.join(each['env_allow'])})" * bool(each["env_allow"]))
        for name, each in workers.items()
    )


def _require_programs(root: str, workers: Workers) -> None:
    for name, worker in workers.items():
        if not find_program(root, worker["argv"][0]):
            message = f"The {name} worker's program, {worker['argv'][0]}, is not installed or cannot be run."
            raise Refusal.of("worker-missing", message, "Install it, or configure another and plan again.")


def _require_limits(plan: DispatchPlan, now: Settings, replace: str) -> None:
    """A plan keeps its own settings, but whoever has tightened one since does not expect the old to hold."""
    then, budget = plan["budget"], now["budget"]
    is_lower = budget["max_tokens"] < then["max_tokens"] or budget["max_cost_usd"] < then["max_cost_usd"]
    if is_lower or now["worktrees"] > plan["worktrees"]:
        what = "A ceiling was lowered" if is_lower else "Worktrees were turned on"
        raise Refusal.of("plan-outdated", f"{what} after the plan was made.", replace)


def require_approval(store: Store, plan: DispatchPlan, approved: bool) -> None:
    """A plan can arrive by `git pull`, so the flag approves only commands that were configured or shown here."""
    workers, replace = plan["worker_specs"], REPLACE.format(backend="standalone", host=plan["host"])
    if plan["backend"] != "standalone":
        raise Refusal.of("wrong-mode", f"In this plan, {plan['host']} starts the agents.", replace)
    configured = dispatch_settings.configured(store.config)
    _require_limits(plan, configured, replace)
    if _digest(configured["workers"]) != _digest(workers):
        raise Refusal.of("commands-unapproved", "The configured workers are not those of the plan.", replace)
    is_seen = grants.read(store.root, _SEEN).get("digest") == _digest(workers)
    if not (approved and is_seen):
        mark_seen(store, workers)
        lead = "These commands were not configured in this checkout" if approved else "This would run, as you"
        fix = "Read them. To approve, run `sia orchestrate run --approve-commands`."
        raise Refusal.of("commands-unapproved", f"{lead}:{_listed(workers)}", fix)
    _require_programs(store.root, workers)


class Running(NamedTuple):
    job: Job
    keeper: Keeper
    began: float
    waiter: threading.Thread
    meter: Meter


class Controller:
    def __init__(
        self,
        store: Store,
        schedule: Schedule,
        on_settled: Callable[[OperationSettled, Judged], None],
        on_tick: Callable[["Controller"], None],
    ) -> None:
        self.store, self.schedule = store, schedule
        self.running: dict[str, Running] = {}
        # Why an operation whose turn has come was not started.
        self.hindered: dict[str, list[Finding]] = {}
        self._on_settled, self._on_tick = on_settled, on_tick
        self._ended: queue.SimpleQueue[tuple[str, Finished]] = queue.SimpleQueue()
        self._spare: list[Keeper] = []
        self._metered_at, self._was_over = 0.0, False
        # Why every worker was stopped, once a ceiling is passed.
        self._halted = ""

    def _reread(self) -> None:
        """Under the lock, whose taking brings in what other processes wrote."""
        change = lookup.find(self.store, self.schedule.board.change.id)
        if change.records != self.schedule.board.change.records:
            self.schedule = Schedule(Board(change), self.schedule.plan)

    @property
    def _is_live(self) -> bool:
        board = self.schedule.board
        return board.change.stage == "execution" and board.plan == self.schedule.plan

    def _is_wanted(self, job: Job) -> bool:
        then, now = job["attempt"], self.schedule.attempts.get(job["attempt"]["operation_id"])
        if not self._is_live or job["plan_id"] != self.schedule.plan["plan_id"] or now is None:
            return False
        is_due = now["state"] in ("ready", "failed") and now["task_id"] not in self.schedule.stuck
        return is_due and now["attempt"] == then["attempt"]

    def _charge(self, job: Job, reason: str) -> None:
        """Once, though a crash may leave the folder of an attempt that is recorded."""
        change = lookup.load(self.store, job["terms"]["change"]) if "terms" in job else None
        if change and all(each["native_run_id"] != job["id"] for each in Board(change).paid):
            record, judged = judging.interrupted(self.store, job, reason)
            self.store.append(record)
            self._reread()
            self._on_settled(record, judged)

    def _settle(self, job: Job, finished: Finished | None) -> None:
        """With no `finished`, the worker was stopped."""
        with self.store.lock:
            self._reread()
            if not self._is_wanted(job):
                self._charge(job, "Its work was no longer wanted.")
                return
            if finished is None:
                self._charge(job, self._halted or "It was interrupted.")
                return
            board, judged = self.schedule.board, judging.judge(self.store, self.schedule, job, finished)
            is_approved = judged.records[-1]["type"] == "task.reviewed"
            land = (
                partial(unmerged_work.land, self.store, board, job["attempt"]["task_id"])
                if is_approved
                else lambda: None
            )
            board = tasks.commit(self.store, board, *judged.records, then=land)
            self.schedule = Schedule(board, self.schedule.plan)
            self._on_settled(board.receipts[-1], judged)

    def _land_approved(self) -> None:
        """Finish a landing that a crash cut short."""
        with self.store.lock:
            self._reread()
            board = self.schedule.board
            for name, review in board.reviews.items():
                held = unmerged_work.saved(self.store, board, name)
                if held and held.get("approved_by") == review["native_run_id"]:
                    unmerged_work.land(self.store, board, name)
            for name in board.tasks:
                tasks.publish(self.store, board, name)
            follow(self.store, board.change)

    def _clear(self) -> None:
        """Record what ended since the last look, and remove every folder and worktree."""
        folder = self.store.read_local(_STATE).get("folder", "")
        if os.path.basename(folder).startswith(_PREFIX) and os.path.isdir(folder):
            for job, finished in list(jobs.left_in(folder)):
                self._settle(job, finished)
            for name in os.listdir(folder):
                jobs.discard(self.store, os.path.join(folder, name))
            files.discard_tree(folder)

    def _has_room(self, attempt: Attempt) -> bool:
        limits, board = self.schedule.plan["concurrency"], self.schedule.board
        busy = [each.job["attempt"] for each in self.running.values()]
        if (
            len(busy) >= limits["global"]
            or Counter(each["tier"] for each in busy)[attempt["tier"]] >= limits[attempt["tier"]]
        ):
            return False
        held = [path for each in busy for path in board.tasks[each["task_id"]]["files"]]
        return not any(
            paths.overlap(own, path) for own in board.tasks[attempt["task_id"]]["files"] for path in held
        )

    def _hindrances(self, attempt: Attempt) -> list[Finding]:
        board, name = self.schedule.board, attempt["task_id"]
        if attempt["role"] == "implementer":
            return list(tasks.hindrances(self.store, board, name))
        copies = filter(None, [board.prepared[name]["brief"], board.implemented[name]["report"]])
        lost = unmerged_work.lost(self.store, board, name) if self.schedule.plan["worktrees"] else ()
        return [*task_documents.tampered(self.store, copies), *lost]

    def _start(self, attempt: Attempt, folder: str) -> None:
        name = attempt["operation_id"]
        if not self._spare:
            self._spare.append(Keeper())
        keeper = self._spare[0]
        job = jobs.start(self.store, self.schedule, attempt, folder, keeper)
        meter = Meter(job, job["terms"]["worker"], job["terms"]["model"])
        waiter = threading.Thread(target=lambda: self._ended.put((name, keeper.result())), daemon=True)
        waiter.start()
        self.running[name] = Running(job, self._spare.pop(0), time.monotonic(), waiter, meter)

    def _fill(self, folder: str) -> None:
        """Implementers go first, so that the last round is not one long task and its review."""
        self.hindered = {}
        for attempt in sorted(
            self.schedule.startable if self._is_live and not self._halted else [],
            key=lambda each: each["role"],
        ):
            if attempt["operation_id"] not in self.running and self._has_room(attempt):
                if found := self._hindrances(attempt):
                    self.hindered[attempt["operation_id"]] = found
                else:
                    self._start(attempt, folder)

    def _ceilings(self) -> list[Ceilings]:
        """One that was lowered since the plan was made holds at once."""
        try:
            return [self.schedule.plan["budget"], dispatch_settings.configured(self.store.config)["budget"]]
        except Refusal:
            return [self.schedule.plan["budget"]]

    def _watch_spending(self) -> None:
        if self._halted or time.monotonic() < self._metered_at + _METER_SECONDS:
            return
        live = [each.meter.used() for each in self.running.values()]
        tokens = self.schedule.used[0] + sum(each["total_tokens"] for each in live)
        cost = self.schedule.used[1] + sum(each["cost_usd"] for each in live)
        over = next(filter(None, (planning.excess(each, tokens, cost) for each in self._ceilings())), "")
        if over and self._was_over:
            self._halted = f"It was stopped because the change had used {over}."
        self._metered_at, self._was_over = time.monotonic(), bool(over)

    def _await_one(self) -> None:
        try:
            name, finished = self._ended.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            # A quiet moment: see what others have done, and have keepers ready for the next workers.
            with self.store.lock:
                self._reread()
            self._spare += [Keeper() for _ in range(len(self.running) - len(self._spare))]
        else:
            done = self.running[name]
            is_stopped = self._halted and not jobs.has_ended_itself(finished)
            self._settle(done.job, None if is_stopped else finished)
            done.keeper.close()
            jobs.discard(self.store, self.running.pop(name).job["folder"])
        self._watch_spending()
        for each in self.running.values():
            if self._halted or not self._is_wanted(each.job):
                each.keeper.stop()

    def _stop(self) -> None:
        keepers = [*self._spare, *(each.keeper for each in self.running.values())]
        for keeper in keepers:
            keeper.stop()
        for each in self.running.values():
            each.waiter.join()
        for keeper in keepers:
            keeper.close()
        self.running, self._spare = {}, []

    def run(self) -> None:
        """The caller holds `exclusive`."""
        self._land_approved()
        self._clear()
        folder = os.path.join(paths.real(tempfile.gettempdir()), _PREFIX + os.urandom(8).hex())
        self.store.write_local(_STATE, {"folder": folder})
        os.mkdir(folder, 0o700)
        with contextlib.ExitStack() as ending:
            ending.callback(self._clear)
            ending.callback(self._land_approved)
            ending.callback(self._stop)
            self._fill(folder)
            while self.running:
                self._on_tick(self)
                self._await_one()
                self._fill(folder)
