"""Writing files so that a killed process leaves the old content or the new."""

from __future__ import annotations

import json
import os

from sia.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def move(source: str, target: str) -> None:
    system.patiently(lambda: os.replace(source, target), target)


def replace(path: str, make: Callable[[str], None], scratch: str | None = None) -> None:
    """Have `make` create a temporary file, and rename that to `path`.

    It is made beside `path`, or in `scratch`, where a leftover dirties nothing.
    """
    folder = os.path.dirname(path)
    for each in {folder, scratch or folder}:
        os.makedirs(each, exist_ok=True)
    temporary = os.path.join(scratch or folder, f"sia-{os.urandom(6).hex()}.tmp")
    try:
        make(temporary)
        move(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def write(
    path: str,
    content: str | bytes,
    scratch: str | None = None,
    *,
    durable: bool = True,
    finish: Callable[[str], None] = lambda _: None,
) -> None:
    """`finish` is given the temporary file, to set its mode or its times before it takes its place."""

    def make(temporary: str) -> None:
        with open(temporary, "xb") as file:
            file.write(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        finish(temporary)

    replace(path, make, scratch)
    if durable:
        system.sync_folder(os.path.dirname(path))


def rewrite(path: str, data: bytes | None) -> None:
    """For a person's own file, which keeps its mode. None removes it."""

    def keep_mode(temporary: str) -> None:
        if os.path.exists(path):
            os.chmod(temporary, os.stat(path).st_mode & 0o7777)

    return remove(path) if data is None else write(path, data, durable=False, finish=keep_mode)


def remove(path: str) -> None:
    try:  # noqa: SIM105 - contextlib is not on the hot path
        system.patiently(lambda: os.remove(path), path)
    except FileNotFoundError:
        pass


def is_link(entry: os.DirEntry[str] | str) -> bool:
    return (os.path.islink(entry) if isinstance(entry, str) else entry.is_symlink()) or system.is_junction(
        entry
    )


def remove_tree(path: str) -> None:
    """Whatever is there, also if it is read-only. No link is followed."""
    try:
        if is_link(path) or not os.path.isdir(path):
            return remove(path)
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        system.patiently(lambda: os.rmdir(path), path)
    except FileNotFoundError:
        pass


def discard_tree(path: str) -> None:
    """For a scratch folder, which may as well stay if something still holds it."""
    try:  # noqa: SIM105 - contextlib is not on the hot path
        remove_tree(path)
    except OSError:
        pass


def signature(path: str) -> str | None:
    """A value that changes whenever the file does, without reading it. None when it is absent."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return system.file_signature(status)


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
