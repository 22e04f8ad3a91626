import random

import pytest
from noted_shop import Clock, ids, note, shop, words

from sia.notes import writing
from sia.notes.notebook import Notebook
from sia.store.store import Store


def state(project):
    with Store(str(project.root)) as store:
        store.refresh()
        with Notebook(store) as book:
            notes = {each["id"]: (each["place"], writing.written(each)) for each in book.holding()}
            return notes, {(each["source"], each["kind"], each["target"]) for each in book.edges()}


def test_diff_and_a_rollback_that_is_itself_rolled_back(solo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    shop(solo)
    clock = Clock(monkeypatch)
    old, bug = note(solo, "decision", "Add with floats"), note(solo, "bug", "Sums are off")
    monday = clock.tick()
    new = solo.sia("note", "supersede", old, "--title", "Whole cents only")["id"]
    solo.sia("note", "link", bug, "pertains_to", "shop/cart.py")
    mine = note(solo, "preference", "Short answers", "--personal")
    tuesday = clock.tick()

    diff = solo.sia("memory", "diff", monday)
    assert (ids(diff["added"]), diff["edges_added"]) == (
        [new, mine],
        [{"source": new, "edge": "supersedes", "target": old}],
    )
    assert [(each["id"], each["how"], each["by"]) for each in diff["ended"]] == [(old, "superseded", [new])]
    assert [(each["id"], each["fields"]) for each in diff["changed"]] == [(bug, ["about"])]
    assert "nothing changed" in words(solo, monkeypatch, "memory", "diff", monday, monday)
    assert "bad-time" in solo.refused("memory", "rollback", "03/04")

    log, before = solo.log_files(), state(solo)
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert "person-only" in solo.refused("memory", "rollback", monday)
        assert "Would append 4 records" in words(solo, monkeypatch, "memory", "rollback", monday, "--dry-run")
    assert solo.log_files() == log
    done = solo.sia("memory", "rollback", monday)
    assert (ids(done["added"]), ids(done["ended"]), set(log) < set(solo.log_files())) == ([old], [new], True)
    assert {*ids(solo.sia("note", "list")["notes"])} == {old, bug, mine}
    assert {*ids(solo.sia("note", "list", "--as-of", tuesday)["notes"])} == {new, bug, mine}
    clock.tick()
    assert solo.sia("memory", "rollback", monday)["records"] == 0
    solo.sia(*done["undo"].split()[1:])
    assert state(solo) == before


def test_an_agent_takes_back_its_own_notes_within_the_second(solo, monkeypatch):
    solo.commit()
    monkeypatch.setenv("CLAUDECODE", "1")
    guess = note(solo, "concept", "A basket is an unpaid order")
    done = solo.sia("memory", "rollback", "HEAD")
    assert ids(done["ended"]) == [guess]
    assert ids(solo.sia(*done["undo"].split()[1:])["added"]) == [guess]


def test_a_purged_note_is_not_revived(solo):
    leaked, other = note(solo, "concept", "The door code is four ones"), note(solo, "bug", "The door sticks")
    solo.sia("note", "link", other, "pertains_to", leaked)
    solo.commit()
    solo.sia("memory", "purge", leaked, "--reason", "It is a secret")
    assert solo.sia("memory", "rollback", "HEAD")["records"] == 0
    assert list(state(solo)[0]) == [other]


def _act(project, dice, number):
    notes = list(state(project)[0])
    one, other = (dice.choice(notes or ["none"]) for _ in range(2))
    kind, title = (
        dice.choice(["decision", "convention", "bug"]),
        f"{dice.choice(['Keep', 'Never keep'])} thing{number % 4} dry",
    )
    add = ["note", "add", "--kind", kind, "--title", title, "--text", f"Case {number}"]
    project.call(
        *dice.choice(
            [
                add,
                add,
                [*add, "--private"],
                [*add, "--valid-from", dice.choice(["2020-01-01", "2999-01-01"])],
                ["note", "supersede", one, "--title", f"Successor {number}"],
                ["note", "supersede", one, "--by", other],
                ["note", "retract", one],
                ["note", "retract", one, "--valid-to", dice.choice(["2021-01-01", "2998-01-01"])],
                ["note", "link", one, dice.choice(["pertains_to", "contradicts"]), other],
                ["note", "link", one, "pertains_to", other, "--remove"],
                ["note", "confirm", one, "--about", "shop/cart.py"],
                ["memory", "resolve", one, other, *dice.choice([[], ["--both"]])],
            ]
        )
    )


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 10))])
def test_after_any_story_a_rollback_gives_what_held_then(solo, monkeypatch, seed):
    shop(solo)
    dice, clock, moments = random.Random(seed), Clock(monkeypatch), []
    for number in range(36):
        if number % 6 == 5:
            moment, then = dice.choice(moments)
            solo.sia("memory", "rollback", moment)
            assert state(solo) == then
            assert solo.sia("memory", "rollback", moment)["records"] == 0
        else:
            _act(solo, dice, number)
        moment = clock.tick()
        if dice.random() < 0.3:
            monkeypatch.setenv("GIT_COMMITTER_DATE", moment)
            solo.git("add", "-A")
            solo.git("commit", "-q", "--allow-empty", "-m", "Work")
            moment = solo.git("rev-parse", "HEAD").strip()
        moments.append((moment, state(solo)))
