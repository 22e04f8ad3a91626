"""Whether `proven` tells real tests from hollow ones, and what it costs, on commits that came with tests.

Each commit is taken through the execution gate as it is, and as a twin whose new tests assert nothing. A commit is
left out when its new tests pass on its parent or fail on it, and a twin when the parent's code crashes under it.
The check is one plain pytest, vitest, jest or `go test` command that names no test file.
"""

import argparse
import itertools
import shlex
import statistics
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from proof_commits import Commit, Repository, judged
from proof_replay import Outcome, replay
from proof_twins import SYNTAXES

KINDS = ("real", "twin", "padded")


class Tried(NamedTuple):
    repository: str
    commit: Commit
    outcomes: dict[str, Outcome]


def _allowed(outcome: Outcome) -> float:
    return 3 * outcome.check_seconds + 2


def _growth(tried: Tried) -> float | None:
    real, padded = tried.outcomes.get("real"), tried.outcomes.get("padded")
    return padded.gate_seconds / real.gate_seconds if real and padded and real.runs and padded.runs else None


def _share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def _column(tried: Sequence[Tried]) -> list[str]:
    real, twins = ([each.outcomes[kind] for each in tried if kind in each.outcomes] for kind in KINDS[:2])
    timed = [each for each in real if each.runs]
    again = [each.runs_again for each in real + twins if each.runs_again is not None]
    growths = list(filter(None, map(_growth, tried)))
    cost = "-"
    if timed:
        gate, limit = (statistics.median(map(of, timed)) for of in (lambda each: each.gate_seconds, _allowed))
        cost = f"{_share([each.gate_seconds <= _allowed(each) for each in timed])}; {gate:.1f} s of {limit:.1f} s"
    return [
        _share([each.status == "proven" for each in real]),
        _share([each.status == "proven" for each in twins]),
        cost,
        f"{sum(again)} runs in {len(again)} gates" if again else "-",
        f"{statistics.median(growths):.2f}x" if growths else "-",
    ]


def table(tried: Sequence[Tried]) -> Iterator[str]:
    names = list(dict.fromkeys(each.repository for each in tried))
    rows = [
        ("Real commits proven", "95% or more"),
        ("Twins proven", "2% or fewer"),
        ("First gate: share within the target; medians", "3x the check, plus 2 s"),
        ("The gate again, nothing changed", "no test is run"),
        ("First gate with ten times the files, median", "1.5x at most"),
    ]
    columns = [_column([each for each in tried if each.repository == name]) for name in names] + [
        _column(tried)
    ]
    yield f"| | Target | {' | '.join([*names, 'All'])} |"
    yield "| --- " * (len(names) + 3) + "|"
    for row, *cells in zip(rows, *columns, strict=True):
        yield f"| {' | '.join([*row, *cells])} |"


def misses(tried: Tried) -> Iterator[str]:
    for kind, each in tried.outcomes.items():
        if each.status == "not tried" or (each.status == "proven") == (kind == "twin"):
            yield f"{kind} is {each.status}: {each.reason}"
        elif kind == "twin" and each.status != "hollow":
            yield f"twin is {each.status}, not hollow: {each.reason}"
        elif kind == "real" and each.refusal:
            yield f"real is proven, but the gate refused: {each.refusal}"
        if kind == "real" and each.gate_seconds > _allowed(each):
            yield f"the gate took {each.gate_seconds:.1f} s and {each.runs} runs, the check {each.check_seconds:.1f} s"
        if each.runs_again:
            yield f"{kind}: the gate again ran tests {each.runs_again} times"
        if each.runs_again is None and each.status != "not tried":
            yield f"{kind}: no run of the check was seen, so none is counted"
    if (growth := _growth(tried)) and growth > 1.5:
        yield f"ten times the files took {growth:.2f}x"


def _chosen(repository: Repository, options: argparse.Namespace) -> list[Commit]:
    chosen, reasons = [], Counter[str]()
    for commit in judged(repository):
        if commit.left_out:
            reasons[f"commits left out, since {commit.left_out}"] += 1
            continue
        if commit.no_twin:
            reasons[f"twins left out, since {commit.no_twin}"] += 1
        chosen.append(commit)
        if len(chosen) == options.commits:
            break
    print(
        "; ".join(
            [f"{repository.name}: {len(chosen)} commits", *(f"{n} {why}" for why, n in reasons.items())]
        )
    )
    return [each for each in chosen if each.id.startswith(tuple(options.commit or [""]))]


def _replayed(repository: Repository, options: argparse.Namespace) -> Iterator[Tried]:
    for number, commit in enumerate(_chosen(repository, options)):
        if options.list:
            print(f"  {commit.id[:8]} {commit.subject[:70]}{' (no twin)' if commit.no_twin else ''}")
            continue
        apply = {"real": True, "twin": not commit.no_twin, "padded": number < options.padded}
        outcomes = {}
        for kind in (each for each in KINDS if apply[each] and each in (options.only or KINDS)):
            outcomes[kind] = done = replay(repository, commit, shlex.split(options.sia), kind)
            cost = f"check {done.check_seconds:.1f} s, gate {done.gate_seconds:.1f} s, {done.runs} runs"
            print(f"  {commit.id[:8]} {kind:6} {done.status:9} {cost}: {done.reason[:200]}", file=sys.stderr)
        yield Tried(repository.name, commit, outcomes)


def _repositories(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Iterator[Repository]:
    paths, checks, links = options.repositories, options.check, options.link or [""]
    if not {len(checks), len(links)} <= {1, len(paths)}:
        parser.error("give --check and --link once for all the repositories, or once for each")
    for given, check, link in zip(paths, itertools.cycle(checks), itertools.cycle(links)):
        path = given.resolve()
        syntax = next((each for each in SYNTAXES if each.runner in check), None)
        if syntax is None:
            parser.error(f"the check must run one of: {', '.join(each.runner for each in SYNTAXES)}")
        if not path.is_dir() or not Path(link).is_dir():
            parser.error(f"{link if path.is_dir() else given} is not a folder")
        name = path.parent.name if path.name in ("repo", ".git") else path.name
        (work := options.work.resolve() / name).mkdir(parents=True, exist_ok=True)
        yield Repository(name, path, check, Path(link).resolve() if link else None, syntax, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="git repositories, which are only read")
    parser.add_argument("--work", type=Path, required=True, help="for checkouts, and the choice of commits")
    parser.add_argument(
        "--check", action="append", required=True, help="the test command: one, or one for each"
    )
    parser.add_argument(
        "--link", action="append", help="installed packages, such as node_modules; '' for none"
    )
    parser.add_argument("--commits", type=int, default=20, help="how many from each repository, newest first")
    parser.add_argument("--commit", action="append", help="of those, only the one that starts so")
    parser.add_argument(
        "--only", action="append", choices=KINDS, help="padded is real, with ten times the files"
    )
    parser.add_argument(
        "--padded", type=int, default=3, help="how many commits of each are also tried padded"
    )
    parser.add_argument("--list", action="store_true", help="choose the commits, and replay none")
    parser.add_argument("--sia", default=shlex.join([sys.executable, "-P", "-m", "sia"]), help="the command")
    options = parser.parse_args()
    tried = [each for found in list(_repositories(parser, options)) for each in _replayed(found, options)]
    if tried:
        print("", *table(tried), "", sep="\n")
    for each in tried:
        for miss in misses(each):
            print(f"{each.repository} {each.commit.id[:8]} ({each.commit.subject[:50]}): {miss}")


if __name__ == "__main__":
    main()
