"""`sia trace` on the living requirements: showing them all, ending one, and changing the tests that hold one."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.json_types import Finding
from sia.changes import clashes, living, lookup
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.changes.living_types import Alteration, Living
from sia.project import person
from sia.proof import catalog, living_proof, runs
from sia.proof.held_tests import Finder, held
from sia.proof.living_proof import LivingRow
from sia.proof.lost_tests import is_named
from sia.proof.working_tree import Tree
from sia.store.records import HeldTest, Reference, RequirementAltered, RequirementRelinked
from sia.store.store import Store


class Specification(TypedDict):
    """Living requirements, with their present status. `done` says what a command did."""

    done: str | None
    requirements: list[LivingRow]
    findings: list[Finding]


def specification(store: Store) -> Specification:
    tree = Tree(store)
    found = living_proof.judged(tree, runs.standings(tree))
    rows = sorted((each.row for each in found), key=lambda row: row["area"])
    return {"done": None, "requirements": rows, "findings": clashes.findings(store)}


def _find(store: Store, name: str) -> Living | None:
    wanted = living.spelling(name)
    return next((each for each in living.everything(store) if living.spelling(each["id"]) == wanted), None)


def _require(store: Store, name: str) -> Living:
    if found := _find(store, name):
        return found
    change, own = living.spelling(name if "/" in name else f"/{name}")
    spelled = [(each["id"], living.spelling(each["id"])) for each in living.standing(store)]
    like = [each for each, (a, b) in spelled if a == change] or [each for each, (_, b) in spelled if b == own]
    message = f"No finished change has a requirement {name!r}." + f" There are: {some(like, 12)}." * bool(
        like
    )
    fix = "Write it as CHANGE/ID; `sia trace --all` lists them. An open change's own go with `sia amend`."
    raise Refusal.of("unknown-requirement", message, fix)


def _acting(store: Store) -> Change | None:
    change = lookup.current(store)
    return (
        change
        if change and change.stage and not change.is_untouched and "execution" in change.stages
        else None
    )


def meant(store: Store, name: str) -> Living | None:
    """The living requirement that `name` stands for. None when it is for the current change to answer to."""
    change, (prefix, own) = lookup.current(store), living.spelling(name)
    if change and change.stage:
        is_own = ids.resolve(name, ids.by_key(each["id"] for each in change.requirements))
        if is_own or prefix == change.name.casefold() or not own:
            return None
    elif change and not own:
        return _find(store, f"{change.name}/{name}")
    return _require(store, name) if own else None


def _require_not_its_own(change: Change | None, entry: Living) -> None:
    if change and change.id == entry["change_id"]:
        message = f"{entry['id']} is a requirement of this change, which is open again."
        raise Refusal.of("bad-input", message, "Edit the spec, then run `sia amend`.")


def _successor(store: Store, change: Change | None, given: str | None) -> tuple[Reference, str]:
    own = [each["id"] for each in change.requirements] if change else []
    name = given.removeprefix(f"{change.name}/") if change and given else given
    if change and (
        found := ids.resolve(name, ids.by_key(own)) if name else own[0] if len(own) == 1 else None
    ):
        return {"change": change.id, "requirement": found}, f"{change.name}/{found}"
    if given and "/" in given and not living.has_ended(entry := _require(store, given)):
        return living.reference(entry), entry["id"]
    has = f"This change has: {some(own, 12)}." if own else "No open change here has an accepted spec."
    message = (
        f"{given!r} is no requirement that stands." if given else "Say which requirement takes its place."
    )
    fix = (
        "Give --by an id of the accepted spec, or a living one. If nothing replaces it, use `sia trace drop`."
    )
    raise Refusal.of("unknown-requirement", f"{message} {has}", fix)


def _overruled(store: Store, entry: Living) -> list[str]:
    """One that has ended is altered again only to settle a clash, and that sets the earlier word aside."""
    ended = [each for each in entry["alterations"] if not each["is_open"]]
    by_id = {each["id"]: each for each in living.everything(store)}
    is_disputed = clashes.rivals({**entry, "alterations": ended}, by_id) or clashes.outdated(entry)
    if ended and not is_disputed:
        heir = ended[-1]["by"]
        message = f"{entry['id']} was already " + (f"superseded by {heir}." if heir else "dropped.")
        fix = f"Name {heir} in its place." if heir else clashes.undo_command(entry, ended[-1])
        raise Refusal.of("requirement-ended", message, fix)
    return [each["token"] for each in ended]


def _own(change: Change | None, entry: Living) -> list[Alteration]:
    return [each for each in entry["alterations"] if change and each["change_id"] == change.id]


def _alteration(
    kind: Literal["requirement.superseded", "requirement.dropped", "requirement.restored"],
    change: Change | None,
    entry: Living,
    reason: str,
    overrules: list[str],
) -> RequirementAltered:
    record: RequirementAltered = {
        "type": kind,
        "target": living.reference(entry),
        "wording": entry["accepted"]["hash"],
        "reason": reason,
        "overrules": overrules,
    }
    return {**record, "change": change.id} if change else record


def _of_change(entries: Sequence[Living], name: str) -> list[Living]:
    """A change's name stands for all its requirements."""
    return [each for each in entries if living.spelling(each["id"])[0] == name.casefold()]


def _as_a_person(store: Store, name: str) -> str | None:
    via = person.acting(store, f"drop {name}")
    if not via and store.config.get("gates") == "strict":
        fix = f"Stop and tell the user, who can run `sia trace drop {paths.quoted(name)} --reason TEXT` in a terminal."
        message = f'The config has "gates": "strict", so only a person can drop {name}.'
        raise Refusal.of("person-only", message, fix + person.way_to_allow(store, f"drop {name}"))
    return via


def _result(store: Store, change: Change | None, done: str, entries: Sequence[Living] = ()) -> Specification:
    rows: list[LivingRow] = []
    if entries:
        tree = Tree(store)
        judge = living_proof.Judge(tree, runs.standings(tree))
        rows = [judge.of(_require(store, each["id"])).row for each in entries]
    return {
        "done": done,
        "requirements": rows,
        "findings": clashes.findings(store, change.id if change else None),
    }


def _when(change: Change | None) -> str:
    return f" That takes effect when change {change.name} finishes." if change else ""


def supersede(store: Store, name: str, by: str | None, reason: str) -> Specification:
    with store.lock:
        change, entry = _acting(store), _require(store, name)
        _require_not_its_own(change, entry)
        successor, heir = _successor(store, change, by)
        if heir == entry["id"]:
            raise Refusal.of("bad-input", f"{heir} cannot take its own place.", "Give --by another id.")
        replaced = [each["token"] for each in _own(change, entry) if each["by"] in (None, heir)]
        record = _alteration(
            "requirement.superseded", change, entry, reason, [*_overruled(store, entry), *replaced]
        )
        record["by"] = successor
        # With no new requirement in its place, this takes one out of the specification just as dropping does.
        if not change or successor["change"] != change.id:
            record["via"] = _as_a_person(store, entry["id"])
        store.append(record)
    return _result(store, change, f"{entry['id']} is superseded by {heir}.{_when(change)}")


def drop(store: Store, name: str, reason: str) -> Specification:
    with store.lock:
        change, entries = _acting(store), _of_change(living.standing(store), name) or [_require(store, name)]
        _require_not_its_own(change, entries[0])
        via = _as_a_person(store, name)
        records: list[RequirementAltered] = []
        for entry in entries:
            overrules = [*_overruled(store, entry), *(each["token"] for each in _own(change, entry))]
            records.append(
                {**_alteration("requirement.dropped", change, entry, reason, overrules), "via": via}
            )
        store.append(*records)
    return _result(store, change, f"Dropped {some([each['id'] for each in entries])}.{_when(change)}")


def restore(store: Store, name: str, how: Literal["superseded", "dropped"]) -> Specification:
    with store.lock:
        change, entries = (
            _acting(store),
            _of_change(living.everything(store), name) or [_require(store, name)],
        )
        records = []
        for entry in entries:
            made = [each for each in entry["alterations"] if bool(each["by"]) == (how == "superseded")]
            own = [each for each in _own(change, entry) if each in made]
            if tokens := [each["token"] for each in own or made if own or not each["is_open"]]:
                records.append(_alteration("requirement.restored", change, entry, "", tokens))
        if not records:
            fix = "If another open change did that, switch to it first. `sia trace --all` shows which."
            raise Refusal.of("bad-input", f"{name} was not {how}.", fix)
        store.append(*records)
    return _result(store, change, f"That is undone for {name}.")


def _require_standing(entry: Living) -> None:
    if living.has_ended(entry):
        raise Refusal.of("requirement-ended", f"{entry['id']} was superseded or dropped.", "sia trace --all")


def _relink(
    store: Store, entry: Living, tests: dict[str, HeldTest | None], released: list[str], done: str
) -> Specification:
    record: RequirementRelinked = {
        "type": "requirement.linked" if tests else "requirement.unlinked",
        "target": living.reference(entry),
        "tests": tests,
        "released": released,
        "via": person.acting(store, f"link {entry['id']}"),
    }
    with store.lock:
        change = _acting(store)
        store.append({**record, "change": change.id} if change else record)
    return _result(store, change, done, [entry])


def link(store: Store, entry: Living, test: str) -> Specification:
    """The test takes the place of any that are gone. One that it already had is confirmed as it now is."""
    _require_standing(entry)
    tree = Tree(store)
    known = catalog.build(tree, runs.standings(tree))
    gone = [name for name, found in Finder(known).find(entry["tests"]) if not found and entry["tests"][name]]
    tests = {each.id: held(each) for each in catalog.named(known, test) if each.id not in gone}
    if not tests and any(is_named(name, test) for name in entry["tests"]):
        raise Refusal.of("unknown-test", f"{test} is gone.", "Name the test that took its place.")
    replaced = f", in place of {some(gone)}" if gone else ""
    return _relink(store, entry, tests or {test: None}, gone, f"{test} holds {entry['id']}{replaced}.")


def unlink(store: Store, entry: Living, test: str) -> Specification:
    _require_standing(entry)
    released = [name for name in entry["tests"] if is_named(name, test)]
    if not released:
        message = f"{entry['id']} has no such test. It has: {some(list(entry['tests'])) or 'none'}."
        fix = "Name one of those. An id in a test's text is removed there."
        raise Refusal.of("unknown-test", message, fix)
    if len(released) == len(entry["tests"]):
        fix = f"Link another first, or run `sia trace drop {paths.quoted(entry['id'])} --reason TEXT`."
        raise Refusal.of("bad-input", f"That would leave {entry['id']} with no test.", fix)
    return _relink(store, entry, {}, released, f"{some(released)} no longer holds {entry['id']}.")
