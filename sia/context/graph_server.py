"""An outside code-graph server that the user has approved: checking it, and quoting its answer."""

import json
import os
import sys
import tempfile
from typing import Any

from typing_extensions import TypedDict

from sia.base import process
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.redaction import redact
from sia.base.text import shorten, try_read
from sia.notes import screening
from sia.notes.note_types import PacketNote
from sia.store import network
from sia.store.store import Store

_CLIENT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "graph_server_client.py")
_MOST_OUTPUT = 1_000_000
_MOST_TASK = 2_000


class Server(TypedDict):
    """An MCP server on stdio. `tool` is called with the task as its `argument`, and has `timeout` seconds in all."""

    command: list[str]
    tool: str
    argument: str
    timeout: float


def _failed(server: Server, why: str, fix: str | None = None) -> Refusal:
    """`why` may be the server's own words, and an agent reads it."""
    why = shorten(redact(why), 300).rstrip(".")
    said = "its error was withheld by screening" if screening.planted(why) else screening.visible(why)
    fix = fix or "Check its command, connect it with a longer --timeout, or run `sia workspace disconnect`."
    return Refusal.of("server-failed", f"The outside server's {server['tool']} was not used: {said}.", fix)


def _ask(store: Store, server: Server, task: str | None) -> dict[str, Any]:
    """With no task, it is asked for its tools."""
    network.require(store.config, "ask an outside server")
    with tempfile.TemporaryDirectory(prefix="sia-server-") as scratch:
        job, out, errors = (os.path.join(scratch, name) for name in ("job", "out", "errors"))
        with open(job, "w", encoding="utf-8") as file:
            json.dump({**server, "task": task}, file)
        done = process.run(
            [sys.executable, "-P", _CLIENT, job],
            store.root,
            timeout=server["timeout"],
            output_path=out,
            error_path=errors,
            max_output_bytes=_MOST_OUTPUT,
        )
        printed, last_words = try_read(out) or "", (try_read(errors) or "").strip().rpartition("\n")[2]
    if done.timed_out:
        raise _failed(server, f"it gave no answer in {server['timeout']:g} seconds")
    try:
        answer: dict[str, Any] = json.loads(printed.partition("\n")[0])
    except ValueError:
        answer = {"failure": "it gave no answer that can be read"}
    if "failure" in answer:
        raise _failed(server, answer["failure"] + (f" ({last_words})" if last_words else ""))
    return answer


def require_usable(store: Store, server: Server) -> None:
    tools = _ask(store, server, None)["tools"]
    if (tool := tools.get(server["tool"])) is None:
        raise _failed(server, f"its tools are {some(list(tools), 12) or 'none'}", "Name one with --tool.")
    if server["argument"] not in tool["takes"]:
        why = f"it takes {some(tool['takes'], 12) or 'nothing'}, and not {server['argument']}"
        raise _failed(server, why, "Name the one that takes the task with --argument.")
    if others := [str(name) for name in tool["needs"] if name != server["argument"]]:
        raise _failed(server, f"it also needs {some(others)}", "Choose a tool that needs only the task.")


def cite(store: Store, server: Server, task: str, most_bytes: int) -> PacketNote | None:
    """Its answer in the form of any other outside content. None when it has nothing to say."""
    said = redact(_ask(store, server, shorten(redact(task), _MOST_TASK))["text"])
    quoted = shorten(said, most_bytes)
    if screening.planted(said) or screening.planted(quoted):
        why = "its answer seems to hold planted instructions"
        raise _failed(server, why, "Look at what the server has indexed, or run `sia workspace disconnect`.")
    if not quoted:
        return None
    return {
        "id": f"server:{server['tool']}",
        "kind": "research",
        "trust": "outside",
        "freshness": "fresh",
        "quoted_data": quoted,
    }
