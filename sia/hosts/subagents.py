"""An attempt as a host's own subagent: how to start it, and what the host recorded of it."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from typing_extensions import TypedDict

from sia.base.json_types import Json
from sia.dispatch import planning, prompts, sightings
from sia.dispatch.receipts import Receipt
from sia.dispatch.schedule import Attempt, Schedule
from sia.dispatch.usage import Reported
from sia.hosts.hook_events import mapping_of, text_of
from sia.store.store import Store

_CLAUDE_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Spawn(TypedDict):
    """The arguments for the host's tool that starts a subagent."""

    operation_id: str
    name: str
    agent: str
    model: str
    prompt: str


def model_argument(host: str, attempt: Attempt) -> str:
    """Claude Code starts a subagent on an alias, and takes no id."""
    wanted = attempt["requested_model_id"]
    return (planning.model_family(wanted) or wanted) if host.strip().lower().startswith("claude") else wanted


def _within_limits(schedule: Schedule) -> Iterator[Attempt]:
    limits = schedule.plan["concurrency"]
    taken: Counter[str] = Counter()
    for attempt in schedule.startable:
        if taken.total() < limits["global"] and taken[attempt["tier"]] < limits[attempt["tier"]]:
            taken[attempt["tier"]] += 1
            yield attempt


def spawns(store: Store, schedule: Schedule) -> Iterator[Spawn]:
    for attempt in _within_limits(schedule):
        name = sightings.ticket(schedule.plan["plan_id"], attempt)
        yield {
            "operation_id": attempt["operation_id"],
            "name": name,
            "agent": f"sia-{attempt['role']}",
            "model": model_argument(schedule.plan["host"], attempt),
            "prompt": f"{sightings.LABEL}{name}\n\n{prompts.prompt_for(store, schedule.board, attempt)}",
        }


def _entries(transcript: str) -> Iterator[Any]:
    if not os.path.isfile(transcript) or not os.access(transcript, os.R_OK):
        return
    with open(transcript, "rb") as file:
        for line in (each for each in file if b'usage"' in each):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def _count(used: Json, *keys: str) -> int:
    return sum(each for each in map(used.get, keys) if type(each) is int and 0 <= each < 10**12)


def _tokens(transcript: str) -> tuple[int, int]:
    """Claude Code repeats a request's usage for each block of its answer. Codex keeps a running total."""
    requests: dict[str, tuple[int, int]] = {}
    for entry in _entries(transcript):
        message = mapping_of(entry, "message")
        if used := mapping_of(message, "usage"):
            requests[text_of(message, "id")] = _count(used, *_CLAUDE_INPUT), _count(used, "output_tokens")
        elif used := mapping_of(mapping_of(mapping_of(entry, "payload"), "info"), "total_token_usage"):
            requests["total"] = _count(used, "input_tokens"), _count(used, "output_tokens")
    return sum(each[0] for each in requests.values()), sum(each[1] for each in requests.values())


def sighted(store: Store, schedule: Schedule, given: Any) -> "sightings.Sighting | None":
    """The subagent that a receipt, not yet validated, speaks of. Codex tells a parent only the name."""
    if (attempt := schedule.attempts.get(text_of(given, "operation_id"))) is None:
        return None
    name = sightings.ticket(schedule.plan["plan_id"], attempt)
    seen, agent = sightings.find(store, name), text_of(given, "agent_id").strip()
    return seen if seen and (agent in ("", seen["agent"]) or sightings.ticket_in(agent) == name) else None


def as_seen(receipt: Receipt, seen: "sightings.Sighting") -> Receipt:
    """Hosts tell a parent less than its subagent used, so a smaller count gives way, and its cost with it."""
    tokens_in, tokens_out = _tokens(seen["transcript"])
    used: Reported = receipt.get("telemetry") or {}
    counts = [each for each in (used.get("input_tokens"), used.get("output_tokens")) if each is not None]
    if tokens_in + tokens_out > sum(counts):
        kept: Reported = {"temperature": used.get("temperature")} if counts else used
        source = f"{seen['host']} transcript"
        used = {"source": source, **kept, "input_tokens": tokens_in, "output_tokens": tokens_out}
    return {
        **receipt,
        "actual_model_id": seen["model"] or receipt.get("actual_model_id"),
        "host": receipt.get("host") or seen["host"],
        "telemetry": used,
    }
