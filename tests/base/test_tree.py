"""A worktree nested in the project is no part of it. A submodule is."""

import pytest
from support import CODE, SPEC, Scratch

from sia.base import git, tree
from sia.changes.documents import feature_folder
from sia.proof import check_process
from sia.proof.copying import borrowed
from sia.proof.copying.mirror import Route
from sia.search import watchlist
from sia.workflow.skills import skill_files

OWN = ["AGENTS.md", "docs/spec.md", "reports/TEST-a.xml", "shop.py", "skills/a/SKILL.md"]


def nest(project, place):
    for name in OWN:
        project.write(name, {"shop.py": CODE, "docs/spec.md": SPEC}.get(name, "- Never use eval.\n"))
    project.commit()
    project.git("worktree", "add", "-q", "--detach", place)
    return str(project.root)


@pytest.mark.parametrize("state", ["untracked", "added", "unlinked"])
def test_a_nested_worktree_is_neither_listed_nor_searched(solo, state):
    root = nest(solo, place := ".claude/worktrees/x")
    if state == "added":
        solo.git("add", "-A")
    elif state == "unlinked":
        solo.write(f"{place}/.git", "gitdir: /moved/away/.git/worktrees/x\n")
    assert (tree.listing(root), git.changed_since(root, "HEAD")) == (OWN, [])
    found = solo.call("search", "discount").out
    assert "shop.py" in found and place not in found
    assert place not in solo.call("rule", "import").out


def test_nor_is_it_when_git_lists_nothing(folder, monkeypatch):
    root = nest(folder, "trees/x")
    monkeypatch.setenv("PATH", "")
    assert tree.listing(root) == OWN


@pytest.mark.parametrize("place", ["trees/x", ".side"])
def test_no_other_walk_enters_it(folder, tmp_path, place):
    root = nest(folder, place)
    walked = [
        *feature_folder._candidates(root),
        *(name for name, _ in tree.source_folders(root)),
        *check_process._matching(root, "**/TEST-*.xml"),
        *(path for paths in skill_files.installed_pages(root).values() for path in paths),
        *watchlist.take(root, OWN, {}, 0),
        *dict(borrowed.ignored_entries(Route(root, str(tmp_path / "copy")), [""], OWN)),
    ]
    assert [path for path in walked if place in path] == []


def test_a_submodule_stays_in_even_in_a_worktree(folder, tmp_path):
    library = Scratch(tmp_path / "library")
    library.write("lib.py", "x = 1\n")
    library.commit()
    local = ("-c", "protocol.file.allow=always", "submodule")
    folder.git(*local, "add", "-q", str(library.root), "worktrees/lib")
    nest(folder, "side")
    Scratch(folder / "side", git=False).git(*local, "update", "-q", "--init")
    for root in (folder.root, folder / "side"):
        assert tree.listing(str(root)) == sorted([".gitmodules", *OWN, "worktrees/lib/lib.py"])
