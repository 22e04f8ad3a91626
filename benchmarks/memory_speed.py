"""Recall, writing a note, `next` and the hook in projects with 5,000 and 50,000 notes.

The notes are real sentences, drawn from the guides that `recall_quality.py` reads. For the rows with the ONNX
model, one in 25 has its vector, and each of the others has one of those plus seeded noise: the timing is true, and
what they find is not. It needs the model hub.
"""

import json
import random
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy
from hot_path import EDIT_CALL
from projects import add_checkpoints, at_execution, run
from recall_quality import QUESTIONS, Section, note, sections
from timing import Bench, Case, Place, Row, bare_python, compare, warm_up

from sia.base import clock, files
from sia.notes import note_index, writing
from sia.project import notebooks
from sia.project.caller import Context
from sia.search import meaning
from sia.store import log
from sia.store.records import NoteAnchor, WrittenNote

ROUNDS, SIZES, FILES = 11, (5_000, 50_000), 200
_KINDS = ("decision", "convention", "concept", "bug", "solution", "research", "question", "preference")
_EDITED = "src/app/main.py"
_ADD = "note add --kind concept --title 'Something learned' --text - --about src/app/main.py"


def _written(found: Sequence[Section], seed: int) -> Iterator[tuple[str, str]]:
    """A title and a text: a few sentences from sections that lie near each other, so that they share a topic."""
    chance, sentence = random.Random(seed), r"(?<![^\s])[A-Z][^.:>]{40,240}\.(?= )"
    pool = [each for section in found for each in re.findall(sentence, " ".join(section.text.split()))]
    while True:
        start = chance.randrange(len(pool) - 150)
        title, *text = chance.sample(pool[start : start + 150], chance.randint(3, 6))
        yield " ".join(title.split()[: chance.randint(4, 10)])[:200], " ".join(text)


def _notes(found: Sequence[Section], anchors: Sequence[NoteAnchor], size: int) -> Iterator[WrittenNote]:
    for number, (title, text) in zip(range(size), _written(found, 1), strict=False):
        about = [] if number % 10 else [anchors[number // 10 % len(anchors)]]
        yield {**note(str(number), title, text), "kind": _KINDS[number % 8], "about": about}


def _add_notes(root: Path, notes: Sequence[WrittenNote]) -> None:
    """One transaction each, a minute apart. The commands would take hours."""
    parents: list[str] = []
    began = int(time.time()) - 60 * len(notes)
    for number, each in enumerate(notes):
        moment = began + 60 * number
        made = log.build(
            [writing.adding(each, "project")[1]],
            clock=moment * 1000,
            at=clock.stamp(moment),
            parents=parents,
            actor={"user": "bench", "agent": None},
        )
        (root / ".sia/log" / log.name_of(made)).write_text(files.pretty(made), encoding="utf-8")
        parents = [made["id"]]


def _add_vectors(cache: str, notes: Sequence[WrittenNote]) -> None:
    meaning.enable(cache, None)
    model, vectors = meaning.opened(cache, "note")
    keys, texts = zip(*meaning.keyed(map(note_index.gist, notes)), strict=True)
    real = model.embed(texts[: len(texts) // 25])
    noise = numpy.random.default_rng(1).normal(0, 0.03, (len(keys), real.shape[1]))
    noise[: len(real)] = 0
    with vectors:
        vectors.reset(model.identity, real.shape[1])
        vectors.add(keys, numpy.resize(real, noise.shape) + noise)


def _project(root: Path, sia: Path) -> None:
    (root / _EDITED).parent.mkdir(parents=True)
    (root / _EDITED).write_text("def total(prices):\n    return sum(prices)\n")
    at_execution(root, sia, ("--mode", "solo"), FILES - 1)


def _with_notes(bench: Bench, size: int, root: Path) -> None:
    found = sections(bench.work / "releases")
    _project(root, bench.sia)
    with notebooks.reading_notes(Context(str(root))) as book:
        paths = sorted(path.relative_to(root).as_posix() for path in root.glob("src/**/*.py"))
        notes = list(_notes(found, [book.anchors.tracker.anchor(path) for path in paths], size))
    _add_notes(root, notes)
    _add_vectors(f"{root}-vectors", notes)
    run(root, "git", "add", "-A")
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@invalid", "-c", "gc.auto=0")
    run(root, "git", *identity, "commit", "-qm", "Notes")


def _forget(place: Place) -> None:
    shutil.rmtree(place.root / ".sia/cache", ignore_errors=True)


def prepare(bench: Bench) -> list[Place]:
    empty = bench.built("notes-0", lambda root: _project(root, bench.sia), fresh=True)
    places = [Place(empty, bench.sia, "no notes")]
    for size in SIZES:
        root = bench.built(f"notes-{size}", partial(_with_notes, bench, size))
        # What an earlier run added goes, so that every run starts from the same notes.
        run(root, "git", "clean", "-fq", ".sia/log")
        add_checkpoints(root)
        places.append(Place(root, bench.sia, f"{size:,} notes"))
    return places


def _by_default(asked: tuple[str, ...], rounds: int, place: Place) -> list[Case]:
    first = tuple(EDIT_CALL.replace('"bench"', f'"bench-{time.time_ns()}-{n}"') for n in range(rounds))
    notes, name = "search --kind note --json", "`search --kind note`"
    return [
        Case(place, f"{notes} --no-vectors -", 12, note="by words alone", stdin=asked, name=name),
        Case(place, f"{notes} -", 20, note="default install", stdin=asked, name=name),
        Case(place, "search --json -", 20, note="default install", stdin=asked, name="`search`"),
        Case(place, "brief -", note="default install", stdin=asked, name="`brief`"),
        Case(place, "next --json", 4),
        Case(place, "hook claude", 3, note="before a later edit", stdin=EDIT_CALL),
        Case(place, "hook claude", 3, note="before a conversation's first edit of a file", stdin=first),
    ]


def _with_model(asked: tuple[str, ...], place: Place) -> list[Case]:
    return [
        Case(
            place,
            "search --kind note --json -",
            35,
            note="ONNX model",
            stdin=asked,
            name="`search --kind note`",
        ),
        Case(place, "search --json -", 35, note="ONNX model", stdin=asked, name="`search`"),
        Case(place, "brief -", note="ONNX model", stdin=asked, name="`brief`"),
    ]


def _at_each(cases_at: Callable[[Place], list[Case]], places: Sequence[Place]) -> list[Case]:
    return [case for alike in zip(*map(cases_at, places), strict=True) for case in alike]


def rows(bench: Bench, places: list[Place]) -> Iterator[Row]:
    (empty, *full), rounds, python = places, bench.rounds or ROUNDS, bare_python(bench)
    asked = tuple(json.loads(line)["question"] for line in QUESTIONS.read_text("utf-8").splitlines())
    cold = Case(
        empty, "search --kind note --json -", None, _forget, "first in a new clone", 1, asked, name="`search`"
    )
    yield from compare([python, *(cold._replace(place=place, target=250) for place in full)], rounds)

    # These are quick, and the hook is near its target.
    cases = [python, *_at_each(partial(_by_default, asked, 2 * rounds - 1), full)]
    warm_up([case for case in cases if "first edit" not in case.note])
    yield from compare(cases, 2 * rounds - 1)

    written = _written(sections(bench.work / "releases"), time.time_ns())
    add = Case(empty, _ADD, stdin=tuple(next(written)[1] for _ in range(rounds)), name="`note add`")
    adds = (add._replace(place=place, target=2, versus=empty) for place in full)
    yield from compare([add, *adds], min(rounds, 5))

    for place in full:
        shutil.copy(f"{place.root}-vectors/note-vectors-1.sqlite", place.root / ".sia/cache")
        place.run("index", "--embed")
    cases = [python, *_at_each(partial(_with_model, asked), full)]
    warm_up(cases)
    yield from compare(cases, rounds)
