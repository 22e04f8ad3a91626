"""What the controller adds to one-second workers, four at a time, against the same with no controller."""

import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from projects import at_execution, run
from timing import Bench, Case, Place, Row, duration, sample

from sia.commands.task import transitions
from sia.project.caller import Context

TASKS, SLOTS, TARGET = 20, 4, 1.25
_WORKER = """sleep 1
if [ "$2" = reviewer ]; then echo "Opened $1.txt and compared it with the brief."; echo "Verdict: approved"; exit; fi
echo done > "$1.txt"
echo "Wrote the line in $1.txt as the brief asks, and read the file back."
"""


def _planned(sia: Path, worker: Path, size: int, worktrees: bool, root: Path) -> None:
    at_execution(root, sia, ("--mode", "orchestrator", "--check", "true"))
    brief, settings = root.parent / "brief.md", root.parent / "settings.json"
    for name in (f"part{number}" for number in range(size)):
        brief.write_text(f"# Brief\n\nWrite the line `done` in `{name}.txt`, and touch nothing else.\n")
        transitions.prepare(Context(str(root)), name, str(brief), [f"{name}.txt"])
    given = {
        "models": {tier: {"id": tier} for tier in ("cheap", "current", "strong")},
        "concurrency": {"global": SLOTS, "current": SLOTS},
        "workers": {"default": {"argv": ["sh", str(worker), "{task_id}", "{role}"]}},
        "worktrees": worktrees,
    }
    settings.write_text(json.dumps(given))
    run(root, sia, "orchestrate", "configure", "--file", settings)
    run(root, sia, "orchestrate", "plan", "--backend", "standalone", "--host", "sh")


def prepare(bench: Bench) -> list[Case]:
    worker = bench.work / "worker.sh"
    worker.write_text(_WORKER)
    cases = []
    for size, worktrees, target in ((TASKS, False, TARGET), (TASKS, True, None), (10 * TASKS, False, None)):
        name = f"tasks-{size}{'-worktrees' * worktrees}"
        root = bench.built(name, partial(_planned, bench.sia, worker, size, worktrees), fresh=True)
        place, note = Place(root, bench.sia, f"{size} tasks"), "in worktrees" * worktrees
        cases.append(
            Case(place, "orchestrate run --approve-commands", target, note=note, name="`orchestrate run`")
        )
    return cases


def rows(bench: Bench, cases: list[Case]) -> Iterator[Row]:
    """One run of each: it is long, and mostly waiting."""
    began = time.perf_counter()
    with ThreadPoolExecutor(SLOTS) as pool:
        for _ in range(2 * TASKS):
            bare = ["sh", str(bench.work / "worker.sh"), "bare", "reviewer"]
            pool.submit(subprocess.run, bare, stdout=subprocess.DEVNULL)
    ideal = time.perf_counter() - began
    for case in cases:
        seconds, peak = sample(case)
        baseline = f"{2 * TASKS} workers with no controller ({duration(ideal)})"
        yield Row(case.title, case.place.size, seconds / ideal, baseline, case.target, peak)
