"""Whatever was acknowledged is there afterwards, through kills and through many writers at once."""

import json
import random
import subprocess
import threading
from collections import Counter

import pytest
from store.damage import RECORD, Killer, contexts
from support import INTAKE, SIA

from sia.store import lock
from sia.store import store as stores


def assert_healthy(project):
    report = project.sia("doctor")
    # A temporary file that a kill left behind is named after a minute, and is harmless.
    assert [each for each in report["findings"] if "local/tmp" not in each["message"]] == []
    assert not (project / ".sia/local/set-aside").exists()


@pytest.mark.parametrize("writes", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_a_writer_killed_in_mid_write_loses_nothing_that_was_acknowledged(solo, writes):
    dice, acknowledged, fates = random.Random(2), ["unharmed"], Counter()
    with Killer() as killer:
        _, steps = killer.run(solo, *RECORD, "unharmed")
        for number in range(writes):
            before, delay = (
                len(solo.log_files()),
                dice.choice([0, dice.uniform(0, 0.002)]) if writes > 20 else 0,
            )
            code, _ = killer.run(solo, *RECORD, f"victim {number}", step=dice.randint(1, steps), delay=delay)
            assert code in (0, -9)
            acknowledged += [f"victim {number}"] if code == 0 else []
            fates[code, len(solo.log_files()) - before] += 1
            json.loads(solo.read(".sia/state.json"))
            # Often nothing tidies up in between, so that one kill lands on the remains of another.
            if dice.random() < 0.4:
                solo.sia(*RECORD, f"survivor {number}")
                acknowledged.append(f"survivor {number}")
    found = contexts(solo)
    assert [each for each in found if each in acknowledged] == acknowledged
    assert len(found) == len(set(found)) == len(solo.read(".sia/events.jsonl").splitlines())
    assert min(fates[-9, 0], fates[-9, 1]) >= writes // 10, "kills must land on both sides of the commit"
    assert writes < 200 or list((solo / ".sia/local/tmp").iterdir()), "and inside a file's write"
    assert_healthy(solo)


@pytest.mark.slow
def test_a_gate_killed_at_any_step_has_passed_or_has_not(solo):
    advance = ("advance", "--evidence", solo.write("intake.md", INTAKE))
    with Killer() as killer:
        _, steps = killer.run(solo, *advance)
        for step in range(1, steps, 5):
            if solo.sia("status")["current_stage"] == "spec":
                solo.sia("change", "back", "--to", "intake")
            killer.run(solo, *advance, step=step)
            assert_healthy(solo)
            assert solo.sia("status")["completed_stages"] in ([], ["intake"])
    assert_healthy(solo)


def test_a_kill_between_a_view_and_its_note_is_not_taken_for_an_edit(solo, monkeypatch):
    write = stores.Store.write

    def write_and_die(store, name, *rest, **options):
        write(store, name, *rest, **options)
        if name == "events.jsonl":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(stores.Store, "write", write_and_die)
        assert solo.call(*RECORD, "taken back").code == 130
    solo.log_files()[-1].unlink()
    assert solo.call("status").err == ""


def at_once(project, commands):
    """Exit codes, while a script reads the views and an agent asks what is next."""
    over, faults = threading.Event(), []

    def read_views():
        while not over.wait(0.002):
            try:
                json.loads(project.read(".sia/state.json"))
                list(map(json.loads, project.read(".sia/events.jsonl").splitlines()))
            except (OSError, ValueError) as fault:
                faults.append(fault)

    def ask():
        while not over.wait(0.2):
            if (result := project.spawn("next", "--json")).code or result.err:
                faults.append(result)

    readers = [threading.Thread(target=read_views), threading.Thread(target=ask)]
    for reader in readers:
        reader.start()
    try:
        writers = [
            subprocess.Popen([*SIA, *each], cwd=project.root, stdout=subprocess.DEVNULL) for each in commands
        ]
        return [writer.wait() for writer in writers]
    finally:
        over.set()
        for reader in readers:
            reader.join()
        assert faults == []


@pytest.mark.parametrize("writers", [2, pytest.param(32, marks=pytest.mark.slow)])
def test_many_writers_at_once_all_land_in_one_chain(solo, writers):
    wanted = [f"writer {number}" for number in range(writers)]
    assert at_once(solo, [(*RECORD, each) for each in wanted]) == [0] * writers
    assert len(solo.read(".sia/events.jsonl").splitlines()) == writers
    assert sorted(contexts(solo)) == sorted(wanted)
    chain = [json.loads(path.read_bytes()) for path in solo.log_files()]
    assert [each["parents"] for each in chain[1:]] == [[each["id"]] for each in chain[:-1]]
    assert_healthy(solo)


@pytest.mark.slow
def test_32_advances_at_once_move_one_stage(solo):
    exits = at_once(solo, [("advance", "--evidence", solo.write("intake.md", INTAKE))] * 32)
    assert Counter(exits) == {0: 1, 2: 31}
    assert solo.sia("status")["completed_stages"] == ["intake"]
    assert_healthy(solo)


def test_a_stuck_writer_blocks_writes_with_a_reason_and_never_blocks_reads(solo, monkeypatch):
    monkeypatch.setattr(lock, "LOCK_TIMEOUT_SECONDS", 0.05)
    with lock.Lock(str(solo / ".sia/project.lock")):
        assert "[store-busy]" in solo.refused(*RECORD, "late", code=1)
        assert solo.sia("status")["current_stage"] == "intake"
