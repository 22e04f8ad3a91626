"""Path matching is held to a simple reference: fnmatch over every plain reading of the pattern."""

import itertools
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sia.base.globs import Glob, covers

# Each piece of a pattern, with what it may mean in fnmatch's terms.
PIECES = {
    "a": ["a"],
    "b": ["b"],
    "/": ["/"],
    "*": ["*"],
    "?": ["?"],
    "/**/": ["/", "/*/"],
    "[ab]": ["[ab]", "[[]ab]"],
    "[!a]": ["[!a]", "[[]!a]"],
    "{a,b/a}": ["a", "b/a", "{a,b/a}"],
}
patterns = st.lists(st.sampled_from(list(PIECES)), min_size=1, max_size=5).filter(
    lambda pieces: pieces[-1][-1] != "/" and "*,*,/" not in ",".join(pieces)
)
paths = st.lists(st.sampled_from(["a", "b", "c", "/", "[ab]", "{a,b/a}"]), min_size=1, max_size=6).map(
    "".join
)


def reference(pieces, path):
    return any(
        fnmatchcase(path, "".join(reading))
        for reading in itertools.product(*(PIECES[each] for each in pieces))
    )


@settings(max_examples=600)
@given(patterns, paths)
def test_a_pattern_covers_what_the_reference_matches_and_what_is_inside_that(pieces, path):
    holders = [path, *(path[:at] for at, char in enumerate(path) if char == "/")]
    assert covers("".join(pieces), path) == any(reference(pieces, each) for each in holders)


@settings(max_examples=300)
@given(st.text("ab/*?[]!^-", min_size=1, max_size=7), st.text("ab/[]^-!", min_size=1, max_size=5))
def test_whatever_fnmatch_matched_still_matches(pattern, path):
    assert not fnmatchcase(path, pattern) or Glob(pattern).meets(Glob(path, literal=True))


short = st.lists(st.sampled_from(["a", "b", "/", "*", "?"]), min_size=1, max_size=3).filter(
    lambda p: p != ["*", "*", "/"]
)
EVERY_PATH = ["".join(chars) for size in range(7) for chars in itertools.product("ab/", repeat=size)]


@given(short, short)
def test_two_patterns_meet_when_some_path_matches_both(first, second):
    first, second = "".join(first), "".join(second)
    expected = any(fnmatchcase(path, first) and fnmatchcase(path, second) for path in EVERY_PATH)
    assert Glob(first).meets(Glob(second)) == expected


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("*.sql", "db/a.sql"),
        ("**/.env", ".env"),
        ("Infra/", "infra/a"),
        ("caf\u00e9/*", "cafe\u0301/a"),
        ("[A-Z]*.md", "README.md"),
    ],
)
def test_spellings_that_match(pattern, path):
    assert covers(pattern, path)


def test_a_pattern_built_to_backtrack_still_answers():
    assert not covers("*a" * 40 + "b?", "a" * 200 + "b")
