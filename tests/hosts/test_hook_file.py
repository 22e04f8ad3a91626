"""SIA faults a hook file only where the host does. Each verdict here is what the real host did."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import codes

from sia.base import jsonc
from sia.hosts import hook_file, host_table, wiring
from sia.hosts.draft import Draft

HOSTS = ["claude", "codex", "copilot", "gemini", "qwen"]
SPELLINGS = {
    "plain": (lambda text: text, HOSTS),
    "line comment": (lambda text: "// team\n" + text, ["gemini", "qwen"]),
    "block comment": (lambda text: text + "/* team */", ["gemini", "qwen"]),
    "trailing comma": (lambda text: text.rstrip()[:-1] + ",}", []),
    "repeated key": (lambda text: '{"hooks": {},' + text[1:], ["claude", "copilot", "gemini", "qwen"]),
    "byte order mark": (lambda text: text.encode("utf-8-sig"), ["claude", "qwen"]),
    "utf-16": (lambda text: text.encode("utf-16"), ["claude"]),
}


def faults(folder, name, content):
    host = host_table.load(name)
    folder.write(host["hook_file"]["path"], content)
    return list(hook_file.faults(Draft(str(folder.root)), host))


@pytest.mark.parametrize("host", HOSTS)
def test_each_host_takes_its_own_kind_of_json(folder, host):
    folder.sia("adapter", "install", "--host", host)
    written = folder.read(host_table.load(host)["hook_file"]["path"])
    for name, (respell, takers) in SPELLINGS.items():
        found = faults(folder, host, respell(written))
        assert [each["severity"] for each in found] == ([] if host in takers else ["error"]), name


def hooks(event, **hook):
    return {"hooks": {event: [{"hooks": [hook]}]}}


SHAPES = [
    (
        "claude",
        {"permissions": {"allow": "Bash(ls)"}},
        "error",
        "`permissions.allow` must be of the type array",
    ),
    ("claude", {"includeCoAuthoredBy": "false"}, "error", "boolean"),
    ("claude", {"env": ["TOKEN=pelican"]}, "error", "object"),
    ("claude", {"statusLine": {"command": "x"}}, "error", "lacks `type`"),
    ("claude", {"cleanupPeriodDays": 0}, "error", "at least 1"),
    ("claude", hooks("PreToolUse", command="x"), "error", "lacks `type`"),
    ("claude", hooks("PreToolUse", type="command", command="x", timeout=0), "error", "more than 0"),
    ("claude", {"permissions": {"defaultMode": "newer"}}, "warning", "may reject"),
    ("claude", {"permissions": {"allow": [1]}, "env": {"A": 1}, "unknown": 1}, None, ""),
    ("claude", {"enabledMcpjsonServers": "x", "enableAllProjectMcpServers": None}, None, ""),
    ("claude", {"enabledMcpjsonServers": True}, "error", "string or array"),
    ("claude", {"attribution": {"commit": "", "pr": False}}, "error", "`attribution.pr`"),
    ("claude", {"sandbox": {"network": True}}, "error", "`sandbox.network`"),
    ("claude", {"sandbox": {"network": {"allowedDomains": [1]}}}, "error", "string"),
    ("claude", {"sandbox": {"filesystem": {"allowWrite": "out"}}}, "error", "array"),
    ("claude", {"sandbox": {"filesystem": {"denyWrite": "out"}}, "effortLevel": 1}, None, ""),
    ("claude", hooks("Stop", command="x"), None, ""),
    ("codex", {"$schema": "x"}, "error", "may hold only `description` and `hooks`"),
    ("codex", hooks("Stop", type="command", command="x", timeout="3"), "error", "integer"),
    ("codex", {"description": "Ours", "hooks": {"Unknown": 1, "Stop": [{"command": "x"}]}}, None, ""),
    ("copilot", {"version": "1"}, "error", "must be 1"),
    ("copilot", {"hooks": {"Stop": {}}}, None, ""),
    ("gemini", {"tools": {"allowed": "x"}}, None, ""),
]


def test_a_setting_is_a_fault_only_if_the_host_skips_the_file_for_it(folder):
    for host, settings, severity, words in SHAPES:
        found = faults(folder, host, json.dumps(settings))
        assert [each["severity"] for each in found] == ([severity] if severity else []), settings
        assert all(words in each["message"] and "pelican" not in each["message"] for each in found), found


def test_the_install_warns_and_the_doctor_fails_at_the_line(folder):
    folder.write(".claude/settings.json", '{\n  "model": "opus",\n  // team\n  "env": {}\n}\n')
    result = folder.sia("adapter", "install", "--host", "claude")
    assert (result["status"], codes(result)) == ("installed", ["hook-file-rejected"])
    (found,) = wiring.faults(str(folder.root), host_table.load("claude"))
    assert (found["code"], found["severity"], found["line"]) == ("hook-file-rejected", "error", 3)


@given(st.dictionaries(*[st.text('/*",]}\\\n', max_size=5)] * 2, max_size=3))
def test_nothing_inside_a_string_is_taken_for_syntax(value):
    text = json.dumps(value)
    assert hook_file._beyond_json(text, jsonc.parse(text)) == {}
    assert hook_file._beyond_json(text + "\n// ours", jsonc.parse(text)) == {"comments": 2}
