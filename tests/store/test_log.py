"""The log's format, and the index as a faithful copy of it."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from store.damage import RECORD, contents, contexts
from support import INTAKE

from sia.base import files
from sia.base.hashes import canonical, digest
from sia.store import json_files, layout, log
from sia.store.log_index import Index


def transaction(reason, clock=1, parents=()):
    records = log.scrub([{"type": "change.abandoned", "change": "one", "reason": reason}])
    return log.build(
        records, clock=clock, at="then", parents=list(parents), actor={"user": "ann", "agent": None}
    )


@given(
    st.text(st.characters()),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_text_comes_back_from_a_file_however_it_was_saved(reason, encoding, newline):
    made = transaction(reason)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, log.name_of(made)).write_text(files.pretty(made), encoding=encoding, newline=newline)
        assert log.read(folder, log.name_of(made)) == made


@given(st.data())
def test_no_edit_of_one_character_changes_a_transaction_unnoticed(data):
    made = transaction("It was not needed.")
    source = files.pretty(made).replace('"format": 1,', "").replace("{", '{"format": 1,', 1)
    at = data.draw(st.integers(len('{"format": 1,'), len(source) - 1))
    try:
        found = log.verify(source[:at] + data.draw(st.text(max_size=1)) + source[at + 1 :], log.name_of(made))
    except json_files.Unreadable:
        return
    assert found == made


@settings(max_examples=25)
@given(st.lists(st.sets(st.integers(0, 5)), min_size=1, max_size=6))
def test_the_index_depends_only_on_which_files_are_there_and_not_on_how_they_came(checkouts):
    known = []
    for number in range(6):
        known.append(transaction(f"reason {number}", number // 2, [each["id"] for each in known[-2:-1]]))
    with tempfile.TemporaryDirectory() as folder, closing(Index(f"{folder}/log", f"{folder}/cache")) as index:
        Path(folder, "log").mkdir()
        for wanted in checkouts:
            for number, each in enumerate(known):
                path = Path(folder, "log", log.name_of(each))
                if number not in wanted:
                    path.unlink(missing_ok=True)
                elif not path.exists():
                    path.write_text(files.pretty(each))
            index.refresh()
            present = sorted((known[number] for number in wanted), key=log.name_of)
            parents = {parent for each in present for parent in each["parents"]}
            assert index.of_change("one") == [{"at": "then", **each["records"][0]} for each in present]
            assert index.heads() == [each["id"] for each in present if each["id"] not in parents]


def plant(project, **fields):
    """A transaction as another version of SIA would write it."""
    made = {key: value for key, value in {**transaction("Planted."), **fields}.items() if key != "id"}
    made["id"] = digest(canonical(made), 16)
    project.write(f".sia/log/{log.name_of(made)}", json.dumps(made).encode())


@pytest.mark.parametrize("fields", [{"format": 99}, {"records": [{"type": "not.invented.yet"}]}])
def test_a_log_from_a_newer_sia_is_refused_and_left_as_it_was(solo, fields):
    plant(solo, **fields)
    before = contents(solo / ".sia")
    assert "[store-too-new]" in solo.refused("advance")
    assert solo.sia("doctor", "--fix", code=1)["repaired"] == []
    assert contents(solo / ".sia") == before


def test_a_field_that_a_later_version_added_is_no_obstacle(solo):
    plant(solo, signature="abc")
    assert solo.sia("advance")["current_stage"] == "spec"


@pytest.mark.requirement
def test_a_secret_reaches_no_file_of_the_store(solo):
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
    solo.sia(*RECORD, f"Pushed with {secret}")
    assert not any(secret.encode() in each for each in contents(solo / ".sia").values() if each)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE record SET body = replace(body, 'intake', 'plan')",
        "UPDATE record SET body = '{}'",
        "UPDATE record SET body = NULL",
        "UPDATE txn SET body = x'ff00'",
        "UPDATE record SET body = CAST(x'ff' AS TEXT)",
        "UPDATE memo SET body = '[1]'",
        "UPDATE meta SET value = 'x' WHERE key != 'folder'",
        "DELETE FROM meta WHERE key != 'folder'",
        "DROP TABLE record",
        "ALTER TABLE txn RENAME COLUMN id TO other",
    ],
)
def test_an_index_that_was_meddled_with_changes_no_answer(solo, statement):
    solo.sia("advance", "--evidence", solo.write("intake.md", INTAKE))
    before = solo.sia("next"), solo.sia("log")
    with closing(sqlite3.connect(solo / ".sia/cache" / layout.INDEX, isolation_level=None)) as db:
        db.execute(statement)
    assert (solo.sia("next"), solo.sia("log")) == before
    solo.sia(*RECORD, "afterwards")
    assert contexts(solo) == ["afterwards"]
    assert solo.sia("doctor")["findings"] == []
