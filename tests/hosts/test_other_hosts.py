"""The files of the other hosts' adapters."""

import json
import os

import pytest
import yaml

MARKER = "<!-- managed-by-sia-adapter-v1 -->"
SERVER = {"command": "sia", "args": ["mcp"]}
THEIR_SERVERS = '{\n\t"mcpServers": {"db": {"command": "db"}}\n}'

# What the user has before the install.
THEIRS = {
    "aider": {".aider.conf.yml": "read: CONVENTIONS.md\n"},
    "amp": {".amp/settings.jsonc": '// Ours\n{"amp.showCosts": false}\n'},
    "antigravity": {".agents/hooks.json": '{"lint": {"Stop": []}}', ".agents/mcp_config.json": THEIR_SERVERS},
    "cline": {".clinerules/style.md": "Use tabs.\n"},
    "copilot": {".mcp.json": THEIR_SERVERS, ".vscode/mcp.json": '{"servers": {}}\r\n'},
    "cursor": {".cursor/hooks.json": '{"version": 1, "hooks": {"preToolUse": [{"command": "./audit"}]}}\n'},
    "kiro": {".kiro/settings/mcp.json": THEIR_SERVERS},
    "opencode": {"opencode.jsonc": '{\n  // Ours\n  "model": "x",\n}\n'},
    "qwen": {".qwen/settings.json": THEIR_SERVERS},
    "windsurf": {".windsurf/hooks.json": '{"hooks": {"pre_run_command": [{"command": "./audit"}]}}'},
    "zed": {"CLAUDE.md": "Use tabs.", ".zed/settings.json": '// Ours\n{"tab_size": 2}\n'},
}
SETTINGS = [
    ("antigravity", ".agents/mcp_config.json", "mcpServers.sia", SERVER),
    ("antigravity", ".agents/hooks.json", "sia.SessionStart.0.timeout", 30),
    ("copilot", ".mcp.json", "mcpServers.sia", SERVER),
    ("copilot", ".vscode/mcp.json", "servers.sia", SERVER),
    ("copilot", ".github/hooks/sia.json", "version", 1),
    ("copilot", ".github/hooks/sia.json", "hooks.PreToolUse.0.timeoutSec", 30),
    ("cursor", ".cursor/mcp.json", "mcpServers.sia", SERVER),
    ("cursor", ".cursor/hooks.json", "version", 1),
    ("kiro", ".kiro/settings/mcp.json", "mcpServers.sia", SERVER),
    ("kiro", ".kiro/hooks/sia.json", "version", "v1"),
    ("kiro", ".kiro/hooks/sia.json", "hooks.2.trigger", "PreToolUse"),
    ("opencode", "opencode.json", "mcp.sia", {"type": "local", "command": ["sia", "mcp"]}),
    ("qwen", ".qwen/settings.json", "mcpServers.sia", SERVER),
    ("qwen", ".qwen/settings.json", "hooks.Stop.0.hooks.0.timeout", 30000),
    ("windsurf", ".devin/hooks.v1.json", "PreToolUse.0.hooks.0.type", "command"),
    ("windsurf", ".devin/mcp_config.json", "mcpServers.sia", SERVER),
    ("windsurf", ".windsurf/hooks.json", "hooks.pre_write_code.0.show_output", True),
    ("zed", ".zed/settings.json", "context_servers.sia", SERVER),
]
FRONT_MATTER = [
    ("antigravity", ".agents/rules/sia.md", "trigger", "always_on"),
    ("copilot", ".github/instructions/sia.instructions.md", "applyTo", "**"),
    ("cursor", ".cursor/rules/sia.mdc", "alwaysApply", True),
    ("kiro", ".kiro/steering/sia.md", "inclusion", "always"),
    ("opencode", ".agents/skills/sia/SKILL.md", "name", "sia"),
    ("qwen", ".qwen/agents/sia-reviewer.md", "name", "sia-reviewer"),
    ("windsurf", ".windsurf/rules/sia.md", "trigger", "always_on"),
]


def contents(folder):
    paths = (path for path in folder.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def install(folder, host):
    return folder.sia("adapter", "install", "--host", host)


@pytest.mark.parametrize("host", THEIRS)
def test_an_install_repeats_unchanged_and_a_remove_gives_back_the_users_bytes(folder, host):
    for name, text in THEIRS[host].items():
        folder.write(name, text.encode())
    before = contents(folder)
    result = install(folder, host)
    assert (result["status"], result["findings"]) == ("installed", [])
    assert (folder / result["path"]).is_file()
    assert install(folder, host)["status"] == "unchanged"
    (listed,) = (each for each in folder.sia("adapter", "list")["hosts"] if each["host"] == host)
    assert listed["status"] == "installed"
    assert folder.sia("adapter", "remove", "--host", host)["status"] == "removed"
    assert contents(folder) == before


def test_all_the_hosts_share_a_project_and_their_files_hold_what_each_expects(folder):
    for host in THEIRS:
        assert install(folder, host)["findings"] == []
    for host, name, keys, expected in SETTINGS:
        value = json.loads(folder.read(name))
        for key in keys.split("."):
            value = value[int(key) if key.isdigit() else key]
        assert value == expected, host
    for host, name, key, expected in FRONT_MATTER:
        assert yaml.safe_load(folder.read(name).split("---\n")[1])[key] == expected, host
    for name in (".kiro/steering/sia.md", ".agents/workflows/sia.md", ".agents/sia.md", ".clinerules/sia.md"):
        assert MARKER in folder.read(name)
    assert os.access(folder / ".clinerules/hooks/PreToolUse", os.X_OK)
    for host in THEIRS:
        folder.sia("adapter", "remove", "--host", host)
    assert contents(folder) == {}


@pytest.mark.parametrize(
    "present",
    [[".rules", "AGENTS.md"], ["AGENTS.md", "CLAUDE.md"], ["CLAUDE.md", "GEMINI.md"], ["GEMINI.md"]],
)
def test_zed_gets_its_text_in_the_one_file_that_it_reads(folder, present):
    for name in present:
        folder.write(name, "Use tabs.\n")
    install(folder, "zed")
    assert {path.name for path in folder.root.iterdir() if path.is_file()} == set(present)
    assert [name for name in present if "sia next" in folder.read(name)] == present[:1]


def test_windsurf_gets_its_hooks_in_the_file_that_takes_precedence(folder):
    folder.write(".devin/hooks.json", '{"hooks": {"pre_read_code": [{"command": "./audit"}]}}')
    install(folder, "windsurf")
    assert "sia hook windsurf" in folder.read(".devin/hooks.json")
    assert not (folder / ".windsurf/hooks.json").exists()
