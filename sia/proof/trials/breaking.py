"""Breaking the new code until an assertion notices, in as few runs as can be."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from sia.base.findings import some
from sia.proof.trials import mutants
from sia.proof.trials.mutants import Mutant
from sia.proof.trials.runner import Subject, Trial
from sia.proof.trials.sides import Overlay, Sides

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
