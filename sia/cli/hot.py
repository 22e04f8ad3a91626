"""The common forms of the commands that run hundreds of times an hour, answered without their declarations."""

from __future__ import annotations

from sia.base import text
from sia.cli import output
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.project.caller import Context

# For each command, its switches and then its options that take a value.
_FORMS: dict[str, tuple[set[str], set[str]]] = {
    "next": ({"--json"}, set()),
    "status": ({"--json", "--line"}, set()),
    "preflight": ({"--json"}, {"--scope", "--acknowledge", "--command", "--shell"}),
    "index": ({"--json"}, set()),
    "search": (
        {"--json", "--files", "--explain", "--diverse", "--vectors", "--no-vectors", "--paranoid"},
        {"--limit", "--path", "--language", "--kind"},
    ),
    "brief": ({"--json", "--explain"}, {"--budget"}),
}
# These take one argument, which is kept under this name among the options.
_WORDED, _WORDS = ("search", "brief"), ""
COMMANDS = {*_FORMS, "hook"}


def status_line(context: Context) -> None:
    """Silent outside a project, since a prompt runs it in every folder."""
    from sia.project import position

    if layout.find_root(layout.require_folder(context.start)):
        output.say(text.plain(position.line(position.ask(context))))


def hook(host: str) -> int:
    import json

    from sia.hooks import responder

    reply = responder.respond(host, responder.read_payload())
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
        is_argument = command in _WORDED and (word == "-" or not word.startswith("-"))
        value = word if word in switches or is_argument else next(rest, "") if word in valued else ""
        if not value.strip() or (
            word in ("--limit", "--budget") and not (value.isascii() and value.isdigit() and len(value) < 10)
        ):
            return None
        found.setdefault(_WORDS if is_argument else word, []).append(value)
    if len(found.get("--command", ())) > 1:
        return None
    return found if command not in _WORDED or len(found.get(_WORDS, ())) == 1 else None


def _look_up(context: Context, command: str, options: dict[str, list[str]]) -> object:
    """None for a value that typer would refuse."""
    if command == "index":
        from sia.context import indexing

        return indexing.index(context)
    if command == "brief":
        from sia.context import brief

        budget = int(options.get("--budget", [brief.BUDGET])[-1])
        return brief.ask(context, output.given(options[_WORDS][0]), budget, explain="--explain" in options)
    from sia.context.project_search import results
    from sia.search import search

    limit, kinds = int(options.get("--limit", [search.LIMIT])[-1]), options.get("--kind", [])
    if (
        not 1 <= limit <= search.MOST_RESULTS
        or not set(kinds) <= {*search.KINDS, "note"}
        or {"--vectors", "--no-vectors"} <= options.keys()
    ):
        return None
    request = search.Request(
        output.given(options[_WORDS][0]),
        limit,
        paths=options.get("--path", ()),
        languages=options.get("--language", ()),
        kinds=kinds,
        by_file="--files" in options,
        diverse="--diverse" in options,
        explain="--explain" in options,
        vectors=True if "--vectors" in options else False if "--no-vectors" in options else None,
    )
    return results(context, request, paranoid="--paranoid" in options)


def attempt(arguments: list[str]) -> int | None:
    """The exit code, or None for any form that is left to the declared command."""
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
    context, form = output.context(root), "json" if "--json" in options else None
    if words[0] in ("index", *_WORDED):
        if (result := _look_up(context, words[0], options)) is None:
            return None
        output.show(words[0], result, form)
        return 0
    if words[0] == "preflight":
        from sia.context import preflight_request

        command, shell = (options.get(name, [None])[-1] for name in ("--command", "--shell"))
        verdict = preflight_request.ask(
            context, options.get("--scope", []), options.get("--acknowledge", []), command, shell=shell
        )
        output.show("preflight", verdict, form)
        return 0 if verdict["clear"] else 2
    if "--line" in options:
        status_line(context)
    elif words[0] == "status":
        from sia.project import position

        output.show("status", position.ask(context), form)
    else:
        from sia.context import packet

        output.show("next", packet.ask(context), form)
    return 0
