"""Running a plan's operations side by side. The log says what is left, so a second run takes up where one stopped."""

import contextlib
import os
import queue
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.process import Finished, Keeper
from sia.base.shapes import Finding
from sia.changes import lookup
from sia.dispatch import papers, planning, recording, settings, tasks
from sia.dispatch.board import Board
from sia.dispatch.schedule import Schedule
from sia.dispatch.shapes import Attempt
from sia.dispatch.standalone import jobs, judging, work
from sia.dispatch.standalone.jobs import Job
from sia.dispatch.standalone.judging import Judged
from sia.dispatch.standalone.metering import Meter
from sia.store.orchestration import Ceilings
from sia.store.records import OperationSettled
from sia.store.store import Store

_STATE = "controller.json"
_PREFIX = "sia-workers-"
_POLL_SECONDS = 0.5
# A worker that has just told its last usage is about to end, and what it did is paid for.
_METER_SECONDS = 1.0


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
                partial(work.land, self.store, board, job["attempt"]["task_id"])
                if is_approved
                else lambda: None
            )
            board = recording.commit(self.store, board, *judged.records, then=land)
            self.schedule = Schedule(board, self.schedule.plan)
            self._on_settled(board.receipts[-1], judged)

    def _land_approved(self) -> None:
        """Finish a landing that a crash cut short."""
        with self.store.lock:
            self._reread()
            board = self.schedule.board
            for name, review in board.reviews.items():
                held = work.saved(self.store, board, name)
                if held and held.get("approved_by") == review["native_run_id"]:
                    work.land(self.store, board, name)
            for name in board.tasks:
                recording.publish(self.store, board, name)
            recording.follow(self.store, board.change)

    def _clear(self) -> None:
        """Record what ended since the last look, and remove every folder and worktree."""
        folder = self.store.read_local(_STATE).get("folder", "")
        if os.path.basename(folder).startswith(_PREFIX) and os.path.isdir(folder):
            for job, finished in list(jobs.left_in(folder)):
                self._settle(job, finished)
            for name in os.listdir(folder):
                jobs.discard(self.store, os.path.join(folder, name))
            shutil.rmtree(folder, ignore_errors=True)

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
        lost = work.lost(self.store, board, name) if self.schedule.plan["worktrees"] else ()
        return [*papers.tampered(self.store, copies), *lost]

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
            return [self.schedule.plan["budget"], settings.configured(self.store.config)["budget"]]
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
        """The caller holds `control.sole`."""
        self._land_approved()
        self._clear()
        folder = os.path.join(os.path.realpath(tempfile.gettempdir()), _PREFIX + os.urandom(8).hex())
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
