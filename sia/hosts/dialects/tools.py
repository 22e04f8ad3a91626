"""Tool calls that differ between hosts only in what the tools and their arguments are called."""

from __future__ import annotations

import json

from sia.base.text import encodable
from sia.hosts.dialects.events import FileWrite, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from sia.base.shapes import Json
    from sia.hosts.dialects.events import Event

    Role = Literal["write", "append", "delete", "patch", "shell"]

_PATH = ("file_path", "filePath", "path", "notebook_path", "targetFile", "TargetFile")
_CONTENT = ("content", "contents", "file_text", "text", "CodeContent")
_OLD = ("old_string", "oldString", "old_str", "oldStr", "old_text", "oldText", "TargetContent")
_NEW = (
    "new_string",
    "newString",
    "new_str",
    "newStr",
    "new_text",
    "newText",
    "ReplacementContent",
    "new_source",
    "code",
)
_EVERYWHERE = ("replace_all", "replaceAll", "allow_multiple", "AllowMultiple")
_SEVERAL = ("edits", "ReplacementChunks")
FOLDER = ("cwd", "Cwd", "workdir", "working_directory", "dir_path", "directory")


def decoded(value: Any) -> Any:
    """Some hosts send an object or a list as JSON text."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def first_of(payload: Json, key: str) -> str:
    held = payload.get(key)
    return encodable(held[0]) if isinstance(held, list) and held and isinstance(held[0], str) else ""


def objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def replacements(arguments: Json) -> list[tuple[str, str, bool]]:
    edits = [each for key in _SEVERAL for each in objects(arguments.get(key))] or [arguments]
    return [
        (text_of(each, *_OLD), text_of(each, *_NEW), any(each.get(key) is True for key in _EVERYWHERE))
        for each in edits
    ]


def _write(role: Role, arguments: Json) -> FileWrite:
    path = text_of(arguments, *_PATH)
    if role == "delete":
        return FileWrite(path, removes=True)
    if role == "append":
        return FileWrite(path, replacements=[("", text_of(arguments, *_CONTENT), False)])
    if any(isinstance(arguments.get(key), str) for key in _CONTENT):
        return FileWrite(path, content=text_of(arguments, *_CONTENT))
    return FileWrite(path, replacements=replacements(arguments))


def _own_call(tool: str, arguments: Json) -> tuple[str, Json] | None:
    """Each host joins the server's name to the tool's in its own way, or leaves it out."""
    server, found, name = tool.rpartition("sia_")
    return (name, arguments) if found and server[-1:] in "_-/:" else None


def read(event: Event, roles: Mapping[str, Role], tool: str, given: Any) -> None:
    given = decoded(given)
    role, arguments = roles.get(tool), given if isinstance(given, dict) else {}
    text = given if isinstance(given, str) else text_of(arguments, "patchText", "input", "patch")
    text = text or (text_of(arguments, "command") if role == "patch" else "")
    # A dialect that builds on another has the call read twice.
    event.reads, event.writes, event.command = [], [], None
    event.is_inferred = False
    if role is None:
        event.call = _own_call(tool, arguments)
        if event.call is None and arguments:
            from sia.hosts.dialects import servers

            servers.read(event, tool, arguments)
    elif role == "shell":
        event.command = text_of(arguments, "command", "command_line", "CommandLine")
        event.command_folder = text_of(arguments, *FOLDER)
    elif role == "patch" or (role == "write" and text):
        from sia.hosts.dialects import patch

        event.writes = patch.writes(text)
    else:
        calls = objects(arguments.get("replacements")) or [arguments]
        event.writes = [write for each in calls if (write := _write(role, each)).path]
