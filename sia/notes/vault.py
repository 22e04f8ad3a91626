"""The notes as a folder of Markdown pages that Obsidian opens, and back. Links in it are never followed."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from sia.base import clock, files, git, text
from sia.base.findings import warning
from sia.base.hashes import digest
from sia.base.json_types import Finding
from sia.notes import anchoring, note_export, note_import, ontology, writing
from sia.notes.note_export import Document, ExportedEdge, ExportedNote
from sia.notes.note_import import Known
from sia.store import json_files, log

_PROPERTIES = {"id", "kind", "title", "tags", "trust", "status", "about", "sia", "seal", *ontology.EDGES}
_FRONT = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_SEAL = re.compile(r'^seal: "(\w+)"\n', re.MULTILINE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def page_name(note: ExportedNote) -> str:
    """Only letters, digits and hyphens of the title are used, and the id tells two alike titles apart."""
    words = " ".join(re.findall(r"[\w-]+", note["title"]))[:60].encode()[:120].decode(errors="ignore")
    return f"{note['kind']}/{words.strip(' -') or 'Note'} {note['id'][5:]}"


def _shown(text: str) -> str:
    return _UNPRINTABLE.sub("", text).strip()


def _flow(value: object) -> str:
    """JSON is YAML, but for a few characters."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _words(title: str, text: str) -> str:
    return digest(ascii([title, text]), 12)


def page_of(note: ExportedNote, edges: Sequence[ExportedEdge], names: Mapping[str, str]) -> str:
    """What people edit has properties of its own. The rest is one string, which an editor leaves as it is."""
    shown: dict[str, Any] = {"id": note["id"], "kind": note["kind"], "title": note["title"]}
    shown["tags"] = note["tags"]
    body = _shown(note["text"])
    rest = {key: value for key, value in note.items() if key not in shown and (key, value) != ("text", body)}
    rest |= {"edges": edges, "words": _words(note["title"], note["text"])}
    shown["trust"] = note["trust"]
    shown["status"] = note.get("ended", "staged" if "staged_for" in note else "active")
    shown["about"] = [anchoring.label(each["path"], each.get("symbol")) for each in note["about"]]
    for edge in edges:
        if edge["valid"][-1]["until"] is None:
            shown.setdefault(edge["kind"], []).append(f"[[{names[edge['target']].partition('/')[2]}]]")
    packed = (
        json.dumps(rest, sort_keys=True, separators=(",", ":")).replace("'", "''").replace("\x7f", "\\u007f")
    )
    front = "".join(f"{key}: {_flow(value)}\n" for key, value in shown.items()) + f"sia: '{packed}'\n"
    seal = digest(f"---\n{front}---\n{body}\n", 16)
    return f'---\n{front}seal: "{seal}"\n---\n{body}\n'


def is_untouched(source: str) -> bool:
    seal = _SEAL.search(source)
    return seal is not None and digest(_SEAL.sub("", source, 1), 16) == seal[1]


def page_parts(source: str) -> tuple[dict[str, Any], str]:
    """Its properties, in which every plain value is a string, and its body."""
    if (front := _FRONT.match(source)) is None:
        return {}, source.strip()
    try:
        properties = yaml.load(front[1] or "", yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError):
        properties = None
    if not isinstance(properties, dict):
        raise json_files.Unreadable("its front matter is not a YAML mapping")
    return properties, source[front.end() :].strip()


def has_additions(properties: Mapping[str, Any]) -> bool:
    return not _PROPERTIES.issuperset(properties)


def _given(properties: Mapping[str, Any], key: str, default: str) -> str:
    if not isinstance(value := properties.get(key) or default, str):
        raise json_files.Unreadable(f"its {key} is not text")
    return value


def _tags(properties: Mapping[str, Any]) -> list[str]:
    tags = properties.get("tags") or []
    tags = tags.replace(",", " ").split() if isinstance(tags, str) else tags
    if not isinstance(tags, list) or not all(isinstance(each, str) for each in tags):
        raise json_files.Unreadable("its tags are not a list of words")
    return tags


def exported_note(properties: Mapping[str, Any], body: str) -> tuple[Any, list[Any]]:
    """The note and the edges of a page that SIA wrote. Words that were edited are their editor's own."""
    rest = json_files.parse(_given(properties, "sia", ""))
    if not isinstance(rest, dict) or not isinstance(edges := rest.pop("edges", None), list):
        raise json_files.Unreadable("its `sia` property was edited")
    note = {**rest, **{key: _given(properties, key, "") for key in ("id", "kind", "title")}}
    exact = note.get("text")
    note["text"] = exact if isinstance(exact, str) and _shown(exact) == body else body
    note["tags"] = _tags(properties)
    if note.pop("words", None) != _words(note["title"], note["text"]) and note.get("trust") != "outside":
        note["trust"] = "user"
    return note, edges


def handwritten_note(path: str, properties: Mapping[str, Any], body: str) -> Any:
    """The note for a page that someone wrote. Its id comes from `path`, so a later edit is known as one."""
    folder, stem = os.path.basename(os.path.dirname(path)), os.path.basename(path)[:-3]
    heading = re.match(r"# +(.+)\n*", body)
    title = _given(properties, "title", heading[1] if heading else stem)
    title, text = log.scrub([" ".join(title.split()), body[heading.end() if heading else 0 :]])
    now, title = clock.stamp(), title[: writing.MOST_TITLE]
    return {
        "id": f"note-{digest(ascii(path), 10)}",
        "kind": _given(properties, "kind", folder if folder in ontology.KINDS else "concept"),
        "title": title,
        "text": text or title,
        "category": writing.infer_category(title, text),
        "tags": [each.lower() for each in log.scrub(_tags(properties))] or writing.infer_tags(title, text),
        "about": [],
        "trust": "user",
        "place": "project",
        "recorded_at": now,
        "touched_at": now,
        "reinforced": 0,
        "valid": [{"since": now, "until": None}],
    }


def _pages(folder: str) -> Iterator[str]:
    for above, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [each for each in folders if not git.is_worktree(os.path.join(above, each))]
        for name in sorted(names):
            path = os.path.join(above, name)
            if name.endswith(".md") and not os.path.islink(path) and os.path.isfile(path):
                yield os.path.relpath(path, folder).replace(os.sep, "/")


def _source(path: str) -> str:
    return json_files.content(path).replace("\r\n", "\n")


def read(folder: str) -> tuple[Document, list[str]]:
    """Its notes and edges, and the faults of the pages that could not be read."""
    names = list(_pages(folder))
    if sum(os.path.getsize(os.path.join(folder, name)) for name in names) > note_import.MOST_BYTES:
        note_import.refuse_import(
            [f"The vault holds more than {note_import.MOST_BYTES:,} bytes of Markdown."]
        )
    notes, edges, faults = list[Any](), list[Any](), list[str]()
    for name in names:
        try:
            properties, body = page_parts(_source(os.path.join(folder, name)))
            if "sia" in properties:
                note, own = exported_note(properties, body)
            elif body:
                note, own = handwritten_note(f"{os.path.basename(folder)}/{name}", properties, body), []
            else:
                continue
        except json_files.Unreadable as damage:
            faults.append(f"{name}: {damage.reason}.")
            continue
        if wrong := list(note_import.misshapen(ExportedNote, note, name)):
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
    return note_export.document_of(kept, edges), faults


def _is_spare(path: str, known: Known) -> bool:
    """Whether it is a page of one of this project's notes, with nothing in it that SIA lacks."""
    try:
        source = _source(path)
        properties, body = page_parts(source)
        note = log.scrub(exported_note(properties, body)[0])
    except json_files.Unreadable:
        return False
    if note["id"] not in known.histories:
        return False
    if is_untouched(source):
        return True
    tags = known.notes[note["id"]]["tags"] if note["id"] in known.notes else []
    is_edit = note["id"] in known.notes and note["text"] != known.notes[note["id"]]["text"]
    has_tags = is_edit or {*note["tags"]} <= {*tags}
    return known.has_words_of(note) and has_tags and not has_additions(properties)


def _left(name: str) -> Finding:
    message = (
        f"{name} is a link, someone else's file, or has edits that were not imported. It was left alone."
    )
    return warning("export-blocked", message, "Import the vault or move the file, then export again.", name)


def write(folder: str, held: Document, known: Known) -> tuple[int, int, list[Finding]]:
    """How many pages were written and removed, and those that could not be."""
    names = {note["id"]: page_name(note) for note in held["notes"]}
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
        name, content = f"{names[note['id']]}.md", page_of(note, edges.get(note["id"], []), names)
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
