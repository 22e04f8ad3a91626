"""Exporting, importing and purging notes."""

import os
import sys
from typing import Annotated

from sia.base import clock, files, text
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.commands.common.declare import Input, command
from sia.commands.common.note_inputs import NoteName
from sia.commands.common.saving import blocked, save, target
from sia.commands.common.terminal import Lines, findings_of, styled
from sia.notes import note_export, note_import, purging
from sia.notes.note_export import Exported, Format
from sia.notes.note_import import Imported
from sia.notes.purging import Purged
from sia.project import person
from sia.project.caller import Context
from sia.project.notebooks import reading_notes, writing_notes

_MOST_REASON = 500


def show_export(report: Exported) -> Lines:
    yield from findings_of(report["findings"])
    removed = f", removed {report['removed']}" if report["removed"] else ""
    wrote = f"Wrote {count(report['written'], 'file')}{removed}."
    yield styled(f"Exported {count(report['notes'], 'note')} to {report['output']}. {wrote}", "bold")


def show_import(report: Imported) -> Lines:
    counts = [
        (report["added"], "added"),
        (report["edited"], "edited"),
        (report["ended"], "ended"),
        (report["tagged"], "given new tags"),
        (report["unchanged"], "here already"),
        (report["purged"], "left out as purged"),
    ]
    notes = ", ".join(f"{number} {what}" for number, what in counts if number) or "none"
    yield styled(f"Notes: {notes}. Edges: {report['edges']}.", "bold")
    if report["staged"]:
        yield styled(f"Waiting in staging: {report['staged']}. See `sia note list --status staged`.")


def show_purge(report: Purged) -> Lines:
    yield styled(f"Purged {report['id']} from {count(len(report['removed']), 'transaction')}.", "bold")
    yield from (styled(each, "yellow") for each in report["cautions"])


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
    from sia.notes import vault

    if form == "obsidian" and output is None:
        raise Refusal.of("bad-input", "A vault is a folder.", "Name it with --output PATH.")
    with reading_notes(context) as book:
        held = note_export.exported(book.events(), private=private)
        content = (
            note_export.knowledge_page(held, clock.stamp()) if form == "markdown" else files.pretty(held)
        )
        if output is None:
            return content
        path = target(context, book.store.root, output)
        try:
            if form == "obsidian":
                written, removed, findings = vault.write(path, held, note_import.Known(book))
            else:
                mark = (
                    note_export.KNOWLEDGE_HEAD.strip() if form == "markdown" else '  "format": "sia-memory"'
                )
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
    from sia.notes import vault

    full, faults = os.path.abspath(os.path.join(context.cwd, path)), list[str]()
    if path == "-":
        given = note_import.parse_export(_piped(note_import.MOST_BYTES), "stdin")
    elif os.path.isdir(full):
        given, faults = vault.read(full)
    else:
        given = note_import.parse_export(text.read(full, path, note_import.MOST_BYTES), path)
    with writing_notes(context) as book:
        return note_import.bring_in(book, given, faults, untrusted=untrusted)


@command("memory purge", prints=show_purge, tool=None)
def purge(
    context: Context,
    note: NoteName,
    reason: Annotated[str, Input("What sort of thing leaked. It is kept in the log.", "TEXT")],
) -> Purged:
    """Delete a note that holds a secret, from the log and every cache. For a person only.

    Git history keeps it, so rotate the secret. To end a note that is only wrong, use `sia note retract`.
    """
    with writing_notes(context) as book:
        name = purging.named(book, note)
        person.require(book.store, f"purge {name}", "sia memory purge")
        return purging.purge(book, name, text.shorten(reason, _MOST_REASON))
