"""Keeping what each test file executed in a run: beside its receipt, and in the record for `code/executed.py`."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sia.base import paths, text
from sia.code import executed
from sia.code.executed import MODULE_CODE
from sia.code.languages import Languages
from sia.proof import function_bodies, kept_results, snapshot
from sia.store import caches, config

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from sia.proof.function_bodies import Bodies
    from sia.proof.run_records import Receipt
    from sia.proof.runners.reported import TestResult
    from sia.proof.snapshot import Snapshot
    from sia.store.store import Store

# What a recorder gives in place of a line, for all the code of a file.
_WHOLE = -1
# What a test file may do that leaves no trace in one recording.
_READING = r"\b(?:getsource\w*|findsource|linecache|readFile(?:Sync)?|createReadStream|openSync)\b"
_RANDOM = r"\b(?:hypothesis|fast-check|[Ff]aker|random(?=\.\w|\(| import))\b"
# The gap of a test file that a failure may have cut short.
FAILED = "failed"

# A line, or the names of the only functions of a file that did not run.
Spot = int | tuple[str, ...]
Place = tuple[str, Spot]
Places = set[Place]


class Seen(NamedTuple):
    """What the recorders say of one test file. A place is a file of the project and a spot in it."""

    ran: Places
    loading: Places
    gap: str
    # Each caller with what it called, in Python. None stands for any place.
    calls: set[tuple[Place | None, Place | None]]


def gather(folder: str, root: str) -> dict[str, Seen]:
    """Empty when a process ended without telling what it ran, since any test file may have run there."""
    lead = os.path.join(paths.real(root), "")

    def own(path: str) -> str:
        return path.removeprefix(lead).replace(os.sep, "/")

    def places(told: Iterable[Any]) -> Places:
        return {(own(path), spot if isinstance(spot, int) else tuple(spot)) for path, spot in told}

    def end(told: Any) -> Place | None:
        return (own(told[0]), told[1]) if told else None

    found: dict[str, Seen] = {}
    of_all = ""
    try:
        for file in sorted(Path(folder).iterdir()):
            told = json.loads(file.read_bytes())
            of_all = of_all or told.get("gap", "")
            loading = places(told["loading"])
            for test, each in told["tests"].items():
                name, ran = own(paths.real(test)), places(each["ran"])
                was = found.get(name, Seen(set(), loading, "", set()))
                both = loading if was.loading is loading else was.loading | loading
                calls = {(end(caller), end(called)) for caller, called in each.get("calls", ())}
                found[name] = Seen(was.ran | ran, both, was.gap or each["gap"], was.calls | calls)
    except (OSError, ValueError):
        return {}
    return {name: each._replace(gap=each.gap or of_all) for name, each in found.items()}


def bodies(store: Store, path: str, content: str) -> Bodies | None:
    """Of the file as it is now. None when that is not the `content` asked for."""
    place = os.path.join(store.root, path)

    def read() -> Bodies | None:
        source = text.try_read(place)
        if snapshot.of_file(place) != content:
            raise LookupError
        return function_bodies.of(Languages("").of(path), source)

    try:
        return store.log.memo(f"bodies {path}", content, read)
    except LookupError:
        return None


class _Namer:
    def __init__(self, store: Store, content: Snapshot) -> None:
        self._store, self._content = store, content
        self.files: dict[str, Bodies | None] = {}
        self._known: dict[tuple[str, Spot], list[str]] = {}

    def _at(self, path: str, line: Spot) -> list[str]:
        if path not in self.files:
            self.files[path] = bodies(self._store, path, self._content[path])
        held = self.files[path]
        if held is None:
            return [MODULE_CODE]
        if isinstance(line, tuple):
            # A name settles nothing unless it is given once for each definition that has it.
            unsure = Counter(name.rpartition(".")[2] for *_, name in held["lines"]) - Counter(line)
            return [name for name in held["hashes"] if name.rpartition(".")[2] in unsure]
        around = [name for first, last, name in held["lines"] if first <= line <= last or line == _WHOLE]
        if line == _WHOLE:
            return [MODULE_CODE, *around]
        # Several functions may share the line.
        return [*(name for name in around if name in held["hashes"]), *around[-1:]] or [MODULE_CODE]

    def names(self, places: Places) -> dict[str, list[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for place in places:
            if place[0] in self._content:
                if place not in self._known:
                    self._known[place] = self._at(*place)
                found[place[0]].update(self._known[place])
        return {path: sorted(names) for path, names in sorted(found.items())}

    def keepers(self, seen: Seen) -> list[executed.Keeper]:
        """After `names` has been given what it ran and loaded."""
        ran = {
            place: (place[0], self._known[place])
            for place in seen.ran & self._known.keys()
            if place[1] != _WHOLE
        }
        files = {path: held["keeping"] for path, held in self.files.items() if held and path.endswith(".py")}
        return list(kept_results.keepers(ran, seen.calls, files, self.names))


def _gap(test: str, seen: Seen, content: Snapshot, has: Callable[[str, str], bool]) -> str:
    if seen.gap:
        return seen.gap
    # A build's output may be made from any source. A file that only holds a version runs no function.
    for path in sorted({path for path, line in seen.ran if line} - content.keys()):
        return f"ran {path}, which git ignores"
    # Python's modules are loaded once for all test files, so there only those whose code ran are its helpers.
    helpers = {path for path, _ in (seen.ran if test.endswith(".py") else seen.ran | seen.loading)}
    if any(has(path, _READING) for path in {test, *helpers} if path in content):
        return "may read source files"
    return "may take another path each time" * has(test, _RANDOM)


def keep(
    store: Store, receipt: Receipt, seen: Mapping[str, Seen], results: Sequence[TestResult], content: Snapshot
) -> None:
    """`content` is what the run began with."""
    namer, failed = _Namer(store, content), {each["file"] for each in results if each["outcome"] == "failed"}
    loads: dict[int, dict[str, list[str]]] = {}
    recordings = []

    @cache
    def has(path: str, sign: str) -> bool:
        return re.search(sign, text.try_read(os.path.join(store.root, path)) or "") is not None

    for test, each in seen.items():
        if test in content and receipt["status"] != "timeout":
            if id(each.loading) not in loads:
                loads[id(each.loading)] = namer.names(each.loading)
            gap = _gap(test, each, content, has) or FAILED * (test in failed)
            ran, loading = namer.names(each.ran), loads[id(each.loading)]
            recordings.append(
                executed.Recording(receipt["check"], test, ran, loading, gap, content, namer.keepers(each))
            )
    if recordings:
        files = {path: {**held, "lines": []} for path, held in namer.files.items() if held}
        store.write_local(
            _name(receipt["id"]), {**executed.packed(recordings), "bodies": files, "by": caches.BUILD}
        )
    # A run that passed as a whole shows which test files there are. Any other renews those that it ran.
    is_whole = "selected" not in receipt and receipt["status"] == "passed"
    with store.lock:
        earlier, checks = executed.Executed(store.root).recordings, config.checks(store.config)
        others = [
            each
            for each in earlier
            if each.test in content
            and each.check in checks
            and (each.check != receipt["check"] or not (is_whole or each.test in seen))
        ]
        if recordings or len(others) != len(earlier):
            store.write_local(executed.NAME, executed.packed([*others, *recordings]))


def _name(run: str) -> str:
    return f"runs/{run}-executed.json"


def of_run(store: Store, run: str) -> tuple[list[executed.Recording], dict[str, Bodies]]:
    """What that very run recorded, and the bodies of its files as they were."""
    stored: dict[str, Any] = store.read_local(_name(run))
    # Another version of SIA may have taken the files apart in another way.
    return (executed.unpacked(stored), stored["bodies"]) if stored.get("by") == caches.BUILD else ([], {})
