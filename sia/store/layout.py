"""Where a project's store is, and what is in it."""

from __future__ import annotations

import os
import stat
import time

from sia.base import files, git, paths
from sia.base.errors import Refusal, StoreFault
from sia.base.findings import error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.base.json_types import Finding


FOLDER = ".sia"
CONFIG = "config.json"
POLICY = "policy.yml"
# The files that people edit, from the project's root.
SETTINGS = CONFIG_PATH, POLICY_PATH = f"{FOLDER}/{CONFIG}", f"{FOLDER}/{POLICY}"
# The committed folders that only SIA writes, so that nothing in them is anyone's edit.
WRITTEN_BY_SIA = (".sia/log/", ".sia/runs/", ".sia/checkpoints/")
POINTERS = "current.json"
CHECKPOINTS = "checkpoints"
INDEX = "log-1.sqlite"
CODE_INDEX = "code-1.sqlite"
NOTE_INDEX = "notes-1.sqlite"
# What is in these is believed: permits, receipts, the checked log. So none of it may come with a commit.
_OWN = ("local", "cache")
_ASIDE = "local/set-aside"
# What SIA writes through, a folder before its content. The place for damaged things comes first.
_FOLDERS = (
    "local",
    _ASIDE,
    "local/tmp",
    "local/runs",
    "local/bases",
    "local/images",
    "local/steps",
    "local/work",
    "local/workers",
    "local/notes",
    "local/notes-tmp",
    "log",
    "runs",
    "cache",
)
_FILES = ("project.lock", f"cache/{INDEX}")


def is_transaction(name: str) -> bool:
    """Whether this is how a file of the log is named: 14 digits of clock, and 16 hex digits of id."""
    return (
        len(name) == 36
        and name[14] + name[31:] == "-.json"
        and not name[:14].strip("0123456789")
        and not name[15:31].strip("0123456789abcdef")
    )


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
    folder = paths.real(start)
    while not holds_store(folder):
        own = git.own_directory(folder)
        if (own and not git.is_submodule(own)) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def enclosing(root: str) -> list[str]:
    """The projects around this one, the nearest first. None lies beyond the top of its repository."""
    found = []
    while not git.own_directory(root) and root != os.path.dirname(root):
        root = os.path.dirname(root)
        if holds_store(root):
            found.append(root)
    return found


def require_folder(start: str) -> str:
    if not os.path.isdir(start):
        raise Refusal.of("bad-input", f"{start} is not a folder.", "Pass an existing folder to --root.")
    return paths.real(start)


def require_root(start: str) -> str:
    root = find_root(require_folder(start))
    if root is None:
        message = f"SIA is not initialized in {paths.real(start)} or above it."
        raise Refusal.of("not-initialized", message, "sia init --mode solo")
    return root


def obstacles(root: str) -> Iterator[Finding]:
    """Whatever stands where SIA must write. A link in a cloned repository could aim its writes anywhere."""
    store = os.path.join(root, FOLDER)
    if os.path.islink(store):
        fix = f"Replace the link {FOLDER} with what it points to."
        yield error("store-link", f"{FOLDER} is a symbolic link.", fix, FOLDER)
        return
    if git.tracks(store, *_OWN):
        own = [f"{FOLDER}/{name}" for name in _OWN]
        message = f"Git tracks files in {' or '.join(own)}, which only this checkout may write."
        fix = f"Run `git rm -rf --ignore-unmatch {' '.join(own)}`, with --cached if they are your own."
        yield error("store-tracked", message, fix, FOLDER)
        return
    blocked = set()
    for name in (*_FOLDERS, *_FILES):
        path = f"{FOLDER}/{name}"
        try:
            mode = os.lstat(os.path.join(root, path)).st_mode
        except OSError:
            continue
        kind, is_right = ("folder", stat.S_ISDIR) if name in _FOLDERS else ("file", stat.S_ISREG)
        if is_right(mode) or os.path.dirname(name) in blocked:
            continue
        blocked.add(name)
        if not stat.S_ISLNK(mode):
            yield error("store-blocked", f"{path} is not a {kind}.", "sia doctor --fix", path)
        else:
            by_hand = f"Replace the link {path} with what it points to."
            fix = by_hand if name in ("log", "runs") else "sia doctor --fix"
            yield error("store-link", f"{path} is a symbolic link.", fix, path)


def refuse_obstacles(root: str) -> None:
    for finding in obstacles(root):
        # The index makes do with memory when it has no place on disk.
        if finding["code"] == "store-link" or not str(finding["path"]).startswith(f"{FOLDER}/cache"):
            raise StoreFault([finding])


def unwritable(cause: OSError) -> StoreFault:
    message = f"The store cannot be written: {cause.strerror or cause}."
    fix = f"Check the permissions of {cause.filename or FOLDER} and the free space, then try again."
    return StoreFault.of("store-unwritable", message, fix)


def make_ignored(folder: str) -> None:
    """Make a folder that git ignores even on a commit from before `.sia/.gitignore`."""
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, ".gitignore"), "w", encoding="utf-8", newline="") as file:
            file.write("*\n")


def set_aside(root: str, name: str) -> str:
    """Move a file of the store out of the way without losing it, and say where it went."""
    store = os.path.join(root, FOLDER)
    unique = f"{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}-{os.path.basename(name)}"
    source = os.path.join(store, name)
    if name in ("local", _ASIDE):  # it stands where it is to be kept
        files.move(source, source := os.path.join(store, unique))
    make_ignored(os.path.join(store, "local"))
    os.makedirs(os.path.join(store, _ASIDE), exist_ok=True)
    files.move(source, os.path.join(store, _ASIDE, unique))
    return f"{FOLDER}/{_ASIDE}/{unique}"


def user_folder(name: str) -> str:
    """A folder of the user's own settings, which follows one person across projects."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config")
    return os.path.join(home, "sia", name)
