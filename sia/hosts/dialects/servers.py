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
        "edit": "edit replace insert append prepend update modify patch apply set add reformat",
        "mv": "move rename mv",
        "cp": "copy cp",
        "rm": "delete remove rm unlink trash",
        "shell": "shell bash terminal process",
    }.items()
    for word in words.split()
}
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


def read(event: Event, tool: str, arguments: Json) -> None:
    name = re.split(r"__|[:/]", tool)[-1]
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    verb = (
        "shell" if name.endswith(_SHELLS) else next((_VERBS[each] for each in words if each in _VERBS), None)
    )
    if "list" in (verb, _VERBS.get("".join(words[-1:]))) or True in map(arguments.get, ("dryRun", "dry_run")):
        return
    if "mkdir" in words or (verb == "write" and not {"directory", "dir", "folder"}.isdisjoint(words)):
        verb = "mkdir"
    files = [arguments, *tools.objects(arguments.get("files"))]
    has_text = any(text_of(each, *_TEXT_KEYS) or tools.replacements(each)[0][1] for each in files)
    if verb == "shell":
        event.command = text_of(arguments, "command", "cmd") or None
        event.command_folder = text_of(arguments, *tools.FOLDER)
    elif verb in ("mv", "cp", "rm", "mkdir") and (command := _as_command(verb, arguments)):
        event.command = command
    elif verb == "read" or (verb is None and not has_text):
        event.reads = [path for each in files for path in _named(each, _PATH_KEY)]
    else:
        event.writes = [_write(verb, path, each) for each in files for path in _named(each, _PATH_KEY)]
