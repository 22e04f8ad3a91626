import contextlib
import json
import os
import queue
import subprocess
import threading

import pytest
from support import SIA

PATIENCE = 30


class Host:
    """The host's end of the pipes, in raw JSON-RPC. Every line that the server prints must be a message."""

    def __init__(self, cwd, *flags, command=(*SIA, "mcp"), **environment):
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*command, *flags], cwd=cwd, env={**inherited, **environment}, stdin=pipe, stdout=pipe
        )
        self.lines, self.count = queue.Queue(), 0
        threading.Thread(target=lambda: [*map(self.lines.put, self.process.stdout)], daemon=True).start()

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        message = json.loads(self.lines.get(timeout=PATIENCE))
        assert message["jsonrpc"] == "2.0"
        return message

    def notify(self, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())

    def send(self, method, **params):
        self.count += 1
        self.write(
            json.dumps({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}).encode()
        )
        return self.count

    def ask(self, method, **params):
        sent, answer = self.send(method, **params), self.read()
        assert answer["id"] == sent
        return answer

    def greet(self, version="2025-06-18"):
        client = {"name": "test", "version": "1"}
        answer = self.ask("initialize", protocolVersion=version, capabilities={}, clientInfo=client)
        self.notify("notifications/initialized")
        return answer["result"]

    def call(self, tool, project=None, /, **arguments):
        root = {"project_root": str(project.root)} if project else {}
        return self.ask("tools/call", name=tool, arguments={**root, **arguments})["result"]

    def refused(self, tool, project=None, /, **arguments):
        result = self.call(tool, project, **arguments)
        assert result["isError"]
        assert "Fix: " in result["content"][0]["text"]
        return result["content"][0]["text"]

    def close(self):
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """One server for the tests that leave it as it was, started outside any project."""
    shared = Host(tmp_path_factory.mktemp("elsewhere"))
    shared.greet()
    yield shared
    assert shared.close() == 0


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        started.append(Host(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.close()
