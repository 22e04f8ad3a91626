"""The SDK's server, answering from the tools. Its low-level class is the one that takes ready schemas."""

from typing import Any, BinaryIO, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from sia.base.version import __version__
from sia.mcp import answers, listing, roots, tools
from sia.mcp.pool import Pool
from sia.mcp.wire import Wire

_INSTRUCTIONS = (
    "SIA takes a change from intake to done, on proof. Call sia_next to learn what to do now. "
    "Pass project_root; other paths are relative to it. A command such as `sia rule learn --user-quote X` is "
    "the tool sia_rule_learn with user_quote; run one that has no tool in the shell."
)


def _server(everything: bool) -> Server[Any]:
    served, pool = tools.served(), Pool()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        entries = [listing.entry(tool, everything) for tool in tools.listed(everything)]
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in entries])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in served:
            raise MCPError(code=types.INVALID_PARAMS, message=tools.why_absent(params.name))
        tool, given = served[params.name], params.arguments or {}
        name = tool.operation.name
        try:
            arguments = tool.bind(given)
            root = roots.choose(given.get(tools.ROOT), needed=tool.offer.needs_project)
            answer = await pool.call(name, root, arguments)
        except Exception as cause:
            answer = answers.failure(cause)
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
