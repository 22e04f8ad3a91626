"""Drives a real agent host from npm against `scripted_chat`, with no network and a home folder of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import acp_client
import pytest
import scripted_chat
from filelock import FileLock
from support import SHARED

URL, MODEL = scripted_chat.URL, scripted_chat.MODEL
PROMPT = "{prompt}"
_ISOLATE = SHARED / "hosts/rig/isolate.sh"
_TOOLS = Path(os.environ.get("SIA_TOOLS", "/tmp/sia-ci-tools"))


class Host(NamedTuple):
    """How to start one host. `PROMPT` stands for the prompt in `command`."""

    name: str  # its folder in $SIA_TOOLS/hosts
    package: str  # NAME@VERSION on npm
    command: Sequence[str] = ()
    resume: Sequence[str] = ()  # added to `command` to go on with the last conversation
    environment: Mapping[str, str] = {}
    home: Mapping[str, object] = {}  # JSON files that the user has in their home folder


def reply(text):
    return {"reply": text}


def call(tool, /, **arguments):
    return {"tool": tool, "input": arguments}


def _path():
    """Some hosts need a newer Node than the system's."""
    return [str(_TOOLS / "node/bin"), *os.get_exec_path()]


def installed(host):
    """The npm prefix that holds the host. It is installed on first use."""
    prefix, path = _TOOLS / "hosts" / host.name, os.pathsep.join(_path())
    if not shutil.which("npm", path=path):
        pytest.skip("npm is not installed")
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "lock"):
        stamp = prefix / "installed"
        if not stamp.exists() or stamp.read_text() != host.package:
            command = ["npm", "install", "--prefix", prefix, "--no-audit", "--no-fund", "--save-exact"]
            subprocess.run([*command, host.package], env={**os.environ, "PATH": path}, check=True)
            stamp.write_text(host.package)
    return prefix


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


class Turn:
    """One run of the host. `requests` are those of the conversation itself, without titles and the like."""

    def __init__(self, records, code, output):
        self.code, self.output = code, output
        self.requests = [each["body"] for each in records if not each["side"]]
        self.played = [each["step"] for each in records if each["step"]]

    def told(self, index=-1):
        """All that the model was sent in one request."""
        return "\n".join(_text(each.get("content")) for each in self.requests[index]["messages"])

    def answer_to(self, step):
        """What the model was sent that is new since it took this step."""
        messages = self.requests[self.played.index(step) + 1]["messages"]
        last = max(index for index, each in enumerate(messages) if each["role"] == "assistant")
        return "\n".join(_text(each.get("content")) for each in messages[last + 1 :])

    @property
    def tools(self):
        """The schema of each tool that the model was offered, by name."""
        offered = (tool.get("function", tool) for each in self.requests for tool in each["tools"])
        return {tool.get("name"): tool.get("parameters") for tool in offered}

    @property
    def allow_line(self):
        return re.findall(r"sia allow [0-9a-z]{4,}", self.told())[-1]


class User:
    """One user of one host. Their `sia` also keeps each event that it is given."""

    def __init__(self, host, folder):
        if not _ISOLATE.exists():
            pytest.skip("the rig in ../shared is absent")
        self.host, self.folder, self.home = host, folder, folder / "home"
        for name in ("bin", "events", "home"):
            (folder / name).mkdir(parents=True)
        for name, value in host.home.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(json.dumps(value))
        (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        sia, kept = Path(sys.executable).with_name("sia"), folder / "events/$(date +%s%N)"
        script = f'#!/bin/sh\n[ "$1" = hook ] || exec "{sia}" "$@"\ntee "{kept}" | "{sia}" "$@"\n'
        (folder / "bin/sia").write_text(script)
        (folder / "bin/sia").chmod(0o755)
        self.environment = {
            "PATH": os.pathsep.join([str(folder / "bin"), *_path()]),
            "RIG_PREFIX": str(installed(host)),
            "RIG_HOME": str(self.home),
        }

    def events(self):
        """Each payload that a hook gave to SIA, oldest first."""
        payloads = [file.read_text() for file in sorted((self.folder / "events").iterdir())]
        return [json.loads(payload) for payload in payloads if payload]

    def run(self, project, command, steps=(), seconds=120, **environment):
        """Any command of the host, in the folder `project`, while the model plays `steps`."""
        (self.folder / "steps.json").write_text(json.dumps(steps))
        variables = [f"{name}={value}" for name, value in {**self.host.environment, **environment}.items()]
        # In a process namespace, a server that the host leaves behind ends with it.
        alone = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
        model = ["python3", scripted_chat.__file__, self.folder, "timeout", "-k", "5", str(seconds)]
        with (self.folder / "output.txt").open("w+", errors="replace") as output:
            done = subprocess.run(
                [_ISOLATE, *variables, *alone, *model, *command],
                cwd=project,
                env=self.environment,
                stdout=output,
                stderr=output,
            )
            output.seek(0)
            said = output.read()
        record = self.folder / "requests.jsonl"
        assert record.exists(), said
        return Turn([json.loads(line) for line in record.read_text().splitlines()], done.returncode, said)

    def converse(self, project, command, prompts, *steps):
        """Several turns in one process, as an editor holds them. A prompt of None is the `sia allow` line."""
        editor = ["python3", acp_client.__file__, self.folder, json.dumps(prompts)]
        turn = self.run(project, [*editor, *command], steps)
        assert (turn.code, turn.played) == (0, list(steps)), turn.output[-3000:]
        return turn

    def say(self, project, prompt, *steps, resume=False, flags=(), **options):
        """One turn, in which the host must play every step and end well."""
        command = [prompt if word == PROMPT else word for word in self.host.command]
        turn = self.run(project, [*command, *(self.host.resume if resume else ()), *flags], steps, **options)
        assert (turn.code, turn.played) == (0, list(steps)), turn.output[-3000:]
        return turn
