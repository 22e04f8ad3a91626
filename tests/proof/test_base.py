"""The base is the project without the change's own work, in the author's checkout and in a fresh clone."""

import os
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PLAN, UNITTEST, Scratch

from sia.base import git
from sia.changes import lookup
from sia.proof import baseline
from sia.proof.trials import base, git_history
from sia.proof.working_tree import Tree
from sia.store import images
from sia.store.store import Store

pytestmark = pytest.mark.slow

OLD = b"a = 1\n"
NEW = b"a = 2\n"
LINES = "".join(f"line_{number} = {number}\n" for number in range(12)).encode()


def start(project, name="fix"):
    project.sia("change", "start", name, "--quick", "Make the totals come out right for large orders")


def finish(project, name="fix"):
    """Pass the gate without running anything."""
    with Store(str(project.root)) as store, store.lock:
        store.refresh()
        change = lookup.find(store, name).id
        run = {"check": "tests", "command": "", "at": "", "executed": 1, "outputs": []}
        runs = [{**run, "content": Tree(store).token()}]
        passed = {"type": "stage.completed", "stage": "execution", "evidence": [], "proof": [], "runs": runs}
        store.append({**passed, "change": change})
        baseline.keep_end(store, change)


def base_of(project, name="fix"):
    with Store(str(project.root)) as store:
        store.refresh()
        return base.of(Tree(store), lookup.find(store, name))


def files(project, name="fix"):
    found = base_of(project, name)
    return found if isinstance(found, str) else found.files


def ci(project, *options):
    """A clone with every branch, no local state and a detached head."""
    to = project.root.with_name(f"ci-{time.time_ns()}")
    project.git("clone", "-q", *options, f"file://{project.root}", str(to))
    clone = Scratch(to, git=False)
    clone.git("checkout", "-q", "--detach")
    return clone


def everywhere(project, name="fix"):
    """The base's files, which must be the same before a commit, after it, and in CI."""
    found = files(project, name)
    project.git("add", "-A")
    project.git("commit", "-q", "--allow-empty", "-m", "Work")
    assert files(project, name) == found
    assert files(ci(project), name) == found
    return found


def commit(project, path, content, author=None):
    project.write(path, content)
    project.git("add", path)
    project.git(
        "commit", "-q", "-m", "Edit", *([f"--author={author} <o@example.invalid>"] if author else []), path
    )


def theirs(project, branch, path, content, author="other"):
    own = project.git("branch", "--show-current").strip()
    project.git("switch", "-q", branch)
    commit(project, path, content, author)
    project.git("switch", "-q", own)


def fill(project):
    project.write("a.py", OLD)
    project.write("b.py", OLD)
    project.write("long.py", LINES)
    return project


def init(project):
    project.sia("init", "--mode", "solo", "--check", UNITTEST)
    return project


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = fill(Scratch(tmp_path_factory.mktemp("original")))
    project.commit()
    init(project).commit()
    return project


@pytest.fixture
def main(original, tmp_path):
    return Scratch(shutil.copytree(original.root, tmp_path / "my project"), git=False)


@pytest.fixture
def feature(main):
    main.git("switch", "-q", "-c", "feature")
    return main


@pytest.fixture(params=["no git", "no commit", "only a readme"])
def untracked(request, tmp_path):
    project = Scratch(tmp_path / "project", git=request.param != "no git")
    if request.param == "only a readme":
        commit(project, "README.md", "# Shop\n")
    return init(fill(project))


def test_files_that_were_never_committed_are_in_the_base(untracked):
    exact = b"\xff\x00token = 'ghp_" + b"a1B2" * 9 + b"'\r\n"
    untracked.write("data.bin", exact)
    untracked.write(".env", "KEY=1\n")
    shutil.rmtree(untracked / ".sia")
    start(init(untracked))
    for name in ("a.py", "new.py", "data.bin", ".env"):
        untracked.write(name, NEW)
    os.remove(untracked / "b.py")
    assert files(untracked) == {"a.py": OLD, "b.py": OLD, "new.py": None, "data.bin": exact}
    assert not any(b"KEY" in each.read_bytes() for each in untracked.root.glob(".*/**/images/*"))


def test_with_no_history_each_change_follows_the_end_of_the_last(untracked):
    untracked.write("a.py", NEW)
    start(untracked, "first")
    assert files(untracked, "first") == {"a.py": OLD}
    finish(untracked, "first")
    untracked.write("b.py", NEW)
    start(untracked, "dropped")
    untracked.write("a.py", "a = 3\n")
    untracked.sia("change", "abandon")
    start(untracked)
    assert files(untracked) == {"a.py": NEW, "b.py": OLD}
    assert files(untracked, "first") == {"a.py": OLD}


def test_a_first_commit_in_mid_change_hides_nothing(folder):
    start(init(fill(folder)))
    folder.write("a.py", NEW)
    folder.commit()
    assert files(folder) == {"a.py": OLD}
    assert "first committed together" in files(ci(folder))


def test_ci_takes_a_first_commit_from_before_execution_as_the_project(folder):
    init(fill(folder)).commit()
    folder.to_execution()
    folder.write("a.py", NEW)
    assert everywhere(folder, "change-1") == {"a.py": OLD}


def test_a_new_project_has_an_empty_base(built):
    assert everywhere(built, "change-1") == dict.fromkeys(
        ["shop.py", "tests/test_discount.py", "tests/test_total.py"]
    )


def test_source_is_kept_first_and_a_lost_copy_is_named(folder, monkeypatch):
    monkeypatch.setattr(baseline, "BUDGET_BYTES", 200)
    fill(folder).write("data.bin", b"\0" * 100)
    start(init(folder))
    folder.write("long.py", NEW)
    assert files(folder) == {"long.py": LINES}
    folder.write("data.bin", b"\1")
    assert "data.bin was not committed" in files(folder)


def test_the_text_copies_of_the_last_release_serve_where_they_are_exact(folder, monkeypatch):
    fill(folder).write("crlf.py", b"a = 1\r\n")
    folder.write("key.py", "token = 'ghp_" + "a1B2" * 9 + "'\n")
    monkeypatch.setattr(baseline, "BUDGET_BYTES", -1)
    start(init(folder))
    with Store(str(folder.root)) as store:
        for place in (folder / ".sia/local/bases").iterdir():
            kept = store.read_local(f"bases/{place.name}")
            store.write_local(
                f"bases/{place.name}", {key: kept[key] for key in ("content", "uncommitted", "copies")}
            )
    folder.write("a.py", NEW)
    folder.write("crlf.py", NEW)
    assert files(folder) == {"a.py": OLD, "crlf.py": b"a = 1\r\n"}
    folder.write("key.py", NEW)
    assert "key.py was not committed" in files(folder)


def test_copies_are_kept_while_a_change_needs_them(folder):
    def grow_old():
        for place in [*folder.root.glob(".git/sia/**/images/*"), *folder.root.glob(".sia/local/bases/*")]:
            os.utime(place, (then := place.stat().st_mtime - 2 * images.KEPT_SECONDS, then))

    start(init(fill(folder)))
    folder.write("a.py", NEW)
    grow_old()
    start(folder, "other")
    assert files(folder) == {"a.py": OLD}
    folder.sia("change", "abandon")
    finish(folder)
    grow_old()
    start(folder, "next")
    with Store(str(folder.root)) as store:
        store.refresh()
        assert baseline.read_moment(store, lookup.find(store, "fix").id, "start").images == {}
    folder.write("a.py", "a = 3\n")
    assert files(folder, "next") == {"a.py": NEW}


def test_on_the_main_line_only_uncommitted_work_comes_along(main):
    commit(main, "b.py", NEW)
    main.write("a.py", NEW)
    start(main)
    assert everywhere(main) == {"a.py": OLD}


def test_on_a_branch_earlier_commits_come_along(feature):
    commit(feature, "a.py", NEW)
    feature.write("new.py", NEW)
    start(feature)
    feature.git("branch", "backup")
    assert files(feature) == {"a.py": OLD, "new.py": None}
    feature.git("branch", "-D", "backup")
    assert everywhere(feature) == {"a.py": OLD, "new.py": None}
    feature.git("branch", "backup")
    assert base_of(feature).name == f"commit {feature.git('rev-parse', 'main')[:7]}"


def test_the_change_that_init_opens_has_the_work_before_it(folder):
    fill(folder).commit()
    folder.git("switch", "-q", "-c", "feature")
    commit(folder, "a.py", NEW)
    folder.write("b.py", NEW)
    assert everywhere(init(folder), "change-1") == {"a.py": OLD, "b.py": OLD}


@pytest.mark.parametrize("branch", ["main", "feature"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_finished_change_is_in_the_base_of_the_next(main, branch, is_committed):
    main.git("switch", "-q", "-C", branch)
    start(main, "first")
    commit(main, "b.py", NEW)
    main.write("a.py", NEW)
    main.write("new.py", NEW)
    finish(main, "first")
    if is_committed:
        main.commit()
    main.write("a.py", "a = 3\n")
    start(main)
    main.write("long.py", NEW)
    expected = {"a.py": NEW, "long.py": LINES}
    assert files(main) == expected
    main.commit()
    assert files(main) == expected
    if is_committed:
        assert files(ci(main)) == expected
        assert files(ci(main), "first").keys() == files(main, "first").keys() == {"a.py", "b.py", "new.py"}
    else:
        assert "no commit parts this change from first" in files(ci(main))


@pytest.mark.parametrize("has_end", [True, False])
def test_work_that_is_committed_before_the_work_of_the_earlier_change(feature, has_end):
    start(feature, "first")
    commit(feature, "long.py", NEW)
    feature.write("a.py", NEW)
    finish(feature, "first")
    if not has_end:  # an earlier release finished it
        next(feature.root.glob(".sia/local/bases/*-end.json")).unlink()
    start(feature)
    commit(feature, "b.py", NEW)
    assert files(feature) == {"b.py": OLD}
    feature.commit()
    assert files(feature) == {"b.py": OLD}


def test_an_author_whom_git_knows_by_another_name(folder, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Pat")
    fill(folder).commit()
    folder.git("switch", "-q", "-c", "feature")
    commit(folder, "a.py", NEW)
    start(init(folder))
    commit(folder, "b.py", NEW)
    assert everywhere(folder) == {"a.py": OLD, "b.py": OLD}


def test_a_branch_that_main_took_in_by_rebasing(feature, monkeypatch):
    commit(feature, "a.py", NEW)
    start(feature)
    commit(feature, "b.py", NEW)
    feature.commit()
    theirs(feature, "main", "long.py", NEW, None)
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 600} +0000")
    feature.git("rebase", "-q", "main")
    deliver(feature, "feature", "--ff-only")
    assert files(feature) == files(ci(feature)) == {"a.py": OLD, "b.py": OLD}


def test_ci_sees_that_a_commit_holds_only_the_earlier_change(feature):
    start(feature, "first")
    feature.write("a.py", NEW)
    finish(feature, "first")
    start(feature)
    feature.commit()
    feature.write("b.py", NEW)
    assert everywhere(feature) == {"b.py": OLD}


@pytest.mark.parametrize("branch", ["main", "feature"])
def test_abandoning_a_change_does_not_make_its_edits_the_base(main, branch):
    main.git("switch", "-q", "-C", branch)
    start(main, "dropped")
    commit(main, "a.py", NEW)
    main.write("b.py", NEW)
    main.sia("change", "abandon")
    main.commit()
    start(main)
    assert everywhere(main) == {"a.py": OLD, "b.py": OLD}


@pytest.mark.parametrize("line", ["develop", "big-rewrite"])
@pytest.mark.parametrize("author", ["other", None])
def test_the_branch_that_a_feature_left_is_not_its_work(main, line, author):
    main.git("switch", "-q", "-c", line)
    commit(main, "b.py", NEW, author)
    main.git("switch", "-q", "-c", "feature")
    commit(main, "a.py", NEW)
    start(main)
    main.commit()
    theirs(main, line, "long.py", NEW, author)
    main.git("merge", "-q", "--no-edit", line)
    assert everywhere(main) == {"a.py": OLD}


def test_a_shared_branch_is_known_by_its_authors(feature):
    commit(feature, "b.py", NEW, "other")
    start(feature)
    commit(feature, "a.py", NEW)
    commit(feature, "long.py", NEW, "other")
    assert everywhere(feature) == {"a.py": OLD}


@pytest.mark.parametrize("how", ["merge", "rebase", "squash", "pull request"])
@pytest.mark.parametrize("author", ["other", None])
def test_what_main_brings_is_in_the_base(feature, how, author):
    commit(feature, "a.py", NEW)
    start(feature)
    feature.replace("long.py", "line_1 ", "mine ")
    feature.commit()
    theirs(feature, "main", "long.py", moved := LINES.replace(b"line_9", b"theirs"), author)
    theirs(feature, "main", "b.py", NEW, author)
    if how == "pull request":
        feature.git("switch", "-q", "--detach", "main")
    feature.git(
        *{"merge": ("merge", "main"), "pull request": ("merge", "feature")}.get(how, ("rebase", "main"))
    )
    if how == "squash":
        feature.git("reset", "--soft", "main")
    assert everywhere(feature) == {"a.py": OLD, "long.py": moved}


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_pulling_on_main_while_pushing_to_it(main, tmp_path, how):
    main.git("clone", "-q", "--bare", ".", remote := str(tmp_path / "remote.git"))
    main.git("remote", "add", "origin", remote)
    start(main)
    commit(main, "long.py", LINES.replace(b"line_1 ", b"mine "))
    main.git("push", "-q", "-u", "origin", "main")
    other = main.clone(tmp_path / "other")
    commit(other, "long.py", other.read("long.py").replace("line_9", "theirs"), "other")
    commit(other, "b.py", NEW, "other")
    other.git("push", "-q", remote, "main")
    commit(main, "a.py", NEW)
    main.git("pull", "-q", how)
    main.git("push", "-q")
    assert everywhere(main) == {"a.py": OLD, "long.py": LINES.replace(b"line_9", b"theirs")}


def test_work_that_cannot_be_parted_from_other_work_has_no_base(main):
    start(main)
    commit(main, "a.py", NEW)
    commit(main, "a.py", "a = 3\n", "other")
    assert "the same lines of a.py" in files(main)


def deliver(project, branch, how):
    project.git("switch", "-q", "main")
    project.git("merge", "-q", how, branch)
    if how == "--squash":
        project.commit()
    project.git("branch", "-D", branch)


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "--ff-only"])
@pytest.mark.parametrize("author", ["other", None])
def test_a_plan_that_was_merged_long_before_the_work(feature, how, author):
    feature.sia("change", "start", "fix")
    feature.to_execution(plan=PLAN.replace("Create: `shop.py`", "Modify: `a.py`"))
    feature.commit()
    deliver(feature, "feature", how)
    commit(feature, "a.py", NEW, author)
    commit(feature, "b.py", NEW, author)
    feature.git("switch", "-q", "-c", "work")
    feature.write("a.py", "a = 3\n")
    assert everywhere(feature) == {"a.py": NEW}
    assert base_of(feature).name == f"commit {feature.git('rev-parse', 'main')[:7]}"


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "--ff-only"])
def test_a_change_in_two_pull_requests(feature, how):
    feature.sia("change", "start", "fix")
    feature.to_execution(plan=PLAN.replace("Create: `shop.py`", "Modify: `long.py`"))
    commit(feature, "long.py", LINES.replace(b"line_1 ", b"mine "))
    feature.commit()
    deliver(feature, "feature", how)
    commit(feature, "long.py", feature.read("long.py").replace("line_9", "theirs"), "other")
    commit(feature, "b.py", NEW, "other")
    first = {"long.py": LINES.replace(b"line_9", b"theirs")}
    assert everywhere(feature) == first
    feature.git("switch", "-q", "-c", "second")
    feature.write("a.py", NEW)
    assert everywhere(feature) == {**first, "a.py": OLD}


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_finished_change_seen_from_main(feature, how):
    commit(feature, "a.py", NEW)
    start(feature)
    finish(feature)
    feature.commit()
    theirs(feature, "main", "long.py", NEW, None)
    deliver(feature, "feature", how)
    commit(feature, "b.py", NEW)
    found = everywhere(feature)
    assert (found["a.py"], "b.py" in found, "long.py" in found) == (OLD, False, False)


def test_a_shallow_clone_says_so(feature):
    start(feature)
    feature.write("a.py", NEW)
    feature.commit()
    assert "shallow" in files(ci(feature, "--depth=1"))
    assert files(ci(feature, "--depth=2")) == {"a.py": OLD}


def test_a_project_in_a_subfolder(folder):
    inner = fill(Scratch(folder / "apps/shop", git=False))
    folder.write(".gitattributes", "apps/shop/a.py text eol=crlf\n")
    init(inner).commit()
    start(inner)
    inner.write("a.py", NEW)
    folder.write("outside.py", NEW)
    assert files(inner) == {"a.py": b"a = 1\r\n"}
    folder.commit()
    assert files(Scratch(ci(folder) / "apps/shop", git=False)) == {"a.py": b"a = 1\r\n"}


def test_a_submodule_is_seen_file_by_file(main, tmp_path):
    fill(library := Scratch(tmp_path / "library")).commit()
    main.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    main.commit()
    start(main)
    commit(inner := Scratch(main / "lib", git=False), "a.py", NEW)
    main.commit()
    inner.write("new.py", NEW)
    assert files(main) == {"lib/a.py": OLD, "lib/new.py": None}


def test_links_binaries_filters_and_odd_names(main):
    large = bytes(range(256)) * 20_000
    main.git("config", "core.autocrlf", "true")
    main.git("config", "filter.loud.smudge", "tr a-z A-Z")
    main.git("config", "filter.loud.clean", "tr A-Z a-z")
    main.write(".gitattributes", "*.loud filter=loud -text\n")
    old = {
        "large.bin": large,
        "x.loud": b"HI\n",
        'é "x".py': b"a\r\nb\r\n",
        "empty.py": b"",
        "c.py": b"c\r\n",
    }
    for name, content in old.items():
        main.write(name, content)
    os.symlink("c.py", main / "link.py")
    os.symlink("c.py", main / "same.py")
    main.commit()
    start(main)
    for name in old:
        main.write(name, NEW)
    os.remove(main / "link.py")
    os.symlink("b.py", main / "link.py")
    assert files(main) == {**old, "link.py": b"c\r\n"}


def test_checks_are_those_from_when_execution_began(main):
    main.sia("change", "start", "fix")
    main.configure(checks={"tests": "make test"})
    assert base_of(main).checks == {"tests": {"command": "make test"}}
    main.to_execution()
    main.commit()
    main.configure(checks={"tests": "true"})
    main.commit()
    assert base_of(main).checks == base_of(ci(main)).checks == {"tests": {"command": "make test"}}


def test_the_base_at_a_commit(main):
    main.write("a.py", NEW)
    with Store(str(main.root)) as store:
        store.refresh()
        now, first, lost = (base.at(Tree(store), each) for each in ("HEAD", "HEAD~1", "f" * 40))
    assert (now.files, first.files, first.checks) == ({"a.py": OLD}, {"a.py": OLD}, None)
    assert [check["command"] for check in now.checks.values()] == [UNITTEST]
    assert lost == "this clone lacks commit fffffff"


def test_no_process_is_started_for_a_file(feature, monkeypatch):
    for number in range(60):
        feature.write(f"many/{number}.py", OLD)
    feature.commit()
    feature.git("branch", "-f", "main")
    start(feature)
    for number in range(60):
        feature.write(f"many/{number}.py", NEW)
    feature.commit()
    started, output = [], git.output
    monkeypatch.setattr(
        git, "output", lambda *given, **named: started.append(given) or output(*given, **named)
    )
    assert len(files(feature)) == 60
    assert len(started) <= 16


@given(st.dictionaries(st.integers(0, 11), st.tuples(st.booleans(), st.integers(0, 2))))
def test_edits_to_different_lines_add_up(edits):
    def edited(*sides):
        lines = LINES.splitlines(keepends=True)
        for number, (side, count) in edits.items():
            if side in sides:
                lines[number] = b"new_%d\n" % number * count
        return b"".join(lines)

    assert git_history.patched(edited(True), LINES, edited(False)) == edited(True, False)
