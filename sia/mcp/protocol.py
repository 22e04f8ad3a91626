"""The SDK's server, answering from the tools. Its low-level class is the one that takes ready schemas."""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_REQUEST, PARSE_ERROR

from sia.base.version import __version__
from sia.commands.common import tool_listing
from sia.mcp import call_runner, project_root
from sia.mcp.runner_pool import Pool

_LAST_ANSWERS_SECONDS = 3


class Wire:
    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self.ended = False
        self._sink = sink
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._unanswered: set[str] = set()
        threading.Thread(target=self._read, args=(source, asyncio.get_running_loop()), daemon=True).start()

    def _read(self, source: BinaryIO, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(OSError):
            for line in source:
                loop.call_soon_threadsafe(self._lines.put_nowait, line)
        loop.call_soon_threadsafe(self._lines.put_nowait, b"")

    async def connection(self) -> AsyncIterator[str]:
        """The lines of one connection. An opening probe gets its own, which leaves the host's choice open."""
        opened = False
        while line := await self._lines.get():
            text = line.decode("utf-8-sig", "replace")
            if not text.strip() or (message := await self._message(text)) is None:
                continue
            method, params = message.get("method"), message.get("params")
            is_request = "method" in message and type(message.get("id")) in (int, str)
            if is_request:
                self._unanswered.add(repr(message["id"]))
            elif method == "notifications/cancelled" and isinstance(params, dict):
                self._unanswered.discard(repr(params.get("requestId")))
            yield text
            if is_request and not opened and method == "server/discover":
                break
            opened = opened or is_request
        self.ended = not line
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ANSWERS_SECONDS):
                while self._unanswered:
                    await asyncio.sleep(0.01)

    async def _message(self, text: str) -> dict[str, Any] | None:
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            await self._reject(PARSE_ERROR, "The line is not JSON.")
            return None
        if not isinstance(message, dict) or message.keys().isdisjoint(("method", "result", "error")):
            await self._reject(INVALID_REQUEST, "A line must hold one JSON-RPC message.")
            return None
        return message

    async def _reject(self, code: int, reason: str) -> None:
        await self.write(
            json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": reason}}) + "\n"
        )

    async def write(self, text: str) -> None:
        try:
            self._sink.write(text.encode())
            self._sink.flush()
        except OSError:
            os._exit(0)
        self._unanswered.discard(repr(json.loads(text).get("id")))

    async def flush(self) -> None:
        """The SDK asks for this, and `write` has done it."""


_INSTRUCTIONS = (
    "SIA takes a change from intake to done, on proof. Call sia_next to learn what to do now. "
    "Pass project_root; other paths are relative to it. A command such as `sia rule learn --user-quote X` is "
    "the tool sia_rule_learn with user_quote; run one that has no tool in the shell."
)


def _server(everything: bool) -> Server[Any]:
    served, pool = tool_listing.served(), Pool()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        entries = [tool_listing.entry(tool, everything) for tool in tool_listing.listed(everything)]
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in entries])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in served:
            raise MCPError(code=types.INVALID_PARAMS, message=tool_listing.why_absent(params.name))
        tool, given = served[params.name], params.arguments or {}
        name = tool.declared.name
        try:
            arguments = tool.bind(given)
            root = project_root.choose_root(given.get(tool_listing.ROOT), needed=tool.offer.needs_project)
            answer = await pool.call(name, root, arguments)
        except Exception as cause:
            answer = call_runner.failure(cause)
        return types.CallToolResult.model_validate(answer)

    return Server(
        "sia",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def converse(source: BinaryIO, sink: BinaryIO, everything: bool) -> None:
    server, wire = _server(everything), Wire(source, sink)
    while not wire.ended:
        # The transport only iterates over the first and writes to the second.
        async with stdio_server(cast(Any, wire.connection()), cast(Any, wire)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
