import time

from hypothesis import given
from hypothesis import strategies as st

from sia.code.extraction import extract
from sia.code.languages import Languages
from sia.search import passages


def of_code(text, path="a.py"):
    return passages.of_code(text.split("\n"), extract(Languages(".", None).of(path), text, path).symbols)


def of_prose(text):
    return passages.of_prose(text, text.count("\n") + 1)


def starts(cut):
    return [(each.line, each.title) for each in cut]


def covered(cut):
    return [line for each in cut for line in range(each.line, each.end_line + 1)]


def test_code_is_cut_at_definitions_and_keeps_their_comments():
    text = "import os\n\n# Holds items.\nclass Cart:\n    size = 0\n    def pay(self):\n"
    text += "        def inner():\n            pass\n\nrun()"
    assert starts(of_code(text)) == [(1, ""), (3, "Cart"), (6, "Cart.pay"), (10, "")]


def test_prose_is_cut_at_headings_outside_fences():
    text = "# Shop ##\n```\n# a comment\n```\nRefunds\n=======\nAsk.\n## C#\n#hashtag"
    assert starts(of_prose(text)) == [(1, "Shop"), (5, "Refunds"), (8, "C#")]


def test_long_text_is_cut_evenly():
    assert [each[:2] for each in passages.of_text(100)] == [(1, 50), (51, 100)]


def test_a_padded_heading_is_not_slow():
    started = time.process_time()
    assert starts(of_prose(f"# Shop{' ' * 30_000}x")) == [(1, "Shop x")]
    assert time.process_time() - started < 0.5


def test_a_secret_is_in_no_title():
    token = "ghp_" + "aB3dE5fG7h" * 4
    cut = [*of_prose(f"# {'x ' * 50}{token}"), *of_code(f"it('accepts {token}', () => {{}})", "a.test.js")]
    assert [each.title.split()[-1] for each in cut] == ["[REDACTED]"] * 2


LINES = [
    "",
    "# note",
    "class A:",
    "def f():",
    "    def g():",
    "        pass",
    "    x = 1",
    "```",
    "====",
    "});",
]


@given(st.lists(st.sampled_from([*LINES, "\n".join(["    x = 1"] * 90)]), max_size=25).map("\n".join))
def test_every_line_is_in_exactly_one_passage(text):
    for cut in (of_code(text), of_prose(text)):
        assert covered(cut) == list(range(1, text.count("\n") + 2))
        assert all(each.end_line - each.line < 80 for each in cut)
