import contextlib
import shlex
import sys
import time

import psutil
import pytest
from support import PYTHON, SIA

CHECK = """\
import os, subprocess, sys, time

subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
open("started", "w").close()
time.sleep(60)
"""
# The test keeps the far end of the server's stdin, as a host's surviving child would, so no end of file comes.
HOST = """\
import os, subprocess, sys

source = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
subprocess.run(sys.argv[1:], stdin=source)
"""


def soon(condition):
    """Well within the minute after which the check would end by itself."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def all_end(processes):
    soon(lambda: not any(map(is_alive, processes)))


@pytest.fixture
def slow(solo):
    solo.sia("init", "--check", f"{PYTHON} {solo.write('slow.py', CHECK)}")
    return solo


def begin_check(host, project):
    """The call's id, and every process under the host once the check is running."""
    (project / "started").unlink(missing_ok=True)
    sent = host.send("tools/call", name="sia_run", arguments={"project_root": str(project.root)})
    soon((project / "started").exists)
    return sent, psutil.Process(host.process.pid).children(recursive=True)


def test_a_long_check_blocks_nothing_and_ends_when_cancelled(host, slow):
    sent, tree = begin_check(host, slow)
    assert host.ask("ping")["result"] == {}
    assert not host.call("sia_status", slow)["isError"]
    host.notify("notifications/cancelled", requestId=sent)
    all_end(tree)
    assert not host.call("sia_status", slow)["isError"]
    # The ended runner is listed until the server has reaped it, which can take longer than a call.
    soon(lambda: len(psutil.Process(host.process.pid).children(recursive=True)) == 1)


def test_a_killed_runner_is_reported_and_replaced(host, slow):
    _, tree = begin_check(host, slow)
    psutil.Process(host.process.pid).children()[0].kill()
    assert host.read()["result"]["isError"]
    all_end(tree)
    assert not host.call("sia_status", slow)["isError"]


@pytest.mark.slow
def test_closing_stdin_gets_quick_calls_answered_and_ends_the_rest(start, slow):
    host = start(slow.root, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert host.greet("2024-11-05")["protocolVersion"] == "2024-11-05"
    _, tree = begin_check(host, slow)
    host.call("sia_status")
    host.send("tools/call", name="sia_rule_learn", arguments={"text": "Café ☕", "user_quote": "Café ☕"})
    assert host.close() == 0
    assert "Café ☕" in host.read()["result"]["content"][0]["text"]
    all_end(tree)


def kill_host(start, project, server):
    host = start(project.root, command=[sys.executable, "-c", HOST, *server])
    host.greet()
    _, tree = begin_check(host, project)
    host.process.kill()
    all_end(tree)


@pytest.mark.slow
def test_killing_the_host_ends_the_server_and_its_check(start, slow):
    kill_host(start, slow, [*SIA, "mcp"])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="a launcher is recognised through /proc")
def test_killing_a_host_behind_a_launcher_again_and_again_leaves_nothing(start, slow):
    for _ in range(2):
        kill_host(start, slow, ["sh", "-c", f"{shlex.join(SIA)} mcp; true"])
