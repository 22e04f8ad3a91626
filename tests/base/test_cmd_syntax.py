import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.base.system import cmd, windows

WORDS = st.lists(st.text('ab "\\%^&|<>()!;,=é', max_size=8), max_size=4)


@given(WORDS)
def test_quoted_words_are_read_back_and_show_cmd_no_operator(words):
    line = " ".join(map(cmd.quote, words))
    assert cmd.split(line) == words
    assert len(re.findall(cmd.WORD, line)) == len(words)
    assert not set(re.sub(r'"[^"]*"', "", line)) & set('&|<>()^%"')


@given(st.lists(st.text('ab "\\', max_size=8), max_size=4))
def test_a_line_is_split_as_python_joins_it(words):
    assert cmd.split(subprocess.list2cmdline(words)) == words


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        (
            r'cd a\b && pytest -k "x && (y)" 2>&1&& ruff check',
            [r"cd a\b", 'pytest -k "x && (y)" 2>&1', "ruff check"],
        ),
        ("echo ^&^& it's && b", ["echo ^&^& it's", "b"]),
        *((line, [line]) for line in ("a && b || c", "a & b && c", "(a && b)", "if exist x a && b", "a &&")),
    ],
)
def test_only_a_plain_chain_has_steps(line, steps):
    assert cmd.steps(line) == steps


def test_only_a_program_gets_backslashes():
    assert cmd.with_backslashes('./gradlew a/b "x & c/d"&& vendor/bin/pest') == (
        r'.\gradlew a/b "x & c/d"&& vendor\bin\pest'
    )
    assert cmd.with_backslashes("dir/b") == "dir/b"


@pytest.mark.parametrize(
    ("line", "extended"),
    [
        ("set PYTHONPATH=src && pytest", r'set "PYTHONPATH=src;C:\a b"&& pytest'),
        ('SET "pythonpath=" && pytest', r'SET "PYTHONPATH=C:\a b" && pytest'),
        ("cross-env PYTHONPATH=src pytest", r'cross-env "PYTHONPATH=src;C:\a b" pytest'),
        ("set PYTHONPATH=src;%PYTHONPATH% && pytest", None),
        ("docker run -e PYTHONPATH=src tests", None),
        ('cross-env "PYTHONPATH=a\nb" pytest', None),
    ],
)
def test_a_variable_that_a_check_sets_keeps_what_sia_needs(line, extended):
    assert cmd.with_value(line, "PYTHONPATH", after=r";C:\a b") == (extended or line)


def test_the_stores_python_and_the_bash_of_wsl_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    for name in ("system32/bash", "windowsapps/python", "python/python", "git/cmd/git", "git/bin/bash"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.exe").touch()
    path = ";".join(str(tmp_path / name) for name in ("system32", "windowsapps", "python", "git/cmd"))
    assert windows.find_program("bash", path) == str(tmp_path / "git/bin/bash.exe")
    assert windows.find_program("python", path) == str(tmp_path / "python/python.exe")
    (tmp_path / "windowsapps/PythonSoftwareFoundation.Python.3.13").mkdir()
    assert windows.find_program("python", path) == str(tmp_path / "windowsapps/python.exe")


def test_node_is_started_in_place_of_the_batch_file_that_npm_wrote(tmp_path):
    (tmp_path / "node.exe").touch()
    (tmp_path / "agent.cmd").write_text(
        'IF EXIST "%dp0%\\node.exe" (\n  SET "_prog=%dp0%\\node.exe"\n)\n'
        'endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\\cli.js" %*\n'
    )
    assert windows.launching([str(tmp_path / "agent.cmd"), "two\nlines"], ".", {}) == [
        str(tmp_path / "node.exe"),
        str(tmp_path / "cli.js"),
        "two\nlines",
    ]
