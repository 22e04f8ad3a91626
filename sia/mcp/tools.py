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
from sia.commands.declare import REQUIRED, Command, Parameter, Tool
from sia.commands.registry import commands

ROOT = "project_root"


def _snake(words: str) -> str:
    return words.removeprefix("--").replace("-", "_").replace(" ", "_")


def _name(operation: Command) -> str:
    return "sia_" + _snake(operation.name)


@dataclass(frozen=True)
class Served:
    operation: Command
    offer: Tool

    @property
    def name(self) -> str:
        return _name(self.operation)

    @cached_property
    def arguments(self) -> dict[str, Parameter]:
        """By the name that a caller uses: the flag in snake_case."""
        named = {_snake(each.flag): each for each in self.offer.fields or self.operation.parameters}
        return {key: each for key, each in named.items() if key not in self.offer.withheld}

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
        if self.offer.fields:
            document = next(each for each in self.operation.parameters if each.flag == "--spec-json")
            return {document.name: json.dumps(given)}
        return {self.arguments[key].name: value for key, value in given.items()}

    def _unknown(self, key: str) -> Finding:
        fix = f"It takes: {', '.join([ROOT, *self.arguments])}."
        if key in self.offer.withheld:
            fix = f"Only the command takes it: `sia {self.operation.name} --{key.replace('_', '-')}`."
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
