"""An old test that held a living requirement may go only when someone says what becomes of that requirement."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sia.base.findings import STOP, Fix, count, error, some, warning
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
        # What an earlier round of a change proved, in words that the change has since given up.
        self._outworn = {
            test: f"{change.name}/{row['id']} was reworded or taken out"
            for change in changes
            for requirements, gate, _ in change.deliveries
            for row in gate["proof"]
            for each in requirements
            if each["id"] == row["id"] and each["hash"] not in (now["hash"] for now in change.requirements)
            for test in row["tests"]
        }

    def _about(self, entry: Living) -> list[Any]:
        return [each for each in self._declared if each["target"] == living.reference(entry)]

    def _relinked(self, entry: Living, names: set[str]) -> list[Any]:
        about = (each for each in self._about(entry) if each["type"] in living.RELINKING)
        return [each for each in about if not names.isdisjoint((*each["tests"], *each["released"]))]

    def _settled(self, entry: Living, test: OldTest, names: set[str]) -> str | None:
        """Why this requirement lets the test go. Empty when it has no say, and None when it does not let it."""
        if entry["change_id"] in self._changes:
            return ""
        for each in (each for each in entry["alterations"] if each["token"] in self._tokens):
            return f"{entry['id']} is " + (f"superseded by {each['by']}" if each["by"] else "dropped")
        for record in self._relinked(entry, names):
            return f"{entry['id']} is held by {some(list(record['tests'])) or 'its other tests'} now"
        bite = entry["proof"].get("bite")
        is_spare = len(entry["tests"]) > 1 and not (bite and bite["test"] in names)
        is_let_go = is_spare and test["fate"] == "deleted" and "cleared" in test
        return "" if entry["alterations"] or not entry["was_tried"] or is_let_go else None

    def of(self, test: OldTest) -> OldTest:
        names = {test["test"], test["test"].partition("[")[0], self._successors.get(test["test"], "")}
        entries = {each["id"]: each for name in sorted(names) for each in self._by_test.get(name, ())}
        said = {name: self._settled(each, test, names) for name, each in entries.items()}
        if test["fate"] != "thinned" and (holds := [name for name, why in said.items() if why is None]):
            held = {**test, "holds": holds}
            held.pop("cleared", None)
            return held  # type: ignore[return-value]
        if why := next(filter(None, (*said.values(), *map(self._outworn.get, sorted(names)))), None):
            test = {"cleared": why, **test}
        vouched = [
            name
            for name, entry in entries.items()
            if (records := self._relinked(entry, names)) and not entry["alterations"]
            if not any(each.get("via") for each in records)
        ]
        return {**test, "vouched_for": vouched} if vouched and test["fate"] == "fails" else test


def unsettled(tests: Sequence[tuple[OldTest, str]]) -> Iterator[Finding]:
    """Each test comes with what became of it, in words. There is one finding for each requirement."""
    by_requirement: dict[str, list[tuple[OldTest, str]]] = defaultdict(list)
    for test, fate in tests:
        for name in test.get("holds", ()):
            by_requirement[name].append((test, fate))
        for name in test.get("vouched_for", ()):
            message = f"An agent says that {name} still holds, though {test['test']} {fate.rstrip('.')}."
            advice = "Tell the user, who can confirm it by linking the test. If the behaviour changed, supersede it."
            yield {**warning("requirement-relinked", message, advice, test["path"]), "requirement": name}
    for name, ((test, fate), *others) in by_requirement.items():
        more = f" So too {count(len(others), 'other test')}." if others else ""
        fix = Fix(
            "Keep that behaviour, and its test. If the user wants it changed, run `%s`, or `%s`. "
            f"If the requirement is still true as it reads, name the test that now shows it: `%s`. {STOP}",
            f"sia trace supersede {quoted(name)} --by ID --reason TEXT",
            f"sia trace drop {quoted(name)} --reason TEXT",
            f"sia trace link {quoted(name)} --test TEST",
        )
        message = f"{test['test']} holds {name}, and {fate.rstrip('.')}.{more}"
        yield {**error("living-broken", message, fix, test["path"]), "requirement": name}
