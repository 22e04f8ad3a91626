"""Giving each call a runner process to itself. A thread could be neither cancelled nor given its own folder."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE, Process
from typing import Any

from sia.base import actor
from sia.mcp.call_runner import Answer

_MOST_AT_ONCE = 8
_LONGEST_ANSWER = 1 << 30
# The server's own import path, so that a project's `json.py` or `sia/` is never imported by mistake.
_START = "import sys; sys.path[:] = sys.argv[1:]; from sia.mcp.call_runner import main; main()"


async def _start() -> Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-X", "utf8", "-P", "-c", _START, *map(os.path.abspath, sys.path)),
        stdin=PIPE,
        stdout=PIPE,
        # Hosts do not all mark their servers as they mark their shells.
        env=os.environ if actor.agent() else {**os.environ, "AI_AGENT": "sia-mcp"},
        cwd=os.path.abspath(os.sep),
        limit=_LONGEST_ANSWER,
        start_new_session=True,
    )


class Pool:
    """One runner is kept between calls, which spares the next one the imports."""

    def __init__(self) -> None:
        self._idle: Process | None = None
        self._room = asyncio.Semaphore(_MOST_AT_ONCE)

    async def call(self, name: str, root: str, arguments: dict[str, Any]) -> Answer:
        async with self._room:
            runner, self._idle = self._idle, None
            if runner is None or runner.returncode is not None:
                runner = await _start()
            assert runner.stdin and runner.stdout
            try:
                runner.stdin.write(json.dumps([name, root, arguments]).encode() + b"\n")
                line = await runner.stdout.readline()
                if not line.endswith(b"\n"):
                    raise RuntimeError(f"the process running `sia {name}` ended ({await runner.wait()})")
                self._idle = self._idle or runner
                answer: Answer = json.loads(line)
                return answer
            finally:
                if runner is not self._idle:
                    runner.stdin.close()
