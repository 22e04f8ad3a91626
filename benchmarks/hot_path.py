"""The commands that run hundreds of times an hour, and the heavier ones, beside sia-package 0.2.0 and OpenSpec."""

import json
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import peers
import projects
from projects import RECORD, run
from timing import Bench, Case, Place, Row, Unavailable, bare_python, compare, warm_up

ROUNDS = 31
TRANSACTIONS, FILES, RULES = 10_000, 5_000, 200
EDITED = "src/app/main.py"
SCOPE = f"preflight --scope {EDITED}"
_SHELL = "cd src && sed -i s/a/b/ main.py && git commit -am wip && git push | tee out.log"
COMMAND = f"preflight --command '{_SHELL}'"
_WRITES = (
    shlex.join(RECORD),
    "capture --signal review --context Refused --severity low --error-class scope-creep",
    "note add --kind decision --title 'What the export holds' --text -",
    "rule learn --text 'Keep answers short' --user-quote 'Shorter, please'",
)
EDIT_CALL, SHELL_CALL = (
    json.dumps(
        {"hook_event_name": "PreToolUse", "session_id": "bench", "tool_name": tool, "tool_input": given}
    )
    for tool, given in (
        ("Write", {"file_path": EDITED, "content": "total = add_up(prices)\n" * 200}),
        ("Bash", {"command": _SHELL}),
    )
)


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


class Places(NamedTuple):
    small: Place
    large: Place
    old: Place | Unavailable
    openspec: Place | Unavailable


def _project(bench: Bench, is_large: bool, root: Path) -> None:
    check = f"{shlex.quote(str(bench.python.program))} -B -m unittest discover -v -s tests"
    projects.at_execution(root, bench.sia, ("--mode", "solo", "--check", check), FILES if is_large else 10)
    if is_large:
        projects.add_history(root, TRANSACTIONS)
    projects.add_rules(root, RULES if is_large else 5)


def prepare(bench: Bench) -> Places:
    small, large = (
        Place(
            bench.built(f"hot-{size}", partial(_project, bench, size == "large"), fresh=True), bench.sia, size
        )
        for size in ("small", "large")
    )
    for place in (small, large):
        # In a copy, git would otherwise read every file at each call.
        run(place.root, "git", "update-index", "-q", "--refresh")
    projects.add_checkpoints(large.root)
    return Places(small, large, peers.sia_package(bench), peers.openspec(bench))


def _hot(small: Place, large: Place) -> Iterator[Case]:
    for command in ("next --json", "status"):
        yield from (Case(small, command, 4), Case(large, command, 6))
    for command, target in ((SCOPE, 3), (COMMAND, 4)):
        case = Case(small, command, target, name=f"`{' '.join(command.split()[:2])}`")
        yield from (case, case._replace(place=large, target=1.5, versus=small))
    for note, call, targets in (
        ("before an edit", EDIT_CALL, (2.5, 3)),
        ("before a shell command", SHELL_CALL, (4, None)),
    ):
        case = Case(small, "hook claude", targets[0], note=note, stdin=call)
        yield from (case, case._replace(place=large, target=targets[1]))


def _of_peers(places: Places) -> Iterator[Case]:
    if isinstance(places.old, Place):
        for command in ("next --json", "status", shlex.join(RECORD)):
            yield Case(places.old, command, rounds=7, name=f"{peers.OLD} `{command.split()[0]}`")
    if isinstance(places.openspec, Place):
        for command in (f"status --change {peers.CHANGE} --json", f"validate {peers.CHANGE} --json"):
            yield Case(places.openspec, command, rounds=7, name=f"{peers.OPENSPEC} `{command.split()[0]}`")


def _after_changes(large: Place) -> Iterator[Case]:
    yield Case(large, "next --json", before=_write, note="first after a write")
    yield Case(large, "next --json", before=_switch_branch, note="first on a new branch", rounds=3)
    yield Case(large, "next --json", 30, before=_drop_index, note="first in a new clone", rounds=3)


def _gates(small: Place, large: Place) -> Iterator[Case]:
    for case in (
        Case(small, "advance", 12, before=_reopen, note="at execution, with its tests already run"),
        Case(small, "trace", 12),
        Case(small, "check", 12),
    ):
        yield from (case, case._replace(place=large, target=None, rounds=3))


def _writes(small: Place, large: Place) -> Iterator[Case]:
    for command in _WRITES:
        name = f"`{command.partition(' --')[0]}`"
        case = Case(small, command, 6, name=name, stdin=tuple(projects.DUTIES))
        yield from (case, case._replace(place=large, target=None, rounds=3))


def rows(bench: Bench, places: Places) -> Iterator[Row | Unavailable]:
    yield from (each for each in places if isinstance(each, Unavailable))
    small, large, python = places.small, places.large, bare_python(bench)
    hot = [python, *_hot(small, large), *_of_peers(places)]
    # The hook copies a file that exists, so that the edit can be undone.
    for place in (small, large):
        projects.write(place.root, EDITED, "total = sum(prices)\n" * 200)
    warm_up(hot * 2)
    yield from compare(hot, bench.rounds or ROUNDS)
    yield from compare([python, *_after_changes(large)], bench.rounds or 5)
    for place in (small, large):
        (place.root / EDITED).unlink()
        projects.do_the_work(place.root)
        place.run("run")
    for cases in ([*_gates(small, large)], [*_writes(small, large)]):
        warm_up(cases)
        yield from compare([python, *cases], bench.rounds or 7)
    yield from compare(
        [python, *(Case(place, "doctor", rounds=1) for place in (small, large))], bench.rounds or 3
    )
