"""Exports, imports and purges in words, for a terminal."""

from sia.base.findings import count
from sia.commands.terminal import Lines, findings_of, styled
from sia.memory.exchange.shapes import Exported, Imported, Purged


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
