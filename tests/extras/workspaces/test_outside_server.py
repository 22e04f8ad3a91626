"""A brief that cites an outside server, against a real one."""

import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import CODE

from sia.base.actor import AGENT_MARKERS
from sia.context import brief
from sia.project.caller import Context
from sia.project.session import Session
from sia.store import grants


@pytest.fixture
def started(tmp_path):
    return tmp_path / "started"


@pytest.fixture
def command(solo, started):
    solo.write("shop.py", CODE)
    return shlex.join([sys.executable, str(Path(__file__).with_name("graph_server.py")), str(started)])


def approve(project, command, timeout=60):
    server = {"command": shlex.split(command), "tool": "callers", "argument": "query", "timeout": timeout}
    grants.give(str(project.root), brief.SERVER_GRANT, server)


def survivors(started):
    return [
        pid
        for pid in (started.read_text().split() if started.exists() else ())
        if psutil.pid_exists(int(pid))
    ]


@pytest.mark.slow
def test_a_brief_quotes_the_server_within_its_budget_until_it_is_disconnected(solo, command, started):
    alone = solo.call("brief", "discount").out
    solo.sia("workspace", "connect", command, "--tool", "callers", "--timeout", "60")
    result = solo.call("brief", "discount", "--budget", "900")
    (note,) = result.json["notes"]
    assert (note["id"], note["trust"]) == ("server:callers", "outside")
    assert note["quoted_data"].startswith('For "discount": checkout.py calls')
    assert len(result.out.encode()) <= 900
    assert result.json["files"][0]["path"] == "shop.py"
    assert survivors(started) == []
    solo.sia("workspace", "disconnect")
    assert solo.call("brief", "discount").out == alone
    assert "No outside server" in solo.refused("workspace", "disconnect")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("word", "timeout", "why"),
    [
        ("hang", 5, "no answer in 5"),
        ("crash", 60, "closed"),
        ("flood", 60, "too much"),
        ("planted", 60, "planted"),
    ],
)
def test_a_bad_server_costs_only_the_citation(solo, command, started, word, timeout, why):
    alone = solo.call("brief", f"discount {word}").out
    approve(solo, command, timeout)
    result = solo.call("brief", f"discount {word}")
    assert (result.code, result.out) == (0, alone)
    assert why in result.err
    assert survivors(started) == []


@pytest.mark.slow
def test_a_server_that_cannot_serve_is_not_approved(solo, command):
    connect = ("workspace", "connect", "--timeout", "60", "--tool")
    assert "callers, path" in solo.refused(*connect, "calls", command)
    assert "also needs end" in solo.refused(*connect, "path", "--argument", "start", command)
    assert "No such file" in solo.refused(*connect, "callers", "./absent-server")
    assert grants.read(str(solo.root), brief.SERVER_GRANT) == {}


def test_hooks_paranoia_air_gaps_agents_and_clones_never_start_it(
    solo, command, started, tmp_path, monkeypatch
):
    approve(solo, command)
    with Session(Context(str(solo.root))) as store:
        assert "shop.py" in brief.for_prompt(store, "discount")
    assert solo.sia("brief", "discount", "--paranoid")["notes"] == []
    solo.commit()
    assert solo.clone(tmp_path / "clone").sia("brief", "discount")["notes"] == []
    solo.configure(air_gapped=True)
    assert "air-gapped" in solo.call("brief", "discount").err
    monkeypatch.setenv(next(iter(AGENT_MARKERS)), "1")
    assert "person-only" in solo.refused("workspace", "connect", command, "--tool", "callers")
    assert not started.exists()


def test_with_no_server_a_brief_loads_nothing_for_one(solo, command):
    solo.sia("brief", "discount")
    argv = [sys.executable, "-X", "importtime", "-m", "sia", "brief", "discount"]
    loaded = subprocess.run(argv, cwd=solo.root, capture_output=True, text=True, check=True).stderr.split()
    assert {"sia.extras.workspaces", "mcp", "sia.base.process"}.isdisjoint(loaded)
