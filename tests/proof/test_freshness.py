"""A run speaks only for the files that it saw: while it runs, and in what `next` and `status` say of it."""

import os
import threading
import time

import pytest
from support import CODE, UNITTEST, codes

from sia.proof import recent_runs

# Only in the project, where the check waits for the save. The copy has no .sia.
PAUSE = "if [ -d .sia/local ]; then touch .sia/local/began; while [ -e .sia/local/began ]; do sleep 0.02; done; fi"
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")


def run_while_saving(project, name):
    done, began = threading.Event(), project / ".sia/local/began"

    def save():
        while not done.wait(0.02):
            if began.exists():
                project.write(name, f"# Saved at {time.time_ns()}  \n")
                began.unlink()

    saver = threading.Thread(target=save)
    saver.start()
    try:
        return project.call("run").json
    finally:
        done.set()
        saver.join()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("new.json", "true"),
        ("rate.txt", "true"),
        ("rates.py", "true"),
        ("rates.py", "sed -i 's/ *$//' rates.py"),
        ("rate.txt", "sed -i 's/ *$//' rate.txt"),
        ("rate.txt", "test -f rate.txt || echo 1 > rate.txt"),
    ],
)
def test_a_file_that_is_saved_during_every_run_is_never_its_output(solo, name, step):
    solo.write("rate.txt", "1\n")
    solo.write("rates.py", "RATE = 1\n")
    solo.configure(checks={"test": f"{step}; echo $$ > report.txt; {PAUSE}"})
    for _ in range(2):
        report = run_while_saving(solo, name)
        assert name not in report["runs"][0]["outputs"] and codes(report) == ["check-stale"]
        assert solo.sia("status")["last_runs"] == {"test": "stale"}
    assert report["runs"][0]["outputs"] == ["report.txt"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [
        "echo $$ >> history.txt",
        "n=$(cat count.txt) && echo $((n + 1)) > count.txt",
        "mkdir -p out && echo 1 > out/run-$$.txt",
        "rm -rf out && mkdir -p out/$$ && echo 1 > out/$$/index.html",
        "mktemp ./shot-XXXXXX.png",
    ],
)
def test_a_check_that_leaves_files_behind_is_no_dead_end(solo, step):
    solo.write("count.txt", "0\n")
    solo.configure(checks={"test": step})
    for _ in range(2):
        assert codes(solo.sia("run")) == []
        assert solo.sia("status")["last_runs"] == {"test": "passed"}


def last(project):
    packet = project.sia("next")
    assert packet["last_runs"] == project.sia("status")["last_runs"]
    assert ("a passing run of check test" in packet["missing"]) == (
        packet["last_runs"]["test"] in ("stale", None)
    )
    return packet["last_runs"]["test"]


@pytest.fixture
def ran(built):
    built.write(".gitignore", "*.log\nbuild/\n")
    built.write("logs/a.log", "")
    (built / "data/empty").mkdir(parents=True)
    built.sia("run")
    time.sleep(0.03)
    assert last(built) == "passed"
    return built


@pytest.mark.slow
def test_next_calls_a_run_stale_after_any_edit_and_fresh_once_it_is_undone(ran):
    for name in ("new.py", "tests/new.txt", "data/empty/a.csv", "logs/a.txt", "deep/er/a.py"):
        ran.write(name, "1")
        assert last(ran) == "stale", name
        (ran / name).unlink()
        assert last(ran) == "passed", name
    before = (ran / "shop.py").stat()
    ran.replace("shop.py", "0.9", "0.8")
    os.utime(ran / "shop.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert last(ran) == "stale" and "test stale" in ran.call("status", "--line").out
    (ran / "shop.py").unlink()
    assert last(ran) == "stale"
    ran.write("shop.py", CODE)
    assert last(ran) == "passed"
    ran.configure(checks={"test": UNITTEST + " -f"})
    assert last(ran) is None


@pytest.mark.slow
def test_what_expires_no_run_does_not_make_next_say_so(ran):
    ran.write("b.log", "ignored")
    ran.write("build/a.py", "ignored")
    ran.replace("docs/plan.md", "[x]", "[X]")
    (ran / "shop.py").touch()
    ran.commit()
    assert last(ran) == "passed"


@pytest.mark.slow
def test_an_edit_is_seen_without_starting_git(ran, monkeypatch):
    monkeypatch.setattr("sia.base.git.output", None)
    assert last(ran) == "passed"
    ran.replace("shop.py", "0.9", "0.8")
    assert last(ran) == "stale"


def test_in_a_project_too_large_to_look_over_a_pass_is_unchecked(solo, monkeypatch):
    monkeypatch.setattr(recent_runs, "MOST_WATCHED", 0)
    solo.configure(checks={"test": "true"})
    solo.sia("run")
    assert solo.sia("next")["last_runs"] == {"test": "unchecked"}
