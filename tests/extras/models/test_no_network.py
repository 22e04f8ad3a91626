"""SIA with no network at all, and with one that it has been told not to use."""

import json
import subprocess
import sys

import pytest
from mock_model import MockModel
from support import SIA

pytestmark = pytest.mark.slow

ISOLATORS = (["unshare", "--map-root-user", "--net"], ["bwrap", "--unshare-net", "--dev-bind", "/", "/"])
INTERFACES = "import socket; print(*(name for _, name in socket.if_nameindex()))"


def isolator():
    for command in ISOLATORS:
        try:
            done = subprocess.run(
                [*command, sys.executable, "-c", INTERFACES], capture_output=True, text=True
            )
        except FileNotFoundError:
            continue
        if done.stdout.split() == ["lo"]:
            return command
    pytest.skip("neither unshare nor bubblewrap can make an empty network namespace here")


def test_the_whole_demo_passes_with_no_model_and_no_network(tmp_path):
    command = [*isolator(), *SIA]

    def sia(*arguments):
        done = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + done.stdout
        return json.loads(done.stdout)

    assert len(sia("demo", "--folder", "demo")["steps"]) > 10
    assert sia("--root", "demo", "doctor")["ok"]
    assert sia("--root", "demo", "model", "doctor")["models"] == []


def test_an_air_gap_refuses_to_fetch_a_page_or_the_embedding_model(solo, tmp_path):
    solo.configure(air_gapped=True)
    with MockModel("") as server:
        connections = []
        server.verify_request = lambda *connection: connections.append(connection)
        nothing_cached = {"HF_HOME": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        for command in (("memory", "ingest", server.url, "--allow-private"), ("index", "--embed")):
            result = solo.spawn(*command, HF_ENDPOINT=server.url, **nothing_cached)
            assert (result.code, "air-gapped" in result.err) == (2, True), result.err
    assert connections == []
