import json
import subprocess
import sys

import pytest
from support import REPOSITORY


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_installed_elsewhere(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "venv", "env")
    run(
        "env/bin/python", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", str(REPOSITORY)
    )
    run("env/bin/python", "-m", "pip", "install", "--quiet", *map(str, tmp_path.glob("dist/*.whl")))
    assert len(json.loads(run("env/bin/sia", "demo", "--folder", "demo"))["steps"]) > 10
    assert json.loads(run("env/bin/python", "-m", "sia", "--root", "demo", "doctor"))["ok"]
    assert run("env/bin/sia", "template", "plan") == (REPOSITORY / "templates/plan.md").read_text()
    assert json.loads(run("env/bin/sia", "explain", "no-check"))["code"] == "no-check"
