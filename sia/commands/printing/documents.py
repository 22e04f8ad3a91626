"""Ingestion, staging and decision records, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sia.base.findings import count
from sia.commands.terminal import Lines, findings_of, styled, table_of

if TYPE_CHECKING:
    from sia.commands.memory.documents import Decided, Ingestion, Promotion, Staged

_COUNTS = ("added", "superseded", "ended", "unchanged")
_MOST_ROWS = 20


def _counts(result: Any) -> str:
    return ", ".join(f"{result[name]} {name}" for name in _COUNTS if result[name]) or "no notes"


def show_ingestion(result: Ingestion) -> Lines:
    changed = [each for each in result["documents"] if each["notes"] or each["ended"]]
    yield from table_of([(each["source"], _counts(each)) for each in changed[:_MOST_ROWS]])
    if len(changed) > _MOST_ROWS:
        yield styled(f"  and {len(changed) - _MOST_ROWS} more; --json lists them", "dim")
    yield from findings_of(result["findings"])
    yield styled(f"{count(len(result['documents']), 'document')}: {_counts(result)}.", "bold")
    if result["dry_run"]:
        yield styled("This was a dry run, so nothing was written.")
    elif result["staged"]:
        yield styled(f"{result['staged']} staged as outside content. Next: sia memory staged", "cyan")


def show_staged(result: Staged) -> Lines:
    for note in result["notes"]:
        yield styled(f"{note['id']}  {note['source'] or note['kind']}", "bold")
        yield styled(f"  > {note['quoted_data']}")
        yield from (styled(f"  {each['message']}", "red") for each in note["findings"])
    shown = f", {len(result['notes'])} shown" if result["total"] > len(result["notes"]) else ""
    yield styled(f"{count(result['total'], 'note')} staged, {result['flagged']} flagged{shown}.", "bold")
    if result["total"]:
        yield styled("Next: sia memory promote ID, or --source SOURCE", "dim")


def show_promotion(result: Promotion) -> Lines:
    yield from (
        styled(f"Overruled in {each['path']}: {each['message']}", "yellow") for each in result["findings"]
    )
    yield styled(
        f"Promoted {count(len(result['promoted']), 'note')}, to be quoted as outside content.", "bold"
    )


def show_decided(result: Decided) -> Lines:
    yield styled(f"Wrote {result['path']}, and remembered it as {result['id']}.", "bold")
