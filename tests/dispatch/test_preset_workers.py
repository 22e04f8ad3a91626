"""The real host CLIs as workers and reviewers, with a scripted model and no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from support import SHARED, SIA, UNITTEST, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]
RIG = SHARED / "hosts/rig"
MODELS = {"claude": "sonnet", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro"}
TASKS = {"total": "FR-001", "discount": "FR-002", "receipt": "FR-001"}
BODIES = {"total": "sum(given)", "discount": "given * 0.9", "receipt": "f'Total: {sum(given)}'"}
CASES = {"total": ([1, 2], 3), "discount": (200, 180), "receipt": ([1, 2], "Total: 3")}
CODEX_CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics = { enabled = false }
[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:8399/v1"
env_key = "RIG_DUMMY_KEY"
wire_api = "responses"
"""


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if "RIG_PREFIX" in os.environ:
        return os.environ["RIG_PREFIX"]
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "rig"
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            subprocess.run([RIG / "install.sh", folder], check=True)
            (folder / "installed").touch()
    return str(folder)


def files(task):
    given, wanted = CASES[task]
    return {
        f"{task}.py": f"def {task}(given):\n    return {BODIES[task]}\n",
        f"tests/test_{task}.py": (
            f"import unittest\n\nfrom {task} import {task}\n\n\nclass Test(unittest.TestCase):\n"
            f"    def test_{task}(self):  # {TASKS[task]}\n"
            f"        self.assertEqual({task}({given!r}), {wanted!r})\n"
        ),
    }


def script(host, task):
    """The implementer's steps, then the reviewer's."""
    # The rig would make Claude's paths absolute in the main checkout, and not in the task's worktree.
    writes = [
        {"tool": "Write", "args": {"file_path": path, "content": content}}
        if host == "claude"
        else {"write": path, "content": content}
        for path, content in files(task).items()
    ]
    return [
        {"shell": f"sia preflight --scope {task}.py"},
        *writes,
        {"shell": "sia run"},
        {"reply": f"Added `{task}.py` and its test for {TASKS[task]}, and ran the suite: it passed."},
        {"shell": "sia run"},
        {"shell": "sia check"},
        {"reply": f"Read `{task}.py` against the brief and ran its test, which passed.\n\nVerdict: approved"},
    ]


def plan(project, host, *flags, **more):
    project.sia("init", "--mode", "orchestrator", "--check", UNITTEST)
    project.write(".gitignore", "__pycache__/\n")
    project.to_execution()
    project.sia("adapter", "install", "--host", host)
    for number, (task, requirement) in enumerate(TASKS.items(), 1):
        # The mark picks the task's own queue of steps in the rig, so the tasks can run at once.
        text = f"# Brief\n\nImplement {requirement} in `{task}.py`, with a test. [rig:sub{number}]\n"
        brief = project.write(f"sdd/{task}-brief.md", text)
        owned = [part for path in files(task) for part in ("--files", path)]
        project.sia("task", "prepare", "--task", task, "--brief", brief, *owned, *flags)
    model = {"id": MODELS[host], "input_usd_per_million": 1, "output_usd_per_million": 10}
    settings = {
        "models": dict.fromkeys(("cheap", "current", "strong"), model),
        "workers": {"default": {"preset": host, "env_allow": ["RIG_DUMMY_KEY"]}},
        "worktrees": True,
        "timeout_seconds": 240,
        **more,
    }
    project.sia(
        "orchestrate", "configure", "--file", project.write("sdd/settings.json", json.dumps(settings))
    )
    project.commit()
    project.sia("orchestrate", "plan", "--backend", "standalone", "--host", host)


def run(folder, prefix, tmp_path, host, scripted):
    home, scenario = tmp_path / "home", tmp_path / "scenario.json"
    (home / ".codex").mkdir(parents=True)
    (home / ".codex/config.toml").write_text(CODEX_CONFIG)
    steps = [{"subagent": task, "steps": scripted(task)} for task in TASKS]
    scenario.write_text(json.dumps({"steps": steps}))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    rigged = {**os.environ, "PATH": path, "RIG_PREFIX": prefix, "RIG_HOME": str(home)}
    # Approval is kept in the user's home, and the rig has its own, so the commands are shown there first.
    shown = subprocess.run(
        [RIG / "isolate.sh", *SIA, "orchestrate", "run"], cwd=folder.root, env=rigged, capture_output=True
    )
    assert b"commands-unapproved" in shown.stderr

    isolated = [RIG / "isolate.sh", "python3", RIG / "mock_model.py", host, scenario, tmp_path]
    return subprocess.run(
        [*isolated, *SIA, "orchestrate", "run", "--approve-commands"],
        cwd=folder.root,
        env=rigged,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("host", MODELS)
def test_three_tasks_are_built_and_reviewed_in_worktrees_and_integrated(folder, prefix, tmp_path, host):
    plan(folder, host)
    done = run(folder, prefix, tmp_path, host, lambda task: script(host, task))
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    assert result["ok"] and result["integration"]
    assert all(folder.read(path) == content for task in TASKS for path, content in files(task).items())
    assert len(folder.git("worktree", "list").splitlines()) == 1
    assert list(json.loads((tmp_path / "summary.json").read_text())["unplayed"]) == ["main"]

    requests = [json.loads(line) for line in (tmp_path / "requests.jsonl").read_text().splitlines()]
    reports = [each for each in requests if each["agent"] and isinstance(each["answer"], str)]
    assert ["Passed in" in json.dumps(each["body"]) for each in reports] == [True] * 6
    budget = result["budget"]
    assert budget["used_tokens"] == 110 * len(requests)
    assert budget["telemetry_quality"] == ("actual" if host == "claude" else "calculated")
    assert folder.sia("advance")["current_stage"] == "feedback"


@pytest.mark.parametrize("host", MODELS)
def test_a_ceiling_stops_a_host_in_the_middle_of_its_work(folder, prefix, tmp_path, host):
    # Each scripted request has 100 tokens of input, and so costs an implementer $1. Reviews are free.
    free = {"id": MODELS[host], "input_usd_per_million": 0, "output_usd_per_million": 0}
    models = {"cheap": free, "current": {**free, "input_usd_per_million": 10_000}, "strong": free}
    limits = {"budget": {"max_cost_usd": 2.5}, "concurrency": {"global": 1}, "routing": {"review": "cheap"}}
    plan(folder, host, "--estimated-tokens", "10", models=models, **limits)
    folder.configure(checks={"test": "sleep 30"})
    steps = [*({"shell": f"sia preflight --scope {name}"} for name in "abc"), *[{"shell": "sia run"}] * 2]
    done = run(folder, prefix, tmp_path, host, lambda _: steps)
    (stopped,) = json.loads(done.stdout)["results"]
    assert "the ceiling is" in stopped["reason"]
    assert stopped["telemetry"]["source"] == f"{host} transcript"
    assert stopped["telemetry"]["cost_usd"] in (3, 4)
