"""The lines between the host and the SDK's transport.

Left alone, the SDK ignores a line that is not a message, abandons calls when stdin closes, and refuses
`initialize` after a `server/discover`.
"""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import AsyncIterator
from typing import Any, BinaryIO

from mcp.types import INVALID_REQUEST, PARSE_ERROR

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
