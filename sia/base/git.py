"""What SIA asks of git. Git is used when present and is never required."""

from __future__ import annotations

import os

from sia.base import files, system
from sia.base.errors import Refusal
from sia.base.hashes import digest

_TIMEOUT_SECONDS = 120
_SMALL_INDEX_BYTES = 100_000


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.readline().strip()
    except OSError:
        return ""


def own_directory(folder: str) -> str | None:
    """Git's directory when `folder` is the top of a checkout, a linked worktree or a submodule."""
    marker = os.path.join(folder, ".git")
    # Git passes over a `.git` with no HEAD, such as the empty one that a sandbox can leave behind.
    if os.path.lexists(os.path.join(marker, "HEAD")):
        return marker
    pointer = _first_line(marker)
    return os.path.normpath(os.path.join(folder, pointer[7:].strip())) if pointer[:7] == "gitdir:" else None


def directory(folder: str) -> str | None:
    """Git's directory for the checkout that holds `folder`, found without starting git."""
    while not (found := own_directory(folder)):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return found


def common_directory(folder: str) -> str | None:
    """The directory that all worktrees of the clone share."""
    own = directory(folder)
    return own and os.path.normpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def prefix(folder: str) -> str:
    """The way from the top of the checkout down to `folder`: empty, or ending in `/`."""
    top = folder
    while not own_directory(top) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    return "" if top == folder else os.path.relpath(folder, top).replace(os.sep, "/") + "/"


def twins(folder: str) -> list[str]:
    """The same folder in the clone's other worktrees."""
    common = common_directory(folder)
    if common is None or not os.path.isdir(linked := os.path.join(common, "worktrees")):
        return []
    markers = [common, *(_first_line(os.path.join(linked, name, "gitdir")) for name in os.listdir(linked))]
    tops = (
        os.path.dirname(each) for each in markers if os.path.isabs(each) and os.path.basename(each) == ".git"
    )
    return [twin for top in tops if (twin := os.path.normpath(os.path.join(top, prefix(folder)))) != folder]


def is_submodule(git_directory: str) -> bool:
    return "modules" in git_directory.rpartition(".git" + os.sep)[2].split(os.sep)[:-1]


def branch(root: str) -> str | None:
    """The checked-out branch; None outside git or on a detached head."""
    found = directory(root)
    head = _first_line(os.path.join(found, "HEAD")) if found else ""
    if head == "ref: refs/heads/.invalid":  # the reftable format keeps HEAD elsewhere
        return line(root, "symbolic-ref", "--quiet", "--short", "HEAD")
    return head[16:] if head.startswith("ref: refs/heads/") else None


def _is_in_bare(folder: str) -> bool:
    """A commit can hold a bare repository, whose config names programs for git to run."""
    folder = os.path.realpath(folder)  # noqa: TID251 - any spelling finds `.git`
    while not own_directory(folder) and folder != os.path.dirname(folder):
        head, *others = (
            os.path.lexists(os.path.join(folder, name)) for name in ("HEAD", "refs", "commondir")
        )
        if head and any(others):
            return True
        folder = os.path.dirname(folder)
    return False


def output(root: str, *arguments: str, feed: bytes = b"") -> bytes | None:
    """What git prints, or None when it is absent or fails."""
    import subprocess

    program = system.program_to_start("git")
    if program is None or _is_in_bare(root):
        return None
    command = [program, "--no-optional-locks", "-c", "core.quotepath=off", *arguments]
    # A git hook is given GIT_DIR alone, with which git would take a project's subfolder for the top.
    environment = {
        key: value for key, value in os.environ.items() if key != "GIT_DIR" or "GIT_WORK_TREE" in os.environ
    }
    # A partial clone would fetch what it lacks. An older git knows only the second variable.
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "file"}
    try:
        done = subprocess.run(
            command, env=environment, cwd=root, input=feed, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def line(root: str, *arguments: str) -> str | None:
    return os.fsdecode(output(root, *arguments) or b"").strip() or None


def paths(root: str, command: str, *arguments: str) -> list[str] | None:
    printed = output(root, command, "-z", *arguments)
    return None if printed is None else [path for path in os.fsdecode(printed).split("\0") if path]


def tracks(folder: str, *names: str) -> bool:
    """Whether git tracks anything at or below these names. A costly no is kept until the index changes."""
    if (own := directory(folder)) is None:
        return False
    memo = os.path.join(own, "sia", "untracked", digest(f"{prefix(folder)} {names}", 16))
    signature = files.signature(index := os.path.join(own, "index"))
    if signature in (None, _first_line(memo)):
        return False
    try:
        with open(index, "rb") as file:
            content = file.read()
        # Version 4 shortens its paths, and a split index keeps them in another file.
        is_plain = content[7:8] != b"\4" and not any(
            each.startswith("sharedindex.") for each in os.listdir(own)
        )
        if _is_listed(folder, names, content, is_plain, os.path.exists(os.path.join(own, "INDEX"))):
            return True
        if len(content) > _SMALL_INDEX_BYTES or not is_plain:
            files.write(memo, str(signature), os.path.dirname(memo), durable=False)
    except OSError:
        pass
    return False


def _is_listed(folder: str, names: tuple[str, ...], index: bytes, is_plain: bool, ignores_case: bool) -> bool:
    """Git is started only if its index may hold one of the names."""
    way, index = prefix(folder), index.lower() if ignores_case else index
    last = os.path.basename(folder) + "/" if way else ""
    is_named = any(os.fsencode(last + name) in index for name in names)
    if is_plain and not is_named:
        return False
    top, magic = os.path.join(folder, "../" * way.count("/")), "literal" + ",icase" * ignores_case
    found = paths(os.path.normpath(top), "ls-files", "--", *(f":({magic}){way}{name}" for name in names))
    return is_named if found is None else bool(found)


def commit(root: str, ref: str = "HEAD") -> str | None:
    return line(root, "rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}")


def fork_point(root: str, ref: str) -> str:
    """The commit where the current branch left `ref`."""
    found = commit(root, ref)
    if found is None:
        fix = "Name a branch, tag or commit of this clone. In CI, fetch it first (`fetch-depth: 0`)."
        raise Refusal.of("unknown-ref", f"Git does not know {ref!r} here.", fix)
    return line(root, "merge-base", found, "HEAD") or found


def is_worktree(folder: str) -> bool:
    """Whether it is the top of a linked worktree, even one whose link broke when the clone was moved."""
    own = own_directory(folder)
    if own is None or own == os.path.join(folder, ".git"):
        return False
    if os.path.isdir(own):
        return os.path.isfile(os.path.join(own, "commondir"))
    return os.path.basename(os.path.dirname(own)) == "worktrees"


def outside_worktrees(root: str, names: list[str]) -> list[str]:
    """Those of these paths from `root` that lie in no worktree nested there. A folder's ends in `/`."""
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders and ".." not in name.split("/"):
            folders.add(name)
    marked = (each for each in folders if os.path.lexists(f"{root}/{each}/.git"))
    nested = tuple(f"{each}/" for each in marked if is_worktree(os.path.join(root, each)))
    return [name for name in names if not name.startswith(nested)]


def _own(root: str, new: list[str]) -> list[str]:
    """Installed packages and other worktrees are no part of the project, even where nobody has ignored them."""
    others = tuple(path.removesuffix("pyvenv.cfg") for path in new if path.endswith("/pyvenv.cfg"))
    own = [path for path in new if not path.startswith(others) and "/node_modules/" not in "/" + path]
    return outside_worktrees(root, own)


def untracked(root: str, *within: str) -> list[str]:
    return _own(root, paths(root, "ls-files", "--others", "--exclude-standard", "--", *within) or [])


def project_files(root: str) -> list[str]:
    """Tracked and untracked, but none that is ignored. A repository inside is listed as its folder."""
    tagged = paths(root, "ls-files", "-t", "--cached", "--others", "--exclude-standard") or []
    new = [each[2:] for each in tagged if each[0] == "?"]
    return [*(each[2:] for each in tagged if each[0] != "?"), *_own(root, new)]


def changed_since(root: str, base: str, *within: str) -> list[str] | None:
    """Paths under `root` that differ from commit `base`, untracked ones included."""
    tracked = paths(root, "diff", "--name-only", "--no-renames", "--relative", base, "--", *within)
    if tracked is None:
        return None
    # `git add -A` takes a nested worktree in, as if it were a submodule.
    own = (path for path in tracked if not is_worktree(os.path.join(root, path)))
    return sorted({*own, *untracked(root, *within)})


def contents(root: str, revision: str, names: list[str]) -> dict[str, bytes]:
    """The files that exist at `revision`, or in the index when that is empty."""
    asked = [name for name in names if "\n" not in name]
    feed = os.fsencode("".join(f"{revision}:./{name}\n" for name in asked))
    printed, at, found = output(root, "cat-file", "--batch", feed=feed) if asked else None, 0, {}
    for name in asked if printed else ():
        assert printed is not None
        end = printed.index(b"\n", at)
        header, at = printed[at:end].split(), end + 1
        if header[-1].isdigit():
            if header[1] == b"blob":
                found[name] = printed[at : at + int(header[-1])]
            at += int(header[-1]) + 1
    return found
