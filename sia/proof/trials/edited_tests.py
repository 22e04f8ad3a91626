"""Trying a living requirement again, on mutants of its code, when the test that proved it has been edited."""

from collections.abc import Sequence

from sia.changes import living
from sia.changes.living_types import Living
from sia.proof import catalog, living_proof
from sia.proof.copying.copy import CannotCopy
from sia.proof.living_proof import Judged
from sia.proof.run_records import TrialVerdict
from sia.proof.runs import Standing
from sia.proof.trials.aim import Sights
from sia.proof.trials.base import Base
from sia.proof.trials.bites import Judge
from sia.proof.trials.sides import Sides
from sia.proof.trials.trial import Subject, TrialRunner
from sia.proof.working_tree import Tree

# An edit to more than this is a sweep, such as a new assertion style. Those keep the status `passed`.
_MOST = 10


def since(tree: Tree, standings: Sequence[Standing], base: Base, scopes: Sequence[str] = ()) -> list[Judged]:
    """The requirements whose biting test this work has edited or replaced."""

    def is_near(entry: Living) -> bool:
        names = [*entry["tests"], *([bite["test"]] if (bite := entry["proof"].get("bite")) else [])]
        return any(name.partition("::")[0] in base.files for name in names)

    entries = [each for each in living.standing(tree.store) if not each["alterations"] and is_near(each)]
    if not entries:
        return []
    before = {test["fingerprint"] for tests in catalog.written(tree, base.files).values() for test in tests}
    edited = (each for each in map(living_proof.Judge(tree, standings, scopes).of, entries) if each.is_edited)
    return [
        each
        for each in edited
        if each.entry["bite_fingerprint"] in before
        or any(test.fingerprint not in before for test, _ in each.passes)
    ]


def verdicts(
    runner: TrialRunner, standing: Standing, edited: Sequence[Judged], known: dict[str, TrialVerdict]
) -> dict[str, TrialVerdict]:
    sides = Sides(runner.tree, Base("now", {}, None), [standing.command])
    sights, aimed, entries = Sights(sides, "."), [], []
    for each in edited[:_MOST]:
        group = [
            Subject(test, [result for own, result in test.results if own is run])
            for test, run in each.passes
            if run is standing and living_proof.verdict_key(each.entry, test) not in known
        ]
        if group:
            files = " ".join(f"`{path}`" for path in each.entry["files"])
            aimed.append((group, sights.at(f"{each.entry['text']} {files}", group)))
            entries.append(each.entry)
    try:
        found = Judge(runner, sides, standing, (), ()).of_existing_code(aimed) if aimed else []
    except CannotCopy:
        return {}
    return {
        living_proof.verdict_key(entry, each.test): tried[each.test.id]
        for entry, (group, _), tried in zip(entries, aimed, found, strict=True)
        for each in group
    }
