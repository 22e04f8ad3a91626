import tomllib
from pathlib import Path

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Scratch

from sia.rules import checks

pieces = st.sampled_from(
    [*"abA.*?+^$ |(){}[]", "\\b", "\\.", "\\(", "\\\\", "\\s", "\\n", "\\x61", "(?i)", "{0}", "ab"]
)


@settings(max_examples=1000)
@given(st.lists(pieces, min_size=1, max_size=6).map("".join), st.text("abAB.( \\\n", max_size=6))
def test_the_shortcut_past_regex_never_hides_a_match(pattern, text):
    if checks.problem({"kind": "forbid", "value": pattern}) is None and regex.search(
        pattern, text, regex.MULTILINE
    ):
        assert checks.may_hold(text, checks.needle(pattern))


def test_a_plain_pattern_has_a_shortcut():
    assert checks.needle(r"\bconsole\.log\(") == "console.log("


@pytest.mark.slow
def test_the_table_of_commands_holds_through_preflight(tmp_path):
    table = tomllib.loads((Path(__file__).parent / "shell/commands.toml").read_text())
    project = Scratch(tmp_path / "project")
    (tmp_path / "outside/data").mkdir(parents=True)
    for name in table["files"]:
        project.write(name, "")
    for name, target in table["links"].items():
        (project / name).symlink_to(target)
    project.sia("init")
    project.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    # The table's ordinary commands restore files, to show which paths that writes.
    project.replace(".sia/policy.yml", "# - builtin:discard-work", "- builtin:discard-work")
    project.learn("No find -delete", "--block-command", "find -delete")
    assert [
        each for each in table["ordinary"] if project.call("preflight", "--command", each).code != 0
    ] == []
    forbidden = [each for commands in table["forbidden"].values() for each in commands]
    assert [each for each in forbidden if project.is_clear("--command", each)] == []
