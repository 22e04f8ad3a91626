"""How strong the tests are: the mutants of the changed lines that none of them notices."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from sia.proof.reach.edits import Edits
from sia.proof.runs import Standing
from sia.proof.trials import breaking
from sia.proof.trials.mutants import Mutant
from sia.proof.trials.runner import Runner, Trial
from sia.proof.trials.sides import Overlay, Sides
from sia.proof.trials.verdicts import Strength


def _by_turns(found: Sequence[Mutant]) -> list[Mutant]:
    """Every line gets one mutant before any gets a second."""
    by_line: dict[tuple[str, int], list[Mutant]] = defaultdict(list)
    for each in found:
        by_line[each.path, each.line].append(each)
    return [each for row in zip_longest(*by_line.values()) for each in row if each]


def _outcomes(trial: Trial) -> tuple[str, set[str]]:
    return trial.status, {each["id"] for each in trial.tests if each["outcome"] == "failed"}


def measure(runner: Runner, sides: Sides, standings: Sequence[Standing], seconds: float) -> Strength | str:
    """Or the cause why it cannot be measured."""
    deadline, found = time.monotonic() + seconds, _by_turns(breaking.of_lines(sides, sides.changed_lines))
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
        if not is_noticed(breaking.overlay(sides, (mutant,)), mutant.path):
            result["unnoticed"].append({"path": mutant.path, "line": mutant.line, "mutant": mutant.what})
    if (
        found
        and len(result["unnoticed"]) == result["tried"]
        and not is_noticed(sides.unloadable, found[0].path)
    ):
        return "no test fails even when the copy's source cannot load"
    result["unnoticed"].sort(key=lambda each: (each["path"], each["line"]))
    return result
