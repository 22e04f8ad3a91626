"""A result or a failure, as the answer to tools/call."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sia.base import files
from sia.base.errors import SiaError
from sia.base.findings import describe
from sia.mcp.listing import WRAPPER
from sia.retrieval.packets import compact, is_packet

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
