"""The base of a change, which is the "before" of every trial: the project without that change's own work.

It comes from git's history, and from the copies that this checkout kept.
"""

import os
from typing import NamedTuple

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.changes.change import Change
from sia.proof import snapshot
from sia.proof.baseline import Baseline, Moment, read_moment
from sia.proof.trials import git_history, rewinding
from sia.proof.trials.git_history import UnknownBase
from sia.proof.trials.own_commits import Lineage, Ownership, Span
from sia.proof.trials.rewinding import Old, differing_files, kept_file, on_disk
from sia.proof.working_tree import Tree, is_source
from sia.store import config, json_files
from sia.store.config_types import Check
from sia.store.layout import CONFIG_PATH, FOLDER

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
        if now is None and before is None and rewinding.is_as_kept(tree, moment, path):
            old.pop(path, None)
        elif now == before or (not is_known and (now is None or moment.commit)):
            old[path] = kept_file(tree, moment, path)
        elif isinstance(now, bytes) and isinstance(before, bytes):
            after = kept_file(tree, moment, path)
            merged = git_history.patched(now, before, after) if isinstance(after, bytes) else None
            old[path] = now if merged is None else merged


def _first_start(lineage: Lineage) -> Moment | None:
    """Where the work began that no finished change accounts for. A project may be copied in after `init`."""
    for span in lineage.unfinished:
        began = span.began()
        if began and (span.change.state == "abandoned" or any(map(is_source, began.content))):
            return began
    return lineage.own.began()


def _without_commits(tree: Tree, lineage: Lineage) -> tuple[str, dict[str, Old]]:
    ended = lineage.finished.ended() if lineage.finished else None
    moment = ended or _first_start(lineage)
    if moment is None:
        raise UnknownBase("there is no commit, and this folder has no record of how the change began")
    changed = tree.counted(snapshot.differing(moment.content, tree.content))
    name = f"the end of change {lineage.finished.change.name}" if ended and lineage.finished else _START
    return name, {path: kept_file(tree, moment, path) for path in changed}


def _is_as_it_ended(tree: Tree, commit: str, span: Span) -> bool:
    """Whether the commit holds just what that change's last gate ran on."""
    content = dict(tree.content)
    for path, held in differing_files(tree, rewinding.at(tree, commit)).items():
        content[path] = "" if held is None else snapshot.of_bytes(path, held)
    content = {path: held for path, held in content.items() if held}
    runs = span.change.proven_by.get("runs", []) if span.change.proven_by else []
    return any(run["content"] == tree.token(run["outputs"], content) for run in runs)


def _is_committed(tree: Tree, span: Span) -> bool:
    return bool(git.contents(tree.store.root, "HEAD", [f"{FOLDER}/log/{span.finish}"]))


def _end_of(tree: Tree, last: Span, own: Span, commits: Ownership) -> Moment | None:
    """Where the change before ended. None when its last commit says so well enough."""
    if ended := last.ended():
        return ended
    carrier = commits.carrier(last)
    is_apart = carrier not in commits.marked if carrier else _is_committed(tree, last)
    if is_apart or (carrier and _is_as_it_ended(tree, carrier, last)):
        return None
    if began := own.began():
        return began
    raise UnknownBase(f"no commit parts this change from {last.change.name}, which came before it")


def _never_committed(old: dict[str, Old], ended: Moment, began: Moment | None) -> set[str]:
    """Files that the change before made and then left out of its commit."""
    still = set(began.uncommitted if began else ())
    return {path for path in still.intersection(ended.uncommitted) if old.get(path, b"") is None}


def _was_untracked(tree: Tree, old: dict[str, Old]) -> bool:
    """Whether the history before the change holds no source at all."""
    return not any(is_source(path) for path in (*tree.content, *old) if old.get(path, b"") is not None)


def _first_import(lineage: Lineage, commits: Ownership, own: set[str]) -> str | None:
    """With no record of the start: the commit that brought in the project's files, unless they are the change's."""
    ours = [each for each in commits.graph.commits if each.id in own]
    first = next((each for each in ours if any(map(is_source, each.edits))), None)
    if first is None:
        return None
    named = [file for task in commits.plan.tasks for file in task["new_files"]]
    added = [path for path in first.edits if is_source(path) and os.path.basename(path) != "__init__.py"]
    if all(any(paths.names(name, path) for name in named) for path in added):
        return None
    so_far = commits.graph.up_to([first.id])
    if not any(lineage.own.executing_from in commits.graph.by_id[each].transactions for each in so_far):
        return first.id
    if commits.marked & so_far - {first.id}:
        return None  # the change was committed before there was any source
    raise UnknownBase("the project's files were first committed together with this change")


def _from_history(tree: Tree, lineage: Lineage, head: str) -> tuple[str, dict[str, Old]]:
    commits, last = Ownership(tree, lineage, head), lineage.finished
    ended = _end_of(tree, last, lineage.own, commits) if last else None
    own = commits.own(ended)
    # A commit of nothing but documents and the log need not be taken out.
    plain = (each for each in commits.graph.commits if len(each.parents) < 2)
    working = own.difference(each.id for each in plain if not tree.counted(each.edits))
    is_over = lineage.own.finish is not None
    anchor, old = rewinding.without(tree, commits.graph, working, head, is_over)
    name = f"commit {anchor[:7]}" if anchor else _START
    if last and ended:
        carrier, committed = commits.carrier(last), dict(old)
        is_settled = carrier not in own if carrier else _is_committed(tree, last)
        _overlay(tree, old, ended, _never_committed(old, ended, lineage.own.began()) if is_settled else None)
        return name if old == committed else f"the end of change {last.change.name}", old
    if last or not _was_untracked(tree, old):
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


class Base(NamedTuple):
    name: str
    # The old bytes of each path that differs from the working tree. None where there was no such file.
    # For a link they are those of the file that it led to.
    files: dict[str, bytes | None]
    checks: dict[str, Check] | None
    links: frozenset[str] = frozenset()


def _links(old: dict[str, Old], files: dict[str, bytes | None]) -> frozenset[str]:
    return frozenset(path for path in files if isinstance(old[path], rewinding.Link))


def _checks(source: str | None) -> dict[str, Check] | None:
    try:
        return config.checks(config.validate(json_files.parse(source))) if source else None
    except (json_files.Unreadable, Refusal):
        return None


def _checks_of(tree: Tree, change: Change) -> dict[str, Check] | None:
    baseline, now = Baseline.of(tree, change), config.checks(tree.store.config)
    if not baseline.has_executed:
        return now
    if (before := _checks(baseline.settings_before.get(CONFIG_PATH))) is None:
        return None
    if all(edit.path != CONFIG_PATH for edit in baseline.settings):
        return now
    # The copy is redacted, so a command that holds a secret only looks different.
    return {
        name: {**check, "command": now[name]["command"]}
        if name in now and redact(now[name]["command"]) == check["command"]
        else check
        for name, check in before.items()
    }


def _of(tree: Tree, change: Change) -> Base:
    root, lineage = tree.store.root, Lineage(tree, change)
    head = git.commit(root) if git.directory(root) else None
    # A project in a folder that its repository ignores has no history.
    if head and git.output(root, "check-ignore", "-q", ".") is None:
        name, old = _from_history(tree, lineage, head)
    else:
        name, old = _without_commits(tree, lineage)
    files = differing_files(tree, old)
    if lineage.is_followed and (ended := lineage.own.ended()):
        files = {
            path: held
            for path, held in files.items()
            if ended.content.get(path) != (None if held is None else snapshot.of_bytes(path, held))
        }
    return Base(name, files, _checks_of(tree, change), _links(old, files))


def of(tree: Tree, change: Change) -> Base | str:
    """The change's base or, as a clause, the cause why there is none."""

    def find() -> Base | str:
        try:
            return _of(tree, change)
        except UnknownBase as cause:
            return str(cause)

    return tree.once(f"base {change.id}", find)


def at_start(tree: Tree, change: Change) -> Base:
    """For a change that describes existing code: the files as it found them, if this checkout saw that."""
    began = read_moment(tree.store, change.id, "start", change.start.get("commit")) if change.stage else None
    if began is None or not (changed := tree.changed_since(began.content)):
        return Base(_START, {}, None)
    try:
        is_known = began.commit and git.commit(tree.store.root, began.commit)
        then = rewinding.at(tree, began.commit) if began.commit and is_known else {}
        committed = then.keys() - set(began.uncommitted)
        old = {path: then[path] if path in committed else kept_file(tree, began, path) for path in changed}
        return Base(_START, differing_files(tree, old), None)
    except UnknownBase:
        return Base(_START, {}, None)


def at(tree: Tree, commit: str) -> Base | str:
    """The base at a commit or, as a clause, the cause why there is none."""
    try:
        files = differing_files(tree, old := rewinding.at(tree, commit))
    except UnknownBase as cause:
        return str(cause)
    settings = git.contents(tree.store.root, commit, [CONFIG_PATH]).get(CONFIG_PATH, b"")
    checks = _checks(settings.decode("utf-8-sig", "replace"))
    return Base(f"commit {commit[:7]}", files, checks, _links(old, files))
