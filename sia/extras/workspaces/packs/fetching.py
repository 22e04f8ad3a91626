"""A pack's files as text, from a folder or from git. A repository is never checked out, so nothing in it acts."""

import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from sia.base import git, process, text
from sia.base.errors import Refusal
from sia.base.hashes import canonical, digest
from sia.base.redaction import redact
from sia.memory.screening import visible
from sia.store import network

HEAD, POLICY, NOTES = "pack.yml", "policy.yml", "notes.json"
MOST_FILES, MOST_BYTES, MOST_NOTES_BYTES = 300, 200_000, 2_000_000

_PART = r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}"
_OF_SKILL = re.compile(rf"skills/{_PART}/(?:{_PART}/)?{_PART}\.md")
_URL = re.compile(r"(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:(?!:)")
_OTHER_TRANSPORT = re.compile(r"[A-Za-z][\w+.-]+(?:::|://)")
_REF = re.compile(r"\w[\w./-]*")
_GIT_SECONDS = 120
# These would turn git to the repository of whatever started SIA.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class Fetched(NamedTuple):
    source: str
    files: dict[str, str]
    ignored: list[str]

    @property
    def digest(self) -> str:
        """Of the files that are read, so a folder and a repository of the same content agree."""
        return digest(canonical(self.files))


class _Entry(NamedTuple):
    """`size` is None for a link, a submodule or a device."""

    path: str
    size: int | None
    read: Callable[[], bytes | None]


def is_read(path: str) -> bool:
    return path in (HEAD, POLICY, NOTES) or _OF_SKILL.fullmatch(path) is not None


def _unusable(message: str, fix: str) -> Refusal:
    return Refusal.of("pack-source", visible(redact(message)), fix)


def _text(entry: _Entry) -> str:
    most = MOST_NOTES_BYTES if entry.path == NOTES else MOST_BYTES
    if entry.size is None:
        raise _unusable(f"{entry.path} is a link or not a plain file.", "Put the file itself in the pack.")
    if entry.size > most:
        raise _unusable(f"{entry.path} has {entry.size:,} bytes; the limit is {most:,}.", "Split the pack.")
    data = entry.read()
    if data is None or (content := text.decode(data)) is None:
        raise _unusable(f"{entry.path} cannot be read as text.", "Save it as UTF-8.")
    return content


def _gathered(source: str, entries: Iterable[_Entry]) -> Fetched:
    listed = sorted(entries, key=lambda entry: entry.path)
    wanted = [entry for entry in listed if is_read(entry.path)]
    if HEAD not in (entry.path for entry in wanted):
        raise _unusable(f"{source} is not a pack: it has no {HEAD}.", f"Add a {HEAD} that says `name: NAME`.")
    if len(wanted) > MOST_FILES:
        raise _unusable(f"The pack has {len(wanted):,} files; the limit is {MOST_FILES}.", "Split the pack.")
    ignored = {
        visible(entry.path if entry.path.startswith("skills/") else "".join(entry.path.partition("/")[:2]))
        for entry in listed
        if not is_read(entry.path)
    }
    return Fetched(source, {entry.path: _text(entry) for entry in wanted}, sorted(ignored)[:MOST_FILES])


def _bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(MOST_NOTES_BYTES)


def _in_folder(top: str, within: str = "") -> Iterator[_Entry]:
    for name in sorted(set(os.listdir(os.path.join(top, within))) - {".git"}):
        path, full = within + name, os.path.join(top, within, name)
        status = os.lstat(full)
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder and path.partition("/")[0] == "skills" and path.count("/") < 3:
            yield from _in_folder(top, path + "/")
        else:
            size = status.st_size if stat.S_ISREG(status.st_mode) else None
            yield _Entry(path + "/" * is_folder, size, partial(_bytes, full))


def _in_commit(scratch: str) -> Iterator[_Entry]:
    ask = partial(git.output, scratch, "--git-dir=.git")
    listing = (ask("ls-tree", "-r", "-l", "-z", "FETCH_HEAD") or b"").decode("utf-8", "replace")
    for line in filter(None, listing.split("\0")):
        about, _, path = line.partition("\t")
        mode, _, name, size = about.split()
        yield _Entry(path, int(size) if mode[:3] == "100" else None, partial(ask, "cat-file", "blob", name))


def _run_git(scratch: str, source: str, *arguments: str) -> None:
    environment = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES}
    environment |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
    command, said = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments], os.path.join(scratch, "said")
    done = process.run(
        command, scratch, timeout=_GIT_SECONDS, env=environment, output_path=said, max_output_bytes=10_000
    )
    if done.exit_code != 0:
        why = f"no answer in {_GIT_SECONDS} seconds" if done.timed_out else text.try_read(said) or ""
        fix = "Check that `git ls-remote URL` works with no prompt, or clone it and give the folder."
        raise _unusable(f"Git cannot fetch {source}: {text.shorten(why, 300).rstrip('.')}.", fix)


def _from_git(config: Mapping[str, object], source: str) -> Fetched:
    url, _, ref = source.partition("#")
    shown = re.sub(r"^(https?://)[^/]*@", r"\1", source)
    if ref and not _REF.fullmatch(ref):
        raise _unusable(f"{ref!r} is not a branch, tag or commit.", "Write URL#NAME, or the URL alone.")
    if not url.startswith("file://"):
        network.require(config, "fetch a pack")
    with tempfile.TemporaryDirectory(prefix="sia-pack-") as scratch:
        _run_git(scratch, shown, "init", "--quiet", "--template=")
        options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        _run_git(scratch, shown, "--git-dir=.git", "fetch", *options, "--", url, ref or "HEAD")
        return _gathered(shown, _in_commit(scratch))


def fetch(config: Mapping[str, object], source: str, cwd: str) -> Fetched:
    if _URL.match(source):
        return _from_git(config, source)
    fix = "Give a folder, or a git URL that starts with https://, ssh://, file:// or USER@HOST:."
    if _OTHER_TRANSPORT.match(source):
        raise _unusable(f"SIA does not fetch from {text.shorten(source, 100)}.", fix)
    try:
        return _gathered(os.path.normpath(source), _in_folder(os.path.join(cwd, source)))
    except OSError as cause:
        path = os.path.relpath(cause.filename or source, cwd)
        raise _unusable(f"{path} cannot be read: {cause.strerror}.", fix) from None
