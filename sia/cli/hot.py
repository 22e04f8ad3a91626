"""The common forms of the commands that run hundreds of times an hour, answered without importing typer."""

from __future__ import annotations

from sia.cli import output
from sia.ops.context import Context
from sia.store import layout

# For each command, its switches and then its options that take a value.
_FORMS: dict[str, tuple[set[str], set[str]]] = {
    "next": ({"--json"}, set()),
    "status": ({"--json", "--line"}, set()),
    "preflight": ({"--json"}, {"--scope", "--acknowledge", "--command"}),
}
COMMANDS = {*_FORMS, "hook"}


def status_line(context: Context) -> None:
    """Silent outside a project, since a prompt runs it in every folder."""
    from sia.ops import position

    if layout.find_root(layout.require_folder(context.start)):
        output.say(output.plain(position.line(position.ask(context))))


def hook(host: str) -> int:
    import json

    from sia.hooks import entry

    reply = entry.respond(host, entry.read_payload())
    if reply.output:
        output.say(json.dumps(reply.output))
    if reply.error:
        output.tell(reply.error)
    return reply.exit_code


def _options(command: str, words: list[str]) -> dict[str, list[str]] | None:
    """None for anything but plain, well-formed options, so that typer alone words the errors."""
    (switches, valued), rest = _FORMS[command], iter(words)
    found: dict[str, list[str]] = {}
    for word in rest:
        value = word if word in switches else next(rest, "") if word in valued else ""
        if not value.strip():
            return None
        found.setdefault(word, []).append(value)
    return found


def attempt(arguments: list[str]) -> int | None:
    """The exit code, or None for any form that typer should handle."""
    if arguments[:1] == ["hook"] and {"--help", "-h"}.isdisjoint(arguments):
        return hook("".join(arguments[1:2]))
    root, words = (
        (arguments[1], arguments[2:]) if arguments[:1] == ["--root"] and arguments[1:] else (None, arguments)
    )
    if words[:1] == ["--json"]:
        words = [*words[1:2], "--json", *words[2:]]
    options = _options(words[0], words[1:]) if words and words[0] in _FORMS else None
    if options is None:
        return None
    context, form = Context(root, tell=output.tell), "json" if "--json" in options else None
    if words[0] == "preflight":
        from sia.ops import guard

        command = options.get("--command", [None])[-1]
        verdict = guard.ask(context, options.get("--scope", []), options.get("--acknowledge", []), command)
        output.show("preflight", verdict, form)
        return 0 if verdict["clear"] else 2
    if "--line" in options:
        status_line(context)
    elif words[0] == "status":
        from sia.ops import position

        output.show("status", position.ask(context), form)
    else:
        from sia.ops import packet

        output.show("next", packet.ask(context), form)
    return 0
