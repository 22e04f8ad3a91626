import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.search import query
from sia.search.query import Frame


@pytest.mark.parametrize(
    ("printed", "inner", "outer"),
    [
        (
            '  File "C:\\app\\main.py", line 3, in run\n    pay()\n  File "/app/cart.py", line 9, in pay',
            ("/app/cart.py", "pay"),
            ("C:/app/main.py", "run"),
        ),
        (
            "    at Cart.pay (/app/cart.js:9:3)\n    at /app/main.js:3:1",
            ("/app/cart.js", "pay"),
            ("/app/main.js", ""),
        ),
        (
            "\tat com.shop.Cart.pay(Cart.java:9)\n\tat com.shop.Main.run(Main.java:3)",
            ("com/shop/Cart.java", "pay"),
            ("com/shop/Main.java", "run"),
        ),
        ("\t/app/cart.go:9 +0x1d\n\t/app/main.go:3 +0x2", ("/app/cart.go", ""), ("/app/main.go", "")),
    ],
)
def test_a_traceback_is_read_from_its_inner_end(printed, inner, outer):
    assert query.parse_query(f"It crashes\n{printed}").frames == [Frame(*inner, 0), Frame(*outer, 1)]


def test_a_report_is_split_into_title_prose_and_code():
    read = query.parse_query(
        "Wrong sum\r\n<!-- template hint -->\r\nSee shop/cart.py and `Cart.total`\r\n```\r\nbasket\r\n```\r\nnumpy: 1.2.3"
    )
    assert (set(read.title), set(read.code)) == ({"wrong", "sum"}, {"basket"})
    assert "cart" in read.prose and not {"hint", "numpy"} & set(read.prose)
    assert "shop/cart.py" in read.paths
    assert read.names["Cart", "total"] > read.names["and",]


def test_both_ends_of_a_long_log_are_read():
    assert {"first", "last"} <= set(query.parse_query("first\n" + "noise\n" * 20_000 + "last").prose)


@given(st.text(st.characters()) | st.text('at File "in(:1.py)/`\n<!->'))
def test_any_text_is_read(text):
    assert all(0 < sureness <= 1 for sureness in query.parse_query(text).names.values())
    assert query.task_kind(text)


@pytest.mark.parametrize("width", [990, 100_000])
@pytest.mark.parametrize(
    "unit", [" ", "\t", "-", "a", "a.", "a/", "1.", "(", "; ", "<!-", "| ", "a.py", "a:1"]
)
def test_no_run_of_characters_is_slow_to_read(unit, width):
    run = unit * (width // len(unit))
    for line in (f"{run}x.y:", f"at {run}.x:"):
        text = f"Title\n{line}\n" * (3_000 // width) or line
        started = time.process_time()
        query.parse_query(text), query.task_kind(text)
        assert time.process_time() - started < 0.3


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        ("Fix the crash on an empty cart", "bug"),
        ("Totals\nTraceback (most recent call last):", "bug"),
        ("Test fails on Windows", "bug"),
        ("Please add a CSV export", "feature"),
        ("Add tests for the cart", "test"),
        ("Update the README", "docs"),
        ("Rename total to amount", "refactor"),
        ("Checkout is slow", "performance"),
        ("Where is tax worked out", "question"),
        ("Bump pytest", "chore"),
        ("Blue buttons", "change"),
    ],
)
def test_the_kind_of_a_task(task, kind):
    assert query.task_kind(task) == kind
