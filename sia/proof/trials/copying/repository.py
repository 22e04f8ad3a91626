"""A git directory for the copy. It reads the project's objects, and has no remote, no hook and no way to write back."""

import contextlib
import os
import re

from sia.base import git
from sia.base.text import try_read
from sia.proof.trials.copying.installed import Found
from sia.proof.trials.copying.mirror import File, Folder, Text, children

_FORMATS = re.compile(r"^\s*((?:objectformat|refstorage)\s*=\s*\w+)", re.IGNORECASE | re.MULTILINE)
_SHARED = ("packed-refs", "shallow", "info/exclude", "refs/heads", "refs/tags", "refs/remotes", "reftable")


def _copied(path: str, name: str) -> Found:
    if os.path.isdir(path):
        for child in children(path):
            yield from _copied(child.path, f"{name}/{child.name}")
    elif not name.endswith(".lock"):
        with contextlib.suppress(OSError):
            yield name, File(path, os.stat(path), is_ignored=True)


def entries(top: str) -> Found:
    own, common = git.own_directory(top), git.common_directory(top)
    if not own or not common:
        return
    formats = _FORMATS.findall(try_read(os.path.join(common, "config")) or "")
    config = ["[core]", f"repositoryformatversion = {int(bool(formats))}", "[gc]", "auto = 0", "[extensions]"]
    yield ".git/config", Text("\n".join([*config, *formats, ""]).encode())
    yield ".git/objects/info/alternates", Text(os.fsencode(os.path.join(common, "objects")) + b"\n")
    yield ".git/refs", Folder()
    for name in _SHARED:
        yield from _copied(os.path.join(common, name), f".git/{name}")
    for child in children(own):
        if child.name in ("HEAD", "index") or child.name.startswith("sharedindex."):
            yield from _copied(child.path, f".git/{child.name}")
