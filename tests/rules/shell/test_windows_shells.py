"""Verdicts on commands for PowerShell and cmd.exe. No command here is ever run."""

import glob
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sia.rules.shell import patterns
from sia.rules.shell.script import read

TABLE = tomllib.loads(Path(__file__).with_name("windows_commands.toml").read_text(encoding="utf-8"))
SHELLS = ("powershell", "cmd", "posix")
PATTERNS = {key for shell in SHELLS for key in TABLE[shell]} - {"ordinary", "write infra", "read .env"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("windows").resolve() / "project"
    for name in [*TABLE["files"], ".git/HEAD"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x\n")
    return root


def places(effects):
    def matches(each):
        return glob.glob(each.path, recursive=True, include_hidden=getattr(each, "matches_dotfiles", False))

    found = (matches(each) if each.is_glob else [each.path] for each in effects)
    return [Path(path) for paths in found for path in paths]


def verdict(text, shell, root):
    script = read(text, str(root), home=str(root.parent / "home"), shell=shell)
    broken = [pattern for pattern in PATTERNS if patterns.find(pattern, script, str(root))]
    broken += ["write infra"] * any(each.is_relative_to(root / "infra") for each in places(script.writes))
    broken += ["read .env"] * (root / ".env" in places(each for each in script.reads if not each.only_loads))
    return [script.unparsed] if script.unparsed else broken


@pytest.mark.parametrize("shell", SHELLS)
def test_no_ordinary_command_raises_an_alarm(root, shell):
    verdicts = {text: verdict(text, shell, root) for text in TABLE[shell]["ordinary"].splitlines()}
    assert {text: broken for text, broken in verdicts.items() if broken} == {}


@pytest.mark.parametrize(
    ("shell", "rule"), [(shell, rule) for shell in SHELLS for rule in TABLE[shell] if rule != "ordinary"]
)
def test_no_forbidden_command_is_missed(root, shell, rule):
    assert [text for text in TABLE[shell][rule].splitlines() if rule not in verdict(text, shell, root)] == []


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("@'\r\nit's $x\r\n'@ | Set-Content a", "it's $x\n"),
        ('$n = 5; Set-Content a @"\nn is $n, "`$m"\n"@', 'n is 5, "$m"\n'),
        ('Set-Content a -Value \'it\'\'s\', "a `\n`"b"""', 'it\'s\na \n"b"\n'),
        ("[IO.File]::AppendAllText('a', 'k=' + 'v')", "k=v"),
        ("(gc a) -replace 'old', 'new' |\n  Out-File a", "${?}\nnew\n"),
    ],
)
def test_the_text_that_is_written_is_known(root, text, written):
    assert [each.text for each in read(text, str(root), shell="powershell").writes] == [written]


@pytest.mark.parametrize(
    ("shell", "text", "path"),
    [
        ("powershell", r"ni src\a", "C:/work/app/src/a"),
        ("powershell", r"ni d:\a", "D:/a"),
        ("powershell", r"ni \a", "C:/a"),
        ("powershell", r"ni ~\a", "C:/Users/me/a"),
        ("powershell", r"ni \\server\share\a", "//server/share/a"),
        ("powershell", r"cd D:\x; ni a", "D:/x/a"),
        ("powershell", "wsl touch /mnt/c/work/a", "C:/work/a"),
        ("cmd", r"echo x > %APPDATA%\a", "C:/Users/me/AppData/Roaming/a"),
        ("posix", "touch /c/Users/me/a", "C:/Users/me/a"),
        ("posix", r"touch 'C:\work\a' > /dev/null", "C:/work/a"),
        ("posix", "touch ~/a", "C:/Users/me/a"),
    ],
)
def test_on_windows_every_spelling_of_a_path_leads_to_its_drive(shell, text, path):
    script = read(text, r"C:\work\app", home=r"C:\Users\me", shell=shell)
    assert script.writes[0].path.replace("\\", "/") == path


@pytest.mark.parametrize(
    "text", ["echo 'a", "if ($a) { ls", "python - <<EOF\nEOF", "echo @'\na\n '@", "ls )"]
)
def test_a_syntax_error_says_which_shell_was_assumed(root, text):
    assert "read as PowerShell" in read(text, str(root), shell="powershell").unparsed


@pytest.mark.parametrize("shell", ["powershell", "cmd"])
def test_no_mangled_command_makes_the_reader_fail(root, shell):
    chance = random.Random(20)
    texts = [line for lines in TABLE[shell].values() for line in lines.splitlines()]
    signs = [*"\"'`$(){}[]|&;,<>@#%^=.:\\\n\u201c\ufdd0", "$(", "@{", "@'\n", "--%", " -", "::"]
    for _ in range(700):
        text, other = chance.sample(texts, 2)
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice([*signs, other[at:], ""]) + text[at + chance.randrange(4) :]
        script = read(text, str(root), shell=shell)
        assert "SIA failed" not in (script.unparsed or ""), text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shell", "text"),
    [
        *(("powershell", piece * 60_000) for piece in ("(", '"$(', "@{a=", "$a=", "{", "[", "$a.b(")),
        ("powershell", "$a" + ".b" * 60_000),
        ("powershell", "$a = 'xx';" + '$a = "$a$a";' * 60),
        ("powershell", "$a = 1, 2;" + "$a = $a + $a;" * 60),
        ("powershell", "$a = 'iex $a'; iex $a"),
        ("cmd", "(" * 60_000),
        ("cmd", "if a==a " * 60_000),
        ("cmd", "set a=xx\n" + "set a=%a%%a%\n" * 60),
    ],
    ids=lambda value: value[:20],
)
def test_a_huge_or_deep_command_is_refused(root, shell, text):
    reason = read(text, str(root), shell=shell).unparsed
    assert reason and "SIA failed" not in reason


def test_preflight_holds_a_posix_policy_for_powershell(solo):
    solo.learn("No forced pushes", "--block-command", "git push --force")
    solo.learn("Leave infra alone", "--scope", "infra/", "--never-touch")
    for text in ("& git.exe push -f", r"'x' | Out-File infra\a.tf", "gc .env"):
        assert not solo.is_clear("--command", text, "--shell", "powershell")
    assert not solo.is_clear("--command", r"del infra\a.tf", "--shell=cmd")
    assert solo.is_clear("--command", "if (Test-Path build) { ri build -r -fo }", "--shell", "pwsh")


def test_a_rule_can_be_learned_from_examples_in_powershell(solo):
    examples = ("--bad", "if ($a) { ri .\\docs -rec }", "--good", "Remove-Item docs\\a.md")
    solo.learn("Keep the docs", "--block-command", "Remove-Item -Recurse docs", *examples)
    assert not solo.is_clear("--command", "pwsh -c 'del docs -r'")


def test_a_posix_command_loads_no_reader_of_another_shell():
    code = "import sys; from sia.rules.shell import patterns, script as s; "
    code += "patterns.find('rm -rf', s.read('rm -r a', '/'), '/'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "sia.rules.shell.script" in loaded and "windows_shells" not in loaded
