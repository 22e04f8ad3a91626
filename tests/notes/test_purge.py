import json
import shutil

import pytest
from support import codes

from sia.base import files

SECRET = "zebra7quartz9lamp"


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))


def add(project, title, *flags):
    return project.sia("note", "add", "--kind", "decision", "--title", title, *flags)["id"]


def holders(*folders):
    every = (each for folder in folders for each in folder.rglob("*") if each.is_file())
    return [each.name for each in every if b"quartz" in each.read_bytes().lower()]


def warm(project):
    for command in (["search", "staging database"], ["next"], ["index"], ["log"]):
        project.sia(*command)


def purge(project, name):
    return project.sia("memory", "purge", name, "--reason", "A password")


@pytest.fixture
def leaked(solo):
    """The leak shares its transaction with the end of an older note."""
    solo.old = add(solo, "The staging database is open")
    solo.leak = solo.sia(
        "note", "supersede", solo.old, "--title", f"The staging database opens with {SECRET}"
    )["id"]
    solo.sia("note", "link", add(solo, "Nightly jobs read replicas"), "depends_on", solo.leak)
    warm(solo)
    return solo


def test_a_purge_leaves_the_text_nowhere_and_says_what_it_cannot_reach(leaked):
    leaked.commit()
    commit = leaked.git("rev-parse", "--short", "HEAD").strip()
    leaked.sia("memory", "export", "--output", "backup.json")
    leaked.write(".sia/local/set-aside/old.json", f"cut short {SECRET}")
    warm(leaked)
    done = purge(leaked, leaked.leak)
    assert holders(leaked / ".sia") == []
    assert (done["commits"], done["files"], len(done["removed"])) == ([commit], ["backup.json"], 2)
    assert "Rotate" in done["cautions"][0] and commit in done["cautions"][1]
    assert leaked.sia("note", "show", leaked.old)["status"] == "superseded"
    assert leaked.sia("memory", "import", "backup.json")["purged"] == 1
    (leaked / "backup.json").unlink()
    assert leaked.sia("doctor", "--fix")["findings"] == []
    leaked.refused("note", "show", leaked.leak, "--as-of", commit)
    before = leaked.log_files()
    assert purge(leaked, leaked.leak)["commits"] == [commit]
    assert leaked.log_files() == before
    shutil.rmtree(leaked / ".sia/log")
    leaked.sia("doctor", "--fix")
    warm(leaked)
    assert (leaked.log_files(), holders(leaked / ".sia")) == (before, [])


@pytest.mark.parametrize("place", ["--private", "--personal"])
def test_a_private_or_personal_note_is_purged_without_a_word_in_the_log(solo, tmp_path, place):
    name, before = add(solo, f"The staging database opens with {SECRET}", place), solo.log_files()
    warm(solo)
    assert purge(solo, name)["commits"] == []
    assert (holders(tmp_path), solo.log_files()) == ([], before)
    assert solo.sia("doctor")["findings"] == []


def test_a_teammate_who_pulls_loses_their_copies(leaked, tmp_path):
    leaked.commit()
    mate = leaked.clone(tmp_path / "mate")
    warm(mate)
    assert "notes-1.sqlite" in holders(mate / ".sia")
    purge(leaked, leaked.leak)
    leaked.commit()
    mate.git("pull", "-q")
    mate.sia("status")
    assert holders(mate / ".sia") == []
    assert mate.sia("doctor")["findings"] == []


def test_a_file_that_comes_back_stays_hidden_until_it_is_purged_again(leaked):
    leaked.commit()
    purge(leaked, leaked.leak)
    leaked.git("checkout", "HEAD", "--", ".sia/log")
    assert SECRET not in json.dumps(leaked.sia("note", "list", "--all"))
    assert codes(leaked.sia("doctor", "--fix", code=1)) == ["purge-unfinished"]
    purge(leaked, leaked.leak)
    assert (holders(leaked / ".sia"), leaked.sia("doctor")["findings"]) == ([], [])


@pytest.mark.parametrize(
    ("step", "after"), [("write", 0), ("write", 1), ("remove", 0), ("remove", 9), ("remove", 14)]
)
def test_a_purge_that_is_cut_off_is_finished_by_the_next(leaked, monkeypatch, step, after):
    real, calls = getattr(files, step), iter(range(1_000))

    def dying(*arguments, **options):
        if next(calls) == after:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, step, dying)
        assert leaked.call("memory", "purge", leaked.leak, "--reason", "A password").code != 0
    purge(leaked, leaked.leak)
    assert (holders(leaked / ".sia"), leaked.sia("doctor")["findings"]) == ([], [])
    assert leaked.sia("note", "show", leaked.old)["status"] == "superseded"


def test_only_a_person_purges_and_the_reason_does_not_leak_it_again(leaked, monkeypatch):
    assert "repeats" in leaked.refused("memory", "purge", leaked.leak, "--reason", f"It had {SECRET}")
    assert "unknown-note" in leaked.refused("memory", "purge", "note-0000000000", "--reason", "A key")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "person-only" in leaked.refused("memory", "purge", leaked.leak, "--reason", "A key")
