"""Every writing command, in a seeded order, across branches and merges, with kills and a full disk.

`SIA_TEST_SEEDS=20` tries more orders.
"""

import json
import os
import random
import shlex
import subprocess

import pytest
from store.errands import CHECK, DOCUMENTS, ERRANDS
from store.mishaps import KILLED, MISHAPS, suffer
from support import CODE

from sia.commands.common.registry import commands

# By name or first word.
LEFT_OUT = {
    "demo": "it writes to a folder of its own",
    "allow": "it writes only this checkout's record of a conversation",
    "view": "it only reads the store",
    "bench": "it works on copies of the project, with an agent host",
    "model": "it needs a model server, and saves through the code of `note add`",
    "team": "it needs a PostgreSQL hub",
    "workspace connect": "it needs an outside MCP server",
    "workspace disconnect": "it needs an outside MCP server",
}


class User:
    """Runs commands, some of them into a mishap, and holds the store to what it was told."""

    def __init__(self, project, seed):
        self.project, self.chance = project, random.Random(seed)
        self.count, self.used = 0, set()
        # What this branch must hold: log files, and words that its notes or rules must list.
        self.files, self.words = set(project.log_files()), set()

    def fresh(self, word):
        self.count += 1
        return f"{word}{self.count * 7919}"

    def stage(self):
        return self.project.sia("next")["current_stage"]

    def notes(self):
        return self.project.sia("note", "list", "--all", "--limit", "200")["notes"]

    def last(self, kind):
        return [each for each in _records(self.project.log_files()) if each["type"] == kind][-1]

    def attempt(self, command):
        """The last result, and whether a first try was cut short."""
        arguments, was_cut = shlex.split(command), False
        if self.chance.random() < 0.5:
            mishap, number = (
                self.chance.choice(MISHAPS),
                self.chance.randint(1, self.chance.choice([4, 9, 20])),
            )
            print(f"{mishap.__name__} at write {number}: sia {command}")
            before = self.project.log_files()
            result = suffer(self.project, arguments, mishap, number)
            assert result == KILLED or result.code in (0, 1, 2), result.err
            assert "Internal error" not in result.err, result.err
            if result.code > 0 and self.project.log_files() != before:
                assert "try again" not in result.err
            self.look_at_the_log(command)
            self.project.sia("status")
            if result.code == 0:
                return result, was_cut
            was_cut = True
        print(f"sia {command}")
        result = self.project.call(*arguments)
        assert result.code in (0, 2), result.err + result.out
        self.look_at_the_log(command)
        return result, was_cut

    def do(self, command, listed=None):
        """A second try may be refused, when the first had done its work before it was cut short."""
        result, was_cut = self.attempt(command)
        assert result.code == 0 or was_cut, result.err + result.out
        self.used |= {command.split()[0], " ".join(command.split()[:2])}
        self.words |= {listed} - {None}

    def look_at_the_log(self, command):
        now = set(self.project.log_files())
        assert now >= self.files or command.startswith("memory purge")
        for record in _records(sorted(now - self.files)):
            if record["type"] in ("stage.completed", "stage.amended"):
                self.require_evidence(record)
        self.files = now

    def require_evidence(self, record):
        if record["stage"] not in DOCUMENTS:
            assert "sum" in self.project.read("shop.py")
            # Feedback does not log again the runs that execution passed on.
            if record["stage"] == "execution" or "runs" in record:
                assert [each["command"] for each in record["runs"]] == [CHECK]
        elif record["stage"] in ("spec", "plan"):
            assert record["evidence"]
        for anchor in record["evidence"]:
            # Only a spec and a plan have a form of their own. The other gates take any real document.
            is_formal = record["stage"] in ("spec", "plan")
            sound = [DOCUMENTS[record["stage"]]] if is_formal else DOCUMENTS.values()
            assert any(each in self.project.read(anchor["path"]) for each in sound)

    def audit(self):
        assert set(self.project.log_files()) == self.files
        self.project.sia("doctor")
        listed = json.dumps([self.notes(), self.project.sia("rule", "list", "--all")])
        assert [each for each in self.words if each not in listed] == []

    def run(self, errand):
        errand(self)
        self.audit()
        self.project.git("add", "-A")
        self.project.git("commit", "-q", "--allow-empty", "-m", errand.__name__)

    def on_two_branches(self, theirs, ours):
        branch, files, words = self.fresh("side"), self.files, set(self.words)
        self.project.git("switch", "-q", "-c", branch)
        self.run(theirs)
        self.project.git("switch", "-q", "main")
        added, said, removed = self.files - files, self.words, files - self.files
        self.files, self.words = files, words
        self.run(ours)
        self.merge(branch)
        self.files, self.words = (self.files | added) - removed, self.words | said
        self.audit()

    def merge(self, branch):
        subprocess.run(["git", "merge", "--no-commit", branch], cwd=self.project.root, capture_output=True)
        for path in self.project.git("diff", "--name-only", "--diff-filter=U").splitlines():
            assert not path.startswith((".sia/log/", ".sia/runs/"))
            self.project.git("checkout", "--ours", "--", path)
        self.project.commit("Merge")


def _records(paths):
    return [record for path in paths for record in json.loads(path.read_bytes())["records"]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SIA_TEST_SEEDS", "1"))))
def test_the_store_opens_keeps_what_it_acknowledged_and_passes_no_gate_without_evidence(
    folder, seed, monkeypatch
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder.root.parent / "home"))
    writing = {
        name
        for name, each in commands().items()
        if not (each.tool and each.tool.only_reads) and not {name, name.split()[0]} & LEFT_OUT.keys()
    }
    folder.sia("init", "--mode", "solo", "--check", CHECK)
    folder.write("shop.py", CODE)
    folder.commit()
    user = User(folder, seed)
    errands = user.chance.sample(ERRANDS, len(ERRANDS))
    while errands:
        if len(errands) > 1 and user.chance.random() < 0.6:
            user.on_two_branches(errands.pop(), errands.pop())
        else:
            user.run(errands.pop())
    assert writing - user.used == set()
