"""Counting what an agent must type and read."""

import shlex
import subprocess
import sys
from pathlib import Path


class Tally:
    """`output` is stdout and stderr together, and `skills` the files that tell the agent the steps. Both are bytes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.commands = self.output = self.skills = 0
        self.transcript: list[str] = []
        self._logged = self._log()

    def _log(self) -> set[Path]:
        return set(self.root.glob(".sia/log/*.json"))

    @property
    def log_files(self) -> set[Path]:
        return self._log() - self._logged

    def call(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.root, capture_output=True, stdin=subprocess.DEVNULL)
        said = f"$ {shlex.join(map(str, command))}\n{(done.stderr + done.stdout).decode(errors='replace')}"
        if done.returncode:
            sys.exit(f"This exited {done.returncode}:\n{said}")
        self.commands += 1
        self.output += len(done.stdout) + len(done.stderr)
        self.transcript.append(said)
        return done.stdout.decode()

    def read(self, *skills: Path) -> None:
        self.skills += sum(each.stat().st_size for each in skills)
