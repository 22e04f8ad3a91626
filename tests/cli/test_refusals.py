"""A refusal is JSON wherever a result would be."""

import os
import subprocess
import unicodedata

import pytest
from support import SIA, codes

from sia.base import resources
from sia.cli import output


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["next"], "not-initialized"),
        (["--root=.", "status"], "not-initialized"),
        (["advance"], "not-initialized"),
        (["check", "--format=json"], "not-initialized"),
        (["check", "--format", "yaml"], "bad-input"),
        (["template", "nothing"], "bad-input"),
        (["next", "--what"], "bad-input"),
        (["task"], "bad-input"),
        ([], "bad-input"),
    ],
)
def test_a_pipe_gets_the_findings_and_stderr_the_words(folder, words, code):
    result = folder.call(*words)
    assert (result.code, result.json["ok"], codes(result.json)) == (2, False, [code])
    assert result.json["findings"][0]["fix"] in result.err and result.json["refused"] in result.err


@pytest.mark.parametrize("words", [["next"], ["advance"], ["nxt"]])
def test_a_terminal_gets_json_only_when_it_asks(folder, monkeypatch, words):
    monkeypatch.setattr(output, "is_terminal", lambda: True)
    assert folder.call(*words).out == ""
    assert folder.call(*words, "--json").json["findings"] == folder.call("--json", *words).json["findings"]


@pytest.mark.parametrize(
    "words",
    [
        ["mcp", "--what"],
        ["--root", ".", "hook"],
        ["--root", "absent", "status", "--line"],
        ["check", "--format", "text"],
        ["report", "pr", "--format=markdown"],
    ],
)
def test_stdout_that_is_read_as_something_else_stays_empty(folder, words):
    result = folder.call(*words)
    assert (result.code, result.out) == (2, "") and result.err.startswith("sia: ")


@pytest.mark.parametrize(
    ("fault", "code"), [(OSError(28, "Full"), "system-error"), (KeyError(), "internal-error")]
)
def test_a_fault_has_a_finding_too(folder, monkeypatch, fault, code):
    def fail(name):
        raise fault

    monkeypatch.delenv("SIA_DEBUG", raising=False)
    monkeypatch.setattr(resources, "read", fail)
    result = folder.call("guide")
    assert (result.code, codes(result.json)) == (1, [code])


def test_a_closed_pipe_keeps_the_refusal(folder):
    ours, theirs = os.pipe()
    os.close(ours)
    done = subprocess.run([*SIA, "next"], cwd=folder.root, stdout=theirs, stderr=subprocess.PIPE)
    os.close(theirs)
    assert done.returncode == 2 and b"Error" not in done.stderr


@pytest.mark.parametrize("name", ["größe-prüfen", "ログイン・修正", "निर्यात", "내보내기", "می\u200cخواهم"])
def test_a_change_may_be_named_in_any_script(solo, name):
    decomposed = unicodedata.normalize("NFD", name)
    assert solo.sia("change", "start", decomposed)["change"] == name
    assert "change-exists" in solo.refused("change", "start", name)
    assert f"sdd/{name}/spec.md" in " ".join(solo.sia("advance")["commands"])
    assert solo.sia("change", "switch", decomposed)["change"] == name


@pytest.mark.parametrize("name", ["修正/上", "é\u202e", "é $HOME", "\u0301a", "é.", "𠀀" * 70])
def test_a_name_must_still_serve_as_a_folder(solo, name):
    assert "cannot be the name" in solo.refused("change", "start", name)
