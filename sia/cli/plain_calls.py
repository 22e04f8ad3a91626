"""Reading a plain, well-formed call of any command from its declaration, without importing typer.

Help, errors and every unusual form are left to typer, so that it alone words them.
"""

import re
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from sia.base.validation import is_plainly_valid
from sia.cli import calls
from sia.commands.common import registry
from sia.commands.common.declare import REQUIRED, Command, Parameter


class _Unusual(Exception):
    pass


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _kind(parameter: Parameter) -> Any:
    shape = calls.unconstrained(parameter.shape)
    return get_args(shape)[0] if NoneType in get_args(shape) else shape


def _value(kind: Any, words: list[str]) -> object:
    if kind == list[str]:
        return words
    if len(words) > 1:
        raise _Unusual
    word = words[0]
    if kind is bool:
        return True
    if kind is str or (get_origin(kind) is Literal and word in get_args(kind)):
        return word
    if kind in (int, float) and re.fullmatch("0|[1-9][0-9]{0,11}", word):
        return kind(word)
    raise _Unusual


def _default(parameter: Parameter) -> object:
    is_real = _kind(parameter) is float and parameter.default is not None
    return float(parameter.default) if is_real else parameter.default


def _sorted_out(parameters: list[Parameter], words: list[str]) -> dict[str, list[str]]:
    """The words given for each parameter."""
    flags = {each.flag: each for each in parameters if not each.input.positional}
    places = [each for each in parameters if each.input.positional]
    given: dict[str, list[str]] = {}
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if places and not _is_option(word):
            parameter, value = places[0], word
            if _kind(parameter) != list[str]:
                del places[0]
            elif len(places) > 1:
                raise _Unusual
        elif flag in flags:
            parameter = flags[flag]
            is_switch = _kind(parameter) is bool
            if not (is_switch or equals):
                value = next(rest, "--")
            if _is_option(value) or (equals if is_switch else not value):
                raise _Unusual
        else:
            raise _Unusual
        given.setdefault(parameter.name, []).append(value)
    return given


def _arguments(parameters: list[Parameter], words: list[str]) -> dict[str, Any]:
    given = _sorted_out(parameters, words)
    if any(each.default is REQUIRED and each.name not in given for each in parameters):
        raise _Unusual
    return {
        each.name: _value(_kind(each), given[each.name]) if each.name in given else _default(each)
        for each in parameters
    }


def parse(words: list[str]) -> tuple[Command, dict[str, Any]] | None:
    """The command and its arguments as typer would give them, or None."""
    at = 0
    while words[at : at + 1] in (["--json"], ["--root"]):
        at += 1 if words[at] == "--json" else 2
    declared = registry.named(words[at : at + 2]) if is_plainly_valid(list[str], words) else None
    if declared is None:
        return None
    parameters = calls.parameters_of(declared)
    if registry.has_subcommands(declared.name) and any(each.input.positional for each in parameters):
        return None
    try:
        return declared, _arguments(parameters, words[:at] + words[at + len(declared.name.split()) :])
    except _Unusual:
        return None


def attempt(words: list[str]) -> int | None:
    """The exit code, or None for any form that typer should handle."""
    call = parse(words)
    return None if call is None else calls.run(*call)
