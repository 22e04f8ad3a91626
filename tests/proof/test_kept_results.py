"""Which Python functions keep a result, by their source."""

import textwrap

import pytest

from sia.code.languages import Languages
from sia.proof import function_bodies


def keeping(code):
    return function_bodies.of(Languages("").of("a.py"), textwrap.dedent(code))["keeping"]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("@lru_cache(None)\ndef f(): return g()", "cached"),
        ("def f():\n    global X\n    X = g()", "cached"),
        ("def f(key):\n    TABLE[key] = g()", "cached"),
        ("def f():\n    table = RATES\n    table['a'] = g()", "cached"),
        ("def f(self):\n    table = self.rates\n    table['a'] = g()", None),
        ("keep = lru_cache(None)\n@keep\ndef f(): return g()", "cached"),
        ("def f(cls):\n    cls.one = g()", "cached"),
        ("def f(item):\n    ITEMS.append(item)", "cached"),
        ("def f(self):\n    if not self.x:\n        self.x = g()", "guards"),
        (
            "def f(self, k):\n    try:\n        return self.t[k]\n    except KeyError:\n        self.t[k] = g()",
            "guards",
        ),
        ("def f(self):\n    if self.x is None:\n        self.load()\n    return self.x", "guards"),
        ("def f(self):\n    self.root = root = Link()\n    root.next = root", None),
        ("def f(self, k):\n    return Base.update(self, k)", None),
        ("def f(self):\n    SHOPS.append(self)", "cached"),
        ("def f(k, t={}):\n    if k not in t:\n        t[k] = g()", "guards"),
        ("def f(k):\n    return store.cache.fetch(k, lambda: g())", "guards"),
        ("def f(self, n):\n    rows = []\n    if n:\n        rows.append(n)\n    self.rows = rows", None),
    ],
)
def test_the_ways_in_which_a_function_keeps_a_result(code, kind):
    found = keeping(code)
    assert [each for each in ("cached", "guards") if found[each]] == ([kind] if kind else [])


def test_a_function_that_stores_its_argument_is_told_from_one_that_works_the_value_out():
    assert keeping("def f(n):\n    row = tidy(n)\n    ROWS.append(row)")["given"] == ["f"]
    assert keeping("def f(n):\n    log(n)\n    ROWS.append(fetch())")["given"] == []


def test_a_function_may_be_handed_to_a_cache_outside_any_function():
    assert "f" in keeping("def f():\n    return 1\n\n\nrate = lru_cache(None)(f)\n")["wrapped"]


# Each `~` is a place where Python allows a space or a continued line, and each `^` a comment too.
SPACED = [
    ("rate~=~cache~(^f^)", "wrapped"),
    ("rate~:~Rate~=~(^functools^.^lru_cache(^None^)^(^f^)^)", "wrapped"),
    ("keep~=~lru_cache(^None^)\nrate~=~keep(^f^)", "wrapped"),
    ("RATES~=~{^'a'^:^cache(^f^)^}", "wrapped"),
    ("from functools import (^cache as keep^)\nif X~:~a~=~1~;~rate~=~keep(^f^)", "wrapped"),
    ("def f():\n  R~[^'k'^]~=~g()", "cached"),
    ("def f():\n  R[^g(^k=1^)^]~+=~1", "cached"),
    ("def f():\n  (^a^,^State^.^rate^)~=~g()", "cached"),
    ("def f():~global X~;~X~=~g()", "cached"),
    ("def f(self):\n  type(^self^)~.~rate~=~g()", "cached"),
    ("def f():\n  globals(^)~[^'X'^]~=~g()", "cached"),
    ("def f(^n^):\n  row~=~tidy(^n^)\n  ROWS~[0]~.~append~(^row^)", "given"),
    ("def f(self):\n  if~(^self^.^x is None^)~:~self~.~x~=~g()", "guards"),
    ("def f(self):\n  if~(^not self.x^)~:~self~.~load~(^)", "guards"),
    ("def f(n):\n  rows~=~[^]\n  rows~.~append(^n^)\n  return 'R[k] = cache(f)'", None),
]


@pytest.mark.parametrize(("code", "kind"), SPACED)
def test_spaces_line_breaks_and_comments_make_no_difference(code, kind):
    gaps = [("", ""), (" ", " "), (" \\\n   ", "  # R[k] = cache(f)\n      ")]
    forms = [code.replace("~", space).replace("^", comment) + "\n" for space, comment in gaps]
    assert all(function_bodies.compiles("a.py", each) for each in forms)
    tight, *others = map(keeping, forms)
    assert others == [tight, tight]
    assert "f" in tight[kind] if kind else not any(tight.values())
