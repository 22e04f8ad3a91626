"""The part of `make bench` that says how often the right file comes first. docs/search.md has the method."""

from collections.abc import Iterator

import mine_releases
from search_quality import LOCALIZE, Task, answers, by_bm25, read_tasks, within
from timing import Bench, Row, Unavailable

# For each language, the targets for the first place and for the first five.
TARGETS = {"Python issues": (0.72, 0.92), "JavaScript changelog entries": (0.58, 0.82)}


def prepare(bench: Bench) -> dict[str, list[Task]]:
    if not LOCALIZE.is_dir():
        raise Unavailable("How often the right file comes first, since `../shared/localize` is absent.")
    mined = read_tasks(bench.built("release-tasks", mine_releases.write_tasks) / "tasks.jsonl")
    tasks = (
        read_tasks(LOCALIZE / "dev.jsonl"),
        [each for each in mined if each["package"].startswith("npm:")],
    )
    return dict(zip(TARGETS, tasks, strict=True))


def rows(bench: Bench, prepared: dict[str, list[Task]]) -> Iterator[Row]:
    repos = bench.work / "releases"
    for name, tasks in prepared.items():
        ours = [each.rank for each in answers(tasks, repos, bench.work / "release-indexes")]
        theirs = by_bm25(tasks, repos)
        for what, most, target in zip(("first", "in five"), (1, 5), TARGETS[name], strict=True):
            share, baseline = within(ours, most) / 100, f"BM25 has {within(theirs, most):.1f}%"
            yield Row(f"Right file {what}", f"{len(tasks)} {name}", share, baseline, target, is_share=True)
