"""A call to a tool that SIA does not know, such as another MCP server's. Its name and arguments say what it does."""

from __future__ import annotations

import os
import re

from sia.base.text import encodable
from sia.hosts.dialects import tools
from sia.hosts.dialects.events import FileWrite, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.base.shapes import Json
    from sia.hosts.dialects.events import Event

# The first of these words in the tool's name decides.
_VERBS = {
    word: verb
    for verb, words in {
        "read": "read get view cat open grep search find show head tail",
        "list": "list ls glob tree stat info exists",
        "write": "write create save put overwrite",
        "edit": "edit replace insert append prepend update modify patch apply reformat",
        "mv": "move rename mv",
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
_TEXT_KEYS = ("content", "contents", "text", "body", "repl", "replacement", "code", "data", "file_text")
# No file holds this, so the edit is judged as a fragment whose place is unknown.
_SOMEWHERE = "\0"


def _named(arguments: Json, key_pattern: str) -> Iterator[str]:
    for key, value in arguments.items():
        if re.fullmatch(key_pattern, re.sub("[_-]", "", key).lower()):
            for each in value[:200] if isinstance(value, list) else [value]:
                if isinstance(each, str) and each and "://" not in each.removeprefix("file://"):
                    yield os.path.expanduser(encodable(each).removeprefix("file://").replace("\0", ""))


def _write(verb: str | None, path: str, arguments: Json) -> FileWrite:
    text, replacements = text_of(arguments, *_TEXT_KEYS), tools.replacements(arguments)
    if verb == "write" and arguments.get("mode") != "append":
        return FileWrite(path, content=text)
    if all(old for old, _, _ in replacements):
        return FileWrite(path, replacements=replacements)
    return FileWrite(path, replacements=[(_SOMEWHERE, text or replacements[0][1], False)])


def _as_command(verb: str, arguments: Json) -> str | None:
    """Moving and removing are judged as the shell's are, since a folder may be meant."""
    import shlex

    sources = [*_named(arguments, _SOURCE_KEY)] or [*_named(arguments, _PATH_KEY)]
    destination = [*_named(arguments, _DESTINATION_KEY)][:1] if verb in ("mv", "cp") else []
    if not sources or (verb in ("mv", "cp") and not destination):
        return None
    flags = {"mv": [], "mkdir": ["-p"]}.get(verb, ["-r"])
    return shlex.join([verb, *flags, "--", *sources, *destination])


def _as_search(tool: str, arguments: Json) -> str:
    """Searching a folder shows its files' lines as `rg` would. Claude Code's tool shows only names unless told."""
    import shlex

    mode = arguments.get("output_mode", "" if tool == "Grep" else "content")
    flags = ["--hidden", "--ignore-case", "--regexp", text_of(arguments, "pattern")]
    flags += ["-l"] * (mode != "content" or arguments.get("names_only") is True)
    flags += ["--no-ignore"] * (arguments.get("no_ignore") is True)
    flags += ["--glob", only] if (only := text_of(arguments, "glob", "include_pattern", "include")) else []
    return shlex.join(["rg", *flags, "--", text_of(arguments, "path", "dir_path") or "."])


def _to_read(event: Event, arguments: Json) -> list[str]:
    found = [*_named(arguments, _PATH_KEY)]
    for pattern in _named(arguments, "include"):
        import glob
        from itertools import islice

        found += islice(
            glob.iglob(pattern, root_dir=event.cwd or None, recursive=True, include_hidden=True), 2000
        )
    return found


def read(event: Event, tool: str, arguments: Json) -> None:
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
    files = [arguments, *tools.objects(arguments.get("files"))]
    has_text = any(text_of(each, "content", "file_text") or tools.replacements(each)[0][1] for each in files)
    event.is_inferred = True
    if verb == "shell":
        event.command = text_of(arguments, "command", "cmd") or None
        event.command_folder = text_of(arguments, *tools.FOLDER)
    elif verb in ("mv", "cp", "rm", "mkdir") and (command := _as_command(verb, arguments)):
        event.command = command
    elif "grep" in words and text_of(arguments, "pattern"):
        event.command = _as_search(tool, arguments) if event.kind == "before" else None
    elif verb == "read":
        event.reads = [path for each in files for path in _to_read(event, each)]
    elif verb or has_text:
        event.writes = [_write(verb, path, each) for each in files for path in _named(each, _PATH_KEY)]
