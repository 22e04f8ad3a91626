"""How often search ranks the file that a fix changed, and what each signal adds.

A task is one line of JSON: `package`, `version`, `query`, and `gold`, which lists the file. `mine_releases.py` makes
such a file. Each release is unpacked under --repos unless it is there, and is never run.
"""

import argparse
import json
import re
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import mine_releases

from sia.search import meaning, search
from sia.search.index import Index
from sia.search.ranking import WEIGHTS
from sia.search.search_results import Result

GROUPS = {
    "words": ("text", "passage", "phrase"),
    "symbols": ("names", "definition"),
    "paths": ("path", "namesake", "mention", "traceback"),
    "graph": ("callee", "imported", "tests"),
}
Task = dict[str, Any]


def unpacked(package: str, version: str, repos: Path) -> Path:
    folder = repos / re.sub(r"[^\w.]+", "-", f"{package}-{version}")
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


def ask(index: Index, tasks: Sequence[Task], vectors: bool) -> list[list[Result]]:
    if vectors:
        meaning.update(index, lambda *_: None)
    request = partial(search.Request, by_file=True, explain=True, vectors=vectors)
    return [search.find(index, request(task["query"]), everything=True) for task in tasks]


def answers(
    tasks: Sequence[Task], repos: Path, indexes: Path, vectors: bool
) -> Iterator[tuple[Task, list[Result]]]:
    def release(task: Task) -> tuple[str, str]:
        return task["package"], task["version"]

    for key, group in groupby(sorted(tasks, key=release), release):
        own, folder = list(group), unpacked(*key, repos)
        cache = str(indexes / folder.name)
        if vectors:
            meaning.enable(cache, None)
        yield from zip(
            own, Index(str(folder), cache).use(partial(ask, tasks=own, vectors=vectors)), strict=True
        )


def rank(task: Task, results: Sequence[Result], without: Sequence[str]) -> int:
    """The same candidates, scored again with some signals left out."""

    def score(result: Result) -> float:
        parts = {each["signal"]: each["score"] for each in result["explain"]}
        whole = sum(parts.values()) - parts.get("role", 0)
        kept = sum(each for signal, each in parts.items() if signal not in ("role", *without))
        return kept * (1 if "role" in without or not whole else sum(parts.values()) / whole)

    paths = [each["path"] for each in (sorted(results, key=score, reverse=True) if without else results)]
    return paths.index(task["gold"][0]) + 1 if task["gold"][0] in paths else 1_000


def report(found: Sequence[tuple[Task, list[Result]]], rows: Mapping[str, Sequence[str]]) -> None:
    print(
        f"| {len(found)} tasks | First | Top 3 | Top 5 | Top 10 | MRR |\n| --- | ---: | ---: | ---: | ---: | ---: |"
    )
    for name, without in rows.items():
        ranks = [rank(task, results, without) for task, results in found]
        shares = [f"{sum(each <= most for each in ranks) / len(ranks):.0%}" for most in (1, 3, 5, 10)]
        print(
            f"| {name} | {' | '.join(shares)} | {sum(1 / each for each in ranks if each <= 10) / len(ranks):.3f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="where the releases are unpacked")
    parser.add_argument("--indexes", type=Path, required=True, help="where their indexes are kept")
    parser.add_argument("--vectors", action="store_true", help="also embed, at about 100 passages a second")
    given = parser.parse_args()
    tasks = [json.loads(line) for file in given.tasks for line in file.read_text("utf-8").splitlines()]
    signals = [each for each in [*WEIGHTS, "role"] if given.vectors or each != "vectors"]
    rows = {
        "all signals": (),
        "`text` alone": [each for each in signals if each not in ("text", "role")],
        **{f"without {name}": group for name, group in GROUPS.items()},
        **{f"without `{each}`": (each,) for each in signals},
        **{
            f"`text` and `{one}`": [each for each in signals if each not in ("text", "role", one)]
            for one in signals[1:-1]
        },
    }
    report(list(answers(tasks, given.repos.resolve(), given.indexes.resolve(), given.vectors)), rows)


if __name__ == "__main__":
    main()
