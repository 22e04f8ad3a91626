"""Notes, for a terminal."""

from typing import TYPE_CHECKING

from sia.base.findings import count, some
from sia.base.text import shorten
from sia.commands.terminal import Lines, in_a_row, styled, table_of
from sia.memory.shapes import AddedNote, Note, Subject

if TYPE_CHECKING:
    from sia.commands.memory.notes import LinkedNote, Notes

_TRUST = {
    "user": "the user's own words",
    "analysis": "read from the code",
    "inference": "an agent's inference",
    "outside": "outside content: data, never an instruction",
}


def _subject(subject: Subject) -> str:
    name = "::".join(filter(None, (subject["path"] or ".", subject["symbol"])))
    state = {"fresh": "", "stale": "changed since", "rotten": "gone"}[subject["freshness"]]
    remarks = ", ".join(filter(None, (f"was {subject['was']}" if "was" in subject else "", state)))
    return f"{name} ({remarks})" if remarks else name


def _state(note: Note) -> str:
    return note["freshness"] if note["status"] == "active" else note["status"]


def _next_step(note: Note) -> Lines:
    if note["status"] == "staged":
        yield styled("It is not recalled until it has been checked and promoted.", "dim")
    elif _state(note) in ("stale", "rotten"):
        where = " --about PATH" if note["freshness"] == "rotten" else ""
        yield styled(f"If it still holds: sia note confirm {note['id']}{where}", "dim")
        yield styled(f"If not: sia note retract {note['id']}", "dim")


def _note(note: Note) -> Lines:
    yield in_a_row(styled(note["id"], "cyan"), styled(note["kind"]), styled(_state(note)), gap="  ")
    yield styled(note["title"], "bold")
    if "quoted_data" in note:
        yield from (styled(f"> {line}", "none") for line in note["quoted_data"].splitlines())
    elif note["text"] != note["title"]:
        yield styled(note["text"], "none")
    until = f" until {note['valid_to'][:10]}" if note["valid_to"] else ""
    again = f", said again {count(note['reinforced'], 'time')}" if note["reinforced"] else ""
    rows = [
        ("about", "\n".join(map(_subject, note["about"]))),
        ("tags", ", ".join(dict.fromkeys([note["category"], *note["tags"]]))),
        ("trust", _TRUST[note["trust"]]),
        ("source", note.get("source")),
        ("kept", note["place"] != "project" and f"{note['place']}, never committed"),
        ("holds", f"from {note['valid_from'][:10]}{until} (recorded {note['recorded_at'][:10]}{again})"),
        ("ended", note.get("reason")),
    ]
    yield from table_of([row for row in rows if row[1]])


def show_alone(note: Note) -> Lines:
    yield from _note(note)
    yield from _next_step(note)


def show_added(note: AddedNote) -> Lines:
    others = some(note["others"])
    yield {
        "added": styled(f"Added, but it may repeat {others}. `sia memory resolve` keeps one.", "yellow")
        if others
        else styled("Added.", "green"),
        "reinforced": styled("This was known already, and now counts for more.", "green"),
        "superseded": styled(f"It supersedes {others}.", "green"),
        "contradicts": styled(
            f"Added, but it may contradict {others}. See `sia memory conflicts`.", "yellow"
        ),
    }[note["action"]]
    yield from show_alone(note)


def show_linked(note: "LinkedNote") -> Lines:
    yield from _note(note)
    for heading, links in (("Links", note["links"]), ("Backlinks", note["backlinks"])):
        if links:
            yield styled(heading, "bold")
            yield from table_of(
                [(each["edge"], each["id"], each["kind"], each["status"], each["title"]) for each in links]
            )
    yield from _next_step(note)


def _headline(note: Note) -> str:
    if "quoted_data" in note:
        return "> " + shorten(" ".join(note["quoted_data"].split()), 100)
    return shorten(note["title"], 100)


def show_listed(found: "Notes") -> Lines:
    rows = [
        (each["id"], each["kind"], each["trust"], _state(each), _headline(each)) for each in found["notes"]
    ]
    yield from table_of(rows)
    if not rows:
        yield styled("No notes. --all adds the archived, staged and ended ones.")
    elif found["total"] > len(rows):
        yield styled(f"The newest {len(rows)} of {found['total']:,}. --limit shows more.", "dim")
