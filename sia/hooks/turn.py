"""What a turn did to the code and the checks, from the record and the files. The reply's words count for nothing."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from sia.base import git, system
from sia.base.findings import count, some
from sia.hooks.after_tool import is_code
from sia.hooks.call import Call
from sia.project import execution_gate, position
from sia.proof import runs
from sia.proof.working_tree import Tree, is_source

# After one of these, a committed file that has changed is somebody else's work.
_BRINGS_IN = r"\bgit\b.* (?:checkout|switch|pull|merge|rebase|reset|restore|stash|cherry-pick|revert)\b"


def touched_at(root: str, path: str) -> int:
    """In nanoseconds. A file that is gone last changed the folder that held it."""
    place = os.path.join(root, path)
    while not os.path.lexists(place):
        place = os.path.dirname(place)
    return system.changed_at(os.lstat(place))


def turn_began(call: Call) -> int | None:
    prompts = call.journal.since(None, "prompt")
    return prompts[-1]["ns"] - system.FILE_CLOCK_LAG_NS if prompts and "ns" in prompts[-1] else None


class Turn:
    def __init__(self, call: Call) -> None:
        self._call, self._tree = call, Tree(call.store)
        self._standings = runs.standings(self._tree)
        # A gate may refuse before it runs anything, so only its receipts speak for it.
        entries = call.journal.since("prompt", "edit", "test", "run")
        self._entries = [each for each in entries if not each.get("is_gate")]
        self._tests = [each for each in self._entries if each["kind"] == "test"]

    @cached_property
    def _uncommitted(self) -> set[str]:
        return set(git.changed_since(self._call.store.root, "HEAD") or ())

    def _edited(self, *, since_test: bool) -> list[str]:
        """By the agent's tools and, if it ran a command, by whatever that started."""
        root, entries = self._call.store.root, self._entries
        if since_test and self._tests:
            entries = entries[max(at for at, each in enumerate(entries) if each["kind"] == "test") + 1 :]
        uncommitted = self._uncommitted if entries else set()
        named = {path for each in entries if each["kind"] == "edit" for path in each["paths"]}
        found = {
            path for path in named if is_code(path) and (path in self._tree.content or path in uncommitted)
        }
        commands = [each["command"] for each in entries if each["kind"] == "run"]
        if commands and (began := turn_began(self._call)):
            after = self._tests[-1].get("ns", began) if since_test and self._tests else began
            is_mixed = any(re.search(_BRINGS_IN, each) for each in commands)
            files = {*uncommitted, *(() if is_mixed else self._tree.content)}
            found.update(path for path in files if is_source(path) and touched_at(root, path) > after)
        return sorted(self._tree.counted(found))

    def unchecked(self) -> list[str]:
        """The code that was edited in this turn, and that no check has run on since, whole or narrowed."""
        edited = self._edited(since_test=True) if self._standings else []
        ran = [run for each in self._standings for run in (*each.parts, each) if run.receipt]

        def is_checked(path: str) -> bool:
            return any(path not in run.changed and self._tree.reaching(run.name, [path]) for run in ran)

        due = [
            path for path in edited if any(self._tree.reaching(each.name, [path]) for each in self._standings)
        ]
        return [path for path in due if not is_checked(path)]

    def _of_checks(self) -> Iterator[str]:
        for each in self._standings:
            status, receipt = runs.state(each)["status"], each.present
            new = set(receipt["failed"]).difference(receipt.get("failed_before", ())) if receipt else set()
            if status == "failed" and new:
                yield f"{count(len(new), 'test')} {'fails' if len(new) == 1 else 'fail'} ({some(sorted(new), 2)})"
            else:
                verbs = {"passed": "passes", "failed": "fails", "timeout": "timed out"}
                yield f"check {each.name} {verbs.get(status, 'has not run in full on these files')}"
        if not self._standings:
            yield "no check is configured"
        if self._tests and not any(each.present for each in self._standings):
            yield f"the agent's last test command {'showed no failure' if self._tests[-1]['passed'] else 'failed'}"

    def _of_requirements(self) -> Iterator[str]:
        at = position.current(self._call.store)
        if at and at.change.is_executing and at.change.requirements and self._standings:
            statuses = Counter[str](
                row["status"] for row in execution_gate.proof(at, self._tree, self._standings)[0]
            )
            yield f"{statuses['proven']} of {statuses.total()} proven"
            yield from (f"{statuses[each]} {each}" for each in ("hollow", "waived") if statuses[each])

    def summary(self) -> str:
        """One line for the person, or none when the turn neither edited code nor ran tests."""
        if not self._call.journal.since("prompt", "test") and not self._edited(since_test=False):
            return ""
        return f"SIA: {'; '.join([*self._of_requirements(), *self._of_checks()])}."
