"""Getting results from any Jest, Vitest or `node --test` that a command starts, with no set-up.

`NODE_OPTIONS` has Node load `node_preload.cjs`, so package scripts and workspaces need not be understood.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sia.proof.reports.causes import stacks
from sia.proof.reports.results import plain, result, worst

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import TestResult

_PROGRAMS = {"node", "npx", "jest", "vitest", "tsx"}
_FRAME = re.compile(r"\s+at ")


def offer(home: str, files: Files, *, trial: bool, junit: bool) -> str:
    """Put the script in `home`, and return the option that loads it. Empty where Node has no part."""
    if _PROGRAMS.isdisjoint(word.rpartition("/")[2] for word in files.words) and not files.named(
        "package.json"
    ):
        return ""
    Path(home).mkdir()
    script = Path(home, "preload.cjs")
    option = "--require " + json.dumps(str(script), ensure_ascii=False)
    script.write_bytes(Path(__file__).with_name("node_preload.cjs").read_bytes())
    Path(home, "asked.json").write_bytes(
        json.dumps({"option": option, "trial": trial, "junit": junit}).encode()
    )
    # Vite would take an `import` of the script for a module of the project.
    load = f"createRequire({json.dumps(str(script))})('./preload.cjs')"
    reporter = f"import {{ createRequire }} from 'node:module';\nexport default {load};\n"
    Path(home, "reporter.mjs").write_bytes(reporter.encode())
    return option


def read(home: str, files: Files) -> list[TestResult]:
    tests = [test for path in sorted(Path(home).glob("*.jsonl")) for test in _recorded(path, files)]
    homes: dict[str, set[str | None]] = {}
    for test in tests:
        homes.setdefault(test["id"], set()).add(test["file"])
    # Node's ids have no file in them, so one id can stand for tests in two.
    return [test if len(homes[test["id"]]) == 1 else {**test, "file": None} for test in worst(tests)]


def _recorded(path: Path, files: Files) -> Iterator[TestResult]:
    for line in path.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        yield _result(record, files)


def _result(record: dict[str, Any], files: Files) -> TestResult:
    file = files.find(record["file"]) if record["file"] else None
    place = file or record["file"]
    *suite, name = names = [str(each) for each in record["names"]] or [place]
    id = " > ".join(names)
    if place and record["names"] and not record.get("bare"):
        id = f"{place}::{id}"
    if record["outcome"] != "failed":
        return result(id, name, suite, file, record["outcome"], flaky=bool(record.get("flaky")))
    text = plain(str(record.get("message") or ""))[:200_000]
    cause = "missing" if record.get("unloaded") else stacks.javascript(text, files, file)
    said = [line for line in text.split("\n") if not _FRAME.match(line)]
    places = [f"at {own}:{line}" for own, line in stacks.javascript_frames(text, files)[:1]]
    return result(id, name, suite, file, "failed", "\n".join([*said, *places]), cause)


def besides(recorded: list[TestResult], others: list[TestResult]) -> list[TestResult]:
    """`others` without what the same runners said again through a reporter of the user's."""
    titles = {test["name"].strip() for test in recorded} | {test["file"] for test in recorded}
    titles |= {" ".join([*test["suite"], test["name"]]).strip() for test in recorded}
    ran = {test["file"] for test in recorded}
    return [
        test for test in others if (test["file"] not in ran if test["file"] else test["name"] not in titles)
    ]
