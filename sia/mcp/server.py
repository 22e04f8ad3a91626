"""`sia mcp`."""

import asyncio
import os
import signal

from sia.mcp import lifetime, stdio


def serve(everything: bool) -> None:
    # The SDK takes over a second to import, and the host may be killed meanwhile.
    lifetime.follow_host()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    source, sink = stdio.claim()
    from sia.mcp import protocol

    async def converse_and_leave() -> None:
        await protocol.converse(source, sink, everything)
        # Nothing is left to save, and the runners end by themselves once their pipes close.
        os._exit(0)

    asyncio.run(converse_and_leave())
