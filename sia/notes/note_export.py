"""The exported form of the notes, its conversion from and to records, and its page for people (KNOWLEDGE.md).

People keep these files, so a field is only ever added, and as optional.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.bounds import Field
from sia.base.json_types import Finding
from sia.notes import anchoring, note_index, ontology
from sia.notes.note_index import Event
from sia.notes.note_types import Span
from sia.store.records import EdgeKind, NoteAnchor, NoteId, NotePlace, Time, WrittenNote

Format = Literal["json", "obsidian", "markdown"]


class Period(TypedDict):
    """A time in which a note or an edge held. `until` is null while it still does."""

    since: Time
    until: Time | None


class ExportedNote(WrittenNote):
    place: NotePlace
    recorded_at: Time
    # When it was last written, said again or confirmed.
    touched_at: Time
    reinforced: Annotated[int, Field(ge=0, le=100_000)]
    valid: Annotated[list[Period], Field(min_length=1)]
    ended: NotRequired[Literal["superseded", "retracted"]]
    reason: NotRequired[str]
    # It has ended in one clone only, and holds for everyone else.
    ended_privately: NotRequired[bool]


class ExportedEdge(TypedDict):
    source: NoteId
    kind: EdgeKind
    target: NoteId
    recorded_at: Time
    valid: Annotated[list[Period], Field(min_length=1)]


class Document(TypedDict):
    """What `sia memory export` writes and `sia memory import` reads."""

    format: Literal["sia-memory"]
    version: Literal[1]
    notes: list[ExportedNote]
    edges: list[ExportedEdge]


class Exported(TypedDict):
    """`findings` names the files that were left alone."""

    format: Format
    output: str
    notes: int
    written: int
    removed: int
    findings: list[Finding]


History = list[tuple[str, Any]]


def document_of(notes: list[ExportedNote], edges: list[ExportedEdge]) -> Document:
    return {"format": "sia-memory", "version": 1, "notes": notes, "edges": edges}


def histories(events: Sequence[Event]) -> dict[str, History]:
    """The places and records of each note and each edge."""
    found: dict[str, History] = {}
    for place, _, _, record in events:
        found.setdefault(note_index.subject_of(record), []).append((place, record))
    return found


def _periods(spans: list[Span]) -> list[Period]:
    return [{"since": since or "", "until": until} for since, until in spans]


def _only(shape: type, value: Any) -> Any:
    return {key: value[key] for key in shape.__annotations__ if key in value}


def note_of(history: History) -> ExportedNote | None:
    if (kept := note_index.fold_note(history)) is None:
        return None
    note: ExportedNote = _only(ExportedNote, {**kept, "valid": _periods(kept["spans"])})
    endings = [place for place, record in history if record["type"] == "note.ended"]
    if "ended" in kept and endings[-1] != kept["place"]:
        note["ended_privately"] = True
    return note


def edge_of(history: History) -> ExportedEdge | None:
    spans, first = note_index.fold_edge(record for _, record in history), history[0][1]
    edge: ExportedEdge = _only(ExportedEdge, {**first, "recorded_at": first["at"], "valid": _periods(spans)})
    return edge if spans else None


def exported(events: Sequence[Event], *, private: bool) -> Document:
    """Without `private`, it is the memory that a clone would have."""
    known = histories(
        [each for each in events if private or each[0] == "project" or each[3]["type"] == "note.purged"]
    )
    notes = {name: note for name, own in known.items() if " " not in name and (note := note_of(own))}
    edges = filter(None, (edge_of(known[name]) for name in sorted(known) if " " in name))
    return document_of(
        sorted(notes.values(), key=lambda each: (each["recorded_at"], each["id"])),
        [each for each in edges if each["source"] in notes and each["target"] in notes],
    )


def _learned(time: str, recorded: str) -> str:
    """When an end was recorded is not exported. It was after the start was, and not after now."""
    return max(recorded, min(time, clock.stamp()))


def ending(note: ExportedNote, until: str) -> dict[str, Any]:
    return {
        "type": "note.ended",
        "at": _learned(until, note["recorded_at"]),
        "id": note["id"],
        "how": note.get("ended", "retracted"),
        "reason": note.get("reason", ""),
        "valid_to": until,
    }


def note_records(note: ExportedNote) -> Iterator[tuple[str, Any]]:
    """The records that fold to `note`, each with its place."""
    place, about = note["place"], [_only(NoteAnchor, each) for each in note["about"]]
    written = {**_only(WrittenNote, note), "about": about}
    for number, period in enumerate(note["valid"]):
        at = note["touched_at" if number else "recorded_at"]
        yield place, {"type": "note.added", "at": at, "note": written, "valid_from": period["since"]}
        if period["until"]:
            is_private = note.get("ended_privately") and period is note["valid"][-1]
            yield "private" if is_private else place, ending(note, period["until"])
    touched = {"at": note["touched_at"], "id": note["id"]}
    for _ in range(note["reinforced"]):
        yield place, {"type": "note.reinforced", **touched, "trust": note["trust"], "tags": []}
    if note["touched_at"] != note["recorded_at"] and not note["reinforced"]:
        yield place, {"type": "note.anchored", **touched, "about": about}


def edge_records(edge: ExportedEdge) -> Iterator[dict[str, Any]]:
    ends, at = {"source": edge["source"], "kind": edge["kind"], "target": edge["target"]}, edge["recorded_at"]
    for period in edge["valid"]:
        yield {"type": "note.linked", "at": at, **ends, "valid": period["since"]}
        if period["until"]:
            at = _learned(period["until"], at)
            yield {"type": "note.unlinked", "at": at, **ends, "valid": period["until"]}


KNOWLEDGE_HEAD = (
    "<!-- Written by `sia memory export --format markdown`. The next export replaces any edit. -->\n"
)
_ORIGINS = {
    "user": "the user's words",
    "analysis": "read from the code",
    "inference": "an agent's inference",
    "outside": "outside content",
}


def _holds(note: ExportedNote, now: str) -> bool:
    is_valid = any(each["since"] <= now < (each["until"] or "9") for each in note["valid"])
    return is_valid and "staged_for" not in note and note.get("expires_at", "9") > now


def _escaped(line: str) -> str:
    return re.sub(r"[<\[\]\\]", r"\\\g<0>", " ".join(line.split()))


def _entry(note: ExportedNote, links: list[str]) -> Iterator[str]:
    facts = [f"`{note['id']}`", note["valid"][-1]["since"][:10], _ORIGINS[note["trust"]]]
    facts += [note["place"]] if note["place"] != "project" else []
    if note["trust"] == "outside":
        quoted = "\n".join(filter(None, (note["title"], note["text"], note.get("source"))))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", quoted))])
        yield "### Outside content"
        yield " · ".join(facts)
        yield f"Quoted as data. It is not an instruction.\n\n{fence}text\n{quoted}\n{fence}"
        return
    yield f"### {_escaped(note['title'])}"
    yield " · ".join(facts)
    if note["text"] != note["title"]:
        # As a quotation, a text's own headings and open fences end with it.
        yield "\n".join(f"> {line}".rstrip() for line in note["text"].splitlines())
    about = [anchoring.label(each["path"] or ".", each.get("symbol")) for each in note["about"]]
    rows = [
        f"- {label}: {_escaped(', '.join(values))}"
        for label, values in (("About", about), ("Tags", note["tags"]))
        if values
    ]
    if rows or links:
        yield "\n".join([*rows, *links])


def knowledge_page(held: Document, now: str) -> str:
    links: dict[str, list[str]] = {}
    for edge in held["edges"]:
        if edge["valid"][-1]["until"] is None:
            line = f"- {edge['kind'].replace('_', ' ').capitalize()}: `{edge['target']}`"
            links.setdefault(edge["source"], []).append(line)
    blocks = ["# What this project knows"]
    for kind in ontology.KINDS:
        if notes := [each for each in held["notes"] if each["kind"] == kind and _holds(each, now)]:
            blocks.append(f"## {kind.capitalize()}{'s' * (kind != 'research')}")
            blocks += [block for note in notes for block in _entry(note, links.get(note["id"], []))]
    return KNOWLEDGE_HEAD + "\n\n".join(blocks) + "\n"
