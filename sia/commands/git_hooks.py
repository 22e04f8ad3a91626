"""Apply the rules at every commit."""

from typing_extensions import TypedDict

from sia.commands.common.declare import command
from sia.commands.common.terminal import Lines, table_of
from sia.hosts.commit_hooks import HOOKS, GitHook, hooks_folder, install_hook, remove_hook
from sia.project.caller import Context
from sia.store import layout

PANEL = "Set up"


class GitHooks(TypedDict):
    hooks: list[GitHook]


def show_hooks(report: GitHooks) -> Lines:
    yield from table_of([(each["status"], each["path"]) for each in report["hooks"]])


@command("git-hooks install", prints=show_hooks)
def install(context: Context) -> GitHooks:
    """Run `sia check` on what is staged, and on the message, at every commit. Existing hooks keep running."""
    root = layout.require_root(context.start)
    return {"hooks": [install_hook(root, hooks_folder(root), name) for name in HOOKS]}


@command("git-hooks remove", prints=show_hooks)
def remove(context: Context) -> GitHooks:
    """Take SIA out of the git hooks, and leave the rest as it was."""
    root = layout.require_root(context.start)
    return {"hooks": [remove_hook(root, hooks_folder(root), name) for name in HOOKS]}
