"""A real host CLI as the bench's worker, with a scripted model and no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from dispatch.test_preset_workers import CODEX_CONFIG, MODELS, RIG, files, prefix, script  # noqa: F401
from support import SIA, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]


def test_a_preset_resolves_a_task_in_its_copy(solo, prefix, tmp_path):  # noqa: F811
    # It alone nests a sandbox of its own inside the bench's.
    host = "codex"
    solo.commit("Start")
    for path, content in files("total").items():
        solo.write(path, content)
    solo.commit("Add up prices")
    solo.sia("bench", "mine")
    worker = {"preset": host, "env_allow": ["RIG_DUMMY_KEY"], "timeout_seconds": 120}
    models = {tier: {"id": MODELS[host]} for tier in ("cheap", "current", "strong")}
    solo.configure(orchestration={"models": models, "workers": {"default": worker}})
    home, scenario = tmp_path / "home", tmp_path / "scenario.json"
    (home / ".codex").mkdir(parents=True)
    (home / ".codex/config.toml").write_text(CODEX_CONFIG)
    write_the_code = script(host, "total")[1]
    scenario.write_text(json.dumps({"steps": [write_the_code, {"reply": "Added `total.py`."}]}))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    rigged = {**os.environ, "PATH": path, "RIG_PREFIX": prefix, "RIG_HOME": str(home)}

    run = [*SIA, "bench", "run", "--arm", "bare"]
    for command in (
        run,
        ["python3", RIG / "mock_model.py", host, scenario, tmp_path, *run, "--approve-commands"],
    ):
        done = subprocess.run(
            [RIG / "isolate.sh", *command],
            cwd=solo.root,
            env=rigged,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    (bare,) = solo.sia("bench", "report")["arms"]
    assert (bare["resolved"], bare["cost_quality"]) == (1, "calculated")
