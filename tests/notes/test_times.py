import random
import shutil

import pytest
from noting import add, own_home, recalled, show, titles  # noqa: F401

from sia.notes import editing, writing
from sia.notes.notebook import Notebook
from sia.project import notebooks
from sia.project.caller import Context
from sia.store import layout


def test_what_held_then_and_what_was_known_then(solo):
    old = add(solo, "Host on Heroku", "--valid-from", "2020-01-10")
    solo.sia("note", "supersede", old["id"], "--title", "Host on Fly", "--valid-from", "10 days ago")
    assert titles(solo, "--as-of", "2020-01-09") == []
    assert titles(solo, "--as-of", "2020-01-10") == titles(solo, "--as-of", "30 days ago") == [old["title"]]
    assert titles(solo, "--as-of", "last week") == titles(solo) == ["Host on Fly"]
    assert [each["id"] for each in recalled(solo, "host", "--as-of", "30 days ago")] == [old["id"]]
    assert show(solo, old, "--as-of", "30 days ago")["backlinks"] == []
    assert titles(solo, "--all", "--known-at", "yesterday") == []
    assert titles(solo, "--as-of", "2021-01-01", "--known-at", "now") == [old["title"]]


def test_an_end_set_for_later_can_be_brought_forward(solo):
    note = add(solo, "Freeze the schema", "--expires", "in 30 days")
    assert titles(solo, "--as-of", "in 31 days", "--status", "expired") == [note["title"]]
    assert solo.sia("note", "retract", note["id"], "--valid-to", "in 1 week")["status"] == "active"
    assert solo.sia("note", "retract", note["id"])["status"] == "retracted"


def test_a_time_that_is_unclear_is_refused(solo):
    for given, said in {
        "03/04/2026": "ambiguous",
        "3.4.26": "ambiguous",
        "30 days": "ambiguous",
        "2026-02-30": "not a real date",
        "999999 years ago": "not a real date",
        "some time": "neither",
    }.items():
        assert said in solo.refused("note", "list", "--as-of", given)


def test_branches_have_their_own_notes_and_merge_cleanly(solo):
    base = add(solo, "Base")
    solo.commit()
    solo.git("tag", "1.2")
    solo.git("checkout", "-q", "-b", "side")
    add(solo, "Side")
    solo.sia("note", "retract", base["id"])
    solo.commit()
    solo.git("checkout", "-q", "main")
    assert titles(solo) == ["Base"]
    add(solo, "Trunk")
    solo.commit()
    assert titles(solo, "--as-of", "side") == ["Side"]
    assert titles(solo, "--as-of", "1.2") == titles(solo, "--known-at", "HEAD~1") == ["Base"]
    solo.git("checkout", "-q", "side")
    assert titles(solo) == ["Side"]
    solo.git("merge", "-q", "--no-edit", "main")
    assert titles(solo) == ["Side", "Trunk"]


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "cut short", "holed"])
def test_a_damaged_cache_is_built_again(solo, damage):
    note = add(solo, "Use Redis for sessions")
    add(solo, "Mine", "--private")
    cache = solo / ".sia/cache" / layout.NOTE_INDEX
    held = cache.read_bytes()
    left = {"cut short": held[:20_000], "holed": held[:16_384] + b"\xff" * (len(held) - 16_384)}
    cache.write_bytes(left.get(damage, b"junk" * 999))
    if damage == "deleted":
        shutil.rmtree(cache.parent)
    assert add(solo, note["title"])["action"] == "reinforced"
    assert titles(solo) == ["Mine", note["title"]]


def _write(book, chance):
    notes, place = book.holding(), chance.choice(["project", "project", "private", "personal"])
    step = chance.choice(["add", "add", "end", "link", "replace"]) if len(notes) > 1 else "add"
    if step == "add":
        title = f"Use {chance.choice(['Redis', 'Postgres'])} for {chance.choice(['jobs', 'carts', 'logs'])}"
        about = ["."] * (place != "personal" and chance.random() < 0.3)
        writing.add(book, writing.Draft("decision", title, about=about, place=place))
        return
    one, other = chance.sample(notes, 2)
    if step == "end":
        book.commit([writing.ending(one, "Over")])
    elif step == "link":
        editing.link(book, one, "depends_on", other)
    else:
        writing.add(book, writing.Draft("decision", f"Newer {chance.random()}", place=place), one)


def _state(book):
    anchors = book.rows("SELECT note, position, body FROM anchor ORDER BY 1, 2")
    return book.where(), book.edges(ended=True), book.events(), anchors


@pytest.mark.parametrize(
    "seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 9))]
)
def test_the_projection_equals_one_built_from_scratch(solo, seed):
    chance, context, branches = random.Random(seed), Context(str(solo.root)), ["main", "a", "b"]
    solo.commit()
    for name in branches[1:]:
        solo.git("branch", name)
    for _ in range(14):
        with notebooks.writing_notes(context) as book:
            for _ in range(chance.randint(1, 3)):
                _write(book, chance)
        solo.git("add", "-A")
        solo.git("commit", "-q", "--allow-empty", "-m", "Notes")
        solo.git(*chance.choice([("checkout",), ("merge", "--no-edit")]), "-q", chance.choice(branches))
        with notebooks.reading_notes(context) as book, Notebook(book.store) as scratch:
            scratch._cache._path = ":memory:"
            assert _state(book) == _state(scratch)


def test_a_note_that_exists_supersedes_from_when_it_began_to_hold(solo):
    old = add(solo, "Keep orders in files", "--valid-from", "2024-01-10")
    new = add(solo, "Use PostgreSQL", "--valid-from", "2024-03-01")
    solo.sia("note", "supersede", old["id"], "--by", new["id"])
    assert titles(solo, "--as-of", "2024-06-15") == ["Use PostgreSQL"]
    assert titles(solo, "--as-of", "2024-02-01") == ["Keep orders in files"]
