"""Private notes and what undo needs outlive `git clean -fdx` and `git worktree remove`."""

import shutil

import pytest
from hooking import Conversation
from support import CODE, Scratch, codes

from sia.store import lasting

SECRET = "zebra7quartz9lamp"


def note(project, title, cwd="."):
    return project.sia("note", "add", "--kind", "concept", "--title", title, "--private", cwd=cwd)["id"]


def titles(project, cwd="."):
    return sorted(each["title"] for each in project.sia("note", "list", cwd=cwd)["notes"])


def talk(project, path, content, session="one"):
    agent = Conversation(project, "claude")
    assert not agent.write(path, session_id=session).refusal
    project.write(path, content)
    agent.send("PostToolUse", **agent.writing(path), tool_response={}, session_id=session)


def worktree(project, place):
    project.git("worktree", "add", "-q", "-b", place.name, str(place))
    return Scratch(place, git=False)


def steps(project):
    return [each["id"] for each in project.sia("change", "diff")["steps"]]


@pytest.fixture
def shop(solo):
    solo.write("shop.py", CODE)
    solo.commit()
    return solo


@pytest.fixture
def as_before(monkeypatch):
    """Does work as the last release did, and as a sandbox with a read-only `.git` does: all in `.sia/local`."""

    def do(work):
        with monkeypatch.context() as patch:
            patch.setattr(lasting, "is_writable", lambda _: False)
            return work()

    return do


def test_git_clean_loses_neither_a_private_note_nor_an_undo(shop):
    note(shop, "Staging is slow on Mondays")
    talk(shop, "shop.py", CODE + "x = 1\n")
    shop.git("clean", "-qfdx")
    assert titles(shop) == ["Staging is slow on Mondays"]
    shop.sia("undo", "one", "--apply")
    assert (shop.read("shop.py"), shop.sia("doctor")["findings"]) == (CODE, [])


def test_a_note_outlives_a_store_that_was_never_committed(solo):
    note(solo, "Staging is slow on Mondays")
    solo.git("clean", "-qfdx")
    solo.sia("init", "--mode", "solo")
    assert titles(solo) == ["Staging is slow on Mondays"]


@pytest.mark.slow
def test_an_open_task_can_be_undone_after_git_clean(shop):
    shop.to_execution()
    shop.commit()
    shop.write("shop.py", CODE + "x = 1\n")
    shop.git("clean", "-qfdx")
    shop.sia("undo", "T001", "--apply")
    assert shop.read("shop.py") == CODE


@pytest.mark.slow
def test_what_a_removed_worktree_noted_and_did_is_still_there(shop, tmp_path):
    side = worktree(shop, tmp_path / "side")
    note(side, "Staging is slow on Mondays")
    talk(side, "shop.py", CODE + "x = 1\n")
    side.commit()
    assert "no edits on record" in shop.refused("undo", "one")
    shop.git("merge", "-q", "side")
    shop.git("worktree", "remove", str(side.root))
    assert (titles(shop), steps(shop)) == (["Staging is slow on Mondays"], [])
    shop.sia("undo", "one", "--apply")
    assert shop.read("shop.py") == CODE
    assert "undone already" in shop.refused("undo", "one")


@pytest.mark.slow
def test_projects_of_one_repository_keep_their_notes_apart_and_take_them_along(folder):
    for name in ("api", "web"):
        folder.write(f"{name}/a.py", "x = 1\n")
        folder.sia("init", "--mode", "solo", cwd=name)
        note(folder, f"About {name}", name)
    folder.commit()
    folder.git("mv", "api", "server")
    assert (titles(folder, "server"), titles(folder, "web")) == (["About api"], ["About web"])
    folder.git("clean", "-qfdx")
    assert titles(folder, "server") == ["About api"]


def test_without_git_they_stay_in_the_store_until_there_is_git(tmp_path):
    plain = Scratch(tmp_path / "plain", git=False)
    plain.sia("init", "--mode", "solo")
    note(plain, "Staging is slow on Mondays")
    assert len(list(plain.root.glob(".sia/local/notes/*.json"))) == 1
    plain.git("init", "-q")
    assert titles(plain) == ["Staging is slow on Mondays"]
    assert not (plain / ".sia/local/notes").exists()


@pytest.mark.slow
def test_what_was_stored_in_local_is_read_beside_the_rest_and_then_moved(shop, as_before):
    note(shop, "Alpha")
    talk(shop, "shop.py", CODE + "x = 1\n")
    as_before(lambda: (note(shop, "Beta"), talk(shop, "shop.py", CODE + "x = 2\n")))
    assert all(any((shop / ".sia/local" / name).iterdir()) for name in ("notes", "images", "steps"))
    assert as_before(lambda: titles(shop)) == ["Alpha", "Beta"]
    assert as_before(lambda: codes(shop.sia("doctor"))) == ["store-unwritable"]
    shop.sia("status")
    shop.git("clean", "-qfdx")
    shop.sia("undo", "one", "--apply")
    assert (titles(shop), shop.read("shop.py")) == (["Alpha", "Beta"], CODE)


@pytest.mark.slow
def test_the_doctor_moves_what_every_worktree_stored(shop, tmp_path, as_before):
    side = worktree(shop, tmp_path / "side")
    as_before(lambda: note(side, "Alpha"))
    assert "side" in " ".join(shop.sia("doctor", "--fix")["repaired"])
    shutil.rmtree(side.root)
    assert titles(shop) == ["Alpha"]


@pytest.mark.slow
def test_a_purge_reaches_the_images_and_the_other_worktrees(shop, tmp_path):
    side = worktree(shop, tmp_path / "side")
    name = note(shop, f"The staging database opens with {SECRET}")
    talk(side, "a.txt", SECRET)
    (side / "a.txt").unlink()
    for project in (shop, side):
        project.sia("search", "staging database")
    shop.sia("memory", "purge", name, "--reason", "A password")
    held = [each for each in tmp_path.rglob("*") if each.is_file() and b"quartz" in each.read_bytes()]
    assert (held, titles(side), side.sia("doctor")["findings"]) == ([], [], [])
