"""The copy in which trials run: the working tree with some files swapped, outside the project."""

import contextlib
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from sia.base import git, tree
from sia.base.paths import keeper
from sia.proof.trials.copying import (
    cargo,
    ignored,
    installed,
    manifests,
    mirror,
    places,
    pointing,
    repository,
)
from sia.proof.trials.copying.mirror import Entries, File, Link, Mirror, Text
from sia.proof.trials.copying.route import Route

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
    if not below or top == os.path.realpath(os.path.expanduser("~")):
        return root, []
    tracked = git.paths(top, "ls-files", "--cached") or []
    siblings = [name for name in tracked if not name.startswith(below) and not keeper(name)]
    return (top, siblings) if len(siblings) < len(tracked) else (root, [])


def _route(top: str, place: str, given: Mapping[str, str]) -> Route:
    environments = tuple(
        (home, os.path.join(place, f"env{number}", os.path.basename(home)))
        for number, home in enumerate(pointing.outer_environments(top, given))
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
    found.update(list(ignored.entries(route, mirror.parents([below, *found]), found)))
    found.update(repository.entries(route.real))
    for name, entry in found.items():
        if manifests.is_manifest(name) and isinstance(entry, File):
            content = Path(entry.source).read_bytes()
            _link_neighbours(route, name, content)
            if (led := route.content(content)) != content:
                found[name] = Text(led)
    return found


def _link_neighbours(route: Route, name: str, content: bytes) -> None:
    for way in manifests.neighbours(route, name, content):
        link = os.path.normpath(os.path.join(route.copy, way))
        if way.count("../") <= len(_ABOVE) and not os.path.lexists(link):
            os.symlink(os.path.normpath(os.path.join(route.real, way)), link, target_is_directory=True)


class Copy:
    """`root` is the project's root in the copy. `env` is to be laid over the environment."""

    def __init__(self, root: str, route: Route, entries: Entries, place: str, given: dict[str, str]) -> None:
        self.root = route.path(root) or route.copy
        self._route, self._entries, self._files = route, entries, Mirror(route.copy, places.recall(place))
        self._below = "" if root == route.real else git.prefix(root)
        self._targets = cargo.targets(entries)
        self._beside = [
            (Mirror(os.path.dirname(to), {}), dict(installed.stand_in(route, real)))
            for real, to in route.environments
        ]
        wanted = given | pointing.environment(route, root, given)
        if guards := pointing.guards(route, root, given):
            self._beside.append((Mirror(programs := os.path.join(place, "bin"), {}), guards))
            wanted["PATH"] = programs + os.pathsep + wanted.get("PATH", os.defpath)
        if self._targets:
            wanted |= cargo.environment(root, os.path.join(route.copy, min(self._targets, key=len)), given)
        self.env = {name: value for name, value in wanted.items() if os.environ.get(name) != value}

    def show(self, overlay: Overlay) -> None:
        """Make the copy the working tree with exactly this overlay, whatever earlier runs did to it."""
        for name in overlay:
            if {"", ".", ".."} & set(name.split("/")) or "\0" in name or os.path.splitdrive(name)[0]:
                raise CannotCopy(f"{name!r} is not a path in the project")
        swaps = {self._below + name: content for name, content in overlay.items()}
        gone = [name for name, content in swaps.items() if content is None and name in self._entries]
        with _explained():
            self._files.sync(self._with(swaps, gone), [*self._targets, self._below + ".tox"])
            os.makedirs(self.root, exist_ok=True)
            for files, entries in self._beside:
                files.sync(entries)
            self._renew_beside(gone)
            for target in self._targets:
                cargo.seed(self._route, target)

    def command(self, command: str) -> str:
        return pointing.command(self._route, command)

    def _with(self, swaps: Overlay, gone: list[str]) -> Entries:
        written = {name: content for name, content in swaps.items() if content is not None}
        dropped = {*gone, *mirror.parents(written)}
        dropped.update(built for name in gone for built in ignored.built_from(name, self._entries))
        within = tuple(f"{name}/" for name in written if not isinstance(self._entries.get(name), File))
        wanted = {
            name: entry
            for name, entry in self._entries.items()
            if name not in dropped and not name.startswith(within)
        }
        for name, content in written.items():
            entry = self._entries.get(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            led = self._route.content(content) if manifests.is_manifest(name) else content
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
            or entry.status.st_ctime_ns < began - mirror.TICK_NS
        }


@contextlib.contextmanager
def laid_out(root: str, paths: Collection[str]) -> Iterator[Copy]:
    """A copy of the project, whose files are `paths`. It is kept, so that the next one costs only what changed."""
    root, began = os.path.realpath(root), time.time_ns()
    with contextlib.ExitStack() as stack:
        with _explained():
            top, siblings = _surroundings(root)
            place = stack.enter_context(places.taken(root, top))
            route = _route(top, place, given := pointing.with_environment(root, os.environ))
            os.makedirs(os.path.dirname(route.copy), exist_ok=True)
            entries = _entries(route, "" if top == root else git.prefix(root), paths, siblings)
            copy = Copy(root, route, entries, place, given)
        stack.callback(lambda: places.remember(place, copy.settled(began)))
        copy.show({})
        yield copy
