import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.notes import lessons

# Each has a folder, a line and a detail that tells one error from another.
OUTPUTS = {
    "pytest": "____ test_a ____\n>   go()\nE   KeyError: '{what}'\n{at}/a.py:{n}: KeyError\n1 failed in 0.{n}s",
    "bare": "____ test_{what} ____\n>   assert ok\nE   AssertionError\n{at}/a.py:{n}: AssertionError",
    "summary": "FAILED {at}/test_a.py::test_{what} - assert False\n1 failed in 0.{n}s",
    "unittest": 'FAIL: test_{what} (t.T.test_{what})\nTraceback (most recent call last):\n  File "{at}/t.py", line {n}\n'
    "AssertionError: False is not true\n\nFAILED (failures=1)",
    "own": 'Traceback (most recent call last):\n  File "{at}/a.py", line {n}\n    go()\nshop.Gone: {what} <A at 0x7f{n}>',
    "file": "FileNotFoundError: [Errno 2] No such file or directory: '{at}/my files/{what}.yml'",
    "node": "{at}/a.js:{n}\nTypeError: Cannot read properties of undefined (reading '{what}')\n    at f ({at}/a.js:{n}:3)",
    "jest": "FAIL {at}/a.test.js\n  ● cart › {what}\n\n    expect(received).toBe(expected)\n    at ({at}/a.js:{n}:1)",
    "tsc": "{at}/a.ts({n},5): error TS2304: Cannot find name '{what}'.",
    "go build": "# shop\n{at}/a.go:{n}:2: undefined: {what}",
    "go test": "--- FAIL: TestSum (0.{n}s)\n    a_test.go:{n}: no {what}\nFAIL",
    "rustc": "error[E0425]: cannot find value `{what}`\n --> {at}/a.rs:{n}:5\nerror: could not compile `shop`",
    "rust": "thread 'main' panicked at {at}/a.rs:{n}:5:\nno {what} given",
    "javac": "{at}/A.java:{n}: error: cannot find symbol\n  go();\n  ^\n  symbol:   method {what}()\n1 error",
    "java": 'Exception in thread "main" java.lang.IllegalStateException: {what} id={n}\n\tat A.go(A.java:{n})',
    "shell": "{at}/run.sh: line {n}: {what}: command not found",
}


@pytest.mark.parametrize("output", OUTPUTS.values(), ids=OUTPUTS)
def test_an_error_is_known_again_elsewhere_and_differs_from_another(output):
    first = lessons.failures_in(output.format(at="/home/ann/shop", n=12, what="price"))
    assert len(first) == 1 and "price" in first[0]["error"]
    assert lessons.failures_in(output.format(at="/srv/ci/build", n=345, what="price")) == first
    other = lessons.failures_in(output.format(at="/home/ann/shop", n=12, what="total"))
    assert other[0]["signature"] != first[0]["signature"]


def test_pytest_and_python_agree_on_a_real_error(folder):
    folder.write("test_a.py", "def test_a():\n    int('x')\n\n\nif __name__ == '__main__':\n    test_a()\n")
    for words in (["test_a.py"], ["-m", "pytest", "-p", "no:cacheprovider"]):
        done = subprocess.run([sys.executable, *words], cwd=folder.root, capture_output=True, text=True)
        errors = [each["error"] for each in lessons.failures_in(done.stdout + done.stderr)]
        assert errors == ["ValueError: invalid literal for int() with base 10: 'x'"]


def test_a_secret_is_left_out_and_a_silent_failure_has_no_signature():
    assert (
        lessons.failures_in("ValueError: bad ghp_" + "a1B2" * 9)[0]["error"] == "ValueError: bad [REDACTED]"
    )
    assert lessons.failures_in("Exit code 1\n") == []


@given(st.lists(st.sampled_from("\n".join(OUTPUTS.values()).split("\n")) | st.text()))
def test_any_output_gives_a_few_short_errors(lines):
    found = lessons.failures_in("\n".join(lines))
    assert len(found) <= 5 and all(0 < len(each["error"]) <= 240 for each in found)
