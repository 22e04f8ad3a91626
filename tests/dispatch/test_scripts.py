import json
import os
import shutil
import socket
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import codes

from sia.cli.output import show
from sia.dispatch.scripts import sandbox, script_output
from sia.search.packets import compact

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the scripts are written for a POSIX shell")

LOG = """
for n in range(1, 5001):
    print("payment gateway timed out for order 77" if n == 3210 else f"served order {n}")
"""


@pytest.fixture
def bare(solo, tmp_path, monkeypatch):
    """A project on a machine with no bubblewrap."""
    (tools := tmp_path / "tools").mkdir()
    for name in ("bash", "git", "cat", "sleep"):
        (tools / name).symlink_to(os.path.realpath(shutil.which(name)))
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))  # that on the PATH may be a shim
    monkeypatch.setenv("PATH", str(tools))
    return solo


@pytest.fixture
def walled(solo):
    if reason := sandbox.obstacle(str(solo.root), str(solo.root)):
        pytest.skip(reason)
    return solo


def said(report):
    return "\n".join(each["text"] for each in report["excerpts"])


def test_a_batch_runs_on_after_a_failure_and_says_that_it_is_not_isolated(bare, capsys):
    bare.write("data.csv", "a,b\n")
    bare.write("size", "#!/usr/bin/env python3\nimport os\nprint(os.path.getsize(os.environ['FILE']))\n")
    report = bare.sia(
        "exec", "exit 3", "--also", 'cat "$FILE"', "--script", "size", "--file", "data.csv", code=2
    )
    assert [each["exit_code"] for each in report["scripts"]] == [3, 0, 0]
    assert (said(report), report["whole"]) == ("a,b\n4", True)
    assert (report["isolated"], codes(report)) == (False, ["not-isolated"])
    show("exec", report, "text")
    assert "Not isolated: bubblewrap is not installed" in capsys.readouterr().out


def test_a_bubblewrap_that_does_not_work_is_not_called_isolation(bare, tmp_path):
    (tmp_path / "tools/bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "tools/bwrap").chmod(0o755)
    report = bare.sia("exec", "echo hi")
    assert (said(report), report["isolated"]) == ("hi", False)
    assert "No permissions" in report["findings"][0]["message"]
    assert "not-isolated" in bare.refused("exec", "echo hi", "--isolated")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('shift 4; exec "$@"', "it let a write through"),
        ("echo 'sandbox_apply: Operation not permitted' >&2; exit 71", "Operation not permitted"),
    ],
)
def test_a_sandbox_exec_that_does_not_isolate_is_refused(bare, tmp_path, body, reason):
    (tmp_path / "tools/sandbox-exec").write_text(f"#!/bin/sh\n{body}\n")
    (tmp_path / "tools/sandbox-exec").chmod(0o755)
    assert reason in bare.refused("exec", "echo hi", "--isolated")


def test_sandbox_exec_is_given_one_folder_to_write_in(walled, tmp_path, request):
    """Bubblewrap stands in for it, and makes writable only the folder that `-D` names."""
    stand_in = f'{shutil.which("bwrap")} --ro-bind / / --dev /dev --bind "$folder" "$folder"'
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    project = request.getfixturevalue("bare")
    (tmp_path / "tools/sandbox-exec").write_text(
        f'#!/bin/sh\nfolder=${{2#SCRATCH=}}; shift 4; exec {stand_in} "$@"\n'
    )
    (tmp_path / "tools/sandbox-exec").chmod(0o755)
    report = project.sia(
        "exec", 'echo kept > "$TMPDIR/a"; echo x 2>/dev/null > b; cat "$TMPDIR/a"', "--isolated"
    )
    assert (said(report), report["isolated"], (project / "b").exists()) == ("kept", True, False)


def test_long_output_gives_what_matches_and_can_be_asked_again(bare):
    report = bare.sia("exec", LOG, "--runtime", "python", "--intent", "which orders time out at the gateway?")
    assert [(each["line"], "timed out" in each["text"]) for each in report["excerpts"]] == [(3208, True)]
    assert bare.read(report["scripts"][0]["output"]).count("\n") == 5000
    assert "order 4242" in said(bare.sia("exec", "--from", report["id"], "--intent", "4242"))
    assert codes(bare.sia("exec", "--from", "last", "--intent", "zebra")) == ["intent-unmatched"]
    ends = bare.sia("exec", "--from", "last")
    assert said(ends).startswith("served order 1\n")
    assert said(ends).endswith("served order 5000")
    assert codes(ends) == ["output-cut"]


def test_secrets_are_neither_shown_nor_kept_and_old_output_goes(bare, monkeypatch):
    monkeypatch.setattr(script_output, "KEPT", 2)
    token = "ghp_" + "a1B2" * 9
    reports = [bare.sia("exec", f"echo {token}") for _ in range(3)]
    kept = [path.read_text() for path in (bare / ".sia/local/exec").glob("*/*")]
    assert len(kept) == 4
    assert token not in json.dumps([reports, kept])
    assert "unknown-output" in bare.refused("exec", "--from", reports[0]["id"])


def test_a_flood_loses_its_middle_and_says_so(bare, monkeypatch):
    monkeypatch.setattr(script_output, "MAX_LINES", 5)
    report = bare.sia("exec", "printf '%s\\n' {1..9}")
    assert said(report) == "1\n2\n[... 5 lines left out ...]\n8\n9"
    assert codes(report) == ["not-isolated", "output-lost"]


def test_a_script_is_stopped_at_its_time_limit(bare):
    assert bare.sia("exec", "sleep 30", "--timeout", "0.1", code=2)["scripts"][0]["status"] == "timeout"


def test_the_guard_judges_the_whole_batch_before_any_of_it_runs(bare):
    """What the rules forbid here is harmless."""
    bare.write(".sia/policy.yml", "block_commands: [sleep]\nnever_touch: ['notes/**']\n")
    bare.write("notes/a.txt", "kept\n")
    bare.write("nap.sh", "bash -c 'sleep 0'\n")
    for flags in (
        ["--also", "sleep 0"],
        ["--script", "nap.sh"],
        ["--also", 'echo >> "$FILE"', "--file", "notes/a.txt"],
    ):
        assert "rule-broken" in bare.refused("exec", "echo first", *flags)
    assert "script-writes" in bare.refused("exec", "echo a > new.txt")
    assert "script-writes" in bare.refused("exec", "sia status")
    assert not (bare / ".sia/local/exec").exists()


def test_bad_input_is_refused(bare):
    bare.write("plain.txt", "words\n")
    for code, *arguments in (
        ("bad-input",),
        ("bad-input", "true", "--from", "last"),
        ("bad-input", "true", "--budget", "5"),
        ("bad-input", "true", "--timeout", "nan"),
        ("runtime-unknown", "1", "--runtime", "cobol"),
        ("runtime-unknown", "--script", "plain.txt"),
        ("runtime-missing", "1", "--runtime", "ruby"),
        ("file-missing", "true", "--file", "absent"),
        ("not-a-file", "true", "--file", "."),
        ("command-unparsed", "echo 'open"),
        ("unknown-output", "--from", "../runs"),
    ):
        assert f"[{code}]" in bare.refused("exec", *arguments)


@given(st.text('ab 1é語😀"\\\n'), st.integers(1, 400), st.sampled_from([None, "ab", "語", "1"]))
@example("\\\\", 232, None)
def test_excerpts_keep_to_the_budget_and_are_where_they_say(piece, times, intent):
    text = piece * times
    chosen = script_output.choose_excerpts(
        script_output.Kept("", False, [{"status": "failed"}], [text]), intent, 1000
    )
    assert len(compact(chosen.excerpts)) <= 1000
    assert chosen.excerpts or not text
    for each in chosen.excerpts:
        assert each["text"].partition("\n")[0] in text.split("\n")[each["line"] - 1]


@pytest.mark.slow
def test_bubblewrap_keeps_the_project_read_only_and_a_named_file_readable(walled, tmp_path):
    walled.write("a.txt", "old\n")
    (tmp_path / "outside.log").write_text("seen\n")
    script = 'cat "$FILE" a.txt > "$TMPDIR/both"; cat "$TMPDIR/both"; echo new > a.txt'
    report = walled.sia("exec", script, "--file", str(tmp_path / "outside.log"), "--isolated", code=2)
    assert (report["isolated"], report["findings"], walled.read("a.txt")) == (True, [], "old\n")
    assert said(report).startswith("seen\nold\n")
    assert "Read-only file system" in said(report)


@pytest.mark.slow
def test_bubblewrap_cuts_off_a_server_that_an_unisolated_script_reaches(walled, request):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import socket; socket.create_connection({server.getsockname()!r}, 5)"
        assert "ConnectionRefusedError" in said(walled.sia("exec", script, "--runtime", "python", code=2))
        assert request.getfixturevalue("bare").sia("exec", script, "--runtime", "python")["ok"]


@pytest.mark.slow
@pytest.mark.parametrize(("runtime", "code"), [("node", "console.log(6 * 7)"), ("perl", "print 6 * 7")])
def test_other_runtimes(solo, runtime, code):
    if not shutil.which(runtime):
        pytest.skip(f"{runtime} is not installed")
    assert said(solo.sia("exec", code, "--runtime", runtime)) == "42"
