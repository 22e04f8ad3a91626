"""Count the commands, output and log files of a feature and a quick fix in click. docs/performance.md has the method.

It exits 1 when SIA misses a target. It needs git and a package index, and npm for two of the peers.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import ceremony_work as work
from ceremony_peers import PEERS
from ceremony_tally import Tally
from projects import run, write
from timing import pip_install

CLICK, TAG = "https://github.com/pallets/click", "8.5.0"
SIA = Path(sys.executable).with_name("sia")
_MOST_STEPS = 30


def _checkout(root: Path, source: str) -> Path:
    shutil.rmtree(root, ignore_errors=True)
    run(root.parent, "git", "clone", "--quiet", "--no-checkout", source, root)
    run(root, "git", "checkout", "--quiet", "-B", "main", TAG)
    run(root, "git", "remote", "remove", "origin")
    return root


def _set_up(root: Path) -> None:
    """As a user would have it before the work: installed, initialised, committed, and on a new branch."""
    pip_install(root / ".venv", "pytest", "--editable", root)
    run(root, SIA, "init", "--mode", "solo")
    run(root, SIA, "adapter", "install", "--host", "claude")
    run(root, "git", "add", "-A")
    run(root, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Set up")
    run(root, "git", "checkout", "--quiet", "-b", "work")


def follow(root: Path, start: list[str], build: Callable[[Path], None]) -> Tally:
    """Do what each packet lacks, then run its first command. Nothing is written ahead of being asked for."""
    tally = Tally(root)
    tally.read(root / ".claude/skills/sia/SKILL.md")
    packet = json.loads(tally.call(SIA, "change", "start", *start))
    while packet["change_state"] != "finished":
        stage = packet["current_stage"]
        if f"{stage} evidence" in packet["missing"]:
            named = next(each for each in packet["commands"] if "--evidence" in each)
            write(root, shlex.split(named)[-1], {"spec": work.SPEC, "plan": work.PLAN}[stage])
        elif stage == "execution":
            build(root)
            if task := packet["next_task"]:
                write(root, task["at"].rpartition(":")[0], work.PLAN.replace("[ ]", "[x]"))
        if tally.commands == _MOST_STEPS:
            sys.exit("The packets lead nowhere:\n" + "".join(tally.transcript))
        packet = json.loads(tally.call(SIA, *shlex.split(packet["commands"][0])[1:]))
    return tally


def _row(title: str, tally: Tally, target: str = "") -> str:
    files = tally.log_files
    logged = f"{len(files)}, {sum(each.stat().st_size for each in files) / 1000:.1f} KB" if files else ""
    skills = f"{tally.skills / 1000:.1f} KB" if tally.skills else ""
    return f"| {title} | {tally.commands} | {tally.output / 1000:.1f} KB | {skills} | {logged} | {target} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default=CLICK, help="a clone of click, or its address")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "sia-ceremony"))
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each command and its output")
    given = parser.parse_args()
    folder = given.work.resolve()
    source = os.path.abspath(given.source) if os.path.exists(given.source) else given.source
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CONFIG_HOME"] = str(folder / "settings")
    print("| Work | Commands | Output | Skills read | Log files | Target |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    is_met = True
    for title, start, build, commands, kilobytes in (
        ("SIA, the feature", [work.NAME], work.build_feature, 6, 8),
        ("SIA, the quick fix", [work.FIX_NAME, "--quick", work.FIX_INTENT], work.build_fix, 2, 2),
    ):
        _set_up(root := _checkout(folder / "click", source))
        tally = follow(root, start, build)
        fits = tally.commands <= commands and tally.output <= kilobytes * 1000
        is_met &= fits
        print(_row(title, tally, f"{commands} commands, {kilobytes} KB" + ("" if fits else ", **missed**")))
        print("".join(tally.transcript) * given.show, end="", file=sys.stderr)
    for title, walk in {} if given.no_peers else PEERS.items():
        try:
            tally = walk(_checkout(folder / "click", source), folder)
        except (SystemExit, FileNotFoundError) as failure:
            print(f"Not measured: {title}. {failure}", file=sys.stderr)
        else:
            print(_row(f"{title}, the feature", tally))
            print("".join(tally.transcript) * given.show, end="", file=sys.stderr)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
