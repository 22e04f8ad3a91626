"""Each kind of hook command, started as its hosts start it, in each shell that a teammate may have."""

import json
import shutil
import subprocess

import pytest
from support import PYTHON, REPOSITORY
from wine import needs_wine

from sia.hosts import hook_lines

PWSH = shutil.which("pwsh")
needs_pwsh = pytest.mark.skipif(not PWSH, reason="pwsh is absent")
RULE = "Leave the café's 菜单 alone"
EVENT = json.dumps({"text": 'é 菜单 "$HOME" `id` \\ \''}, ensure_ascii=False)
# Stand-ins for `sia`. The first says what it was given, and the second refuses as SIA does for Kiro.
ECHOES = 'printf "%s " "$*"; cat'
REFUSES = '[ -z "$(cat)" ] || { echo "SIA stopped this." >&2; exit 2; }'
OLDER = "echo 'usage: sia' >&2; exit 2"
LINES = hook_lines.placeholders("x")


def machine(home, script, folder="bin"):
    (home / "bin").mkdir(parents=True)
    for name in ("cat", "dirname", "git", "grep", "readlink", "sh"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    if script:
        (home / folder).mkdir(parents=True, exist_ok=True)
        (home / folder / "sia").write_text(f"#!/bin/sh\n{script}\n")
        (home / folder / "sia").chmod(0o755)
    return {
        "PATH": str(home / "bin"),
        "HOME": str(home),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "LANG": "C.UTF-8",
    }


def start(way, line, environment, event=EVENT, cwd=None):
    """The exit code, stdout and stderr."""
    powershell = [PWSH, "-NoProfile", "-NonInteractive", "-Command"]
    # Only Windows parts the PATH with a semicolon.
    ours, file = line.replace('";$home', '":$home'), f"{environment['HOME']}/event.json"
    with open(file, "w", encoding="utf-8") as kept:
        kept.write(event)
    quoted = file.replace("'", "''")
    command = {
        "sh": ["/bin/sh", "-c", line],
        "bash": [shutil.which("bash"), "-c", line],
        "cursor": [shutil.which("bash"), "-c", f"{line} <<'CURSOR_HOOK_EOF'\n{event}\nCURSOR_HOOK_EOF"],
        "pwsh": [*powershell, ours],
        "gemini-pwsh": [*powershell, f"{ours}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}"],
        "cursor-pwsh": [*powershell, f"Get-Content -LiteralPath '{quoted}' -Raw | & {{ $input | {ours} }}"],
    }[way]
    stdin = "" if way.startswith("cursor") else event
    done = subprocess.run(
        command,
        input=stdin,
        env=environment,
        cwd=cwd or environment["HOME"],
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout.strip(), done.stderr.strip()


def in_powershell(*cases):
    return [pytest.param(*case, marks=[pytest.mark.slow, needs_pwsh]) for case in cases]


@pytest.mark.parametrize(
    ("kind", "way"),
    [
        *(
            (kind, way)
            for kind in ("hook", "hook_with_cmd", "hook_or_exit_1", "hook_sh")
            for way in ("sh", "bash")
        ),
        ("hook", "cursor"),
        ("hook_or_exit_1", "cursor"),
        *in_powershell(
            ("hook", "gemini-pwsh"),
            ("hook", "cursor-pwsh"),
            ("hook_or_exit_1", "cursor-pwsh"),
            ("hook_with_cmd", "pwsh"),
            ("hook_powershell", "pwsh"),
        ),
    ],
)
def test_sia_gets_the_event_whole_and_its_absence_is_harmless(tmp_path, kind, way):
    private = machine(tmp_path / "Pat O'Brien", ECHOES, hook_lines.PRIVATE_BIN)
    assert start(way, LINES[kind], private) == (0, f"hook x {EVENT}", "")
    for name, script in {"none": None, "older": OLDER}.items():
        assert start(way, LINES[kind], machine(tmp_path / name, script)) == (kind == "hook_or_exit_1", "", "")


@pytest.mark.parametrize("way", ["sh", "bash", *in_powershell(["pwsh"])])
def test_exit_2_is_passed_on_only_for_a_refusal(tmp_path, way):
    line = LINES["hook_exit_2"]
    assert start(way, line, machine(tmp_path / "refuses", REFUSES)) == (2, "", "SIA stopped this.")
    for name, script in {"none": None, "older": OLDER, "content": "exit 0"}.items():
        assert start(way, line, machine(tmp_path / name, script))[:2] == (0, "")


def plugin_lines(host, event):
    root = REPOSITORY / "plugins" / host
    hooks = [
        group["hooks"][0] for group in json.loads((root / "hooks/hooks.json").read_text())["hooks"][event]
    ]
    return [each.get("commandWindows", each["command"]) for each in hooks]


@pytest.mark.slow
@needs_pwsh
def test_no_line_has_syntax_that_windows_powershell_lacks(tmp_path):
    lines = [line for kind, line in LINES.items() if kind != "hook_sh"]
    lines += [line for host in ("claude", "codex", "gemini") for line in plugin_lines(host, "SessionStart")]
    script = """
        foreach ($line in Get-Content -Raw event.json | ConvertFrom-Json) {
            $tokens = $faults = $null
            $null = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$tokens, [ref]$faults)
            $faults.Count + @($tokens | Where-Object Kind -match "AndAnd|OrOr|Question|^Ampersand").Count
        }"""
    assert start("pwsh", script, machine(tmp_path, None), json.dumps(lines))[1].split() == ["0"] * len(lines)


@pytest.mark.slow
@needs_pwsh
def test_in_powershell_a_plugin_guards_unless_the_adapter_does_and_tells_of_a_missing_sia(solo, tmp_path):
    opened = dict.fromkeys(("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"), str(solo.root))
    with_sia, without = machine(tmp_path / "a", ECHOES) | opened, machine(tmp_path / "b", None) | opened

    def said(host, environment=with_sia, index=0):
        code, out, error = start(
            "pwsh", plugin_lines(host, "SessionStart")[index], environment, cwd=solo.root
        )
        assert (code, error) == (0, "")
        return out

    solo.sia("adapter", "install", "--host", "gemini")
    assert [said(host) for host in ("claude", "codex", "gemini")] == [
        f"hook claude {EVENT}",
        f"hook codex {EVENT}",
        "",
    ]
    assert said("claude", without) == said("claude", index=1) == ""
    assert "not enforced" in json.loads(said("claude", without, 1))["hookSpecificOutput"]["additionalContext"]


def writing(root, path):
    given = {"path": path, "file_text": "é", "text": "é"}
    return {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "cwd": root,
        "tool_name": "Write",
        "tool_input": given,
    }


@pytest.mark.slow
@needs_pwsh
def test_copilot_in_powershell_is_guarded_by_claude_codes_hook(solo, tmp_path):
    solo.learn(RULE, "--never-touch", "--scope", "菜单/**")
    solo.sia("adapter", "install", "--host", "claude")
    line = json.loads(solo.read(".claude/settings.json"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    environment = machine(tmp_path / "home", f'exec {PYTHON} -m sia "$@"') | {
        "COPILOT_PROJECT_DIR": str(solo.root)
    }

    def answer(path):
        event = json.dumps({**writing(str(solo.root), path), "timestamp": "now"}, ensure_ascii=False)
        return start("pwsh", line, environment, event, solo.root)

    assert answer("café.txt") == (0, "", "")
    code, out, _ = answer("菜单/café.txt")
    assert (code, RULE in json.loads(out)["permissionDecisionReason"]) == (0, True)


@pytest.mark.slow
@needs_wine
def test_on_windows_the_lines_guard_in_cmd_and_the_doctor_needs_no_sh(windows):
    project = windows.project("José's hooks")
    project.sia("init", "--mode", "solo")
    project.learn(RULE, "--never-touch", "--scope", "菜单/**")
    project.sia("adapter", "install", "--host", "cursor")
    assert [each["code"] for each in project.sia("doctor")["findings"]] == ["hooks-unheard"]

    def run(host, kind, event, **options):
        line = hook_lines.placeholders(host)[kind]
        return project.cmd(line, stdin=json.dumps(event, ensure_ascii=False), **options)

    bad, good = (writing(project.path, f"{project.path}\\{name}") for name in ("菜单\\a.txt", "a.txt"))
    assert (
        RULE
        in json.loads(run("codex", "hook_with_cmd", bad).out)["hookSpecificOutput"][
            "permissionDecisionReason"
        ]
    )
    refused = run("kiro", "hook_exit_2", {**bad, "tool_name": "fs_write"})
    assert (refused.code, RULE in refused.err) == (2, True)
    assert run("kiro", "hook_exit_2", {**good, "tool_name": "fs_write"}).code == 0
    windows.project("older").write("sia.bat", "@echo usage 1>&2\r\n@exit /b 2\r\n")
    for folder in ("D:\\nowhere", "D:\\older"):
        for kind in ("hook_with_cmd", "hook_exit_2"):
            done = run("codex", kind, bad, WINEPATH=folder)
            assert (done.code, done.out) == (0, ""), (folder, kind)

    # Editors send URIs, and Cursor's event may have passed through PowerShell 5.1's code page.
    uri = "file:///d%3A/Jos%C3%A9's%20hooks/%E8%8F%9C%E5%8D%95/a.txt"
    assert "SIA stopped" in project.call("hook", "copilot", stdin=json.dumps(writing(project.path, uri))).out
    event = {
        **writing("", "菜单/a.txt"),
        "hook_event_name": "preToolUse",
        "workspace_roots": ["/d:/José's hooks"],
    }
    sent = json.dumps(event, ensure_ascii=False)
    misread = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in sent.encode())
    for each in (sent, misread):
        assert "SIA stopped" in project.call("hook", "cursor", stdin="\ufeff" + each).out
