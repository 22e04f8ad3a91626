import contextlib
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from sia.base import process

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are written for a POSIX shell")

DAEMON = """
import os, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        with open("pid.tmp", "w") as file:
            file.write(str(os.getpid()))
        os.rename("pid.tmp", "pid")
        os.execve("/bin/sleep", ["sleep", "30"], {})
    os._exit(0)
while not os.path.exists("pid"):
    time.sleep(0.01)
"""


def run(folder, command, timeout=20, **options):
    finished = process.run(command, str(folder), timeout=timeout, output_path=str(folder / "out"), **options)
    return finished, (folder / "out").read_bytes()


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_gone(folder):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int((folder / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
    return True


def test_both_streams_are_kept_in_order_and_input_is_closed(tmp_path):
    finished, output = run(tmp_path, "echo one; echo two >&2; cat; exit 3")
    assert (finished.exit_code, finished.timed_out, finished.truncated) == (3, False, False)
    assert output == b"one\ntwo\n"


def test_a_list_is_not_read_by_the_shell_and_the_environment_is_the_one_given(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTER", "set")
    assert run(tmp_path, ["echo", "$OUTER"])[1] == b"$OUTER\n"
    assert run(tmp_path, 'echo "$OUTER/$INNER"', env={"INNER": "é"})[1] == "/é\n".encode()


def test_a_program_that_does_not_exist_is_a_failure_with_a_reason(tmp_path):
    finished, output = run(tmp_path, ["./absent"])
    assert finished.exit_code == process.CANNOT_START
    assert b"absent" in output


def test_a_watcher_that_ignores_requests_is_killed_at_the_limit(tmp_path):
    finished, output = run(tmp_path, "trap '' TERM; echo passed; sleep 30 & echo $! > pid; wait", timeout=1)
    assert (finished.exit_code, finished.timed_out, output) == (None, True, b"passed\n")
    assert is_gone(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_a_daemon_that_holds_the_pipe_and_dropped_its_environment_is_ended(tmp_path):
    with subprocess.Popen(["sleep", "30"]) as bystander:
        finished, _ = run(tmp_path, [sys.executable, "-c", DAEMON])
        untouched = bystander.poll() is None
        bystander.kill()
    assert (finished.exit_code, untouched, is_gone(tmp_path)) == (0, True, True)


def test_the_tree_is_found_by_its_mark_when_the_keeper_is_lost(tmp_path):
    finished, _ = run(tmp_path, "sleep 30 & echo $! > pid; kill -9 $PPID; wait")
    assert (finished.exit_code, finished.timed_out, is_gone(tmp_path)) == (None, False, True)


def test_runs_in_threads_leave_each_other_alone(tmp_path):
    (tmp_path / "other").mkdir()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(run, tmp_path / "other", "(sleep 0.8; echo done) & wait")
        assert pool.submit(run, tmp_path, "sleep 30", timeout=0.1).result()[0].timed_out
        assert slow.result()[1] == b"done\n"


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_the_tree_ends_with_the_caller(tmp_path, name):
    caller = (
        "import signal; from sia.base.process import run;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "run('sleep 30 & echo $! > new; mv new pid; wait', '.', timeout=30, output_path='out')"
    )
    with subprocess.Popen([sys.executable, "-c", caller], cwd=tmp_path, stderr=subprocess.DEVNULL) as sia:
        assert soon((tmp_path / "pid").exists)
        sia.send_signal(getattr(signal, name))
    assert sia.returncode != 0
    assert soon(lambda: is_gone(tmp_path))


def test_long_output_keeps_its_head_and_tail(tmp_path):
    finished, output = run(tmp_path, "echo first; seq 200000; echo last", max_output_bytes=1000)
    assert finished.truncated and len(output) <= 1000
    assert output.startswith(b"first\n") and output.endswith(b"last\n") and b"left out" in output


def test_output_that_just_fits_is_whole(tmp_path):
    finished, output = run(tmp_path, "printf 0123456789", max_output_bytes=10)
    assert (finished.truncated, output) == (False, b"0123456789")
