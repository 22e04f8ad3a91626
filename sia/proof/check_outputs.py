"""Which of the files that changed during a run are the check's own work.

In the project that cannot be seen, since anyone may save a file meanwhile. In the trials' copy nobody else writes.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sia.base import files, tree
from sia.base.findings import some
from sia.base.redaction import redact
from sia.proof import recent_runs, snapshot
from sia.proof.check_process import execute
from sia.proof.copying import copy
from sia.proof.snapshot import Snapshot
from sia.proof.working_tree import is_source
from sia.store import config
from sia.store.config_types import Check
from sia.store.store import Store

_FILE = "outputs.json"
# How names that differ from run to run are alike: but for their numbers, or else in folder, length and ending.
_LIKENESSES: tuple[Callable[[str], object], ...] = (
    lambda path: re.sub(r"[^\W_]*\d[^\W_]*", "#", path),
    lambda path: (os.path.dirname(path), len(path), os.path.splitext(path)[1]),
)


class Ran(NamedTuple):
    command: str
    limit: float
    status: str
    began_ns: int
    before: Snapshot
    after: Snapshot


class Found(NamedTuple):
    # Written under the same name by every run.
    lasting: set[str]
    # Made or removed under a name that only this run used.
    passing: set[str]


def known(store: Store, name: str, command: str) -> set[str]:
    kept = store.read_local(_FILE).get(name, {})
    return set(kept["paths"]) if kept.get("command") == command else set()


def remember(store: Store, name: str, command: str, paths: Collection[str]) -> None:
    with store.lock:
        store.write_local(
            _FILE, {**store.read_local(_FILE), name: {"command": command, "paths": sorted(paths)}}
        )


def _paired(here: set[str], there: set[str]) -> set[str]:
    """One more file of a kind than the copy has means that somebody made it, and nothing tells which."""
    found: set[str] = set()
    for likeness in _LIKENESSES:
        ours, theirs = Counter(map(likeness, here)), Counter(map(likeness, there))
        alike = {kind for kind, number in ours.items() if number == theirs[kind]}
        found.update(path for path in here if likeness(path) in alike)
        here, there = ({path for path in side if likeness(path) not in alike} for side in (here, there))
    return {path for path in found if not is_source(path)}


def find(
    root: str, before: Snapshot, after: Snapshot, doubted: Sequence[str], run: Callable[[copy.Copy], object]
) -> Found:
    """Being written is not enough, for a formatter writes what a person has just saved.

    An output is also made anew when it is absent or, unless it is source, is different after every run.
    """
    present = [path for path in doubted if path in after]
    try:
        with copy.laid_out(root, after) as place:

            def look(how: Callable[[str], str | None], paths: Collection[str]) -> dict[str, str | None]:
                return {path: how(os.path.join(place.root, path)) for path in paths}

            listed, marks = set(tree.listing(place.root)), look(files.signature, present)
            run(place)
            now = set(tree.listing(place.root))
            made, gone = (now - listed).difference(after), listed - now
            written = {
                path for path, mark in look(files.signature, present).items() if mark and mark != marks[path]
            }
            passing = _paired({path for path in present if path not in before} - written, made)
            passing |= _paired(set(doubted).difference(after), gone)

            once = look(snapshot.of_file, written)
            lasting = {path for path in written if once[path] != after[path] and not is_source(path)}
            if lasting:
                run(place)
                lasting = {
                    path for path, held in look(snapshot.of_file, lasting).items() if held != once[path]
                }
            if settled := written - lasting:
                place.show(dict.fromkeys(settled))
                run(place)
                lasting.update(path for path, mark in look(files.signature, settled).items() if mark)
            return Found(lasting, passing)
    except copy.CannotCopy:
        return Found(set(), set())


def of_run(
    store: Store,
    name: str,
    check: Check,
    ran: Ran,
    tell: Callable[[str], None],
) -> list[str]:
    """The files that the check is known to write, and those that changed as it ran and prove to be its own."""

    def is_written(path: str) -> bool:
        full = os.path.join(store.root, path)
        return ran.before.get(path) != ran.after.get(path) or (
            os.path.exists(full) and os.stat(full).st_mtime_ns >= ran.began_ns
        )

    command, written = redact(check["command"]), snapshot.differing(ran.before, ran.after)
    earlier = known(store, name, command)
    is_whole_pass = ran.status == "passed" and ran.command == check["command"]
    found = Found(set(filter(is_written, earlier)) if is_whole_pass else set(earlier), set())
    if report := check.get("junit"):
        found.lasting.update(
            {report, config.plain_path(f"{config.folder(check)}/{report}")}.intersection(written)
        )
    exempt = recent_runs.exempt_files(store) - {
        path for each in recent_runs.read(store).get(name, []) for path in each["outputs"]
    }
    doubted = [path for path in written if path not in found.lasting and path not in exempt]
    last = (
        store.read_local(f"runs/{each['id']}.json") for each in recent_runs.read(store).get(name, [])[-1:]
    )
    # Source is nearly always someone's edit, so it is not worth a trial until it changes in two runs in a row.
    again = {path for details in last for path in details.get("written", ())}
    if doubted and ran.status != "timeout" and not any(map(is_source, set(doubted) - again)):
        tell(
            f"{some(doubted, 3)} changed as check {name} ran. Running it in a copy, to tell its output from an edit."
        )
        log = store.path("local", "runs", "trial.log")
        new = find(
            store.root,
            ran.before,
            ran.after,
            doubted,
            lambda place: execute(
                place.command(ran.command),
                place.root,
                timeout=ran.limit,
                output_path=log,
                env=place.env,
                folder=config.folder(check),
            ),
        )
        found = Found(found.lasting | new.lasting, new.passing)
    if found.lasting != earlier:
        remember(store, name, command, found.lasting)
    return sorted(found.lasting | found.passing)
