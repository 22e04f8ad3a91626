"""Moments that may be worth a note."""

import os
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import git
from sia.base.findings import some
from sia.commands.declare import Input, Tool, command
from sia.commands.memory.opening import writing
from sia.commands.printing.candidates import show_dismissed, show_flagged, show_kept, show_listed
from sia.memory import candidates
from sia.memory import writing as writes
from sia.memory.candidate_shapes import Candidate, Failure
from sia.memory.journal import Journal
from sia.memory.shapes import AddedNote
from sia.project.context import Context
from sia.project.session import Session
from sia.store.records import NoteKind
from sia.store.store import Store

CandidateName = Annotated[str, Input("The candidate's id, or the start of it.", "ID", positional=True)]


class Candidates(TypedDict):
    """The newest first."""

    candidates: list[Candidate]


def _recent_files(store: Store, journal: Journal | None) -> list[str]:
    """Those that the agent edited last or, with no hooks, the newest of those that are not committed."""
    from sia.base import tree

    if journal and (edited := journal.edited()):
        return edited
    statuses = tree.statuses(store.root)
    uncommitted = os.fsdecode(
        git.output(store.root, "ls-files", "-mo", "--exclude-standard", "-z") or b""
    ).split("\0")
    return sorted(statuses.keys() & {*uncommitted}, key=lambda path: (-statuses[path].st_mtime_ns, path))


def _recent_failure(store: Store, journal: Journal | None) -> Failure | None:
    from sia.project import capturing
    from sia.proof import ledger

    ran = [(each["at"], each["errors"]) for each in journal.since(None, "tried")] if journal else []
    failed = [each for each in ledger.latest(store).values() if each["status"] != "passed"]
    ran += [(each["at"], capturing.failures_of(store, each)) for each in failed]
    found: list[Failure] = [errors[0] for _, errors in sorted(ran, key=lambda each: each[0]) if errors]
    return found[-1] if found else None


@command("note flag", prints=show_flagged)
def flag(
    context: Context, reason: Annotated[str, Input("Why this moment matters.", "REASON", positional=True)]
) -> Candidate:
    """Mark this moment as a candidate for a note, with the recent files and failure."""
    with Session(context, with_views=False) as store:
        journal = Journal.latest(store)
        paths = _recent_files(store, journal)[: candidates.MOST_FILES]
        failure = _recent_failure(store, journal)
        lines = [
            reason,
            f"The last failure: {failure['error']}" if failure else "",
            f"Recent files: {some(paths, 5)}." if paths else "",
        ]
        return candidates.offer(
            store, "flag", reason, lines, paths, failure["signature"] if failure else None
        )


@command("note candidates", prints=show_listed, tool=Tool(only_reads=True))
def list_candidates(context: Context) -> Candidates:
    """List the fixes, reverts, rejected reviews, flagged moments and model proposals that may be worth a note."""
    with Session(context, with_views=False) as store:
        return {"candidates": candidates.waiting(store)}


@command("note keep", prints=show_kept)
def keep(
    context: Context,
    candidate: CandidateName,
    title: Annotated[str | None, Input("Its point, in place of the captured one.", "TEXT")] = None,
    text: Annotated[
        str | None, Input("The cause and the fix, in place of the captured text.", "TEXT")
    ] = None,
    kind: Annotated[
        NoteKind | None, Input("The default is lesson, or the kind that a model proposed.")
    ] = None,
) -> AddedNote:
    """Make a candidate a note. A lesson or a solution is recalled when its error comes back."""
    from sia.memory import screening

    with writing(context) as book:
        found = candidates.require(book.store, candidate)
        contents = book.anchors.tracker.contents
        about = [path for path in found["files"] if contents.of_file(path) or contents.is_folder(path)]
        origin = found.get("origin")
        is_captured = not (title or text) and found["source"] != "flag"
        draft = writes.Draft(
            kind or (origin["kind"] if origin else "lesson"),
            title or found["title"],
            text or found["text"],
            about,
            trust=("analysis" if about else "inference") if is_captured else None,
            signature=found.get("signature"),
        )
        if origin and not (title and text):
            source = f"model {origin['model']}, prompt {origin['prompt_hash']}"
            draft = draft._replace(trust="inference", source=source)
        # An error message can quote anything that the program was fed.
        if screening.planted("\n\n".join([*[found["title"]] * (not title), *[found["text"]] * (not text)])):
            draft = draft._replace(trust="outside")
        added = writes.add(book, draft)
        kept = book.require(added["id"])
        # It may have reinforced a note that was written by hand, and so knows no error.
        if draft.signature and "signature" not in kept:
            book.commit(
                [writes.adding({**writes.written(kept), "signature": draft.signature}, kept["place"])]
            )
        candidates.remove(book.store, found["id"])
        return added


@command("note dismiss", prints=show_dismissed)
def dismiss(context: Context, candidate: CandidateName) -> Candidate:
    """Drop a candidate. The same moment is not offered again for 30 days."""
    with Session(context, with_views=False) as store:
        found = candidates.require(store, candidate)
        candidates.dismiss(store, found)
        return found
