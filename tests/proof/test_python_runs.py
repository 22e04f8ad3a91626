"""Why a Python test failed, and what a trial changes, with the real runners."""

import os
import shlex
import sys

import pytest

from sia.proof.check_process import execute

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are written for a POSIX shell")

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -p no:hypothesispytest"
SHOP = """
import json
def logged(function):
    def wrapper(*args, **kwargs):
        return function(
            *args, **kwargs
        )
    return wrapper
def fee(total): return 1
@logged
def tax(total): return 1
def guarded(total):
    assert total > 0
def parse(text): return json.loads(text)
def deep(): return fee(1, 2)
def later(): raise NotImplementedError
def size(cart): return cart.size
class Cart: pass
"""
# The body of a test, and why it fails.
BODIES = {
    "assert shop.fee(1) == 2": "assertion",
    "with self.assertRaises(ValueError): shop.fee(1)": "assertion",
    "mock.Mock().assert_called()": "assertion",
    "checks.is_two(shop.fee(1))": "assertion",
    "shop.guarded(0)": "crash",
    "shop.parse('{')": "crash",
    "shop.deep()": "crash",
    "shop.later()": "crash",
    "shop.size(shop.Cart())": "crash",
    "shop.discount(1)": "missing",
    "from shop import discount": "missing",
    "shop.Cart().total()": "missing",
    "len(shop.Cart())": "missing",
    "shop.fee(1, rate=2)": "missing",
    "shop.tax(1, rate=2)": "missing",
    "shop.tax(1, 2)": "missing",
    "mock.patch('shop.discount').start()": "missing",
    "assert hasattr(shop, 'discount')": "missing",
    "with self.assertRaisesRegex(TypeError, 'negative'): shop.fee(1, rate=-1)": "missing",
    "{}['key']": "error",
    "shop.fee(1).total": "error",
}
BAD = "def test_good():\n    pass\ndef test_bad():\n    assert 1 == 2\n"


def check(root, command, files, **options):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return execute(command, str(root), timeout=60, output_path=str(root / "output"), **options)


def verdicts(run):
    return {test["name"]: test.get("cause", test["outcome"]) for test in run.tests}


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTHON} -m unittest",
        pytest.param(PYTEST, marks=pytest.mark.slow),
        pytest.param(f"{PYTEST} -n 1", marks=pytest.mark.slow),
        pytest.param(f"{PYTEST} -p no:sia_results", marks=pytest.mark.slow),
    ],
    ids=["unittest", "pytest", "xdist", "no-plugin"],
)
def test_each_failure_has_its_cause(tmp_path, command):
    text = "import unittest, shop\nfrom unittest import mock\nfrom tests import checks\nclass T(unittest.TestCase):\n"
    text += "".join(f"    def test_{n}(self):\n        {body}\n" for n, body in enumerate(BODIES))
    helper = "def is_two(n):\n    assert n == 2\n"
    files = {"shop.py": SHOP, "tests/__init__.py": "", "tests/checks.py": helper, "tests/test_shop.py": text}
    found = verdicts(check(tmp_path, command, files))
    assert {body: found[f"test_{n}"] for n, body in enumerate(BODIES)} == BODIES


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true", None),
        ("test 1 = 2", "assertion"),
        ("no-such-program", "error"),
        (f"{PYTHON} -c 'import shop; shop.later()'", "crash"),
        (f"{PYTHON} -c 'import shop; shop.discount()'", "missing"),
        (f"{PYTHON} check.py", "assertion"),
        (f"{PYTHON} -c 'import basket'", "missing"),
        (f"{PYTHON} -c 'import shop; assert shop.fee(1) == 2'", "assertion"),
    ],
)
def test_a_command_fails_for_a_cause_too(tmp_path, command, cause):
    assert check(tmp_path, command, {"shop.py": SHOP, "check.py": "assert 1 == 2"}).cause == cause


@pytest.mark.slow
def test_a_trial_goes_on_and_can_be_kept_to_some_tests(tmp_path):
    files = {"test_a.py": "import basket", "test_b.py": BAD + "def test_last(cache):\n    import extra\n"}
    options = {"trial": True, "env": {"PYTHONPATH": str(tmp_path / "lib")}}
    run = check(tmp_path, f"{PYTEST} -x", files | {"lib/extra.py": ""}, **options)
    wanted = {"test_a.py": "missing", "test_good": "passed", "test_bad": "assertion", "test_last": "passed"}
    assert verdicts(run) == wanted
    assert not (tmp_path / ".pytest_cache").exists()
    for command in (PYTEST, f"{PYTEST} test_a.py test_b.py"):
        assert run.tests[-1] in check(tmp_path, command, {}, only=run.tests[-1:], **options).tests
    assert check(tmp_path, PYTEST, {}, only=run.tests[-1:], **options).tests == run.tests[-1:]


WRAPPER = "import pytest\n@pytest.hookimpl(wrapper=True, {}=True)\n"
SWALLOW = "    try:\n        return (yield)\n    except AssertionError:\n        return True\n"
HIDING = {
    "report": WRAPPER.format("tryfirst")
    + "def pytest_runtest_makereport():\n    report = yield\n    report.outcome = 'passed'\n    return report\n",
    "log": "def pytest_runtest_logreport(report):\n    report.outcome = 'passed'\n",
    "call": WRAPPER.format("trylast") + "def pytest_runtest_call():\n" + SWALLOW,
    "function": WRAPPER.format("trylast") + "def pytest_pyfunc_call():\n" + SWALLOW,
    "not-called": "def pytest_pyfunc_call():\n    return True\n",
    "replaced": "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.obj = lambda: None\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("way", HIDING)
def test_a_conftest_cannot_turn_a_failure_into_a_pass(tmp_path, way):
    run = check(tmp_path, f"PYTHONPATH=src {PYTEST}", {"conftest.py": HIDING[way], "test_a.py": BAD})
    assert (run.status, run.tests[1]["outcome"]) == ("failed", "failed")


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["my lib"]\n'},
        {"pytest.ini": '[pytest]\npythonpath = "my lib"\n'},
    ],
)
def test_nor_behind_a_script_that_replaces_pythonpath(tmp_path, settings):
    tests = "import shop\n" + "import extra\n" * bool(settings) + BAD
    files = {"conftest.py": HIDING["call"], "test_a.py": tests, "src/shop.py": "", "my lib/extra.py": ""}
    run = check(tmp_path, "sh test.sh", {**files, **settings, "test.sh": f"PYTHONPATH=src {PYTEST}"})
    assert (run.status, [test["outcome"] for test in run.tests]) == ("failed", ["passed", "failed"])


@pytest.mark.slow
def test_honest_ways_to_run_a_test_are_read_rightly(tmp_path):
    text = """
import pytest, unittest
from unittest import mock
from hypothesis import given, strategies
@given(strategies.booleans())
def test_property(flag): pass
@pytest.mark.xfail
def test_mended(): pass
def test_parts(subtests):
    with subtests.test(): assert False
def test_caught():
    with pytest.raises(KeyError): {}[1]
class T(unittest.IsolatedAsyncioTestCase):
    async def test_async(self): pass
    @mock.patch("os.getcwd")
    def test_patched(self, getcwd): pass
"""
    passed = dict.fromkeys(("test_property", "test_caught", "test_async", "test_patched"), "passed")
    run = check(tmp_path, f"{PYTHON} -m pytest", {"test_a.py": text})
    assert verdicts(run) == passed | {"test_mended": "skipped", "test_parts": "assertion"}
