"""A test can see the recorder, and is slowed by it. Neither has the last word, and nothing runs twice for it."""

import pytest
import shipping
from support import Scratch, codes

from sia.code.executed import Executed
from sia.proof import check_process

pytestmark = pytest.mark.slow

# Without the installed plugins each of these many runs starts sooner.
PYTEST = f"{shipping.PYTEST} -p no:hypothesispytest -p no:xdist -p no:pytest_cov"
UNSEEN = "assert '_lsprof' not in __import__('sys').modules"


@pytest.fixture
def shop(solo):
    solo.configure(checks={"test": PYTEST})
    return solo


def run(project):
    return project.call("run").json["runs"][0]


def test_a_failure_runs_once_and_recording_resumes_after_a_pass(shop, tmp_path):
    log = tmp_path / "log"
    code = f"def test_sum():\n    with open({str(log)!r}, 'a') as log: log.write('x')\n    assert "
    shop.write("test_shop.py", code + "0")
    assert "This run was recorded" in run(shop)["summary"]
    assert log.read_text() == "x"
    shop.write("test_shop.py", code + "1")
    assert "recorded" not in run(shop)
    assert Executed(str(shop.root)).tests == {"test_shop.py"}
    assert run(shop)["recorded"]
    assert log.read_text() == "xxx"


def test_a_test_that_twice_fails_only_when_recorded_stops_the_recording(shop):
    shop.write("test_shop.py", f"def test_unseen(): {UNSEEN}")
    runs = [run(shop) for _ in range(5)]
    assert [each["status"] for each in runs] == ["failed", "passed", "failed", "passed", "passed"]
    assert runs[1]["flaky"] == ["test_shop.py::test_unseen"]
    assert "To resume, edit test_shop.py" in runs[4]["summary"]
    shop.configure(checks={"test": {"command": PYTEST, "record": False}})
    assert "flaky" not in run(shop)
    shop.configure(checks={"test": {"command": PYTEST, "record": True}})
    assert run(shop)["recorded"]


def test_code_that_asks_for_the_profiler_is_not_recorded(shop):
    shop.write("timing.py", "import sys\nPROFILED = bool(sys.getprofile()) or '_lsprof' in sys.modules\n")
    skip = "@pytest.mark.skipif(timing.PROFILED, reason='profiled')"
    shop.write("test_shop.py", f"import pytest, timing\n{skip}\ndef test_fast(): assert False\n")
    done = run(shop)
    assert done["failed"] == ["test_shop.py::test_fast"]
    assert "profiler is asked for in timing.py" in done["summary"]


def test_the_gate_runs_unrecorded_and_names_a_recorded_timeout(tmp_path, monkeypatch):
    project, execute, asked = Scratch(tmp_path / "shop"), check_process.execute, []

    def too_slow_when_recorded(*arguments, **options):
        asked.append(options.get("record", False))
        done = execute(*arguments, **options)
        return done._replace(status="timeout") if done.was_recorded else done

    shipping.start(project, check=PYTEST)
    shipping.work(project, shipping.case(shipping.BITES), shipping.NEW)
    monkeypatch.setattr(check_process, "execute", too_slow_when_recorded)
    first = run(project)
    assert (first["status"], asked) == ("timeout", [True])
    report = project.sia("advance")
    assert "test-flaky" in codes(report)
    assert f"timed out (see {first['output']})" in str(report)
    assert "passed" in project.read(first["output"])
    assert asked.count(True) == 1
