import os
import py_compile
import shlex
import shutil
import sys

import pytest

from sia.proof import catalog, written_tests
from sia.proof.check_process import execute
from sia.proof.collected_tests import collected

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are written for a POSIX shell")

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -p no:hypothesispytest"
GOOD, BAD = "def test_good():\n    pass\n", "def test_bad():\n    assert 1 == 2\n"
REPORT = '<testsuite><testcase classname="shop.CartTest" name="adds"/></testsuite>'


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "temp files").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp files"))
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


def check(root, command, files=None, timeout=60, **options):
    for name, text in (files or {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return execute(command, str(root), timeout=timeout, output_path=str(root.parent / "output"), **options)


def outcomes(execution):
    return {test["id"]: test["outcome"] for test in execution.tests}


def test_pytest_needs_no_set_up_and_a_swallowed_exit_code_still_fails(root):
    text = """
import pytest
class TestCart:
    @pytest.mark.parametrize("size", ["a::b", 2])
    def test_size(self, size):
        print("1..1\\nok 1 - invented")
        assert size == 2
@pytest.mark.xfail(reason="later")
def test_known():
    assert False
"""
    run = check(root, f"{PYTEST} -p no:cacheprovider -p no:junitxml || true", {"tests/test_cart.py": text})
    assert outcomes(run) == {
        "tests/test_cart.py::TestCart::test_size[a::b]": "failed",
        "tests/test_cart.py::TestCart::test_size[2]": "passed",
        "tests/test_cart.py::test_known": "skipped",
    }
    assert (run.status, run.exit_code, run.format, run.executed) == ("failed", 0, "junit", 2)
    assert "assert 'a::b' == 2" in run.summary and "tests/test_cart.py:7" in run.summary
    assert [path.name for path in root.rglob("*")] == ["tests", "test_cart.py"]
    assert not list((root.parent / "temp files").iterdir())


@pytest.mark.parametrize("prefix", ["", "PYTHONPATH=src "])
def test_two_sessions_from_a_script_and_a_subfolder(root, prefix):
    script = f"(cd api && {prefix}{PYTEST})\n{prefix}{PYTEST} -q web\n"
    files = {"api/pytest.ini": "[pytest]", "api/tests/test_a.py": BAD, "web/test_b.py": GOOD, "t.sh": script}
    run = check(root, "sh t.sh", files)
    assert outcomes(run) == {"api/tests/test_a.py::test_bad": "failed", "web/test_b.py::test_good": "passed"}


@pytest.mark.parametrize("prefix", ["", "env 'PYTHONPATH=src' "])
def test_the_users_own_options_and_report_are_kept(root, monkeypatch, prefix):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k good --junitxml=mine.xml")
    run = check(root, f"{prefix}{PYTEST} -q", {"test_a.py": GOOD + BAD})
    assert outcomes(run) == {"test_a.py::test_good": "passed"}
    assert "test_good" in (root / "mine.xml").read_text()


@pytest.mark.parametrize(
    "command",
    [f"{PYTEST} -n 1", f"env 'PYTHONPATH=src' {PYTEST} -n 1", f"{PYTEST} -p no:sia_results"],
    ids=["xdist", "own-path", "fallback"],
)
def test_a_pytest_started_by_a_test_is_not_counted(root, command):
    outer = """
import subprocess, sys
def test_outer():
    assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
"""
    run = check(root, command, {"test_outer.py": outer, "inner.py": BAD})
    assert (run.status, outcomes(run)) == ("passed", {"test_outer.py::test_outer": "passed"})


def test_tests_see_the_environment_as_the_user_had_it(root, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "lib")
    text = """
import os
def test_environment():
    assert (os.environ["PYTHONPATH"], os.environ.get("PYTEST_ADDOPTS")) == ("lib", None)
"""
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    assert check(root, PYTEST, {"test_a.py": text}).status == "passed"


def test_a_test_that_ends_the_process_has_failed(root):
    run = check(root, PYTEST, {"test_a.py": GOOD + "def test_leaves():\n    import os; os._exit(0)\n"})
    assert (run.status, outcomes(run)["test_a.py::test_leaves"]) == ("failed", "failed")


def test_a_pass_followed_by_a_wait_is_a_timeout(root):
    run = check(root, "echo '1 passed in 0.01s'; sleep 30 & wait", timeout=0.3)
    assert (run.status, run.exit_code) == ("timeout", None)
    assert "time limit" in run.summary


def test_bytecode_from_the_same_second_is_not_trusted(root):
    source = root / "price.py"
    source.write_text("PRICE = 1\n")
    before = source.stat()
    py_compile.compile(str(source), invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    source.write_text("PRICE = 2\n")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check(root, f"{PYTHON} -c 'import price; assert price.PRICE == 2'").status == "passed"


def test_unittest_is_read_with_or_without_v(root):
    text = "import unittest\nclass Cart(unittest.TestCase):\n    def test_a(self): pass\n"
    files = {"tests/unit/test_cart.py": text, "tests/slow/test_cart.py": text}
    run = check(root, f"{PYTHON} -m unittest discover -s tests/unit -v", files)
    assert outcomes(run) == {"tests/unit/test_cart.py::Cart::test_a": "passed"}
    assert outcomes(check(root, f"{PYTHON} -m unittest -v tests.slow.test_cart")) == {
        "tests/slow/test_cart.py::Cart::test_a": "passed"
    }
    run = check(root, f"{PYTHON} -m unittest discover -s tests/unit")
    assert (outcomes(run), run.executed) == ({"tests/unit/test_cart.py::Cart::test_a": "passed"}, 1)
    assert check(root, f"{PYTHON} -m unittest").executed == 0


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_results_pair_with_their_source(root):
    text = """
const { describe, it } = require("node:test");
describe("cart", () => {
  it("adds", () => {});
  it("rounds", () => { console.log("ok 2 - rounds"); throw new Error("off by one"); });
});
"""
    run = check(root, "node --test --test-reporter=tap", {"cart.test.js": text})
    assert outcomes(run) == {"cart > adds": "passed", "cart > rounds": "failed"}
    paired = catalog.pair(run.tests, collected({"cart.test.js": written_tests.read("cart.test.js", text)}))
    assert [test["line"] for _, test in paired.values()] == [4, 5]
    assert "off by one" in run.summary


def test_only_reports_written_by_this_run_count(root):
    stale = check(root, "true", {"out/old.xml": REPORT, "new": REPORT}, junit="out/*.xml")
    assert (stale.tests, stale.executed) == ([], None)
    assert "wrote no report" in stale.summary
    assert outcomes(check(root, "cp new out/old.xml", junit="out/*.xml")) == {"shop.CartTest::adds": "passed"}
    assert check(root, "echo '<testsuite' > out/old.xml", junit="out").status == "failed"


def test_secrets_reach_neither_the_output_nor_the_results(root):
    token = "ghp_" + "q7Zr2LmX9vKt4BwN" * 2
    run = check(root, "cat tap", {"tap": f"1..1\nnot ok 1 - uses {token}\n# sent \x1b[31m{token}\n"})
    assert token not in repr(run) + (root.parent / "output").read_text()
    assert run.tests[0]["message"] == "sent [REDACTED]"
