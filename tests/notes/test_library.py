import os
import re
import subprocess
import sys

import pytest
from support import CODE, REPOSITORY, Scratch

import sia
from sia.memory import Memory
from sia.retrieval import Index

EXAMPLES = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/library.md").read_text(), re.DOTALL)


@pytest.fixture
def plain(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    folder = Scratch(tmp_path / "plain", git=False)
    folder.write("shop.py", CODE)
    return folder


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_runs_and_prints_nothing(plain, example, monkeypatch, capfd):
    assert f"```\n{CODE}```" in (REPOSITORY / "docs/library.md").read_text()
    monkeypatch.chdir(plain.root)
    exec(example, {})
    assert capfd.readouterr() == ("", "")


def test_an_index_writes_only_a_cache_that_git_ignores(plain, tmp_path):
    assert Index(plain.root, cache=tmp_path / "cache").update()["files"] == 1
    assert os.listdir(plain.root) == ["shop.py"]
    found = Index(plain.root).search("discount", paths="shop.py", kinds=["code"])
    plain.git("init", "-q")
    assert plain.git("status", "--porcelain", "-uall") == "?? shop.py\n"
    plain.sia("init", "--mode", "solo")
    assert plain.sia("search", "discount", "--path", "shop.py", "--kind", "code") == found


def test_the_command_line_opens_the_librarys_store_and_init_keeps_the_notes(plain):
    memory = Memory(plain.root)
    assert memory.list() == {"notes": [], "total": 0}
    name = memory.add("decision", "Count whole cents", about="shop.py::total")["id"]
    assert plain.sia("note", "show", name) == memory.get(name)
    assert plain.sia("doctor")["findings"] == []
    for command in ("status", "log"):
        plain.sia(command)
    assert plain.sia("init", "--mode", "solo")["current_stage"] == "intake"
    assert Memory(plain.root).search("cents")["results"][0]["id"] == name
    assert "already-initialized" in plain.refused("init", "--mode", "solo")


@pytest.mark.parametrize(
    "call",
    [
        lambda root: Memory(root / "absent"),
        lambda root: Memory(None),
        lambda root: Memory(root).add("rumour", "A title"),
        lambda root: Memory(root).add("bug", None),
        lambda root: Memory(root).add("bug", "A title", about=3),
        lambda root: Memory(root).add("bug", "A title", about="../out"),
        lambda root: Memory(root).get("note-0000000000"),
        lambda root: Memory(root).list(as_of="3/4/26"),
        lambda root: Index(root, cache=root / "shop.py"),
        lambda root: Index(root).search(" "),
        lambda root: Index(root).search("total", limit=0),
        lambda root: Index(root).search("total", kinds="note"),
        lambda root: Index(root).search("total", paths=["../out"]),
    ],
)
def test_bad_arguments_are_refused(plain, call):
    with pytest.raises(sia.Refusal):
        call(plain.root)


def test_importing_the_packages_loads_nothing_else():
    script = (
        "import sys, sia; b = {*sys.modules}; import sia.notes, sia.search; print(sorted({*sys.modules} - b))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "['sia.notes', 'sia.search']\n"
    )
