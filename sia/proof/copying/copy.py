"""The copy in which trials run: the working tree with some files swapped.

It is kept between runs in the user's own temporary folder, and held by one process at a time.
"""

import contextlib
import itertools
import json
import os
import stat
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from sia.base import files, git, paths, system, tree
from sia.base.lazy_pattern import lazy_pattern
from sia.base.paths import keeper
from sia.proof.copying import borrowed, mirror, redirection
from sia.proof.copying.mirror import Entries, File, Link, Mirror, Route, Text, Written, children

_NAMES = ("go.mod", "go.work", "Cargo.toml", ".cargo/config.toml", ".cargo/config")
_ENDINGS = tuple(f"/{name}" for name in _NAMES)
_UPWARD = lazy_pattern(r"""(?<![\w./])\.\./[^\s"')]+""")


def _is_manifest(name: str) -> bool:
    return name in _NAMES or name.endswith(_ENDINGS)


def _neighbours(route: Route, name: str, content: bytes) -> Iterator[str]:
    """The folders outside the tree that this manifest needs, as `../library` from the top."""
    for way in _UPWARD.findall(content.decode("utf-8", "surrogateescape")):
        path = os.path.normpath(os.path.join(route.real, os.path.dirname(name), way))
        is_apart = paths.relative(route.real, path) is None and paths.relative(path, route.real) is None
        if is_apart and os.path.isdir(path):
            parts = os.path.relpath(path, route.real).split(os.sep)
            yield "/".join(parts[: parts.count("..") + 1])


_MOST_KEPT, _KEPT_SECONDS = 6, 3 * 24 * 3600
_PROJECT, _WRITTEN = "project", "written.json"


def _home(top: str) -> str:
    with tempfile.TemporaryFile() as file:
        user = os.fstat(file.fileno()).st_uid
    for parent in (tempfile.gettempdir(), "/tmp", os.path.expanduser("~/.cache")):
        home = os.path.join(paths.real(parent), f"sia-copies-{user}")
        if not home.startswith(os.path.join(top, "")):
            with contextlib.suppress(OSError):
                os.makedirs(home, 0o700, exist_ok=True)
                status = os.lstat(home)
                if stat.S_ISDIR(status.st_mode) and status.st_uid == user:
                    os.chmod(home, 0o700)
                    return home
    raise OSError("there is no private temporary folder outside the project")


def _lock(place: str) -> contextlib.AbstractContextManager[object]:
    """Raises TimeoutError if it is held. The system gives it up when its process dies."""
    import filelock

    return filelock.FileLock(f"{place}.lock", timeout=0)


def _project(place: str) -> str:
    try:
        return os.fsdecode(Path(place, _PROJECT).read_bytes())
    except OSError:
        return ""


def _kept(home: str) -> dict[str, float]:
    """When each was last used. Never, if its project is gone."""
    used = {}
    for child in children(home):
        with contextlib.suppress(OSError):
            if child.is_dir(follow_symlinks=False):
                used[child.path] = child.stat().st_mtime if os.path.isdir(_project(child.path)) else 0
    return used


def _sweep(home: str) -> None:
    used = _kept(home)
    for rank, place in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if rank >= _MOST_KEPT or used[place] < time.time() - _KEPT_SECONDS:
            with contextlib.suppress(OSError), _lock(place):
                files.remove_tree(place)


def _candidates(home: str, root: str) -> Iterator[str]:
    yield from sorted(place for place in _kept(home) if _project(place) == root)
    numbered = (os.path.join(home, str(number)) for number in itertools.count())
    yield from (place for place in numbered if not os.path.lexists(place))


@contextlib.contextmanager
def _taken(root: str, top: str) -> Iterator[str]:
    """The same folder for a project each time that it is free, since build caches go by path."""
    home = _home(top)
    with contextlib.ExitStack() as stack:
        for place in _candidates(home, root):
            with contextlib.suppress(TimeoutError):
                stack.enter_context(_lock(place))
                break
        if _project(place) != root:
            files.remove_tree(place)
            os.mkdir(place)
            Path(place, _PROJECT).write_bytes(os.fsencode(root))
        os.utime(place)
        _sweep(home)
        yield place


def _recall(place: str) -> Written:
    try:
        held = json.loads(Path(place, _WRITTEN).read_bytes())
        return {name: (origin, look) for name, (origin, look) in held.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _remember(place: str, written: Written) -> None:
    with contextlib.suppress(OSError):
        Path(place, _WRITTEN).write_bytes(json.dumps(written).encode())


# A path in the project, and its bytes. None for a file that is absent.
Overlay = Mapping[str, bytes | None]

_MOST_SIBLING_FILES = 20_000
# Room above the copy for what a manifest names as `../library` or `../../library`.
_ABOVE = ("up", "up")


class CannotCopy(Exception):
    """Its text is the cause, as a clause."""


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise CannotCopy(f"the project could not be copied ({cause.strerror or cause})") from cause


def _surroundings(root: str) -> tuple[str, list[str]]:
    """The folder to copy, and its files outside the project. In a larger repository tests may need those."""
    below = git.prefix(root)
    top = os.path.normpath(os.path.join(root, *[".."] * below.count("/")))
    if not below or top == paths.real(os.path.expanduser("~")):
        return root, []
    tracked = git.paths(top, "ls-files", "--cached") or []
    siblings = [name for name in tracked if not name.startswith(below) and not keeper(name)]
    return (top, siblings) if len(siblings) < len(tracked) else (root, [])


def _route(top: str, place: str, given: Mapping[str, str]) -> Route:
    environments = tuple(
        (home, os.path.join(place, f"env{number}", os.path.basename(home)))
        for number, home in enumerate(redirection.outer_environments(top, given))
    )
    return Route(top, os.path.join(place, *_ABOVE, os.path.basename(top) or "project"), environments)


def _own(route: Route, names: Collection[str]) -> Entries:
    found = Entries()
    for name, status in tree.own_statuses(route.real, names).items():
        path = f"{route.real}/{name}"
        if stat.S_ISREG(status.st_mode):
            found[name] = File(path, status)
        elif stat.S_ISLNK(status.st_mode):
            found[name] = route.link(path)
    return found


def _entries(route: Route, below: str, names: Collection[str], siblings: list[str]) -> Entries:
    own, linked = [below + name for name in names], Entries()
    if len(siblings) > _MOST_SIBLING_FILES:
        way = mirror.parents([below])
        far = {name for name in mirror.parents(siblings) - way if name.rpartition("/")[0] in way}
        linked = {name: Link(os.path.join(route.real, name)) for name in far}
        siblings = [name for name in siblings if name.rpartition("/")[0] in way]
    found = _own(route, [*own, *siblings]) | linked
    found.update(list(borrowed.ignored_entries(route, mirror.parents([below, *found]), found)))
    found.update(borrowed.git_entries(route.real))
    for name, entry in found.items():
        if _is_manifest(name) and isinstance(entry, File):
            content = Path(entry.source).read_bytes()
            _link_neighbours(route, name, content)
            if (led := route.content(content)) != content:
                found[name] = Text(led)
    return found


def _link_neighbours(route: Route, name: str, content: bytes) -> None:
    for way in _neighbours(route, name, content):
        link = os.path.normpath(os.path.join(route.copy, way))
        if way.count("../") <= len(_ABOVE) and not os.path.lexists(link):
            mirror.write(link, Link(os.path.normpath(os.path.join(route.real, way))))


class Copy:
    """`root` is the project's root in the copy. `env` is to be laid over the environment."""

    def __init__(self, root: str, route: Route, entries: Entries, place: str, given: dict[str, str]) -> None:
        self.root = route.path(root) or route.copy
        self._route, self._entries, self._files = route, entries, Mirror(route.copy, _recall(place))
        self._below = "" if root == route.real else git.prefix(root)
        self._targets = redirection.cargo_targets(entries)
        self._beside = [
            (Mirror(os.path.dirname(to), {}), dict(borrowed.stand_in(route, real)))
            for real, to in route.environments
        ]
        wanted = given | redirection.environment(route, root, given)
        if guards := redirection.guards(route, root, given):
            self._beside.append((Mirror(programs := os.path.join(place, "bin"), {}), guards))
            wanted["PATH"] = programs + os.pathsep + wanted.get("PATH", os.defpath)
        if self._targets:
            wanted |= redirection.cargo_environment(
                root, os.path.join(route.copy, min(self._targets, key=len)), given
            )
        self.env = {name: value for name, value in wanted.items() if os.environ.get(name) != value}

    def show(self, overlay: Overlay) -> None:
        """Make the copy the working tree with exactly this overlay, whatever earlier runs did to it."""
        for name in overlay:
            if (
                {"", ".", ".."} & set(name.replace(os.sep, "/").split("/"))
                or "\0" in name
                or os.path.splitdrive(name)[0]
            ):
                raise CannotCopy(f"{name!r} is not a path in the project")
        swaps = {self._below + name: content for name, content in overlay.items()}
        gone = [name for name, content in swaps.items() if content is None and name in self._entries]
        with _explained():
            self._files.sync(self._with(swaps, gone), [*self._targets, self._below + ".tox"])
            os.makedirs(self.root, exist_ok=True)
            for folder, entries in self._beside:
                folder.sync(entries)
            self._renew_beside(gone)
            for target in self._targets:
                redirection.seed_cargo(self._route, target)

    def command(self, command: str) -> str:
        return redirection.command(self._route, command)

    def _with(self, swaps: Overlay, gone: list[str]) -> Entries:
        written = {name: content for name, content in swaps.items() if content is not None}
        dropped = {*gone, *mirror.parents(written)}
        dropped.update(built for name in gone for built in borrowed.built_from(name, self._entries))
        within = tuple(f"{name}/" for name in written if not isinstance(self._entries.get(name), File))
        wanted = {
            name: entry
            for name, entry in self._entries.items()
            if name not in dropped and not name.startswith(within)
        }
        for name, content in written.items():
            entry = self._entries.get(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            led = self._route.content(content) if _is_manifest(name) else content
            wanted[name] = Text(led, stat.S_IMODE(entry.status.st_mode) if isinstance(entry, File) else mode)
        return wanted

    def _renew_beside(self, gone: list[str]) -> None:
        """Make does not notice that one of a program's sources is gone, unless another is newer."""
        now = time.time_ns()
        kinds = {(name.rpartition("/")[0], os.path.splitext(name)[1]) for name in gone}
        for folder, ending in kinds:
            for child in mirror.children(os.path.join(self._route.copy, folder)):
                entry = self._entries.get(f"{folder}/{child.name}".lstrip("/"))
                is_source = isinstance(entry, File) and not entry.is_ignored and not child.is_symlink()
                if is_source and os.path.splitext(child.name)[1] == ending:
                    os.utime(child.path, ns=(now, now))

    def settled(self, began: int) -> mirror.Written:
        """A file that was edited just before it was copied may be edited again, and still look the same."""
        return {
            name: held
            for name, held in self._files.written.items()
            if not isinstance(entry := self._entries.get(name), File)
            or system.changed_at(entry.status) < began - mirror.TICK_NS
        }


@contextlib.contextmanager
def laid_out(root: str, names: Collection[str]) -> Iterator[Copy]:
    """A copy of the project, whose files are `names`. It is kept, so that the next one costs only what changed."""
    root, began = paths.real(root), time.time_ns()
    with contextlib.ExitStack() as stack:
        with _explained():
            top, siblings = _surroundings(root)
            place = stack.enter_context(_taken(root, top))
            route = _route(top, place, given := redirection.with_environment(root, os.environ))
            os.makedirs(os.path.dirname(route.copy), exist_ok=True)
            entries = _entries(route, "" if top == root else git.prefix(root), names, siblings)
            copy = Copy(root, route, entries, place, given)
        stack.callback(lambda: _remember(place, copy.settled(began)))
        copy.show({})
        yield copy
