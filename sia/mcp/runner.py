"""The process in which operations run: one call a line on stdin, one answer a line on stdout.

It lives only while its stdin is open. So cancelling a call and the server's death, even by SIGKILL, end it in
the same way, and a check's process tree goes with it.
"""

import contextlib
import json
import os
import queue
import signal
import threading
import time
import traceback
from typing import Any, BinaryIO

from sia.base.errors import SiaError
from sia.mcp import stdio

_CLEAN_UP_SECONDS = 8


def _listen(source: BinaryIO, calls: queue.SimpleQueue[bytes]) -> None:
    for line in source:
        calls.put(line)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEAN_UP_SECONDS)
    os._exit(1)


def main() -> None:
    source, sink = stdio.claim()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, calls), daemon=True).start()

    # Imported after the listener starts, so that a call cancelled meanwhile never begins.
    from sia.commands.registry import commands
    from sia.mcp import answers
    from sia.project.context import Context

    declared = commands()

    def answer(name: str, root: str, arguments: dict[str, Any]) -> answers.Answer:
        notes: list[str] = []
        try:
            with contextlib.chdir(root):
                result = declared[name].invoke(Context(tell=notes.append), **arguments)
            return answers.success(result, notes)
        except Exception as cause:
            if not isinstance(cause, SiaError | OSError):
                traceback.print_exc()
            return answers.failure(cause, notes)

    with contextlib.suppress(BrokenPipeError):
        while True:
            sink.write(json.dumps(answer(*json.loads(calls.get()))).encode() + b"\n")
            sink.flush()
