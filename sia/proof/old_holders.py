"""An old test that held a living requirement may go only when someone says what becomes of that requirement."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sia.base.findings import STOP, Fix, count, error
from sia.base.json_types import Finding
from sia.base.paths import quoted
from sia.changes import living
from sia.changes.change import Change
from sia.changes.living_types import Living
from sia.store.records import OldTest
from sia.store.store import Store


class Holders:
    """`declared` are the records of the work under review, and `successors` the new names of old tests."""

    def __init__(
        self, store: Store, changes: Sequence[Change], declared: Sequence[Any], successors: Mapping[str, str]
    ) -> None:
        self._changes, self._successors = {each.id: each for each in changes}, successors
        self._declared = [each for each in declared if "target" in each]
        self._tokens = set(map(living.token, self._declared))
        self._by_test: dict[str, list[Living]] = defaultdict(list)
        for entry in living.everything(store):
            released = (name for each in self._about(entry) for name in each.get("released", ()))
            for name in {*entry["tests"], *released}:
                self._by_test[name].append(entry)

    def _about(self, entry: Living) -> list[Any]:
        return [each for each in self._declared if each["target"] == living.reference(entry)]

    def _settled(self, entry: Living, test: OldTest, names: set[str]) -> str | None:
        """Why this requirement lets the test go. Empty when it has no say, and None when it does not let it."""
        if own := self._changes.get(entry["change_id"]):
            is_same = entry["accepted"]["hash"] in (each["hash"] for each in own.requirements)
            return "" if is_same else f"{entry['id']} was reworded or taken out"
        for each in (each for each in entry["alterations"] if each["token"] in self._tokens):
            return f"{entry['id']} is " + (f"superseded by {each['by']}" if each["by"] else "dropped")
        for each in self._about(entry):
            if not names.isdisjoint(each.get("tests", ())):
                return f"it still holds {entry['id']} in its new form"
            if not names.isdisjoint(each.get("released", ())):
                return f"{entry['id']} is held by other tests"
        bite = entry["proof"].get("bite")
        is_spare = len(entry["tests"]) > 1 and not (bite and bite["test"] in names)
        is_retired = test["fate"] == "deleted" and test.get("cleared", "").startswith("retired")
        return "" if entry["alterations"] or not entry["was_tried"] or (is_spare and is_retired) else None

    def of(self, test: OldTest) -> OldTest:
        names = {test["test"], test["test"].partition("[")[0], self._successors.get(test["test"], "")}
        entries = {each["id"]: each for name in sorted(names) for each in self._by_test.get(name, ())}
        said = {name: self._settled(each, test, names) for name, each in entries.items()}
        if test["fate"] != "thinned" and (holds := [name for name, why in said.items() if why is None]):
            return {
                "test": test["test"],
                "path": test["path"],
                "fate": test["fate"],
                "message": test["message"],
                "holds": holds,
            }
        why = next(filter(None, said.values()), None)
        return {"cleared": why, **test} if why else test


def unsettled(tests: Sequence[tuple[OldTest, str]]) -> Iterator[Finding]:
    """Each test comes with what became of it, in words. There is one finding for each requirement."""
    by_requirement: dict[str, list[tuple[OldTest, str]]] = defaultdict(list)
    for test, fate in tests:
        for name in test["holds"]:
            by_requirement[name].append((test, fate))
    for name, ((test, fate), *others) in by_requirement.items():
        more = f" So too {count(len(others), 'other test')}." if others else ""
        fix = Fix(
            "Keep that behaviour, and its test. If the user wants it changed, run `%s`, or `%s`. "
            f"If only the test's form had to change, `%s`. {STOP}",
            f"sia trace supersede {quoted(name)} --by ID --reason TEXT",
            f"sia trace drop {quoted(name)} --reason TEXT",
            f"sia trace link {quoted(name)} --test {quoted(test['test']) if test['fate'] == 'fails' else 'TEST'}",
        )
        yield error(
            "living-broken", f"{test['test']} holds {name}, and {fate.rstrip('.')}.{more}", fix, test["path"]
        )
