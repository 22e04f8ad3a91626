"""What the project held when a change began, reached execution and ended. It needs no commit.

Each such moment is a snapshot of hashes, the commit, and exact copies of the files that were not in it.
"""

import os
from functools import cached_property
from typing import Any, NamedTuple

from sia.base import git, text
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.base.tree import own_statuses
from sia.changes import lookup
from sia.changes.change import Change
from sia.code import roles
from sia.proof import snapshot
from sia.proof.snapshot import Snapshot
from sia.proof.working_tree import Tree, is_source
from sia.rules import book, diffs
from sia.rules.diffs import Diff, Side
from sia.rules.scopes import Edit
from sia.store import config, images
from sia.store.layout import CONFIG_PATH, FOLDER, SETTINGS
from sia.store.store import Store

BUDGET_BYTES = 100_000_000
_FOLDER = "bases"


class Moment(NamedTuple):
    commit: str | None
    content: Snapshot
    # Each path that differed from the commit. One that is not in `content` had been deleted.
    uncommitted: list[str]
    images: dict[str, str]
    # Redacted text of files that have no image. Earlier releases kept only this.
    copies: dict[str, str]
    # The branches whose tip was the commit.
    branches: list[str] | None


def is_secret(path: str) -> bool:
    return roles.reason_to_skip(path) == "secret"


def _uncommitted(root: str, commit: str | None, content: Snapshot) -> list[str]:
    dirty = git.changed_since(root, commit) if commit else None
    if dirty is None:
        return list(content)
    # Git names a submodule or a nested repository as a whole.
    inner = tuple(f"{path.rstrip('/')}/" for path in dirty if git.own_directory(os.path.join(root, path)))
    own = (path for path in dirty if not path.startswith(f"{FOLDER}/"))
    gone = (path for path in own if not os.path.lexists(os.path.join(root, path)))
    return sorted({*content.keys() & dirty, *gone, *(path for path in content if path.startswith(inner))})


def _images(store: Store, paths: list[str]) -> dict[str, str]:
    """Source and tests first, then the smallest, as far as the budget goes."""
    sizes = {path: status.st_size for path, status in own_statuses(store.root, paths).items()}
    found, room = {}, BUDGET_BYTES
    for path in sorted(sizes, key=lambda path: (not is_source(path), sizes[path])):
        try:
            if sizes[path] <= room and not is_secret(path) and (image := images.keep(store, path)):
                found[path], room = image, room - sizes[path]
        except OSError:
            continue  # it is missed only if the change goes on to alter it
    return found


def take_moment(store: Store) -> Moment:
    content, commit = snapshot.take(store), git.commit(store.root)
    uncommitted = _uncommitted(store.root, commit, content)
    tips = commit and git.line(store.root, "for-each-ref", "--format=%(refname)", f"--points-at={commit}")
    return Moment(commit, content, uncommitted, _images(store, uncommitted), {}, (tips or "").split())


def read_moment(store: Store, change_id: str, when: str, commit: str | None = None) -> Moment | None:
    """`commit` is for a record of an earlier release, which did not name its own."""
    return _moment(store.read_local(_place(change_id, when)), commit)


def _place(change_id: str, when: str) -> str:
    return f"{_FOLDER}/{change_id}-{when}.json"


def _moment(kept: dict[str, Any], commit: str | None) -> Moment | None:
    if "content" not in kept:
        return None
    deleted = (path for path in kept.get("in_progress", ()) if path not in kept["content"])
    return Moment(
        kept.get("commit", commit),
        kept["content"],
        sorted({*kept.get("uncommitted", ()), *deleted}),
        kept.get("images", {}),
        kept.get("copies", {}),
        kept.get("branches"),
    )


def release_old_copies(store: Store) -> None:
    """Let go of old copies that no open change can need, nor the next one to start."""
    folder = store.path("local", _FOLDER)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    ages = {name: images.age(os.path.join(folder, name)) for name in names}
    still_open = {each["id"] for each in lookup.still_open(store)}
    oldest = max((age for name, age in ages.items() if name.rpartition("-")[0] in still_open), default=0.0)
    ends = [age for name, age in ages.items() if name.endswith("-end.json") and age > oldest]
    needed = max(min(ends, default=float("inf")), images.KEPT_SECONDS)
    for name in (name for name, age in ages.items() if age > needed):
        if (kept := store.read_local(f"{_FOLDER}/{name}")).get("images"):
            status = os.stat(place := os.path.join(folder, name))
            store.write_local(f"{_FOLDER}/{name}", {**kept, "images": {}})
            os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))
    images.prune(store)


_COPY_BUDGET = 10_000_000


def _copies(root: str, paths: list[str]) -> dict[str, str]:
    """Redacted text, for the settings and for files of which no exact copy is kept."""
    found, room = {}, _COPY_BUDGET
    for path in paths:
        content = text.try_read(os.path.join(root, path), min(room, 500_000))
        if content is not None:
            found[path], room = redact(content), room - len(content)
    return found


def keep_start(store: Store, change_id: str) -> None:
    release_old_copies(store)
    now = take_moment(store)
    tracked = git.paths(store.root, "diff", "--name-only", "--relative", now.commit) if now.commit else []
    kept = {
        **now._asdict(),
        "rules": [rule["id"] for rule in book.recorded(store) if rule["status"] == "active"],
        "in_progress": tracked,
        "copies": _copies(
            store.root, [*SETTINGS, *(path for path in now.uncommitted if path not in now.images)]
        ),
    }
    store.write_local(_place(change_id, "start"), kept)


def begin_again(store: Store, change_id: str) -> None:
    for when in ("plan", "end"):
        store.write_local(_place(change_id, when), {})
    keep_start(store, change_id)


def keep_end(store: Store, change_id: str) -> None:
    """Note the work of a change that has just finished. What is edited after this is the next one's."""
    change = lookup.load(store, change_id)
    if change and change.state == "finished" and "execution" in change.stages:
        store.write_local(_place(change_id, "end"), take_moment(store)._asdict())


def keep_plan(store: Store, change_id: str) -> None:
    """Note the content on first reaching execution; what differs from it later is the tasks' work."""
    change, name = lookup.load(store, change_id), _place(change_id, "plan")
    if change and change.stage == "execution" and not store.read_local(name):
        store.write_local(
            name, {"content": snapshot.take(store), "copies": _copies(store.root, list(SETTINGS))}
        )


def commands(store: Store) -> dict[str, str]:
    """For the log, from which another clone learns what the checks were as execution began."""
    return {name: check["command"] for name, check in config.checks(store.config).items()}


def upstream(root: str) -> str | None:
    """Where this branch last met the main line. What it has taken from there is other people's work."""
    own = git.branch(root)
    for ref in ("origin/HEAD", *(name for name in ("main", "master") if own not in ("main", "master"))):
        if found := git.line(root, "merge-base", ref, "HEAD"):
            return found
    return None


def _first_transaction(store: Store, change: Change, stage: str | None = None) -> str | None:
    """The path of the change's oldest transaction, or of its oldest about `stage`."""
    from sia.store import log

    for each in reversed(store.log.transactions(change=change.id)):
        if change.began_again:
            if any("round" in record for record in each["records"]) and each["at"] == change.start["at"]:
                return f"{FOLDER}/log/{log.name_of(each)}"
        elif stage is None or any(record.get("stage") == stage for record in each["records"]):
            return f"{FOLDER}/log/{log.name_of(each)}"
    return None


def merged_past(store: Store, change: Change) -> tuple[str, str] | None:
    """The stretch of the main line that this branch has taken in, if none of the change is known to be in it."""
    root, commit = store.root, change.start.get("commit")
    fork = upstream(root) if commit else None
    began = git.line(root, "merge-base", commit, fork) if commit and fork else None
    if not began or not fork or fork == began:
        return None
    if git.line(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") == f"origin/{git.branch(root)}":
        return None  # this is the main line, so what was pushed to it may be the change's own
    first = _first_transaction(store, change)
    is_ours = first and git.contents(root, "HEAD", [first]) and not git.contents(root, fork, [first])
    return (began, fork) if is_ours else None


class Baseline:
    """In a checkout that did not see the change begin, the commit that it began on stands in."""

    def __init__(self, tree: Tree, change: Change) -> None:
        self.tree = tree
        self._root, self._change = tree.store.root, change
        self._commit = change.start.get("commit")
        self._start = tree.store.read_local(_place(change.id, "start"))
        self._plan = tree.store.read_local(_place(change.id, "plan"))
        self._began = _moment(self._start, self._commit)
        self.start: Snapshot | None = self._began.content if self._began else None
        self.planned: Snapshot | None = self._plan.get("content")
        # Tracked files that someone was already editing when the change was started.
        self.in_progress: set[str] = set(self._start.get("in_progress") or ())

    @classmethod
    def of(cls, tree: Tree, change: Change) -> "Baseline":
        """One for each look at the tree, since rules, claims and proof all ask for the same edits."""
        return tree.once(f"baseline {change.id}", lambda: cls(tree, change))

    @cached_property
    def touched(self) -> set[str] | None:
        """Every file that differs from the start. None when that cannot be known."""
        if self.start is not None:
            return set(snapshot.differing(self.start, self.tree.content))
        since = git.changed_since(self._root, self._commit) if self._commit else None
        return None if since is None else {path for path in since if not path.startswith(".sia/")}

    @property
    def is_lost(self) -> bool:
        """Whether there was a base that this clone lacks, as a shallow one does."""
        return self._commit is not None and self.touched is None

    def _kept(self, began: Moment, path: str) -> str | None:
        if (image := began.images.get(path)) is None:
            return began.copies.get(path)
        try:
            data = images.content(self.tree.store, image)
        except Refusal:
            return None
        return text.decode(data) if image[0] != images.LINK and len(data) <= text.MAX_TEXT_BYTES else None

    def _before(self, paths: list[str]) -> Side:
        committed = diffs.in_git(self._root, self._commit, paths) if self._commit else {}
        if self._began is None:
            return committed
        uncommitted = set(self._began.uncommitted)
        return {
            path: self._kept(self._began, path) if path in uncommitted else committed.get(path)
            for path in paths
            if path in self._began.content
        }

    def text_at_start(self, path: str) -> str | None:
        return self._before([path]).get(path)

    @cached_property
    def edits(self) -> dict[str, Edit]:
        paths = sorted(self.touched or ())
        return {
            edit.path: edit
            for edit in diffs.between(paths, self._before(paths), diffs.on_disk(self._root, paths))
        }

    @property
    def has_executed(self) -> bool:
        return self._change.is_executing or "execution" in self._change.accepted

    def _committed_settings(self) -> Side:
        """As they were just before the commit that first showed the change at execution, which may weaken them."""
        from sia.rules import weakening

        if not self.has_executed:
            return {}
        began = _first_transaction(
            self.tree.store, self._change, "plan" if "plan" in self._change.stages else None
        )
        adding = ("log", "-1", "--no-show-signature", "--format=%H", "--diff-filter=A", "--")
        commit = began and git.line(self._root, *adding, began)
        earlier = diffs.in_git(self._root, f"{commit}^" if commit else "HEAD", list(SETTINGS))
        own = diffs.in_git(self._root, commit or "HEAD", list(SETTINGS))
        gates = () if self._change.began_again else self._change.records
        plans = (each.get("checks") for each in gates if each["type"] == "stage.completed")
        logged = next((each for each in plans if each is not None), self._change.start.get("checks"))
        planned = weakening.as_planned(earlier.get(CONFIG_PATH), own.get(CONFIG_PATH), logged)
        return {**own, **earlier, **({CONFIG_PATH: planned} if planned else {})}

    @cached_property
    def settings_before(self) -> Side:
        """Until execution begins, correcting the detected check or the starter policy is just setting up."""
        kept = (self._plan or self._start).get("copies") or self._committed_settings()
        return {path: kept[path] for path in SETTINGS if path in kept}

    @cached_property
    def settings(self) -> list[Edit]:
        before, after = self.settings_before, diffs.on_disk(self._root, SETTINGS)
        changed = [path for path in before if before[path] != after.get(path)]
        if changed and self.merged:
            earlier, theirs = (diffs.in_git(self._root, end, changed) for end in self.merged)
            changed = [
                path
                for path in changed
                if theirs.get(path) == earlier.get(path) or theirs.get(path) != after.get(path)
            ]
        return diffs.between(changed, before, after)

    @cached_property
    def merged(self) -> tuple[str, str] | None:
        return merged_past(self.tree.store, self._change)

    @cached_property
    def as_upstream(self) -> set[str]:
        """Files that differ from the start, and are now just as the main line has them."""
        fork = upstream(self._root) if self.touched and self._commit else None
        own = git.changed_since(self._root, fork) if fork and fork != self._commit else None
        return set() if own is None else set(self.touched or ()).difference(own)

    def diff(self) -> Diff:
        edits = [edit for path, edit in self.edits.items() if path not in self.as_upstream]
        return Diff(
            [*edits, *self.settings],
            diffs.edit_times(self._root, self.merged[1] if self.merged else self._commit),
            self._start.get("rules", ()),
            self._earlier(),
        )

    def _earlier(self) -> list[Edit]:
        """Starting a change must not hide an edit that was made just before."""
        paths = sorted(self.in_progress.union(self._start.get("uncommitted", ())) - (self.touched or set()))
        if not paths or not self._commit:
            return []
        dirty = set(git.changed_since(self._root, "HEAD") or ())
        paths = [path for path in paths if path in dirty and not path.startswith(".sia/")]
        return diffs.between(paths, diffs.in_git(self._root, "HEAD", paths), diffs.on_disk(self._root, paths))
