import os
import posixpath
import shlex

from hypothesis import given
from hypothesis import strategies as st

from sia.base import paths

segments = st.lists(st.sampled_from(["a", "b c", "é", ".", "..", ""]), min_size=1, max_size=6)


@given(segments)
def test_a_path_resolves_as_its_normal_form_does(parts):
    given_path = "./" + "/".join(parts)
    normal = posixpath.normpath(given_path)
    expected = None if normal.startswith("..") else "" if normal == "." else normal
    assert paths.resolve(os.path.abspath("/no/such/root"), given_path) == expected


def test_a_sibling_that_shares_a_prefix_is_outside():
    assert paths.resolve("/no/such/root", "../root2/file") is None


def test_paths_collide_as_on_windows_and_macos():
    assert paths.overlap("src/CLI.py", "src/cli.py")
    assert paths.overlap("cafe\u0301", "caf\u00e9/menu.txt")
    assert paths.overlap("src./a", "src/a")
    assert not paths.overlap("src", "src2/a")


@given(st.text(st.characters(exclude_characters="\0")))
def test_a_quoted_argument_survives_the_shell(argument):
    assert shlex.split(paths.quoted(argument)) == [argument]
