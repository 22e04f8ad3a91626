import random
import subprocess
import sys
from typing import Literal, get_args, get_origin

import pytest

from sia.cli import app, calls, plain_calls
from sia.commands.common.declare import REQUIRED
from sia.commands.common.registry import commands

ODD = [
    "",
    " ",
    "-",
    "--",
    "-x",
    "-1",
    "007",
    "1.5",
    "1e3",
    "٣",
    "a=b",
    "é",
    "\udcff",
    "--json",
    "--nope",
    "link",
]


def a_value(chance, shape):
    if chance.random() < 0.12:
        return chance.choice(ODD)
    shape = calls.unconstrained(shape)
    for kind in (shape, *get_args(shape)):
        if get_origin(kind) is Literal:
            return chance.choice(get_args(kind))
    return chance.choice(["3", "0", "12"] if {int, float} & {shape, *get_args(shape)} else ["a", "b c", "5"])


def a_call(chance, declared):
    parts = []
    for each in calls.parameters_of(declared):
        times = chance.choices((0, 1, 2), (1, 30, 1) if each.default is REQUIRED else (30, 12, 1))[0]
        for value in (a_value(chance, each.shape) for _ in range(times)):
            if each.input.positional:
                parts.append([value])
            elif chance.random() < 0.15:
                parts.append([f"{each.flag}={value}"])
            else:
                parts.append([each.flag] if each.shape is bool else [each.flag, value])
    parts += [[chance.choice(ODD)]] * (chance.random() < 0.1)
    chance.shuffle(parts)
    before = chance.choice([[], [], ["--json"], ["--root", "docs"], ["--json", "--root", "a"], ["--root"]])
    return [*before, *declared.name.split(), *(word for part in parts for word in part)]


@pytest.mark.slow
def test_what_is_read_without_typer_is_what_typer_reads(monkeypatch):
    heard = []
    monkeypatch.setattr(calls, "run", lambda declared, arguments: heard.append((declared.name, arguments)))
    chance = random.Random(18)
    for declared in list(commands().values()):
        made = [a_call(chance, declared) for _ in range(40)]
        read = [(words, call) for words in made if (call := plain_calls.parse(words))]
        assert read, f"every call of {declared.name} needs typer"
        for words, (command, arguments) in read:
            heard.clear()
            assert app.main(words) == 0
            [(name, expected)] = heard
            assert (command.name, arguments) == (name, expected), words
            assert {key: type(arguments[key]) for key in expected} == {
                key: type(value) for key, value in expected.items()
            }, words


@pytest.mark.parametrize(
    "call",
    ["", "--version", "record", "trace --help", "trace -h", "trace --json link", "note", "note nope", "mcp"],
)
def test_help_and_bad_usage_are_left_to_typer(call):
    assert plain_calls.parse(call.split()) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "record --outcome pass --signal review --context Accepted --severity low",
        "capture --signal review --context Refused --severity low --error-class scope-creep",
        "note add --kind decision --title Cents",
        "rule learn --text Brief --user-quote Shorter",
        "trace",
        "check",
        "advance",
    ],
)
def test_everyday_commands_import_no_large_library(built, call):
    built.sia("run")
    built.sia("advance")
    built.sia("change", "back", "--to", "execution")
    script = (
        "import sys; before = set(sys.modules); from sia.cli.entry import main;"
        f"assert main({call.split()!r}) == 0; print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=built.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = done.stderr.splitlines()[-1].split()
    assert call != "trace" or {"sia.proof.selection", "sia.workflow.diff_check"}.isdisjoint(loaded)
    packages = {name.partition(".")[0] for name in loaded}
    others = {name for name in packages - sys.stdlib_module_names if not name.startswith("tree_sitter")}
    assert others <= {"sia", "typing_extensions", "defusedxml"}
