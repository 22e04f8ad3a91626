from hypothesis import given
from hypothesis import strategies as st

from sia.proof.compact import excerpt, summarise
from sia.proof.runners.reported import result


def test_a_pass_is_a_few_lines():
    output = "\n".join(f"checked file {n}" for n in range(1000))
    assert summarise("Passed.", [], output, output, passed=True).count("\n") == 3


def test_hundreds_of_failures_are_all_named_and_a_shared_message_is_said_once():
    tests = [result(f"t::case[{n}]", "case", [], None, "failed", "no database") for n in range(500)]
    summary = summarise("Failed.", tests, "", "", passed=False)
    assert all(f"FAILED {test['id']}\n" in summary for test in tests)
    assert summary.count("no database") == 1


def test_errors_of_another_tool_in_the_same_command_are_kept():
    tests = [result("a", "a", [], None, "failed", "1 != 2")]
    assert "bad type" in summarise("Failed.", tests, "", "cart.py:3: error: bad type", passed=False)


def test_unread_output_keeps_errors_and_the_end_and_counts_the_rest():
    steps = [f"step {n} of 500" for n in range(500)]
    lines = [
        *steps,
        "cart.c:3:1: error: expected ';'",
        "  int a",
        *["ERROR retrying"] * 50,
        *steps,
        "the end",
    ]
    shown = excerpt("\n".join(lines))
    assert {"cart.c:3:1: error: expected ';'", "  int a", "ERROR retrying  (50 times)", "the end"} <= set(
        shown
    )
    assert len(shown) < 20
    assert shown[-1] == f"({len(lines) - len([line for line in shown[:-1] if line != '...'])} lines left out)"


def test_an_error_at_the_end_of_a_long_line_is_shown():
    assert "fatal: disk full" in excerpt("x " * 5000 + "fatal: disk full")[0]


@given(st.lists(st.integers(0, 99).map(lambda n: f"FAILED case {n}.") | st.text(max_size=30), max_size=200))
def test_no_error_line_is_dropped(lines):
    shown = "\n".join(excerpt("\n".join(lines)))
    assert all(line in shown for line in lines if line.startswith("FAILED case"))
