"""The base of a change: the "before" of every trial."""

from typing import NamedTuple

from sia.base import git
from sia.store import config, parsing
from sia.store.layout import CONFIG_PATH, FOLDER
from sia.store.shapes import Check
from sia.workflow import baseline
from sia.workflow.change import Change
from sia.workflow.proof.tree import Tree


class Base(NamedTuple):
    name: str
    # The old bytes of each path that differs from the working tree. None where there was no such file.
    files: dict[str, bytes | None]
    checks: dict[str, Check] | None


def at(tree: Tree, commit: str) -> Base | str:
    """The base at a commit, or the cause why there is none."""
    root = tree.store.root
    changed = git.changed_since(root, commit)
    if changed is None:
        return f"this clone lacks commit {commit[:7]}"
    paths = tree.counted(path for path in changed if not path.startswith(f"{FOLDER}/"))
    old = git.contents(root, commit, [*paths, CONFIG_PATH])
    checks = config.checks(parsing.parse(old[CONFIG_PATH].decode())) if CONFIG_PATH in old else None
    return Base(f"commit {commit[:7]}", {path: old.get(path) for path in paths}, checks)


def of(tree: Tree, change: Change) -> Base | str:
    """The change's base, or the cause why there is none."""
    commit = change.start.get("commit")
    if commit is None:
        return "the change did not begin on a commit"
    return at(tree, baseline.upstream(tree.store.root) or commit)
