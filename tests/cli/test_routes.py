import os
import subprocess
import sys

import pytest
from support import HOT_IMPORTS, REPOSITORY, SIA, SPEC

from sia.cli import hot


@pytest.mark.parametrize(
    "form",
    [
        ["next"],
        ["next", "--json"],
        ["--json", "status"],
        ["status", "--line"],
        ["--root", "docs", "next"],
        ["preflight", "--scope", "a", "--scope", "b", "--acknowledge", "c"],
        ["--json", "preflight", "--command", "git push -f"],
        ["preflight", "--scope", " "],
    ],
)
def test_both_routes_print_the_same(built, form, monkeypatch):
    built.replace("docs/spec.md", "ten percent", "a tenth")
    quick = built.call(*form)
    monkeypatch.setattr(hot, "attempt", lambda arguments: None)
    assert built.call(*form) == quick


@pytest.mark.parametrize(
    "command", [["next"], ["status"], ["preflight", "--scope", "a"], ["preflight", "--command", "ls > a"]]
)
def test_the_hot_path_imports_almost_nothing(built, command):
    built.sia("run")
    built.sia(*command)
    script = (
        "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
        f"main({command!r}); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=built.root, capture_output=True, text=True
    ).stderr.split()
    assert "sia.project.session" in loaded
    assert {name for name in loaded if name.partition(".")[0] != "sia"} <= HOT_IMPORTS


def test_the_status_line_is_short_and_silent_outside_a_project(built, tmp_path):
    assert built.call("status", "--line").out == "sia: change-1 | execution 2/2\n"
    assert built.call("--root", str(tmp_path), "status", "--line") == (0, "", "")


def on_a_terminal(project, *arguments):
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [*SIA, *arguments], cwd=project.root, stdout=theirs, env={**os.environ, "NO_COLOR": "1"}
    )
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:
        pass
    process.wait()
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_words_and_users_text_is_not_markup(solo):
    solo.to_execution(SPEC.replace("`total`", "[/red] [bold]total\x1b[2J"))
    shown = on_a_terminal(solo, "trace")
    assert "2 of 2 requirements are not proven" in shown and "[/red] [bold]total" in shown
    assert "\x1b[2J" not in shown
    assert on_a_terminal(solo, "next", "--json").startswith('{"action"')


def test_every_result_has_a_form_in_words(built, monkeypatch):
    monkeypatch.setattr("sia.cli.output.is_terminal", lambda: True)
    expected = {
        "next": "No task is left",
        "status": "T001, T002",
        "run": "2 passed",
        "check": "Passed.",
        "task done T001": "remaining",
        "convergence": "0 proposals",
        "rule learn --text Brief --user-quote Shorter": "shown only",
        "rule list": "Brief",
        "rule test": "Tried 10 rules",
        "rule sync": "AGENTS.md",
        "rule import": "standard library",
        "preflight --command ls": "Clear.",
        "git-hooks install": "pre-commit",
        "inspect docs/plan.md --as plan": "A gate would accept this.",
        "doctor": "projections",
        "change list": "change-1",
        "log": "passed spec on docs/spec.md",
        "explain check-stale": "Any edit expires the",
        "schema config": "stage_owners",
        "advance": "feedback",
    }
    for command, words in expected.items():
        assert words in built.call(*command.split()).out, command


def test_bad_usage_exits_2_with_its_findings_on_stdout(solo):
    for arguments in (
        ["init", "--mode", "turbo"],
        ["nxt"],
        ["next", "--what"],
        ["task", "skip", "T001"],
        ["--root", "absent", "next"],
    ):
        result = solo.call(*arguments)
        assert (result.code, result.json["ok"]) == (2, False) and result.err


def test_a_closed_pipe_is_not_a_traceback(solo):
    ours, theirs = os.pipe()
    os.close(ours)
    assert subprocess.run([*SIA, "guide"], stdout=theirs, stderr=subprocess.PIPE).stderr == b""
    os.close(theirs)


def test_the_shell_completes_commands(solo):
    completed = solo.spawn(_SIA_COMPLETE="complete_bash", COMP_WORDS="sia change s", COMP_CWORD="2")
    assert completed.out.split() == ["start", "switch"]


def test_the_version_is_the_changelogs(folder):
    version = folder.call("--version").out.removeprefix("sia ").strip()
    assert f"## {version}" in (REPOSITORY / "CHANGELOG.md").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "rule learn --text No --user-quote No --never-touch --scope a/ --scope b/",
        "preflight --command ls --command pwd",
        "rule learn --text No --user-quote No --block-command=ls --block-command pwd",
        "init --check true --check false",
    ],
)
def test_a_repeat_is_refused_where_dropping_a_value_would_guard_less(solo, line):
    assert "takes one value, and is given 2 times" in solo.refused(*line.split())
