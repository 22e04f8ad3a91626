"""Time the commands that run hundreds of times an hour, beside a bare Python and beside sia-package 0.2.0.

Both programs are installed as users have them: from a wheel, with bytecode, each in a venv of its own.
It exits 1 when a case misses its target. It needs a POSIX system, git, and a package index.
"""

import argparse
import json
import os
import platform
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import projects
from projects import RECORD, run

REPOSITORY = Path(__file__).resolve().parent.parent
TRANSACTIONS, FILES, RULES = 10_000, 5_000, 200
SCOPE = "preflight --scope src/app/main.py"
_SHELL = "cd src && sed -i s/a/b/ main.py && git commit -am wip && git push | tee out.log"
COMMAND = f"preflight --command '{_SHELL}'"
EDIT_CALL, SHELL_CALL = (
    json.dumps(
        {"hook_event_name": "PreToolUse", "session_id": "bench", "tool_name": tool, "tool_input": given}
    )
    for tool, given in (
        ("Write", {"file_path": "src/app/main.py", "content": "total = add_up(prices)\n" * 200}),
        ("Bash", {"command": _SHELL}),
    )
)

# Linux counts the memory of the process that forks, so a very small one does the forking and the timing.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Place(NamedTuple):
    """A project, and the program that is run in it."""

    root: Path
    program: Path

    def run(self, *arguments: str) -> None:
        run(self.root, self.program, *arguments)


class Case(NamedTuple):
    place: str
    command: str
    # The most that it may take, in runs of `python -c pass`.
    target: float | None = None
    # Done before each run, and not timed.
    before: Callable[[Place], None] | None = None
    note: str = ""
    exit_code: int = 0
    # For a slow case, which is then run fewer times.
    rounds: int | None = None
    # The tool call that a hook is asked about.
    stdin: str = ""
    # The most that it may take, in runs of the same command in the small project.
    growth: float | None = None


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def _write(place: Place) -> None:
    place.run(*RECORD)


def _reopen(place: Place) -> None:
    subprocess.run(
        [place.program, "change", "back", "--to", "execution"], cwd=place.root, capture_output=True
    )


def _switch_branch(place: Place) -> None:
    run(place.root, "git", "switch", "-qc", f"topic-{time.time_ns()}")


def _drop_index(place: Place) -> None:
    shutil.rmtree(place.root / ".sia/cache")


BASELINE = Case("python", "-c pass")
HOT = (
    BASELINE,
    Case("0.2.0", "next --json"),
    Case("0.2.0", "status"),
    Case("small", "next --json", 4),
    Case("small", "status", 4),
    Case("large", "next --json", 6),
    Case("large", "status", 6),
    Case("small", SCOPE, 3),
    Case("small", COMMAND, 4),
    Case("large", SCOPE, growth=1.5),
    Case("large", COMMAND, growth=1.5),
    Case("small", "hook claude", 3, note="before an edit", stdin=EDIT_CALL),
    Case("small", "hook claude", 4, note="before a shell command", stdin=SHELL_CALL),
    Case("large", "hook claude", note="before an edit", stdin=EDIT_CALL),
    Case("large", "hook claude", note="before a shell command", stdin=SHELL_CALL),
)
AFTER_CHANGES = (
    BASELINE,
    Case("small", "next --json", before=_write, note="first after a write", rounds=7),
    Case("large", "next --json", before=_write, note="first after a write", rounds=7),
    Case("large", "next --json", before=_switch_branch, note="first on a new branch", rounds=3),
    Case("large", "next --json", before=_drop_index, note="with no index, as in a new clone", rounds=1),
)
WORK = (
    BASELINE,
    Case("0.2.0", shlex.join(RECORD), rounds=3),
    *(
        case
        for place in ("small", "large")
        for case in (
            Case(place, shlex.join(RECORD), rounds=3),
            Case(place, "advance", before=_reopen, note="at execution, with a fresh run", rounds=3),
            Case(place, "trace", rounds=3),
            Case(place, "check", rounds=3),
            Case(place, "doctor", rounds=1),
        )
    ),
)


def _install(folder: Path, requirement: str | Path) -> Path:
    run(folder.parent, sys.executable, "-m", "venv", "--without-pip", folder)
    pip = (sys.executable, "-m", "pip", "--python", str(folder / "bin/python"))
    run(folder.parent, *pip, "install", "--quiet", "--compile", requirement)
    return folder / "bin/sia"


def _prepare(work: Path) -> dict[str, Place]:
    run(
        work, sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "wheel", REPOSITORY
    )
    ours = _install(work / "ours", next((work / "wheel").glob("*.whl")))
    theirs = _install(work / "theirs", "sia-package==0.2.0")
    python = ours.with_name("python")
    solo = ("--mode", "solo", "--check", f"{shlex.quote(str(python))} -B -m unittest discover -v -s tests")
    places = {
        "python": Place(work, python),
        "0.2.0": Place(projects.at_execution(work / "old", theirs, ()), theirs),
        "small": Place(projects.at_execution(work / "small", ours, solo), ours),
        "large": Place(projects.at_execution(work / "large", ours, solo, FILES), ours),
    }
    projects.add_history(places["large"].root, TRANSACTIONS)
    projects.add_rules(places["large"].root, RULES)
    projects.add_rules(places["small"].root, 5)
    return places


def _sample(case: Case, place: Place) -> Sample:
    if case.before:
        case.before(place)
    command = [sys.executable, "-IS", "-c", _STOPWATCH, str(place.program), *shlex.split(case.command)]
    done = subprocess.run(
        command, cwd=place.root, input=case.stdin, capture_output=True, text=True, check=True
    )
    seconds, peak, code = done.stdout.split()
    if int(code) != case.exit_code:
        sys.exit(f"{case.place}: {case.command} exited with {code}:\n{done.stderr}")
    return Sample(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def _measure(cases: Sequence[Case], places: dict[str, Place], rounds: int) -> dict[Case, list[Sample]]:
    """Each round runs every case once, so that the machine's moods fall on all of them alike."""
    samples: dict[Case, list[Sample]] = {case: [] for case in cases}
    for number in range(rounds):
        for case in cases:
            if number < (case.rounds or rounds):
                samples[case].append(_sample(case, places[case.place]))
    return samples


def _report(samples: dict[Case, list[Sample]]) -> bool:
    """Print a Markdown table, and say whether every target is met."""
    medians = {case: statistics.median(each.seconds for each in taken) for case, taken in samples.items()}
    print("\n| Where | Command | Runs | Median ms | Fastest ms | Ratio | Target | Peak MB |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- | ---: |")
    missed = False
    for case, taken in samples.items():
        ratio = medians[case] / medians[BASELINE]
        target = case.target
        if case.growth:
            small = next(each for each in samples if (each.place, each.command) == ("small", case.command))
            target = case.growth * medians[small] / medians[BASELINE]
        is_over = target is not None and ratio > target
        missed |= is_over
        cells = (
            case.place,
            f"`{' '.join(case.command.split()[:2])}` {case.note}".strip(),
            str(len(taken)),
            f"{medians[case] * 1000:.1f}",
            f"{min(each.seconds for each in taken) * 1000:.1f}",
            f"{ratio:.1f}x",
            "" if target is None else f"{target:.1f}x, {'MISSED' if is_over else 'met'}",
            f"{max(each.megabytes for each in taken):.0f}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
    return not missed


def _benchmark(work: Path, rounds: int) -> bool:
    places = _prepare(work)
    print(
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores,"
    )
    print(
        f"load {os.getloadavg()[0]:.1f}. Large is {TRANSACTIONS:,} transactions, {FILES:,} files and {RULES} rules."
    )
    _measure(HOT, places, 2)
    met = _report(_measure(HOT, places, rounds))
    met &= _report(_measure(AFTER_CHANGES, places, rounds))
    for name in ("small", "large"):
        projects.do_the_work(places[name].root)
        places[name].run("run")
    return _report(_measure(WORK, places, rounds)) and met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40, help="runs of each quick case")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="work in this new folder and leave it, to profile in"
    )
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]
    if options.keep:
        options.keep.mkdir(parents=True)
        return 0 if _benchmark(options.keep.resolve(), options.rounds) else 1
    with tempfile.TemporaryDirectory(prefix="sia-bench-") as work:
        return 0 if _benchmark(Path(work), options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
