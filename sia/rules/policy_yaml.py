"""Reading the entries of `.sia/policy.yml`, and naming the line of any slip in its form."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

import yaml

from sia.rules.policy import KEYS, Entry, broken
from sia.store import json_files


def _compose(source: str) -> yaml.Node | None:
    """Nodes, not values: they keep their lines, and an alias is never expanded."""
    if line := json_files.conflict_line(source):
        raise broken(
            "it holds git conflict markers", "Keep the entries of both sides and remove the markers.", line
        )
    if deep := re.search(r"(?:[\[{]\s*+){50}", source):  # the parser would take seconds to give up
        raise broken(
            "it nests too deeply", "Give each key a plain list.", source.count("\n", 0, deep.start()) + 1
        )
    try:
        node: yaml.Node | None = yaml.compose(source, yaml.SafeLoader)
    except yaml.YAMLError as cause:
        mark, problem = (
            getattr(cause, "problem_mark", None),
            getattr(cause, "problem", None) or "a stray character",
        )
        line = mark.line + 1 if mark else source.count("\n", 0, getattr(cause, "position", 0)) + 1
        fix = 'Correct that line. Indent with spaces, and quote an entry that starts with * or {, as in - "*.lock".'
        raise broken(f"it is not valid YAML ({problem})", fix, line) from None
    except RecursionError:
        raise broken("it nests too deeply", "Give each key a plain list.", 1) from None
    return node


def _is_null(node: yaml.Node | None) -> bool:
    return node is None or node.tag.endswith(":null")


def _entry(key: str, item: yaml.Node) -> Entry:
    line = item.start_mark.line + 1
    if (
        not isinstance(item, yaml.ScalarNode)
        or _is_null(item)
        or not item.value.strip()
        or "\0" in item.value
    ):
        raise broken(
            f"each entry of {key} must be one piece of text", "Fill it in, and put it in quotes.", line
        )
    if item.style is None and item.end_mark.line > item.start_mark.line:
        fix = "Start each entry with `- `, indented like the others."
        raise broken(f"this line runs on from the entry {item.value.split()[0]!r}", fix, line + 1)
    return Entry(key, item.value.strip(), line, is_quoted=item.style in ("'", '"'))


def _by_scope(key: str, node: yaml.Node) -> Iterator[Entry]:
    if not isinstance(node, yaml.MappingNode):
        fix = "Write a line for each scope, as in `src/domain/: [src/web/, requests]`."
        raise broken(f"{key} must map each scope to a list", fix, node.start_mark.line + 1)
    for name, listed in node.value:
        scope = _entry(key, name).value
        for item in listed.value if isinstance(listed, yaml.SequenceNode) else [listed]:
            yield _entry(key, item)._replace(scope=scope)


def _section(key: str, node: yaml.Node) -> Iterator[Entry]:
    if _is_null(node):
        return
    if key == "forbid_imports":
        yield from _by_scope(key, node)
    elif isinstance(node, yaml.SequenceNode):
        yield from (_entry(key, item) for item in node.value)
    else:
        raise broken(
            f"{key} must be a list", "Put each entry on its own line, after `- `.", node.start_mark.line + 1
        )


def entries(source: str) -> list[Entry]:
    top = _compose(source)
    if _is_null(top):
        return []
    known = ", ".join(KEYS)
    if not isinstance(top, yaml.MappingNode):
        raise broken("it must be a mapping of keys to lists", f"Use these keys: {known}.", 1)
    found: dict[str, list[Entry]] = {}
    for name, node in top.value:
        key, line = name.value if isinstance(name.value, str) else "?", name.start_mark.line + 1
        if key in found:
            raise broken(f"{key} appears twice", "Join the two lists.", line)
        if key not in KEYS:
            near = get_close_matches(key.lower(), KEYS, 1, 0.5)
            raise broken(
                f"{key!r} is not a key",
                f"Did you mean {near[0]}?" if near else f"Use these keys: {known}.",
                line,
            )
        found[key] = list(_section(key, node))
    return [entry for section in found.values() for entry in section]
