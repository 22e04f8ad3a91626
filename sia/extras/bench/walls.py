"""Hiding the real project with bubblewrap. All else stays as it is, since a worker needs its network and its login."""

import os
from collections.abc import Iterable, Iterator
from shutil import which

from sia.base import git, paths, system
from sia.base.findings import some, warning
from sia.base.shapes import Finding
from sia.dispatch.scripts import borrowing, sandbox
from sia.proof.worktrees import BORROWED

# Another process's entry in /proc would lead round the mounts, and root could take them down.
_WALLS = ("--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL")
# Without it, root cannot make the user namespace in which Codex has its own sandbox.
_FOR_ROOT = ("--cap-add", "CAP_SETFCAP")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def _places(root: str) -> list[str]:
    """Every worktree of the clone, its objects, and the folders that it was cloned from or borrows from."""
    common, below = git.common_directory(root) or root, git.prefix(root)
    up = os.path.join(".", *[".."] * below.count("/"))
    found = [common, *(os.path.normpath(os.path.join(each, up)) for each in (root, *git.twins(root)))]
    remotes = git.line(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = [line.partition(" ")[2].removeprefix("file://") for line in remotes.splitlines()]
    found += [os.path.join(root, up, url) for url in urls if url]
    counted = (git.line(root, "count-objects", "--verbose") or "").splitlines()
    found += [line.removeprefix("alternate: ") for line in counted if line.startswith("alternate: ")]
    real = {os.path.realpath(each) for each in found if os.path.isdir(each)}
    return sorted(each for each in real if not any(paths.relative(other, each) for other in real))


def _installed(root: str) -> Iterator[str]:
    yield from (os.path.join(root, name) for name in BORROWED)
    for home in map(os.path.dirname, filter(os.path.isabs, os.get_exec_path())):
        if any(os.path.exists(os.path.join(home, mark)) for mark in _ENVIRONMENT_MARKS) and home != root:
            yield home


class Walls:
    def __init__(self, root: str) -> None:
        self._root, self._hidden = root, _places(root)
        self.obstacle = sandbox.obstacle(root, root)

    def around(
        self, argv: list[str], cwd: str, readable: Iterable[str], *, is_check: bool = False
    ) -> list[str]:
        """Installed packages and the `readable` files stay in sight. A test runner may keep its cache among the packages."""
        if self.obstacle:
            return argv
        words = [
            which("bwrap") or "bwrap",
            "--die-with-parent",
            *_WALLS,
            *(_FOR_ROOT if system.is_root() else ()),
        ]
        words += [word for folder in self._hidden for word in ("--tmpfs", folder)]
        homes = {*_installed(self._root)}
        loose = {each for each in readable if not any(paths.relative(home, each) for home in homes)}
        for path in sorted(homes | loose):
            if any(paths.relative(folder, path) for folder in self._hidden):
                words += ["--bind-try" if is_check and path in homes else "--ro-bind-try", path, path]
        return [*words, "--chdir", cwd, "--", *argv]

    def findings(self, command: str) -> Iterator[Finding]:
        if self.obstacle:
            message = (
                f"The real project cannot be hidden: {self.obstacle}."
                " A worker or a test that looks outside its copy can read the answer."
            )
            yield warning("bench-exposed", message, "Use Linux with a working bubblewrap.")
        if leaks := list(borrowing.leaks(self._root, [command])):
            message = f"The check may reach for today's code and not the copy's, through {some(leaks, 3)}."
            yield warning(
                "bench-bypassed", message, "Have the check use the code in the folder where it runs."
            )
