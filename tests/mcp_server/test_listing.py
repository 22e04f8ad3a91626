import json

import jsonschema
import pytest

from sia.commands.common import tool_listing
from sia.commands.common.declare import Command, Tool
from sia.commands.common.registry import commands

# The ceiling is 12,000 bytes. The rest is kept for notes and orchestration.
BUDGET = 12_000


def names(found):
    return {tool.name for tool in found}


def declare(monkeypatch, name):
    monkeypatch.setitem(commands(), name, Command(name, commands()["status"].function, 2, None, Tool(), ()))


def test_the_default_list_is_small(host):
    assert len(json.dumps(host.ask("tools/list"), separators=(",", ":"))) < BUDGET


def test_a_new_operation_is_a_tool_only_for_those_who_ask_for_all(monkeypatch):
    declare(monkeypatch, "brand new")
    assert "sia_brand_new" in names(tool_listing.listed(True))
    assert "sia_brand_new" not in names(tool_listing.listed(False))


@pytest.mark.parametrize(
    "name", ["allow", "approve", "rule override", "demo", "orchestrate run", "memory purge", "exec"]
)
def test_what_is_for_a_person_is_never_a_tool(name):
    assert commands()[name].tool is None
    assert name not in [tool.declared.name for tool in tool_listing.served().values()]


def test_a_tool_names_only_real_flags():
    for tool in tool_listing.served().values():
        flags = {each.flag[2:].replace("-", "_") for each in tool.declared.parameters}
        assert {*tool.offer.withheld, *tool.offer.rare} <= flags


def test_every_schema_is_valid_and_arguments_need_no_references():
    for tool in tool_listing.listed(True):
        entry = tool_listing.entry(tool, True)
        for key in {"inputSchema", "outputSchema"} & set(entry):
            jsonschema.Draft202012Validator.check_schema(entry[key])
        assert "$ref" not in json.dumps(entry["inputSchema"])
        assert entry["description"]
