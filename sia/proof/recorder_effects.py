"""When a run is recorded. The recorder slows tests, and a test can see it, so it never has the last word.

Nothing is repeated for its sake: the run that follows a failure is not recorded, and neither is a gate's.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from sia.base import text
from sia.base.findings import some
from sia.base.hashes import canonical, digest
from sia.proof import flakes, recent_runs, snapshot
from sia.proof.run_records import Receipt
from sia.proof.runners.reported import TestResult
from sia.proof.snapshot import Snapshot
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.config_types import Check
from sia.store.store import Store

_FILE = "recorder-suspects.json"
_LOOKING = re.compile(r"\b(?:getprofile|_profile_hook|sys\.monitoring)\b")


class Recording:
    """Of one run of a check, or of a part of it. `content` is what it begins with."""

    def __init__(self, store: Store, name: str, check: Check, content: Snapshot, *, is_wanted: bool) -> None:
        self._store, self._name, self._check, self._content = store, name, check, content
        self._earlier = recent_runs.read(store).get(name, [])
        # What last failed with the recorder and passed without it.
        self._suspects: dict[str, Any] = store.read_local(_FILE).get(name) or {}
        if self._suspects and self._suspects["key"] != self._key(self._suspects["files"]):
            self._suspects = {}
        is_red = bool(self._earlier) and not recent_runs.holds(self._earlier[-1])
        is_due = is_wanted and check.get("record", True) and not is_red and not self._suspects.get("twice")
        self._looking = self._files_that_look() if is_due else []
        self.is_on = is_due and not self._looking

    def _key(self, paths: Iterable[str]) -> str:
        return digest(canonical([self._check, [self._content.get(path) for path in paths]]), 16)

    def _files_that_look(self) -> list[str]:
        """Code that asks for Python's profiler may pass or skip a test because it finds the recorder."""

        def looks(path: str) -> bool:
            source = text.try_read(os.path.join(self._store.root, path)) or ""
            return ("profile" in source or "monitoring" in source) and _LOOKING.search(source) is not None

        found = [path for path in self._content if path.endswith(".py") and looks(path)]
        return list(Tree(self._store).reaching(self._name, found)) if found else []

    def _keep(self, suspects: dict[str, Any]) -> None:
        self._suspects = suspects
        with self._store.lock:
            self._store.write_local(_FILE, {**self._store.read_local(_FILE), self._name: suspects})

    def _recorded_failures(self, receipt: Receipt) -> list[Receipt]:
        """Those of the same command on the same content."""

        def is_of_this_content(each: Receipt) -> bool:
            then = self._store.read_local(f"runs/{each['id']}.json").get("content", {})
            return {*each["outputs"], *receipt["outputs"]}.issuperset(snapshot.differing(then, self._content))

        alike = flakes.comparable(self._store, receipt, self._earlier)
        failures = (each for each in alike if each.get("recorded") and each["status"] != "passed")
        return list(filter(is_of_this_content, failures))

    def _suspect(self, failure: Receipt, receipt: Receipt, tests: Sequence[TestResult]) -> None:
        gone = [each for each in tests if each["id"] in failure["failed"] and each["outcome"] == "passed"]
        is_whole = receipt["status"] == "passed" and (failure["status"] == "timeout" or not failure["failed"])
        if names := ["the check"] if is_whole else [each["id"] for each in gone]:
            paths = sorted({each["file"] for each in gone if each["file"]})
            twice = [each for each in names if each in self._suspects.get("names", ())]
            self._keep({"names": names, "twice": twice, "files": paths, "key": self._key(paths)})

    def note(self, receipt: Receipt, tests: Sequence[TestResult]) -> str:
        """Holds the finished run against the recorded ones before it. Gives a line for its summary, or none."""
        failures, has_passed = self._recorded_failures(receipt), receipt["status"] == "passed"
        # A test that went both ways is marked as flaky. No test stands for these.
        whole = [each for each in failures if each["status"] == "timeout" or not each["failed"]]
        if has_passed and whole:
            ended = "timed out" if whole[-1]["status"] == "timeout" else "failed"
            receipt["when_recorded"] = f"{ended} (see {whole[-1]['output']})"
        if receipt.get("recorded"):
            if not has_passed:
                return "This run was recorded, which slows tests and can upset one. The next run will not be."
            if self._suspects and "selected" not in receipt:
                self._keep({})
        elif failures and failures[-1] is self._earlier[-1]:
            self._suspect(failures[-1], receipt, tests)
        if twice := self._suspects.get("twice"):
            edit = f"edit {some(paths, 3)} or " if (paths := self._suspects["files"]) else ""
            return (
                f"Recording is off, as {some(twice, 3)} twice failed with it and passed without. To resume, "
                f'{edit}change this check in {config.NAME}, as by adding "record": true.'
            )
        if self._looking and any((each["file"] or "").endswith(".py") for each in tests):
            return f"Not recorded, as Python's profiler is asked for in {some(self._looking, 3)}."
        return ""
