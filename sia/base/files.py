"""Writing files so that a killed process leaves the old content or the new."""

from __future__ import annotations

import json
import os
import shutil

from sia.base import system


def write(path: str, content: str, scratch: str, *, durable: bool = True) -> None:
    """Replace `path`. The temporary file goes in `scratch`, where a leftover dirties nothing."""
    os.makedirs(scratch, exist_ok=True)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = os.path.join(scratch, f"{os.getpid()}-{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content.encode("utf-8", "backslashreplace"))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise
    if durable:
        system.sync_folder(os.path.dirname(path))


def remove(path: str) -> None:
    try:  # noqa: SIM105 - contextlib is not on the hot path
        os.remove(path)
    except FileNotFoundError:
        pass


def signature(path: str) -> str | None:
    """A value that changes whenever the file does, without reading it. None when it is absent."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True) + "\n"


def rewrite(path: str, data: bytes | None) -> None:
    if data is None:
        return remove(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        remove(temporary)
