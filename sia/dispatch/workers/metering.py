"""What a worker has used so far. The hosts print that only at the end, but their transcripts have it as they go."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sia.base import validation
from sia.dispatch import usage
from sia.dispatch.workers import jobs
from sia.dispatch.workers.jobs import Job
from sia.store.records.task_records import Model, Usage, Worker

USAGE_LINE = "SIA_USAGE_JSON:"
_KEYS = ("input_tokens", "output_tokens", "cost_usd")
_HEAD_BYTES = 1_000_000
_SESSION = re.compile(rb'"session_?[iI]d": ?"([\w-]{8,})"')
# Claude Code gives its cost at the end, where input from the cache costs this share of the price.
_CACHED_SHARE = 0.1


class Request(NamedTuple):
    """A later one with the same key takes the place of an earlier."""

    key: str
    tokens_in: int
    tokens_out: int
    cached: int = 0


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _sum(counts: Any, *keys: str) -> int:
    return sum(each for key in keys if type(each := _at(counts, key)) is int and 0 <= each < 10**12)


def _claude(entry: Any) -> Request:
    used = _at(entry, "message", "usage")
    cached = _sum(used, "cache_read_input_tokens")
    tokens_in = cached + _sum(used, "input_tokens", "cache_creation_input_tokens")
    return Request(str(_at(entry, "message", "id")), tokens_in, _sum(used, "output_tokens"), cached)


def _codex(entry: Any) -> Request:
    used = _at(entry, "payload", "info", "total_token_usage")
    return Request("total", _sum(used, "input_tokens"), _sum(used, "output_tokens"))


def _gemini(entry: Any) -> Request:
    used = _at(entry, "tokens")
    return Request(str(_at(entry, "id")), _sum(used, "input", "tool"), _sum(used, "output", "thoughts"))


class Host(NamedTuple):
    """Its transcripts lie under the folder in `variable`, or else under `home`."""

    variable: str
    home: str
    patterns: tuple[str, ...]
    read: Callable[[Any], Request]


_HOSTS = {
    "claude": Host(
        "CLAUDE_CONFIG_DIR", "~/.claude", ("projects/*/*.jsonl", "projects/*/*/subagents/*.jsonl"), _claude
    ),
    "codex": Host("CODEX_HOME", "~/.codex", ("sessions/*/*/*/*.jsonl",), _codex),
    "gemini": Host(
        "GEMINI_CLI_HOME", "~", (".gemini/tmp/*/chats/*.jsonl", ".gemini/tmp/*/chats/*/*.jsonl"), _gemini
    ),
}


def _parsed(source: bytes) -> Any:
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None


def _read(path: str, start: int = 0, most: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(most)
    except OSError:
        return b""


def _written(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0.0


class Meter:
    """Each look reads only what is new."""

    def __init__(self, job: Job, worker: Worker, model: Model) -> None:
        self._job, self._worker, self._model = job, worker, model
        self._read_to: dict[str, int] = {}
        self._requests: dict[tuple[str, str], Request] = {}
        self._told: usage.Reported = {}
        self._own: set[str] = set()
        self._session = b""

    def _new_lines(self, path: str) -> list[bytes]:
        """Whole ones only."""
        data = _read(path, self._read_to.setdefault(path, 0))
        data = data[: data.rfind(b"\n") + 1]
        self._read_to[path] += len(data)
        return data.splitlines()

    def _recent(self, host: Host) -> Iterator[str]:
        given = os.environ.get(host.variable) if host.variable in self._worker["env_allow"] else None
        home, began = given or os.path.expanduser(host.home), self._job["keeper_began"]
        for pattern in host.patterns:
            found = glob.glob(os.path.join(glob.escape(home), pattern))
            yield from (path for path in found if path not in self._own and _written(path) >= began - 1)

    def _find_transcripts(self, host: Host) -> None:
        """The worker's own has the mark from its prompt. Those of its subagents name its session."""
        heads = {path: _read(path, 0, _HEAD_BYTES) for path in self._recent(host)}
        for path, head in heads.items():
            if (
                not self._session
                and jobs.mark(self._job).encode() in head
                and (named := _SESSION.search(head))
            ):
                self._session = named[1]
                self._own.add(path)
        for path, head in heads.items() if self._session else ():
            named = _SESSION.search(head)
            if (named and named[1] == self._session) or self._session.decode() in path:
                self._own.add(path)

    def _of_host(self, name: str, host: Host) -> usage.Reported:
        self._find_transcripts(host)
        for path in self._own:
            for line in self._new_lines(path):
                if b"token" in line and (request := host.read(_parsed(line))).tokens_in:
                    self._requests[path, request.key] = request
        if not self._requests:
            return {}
        return {
            "input_tokens": sum(each.tokens_in for each in self._requests.values()),
            "output_tokens": sum(each.tokens_out for each in self._requests.values()),
            "source": f"{name} transcript",
        }

    def _of_output(self) -> usage.Reported:
        lead = USAGE_LINE.encode()
        for line in self._new_lines(os.path.join(self._job["folder"], jobs.STDOUT)):
            told = _parsed(line[len(lead) :]) if line.startswith(lead) else None
            known: Any = {key: value for key in _KEYS if (value := _at(told, key)) is not None}
            if known and not validation.problems(usage.Reported, known):
                self._told = known
                self._told["source"] = "worker"
        return self._told

    def reported(self) -> usage.Reported:
        """Empty while nothing is known."""
        name = self._worker.get("preset", "")
        return self._of_host(name, _HOSTS[name]) if name in _HOSTS else self._of_output()

    def used(self, estimated_tokens: int = 0) -> Usage:
        """A worker that has told nothing is taken to have used `estimated_tokens`."""
        found = usage.labelled(self.reported(), self._model, estimated_tokens)
        saved = sum(each.cached for each in self._requests.values()) * (1 - _CACHED_SHARE)
        return {**found, "cost_usd": usage.dollars(found["cost_usd"] - usage.price(self._model, saved, 0))}

    def at_least(self, told: Any) -> Any:
        """What the worker told at its end, unless more was seen: a host that fails or has subagents tells less."""
        seen, keys = self.reported(), ("input_tokens", "output_tokens")
        return seen if _sum(seen, *keys) > _sum(told, *keys) and "cost_usd" not in told else told
