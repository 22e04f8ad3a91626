"""Shapes of dispatched tasks, as scripts read them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict


class Agent(TypedDict):
    task: str
    host: str
    agent_id: str
    native_run_id: str


class Dispatch(Agent):
    dispatched_at: str


class ReviewDispatch(Agent):
    reviewed_at: str


class Task(TypedDict):
    """A piece of the plan that owns files and is reviewed by an agent other than its implementer."""

    id: str
    files: list[str]
    status: Literal["prepared", "dispatched", "reviewed", "skipped"]
    prepared_at: str
    directory: str
    dispatch: NotRequired[Dispatch]
    reviewed_at: NotRequired[str]
    review_dispatch: NotRequired[ReviewDispatch]


class Integration(TypedDict):
    """The record that the reviewed tasks work together."""

    path: str
    recorded_at: str
    covered_tasks: list[str]
    evidence_sha256: str
