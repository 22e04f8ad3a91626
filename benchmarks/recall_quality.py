"""How often a search of notes finds the section of a real document that answers a paraphrased question.

Each section of the guides of three releases is one note, with its file as the source, as `sia memory ingest` has it.
`recall_questions.jsonl` has a model-labelled question for each section that `--draw` lists and that has something to
ask about. Settings are tuned on one half of them only.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from locomo import BY_WORDS, DEFAULT, UPGRADED
from projects import run
from search_quality import unpacked

from sia.base.hashes import digest
from sia.context import recalled_notes
from sia.notes import note_meaning, recall, writing
from sia.notes.notebook import Notebook
from sia.project import notebooks
from sia.project.caller import Context
from sia.search import meaning, passages
from sia.store.records import WrittenNote

QUESTIONS = Path(__file__).with_name("recall_questions.jsonl")
_GUIDES = {
    ("django", "2.2"): ("docs/topics/**/*.txt", "docs/faq/*.txt"),
    ("pytest", "5.4.0"): ("doc/en/*.rst",),
    ("npm:axios", "1.6.2"): ("README.md",),
}
_LEAST_WORDS = 25
_DRAWN = 132


class Section(NamedTuple):
    address: str
    title: str
    text: str


def _sections(name: str, text: str) -> Iterator[Section]:
    lines = text.split("\n")
    for each in passages.of_prose(text, len(lines)):
        own = lines[each.line - 1 : each.end_line]
        body = "\n".join(line for line in own if line.strip("=~^*+-# ") not in ("", each.title))
        if each.title and len(body.split()) >= _LEAST_WORDS:
            yield Section(f"{name}:{each.line}", each.title, body)


def sections(repos: Path) -> list[Section]:
    found: list[Section] = []
    for release, patterns in _GUIDES.items():
        folder = unpacked(*release, repos)
        for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
            if path.stem != "changelog":
                found += _sections(path.relative_to(repos).as_posix(), path.read_text("utf-8"))
    return found


def note(name: str, title: str, text: str) -> WrittenNote:
    return {
        "id": f"note-{digest(name, 10)}",
        "kind": "concept",
        "title": title,
        "text": text,
        "category": writing.infer_category(title, text),
        "tags": writing.infer_tags(title, text),
        "about": [],
        "trust": "user",
    }


def _rank(book: Notebook, question: Mapping[str, str], *, vectors: bool) -> int:
    found = recall.find(book, recall.Ask(question["question"], vectors=vectors))
    ids, wanted = [each.note["id"] for each in found], f"note-{digest(question['section'], 10)}"
    return ids.index(wanted) + 1 if wanted in ids else 1_000


def halves() -> dict[str, list[dict[str, str]]]:
    questions = [json.loads(line) for line in QUESTIONS.read_text("utf-8").splitlines()]
    return {
        name: [each for each in questions if int(digest(each["section"], 8), 16) % 2 == side]
        for side, name in enumerate(("tuning", "held out"))
    }


@contextmanager
def _notebook(found: Sequence[Section]) -> Iterator[Notebook]:
    notes: list[WrittenNote] = [{**note(*each), "source": each.address.rpartition(":")[0]} for each in found]
    with tempfile.TemporaryDirectory(prefix="sia-bench-") as root:
        run(Path(root), sys.executable, "-m", "sia", "init", "--mode", "solo")
        with notebooks.writing_notes(Context(root)) as book:
            book.commit([writing.adding(each, "project") for each in notes])
            yield book


def briefed(
    found: Sequence[Section], questions: Sequence[Mapping[str, str]]
) -> tuple[list[bool], list[bool]]:
    """Each release's sections are a project of their own, and each question is a task in all three.

    Gives whether a brief has the right note in the question's own project, and whether it has any in another.
    """
    hits, false_hits = [], []
    for release in dict.fromkeys(each.address.partition("/")[0] for each in found):
        with _notebook([each for each in found if each.address.startswith(release)]) as book:
            for each in questions:
                given = recalled_notes.for_task(book.store, each["question"], {}, vectors=True)
                if each["section"].startswith(release):
                    hits.append(any(own["id"] == f"note-{digest(each['section'], 10)}" for own, _ in given))
                else:
                    false_hits.append(bool(given))
    return hits, false_hits


def ranks(found: Sequence[Section], *, with_model: bool = True) -> dict[str, dict[str, list[int]]]:
    """For each way of searching and each half of the questions, the place of each right section."""

    def asked(vectors: bool) -> dict[str, list[int]]:
        return {half: [_rank(book, each, vectors=vectors) for each in own] for half, own in halves().items()}

    with _notebook(found) as book:
        ways = {BY_WORDS: asked(False), DEFAULT: asked(True)}
        if with_model:
            meaning.enable(book.store.path("cache"), None)
            note_meaning.embed(book)
            ways[UPGRADED] = asked(True)
    return ways


def _report(ways: Mapping[str, Mapping[str, list[int]]]) -> None:
    print(
        "| Search | Questions | Recall at 1 | Recall at 5 | MRR at 10 |\n| --- | --- | ---: | ---: | ---: |"
    )
    for way, found in ways.items():
        for half, own in {**found, "all": [*chain(*found.values())]}.items():
            first, five = (sum(each <= most for each in own) / len(own) for most in (1, 5))
            reciprocal = sum(1 / each for each in own if each <= 10) / len(own)
            print(f"| {way} | {half} ({len(own)}) | {first:.0%} | {five:.0%} | {reciprocal:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=Path, required=True, help="where the releases are unpacked")
    parser.add_argument("--draw", action="store_true", help="only print the sections to write questions for")
    given = parser.parse_args()
    found = sections(given.repos)
    if given.draw:
        for each in random.Random(6).sample(found, _DRAWN):
            print(json.dumps(each._asdict()))
        return
    with tempfile.TemporaryDirectory(prefix="sia-bench-") as work:
        os.environ["XDG_CONFIG_HOME"] = str(Path(work, "config"))
        print(f"{len(found):,} sections\n")
        _report(ranks(found))
        for half, own in halves().items():
            hits, false_hits = map(mean, briefed(found, own))
            print(
                f"\nBriefs, {half}: {hits:.0%} have the right note; {false_hits:.0%} have one of another project."
            )


if __name__ == "__main__":
    main()
