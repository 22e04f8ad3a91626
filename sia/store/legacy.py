"""Reading a store written by `sia-package`, which kept its truth in the files that are now views."""

import json
import os
import shutil
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import text, validation
from sia.base.errors import StoreFault
from sia.base.findings import count, warning
from sia.base.json_types import Finding, Json
from sia.store import json_files, layout, projections
from sia.store.records import BuiltInStage, Event, Name, Rule, Skill
from sia.store.store import Store

FILES = ("state.json", "rules.json", "events.jsonl", "skills.json")
BACKUP = "local/backup"
_MOST_STARTS_ON_A_LINE = 1000


class Step(TypedDict):
    stage: BuiltInStage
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
    current_stage: BuiltInStage | None
    completed_stages: list[BuiltInStage]
    history: list[Step]
    tasks: dict[Name, Task]
    integration: Integration | None
    updated_at: str


class Lessons(NamedTuple):
    rules: list[Rule]
    events: list[Event]
    skills: list[Skill]
    findings: list[Finding]


def damaged(name: str, reason: str, line: int | None = None) -> StoreFault:
    path = f".sia/{name}"
    fix = "Correct the file, or run `sia doctor --fix` to restore it from git."
    if name == "state.json":
        fix += " Failing that, `sia init --force --mode MODE` starts again and keeps the rules and events."
    elif name in ("rules.json", "skills.json"):
        fix += (
            f" Failing that, a file that holds only [] goes on without the old {name.removesuffix('.json')}."
        )
    return StoreFault.of("old-store-damaged", f"{path} is damaged: {reason}.", fix, path, line)


def verify(name: str, source: str) -> Any:
    value = json_files.parse(source)
    json_files.refuse_newer(value, f".sia/{name}")
    shape = {"state.json": State, "rules.json": list[Rule], "skills.json": list[Json]}[name]
    if found := validation.problems(shape, value):
        raise json_files.Unreadable(validation.explain(found))
    return value


def _load(store: Store, name: str) -> Any:
    try:
        return verify(name, json_files.own_content(store.path(name)))
    except json_files.Unreadable as damage:
        raise damaged(name, damage.reason, damage.line) from None


def _on_line(line: str) -> tuple[list[Event], bool]:
    """The whole events on a line, and whether it holds anything else. A torn write glues the next one on."""
    found, decoder, used = [], json.JSONDecoder(), 0
    start = line.find("{")
    for _ in range(_MOST_STARTS_ON_A_LINE):
        if start < 0:
            break
        try:
            value, end = decoder.raw_decode(line, start)
        except (ValueError, RecursionError):
            value, end = None, start + 1
        if value is not None and not validation.problems(Event, value):
            found.append(value)
            used += end - start
        start = line.find("{", end)
    return found, used < len(line.strip())


def _events_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as cause:
        raise damaged("events.jsonl", f"it cannot be read ({cause.strerror})") from None
    # A crash can leave a run of zero bytes among lines that are whole.
    return text.decode(data) or data.decode("utf-8", "replace")


def read_events(store: Store) -> tuple[list[Event], list[Finding]]:
    path, fix = ".sia/events.jsonl", f"Nothing more is needed; the old files are kept in .sia/{BACKUP}."
    place = store.path("events.jsonl")
    if (is_link := os.path.islink(place)) or not os.path.isfile(place):
        message = f"{path} is {'a symbolic link' if is_link else 'missing'}, so there are no past events."
        return [], [warning("events-skipped", message, fix, path)]
    lines = [_on_line(line) for line in _events_text(place).split("\n")]
    torn = [number for number, (_, has_more) in enumerate(lines, 1) if has_more]
    others = f", as is the like on {count(len(torn) - 1, 'later line')}" if len(torn) > 1 else ""
    message = f"Text on this line that is not a whole event is skipped{others}."
    findings = [warning("events-skipped", message, fix, path, number) for number in torn[:1]]
    return [event for events, _ in lines for event in events], findings


def is_present(store: Store) -> bool:
    """Whether the files beside an absent log are an old store, and not the views of a log that was lost."""
    state = text.try_read(store.path("state.json"), json_files.MAX_FILE_BYTES) or ""
    if '"generated":' in state:
        return False
    if projections.were_written(store):
        # Only a checkout of an older commit, or a migration that was cut off, leaves an old state here.
        try:
            verify("state.json", state)
        except json_files.Unreadable:
            return False
    return any(os.path.lexists(store.path(name)) for name in FILES)


def read_state(store: Store) -> State:
    return _load(store, "state.json")  # type: ignore[no-any-return]


def read_skills(store: Store) -> tuple[list[Skill], list[Finding]]:
    """Only sia-package 0.7 has skills. Each is kept with every key that it has."""
    skills, findings = [], []
    defaults = {"version": 1, "paths": ["**"], "hosts": ["claude", "codex"], "updated_at": "", "files": {}}
    for entry in _load(store, "skills.json") if os.path.lexists(store.path("skills.json")) else ():
        skill: Any = {**defaults, **entry}
        if found := validation.problems(Skill, skill):
            message = f"The entry {str(entry.get('name'))[:80]!r} is no whole skill ({validation.explain(found[:1])})."
            fix = f"Write it again with `sia skill write`; the old files are kept in .sia/{BACKUP}."
            findings.append(warning("skill-skipped", message, fix, ".sia/skills.json"))
        else:
            skill["files"] = {path.replace("\\", "/"): held for path, held in skill["files"].items()}
            skills.append(skill)
    return skills, findings


def read_lessons(store: Store) -> Lessons:
    rules = _load(store, "rules.json")
    (events, torn), (skills, partial) = read_events(store), read_skills(store)
    return Lessons(rules, events, skills, [*torn, *partial])


def receipt(store: Store, run_id: str, task: str, step: str) -> Identity | None:
    """Who took a step of a routed task, as its receipt from sia-package 0.7 says."""
    try:
        path = store.path("runs", run_id, "tasks", task, "receipts", f"{task}-{step}.json")
        found = json_files.parse(json_files.own_content(path))
    except json_files.Unreadable:
        return None
    if not isinstance(found, dict):
        return None
    host, agent, run = (str(found.get(key) or "unknown") for key in ("host", "agent_id", "native_run_id"))
    return {"host": host, "agent_id": agent, "native_run_id": run}


def back_up(store: Store) -> str:
    """Copy the old files, never over an earlier backup."""
    name, number = BACKUP, 1
    while os.path.lexists(store.path(name)):
        number += 1
        name = f"{BACKUP}-{number}"
    layout.make_ignored(store.path("local"))
    os.makedirs(store.path(name))
    for file in ("config.json", *FILES):
        if os.path.isfile(store.path(file)):
            shutil.copy2(store.path(file), store.path(name, file), follow_symlinks=False)
    return f".sia/{name}"
