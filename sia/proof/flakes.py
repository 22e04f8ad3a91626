"""Tests that have both passed and failed on the same content. They are kept for longer than receipts are."""

from collections.abc import Sequence
from typing import NamedTuple

from sia.proof import snapshot
from sia.proof.run_records import Receipt
from sia.store import config
from sia.store.store import Store

_FILE = "flakes.json"
_KEPT = 2_000


class Repeat(NamedTuple):
    """A run on content that its check had already seen. A check that names no tests stands for them all."""

    at: str
    check: str
    flipped: list[str]


def repeats(store: Store, since: str = "") -> list[Repeat]:
    """The oldest first."""
    return [Repeat(*each) for each in store.read_local(_FILE).get("repeats", []) if each[0] >= since]


def _outcomes(store: Store, receipt: Receipt) -> tuple[snapshot.Snapshot, dict[str, str]] | None:
    """None when the run was stopped, or someone edited the source as it ran."""
    details = store.read_local(f"runs/{receipt['id']}.json")
    was_edited = set(details.get("written", ())).difference(receipt["outputs"])
    if "content" not in details or was_edited or receipt["status"] == "timeout":
        return None
    tests = {each["id"]: each["outcome"] for each in details["tests"] if each["outcome"] != "skipped"}
    whole = {} if "selected" in receipt else {"": receipt["status"]}
    return details["content"], {**whole, **tests}


def _command(receipt: Receipt) -> str:
    return receipt.get("narrowed_from", receipt["command"])


def comparable(store: Store, receipt: Receipt, earlier: Sequence[Receipt]) -> list[Receipt]:
    """The runs of the same command. Turning recording off puts aside those that were recorded."""
    check = config.checks(store.config).get(receipt["check"])
    is_off = check is not None and not check.get("record", True)
    alike = (each for each in earlier if _command(each) == _command(receipt))
    return [each for each in alike if not (is_off and each.get("recorded"))]


def note(store: Store, receipt: Receipt, earlier: Sequence[Receipt]) -> list[str]:
    """The tests of a new run that went the other way on the same content. The caller holds the lock."""
    alike = comparable(store, receipt, earlier)
    if not alike or (now := _outcomes(store, receipt)) is None:
        return []
    outputs = {path for each in (*alike, receipt) for path in each["outputs"]}
    before: dict[str, str] = {}
    flaky: set[str] = set()
    for each in alike:
        if (then := _outcomes(store, each)) and outputs.issuperset(snapshot.differing(then[0], now[0])):
            before.update(then[1])
            flaky.update(
                test for test, outcome in now[1].items() if test and then[1].get(test, outcome) != outcome
            )
    if before:
        flipped = [test for test, outcome in now[1].items() if before.get(test, outcome) != outcome]
        repeat = Repeat(receipt["at"], receipt["check"], ([*filter(None, flipped)] or flipped)[:100])
        store.write_local(_FILE, {"repeats": [*repeats(store), repeat][-_KEPT:]})
    return sorted(flaky)[:100]
