"""A test as the page shows it: its result, a failure's message and output, and its source."""

import contextlib
import json
import re
from collections.abc import Sequence
from functools import cached_property

from sia.base import text
from sia.base.json_types import Json
from sia.extras.view.quoting import Quoter
from sia.proof import catalog
from sia.proof.catalog import Test
from sia.proof.runners.reported import TestResult, plain
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree

_WORST_FIRST = ("failed", "skipped", "passed")
_MOST_LINES, _MOST_CASES, _MOST_FAILURES = 80, 5, 200


def _printed(line: str) -> str:
    """`go test -json` wraps each line."""
    if line.startswith("{") and '"Action"' in line:
        with contextlib.suppress(ValueError):
            return str(json.loads(line).get("Output", "")).rstrip("\n")
    return line


def by_failure(output: str, results: Sequence[TestResult]) -> dict[str, list[str]]:
    """By a failed test's name, what was printed from each line that names it until one that names another test."""
    failed = [each["name"] for each in results if each["outcome"] == "failed" and each["name"]]
    if not failed:
        return {}
    longest_first = sorted(set(failed[:_MOST_FAILURES]), key=len, reverse=True)
    naming = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    others = {each["name"] for each in results if each["name"].lower().startswith("test")} - {*failed}
    blocks: list[tuple[str | None, list[str]]] = [(None, [])]
    for line in map(_printed, plain(output).split("\n")):
        if (named := naming.search(line)) and named[0] != blocks[-1][0]:
            blocks.append((named[0], []))
        elif not named and not others.isdisjoint(re.findall(r"\w+", line)):
            blocks.append((None, []))
        if line.strip():
            blocks[-1][1].append(line)
    found: dict[str, list[str]] = {}
    for name, lines in blocks:
        # A line by itself is a roll call or a summary.
        if name and len(lines) > 1:
            found.setdefault(name, []).extend(lines)
    return found


class ShownTests:
    def __init__(self, tree: Tree, standings: Sequence[Standing], quoter: Quoter) -> None:
        self._tree, self._standings, self._quoter = tree, standings, quoter
        self._outputs: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def _known(self) -> dict[str, Test]:
        made = [run for each in self._standings for run in (*each.parts, each)]
        return {test.id: test for test in catalog.build(self._tree, made).tests}

    def path(self, name: str) -> str | None:
        if (test := self._known.get(name)) and test.path:
            return test.path
        file = name.partition("::")[0]
        return file if "::" in name or file in self._tree.content else None

    def _latest(self, test: Test) -> list[tuple[Standing, TestResult]]:
        """From each check's newest run of it, the worst first."""
        newest = {run.name: run for run, _ in reversed(test.results)}
        own = (each for each in test.results if each[0] is newest[each[0].name])
        return sorted(own, key=lambda each: _WORST_FIRST.index(each[1]["outcome"]))

    def failing(self) -> list[str]:
        """Those that failed on the files as they are."""
        if not any(each.present and each.present["failed"] for each in self._standings):
            return []
        return [
            name
            for name, test in self._known.items()
            if any(not run.changed and each["outcome"] == "failed" for run, each in self._latest(test))
        ]

    def log(self, run: Standing) -> str:
        name = f"{run.receipt['id']}.log" if run.receipt else ""
        kept = text.try_read(self._tree.store.path("local", "runs", name), 10 * text.MAX_TEXT_BYTES)
        return self._quoter.placeless(kept or "")

    def _output(self, run: Standing, result: TestResult) -> list[str]:
        key = run.receipt["id"] if run.receipt else ""
        if key not in self._outputs:
            self._outputs[key] = by_failure(self.log(run), run.tests)
        return self._outputs[key].get(result["name"], [])

    def _case(self, run: Standing, result: TestResult) -> Json:
        output = self._output(run, result) if result["outcome"] == "failed" else []
        return {
            "name": result["name"],
            "message": self._quoter.placeless(result["message"]),
            "output": self._quoter.excerpt(self._quoter.lines("\n".join(output[:2_000])), _MOST_LINES),
        }

    def _source(self, test: Test) -> Json | None:
        path = test.written_in
        if not path or not test.lines or self._quoter.room <= 0 or not (lines := self._quoter.file(path)):
            return None
        own = lines[test.lines.start - 1 : test.lines.stop - 1]
        return {"path": path, "line": test.lines.start, **self._quoter.excerpt(own, _MOST_LINES)}

    def of(self, name: str) -> Json:
        """One beyond the scope has only its name and its result."""
        test, path = self._known.get(name), self.path(name)
        results = self._latest(test) if test else []
        run, worst = results[0] if results else (None, None)
        is_absent = test is None and path is not None and name != path
        found: Json = {
            "id": name,
            "result": worst["outcome"] if worst else "gone" if is_absent else "not run",
            "is_stale": bool(run and run.changed),
            "failed_before": bool(
                run and run.receipt and worst and worst["id"] in run.receipt.get("failed_before", ())
            ),
            "within": self._quoter.covers(path),
            "cases": [],
            "more_cases": 0,
            "source": None,
        }
        if test and found["within"]:
            bad = [each for each in results if each[1]["outcome"] != "passed"]
            found["cases"] = [self._case(*each) for each in bad[:_MOST_CASES]]
            found["more_cases"] = max(0, len(bad) - _MOST_CASES)
            found["source"] = self._source(test)
        return found
