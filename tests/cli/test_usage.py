"""What a new user meets first: help, mistyped commands, and the packets of a first change."""

import pytest
from rich.console import Console
from support import REPOSITORY

from sia.base import resources
from sia.commands.common import terminal
from sia.commands.common.registry import commands, menu
from sia.proof.runners import tap
from sia.store.config_types import Config


def test_help_lists_every_command_on_one_line(folder):
    lines = {word: line for panel in menu().values() for word, line in panel.items()}
    assert {name.split()[0] for name in commands()} == set(lines)
    assert max(map(len, lines.values())) <= 63
    shown = folder.call("--help")
    assert shown.code == 0 and len(shown.out.splitlines()) <= 80


@pytest.mark.parametrize(
    "words", [["nxt"], ["note", "lst"], ["search"], ["log", "--limit", "x"], ["log", "-x"]]
)
def test_bad_usage_reads_like_any_refusal(folder, words):
    said = folder.refused(*words)
    assert said.startswith("sia: ") and "--help`." in said


def test_ctrl_c_is_reported(folder, monkeypatch):
    def interrupt(name):
        raise KeyboardInterrupt

    monkeypatch.setattr(resources, "read", interrupt)
    result = folder.call("guide")
    assert (result.code, result.err) == (130, "sia: Interrupted.\n")


def test_an_empty_column_folds_no_name():
    console = Console(width=80)
    with console.capture() as captured:
        console.print(*terminal.table_of([("a-rather-long-name", ""), ("b", "")]))
    assert captured.get().split() == ["a-rather-long-name", "b"]


def test_a_receipt_may_leave_out_what_the_hooks_saw(folder):
    assert folder.sia("schema", "receipt")["required"] == ["plan_id", "plan_hash", "operation_id", "status"]


def test_every_config_key_is_documented():
    page = (REPOSITORY / "docs/configuration.md").read_text()
    assert [key for key in Config.__annotations__ if f"`{key}`" not in page] == []


def test_intake_asks_for_no_document(solo):
    packet = solo.sia("next")
    assert (packet["missing"], packet["commands"][-1]) == ([], "sia advance")


def test_a_quick_fix_keeps_its_intent_and_names_only_the_projects_files(solo):
    solo.sia("adapter", "install", "--host", "claude")
    solo.write("shop.py", "def review_task(plan):\n    return plan\n")
    solo.write("shop.egg-info/PKG-INFO", "Review a task of the plan.\n")
    solo.configure(checks={"test": "exit 1"})
    solo.sia("run", code=2)
    packet = solo.sia("change", "start", "fix", "--quick", "Review a task of the plan")
    assert "did not pass" in packet["action"] and "Review a task of the plan" in packet["action"]
    assert not [each for each in packet["files"] if "sia-" in each["path"] or "egg-info" in each["path"]]


def test_vitests_message_loses_its_quoting():
    block = ["error:", '    name: "Error"', '    message: "Failed:', r' two of \"total\""']
    assert tap._fields(block)["error"] == 'Failed:\n two of "total"'


def test_a_personal_rule_needs_no_project(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    flags = ["--scope", "notes/", "--never-touch", "--personal"]
    assert [folder.learn("Never touch my notes", *flags)["strength"] for _ in range(2)] == [1, 2]
    folder.sia("init", "--mode", "solo")
    assert not folder.is_clear("--scope", "notes/a.md")


def test_outside_text_is_quoted_when_a_note_is_read(solo):
    flags = ["--kind", "research", "--title", "Prices", "--text", "Round up.", "--trust", "outside"]
    name = solo.sia("note", "add", *flags)["id"]
    for note in (solo.sia("note", "show", name), *solo.sia("note", "list", "--all")["notes"]):
        assert (note["title"], note["text"], note["quoted_data"]) == (
            "(outside content)",
            "",
            "Prices: Round up.",
        )


def test_saying_a_note_again_can_date_it_earlier_but_not_later(solo):
    add = ["note", "add", "--kind", "decision", "--title", "Keep money in cents"]
    solo.sia(*add)
    for given in ("2020-01-02", "2021-01-02"):
        again = solo.sia(*add, "--valid-from", given)
        assert (again["action"], again["valid_from"][:10]) == ("reinforced", "2020-01-02")


def test_an_id_may_stand_alone_or_follow_its_flag(solo):
    rule = solo.learn("Keep functions short")["id"]
    assert solo.sia("rule", "show", rule) == solo.sia("rule", "show", "--id", rule)
    assert "--id is missing" in solo.refused("rule", "show")
    assert "--id is given twice" in solo.refused("rule", "show", rule, "--id", "rule-0")


def test_each_command_is_declared_in_the_module_of_its_name():
    for name, each in commands().items():
        assert each.function.__module__.split(".")[2] == name.split()[0].replace("-", "_")
