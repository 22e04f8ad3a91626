"""Turning documents into notes, and promoting outside content."""

from typing import Annotated, Any

from typing_extensions import TypedDict

from sia.base import actor
from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import as_warnings, count
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.notes import candidates, screening, writing
from sia.notes.documents import commit_messages, ingesting, offering, originals, staging
from sia.notes.documents.ingesting import Ingested
from sia.notes.editing import require_permission_to_end
from sia.notes.note_types import Kept, OfferedCandidate
from sia.notes.notebook import Notebook
from sia.project.caller import Context
from sia.project.notebooks import permits, reading_notes, typed_in, writing_notes
from sia.project.session import Session
from sia.store import network
from sia.store.records import NoteKind, NotePlace

_COUNTS = ("added", "superseded", "ended", "unchanged")
_MOST_ROWS, _MOST_COMMITS = 20, 20


Source = Annotated[str | None, Input("All that waits from this document or address.", "SOURCE")]


class Ingestion(TypedDict):
    """The totals of `documents`. `staged` counts the new notes that wait for `memory promote`.

    `candidates` are the commits that --seed newly offered.
    """

    documents: list[Ingested]
    added: int
    superseded: int
    ended: int
    unchanged: int
    staged: int
    candidates: list[OfferedCandidate]
    dry_run: bool
    findings: list[Finding]


class StagedNote(TypedDict):
    id: str
    kind: NoteKind
    source: str | None
    staged_for: NotePlace
    quoted_data: str
    findings: list[Finding]


class Staged(TypedDict):
    """Those with findings come first. `total` and `flagged` count those past the limit too."""

    notes: list[StagedNote]
    total: int
    flagged: int


class Promotion(TypedDict):
    """`findings` are those that --force overruled."""

    promoted: list[str]
    findings: list[Finding]


def _counts(result: Any) -> str:
    return ", ".join(f"{result[name]} {name}" for name in _COUNTS if result[name]) or "no notes"


def show_ingestion(result: Ingestion) -> Lines:
    changed = [each for each in result["documents"] if each["notes"] or each["ended"]]
    yield from table_of([(each["source"], _counts(each)) for each in changed[:_MOST_ROWS]])
    if len(changed) > _MOST_ROWS:
        yield styled(f"  and {len(changed) - _MOST_ROWS} more; --json lists them", "dim")
    yield from findings_of(result["findings"])
    yield styled(f"{count(len(result['documents']), 'document')}: {_counts(result)}.", "bold")
    if offered := result["candidates"]:
        yield from table_of([(each["id"], shorten(each["title"], 90)) for each in offered])
        yield styled(f"{count(len(offered), 'candidate')} from history.", "bold")
        if not result["dry_run"]:
            yield styled("They stay in this checkout until you keep them. Next: sia note candidates", "cyan")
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


def _require_person(flag: str) -> None:
    if agent := actor.agent():
        message = f"{flag} is for a person, and this was started by an agent ({agent})."
        raise Refusal.of("person-only", message, "Ask the user to run the command in their own terminal.")


@command("memory ingest", prints=show_ingestion, tool=Tool(withheld=("allow_private",)))
def ingest(
    context: Context,
    sources: Annotated[
        list[str] | None,
        Input(
            "Markdown, text, HTML, PDF or DOCX files, folders of the project, or URLs.",
            "SOURCE",
            positional=True,
        ),
    ] = None,
    kind: Annotated[NoteKind | None, Input("The kind of note that each section becomes.")] = None,
    dry_run: Annotated[bool, Input("Say what would change, and change nothing.")] = False,
    allow_private: Annotated[bool, Input("Fetch from a loopback or private address. For a person.")] = False,
    seed: Annotated[
        bool, Input("Take only decision records and instruction files, and offer commits that explain why.")
    ] = False,
) -> Ingestion:
    """Turn documents into notes, one for each section or decision record.

    With no source it takes the README, instruction files, decision records and docs. All but the project's own
    Markdown and text is outside content, and waits for `memory promote`. Links are never followed.
    """

    if allow_private:
        _require_person("--allow-private")
    if kind and not sources:
        raise Refusal.of("bad-input", "--kind is for documents that you name.", "Name them, or drop --kind.")
    if seed and sources:
        raise Refusal.of("bad-input", "--seed finds its own sources.", "Drop --seed, or the sources.")
    # Fetching and converting can be slow, so they come before the lock.
    with Session(context, with_views=False) as store:
        if any(map(originals.is_address, sources or ())):
            network.require(store.config, "fetch a page")
        documents, findings = (
            (
                originals.named_documents(
                    store.root, sources, typed_in(context), allow_private=allow_private
                ),
                [],
            )
            if sources
            else originals.discovered_documents(store.root, only_guidance=seed)
        )
        commits = list(commit_messages.offers(store.root, ["HEAD"], "seed", _MOST_COMMITS)) if seed else []
    with (reading_notes if dry_run else writing_notes)(context) as book:
        ingestion = ingesting.Ingestion(book, kind)
        gone = () if sources or seed else ingestion.vanished()
        reports = [ingestion.take(each) for each in (*documents, *gone)]
        ingestion.follow_statuses()
        if not dry_run:
            for _, record in ingestion.records:
                if record["type"] == "note.ended" and (ended := book.get(record["id"])) and book.holds(ended):
                    require_permission_to_end(book, ended, permits(book))
            book.commit(ingestion.records)
        fresh = offering.news(book.store, commits)
        offered = (
            candidates.offer(book.store, *fresh) if fresh and not dry_run else [each.fields for each in fresh]
        )
    return {
        "documents": reports,
        "added": sum(each["added"] for each in reports),
        "superseded": sum(each["superseded"] for each in reports),
        "ended": sum(each["ended"] for each in reports),
        "unchanged": sum(each["unchanged"] for each in reports),
        "staged": sum(
            each["type"] == "note.added" and "staged_for" in each["note"] for _, each in ingestion.records
        ),
        "candidates": [{"id": each["id"], "source": "seed", "title": each["title"]} for each in offered],
        "dry_run": dry_run,
        "findings": findings,
    }


def _waiting(context: Context, book: Notebook, source: str | None) -> list[Kept]:

    names = source and (source, originals.source_of(book.store.root, source, typed_in(context)))
    return [each for each in staging.waiting(book) if not names or each.get("source") in names]


@command("memory staged", prints=show_staged, tool=Tool(only_reads=True))
def staged(
    context: Context,
    source: Source = None,
    limit: Annotated[int, Field(ge=1), Input("The default is 50.", "N")] = 50,
) -> Staged:
    """List the outside content that waits for promotion, with what screening found in it."""

    with reading_notes(context) as book:
        notes: list[StagedNote] = [
            {
                "id": each["id"],
                "kind": each["kind"],
                "source": each.get("source"),
                "staged_for": each["staged_for"],
                "quoted_data": screening.visible(shorten(f"{each['title']}: {each['text']}", 200)),
                "findings": staging.screened(each),
            }
            for each in _waiting(context, book, source)
        ]
    notes.sort(key=lambda each: not each["findings"])
    return {
        "notes": notes[:limit],
        "total": len(notes),
        "flagged": sum(bool(each["findings"]) for each in notes),
    }


@command("memory promote", prints=show_promotion, tool=Tool(withheld=("force",)))
def promote(
    context: Context,
    notes: Annotated[list[str] | None, Input("The staged notes.", "ID", positional=True)] = None,
    source: Source = None,
    force: Annotated[bool, Input("Promote in spite of what screening found. For a person.")] = False,
) -> Promotion:
    """Screen staged notes for planted instructions, and let them be recalled. They stay outside content."""

    if force:
        _require_person("--force")
    listing = "`sia memory staged` lists what waits."
    with writing_notes(context) as book:
        named = [writing.require_holding(book, book.require(each)) for each in notes or ()]
        if settled := [each["id"] for each in named if "staged_for" not in each]:
            raise Refusal.of("bad-input", f"{settled[0]} is not staged.", listing)
        whole = _waiting(context, book, source) if source else []
        if not (whole if source else named):
            message = "Nothing from that source is staged." if source else "Give an id, or --source."
            raise Refusal.of("bad-input", message, listing)
        chosen = {each["id"]: each for each in (*named, *whole)}
        findings = [finding for each in chosen.values() for finding in staging.screened(each)]
        if findings and not force:
            raise Refusal(
                findings,
                f"Nothing was promoted: screening found {count(len(findings), 'sign')} of planted instructions.",
            )
        book.commit(staging.promoting(book, list(chosen.values())))
        return {"promoted": list(chosen), "findings": as_warnings(findings)}
