"""The project without a change's work, from git's history and from the copies that this checkout kept."""

import os

from sia.base import git, paths
from sia.store.layout import FOLDER
from sia.workflow.moments import Moment
from sia.workflow.proof import snapshot
from sia.workflow.proof.tree import Tree, is_source
from sia.workflow.proof.trials import blobs, rewinding
from sia.workflow.proof.trials.blobs import Unknown
from sia.workflow.proof.trials.lineage import Lineage, Span
from sia.workflow.proof.trials.old_files import Old, differing, kept, on_disk
from sia.workflow.proof.trials.ownership import Ownership

_START = "the start of the change"


def _overlay(tree: Tree, old: dict[str, Old], moment: Moment, among: set[str] | None = None) -> None:
    """Put in what was not committed at that moment, keeping what others have done to those files since."""
    root = tree.store.root
    wanted = tree.counted(path for path in moment.uncommitted if among is None or path in among)
    is_known = wanted and moment.commit and git.commit(root, moment.commit)
    then = rewinding.at(tree, moment.commit) if is_known else {}
    for path in wanted:
        if path not in old and moment.content.get(path) == tree.content.get(path):
            continue
        now = old[path] if path in old else on_disk(tree, path)
        before = then[path] if path in then else on_disk(tree, path) if is_known else None
        if now == before or (not is_known and (now is None or moment.commit)):
            old[path] = kept(tree, moment, path)
        elif isinstance(now, bytes) and isinstance(before, bytes):
            after = kept(tree, moment, path)
            merged = blobs.patched(now, before, after) if isinstance(after, bytes) else None
            old[path] = now if merged is None else merged


def _first_start(lineage: Lineage) -> Moment | None:
    """Where the work began that no finished change accounts for. A project may be copied in after `init`."""
    for span in lineage.unfinished:
        began = span.began()
        if began and (span.change.state == "abandoned" or any(map(is_source, began.content))):
            return began
    return lineage.own.began()


def without_commits(tree: Tree, lineage: Lineage) -> tuple[str, dict[str, Old]]:
    ended = lineage.finished.ended() if lineage.finished else None
    moment = ended or _first_start(lineage)
    if moment is None:
        raise Unknown("there is no commit, and this folder has no record of how the change began")
    differing = tree.counted(snapshot.differing(moment.content, tree.content))
    name = f"the end of change {lineage.finished.change.name}" if ended and lineage.finished else _START
    return name, {path: kept(tree, moment, path) for path in differing}


def _is_as_it_ended(tree: Tree, commit: str, span: Span) -> bool:
    """Whether the commit holds just what that change's last gate ran on."""
    content = dict(tree.content)
    for path, held in differing(tree, rewinding.at(tree, commit)).items():
        content[path] = "" if held is None else snapshot.of_bytes(path, held)
    content = {path: held for path, held in content.items() if held}
    runs = span.change.proven_by.get("runs", []) if span.change.proven_by else []
    return any(run["content"] == tree.token(run["outputs"], content) for run in runs)


def _after_finished(
    tree: Tree, lineage: Lineage, commits: Ownership, own: set[str], old: dict[str, Old]
) -> bool:
    """Put in the work that the change before left uncommitted. Whether there was any."""
    last, began = lineage.finished, lineage.own.began()
    assert last is not None
    carrier, ended = commits.carrier(last), last.ended()
    is_settled = (
        carrier not in own
        if carrier
        else bool(git.contents(tree.store.root, "HEAD", [f"{FOLDER}/log/{last.finish}"]))
    )
    if ended is None:
        is_mixed = carrier in commits.marked or not is_settled
        if not is_mixed or (carrier and _is_as_it_ended(tree, carrier, last)):
            return False
        if began is None:
            raise Unknown(f"no commit parts this change from {last.change.name}, which came before it")
    before, moment = dict(old), ended or began
    assert moment is not None
    if ended is None and carrier:
        old |= rewinding.at(tree, moment.commit)
    # Once that work is committed, only a file that never was can still be missing from the history.
    among = (
        {path for path in moment.uncommitted if old.get(path, b"") is None} if ended and is_settled else None
    )
    _overlay(tree, old, moment, among and among.intersection(began.uncommitted if began else ()))
    return before != old


def _was_untracked(tree: Tree, old: dict[str, Old]) -> bool:
    """Whether the history before the change holds no source at all."""
    return all(old.get(path, b"") is None for path in (*tree.content, *old) if is_source(path))


def _first_import(lineage: Lineage, commits: Ownership, own: set[str]) -> str | None:
    """With no record of the start: the commit that brought in the project's files, unless they are the change's."""
    first = next(
        (each for each in commits.graph.commits if each.id in own and any(map(is_source, each.edits))), None
    )
    if first is None:
        return None
    seen = {
        name for each in commits.graph.up_to([first.id]) for name in commits.graph.by_id[each].transactions
    }
    if lineage.own.executing_from not in seen:
        return first.id
    started = next((each for each in commits.graph.commits if each.id in commits.marked), first)
    named = [file for task in commits.plan.tasks for file in task["new_files"]]
    added = [path for path in first.edits if is_source(path) and os.path.basename(path) != "__init__.py"]
    if started.id != first.id or all(any(paths.names(name, path) for name in named) for path in added):
        return None
    raise Unknown("the project's files were first committed together with this change")


def from_history(tree: Tree, lineage: Lineage, head: str) -> tuple[str, dict[str, Old]]:
    commits = Ownership(tree, lineage, head)
    ended = lineage.finished.ended() if lineage.finished else None
    own = commits.own(ended)
    # A commit of nothing but documents and the log need not be taken out.
    plain = (each for each in commits.graph.commits if len(each.parents) < 2)
    working = own.difference(each.id for each in plain if not tree.counted(each.edits))
    is_over = lineage.own.finish is not None
    anchor, old = rewinding.without(tree, commits.graph, working, head, is_over)
    name = f"commit {anchor[:7]}" if anchor else _START
    if lineage.finished:
        is_later = _after_finished(tree, lineage, commits, own, old)
        return (f"the end of change {lineage.finished.change.name}" if is_later else name), old
    if not _was_untracked(tree, old):
        return name, old
    if began := _first_start(lineage):
        if began.commit and began.commit != anchor and any(map(is_source, began.content)):
            old |= rewinding.at(tree, began.commit) if git.commit(tree.store.root, began.commit) else {}
        _overlay(tree, old, began)
        return _START, old
    if imported := _first_import(lineage, commits, own):
        later = working - commits.graph.up_to([imported])
        return f"commit {imported[:7]}", rewinding.without(tree, commits.graph, later, head, is_over)[1]
    return name, old
