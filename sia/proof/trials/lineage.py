"""Where a change stands among the others in the log."""

from sia.changes import lookup
from sia.changes.change import Change
from sia.proof import moments
from sia.proof.moments import Moment
from sia.proof.tree import Tree
from sia.store import log

_NEVER = "~"  # later than the name of any transaction


class Span:
    """A change in the log. Transactions are known by their file names, which sort by time."""

    def __init__(self, tree: Tree, change: Change) -> None:
        found = tree.store.log.transactions(change=change.id)[::-1]
        own = {
            log.name_of(each): [record for record in each["records"] if record.get("change") == change.id]
            for each in found
        }
        passed = [
            (name, record["stage"])
            for name, records in own.items()
            for record in records
            if record["type"] == "stage.completed"
        ]
        self._store, self.change, self.names = tree.store, change, list(own)
        self.actors = {each["actor"]["user"] for each in found}
        self.last_at = found[-1]["at"]
        planned = (name for name, stage in passed if stage == "plan")
        self.executing_from = self.names[0] if change.is_quick else next(planned, _NEVER)
        is_built = change.state == "finished" and "execution" in change.stages
        self.finish = passed[-1][0] if is_built and passed else None

    def began(self) -> Moment | None:
        return moments.read(self._store, self.change.id, "start", self.change.start.get("commit"))

    def ended(self) -> Moment | None:
        return moments.read(self._store, self.change.id, "end") if self.finish else None


class Lineage:
    """A change, the finished one that it follows, and those between whose work it takes over."""

    def __init__(self, tree: Tree, change: Change) -> None:
        self.own = Span(tree, change)
        self.finished: Span | None = None
        self.unfinished: list[Span] = []  # the oldest first
        # Whether the same person has started another change since this one finished.
        self.is_followed = False
        is_earlier = False
        for record in reversed(tree.store.log.of_type("change.started")):
            if record["change"] == change.id:
                is_earlier = True
            elif other := lookup.load(tree.store, record["change"]):
                span = Span(tree, other)
                if span.actors.isdisjoint(self.own.actors):
                    continue
                self.is_followed |= bool(self.own.finish and span.names[0] > self.own.finish)
                if span.finish and span.finish < self.own.executing_from:
                    self.finished = span
                    break
                if is_earlier and not span.finish:
                    self.unfinished.insert(0, span)

    @property
    def abandoned(self) -> list[Span]:
        branch = self.own.change.start.get("branch")
        return [
            span
            for span in self.unfinished
            if span.change.state == "abandoned" and span.change.start.get("branch") == branch
        ]
