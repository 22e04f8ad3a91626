"""How long a graph of 50,000 nodes takes to open in `sia view`, against one of 500.

Timed: from starting `sia view` until a running headless Chromium, in a new profile, has painted the view.
That holds Python's start, catching the caches up with the disk, reading and sending the whole graph, grouping it and
laying it out. The caches are warm: the first opening, which may build them, is not counted.
The first screen is timed with no cache at all, against `sia check` with none, and must not build the graph.
Each project has as many notes as source files, and about two imports for each file and one edge for each note.
"""

import contextlib
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright
from projects import run
from timing import Bench, Place, Row, Sample, Unavailable, duration, summary

from sia.base import clock, files
from sia.base.hashes import digest
from sia.notes import ontology
from sia.store import layout, log

ROUNDS, SIZES, TARGET = 3, (500, 50_000), 3
VIEWS = ("files", "communities", "knowledge")
_PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def _module(number: int) -> str:
    return f"area{number // 2500}.part{number // 50}.module{number}"


def _note(number: int, chance: random.Random) -> list[Any]:
    own, other = (f"note-{digest(str(each), 10)}" for each in (number, chance.randrange(number or 1)))
    title = f"Part {number} of the export keeps its own totals"
    note = {
        "id": own,
        "kind": ontology.KINDS[number % 9],
        "title": title,
        "text": f"{title}, since it is audited.",
    }
    note |= {"category": f"topic-{number % 13}", "tags": [], "about": [], "trust": "user"}
    edge = {"type": "note.linked", "source": own, "kind": "pertains_to", "target": other}
    return [{"type": "note.added", "note": note}, *[edge] * (own != other)]


def _project(sia: Path, nodes: int, root: Path) -> None:
    chance = random.Random(1)
    for number in range(nodes):
        path = root / (_module(number).replace(".", "/") + ".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        near, far = number // 50 * 50 + chance.randrange(50), chance.randrange(min(nodes, 100))
        path.write_text(f"import {_module(near)}\nimport {_module(far)}\n")
    run(root, "git", "init", "-qb", "main")
    run(root, sia, "init", "--mode", "advisory")
    for start in range(0, nodes, 100):
        records = [record for number in range(start, start + 100) for record in _note(number, chance)]
        actor: Any = {"user": "bench", "agent": None}
        made = log.build(records, clock=time.time_ns() // 10**6, at=clock.stamp(), parents=[], actor=actor)
        (root / ".sia/log" / log.name_of(made)).write_text(files.pretty(made), encoding="utf-8")


def _peak(pid: int) -> float:
    """Of the server alone. The count that waiting for it gives would include this process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 2**10


def _open(browser: Browser, place: Place, view: str) -> Sample:
    with browser.new_context() as profile:
        page, began = profile.new_page(), time.perf_counter()
        with subprocess.Popen(
            [place.program, "view", "--no-open"], cwd=place.root, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stderr
                page.goto(
                    next(line.split()[1] for line in server.stderr if line.startswith("Open ")) + f"#{view}"
                )
                page.wait_for_function("() => document.querySelector('main').dataset.view", timeout=1_800_000)
                page.evaluate(_PAINTED)
                seconds = time.perf_counter() - began
                assert page.locator(".merge" if view == "change" else "aside .item").count(), page.inner_text(
                    "main"
                )
                return Sample(seconds, _peak(server.pid))
            finally:
                server.terminate()


@contextlib.contextmanager
def _cold(place: Place) -> Iterator[Path]:
    """With the caches set aside, as in a new clone."""
    cache, aside = place.root / ".sia/cache", place.root.with_name(f"{place.root.name}-cache")
    shutil.rmtree(aside, ignore_errors=True)
    cache.mkdir(exist_ok=True)
    cache.rename(aside)
    (place.root / ".sia/local/hashes.json").unlink(missing_ok=True)
    try:
        yield cache
    finally:
        shutil.rmtree(cache, ignore_errors=True)
        aside.rename(cache)


def _first_screen(browser: Browser, place: Place) -> Row:
    with _cold(place):
        began = time.perf_counter()
        subprocess.run([place.program, "check"], cwd=place.root, capture_output=True)
        checked = time.perf_counter() - began
    with _cold(place) as cache:
        shown = _open(browser, place, "change")
        assert not any((cache / each).exists() for each in (layout.CODE_INDEX, layout.NOTE_INDEX))
    what, baseline = "`view`, first screen, with no cache", f"`check`, with no cache ({duration(checked)})"
    return Row(what, place.size, shown.seconds / checked, baseline, TARGET, shown.megabytes)


def prepare(bench: Bench) -> list[Place]:
    if not (shutil.which("chromium") and Path("/proc/self/status").exists()):
        raise Unavailable("`sia view`, which is timed on Linux with `chromium`.")
    return [
        Place(bench.built(f"view-{size}", partial(_project, bench.sia, size)), bench.sia, f"{size:,} nodes")
        for size in SIZES
    ]


def rows(bench: Bench, places: list[Place]) -> Iterator[Row]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield _first_screen(browser, places[1])
        for view in VIEWS:
            rounds = range((bench.rounds or ROUNDS) + 1)
            _, *taken = [[_open(browser, place, view) for place in places] for _ in rounds]
            small, large = map(summary, zip(*taken, strict=True))
            baseline = f"the same, {places[0].size} ({duration(small.seconds)})"
            ratio = large.seconds / small.seconds
            yield Row(f"`view`, {view}", places[1].size, ratio, baseline, TARGET, large.megabytes)
