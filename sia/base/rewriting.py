"""Rewriting a person's file. It keeps its encoding and its mode, and a kill leaves the old content or the new."""

import os
import shutil

from sia.base import files, text


def codec(data: bytes | None) -> tuple[str, str]:
    """A codec that turns these bytes into text and back without changing one."""
    encoding = text.declared(data or b"") or "utf-8"
    return encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def put(path: str, data: bytes | None) -> None:
    if data is None:
        return files.remove(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        files.remove(temporary)
