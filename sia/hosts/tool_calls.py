"""What a tool call reads, writes or runs, whatever the host or server calls the tool and its arguments."""

from __future__ import annotations

import json
import os
import re

from sia.base import system
from sia.base.text import encodable
from sia.hosts.hook_events import CellEdit, FileWrite, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any, Literal

    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event

    # `shell` is a POSIX one, `terminal` the system's own, and `typing` sends input to a program that runs there.
    # `cell` edits a cell of a notebook, `run-cell` runs one, and `kernel` runs code in a notebook's kernel.
    Role = Literal[
        "write",
        "append",
        "delete",
        "patch",
        "shell",
        "powershell",
        "terminal",
        "typing",
        "cell",
        "run-cell",
        "kernel",
    ]


def _hunks(lines: list[str]) -> list[tuple[str, str, bool]]:
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)

    def side(hunk: list[str], other: str) -> str:
        return "\n".join(line[1:] for line in hunk if not line.startswith(other))

    return [(side(hunk, "+"), side(hunk, "-"), False) for hunk in hunks if hunk]


def _of_patch(patch: str) -> list[FileWrite]:
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        # Codex trims a header, so an indented one counts too.
        if line.lstrip().startswith("*** "):
            verb, _, path = line.strip()[4:].partition(": ")
            sections += [] if verb == "End of File" else [(verb, path.strip(), [])]
        elif sections:
            sections[-1][2].append(line)
    found: list[FileWrite] = []
    for verb, path, lines in sections:
        if verb == "Add File":
            found.append(
                FileWrite(path, content="".join(line[1:] + "\n" for line in lines if line.startswith("+")))
            )
        elif verb in ("Update File", "Delete File"):
            found.append(FileWrite(path, replacements=_hunks(lines), removes=verb == "Delete File"))
        elif verb == "Move to" and found:
            found[-1].removes = True
            found.append(FileWrite(path, replacements=_hunks(lines), moved_from=found[-1].path))
    return found


_PATH = ("file_path", "filePath", "path", "notebook_path", "target_notebook", "targetFile", "TargetFile")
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
    "insert_text",
    "code",
)
_EVERYWHERE = ("replace_all", "replaceAll", "allow_multiple", "AllowMultiple")
_SEVERAL = ("edits", "ReplacementChunks")
FOLDER = ("cwd", "Cwd", "workdir", "working_dir", "working_directory", "dir_path", "directory")


def decoded(value: Any) -> Any:
    """Some hosts send an object or a list as JSON text."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def local_path(path: str) -> str:
    """Editors name a file by its URI, or by the path of that, in which a drive comes after a slash."""
    if path[:7].lower() == "file://":
        from urllib.parse import unquote

        server, slash, rest = unquote(path[7:]).partition("/")
        path = slash + rest if server in ("", "localhost") else f"{'//' * (':' not in server)}{server}/{rest}"
    has_drive = path[:1] == "/" and path[2:3] == ":" and os.path.splitdrive(path[1:3])[0]
    return path and system.native_path(path[1:] if has_drive else path)


def use_local_paths(event: Event) -> None:
    event.cwd, event.command_folder = local_path(event.cwd), local_path(event.command_folder)
    event.reads = [local_path(path) for path in event.reads]
    for write in event.writes:
        write.path = local_path(write.path)
        write.moved_from = write.moved_from and local_path(write.moved_from)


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


def _cell(arguments: Json) -> CellEdit:
    mode = "insert" if arguments.get("is_new_cell") is True else text_of(arguments, "edit_mode", "editType")
    index = arguments.get("cell_idx", arguments.get("cell_number"))
    kind = text_of(arguments, "cell_type", "cell_language", "language")
    return CellEdit(
        mode,
        text_of(arguments, "cell_id", "cellId"),
        index if isinstance(index, int) else None,
        kind if kind in ("", "markdown", "raw") else "code",
    )


def _read_run(event: Event, role: Role, arguments: Json) -> None:
    from sia.hosts import cell_runs

    cwd = local_path(event.cwd).partition("\0")[0] or os.getcwd()
    if role == "kernel":
        cell_runs.read_code(event, cwd, text_of(arguments, "code"))
    else:
        path = os.path.join(cwd, local_path(text_of(arguments, *_PATH)))
        cell_runs.read_cell(event, os.path.normpath(path), text_of(arguments, "cellId"))


def _write(role: Role, arguments: Json) -> FileWrite:
    path = text_of(arguments, *_PATH)
    if role == "delete":
        return FileWrite(path, removes=True)
    if role == "cell":
        return FileWrite(path, replacements=replacements(arguments), cell=_cell(arguments))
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
    event.is_inferred, event.command_shell = False, "posix"
    if role is None:
        event.call = _own_call(tool, arguments)
        if event.call is None and arguments:
            _read_unknown(event, tool, arguments)
    elif role in ("shell", "powershell", "terminal"):
        event.command = text_of(arguments, "command", "command_line", "CommandLine")
        event.command_folder = text_of(arguments, *FOLDER)
        if role != "shell":
            event.command_shell = "powershell" if role == "powershell" else system.TERMINAL_SHELL
    elif role == "typing":
        # The program may be no shell, so what does not parse is let through.
        event.command = text_of(arguments, "input", "Input", "text_input", "command") or None
        event.is_inferred, event.command_shell = True, system.TERMINAL_SHELL
    elif role in ("run-cell", "kernel"):
        _read_run(event, role, arguments)
    elif role == "patch" or (role == "write" and text):
        event.writes = _of_patch(text)
    else:
        calls = objects(arguments.get("replacements")) or [arguments]
        event.writes = [write for each in calls if (write := _write(role, each)).path]


# The first of these words in the tool's name decides.
_VERBS = {
    word: verb
    for verb, words in {
        "read": "read get view cat open grep search find show head tail",
        "list": "list ls glob tree stat info exists",
        "write": "write create save put overwrite",
        "edit": "edit replace insert append prepend update modify patch apply reformat",
        "mv": "move rename relocate mv",
        "cp": "copy cp",
        "rm": "delete remove rm unlink trash",
        "shell": "shell bash terminal process",
    }.items()
    for word in words.split()
}
# A call with one of these arguments is about a file on some service, and not one of this machine.
_REMOTE = ("owner", "repo", "repository", "project_id", "bucket", "pull_number", "pullNumber")
_SHELLS = ("execute_command", "run_command")
_PATH_KEY = r"(?:(?:file|relative|absolute|target|notebook|output)?(?:path|file(?:name)?)s?|pathinproject|(?:file)?uri)"
_SOURCE_KEY = r"(?:source|src|from|old)(?:path|file)?"
_DESTINATION_KEY = r"(?:destination|dest|dst|to|new|target)(?:path|file)?"
_PATTERN = ("pattern", "query", "Query")
_TEXT_KEYS = ("content", "contents", "text", "body", "repl", "replacement", "code", "data", "file_text")
# No file holds this, so the edit is judged as a fragment whose place is unknown.
_SOMEWHERE = "\0"


def _named(arguments: Json, key_pattern: str) -> Iterator[str]:
    for key, value in arguments.items():
        if re.fullmatch(key_pattern, re.sub("[_-]", "", key).lower()):
            for each in value[:200] if isinstance(value, list) else [value]:
                if isinstance(each, str) and each and "://" not in (path := local_path(encodable(each))):
                    yield os.path.expanduser(path.replace("\0", ""))


def _unknown_write(verb: str | None, path: str, arguments: Json) -> FileWrite:
    text, pairs = text_of(arguments, *_TEXT_KEYS), replacements(arguments)
    # A tool named for writing may edit too, as Kiro CLI's does.
    if verb == "write" and arguments.get("mode") != "append" and (text or not any(pairs[0][:2])):
        return FileWrite(path, content=text)
    if all(old for old, _, _ in pairs):
        return FileWrite(path, replacements=pairs)
    return FileWrite(path, replacements=[(_SOMEWHERE, text or pairs[0][1], False)])


def _as_command(verb: str, arguments: Json) -> str | None:
    """Moving and removing are judged as the shell's are, since a folder may be meant."""
    import shlex

    sources = [*_named(arguments, _SOURCE_KEY)] or [*_named(arguments, _PATH_KEY + "|dirpath")]
    destination = [*_named(arguments, _DESTINATION_KEY)][:1] if verb in ("mv", "cp") else []
    if not sources or (verb in ("mv", "cp") and not destination):
        return None
    flags = {"mv": [], "mkdir": ["-p"]}.get(verb, ["-r"])
    return shlex.join([verb, *flags, "--", *sources, *destination])


def _as_search(tool: str, arguments: Json) -> str:
    """Searching a folder shows its files' lines as `rg` would. Claude Code's tool shows only names unless told."""
    import shlex

    mode = arguments.get("output_mode", "" if tool == "Grep" else "content")
    flags = ["--hidden", "--ignore-case", "--regexp", text_of(arguments, *_PATTERN)]
    only_names = arguments.get("names_only") is True or arguments.get("MatchPerLine") is False
    flags += ["-l"] * (mode != "content" or only_names)
    flags += ["--fixed-strings"] * (False in map(arguments.get, ("isRegexp", "IsRegex")))
    flags += ["--no-ignore"] * (True in map(arguments.get, ("no_ignore", "includeIgnoredFiles")))
    only = text_of(arguments, "glob", "include_pattern", "include", "includePattern")
    flags += ["--glob", only] if only else []
    places = [*_named(arguments, "(?:dir|search)?paths?")] or ["."]
    return shlex.join(["rg", *flags, "--", *places])


def _to_read(event: Event, arguments: Json) -> list[str]:
    if arguments.get("mode") == "Directory":  # Kiro's read tool also lists
        return []
    found = [*_named(arguments, _PATH_KEY + "|imagepaths")]
    for pattern in _named(arguments, "include"):
        import glob
        from itertools import islice

        found += islice(
            glob.iglob(pattern, root_dir=event.cwd or None, recursive=True, include_hidden=True), 2000
        )
    return found


def _read_unknown(event: Event, tool: str, arguments: Json) -> None:
    name = re.split(r"__|[:/]", tool)[-1]
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    verb = (
        "shell" if name.endswith(_SHELLS) else next((_VERBS[each] for each in words if each in _VERBS), None)
    )
    if "list" in (verb, _VERBS.get("".join(words[-1:]))) or True in map(arguments.get, ("dryRun", "dry_run")):
        return
    if any(key in arguments for key in _REMOTE):
        return
    if "mkdir" in words or (verb == "write" and not {"directory", "dir", "folder"}.isdisjoint(words)):
        verb = "mkdir"
    files = [arguments, *objects(arguments.get("files")), *objects(arguments.get("operations"))]
    has_text = any(text_of(each, "content", "file_text") or replacements(each)[0][1] for each in files)
    event.is_inferred = True
    if verb == "shell":
        event.command = text_of(arguments, "command", "cmd") or None
        event.command_folder = text_of(arguments, *FOLDER)
        event.command_shell = "posix" if "bash" in words else system.TERMINAL_SHELL
    elif verb in ("mv", "cp", "rm", "mkdir") and (command := _as_command(verb, arguments)):
        event.command = command
    elif "grep" in words and text_of(arguments, *_PATTERN):
        event.command = _as_search(tool, arguments) if event.kind == "before" else None
    elif verb == "read":
        event.reads = [path for each in files for path in _to_read(event, each)]
    elif verb or has_text:
        event.writes = [
            _unknown_write(verb, path, each) for each in files for path in _named(each, _PATH_KEY)
        ]
