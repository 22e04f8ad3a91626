"""Reading many files on every core.

The workers are plain subprocesses, not those of `multiprocessing`: they need no fork and never run the caller's main
module again, they end when their pipe closes however the caller died, and a grammar that crashes costs one file.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from sia.base import system
from sia.search.file_reader import Job, Reading, read

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.code.languages import Languages

_BATCH_BYTES = 600_000
_BATCH_FILES = 200
# Each takes about 80 MB, and one process stores what they all read.
_MOST_WORKERS = 4
# -P keeps the working directory, which may be a stranger's project, off the import path.
_START = "import sys; sys.path.append(sys.argv[1]); from sia.search.reader_pool import serve; serve()"


def serve() -> None:
    gc.disable()
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            root, languages, jobs = pickle.load(sys.stdin.buffer)
            pickle.dump([read(root, languages, job) for job in jobs], sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect(0)
    os._exit(0)


class _Worker:
    def __init__(self, root: str, languages: Languages) -> None:
        self._root, self._languages = root, languages
        self._process: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with contextlib.suppress(OSError):
                process.communicate()

    def read(self, jobs: Sequence[Job]) -> list[Reading]:
        home = os.path.abspath(os.path.join(__file__, *[os.pardir] * 3))
        command = [sys.executable, "-P", "-X", "utf8", "-c", _START, home]
        try:
            self._process = self._process or subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            assert self._process.stdin and self._process.stdout
            pickle.dump((self._root, self._languages, jobs), self._process.stdin)
            self._process.stdin.flush()
            return list(pickle.load(self._process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            could_start = self._process is not None
            self.close()
        if not could_start:
            return [read(self._root, self._languages, job) for job in jobs]
        if len(jobs) > 1:
            return [*self.read(jobs[: len(jobs) // 2]), *self.read(jobs[len(jobs) // 2 :])]
        return [read(self._root, self._languages, jobs[0]._replace(parse=False))]


def _batches(jobs: Sequence[Job]) -> Iterator[Sequence[Job]]:
    start, size = 0, 0
    for end, job in enumerate(jobs, 1):
        size += 0 if job.fault else job.size
        if size >= _BATCH_BYTES or end - start >= _BATCH_FILES or end == len(jobs):
            yield jobs[start:end]
            start, size = end, 0


def read_all(root: str, languages: Languages, jobs: Sequence[Job]) -> Iterator[list[Reading]]:
    """Batches in the order of `jobs`. Only a few wait in memory, however slowly they are taken."""
    workers = [_Worker(root, languages) for _ in range(min(system.cores(), _MOST_WORKERS))]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(batch: Sequence[Job]) -> list[Reading]:
        worker = idle.get()
        try:
            return worker.read(batch)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        waiting: deque[Future[list[Reading]]] = deque()
        for batch in _batches(jobs):
            waiting.append(pool.submit(work, batch))
            if len(waiting) > 4 * len(workers):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
