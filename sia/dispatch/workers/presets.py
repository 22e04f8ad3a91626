"""The command that makes each host's CLI a worker, and how to read what it prints."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sia.base.json_types import Json
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import shorten

_FAILURE_CHARACTERS = 500
_MOST_TOKENS, _MOST_DOLLARS = 10**12, 10**9
_INDENTED_OBJECT = lazy_pattern(r"^\{\r?$", re.MULTILINE)


class Answer(NamedTuple):
    """What a worker's output says. `usage` may have input_tokens, output_tokens, cost_usd and source."""

    report: str
    usage: Mapping[str, object] = {}
    model_id: str | None = None
    run_id: str | None = None
    failure: str = ""


class Preset(NamedTuple):
    argv: Sequence[str]
    env_allow: Sequence[str]


_NETWORK = (
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "DO_NOT_TRACK"),
)
# The shell commands that are allowed are the ones that the prompts ask for.
PRESETS: dict[str, Preset] = {
    "claude": Preset(
        (
            *("claude", "-p", "{prompt}", "--model", "{model_id}", "--output-format", "json"),
            *("--permission-mode", "acceptEdits", "--allowedTools"),
            "Bash(sia preflight *),Bash(sia run *),Bash(sia check *)",
        ),
        (
            *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"),
            *("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
            *("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", *_NETWORK),
        ),
    ),
    "codex": Preset(
        ("codex", "exec", "--json", "--model", "{model_id}", "--sandbox", "workspace-write", "{prompt}"),
        ("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_HOME", *_NETWORK),
    ),
    "gemini": Preset(
        (
            *("gemini", "-p", "{prompt}", "--model", "{model_id}", "--output-format", "json"),
            # In a folder that is not trusted, such as a new worktree, Gemini does not run headless.
            *("--skip-trust", "--approval-mode", "auto_edit", "--allowed-tools"),
            "run_shell_command(sia preflight),run_shell_command(sia run),run_shell_command(sia check)",
        ),
        (
            *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_HOME"),
            *("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
            *("GOOGLE_APPLICATION_CREDENTIALS", "GEMINI_TELEMETRY_ENABLED", *_NETWORK),
        ),
    ),
}


def _objects(stdout: str) -> Iterator[Json]:
    """Those on a line of their own, alone or in a list, and an indented one. Other text is passed over."""
    pieces = [line for line in stdout.split("\n") if line.startswith(("{", "["))]
    if indented := _INDENTED_OBJECT.search(stdout):
        pieces.append(stdout[indented.start() :])
    decoder = json.JSONDecoder()
    for piece in pieces:
        try:
            value = decoder.raw_decode(piece)[0]
        except (ValueError, RecursionError):
            continue
        yield from map(_mapping, value if isinstance(value, list) else [value])


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """JSON can spell half of a surrogate pair, which could not be written to a file."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _is_amount(value: Any, kinds: tuple[type, ...], most: int) -> bool:
    return type(value) in kinds and 0 <= value <= most


def _tokens(counts: Sequence[object], inputs: Sequence[str], outputs: Sequence[str]) -> Json:
    """Counts that are absent or unsound give nothing, so that the estimate is charged and not zero."""
    sums: Json = {}
    for name, keys in (("input_tokens", inputs), ("output_tokens", outputs)):
        found = [each[key] for each in map(_mapping, counts) for key in keys if key in each]
        if not found or not all(_is_amount(each, (int,), _MOST_TOKENS) for each in found):
            return {}
        sums[name] = sum(found)
    return sums


def _last(objects: Sequence[Json], *kinds: str) -> Json:
    return next((each for each in reversed(objects) if each.get("type") in kinds), {})


def _claude(objects: Sequence[Json]) -> Answer | None:
    if not (result := _last(objects, "result")):
        return None
    # `usage` is the main agent's alone; `modelUsage` has the subagents too. Cached input is counted apart.
    models, own = _mapping(result.get("modelUsage")), _mapping(result.get("usage"))
    inputs = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    usage = _tokens([*models.values()], inputs, ("outputTokens",))
    usage = usage or _tokens(
        [own], ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"), ("output_tokens",)
    )
    if _is_amount(result.get("total_cost_usd"), (int, float), _MOST_DOLLARS):
        usage["cost_usd"] = round(result["total_cost_usd"], 8)
    main = [
        name
        for name, each in models.items()
        if len(models) == 1 or _mapping(each).get("outputTokens") == own.get("output_tokens")
    ]
    report, failure = _text(result.get("result")), ""
    if result.get("is_error") or result.get("subtype") != "success":
        report, failure = "", report or _text(result.get("subtype")) or "no reason given"
    model = _text(main[0]) if len(main) == 1 else None
    return Answer(report, usage, model, _text(result.get("session_id")), failure)


def _codex(objects: Sequence[Json]) -> Answer | None:
    # An `error` event that the turn outlives is a retry.
    if not (end := _last(objects, "turn.completed", "turn.failed") or _last(objects, "error")):
        return None
    thread = _text(_last(objects, "thread.started").get("thread_id"))
    if end["type"] != "turn.completed":
        reason = _text(_mapping(end.get("error", end)).get("message"))
        return Answer("", run_id=thread, failure=reason or "no reason given")
    items = [_mapping(each.get("item")) for each in objects if each.get("type") == "item.completed"]
    # These are the thread's totals, with cached input and reasoning already in them.
    usage = _tokens([end.get("usage")], ("input_tokens",), ("output_tokens",))
    return Answer(_text(_last(items, "agent_message").get("text")), usage, run_id=thread)


def _gemini(objects: Sequence[Json]) -> Answer | None:
    results = [each for each in objects if "session_id" in each and ("response" in each or "error" in each)]
    if not results:
        return None
    result = results[-1]
    listed = _mapping(_mapping(result.get("stats")).get("models"))
    models = {name: _mapping(each) for name, each in listed.items()}
    # `prompt` has the cached input in it, and `candidates` leaves the thinking out.
    counts = [each.get("tokens") for each in models.values()]
    usage = _tokens(counts, ("prompt", "tool"), ("candidates", "thoughts"))
    # Models are listed in order of first use, so after a fallback the last one gave the answer.
    main = [name for name, each in models.items() if "main" in _mapping(each.get("roles"))]
    failure = ""
    if error := result.get("error"):
        failure = _text(_mapping(error).get("message")) or "no reason given"
    model = _text(main[-1]) if main else None
    return Answer(_text(result.get("response")), usage, model, _text(result["session_id"]), failure)


_READERS: dict[str, Callable[[Sequence[Json]], Answer | None]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
}


def read(preset: str, stdout: str) -> Answer:
    """Output with no result is a failure. No output gives no reason, since the host's is then on stderr."""
    if preset not in _READERS or not stdout.strip():
        return Answer(stdout.strip())
    said = _READERS[preset](list(_objects(stdout)))
    if said is None:
        return Answer("", failure=f"{preset} printed no result, or its output was cut off")
    reason = shorten(" ".join(said.failure.split()), _FAILURE_CHARACTERS)
    return Answer(
        said.report,
        {**said.usage, "source": preset} if said.usage else {},
        said.model_id or None,
        said.run_id or None,
        f"{preset} failed: {reason}" if said.failure else "",
    )
