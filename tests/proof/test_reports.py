"""The files in `recorded/` are real output, from the versions and reporters that the other tests do not run."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.proof.runners import junit, report_paths, runner
from sia.proof.runners.failure_causes import of_command
from sia.proof.runners.reported import Files

RECORDED = Path(__file__).parent / "recorded"
SOURCES = {
    "tests/test_shop.py": "",
    "tests/test_broken.py": "",
    "cart.test.mjs": "",
    "bad.test.mjs": "",
    "src/test/java/shop/CartTest.java": "",
}
CART = "tests/test_shop.py::Cart::test_"
UNITTEST = (
    [CART + name for name in ("adds", "documented", "logs_an_error", "total")],
    [
        "tests/test_broken.py",
        *(CART + name for name in ("fails_loudly", "mended_bug", "sizes")),
        "tests/test_shop.py::Database::setUpClass",
    ],
    [CART + name for name in ("known_bug", "remote", "sizes_skip")],
)
TITLES = ("cart > adds # items", "cart > holds 1 items", "cart > holds 2 items", "sums 1 and 2")
VITEST = (
    [f"cart.test.mjs::{title}" for title in TITLES],
    ["bad.test.mjs", "cart.test.mjs::cart > totals > rounds"],
    ["cart.test.mjs::cart > totals > converts"],
)
# Passed, failed and skipped.
EXPECTED = {
    "unittest-3.8.txt": UNITTEST,
    "unittest-3.13.txt": UNITTEST,
    "vitest.tap": VITEST,
    "surefire.xml": (
        [
            "shop.CartTest::adds",
            "shop.CartTest::sizes(int)[1]",
            "shop.CartTest::sizes(int)[2]",
            "shop.CartTest$Empty::adds",
        ],
        ["shop.CartTest::rounds"],
        ["shop.CartTest::remote"],
    ),
}
LINES = sorted({line for name in EXPECTED for line in (RECORDED / name).read_text("utf-8").split("\n")})
LINES += [
    *(
        json.dumps({"Action": action, "Package": "p", "Test": test, "Output": "ok  \tp\t0.1s\n"})
        for action in ("run", "output", "pass", "fail")
        for test in ("", "TestA", "TestA/b")
    ),
    "# (from function `a' in file b.sh, line 2,",
    "/project/tests/CartTest.php:6",
    "     Running unittests src/lib.rs (target/debug/deps/shop-1f)",
    "   Doc-tests shop",
    "running 1 test",
    "test a::b ... FAILED",
    "test src/lib.rs - (line 1) ... ok",
    "failures:",
    "---- a::b stdout ----",
    "thread 'a::b' panicked at src/lib.rs:0:1:",
    "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured",
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name, text in SOURCES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Files(str(root))


def printed(text, files):
    return [test for tests in runner.read_printed(text, files).by_format.values() for test in tests]


def outcomes(text, files):
    return {test["id"]: test["outcome"] for test in printed(text, files)}


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("line_end", ["\n", "\x1b[0m\r\n"], ids=["plain", "coloured-crlf"])
def test_real_output(name, line_end, files):
    text = (RECORDED / name).read_text("utf-8").replace("\n", line_end)
    tests = junit.read(text.encode(), files) if name.endswith(".xml") else printed(text, files)
    found = [
        {test["id"] for test in tests if test["outcome"] == kind} for kind in ("passed", "failed", "skipped")
    ]
    assert found == [set(ids) for ids in EXPECTED[name]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1..2\nok 1 a\n", {"a": "passed", "TAP plan": "failed"}),
        ("TAP version 14\nok 1 - a\n", {"a": "passed", "TAP plan": "failed"}),
        ("ok 1 a\nBail out! no database\n1..1\n", {"a": "passed", "Bail out!": "failed"}),
        ("1..2\nnot ok 1 a # TODO later\nok\nok 2 b # skip\n", {"a": "skipped", "b": "skipped"}),
        ("1..1\nok 1 a\n1..1\nok 1 b\n", {"a": "passed", "b": "passed"}),
        ("ok 1 a\n1..1\nok 1 b\n1..1\n", {"a": "passed", "b": "passed"}),
        ("1..2\nnot ok 1 a\nok 2 a\n", {"a": "failed"}),
        ("1..1\nnot ok 1 a\n  ---\n  error: |-\n    ok 2 b\n  ...\n", {"a": "failed"}),
        ("ok  \texample.com/shop\t0.1s\nok 200 fetched\n", {}),
    ],
)
def test_tap(text, expected, files):
    assert outcomes(text, files) == expected


def test_unittest_that_stops_or_runs_names_together(files):
    text = "test_a (m.T.test_a) ... skipped 'x'\nloadingtest_b (m.T.test_b) ... ok\ntest_c (m.T.test_c) ... "
    assert outcomes(text, files) == {"m.T.test_a": "skipped", "m.T.test_b": "passed", "m.T.test_c": "failed"}


@pytest.mark.parametrize(
    ("text", "executed", "failed"),
    [
        ("Ran 5 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", 3, False),
        ("Ran 2 tests in 0.1s\n\nFAILED (errors=1)", 2, True),
        ("=== 3 passed, 1 skipped in 0.10s ===", 3, False),
        ("Tests:       1 failed, 1 skipped, 4 passed, 6 total", 5, True),
        ("      Tests  4 passed | 1 skipped (5)", 4, False),
        ("  3 passing (5ms)\n  1 pending\n  1 failing", 4, True),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored",
            2,
            False,
        ),
        ("ok  \tshop/cart\t0.004s\n?   \tshop/empty\t[no test files]", 1, False),
        ("ok  \tshop/cart\t0.004s [no tests to run]", 0, False),
        ("3 examples, 1 failure, 1 pending", 2, True),
        ("OK (4 tests, 4 assertions)", 4, False),
        ("[INFO] Tests run: 6, Failures: 0, Errors: 0, Skipped: 1", 5, False),
        ("Passed!  - Failed:     0, Passed:     7, Skipped:     1, Total:     8", 7, False),
        ("No tests found, exiting with code 0", 0, False),
        ("test result: FAILED. 1 passed; 1 failed;\ntest result: ok. 2 passed; 0 failed;", 4, True),
        ("Test Suites: 1 failed, 1 total\nTests:       0 total", 0, True),
        ("error: could not compile `shop` (lib test)", None, True),
        ("All checks passed!", None, False),
    ],
)
def test_totals(text, executed, failed):
    assert runner.read_totals(text) == (executed, failed)


@pytest.mark.parametrize(
    "text",
    [
        "1..2\nok 1 a\nok 2 b\n# pass 1\n",
        "running 1 test\ntest a ... ok\ntest b ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured",
        f"test_a (m.T) ... ok\ntest_b (m.T) ... ok\n{'-' * 70}\nRan 1 test in 0.1s\n\nOK",
    ],
)
def test_no_more_pass_than_the_runner_counted(text, files):
    assert list(outcomes(text, files).values()) == ["skipped", "skipped"]


def test_a_failure_that_is_counted_and_not_named_fails(files):
    report = b'<testsuite name="s" tests="1" failures="1"><testcase name="a"/></testsuite>'
    assert [test["outcome"] for test in junit.read(report, files)] == ["skipped", "failed"]
    text = "running 2 tests\ntest a ... ok\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured"
    assert outcomes(text, files) == {"a": "passed", "cargo test": "failed"}


def test_an_unexpected_pass_in_a_pytest_report_is_no_pass(tmp_path):
    (tmp_path / "test_a.py").write_text("@pytest.mark.xfail\ndef test_x(): pass\ndef test_y(): pass\n")
    cases = "".join(f'<testcase classname="test_a" name="test_{each}"/>' for each in "xy")
    tests = junit.read(f'<testsuite name="pytest">{cases}</testsuite>'.encode(), Files(str(tmp_path)))
    assert [test["outcome"] for test in tests] == ["skipped", "passed"]


@pytest.mark.parametrize(
    ("command", "adapted"),
    [
        ("python -m unittest discover -f -s 'a b'", "python -m unittest discover -v -s 'a b'"),
        ("go vet && go test $(go list ./...)", "go vet && go test -json -failfast=false $(go list ./...)"),
        ("go test -v ./... 2>&1 | go-junit-report", None),
        ("cargo -q test 2>&1 | tee log", "cargo test --no-fail-fast 2>&1 | tee log"),
        ("echo 'go test' && which mvn", None),
        (
            "CI=1 php vendor/bin/phpunit --stop-on-error",
            f"CI=1 php vendor/bin/phpunit --log-junit {report_paths.REPORT}",
        ),
        ("docker compose exec app vendor/bin/phpunit", None),
        ("cd gradle && docker run --rm gradle gradle test", None),
    ],
)
def test_a_command_is_adapted_for_a_trial(command, adapted):
    assert runner.adapt(command, runner.Asked(trial=True)) == (adapted or command)


def test_a_report_that_expands_entities_is_a_failure(files):
    report = b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'
    assert [test["outcome"] for test in junit.read(report, files)] == ["failed"]


@given(lines=st.lists(st.sampled_from(LINES) | st.text(), max_size=40))
def test_no_output_makes_a_reader_raise(lines, files):
    text = "\n".join(lines)
    json.dumps([printed(text, files), junit.read(text.encode(), files), runner.read_totals(text)])
    assert of_command(text, 1, files) in ("assertion", "crash", "missing", "error")
    assert all(("cause" in test) == (test["outcome"] == "failed") for test in printed(text, files))


@given(
    passes=st.lists(st.booleans(), min_size=1, max_size=8), noise=st.lists(st.text(max_size=20), max_size=3)
)
def test_what_a_test_prints_never_hides_its_failure(passes, noise, files):
    tap, unittest, go, listed = [f"1..{len(passes)}"], [], [], []
    for n, ok in enumerate(passes, 1):
        title = f"test_{n} (m.T.test_{n})"
        tap += [
            f"ok {n} - test_{n}",
            *noise,
            f"{'ok' if ok else 'not ok'} {n} - test_{n}",
            f"ok {n} - test_{n}",
        ]
        unittest += [f"{title} ... ok", *noise, "ok" if ok else "FAIL", "ok"]
        listed += [] if ok else ["=" * 70, f"FAIL: {title}", "-" * 70, *noise]
        events = (
            {"Action": action, "Package": "p", "Test": f"test_{n}"}
            for action in ("pass" if ok else "fail", "pass")
        )
        go += [*noise, *map(json.dumps, events)]
    unittest += [*listed, "-" * 70, f"Ran {len(passes)} tests in 0.1s", "", "OK" if all(passes) else "FAILED"]
    for lines in (tap, unittest, go):
        failed = {test["name"] for test in printed("\n".join(lines), files) if test["outcome"] == "failed"}
        assert failed >= {f"test_{n}" for n, ok in enumerate(passes, 1) if not ok}
