"""Whether a host would call SIA before a tool, as far as the project's files and the user's settings show."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sia.base import system
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.json_types import Finding
from sia.hosts import dead_hooks, hook_calls, hook_commands, hook_file, host_table
from sia.hosts.draft import Draft, blank_receipt, fingerprint, read_receipt
from sia.hosts.host_table import Entry, Host, Switch, WholeFile
from sia.hosts.settings_file import SettingsFile, located, readable, setting

_BEFORE_A_TOOL = ("pretooluse", "beforetool")
_PLUGINS = (".js", ".ts")
_CALL = re.compile(r"""sia hook |["']hook["']""")
# Keys with which a settings file gives a hook another folder or PATH.
_MOVES = re.compile(r'"(cwd|working_directory|PATH)"\s*:')
_REFRESH = "sia doctor --fix"


class _Running(NamedTuple):
    """How hosts run a hook on one system."""

    # The first of these that an entry has is its command.
    keys: tuple[str, ...]
    script_suffix: str
    is_dead: Callable[[str, str | None], bool]
    # Another version's line may be written for sh alone.
    takes_any_version: bool


_RUNNING = {
    "posix": _Running(("bash", "command"), "", dead_hooks.is_dead, takes_any_version=True),
    # Any of three shells may get the line, so none is known to be dead.
    "windows": _Running(
        ("powershell", "commandWindows", "command"), ".ps1", lambda *_: False, takes_any_version=False
    ),
}
_HERE = _RUNNING[system.NAME]


def _is_guard(entry: Entry) -> bool:
    value = entry["value"]
    event = value.get("trigger", entry["keys"][-1]) if isinstance(value, dict) else ""
    return host_table.is_hook(value) and event.lower() in _BEFORE_A_TOOL


def _matches(matcher: object, tool: str) -> bool:
    try:
        return matcher in (None, "*") or any(re.search(str(matcher), name) for name in tool.split("|"))
    except re.error:  # the host's own kind of pattern may still take it
        return True


def _lines(value: Any) -> list[str]:
    """What the host would run on this system, of an entry that is switched on and waited for."""
    if isinstance(value, list):
        return [line for each in value for line in _lines(each)]
    if not isinstance(value, dict) or value.get("enabled") is False or value.get("async") is True:
        return []
    own = [hook_calls.command(value, key) for key in _HERE.keys if isinstance(value.get(key), str)]
    return own[:1] + _lines([value.get("hooks"), value.get("action")])


def _may_guard(host: Host, wanted: Entry, present: Any, root: str | None) -> bool:
    """A user may have edited it, and keeps it so."""
    if not isinstance(present, dict) or present.get("trigger") != wanted["value"].get("trigger"):
        return False
    return any(
        hook_commands.calling(line, host["name"]) != "never" and not _HERE.is_dead(line, root)
        for line in _lines(present)
    )


def _cannot_tell(host: Host, path: str) -> Finding:
    message = f"The hook in {path} was edited, so SIA cannot tell whether it guards {host['title']}."
    fix = f"Ask the agent for a write that a rule forbids. For SIA's own hook, delete yours and run `{_REFRESH}`."
    return warning("hooks-edited", message, fix, path)


def _of_entry(draft: Draft, host: Host, path: str, entry: Entry) -> Iterator[Finding]:
    receipt = read_receipt(draft, host["name"]) or blank_receipt()
    written = [each["value"] for each in receipt["entries"].get(path, [])]
    files = {path: SettingsFile(path, draft.read(path), {})}
    files |= readable(draft.root, host_table.read_beside(host, path))
    if any(each.has(entry) for each in files.values()):
        return
    title, wanted = host["title"], entry["value"]
    edited = [name for name, each in files.items() if each.has_rival(entry)]
    path = edited[0] if edited else path
    fix = f"Delete SIA's edited entry there, then run `{_REFRESH}`." if edited else _REFRESH
    root = None if any(_MOVES.search(each.content or "") for each in files.values()) else draft.root
    present = [
        one for each in files.values() for one in each.values(entry) if _may_guard(host, entry, one, root)
    ]
    matchers = [each.get("matcher") for each in present]
    missed = [tool for tool in host["tools"] if not any(_matches(each, tool) for each in matchers)]
    has_our_line = set(_lines(wanted)) <= set(_lines(present))
    if not present:
        message = f"No hook in {path} has SIA judge a write, so {title} enforces nothing."
        if edited:
            message += " The one that names SIA cannot call it: see whether its program exists."
        yield error("hooks-removed", message, fix, path)
    elif missed:
        names = some([tool.partition("|")[0] for tool in missed])
        message = f"The matcher of SIA's hook in {path} leaves these tools of {title} unguarded: {names}."
        yield error("hooks-removed", message, fix, path)
    elif any(each in present for each in written):
        if not _HERE.takes_any_version and not has_our_line:
            message = f"The hooks in {path} are another version's, which may fail in the shells of Windows."
            yield error("adapter-stale", message, _REFRESH, path)
    elif not has_our_line or not any(each in (None, "*", wanted.get("matcher")) for each in matchers):
        yield _cannot_tell(host, path)


def _is_guard_file(file: WholeFile) -> bool:
    stem, suffix = os.path.splitext(os.path.basename(file["path"]))
    is_script = stem.lower() in _BEFORE_A_TOOL and suffix == _HERE.script_suffix
    return bool(_CALL.search(file["text"])) and (suffix in _PLUGINS or is_script)


def _calls_sia(path: str, content: str, host: Host) -> bool:
    if path.endswith(_PLUGINS):
        return bool(_CALL.search(content))
    return hook_commands.calling(content, host["name"]) != "never"


def _of_file(draft: Draft, host: Host, file: WholeFile) -> Iterator[Finding]:
    path, title = file["path"], host["title"]
    is_plugin = path.endswith(_PLUGINS)
    content, receipt = draft.read(path), read_receipt(draft, host["name"])
    written = receipt and receipt["files"].get(path)
    if content is None or not _calls_sia(path, content, host):
        message = (
            f"{path} {'is missing' if content is None else 'does not call SIA'}, so {title} is not guarded."
        )
        fix = _REFRESH if content is None else f"Delete it, then run `{_REFRESH}`."
        yield error("hooks-removed", message, fix, path)
    elif file.get("executable") and not os.access(os.path.join(draft.root, path), os.X_OK):
        message = f"{path} is not executable, so {title} skips it."
        yield error("hooks-removed", message, f"chmod +x {path}", path)
    elif file.get("executable") and "\r\n" in content:
        message = f"{path} has Windows's line endings, so {title} cannot run it."
        yield error("hooks-removed", message, _REFRESH, path)
    elif fingerprint(content) == fingerprint(file["text"]):
        return
    elif fingerprint(content) == written:
        if is_plugin:
            message = f"{path} is another version's plugin, which today's {title} may not load."
            yield error("adapter-stale", message, _REFRESH, path)
    elif dead_hooks.is_unloadable(path, content) if is_plugin else _HERE.is_dead(content, draft.root):
        message = f"{path} was edited and can no longer call SIA, so {title} is not guarded."
        yield error("hooks-removed", message, f"Delete it, then run `{_REFRESH}`.", path)
    else:
        yield _cannot_tell(host, path)


def _of_switch(root: str, host: Host, switch: Switch) -> Iterator[Finding]:
    keys, off = switch["keys"], switch["off"]
    for path in switch["paths"]:
        file = located(root, path)
        if (value := setting(file, *keys)) is None:
            continue
        if value is off or (isinstance(off, str) and off in json.dumps(value, default=str)):
            is_users = path.startswith(("~", "$"))
            name, shown = ".".join(keys), file if is_users else path
            message = f"`{name}` in {shown} switches SIA's hooks off, so {host['title']} enforces nothing."
            fix = f"Take `{name}` out of {shown}."
            if not is_users or host_table.is_on_path(host):
                yield error("hooks-off", message, fix, None if is_users else path)
        return


def faults(root: str, host: Host) -> Iterator[Finding]:
    draft = Draft(root)
    try:
        for settings in host["settings"]:
            for entry in filter(_is_guard, host_table.entries(settings)):
                yield from _of_entry(draft, host, settings["path"], entry)
        for file in filter(_is_guard_file, host["files"]):
            yield from _of_file(draft, host, file)
        yield from hook_file.faults(draft, host)
    except Refusal as refusal:
        cause = refusal.findings[0]
        message = f"{cause['path']} cannot be read, so the hooks of {host['title']} may not be loaded."
        yield error("hooks-removed", message, cause["fix"], cause["path"])
    for switch in host["switches"]:
        yield from _of_switch(root, host, switch)
