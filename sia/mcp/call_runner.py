"""The process in which commands run: one call a line on stdin, one answer a line on stdout.

It lives only while its stdin is open. So cancelling a call and the server's death, even by SIGKILL, end it in
the same way, and a check's process tree goes with it.
"""

import contextlib
import json
import os
import queue
import re
import signal
import threading
import time
import traceback
from collections.abc import Sequence
from typing import Any, BinaryIO

from sia.base import files
from sia.base.errors import SiaError
from sia.base.findings import describe
from sia.commands.common.tool_listing import WRAPPER
from sia.search.packets import compact, is_packet


def claim_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of the two. From then on a stray print, or a child process, gets stderr and no input."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return source, sink


Answer = dict[str, Any]

_MOST_FINDINGS = 25
# A file name that is not UTF-8 decodes to these, and the SDK cannot send them.
_SURROGATES = re.compile("[\ud800-\udfff]")


def _sendable(text: str) -> str:
    return _SURROGATES.sub("\ufffd", text)


def _content(text: str, notes: Sequence[str]) -> list[dict[str, str]]:
    """Notes get a block of their own, so that the first one always parses."""
    return [
        {"type": "text", "text": _sendable(each)} for each in [text, *(["\n".join(notes)] if notes else [])]
    ]


def success(result: Any, notes: Sequence[str]) -> Answer:
    if isinstance(result, str):
        return {"content": _content(result, notes), "isError": False}
    data = json.loads(_sendable(json.dumps(result, ensure_ascii=False)))
    text = compact(data).decode() if is_packet(data) else files.pretty(data)
    structured = data if isinstance(data, dict) else {WRAPPER: data}
    return {"content": _content(text, notes), "structuredContent": structured, "isError": False}


def failure(cause: Exception, notes: Sequence[str] = ()) -> Answer:
    return {"content": _content("\n".join(_explained(cause)), notes), "isError": True}


def _explained(cause: Exception) -> list[str]:
    if isinstance(cause, OSError):
        place = f"{cause.filename}: " if cause.filename else ""
        return [
            f"{place}{cause.strerror or cause}.",
            "Fix: Check the path, its permissions and the free space, then try again.",
        ]
    if not isinstance(cause, SiaError):
        return [
            f"Internal error: {cause!r}.",
            "Fix: Run `sia doctor`. If it finds nothing, report this with the server's stderr.",
        ]
    lines = [each for each in (cause.summary, cause.detail) if each]
    shown = cause.findings[:_MOST_FINDINGS]
    for at, finding in enumerate(shown, 1):
        lines.append(describe(finding))
        if at == len(shown) or shown[at]["fix"] != finding["fix"]:
            lines.append(f"Fix: {finding['fix']}")
    if rest := len(cause.findings) - len(shown):
        lines.append(f"And {rest} more.")
    return lines


_CLEAN_UP_SECONDS = 8


def _listen(source: BinaryIO, calls: queue.SimpleQueue[bytes]) -> None:
    for line in source:
        calls.put(line)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEAN_UP_SECONDS)
    os._exit(1)


def main() -> None:
    source, sink = claim_stdio()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, calls), daemon=True).start()

    # Imported after the listener starts, so that a call cancelled meanwhile never begins.
    from sia.commands.common.registry import commands
    from sia.project.caller import Context

    declared = commands()

    def answer(name: str, root: str, arguments: dict[str, Any]) -> Answer:
        notes: list[str] = []
        try:
            with contextlib.chdir(root):
                result = declared[name].invoke(Context(tell=notes.append), **arguments)
            return success(result, notes)
        except Exception as cause:
            if not isinstance(cause, SiaError | OSError):
                traceback.print_exc()
            return failure(cause, notes)

    with contextlib.suppress(BrokenPipeError):
        while True:
            sink.write(json.dumps(answer(*json.loads(calls.get()))).encode() + b"\n")
            sink.flush()
