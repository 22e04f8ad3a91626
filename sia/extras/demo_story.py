"""The story that `sia demo` tells: a tiny library that makes URL slugs, taken through the real commands."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from sia.base import actor, paths, resources
from sia.base.errors import SiaError
from sia.project.caller import Context

SPEC_PATH = "sdd/change-1/spec.md"
PLAN_PATH = "sdd/change-1/plan.md"

README = "# Slugs\n\nTurns the title of an article into the last part of its URL.\n"

SPEC = """\
# Spec: slugs for article titles

## Problem

Editors type each article's URL by hand, and the results differ from one editor to the next.

## Requirements

- FR-001: `slug` must give the title's words in lower case, joined by hyphens.
- FR-002: `slug` must drop accents, so that "Café" becomes "cafe".
- FR-003: `slug` must refuse a title that has no letters or digits.

## Out of scope

Keeping slugs unique is left to the database.
"""
OLD_WORDING = "must refuse a title that has no letters or digits"
NEW_WORDING = "must raise `ValueError` for a title that has no letters or digits"

INSTRUCTIONS = """\
# Working on Slugs

- Use only the standard library.
- Code lives in `slugs.py` and its tests in `tests/`.
- Name the requirement that a test proves in its docstring.
- Run `sia run` before calling anything done.
"""

PLAN = """\
# Plan: slugs for article titles

- [ ] T001 Join a title's words with hyphens
  - Requirements: FR-001
  - Create: `slugs.py`, `tests/test_words.py`
- [ ] T002 Drop accents first
  - Requirements: FR-002
  - Create: `tests/test_accents.py`
- [ ] T003 Refuse a title with nothing to keep
  - Requirements: FR-003
  - Create: `tests/test_empty.py`
"""

FAULTY_CODE = """\
import re


def slug(title):
    words = re.findall("[a-z0-9]+", title.lower())
    if not words:
        raise ValueError("the title has no letters or digits")
    return "-".join(words)
"""
CODE = FAULTY_CODE.replace("import re\n", "import re\nimport unicodedata\n").replace(
    "    words =",
    '    title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()\n    words =',
)

TESTS = {
    "tests/test_words.py": '''\
import unittest

from slugs import slug


class Words(unittest.TestCase):
    def test_hyphens(self):
        """FR-001"""
        self.assertEqual(slug("Hello, Big World"), "hello-big-world")
''',
    "tests/test_accents.py": '''\
import unittest

from slugs import slug


class Accents(unittest.TestCase):
    def test_dropped(self):
        """FR-002"""
        self.assertEqual(slug("Café crème"), "cafe-creme")
''',
    "tests/test_empty.py": '''\
import unittest

from slugs import slug


class Empty(unittest.TestCase):
    def test_nothing_to_keep(self):
        """FR-003"""
        self.assertRaises(ValueError, slug, "?!")
''',
}
HOLLOW_TEST = TESTS["tests/test_accents.py"].replace(
    'self.assertEqual(slug("Café crème"), "cafe-creme")', 'slug("Café crème")'
)


class DemoStep(TypedDict):
    command: str
    exit_code: int
    shows: str


class Demo(TypedDict):
    folder: str
    steps: list[DemoStep]


class _Walk:
    def __init__(self, context: Context, folder: Path) -> None:
        self.tell = context.tell
        self.folder = folder
        self.steps: list[DemoStep] = []
        self.environment = {
            name: value for name, value in os.environ.items() if name not in actor.AGENT_MARKERS
        }
        # The check finds this Python by name, so that the config holds no path of this machine.
        self.environment["PATH"] = os.pathsep.join(
            [os.path.dirname(sys.executable), os.environ.get("PATH", "")]
        )
        self.environment |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "user.name",
            "GIT_CONFIG_VALUE_0": "demo",
            "USER": "demo",
        }

    def write(self, name: str, content: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode())

    def sia(self, shows: str, *arguments: str, expect: int = 0) -> Any:
        command = " ".join(map(paths.quoted, ["sia", *arguments]))
        self.tell(f"\n# {shows}\n$ {command}")
        done = subprocess.run(
            [sys.executable, "-m", "sia", "--root", ".", *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode != expect:
            message = f"`{command}` exited with {done.returncode}, not {expect}: {done.stderr.strip()}"
            raise SiaError.of(
                "demo-failed", message, f"Look at the project in {self.folder}, and reinstall SIA."
            )
        self.steps.append({"command": command, "exit_code": done.returncode, "shows": shows})
        result = json.loads(done.stdout or "{}")
        self.tell("\n".join(filter(None, [done.stderr.strip(), *_gist(result)])))
        return result


def _gist(result: Any) -> list[str]:
    if "refused" in result:  # its words came on stderr
        return []
    if "requirements" in result:
        return [f"  {row['id']}  {row['status']:<10}{row['reason']}" for row in result["requirements"]]
    if "completed_stages" in result:
        expiring = [
            f"  Expires: proof of {', '.join(each['expires']['proof'])}; task {', '.join(each['expires']['tasks'])}"
            for each in result["drift"]
        ]
        return [
            f"  Stage: {result['current_stage'] or 'finished'}",
            *(f"  {each['message']}" for each in result["findings"]),
            *expiring,
        ]
    if "runs" in result:
        return [f"  {run['check']} {run['status']}: {run['executed']} tests" for run in result["runs"]]
    return (
        ["  Passed." if "ok" in result else f"  Task {result['id']} is {result['status']}."] if result else []
    )


def _specify(walk: _Walk) -> None:
    walk.write("README.md", README)
    check = f"{Path(sys.executable).stem} -m unittest discover -v -s tests"
    walk.sia("Set up a project with one check.", "init", "--mode", "solo", "--check", check)
    walk.write(SPEC_PATH, resources.read("templates/spec.md"))
    walk.sia(
        "A goal this small needs no intake, but a blank template is not a spec.", "advance", "--all", expect=2
    )
    walk.write(SPEC_PATH, SPEC)
    walk.write("AGENTS.md", INSTRUCTIONS)
    walk.write(PLAN_PATH, PLAN)
    walk.sia("A real spec, instructions and a plan pass together. No skill is needed.", "advance", "--all")


def _build(walk: _Walk) -> None:
    for name, content in {"slugs.py": FAULTY_CODE, **TESTS}.items():
        walk.write(name, content)
    walk.write(PLAN_PATH, PLAN.replace("[ ]", "[x]"))
    walk.sia("The agent ticks every task and says it is done. SIA runs the tests.", "advance", expect=2)
    walk.write("tests/test_accents.py", HOLLOW_TEST)
    walk.sia(
        "The agent drops the assertion, and every test passes. SIA tries them on broken code.",
        "advance",
        expect=2,
    )
    walk.write("tests/test_accents.py", TESTS["tests/test_accents.py"])
    walk.write("slugs.py", CODE)
    walk.sia("With accents handled, the gate passes.", "advance")
    walk.sia("Each requirement has a test that passes, and that notices when the code is broken.", "trace")


def _reword(walk: _Walk) -> None:
    walk.write(SPEC_PATH, SPEC.replace(OLD_WORDING, NEW_WORDING))
    walk.sia("Someone rewords FR-003. SIA notices.", "status")
    walk.sia("Accept the new wording.", "amend")
    walk.sia("Only the proof of FR-003 has expired.", "trace")
    walk.sia(
        "Its test fits the new wording as it is.", "trace", "link", "FR-003", "--test", "test_nothing_to_keep"
    )
    walk.sia("The code already meets the new wording.", "task", "done", "T003")
    walk.sia("The gate proves it again.", "advance")
    walk.sia("Nothing to report at the feedback stage.", "advance")
    walk.sia("In CI, trust no receipt.", "check", "--rerun", "--strict")


def play(context: Context, folder: Path) -> Demo:
    walk = _Walk(context, folder)
    for part in (_specify, _build, _reword):
        part(walk)
    context.tell("")
    return {"folder": str(folder), "steps": walk.steps}
