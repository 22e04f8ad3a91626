import os
import subprocess
import sys

import pytest
from support import CODE, PYTHON, UNITTEST, Scratch, codes, unittest_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the checks are written for a POSIX shell")


def shop(project, source="shop.py"):
    project.write(source, CODE)
    project.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
    project.write(".gitignore", ".venv\nnode_modules\n")
    project.commit()


def breaking(project, to, *flags, source="shop.py"):
    project.replace(source, "sum(", "max(")
    to.write_text(project.git("diff", *flags, source))
    project.write(source, CODE)
    return str(to)


def state(project):
    asked = (["status", "--porcelain"], ["worktree", "list"], ["for-each-ref"], ["ls-files", "--stage"])
    return [project.git(*each) for each in asked], project.read(".sia/local/runs.json"), project.log_files()


def test_a_patch_is_tried_on_uncommitted_work_and_leaves_no_trace(solo, tmp_path):
    shop(solo)
    patch = breaking(solo, tmp_path / "try.patch")
    solo.write("tests/test_new.py", unittest_file("new", "shop.discount(1) == 1"))
    solo.sia("run")
    before = state(solo)
    report = solo.sia("run", "--with", patch, code=2)
    run = report["runs"][0]
    assert (run["executed"], len(run["failed"]), codes(report)) == (2, 1, ["patch-tried"])
    assert "AssertionError" in solo.sia("exec", "--from", run["id"])["excerpts"][0]["text"]
    assert (state(solo), solo.read("shop.py")) == (before, CODE)


def test_a_bad_patch_is_refused(solo):
    shop(solo)
    adding = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+x\n"
    solo.write(".venv/pyvenv.cfg", "")
    for text in ("words\n", adding.format("shop.py"), adding.format("../out")):
        assert "patch-rejected" in solo.refused("run", "--with", solo.write("bad.patch", text))
    solo.call("run", "--with", solo.write("bad.patch", adding.format(".venv/in")))
    assert not (solo / ".venv/in").exists()
    assert "file-missing" in solo.refused("run", "--with", "absent.patch")
    assert "bad-input" in solo.refused("run", "--with", "bad.patch", "--changed")
    assert len(solo.git("worktree", "list").splitlines()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--relative"]])
def test_a_subproject_takes_paths_from_either_top(folder, tmp_path, flags):
    inner = Scratch(folder / "apps/shop", git=False)
    inner.sia("init", "--mode", "solo", "--check", UNITTEST, "--root", ".")
    shop(inner)
    assert inner.sia("run", "--with", breaking(inner, tmp_path / "p", *flags), code=2)["runs"][0]["failed"]


@pytest.mark.slow
def test_an_editable_install_and_a_workspace_link_are_led_to_the_patched_code(solo, tmp_path):
    shop(solo, "src/shop.py")
    patch = breaking(solo, tmp_path / "p", source="src/shop.py")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", solo / ".venv"], check=True)
    (next((solo / ".venv").glob("lib/*/site-packages")) / "shop.pth").write_text(f"{solo / 'src'}\n")
    (solo / "node_modules").mkdir()
    (solo / "node_modules/shop").symlink_to("../src")
    solo.configure(checks={"unit": ".venv/bin/python -m unittest discover -v -s tests"})
    assert solo.sia("run")["ok"]
    report = solo.sia("run", "--with", patch, code=2)
    assert "AssertionError" in report["runs"][0]["summary"]
    solo.configure(checks={"linked": "grep 'sum(' node_modules/shop/shop.py"})
    assert codes(solo.sia("run", "--with", patch, code=2)) == ["patch-tried"]


@pytest.mark.slow
def test_pytest_still_reports_each_test_when_imports_are_redirected(solo, tmp_path, monkeypatch):
    shop(solo, "src/shop.py")
    monkeypatch.setenv("PYTHONPATH", str(solo / "src"))
    solo.configure(checks={"unit": f"{PYTHON} -m pytest -q"})
    report = solo.sia("run", "--with", breaking(solo, tmp_path / "p", source="src/shop.py"), code=2)
    assert report["runs"][0]["failed"] == ["tests/test_total.py::Test::test_total"]
