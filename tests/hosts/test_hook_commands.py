"""A command is SIA's to remove only if it calls SIA's hook and does nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.hosts import hook_calls, hook_lines
from sia.hosts.hook_commands import calling

LINES = {
    "only": [
        "sia  hook 'claude' # ours",
        '"$CLAUDE_PROJECT_DIR/.venv/bin/sia" hook claude',
        "'/my tools/sia' hook claude 2>&1 || exit 0",
        '"$(git rev-parse --show-toplevel)/.venv/bin/sia" hook claude',
        ".venv/Scripts/sia.exe hook claude",
        r".venv\Scripts\sia.exe hook claude 2>nul",
        r'& "C:\Program Files\sia.exe" hook claude 2>$null',
        "/usr/bin/python3.12 -P -m sia hook claude",
        "env A=1 uv run --project tools sia hook claude",
        'cd "$CLAUDE_PROJECT_DIR" && exec poetry run sia hook claude',
        "if command -v sia >/dev/null; then bash -lc 'sia hook claude'; fi",
        "[ -x .venv/bin/sia ] && .venv/bin/sia hook claude || true",
    ],
    "among": [
        "./audit.sh sia hook claude",
        "notify-send Check sia hook claude",
        "uv run --script audit.py sia hook claude",
        "uv run -m audit sia hook claude",
        "python audit.py -m sia hook claude",
        "nix-shell --run 'sia hook claude'",
        "./lint&&./sia hook claude",
        "./lint\nsia hook claude",
        "tee -a log | sia hook claude",
        "sia hook claude 2>>errors.log",
        "A=$(./lint) sia hook claude",
        "${A:-$(./lint)}/sia hook claude",
        "[ -f .frozen ] && exit 2; sia hook claude",
        "sia hook claude && [[ -f .ready ]]",
        "sia check; sia hook claude",
        '"$SIA" hook claude',
        "sia hook claude (",
    ],
    "never": [
        "./lint # replaces sia hook claude",
        "echo sia hook claude",
        "notify-send 'Check sia hook claude'",
        "./asia hook claude",
        "sia hook claude-next",
        "sia hook codex",
        "",
    ],
}


@pytest.mark.parametrize("verdict", LINES)
def test_the_parsed_command_decides(verdict):
    assert [line for line in LINES[verdict] if calling(line, "claude") != verdict] == []


def test_sias_own_lines_may_name_another_sia_but_gain_no_work_in_any_shell():
    written = list(hook_lines.placeholders("claude").values())
    for line in written:
        for program in ("sia", '"/my tools/sia"', ".venv/Scripts/sia.exe"):
            assert calling(line.replace("sia hook", f"{program} hook"), "claude", written) == "only", line
        for work in ("./lint; ", "./lint&&./", "./audit.sh "):
            assert calling(line.replace("sia hook", f"{work}sia hook", 1), "claude", written) == "among", line


def test_a_hook_with_arguments_or_a_command_for_each_system_is_read_whole():
    assert hook_calls.only_calls({"command": "/my tools/sia", "args": ["hook", "claude"]}, "claude", [])
    assert not hook_calls.only_calls({"command": "./audit", "args": ["sia", "hook", "claude"]}, "claude", [])
    assert not hook_calls.only_calls({"bash": "sia hook claude", "powershell": "./lint"}, "claude", [])


@given(st.lists(st.sampled_from([*"'\"\\;&|()#`\n ", "$(", "env ", "eval ", "sia hook claude"]), max_size=8))
def test_nothing_after_a_program_of_the_users_makes_the_command_sias(pieces):
    assert calling("./lint " + "".join(pieces), "claude") != "only"
