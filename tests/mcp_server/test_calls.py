import json

import pytest
from support import INTAKE, PYTHON


def test_a_result_is_what_the_command_prints(host, solo):
    result = host.call("sia_status", solo)
    assert result["content"][0]["text"] == solo.call("status").out
    assert result["structuredContent"] == solo.sia("status")


def test_a_stage_is_advanced_by_an_agent_from_a_relative_path(host, solo):
    solo.write("docs/intake é.md", INTAKE)
    assert host.call("sia_advance", solo, evidence=["docs/intake é.md"], skip=None)["isError"] is False
    assert json.loads(solo.log_files()[-1].read_text())["actor"]["agent"] == "agent"


def test_a_refusal_gives_the_cause_and_the_fix(host, solo):
    assert "gone.md" in host.refused("sia_advance", solo, evidence=["gone.md"])
    assert "is blank" in host.refused("sia_change_start", solo, name=" ")


def test_an_old_tool_name_is_callable_without_being_listed(host, solo):
    assert "sia_record" not in [tool["name"] for tool in host.ask("tools/list")["result"]["tools"]]
    event = host.call("sia_record", solo, outcome="pass", signal="review", context="Fine", severity="low")
    assert event["structuredContent"]["context"] == "Fine"
    assert not host.call("sia_guide")["isError"]


def test_a_failing_noisy_check_is_a_result_and_stays_off_the_wire(host, solo):
    solo.sia("init", "--check", f"{PYTHON} -c 'print(\"noise\"); input()'")
    result = host.call("sia_run", solo)
    assert (result["isError"], result["structuredContent"]["ok"]) == (False, False)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("sia_advance", {"evidence": "a.md"}, "`evidence` is not valid"),
        ("sia_advance", {"evidence": [1]}, "`evidence.0` is not valid"),
        ("sia_advance", {"paths": ["a.md"]}, "It takes: project_root, evidence, skip"),
        ("sia_run", {"timeout": -1}, "greater than 0"),
        ("sia_rule_retire", {"reason": "Old"}, "`id` is missing"),
        ("sia_init", {"mode": "fast"}, "'solo'"),
        ("sia_init", {"force": True}, "sia init --force"),
        ("sia_doctor", {"fix": True}, "sia doctor --fix"),
        ("sia_status", {}, "`project_root` is missing"),
        ("sia_init", {}, "`project_root` is missing"),
        ("sia_status", {"project_root": "."}, "not an absolute path"),
        ("sia_status", {"project_root": 7}, "not an absolute path"),
        ("sia_status", {"project_root": "/no such\0folder"}, "not a folder"),
    ],
)
def test_bad_arguments_are_explained(host, tool, arguments, cause):
    assert cause in host.refused(tool, **arguments)


def test_a_folder_with_no_project_is_told_to_init(host, folder):
    assert "sia init" in host.refused("sia_status", folder)


@pytest.mark.parametrize(
    ("tool", "advice"),
    [("sia_nothing", "Unknown tool"), ("sia_approve", "Ask the user")],
)
def test_a_tool_that_is_not_served_says_why(host, tool, advice):
    error = host.ask("tools/call", name=tool)["error"]
    assert error["code"] == -32602
    assert advice in error["message"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{not json", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b"{}", -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": "a", "method": 7}', -32600),
        (b'{"jsonrpc": "2.0", "id": "b", "method": "nothing"}', -32601),
        (b'{"jsonrpc": "2.0", "id": "c", "method": "tools/call", "params": {"arguments": 1}}', -32602),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_malformed_line_is_answered_and_the_next_one_too(host, line, code):
    host.write(b"\n" + line)
    assert host.read()["error"]["code"] == code
    assert host.ask("ping")["result"] == {}


def test_ten_megabytes_of_argument_get_a_short_answer(host, solo):
    assert len(host.refused("sia_init", solo, mode="x" * 10_000_000)) < 500
