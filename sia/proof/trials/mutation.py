"""Running the tests on mutants: until one notices, in as few runs as can be, or on all of them for `run --deep`."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from sia.base.findings import some
from sia.proof.edit_reach import Edits
from sia.proof.run_records import Strength
from sia.proof.runs import Standing
from sia.proof.trials import mutants
from sia.proof.trials.mutants import Mutant
from sia.proof.trials.sides import Overlay, Sides
from sia.proof.trials.trial import Subject, Trial, TrialRunner

_MOST_RUNS = 40
_MOST_SECONDS = 300
_MOST_OLD_PARTS = 6
# The owner of a mutant that puts old code back. It may not fit the new code around it, so it is tried last, and alone.
_OLD = "<old>"

Batch = tuple[Mutant, ...]


class Hunt(NamedTuple):
    # Each test that noticed, with the mutants and its message.
    noticed: dict[str, tuple[Batch, str]]
    # For each test: the mutants that loaded and that it ran on.
    ran_on: dict[str, set[Mutant]]
    # The tests that failed in some other way, and so do run the broken code.
    crashed: set[str]
    is_out_of_time: bool


def of_lines(sides: Sides, lines: Mapping[str, Collection[int] | None]) -> list[Mutant]:
    return [each for path in sorted(lines) for each in mutants.of(path, sides.now(path) or b"", lines[path])]


def of_old_parts(sides: Sides) -> list[Mutant]:
    """Each altered file, then each altered passage, as it was. The new names stay, and some old behaviour returns."""
    files, passages = [], []
    for path, lines in sorted(sides.changed_lines.items()):
        old, now = sides.old_source[path], sides.now(path) or b""
        if old is None:
            continue
        if len(sides.old_source) > 1:
            files.append(Mutant(path, min(lines), "the file was put back as it was", _OLD, 0, len(now), old))
        before, after = old.splitlines(keepends=True), now.splitlines(keepends=True)
        for kind, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
            if kind == "replace" and not lines.isdisjoint(range(start + 1, end + 1)):
                span = (len(b"".join(after[:start])), len(b"".join(after[:end])))
                text = b"".join(before[first:last])
                passages.append(Mutant(path, start + 1, "the old lines were put back", _OLD, *span, text))
    return [*files, *passages][:_MOST_OLD_PARTS]


def overlay(sides: Sides, batch: Batch) -> Overlay:
    return {
        path: mutants.applied(sides.now(path) or b"", [each for each in batch if each.path == path])
        for path in {each.path for each in batch}
    }


def in_words(batch: Batch) -> str:
    if len(batch) > 1:
        return f"{len(batch)} mutants at once, in {some(sorted({each.path for each in batch}), 3)}"
    return f"a mutant at {batch[0].path}:{batch[0].line} ({batch[0].what})"


def _likeliest(sides: Sides, owned: Sequence[list[Mutant]], group: Sequence[Subject]) -> Iterator[Mutant]:
    """The first mutant of a function that the tests name, then the one whose line shares most words with them."""
    words = {word for each in group for said in each.test.words for word in re.findall(r"\w+", said)}
    named = [each for each in owned if each[0].owner in words]
    lines = {path: (sides.now(path) or b"").split(b"\n") for path in {each[0].path for each in owned}}

    def shared(mutant: Mutant) -> int:
        line = b"".join(lines[mutant.path][mutant.line - 1 : mutant.line]).decode(errors="replace")
        return len(words.intersection(re.findall(r"\w+", line)) - {"self", "this", mutant.owner})

    yield from (each[0] for each in named[:1])
    best = max((mutant for each in named or owned for mutant in each), key=shared)
    yield from [best] if shared(best) else []


def _batches(sides: Sides, found: Sequence[Mutant], groups: Sequence[Sequence[Subject]]) -> Iterator[Batch]:
    """The likeliest alone. Then one from every function at once, since a test runs only a few of them."""
    by_owner: dict[tuple[str, str], list[Mutant]] = defaultdict(list)
    for each in (each for each in found if each.owner != _OLD):
        by_owner[each.path, each.owner].append(each)
    owned = list(by_owner.values())
    guesses = zip_longest(*(_likeliest(sides, owned, group) for group in groups if owned))
    first = dict.fromkeys(each for row in guesses for each in row if each)
    yield from ((each,) for each in first)
    for row in zip_longest(*([each for each in own if each not in first] for own in owned)):
        yield tuple(filter(None, row))
    yield from ((each,) for each in found if each.owner == _OLD)


def hunt(
    sides: Sides,
    found: Sequence[Mutant],
    groups: Sequence[Sequence[Subject]],
    run: Callable[[Overlay, list[Subject]], Trial],
) -> Hunt:
    """Each group is the tests of one requirement, and is done when one of them has noticed."""
    result = Hunt({}, defaultdict(set), set(), False)
    waiting, began = deque(_batches(sides, found, groups) if found else ()), time.monotonic()
    for _ in range(_MOST_RUNS + 4 * len(groups)):
        unsettled = [group for group in groups if all(each.test.id not in result.noticed for each in group)]
        subjects = list({each.test.id: each for group in unsettled for each in group}.values())
        if not subjects or not waiting:
            break
        if time.monotonic() - began > _MOST_SECONDS:
            return result._replace(is_out_of_time=True)
        batch = waiting.popleft()
        trial, is_blurred = run(overlay(sides, batch), subjects), False
        for each in subjects:
            seen = trial.of(each)
            if seen.kind == "assertion":
                result.noticed[each.test.id] = batch, seen.message
            elif seen.kind == "passed":
                result.ran_on[each.test.id].update(one for one in batch if one.owner != _OLD)
            else:
                is_blurred = True
                if seen.kind != "missing" and trial.status != "timeout" and batch[0].owner != _OLD:
                    result.crashed.add(each.test.id)
                    result.ran_on[each.test.id].update(batch if len(batch) == 1 else ())
        if is_blurred and len(batch) > 1:
            # One mutant's crash may hide another's wrong value. The next round goes first, as it may settle it.
            half = len(batch) // 2
            waiting.insert(min(1, len(waiting)), batch[:half])
            waiting.insert(min(2, len(waiting)), batch[half:])
    return result


def _by_turns(found: Sequence[Mutant]) -> list[Mutant]:
    """Every line gets one mutant before any gets a second."""
    by_line: dict[tuple[str, int], list[Mutant]] = defaultdict(list)
    for each in found:
        by_line[each.path, each.line].append(each)
    return [each for row in zip_longest(*by_line.values()) for each in row if each]


def _outcomes(trial: Trial) -> tuple[str, set[str]]:
    return trial.status, {each["id"] for each in trial.tests if each["outcome"] == "failed"}


def measure_strength(
    runner: TrialRunner, sides: Sides, standings: Sequence[Standing], seconds: float
) -> Strength | str:
    """Or the cause why it cannot be measured."""
    deadline, found = time.monotonic() + seconds, _by_turns(of_lines(sides, sides.changed_lines))
    edits, written = Edits(sides.tree), {path for path in sides.base.files if sides.is_for_tests(path)}

    def choices(standing: Standing, path: str) -> list[set[str] | None]:
        """The change's own test files notice most mutants, and are quick."""
        files, reach = (
            {each["file"] or "" for each in standing.tests},
            edits.reach([path], (), standing.command),
        )
        reached = {each for each in files if reach.of(each)}
        return [*filter(None, [files & written]), None if "" in files or not reached else reached]

    def is_noticed(overlay: Overlay, path: str) -> bool:
        for standing, paths in ((each, paths) for each in standings for paths in choices(each, path)):
            control = runner.run(standing, {}, paths)
            if _outcomes(runner.run(standing, overlay, paths, limit=10 + 3 * control.seconds)) != _outcomes(
                control
            ):
                return True
        return False

    result: Strength = {"tried": 0, "left": len(found), "unnoticed": []}
    for mutant in found:
        if result["tried"] and time.monotonic() > deadline:
            break
        result["tried"], result["left"] = result["tried"] + 1, result["left"] - 1
        if not is_noticed(overlay(sides, (mutant,)), mutant.path):
            result["unnoticed"].append({"path": mutant.path, "line": mutant.line, "mutant": mutant.what})
    if (
        found
        and len(result["unnoticed"]) == result["tried"]
        and not is_noticed(sides.unloadable, found[0].path)
    ):
        return "no test fails even when the copy's source cannot load"
    result["unnoticed"].sort(key=lambda each: (each["path"], each["line"]))
    return result
