"""A real package goes through five changes on two branches, and its specification stays true."""

import shutil
from pathlib import Path

import h11
import pytest
from living import a_test, begin, finish, statuses, told
from shipping import PYTEST

HEADERS = "h11/_headers.py"


def _build(project, name, text, path, function, *assertions):
    begin(project, name, text)
    project.write(path, f"{project.read(path)}\n\n{function}")
    module = path.removesuffix(".py").replace("/", ".")
    project.write(f"tests/test_{name}.py", f"import {module} as it\n" + a_test(name, *assertions))
    finish(project)


@pytest.mark.slow
def test_five_changes_leave_a_true_specification(folder, tmp_path):
    shutil.copytree(
        Path(h11.__file__).parent, folder / "h11", ignore=shutil.ignore_patterns("__pycache__", "tests")
    )
    folder.write(".gitignore", "__pycache__\n")
    folder.sia("init", "--mode", "solo", "--check", PYTEST)
    folder.commit("Start")
    counting = "def count(headers, name):\n    return sum(key == name for key, _ in headers)\n"
    many = "def are_too_many(headers):\n    return len(headers) > 50\n"
    _build(
        folder,
        "count",
        "Headers of one name must be counted.",
        HEADERS,
        counting,
        "it.count([(1, 2), (3, 4), (1, 5)], 1) == 2",
    )
    _build(
        folder,
        "limit",
        "Over 50 headers must be too many.",
        HEADERS,
        many,
        "it.are_too_many([0] * 51)",
        "not it.are_too_many([0] * 50)",
    )

    folder.git("switch", "-qc", "raise")
    begin(folder, "raise", "Only over 80 headers must be too many.")
    folder.replace(HEADERS, "> 50", "> 80")
    folder.write(
        "tests/test_limit.py", folder.read("tests/test_limit.py").replace("51", "81").replace("50", "80")
    )
    folder.sia("trace", "supersede", "limit/FR-001", "--reason", "Proxies add headers")
    finish(folder)

    folder.git("switch", "-qc", "text", "main")
    text = "def as_text(data):\n    return data.decode('latin-1')\n"
    _build(
        folder,
        "text",
        "Header bytes must be readable as text.",
        "h11/_util.py",
        text,
        "it.as_text(b'a') == 'a'",
    )
    folder.sia("change", "reopen", "text", "--reason", "The review asks about accents")
    folder.write(
        "tests/test_text.py",
        folder.read("tests/test_text.py") + a_test("accent", "it.as_text(b'\\xe9') == '\\xe9'"),
    )
    finish(folder)
    good = "def is_success(status):\n    return 200 <= status < 300\n"
    _build(
        folder,
        "good",
        "A 2xx status must be a success.",
        "h11/_events.py",
        good,
        "it.is_success(204)",
        "not it.is_success(300)",
    )

    folder.git("switch", "-q", "main")
    for branch in ("raise", "text"):
        folder.git("merge", "-q", "--no-ff", branch, "-m", "Merge")
    ci = folder.clone(tmp_path / "ci")
    assert ci.sia("check", "--rerun", "--strict", "--base", "HEAD~2")["ok"]
    assert statuses(ci) == {f"{name}/FR-001": "proven" for name in ("count", "raise", "text", "good")}
    written = ci.call("report", "spec").out
    assert "over 80" in written and "Over 50" not in written and "## h11/\\_headers" in written

    ci.replace(HEADERS, "key == name for key, _", "key != name for key, _")
    ci.commit("Speed up")
    (broken,) = told(ci.sia("check", "--rerun", code=2), "living-broken")
    assert broken["message"].startswith("count/FR-001 is failing")
