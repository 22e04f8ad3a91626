"""Packs and the outside server, for a terminal."""

import shlex

from sia.base.findings import count, some
from sia.commands.terminal import Lines, findings_of, indented, styled, table_of
from sia.extras.workspaces.outside import Server
from sia.extras.workspaces.packs.shapes import PackDifference, Packs
from sia.store.packs import Pack

_MARKS = {"add": ("+", "green"), "change": ("~", "yellow"), "remove": ("-", "red")}


def _changes(found: PackDifference) -> Lines:
    for change in found["changes"]:
        mark, colour = _MARKS[change["action"]]
        yield styled(f"  {mark} {change['kind']}: {change['title']}", colour)
        if not found["applied"] and change["text"] not in ("", change["title"]):
            yield indented(styled(change["text"].rstrip(), "none"), 6)
    if not found["changes"]:
        yield styled("  No rule, skill or note changes.")
    if found["ignored"]:
        yield styled(f"Not read: {some(found['ignored'], 12)}", "dim")
    yield from findings_of(found["findings"])


def show_installed(found: PackDifference) -> Lines:
    name = " ".join(filter(None, (found["name"], found["version"])))
    yield styled(f"Installed pack {name}." if found["applied"] else f"Preview of pack {name}", "bold")
    yield from _changes(found)
    if not found["applied"]:
        yield styled("Nothing was written. To install exactly this, run the command again with:")
        yield styled(f"  --digest {found['digest']}", "bold")


def show_removed(found: PackDifference) -> Lines:
    yield styled(f"Removed pack {found['name']}.", "bold")
    yield from _changes(found)


def _holdings(pack: Pack) -> str:
    kinds = [each["kind"] for each in pack["items"]]
    return ", ".join(count(kinds.count(kind), kind) for kind in dict.fromkeys(kinds)) or "nothing"


def show_listed(found: Packs) -> Lines:
    if not found["packs"]:
        yield styled("No pack is installed. `sia pack install SOURCE` previews one.")
    for pack in found["packs"]:
        yield styled(f"{pack['name']} {pack['version'] or ''}".strip(), "bold")
        yield from table_of(
            [("holds", _holdings(pack)), ("from", pack["source"]), ("digest", pack["digest"])]
        )


def show_connected(server: Server) -> Lines:
    yield styled(
        f"`sia brief` now starts `{shlex.join(server['command'])}`, gives the task to {server['tool']}, "
        f"and waits up to {server['timeout']:g} seconds."
    )


def show_disconnected(server: Server) -> Lines:
    yield styled(f"`sia brief` no longer starts `{shlex.join(server['command'])}`.")
