"""What a gate records so that requirements can outlive their change, and so that earlier ones outlive this one."""

from collections.abc import Iterator, Sequence

from sia.base import paths
from sia.changes import living
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.code import roles
from sia.proof import catalog
from sia.proof.edit_reach import Edits
from sia.proof.held_tests import held
from sia.proof.living_proof import Judged
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree, is_source
from sia.store.records import Holding, Proof, Reproven

_MOST_FILES = 8


def _code(tree: Tree, change: Change) -> list[str]:
    if change.existing:
        own = [
            path for path in tree.content if change.existing == "." or paths.contains(change.existing, path)
        ]
    else:
        own = [] if isinstance(before := base.of(tree, change), str) else sorted(before.files)
    return [
        path
        for path in own
        if path in tree.content and is_source(path) and roles.role(path, True) != roles.TEST
    ]


def _narrowings(row: Proof, plan: Plan, code: Sequence[str], edits: Edits) -> Iterator[list[str]]:
    """Ways to tell which of the change's files are this requirement's, the surest first."""
    said = f"{row['text']} {bite['on'] if (bite := row.get('bite')) else ''}"
    planned = {
        path for task in plan.citing([row["id"]]) for file in task["files"] for path in plan.locate(file)
    }
    yield [path for path in code if path in said] + [path for path in code if path in planned]
    if len(code) > 1:
        own = set(code)
        yield [
            path
            for path in edits.loaded_by({name.partition("::")[0] for name in row["tests"]})
            if path in own
        ]
    yield list(code)


def holdings(
    tree: Tree, change: Change, plan: Plan, standings: Sequence[Standing], rows: Sequence[Proof]
) -> dict[str, Holding]:
    tests = {each.id: each for each in catalog.build(tree, standings).tests}
    code, edits = _code(tree, change), Edits(tree)
    earlier = change.before_round[1].get("holds", {}) if change.before_round else {}
    found: dict[str, Holding] = {}
    for row in rows:
        kept = earlier[row["id"]]["files"] if row["id"] in earlier else []
        files = kept or next(filter(None, _narrowings(row, plan, code, edits)), [])
        found[row["id"]] = {
            "tests": {name: each for name in row["tests"] if name in tests and (each := held(tests[name]))},
            "files": list(dict.fromkeys(files))[:_MOST_FILES],
        }
    return found


def moved(tree: Tree, successors: dict[str, str]) -> dict[str, str]:
    holding = (
        {name for each in living.standing(tree.store) for name in each["tests"]} if successors else set()
    )
    return {was: now for was, now in successors.items() if was in holding}


def reproven(edited: Sequence[Judged]) -> list[Reproven]:
    return [
        {"target": living.reference(each.entry), "bite": bite, "fingerprint": test.fingerprint}
        for each in edited
        if (bite := each.row["bite"])
        for test, _ in each.passes
        if test.id == bite["test"]
    ]
