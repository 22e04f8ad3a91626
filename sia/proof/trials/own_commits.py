"""Which commits are a change's own work, and which are an earlier change's or other people's."""

import os
from collections.abc import Iterable
from functools import cached_property

from sia.base import git, paths
from sia.changes import lookup
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.proof import baseline
from sia.proof.baseline import Moment
from sia.proof.trials import git_history
from sia.proof.trials.git_history import Commit, Graph, UnknownBase
from sia.proof.working_tree import Tree
from sia.store import log
from sia.store.store import Store

_NEVER = "~"  # later than the name of any transaction


class Span:
    """A change in the log. Transactions are known by their file names, which sort by time."""

    def __init__(self, tree: Tree, change: Change) -> None:
        found = tree.store.log.transactions(change=change.id)[::-1]
        rounds = [place for place, each in enumerate(found) if any("round" in one for one in each["records"])]
        found = found[rounds[-1] :] if change.began_again and rounds else found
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
        self.executing_from = (
            self.names[0] if change.is_quick or change.began_again else next(planned, _NEVER)
        )
        is_built = change.state == "finished" and "execution" in change.stages
        self.finish = passed[-1][0] if is_built and passed else None

    def began(self) -> Moment | None:
        return baseline.read_moment(self._store, self.change.id, "start", self.change.start.get("commit"))

    def ended(self) -> Moment | None:
        return baseline.read_moment(self._store, self.change.id, "end") if self.finish else None


def _outlines(tree: Tree) -> dict[str, tuple[list[str], str | None]]:
    """Each change's actors and finishing transaction. It is kept, since a long log takes seconds to fold."""
    store = tree.store

    def fold() -> dict[str, tuple[list[str], str | None]]:
        changes = (lookup.load(store, each["change"]) for each in store.log.of_type("change.started"))
        spans = (Span(tree, each) for each in changes if each)
        return {each.change.id: (sorted(each.actors), each.finish) for each in spans}

    return tree.once("outlines", lambda: store.log.memo("outlines", store.log.version("change"), fold))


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
            elif self.own.actors.isdisjoint(_outlines(tree).get(record["change"], ([], None))[0]):
                continue
            elif other := lookup.load(tree.store, record["change"]):
                span = Span(tree, other)
                self.is_followed |= bool(self.own.finish and span.names[0] > self.own.finish)
                if span.finish and span.finish < self.own.executing_from:
                    self.finished = span
                    break
                if is_earlier and not span.finish:
                    self.unfinished.insert(0, span)
        ends = {
            finish: name
            for name, (actors, finish) in _outlines(tree).items()
            if finish and name != change.id and not self.own.actors.isdisjoint(actors)
        }
        # Whether the same person has finished another change since this one.
        self.is_built_on = any(self.own.finish and each > self.own.finish for each in ends)
        # A change that was reopened can end after those that began later.
        last = max((each for each in ends if each < self.own.executing_from), default=None)
        is_later = self.finished and last and last != self.finished.finish
        if is_later and last and (other := lookup.load(tree.store, ends[last])):
            self.finished = Span(tree, other)

    @property
    def abandoned(self) -> list[Span]:
        branch = self.own.change.start.get("branch")
        return [
            span
            for span in self.unfinished
            if span.change.state == "abandoned" and span.change.start.get("branch") == branch
        ]


_SHALLOW = "this clone is shallow, and lacks the commit that the change began on"


class Ownership:
    """On a feature branch every commit is the change's. On a long-lived one, its authors' commits are."""

    def __init__(self, tree: Tree, lineage: Lineage, head: str) -> None:
        self._tree, self._root, self._lineage, self.head = tree, tree.store.root, lineage, head
        self._spans = [*lineage.abandoned, lineage.own]
        self._change = lineage.own.change
        self.names = {name for span in self._spans for name in span.names}
        self._branches = git_history.branches(self._root)
        lines = {ref.branch for ref in self._branches.long_lived}
        self._tips = {ref.tip for ref in self._branches.long_lived} or {head}
        self._branch, began_on = git.branch(self._root), self._change.start.get("branch")
        self._private = git_history.walk(self._root, [head], self._tips)
        self._is_on_line = not lines or (self._branch in lines if self._branch else not self._private)
        self._start = self._started_on()
        self._is_from_line = not lines or began_on in lines
        self._trunk = git_history.walk(self._root, self._tips, filter(None, [self._start]), "--first-parent")
        bounds = list(self._bounds())
        self.graph = tree.once(
            f"history {head} {bounds}", lambda: Graph(git_history.commits(self._root, bounds))
        )
        if self._is_shallow and any(not commit.parents for commit in self.graph.commits):
            raise UnknownBase(_SHALLOW)
        self.marked = {each.id for each in self.graph.commits if each.transactions & self.names}
        self._before_start = self.graph.up_to(filter(None, [self._start]))

    @cached_property
    def _is_shallow(self) -> bool:
        return os.path.exists(os.path.join(git.common_directory(self._root) or "", "shallow"))

    def _started_on(self) -> str | None:
        """The commit that the change began on. Once that is gone, the one before the log first shows the change."""
        commit = self._spans[0].change.start.get("commit")
        if commit is None and ("imported" in self._change.start or "commit" not in self._change.start):
            raise UnknownBase("the change comes from an earlier release, which did not note where it began")
        if commit is None or git.commit(self._root, commit):
            return commit
        return git_history.before_adding(self._root, (span.names[0] for span in self._spans))

    def _bounds(self) -> set[str]:
        """Commits that are older than any work of the change."""
        if self._start is None:
            return set()
        if self._is_from_line:
            return {self._start}
        trunk = [*self._tips, *(parents[0] for parents in self._trunk.values() if parents)]
        return {commit for commit in trunk if commit not in self._trunk}

    def _stacked_on(self) -> set[str]:
        """The commits of other feature branches that this one was built on."""
        own = {self._branch, self._change.start.get("branch")}
        if self._branch is None and self.head in self.graph.by_id:
            # CI checks out the branch's tip, or a merge of it into the main line.
            ends = [self.head, *self.graph.by_id[self.head].parents[1:]]
            own.update(ref.branch for ref in self._branches.others if ref.tip in ends)
        if not self._private or all(ref.branch in own for ref in self._branches.others):
            return set()
        # A branch that holds this change's first commit is a copy of this one, or is built on it.
        first = self._first_commit()
        refs = (
            git_history.branches(self._root, f"--no-contains={first}") if first else self._branches
        ).others
        began = self._lineage.own.began()
        was_there = began.branches if began else None
        tips = {
            ref.tip
            for ref in refs
            if ref.branch not in own
            and (ref.tip != self._start or was_there is None or ref.full in was_there)
        }
        return (
            self._private.keys() - git_history.walk(self._root, [self.head], self._tips | tips)
            if tips
            else set()
        )

    def _first_commit(self) -> str | None:
        later = [each for each in self.graph.commits if each.id in self._private]
        following = (each.id for each in later if self._start in each.parents[:1] and self._is_by_us(each))
        is_first = (each.id for each in later if each.id in self.marked)
        return next(following, None) or next(is_first, None)

    @cached_property
    def _authors(self) -> set[str]:
        """Those who logged the change or committed its log. If git knows none of them, whoever commits here."""
        found = {actor for span in self._spans for actor in span.actors}
        found.update(self.graph.by_id[each].author for each in self.marked)
        is_known = any(each.author in found for each in self.graph.commits) or git_history.has_author(
            self._root, found
        )
        unpushed = (
            {} if is_known else git_history.walk(self._root, [self.head], [], "--not", "--remotes", "--not")
        )
        return found.union(each.author for each in self.graph.commits if each.id in unpushed)

    def _is_by_us(self, commit: Commit) -> bool:
        return commit.author in self._authors

    @cached_property
    def plan(self) -> Plan:
        return Plan(self._tree.store, self._change)

    def _is_planned(self, commit: Commit) -> bool:
        named = {file for task in self.plan.tasks for file in task["files"]}
        return any(paths.names(name, path) for path in commit.edits for name in named)

    @cached_property
    def _finishes(self) -> dict[str, list[tuple[list[str], str]]]:
        """The other changes that each commit shows to be finished, as their actors and last transaction."""
        carriers = {name: each.id for each in self.graph.commits for name in each.transactions}
        found: dict[str, list[tuple[list[str], str]]] = {}
        for name, (actors, finish) in _outlines(self._tree).items() if carriers else ():
            if name != self._change.id and finish and finish in carriers:
                found.setdefault(carriers[finish], []).append((actors, finish))
        return found

    def _earlier_finishes(self) -> set[str]:
        """The commits that end a change which was over before this one's work began."""
        own = self._lineage.own
        return {
            commit
            for commit, ended in self._finishes.items()
            for actors, finish in ended
            if finish < own.executing_from and not own.actors.isdisjoint(actors)
        }

    def _delivered(self) -> set[str]:
        """The commits of this change's branches that the long-lived line has merged."""
        side: dict[str, str] = {}
        for each in self.graph.commits:
            if each.id not in self._trunk and each.id not in self._private:
                side[each.id] = side.get(each.parents[0] if each.parents else "", each.id)
        ours = {side[each] for each in (*self.marked, self._start) if each in side}
        rebases = {self.graph.by_id[each].rebased for each in self.marked - self._private.keys()} - {None}
        together = {each.id for each in self.graph.commits if each.rebased in rebases}
        return together.union(each for each, first in side.items() if first in ours)

    def _is_in_time(self, commit: Commit) -> bool:
        """A rebase makes new commits of old work, and keeps its dates."""
        if commit.id in self._before_start:
            return False
        if commit.at >= self._change.start.get("at", ""):
            return True
        return any(span.change.start["at"] <= commit.at <= span.last_at for span in self._spans[:-1])

    def _on_lines(self, shared: Iterable[Commit], is_here: bool) -> set[str]:
        """`is_here` when the work is being done on the line itself, and not brought by pull requests."""
        delivered, before_mark = self._delivered(), self.graph.up_to(self.marked - self._private.keys())
        # What the line gained while the change was away on its branch is other work, whoever wrote it.
        start = self._change.start.get("commit")
        is_merged = delivered or not any(start in each.parents for each in self.graph.commits)
        arrived = self.graph.since(delivered | self.marked) if is_merged and not self._is_from_line else None

        def is_own(commit: Commit) -> bool:
            if commit.id in delivered:
                return True
            if not self._is_in_time(commit):
                return False
            if is_here and (arrived is None or commit.id in arrived):
                return True
            return commit.id in before_mark and self._is_planned(commit)

        return {
            each.id for each in shared if each.id in self.marked or (self._is_by_us(each) and is_own(each))
        }

    def _afterwards(self) -> set[str]:
        """What came after a finished change: on its own branch, only once another had begun."""
        finish = self._lineage.own.finish
        ending = [each.id for each in self.graph.commits if finish in each.transactions]
        later = self.graph.since(ending).difference(ending)
        return later if self._lineage.is_followed else later - self._private.keys()

    def own(self, ended: Moment | None) -> set[str]:
        """`ended` is the end of the change before, where this checkout saw it."""
        stretch, stacked = self.graph.commits, self._stacked_on()
        # Other people's commits before the start show a shared branch, whatever its name.
        theirs = {each.id for each in stretch if each.id in self._before_start and not self._is_by_us(each)}
        theirs = (theirs & self._private.keys()) - stacked
        found = self._on_lines((each for each in stretch if each.id not in self._private), self._is_on_line)
        found |= {
            each.id
            for each in stretch
            if each.id in self._private and (self._is_by_us(each) or not theirs) and each.id not in stacked
        }
        # That change's last commit may hold later work too, so the exact end is better where it is known.
        last, ended_on = self._lineage.finished, ended.commit if ended else None
        exact = self.carrier(last) if last and ended else None
        floors = self._earlier_finishes() - {exact}
        if exact and ended_on and not git_history.holds(self._root, ended_on):  # it was rebased
            floors.update(self.graph.by_id[exact].parents)
        found -= self.graph.up_to(filter(None, [*floors, *theirs, ended_on]))
        passing = found & self._finishes.keys() - self.marked - {exact}
        found -= {each for each in passing if not self._is_planned(self.graph.by_id[each])}
        return found - self._afterwards()

    def carrier(self, span: Span) -> str | None:
        """The commit that added the change's last word to the log."""
        return next((each.id for each in self.graph.commits if span.finish in each.transactions), None)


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
        except UnknownBase:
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
