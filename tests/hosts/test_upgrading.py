"""The doctor names the command that upgrades SIA, and afterwards refreshes what the older version wrote."""

import json
import os
import sys

import pytest
from support import codes

from sia.base import installation
from sia.hosts import host_table

FOLDER = {"url": "file:///src/my%20sia", "dir_info": {}}
GIT = {"url": "file:///src/sia", "vcs_info": {"vcs": "git", "commit_id": "1f", "requested_revision": "main"}}
WHEEL = {"url": "file:///src/sia-1.0.0-py3-none-any.whl", "archive_info": {}}
PIP = "/env/python -m pip install --force-reinstall"
SKILL = ".claude/skills/sia/SKILL.md"


@pytest.mark.parametrize(
    ("mark", "installer", "record", "team", "expected"),
    [
        ("pipx_metadata.json", "pip", FOLDER, False, "pipx install --force '/src/my sia'"),
        ("pipx_metadata.json", "uv", FOLDER, True, "pipx install --force '/src/my sia[team]'"),
        ("uv-receipt.toml", "uv", GIT, False, "uv tool install --reinstall git+file:///src/sia@main"),
        ("other", "pip", GIT, True, f"{PIP} 'sia[team] @ git+file:///src/sia@main'"),
        (
            "other",
            "pip",
            {**FOLDER, "dir_info": {"editable": True}},
            False,
            f"{PIP} --editable '/src/my sia'",
        ),
        (
            "other",
            "uv",
            WHEEL,
            False,
            "uv pip install --python /env/python --reinstall-package sia /path/to/new.whl",
        ),
        ("other", "pip", None, False, f"{PIP} /path/to/sia"),
    ],
)
def test_the_command_follows_the_installer_and_the_source(
    tmp_path, monkeypatch, mark, installer, record, team, expected
):
    (tmp_path / mark).touch()
    (info := tmp_path / "sia-1.0.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: sia\nVersion: 1.0.0\n")
    (info / "INSTALLER").write_text(installer + "\n")
    if record:
        (info / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/env/python")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert installation.command(team=team) == expected


@pytest.fixture
def older(solo, monkeypatch):
    """A project whose adapter and git hook are as another version wrote them."""
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    with monkeypatch.context() as patch:
        read = host_table.resources.read
        patch.setattr(host_table.resources, "read", lambda name: read(name).replace("sia next", "sia former"))
        host_table.load.cache_clear()
        solo.sia("adapter", "install", "--host", "claude")
    host_table.load.cache_clear()
    solo.sia("git-hooks", "install")
    solo.replace(".git/hooks/pre-commit", "--staged", "--former")
    (solo / ".git/hooks/commit-msg").unlink()
    assert "sia former" in solo.read(SKILL)
    return solo


def test_the_doctor_refreshes_what_was_installed_and_keeps_edits(older):
    mine = ".claude/skills/sia-orchestrate/SKILL.md"
    older.write(mine, "My own words.\n")
    before = older.sia("doctor")
    assert "adapter-stale" in codes(before)
    assert (
        installation.command() in {each["name"]: each for each in before["checks"]}["installation"]["detail"]
    )
    after = older.sia("doctor", "--fix")
    assert len(after["repaired"]) == 2 and "adapter-stale" not in codes(after)
    assert "former" not in older.read(SKILL) + older.read(".git/hooks/pre-commit")
    assert older.read(mine) == "My own words.\n"
    assert not (older / ".git/hooks/commit-msg").exists()
    assert older.sia("doctor", "--fix")["repaired"] == []


def test_an_older_sia_leaves_the_files_of_a_newer_one(older):
    config = json.loads(older.read(".sia/config.json"))
    older.write(".sia/config.json", json.dumps({**config, "schema_version": 99}))
    assert "store-too-new" in codes(older.sia("doctor", "--fix", code=1))
    assert "sia former" in older.read(SKILL)
