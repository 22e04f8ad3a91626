"""A test written for one wording of a requirement says nothing of the next, until it is edited or linked again."""

from collections.abc import Callable, Iterable

from sia.base.hashes import digest
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.proof import ledger, snapshot
from sia.proof.catalog import Catalog, Test
from sia.proof.tree import Tree


def _fingerprint(tree: Tree, test: Test) -> str:
    """A test that SIA cannot read is known by its id and the whole of its file."""
    return test.fingerprint or digest(f"{test.id} {tree.content.get(test.path or '', '')}", 16)


def last_seen(tree: Tree, catalog: Catalog) -> dict[str, list[str]] | None:
    """The fingerprints that the last run saw, and the files of which that is unknown. None before any run.

    A receipt has only a hash of each file. So this is kept from the first look after the run, which the run makes.
    """
    receipts = [kept[-1] for kept in ledger.read(tree.store).values()]
    if not receipts:
        return None
    run = max(receipts, key=lambda receipt: receipt.get("at", ""))["id"]

    def look() -> dict[str, list[str]]:
        content = tree.store.read_local(f"runs/{run}.json").get("content", {})
        return {
            "fingerprints": sorted({_fingerprint(tree, test) for test in catalog.tests}),
            "unknown": snapshot.differing(content, tree.content),
        }

    return tree.store.log.memo("tests that the last run saw", run, look)


def left_behind(tree: Tree, catalog: Catalog, linked: Iterable[Test]) -> dict[str, str]:
    """The fingerprints to record at a rewording. A test edited since the last run was edited for the new words."""
    seen = last_seen(tree, catalog) or {"fingerprints": [], "unknown": list(tree.content)}
    known, unknown = set(seen["fingerprints"]), set(seen["unknown"])
    return {
        test.id: _fingerprint(tree, test)
        for test in linked
        if test.written_in not in tree.content
        or test.written_in in unknown
        or _fingerprint(tree, test) in known
    }


def unconfirmed(
    tree: Tree, change: Change, requirement: str, tests: Iterable[Test], named: Callable[[str], list[Test]]
) -> set[str]:
    """The ids of those of `tests` that are as they were under an earlier wording, and were not linked since."""
    prints = {test.id: _fingerprint(tree, test) for test in tests}
    waiting: set[str] = set()
    for record in change.records:
        if record["type"] != "requirement.reworded" and record["type"] != "test.linked":
            continue
        if ids.key(record["requirement"]) != ids.key(requirement):
            continue
        if record["type"] == "requirement.reworded":
            recorded = set(record["tests"].values())
            waiting.update(name for name, fingerprint in prints.items() if fingerprint in recorded)
        elif waiting:
            waiting.difference_update(test.id for test in named(record["test"]))
    return waiting
