"""Exporting, importing and purging notes."""

import os
import sys
from typing import Annotated

from sia.base import clock, files, text
from sia.base.errors import Refusal
from sia.commands.declare import Input, command
from sia.commands.memory.opening import NoteName, reading, writing
from sia.commands.printing.exchange import show_export, show_import, show_purge
from sia.commands.saving import blocked, save, target
from sia.memory.exchange.shapes import Exported, Format, Imported, Purged
from sia.project import person
from sia.project.context import Context

_MOST_REASON = 500


@command("memory export", prints=show_export, tool=None)
def export(
    context: Context,
    form: Annotated[
        Format,
        Input("json, obsidian for a vault, or markdown to read. The default is json.", flag="--format"),
    ] = "json",
    output: Annotated[str | None, Input("The file or vault to write, in place of stdout.", "PATH")] = None,
    private: Annotated[bool, Input("Private, personal and staged notes too.")] = False,
) -> Exported | str:
    """Write the notes out. JSON and a vault hold everything, and can be imported again.

    It replaces only its own earlier files, and keeps a page whose edits were not imported.
    """
    from sia.memory.exchange import document, importing, knowledge, vault

    if form == "obsidian" and output is None:
        raise Refusal.of("bad-input", "A vault is a folder.", "Name it with --output PATH.")
    with reading(context) as book:
        held = document.exported(book.events(), private=private)
        content = knowledge.render(held, clock.stamp()) if form == "markdown" else files.pretty(held)
        if output is None:
            return content
        path = target(context, book.store.root, output)
        try:
            if form == "obsidian":
                written, removed, findings = vault.write(path, held, importing.Known(book))
            else:
                mark = knowledge.HEAD.strip() if form == "markdown" else '  "format": "sia-memory"'
                written, removed, findings = save(path, output, content, "\n" + mark), 0, []
        except OSError as cause:
            raise blocked(output, f"cannot be written: {cause.strerror or cause}") from None
    return {
        "format": form,
        "output": output,
        "notes": len(held["notes"]),
        "written": written,
        "removed": removed,
        "findings": findings,
    }


def _piped(most: int) -> str:
    data = sys.stdin.buffer.read(most + 1) if sys.stdin else b""
    if len(data) > most:
        raise Refusal.of("import-invalid", f"More than {most:,} bytes came on stdin.", "Import it in parts.")
    return text.decode(data) or ""


@command("memory import", prints=show_import, tool=None)
def import_notes(
    context: Context,
    path: Annotated[str, Input("A JSON export, `-` for stdin, or a vault.", "PATH", positional=True)],
    untrusted: Annotated[bool, Input("Stage all of it as outside content.")] = False,
) -> Imported:
    """Bring in exported notes, and what was edited or added in a vault.

    If any of it is invalid, nothing changes. Importing twice adds nothing.
    """
    from sia.memory.exchange import checking, importing, vault

    full, faults = os.path.abspath(os.path.join(context.cwd, path)), list[str]()
    if path == "-":
        given = checking.parsed(_piped(checking.MOST_BYTES), "stdin")
    elif os.path.isdir(full):
        given, faults = vault.read(full)
    else:
        given = checking.parsed(text.read(full, path, checking.MOST_BYTES), path)
    with writing(context) as book:
        return importing.bring_in(book, given, faults, untrusted=untrusted)


@command("memory purge", prints=show_purge, tool=None)
def purge(
    context: Context,
    note: NoteName,
    reason: Annotated[str, Input("What sort of thing leaked. It is kept in the log.", "TEXT")],
) -> Purged:
    """Delete a note that holds a secret, from the log and every cache. For a person only.

    Git history keeps it, so rotate the secret. To end a note that is only wrong, use `sia note retract`.
    """
    from sia.memory import purging

    with writing(context) as book:
        name = purging.named(book, note)
        person.require(book.store, f"purge {name}", "sia memory purge")
        return purging.purge(book, name, text.shorten(reason, _MOST_REASON))
