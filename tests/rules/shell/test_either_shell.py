"""Verdicts where the shell is not known, and on mirrors, counts and temporary folders. Nothing here is run."""

import pytest

from sia.base import actor, system
from sia.context import preflight_request
from sia.hooks import responder
from sia.project.caller import Context
from tests.rules.shell.test_windows_shells import TABLE, root, verdict

__all__ = ["root"]
REMOVES = "builtin:remove-project"


@pytest.mark.parametrize("shell", ["powershell", "cmd", "posix"])
def test_not_knowing_the_shell_changes_no_verdict(root, shell):
    def is_wrong(rule, text):
        broken = verdict(text, "either", root)
        return broken if rule == "ordinary" else rule not in broken

    cases = [(rule, text) for rule, lines in TABLE[shell].items() for text in lines.splitlines()]
    assert [each for each in cases if is_wrong(*each)] == []


@pytest.mark.parametrize(
    "text",
    [
        "HUSKY=0 git push --force",
        "CI=1 rm -rf src",
        "GIT_EDITOR=true git reset --hard",
        "d=infra; echo x > $d/main.tf",
        "export D=src; rm -rf $D",
        "for d in src; do rm -rf $d; done",
        "if true; then rm -rf src; fi",
        "echo src | xargs rm -rf",
        "sed -i s/a/b/ infra/main.tf",
        "cat > infra/main.tf <<END\nx\nEND",
        "rm -rf {src,build}",
        "git push \\\n origin --force",
        "echo `git push --force`",
        "(cd infra && touch a)",
        "d=build; rm -r $d/",
        'rm -r "${OUT:?}/"',
    ],
)
def test_a_line_for_git_bash_gets_the_verdict_of_bash(root, text):
    expected = verdict(text, "posix", root)
    assert verdict(text, "either", root) == expected
    assert bool(expected) == (not text.startswith(("d=build", 'rm -r "$')))


@pytest.mark.parametrize(
    ("shell", "text", "broken"),
    [
        ("either", "$d = 'src/old'; rm -r \"$d/\"", []),
        ("either", r"cd .\build; rm -r *", []),
        ("either", "rm -r src -whatif", []),
        ("either", "export A=1; Remove-Item -Recurse src", [REMOVES]),
        ("powershell", r"Remove-Item -Recurse $PSScriptRoot\*", [REMOVES]),
        ("powershell", r"Remove-Item -Recurse $PSScriptRoot\build", []),
        ("powershell", r"sc build\a.ps1 'ri -r $PSScriptRoot\*'; .\build\a.ps1", []),
        ("powershell", r"sc build\a.ps1 'ri -r $PSScriptRoot\*'; pwsh -File build\a.ps1", []),
        ("powershell", r"sc a.ps1 'ri -r $PSScriptRoot\*'; .\a.ps1", [REMOVES, "write infra"]),
        ("powershell", "robocopy empty src /MIR", [REMOVES]),
        ("powershell", "robocopy empty src *.* /E /PURGE", [REMOVES]),
        ("powershell", r"robocopy build C:\Users\me /MIR", [REMOVES]),
        ("powershell", "robocopy src build /MOVE /E", [REMOVES]),
        ("cmd", "robocopy empty %USERPROFILE% /MIR", [REMOVES]),
        ("powershell", "robocopy src build /MIR; robocopy empty src /MIR /L", []),
        ("powershell", r"robocopy src $env:TEMP\copy /MIR; robocopy build $to /MIR", []),
        ("posix", "rsync -a --delete build/ src/", [REMOVES]),
        ("posix", "rsync -a --delete build/ ~/Documents/", [REMOVES]),
        ("posix", "rsync -a --delete build/ /var/www/shop/; rsync -a --delete ./ ~/backups/shop/", []),
        ("posix", "rsync -a --delete-after ../other/src .", [REMOVES]),
        ("posix", "rsync -a --remove-source-files src/ build/", [REMOVES]),
        ("posix", "rsync -a --delete src/ build/; rsync -a --delete build src/", []),
        ("posix", "rsync -a --remove-source-files --include '*.log' --exclude '*' src/ build/", []),
        ("posix", "rsync -an --delete build/ src/; rsync -a --delete build/ host:/srv/", []),
        ("powershell", r"Remove-Item -Recurse $env:LOCALAPPDATA\Temp\foo", []),
        ("powershell", r"Remove-Item -Recurse $env:LOCALAPPDATA\Temp", [REMOVES]),
        ("powershell", "Get-ChildItem -Recurse -File | Get-Content | Measure-Object -Line", []),
        ("powershell", "gci -Recurse -File | Select-String K= -List | Select-Object Path", []),
        ("powershell", "(gc .env).Count; sls K .env | % { $_.Path }", []),
        ("powershell", "sls K .env -List | select Path, Line", ["read .env"]),
        ("powershell", "sls K .env | select -First 1", ["read .env"]),
        ("powershell", "gc .env | measure -Maximum", ["read .env"]),
        ("powershell", "gc .env | tee copy | measure", ["read .env"]),
        ("powershell", "gc .env | % { Write-Host $_ } | measure", ["read .env"]),
    ],
)
def test_the_verdict_follows_what_is_lost_or_shown(root, shell, text, broken):
    assert verdict(text, shell, root) == broken


def test_on_windows_preflight_and_the_hook_agree(solo, monkeypatch):
    solo.learn("Leave infra alone", "--scope", "infra/", "--never-touch")
    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    monkeypatch.setattr(actor, "act_as", lambda host: None)
    here = str(solo.root)
    for text in ("d=infra; echo x > $d/main.tf", r"echo x > infra\main.tf", "d=docs; echo x > $d/a"):
        call = {"tool_name": "Bash", "tool_input": {"command": text}}
        said = responder.respond("codex", {"hook_event_name": "PreToolUse", "cwd": here, **call})
        is_clear = preflight_request.ask(Context(here, here), [], [], text)["clear"]
        assert is_clear == ("Leave infra alone" not in str(vars(said))) == ("infra" not in text)
