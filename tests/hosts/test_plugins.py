"""The committed plugins, and their launcher on a machine with and without SIA."""

import json
import os
import runpy
import subprocess
import sys

import pytest
from support import REPOSITORY

from sia.hosts import hook_lines, host_table, trust


def test_the_committed_plugins_are_current():
    generated = runpy.run_path(str(REPOSITORY / "plugins/generate.py"))["files"]()
    stale = [name for name, content in generated.items() if (REPOSITORY / name).read_text() != content]
    present = (
        path for host in ("claude", "codex", "gemini") for path in REPOSITORY.glob(f"plugins/{host}/**/*")
    )
    extra = {str(path.relative_to(REPOSITORY)) for path in present if path.is_file()} - generated.keys()
    assert not stale and not extra, "run `make plugins`"


@pytest.fixture
def launch(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    others = [each for each in os.get_exec_path() if not os.path.exists(f"{each}/sia")]
    environment = {"PATH": os.pathsep.join([str(tmp_path / "bin"), *others]), "HOME": str(tmp_path)}

    def run(cwd, *arguments, stdin=""):
        command = ["sh", REPOSITORY / "plugins/codex/launch.sh", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def private_sia(home, script):
    (home / hook_lines.PRIVATE_BIN).mkdir(parents=True)
    (home / hook_lines.PRIVATE_BIN / "sia").write_text(f"#!/bin/sh\n{script}\n")
    (home / hook_lines.PRIVATE_BIN / "sia").chmod(0o755)


def test_with_no_sia_only_a_sia_project_hears_of_it(launch, solo, tmp_path):
    (solo / "src").mkdir()
    assert launch(solo.root, "hook", "codex") == launch(tmp_path, "notice", "codex") == ""
    notice = json.loads(launch(solo / "src", "notice", "codex"))
    assert "sia-set-up-project" in notice["hookSpecificOutput"]["additionalContext"]


def test_a_sia_with_no_hooks_blocks_nothing(launch, solo, tmp_path):
    private_sia(tmp_path, "echo usage >&2; exit 2")
    assert launch(solo.root, "hook", "codex") == ""
    assert "not enforced" in launch(solo.root, "notice", "codex")


def test_with_no_sia_the_mcp_server_has_no_tools(launch, tmp_path):
    methods = ["server/discover", "initialize", "tools/list"]
    lines = [json.dumps({"id": number, "method": method}) for number, method in enumerate(methods)]
    stdin = "\n".join(["not json", '{"method": "notifications/initialized"}', *lines])
    unknown, started, listed = map(json.loads, launch(tmp_path, "mcp", stdin=stdin).splitlines())
    assert unknown["error"]["code"] == -32601
    assert started["result"]["serverInfo"]["name"] == "sia"
    assert listed["result"] == {"tools": []}


def test_the_plugin_stands_aside_only_for_hooks_that_codex_trusts(launch, folder, tmp_path):
    private_sia(tmp_path, "echo answered")
    folder.sia("adapter", "install", "--host", "codex")
    assert launch(folder.root, "hook", "codex") == "answered\n"
    (tmp_path / ".codex").mkdir()
    with open(tmp_path / ".codex/config.toml", "w") as config:
        for entry in host_table.hook_entries(host_table.load("codex")):
            key = f"{folder / trust.CODEX_HOOKS}:{trust.codex_event(entry)}:0:0"
            config.write(f'[hooks.state."{key}"]\ntrusted_hash = "{trust.codex_seal(entry)}"\n')
    assert launch(folder.root, "hook", "codex") == ""


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_the_plugin_stands_aside_for_the_adapter_and_not_for_a_mention_of_it(launch, folder, tmp_path, host):
    private_sia(tmp_path, "echo answered")
    folder.write(
        f".{host}/settings.json", json.dumps({"permissions": {"deny": [f"Bash(sia hook {host}:*)"]}})
    )
    assert launch(folder.root, "hook", host) == "answered\n"
    folder.sia("adapter", "install", "--host", host)
    assert launch(folder.root, "hook", host) == ""


def test_the_search_for_a_project_stops_at_a_checkout_and_not_at_an_empty_git_folder(launch, solo):
    (solo / "src/.git").mkdir(parents=True)
    solo.write("module/.git", "gitdir: ../.git/modules/module\n")
    solo.write("other/.git/HEAD", "ref: refs/heads/main\n")
    solo.write("tree/.git", f"gitdir: {solo.root}/.git/worktrees/tree\n")
    told = [name for name in ("src", "module", "other", "tree") if launch(solo / name, "notice", "codex")]
    assert told == ["src", "module"]
