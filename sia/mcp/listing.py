"""How a tool is described to a host. The default list is read in every conversation, so it is kept terse."""

import re
from types import UnionType
from typing import Any, get_args

from sia.base import validation
from sia.commands.declare import REQUIRED, Parameter
from sia.mcp.tools import ROOT, Served

Schema = dict[str, Any]

# Structured content must be an object, so any other result goes under this key.
WRAPPER = "result"

_FOR_THE_SHELL = re.compile(r" (Repeat it for several|It exits [^.]*)\.")
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")


def _reworded(text: str, tool: Served) -> str:
    def as_argument(flag: re.Match[str]) -> str:
        key = flag[1].replace("-", "_")
        return f"`{key}`" if key in tool.arguments else flag[0]

    return _FLAG.sub(as_argument, _FOR_THE_SHELL.sub("", " ".join(text.split())))


def _plain(schema: Schema, definitions: Schema) -> Schema:
    """Without references, titles or a null branch, which cost tokens and which some model APIs reject."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    branches = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(branches) == 1:
        return _plain(branches[0], definitions)
    plain = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    if branches:
        plain["anyOf"] = [_plain(each, definitions) for each in branches]
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {key: _plain(each, definitions) for key, each in plain["properties"].items()}
    return plain


def _argument(parameter: Parameter, tool: Served) -> Schema:
    schema = validation.adapter(parameter.shape).json_schema()
    return {**_plain(schema, schema.get("$defs", {})), "description": _reworded(parameter.input.help, tool)}


def _input(tool: Served, full: bool) -> Schema:
    rare = () if full else tool.offer.rare
    shown = {key: _argument(each, tool) for key, each in tool.arguments.items() if key not in rare}
    schema: Schema = {
        "type": "object",
        "properties": {ROOT: {"type": "string", "description": "Absolute path."}, **shown},
    }
    if required := [key for key, each in tool.arguments.items() if each.default is REQUIRED]:
        schema["required"] = required
    return schema


def _output(tool: Served) -> Schema:
    schema = validation.adapter(tool.operation.result).json_schema()
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    branches = [
        definitions["$defs"][each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in schema.get("anyOf", [schema])
    ]
    if any(each.get("type") != "object" for each in branches):
        schema = {"properties": {WRAPPER: schema}, "required": [WRAPPER]}
    return {**schema, "type": "object", **definitions}


def entry(tool: Served, full: bool) -> Schema:
    """One item of tools/list. Only a `full` one has the whole help and the schema of the result."""
    text = tool.offer.description or tool.operation.help
    # The rest of the help may speak of a withheld flag.
    whole = full and not tool.offer.withheld
    described: Schema = {
        "name": tool.name,
        "description": _reworded(text if whole else text.partition("\n\n")[0], tool),
        "inputSchema": _input(tool, full),
    }
    if tool.offer.only_reads:
        described["annotations"] = {"readOnlyHint": True}
    # Text has no structured form, so a tool that may answer in text can promise none.
    result = tool.operation.result
    if full and str not in (get_args(result) if isinstance(result, UnionType) else [result]):
        described["outputSchema"] = _output(tool)
    return described
