"""What the project's files held at a commit, at a kept moment, or without some commits, and which differ now."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sia.base import git
from sia.base.errors import Refusal
from sia.base.paths import PROSE
from sia.base.tree import is_left_out
from sia.proof import baseline, snapshot
from sia.proof.baseline import Moment
from sia.proof.trials import git_history
from sia.proof.trials.git_history import Blob, Commit, Graph, UnknownBase
from sia.proof.working_tree import Tree
from sia.store import images
from sia.store.layout import FOLDER

_MOST_LINKS = 20


class Link(NamedTuple):
    target: str


# What a path held. None when there was no such file.
Old = bytes | Link | None


def on_disk(tree: Tree, path: str) -> Old:
    place = os.path.join(tree.store.root, path)
    try:
        if os.path.islink(place):
            return Link(os.readlink(place))
        if not os.path.isfile(place):
            return None
        with open(place, "rb") as file:
            return file.read()
    except OSError:
        return None


def _through(tree: Tree, path: str, old: dict[str, Old]) -> bytes | None:
    held, place = old[path], path
    for _ in range(_MOST_LINKS):
        if not isinstance(held, Link):
            break
        place = posixpath.normpath(posixpath.join(posixpath.dirname(place), held.target))
        held = old[place] if place in old else on_disk(tree, place)
    if isinstance(held, Link) or (
        held is None and os.path.isdir(os.path.join(tree.store.root, place)) and place != path
    ):
        raise UnknownBase(f"{path} was a link to a folder, which a trial cannot put back")
    return held


def _is_same(tree: Tree, path: str, held: Old) -> bool:
    """Documents are the same when only the regions that SIA manages differ."""
    if isinstance(held, bytes) and not os.path.islink(os.path.join(tree.store.root, path)):
        if path in tree.content:
            return snapshot.of_bytes(path, held) == tree.content[path]
        if not snapshot.of_bytes(path, held):
            return True
    return held == on_disk(tree, path) or (held is None and path not in tree.content)


def differing_files(tree: Tree, old: dict[str, Old]) -> dict[str, bytes | None]:
    counted = tree.counted(path for path in sorted(old) if path in tree.content or not _is_cache(path))
    return {path: _through(tree, path, old) for path in counted if not _is_same(tree, path, old[path])}


def _is_cache(path: str) -> bool:
    return FOLDER in path.split("/") or any(map(is_left_out, path.split("/")[:-1]))


def is_as_kept(tree: Tree, moment: Moment, path: str) -> bool:
    """Whether it is a plain file that has not changed since that moment, so that its copy need not be read."""
    return (
        path in tree.content
        and moment.content.get(path) == tree.content[path]
        and not (moment.images.get(path) or "").startswith(images.LINK)
        and not os.path.islink(f"{tree.store.root}/{path}")
    )


def kept_file(tree: Tree, moment: Moment, path: str) -> Old:
    """A file that was not committed at that moment."""
    held, image = moment.content.get(path), moment.images.get(path)
    if held is None:
        return None
    if image:
        try:
            data = images.content(tree.store, image)
            return Link(os.fsdecode(data)) if image[0] == images.LINK else data
        except (Refusal, OSError):
            pass
    if held == tree.content.get(path) or baseline.is_secret(path):
        return on_disk(tree, path)
    if (copy := moment.copies.get(path)) is not None:
        for form in (copy, copy.replace("\n", "\r\n"), f"\ufeff{copy}"):
            if snapshot.of_bytes(path, data := form.encode(errors="replace")) == held:
                return data
    raise UnknownBase(f"{path} was not committed before the change, and no copy of it is kept")


Step = tuple[Blob | None, Blob | None]


class Way(NamedTuple):
    """How to arrive at a file's old content: one version, and the edits to make to it."""

    start: Blob | None
    steps: Sequence[Step] = ()


def _altered(tree: Tree, folder: str, commit: str | None) -> dict[str, Blob | None]:
    """Paths are from `folder`, which is the project's own or a submodule's."""
    root = os.path.join(tree.store.root, folder)
    here = [path[len(folder) :] for path in tree.content if path.startswith(folder)]
    if commit is None:
        return dict.fromkeys(here)
    found, held = git_history.altered_blobs(root, commit), git_history.listed_blobs(root, commit)
    inner = tuple(f"{path}/" for path, blob in held.items() if blob.mode == git_history.SUBMODULE)
    return dict.fromkeys(path for path in here if path not in held and not path.startswith(inner)) | found


def _follow(way: Way, path: str, data: dict[tuple[str, Blob], bytes]) -> tuple[Old] | None:
    """None when the edits conflict."""

    def old(blob: Blob | None) -> Old:
        if blob is None:
            return None
        return Link(os.fsdecode(data[path, blob])) if blob.mode == git_history.LINK else data[path, blob]

    now = old(way.start)
    for before, after in ((old(before), old(after)) for before, after in way.steps):
        if now in (before, after) or after is None:
            now = after
        elif isinstance(now, bytes) and isinstance(before, bytes) and isinstance(after, bytes):
            if (now := git_history.patched(now, before, after)) is None:
                return None
        elif now is not None:
            return None
    return (now,)


def _submodule(tree: Tree, path: str, commit: str) -> dict[str, Old]:
    root = os.path.join(tree.store.root, path)
    if not git.own_directory(root) or git.is_worktree(root):
        return {}  # it is not checked out, or is no part of the project
    if not git.commit(root, commit):
        raise UnknownBase(f"the submodule {path} lacks commit {commit[:7]}")
    return at(tree, commit, f"{path}/")


def _resolve(tree: Tree, ways: dict[str, list[Way]], folder: str = "") -> dict[str, Old]:
    counted = set(tree.counted(folder + path for path in ways))
    ways = {path: each for path, each in ways.items() if folder + path in counted}
    found: dict[str, Old] = {}
    for path, (way, *_) in list(ways.items()):
        if way.start and way.start.mode == git_history.SUBMODULE:
            found |= _submodule(
                tree, folder + path, (way.steps[-1][1] or way.start if way.steps else way.start).id
            )
            del ways[path]
    wanted = (
        (path, blob)
        for path, choices in ways.items()
        for way in choices
        for blob in (way.start, *(side for step in way.steps for side in step))
        if blob and blob.mode != git_history.SUBMODULE
    )
    data = git_history.read_blobs(os.path.join(tree.store.root, folder), wanted)
    for path, choices in ways.items():
        usable = (way for way in choices if all(not b or (path, b) in data for s in way.steps for b in s))
        result = next(filter(None, (_follow(way, path, data) for way in usable)), None)
        if result:
            found[folder + path] = result[0]
        elif not path.lower().endswith(PROSE):  # everyone adds to the top of a changelog
            raise UnknownBase(f"this change and other work altered the same lines of {path}")
    return found


def at(tree: Tree, commit: str | None, folder: str = "") -> dict[str, Old]:
    """What the commit holds for each path that may differ now. With no commit, nothing existed."""
    return _resolve(
        tree, {path: [Way(blob)] for path, blob in _altered(tree, folder, commit).items()}, folder
    )


def _steps(path: str, commits: Iterable[Commit]) -> list[Step]:
    return [commit.edits[path] for commit in commits if len(commit.parents) < 2]


def _ways(path: str, first: Blob | None, touching: list[Commit], own: set[str], graph: Graph) -> list[Way]:
    """From the others' last version, taking our edits out; or from before ours, putting theirs in."""
    theirs = [commit for commit in touching if commit.id not in own]
    last = theirs[-1]
    ours = [each for each in touching if each.id in own and graph.reaches(last.id, each.id)]
    beside = [each for each in theirs if not graph.reaches(last.id, each.id)]
    undone = [(after, before) for before, after in reversed(_steps(path, ours))]
    backward = Way(last.edits[path][1], [*undone, *_steps(path, beside)])
    return [backward, Way(first, _steps(path, theirs))] if backward.steps else [backward]


def without(
    tree: Tree, graph: Graph, own: set[str], head: str, is_over: bool
) -> tuple[str | None, dict[str, Old]]:
    """The last commit before our own, and the files as they are with every other commit but none of ours."""
    later = graph.since(own)
    edges = [
        parent for each in graph.commits if each.id in later for parent in each.parents if parent not in later
    ]
    inside = [each.id for each in graph.commits if each.id in edges]
    anchor = head if not own else inside[-1] if inside else _newest(tree, edges)
    earlier = graph.up_to(filter(None, [anchor]))
    touching: dict[str, list[Commit]] = {}
    for commit in (each for each in graph.commits if each.id not in earlier):
        for path in commit.edits:
            touching.setdefault(path, []).append(commit)
    altered = _altered(tree, "", anchor)
    ways = {path: [Way(blob)] for path, blob in altered.items()}
    shared = {path: found for path, found in touching.items() if any(each.id not in own for each in found)}
    dirty = _altered(tree, "", head) if shared else {}
    for path, found in shared.items():
        if any(each.id in own for each in found):
            first = altered.get(path, found[0].edits[path][0])
            # Later work on a finished change's very lines goes when they go.
            ways[path] = [*_ways(path, first, found, own, graph), *([Way(first)] if is_over else [])]
        elif path in dirty:
            ways[path] = [Way(dirty[path])]
        else:
            ways.pop(path, None)
    return anchor, _resolve(tree, ways)


def _newest(tree: Tree, commits: list[str]) -> str | None:
    if len(set(commits)) < 2:
        return next(iter(commits), None)
    return (git.line(tree.store.root, "merge-base", "--independent", *commits) or commits[-1]).split()[0]
