"""The installed wheel on a Windows Python, under Wine. There is no git there, and no link of any kind."""

import json
import textwrap

import pytest
import wine
from hooking import Heard
from orchestrating import BRIEF, MODELS, RUN, WORKER, planning
from shipping import FREE
from support import codes

pytestmark = [pytest.mark.slow, wine.needs_wine]

OLD = "def fee(amount):\r\n    return 5\r\n"
NEW = "def fee(amount):\r\n    return 0 if amount >= 50 else 5\r\n"
SPEC = (
    f"# Spec: shipping\n\nCustomers give up at the till when they see the fee.\n\n## Requirements\n\n{FREE}"
)
PLAN = (
    "# Plan: shipping\n\n- [x] T001 Work out the fee from the amount of the order\n  - Requirements: FR-001\n"
)
AWKWARD = [
    "a b",
    'say "hi" & echo x> made',
    "%OS%",
    "50%",
    "a^b",
    "a|b",
    "[x](y)",
    "it's",
    "!OS!",
    "é测",
    "a\\",
    "",
]
# What npm writes for a package's program.
NPM_SHIM = '@ECHO off\r\nSETLOCAL\r\nCALL :find_dp0\r\n"%dp0%\\tool\\python.exe"   %*\r\n'


def answer(project, source, *arguments, **options):
    """What a script that may import SIA gave to `say`."""
    head = "import json, os, subprocess, sys, time\ndef say(*values): print(json.dumps(values))\n"
    done = project.python(head + textwrap.dedent(source), *arguments, **options)
    assert done.code == 0, done.out + done.err
    return json.loads(done.out)


def test_a_hollow_test_is_refused_and_one_that_bites_passes_the_gate(windows):
    """The project is installed in its own environment, so the copy is what runs only if SIA leads imports there."""
    project = windows.project("Zoë's shop & co")
    name = "tests/test_fee & 100%OS%.py"
    project.write("src/shop.py", OLD.encode())
    project.write(
        "tests/test_old.py", b"import shop\r\n\r\ndef test_small():\r\n    assert shop.fee(1) == 5\r\n"
    )
    project.write("pyproject.toml", '[project]\nname = "shop"\n[tool.pytest.ini_options]\n')
    windows.make_environment(rf"{project.path}\.venv")
    site = ".venv/Lib/site-packages"
    project.write(f"{site}/shop.pth", rf"{project.path.lower()}\src".encode("cp1252"))
    project.write(f"{site}/borrowed/__init__.py", "LIMIT = 50\n")
    project.sia("init", "--mode", "solo")
    (check,) = json.loads(project.read(".sia/config.json"))["checks"].values()
    assert check["command"] == ".venv/Scripts/python.exe -m pytest"
    project.to_execution(
        SPEC.replace("\n", "\r\n").encode("utf-16"), PLAN.replace("\n", "\r\n").encode("utf-8-sig")
    )
    project.write("src/shop.py", NEW.encode())
    test = (
        f"import borrowed, pytest, shop\n\n@pytest.mark.parametrize('note', {AWKWARD[1:3]!r})\n"
        "def test_free(note):  # FR-001\n    assert shop.fee(borrowed.LIMIT) {}\n"
    )
    project.write(name, test.format(">= 0"))
    assert "requirement-hollow" in codes(project.sia("advance", code=2))
    project.write(name, test.format("== 0"))
    (narrowed,) = project.sia("run", "--changed")["runs"]
    assert (narrowed["status"], narrowed["executed"]) == ("passed", 2)
    (row,) = project.sia("trace")["requirements"]
    assert row["status"] == "proven" and row["bite"]["test"].startswith(f"{name}::test_free")
    assert project.sia("advance")["current_stage"] == "feedback"
    assert (project / "src/shop.py").read_bytes() == NEW.encode() and not (project / "made").exists()
    assert (project / site / "borrowed/__init__.py").exists()


def test_arguments_arrive_whole_and_stay_text(windows):
    project = windows.project("words")
    project.write("show.py", "import json, sys\nprint(json.dumps(sys.argv[1:]))\n")
    project.write("bin/passes.cmd", b"@python show.py %*\r\n")
    project.write("bin/packaged.cmd", NPM_SHIM.encode())
    (project / "bin/tool").symlink_to(wine.TOOLS / "python")
    project.write("git.cmd", b"@echo x> made\r\n")
    source = """
        from sia.base import paths, process, system
        words = json.load(sys.stdin)
        os.environ["PATH"] += ";" + os.path.abspath("bin")
        def printed(command):
            code = process.run(command, os.getcwd(), timeout=60, output_path="out").exit_code
            return json.load(open("out")) if code == 0 else open("out").read()
        # Wine, unlike Windows, expands the variables in a batch file's arguments again.
        plain = [word for word in words if "%" not in word]
        say(
            printed("python show.py " + " ".join(map(system.quote, words))),
            printed("bin/passes " + " ".join(map(system.quote, plain))) == plain,
            printed(["passes", *plain]) == plain,
            printed(["packaged", "show.py", *words, "two\\nlines"]),
            printed(["passes", "two\\nlines"]),
            printed("echo one\\necho two"),
            system.find_program("git"),
            [paths.quoted(each) for each in ("a.py", "it's here", "D:\\\\a b", "@a", "$5")],
        )
    """
    direct, by_line, by_name, packaged, broken, lines, git, pasted = answer(
        project, source, stdin=json.dumps(AWKWARD)
    )
    assert direct == AWKWARD and by_line and by_name and packaged == [*AWKWARD, "two\nlines"]
    assert "has a line break" in broken and "only its first line" in lines
    assert git is None and not (project / "made").exists()
    assert pasted == ["a.py", '"it\'s here"', '"D:\\a b"', '"@a"', "'$5'"]


def test_steps_go_on_after_failed_tests_and_after_nothing_else(windows):
    project = windows.project("steps")
    case = "import os, unittest\nclass T(unittest.TestCase):\n    def test_{}(self): self.assertEqual({}, 'b c')\n"
    project.write("a/test_a.py", case.format("é测", "'café'"))
    project.write("b/test_b.py", case.format("b", "os.environ['A']"))
    source = """
        from functools import partial
        from sia.proof import check_process, check_steps
        def outcome(*steps):
            once = partial(check_process.execute, " && ".join(steps), os.getcwd(), timeout=60, output_path="out")
            done, past = check_steps.to_the_end(once)
            tests = {test["id"]: test["outcome"] for test in done.tests}
            return [done.exit_code, past, done.stop and done.stop.number, tests], open("out", encoding="utf-8").read()
        tests = "python -m unittest discover -s "
        say(
            outcome("set A=b c", tests + "a", "cd b", tests + "."),
            outcome("echo one", 'python -c "exit(3)"', "echo x> made", "echo three"),
            outcome(tests + "a", 'python -c "exit(4)"', "echo x> made"),
            outcome("echo one", "echo two"),
        )
    """
    (went_on, output), (stopped, said), (later, _), (passed, echoed) = answer(project, source)
    failed = {"a/test_a.py::T::test_é测": "failed"}
    assert went_on == [1, [1], None, {**failed, "b/test_b.py::T::test_b": "passed"}]
    assert "'café' != 'b c'" in output and "sia-step" not in output
    assert stopped == [3, [], 1, {}] and said == "one\n"
    assert later == [4, [0], 1, failed] and not (project / "made").exists()
    assert passed == [0, [], None, {}] and echoed == "one\ntwo\n"


def test_nothing_outlives_its_time_limit_or_sia(windows):
    project = windows.project("trees")
    orphan = """\
        import os, subprocess, sys, time
        if sys.argv[1:] == ["leaf"]:
            with open("pid", "w") as file:
                file.write(str(os.getpid()))
            time.sleep(100)
        bare = {"SYSTEMROOT": os.environ["SYSTEMROOT"]}
        subprocess.Popen([sys._base_executable, __file__, "leaf"], env=bare, creationflags=subprocess.DETACHED_PROCESS)
        while not os.path.exists("pid") or not os.path.getsize("pid"):
            time.sleep(0.05)
    """
    project.write("orphan.py", orphan)
    source = """
        import psutil
        from sia.base import process, system
        def leaf():
            while not os.path.exists("pid") or not os.path.getsize("pid"):
                time.sleep(0.05)
            return int(open("pid").read())
        def is_alive():
            pid = leaf()
            os.remove("pid")
            return pid in psutil.pids()
        waiting = 'python orphan.py & python -c "import time; time.sleep(100)"'
        ended = process.run("python orphan.py", ".", timeout=60, output_path="out").exit_code, is_alive()
        # On a busy machine the limit can fall before there is an orphan to end.
        for limit in (4, 12, 36):
            timed_out = process.run(waiting, ".", timeout=limit, output_path="out").timed_out
            if os.path.exists("pid") and os.path.getsize("pid"):
                break
        limited = timed_out, is_alive()
        run = f"from sia.base import process; process.run({waiting!r}, '.', timeout=100, output_path='out')"
        sia = subprocess.Popen([sys.executable, "-c", run])
        left = psutil.Process(leaf())
        sia.kill()
        left.wait(20)
        try:
            with system.Alarm(1, TimeoutError), system.Alarm(60, KeyError):
                while True:
                    time.sleep(0.01)
        except TimeoutError:
            say(ended, limited)
    """
    assert answer(project, source) == [[0, False], [True, False]]


def test_files_that_are_open_or_read_only_are_replaced_and_removed(windows):
    source = """
        import threading, types
        from sia.base import files, system
        def strict(call):
            "Wine lets these pass on a read-only file."
            def refusing(*names):
                if os.path.exists(names[-1]) and not os.access(names[-1], os.W_OK):
                    raise PermissionError(13, "Access is denied")
                call(*names)
            return refusing
        os.replace, os.remove = strict(os.replace), strict(os.remove)
        for name in ("a", "b", "objects/c"):
            files.write(os.path.abspath(name), "old")
        for name in ("a", "b"):
            threading.Timer(0.3, open(name).close).start()
            files.write(os.path.abspath(name), "new\\n") if name == "a" else files.remove(name)
        for name in ("a", "objects/c"):
            os.chmod(name, 0o444)
        files.rewrite(os.path.abspath("a"), b"newer\\n")
        files.remove_tree("objects")
        with system.appending("lines", 0o600) as first, system.appending("lines", 0o600) as second:
            first.write(b"1\\n"), second.write(b"2\\n"), first.write(b"3\\n")
        say(os.access("a", os.W_OK), system.changed_at(types.SimpleNamespace(st_ctime_ns=1, st_mtime_ns=2)))
    """
    project = windows.project("files")
    assert answer(project, source) == [False, 2]
    assert sorted(path.name for path in project.root.iterdir()) == ["a", "lines"]
    assert (project / "a").read_bytes() == b"newer\n"
    assert (project / "lines").read_bytes() == b"1\n2\n3\n"


@pytest.fixture(scope="module")
def shop(windows):
    project = windows.project("My Shop")
    project.write("src/fees.py", OLD.encode())
    project.write("vendor/lib.py", "x = 1\n")
    project.sia("init", "--mode", "solo", "--check", "python -m unittest")
    project.learn("Leave vendored code alone", "--scope", "vendor\\", "--never-touch")
    return project


def hook(project, event, **fields):
    payload = {"session_id": "one", "cwd": project.path.lower(), "hook_event_name": event, **fields}
    done = project.call("hook", "claude", stdin=json.dumps(payload, ensure_ascii=False) + "\r\n")
    assert (done.code, done.err) == (0, "")
    return Heard("claude", json.loads(done.out or "{}"))


def test_a_rule_holds_however_windows_spells_the_path(shop):
    spellings = [
        r"d:\my shop\VENDOR\lib.py",
        r"D:/My Shop/vendor./new.py",
        "/d/My Shop/vendor/lib.py",
        r"\\?\D:\My Shop\vendor\lib.py::$DATA",
    ]
    for path in spellings:
        heard = hook(shop, "PreToolUse", tool_name="Write", tool_input={"file_path": path, "content": "é"})
        assert "vendor/" in (heard.refusal or heard.question), path
    for path in (r"C:\My Shop\vendor\lib.py", r"D:\My Shop\src\fees.py", "NUL"):
        heard = hook(shop, "PreToolUse", tool_name="Write", tool_input={"file_path": path, "content": ""})
        assert not heard.refusal and not heard.question, path
    assert not shop.is_clear("--scope", r"..\Vendor\lib.py", cwd="src")
    assert not shop.is_clear("--shell", "posix", "--command", "echo 1 > '/d/My Shop/vendor/lib.py'")
    assert shop.is_clear("--shell", "posix", "--command", "echo 1 > /dev/null")
    assert "is a device" in shop.refused("task", "claim", r"src\nul")
    assert "outside the project" in shop.refused("task", "claim", r"C:\My Shop\src")


def test_pipes_and_nul_are_no_terminal_and_hold_nothing_up(shop):
    source = """
        from sia.base import system
        waiting = "from sia.base import system; print(system.has_input(0.1))"
        silent = subprocess.Popen([sys.executable, "-c", waiting], stdin=-1, stdout=-1)
        unread = subprocess.Popen(["sia", "status"], stdout=-1, stderr=-1)
        unread.stdout.close()
        printed = system.decode_output("é\\n".encode() + "café\\n".encode("cp1252") + "für".encode("cp437"))
        say(system.is_terminal(open("NUL")), silent.stdout.read().decode(), unread.wait(), printed)
    """
    assert answer(shop, source) == [False, "False\r\n", 141, "é\ncafé\nfür"]


def test_a_worker_runs_in_a_copy_and_its_work_is_merged(windows):
    project = windows.project("team")
    project.sia("init", "--mode", "orchestrator", "--check", "type a.txt")
    project.to_execution(SPEC, PLAN)
    brief = project.write("brief.md", BRIEF.format("a"))
    project.sia("task", "prepare", "--task", "a", "--brief", brief, "--files", "a.txt")
    outside = windows.project("team-outside")
    outside.write("worker.py", WORKER)
    outside.write("script.py", "")
    outside.write("worker.cmd", b'@python "%~dp0worker.py" %*\r\n')
    argv = [rf"{outside.path}\worker", "{task_id}", "{role}", "{model_id}", "{prompt_path}"]
    outside.write(
        "settings.json",
        json.dumps({"models": MODELS, "worktrees": True, "workers": {"default": {"argv": argv}}}),
    )
    project.sia("orchestrate", "configure", "--file", rf"{outside.path}\settings.json")
    project.sia(*planning("standalone"))
    assert [each["status"] for each in project.sia(*RUN)["results"]] == ["complete", "complete"]
    assert (project / "a.txt").read_bytes() == b"done\r\n"


def test_many_writers_take_turns(shop):
    source = """
        adding = ["sia", "task", "claim", "--agent-id"]
        rivals = [subprocess.Popen([*adding, f"a{n}", "same.py"], stdout=-3, stderr=-3) for n in range(3)]
        learning = ["sia", "rule", "learn", "--user-quote", "No", "--text"]
        writers = [subprocess.Popen([*learning, f"Avoid name{n}", "--forbid", f"name{n}"], stdout=-3) for n in range(5)]
        say(sorted(each.wait() for each in rivals), [each.wait() for each in writers])
    """
    assert answer(shop, source) == [[0, 2, 2], [0] * 5]
    assert len(shop.sia("rule", "list")) == 6
    assert all(b"\r" not in path.read_bytes() for path in shop.log_files())
    assert shop.sia("doctor")["ok"]


def test_search_notes_scripts_and_the_view(shop):
    title = "Fees are in € for 東京"
    shop.sia("note", "add", "--kind", "decision", "--title", title, "--about", r"SRC\fees.py")
    found = json.dumps(shop.sia("search", "fee amount"), ensure_ascii=False)
    assert '"src/fees.py"' in found and title in found
    ran = shop.call("exec", "--runtime", "python", 'print("✓ 100%OS%")\nprint(2)')
    assert ran.code == 0 and "✓ 100%OS%\\n2" in ran.out
    shop.sia("view", "--output", r"out\page.html")
    assert json.dumps(title) in shop.read("out/page.html")


def test_undo_restores_the_exact_bytes(shop):
    edit = {"tool_name": "Write", "tool_input": {"file_path": rf"{shop.path}\src\fees.py", "content": NEW}}
    hook(shop, "PreToolUse", **edit)
    shop.write("src/fees.py", NEW.encode())
    hook(shop, "PostToolUse", **edit)
    shop.sia("undo", "--file", r"src\fees.py", "--apply")
    assert (shop / "src/fees.py").read_bytes() == OLD.encode()


def test_the_mcp_server_answers_and_leaves_with_its_host(shop):
    source = """
        server = subprocess.Popen(["sia", "mcp"], stdin=-1, stdout=-1)
        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\\r\\n")
            server.stdin.flush()
            reply = json.loads(server.stdout.readline())
            assert "result" in reply, reply
            return reply["result"]
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"})
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\\n')
        found = ask("tools/call", name="sia_search", arguments={"query": "fee é", "project_root": os.getcwd().lower()})
        server.stdin.close()
        say(found, server.wait(20))
    """
    found, code = answer(shop, source)
    assert code == 0 and not found["isError"] and '"src/fees.py"' in found["content"][0]["text"]
