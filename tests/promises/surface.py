"""What the user docs show, as names under headings. Run it, with `make promises`, after documenting something new."""

import inspect
import re
import typing
from pathlib import Path

import sia
import sia.memory
import sia.retrieval
from sia.base.validation import adapter
from sia.commands.common import tool_listing
from sia.commands.common.declare import REQUIRED
from sia.commands.common.registry import commands
from sia.commands.schema import published

PROMISED = Path(__file__).with_name("surface.txt")


def _choices(shape):
    if typing.get_origin(shape) is typing.Literal:
        return typing.get_args(shape)
    return [choice for part in typing.get_args(shape) for choice in _choices(part)]


def _keys(schema, definitions, lead="", within=()):
    """Dotted paths. Items of a list and values of a mapping add no step."""
    if reference := schema.get("$ref"):
        if reference not in within:
            yield from _keys(
                definitions[reference.rpartition("/")[2]], definitions, lead, (*within, reference)
            )
        return
    for key, value in schema.get("properties", {}).items():
        yield lead + key
        yield from _keys(value, definitions, f"{lead}{key}.", within)
    inner = [
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("patternProperties", {}).values(),
    ]
    for each in (*inner, *schema.get("anyOf", []), *schema.get("oneOf", [])):
        if isinstance(each, dict):
            yield from _keys(each, definitions, lead, within)


def _commands():
    for name, declared in commands().items():
        given = [*declared.parameters, *declared.options]
        positional = [each for each in given if each.input.positional]
        labels = {
            each.name: f"#{positional.index(each) + 1}" if each in positional else each.flag for each in given
        }
        choices = [f"{labels[each.name]}={choice}" for each in given for choice in _choices(each.shape)]
        yield f"command {name}", {*labels.values(), *choices}
        yield f"required by command {name}", {labels[each.name] for each in given if each.default is REQUIRED}


def _tools():
    for name, tool in tool_listing.served().items():
        schema = tool_listing.entry(tool, True)["inputSchema"]
        yield f"tool {name}", set(schema["properties"])
        yield f"required by tool {name}", set(schema.get("required", []))


def _python():
    for module in (sia, sia.memory, sia.retrieval):
        yield f"python {module.__name__}", set(module.__all__)
        for name in module.__all__:
            for member, function in inspect.getmembers(getattr(module, name), inspect.isfunction):
                if member.startswith("_") and member != "__init__":
                    continue
                given = [
                    each for each in inspect.signature(function).parameters.values() if each.name != "self"
                ]
                places = [
                    f"#{n}={each.name}" for n, each in enumerate(given, 1) if each.kind != each.KEYWORD_ONLY
                ]
                where = f"python {module.__name__}.{name}.{member}"
                yield where, {*(each.name for each in given), *places}
                yield f"required by {where}", {each.name for each in given if each.default is each.empty}


def _json():
    for name, shape in published().items():
        schema = adapter(shape).json_schema()
        yield f"json {name}", set(_keys(schema, schema.get("$defs", {})))


def current():
    return dict([*_commands(), *_tools(), *_python(), *_json()])


def _documented_words():
    """Those set as code. The reference lists every command and flag, so it is left out of this."""
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *root.glob("docs/*.md"), *root.glob("guides/**/*.md")]
    texts = (
        page.read_text(encoding="utf-8") for page in pages if page.stem not in ("commands", "architecture")
    )
    spans = (span for text in texts for span in re.findall(r"(?s)```.*?```|`[^`\n]+`", text))
    return {word for span in spans for word in re.findall(r"\w+", span)}


def shown(surface, words=None):
    """Every command, flag and Python name. Of tools and JSON keys, those that a page names."""
    words = words or _documented_words()
    found = {}
    for heading, names in surface.items():
        kind, _, name = heading.removeprefix("required by ").partition(" ")
        if kind == "json":
            names = {each for each in names if words.issuperset(each.split("."))}
        if kind != "tool" or not words.isdisjoint([name, name.removeprefix("sia_")]):
            found[heading] = names
    return found


def promised():
    lines = (line.partition(":") for line in PROMISED.read_text(encoding="utf-8").splitlines())
    return {heading: set(names.split()) for heading, _, names in lines}


if __name__ == "__main__":
    kept = promised()
    for heading, names in shown(current()).items():
        if heading not in kept or not heading.startswith("required"):
            kept[heading] = kept.get(heading, set()) | names
    lines = (" ".join([f"{heading}:", *sorted(names)]) + "\n" for heading, names in sorted(kept.items()))
    PROMISED.write_text("".join(lines), encoding="utf-8")
