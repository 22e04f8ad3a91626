"""Input that once broke something: from fuzzing, from editors, and from past the limits."""

import errno
import json
import os
import re
import subprocess
import sys

import pytest
from hooking import Conversation
from support import SIA

from sia.changes import lookup
from sia.notes.documents import chunking
from sia.rules import instructions
from sia.store import log
from sia.workflow.skills import skill_files


@pytest.mark.parametrize("odd", ["\ud800", "a\0b"])
def test_a_path_that_no_system_allows_does_not_switch_the_guard_off(solo, odd):
    solo.write(".sia/policy.yml", "never_touch: [vendor/]\n")
    agent, command = Conversation(solo), f"echo x > '{solo.root}/vendor/a.py'"
    heard = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": command, "cwd": odd})
    assert heard.refusal and not heard.notice
    assert not agent.write(odd).notice
    solo.sia("task", "claim", "notes.txt")
    assert agent.write("vendor/a.py", cwd=f"{solo.root}/{odd}").refusal


def _forge(project, **fields):
    file = project.log_files()[-1]
    old = {**json.loads(file.read_text()), **fields}
    new = log.build(
        old["records"], clock=old["clock"], at=old["at"], parents=old["parents"], actor=old["actor"]
    )
    file.unlink()
    file.with_name(log.name_of(new)).write_text(json.dumps(new))


def test_a_log_file_with_a_true_id_and_impossible_content_is_no_crash(solo):
    solo.sia("note", "add", "--kind", "bug", "--title", "Totals drift")
    _forge(solo, parents=["\ud800"])
    assert solo.sia("note", "list")["notes"]
    _forge(solo, at=" ")
    assert "log-damaged" in solo.refused("note", "list", code=1)


def test_a_disk_that_fills_after_the_record_does_not_invite_a_repeat(solo, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(lookup, "choose", full)
    result = solo.call("change", "start", "late")
    assert result.code == 1 and "was recorded" in result.err


PATCH = "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-A = 1\n+A = 2\n"


@pytest.mark.parametrize(
    ("ending", "saved"),
    [
        ("\n", PATCH.rstrip().encode()),
        ("\n", PATCH.replace("\n", "\r\n").encode("utf-16")),
        ("\r\n", PATCH.replace("= 1\n", "= 1\r\n").replace("= 2\n", "= 2\r\n").encode()),
    ],
    ids=["no last line end", "PowerShell", "a CRLF file"],
)
def test_a_patch_applies_as_editors_and_shells_save_it(solo, ending, saved):
    solo.write("shop.py", f"A = 1{ending}".encode())
    solo.configure(checks={"test": "grep -q 'A = 2' shop.py"})
    assert solo.sia("run", "--with", solo.write("../fix.patch", saved))["ok"]


def test_front_matter_may_have_spaces_after_its_dashes():
    page = "--- \ndescription: Sums\nglobs: src/**\n--- \n- Never use `eval` in this project.\n"
    plain = page.replace(" \n", "\n")
    assert skill_files.described(page) == "Sums"
    assert list(instructions.candidates("a.mdc", page)) == list(instructions.candidates("a.mdc", plain))
    assert re.sub(chunking.FRONT_MATTER, "", page).startswith("- Never")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("big.md", "advance --evidence big.md"),
        (".sia/config.json", "status"),
        (".sia/policy.yml", "rule list"),
        ("big.json", "memory import big.json"),
        ("big.md", "memory ingest big.md"),
        ("big.patch", "run --with big.patch"),
        ("AGENTS.md", "rule sync"),
        (".claude/settings.json", "adapter install --host claude"),
    ],
)
def test_a_file_larger_than_memory_is_refused_unread(solo, name, command):
    os.truncate(solo / solo.write(name, "text\n" * 2_000), 2**31)
    capped = ["sh", "-c", 'ulimit -v 600000 && exec "$@"', "sh", *SIA, *command.split()]
    done = subprocess.run(capped, cwd=solo.root, capture_output=True, text=True)
    assert done.returncode == 2 and "bytes" in done.stderr, done.stderr


def test_an_import_of_too_many_records_is_refused_before_each_is_checked(solo):
    document = {**solo.sia("memory", "export"), "edges": [0] * 400_001}
    assert "1 fault" in solo.refused("memory", "import", solo.write("many.json", json.dumps(document)))


def test_text_past_the_limit_is_refused_and_not_judged_by_its_start(solo):
    command = [*SIA, "preflight", "--scope", "shop.py", "--text", "-"]
    done = subprocess.run(command, cwd=solo.root, input=b"x\n" * 1_000_001, capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["code"]) == (2, "too-large")
    solo.configure(padding="x" * 2_000_000)
    assert "config-damaged" in solo.refused("status")
