"""A test can see the recorder, and is slowed by it. Neither may change a verdict."""

import textwrap

import pytest
import shipping
from runner_projects.common import require
from support import PYTHON, Scratch, codes

from sia.code.executed import Executed

pytestmark = pytest.mark.slow

# Without the installed plugins each of these many runs starts sooner.
PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider -p no:hypothesispytest -p no:xdist -p no:pytest_cov"
HEAD = """\
import pathlib, sys, time

IS_RECORDED = "_lsprof" in sys.modules


def note(name):
    with open({log!r}, "a") as log:
        log.write(name + " ")
    return pathlib.Path({log!r}).read_text().split().count(name)
"""


@pytest.fixture
def shop(solo, tmp_path):
    """Writes a test file and its check. Each `note` in it is kept, also when it runs in a copy."""

    def write(code, command=PYTEST, **check):
        solo.configure(checks={"test": {"command": command, **check}})
        solo.write("test_shop.py", HEAD.format(log=str(tmp_path / "log")) + textwrap.dedent(code))
        return lambda: (tmp_path / "log").read_text().split()

    return write


def test_a_failure_that_only_the_recorder_causes_neither_counts_nor_bites_nor_failed_before(tmp_path):
    project = Scratch(tmp_path / "shop")
    unseen = "assert '_lsprof' not in __import__('sys').modules"
    shipping.start(project, check=PYTEST, files={"tests/test_old.py": f"def test_old(): {unseen}\n"})
    shipping.work(project, shipping.case(unseen), shipping.NEW)
    report = project.call("run").json
    (run,) = report["runs"]
    assert (run["status"], run["executed"]) == ("passed", 3)
    assert "Recording changed the result of tests/test_old.py::test_old" in run["summary"]
    assert "3 passed" in project.read(run["output"])
    assert {"failed-before", "test-flaky"}.isdisjoint(codes(report))
    assert project.proof() == {"FR-001": "hollow"}


def test_an_honest_failure_runs_only_the_failed_test_again_and_keeps_the_report(solo, shop):
    code = """
        def test_good(): note("good")
        def test_bad(): assert not note("bad")
    """
    notes = shop(
        code, f"{PYTEST} --junitxml=report.xml && {PYTHON} -c \"import test_shop; test_shop.note('next')\""
    )
    solo.write(".gitignore", "report.xml\n")
    assert solo.sia("run", code=2)["runs"][0]["failed"] == ["test_shop.py::test_bad"]
    assert notes() == ["good", "bad", "bad"]
    assert "test_good" in solo.read("report.xml")


def test_a_later_step_that_fails_runs_no_test_again(solo, shop):
    notes = shop('def test_good(): note("good")', f"{PYTEST} && exit 3")
    solo.sia("run", code=2)
    assert notes() == ["good"]


def test_a_second_run_passes_neither_a_flaky_test_nor_one_that_depends_on_order(solo, shop):
    shop("""
        state = []
        def test_dirty(): state.append(1)
        def test_clean(): assert not state
        def test_in_turns(): assert note("turn") % 3 != 1
    """)
    (run,) = solo.sia("run", code=2)["runs"]
    assert run["failed"] == ["test_shop.py::test_clean", "test_shop.py::test_in_turns"]
    assert run["flaky"] == ["test_shop.py::test_in_turns"]
    assert "The failure stands" in run["summary"]


def test_a_failure_that_the_recorder_hides_is_found_and_pauses_it_until_an_edit(solo, shop):
    shop("""
        import pytest
        @pytest.mark.skipif(bool(sys.getprofile() or IS_RECORDED), reason="profiled")
        def test_fast(): assert False
    """)
    assert solo.sia("run", code=2)["runs"][0]["failed"] == ["test_shop.py::test_fast"]
    assert "It resumes when test_shop.py is edited" in solo.sia("run", code=2)["runs"][0]["summary"]
    shop("def test_fast(): pass")
    solo.sia("check", "--rerun")
    assert not Executed(str(solo.root)).tests
    solo.sia("run")
    assert Executed(str(solo.root)).tests == {"test_shop.py"}


def test_a_timeout_that_only_the_recorder_causes_does_not_count(solo, shop):
    # The second run takes so much of the limit that recording can account for the rest.
    shop("def test_slowed(): time.sleep(60 if IS_RECORDED else 1)", timeout_seconds=6)
    assert "With the recorder it timed out" in solo.sia("run")["runs"][0]["summary"]


def test_a_javascript_test_that_sees_the_recorder_passes(solo):
    require("node")
    solo.configure(checks={"test": "node --test"})
    code = (
        "require('node:assert').ok(!Object.keys(require.cache).some((path) => path.endsWith('recorder.cjs')))"
    )
    solo.write("a.test.js", f"require('node:test')('modules', () => {code});\n")
    assert "Recording changed the result of modules" in solo.sia("run")["runs"][0]["summary"]
