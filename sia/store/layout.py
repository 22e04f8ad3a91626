"""Where a project's store is, and what is in it."""

from __future__ import annotations

import os

from sia.base import git
from sia.base.errors import Refusal, StoreFault

FOLDER = ".sia"
CONFIG = "config.json"
IGNORED = ("cache/", "local/", "project.lock", "state.json", "rules.json", "events.jsonl")
IGNORE_FILE = "# Rebuilt from the log, or this checkout's own.\n" + "".join(f"/{name}\n" for name in IGNORED)
_WRITTEN_THROUGH = ("log", "runs", "local", "cache", "project.lock")


def holds_store(folder: str) -> bool:
    store = os.path.join(folder, FOLDER)
    if os.path.lexists(os.path.join(store, CONFIG)):
        return True
    log = os.path.join(store, "log")
    if os.path.isdir(log) and os.listdir(log):
        return True
    # Ignored files stay behind when git checks out a commit from before `init`; they alone are no store.
    return os.path.isfile(os.path.join(store, "state.json")) and not os.path.isdir(
        os.path.join(store, "local")
    )


def find_root(start: str) -> str | None:
    """The nearest project at or above `start`. The search stops at the top of a checkout."""
    folder = os.path.realpath(start)
    while not holds_store(folder):
        own = git.own_directory(folder)
        if (own and not git.is_submodule(own)) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def require_folder(start: str) -> str:
    if not os.path.isdir(start):
        raise Refusal.of("bad-input", f"{start} is not a folder.", "Pass an existing folder to --root.")
    return os.path.realpath(start)


def require_root(start: str) -> str:
    root = find_root(require_folder(start))
    if root is None:
        message = f"SIA is not initialized in {os.path.realpath(start)} or above it."
        raise Refusal.of("not-initialized", message, "sia init --mode solo")
    return root


def refuse_links(root: str) -> None:
    """A cloned repository must not be able to aim SIA's writes somewhere else."""
    for name in _WRITTEN_THROUGH:
        if os.path.islink(os.path.join(root, FOLDER, name)):
            path = f"{FOLDER}/{name}"
            fix = f"Replace the link {path} with what it points to."
            raise StoreFault.of("store-link", f"{path} is a symbolic link.", fix, path)
