"""The living requirements for the page, those that have ended too, each with its history."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sia.base.findings import some
from sia.base.json_types import Json
from sia.changes import living, lookup
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.changes.living_types import Living
from sia.extras.view.quoting import Quoter
from sia.extras.view.shown_tests import ShownTests
from sia.proof import living_proof, runs
from sia.proof.working_tree import Tree
from sia.store.store import Store

_ACTS = ("requirement.restored", "requirement.renamed", *living.RELINKING)


def _event(at: str, what: str, said: str = "", other: str | None = None) -> Json:
    """`other` is the id of the requirement that `what` leads up to."""
    return {"at": at, "what": what, "text": said, "other": other}


def _in_its_change(entry: Living, change: Change) -> Iterator[Json]:
    key, wording = ids.key(entry["accepted"]["id"]), None
    for record in change.records[: change.delivered[2] + 1 if change.delivered else 0]:
        if record["type"] == "stage.completed" or record["type"] == "stage.amended":
            for each in record.get("requirements", ()):
                if ids.key(each["id"]) == key and each["hash"] != wording:
                    what = "Reworded" if wording else f"Written for change {change.name}"
                    yield _event(record["at"], what, each["text"])
                    wording = each["hash"]
    for _, gate, _ in change.deliveries:
        for row in (each for each in gate["proof"] if ids.key(each["id"]) == key):
            yield _event(gate["at"], f"Delivered as {row['status']}", row["reason"])


def _act(record: Any) -> Json:
    if record["type"] == "requirement.restored":
        return _event(record["at"], "Brought back", record["reason"])
    if record["type"] == "requirement.renamed":
        return _event(record["at"], "Renamed", record["title"])
    told = (("Linked to", list(record["tests"])), ("Released", record["released"]))
    return _event(record["at"], "Its tests changed", " ".join(f"{a} {some(b)}." for a, b in told if b))


def _alterations(entry: Living, replaced: Sequence[tuple[Living, str]]) -> Iterator[Json]:
    for earlier, at in replaced:
        yield _event(at, "Takes the place of", earlier["text"], earlier["id"])
    for each in entry["alterations"]:
        fate = "superseded by" if each["by"] else "dropped"
        lead = f"In change {each['change']}, " if each["change"] else ""
        what = f"{lead}{'to be ' * each['is_open']}{fate}"
        yield _event(each["at"], what[0].upper() + what[1:], each["reason"], each["by"])


def _key(named: Mapping[str, Any]) -> tuple[str, str]:
    return named["change"], ids.key(named["requirement"])


def details(store: Store, scope: str) -> Json:
    if not (entries := living.everything(store)):
        return {"requirements": [], "outside": 0, "tests": {}}
    tree, quoter = Tree(store), Quoter(store.root, scope, 2_000_000)
    standings = runs.standings(tree)
    tests = ShownTests(tree, standings, quoter)
    judged = {each.row["id"]: each.row for each in living_proof.judged(tree, standings)}
    changes = {each.id: each for each in lookup.everything(store)}
    acts: dict[tuple[str, str], list[Json]] = {}
    for record in store.log.of_type(*_ACTS):
        if not ((own := changes.get(record.get("change", ""))) and own.state == "abandoned"):
            acts.setdefault(_key(record["target"]), []).append(_act(record))
    replaced: dict[str | None, list[tuple[Living, str]]] = {}
    for entry in entries:
        for each in entry["alterations"]:
            replaced.setdefault(each["by"], []).append((entry, each["at"]))
    rows: list[Json] = []
    for entry in entries:
        fate = "superseded" if any(each["by"] for each in entry["alterations"]) else "dropped"
        ended: Json = {"status": fate, "reason": "", "tests": [], "bite": None, "pending": None}
        row: Json = {**(judged.get(entry["id"]) or ended), "files": entry["files"]}
        if scope and not any(map(quoter.covers, (*entry["files"], *map(tests.path, entry["tests"])))):
            continue
        history = [
            *_in_its_change(entry, changes[entry["change_id"]]),
            *_alterations(entry, replaced.get(entry["id"], [])),
            *acts.get(_key(living.reference(entry)), []),
        ]
        rows.append(
            {
                **row,
                "id": entry["id"],
                "text": entry["text"],
                "area": entry["area"],
                "change": entry["change"],
                "change_id": entry["change_id"],
                "since": entry["since"],
                "reason": quoter.placeless(row["reason"]),
                "history": sorted(history, key=lambda each: each["at"]),
            }
        )
    named = dict.fromkeys(name for row in rows for name in row["tests"])
    return {
        "requirements": rows,
        "outside": len(entries) - len(rows),
        "tests": {name: tests.of(name) for name in named},
    }
