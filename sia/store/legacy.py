"""Reading a store written by `sia-package`, which kept its truth in state.json, rules.json and events.jsonl."""

import os
import shutil
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import text, validation
from sia.base.errors import StoreFault
from sia.base.findings import warning
from sia.base.shapes import Finding
from sia.store import parsing
from sia.store.records import Event, Name, Rule, Stage
from sia.store.store import Store

FILES = ("state.json", "rules.json", "events.jsonl")
BACKUP = "local/backup"


class Step(TypedDict):
    stage: Stage
    completed_at: str
    evidence: list[str]


class Identity(TypedDict):
    host: str
    agent_id: str
    native_run_id: str
    dispatched_at: NotRequired[str]


class Task(TypedDict):
    files: list[str]
    status: Literal["prepared", "dispatched", "implemented", "blocked", "reviewed"]
    prepared_at: str
    dispatch: NotRequired[Identity]
    reviewed_at: NotRequired[str]
    review_dispatch: NotRequired[Identity]


class Integration(TypedDict):
    path: str
    recorded_at: str
    covered_tasks: list[str]
    evidence_sha256: str


class State(TypedDict):
    schema_version: Literal[1]
    run_id: Name
    current_stage: Stage | None
    completed_stages: list[Stage]
    history: list[Step]
    tasks: dict[Name, Task]
    integration: Integration | None
    updated_at: str


class Lessons(NamedTuple):
    rules: list[Rule]
    events: list[Event]
    findings: list[Finding]


def damaged(name: str, reason: str, line: int | None = None) -> StoreFault:
    path = f".sia/{name}"
    fix = "Correct the file, or run `sia doctor --fix` to restore it from git."
    if name == "state.json":
        fix += " Failing that, `sia init --force --mode MODE` starts again and keeps the rules and events."
    return StoreFault.of("old-store-damaged", f"{path} is damaged: {reason}.", fix, path, line)


def verify(name: str, source: str) -> Any:
    value = parsing.parse(source)
    parsing.refuse_newer(value, f".sia/{name}")
    if found := validation.problems(State if name == "state.json" else list[Rule], value):
        raise parsing.Unreadable(validation.explain(found))
    return value


def _load(store: Store, name: str) -> Any:
    try:
        return verify(name, parsing.content(store.path(name)))
    except parsing.Unreadable as damage:
        raise damaged(name, damage.reason, damage.line) from None


def _event(line: str) -> Event | None:
    """The event on a line. After a torn write, a whole event may be glued to the end of the fragment."""
    start = line.find("{")
    for _ in range(50):
        try:
            value = parsing.parse(line[start:])
            if not validation.problems(Event, value):
                return value  # type: ignore[no-any-return]
        except parsing.Unreadable:
            pass
        if (start := line.find("{", start + 1)) < 0:
            break
    return None


def _events(store: Store) -> tuple[list[Event], list[Finding]]:
    path, fix = ".sia/events.jsonl", f"Nothing more is needed; the old files are kept in .sia/{BACKUP}."
    if not os.path.lexists(store.path("events.jsonl")):
        return [], [warning("events-skipped", f"{path} is missing, so there are no past events.", fix, path)]
    try:
        source = parsing.content(store.path("events.jsonl"))
    except parsing.Unreadable as damage:
        raise damaged("events.jsonl", damage.reason) from None
    parsed = {number: _event(line) for number, line in enumerate(source.split("\n"), 1) if line.strip()}
    message = "This line is not a whole event and is skipped."
    torn = [
        warning("events-skipped", message, fix, path, number) for number, event in parsed.items() if not event
    ]
    return [event for event in parsed.values() if event], torn


def is_present(store: Store) -> bool:
    """Whether the files beside an absent log are an old store, and not the views of a log that was lost."""
    state = text.try_read(store.path("state.json"), parsing.MAX_FILE_BYTES) or ""
    ours = '"generated":' in state or (not state and os.path.exists(store.path("local", "projections.json")))
    return not ours and any(os.path.lexists(store.path(name)) for name in FILES)


def read_state(store: Store) -> State:
    return _load(store, "state.json")  # type: ignore[no-any-return]


def read_lessons(store: Store) -> Lessons:
    return Lessons(_load(store, "rules.json"), *_events(store))


def back_up(store: Store) -> str:
    """Copy the old files, never over an earlier backup."""
    name, number = BACKUP, 1
    while os.path.lexists(store.path(name)):
        number += 1
        name = f"{BACKUP}-{number}"
    os.makedirs(store.path(name))
    for file in ("config.json", *FILES):
        if os.path.isfile(store.path(file)):
            shutil.copy2(store.path(file), store.path(name, file))
    return f".sia/{name}"
