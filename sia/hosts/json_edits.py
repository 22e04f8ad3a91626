"""Editing JSON, with or without comments and trailing commas."""

import json
from typing import Any

from sia.base.jsonc import Node, parse
from sia.hosts.appended_lines import ending
from sia.hosts.host_table import Entry

EMPTY = "{}\n"
_SPACE = " \t\r\n"
_MADE = "made"


def load(text: str) -> Any:
    return parse(text).value


def _trail(text: str, keys: list[str]) -> list[Node]:
    """The nodes from the top down along `keys`, as far as they exist. Of a repeated key, the last counts."""
    trail = [parse(text)]
    for key in keys:
        child = next((each for each in reversed(trail[-1].children) if each.key == key), None)
        if child is None:
            break
        trail.append(child)
    return trail


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _place(keys: list[str]) -> str:
    return "/" + "/".join(keys)


def add(text: str, entry: Entry, before: dict[str, str]) -> str:
    keys = entry["keys"]
    trail = _trail(text, keys)
    depth, parent = len(trail) - 1, trail[-1]
    if depth < len(keys) and not isinstance(parent.value, dict):
        raise ValueError(f"{'.'.join(keys[:depth])} is not an object")
    if depth == len(keys) and not isinstance(parent.value, list):
        raise ValueError(f"{'.'.join(keys)} is not a list")
    value, label = entry["value"], ""
    if depth < len(keys):
        value = [value] if entry["item"] else value
        for key in reversed(keys[depth + 1 :]):
            value = {key: value}
        label = json.dumps(keys[depth]) + ": "
        before.update({_place(keys[:end]): _MADE for end in range(depth + 1, len(keys) + entry["item"])})
    inside, newline = text[parent.start + 1 : parent.end - 1], ending(text)
    at, last = parent.start + 1 + len(inside.rstrip(_SPACE)), parent.children[-1] if parent.children else None
    unit = (_indent(text, trail[0].children[0].lead) if trail[0].children else "") or "  "
    outer, rest = _indent(text, parent.start), text[at:]
    if not inside.strip() and depth and "\n" not in text[trail[-2].start : trail[-2].end]:
        # Breaking the line of a one-line parent would change how later entries are laid out in it.
        before.setdefault(_place(keys[:depth]), inside)
        return text[:at] + label + json.dumps(value) + rest
    if "\n" not in inside and inside.strip():
        addition = " " + label + json.dumps(value)
    else:
        indent = _indent(text, last.lead) if last else outer + unit
        addition = ("\n" + label + json.dumps(value, indent=unit)).replace("\n", newline + indent)
    if last is None:
        if not inside.strip():
            before.setdefault(_place(keys[:depth]), inside.replace("\r", ""))
            rest = newline + outer + text[parent.end - 1 :]
        return text[:at] + addition + rest
    if last.comma is not None:
        return text[:at] + addition + "," + rest
    return text[: last.end] + "," + text[last.end : at] + addition + rest


def _cut(text: str, parent: Node, child: Node) -> str:
    start, end = len(text[: child.lead].rstrip(_SPACE)), child.end
    rest = text[end:] if child.comma is None else text[end : child.comma] + text[child.comma + 1 :]
    if "\n" in text[start : child.lead] and rest.partition("\n")[0].strip():
        start = child.lead  # what follows must not be pulled up into a comment
    head = text[:start]
    if child.comma is None and len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    return head + rest


def remove_member(text: str, group: Entry, hook: Any) -> str:
    """Take one hook out of a matcher's group that has others."""
    item = next(each for each in _trail(text, group["keys"])[-1].children if each.value == group["value"])
    hooks = next(each for each in reversed(item.children) if each.key == "hooks")
    return _cut(text, hooks, next(each for each in hooks.children if each.value == hook))


def remove(text: str, entry: Entry, before: dict[str, str]) -> str:
    keys = entry["keys"]
    trail = _trail(text, keys)
    if entry["item"]:
        trail.append(next(each for each in reversed(trail[-1].children) if each.value == entry["value"]))
    text = _cut(text, trail[-2], trail[-1])
    for depth in range(len(trail) - 2, -1, -1):
        *above, node = _trail(text, keys[:depth])
        if text[node.start + 1 : node.end - 1].strip():
            break
        was = before.get(_place(keys[:depth]), _MADE)
        if was != _MADE or not above:
            inside = "" if was.strip(_SPACE) else was.replace("\n", ending(text))
            return text[: node.start + 1] + inside + text[node.end - 1 :]
        text = _cut(text, above[-1], node)
    return text
