"""Another server's tools get the same verdict as the host's own."""

import re

import pytest
from hooking import HOSTS, Conversation
from support import REPOSITORY


def is_sent_to_the_hook(host, tool):
    adapter = (REPOSITORY / f"adapters/{host}.toml").read_text()
    return re.search(re.search(r'(?:PreToolUse|BeforeTool)\.matcher = "(.*)"', adapter)[1], tool)


@pytest.fixture
def guarded(solo):
    solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    solo.learn("No debugger", "--scope", "src/", "--forbid", "breakpoint")
    for path in ("infra/main.tf", "src/a.py", ".env", ".env.example"):
        solo.write(path, "x = 1\n")
    return solo


@pytest.mark.parametrize(
    ("tool", "given", "is_refused"),
    [
        ("write_file", {"path": "infra/a.tf", "content": ""}, True),
        ("write_file", {"path": "src/b.py", "content": "breakpoint()"}, True),
        ("write_file", {"path": "src/b.py", "content": "infra/main.tf"}, False),
        ("write_file", {"path": ".sia/policy.yml", "content": ""}, True),
        ("edit_file", {"path": "src/a.py", "edits": [{"oldText": "1", "newText": "breakpoint()"}]}, True),
        ("edit_file", {"path": "infra/main.tf", "edits": [], "dryRun": True}, False),
        ("move_file", {"source": "infra", "destination": "old"}, True),
        ("move_file", {"source": "src/a.py", "destination": "infra/a.py"}, True),
        ("copy_file", {"source": "infra/main.tf", "destination": "src/b.tf"}, False),
        ("deleteFile", {"filePath": "infra/main.tf"}, True),
        ("create_directory", {"path": "infra/new"}, True),
        (
            "replace_symbol_body",
            {"relative_path": "src/a.py", "name_path": "f", "body": "breakpoint()"},
            True,
        ),
        ("push_files", {"files": [{"path": "infra/a.tf", "content": "x"}]}, True),
        ("start_process", {"command": "echo x > infra/a.tf"}, True),
        ("read_file", {"path": "infra/main.tf"}, False),
        ("add_comment_to_pending_review", {"path": "infra/main.tf", "body": "Why?"}, False),
        ("create_or_update_file", {"owner": "o", "repo": "r", "path": "infra/a", "content": "x"}, False),
        ("git_add", {"files": ["infra/main.tf"]}, False),
        ("execute_command", {"command": "SET a (it's"}, False),
        ("read_many_files", {"include": ["**/.env*"]}, True),
        ("grep_search", {"pattern": "x ="}, True),
        ("grep_search", {"pattern": "absent"}, False),
        ("grep_search", {"pattern": "x =", "include_pattern": "*.py"}, False),
        ("list_directory", {"path": "infra"}, False),
        ("get_update_history", {"path": "infra/main.tf"}, False),
        ("create_issue", {"title": "infra/main.tf", "body": "breakpoint()"}, False),
        ("read_multiple_files", {"paths": ["src/a.py", ".env"]}, True),
        ("read_text_file", {"path": ".env.example"}, False),
        ("get_file_info", {"path": ".env"}, False),
        ("write_file", {"path": 7, "content": None, "files": "x"}, False),
    ],
)
def test_a_servers_tool_is_judged_by_what_it_does(guarded, tool, given, is_refused):
    heard = Conversation(guarded).send("PreToolUse", tool_name=f"mcp__file-edit__{tool}", tool_input=given)
    assert bool(heard.refusal) == is_refused, heard.output
    assert "could not judge" not in heard.notice


@pytest.mark.parametrize("host", HOSTS)
def test_each_host_sends_a_servers_tools_to_the_hook(guarded, host):
    call = {"tool_name": "mcp__filesystem__write_file", "tool_input": {"path": "infra/a.tf", "content": "x"}}
    if host == "gemini":
        served = {"server_name": "read_write", "tool_name": "write_file"}
        call |= {"tool_name": "mcp_read_write_write_file", "mcp_context": served}
    assert is_sent_to_the_hook(host, call["tool_name"])
    assert "Never touch infra" in Conversation(guarded, host).send("PreToolUse", **call).refusal


@pytest.mark.parametrize(("host", "tool"), [("claude", "Read"), ("claude", "Grep"), ("gemini", "read_file")])
@pytest.mark.parametrize(("path", "is_refused"), [(".env", True), (".env.example", False), ("src", False)])
def test_the_starter_policy_keeps_the_read_tool_from_secrets(guarded, host, tool, path, is_refused):
    given = {"path" if tool == "Grep" else "file_path": path}
    assert is_sent_to_the_hook(host, tool)
    assert (
        bool(Conversation(guarded, host).send("PreToolUse", tool_name=tool, tool_input=given).refusal)
        == is_refused
    )
