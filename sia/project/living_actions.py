"""`sia trace` on the living requirements: showing them all, ending one, and changing the tests that hold one."""

from collections.abc import Sequence
from typing import Any, Literal

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.json_types import Finding
from sia.changes import clashes, living, lookup
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.changes.living_types import Living
from sia.project import person
from sia.proof import catalog, living_proof, runs
from sia.proof.held_tests import Finder, held
from sia.proof.living_proof import LivingRow
from sia.proof.lost_tests import is_named
from sia.proof.working_tree import Tree
from sia.store.records import Reference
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


def _within(change: Change | None) -> dict[str, str]:
    return {"change": change.id} if change else {}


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


def _overruled(store: Store, change: Change | None, entry: Living) -> list[str]:
    """One that has ended is altered again only to settle a clash, and that sets the rivals aside."""
    ended = [each for each in entry["alterations"] if not each["is_open"]]
    by_id = {each["id"]: each for each in living.everything(store)}
    if ended and not clashes.rivals({**entry, "alterations": ended}, by_id):
        heir = ended[-1]["by"]
        message = f"{entry['id']} was already " + (f"superseded by {heir}." if heir else "dropped.")
        undo = f"sia trace {'supersede' if heir else 'drop'} {paths.quoted(entry['id'])} --undo"
        raise Refusal.of("requirement-ended", message, f"Name {heir} in its place." if heir else undo)
    return [each["token"] for each in ended]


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
        own = [each for each in entry["alterations"] if change and each["change_id"] == change.id]
        record: Any = {
            "type": "requirement.superseded",
            **_within(change),
            "target": living.reference(entry),
            "by": successor,
            "reason": reason,
            "overrules": [
                *_overruled(store, change, entry),
                *(each["token"] for each in own if each["by"] in (None, heir)),
            ],
        }
        # With no new requirement in its place, this takes one out of the specification just as dropping does.
        if not change or successor["change"] != change.id:
            record["via"] = _as_a_person(store, entry["id"])
        store.append(record)
    return _result(store, change, f"{entry['id']} is superseded by {heir}.{_when(change)}")


def drop(store: Store, name: str, reason: str) -> Specification:
    """A change's name stands for all that is left of its requirements."""
    with store.lock:
        change = _acting(store)
        whole = [each for each in living.standing(store) if living.spelling(each["id"])[0] == name.casefold()]
        entries, via = whole or [_require(store, name)], _as_a_person(store, name)
        _require_not_its_own(change, entries[0])
        records: list[Any] = [
            {
                "type": "requirement.dropped",
                **_within(change),
                "target": living.reference(entry),
                "reason": reason,
                "overrules": [
                    *_overruled(store, change, entry),
                    *(
                        each["token"]
                        for each in entry["alterations"]
                        if change and each["change_id"] == change.id
                    ),
                ],
                "via": via,
            }
            for entry in entries
        ]
        store.append(*records)
    return _result(store, change, f"Dropped {some([each['id'] for each in entries])}.{_when(change)}")


def restore(store: Store, name: str, how: Literal["superseded", "dropped"]) -> Specification:
    with store.lock:
        change, entry = _acting(store), _require(store, name)
        made = [each for each in entry["alterations"] if bool(each["by"]) == (how == "superseded")]
        own = [each for each in made if change and each["change_id"] == change.id]
        if not (undone := own or [each for each in made if not each["is_open"]]):
            fix = f"sia change switch {made[0]['change']}" if made else "sia trace --all"
            raise Refusal.of(
                "bad-input", f"{entry['id']} was not {how}{' by this change' * bool(made)}.", fix
            )
        record: Any = {
            "type": "requirement.restored",
            **_within(change),
            "target": living.reference(entry),
            "reason": "",
            "overrules": [each["token"] for each in undone],
        }
        store.append(record)
    return _result(store, change, f"That is undone for {entry['id']}.")


def _require_standing(entry: Living) -> None:
    if living.has_ended(entry):
        raise Refusal.of("requirement-ended", f"{entry['id']} was superseded or dropped.", "sia trace --all")


def link(store: Store, entry: Living, test: str) -> Specification:
    """The test takes the place of any that are gone. One that it already had is confirmed as it now is."""
    _require_standing(entry)
    tree = Tree(store)
    known = catalog.build(tree, runs.standings(tree))
    tests = {each.id: held(each) for each in catalog.named(known, test)}
    if not tests and any(is_named(name, test) for name in entry["tests"]):
        raise Refusal.of("unknown-test", f"{test} is gone.", "Name the test that took its place.")
    gone = [name for name, found in Finder(known).find(entry["tests"]) if not found and entry["tests"][name]]
    with store.lock:
        change = _acting(store)
        record: Any = {
            "type": "requirement.linked",
            **_within(change),
            "target": living.reference(entry),
            "tests": tests or {test: None},
            "released": gone,
        }
        store.append(record)
    replaced = f", in place of {some(gone)}" if gone else ""
    return _result(store, change, f"{test} holds {entry['id']}{replaced}.", [entry])


def unlink(store: Store, entry: Living, test: str) -> Specification:
    _require_standing(entry)
    released = [name for name in entry["tests"] if is_named(name, test)]
    if not released:
        message = f"{entry['id']} has no such test. It has: {some(list(entry['tests'])) or 'none'}."
        raise Refusal.of(
            "unknown-test", message, "Name one of those. An id in a test's text is removed there."
        )
    if len(released) == len(entry["tests"]):
        fix = f"Link another first, or run `sia trace drop {paths.quoted(entry['id'])} --reason TEXT`."
        raise Refusal.of("bad-input", f"That would leave {entry['id']} with no test.", fix)
    with store.lock:
        change = _acting(store)
        record: Any = {
            "type": "requirement.unlinked",
            **_within(change),
            "target": living.reference(entry),
            "tests": {},
            "released": released,
        }
        store.append(record)
    return _result(store, change, f"{some(released)} no longer holds {entry['id']}.", [entry])
