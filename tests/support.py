"""What the tests share: a scratch project, driven through the command line."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from sia.base import system
from sia.cli.entry import main

REPOSITORY = Path(__file__).resolve().parent.parent
SHARED = REPOSITORY.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data in ../shared is absent")
posix_only = pytest.mark.skipif(not system.IS_POSIX, reason="it needs a POSIX shell, signals or modes")

# What the hot path may import beyond what `json` already does.
HOT_IMPORTS = {
    "__future__",
    "_sha2",
    "_sha256",
    "_hashlib",
    "_blake2",
    "hashlib",
    "_sqlite3",
    "binascii",
    "gc",
    "msvcrt",
    "unicodedata",
}

SIA = [sys.executable, "-m", "sia"]
PYTHON = system.quote(sys.executable)
UNITTEST = f"{PYTHON} -m unittest discover -v -s tests"

INTAKE = "# Intake\n\nShop staff add up each order by hand and often get the discount wrong. They want it computed.\n"
SPEC = """\
# Spec: order totals

Staff need the total of an order, with the discount taken off, without doing sums by hand.

## Requirements

- FR-001: `total` must add up the prices of all the items in an order.
- FR-002: `discount` must take ten percent off an amount of 100 or more.
"""
INSTRUCTIONS = (
    "# Working here\n\nUse only the standard library. Code is in `shop.py`, and tests go in `tests/`.\n"
)
PLAN = """\
# Plan: order totals

- [ ] T001 Add up the prices of an order
  - Requirements: FR-001
  - Create: `shop.py`, `tests/test_total.py`
- [ ] T002 Take the discount off large amounts
  - Requirements: FR-002
  - Create: `tests/test_discount.py`
"""
CODE = """\
def total(prices):
    return sum(prices)


def discount(amount):
    return amount * 0.9 if amount >= 100 else amount
"""


def unittest_file(name, assertion, note=""):
    return (
        f"import unittest\n\nimport shop\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_{name}(self):{'  # ' + note if note else ''}\n        self.assertTrue({assertion})\n"
    )


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def codes(result):
    return [finding["code"] for finding in result["findings"]]


class Scratch:
    """A folder to work in. Commands run in this process, through the same entry point as the real one."""

    def __init__(self, root, git=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q", "-b", "main")

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return name

    def read(self, name):
        return (self / name).read_text(encoding="utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def configure(self, **keys):
        self.write(".sia/config.json", json.dumps({**json.loads(self.read(".sia/config.json")), **keys}))

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    def clone(self, to):
        self.git("clone", "-q", ".", str(to))
        return Scratch(to, git=False)

    def call(self, *arguments, cwd="."):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
        with contextlib.chdir(self / cwd), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main(list(arguments))
        out.flush()
        err.flush()
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def spawn(self, *arguments, **environment):
        """The same as `call`, in a process of its own."""
        done = subprocess.run(
            [*SIA, *arguments], cwd=self.root, env={**os.environ, **environment}, capture_output=True
        )
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def sia(self, *arguments, code=0, cwd="."):
        result = self.call(*arguments, cwd=cwd)
        assert result.code == code, result.err + result.out
        return result.json

    def log_files(self):
        return sorted((self / ".sia/log").glob("*.json"))

    def refused(self, *arguments, code=2, cwd="."):
        """The reason for a refusal that logged nothing, and printed only its findings on stdout."""
        before = self.log_files()
        result = self.call(*arguments, cwd=cwd)
        assert result.code == code, result.err + result.out
        if {"--format", "--line", "hook", "mcp"}.isdisjoint(arguments) or result.out:
            assert result.json["refused"] and result.json["findings"] and result.json["ok"] is False
        assert "sia: " in result.err
        assert not before or self.log_files() == before
        return result.err

    def advance(self, name, content):
        return self.sia("advance", "--evidence", self.write(name, content))

    def to_plan(self, spec=SPEC):
        self.advance("docs/intake.md", INTAKE)
        if self.advance("docs/spec.md", spec)["current_stage"] == "project-instructions":
            self.advance("AGENTS.md", INSTRUCTIONS)
        return self.sia("advance", "--skip", "No skill is needed")

    def to_execution(self, spec=SPEC, plan=PLAN):
        self.to_plan(spec)
        return self.advance("docs/plan.md", plan)

    def build(self):
        """Do the work of `PLAN`, and tick it."""
        self.write("shop.py", CODE)
        self.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
        self.write("tests/test_discount.py", unittest_file("discount", "shop.discount(200) == 180"))
        self.replace("docs/plan.md", "[ ]", "[x]")

    def learn(self, text, *flags):
        return self.sia("rule", "learn", "--text", text, "--user-quote", f"I told you: {text}", *flags)

    def is_clear(self, *flags, cwd="."):
        result = self.call("preflight", *flags, cwd=cwd)
        assert result.code == (0 if result.json["clear"] else 2), result.err
        return result.json["clear"]

    def proof(self):
        return {row["id"]: row["status"] for row in self.sia("trace")["requirements"]}


def old_store(name, to):
    """A scratch copy of a project that sia-package 0.2.0 wrote."""
    shutil.copytree(SHARED / "compat/stores" / name, to, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(to):
        os.chmod(folder, 0o755)
    return Scratch(to)
