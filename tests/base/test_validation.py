"""The quick look may pass only what pydantic passes, since it guards the log."""

import copy
import json
import random
from pathlib import Path
from typing import Annotated, NotRequired

import pytest
from pydantic import ValidationError, with_config
from typing_extensions import TypedDict

from sia.base import validation
from sia.base.bounds import Field
from sia.commands.common.registry import commands
from sia.store.config_types import Config
from sia.store.records import Name, Time, Transaction

ODD = [
    *(None, True, False, 0, 1, 2, -1, 499, 86_401, 10**15 + 1, 2**64, 10**400, 0.0, 1.0, 0.5, 1e10),
    *(float("nan"), float("inf"), "", " ", "a", "a\n", "\n", "-a", "\x1c", "é", "\udcff", "a" * 81, "low", b"a"),
    *("note-0123456789\n", "note.added", [], ["a"], [1], ("a",), {}, {"a": "b"}, {1: "a"}, {"type": "no.such"}),
]  # fmt: skip
CONFIG = {
    "schema_version": 1,
    "mode": "solo",
    "checks": {"unit": "pytest", "web": {"command": "npm test", "timeout_seconds": 5, "paths": ["web/"]}},
    "stage_owners": {"spec": "sia"},
    "language": "Deutsch",
    "rule_bytes": 600,
    "advice": {"tier": "cheap", "temperature": 0.5},
}


def pydantic_accepts(shape, value):
    try:
        validation.adapter(shape).validate_python(value, strict=True)
    except ValidationError:
        return False
    return True


def transactions_in(value):
    if isinstance(value, str) and value.startswith("{") and '"records"' in value:
        yield json.loads(value)
    elif isinstance(value, dict) and {"records", "clock"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from transactions_in(inner)


def places_in(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def damaged(chance, value):
    value = copy.deepcopy(value)
    holder, key = chance.choice(list(places_in(value)))
    way = chance.random()
    if way < 0.15:
        del holder[key]
    elif way < 0.35 and isinstance(holder[key], str):
        holder[key] += chance.choice(["\n", " ", "/", "x", "٣"])
    else:
        holder[key] = chance.choice(ODD)
    return value


@pytest.mark.slow
def test_no_damage_to_a_transaction_or_config_gets_past_the_quick_look():
    stores = sorted((Path(__file__).parent.parent / "promises").glob("store-*.json"))
    logged = [each for path in stores for each in transactions_in(json.loads(path.read_bytes()))]
    sound = [*((Transaction, each) for each in logged), *[(Config, CONFIG)] * 10]
    assert len(logged) > 30
    assert sum(validation.is_plainly_valid(*each) for each in sound) > 0.9 * len(sound)
    chance = random.Random(18)
    for shape, value in sound:
        for broken in (damaged(chance, value) for _ in range(50)):
            assert not validation.is_plainly_valid(shape, broken) or pydantic_accepts(shape, broken), broken


@pytest.mark.slow
def test_no_argument_of_any_command_gets_past_the_quick_look():
    shapes = {each.shape for command in commands().values() for each in command.parameters}
    for shape in shapes:
        for value in (*ODD, *([each] for each in ODD)):
            assert not validation.is_plainly_valid(shape, value) or pydantic_accepts(shape, value), shape


@with_config(extra="forbid")
class Closed(TypedDict):
    name: NotRequired[str]


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        (Name, "task\n"),
        (Time, "2020-01-01T00:00:00+00:00\n"),
        (Closed, {"other": 1}),
        (Annotated[int, Field(multiple_of=2)], 3),
        (Annotated[str, Field(pattern=r"^\p{Lu}")], "a"),
    ],
)
def test_what_python_alone_would_misjudge_is_left_to_pydantic(shape, value):
    assert not validation.is_plainly_valid(shape, value)
    assert validation.problems(shape, value)
