"""Printing: JSON for a pipe, words for a terminal, and always UTF-8."""

from __future__ import annotations

import sys

from sia.base import files
from sia.base.errors import Refusal
from sia.base.text import MAX_TEXT_BYTES, decode, plain
from sia.project.context import Context, Meter
from sia.retrieval.packets import compact, is_packet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO


def _write(stream: TextIO | None, data: bytes) -> None:
    if stream is not None:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()


def say(text: str) -> None:
    _write(sys.stdout, text.removesuffix("\n").encode("utf-8", "backslashreplace") + b"\n")


def tell(text: str) -> None:
    _write(sys.stderr, plain(text).encode("utf-8", "backslashreplace") + b"\n")


def is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def _meter() -> Meter:
    if sys.stderr is None or not sys.stderr.isatty():
        return Meter()
    from sia.cli.meter import Bar

    return Bar()


def context(root: str | None) -> Context:
    return Context(root, tell=tell, meter=_meter)


def given(argument: str) -> str:
    """An argument's text, which for `-` is on stdin."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_TEXT_BYTES:
        raise Refusal.of("too-large", f"Stdin has more than {MAX_TEXT_BYTES:,} bytes.", "Give it in parts.")
    found = decode(data) or data.decode("utf-8", "replace").replace("\0", " ")
    if not found.strip():
        raise Refusal.of(
            "bad-input", "Nothing came on stdin.", "Pipe the text in, or give it in place of `-`."
        )
    return found


def show(name: str, result: Any, form: str | None = None) -> None:
    """Print an operation's result as "json", "text", "markdown" or "github". The default suits where it is going."""
    form = form or ("text" if is_terminal() else "json")
    # A pipe gets the exact text.
    shown = plain if is_terminal() else str
    if isinstance(result, str):
        say(shown(result))
    elif form == "github":
        from sia.cli import github

        for annotation in github.annotations(result["root"], result["findings"]):
            say(shown(annotation))
    elif form == "markdown":
        from sia.extras.reports import markdown

        say(shown(markdown.document(result)))
    elif form == "text":
        from sia.cli import human

        say(human.words(name, result, None if is_terminal() else 160))
    elif is_packet(result):  # a packet's budget is counted in compact JSON
        say(shown(compact(result).decode()))
    else:
        say(shown(files.pretty(result)))
