"""The base of a change: the "before" of every trial. It is the project without that change's own work."""

from typing import NamedTuple

from sia.base import git
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.changes.change import Change
from sia.proof import snapshot
from sia.proof.baseline import Baseline
from sia.proof.tree import Tree
from sia.proof.trials import earlier, rewinding
from sia.proof.trials.blobs import Unknown
from sia.proof.trials.lineage import Lineage
from sia.proof.trials.old_files import differing
from sia.store import config, json_files
from sia.store.config_types import Check
from sia.store.layout import CONFIG_PATH


class Base(NamedTuple):
    name: str
    # The old bytes of each path that differs from the working tree. None where there was no such file.
    # For a link they are those of the file that it led to.
    files: dict[str, bytes | None]
    checks: dict[str, Check] | None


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
        name, old = earlier.from_history(tree, lineage, head)
    else:
        name, old = earlier.without_commits(tree, lineage)
    files = differing(tree, old)
    if lineage.is_followed and (ended := lineage.own.ended()):
        files = {
            path: held
            for path, held in files.items()
            if ended.content.get(path) != (None if held is None else snapshot.of_bytes(path, held))
        }
    return Base(name, files, _checks_of(tree, change))


def of(tree: Tree, change: Change) -> Base | str:
    """The change's base or, as a clause, the cause why there is none."""
    if change.id not in tree.bases:
        try:
            tree.bases[change.id] = _of(tree, change)
        except Unknown as cause:
            tree.bases[change.id] = str(cause)
    return tree.bases[change.id]


def at(tree: Tree, commit: str) -> Base | str:
    """The base at a commit or, as a clause, the cause why there is none."""
    try:
        files = differing(tree, rewinding.at(tree, commit))
    except Unknown as cause:
        return str(cause)
    settings = git.contents(tree.store.root, commit, [CONFIG_PATH]).get(CONFIG_PATH, b"")
    return Base(f"commit {commit[:7]}", files, _checks(settings.decode("utf-8-sig", "replace")))
