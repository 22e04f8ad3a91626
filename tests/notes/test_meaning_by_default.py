import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from noting import add, own_home, recalled  # noqa: F401

from sia.memory import Memory
from sia.search import word_vectors
from sia.store import layout

TITLES = (
    "Images are resized on upload",
    "Use PostgreSQL for orders",
    "Timestamps are stored in UTC",
    "Emails are sent by a background queue",
)
INTAKE = """
# Intake

People attach huge photos and pictures. Shrink each photo to a smaller thumbnail, so that pictures
download quickly. A photo keeps its proportions, and the thumbnail has fewer pixels than the picture.
"""


@pytest.fixture
def noted(solo):
    for title in TITLES:
        add(solo, title)
    return solo


def found(project, words, *flags):
    return [each["title"] for each in recalled(project, words, *flags)]


def spelled(project):
    with closing(sqlite3.connect(project / ".sia/cache" / layout.NOTE_INDEX)) as db:
        return {word for (word,) in db.execute("SELECT spelling FROM word")}


def test_a_note_is_found_by_other_words_and_an_unrelated_query_finds_none(noted):
    asked = ("shrink photo", "which database", "time zone of dates", "mail delivery worker")
    assert tuple(found(noted, each)[0] for each in asked) == TITLES
    assert Memory(noted.root).search("shrink photo")["results"][0]["title"] == TITLES[0]
    assert found(noted, "shrink photo", "--no-vectors") == []
    for unrelated in ("banana bread recipe", "who won the football match", "asdfgh qwerty", "the", "?"):
        assert found(noted, unrelated) == []


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("결제를 취소하면 환불됩니다", "환불"),
        ("결제를 취소하면 환불됩니다", "결제는"),
        ("注文をキャンセルすると返金されます", "返金"),
        ("取消订单后会自动退款", "退款"),
        ("价格已经含税了", "税"),
        ("Upload your résumé first", "RESUME"),
        ("Upload your resume first", "résumé"),
    ],
)
def test_any_script_is_found_by_part_of_a_word(solo, title, words):
    add(solo, "배송은 이틀 걸립니다")
    add(solo, title)
    assert found(solo, words) == found(solo, words, "--no-vectors") == [title]
    assert title in [each["title"] for each in solo.sia("search", words)["results"]]


def test_a_note_gains_from_its_neighbours_while_they_hold(solo):
    add(solo, "The limit is ten", "--source", "exports.md", kind="concept")
    beside = add(solo, "Exports run nightly", "--source", "exports.md", kind="concept")
    add(solo, "The limit is six", "--source", "uploads.md", kind="concept")

    def limits():
        results = recalled(solo, "limit of exports", "--no-vectors")
        return {each["title"][-3:]: each["score"] for each in results if "limit" in each["title"]}

    assert limits()["ten"] > limits()["six"]
    solo.sia("note", "retract", beside["id"])
    assert limits()["ten"] == limits()["six"]


def test_a_query_that_names_a_date_prefers_the_notes_of_then(solo):
    days = {"Checkout outage: disk": "2024-03-04", "Checkout outage: DNS": "2024-03-20"}
    for title, day in (days | {"Checkout outage: certificate": "2024-05-02"}).items():
        add(solo, title, "--valid-from", day, kind="bug")
    assert found(solo, "the outage in May")[0].endswith("certificate")
    assert found(solo, "the outage on 20 March 2024")[0].endswith("DNS")
    assert found(solo, "outage 2024-03-04")[0].endswith("disk")
    assert found(solo, "may we bake bread") == []


def test_the_words_of_a_note_that_is_gone_leave_no_vector(noted):
    noted.commit()
    secret = add(noted, "The walrus guards the upload", "--private")
    assert found(noted, "walrus") and "walrus" in spelled(noted)
    assert noted.git("status", "--porcelain") == ""
    noted.sia("memory", "purge", secret["id"], "--reason", "A secret")
    assert found(noted, "walrus") == [] and "walrus" not in spelled(noted)

    noted.git("switch", "-qc", "other")
    add(noted, "The penguin checks the upload")
    noted.commit()
    assert found(noted, "penguin")
    noted.git("switch", "-q", "main")
    noted.sia("note", "list")
    assert {"penguin", "upload"} & spelled(noted) == {"upload"}


def test_a_packet_recalls_by_meaning_and_next_loads_no_vectors(noted):
    noted.advance("docs/intake.md", INTAKE)
    add(noted, "Icons are square")
    story = "import sys; from sia.cli.entry import main; main(['next', '--json']); assert 'numpy' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", story], cwd=noted.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert TITLES[0] in done.stdout and TITLES[1] not in done.stdout


def test_without_its_vectors_a_search_says_so_and_a_change_moves_on(noted, monkeypatch):
    word_vectors._model.cache_clear()
    monkeypatch.setattr(word_vectors, "find_spec", lambda _: None)
    assert "--no-vectors" in noted.refused("search", "upload", "--kind", "note")
    assert found(noted, "upload", "--no-vectors") == [TITLES[0]]
    assert noted.advance("docs/intake.md", INTAKE)["current_stage"] == "spec"
