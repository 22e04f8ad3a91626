"""A script that puts one question to an MCP server and prints the answer as JSON.

It is a process of its own so that a server which hangs or floods takes nothing of SIA with it. `graph_server`
starts it under a keeper, which enforces the timeout and ends the server's tree.
"""

import json
import logging
import os
import sys
import threading
import time
from typing import Any, NoReturn

import anyio
import psutil
from mcp import Client, StdioServerParameters

_MOST_CHARACTERS = 20_000
_MOST_MEMORY = 300_000_000


def _leave(**answer: object) -> NoReturn:
    """At once, since the SDK would wait seconds for a server that is slow to stop."""
    os.write(1, json.dumps(answer).encode() + b"\n")
    os._exit(0)


def _watch_memory() -> None:
    """The SDK keeps a line until it ends, however long it grows."""
    while psutil.Process().memory_info().rss < _MOST_MEMORY:
        time.sleep(0.02)
    _leave(failure="it sent too much")


async def _tools(client: Client) -> dict[str, Any]:
    found, cursor = {}, None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            schema = tool.input_schema
            found[tool.name] = {"takes": [*schema.get("properties", ())], "needs": schema.get("required", [])}
        if not (cursor := page.next_cursor):
            return found


async def _ask(job: dict[str, Any]) -> None:
    # Where orphans cannot be adopted, the keeper knows its tree by this mark.
    marks = {name: value for name, value in os.environ.items() if name.startswith("SIA_PROCESS_")}
    program, *arguments = job["command"]
    async with Client(StdioServerParameters(command=program, args=arguments, env=marks)) as client:
        if job["task"] is None:
            _leave(tools=await _tools(client))
        result = await client.call_tool(job["tool"], {job["argument"]: job["task"]})
        said = "\n".join(each.text for each in result.content if each.type == "text")
        if not said and result.structured_content:
            said = json.dumps(result.structured_content, ensure_ascii=False)
        _leave(**{"failure" if result.is_error else "text": said[:_MOST_CHARACTERS]})


def _main() -> None:
    logging.disable()
    threading.Thread(target=_watch_memory, daemon=True).start()
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    try:
        anyio.run(_ask, job)
    except Exception as failure:
        cause: BaseException = failure
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        _leave(failure=str(cause)[:_MOST_CHARACTERS] or type(cause).__name__)


if __name__ == "__main__":
    _main()
