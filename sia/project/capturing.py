"""What memory takes from a run of a check, a refused review or a flagged moment. It needs no hooks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.base import actor, git, tree
from sia.base.errors import SiaError
from sia.base.findings import some
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.notes import candidates, lessons, repairs
from sia.notes.journal import Journal
from sia.notes.note_types import Candidate, Failure, PacketNote
from sia.proof import recent_runs, snapshot
from sia.proof.run_records import Receipt
from sia.proof.working_tree import Tree
from sia.store.store import Store

if TYPE_CHECKING:
    from sia.dispatch.task_documents import TaskDocument

_OUTPUT_BYTES = 400_000


def failures_of(store: Store, receipt: Receipt) -> list[Failure]:
    try:
        with open(os.path.join(store.root, receipt["output"]), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _OUTPUT_BYTES))
            return lessons.failures_in(file.read().decode("utf-8", "replace"))
    except OSError:
        return []


def _failing_before(store: Store, receipt: Receipt) -> list[Receipt]:
    """The unbroken row of failed runs that led up to this one, the oldest first."""
    row: list[Receipt] = []
    for each in recent_runs.read(store).get(receipt["check"], []):
        if each["id"] == receipt["id"]:
            break
        commands = {one.get("narrowed_from", one["command"]) for one in (each, receipt)}
        is_same = len(commands) == 1 and each["branch"] == receipt["branch"]
        row = [*row, each] if is_same and each["status"] != "passed" else []
    return row


def _learn(store: Store, receipt: Receipt) -> None:
    first: dict[str, tuple[Failure, Receipt]] = {}
    row = _failing_before(store, receipt)
    for each in row:
        for failure in failures_of(store, each)[:1]:
            first.setdefault(failure["signature"], (failure, each))
    if not first:
        return
    worktree, journal = Tree(store), Journal.latest(store)

    def edited_since(run: Receipt) -> list[str]:
        before, after = (
            store.read_local(f"runs/{each['id']}.json").get("content") for each in (run, receipt)
        )
        outputs = [*run["outputs"], *receipt["outputs"]]
        return worktree.counted(snapshot.differing(before, after), outputs) if before and after else []

    for failure, run in first.values() if edited_since(row[-1]) else ():
        edits = [each for each in journal.since(None, "edit") if each["at"] >= run["at"]] if journal else []
        lessons.fixed(store, failure, f"Check {run['check']}", run["failed"], edited_since(run), edits)


def _remember(store: Store, receipt: Receipt, failures: Sequence[Failure]) -> None:
    met = [each for run in _failing_before(store, receipt) for each in failures_of(store, run)[:1]]
    if failures and failures[0] not in met:
        repairs.remember(store, failures[0]["signature"])


def _recall(store: Store, receipt: Receipt, failures: Sequence[Failure]) -> list[PacketNote]:
    """Once in an agent's conversation or, where hooks record none, once in a row of failures."""
    journal = Journal.latest(store) if actor.agent() else None
    if journal is None and failures:
        met = [each for run in _failing_before(store, receipt) for each in failures_of(store, run)]
        failures = [each for each in failures if each not in met]
    if not failures:
        return []
    notes = lessons.recalled(store, failures, journal.told("recalled") if journal else ())
    if journal and notes:
        journal.add("recalled", agent="", notes=[each["id"] for each in notes])
    return notes


def after_run(store: Store, receipt: Receipt) -> list[PacketNote]:
    """The lessons for a failure that has been seen before. Trouble in memory never changes a run's result."""
    with contextlib.suppress(SiaError, OSError):
        if receipt["status"] != "passed":
            failures = failures_of(store, receipt)
            _remember(store, receipt, failures)
            return _recall(store, receipt, failures)
        _learn(store, receipt)
    return []


def after_refused_review(
    store: Store, findings: Sequence[Finding], task: str, review: TaskDocument, paths: Sequence[str]
) -> None:
    if any(each["code"] == "verdict-rejected" and each["path"] == review.name for each in findings):
        after_rejection(store, task, review, paths)


def after_rejection(store: Store, task: str, review: TaskDocument, paths: Sequence[str]) -> None:
    said = " ".join(line for line in review.content.split("\n") if not line.startswith("#"))
    with contextlib.suppress(SiaError, OSError):
        lines = [shorten(said, 20_000)]
        candidates.offer(store, candidates.Offer("review", f"A review rejected {task}", lines, paths))


def _recent_files(store: Store, journal: Journal | None) -> list[str]:
    """Those that the agent edited last or, with no hooks, the newest of those that are not committed."""
    if journal and (edited := journal.edited()):
        return edited
    statuses = tree.statuses(store.root)
    uncommitted = os.fsdecode(
        git.output(store.root, "ls-files", "-mo", "--exclude-standard", "-z") or b""
    ).split("\0")
    return sorted(statuses.keys() & {*uncommitted}, key=lambda path: (-statuses[path].st_mtime_ns, path))


def _recent_failure(store: Store, journal: Journal | None) -> Failure | None:
    ran = [(each["at"], each["errors"]) for each in journal.since(None, "tried")] if journal else []
    failed = [each for each in recent_runs.latest(store).values() if each["status"] != "passed"]
    ran += [(each["at"], failures_of(store, each)) for each in failed]
    found: list[Failure] = [errors[0] for _, errors in sorted(ran, key=lambda each: each[0]) if errors]
    return found[-1] if found else None


def flag_moment(store: Store, reason: str) -> Candidate:
    """Offer this moment as a candidate, with the recent files and failure."""
    journal = Journal.latest(store)
    paths = _recent_files(store, journal)[: candidates.MOST_FILES]
    failure = _recent_failure(store, journal)
    lines = [
        reason,
        f"The last failure: {failure['error']}" if failure else "",
        f"Recent files: {some(paths, 5)}." if paths else "",
    ]
    flag = candidates.Offer("flag", reason, lines, paths, signature=failure["signature"] if failure else None)
    return candidates.offer(store, flag)[0]
