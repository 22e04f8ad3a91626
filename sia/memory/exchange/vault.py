"""A folder of pages that Obsidian opens. Links in it are never followed."""

import os
from collections.abc import Iterator
from typing import Any

from sia.base import files, git, text
from sia.base.findings import warning
from sia.base.shapes import Finding
from sia.memory import ontology
from sia.memory.exchange import checking, document, pages
from sia.memory.exchange.importing import Known
from sia.memory.exchange.shapes import Document, ExportedEdge, ExportedNote
from sia.store import parsing, scrubbing


def _pages(folder: str) -> Iterator[str]:
    for above, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [each for each in folders if not git.is_worktree(os.path.join(above, each))]
        for name in sorted(names):
            path = os.path.join(above, name)
            if name.endswith(".md") and not os.path.islink(path) and os.path.isfile(path):
                yield os.path.relpath(path, folder).replace(os.sep, "/")


def _source(path: str) -> str:
    return parsing.content(path).replace("\r\n", "\n")


def read(folder: str) -> tuple[Document, list[str]]:
    """Its notes and edges, and the faults of the pages that could not be read."""
    names = list(_pages(folder))
    if sum(os.path.getsize(os.path.join(folder, name)) for name in names) > checking.MOST_BYTES:
        checking.refuse([f"The vault holds more than {checking.MOST_BYTES:,} bytes of Markdown."])
    notes, edges, faults = list[Any](), list[Any](), list[str]()
    for name in names:
        try:
            properties, body = pages.parts(_source(os.path.join(folder, name)))
            if "sia" in properties:
                note, own = pages.exported(properties, body)
            elif body:
                note, own = pages.plain(f"{os.path.basename(folder)}/{name}", properties, body), []
            else:
                continue
        except parsing.Unreadable as damage:
            faults.append(f"{name}: {damage.reason}.")
            continue
        if wrong := list(checking.misshapen(ExportedNote, note, name)):
            faults += wrong
        else:
            notes.append((name, note, "sia" in properties))
            edges += own
    # A page that someone wrote is exported again beside itself. Their own copy is the one that they edit.
    theirs = {note["id"] for _, note, is_ours in notes if not is_ours}
    ours = {note["id"]: note for _, note, is_ours in notes if is_ours and note["id"] in theirs}
    kept: list[Any] = [
        {**ours[note["id"]], **{key: note[key] for key in ("kind", "title", "text")}}
        if note["id"] in ours
        else note
        for _, note, is_ours in notes
        if not (is_ours and note["id"] in theirs)
    ]
    return document.of(kept, edges), faults


def _is_spare(path: str, known: Known) -> bool:
    """Whether it is a page of one of this project's notes, with nothing in it that SIA lacks."""
    try:
        source = _source(path)
        properties, body = pages.parts(source)
        note = scrubbing.scrub(pages.exported(properties, body)[0])
    except parsing.Unreadable:
        return False
    if note["id"] not in known.histories:
        return False
    if pages.is_untouched(source):
        return True
    tags = known.notes[note["id"]]["tags"] if note["id"] in known.notes else []
    is_edit = note["id"] in known.notes and note["text"] != known.notes[note["id"]]["text"]
    has_tags = is_edit or {*note["tags"]} <= {*tags}
    return known.has_words_of(note) and has_tags and not pages.has_additions(properties)


def _left(name: str) -> Finding:
    message = (
        f"{name} is a link, someone else's file, or has edits that were not imported. It was left alone."
    )
    return warning("export-blocked", message, "Import the vault or move the file, then export again.", name)


def write(folder: str, held: Document, known: Known) -> tuple[int, int, list[Finding]]:
    """How many pages were written and removed, and those that could not be."""
    names = {note["id"]: pages.name_of(note) for note in held["notes"]}
    edges: dict[str, list[ExportedEdge]] = {}
    for edge in held["edges"]:
        edges.setdefault(edge["source"], []).append(edge)
    os.makedirs(folder, exist_ok=True)
    wanted = {f"{name}.md" for name in names.values()}
    spare = [
        path
        for name in _pages(folder)
        if name not in wanted and os.path.dirname(name) in ontology.KINDS
        if _is_spare(path := os.path.join(folder, name), known)
    ]
    for path in spare:
        files.remove(path)
    written, findings = 0, []
    for note in held["notes"]:
        name, content = f"{names[note['id']]}.md", pages.page(note, edges.get(note["id"], []), names)
        path, above = os.path.join(folder, name), os.path.join(folder, note["kind"])
        if os.path.islink(path) or os.path.islink(above) or os.path.isfile(above):
            findings.append(_left(name))
        elif text.try_read(path) == content:
            continue
        elif os.path.lexists(path) and not _is_spare(path, known):
            findings.append(_left(name))
        else:
            files.write(path, content, above, durable=False)
            written += 1
    return written, len(spare), findings
