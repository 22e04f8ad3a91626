"""How often `code impact` and `code calls` are right. It is a part of `make bench`, and docs/search.md has the method.

    python benchmarks/graph.py --work DIR                            # all of it
    python benchmarks/graph.py click yaml --work DIR --only callers --misses
    python benchmarks/graph.py click --work DIR --source click=PATH  # clone from here, not from GitHub

It measures the SIA that this Python imports. The first use of DIR installs each library and finds the truth, which takes
minutes. Later uses read the truth from there, and take up to a minute a library. They may run at the same time.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from graph_truth import LIBRARIES, Installed, installed, truth
from timing import Bench, Row, Unavailable

from sia.base.errors import Refusal
from sia.context import code_symbols, impact
from sia.project.caller import Context

# `after` is impact once `sia run` has run the library's tests, which takes most of the time.
STEPS = ("callers", "before", "after")
_ALL = 100_000


def _sia(at: Installed, root: Path, *arguments: str) -> None:
    # The library's PYTHONPATH is for its tests. SIA itself must not import from there.
    start = f"import runpy, sys; sys.path[:] = {sys.path!r}; runpy.run_module('sia', run_name='__main__')"
    command = [sys.executable, "-E", "-c", start, *arguments]
    done = subprocess.run(command, cwd=root, env=at.environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"sia {arguments[0]} failed in {at.library.name}:\n{done.stdout}{done.stderr}")


def _impact_rows(name: str, context: Context, failing: Any, step: str, misses: list[str]) -> Iterator[Row]:
    counts = Counter[str]()
    for target, fail in failing["functions"].items():
        try:
            found = impact.impact_of(context, target, None, _ALL)
        except Refusal as refusal:
            counts["fail"] += len(fail)
            misses.append(f"{target}: {refusal}")
            continue
        listed = [each["path"] for each in found["tests"]]
        missed = sorted(set(fail) - set(listed))
        counts.update(fail=len(fail), listed=len(listed), found=len(fail) - len(missed))
        counts.update(complete=found["complete"], wrongly=found["complete"] and bool(missed))
        if missed or len(listed) > 1.5 * len(fail):
            misses.append(f"{step}, {target}: {len(fail)} fail, {len(listed)} listed, missed {missed}")
    when = "after one run" if step == "after" else "before any run"
    size = f"{name}, {len(failing['functions'])} functions"
    said = f"{counts['complete']} answers are `complete`, {counts['wrongly']} wrongly"
    yield Row(
        f"Failing test files that `code impact` lists, {when}",
        size,
        counts["found"] / counts["fail"],
        f"{counts['found']} of {counts['fail']}; {said}",
        0.97,
        is_share=True,
    )
    yield Row(
        f"Test files that `code impact` lists, {when}",
        size,
        counts["listed"] / counts["fail"],
        f"those that fail ({counts['listed']} to {counts['fail']})",
        1.5 if step == "after" else None,
    )


def _caller_rows(name: str, context: Context, known: Any, misses: list[str]) -> Iterator[Row]:
    def holder(path: str, line: int) -> tuple[str, int]:
        """A caller is an outermost function or method, by its first line, or else the top of a file."""
        return path, next((first for first, last in known["spans"].get(path, ()) if first <= line <= last), 0)

    counts, untyped = Counter[str](), {(*each,) for each in known["untyped"]}
    precisions, recalls = [], []
    for target, calls in known["functions"].items():
        try:
            found = code_symbols.calls_of(context, target, 1, None, _ALL, callers=True, callees=False)
            sites = {(each["caller"].partition("::")[0], each["line"]) for each in found["callers"] or ()}
        except Refusal:
            sites = set()
        true, listed = {holder(*each) for each in calls["sure"]}, {holder(*each) for each in sites}
        undecided = {holder(*each) for each in (*calls["maybe"], *sites & untyped)}
        undecided |= {each for each in listed if each[0] not in known["spans"]}
        wrong = listed - true - undecided
        counts.update(true=len(true), right=len(listed & true), wrong=len(wrong), listed=len(listed))
        if decided := listed & true | wrong:
            precisions.append(1 - len(wrong) / len(decided))
        if true:
            recalls.append(len(listed & true) / len(true))
        if wrong or true - listed:
            lists = f"wrong {sorted(wrong)[:4]} ({len(wrong)}), missed {sorted(true - listed)[:4]}"
            misses.append(f"callers, {target}: {lists} ({len(true - listed)} of {len(true)})")
    size, judged = f"{name}, {len(known['functions'])} functions", counts["right"] + counts["wrong"]
    said = f"{counts['right']:,} of {judged:,}; {fmean(precisions):.1%} by function"
    said += f"; {counts['listed'] - judged:,} more are not judged"
    yield Row("Callers that are right", size, counts["right"] / judged, said, 0.9, is_share=True)
    said = f"{counts['right']:,} of {counts['true']:,}; {fmean(recalls):.1%} by function"
    yield Row("True callers found", size, counts["right"] / counts["true"], said, 0.85, is_share=True)


def measured(at: Installed, root: Path, steps: Collection[str], misses: list[str]) -> Iterator[Row]:
    known, name = truth(at), at.library.name
    _sia(at, at.check_out(root), "init", "--mode", "advisory", "--check", at.library.check)
    context = Context(cwd=str(root))
    if "callers" in steps:
        yield from _caller_rows(name, context, known["callers"], misses)
    if "before" in steps:
        yield from _impact_rows(name, context, known["failing"], "before", misses)
    if "after" in steps:
        _sia(at, root, "run")
        yield from _impact_rows(name, context, known["failing"], "after", misses)


def prepare(bench: Bench) -> list[Installed | Unavailable]:
    found: list[Installed | Unavailable] = []
    for library in LIBRARIES:
        try:
            truth(at := installed(library, bench.work / "graph"))
            found.append(at)
        except Unavailable as reason:
            found.append(reason)
    return found


def rows(bench: Bench, prepared: list[Installed | Unavailable]) -> Iterator[Row | Unavailable]:
    for at in prepared:
        yield from [at] if isinstance(at, Unavailable) else measured(at, at.home / "measured", STEPS, [])


def main() -> None:
    libraries = {each.name: each for each in LIBRARIES}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar="LIBRARY", help=f"of {', '.join(libraries)}; all by default"
    )
    parser.add_argument("--work", type=Path, required=True, help="keeps the clones, packages and truth")
    parser.add_argument("--source", action="append", default=[], metavar="LIBRARY=PATH", help="a local clone")
    parser.add_argument(
        "--only", action="append", choices=STEPS, help="callers, or impact before or after a run"
    )
    parser.add_argument("--misses", action="store_true", help="list what was wrong, function by function")
    parser.add_argument("--keep", action="store_true", help="leave each checkout in place, and say where")
    given = parser.parse_args()
    sources = {name: path for name, _, path in (each.partition("=") for each in given.source)}
    if unknown := {*given.names, *sources} - set(libraries):
        parser.error(f"there is no library {min(unknown)}. Choose from {', '.join(libraries)}")
    for name in given.names or libraries:
        try:
            at, misses = installed(libraries[name], given.work.resolve(), sources.get(name)), list[str]()
        except Unavailable as reason:
            sys.exit(f"Not measured: {reason}")
        with tempfile.TemporaryDirectory(dir=at.home) as folder:
            root = Path(f"{folder}-kept" if given.keep else folder)
            for row in measured(at, root, given.only or STEPS, misses):
                figure = f"{row.ratio:.1%}" if row.is_share else f"{row.ratio:.2f}x"
                print(f"| {row.what} | {row.size} | {figure} | {row.baseline} |", flush=True)
        for line in [*misses * given.misses, *[f"The checkout is {root}."] * given.keep]:
            print(line)


if __name__ == "__main__":
    main()
