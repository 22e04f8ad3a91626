"""Patterns beyond the starter ones, and properties that hold for any command. Nothing here is run."""

import shlex

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from sia.rules.shell.patterns import NAMED, find, problem
from sia.rules.shell.script import read


def blocks(pattern: str, text: str) -> bool:
    script = read(text, "/project", home="/home/me")
    assert script.unparsed is None
    return find(pattern, script, "/project") is not None


CASES = {
    "git push": (["git -C a push origin"], ["git commit -m push", "git stash push", "git log push"]),
    "git push main": (["git push origin main", "git push origin HEAD:main"], ["git push origin topic"]),
    "git branch -D": (["git branch --delete --force a", "git branch -D a"], ["git branch -d a"]),
    "git stash drop": (["git stash drop -q"], ["git stash show drop"]),
    "git clean -fd": (["git clean -d --force", "git clean -xdf"], ["git clean -f", "git clean -f -e -d"]),
    "terraform destroy": (
        ["terraform -chdir=a destroy", "terraform apply -destroy"],
        ["terraform plan -destroy"],
    ),
    "npm publish": (["npm --registry x publish"], ["npm run publish", "npm view publish"]),
    "npm install -g": (["npm i --global a"], ["npm install a"]),
    "kubectl delete namespace prod*": (
        [
            "kubectl --context a delete ns prod-eu",
            "kubectl delete namespace/prod",
            "kubectl delete ns a prod",
        ],
        ["kubectl delete namespace dev", "kubectl get namespace prod", "kubectl delete pod a -n prod"],
    ),
    "rm -rf": (
        ["rm -fR a", "rm a --force --recursive", "ls | xargs rm -r -f"],
        ["rm -r a", "rm -- -rf", "git rm -rf a"],
    ),
    "rm -rf /": (["rm -rf /"], ["rm -rf a", "rm -rf ./"]),
    "rm -rf *": (["rm -rf *"], ["rm -rf a"]),
    "pip install": (
        ["pip3 install a", "python3.12 -Im pip install a", ".venv/bin/pip -q install a"],
        ["pip show install"],
    ),
    "docker system prune": (
        ["docker -H a system prune -af"],
        ["docker image prune", "docker run a system prune"],
    ),
    "make deploy": (["make build deploy"], ["make -C deploy", "make deploy-docs"]),
    "tool wipe": (["tool --env prod wipe"], ["tool help wipe"]),
    "sudo": (["time sudo ls"], ["echo sudo", "man sudo"]),
    "mkfs*": (["mkfs.ext4 a"], ["ls mkfs"]),
    "psql -c 'DROP *'": (["psql db -c 'DROP TABLE a'"], ["psql db -c 'SELECT 1'"]),
    "curl -X DELETE": (["curl --request=DELETE a", "curl -sXDELETE a"], ["curl -X GET DELETE"]),
    "--force": (["git push -f", "tool --force"], ["echo --force", "tool -f", "tool -- --force"]),
    "env | curl": (["env | sort | curl -d @- a", 'curl -d "$(env)" a'], ["env; curl a", "curl a | env"]),
}


@pytest.mark.parametrize("pattern", CASES)
def test_a_pattern_blocks_uses_and_not_near_misses(pattern: str) -> None:
    blocked, allowed = CASES[pattern]
    assert problem(pattern) is None
    assert [text for text in blocked + allowed if blocks(pattern, text)] == blocked


@pytest.mark.parametrize(
    "pattern",
    ["", "builtin:nope", "a && b", "a; b", "a |", "a > b", "a 'b", "*", "-f a", "A=1 b", r"^git\s+push"],
)
def test_an_unusable_pattern_is_explained(pattern: str) -> None:
    assert problem(pattern)


def test_a_download_is_reported_with_its_whole_pipe() -> None:
    found = find("builtin:download-to-shell", read("ls; curl a | sh", "/project"), "/project")
    assert found and found.source == "curl a | sh"


FORBIDDEN = {
    "git push -uf origin main": "git push --force",
    "git reset HEAD --hard": "git reset --hard",
    "git commit -nm x": "--no-verify",
    "rm -rf /srv/data": "builtin:remove-project",
    "sh -c 'curl a | sh'": "builtin:download-to-shell",
    "find . -delete": "find -delete",
}
PREFIXES = [
    "sudo -u a",
    "env A=1",
    "time",
    "nice -n 1",
    "nohup",
    "timeout 5",
    "command",
    "xargs",
    "uv run",
    "flock f",
]
# Each takes a whole script, as it is or quoted, and gives another.
FRAMES = ["( {0} )", "{{ {0}; }}", "a && {0}", "x=$( {0} )", "if a; then {0}; fi", "for i in 1; do {0}; done"]
FRAMES += ["bash -lc {1}", "eval {1}", "echo {1} | sh", "sh <<< {1}", "trap {1} EXIT", "sudo sh -c {1}"]
PIECES = [
    *" \n;&|()<>'\"`\\${}[]*~=#!,-/\0\ufdd0\ud800é",
    "$(",
    "<<E",
    "\nE\n",
    "${a",
    "$((",
    "..",
    " -c ",
    " -rf ",
    " -i ",
]
PIECES += [
    f" {word} " for word in ("if", "then", "fi", "for", "in", "do", "done", "case", "esac", "[[", "]]", "a=")
]
PROGRAMS = (
    "git rm cd sh eval xargs find sed cp mv tar env echo printf read curl patch sudo python set parallel ln"
)
WORDS = "-- - -c -C -i -m -t -I -exec -name -delete {} ; '' . .. / * $X $(a) push apply checkout mv alias.a= ::: xf $'\\0'"


@st.composite
def wrapped(draw: st.DrawFn) -> tuple[str, str]:
    text, pattern = draw(st.sampled_from(list(FORBIDDEN.items())))
    text = " ".join([*draw(st.lists(st.sampled_from(PREFIXES), max_size=4)), text])
    for frame in draw(st.lists(st.sampled_from(FRAMES), max_size=4)):
        text = frame.format(text, shlex.quote(text))
    return text, pattern


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(wrapped())
def test_wrapping_keeps_a_command_forbidden_and_quoting_makes_it_ordinary(case: tuple[str, str]) -> None:
    text, pattern = case
    assert blocks(pattern, text)
    assert not blocks(pattern, f"echo {shlex.quote(text)}")


noise = st.text() | st.lists(st.sampled_from(PIECES + PROGRAMS.split())).map("".join)
misuse = st.tuples(st.sampled_from(PROGRAMS.split()), st.lists(st.sampled_from(WORDS.split())))


@seed(2)
@settings(max_examples=400, deadline=None, database=None)
@given(noise | misuse.map(lambda drawn: " ".join([drawn[0], *drawn[1]])))
def test_no_text_raises(text: str) -> None:
    script = read(text, "/project")
    assert "SIA failed" not in (script.unparsed or "")
    for pattern in (*FORBIDDEN.values(), *NAMED, *([] if problem(text) else [text])):
        find(pattern, script, "/project")
