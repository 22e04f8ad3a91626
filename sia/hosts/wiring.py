"""Whether a host would call SIA before a tool, as far as the project's files and the user's settings show."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from sia.base import jsonc, system, text
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.json_types import Finding
from sia.hosts import host_table
from sia.hosts.draft import Draft, fingerprint, read_receipt
from sia.hosts.host_table import Entry, Host, Switch, WholeFile
from sia.hosts.settings_file import SettingsFile

_BEFORE_A_TOOL = ("pretooluse", "beforetool")
_CALL = re.compile(r"""sia hook |["']hook["']""")
_REFRESH = "sia doctor --fix"


def located(root: str, path: str) -> str:
    """`path` is the project's, or starts with `~` or `${VARIABLE:-DEFAULT}`."""
    path = re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: os.environ.get(found[1]) or found[2], path)
    return os.path.join(root, os.path.expanduser(path))


def setting(file: str, *keys: str) -> Any:
    """None when the file cannot be read, or has no value there."""
    content = (text.try_read(file) or "").removeprefix("\ufeff")
    try:
        value = tomllib.loads(content) if file.endswith(".toml") else jsonc.parse(content).value
    except (ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_guard(entry: Entry) -> bool:
    value = entry["value"]
    event = value.get("trigger", entry["keys"][-1]) if isinstance(value, dict) else ""
    return host_table.is_hook(value) and event.lower() in _BEFORE_A_TOOL


def _sees_writes(host: Host, matcher: object) -> bool:
    probe = host.get("probe", {})
    names = ("Write", probe.get("tool_name") or probe.get("toolCall", {}).get("name", "write_file"))
    try:
        return matcher in (None, "*") or any(re.search(str(matcher), name) for name in names)
    except re.error:  # the host's own kind of pattern may still take it
        return True


def _guards(host: Host, wanted: Entry, present: Any) -> bool:
    """A user may have edited it, and keeps it so."""
    if not isinstance(present, dict) or present.get("trigger") != wanted["value"].get("trigger"):
        return False
    written = json.dumps(present, default=str)
    is_off = '"enabled": false' in written or '"async": true' in written
    return f"sia hook {host['name']}" in written and not is_off and _sees_writes(host, present.get("matcher"))


def _of_entry(draft: Draft, host: Host, path: str, entry: Entry) -> Iterator[Finding]:
    title = host["title"]
    settings = SettingsFile(path, draft.read(path), {})
    present = [each for each in settings.values(entry) if _guards(host, entry, each)]
    if not present:
        message = f"No hook in {path} has SIA judge a write, so {title} enforces nothing."
        again = f"Delete SIA's edited entry there, then run `{_REFRESH}`."
        yield error("hooks-removed", message, again if settings.has_rival(entry) else _REFRESH, path)
    elif not system.IS_POSIX and "$HOME" in (written := json.dumps(present)) and "$null" not in written:
        message = f"The hooks in {path} are for sh alone, and fail in the shells of Windows."
        yield error("adapter-stale", message, _REFRESH, path)


def _of_file(draft: Draft, host: Host, file: WholeFile) -> Iterator[Finding]:
    path, title = file["path"], host["title"]
    stem, suffix = os.path.splitext(os.path.basename(path))
    is_plugin = suffix in (".js", ".ts")
    is_script = stem.lower() in _BEFORE_A_TOOL and (suffix == ".ps1") != system.IS_POSIX
    if not _CALL.search(file["text"]) or not (is_plugin or is_script):
        return
    content, receipt = draft.read(path), read_receipt(draft, host["name"])
    written = receipt and receipt["files"].get(path)
    if not _CALL.search(content or ""):
        message = (
            f"{path} {'is missing' if content is None else 'does not call SIA'}, so {title} is not guarded."
        )
        fix = _REFRESH if content is None else f"Delete it, then run `{_REFRESH}`."
        yield error("hooks-removed", message, fix, path)
    elif file.get("executable") and not os.access(os.path.join(draft.root, path), os.X_OK):
        message = f"{path} is not executable, so {title} skips it."
        yield error("hooks-removed", message, f"chmod +x {path}", path)
    elif is_plugin and written == fingerprint(content or "") != fingerprint(file["text"]):
        message = f"{path} is another version's plugin, which today's {title} may not load."
        yield error("adapter-stale", message, _REFRESH, path)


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
        for file in host["files"]:
            yield from _of_file(draft, host, file)
    except Refusal as refusal:
        cause = refusal.findings[0]
        message = f"{cause['path']} cannot be read, so the hooks of {host['title']} may not be loaded."
        yield error("hooks-removed", message, cause["fix"], cause["path"])
    for switch in host["switches"]:
        yield from _of_switch(root, host, switch)
