"""The decision log: what was decided, by whom and why, and what became of it."""

from sia.base.findings import count
from sia.extras.reports import knowledge
from sia.extras.reports.shapes import Question, Report, ReportSection, report, section
from sia.memory.notebook import Notebook

_SOURCES = {"user": "the user", "analysis": "the project", "inference": "an agent", "outside": "outside"}


def made(book: Notebook, since: str, until: str) -> ReportSection:
    """The newest first. One that ended in the period is there too, whenever it was made."""
    heirs = {each["target"]: each["source"] for each in book.edges() if each["kind"] == "supersedes"}
    rows = []
    for note in map(book.shown, reversed(book.where("kind = 'decision' AND NOT staged"))):
        if not any(
            at and since <= at <= until for at in (note["recorded_at"], note["valid_from"], note["valid_to"])
        ):
            continue
        state = "holds" if note["status"] in ("active", "archived") else str(note["status"])
        if state == "superseded" and note["id"] in heirs:
            state += f" by: {knowledge.title(book.require(heirs[note['id']]))}"
        elif state == "holds" and note["freshness"] != "fresh":
            state += f", but is {note['freshness']}"
        elif note.get("reason"):
            state += f": {note['reason']}"
        words = (knowledge.title(note), knowledge.grounds(note))
        rows.append((note["valid_from"], *words, _SOURCES[note["trust"]], state, note["id"]))
    return section("decisions", "Decisions", "at decision why source state id", rows)


def log(question: Question) -> Report:
    with knowledge.notebook(question.store) as book:
        found = made(book, question.since, question.until)
    scant = "Too little data: no decision is recorded for this period. `sia note add` records one."
    summary = f"{count(len(found['rows']), 'decision')}, the newest first." if found["rows"] else scant
    return report("digest", "Decision log", summary, [found])
