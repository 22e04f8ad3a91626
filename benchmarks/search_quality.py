"""How often search ranks the file that a fix changed, and what each signal adds.

A task is one line of JSON: `package`, `version`, `query`, and `gold`, which lists the file. `mine_releases.py` makes
such a file. Each release is unpacked under --repos unless it is there, and is never run.
"""

import argparse
import json
import re
import runpy
import tarfile
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unittest.mock import Mock, patch

import mine_releases
from timing import REPOSITORY

from sia.search import meaning, search
from sia.search.index import Index
from sia.search.ranker import WEIGHTS
from sia.search.ranking import Ranking

LOCALIZE = REPOSITORY.parent / "shared/localize"
MISSED = 1_000
Task = dict[str, Any]
T = TypeVar("T")


def folder_of(package: str, version: str, repos: Path) -> Path:
    return repos / re.sub(r"[^\w.]+", "-", f"{package}-{version}")


def unpacked(package: str, version: str, repos: Path) -> Path:
    folder = folder_of(package, version, repos)
    if not folder.is_dir():
        repos.mkdir(parents=True, exist_ok=True)
        place = mine_releases.published(package, mine_releases.pip_index())[version]
        with tempfile.TemporaryDirectory(dir=repos) as scratch:
            with tarfile.open(
                mine_releases.fetch(package, {version: place}, Path(scratch))[version]
            ) as archive:
                archive.extractall(Path(scratch, "tree"), filter="data")
            next(Path(scratch, "tree").iterdir()).rename(folder)
    return folder


def read_tasks(file: Path) -> list[Task]:
    with file.open(encoding="utf-8") as lines:
        return [*map(json.loads, lines)]


def by_release(tasks: Sequence[Task], repos: Path) -> Iterator[tuple[Path, list[Task]]]:
    release = itemgetter("package", "version")
    for (package, version), group in groupby(sorted(tasks, key=release), release):
        yield unpacked(package, version, repos), list(group)


def scored(
    tasks: Sequence[Task],
    repos: Path,
    indexes: Path,
    read: Callable[[Task, Ranking], T],
    vectors: bool = False,
) -> Iterator[T]:
    """What `read` makes of each task's ranking. A task that matches no file at all is left out."""

    def ask(index: Index, own: Sequence[Task]) -> list[T]:
        if vectors:
            meaning.update(index, lambda *_: None)
        found = (
            search.rank(index, search.Request(each["query"], by_file=True, vectors=vectors)) for each in own
        )
        return [read(task, each) for task, each in zip(own, found, strict=True) if each and each.ranked]

    for folder, own in by_release(tasks, repos):
        cache = str(indexes / folder.name)
        if vectors:
            meaning.enable(cache, None)
        yield from Index(str(folder), cache).use(partial(ask, own=own))


class Answer(NamedTuple):
    rank: int
    is_weak: bool
    # The rank among the same candidates, with one signal left out.
    without: dict[str, int]


def place(task: Task, paths: Sequence[str]) -> int:
    return paths.index(task["gold"][0]) + 1 if task["gold"][0] in paths else MISSED


def answer(task: Task, ranking: Ranking) -> Answer:
    def without(signal: str, shares: Mapping[int, float]) -> int:
        scores = {
            ranking.paths[key]: score
            - WEIGHTS[signal] * shares.get(key, 0) * ranking.priors[ranking.role(key)]
            for key, score in ranking.ranked
        }
        return place(task, sorted(scores, key=lambda path: -scores[path]))

    others = {signal: without(signal, ranking.ranker.shares.get(signal, {})) for signal in WEIGHTS}
    return Answer(place(task, [ranking.paths[key] for key, _ in ranking.ranked]), ranking.is_weak(), others)


def answers(tasks: Sequence[Task], repos: Path, indexes: Path, vectors: bool = False) -> list[Answer]:
    found = list(scored(tasks, repos, indexes, answer, vectors))
    return found + [Answer(MISSED, False, dict.fromkeys(WEIGHTS, MISSED))] * (len(tasks) - len(found))


def by_bm25(tasks: Sequence[Task], repos: Path) -> list[int]:
    """The ranks under the baseline, which reads the source files with tests left out."""
    baseline = runpy.run_path(str(LOCALIZE / "localize.py"))["bm25"]
    ranks = []
    for folder, own in by_release(tasks, repos):
        # It asks git for the files, and a release has no repository.
        listed = "\0".join(
            path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
        )
        with patch.dict(baseline.__globals__, run=Mock(return_value=listed)):
            find = baseline(folder, False)
        ranks += [place(task, find(task["query"])) for task in own]
    return ranks


def within(ranks: Collection[int], most: int) -> float:
    return 100 * sum(each <= most for each in ranks) / max(len(ranks), 1)


def shown(ranks: Collection[int]) -> str:
    """First, in five and in ten."""
    return f"{' / '.join(f'{within(ranks, most):.0f}' for most in (1, 5, 10))}% of {len(ranks)}"


def report(tasks: Sequence[Task], found: Sequence[Answer], repos: Path) -> None:
    print(f"SIA: {shown([each.rank for each in found])}")
    print(f"  weak: {shown([each.rank for each in found if each.is_weak])}")
    print(f"  not weak: {shown([each.rank for each in found if not each.is_weak])}")
    for signal in WEIGHTS:
        print(f"  without {signal}: {shown([each.without[signal] for each in found])}")
    if LOCALIZE.is_dir():
        print(f"BM25: {shown(by_bm25(tasks, repos))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="where the releases are unpacked")
    parser.add_argument("--indexes", type=Path, required=True, help="where their indexes are kept")
    parser.add_argument("--vectors", action="store_true", help="also embed, at about 100 passages a second")
    given = parser.parse_args()
    tasks, repos = [task for file in given.tasks for task in read_tasks(file)], given.repos.resolve()
    report(tasks, answers(tasks, repos, given.indexes.resolve(), given.vectors), repos)


if __name__ == "__main__":
    main()
