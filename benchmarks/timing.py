"""Timing whole commands side by side, each as a multiple of a baseline in the same rounds."""

import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from projects import run

REPOSITORY = Path(__file__).resolve().parent.parent

# Linux counts the memory of the process that forks, so a very small one does the forking and the timing.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Unavailable(Exception):
    """Why a part, or a peer, cannot be measured on this machine."""


class Row(NamedTuple):
    what: str
    size: str
    ratio: float
    baseline: str
    target: float | None = None
    megabytes: float | None = None
    # A share of right answers, whose target is the least and not the most.
    is_share: bool = False


class Place(NamedTuple):
    """A project, and the program that is run in it."""

    root: Path
    program: Path
    size: str = ""

    def run(self, *arguments: str) -> None:
        run(self.root, self.program, *arguments)


class Bench(NamedTuple):
    """What each part is given."""

    work: Path
    sia: Path
    # In place of each part's own number of rounds.
    rounds: int | None

    @property
    def python(self) -> Place:
        return Place(self.work, self.sia.with_name("python"))

    def built(self, name: str, make: Callable[[Path], object], *, fresh: bool = False) -> Path:
        """A folder that is made once. A fresh one is put back as it was made, for a part that uses it up."""
        root, kept = self.work / name, self.work / "built" / name
        if fresh or not kept.exists():
            shutil.rmtree(root, ignore_errors=True)
        if kept.exists():
            return shutil.copytree(kept, root, symlinks=True) if fresh else root
        make(root)
        kept.parent.mkdir(exist_ok=True)
        if fresh:
            shutil.rmtree(partial := kept.with_name("partial"), ignore_errors=True)
            shutil.copytree(root, partial, symlinks=True).rename(kept)
        else:
            kept.touch()
        return root


class Case(NamedTuple):
    place: Place
    command: str
    # The most that it may take, in runs of its baseline.
    target: float | None = None
    # Done before each run, and not timed.
    before: Callable[[Place], None] | None = None
    note: str = ""
    # For a slow case, which is then run fewer times.
    rounds: int | None = None
    # What it reads. The rounds take each of several in turn.
    stdin: str | tuple[str, ...] = ""
    # Makes the baseline the same case in that place, and not the first case.
    versus: Place | None = None
    # In place of the command, in the table.
    name: str = ""

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.name or f"`{self.command}`", self.note]))


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def bare_python(bench: Bench) -> Case:
    return Case(bench.python, "-c pass", name="`python -c pass`")


def pip_install(venv: Path, *arguments: str | Path) -> Path:
    if not venv.exists():
        run(venv.parent, sys.executable, "-m", "venv", "--without-pip", venv)
    pip = (sys.executable, "-m", "pip", "--python", str(venv / "bin/python"))
    run(venv.parent, *pip, "install", "--quiet", "--compile", *arguments)
    return venv / "bin/sia"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def sample(case: Case, number: int = 0) -> Sample:
    place = case.place
    if case.before:
        case.before(place)
    command = [sys.executable, "-IS", "-c", _STOPWATCH, str(place.program), *shlex.split(case.command)]
    given = case.stdin if isinstance(case.stdin, str) else case.stdin[number % len(case.stdin)]
    done = subprocess.run(command, cwd=place.root, input=given, capture_output=True, text=True, check=True)
    seconds, peak, code = done.stdout.split()
    if int(code):
        sys.exit(f"{place.root}: {case.command} exited with {code}:\n{done.stderr}")
    return Sample(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def summary(samples: Sequence[Sample]) -> Sample:
    return Sample(
        statistics.median(each.seconds for each in samples), max(each.megabytes for each in samples)
    )


def warm_up(cases: Sequence[Case]) -> None:
    for case in cases:
        sample(case)


def compare(cases: Sequence[Case], rounds: int) -> Iterator[Row]:
    """A row for each case but the first, which is the baseline.

    Each round runs every case once, so that the machine's moods fall on all of them alike.
    """
    samples: dict[Case, list[Sample]] = {case: [] for case in cases}
    for number in range(rounds):
        for case in cases:
            if number < (case.rounds or rounds):
                samples[case].append(sample(case, number))
    found = {(case.place, case.title): summary(taken) for case, taken in samples.items()}
    for case in cases[1:]:
        own = found[case.place, case.title]
        unit = found[(case.versus, case.title) if case.versus else (cases[0].place, cases[0].title)].seconds
        baseline = f"the same, {case.versus.size}" if case.versus else cases[0].title
        yield Row(
            case.title,
            case.place.size,
            own.seconds / unit,
            f"{baseline} ({duration(unit)})",
            case.target,
            own.megabytes,
        )
