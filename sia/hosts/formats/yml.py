"""YAML, for top-level keys only. A lone value counts as a list of one, as it does for the hosts."""

from typing import Any

import yaml

from sia.hosts.draft import ending
from sia.hosts.formats import blocks
from sia.hosts.shapes import Entry

EMPTY = ""


def load(text: str) -> Any:
    try:
        data = yaml.safe_load(text)
    except yaml.YAMLError as cause:
        raise ValueError(" ".join(str(cause).split())) from cause
    return {} if data is None else data


def _inline(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=10_000).strip()[1:-1]


def _pair(text: str, entry: Entry) -> tuple[Any, Any]:
    top = yaml.compose(text, yaml.SafeLoader)
    pairs = [pair for pair in (top.value if top else []) if [pair[0].value] == entry["keys"]]
    return pairs[-1] if pairs else (None, None)


def _lines(text: str, first: Any, last: Any) -> tuple[int, int]:
    """The span of the whole lines that hold these nodes."""
    return text.rfind("\n", 0, first.start_mark.index) + 1, text.find("\n", last.end_mark.index) + 1 or len(
        text
    )


def add(text: str, entry: Entry, before: dict[str, str]) -> str:
    (name,), value = entry["keys"], _inline(entry["value"])
    key, node = _pair(text, entry)
    if key is None:
        before[name] = "made"
        return blocks.append(text, f"{name}: [{value}]\n" if entry["item"] else f"{name}: {value}\n")
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.ScalarNode):
        before[name] = "lone"
        listed = f"[{text[start:end]}, {value}]" if end > start else f" [{value}]"
        return text[:start] + listed + text[end:]
    if not isinstance(node, yaml.SequenceNode):
        raise ValueError(f"{name} is not a list")
    if not node.value:
        return text[: end - 1] + value + text[end - 1 :]
    last = node.value[-1]
    if node.flow_style:
        return text[: last.end_mark.index] + ", " + value + text[last.end_mark.index :]
    line, after = _lines(text, last, last)
    at = len(text[:after].rstrip("\r\n"))
    return text[:at] + ending(text) + text[line : last.start_mark.index] + value + text[at:]


def remove(text: str, entry: Entry, before: dict[str, str]) -> str:
    name = entry["keys"][0]
    key, node = _pair(text, entry)
    if not entry["item"] or isinstance(node, yaml.ScalarNode):
        return blocks.cut(text, *_lines(text, key, node))
    items, was = node.value, before.get(name)
    index = load(text)[name].index(entry["value"])
    ours = items[index]
    if len(items) == 1 and (was == "made" or not node.flow_style):
        return blocks.cut(text, *_lines(text, key, node if node.flow_style else ours))
    if not node.flow_style:
        start, end = _lines(text, ours, ours)
        return text[:start] + text[end:] if text[end - 1] == "\n" else blocks.cut(text, start, end)
    if was == "lone" and len(items) <= 2:
        kept = "".join(
            text[each.start_mark.index : each.end_mark.index] for each in items if each is not ours
        )
        head = text[: node.start_mark.index]
        return (head if kept else head.removesuffix(" ")) + kept + text[node.end_mark.index :]
    start = items[index - 1].end_mark.index if index else ours.start_mark.index
    end = items[1].start_mark.index if not index and len(items) > 1 else ours.end_mark.index
    return text[:start] + text[end:]
