"""What other people's commits did to the project while a change was under way."""

from functools import cached_property

from sia.base import git
from sia.changes.change import Change
from sia.proof.tree import Tree
from sia.proof.trials.blobs import Unknown
from sia.proof.trials.history import Commit
from sia.proof.trials.lineage import Lineage
from sia.proof.trials.ownership import Ownership
from sia.store.store import Store


class Others:
    """Commits are told apart as they are for the change's base. Where that cannot be done, none is another's."""

    def __init__(self, store: Store, change: Change, tree: Tree | None = None) -> None:
        self._store, self._change, self._tree = store, change, tree

    @cached_property
    def _sides(self) -> tuple[list[Commit], list[Commit]]:
        root, start = self._store.root, self._change.start.get("commit")
        head = git.commit(root) if git.directory(root) else None
        if head in (None, start):
            return [], []
        tree = self._tree or Tree(self._store)
        try:
            lineage = Lineage(tree, self._change)
            found = Ownership(tree, lineage, head or "")
            own = found.own(lineage.finished.ended() if lineage.finished else None) | found.marked
        except Unknown:
            return [], []
        # A squashed pull request may show whose it is only by the boxes that it ticks.
        plans = set(self._change.paths("plan"))
        own |= {each.id for each in found.graph.commits if not plans.isdisjoint(each.edits)}
        passed = own | found.graph.up_to(filter(None, [start]))
        return (
            [each for each in found.graph.commits if each.id in own],
            [each for each in found.graph.commits if each.id not in passed and len(each.parents) < 2],
        )

    @property
    def commits(self) -> list[Commit]:
        """The oldest first."""
        return self._sides[1]

    @cached_property
    def files(self) -> set[str]:
        """Those that they alone have changed."""
        ours, theirs = ({path for each in side for path in each.edits} for side in self._sides)
        return theirs and theirs - ours - set(git.changed_since(self._store.root, "HEAD") or ())
