"""The common forms of the commands that run hundreds of times an hour, answered without importing typer."""

from __future__ import annotations

from sia.cli import output
from sia.ops.context import Context
from sia.store import layout

_SWITCHES = {"next": {"--json"}, "status": {"--json", "--line"}}


def status_line(context: Context) -> None:
    """Silent outside a project, since a prompt runs it in every folder."""
    from sia.ops import position
    from sia.ops.session import Session

    if layout.find_root(layout.require_folder(context.start)):
        with Session(context) as store:
            output.say(output.plain(position.line(position.status(store, position.current(store)))))


def _split(arguments: list[str]) -> tuple[str | None, list[str]]:
    if len(arguments) > 2 and arguments[0] == "--root":
        return arguments[1], arguments[2:]
    return None, arguments


def attempt(arguments: list[str]) -> int | None:
    """The exit code, or None for any form that typer should handle."""
    root, words = _split(arguments)
    if words[:1] == ["--json"]:
        words = [*words[1:], "--json"]
    if not words or words[0] not in _SWITCHES or not _SWITCHES[words[0]].issuperset(words[1:]):
        return None
    context = Context(root, tell=output.tell)
    if "--line" in words:
        status_line(context)
        return 0
    from sia.ops import packet, position
    from sia.ops.session import Session

    with Session(context) as store:
        result = (
            packet.build(store) if words[0] == "next" else position.status(store, position.current(store))
        )
    output.show(words[0], result, "json" if "--json" in words else None)
    return 0
