"""Run the speed benchmarks on one installed wheel, and print one table. docs/performance.md has the method.

The table has the latest saved rows of every part. It exits 1 when a part that was run fails or misses a target.
It needs a POSIX system, git, and a package index.
"""

import argparse
import importlib
import json
import os
import platform
import re
import shutil
import sys
import time
from pathlib import Path

from projects import run
from timing import REPOSITORY, Bench, Row, Unavailable, pip_install

# Each is a module with `prepare(bench)`, which builds its projects, and `rows(bench, prepared)`.
PARTS = (
    "hot_path",
    "living_speed",
    "search_speed",
    "memory_speed",
    "workers",
    "view_speed",
    "team_sync",
    "note_recall",
    "file_ranking",
    "graph",
)
PAGE = REPOSITORY / "docs/performance.md"
_MARKED = re.compile(r"(?<=<!-- bench:start -->\n).*(?=<!-- bench:end -->)", re.DOTALL)


def _say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


def _install(work: Path) -> Path:
    """As users have it: from a wheel, with bytecode."""
    shutil.rmtree(work / "wheel", ignore_errors=True)
    run(
        work, sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "wheel", REPOSITORY
    )
    wheel = next((work / "wheel").glob("*.whl"))
    # The version does not change between builds, and the dependencies need not be installed twice.
    pip_install(work / "ours", "--force-reinstall", "--no-deps", wheel)
    return pip_install(work / "ours", f"{wheel}[team]")


def _is_missed(row: Row) -> bool:
    return row.target is not None and (row.ratio < row.target if row.is_share else row.ratio > row.target)


def _line(row: Row) -> str:
    target = (
        ""
        if row.target is None
        else f"{row.target:{'.0%' if row.is_share else 'g'}}{', **missed**' * _is_missed(row)}"
    )
    is_close = row.target is not None and abs(row.ratio - row.target) < 0.1
    ratio = f"{row.ratio:,.{2 if row.ratio < 2 or is_close else 1 if row.ratio < 100 else 0}f}"
    ratio = f"{row.ratio:.1%}" if row.is_share else ratio
    peak = "" if row.megabytes is None else f"{row.megabytes:.0f}"
    return f"| {' | '.join((row.what, row.size, ratio, row.baseline, target, peak))} |"


def _measure(part: str, bench: Bench) -> bool:
    """Save the part's rows, and say whether all went well."""
    rows: list[Row] = []
    gaps, has_failed, load = [], False, os.getloadavg()[0]
    try:
        module = importlib.import_module(part)
        for each in module.rows(bench, module.prepare(bench)):
            if isinstance(each, Row):
                rows.append(each)
            else:
                gaps.append(str(each))
    except Unavailable as reason:
        gaps.append(str(reason))
    except (Exception, SystemExit) as failure:
        _say(f"{part} failed: {failure}")
        gaps, has_failed = [*gaps, f"The rest of `{part}`, which failed."], True
    saved = bench.work / "rows" / f"{part}.json"
    saved.parent.mkdir(exist_ok=True)
    saved.write_text(json.dumps({"rows": rows, "gaps": gaps}))
    _say(f"{part}: {len(rows)} rows, {sum(map(_is_missed, rows))} missed. The load was {load:.1f} before it.")
    return not (has_failed or any(map(_is_missed, rows)))


def _table(work: Path, *, with_shares: bool = True) -> str:
    lines = ["| What | Size | Ratio | Of | Target | Peak MB |", "| --- | --- | ---: | --- | ---: | ---: |"]
    gaps = []
    for part in PARTS:
        path = work / "rows" / f"{part}.json"
        saved = (
            json.loads(path.read_text())
            if path.exists()
            else {"rows": [], "gaps": [f"`{part}` was not run."]}
        )
        lines += [_line(row) for each in saved["rows"] if not (row := Row(*each)).is_share or with_shares]
        gaps += saved["gaps"]
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}."
    return "\n".join([*lines, "", machine, *(f"\nNot measured: {gap}" for gap in gaps), ""])


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/sia-bench",
        help="keeps the venvs, projects and rows",
    )
    parser.add_argument("--rounds", type=int, help="runs of each case, in place of each part's own number")
    parser.add_argument("--write", action="store_true", help="put the table in docs/performance.md")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--build", action="store_true", help="build the projects, and measure nothing")
    only.add_argument("--saved", action="store_true", help="show the saved rows, and measure nothing")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}. Choose from {', '.join(PARTS)}")
    if given.rounds is not None and given.rounds < 1:
        parser.error("--rounds must be at least 1")
    return given


def _run(work: Path, given: argparse.Namespace) -> bool:
    work.mkdir(parents=True, exist_ok=True)
    for name in [name for name in os.environ if name.startswith(("PYTHON", "PG", "SIA_"))]:
        del os.environ[name]
    os.environ["XDG_CONFIG_HOME"] = str(work / "config")
    _say(f"Installing the wheel in {work}.")
    bench, is_well = Bench(work, _install(work), given.rounds), True
    for part in given.parts or PARTS:
        _say(f"Starting {part}.")
        if given.build:
            importlib.import_module(part).prepare(bench)
        else:
            is_well &= _measure(part, bench)
    return is_well


def main() -> int:
    given = _options()
    work = given.work.resolve()
    is_well = given.saved or _run(work, given)
    if not given.build:
        print(_table(work))
        if given.write:
            # A share stands in the page of its subject, with its method.
            table = _table(work, with_shares=False)
            PAGE.write_text(_MARKED.sub(lambda _: table, PAGE.read_text("utf-8")), encoding="utf-8")
    return int(not is_well)


if __name__ == "__main__":
    sys.exit(main())
