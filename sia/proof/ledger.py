"""This checkout's recent receipts for each check, oldest first."""

from __future__ import annotations

from sia.base import files, git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.proof.shapes import Receipt
    from sia.store.store import Store

_FILE = "runs.json"
# Several are kept so that undoing an edit, or returning to a branch, finds its proof again.
_KEPT = 5


def read(store: Store) -> dict[str, list[Receipt]]:
    def is_whole(receipt: object) -> bool:
        return (
            isinstance(receipt, dict) and {"id", "command", "status", "failed", "outputs"} <= receipt.keys()
        )

    found = store.read_local(_FILE)
    return {
        check: kept
        for check, kept in found.items()
        if isinstance(kept, list) and kept and all(map(is_whole, kept))
    }


def holds(receipt: Receipt) -> bool:
    """Whether it passed, or failed only where it failed before the change."""
    return receipt["status"] == "passed" or receipt.get("only_old_failures", False)


def latest(store: Store) -> dict[str, Receipt]:
    """Each configured check's last receipt on this branch, fresh or not. Part of a check can fail it, but not pass it."""
    branch, checks = git.branch(store.root), store.config.get("checks", {})
    found: dict[str, Receipt] = {}
    for name, kept in read(store).items():
        for each in (each for each in kept if name in checks and each.get("branch") == branch):
            if "selected" not in each or each["status"] != "passed":
                found[name] = each
            elif "selected" in found.get(name, ()):
                del found[name]
    return found


def add(store: Store, receipt: Receipt) -> None:
    """Full runs and narrowed ones are counted apart, so neither kind pushes the other out."""
    from sia.proof import flakes

    with store.lock:
        ledger = read(store)
        if flaky := flakes.note(store, receipt, ledger.get(receipt["check"], [])):
            receipt["flaky"] = sorted({*flaky, *receipt.get("flaky", ())})
        kept = [*ledger.get(receipt["check"], []), receipt]
        dropped = [each for each in kept if ("selected" in each) == ("selected" in receipt)][:-_KEPT]
        store.write_local(_FILE, {**ledger, receipt["check"]: [each for each in kept if each not in dropped]})
        for old in dropped:
            if old["id"].isalnum():
                for ending in (".json", ".log", "-trials.json"):
                    files.remove(store.path("local", "runs", old["id"] + ending))


def update(store: Store, receipt: Receipt) -> None:
    with store.lock:
        ledger = read(store)
        kept = [receipt if each["id"] == receipt["id"] else each for each in ledger.get(receipt["check"], [])]
        store.write_local(_FILE, {**ledger, receipt["check"]: kept})
