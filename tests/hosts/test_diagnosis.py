"""The doctor fails for an adapter that enforces nothing, and raises no alarm about a host that is not here."""

import json
import os
import shutil
import sys

import pytest
from hooking import Conversation
from support import codes

from sia.base import system
from sia.hosts import guests, heard, hook_lines, host_table, trust, wiring

SETTINGS = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"
REAL = f'exec "{sys.executable}" -m sia "$@"'
WITH_HOOKS = [host["name"] for host in host_table.every() if host_table.has_hooks(host)]


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Puts a program on the PATH of a new user, who has no `sia` and no host."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(system.find_program("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CODEX_HOME", "COPILOT_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "COPILOT_ALLOW_ALL"):
        monkeypatch.delenv(name, raising=False)
    for name in trust._CI_VARIABLES:
        monkeypatch.delenv(name, raising=False)

    def put(name, script=""):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return put


def install(project, *hosts):
    return [project.sia("adapter", "install", "--host", host) for host in hosts]


def failures(project, host):
    """What the project's files and the user's settings show, with no probe."""
    root, host = str(project.root), host_table.load(host)
    found = [*wiring.faults(root, host), *trust.faults(root, host)]
    return [each["code"] for each in found if each["severity"] == "error"]


def at_home(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)


@pytest.mark.slow
def test_a_teammate_with_sia_and_no_host_passes_and_is_told_which_hooks_were_never_heard(
    solo, put, monkeypatch
):
    put("sia", REAL)
    install(solo, *host_table.names())
    solo.commit()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(solo.root))
    put("amp")
    for is_heard in (False, True):
        unheard, hookless = sorted(solo.sia("doctor")["findings"], key=lambda each: each["code"])
        assert (unheard["code"], hookless["code"]) == ("hooks-unheard", "no-hooks")
        assert ("Claude Code" not in unheard["message"]) == is_heard and "Codex" in unheard["message"]
        assert "amp mcp approve" in unheard["fix"] and "Codex" not in unheard["fix"]
        Conversation(solo).prompt("Hello.")
    assert not solo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("script", "code", "words"),
    [
        (None, "sia-not-on-path", "not on the PATH"),
        ("echo usage >&2; exit 2", "hook-failed", "exited with 2 (usage)"),
        ("exit 0", "hook-failed", "let a forbidden write through"),
        (f"echo Welcome; {REAL}", "hook-failed", "other than JSON"),
    ],
)
def test_a_sia_that_does_not_refuse_fails_the_doctor(solo, put, script, code, words):
    install(solo, "claude")
    if script:
        put("sia", script)
    report = solo.sia("doctor", code=1)
    assert codes(report) == [code, "hooks-unheard"]
    assert words in report["findings"][0]["message"]


def test_doctor_never_runs_a_command_from_a_settings_file(solo, put, tmp_path):
    install(solo, "claude")
    put("sia", REAL)
    solo.replace(SETTINGS, "|| true", f"; : > {tmp_path}/ran")
    assert set(codes(solo.sia("doctor"))) == {"left-alone", "hooks-edited", "hooks-unheard"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_hooks_that_were_deleted_are_missed(folder, put, host):
    (result,) = install(folder, host)
    assert failures(folder, host) == []
    for name in (each["path"] for each in result["files"] if not each["path"].startswith(".sia/")):
        (folder / name).unlink()
    assert set(failures(folder, host)) == {"hooks-removed"}


@pytest.mark.parametrize(
    ("host", "path", "old", "new", "expected"),
    [
        ("claude", SETTINGS, '"PreToolUse"', '"Notification"', ["hooks-removed"]),
        ("claude", SETTINGS, "^(Write|", "^(", ["hooks-removed"]),
        ("claude", SETTINGS, "^(Write|Edit|", "^(Write)$|^None(", ["hooks-removed"]),
        ("claude", SETTINGS, "|Bash|", "|", ["hooks-removed"]),
        ("claude", SETTINGS, "|Read|", "|", []),
        ("claude", SETTINGS, "bin sia hook", "bin /nope/sia hook", ["hooks-removed"]),
        ("opencode", ".opencode/plugins/sia.js", "as Sia }", "as Sia }\nsyntax error(", ["hooks-removed"]),
        ("opencode", ".opencode/plugins/sia.js", "30000", "60000", []),
        ("amp", ".amp/plugins/sia.ts", "30000", "60000", []),
        ("cline", ".cline/plugins/sia.js", "30000", "60000", []),
        ("cline", ".clinerules/hooks/PreToolUse", " sia hook", ' "sia" hook', []),
        ("cline", ".clinerules/hooks/PreToolUse", "(PATH", "# (PATH", ["hooks-removed"]),
        ("claude", SETTINGS, '"timeout": 30', '"async": true', ["hooks-removed"]),
        ("claude", SETTINGS, '"hooks": {', '"hooks": {{', ["hooks-removed"]),
        ("claude", SETTINGS, '"timeout": 30', '"timeout": 60', []),
        ("claude", SETTINGS, '"hooks": {', '"disableAllHooks": true, "hooks": {', ["hooks-off"]),
        ("claude", SETTINGS, '"hooks": {', '"disableAllHooks": false, "hooks": {', []),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers",
            "[features]\nhooks = false\n[mcp_servers",
            ["hooks-off"],
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '"hooks": {',
            '"hooksConfig": {"enabled": false}, "hooks": {',
            ["hooks-off"],
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '"hooks": {',
            '"hooksConfig": {"disabled": ["lint"]}, "hooks": {',
            [],
        ),
        (
            "copilot",
            ".github/hooks/sia.json",
            '"version"',
            '"disableAllHooks": true, "version"',
            ["hooks-off"],
        ),
        ("antigravity", ".agents/hooks.json", '"sia": {', '"sia": {"enabled": false,', ["hooks-off"]),
        ("kiro", ".kiro/hooks/sia.json", '"PreToolUse"', '"PreToolUse", "enabled": false', ["hooks-removed"]),
    ],
)
def test_an_edit_fails_only_if_it_takes_the_guard_away(folder, put, host, path, old, new, expected):
    install(folder, host)
    folder.replace(path, old, new)
    assert failures(folder, host) == expected


def test_a_users_own_switch_counts_only_if_they_have_the_host_and_the_project_does_not_undo_it(
    folder, put, tmp_path
):
    install(folder, "claude")
    at_home(tmp_path, SETTINGS, '{"disableAllHooks": true}')
    assert failures(folder, "claude") == []
    put("claude")
    assert failures(folder, "claude") == ["hooks-off"]
    folder.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    assert failures(folder, "claude") == []


def test_a_host_that_is_here_must_trust_the_project(folder, put, tmp_path, monkeypatch):
    hosts = ("codex", "copilot", "gemini")
    assert "copilot -p" in install(folder, *hosts)[1]["hints"][0]
    at_home(tmp_path, ".copilot/config.json", json.dumps({"trustedFolders": [f"{tmp_path}/my", 7]}))
    rules = {str(tmp_path): "TRUST_FOLDER", str(folder.root): "DO_NOT_TRUST"}
    at_home(tmp_path, ".gemini/trustedFolders.json", json.dumps(rules))
    at_home(tmp_path, ".codex/config.toml", "")
    assert [failures(folder, host) for host in hosts] == [[]] * 3
    for host in hosts:
        put(host)
    assert [failures(folder, host) for host in hosts] == [["hooks-untrusted"]] * 3
    monkeypatch.setenv("CI", "true")
    assert [failures(folder, host) for host in hosts] == [[]] * 3
    monkeypatch.delenv("CI")
    at_home(
        tmp_path, ".copilot/config.json", "// Managed\n" + json.dumps({"trustedFolders": [str(tmp_path)]})
    )
    at_home(tmp_path, ".gemini/trustedFolders.json", json.dumps({str(tmp_path): "TRUST_FOLDER"}))
    approvals = (
        f'[hooks.state."{folder / trust.CODEX_HOOKS}:{trust.codex_event(entry)}:0:0"]\n'
        f'trusted_hash = "{trust.codex_seal(entry)}"\n'
        for entry in host_table.hook_entries(host_table.load("codex"))
    )
    at_home(tmp_path, ".codex/config.toml", "".join(approvals))
    assert [failures(folder, host) for host in hosts] == [[]] * 3


def test_older_adapters_fail_only_where_they_do_not_load_and_the_fix_mends_them(solo, put, monkeypatch):
    read, lines = host_table.resources.read, hook_lines.placeholders

    def older(name):
        text = read(name).replace(".devin/hooks.v1.json", ".windsurf/older.json")
        return text + "// Older\n" if name.endswith("opencode-plugin.js") else text

    with monkeypatch.context() as patch:
        patch.setattr(host_table.resources, "read", older)
        patch.setattr(
            hook_lines, "placeholders", lambda host: dict.fromkeys(lines(host), lines(host)["hook_sh"])
        )
        host_table.load.cache_clear()
        install(solo, "claude", "windsurf", "opencode")
    host_table.load.cache_clear()
    found = [failures(solo, host) for host in ("claude", "windsurf", "opencode")]
    assert found == [[], ["hooks-removed"], ["adapter-stale"]]
    with monkeypatch.context() as patch:
        patch.setattr(wiring, "_HERE", wiring._RUNNING["windows"])
        assert failures(solo, "claude") == ["adapter-stale"]
    put("sia", REAL)
    assert set(codes(solo.sia("doctor", "--fix"))) == {"hooks-unheard"}
    assert solo.read(SETTINGS).count("|| true") == len(host_table.hook_entries(host_table.load("claude")))
    assert not os.path.exists(solo / ".windsurf/older.json")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("/nope/sia hook claude", "hooks-removed"),
        ("true # sia hook claude", "hooks-removed"),
        ("echo 'sia hook claude' | cat", "hooks-removed"),
        ("sia hook claude (", "hooks-removed"),
        ("/nope/sia hook claude || sia hook claude", "hooks-edited"),
        ("uv run sia hook claude", "hooks-edited"),
        ("poetry run sia hook claude", "hooks-removed"),
        (".venv/bin/sia hook claude", "hooks-removed"),
        ("~/old/bin/sia hook claude", "hooks-removed"),
        ("$HOME/old/bin/sia hook claude", "hooks-removed"),
        ('"$CLAUDE_PROJECT_DIR"/.venv/bin/sia hook claude', "hooks-removed"),
        ('cd "$CLAUDE_PROJECT_DIR" && exec .venv/bin/sia hook claude', "hooks-removed"),
        ("[ -x .venv/bin/sia ] && sh -c '.venv/bin/sia hook claude' || true", "hooks-removed"),
        ("tools/plain/sia hook claude", "hooks-removed"),
        ("tools/sia hook claude", "hooks-edited"),
        ("~/bin/sia hook claude", "hooks-edited"),
        ("${CLAUDE_PROJECT_DIR}/tools/sia hook claude", "hooks-edited"),
        ("cd tools && ./sia hook claude", "hooks-edited"),
        ("too*/sia hook claude", "hooks-edited"),
        ("PATH=/opt/bin poetry run sia hook claude", "hooks-edited"),
        (". ./env.sh; poetry run sia hook claude", "hooks-edited"),
        ('echo "$(sia hook claude)"', "hooks-edited"),
        ("$TOOLS/sia hook claude", "hooks-edited"),
        ('"$CLAUDE_PROJECT_DIR/tools/sia" hook claude', "hooks-edited"),
        ('"$CLAUDE_PROJECT_DIR/gone/sia" hook claude', "hooks-removed"),
        ("tools/sia status # was sia hook claude", "hooks-removed"),
    ],
)
def test_an_edited_line_fails_if_it_cannot_call_sia_and_is_otherwise_doubted(folder, put, line, code):
    install(folder, "claude")
    put("uv")
    put("sia")
    folder.write("tools/plain/sia", "")
    (folder / folder.write("tools/sia", "")).chmod(0o755)
    settings = json.loads(folder.read(SETTINGS))
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = line
    folder.write(SETTINGS, json.dumps(settings))
    assert [each["code"] for each in wiring.faults(str(folder.root), host_table.load("claude"))] == [code]


def test_a_hook_with_a_folder_of_its_own_is_not_looked_for_in_the_root(folder, put):
    install(folder, "copilot")
    hook = {"type": "command", "bash": "./sia hook copilot"}
    for given, expected in ((hook, ["hooks-removed"]), ({**hook, "cwd": "tools"}, [])):
        folder.write(".github/hooks/sia.json", json.dumps({"hooks": {"PreToolUse": [given]}}))
        assert failures(folder, "copilot") == expected


def test_a_hook_file_that_changed_is_doubted_until_the_host_is_heard_again(solo, put, monkeypatch):
    install(solo, "claude")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(solo.root))

    def doubts():
        findings = solo.sia("doctor", code=1)["findings"]
        return [each["message"] for each in findings if each["code"] == "hooks-unheard"]

    Conversation(solo).prompt("Hello.")
    written = solo.read(SETTINGS)
    solo.write(SETTINGS, written.replace("\n", "\r\n"))
    solo.write(LOCAL, '{"model": "opus"}')
    assert doubts() == []
    solo.write(SETTINGS, written.replace("{", '{"model": "opus",', 1))
    assert f"{SETTINGS} changed after Claude Code was last heard from" in doubts()[0]
    Conversation(solo).prompt("Hello.")
    assert doubts() == []


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_a_hook_notes_each_file_that_holds_hooks(name):
    host = host_table.load(name)
    guards = [file["path"] for file in host["files"] if wiring._is_guard_file(file)]
    assert set(heard.HOOK_FILES[name]) >= {*host_table.hook_settings(host), *guards}


@pytest.mark.parametrize("path", [SETTINGS, LOCAL])
@pytest.mark.parametrize("line", [None, '"$CLAUDE_PROJECT_DIR/tools/sia" hook claude'])
def test_hooks_that_were_moved_or_respelt_guard_are_not_doubled_and_go(folder, put, path, line):
    (folder / folder.write("tools/sia", "")).chmod(0o755)
    install(folder, "claude")
    settings = json.loads(folder.read(SETTINGS))
    for (group,) in settings["hooks"].values():
        group["hooks"][0]["command"] = line or group["hooks"][0]["command"]
    (folder / SETTINGS).unlink()
    folder.write(path, json.dumps(settings))
    assert failures(folder, "claude") == []
    assert install(folder, "claude")[0]["files"] == []
    assert folder.sia("adapter", "remove", "--host", "claude")["findings"] == []
    assert not (folder / path).exists()


def test_a_rejected_file_fails_only_if_it_holds_the_hooks(folder, put):
    install(folder, "claude")
    folder.write(LOCAL, '{"model": 1}')
    assert failures(folder, "claude") == []
    folder.write(LOCAL, folder.read(SETTINGS))
    folder.write(SETTINGS, '{"model": 1}')
    assert failures(folder, "claude") == []
    folder.write(LOCAL, "// mine\n" + folder.read(LOCAL))
    assert failures(folder, "claude") == ["hook-file-rejected"]


def test_a_program_that_only_shares_a_hosts_name_raises_no_alarm(folder, put):
    for host in ("codex", "copilot"):
        install(folder, host)
        put(host)
        assert failures(folder, host) == []


def test_adapters_with_no_receipts_are_still_examined_and_a_missing_sia_is_told_once(solo, put):
    hosts = ("amp", "claude", "cline", "codex", "opencode")
    install(solo, *hosts)
    shutil.rmtree(solo / ".sia/adapters")
    report = solo.sia("doctor", code=1)
    assert codes(report).count("sia-not-on-path") == 1
    assert [each["name"] for each in report["checks"] if not each["ok"]] == [f"adapter-{h}" for h in hosts]
    assert "adapter-stale" not in codes(solo.sia("doctor", "--fix", code=1))


def test_scripts_keep_their_line_endings_in_a_clone_and_the_fix_restores_them(solo, put, tmp_path):
    install(solo, "cline")
    solo.commit()
    solo.git("clone", "--config", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    scripts = [each["path"] for each in host_table.load("cline")["files"] if each["text"].startswith("#!")]
    assert b"\r" in (tmp_path / "clone/.clinerules/sia.md").read_bytes()
    for path in scripts:
        assert b"\r" not in (tmp_path / "clone" / path).read_bytes()
        (solo / path).write_bytes((solo / path).read_bytes().replace(b"\n", b"\r\n"))
    assert failures(solo, "cline") == ["hooks-removed"]
    solo.sia("doctor", "--fix", code=1)
    assert failures(solo, "cline") == []
    assert not any(b"\r" in (solo / path).read_bytes() for path in scripts)
    solo.sia("adapter", "remove", "--host", "cline")
    assert not (solo / ".clinerules").exists()


def test_the_hooks_know_each_guests_file_as_the_host_table_does():
    for name, path in guests.OWN_HOOKS.items():
        assert path in [each["path"] for each in host_table.load(name)["settings"] if "append" in each]
