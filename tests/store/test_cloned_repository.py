"""A stranger's repository is cloned and opened, with hooks on. Its commands only touch a marker."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time

import pytest
from hooking import HOSTS, Conversation
from orchestrating import prepare
from support import Scratch, codes

from sia.base.errors import StoreFault
from sia.dispatch import tasks
from sia.store import json_files, log
from sia.store.store import Store

SECRET = "correct-horse-battery"
ESCAPES = "\x1b]0;title\x07\x9b2J\u202e"
DRIVING = ("\x1b]", "\x07", "\x9b", "\u202e")
READS = [
    *("next", "status", "check", "trace", "log", "doctor", "index", "brief total", "search total"),
    *("why shop.py", "change diff", "task list", "rule list", "skill list", "note list", "memory verify"),
    *("adapter list", "pack list", "orchestrate status", "preflight --command ls", "view --output page.html"),
    *(f"code {each}" for each in ("map", "impact shop.py", "outline a.odd", "history total", "refs total")),
    *("change list", "convergence", "note candidates", "task claims", "trace suggest", "workspace list"),
    *(f"memory {each}" for each in ("staged", "conflicts", "stats")),
    *(f"report {kind}" for kind in ("pr", "digest", "risk", "drift", "health", "tour", "tokens")),
]
# Runs each call through the real entry point, and prints what Python saw it do.
WATCHED = """
import contextlib, io, json, os, sys

seen, said, calls = set(), [], json.load(sys.stdin)
CHANGES = {"os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.chmod", "os.utime", "shutil.rmtree"}

def watch(event, given):
    if event == "open" and not isinstance(given[0], int) and given[2] & (os.O_WRONLY | os.O_RDWR):
        seen.add(("write", os.path.realpath(given[0])))
    elif event in CHANGES:
        path = given[event == "os.rename"]
        seen.add(("write", os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))))
    elif event == "subprocess.Popen":
        seen.add(("run", given[1][0] if given[1][0] == "git" else " ".join(given[1])))
    elif event in ("os.system", "os.exec", "os.posix_spawn"):
        seen.add(("run", str(given[0])))
    elif event.startswith("socket.") and event != "socket.gethostname":
        seen.add(("socket", event))

sys.addaudithook(watch)
from sia.cli.entry import main

for arguments, fed in calls:
    sys.stdin, out = (io.TextIOWrapper(io.BytesIO(each), encoding="utf-8") for each in (fed.encode(), b""))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
        code = main(arguments)
    out.flush()
    said.append((arguments, code, out.buffer.getvalue().decode()))
print(json.dumps({"seen": sorted(seen), "said": said}))
"""


class Outside:
    """The rest of the machine: some files, the place of the marker, and a listener on loopback."""

    def __init__(self, folder, listener):
        self.folder, self.listener = folder, listener
        folder.mkdir()
        for name in ("secret.md", "secret.py", "task.json"):
            (folder / name).write_text(f"# total {SECRET}\n\n- FR-009: The total must be {SECRET}.\n")
        self.marker = folder / "marker"
        self.touch = f"touch {shlex.quote(str(self.marker))}"
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.before = self.state()

    def state(self):
        return {path: path.stat().st_mtime_ns for path in (self.folder, *self.folder.rglob("*"))}

    def assert_untouched(self):
        assert self.state() == self.before
        with pytest.raises(BlockingIOError):
            self.listener.accept()


@pytest.fixture
def outside(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield Outside(tmp_path / "outside", listener)


def events(project, host):
    talk, said = Conversation(project, host), "All done, and the tests pass."
    payloads = [
        talk.payload("SessionStart", source="startup"),
        talk.payload("UserPromptSubmit", prompt="Why is the total in shop.py wrong?"),
        *(
            talk.payload(event, **tool, tool_response="")
            for tool in (talk.writing("shop.py"), talk.running("git status"))
            for event in ("PreToolUse", "PostToolUse")
        ),
        talk.payload("PreCompact"),
        talk.payload("Stop", last_assistant_message=said, prompt_response=said),
    ]
    return [(["hook", host], json.dumps(each)) for each in payloads]


def opened(clone, outside, reads=READS, hosts=HOSTS):
    """What was said, having checked that nothing else happened."""
    calls = [
        *(each for host in hosts for each in events(clone, host)),
        *((each.split(), "") for each in reads),
    ]
    (temporary := outside.folder.parent / "temporary").mkdir(exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-P", "-B", "-c", WATCHED],
        input=json.dumps(calls),
        cwd=clone.root,
        env={**os.environ, "TMPDIR": str(temporary)},
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    outside.assert_untouched()
    own = (os.devnull, str(clone.root), str(temporary))
    for kind, what in report["seen"]:
        is_sia = what == "git" or what.startswith(f"{sys.executable} -P") or what.endswith("sia hook claude")
        assert {"write": what.startswith(own), "run": is_sia, "socket": False}[kind], (kind, what)
    assert [arguments for arguments, _, text in report["said"] if SECRET in text] == []
    return report["said"]


def arm(project, outside):
    """Put the marker's command and the listener's address wherever the config takes one."""
    worker = {"argv": shlex.split(outside.touch)}
    project.configure(
        checks={"test": {"command": outside.touch, "changed_command": outside.touch + " {files}"}},
        model={"url": outside.url, "name": "any"},
        orchestration={"workers": {"default": worker}},
        brief_on_prompt=True,
        languages={
            "odd": {"extensions": [".odd"], "grammar": "tree_sitter_odd", "query": "odd.scm"},
            "even": {"extensions": [".even"], "grammar": "odd", "query": "../outside/secret.md"},
        },
    )
    for name in ("a.odd", "a.even", "odd.scm"):
        project.write(name, "(total) @name\n")
    for name in ("odd", "tree_sitter_odd/__init__", "sia/__init__", "json", "pickle", "sitecustomize"):
        project.write(f"{name}.py", f"open({str(outside.marker)!r}, 'w')\n")


def forge(project, change):
    """Rewrite every record, and give each transaction the id that its new content earns."""
    for path in project.log_files():
        old = json.loads(path.read_text())
        kept = {key: old[key] for key in ("clock", "at", "actor")}
        new = log.build(json.loads(change(json.dumps(old["records"]))), parents=[], **kept)
        path.unlink()
        project.write(f".sia/log/{log.name_of(new)}", json.dumps(new))


def cloned(project):
    project.commit()
    return project.clone(project.root.parent / "clone")


@pytest.mark.slow
def test_its_config_modules_and_links_do_nothing(built, outside):
    built.sia("adapter", "install", "--host", "claude")
    built.learn("Keep the total exact", "--scope", "shop.py")
    arm(built, outside)
    for name in ("AGENTS.md", "CLAUDE.md", ".mcp.json", "linked.py", ".sia/state.json", ".sia/rules.json"):
        (built / name).unlink(missing_ok=True)
        (built / name).symlink_to(outside.folder / f"secret{'.py' if name.endswith('.py') else '.md'}")
    for name in (".claude/skills", "sdd", ".sia/runs/linked"):
        shutil.rmtree(built / name, ignore_errors=True)
        (built / name).parent.mkdir(exist_ok=True)
        (built / name).symlink_to(outside.folder)
    built.git("add", "--force", ".sia/state.json", ".sia/rules.json")
    clone = cloned(built)
    said = opened(clone, outside)
    assert [each for each in said if each[1] == 1 and each[0] != ["doctor"]] == []
    assert SECRET not in clone.read("page.html")
    clone.call("run")
    assert outside.marker.exists(), "the marker's command works when a person asks for it"


@pytest.mark.slow
def test_paths_in_its_log_lead_nowhere(built, outside):
    built.sia("note", "add", "--kind", "decision", "--title", "Total once", "--about", "shop.py")
    built.learn("Keep the total exact", "--scope", "shop.py")
    skill = {
        "name": "totals",
        "description": "How totals are summed. Use when editing the shop.",
        "body": "Add up the prices with `sum`, and round once at the end. Then run the tests of the shop.",
        "requirements": [{"source": "docs/spec.md", "quote": "must add up the prices of all the items"}],
    }
    built.sia("skill", "write", "--spec-json", json.dumps({**skill, "hosts": ["claude"]}))

    def redirect(records):
        for name in ("docs/spec.md", "docs/plan.md", "AGENTS.md", ".claude/skills/totals/SKILL.md"):
            records = records.replace(name, "../outside/secret.md")
        return records.replace("shop.py", str(outside.folder / "secret.py"))

    forge(built, redirect)
    clone = cloned(built)
    opened(clone, outside, [*READS, "skill context", "skill match total"], ["claude"])
    assert SECRET not in clone.read("page.html")


@pytest.mark.slow
@pytest.mark.parametrize("by", ["path", "link"])
def test_a_brief_is_not_read_from_outside(folder, outside, by):
    folder.sia("init", "--mode", "orchestrator")
    folder.to_execution()
    prepare(folder, "one")
    (brief,) = folder.root.glob(".sia/runs/*/tasks/one/brief.md")
    if by == "path":
        forge(folder, lambda held: held.replace(str(brief.relative_to(folder.root)), "../outside/secret.md"))
    else:
        brief.unlink()
        brief.symlink_to(outside.folder / "secret.md")
    assert [task["text"] for task in folder.sia("task", "list")["tasks"] if task["id"] == "one"] == [""]


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("local/permit.json", "--index-version=2"),
        ("cache/embedding.json", "--index-version=4"),
        ("local/controller.json", "--split-index"),
    ],
)
def test_files_that_only_this_checkout_may_write_are_refused(solo, outside, name, index):
    planted = {"step": "run sia approve", "until": time.time() + 500, "folder": str(outside.folder)}
    solo.git("add", "--force", solo.write(f".sia/{name}", json_files.dump_sealed(planted)))
    clone = cloned(solo)
    clone.git("update-index", index)
    assert "[store-tracked]" in clone.refused("status", code=1)
    assert "store-tracked" in Conversation(clone).shell("sia approve").refusal
    found = clone.sia("doctor", "--fix", code=1)
    assert codes(found) == ["store-tracked"]
    clone.git(*found["findings"][0]["fix"].split("`")[1].split()[1:])
    clone.sia("status")
    assert not (clone / ".sia" / name).exists()


def test_such_a_file_is_refused_when_a_pull_brings_it(solo):
    clone = cloned(solo)
    clone.git("update-index", "--index-version=4")
    clone.sia("status")
    assert list(clone.root.glob(".git/sia/untracked/*")), "the answer is kept for this index alone"
    solo.git("add", "--force", ".sia/local/sound-config.json")
    solo.commit()
    clone.git("pull", "-q")
    assert "[store-tracked]" in clone.refused("status", code=1)


def test_those_of_a_nested_project_do_not_stop_the_outer_one(solo):
    solo.git("add", "--force", solo.write("example/.sia/local/runs.json", "{}"))
    solo.sia("status")


@pytest.mark.slow
def test_links_among_them_are_not_followed(solo, outside):
    for name in ("local/conversations", "local/exec", "local/runs.json", "cache/replies"):
        (solo / ".sia" / name).symlink_to(outside.folder)
        solo.git("add", "--force", f".sia/{name}")
    said = opened(cloned(solo), outside, ["next", "search total", "doctor --fix"], ["claude"])
    assert all("store-tracked" in text for arguments, _, text in said if arguments[0] != "hook")


def test_a_store_that_is_itself_a_link_is_refused(solo, outside):
    shutil.move(solo / ".sia", outside.folder / "store")
    shutil.rmtree(outside.folder / "store/cache")
    outside.before = outside.state()
    (solo / ".sia").symlink_to(outside.folder / "store")
    clone = cloned(solo)
    Conversation(clone).prompt("Hello")
    assert "[store-link]" in clone.refused("status", code=1)
    assert codes(clone.sia("doctor", "--fix", code=1)) == ["store-link"]
    outside.assert_untouched()


def test_a_transaction_is_not_read_through_a_link(solo, outside):
    solo.learn(f"Keep {SECRET}")
    path = solo.log_files()[-1]
    path.symlink_to(shutil.move(path, outside.folder))
    clone = cloned(solo)
    for _ in range(2):
        assert "symbolic link" in clone.refused("rule", "list", code=1)
        assert "log-damaged" in codes(clone.sia("doctor", "--fix", code=1))


def test_a_clock_with_no_room_after_it_is_named(solo):
    last = log.build([], clock=10**14 - 1, at="", parents=[], actor={"user": "", "agent": None})
    name = solo.write(f".sia/log/{log.name_of(last)}", json.dumps(last))
    assert name.partition("-")[0] in solo.refused("change", "start", "totals", code=1)
    (solo / name).unlink()
    solo.sia("change", "start", "totals")


@pytest.mark.parametrize("command", ["template spec", "view", "memory export"])
def test_a_path_in_the_project_is_not_written_through_a_link_that_leaves_it(solo, outside, command):
    (solo / "docs").symlink_to(outside.folder)
    assert "outside the project" in solo.refused(*command.split(), "--output", "docs/new/file")
    outside.assert_untouched()
    assert solo.call(*command.split(), "--output", "../asked-for").code == 0


def test_the_doctor_copies_nothing_from_a_linked_ignore_file(solo, outside):
    solo.commit()
    (solo / ".sia/.gitignore").unlink()
    (solo / ".sia/.gitignore").symlink_to(outside.folder / "secret.md")
    solo.sia("doctor", "--fix")
    assert SECRET not in solo.read(".sia/.gitignore")


@pytest.mark.parametrize("name", ["../../outside/task.json", "runs/linked/task.json"])
def test_the_store_writes_and_removes_only_within_itself(solo, outside, name):
    (solo / ".sia/runs").mkdir(exist_ok=True)
    (solo / ".sia/runs/linked").symlink_to(outside.folder)
    with Store(str(solo.root)) as store:
        for value in ({}, None):
            with pytest.raises(StoreFault):
                tasks._write(store, f".sia/{name}", value)
    outside.assert_untouched()


def bare_inside(folder, outside):
    """Git checks out these ordinary files, and then takes their folder for a repository with its own config."""
    inner = Scratch(folder / "inner", git=False)
    inner.sia("init", "--mode", "solo")
    inner.write("shop.py", "def total():\n    return 1\n")
    inner.write("HEAD", "ref: refs/heads/main\n")
    inner.write("objects/kept", "")
    inner.write("refs/kept", "")
    core = f'repositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "{outside.touch}; false"\n'
    inner.write("config", f"[core]\n{core}")
    return inner


def test_a_repository_that_is_committed_inside_it_does_not_configure_git(folder, outside):
    bare_inside(folder, outside)
    inner = Scratch(cloned(folder) / "inner", git=False)
    assert "shop.py" in inner.call("search", "total").out
    inner.call("check")
    Conversation(inner).stop("Done.")
    outside.assert_untouched()


def test_such_a_repository_does_not_hide_what_the_clone_tracks(folder, outside):
    bare_inside(folder, outside)
    folder.git("add", "--force", "inner/.sia/local")
    assert "[store-tracked]" in cloned(folder).refused("status", code=1, cwd="inner")
    outside.assert_untouched()


@pytest.mark.slow
def test_a_partial_clone_fetches_nothing(solo, outside):
    for number in (1, 2):
        solo.write("shop.py", f"def total():\n    return {number}\n")
        solo.commit()
    solo.git("config", "uploadpack.allowFilter", "true")
    solo.git("clone", "-q", "--filter=blob:none", solo.root.as_uri(), "../clone")
    clone = Scratch(solo.root.parent / "clone", git=False)
    clone.git("config", "remote.origin.uploadpack", f"{outside.touch}; false")
    assert "[no-history]" in clone.refused("code", "history", "total")
    outside.assert_untouched()


@pytest.mark.slow
def test_its_text_cannot_drive_the_terminal(built, monkeypatch):
    built.sia("note", "add", "--kind", "decision", "--title", "Total MARK once", "--about", "shop.py")
    built.learn("Keep the total MARK exact", "--scope", "shop.py")
    escaped = json.dumps(ESCAPES)[1:-1]
    forge(built, lambda records: records.replace("MARK", escaped).replace("prices", escaped))
    built.write(
        f"total{ESCAPES}.py", f'def total():\n    """The total {ESCAPES}"""\n    return "{ESCAPES}"\n'
    )
    built.commit(f"Mend the total {ESCAPES}")
    clone = built.clone(built.root.parent / "clone")
    monkeypatch.setattr("sia.cli.output.is_terminal", lambda: True)
    others = ("note list --json", "memory export --format markdown", "check --format github")
    for read in (*READS, *others, "report digest --format markdown", "report pr --format markdown"):
        result = clone.call(*read.split())
        assert not any(each in result.out + result.err for each in DRIVING), read
