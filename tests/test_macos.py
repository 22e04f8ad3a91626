"""What differs on a Mac, made on any system: its disk, and a temporary folder behind a link."""

import json
import os
import tempfile
import unicodedata

import mac_disk
import pytest
import shipping
from hooking import Conversation
from support import INTAKE, UNITTEST, Scratch, codes

from sia.base import paths

pytestmark = pytest.mark.slow
CAFE = "café"
DECOMPOSED = unicodedata.normalize("NFD", CAFE)


@pytest.fixture
def disk(tmp_path, monkeypatch):
    with mac_disk.mounted(tmp_path) as top, monkeypatch.context() as patch:
        (top / "private/var").mkdir(parents=True)
        (top / "var").symlink_to("private/var")
        patch.setenv("TMPDIR", str(top / "var"))
        patch.setattr(tempfile, "tempdir", None)
        yield top


@pytest.fixture
def mac(disk):
    project = Scratch(disk / "Work" / f"{DECOMPOSED} Shop")
    assert project.git("config", "core.ignorecase").strip() == "true"
    return project


def retyped(project):
    """The same project, as a host or a shell may spell it."""
    return Scratch(project.root.parent.parent / "work" / f"{CAFE} shop", git=False)


def test_a_path_has_one_spelling_however_it_is_typed(mac):
    mac.write(f"Docs/{DECOMPOSED}.md", "x")
    root = paths.real(str(mac.root))
    assert root.endswith(f"/Work/{DECOMPOSED} Shop")
    for typed in (f"docs/{CAFE}.MD", f"DOCS/{DECOMPOSED}.md", str(retyped(mac) / f"docs/{CAFE}.md")):
        assert paths.resolve(root, typed) == f"Docs/{CAFE}.md"
    assert paths.resolve(root, f"docs/New/{DECOMPOSED}.md") == f"Docs/New/{CAFE}.md"
    os.rename(mac / "Docs", mac / "DOCS")
    assert paths.resolve(root, "docs") == "DOCS"


def test_where_case_counts_two_spellings_stay_two_files(folder):
    if folder.git("config", "--default", "", "core.ignorecase").strip():
        pytest.skip("this disk ignores case")
    for name in ("docs/a.md", "docs/A.MD", f"{CAFE}.md", f"{DECOMPOSED}.md"):
        assert paths.resolve(paths.real(str(folder.root)), folder.write(name, name)) == name
    assert paths.resolve(paths.real(str(folder.root)), "Docs/a.md") == "Docs/a.md"


def test_evidence_is_stored_under_the_name_that_a_clone_on_linux_has(mac, tmp_path):
    mac.sia("init", "--mode", "solo", "--check", UNITTEST)
    mac.write(f"Docs/{DECOMPOSED}.md", INTAKE)
    mac.sia("advance", "--evidence", str(retyped(mac) / f"docs/{DECOMPOSED}.MD"))
    mac.commit()
    for each in (mac, mac.clone(tmp_path / "linux")):
        assert f"Docs/{CAFE}.md" in str([json.loads(file.read_bytes()) for file in each.log_files()])
        assert codes(each.sia("check")) == []


def test_the_guard_holds_however_a_host_spells_the_project(mac):
    mac.sia("init", "--mode", "advisory")
    mac.write(f"{DECOMPOSED}/key.txt", "x")
    mac.write(".env", "TOKEN=1\n")
    mac.learn("Never touch the vault", "--scope", f"{CAFE}/", "--never-touch")
    chat = Conversation(retyped(mac))
    for name in (f"{DECOMPOSED}/key.txt", "CAFÉ/new.txt"):
        assert "vault" in chat.write(name).refusal
        assert "vault" in chat.send("PreToolUse", **chat.running(f"echo x > '{chat.project / name}'")).refusal
    assert chat.write(".SIA/Log/x.json").refusal
    for command in (
        "cat .ENV",
        "rm -rf .GIT",
        f"rm -rf '{chat.project.root}'",
        "GIT push --force origin main",
        "RM -rf .",
    ):
        assert chat.send("PreToolUse", **chat.running(command)).refusal, command
    assert not chat.write("cart.py").refusal


@pytest.mark.parametrize("check", [shipping.PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_a_requirement_is_proven_by_a_test_whose_name_is_decomposed(mac, check):
    shipping.start(mac, check=check)
    mac.write("shop.py", shipping.NEW)
    name = f"tests/{DECOMPOSED}/test_{DECOMPOSED}.py" if check == shipping.PYTEST else "tests/test_Fee.py"
    mac.write(name, shipping.HEAD + shipping.case(shipping.BITES))
    retyped(mac).sia("advance")
    (row,) = mac.sia("trace")["requirements"]
    assert row["status"] == "proven"
    assert unicodedata.normalize("NFC", name) in str(row)
    assert os.listdir(mac.root.parent.parent / "private/var")
    mac.write(name, shipping.HEAD + shipping.case("self.assertEqual(shop.fee(60), 0)"))
    assert mac.sia("run", "--changed")["ok"]


def test_a_file_renamed_only_in_case_is_still_tried_on_its_old_source(mac):
    shipping.start(mac, files={"Notes.txt": "a\n", "Lib/Rates.py": "RATE = 1\n"})
    mac.git("mv", "Notes.txt", "notes.txt")
    os.rename(mac / "Lib", mac / "lib")
    mac.write("lib/Rates.py", "RATE = 2\n")
    shipping.work(mac, shipping.case(shipping.BITES))
    mac.sia("advance")
    assert shipping.row(mac)["status"] == "proven"


@pytest.mark.parametrize("has_git", [True, False])
def test_a_file_is_indexed_once_and_found_by_any_spelling(disk, has_git):
    project = Scratch(disk / "shop", git=has_git)
    project.sia("init", "--mode", "advisory")
    project.write(f"{DECOMPOSED}/Cart.py", "def walrus():\n    return 1\n")
    found = project.sia("search", "walrus", "--files")["results"]
    assert [each["path"] for each in found] == [f"{CAFE}/Cart.py"]
    assert f"{CAFE}/Cart.py" in str(project.sia("code", "impact", f"{DECOMPOSED}/cart.py"))
    note = project.sia(
        "note", "add", "--kind", "decision", "--title", "Carts round down", "--about", f"{DECOMPOSED}/cart.py"
    )
    assert f"{CAFE}/Cart.py" in str(note)
