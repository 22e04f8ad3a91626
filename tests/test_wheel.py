"""What a user installs: the wheel, outside the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest
from support import REPOSITORY


def expect_everything_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    listing = ["git", "ls-files", "sia", "adapters", "guides", "packs", "templates"]
    tracked = subprocess.check_output(listing, cwd=REPOSITORY, text=True).splitlines()
    assert not {name if name.startswith("sia/") else f"sia/data/{name}" for name in tracked} - held
    assert {f"sia/extras/view/assets/vendor/cytoscape.{ending}" for ending in ("min.js", "LICENSE")} <= held
    assert not [name for name in held if {"node_modules", "__pycache__"} & set(name.split("/"))]


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_installed_elsewhere(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    # This pip serves the new environment, and only what the demo imports gets compiled.
    pip = [sys.executable, "-m", "pip", "--quiet"]
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", str(REPOSITORY))
    (wheel,) = tmp_path.glob("dist/*.whl")
    expect_everything_in(wheel)
    run(*pip, "--python", "env", "install", "--no-compile", str(wheel))
    assert len(json.loads(run("env/bin/sia", "demo", "--folder", "demo"))["steps"]) > 10
    diagnosis = json.loads(run("env/bin/python", "-m", "sia", "--root", "demo", "doctor"))
    assert diagnosis["ok"] and "-m pip install --force-reinstall /path/to/new.whl" in str(diagnosis["checks"])
    assert run("env/bin/sia", "template", "plan") == (REPOSITORY / "templates/plan.md").read_text()
    assert json.loads(run("env/bin/sia", "explain", "no-check"))["code"] == "no-check"
