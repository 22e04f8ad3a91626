"""A host's settings file, as entries that can be added and removed without touching any other byte.

Each format has `load`, `add` and `remove`, which raise ValueError for a file that they cannot handle. `add` notes
in `before` whatever `remove` could not work out from the text, such as which containers were not there.
"""

import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sia.base import jsonc, text
from sia.base.errors import Refusal
from sia.hosts import hook_calls, hook_commands, json_edits, toml_edits
from sia.hosts.host_table import Entry, is_hook

_FORMATS = {".toml": toml_edits}
_BLANK = "blank"
ABSENT = "absent"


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


class SettingsFile:
    def __init__(self, name: str, content: str | None, before: dict[str, str]) -> None:
        self._name, self._content, self._before = name, content, before
        self._format = _FORMATS.get(os.path.splitext(name)[1], json_edits)
        self._mark = "\ufeff" if (content or "").startswith("\ufeff") else ""
        self._text = (content or "").removeprefix(self._mark)
        self._text = self._text if self._text.strip() else self._format.EMPTY
        self._data = self._attempt(lambda: self._format.load(self._text))
        if not isinstance(self._data, dict):
            raise self._refusal("its top level is not a table of settings")

    def _refusal(self, cause: object) -> Refusal:
        message = f"{self._name} cannot be merged into, so nothing was changed: {cause}."
        return Refusal.of("settings-unusable", message, "Correct the file, then try again.", self._name)

    def _attempt(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except (ValueError, TypeError, AttributeError, RecursionError) as cause:
            raise self._refusal(cause) from cause

    def values(self, entry: Entry) -> list[Any]:
        """What stands where `entry` belongs: the list's items, or the key's one value."""
        found = self._data
        for key in entry["keys"]:
            if not isinstance(found, dict) or key not in found:
                return []
            found = found[key]
        return found if entry["item"] and isinstance(found, list) else [found]

    def has(self, entry: Entry) -> bool:
        return entry["value"] in self.values(entry)

    def has_rival(self, entry: Entry) -> bool:
        """Whether the user has their own version of `entry`, which adding it would replace or double."""
        if entry["item"]:
            return is_hook(entry["value"]) and any(map(hook_calls.has_call, self.values(entry)))
        return bool(self.values(entry))

    def has_grown_beyond(self, entries: list[Entry]) -> bool:
        """Whether a file that SIA began now holds more than these."""
        return ABSENT in self._before and bool(self._data.keys() - {each["keys"][0] for each in entries})

    def _edit(self, change: Callable[[str, Entry, dict[str, str]], str], entry: Entry) -> None:
        self._text = self._attempt(lambda: change(self._text, entry, self._before))
        self._data = self._attempt(lambda: self._format.load(self._text))
        self._content = self._mark + self._text

    def add(self, entry: Entry) -> None:
        if self._content is None:
            self._before[ABSENT] = ""
        elif not (blank := self._content.removeprefix(self._mark)).strip():
            self._before[_BLANK] = blank
        self._edit(self._format.add, entry)
        if not self.has(entry):
            raise self._refusal(f"{'.'.join(entry['keys'])} cannot be set in it")

    def remove(self, entry: Entry) -> None:
        self._edit(self._format.remove, entry)
        if self._text.strip() == self._format.EMPTY.strip():
            if _BLANK in self._before:
                self._content = self._mark + self._before[_BLANK]
            elif ABSENT in self._before:
                self._content = None

    def calling(self, host: str) -> list[Entry]:
        return list(hook_calls.calling(self._data, host))

    def remove_calls(self, host: str, written: list[Entry]) -> None:
        """Take out each hook that only calls SIA, and leave those beside it."""
        while found := [
            (entry, hook)
            for entry in self.calling(host)
            for hook in hook_calls.members(entry["value"])
            if hook_calls.only_calls(hook, host, written)
        ]:
            self._remove_hook(*found[-1])

    def _remove_hook(self, entry: Entry, hook: Any) -> None:
        if len(hook_calls.members(entry["value"])) == 1:
            self.remove(entry)
        else:
            self._edit(lambda text, group, _: json_edits.remove_member(text, group, hook), entry)

    @property
    def content(self) -> str | None:
        return self._content


def has_hook(name: str, content: str | None, host: str) -> bool:
    """Whether a hook in the file calls SIA, or may do so in one that does not parse."""
    try:
        return bool(SettingsFile(name, content, {}).calling(host))
    except Refusal:
        return hook_commands.is_mentioned(content or "", host)


def readable(root: str, names: list[str]) -> dict[str, SettingsFile]:
    """Those of the files that parse, wherever a link leads. They are only to be looked at."""
    found = {}
    for name in names:
        with suppress(Refusal):
            found[name] = SettingsFile(name, text.read(os.path.join(root, name)), {})
    return found
