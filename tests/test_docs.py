"""The docs are held true by tests."""

import json
import re
import runpy
import shutil
import typing

import jsonschema
import pytest
from support import REPOSITORY

from sia.base.findings import catalogue
from sia.commands.common.registry import commands, menu
from sia.commands.report import KindName
from sia.project.audit_trail import WORDING
from sia.store.records import Record

PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("guides/**/*.*")]


def test_generated_pages_are_current():
    generated = runpy.run_path(str(REPOSITORY / "docs/generate.py"))["pages"]()
    stale = [
        name for name, content in generated.items() if (REPOSITORY / "docs" / name).read_text() != content
    ]
    assert not stale, "run `make docs`"


def test_every_operation_has_help_and_a_place_in_the_menu():
    assert all(
        each.help and all(parameter.input.help for parameter in each.parameters)
        for each in commands().values()
    )
    assert {name.split()[0] for name in commands()} == {name for names in menu().values() for name in names}


def test_every_finding_can_be_explained():
    source = "".join(path.read_text() for path in REPOSITORY.glob("sia/**/*.py"))
    raised = set(re.findall(r'\b(?:error|warning|report|\w+\.of)\(\s*"([a-z-]+)",', source))
    assert raised - catalogue().keys() - set(typing.get_args(KindName)) == set()
    assert [code for code in catalogue() if f'"{code}"' not in source] == []


def test_every_record_has_words_in_the_log():
    shapes = typing.get_args(typing.get_args(Record)[0])
    assert {
        name for shape in shapes for name in typing.get_args(shape.__annotations__["type"])
    } == WORDING.keys()


def test_pages_name_only_real_commands_and_pages():
    known = {word for name in commands() for word in (name, name.split()[0])}
    known |= {"hook", "mcp"}
    for page in PAGES:
        content = page.read_text()
        assert set(re.findall(r"`sia ([a-z][a-z-]*)", content)) <= known, page
        links = re.findall(r"\]\((?!https?:)([^)#]+)", content)
        assert all((page.parent / link).exists() for link in links), page


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_results_match_their_published_schemas(built):
    def schema(name):
        return jsonschema.Draft202012Validator(built.sia("schema", name))

    for command in (
        "run",
        "trace",
        "check",
        "status",
        "advance",
        "log",
        "doctor",
        "convergence",
        "change list",
    ):
        schema(command.replace(" ", "-")).validate(built.sia(*command.split()))
    schema("config").validate(json.loads(built.read(".sia/config.json")))
    for file in built.log_files():
        schema("transaction").validate(json.loads(file.read_text()))


@pytest.mark.slow
def test_the_example_store_opens_and_tells_the_demos_story(folder):
    shutil.copytree(REPOSITORY / ".sia-example", folder / ".sia")
    example = [each["type"] for each in folder.sia("log")["entries"]]
    assert folder.sia("status")["change_state"] == "finished"
    assert set(folder.proof().values()) == {"proven"}
    steps = folder.sia("demo", "--folder", "demo")["steps"]
    assert [step["exit_code"] for step in steps].count(2) == 3
    assert [each["type"] for each in folder.sia("log", cwd="demo")["entries"]] == example
