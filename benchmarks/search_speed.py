"""Indexing, search and the brief on Django 2.2 and on ten copies of it, beside a BM25 index."""

import json
import shlex
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from projects import run
from recall_quality import QUESTIONS
from search_quality import LOCALIZE, unpacked
from timing import Bench, Case, Place, Row, Unavailable, bare_python, compare, warm_up

ROUNDS = 33
# The baseline's index, with tests left out, as a whole process like ours.
_BM25 = "import runpy, pathlib, sys; runpy.run_path(sys.argv[1])['bm25'](pathlib.Path('.'), False)"
_EDITED = "django/db/models/query.py"


def _project(bench: Bench, copies: int, root: Path) -> None:
    release = unpacked("django", "2.2", bench.work / "releases")
    for number in range(copies):
        shutil.copytree(
            release, root / f"copy{number}" if number else root, ignore=shutil.ignore_patterns(".git")
        )
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@invalid", "-c", "gc.auto=0")
    for step in ("init -q", "add -A -f", "commit -q -m release"):
        run(root, "git", *identity, *step.split())
    run(root, bench.sia, "init", "--mode", "solo")


def _forget(place: Place) -> None:
    for path in (place.root / ".sia/cache").glob("code-*"):
        path.unlink()


def _edit(place: Place) -> None:
    with (place.root / _EDITED).open("a") as file:
        file.write(f"EDITED_{time.time_ns()} = 1\n")
    time.sleep(0.05)


def prepare(bench: Bench) -> list[Place]:
    return [
        Place(bench.built(f"django-{copies}", partial(_project, bench, copies)), bench.sia, size)
        for copies, size in ((1, "Django"), (10, "10 Djangos"))
    ]


def _queries() -> tuple[str, ...]:
    if not LOCALIZE.is_dir():
        return tuple(json.loads(line)["question"] for line in QUESTIONS.read_text("utf-8").splitlines())
    tasks = map(json.loads, (LOCALIZE / "dev.jsonl").read_text("utf-8").splitlines())
    return tuple(task["query"] for task in tasks if task["package"] == "django")


def _cold(bench: Bench, small: Place, large: Place) -> list[Case]:
    first = Case(small, "index", before=_forget, note="from nothing")
    tenfold = first._replace(place=large, target=12, versus=small, rounds=1)
    if not LOCALIZE.is_dir():
        return [bare_python(bench), first, tenfold]
    command = shlex.join(["-c", _BM25, str(LOCALIZE / "localize.py")])
    bm25 = Case(small._replace(program=bench.python.program), command, name="a BM25 index")
    return [bm25, first._replace(target=5), tenfold]


def _warm(small: Place, large: Place) -> Iterator[Case]:
    asked = _queries()
    for case in (
        Case(small, "index", 15, before=_edit, note="after one edit"),
        Case(small, "search --files --json -", 15, stdin=asked, name="`search --files`"),
        Case(small, "search --json -", 15, stdin=asked, name="`search`"),
        Case(small, "brief -", 15, stdin=asked, name="`brief`"),
        Case(small, "next --json", 4),
    ):
        yield from (case, case._replace(place=large, target=12, versus=small))


def rows(bench: Bench, places: list[Place]) -> Iterator[Row | Unavailable]:
    if not LOCALIZE.is_dir():
        yield Unavailable("BM25, and whole issues as queries, since `../shared/localize` is absent.")
    yield from compare(_cold(bench, *places), bench.rounds or 3)
    warm = [bare_python(bench), *_warm(*places)]
    warm_up(warm)
    yield from compare(warm, bench.rounds or ROUNDS)
