"""The hosts that SIA knows, read from the data files in `adapters/`."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NotRequired, cast

from pydantic import with_config
from typing_extensions import TypedDict

from sia.base import resources, system, validation
from sia.base.errors import Refusal
from sia.base.json_types import Finding, Json
from sia.hosts import hook_lines


def is_hook(value: Any) -> bool:
    """For what SIA writes. A user's command is read by `hook_commands`."""
    return "sia hook " in json.dumps(value, default=str)


_CLOSED = with_config(extra="forbid")


@_CLOSED
class WholeFile(TypedDict):
    path: str
    text: str
    executable: NotRequired[bool]
    replaces: NotRequired[list[str]]


@_CLOSED
class Region(TypedDict):
    path: str
    text: str
    name: NotRequired[str]
    instead: NotRequired[list[str]]
    create: NotRequired[bool]


@_CLOSED
class Settings(TypedDict):
    path: str
    instead: NotRequired[list[str]]
    also: NotRequired[list[str]]
    at: NotRequired[list[str]]
    set: NotRequired[Json]
    append: NotRequired[Json]


@_CLOSED
class Support(TypedDict):
    """The cells of the host's row in the support table."""

    instructions: str
    skills: str
    mcp: str
    hooks: str
    agents: str


@_CLOSED
class Loads(TypedDict, total=False):
    """What a host reads of a project as it starts there."""

    first: list[str]
    every: list[str]
    rules: list[str]
    always: str
    hops: int
    strips_comments: bool
    most_bytes: int
    most_characters: int
    skills: list[str]
    describes_skills: bool


@_CLOSED
class Switch(TypedDict):
    """A setting with which a host skips the hooks."""

    paths: list[str]
    keys: list[str]
    off: bool | str


Syntax = Literal["comments", "trailing-commas", "repeated-keys", "byte-order-mark", "utf-16"]


@_CLOSED
class HookFile(TypedDict):
    """What a host accepts in the file that holds its hooks, as found by running it."""

    path: str
    takes: list[Syntax]
    reader: NotRequired[str]
    schema: NotRequired[Json]


@_CLOSED
class Host(TypedDict):
    """One file of `adapters/`. Its keys are described in `adapters/README.md`."""

    name: str
    title: str
    path: str
    checked: Literal["run", "read"]
    against: str
    support: Support
    loads: Loads
    aliases: list[str]
    detect: list[str]
    programs: list[str]
    tools: list[str]
    note: str
    files: list[WholeFile]
    regions: list[Region]
    settings: list[Settings]
    switches: list[Switch]
    hook_file: NotRequired[HookFile]
    probe: NotRequired[Json]


class Entry(TypedDict):
    """One value in a settings file: the value at `keys`, or an item of the list there."""

    keys: list[str]
    value: Any
    item: bool


class Receipt(TypedDict):
    """What an install wrote, and what it takes to give back the bytes that were there before."""

    files: dict[str, str]
    regions: dict[str, dict[str, str]]
    entries: dict[str, list[Entry]]
    before: dict[str, dict[str, str]]
    folders: list[str]


class FileChange(TypedDict):
    path: str
    status: Literal["created", "updated", "deleted"]


class AdapterChange(TypedDict):
    """`path` is the host's main file. With `--host auto`, `hosts` names those found and `path` is the first one's."""

    host: str
    path: str
    status: Literal["installed", "unchanged", "removed", "absent"]
    hosts: list[str]
    files: list[FileChange]
    dry_run: bool
    diff: str | None
    hints: list[str]
    findings: list[Finding]


class AdapterState(TypedDict):
    host: str
    title: str
    path: str
    status: Literal["installed", "stale", "edited", "blocked", "absent"]
    detected: bool
    checked: Literal["run", "read"]
    note: str


class Adapters(TypedDict):
    hosts: list[AdapterState]


MARKER = "managed-by-sia-adapter-v1"
_SKILLS = {
    "sia": "work-skill.md",
    "sia-set-up-project": "set-up-skill.md",
    "sia-debug-with-memory": "debug-skill.md",
    "sia-orchestrate": "orchestrate-skill.md",
}


def expand(value: Any, words: dict[str, str]) -> Any:
    """`value` with each `{{word}}` and `{{parts/FILE}}` in its strings filled in."""

    def fill(found: re.Match[str]) -> str:
        if found[1].startswith("parts/"):
            return str(expand(resources.read(f"adapters/{found[1]}"), words)).rstrip("\n")
        return str(expand(words[found[1]], words))

    if isinstance(value, dict):
        return {key: expand(each, words) for key, each in value.items()}
    if isinstance(value, list):
        return [expand(each, words) for each in value]
    return re.sub(r"\{\{([\w./-]+)\}\}", fill, value) if isinstance(value, str) else value


def names() -> list[str]:
    return [name.removesuffix(".toml") for name in resources.names("adapters") if name.endswith(".toml")]


@cache
def load(name: str) -> Host:
    data = tomllib.loads(resources.read(f"adapters/{name}.toml"))
    words = {"marker": MARKER, "install": "{{parts/install-by-hand.md}}", **hook_lines.placeholders(name)}
    data = expand(data, words)
    if skills := data.pop("skills", None):
        for skill, part in _SKILLS.items():
            text = expand("{{parts/" + part + "}}", {**words, "name": skill})
            file = {"path": f"{skills['folder']}/{skill}/SKILL.md", "text": text}
            file |= {"replaces": skills.get("replaces", [])} if skill == "sia" else {}
            data.setdefault("files", []).append(file)
    lists = ("aliases", "detect", "programs", "tools", "files", "regions", "settings", "switches")
    host = {"name": name, "note": "", **{key: [] for key in lists}, **data}
    for each in (*host["files"], *host["regions"]):
        each["text"] = each["text"].rstrip("\n") + "\n"
    if problems := validation.problems(Host, host):
        raise ValueError(f"adapters/{name}.toml: {validation.explain(problems)}")
    return cast(Host, host)


def every() -> list[Host]:
    return [load(name) for name in names()]


def find(given: str) -> Host:
    wanted = given.strip().lower()
    if wanted in names():
        return load(wanted)
    for host in every():
        if wanted in host["aliases"]:
            return host
    fix = f"Give --host one of: auto, {', '.join(names())}."
    raise Refusal.of("unknown-host", f"SIA has no adapter for {given!r}.", fix)


def is_used(host: Host, root: str) -> bool:
    return any(os.path.lexists(os.path.join(root, hint)) for hint in host["detect"])


def is_on_path(host: Host) -> bool:
    return any(map(system.find_program, host["programs"]))


def entries(settings: Settings) -> Iterator[Entry]:
    at = settings.get("at", [])
    for key, value in settings.get("set", {}).items():
        yield {"keys": [*at, key], "value": value, "item": False}
    for key, values in settings.get("append", {}).items():
        for value in values if isinstance(values, list) else [values]:
            yield {"keys": [*at, key], "value": value, "item": True}


def replaced(path: str) -> list[str]:
    """The hashes of what sia-package wrote at `path`, for any of the hosts that share it."""
    files = (file for host in every() for file in host["files"] if file["path"] == path)
    return [old for file in files for old in file.get("replaces", [])]


def has_hooks(host: Host) -> bool:
    return host["support"]["hooks"] != "no"


def hook_settings(host: Host) -> list[str]:
    """The settings files that may hold its hooks."""
    hooked = (each for each in host["settings"] if is_hook(each.get("append")))
    return [
        path for each in hooked for path in (each["path"], *each.get("instead", []), *each.get("also", []))
    ]


def read_beside(host: Host, path: str) -> list[str]:
    """The user's own files whose hooks the host runs as well as those of `path`."""
    return [name for each in host["settings"] if each["path"] == path for name in each.get("also", [])]


def hook_entries(host: Host) -> list[Entry]:
    return [entry for settings in host["settings"] for entry in entries(settings) if is_hook(entry["value"])]
