"""Checkpoints make a clone's first read quick, and change no answer."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from store.damage import RECORD, contexts
from support import Scratch, codes

from sia.base import files
from sia.base.errors import StoreFault
from sia.store import checkpoints, layout, log
from sia.store.log_index import Index
from sia.store.store import Store

DECOYS = ("plain", '\n      "type": "rule.retired"', '\n      "change": "other",', "\n    {", "한국어\r\n")


@pytest.fixture(autouse=True)
def short_spans(monkeypatch):
    monkeypatch.setattr(checkpoints, "SPAN", 4)
    monkeypatch.setattr(checkpoints, "MARGIN", 1)


def held(project):
    return sorted((project / ".sia/checkpoints").glob("*"))


def record(project, times):
    for number in range(times):
        project.sia(*RECORD, f"step {number}")


def renew(project):
    with Store(str(project.root)) as store:
        checkpoints.renew(store)


def grow(project, chance, clocks):
    for clock in clocks:
        said, ids = chance.choice(DECOYS), [each.stem[15:] for each in project.log_files()]
        kinds = (
            {"type": "change.abandoned", "change": chance.choice(["one", "two"]), "reason": said},
            {"type": "rule.retired", "id": "rule-1", "reason": said, "by_person": True},
        )
        made = log.build(
            chance.choices(kinds, k=chance.choice([1, 1, 1, 2])),
            clock=clock,
            at="then",
            parents=ids[-chance.choice([1, 1, 1, 2]) :],
            actor={"user": said, "agent": None},
        )
        project.write(f".sia/log/{log.name_of(made)}", files.pretty(made).encode())


def first_read(project, *, thorough):
    with closing(Index(str(project / ".sia/log"), None)) as index:
        try:
            index.refresh(thorough=thorough)
        except StoreFault as fault:
            return fault.findings
        return index.contents(), index.of_change("one"), index.of_type("rule.retired"), index.heads()


def vouch_for_anything(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "_is_sound", lambda _: True)
        renew(project)


@pytest.mark.parametrize("seed", range(25))
def test_whatever_befalls_the_log_or_its_checkpoints_a_first_read_is_as_without_them(tmp_path, seed):
    chance, project = random.Random(seed), Scratch(tmp_path, git=False)
    grow(project, chance, range(0, 180, 10))
    renew(project)
    assert len(held(project)) == 4
    for _ in range(6):
        file, own = chance.choice(project.log_files()), chance.choice(held(project) or [tmp_path / "none"])
        if (mishap := chance.randrange(10)) == 0:
            file.unlink()
        elif mishap == 1:
            grow(project, chance, chance.sample(range(220), 3))
        elif mishap == 2:
            file.write_bytes(file.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
        elif mishap == 3:
            file.write_text(json.dumps(json.loads(file.read_bytes()), indent=chance.choice([None, 2, 4])))
        elif mishap == 4:
            file.write_bytes(file.read_bytes().replace(b'"then"', b'"when"'))
        elif mishap == 5:
            own.write_bytes(chance.randbytes(20))
        elif mishap == 6 and own.exists():
            at = chance.randrange(len(own.name))
            shutil.copy(own, own.with_name(own.name[:at] + chance.choice("019a-") + own.name[at + 1 :] + "0"))
        elif mishap == 7 and own.exists():
            own.rename(own.with_name(file.stem + own.name[31:]))
        else:
            renew(project)
        assert first_read(project, thorough=False) == first_read(project, thorough=True)


def test_a_clone_checks_only_the_newest_files_and_its_reads_leave_the_tree_clean(solo, tmp_path, monkeypatch):
    record(solo, 9)
    solo.commit()
    assert len(held(solo)) == 2
    assert solo.git("check-attr", "linguist-generated", str(held(solo)[0])).endswith(": true\n")
    clone, checked, verify = solo.clone(tmp_path / "clone"), [], log.verify
    monkeypatch.setattr(log, "verify", lambda source, name: checked.append(name) or verify(source, name))
    clone.sia("next")
    assert checked == [each.name for each in clone.log_files()[8:]]
    assert contexts(clone) == contexts(solo)
    assert set(checked) == {each.name for each in clone.log_files()}
    shutil.rmtree(clone / ".sia/checkpoints")
    clone.commit()
    for command in ("next", "status", "log", "doctor"):
        clone.sia(command)
    assert clone.git("status", "--porcelain") == ""


def test_one_that_vouches_for_an_edited_file_fools_no_gate(solo, monkeypatch):
    record(solo, 6)
    solo.commit()
    solo.replace(f".sia/log/{solo.log_files()[2].name}", '"step', '"leap')
    vouch_for_anything(solo, monkeypatch)
    shutil.rmtree(solo / ".sia/cache")
    solo.sia("next")
    for command in ("advance", "check"):
        assert "[log-damaged]" in solo.call(command).err
    assert "log-damaged" in codes(solo.sia("doctor", code=1))
    solo.sia("doctor", "--fix")
    assert contexts(solo) == [f"step {number}" for number in range(6)]


def test_a_file_taken_on_a_checkpoints_word_is_restored_from_the_index(solo):
    record(solo, 6)
    shutil.rmtree(solo / ".sia/cache")
    solo.sia("next")
    lost = solo.log_files()[2]
    before = lost.read_bytes()
    lost.write_text("{")
    solo.sia("doctor", "--fix")
    assert lost.read_bytes() == before


def test_those_of_a_newer_sia_are_neither_believed_nor_removed(solo):
    record(solo, 5)
    (own,) = held(solo)
    newer = own.rename(own.with_name(own.name.rpartition("-")[0] + "-99.0.0"))
    assert not list(checkpoints.matching(str(solo / ".sia/log"), [each.name for each in solo.log_files()]))
    record(solo, 1)
    assert len(held(solo)) == 2 and newer.exists()


@pytest.mark.slow
def test_branches_that_each_replace_one_merge_cleanly_and_untrue_ones_go(solo):
    record(solo, 6)
    solo.commit()
    (old,) = held(solo)
    for branch, reverted in (("left", 2), ("right", 3)):
        solo.git("switch", "-qc", branch, "main")
        solo.log_files()[reverted].unlink()
        record(solo, 8)
        assert held(solo) and old not in held(solo)
        solo.commit()
    solo.git("merge", "-q", "--no-edit", "left")
    assert first_read(solo, thorough=False) == first_read(solo, thorough=True)
    record(solo, 8)
    true = checkpoints.matching(str(solo / ".sia/log"), [each.name for each in solo.log_files()])
    assert [name for name, _ in true] == [each.name for each in held(solo)]


def test_a_teammates_can_be_pulled_over_ones_own_and_the_double_goes_later(solo, tmp_path):
    record(solo, 3)
    solo.commit()
    clone = solo.clone(tmp_path / "clone")
    for each in (solo, clone):
        record(each, 1)
    solo.commit()
    clone.git("pull", "-q", "--ff-only")
    assert len(held(clone)) == 2
    record(clone, 3)
    assert [each.name[:31] for each in held(clone)] == [each.stem for each in clone.log_files()[:8:4]]


def test_an_index_of_an_earlier_format_is_read_again(solo):
    record(solo, 2)
    with closing(sqlite3.connect(solo / ".sia/cache" / layout.INDEX, isolation_level=None)) as db:
        db.executescript(
            "UPDATE txn SET body = CAST(body AS TEXT); DELETE FROM record; PRAGMA user_version = 1"
        )
    assert contexts(solo) == ["step 0", "step 1"]
    assert solo.sia("doctor")["findings"] == []


def are_all_true(project):
    true = checkpoints.matching(str(project / ".sia/log"), [each.name for each in project.log_files()])
    return [name for name, _ in true] == [each.name for each in held(project)] != []


def test_one_that_a_merge_made_untrue_is_renewed_by_the_next_write_and_no_other(solo):
    record(solo, 5)
    old = held(solo)
    grow(solo, random.Random(1), [int(solo.log_files()[1].name[:14])])
    solo.sia("status")
    assert held(solo) == old and not are_all_true(solo)
    record(solo, 1)
    assert are_all_true(solo)
    renewed = held(solo)[0]
    record(solo, 1)
    assert held(solo)[0] == renewed


def test_a_write_that_finds_them_true_leaves_them_and_does_not_hash_again(solo, monkeypatch):
    record(solo, 5)
    before = held(solo)
    monkeypatch.setattr(checkpoints, "matching", None)
    record(solo, 1)
    assert held(solo) == before != []


def test_a_purge_and_the_doctor_renew_them(solo):
    secret = solo.sia("note", "add", "--kind", "bug", "--title", "The password is hunter2")
    record(solo, 5)
    solo.sia("memory", "purge", secret["id"], "--reason", "A secret")
    assert are_all_true(solo)
    grow(solo, random.Random(1), [int(solo.log_files()[1].name[:14])])
    solo.call("doctor")
    assert not are_all_true(solo)
    assert "checkpoints" in solo.call("doctor", "--fix").out and are_all_true(solo)
    assert "Renewed" not in solo.call("doctor", "--fix").out
