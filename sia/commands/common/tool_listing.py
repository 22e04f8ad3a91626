"""A command seen as an MCP tool: how it is described to a host, and the check of a call against it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Any, get_args

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.json_types import Finding
from sia.commands.common.declare import REQUIRED, Command, Parameter, Tool
from sia.commands.common.registry import commands

ROOT = "project_root"


def _snake(words: str) -> str:
    return words.removeprefix("--").replace("-", "_").replace(" ", "_")


def _name(declared: Command) -> str:
    return "sia_" + _snake(declared.name)


@dataclass(frozen=True)
class Served:
    declared: Command
    offer: Tool

    @property
    def name(self) -> str:
        return _name(self.declared)

    @cached_property
    def arguments(self) -> dict[str, Parameter]:
        """By the name that a caller uses: the flag in snake_case."""
        named = {_snake(each.flag): each for each in self.offer.fields or self.declared.parameters}
        return {key: each for key, each in named.items() if key not in self.offer.withheld}

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The command's keyword arguments. Some models send null for what they leave out."""
        given = {key: value for key, value in given.items() if value is not None and key != ROOT}
        problems = [self._unknown(key) for key in given if key not in self.arguments]
        for key, parameter in self.arguments.items():
            fix = f"Give `{key}` a value: {parameter.input.help}"
            if key not in given:
                if parameter.default is REQUIRED:
                    problems.append(error("bad-input", f"`{key}` is missing.", fix))
            elif found := validation.problems(parameter.shape, given[key]):
                place = ".".join(map(str, [key, *found[0]["loc"]]))
                problems.append(error("bad-input", f"`{place}` is not valid: {found[0]['msg']}.", fix))
        if problems:
            raise Refusal(problems)
        if self.offer.fields:
            document = next(each for each in self.declared.parameters if each.flag == "--spec-json")
            return {document.name: json.dumps(given)}
        return {self.arguments[key].name: value for key, value in given.items()}

    def _unknown(self, key: str) -> Finding:
        fix = f"It takes: {', '.join([ROOT, *self.arguments])}."
        if key in self.offer.withheld:
            fix = f"Only the command takes it: `sia {self.declared.name} --{key.replace('_', '-')}`."
        return error("bad-input", f"{self.name} has no argument `{key[:80]}`.", fix)


def served() -> dict[str, Served]:
    """Every tool can be called, listed or not."""
    return {_name(each): Served(each, each.tool) for _, each in sorted(commands().items()) if each.tool}


def listed(everything: bool) -> list[Served]:
    found = sorted(served().values(), key=lambda each: not each.offer.is_listed)
    return [each for each in found if everything or each.offer.is_listed]


def why_absent(name: str) -> str:
    command = next((each.name for each in commands().values() if _name(each) == name), None)
    if command is None:
        return f"Unknown tool: {name[:80]}. tools/list names the tools."
    return f"{name} is never a tool. Ask the user to run `sia {command}` in their own terminal."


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
    schema = validation.adapter(tool.declared.result).json_schema()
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
    text = tool.offer.description or tool.declared.help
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
    result = tool.declared.result
    if full and str not in (get_args(result) if isinstance(result, UnionType) else [result]):
        described["outputSchema"] = _output(tool)
    return described
