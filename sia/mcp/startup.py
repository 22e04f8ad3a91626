"""Starting `sia mcp`: it keeps stdin and stdout for the protocol, and leaves when the host does."""

import asyncio
import contextlib
import os
import signal
import threading
import time

import psutil

from sia.base import system

_POLL_SECONDS = 0.5


def _starters() -> list[psutil.Process]:
    """The host and any launcher between it and the server. A launcher passes its own stdin on."""
    found = []
    with contextlib.suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            found.append(ancestor)
            if not system.shares_stdin(ancestor.pid):
                break
    return found


def _is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.Error as cause:
        return isinstance(cause, psutil.NoSuchProcess)


def _watch(starters: list[psutil.Process]) -> None:
    while not any(map(_is_gone, starters)):
        time.sleep(_POLL_SECONDS)
    os._exit(0)


def follow_host() -> None:
    threading.Thread(target=_watch, args=(_starters(),), daemon=True).start()


def serve(everything: bool) -> None:
    # The SDK takes over a second to import, and the host may be killed meanwhile.
    follow_host()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from sia.mcp.call_runner import claim_stdio

    source, sink = claim_stdio()
    from sia.mcp import protocol

    async def converse_and_leave() -> None:
        await protocol.converse(source, sink, everything)
        # Nothing is left to save, and the runners end by themselves once their pipes close.
        os._exit(0)

    asyncio.run(converse_and_leave())
