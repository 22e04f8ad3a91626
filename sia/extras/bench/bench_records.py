"""The tasks that were mined and the attempts at them, kept in `.sia/local/bench`."""

import os
from collections.abc import Iterable
from typing import NotRequired

from typing_extensions import TypedDict

from sia.store.records.task_records import Tier, Usage
from sia.store.store import Store

TECHNIQUE = "technique:"
_MINED, _ATTEMPTS = "bench/mined.json", "bench/attempts"


class Task(TypedDict):
    """A commit to do again. With no test named in `to_pass`, the check's exit code is the judge."""

    commit: str
    parent: str
    text: str
    check: str
    to_pass: list[str]
    to_keep: list[str]


class Verdict(TypedDict):
    """What mining made of a commit under one check: a task, or the reason why it is none."""

    # A digest of the check and of how it was run.
    stamp: str
    task: Task | None
    reason: str


class Attempt(TypedDict):
    """`setup` is a digest of the worker, model and check. Only attempts that share it are compared."""

    commit: str
    text: str
    arm: str
    # A digest of what the arm adds to the prompt.
    variant: str
    setup: str
    # A digest of the project's rules at the time. Empty for the bare arm.
    rules: str
    tier: Tier
    model: str
    resolved: bool
    reason: str
    usage: Usage
    seconds: float
    sandboxed: bool
    at: float
    log: str
    # For a rule's other wording: its text.
    wording: str | None
    temperature: NotRequired[float]


def verdicts(store: Store) -> dict[str, Verdict]:
    return store.read_local(_MINED)


def keep_verdicts(store: Store, found: dict[str, Verdict]) -> None:
    store.write_local(_MINED, found)


def key(commit: str, setup: str, variant: str) -> str:
    return f"{commit[:12]}-{setup}-{variant}"


def keep(store: Store, attempt: Attempt) -> None:
    name = key(attempt["commit"], attempt["setup"], attempt["variant"])
    store.write_local(f"{_ATTEMPTS}/{name}.json", attempt)


def attempts(store: Store) -> list[Attempt]:
    """The oldest first. A damaged file is passed over, so its attempt is made again."""
    folder = store.path("local", _ATTEMPTS)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    found: Iterable[Attempt] = (store.read_local(f"{_ATTEMPTS}/{name}") for name in names)  # type: ignore[misc]
    return sorted(filter(None, found), key=lambda each: each["at"])
