"""TOML. A table goes at the end as text, since tomlkit moves blank lines about; it handles the rest."""

import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from sia.hosts import appended_lines
from sia.hosts.appended_lines import ending
from sia.hosts.host_table import Entry

EMPTY = ""


def load(text: str) -> Any:
    return tomllib.loads(text)


def _block(entry: Entry) -> str:
    value: Any = [entry["value"]] if entry["item"] else entry["value"]
    for key in reversed(entry["keys"]):
        value = {key: value}
    return tomlkit.dumps(value)


def add(text: str, entry: Entry, before: dict[str, str]) -> str:
    if (block := _block(entry)).startswith("["):
        with suppress(ValueError):
            load(added := appended_lines.append(text, block))
            return added
    document = tomlkit.parse(text)
    table: Any = document
    for key in entry["keys"][:-1]:
        table = table.setdefault(key, {})
    if entry["item"]:
        table.setdefault(entry["keys"][-1], []).append(entry["value"])
    else:
        table[entry["keys"][-1]] = entry["value"]
    return document.as_string()


def remove(text: str, entry: Entry, before: dict[str, str]) -> str:
    block = _block(entry).replace("\n", ending(text))
    if block.startswith("[") and (start := ("\n" + text).rfind("\n" + block)) >= 0:
        return appended_lines.cut(text, start, start + len(block))
    document = tomlkit.parse(text)
    table: Any = document
    for key in entry["keys"][:-1]:
        table = table[key]
    if entry["item"]:
        table[entry["keys"][-1]].remove(entry["value"])
    else:
        del table[entry["keys"][-1]]
    return document.as_string()
