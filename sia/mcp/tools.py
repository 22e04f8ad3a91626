"""An operation seen as a tool: its name, its arguments, and the check of a call against them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.shapes import Finding
from sia.mcp import table
from sia.ops.declare import REQUIRED, Operation, Parameter
from sia.ops.registry import operations

ROOT = "project_root"


def _snake(words: str) -> str:
    return words.removeprefix("--").replace("-", "_").replace(" ", "_")


def _is_barred(name: str) -> bool:
    return not table.NEVER.isdisjoint([name, *name.split()])


@dataclass(frozen=True)
class Tool:
    operation: Operation

    @property
    def name(self) -> str:
        return "sia_" + _snake(self.operation.name)

    @cached_property
    def arguments(self) -> dict[str, Parameter]:
        """By the name that a caller uses: the flag in snake_case."""
        name = self.operation.name
        named = {
            _snake(each.flag): each for each in table.DOCUMENT_FIELDS.get(name, self.operation.parameters)
        }
        return {key: each for key, each in named.items() if key not in table.WITHHELD.get(name, ())}

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The operation's keyword arguments. Some models send null for what they leave out."""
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
        if self.operation.name in table.DOCUMENT_FIELDS:
            document = next(each for each in self.operation.parameters if each.flag == table.DOCUMENT_FLAG)
            return {document.name: json.dumps(given)}
        return {self.arguments[key].name: value for key, value in given.items()}

    def _unknown(self, key: str) -> Finding:
        fix = f"It takes: {', '.join([ROOT, *self.arguments])}."
        if key in table.WITHHELD.get(self.operation.name, ()):
            fix = f"Only the command takes it: `sia {self.operation.name} --{key.replace('_', '-')}`."
        return error("bad-input", f"{self.name} has no argument `{key[:80]}`.", fix)


def listed(everything: bool) -> list[Tool]:
    declared = operations()
    names = dict.fromkeys([*table.DEFAULT, *(sorted(declared) if everything else ())])
    return [Tool(declared[name]) for name in names if name in declared and not _is_barred(name)]


def served(everything: bool) -> dict[str, Tool]:
    """What can be called: the listed tools, and sia-package's."""
    wanted = {*table.DEFAULT, *table.COMPATIBLE}
    return {tool.name: tool for tool in listed(True) if everything or tool.operation.name in wanted}


def why_absent(name: str) -> str:
    command = next((each.name for each in operations().values() if Tool(each).name == name), None)
    if command is None:
        return f"Unknown tool: {name[:80]}. tools/list names the tools."
    if _is_barred(command):
        return f"{name} is never a tool. Ask the user to run `sia {command}` in their own terminal."
    return f"{name} is served only by `sia mcp --tools all`. Run `sia {command}` in the shell instead."
