"""`sia demo`: a small real project, taken through the real commands."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

from sia.base import actor, resources
from sia.base.errors import Refusal, SiaError
from sia.commands import demo_project
from sia.commands.declare import Input, command
from sia.commands.printing.workflow import show_demo
from sia.project.context import Context
from sia.project.results import Demo, DemoStep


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
        (self.folder / name).write_text(content, encoding="utf-8")

    def sia(self, shows: str, *arguments: str, expect: int = 0) -> Any:
        command = shlex.join(["sia", *arguments])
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
    walk.write("README.md", demo_project.README)
    check = f"{Path(sys.executable).stem} -m unittest discover -v -s tests"
    walk.sia("Set up a project with one check.", "init", "--mode", "solo", "--check", check)
    walk.sia("A goal this small needs no intake document.", "advance")
    walk.write(demo_project.SPEC_PATH, resources.read("templates/spec.md"))
    walk.sia("A blank template is not a spec.", "advance", "--evidence", demo_project.SPEC_PATH, expect=2)
    walk.write(demo_project.SPEC_PATH, demo_project.SPEC)
    walk.sia("A real one is.", "advance", "--evidence", demo_project.SPEC_PATH)
    walk.write("AGENTS.md", demo_project.INSTRUCTIONS)
    walk.sia("Instructions for agents; later changes inherit them.", "advance", "--evidence", "AGENTS.md")
    walk.sia("Skipping a stage goes in the log.", "advance", "--skip", "One function needs no project skill")
    walk.write(demo_project.PLAN_PATH, demo_project.PLAN)
    walk.sia("The plan cites every requirement.", "advance", "--evidence", demo_project.PLAN_PATH)


def _build(walk: _Walk) -> None:
    for name, content in {"slugs.py": demo_project.FAULTY_CODE, **demo_project.TESTS}.items():
        walk.write(name, content)
    walk.write(demo_project.PLAN_PATH, demo_project.PLAN.replace("[ ]", "[x]"))
    walk.sia("The agent ticks every task and says it is done. SIA runs the tests.", "advance", expect=2)
    walk.write("tests/test_accents.py", demo_project.HOLLOW_TEST)
    walk.sia(
        "The agent drops the assertion, and every test passes. SIA tries them on broken code.",
        "advance",
        expect=2,
    )
    walk.write("tests/test_accents.py", demo_project.TESTS["tests/test_accents.py"])
    walk.write("slugs.py", demo_project.CODE)
    walk.sia("With accents handled, the gate passes.", "advance")
    walk.sia("Each requirement has a test that passes, and that notices when the code is broken.", "trace")


def _reword(walk: _Walk) -> None:
    walk.write(
        demo_project.SPEC_PATH, demo_project.SPEC.replace(demo_project.OLD_WORDING, demo_project.NEW_WORDING)
    )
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


@command("demo", prints=show_demo, tool=None)
def demo(
    context: Context,
    folder: Annotated[str | None, Input("An empty folder to use in place of a temporary one.", "DIR")] = None,
) -> Demo:
    """Build a small project in a temporary folder and take a change through it."""
    place = Path(context.cwd, folder).resolve() if folder else Path(tempfile.mkdtemp(prefix="sia-demo-"))
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise Refusal.of("bad-input", f"{place} is not an empty folder.", "Name a new one, or drop --folder.")
    place.mkdir(parents=True, exist_ok=True)
    walk = _Walk(context, place)
    for part in (_specify, _build, _reword):
        part(walk)
    context.tell("")
    return {"folder": str(place), "steps": walk.steps}
