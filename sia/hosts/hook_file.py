"""Whether a host takes the file that holds its hooks. Most skip all of it for one fault, and say nothing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sia.base import jsonc
from sia.base.errors import Refusal
from sia.base.findings import error, warning
from sia.base.json_types import Finding, Json
from sia.hosts import host_table
from sia.hosts.draft import Draft
from sia.hosts.host_table import HookFile, Host, Syntax
from sia.hosts.settings_file import has_hook

_CODE = "hook-file-rejected"
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]+|\\.)*+"|(/[/*])')
_MENDS: dict[Syntax, tuple[str, str]] = {
    "comments": ("has a comment", "Take out the comments."),
    "trailing-commas": ("has a comma before a closing bracket", "Take out each such comma."),
    "repeated-keys": ("has the same key twice", "Merge the two."),
    "byte-order-mark": ("starts with a byte order mark", "Save it as UTF-8 with no byte order mark."),
    "utf-16": ("is not in UTF-8", "Save it as UTF-8 with no byte order mark."),
}


def _punctuation(node: jsonc.Node) -> Iterator[tuple[Syntax, int]]:
    seen = set()
    for child in node.children:
        if child.key is not None and child.key in seen:
            yield "repeated-keys", child.lead
        seen.add(child.key)
        yield from _punctuation(child)
    if node.children and (comma := node.children[-1].comma) is not None:
        yield "trailing-commas", comma


def _beyond_json(text: str, top: jsonc.Node) -> dict[Syntax, int]:
    """The first line of each thing that plain JSON lacks."""
    places: dict[Syntax, int] = dict(reversed(list(_punctuation(top))))
    if comment := next((each for each in _STRING_OR_COMMENT.finditer(text) if each[1]), None):
        places["comments"] = comment.start()
    return {syntax: text.count("\n", 0, at) + 1 for syntax, at in places.items()}


def _line(text: str, node: jsonc.Node, keys: list[str | int]) -> int:
    for key in keys:
        node = node.children[key] if isinstance(key, int) else {each.key: each for each in node.children}[key]
    return text.count("\n", 0, node.lead) + 1


def _demand(fault: Any) -> str:
    """The library's own messages quote the value, which may be a secret."""
    wanted = fault.validator_value
    named = wanted if isinstance(wanted, list) else [wanted]
    match fault.validator:
        case "type":
            return "must be of the type " + " or ".join(named)
        case "required":
            return "lacks " + " and ".join(f"`{each}`" for each in named if each not in fault.instance)
        case "additionalProperties":
            return "may hold only " + " and ".join(f"`{each}`" for each in fault.schema["properties"])
        case "minimum":
            return f"must be at least {wanted}"
        case "exclusiveMinimum":
            return f"must be more than {wanted}"
    return "must be " + " or ".join(map(json.dumps, named))


def _misfits(schema: Json, value: Any) -> list[Any]:
    # Slow to import, and every command loads this module.
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    return list(Draft202012Validator(schema).iter_errors(value))


def faults(draft: Draft, host: Host) -> Iterator[Finding]:
    """A file that SIA cannot parse either is left to those that merge into it."""
    if (reading := host.get("hook_file")) is None:
        return
    hooked = []
    for path in (reading["path"], *host_table.read_beside(host, reading["path"])):
        with suppress(Refusal):
            hooked += [path] if has_hook(path, draft.read(path), host["name"]) else []
    for path in hooked or [reading["path"]]:
        yield from _of_file(draft, reading, path, reading.get("reader", host["title"]))


def _of_file(draft: Draft, reading: HookFile, path: str, reader: str) -> Iterator[Finding]:
    content = draft.read(path) or ""
    text = content.removeprefix("\ufeff")
    try:
        top = jsonc.parse(text)
        found = _beyond_json(text, top)
    except (ValueError, RecursionError):
        return
    if text != content:
        found["byte-order-mark" if draft.encoding(path).startswith("utf-8") else "utf-16"] = 1
    for syntax, line in found.items():
        if syntax not in reading["takes"]:
            what, fix = _MENDS[syntax]
            message = f"{path} {what}, so {reader} rejects the file and runs none of its hooks."
            yield error(_CODE, message, fix, path, line)
    for fault in _misfits(reading["schema"], top.value) if "schema" in reading else ():
        keys = list(fault.absolute_path)
        name = f"`{'.'.join(map(str, keys))}`" if keys else "the top level"
        # A later version of the host may know more choices.
        report, verb = (warning, "may reject") if fault.validator == "enum" else (error, "rejects")
        message = (
            f"{path} has a setting for which {reader} {verb} the file and its hooks: {name} {_demand(fault)}."
        )
        yield report(_CODE, message, f"Correct {name}.", path, _line(text, top, keys))
