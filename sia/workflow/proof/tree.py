"""The working tree as proof sees it: its content, less the documents and outputs that no test depends on."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from sia.base import git
from sia.base.hashes import canonical, digest
from sia.store.store import Store
from sia.workflow import changes
from sia.workflow.change import Change
from sia.workflow.proof import ledger, snapshot
from sia.workflow.proof.snapshot import Snapshot

_PROSE = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")
_SOURCE = re.compile(
    r"\.(bash|bats|c|cc|clj|cpp|cs|dart|erl|exs?|go|groovy|h|hpp|hs|java|[cm]?[jt]sx?|kts?|lua|m|ml|php|pl|proto"
    r"|py[ix]?|r|rb|rs|scala|sh|sql|svelte|swift|vue|zig)$",
    re.IGNORECASE,
)


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def _documents(store: Store) -> list[str]:
    """Prose that any change has used as evidence. Naming code or data as evidence never exempts it."""
    kinds = ("stage.completed", "stage.amended", "task.prepared", "task.reviewed", "integration.recorded")
    found: set[str] = set()
    for record in store.log.of_type(*kinds):
        anchors = [*record.get("evidence", []), record.get("source")]
        found.update(record.get("sources", []), (anchor["path"] for anchor in anchors if anchor))
    return sorted(path for path in found if path.lower().endswith(_PROSE))


class Tree:
    def __init__(self, store: Store, also_documents: Iterable[str] = ()) -> None:
        self.store = store
        self.content = snapshot.take(store)
        self._also = [path for path in also_documents if path.lower().endswith(_PROSE)]

    def again(self) -> "Tree":
        return Tree(self.store, self._also)

    @cached_property
    def _exempt(self) -> set[str]:
        documents = self.store.log.memo(
            "documents", self.store.log.version("change"), lambda: _documents(self.store)
        )
        outputs = (path for kept in ledger.read(self.store).values() for path in kept[-1]["outputs"])
        return {*documents, *self._also, *outputs}

    def changed_since(self, before: Snapshot, outputs: Iterable[str] = ()) -> list[str]:
        exempt = self._exempt.union(outputs)
        return [path for path in snapshot.differing(before, self.content) if path not in exempt]

    def token(self, outputs: Iterable[str] = ()) -> str:
        """One hash of everything that counts, which another clone can compare with its own."""
        exempt = self._exempt.union(outputs)
        return digest(
            canonical({path: held for path, held in self.content.items() if path not in exempt}), 16
        )

    def base(self, change: Change, moment: str) -> Snapshot | None:
        """The content at the change's "start" or "plan", when this checkout was there to see it."""
        return self.store.read_local(f"bases/{change.id}-{moment}.json").get("content")

    def touched(self, change: Change) -> set[str] | None:
        """Every file that differs from the start of the change. None when that cannot be known."""
        if (start := self.base(change, "start")) is not None:
            return set(snapshot.differing(start, self.content))
        commit = change.start.get("commit")
        since = git.changed_since(self.store.root, commit) if commit else None
        return None if since is None else set(since)


def keep_base(store: Store, change_id: str, moment: str) -> None:
    name = f"bases/{change_id}-{moment}.json"
    if not os.path.exists(store.path("local", name)):
        store.write_local(name, {"content": snapshot.take(store)})


def keep_plan_base(store: Store, change_id: str) -> None:
    """Note the content once the change has reached execution; what differs from it later is the tasks' work."""
    change = changes.load(store, change_id)
    if change and change.stage == "execution":
        keep_base(store, change_id, "plan")
