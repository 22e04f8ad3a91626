"""Writing the next decision record and its note, both or neither. The caller holds the lock."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from sia.base import clock, files, paths, text, tree
from sia.base.errors import Refusal
from sia.notes import anchoring, ontology, writing
from sia.notes.documents import decision_records, ingesting
from sia.notes.documents.originals import Document
from sia.notes.note_types import Kept
from sia.notes.notebook import Notebook
from sia.store.log import scrub


class Choice(NamedTuple):
    title: str
    context: str
    decision: str
    alternatives: Sequence[str]
    consequences: str
    # As the user typed them in `cwd`.
    affects: Sequence[str]
    cwd: str | None


class Earlier(NamedTuple):
    """What a decision supersedes: a record, a note, or both."""

    path: str | None
    note: Kept | None


def folder_of(root: str, given: str | None, cwd: str | None) -> str:
    usual = None if given else decision_records.usual_folder(tree.listing(root))
    folder = paths.within(root, given or usual or ".", cwd if given else None)
    if os.path.lexists(full := os.path.join(root, folder)) and not os.path.isdir(full):
        raise Refusal.of("bad-input", f"{folder} is not a folder.", "Name a folder with --folder.")
    return folder


def _names(root: str, folder: str) -> list[str]:
    return sorted(os.listdir(full)) if os.path.isdir(full := os.path.join(root, folder)) else []


def earlier(book: Notebook, folder: str, given: str) -> Earlier:
    root, known = book.store.root, ingesting.by_source(book, "kind = 'decision'")
    if numbered := re.fullmatch(r"(?i)(?:adr[- ]?)?(\d{1,8})", given):
        names = [
            each for each in _names(root, folder) if decision_records.number_of(each) == int(numbered[1])
        ]
        if len(names) != 1:
            message = f"{folder or '.'} has {len(names) or 'no'} records with the number {numbered[1]}."
            raise Refusal.of("unknown-note", message, "Give one record's number, or a note's whole id.")
        path = paths.within(root, os.path.join(folder, names[0]))
        notes = sorted(known.get(path, []), key=ingesting.is_open)
        if (
            not notes
            and decision_records.read(path, text.read(os.path.join(root, path), path)).status == "superseded"
        ):
            raise Refusal.of("note-ended", f"{path} is already superseded.", "Supersede its successor.")
        return Earlier(path, writing.require_holding(book, notes[-1]) if notes else None)
    note = writing.require_holding(book, book.require(given))
    ontology.require("supersedes", "decision", note["kind"])
    source = note.get("source", "")
    is_filed = note in known.get(source, []) and note["trust"] != "outside"
    held = text.try_read(os.path.join(root, source)) if is_filed else None
    return Earlier(
        paths.within(root, source) if held and decision_records.is_record(source, held) else None, note
    )


def _link(path: str, folder: str) -> str:
    target = os.path.relpath(path, folder or ".").replace(os.sep, "/").replace(" ", "%20")
    return f"[ADR {decision_records.number_of(path)}]({target})"


def _rendered(choice: Choice, number: int, affects: Sequence[str], supersedes: str) -> str:
    """A heading in the user's words is set in, so that it cannot pass for one of the record's own."""
    facts = [
        f"Date: {clock.stamp()[:10]}",
        "Affects: " + ", ".join(f"`{each}`" for each in affects) if affects else "",
    ]
    parts = {
        "Status": f"Accepted\n\n{supersedes}",
        "Context": choice.context,
        "Decision": choice.decision or choice.title,
        "Alternatives": "\n".join(f"- {' '.join(each.split())}" for each in choice.alternatives),
        "Consequences": choice.consequences,
    }
    body = [
        f"## {name}\n\n" + re.sub(r"(?m)^(?=#)", " ", words.strip().replace("\r\n", "\n"))
        for name, words in parts.items()
        if words.strip()
    ]
    return scrub("\n\n".join(filter(None, [f"# {number}. {choice.title}", *facts, *body])) + "\n")


def _require_fitting(choice: Choice) -> None:
    said = sum(map(len, (choice.context, choice.decision, choice.consequences, *choice.alternatives)))
    for name, size, most in (
        ("title", len(choice.title), writing.MOST_TITLE),
        ("text", said, writing.MOST_TEXT),
        ("list of paths", len(choice.affects), writing.MOST_ANCHORS - 1),
    ):
        if size > most:
            message = f"The {name} has a length of {size:,}; the limit is {most:,}."
            raise Refusal.of("bad-input", message, "Keep a record to one decision.")


def _exact(root: str, path: str) -> str:
    try:
        with open(os.path.join(root, path), encoding="utf-8", newline="") as file:
            return file.read()
    except UnicodeDecodeError:
        raise Refusal.of(
            "not-text", f"{path} is not UTF-8, so it cannot be marked.", "Save it as UTF-8."
        ) from None


def record(book: Notebook, choice: Choice, folder: str, old: Earlier) -> tuple[str, int, str]:
    """Gives the file, its number, and the note's id."""
    choice = choice._replace(title=scrub(" ".join(choice.title.split())))
    _require_fitting(choice)
    root, scratch = book.store.root, book.store.path("local", "tmp")
    anchors = [book.anchors.tracker.anchor(each, choice.cwd) for each in choice.affects]
    affects = list(
        dict.fromkeys(anchoring.label(each["path"] or ".", each.get("symbol")) for each in anchors)
    )
    number, name = decision_records.next_name(_names(root, folder), choice.title)
    path = f"{folder}/{name}".lstrip("/")
    # A link is read as a number in this folder. The id of a private note is not for the team's eyes.
    is_beside = old.path is not None and os.path.dirname(old.path) == folder
    named = old.path or (old.note["id"] if old.note and old.note["place"] == "project" else "")
    supersedes = f"Supersedes {_link(named, folder)}" if is_beside else named and f"Replaces {named}"
    texts, before = {path: _rendered(choice, number, affects, supersedes)}, ""
    if old.path:
        before = _exact(root, old.path)
        status = f"Superseded by {_link(path, folder)}" if is_beside else f"Superseded, see {path}"
        texts[old.path] = decision_records.marked(before, status)
    with contextlib.ExitStack() as undo:
        undo.callback(_restore, root, scratch, path, old.path, before)
        try:
            for each, content in texts.items():
                files.write(os.path.join(root, each), content, scratch)
        except OSError as cause:
            message = f"The record cannot be written in {folder}: {cause.strerror}."
            raise Refusal.of("bad-input", message, "Name another folder with --folder.") from None
        ingestion, trust = ingesting.Ingestion(book), writing.trust_for(None, is_anchored=True)
        added = ingestion.take(Document(path, texts[path], is_own=True), trust)["notes"]
        if not added:
            fix = "Reword it, or restore the file from git."
            raise Refusal.of("bad-input", f"This very decision was recorded as {path} before.", fix)
        if old.path and is_beside:
            ingestion.take(Document(old.path, text.read(os.path.join(root, old.path)), is_own=True))
        elif old.note:
            ingestion.records += writing.replacing(added[0], "project", old.note)
        ingestion.follow_statuses()
        book.commit(ingestion.records)
        undo.pop_all()
    return path, number, added[0]


def _restore(root: str, scratch: str, new: str, old: str | None, before: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(os.path.join(root, new))
    if old and _exact(root, old) != before:
        files.write(os.path.join(root, old), before, scratch)
