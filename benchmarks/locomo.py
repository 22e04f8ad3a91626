"""Recall on LoCoMo (Maharana et al., 2024), whose authors labelled the turns that answer each question.

Each turn is one note, written and searched through `sia.memory.Memory`: the speaker is its title, the turn and its
image's caption its text, and the session its source and date. The score is the share of a question's evidence turns
in the top ten, over categories 1 to 4. Settings are tuned on the first five conversations only.

The data is not for commercial use, and is no part of SIA. It is read from a path, or cloned.
"""

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from projects import run

from sia.memory import Memory
from sia.notes import note_meaning, recall
from sia.project import notebooks
from sia.project.caller import Context
from sia.search import embedding, meaning, terms

REPOSITORY = "https://github.com/snap-research/locomo"
HALVES = {"first five": slice(0, 5), "last five": slice(5, 10)}
DEFAULT, UPGRADED = "SIA, default install", "SIA, with the ONNX model"
BY_WORDS = "SIA, by words alone"
TOP = 10


class Turn(NamedTuple):
    id: str
    speaker: str
    text: str
    session: str
    time: str


class Question(NamedTuple):
    text: str
    evidence: set[str]


def cloned(work: Path) -> Path:
    if not (work / "locomo").exists():
        run(work, "git", "clone", "--quiet", "--depth", "1", REPOSITORY, "locomo")
    return work / "locomo/data/locomo10.json"


def turns_of(sample: Any) -> Iterator[Turn]:
    talk = sample["conversation"]
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        time = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for each in talk[session]:
            text = f"{each['text']} {each.get('blip_caption', '')}".strip()
            yield Turn(each["dia_id"], each["speaker"], text, session, f"{time:%Y-%m-%dT%H:%M}Z")


def questions_of(sample: Any, turns: Sequence[Turn]) -> Iterator[Question]:
    """A few name no turn that exists, and are left out."""
    known = {each.id for each in turns}
    for each in sample["qa"]:
        evidence = known.intersection(re.findall(r"D\d+:\d+", " ".join(each["evidence"])))
        if each["category"] <= 4 and evidence:
            yield Question(each["question"], evidence)


def _by_bm25(turns: Sequence[Turn], questions: Sequence[Question]) -> list[list[str]]:
    """SQLite's, over SIA's own stems and stop words."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE turn USING fts5(id UNINDEXED, terms)")
        rows = ((each.id, terms.joined(f"{each.speaker} {each.text}")) for each in turns)
        db.executemany("INSERT INTO turn VALUES (?, ?)", rows)
        query = f"SELECT id FROM turn WHERE turn MATCH ? ORDER BY rank LIMIT {TOP}"
        asked = (" OR ".join(f'"{term}"' for term in terms.of(each.text)) for each in questions)
        return [[name for (name,) in db.execute(query, (each,))] for each in asked]


def _by_minilm(turns: Sequence[Turn], questions: Sequence[Question]) -> list[list[str]]:
    model = embedding.Model(embedding.fetch(None))
    vectors = model.embed([f"{each.speaker}. {each.text}" for each in turns])
    cosines = model.embed([each.text for each in questions]) @ vectors.T
    return [[turns[at].id for at in (-row).argsort()[:TOP]] for row in cosines]


def _remember(memory: Memory, turns: Sequence[Turn]) -> dict[str, str]:
    """Gives each note's turn."""
    names: dict[str, str] = {}
    for each in turns:
        note = memory.add("concept", each.speaker, each.text, source=each.session, valid_from=each.time)
        # A turn that repeats another only reinforces its note, and so cannot be found.
        names.setdefault(note["id"], each.id)
    return names


def _found(
    turns: Sequence[Turn], questions: Sequence[Question], with_model: bool
) -> dict[str, list[list[str]]]:
    with tempfile.TemporaryDirectory(prefix="sia-bench-") as root:
        memory = Memory(root)
        names = _remember(memory, turns)

        def search(question: Question) -> list[str]:
            return [names[each["id"]] for each in memory.search(question.text, limit=TOP)["results"]]

        found = {"BM25": _by_bm25(turns, questions), DEFAULT: [*map(search, questions)]}
        with notebooks.reading_notes(Context(root)) as book:
            by_words = (recall.find(book, recall.Ask(each.text, TOP)) for each in questions)
            found[BY_WORDS] = [[names[each.note["id"]] for each in own] for own in by_words]
        if with_model:
            with notebooks.reading_notes(Context(root)) as book:
                meaning.enable(book.store.path("cache"), None)
                note_meaning.embed(book)
            found |= {"MiniLM alone": _by_minilm(turns, questions), UPGRADED: [*map(search, questions)]}
    return found


def shares(data: Path, half: str, *, with_model: bool = True) -> dict[str, list[float]]:
    """For each way of searching, the share of each question's evidence that it found."""
    scored: dict[str, list[float]] = {}
    for sample in json.loads(data.read_text("utf-8"))[HALVES[half]]:
        turns = list(turns_of(sample))
        questions = list(questions_of(sample, turns))
        for way, found in _found(turns, questions, with_model).items():
            scored.setdefault(way, []).extend(
                len(each.evidence & {*own}) / len(each.evidence)
                for each, own in zip(questions, found, strict=True)
            )
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; without it, the repository is cloned")
    parser.add_argument("--half", choices=HALVES, default="first five")
    parser.add_argument("--no-model", action="store_true", help="leave out what needs the ONNX model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sia-bench-") as work:
        os.environ["XDG_CONFIG_HOME"] = str(Path(work, "config"))
        scored = shares(given.data or cloned(Path(work)), given.half, with_model=not given.no_model)
    print("| Search | Questions | Evidence in the top ten |\n| --- | ---: | ---: |")
    for way, own in scored.items():
        print(f"| {way} | {len(own)} | {mean(own):.1%} |")


if __name__ == "__main__":
    main()
