"""What `read` reports for a text. Nothing here is run."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from sia.rules.shell.script import read


def argvs(text: str) -> list[list[str]]:
    script = read(text, "/project", home="/home/me")
    assert script.unparsed is None
    return [command.argv for command in script.commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("""a 'b c' "d\\"e" f\\ g '' $'h\\ti'""", [["a", "b c", 'd"e', "f g", "", "h\ti"]]),
        ("a x{1,2{3,4}} {01..02} {} '{a,b}'", [["a", "x1", "x23", "x24", "01", "02", "{}", "{a,b}"]]),
        ('v="1 2"; a $v "$v" ~/x $PWD', [["a", "1", "2", "1 2", "/home/me/x", "/project"]]),
        (
            "f=d/x.tar.gz; a ${f%.*} ${f%%.*} ${f##*/} ${f/x/y}",
            [["a", "d/x.tar", "d/x", "x.tar.gz", "d/y.tar.gz"]],
        ),
        ("a > out b 2>&1 c", [["a", "b", "c"]]),
        ("a | b | c\nd\n\\e && f", [["a"], ["b"], ["c"], ["d"], ["e"], ["f"]]),
        ("a `b \\`c\\``", [["c"], ["b", "${?}"], ["a", "${?}"]]),
        ("((a); b)", [["a"], ["b"]]),
        ("sudo -u x env -u Y Z=1 timeout -k 1 5 nice -n 3 a -n", [["a", "-n"]]),
        ("python3 -m pip install x", [["pip", "install", "x"]]),
        ("a <<E\nnever closed", [["a"]]),
        ("f() { f; }; f", [["f"]]),
    ],
)
def test_commands_come_unwrapped_with_their_real_arguments(text: str, expected: list[list[str]]) -> None:
    assert argvs(text) == expected


def test_a_command_knows_its_folder_source_and_feeders() -> None:
    *_, first, inner, last, _, lost = read('cd /tmp && a | b <(c) -x; cd "$X"; d', "/project").commands
    assert (last.cwd, last.source, last.feeders) == ("/tmp", "b <(c) -x", [first, inner])
    assert lost.cwd is None


@pytest.mark.parametrize(
    ("text", "path", "is_glob", "whole_folder", "written"),
    [
        ("echo a b > ../x", "/project/../x", False, False, "a b\n"),
        ("printf '%s=%s\\n' a 1 b 2 | tee x", "/project/x", False, False, "a=1\nb=2\n"),
        ("v=1; cat > x <<E\n$v $OTHER\nE", "/project/x", False, False, "1 ${?}\n"),
        ("sed -i 's/old/new/g' x", "/project/x", False, False, "new"),
        ("make > infra/$NAME.tf", "/project/infra/*.tf", True, False, None),
        ("find infra -name '*.tf' -delete", "/project/infra/**/*.tf", True, False, None),
        ("rm -r '*'", "/project/*", False, True, None),
        ("rm -rf *", "/project/*", True, True, None),
        ("git checkout -- .", "/project", False, True, None),
        ("mkdir -p a/b", "/project/a/b", False, False, None),
    ],
)
def test_a_write(text: str, path: str, is_glob: bool, whole_folder: bool, written: str | None) -> None:
    (write,) = read(text, "/project").writes
    assert (write.path, write.is_glob, write.whole_folder, write.text) == (
        path,
        is_glob,
        whole_folder,
        written,
    )


@pytest.mark.parametrize(
    "text", ["git pull", "git stash", "make", "npm install", "a >/dev/null 2>&1", "a >&2"]
)
def test_no_named_path_is_no_write(text: str) -> None:
    script = read(text, "/project")
    assert (script.writes, script.unseen) == ([], [])


@pytest.mark.parametrize(
    "text", ['rm "$X"', "$TOOL build", 'eval "$X"', "git apply x.patch", "a | base64 -d | sh"]
)
def test_what_cannot_be_seen_is_noted(text: str) -> None:
    script = read(text, "/project")
    assert script.unseen
    assert (script.writes, script.unparsed) == ([], None)


@pytest.mark.parametrize("text", ["echo 'a", "a &&", "if a; then b", "a )", "echo $(a", "bash -c 'a \"b'"])
def test_a_syntax_error_is_not_trusted(text: str) -> None:
    assert "syntax error" in (read(text, "/project").unparsed or "")


HUGE = {
    "length": "a" * 1_000_001,
    "parentheses": "(" * 10_000 + "a" + ")" * 10_000,
    "substitutions": "$(" * 10_000,
    "arithmetic": "$((" * 40 + "a" + ") )" * 40,
    "braces": "echo " + "{a,b}" * 40,
    "doubling": "a=xx;" + "a=$a$a;" * 60,
    "eval": "a='eval $a'; eval $a",
    "wrappers": "sudo " * 10_000 + "a",
    "commands": "a;" * 400_000,
}


@pytest.mark.parametrize("name", HUGE)
def test_a_text_over_a_limit_is_refused_quickly(name: str) -> None:
    started = time.process_time()
    assert read(HUGE[name], "/project").unparsed
    assert time.process_time() - started < 3


def test_a_large_document_is_no_burden() -> None:
    body = "some `text` with $signs\n" * 35_000
    script = read(f"cat > notes.md <<'EOF'\n{body}EOF\nls", "/project")
    assert (script.unparsed, script.writes[0].text, script.commands[-1].argv) == (None, body, ["ls"])


def test_a_common_verdict_imports_nothing_slow() -> None:
    code = (
        "import sys; from sia.rules.shell import patterns, script;"
        "patterns.find('git push --force', script.read('cd a && git push | tee x', '/'), '/');"
        "print(*{'typing', 'dataclasses', 'pathlib', 'shlex', 'fnmatch'} & set(sys.modules))"
    )
    found = subprocess.run(
        [sys.executable, "-S", "-c", code], cwd=Path(__file__).parents[3], capture_output=True
    )
    assert (found.returncode, found.stdout.strip()) == (0, b"")
