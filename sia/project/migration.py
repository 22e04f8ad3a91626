"""Bringing a store written by `sia-package` into the log, whole, in one transaction.

The transaction depends only on the old files and the evidence, so two clones that migrate the same commit
write the same file and merge cleanly.
"""

import heapq
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sia.base import git, text
from sia.base.errors import StoreFault
from sia.base.findings import warning
from sia.base.json_types import Finding, Json
from sia.changes import evidence, stages
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.dispatch import reviews, task_documents
from sia.dispatch.board import Board, directory
from sia.store import config, layout, legacy, log, projections
from sia.store.config_types import Config
from sia.store.lock import Lock
from sia.store.records import Actor, Anchor, ChangeStarted, Mode, Record
from sia.store.store import Store
from sia.workflow import gates


def lost_log() -> StoreFault:
    message = ".sia/log is missing or empty, and it is the only record of this project's state."
    return StoreFault.of("log-missing", message, "sia doctor --fix", ".sia/log")


def read_state(store: Store, mode: Mode) -> legacy.State:
    state, order = legacy.read_state(store), stages.OF_MODE[mode]
    done = state["completed_stages"]
    if done != list(order[: len(done)]) or state["current_stage"] != [*order, None][len(done)]:
        raise legacy.damaged("state.json", f"its stages do not follow the order of {mode} mode")
    for name, task in state["tasks"].items():
        if "dispatch" not in task and (
            implementer := legacy.receipt(store, state["run_id"], name, "implement")
        ):
            task["dispatch"] = implementer
        is_unsigned = task["status"] == "reviewed" and "review_dispatch" not in task
        if is_unsigned and (reviewer := legacy.receipt(store, state["run_id"], name, "review")):
            task["review_dispatch"] = reviewer
        needed = {"dispatched": {"dispatch"}, "reviewed": {"dispatch", "review_dispatch"}}.get(
            task["status"], set()
        )
        if missing := sorted(needed - task.keys()):
            raise legacy.damaged("state.json", f"task {name} is {task['status']} but has no {missing[0]}")
    return state


def _stored(store: Store, path: str) -> Anchor:
    content = text.try_read(os.path.join(store.root, path))
    return {"path": path, "hash": None if content is None else task_documents.content_hash(content)}


def _stage_records(store: Store, change: Change, state: legacy.State) -> Iterator[Record]:
    steps = {step["stage"]: step for step in state["history"]}
    for stage in state["completed_stages"]:
        step = steps.get(stage, {"stage": stage, "completed_at": state["updated_at"], "evidence": []})
        paths = [path.replace("\\", "/") for path in step["evidence"]]
        found = evidence.present(store, paths)
        hashes = {file.path: file.anchor["hash"] for file in found}
        record = gates.acceptance(change, stage, found)
        record["evidence"] = [{"path": path, "hash": hashes.get(path)} for path in paths]
        yield {**record, "at": step["completed_at"]}


def _task_records(store: Store, change: Change, name: str, task: legacy.Task) -> Iterator[Record]:
    folder = directory(change.id, name)
    brief = text.try_read(os.path.join(store.root, folder, "brief.md")) or ""
    own = {"id", "files", "status", "prepared_at", "directory", "dispatch", "reviewed_at", "review_dispatch"}
    yield {
        "type": "task.prepared",
        "change": change.id,
        "at": task["prepared_at"],
        "task": name,
        "files": task["files"],
        "brief": _stored(store, f"{folder}/brief.md"),
        "sources": [],
        "requirements": ids.mentions(brief, [each["id"] for each in change.requirements]),
        "imported": {key: value for key, value in task.items() if key not in own},
    }
    if sent := task.get("dispatch"):
        yield {
            "type": "task.dispatched",
            "change": change.id,
            "at": sent.get("dispatched_at", task["prepared_at"]),
            "task": name,
            "host": sent["host"],
            "agent_id": sent["agent_id"],
            "native_run_id": sent["native_run_id"],
        }
    if task["status"] == "reviewed":
        yield {
            "type": "task.reviewed",
            "change": change.id,
            "at": task.get("reviewed_at", task["prepared_at"]),
            "task": name,
            "host": task["review_dispatch"]["host"],
            "agent_id": task["review_dispatch"]["agent_id"],
            "native_run_id": task["review_dispatch"]["native_run_id"],
            "report": _stored(store, f"{folder}/report.md"),
            "review": _stored(store, f"{folder}/review.md"),
            "sources": [],
            "warnings": [],
        }


def _integration_record(store: Store, state: legacy.State, made: legacy.Integration) -> Record:
    owned = sorted({path for task in state["tasks"].values() for path in task["files"]})
    return {
        "type": "integration.recorded",
        "change": state["run_id"],
        "at": made["recorded_at"],
        "copy": _stored(store, f".sia/runs/{state['run_id']}/integration.md"),
        "source": None,
        "evidence_sha256": made["evidence_sha256"],
        "covered_tasks": made["covered_tasks"],
        "files": reviews.owned_content(store.root, owned),
    }


def _remainder(old: Any, folded: Any) -> Json:
    """What `old` says that `folded` does not."""
    return {
        key: _remainder(value, folded[key])
        if isinstance(value, dict) and isinstance(folded.get(key), dict)
        else value
        for key, value in old.items()
        if key not in folded or not _says(folded[key], value)
    }


def _says(folded: Any, old: Any) -> bool:
    return (
        not _remainder(old, folded) if isinstance(old, dict) and isinstance(folded, dict) else folded == old
    )


def _unrecorded(state: legacy.State, change: Change) -> Json:
    """Whatever no record has a field for, as later versions of sia-package wrote, in its old place."""
    board = Board(change)
    modelled = {"tasks": state["tasks"], "integration": state["integration"]}
    history = [step for step in state["history"] if step.keys() - legacy.Step.__annotations__.keys()]
    return {
        **{key: value for key, value in state.items() if key not in legacy.State.__annotations__},
        **_remainder(modelled, {"tasks": board.tasks, "integration": board.integration}),
        **({"history": history} if history else {}),
    }


def _time(record: Record) -> int:
    return _clock(record["at"])


def _change_records(store: Store, settings: Config, state: legacy.State) -> list[Record]:
    start: ChangeStarted = {
        "type": "change.started",
        "change": state["run_id"],
        "at": settings.get("created_at", state["updated_at"]),
        "name": "change-1",
        "mode": settings["mode"],
        "stages": list(stages.OF_MODE[settings["mode"]]),
    }
    passed = list(_stage_records(store, Change(start, []), state))
    change = Change(start, passed)
    # Merging, unlike sorting, keeps each task's steps in order whatever the old clock did.
    work = list(
        heapq.merge(*(_task_records(store, change, *task) for task in state["tasks"].items()), key=_time)
    )
    if made := state["integration"]:
        work.append(_integration_record(store, state, made))
    records = list(heapq.merge(passed, work, key=_time))
    return [{**start, "imported": _unrecorded(state, Change(start, records))}, *records]


def _clock(stamp: str) -> int:
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return 0
    return min(max(0, int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)), log.MAX_CLOCK)


def lesson_records(lessons: legacy.Lessons) -> Iterator[Record]:
    for event in lessons.events:
        yield {"type": "event.recorded", "at": event["timestamp"], "event": event}
    for rule in lessons.rules:
        yield {"type": "rule.added", "at": rule["introduced_at"], "rule": rule}
    for skill in lessons.skills:
        yield {"type": "skill.written", "at": skill["updated_at"], "skill": skill}


def _announcement(store: Store, backup: str) -> Finding:
    message = f"The store now keeps a log in .sia/log. The old files are in {backup}."
    if tracked := git.paths(
        store.root, "ls-files", "--", *(f".sia/{name}" for name in (*legacy.FILES, "project.lock"))
    ):
        message += f" They will conflict while git tracks them, so run `git rm --cached {' '.join(tracked)}`."
    return warning("store-migrated", message, "Commit .sia/log and .sia/.gitignore.")


def migrate(store: Store, *, keep_state: bool = True) -> list[Finding]:
    """Everything is read before anything is written, so a store that is refused stays as it was."""
    settings = config.validate(config.read(store.path(layout.CONFIG))[1])
    try:
        if not legacy.is_present(store):
            raise lost_log()
        state = read_state(store, settings["mode"]) if keep_state else None
        lessons = legacy.read_lessons(store)
    except StoreFault:
        # Another process may be half-way through `init`, or through this same migration.
        if os.path.isfile(store.path("project.lock")) and os.access(store.path("project.lock"), os.W_OK):
            with Lock(store.path("project.lock")):
                if store.has_log():
                    return []
        raise
    with store.lock:
        if store.has_log():
            return []
        records = _change_records(store, settings, state) if state else []
        records += lesson_records(lessons)
        backup = legacy.back_up(store)
        at = state["updated_at"] if state else settings.get("created_at", "")
        actor = Actor(user="sia-package", agent=None)
        projections.vouch(store, legacy.FILES)
        store.commit(log.build(log.scrub(records), clock=_clock(at), at=at, parents=[], actor=actor))
    return [*lessons.findings, _announcement(store, backup)]
