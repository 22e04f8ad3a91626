"""Installing and removing adapters in projects that have settings and files of their own."""

import json
import os
import re
import sys
import tomllib

import pytest
import yaml
from support import REPOSITORY, codes

from sia.base import files
from sia.base.hashes import digest
from sia.hosts import host_table, json_edits

SKILL = ".claude/skills/sia/SKILL.md"
SETTINGS = ".claude/settings.json"
THEIRS = """\
{
    // Keep the formatter last.
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}]
    },
    "model": "opus" /* for now */
}
"""


def tree(project):
    paths = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(project.root)): path.is_file() and path.read_bytes() for path in paths}


def install(project, *flags, host="claude"):
    return project.sia("adapter", "install", "--host", host, *flags)


def remove(project, *flags, host="claude"):
    return project.sia("adapter", "remove", "--host", host, *flags)


def change_data(monkeypatch, name, change):
    """Act as another version of SIA, whose data file for this host differs."""
    real, changed = host_table.load, json.loads(change(json.dumps(host_table.load(name))))
    monkeypatch.setattr(host_table, "load", lambda wanted: changed if wanted == name else real(wanted))


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_an_adapter_installs_once_before_init_and_leaves_no_trace(folder, host):
    result = install(folder, host=host)
    assert (result["host"], result["status"]) == (host, "installed")
    assert "<!-- managed-by-sia-adapter-v1 -->" in folder.read(result["path"])
    written = tree(folder)
    for local in (folder.root, REPOSITORY, sys.prefix):
        assert not any(str(local).encode() in data for data in written.values() if data)
    assert not (folder / "CLAUDE.md").exists()
    assert install(folder, host=host)["status"] == "unchanged"
    assert tree(folder) == written
    assert folder.sia("adapter", "list", "--host", host)["hosts"][0]["status"] == "installed"
    assert remove(folder, host=host)["status"] == "removed"
    assert tree(folder) == {}
    assert remove(folder, host=host)["status"] == "absent"


def test_skills_and_agents_are_well_formed():
    for host in ("claude", "codex", "gemini"):
        for file in host_table.load(host)["files"]:
            is_toml = file["path"].endswith(".toml")
            head = tomllib.loads(file["text"]) if is_toml else yaml.safe_load(file["text"].split("---\n")[1])
            assert re.search(rf"/{head['name']}(/SKILL)?\.\w+$", file["path"])
            assert "Use when" in head["description"] and len(head["description"]) < 1024


def test_settings_with_comments_are_merged_and_come_back_in_a_teammates_clone(folder, tmp_path):
    folder.write(SETTINGS, THEIRS)
    folder.write(".mcp.json", '{"mcpServers": { }}')
    install(folder)
    merged = folder.read(SETTINGS)
    assert "// Keep the formatter last." in merged and '\n        "Stop": [\n            {\n' in merged
    assert json_edits.load(merged)["hooks"]["PreToolUse"][0]["hooks"][0]["command"] == "./lint"
    folder.commit()
    clone = folder.clone(tmp_path / "clone")
    clone.replace(SETTINGS, "opus", "sonnet")
    remove(clone)
    assert clone.read(SETTINGS) == THEIRS.replace("opus", "sonnet")
    assert clone.read(".mcp.json") == '{"mcpServers": { }}'
    assert os.listdir(clone / ".claude") == ["settings.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_stays_that_way(folder, encoding):
    folder.write(SETTINGS, THEIRS.replace("\n", "\r\n").encode(encoding))
    before = tree(folder)
    install(folder)
    assert not re.search(r"(?<!\r)\n", (folder / SETTINGS).read_bytes().decode(encoding))
    (folder / SKILL).write_bytes((folder / SKILL).read_bytes().replace(b"\n", b"\r\n"))
    assert install(folder)["status"] == "unchanged"
    remove(folder)
    assert tree(folder) == before


@pytest.mark.parametrize(
    "content",
    ['{"a": 1', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', "<<<<<<< ours\n{}", "[" * 5000, b"\0\1"],
)
def test_settings_that_cannot_be_merged_change_nothing(folder, content):
    folder.write(SETTINGS, content)
    before = tree(folder)
    assert "settings-unusable" in folder.refused("adapter", "install", "--host", "claude")
    assert tree(folder) == before


def test_a_failed_write_undoes_the_others(folder, monkeypatch):
    folder.write(SETTINGS, THEIRS)
    before, put = tree(folder), files.rewrite

    def full_disk(path, data):
        if path.endswith(".mcp.json"):
            raise OSError(28, "No space left on device")
        put(path, data)

    monkeypatch.setattr(files, "rewrite", full_disk)
    monkeypatch.delenv("SIA_DEBUG")
    assert "No space" in folder.refused("adapter", "install", "--host", "claude", code=1)
    assert tree(folder) == before


@pytest.mark.parametrize("link", [".claude", ".mcp.json", ".sia"])
def test_a_link_out_of_the_project_is_refused(folder, tmp_path, link):
    (tmp_path / "outside").mkdir()
    (folder / link).symlink_to(tmp_path / ("outside/mcp.json" if link == ".mcp.json" else "outside"))
    assert "outside-project" in folder.refused("adapter", "install", "--host", "claude")
    assert os.listdir(tmp_path / "outside") == []


def test_an_upgrade_replaces_only_what_is_unedited(folder, monkeypatch):
    with monkeypatch.context() as older:
        change_data(
            older, "claude", lambda data: data.replace('"timeout": 30', '"timeout": 9').replace("task", "job")
        )
        install(folder)
    assert folder.sia("adapter", "list", "--host", "claude")["hosts"][0]["status"] == "stale"
    folder.write(".claude/skills/sia/notes.md", "Ours.\n")
    folder.write(".claude/agents/sia-reviewer.md", "Be brief.\n")
    folder.replace(".mcp.json", '"mcp"', '"mcp", "--tools", "all"')

    left = [".claude/agents/sia-reviewer.md", ".mcp.json"]
    assert [each["path"] for each in install(folder)["findings"]] == left
    assert folder.read(SETTINGS).count("|| true") == folder.read(SETTINGS).count('"timeout": 30') == 9
    assert "job" not in folder.read(".claude/agents/sia-implementer.md")
    assert [each["path"] for each in remove(folder)["findings"]] == left
    assert sorted(name for name, data in tree(folder).items() if data) == sorted(
        [*left, ".claude/skills/sia/notes.md"]
    )


def test_an_edited_hook_is_not_doubled(folder):
    install(folder)
    folder.write(SETTINGS, folder.read(SETTINGS).replace('"timeout": 30', '"timeout": 60', 1))
    result = install(folder)
    assert (result["status"], codes(result)) == ("unchanged", ["left-alone"])


def test_an_edited_main_file_is_refused_until_sia_is_told_to_keep_it(folder):
    install(folder)
    folder.replace(SKILL, "# Work", "# Our way to work")
    for verb in ("install", "remove"):
        assert "--keep-edited" in folder.refused("adapter", verb, "--host", "claude")
    assert codes(install(folder, "--upgrade")) == codes(remove(folder, "--keep-edited")) == ["left-alone"]
    assert [name for name, data in tree(folder).items() if data] == [SKILL]


def test_the_file_of_sia_package_is_replaced_only_on_request(folder, monkeypatch):
    old = "<!-- managed-by-sia-adapter-v1 -->\nAn older text.\n"
    change_data(monkeypatch, "claude", lambda data: re.sub(r"[0-9a-f]{64}", digest(old), data))
    folder.write(SKILL, old + "And ours.\n")
    folder.refused("adapter", "install", "--host", "claude", "--upgrade")
    folder.write(SKILL, old)
    assert "--upgrade" in folder.refused("adapter", "install", "--host", "claude")
    assert install(folder, "--upgrade", host="Claude-Code")["status"] == "installed"
    assert "An older text" not in folder.read(SKILL)


def test_an_entry_that_the_user_had_first_stays_theirs(folder):
    folder.write(".mcp.json", '{"mcpServers": {"sia": {"command": "sia", "args": ["mcp"]}}}')
    before = tree(folder)
    install(folder)
    remove(folder)
    assert tree(folder) == before


def test_an_adapter_can_be_removed_when_its_receipt_was_never_committed(folder):
    folder.write(SETTINGS, THEIRS)
    install(folder)
    (folder / ".sia/adapters/claude.json").unlink()
    remove(folder)
    assert {name: data for name, data in tree(folder).items() if data} == {SETTINGS: THEIRS.encode()}


def test_a_receipt_cannot_condemn_a_file_that_sia_never_wrote(folder):
    install(folder)
    receipt = json.loads(folder.read(".sia/adapters/claude.json"))
    receipt["files"][folder.write("notes.md", "Ours.\n")] = digest("Ours.\n")
    folder.write(".sia/adapters/claude.json", json.dumps(receipt))
    remove(folder)
    assert (folder / "notes.md").exists()


def test_hosts_that_share_files_can_go_in_any_order(folder):
    folder.write("AGENTS.md", "Use tabs.")
    before = tree(folder)
    for order in (host_table.names(), host_table.names()[::-1]):
        for host in host_table.names():
            assert install(folder, host=host)["findings"] == []
        for host in order:
            assert folder.sia("adapter", "list", "--host", host)["hosts"][0]["status"] == "installed"
            assert remove(folder, host=host)["findings"] == []
        assert tree(folder) == before


def test_a_file_that_sia_began_keeps_the_version_that_the_users_hooks_need(folder):
    install(folder, host="cursor")
    folder.replace(
        ".cursor/hooks.json", '"hooks": {', '"hooks": {\n    "sessionEnd": [{"command": "./ours"}],'
    )
    remove(folder, host="cursor")
    assert json.loads(folder.read(".cursor/hooks.json")) == {
        "version": 1,
        "hooks": {"sessionEnd": [{"command": "./ours"}]},
    }


def test_auto_finds_the_hosts_in_use_and_a_dry_run_writes_nothing(folder):
    folder.write("GEMINI.md", "Use tabs.\n")
    folder.write(".codex/config.toml", 'model = "x" # ours')
    before = tree(folder)
    result = install(folder, "--dry-run", host="auto")
    assert result["hosts"] == ["codex", "gemini"]
    assert "+[mcp_servers.sia]\n" in result["diff"] and tree(folder) == before
    install(folder, host="auto")
    assert remove(folder, host="auto")["hosts"] == ["codex", "gemini"]
    assert tree(folder) == before
    assert "claude" in folder.refused("adapter", "install", "--host", "../claude")


@pytest.mark.parametrize(
    "host", [each["name"] for each in host_table.every() if host_table.hook_entries(each)]
)
def test_hooks_that_were_edited_still_go(folder, host):
    install(folder, host=host)
    path = host_table.hook_settings(host_table.load(host))[0]
    edited = re.sub(r'("timeout\w*": )30', r"\g<1>60", folder.read(path))
    folder.write(path, edited.replace(" sia hook", " .venv/bin/sia hook"))
    result = remove(folder, host="auto")
    assert (result["status"], result["findings"], tree(folder)) == ("removed", [], {})


@pytest.mark.parametrize("has_receipt", [True, False])
def test_the_users_hooks_stay_and_what_still_calls_sia_is_told_each_time(folder, has_receipt):
    install(folder)
    lint, both = ({"type": "command", "command": line} for line in ("./lint", "./lint && sia hook claude"))
    settings = json.loads(folder.read(SETTINGS))
    guard = settings["hooks"]["PreToolUse"][0]
    guard["hooks"].append(lint)
    settings["hooks"]["Stop"][0]["hooks"] = [both]
    settings["hooks"]["SessionEnd"] = [{"hooks": [{"type": "command", "command": "uv run sia hook claude"}]}]
    folder.write(SETTINGS, json.dumps(settings, indent=2))
    folder.replace(".mcp.json", '"mcp"', '"mcp", "--tools", "all"')
    if not has_receipt:
        (folder / ".sia/adapters/claude.json").unlink()
    for status in ("removed", "unchanged"):
        result = remove(folder, host="auto")
        assert result["status"] == status
        assert sorted(each["path"] for each in result["findings"]) == [SETTINGS, ".mcp.json"]
        assert not any("install" in each["fix"] for each in result["findings"])
    assert json.loads(folder.read(SETTINGS)) == {
        "hooks": {"PreToolUse": [{**guard, "hooks": [lint]}], "Stop": [{"hooks": [both]}]}
    }


def test_auto_installs_the_other_hosts_when_one_is_refused(folder):
    folder.write(".clinerules", "Use tabs.\n")
    assert ".clinerules/rules.md" in folder.refused("adapter", "install", "--host", "auto")
    folder.write(SETTINGS, "{}\n")
    folder.write(".codex/hooks.json", "{")
    before = tree(folder)
    result = install(folder, host="auto")
    assert (result["hosts"], codes(result)) == (["claude"], ["not-a-file", "settings-unusable"])
    assert "sia hook claude" in folder.read(SETTINGS) and not (folder / ".agents").exists()
    assert remove(folder, host="auto")["findings"] == []
    assert tree(folder) == before


def test_a_hook_of_the_users_that_ends_in_sias_words_stays(folder):
    lines = [
        "./audit.sh sia hook claude",
        "./lint # replaces sia hook claude",
        "notify-send See sia hook claude",
    ]
    events = ["PreToolUse", "Stop", "Notification"]
    hooks = {
        event: [{"hooks": [{"type": "command", "command": line}]}]
        for event, line in zip(events, lines, strict=True)
    }
    folder.write(SETTINGS, json.dumps({"hooks": hooks}))
    before = tree(folder)
    install(folder)
    (finding,) = remove(folder)["findings"]
    assert "PreToolUse, Notification" in finding["message"] and tree(folder) == before


def test_hooks_in_a_file_that_cannot_be_edited_are_told_of_and_hold_up_nothing(folder):
    install(folder)
    broken = folder.write(".claude/settings.local.json", folder.read(SETTINGS) + "}")
    assert [each["path"] for each in remove(folder)["findings"]] == [broken]
    assert not (folder / SETTINGS).exists()


@pytest.mark.parametrize(
    ("host", "path"), [("cline", ".clinerules"), ("codex", ".codex"), ("claude", ".mcp.json/notes")]
)
def test_what_is_in_the_way_of_an_install_does_not_stop_a_removal(folder, host, path):
    folder.write(path, "Use tabs.\n")
    before = tree(folder)
    assert path.partition("/")[0] in folder.refused("adapter", "install", "--host", host)
    result = remove(folder, host=host)
    assert (result["status"], result["findings"], tree(folder)) == ("absent", [], before)
