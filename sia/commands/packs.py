"""What a person lets in from outside the project: packs, and a code-graph server for briefs."""

import shlex
from typing import Annotated, cast

from pydantic import Field

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some, warning
from sia.base.shapes import Finding
from sia.commands.declare import Input, Tool, command
from sia.commands.memory.opening import writing
from sia.commands.printing.packs import (
    show_connected,
    show_disconnected,
    show_installed,
    show_listed,
    show_removed,
)
from sia.context.brief import SERVER_GRANT
from sia.extras.workspaces import outside
from sia.extras.workspaces.outside import Server
from sia.extras.workspaces.packs import fetching, installing, reading
from sia.extras.workspaces.packs.shapes import PackDifference, Packs
from sia.project import person
from sia.project.context import Context
from sia.project.session import Session
from sia.store import grants
from sia.store.packs import Pack


def _reported(
    pack: Pack, plan: installing.Plan, ignored: list[str], signs: list[Finding], *, applied: bool
) -> PackDifference:
    return {
        "ok": all(each["severity"] != "error" for each in signs),
        "applied": applied,
        "name": pack["name"],
        "version": pack["version"],
        "source": pack["source"],
        "digest": pack["digest"],
        "changes": plan.changes,
        "ignored": ignored,
        "findings": [*signs, *plan.findings],
    }


@command("pack install", prints=show_installed, tool=None)
def install(
    context: Context,
    source: Annotated[str, Input("A folder, or a git URL with an optional #REF.", "SOURCE", positional=True)],
    digest: Annotated[
        str | None, Input("Install the content that the preview gave this digest. For a person.", "DIGEST")
    ] = None,
    force: Annotated[bool, Input("Go on in spite of what screening found.")] = False,
) -> PackDifference:
    """Preview a pack of rules, skills and notes, or with --digest install it.

    A new version changes only what differs. If any of it cannot be installed, none is.
    """
    with Session(context) as store:
        if digest:
            person.require(store, "run sia pack install", "sia pack install --digest")
        fetched = fetching.fetch(store.config, source, context.cwd)
        if digest and digest != fetched.digest:
            message = f"The content of {fetched.source} does not have that digest, so nothing was installed."
            raise Refusal.of("pack-changed", message, "Preview it again, with no --digest.")
        contents = reading.read(store.root, fetched.files)
    signs = as_warnings(reading.screened(contents)) if force else reading.screened(contents)
    if digest and signs and not force:
        raise Refusal(signs, reading.REFUSED)
    with writing(context) as book:
        plan = installing.Plan(book, contents.name)
        plan.take(contents)
        pack: Pack = {
            "name": contents.name,
            "version": contents.version,
            "source": fetched.source,
            "digest": fetched.digest,
            "items": plan.items,
        }
        if plan.before and plan.before["source"] != pack["source"]:
            message = f"It takes the place of the pack {contents.name} from {plan.before['source']}."
            signs.append(warning("pack-moved", message, "Check that it is the same pack."))
        if digest and (plan.changes or pack != plan.before):
            plan.apply({"type": "pack.installed", "pack": pack})
        return _reported(pack, plan, fetched.ignored, signs, applied=bool(digest))


@command("pack list", prints=show_listed, tool=Tool(only_reads=True))
def list_packs(context: Context) -> Packs:
    """List the installed packs, with their sources, digests and items."""
    with Session(context) as store:
        return {"packs": [pack for _, pack in sorted(installing.installed(store).items())]}


@command("pack remove", prints=show_removed, tool=None)
def remove(
    context: Context, name: Annotated[str, Input("The pack's name.", "NAME", positional=True)]
) -> PackDifference:
    """Retire a pack's rules, skills and notes. For a person. A file that was edited by hand stays."""
    with writing(context) as book:
        plan = installing.Plan(book, name)
        if plan.before is None:
            known = some(sorted(installing.installed(book.store))) or "none"
            raise Refusal.of(
                "unknown-pack", f"There is no pack {name!r}. Installed: {known}.", "sia pack list"
            )
        person.require(book.store, "run sia pack remove", "sia pack remove")
        plan.drop_the_rest(f"Pack {name} was removed")
        plan.apply({"type": "pack.removed", "name": name})
        return _reported(plan.before, plan, [], [], applied=True)


@command("workspace connect", prints=show_connected, tool=None)
def connect(
    context: Context,
    command: Annotated[
        str, Input("The command that starts the server on stdio.", "COMMAND", positional=True)
    ],
    tool: Annotated[str, Input("The tool to call.", "NAME")],
    argument: Annotated[str, Input("The tool's argument that takes the task.", "NAME")] = "query",
    timeout: Annotated[
        Annotated[float, Field(gt=0, le=120)], Input("How long a brief waits for it.", "SECONDS")
    ] = 10,
) -> Server:
    """Let `sia brief` quote an outside code-graph MCP server, in place of any other. For a person.

    The server is started once now, to check that it has the tool.
    """
    try:
        words = shlex.split(command)
    except ValueError as cause:
        raise Refusal.of("bad-input", f"COMMAND cannot be read: {cause}.", "Check its quotes.") from None
    server: Server = {"command": words, "tool": tool, "argument": argument, "timeout": timeout}
    with Session(context) as store:
        person.require(store, "run sia workspace connect", "sia workspace connect")
        outside.require_usable(store, server)
        grants.give(store.root, SERVER_GRANT, server)
    return server


@command("workspace disconnect", prints=show_disconnected, tool=None)
def disconnect(context: Context) -> Server:
    """Stop `sia brief` from starting the outside server, and show which it was."""
    with Session(context) as store:
        if not (server := grants.read(store.root, SERVER_GRANT)):
            raise Refusal.of("bad-input", "No outside server is connected.", "sia workspace connect --help")
        grants.withdraw(store.root, SERVER_GRANT)
        return cast(Server, server)
