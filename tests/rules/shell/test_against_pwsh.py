"""Our reading of PowerShell, held against PowerShell's own parser. It parses the texts and runs none."""

import json
import os
import random
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from sia.base.shell_scanner import Budget, Unreadable
from sia.rules.windows_shells import binding
from sia.rules.windows_shells.parser import parse

HERE = Path(__file__).parent
# The two that are left out are functions that only Windows has.
CMDLETS = sorted(binding.PARAMETERS.keys() - {"mkdir", "format-volume"})
WORDS = [
    *("a", r".\src\*", r"C:\x", r"..\b", "~/c", "a#b", "a>b", "--force", "--a=b", "-", "12", "1.5"),
    *("HEAD~1..HEAD", "a`;b", "a'b c'd", "@a", "a@b", "[x]", "%x%", "a` b", "''", "a,b", "'a' , b"),
    *("'it''s'", '"a""b"', '"a`tb`"c"', "\u2018a b\u2019", "\u201ca b\u201d", '"a"b', "$(gl)\\x"),
    *("$x", "$env:TEMP\\x", "${a b}", "$x.y", "$x[0]", "$x.y(1, 2)", '"$x\\y"', '"$(gl)"', "(gl).Path"),
    *("@(1; gl)", "{ gl }", "@{ a = gl; b = 2 }", "@'\na 'b\n'@", '@"\n"a" $(gl)\n"@', "<# c #> d", "`\n e"),
]
EXTRAS = [
    "-x",
    "-x:1",
    "-x: a,b",
    "\u2013y",
    "-D.a",
    "-- -z",
    "> o",
    ">>o",
    "2>&1",
    "2> 'o p'",
    "*>$null",
    "3>>o",
]
FRAMES = [
    *(
        "A; B",
        "A | B",
        "A |\n B",
        "A\n| B",
        "A && B",
        "A || B",
        "A # c\nB",
        "$v = A\nB",
        "& { A }; B",
        "(A) | B",
    ),
    *("if (A) { B }", "if ($a) { 1 }\nelseif (A) { 2 }\nelse { B }", "foreach ($i in A) { B }", "A &\nB"),
    *("try { A } catch [Exception] { B }", "do { A } until (B)", "switch (A) { 1 { B } }", "return A | B"),
    *("function f([int]$a = (A)) { B }", "for ($i = 0; (A); $i++) { B }", "[void](A); $a[1] += B"),
]


def ask_pwsh(texts, folder, cmdlets=CMDLETS):
    asked, told = folder / "asked.json", folder / "told.json"
    asked.write_text(json.dumps({"texts": texts, "cmdlets": cmdlets}))
    private = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(folder))
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    command = ["pwsh", "-NoProfile", "-NonInteractive", "-File", HERE / "parse_only.ps1", asked, told]
    subprocess.run(command, env=os.environ | private | quiet, check=True, timeout=300)
    return json.loads(told.read_text(encoding="utf-8"))


def described(node):
    if node.kind == "parameter":
        return {"parameter": node.name} | ({"value": described(node.children[0])} if node.children else {})
    if node.kind == "array":
        return {"items": list(map(described, node.children))}
    return node.name if node.kind == "text" else "<computed>"


def commands_in(text):
    nodes = [parse(text, Budget())]
    for node in nodes:
        nodes += node.children
    return [node for node in nodes if node.kind == "command"]


def key_of(words, redirects):
    return json.dumps([words, sorted(redirects, key=str)], sort_keys=True)


def shape(command):
    words, redirects = [], []
    for each in command.children:
        if each.kind != "redirect":
            words += ["--%", each.name] if each.kind == "verbatim" else [described(each)]
        elif each.children:
            stream = int(each.name.rstrip(">").replace("*", "0") or 1)
            redirects.append([stream, ">>" in each.name, described(each.children[0])])
    return key_of(words, redirects)


def is_bound_alike(command, wanted):
    name, *words = (each for each in command.children if each.kind != "redirect")
    # Neither can be bound without running it: a splat has no value yet, and two kinds of path are an error.
    if any(word.kind == "splat" for word in words) or {"path", "literalpath"} <= wanted.keys():
        return True
    named = binding.bind(binding.PARAMETERS[name.name.lower()], words).named
    # pwsh leaves out a switch that is turned off, and makes a list of what a last parameter gathers.
    named = {name: nodes for name, nodes in named.items() if name in wanted or nodes[0].name != "false"}
    given = {name: list(map(described, nodes)) or ["<computed>"] for name, nodes in named.items()}
    return given.keys() == wanted.keys() and all(
        wanted[name] in (values[0], {"items": values}) for name, values in given.items()
    )


def disagreement(text, theirs):
    try:
        ours = {shape(each): each for each in commands_in(text)}
    except Unreadable as reason:
        return str(reason)
    told = {key_of(each["words"], each["redirects"]): each["bound"] for each in theirs["commands"]}
    if ours.keys() != told.keys():
        return sorted(ours.keys() - told.keys()), sorted(told.keys() - ours.keys())
    return [(key, bound) for key, bound in told.items() if bound and not is_bound_alike(ours[key], bound)]


def generated(chance):
    def command():
        name = chance.choice(["git", "x.exe", ".\\a.ps1", "& 'a b'", ". $p", "7z", "%", "Get-Thing"])
        return " ".join([name, *chance.choices(WORDS + EXTRAS, k=chance.randrange(5))])

    before, _, after = chance.choice(FRAMES).partition("A")
    return before + command() + after.replace("B", command())


def use_of(cmdlet, chance):
    entries = binding.PARAMETERS[cmdlet].split()
    words = [f"at{number}" for number in range(chance.randint(0, sum(each[-1] == "#" for each in entries)))]
    for entry in chance.sample([*entries, "erroraction|ea=", "verbose"], 2):
        name = chance.choice(entry.rstrip("=#").split("|"))
        name = chance.choice([name, name.upper(), name[: chance.randint(1, len(name))]])
        value = chance.choice([" v", ":v", " v,w"]) if entry[-1] in "=#" else ""
        words.insert(chance.randint(0, len(words)), f"-{name}{value}")
    return " ".join([cmdlet, *words])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed")
def test_we_find_the_commands_arguments_and_parameters_that_pwsh_finds(tmp_path):
    chance = random.Random(7)
    table = tomllib.loads((HERE / "windows_commands.toml").read_text(encoding="utf-8"))
    texts = [line for lines in table["powershell"].values() for line in lines.splitlines()]
    texts += [generated(chance) for _ in range(700)]
    texts += [use_of(cmdlet, chance) for cmdlet in CMDLETS for _ in range(15)]
    told = ask_pwsh(texts, tmp_path)

    valid = {text: each for text, each in zip(texts, told["texts"], strict=True) if each["is_valid"]}
    assert len(valid) > 0.8 * len(set(texts))
    assert sum(each["bound"] is not None for text in valid.values() for each in text["commands"]) > 250
    found = {text: disagreement(text, each) for text, each in valid.items()}
    assert not any(found.values()), "\n".join(f"{text!r}: {each}" for text, each in found.items() if each)

    known = {*binding.PARAMETERS, *binding.ALIASES.values()}
    aliases = {alias: name for alias, name in told["aliases"].items() if name in known}
    assert {alias: binding.cmdlet_named(alias) for alias in aliases} == aliases
