"""The living requirements at the execution gate and in `sia check`."""

from collections.abc import Iterator, Sequence

from sia.base import git
from sia.base.findings import Fix, as_warnings, errors, warning
from sia.base.json_types import Finding
from sia.changes import clashes, evidence, living
from sia.changes.change import Change
from sia.project.position import Position
from sia.proof import handover, living_proof, lost_tests, run_records
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree
from sia.store.records import StageAccepted


def _by_an_agent(tree: Tree, changes: Sequence[Change], fork: str | None) -> Iterator[Finding]:
    declared = [*(each for change in changes for each in change.records)]
    declared += lost_tests.declared_since(tree.store, fork) if fork else []
    tokens = {living.token(each) for each in declared if "target" in each and each.get("via", "") is None}
    for entry in living.everything(tree.store) if tokens else ():
        for each in (each for each in entry["alterations"] if each["token"] in tokens):
            undo = clashes.undo_command(entry, each)
            message = f"An agent took {entry['id']} out of the specification: {each['reason']}"
            yield warning("requirement-dropped", message, Fix("Tell the user. `%s` brings it back.", undo))


def _without_repeats(found: Sequence[living_proof.Judged], told: Sequence[Finding]) -> list[Finding]:
    said = {each.get("requirement") for each in errors(told)}
    return list(living_proof.findings([each for each in found if each.row["id"] not in said]))


def _reworded_in_place(tree: Tree, selected: Sequence[Change], fork: str) -> Iterator[Finding]:
    """People read the file, and the specification comes from the log."""
    own = {path for change in selected for path in change.paths("spec")}
    edited = set(git.changed_since(tree.store.root, fork) or ()) - own
    entries = [each for each in living.standing(tree.store) if each["accepted"]["path"] in edited]
    files = evidence.present(tree.store, {each["accepted"]["path"] for each in entries})
    now = {(file.path, each["id"]): each for file in files for each in file.document["requirements"]}
    for entry in entries:
        was = entry["accepted"]
        if (new := now.get((was["path"], was["id"]))) and new["hash"] != was["hash"]:
            message = f"{entry['id']} was reworded after its change finished. It still says: {entry['text']}"
            fix = Fix(
                "Undo the edit, or run `%s` and `%s`.", f"sia change reopen {entry['change']}", "sia amend"
            )
            yield warning("requirement-edited", message, fix, was["path"], new["line"])


def at_gate(
    at: Position, tree: Tree, standings: Sequence[Standing], told: Sequence[Finding]
) -> list[Finding]:
    """What this change does to them. One that was broken before it is for `sia check` to name."""
    change, before = at.change, base.of(tree, at.change)
    found = [*clashes.findings(at.store, change.id), *_by_an_agent(tree, [change], None)]
    from sia.proof.trials import edited_tests

    judged = [] if isinstance(before, str) else edited_tests.since(tree, standings, before, [change.id])
    if not all(each.passed for each in standings):
        old = {name for each in standings if each.receipt for name in each.receipt.get("failed_before", ())}
        failing = (each for each in living_proof.judged(tree, standings) if each.row["status"] == "failing")
        judged += [each for each in failing if old.isdisjoint(each.row["tests"])]
    return [
        *found,
        *_without_repeats([each for each in judged if each.entry["change_id"] != change.id], told),
    ]


def hand_over(at: Position, tree: Tree, standings: Sequence[Standing], record: StageAccepted) -> None:
    """Add to a gate's record what the requirements need once the change is over."""
    change, before = at.change, base.of(tree, at.change)
    if record["proof"]:
        record["holds"] = handover.holdings(tree, change, at.plan, standings, record["proof"])
    if isinstance(before, str) or not living.everything(at.store):
        return
    if moved := handover.moved(tree, lost_tests.known(tree, standings, change.id, before).successors):
        record["moved"] = moved
    from sia.proof.trials import edited_tests

    if reproven := handover.reproven(edited_tests.since(tree, standings, before, [change.id])):
        record["reproven"] = reproven


def in_check(
    tree: Tree,
    standings: Sequence[Standing],
    selected: Sequence[Change],
    fork: str | None,
    told: Sequence[Finding],
) -> tuple[list[living_proof.LivingRow], list[Finding]]:
    """Where each stands, and the findings. A change that is open again answers for its own."""
    scopes = [*(each.id for each in selected), *([run_records.branch_scope(fork)] if fork else [])]
    judged = living_proof.judged(tree, standings, scopes)
    open_again = {each.id for each in selected if each.stage}
    broken = _without_repeats([each for each in judged if each.entry["change_id"] not in open_again], told)
    under_review = [each for each in selected if each.stage or fork]
    return [each.row for each in judged], [
        *clashes.findings(tree.store),
        *_by_an_agent(tree, under_review, fork),
        *(_reworded_in_place(tree, selected, fork) if fork and judged else ()),
        *(broken if tree.store.config.get("checks") else as_warnings(broken)),
    ]
