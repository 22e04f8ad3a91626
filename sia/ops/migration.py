"""Bringing a store written by `sia-package` into the log, whole, in one transaction.

The transaction depends only on the old files and the evidence, so two clones that migrate the same commit
write the same file and merge cleanly.
"""

import os
from collections.abc import Iterator
from datetime import datetime

from sia.base import text
from sia.base.errors import StoreFault
from sia.base.findings import warning
from sia.base.shapes import Finding
from sia.dispatch import integration, papers
from sia.dispatch.board import directory
from sia.store import config, layout, legacy, log, projections, scrubbing
from sia.store.records import Actor, Anchor, ChangeStarted, Mode, Record
from sia.store.shapes import Config
from sia.store.store import Lock, Store
from sia.workflow import evidence, gates, stages
from sia.workflow.change import Change
from sia.workflow.documents import ids


def lost_log() -> StoreFault:
    message = ".sia/log is missing or empty, and it is the only record of this project's state."
    return StoreFault.of("log-missing", message, "sia doctor --fix", ".sia/log")


def read_state(store: Store, mode: Mode) -> legacy.State:
    state, order = legacy.read_state(store), stages.OF_MODE[mode]
    done = state["completed_stages"]
    if done != list(order[: len(done)]) or state["current_stage"] != [*order, None][len(done)]:
        raise legacy.damaged("state.json", f"its stages do not follow the order of {mode} mode")
    for name, task in state["tasks"].items():
        needed = {"prepared": set(), "blocked": set(), "reviewed": {"dispatch", "review_dispatch"}}.get(
            task["status"], {"dispatch"}
        )
        if missing := sorted(needed - task.keys()):
            raise legacy.damaged("state.json", f"task {name} is {task['status']} but has no {missing[0]}")
    return state


def _stored(store: Store, path: str) -> Anchor:
    content = text.try_read(os.path.join(store.root, path))
    return {"path": path, "hash": None if content is None else papers.content_hash(content)}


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


def _change_records(store: Store, settings: Config, state: legacy.State) -> list[Record]:
    start: ChangeStarted = {
        "type": "change.started",
        "change": state["run_id"],
        "at": settings.get("created_at", state["updated_at"]),
        "name": "change-1",
        "mode": settings["mode"],
        "stages": list(stages.OF_MODE[settings["mode"]]),
        "imported": {key: value for key, value in state.items() if key not in legacy.State.__annotations__},
    }
    records = [start, *_stage_records(store, Change(start, []), state)]
    change = Change(start, records)
    for name, task in state["tasks"].items():
        records += _task_records(store, change, name, task)
    if made := state["integration"]:
        owned = sorted({path for task in state["tasks"].values() for path in task["files"]})
        records.append(
            {
                "type": "integration.recorded",
                "change": change.id,
                "at": made["recorded_at"],
                "copy": _stored(store, f".sia/runs/{change.id}/integration.md"),
                "source": None,
                "evidence_sha256": made["evidence_sha256"],
                "covered_tasks": made["covered_tasks"],
                "files": integration.owned_content(store, owned),
            }
        )
    return records


def _clock(stamp: str) -> int:
    try:
        return max(0, int(datetime.fromisoformat(stamp).timestamp() * 1000))
    except ValueError:
        return 0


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
        if os.path.exists(store.path("project.lock")):
            with Lock(store.path("project.lock")):
                if store.has_log():
                    return []
        raise
    with store.lock:
        if store.has_log():
            return []
        records = _change_records(store, settings, state) if state else []
        for event in lessons.events:
            records.append({"type": "event.recorded", "at": event["timestamp"], "event": event})
        for rule in lessons.rules:
            records.append({"type": "rule.added", "at": rule["introduced_at"], "rule": rule})
        backup = legacy.back_up(store)
        at = state["updated_at"] if state else settings.get("created_at", "")
        actor = Actor(user="sia-package", agent=None)
        projections.vouch(store, legacy.FILES)
        store.commit(log.build(scrubbing.scrub(records), clock=_clock(at), at=at, parents=[], actor=actor))
    message = f"The store now keeps a log in .sia/log. The old files are in {backup}."
    return [*lessons.findings, warning("store-migrated", message, "Commit .sia/log and .sia/.gitignore.")]
