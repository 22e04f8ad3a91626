import contextlib
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from unittest import mock

import psutil
import pytest
from support import SIA, Scratch

from sia.search import index, search
from sia.search.index import Index
from sia.store import layout

INDEX = f".sia/cache/{layout.CODE_INDEX}"
TOKEN = "ghp_" + "aB3dE5fG7h" * 4


def stock(project):
    project.sia("init", "--mode", "advisory")
    project.write("cart.py", "import tax\n\n\ndef walrus():\n    return tax.rate()\n")
    project.write("tax.py", "def rate():\n    return 2\n")
    return project


@pytest.fixture
def shop(folder):
    stock(folder).sia("index")
    return folder


def found(project, query):
    return [each["path"] for each in project.sia("search", query, "--files")["results"]]


def work(project):
    held = project.sia("index")
    return held["read"], held["removed"]


def test_only_changed_content_is_read_again(shop):
    assert work(shop) == (0, 0)
    os.utime(shop / "cart.py", (1, 1))
    assert work(shop) == (0, 0)
    shop.replace("cart.py", "walrus", "narwhal")
    assert work(shop) == (1, 0)
    (shop / "cart.py").rename(shop / "basket.py")
    assert work(shop) == (1, 1)
    assert (found(shop, "walrus"), found(shop, "narwhal")[0]) == ([], "basket.py")
    (shop / "basket.py").unlink()
    assert work(shop) == (0, 1) and found(shop, "narwhal") == []


def test_an_edit_that_keeps_size_and_time_is_seen(shop):
    for word in ("badger", "donkey", "ferret", "gibbon"):
        shop.write("note.txt", word)
        os.utime(shop / "note.txt", (1, 1))
        assert found(shop, word) == ["note.txt"]


def test_a_file_is_seen_in_a_folder_that_was_once_emptied(shop):
    shop.write("zoo/old.py", "")
    for step in (lambda: None, (shop / "zoo/old.py").unlink):
        step()
        time.sleep(0.05)
        shop.sia("index")
    shop.write("zoo/new.py", "def okapi(): pass\n")
    assert found(shop, "okapi") == ["zoo/new.py"]


def test_a_query_follows_the_branch_and_its_commits(shop):
    shop.commit()
    shop.git("switch", "-c", "side")
    shop.write("zoo.py", "def okapi(): pass\n")
    shop.commit("Add the okapi")
    assert {each["kind"] for each in shop.sia("search", "okapi")["results"]} == {"code", "commit"}
    shop.git("switch", "main")
    assert shop.sia("search", "okapi") == {"results": []}


@pytest.mark.parametrize("git", [True, False])
def test_a_new_gitignore_is_followed_with_or_without_git(tmp_path, git):
    project = stock(Scratch(tmp_path, git=git))
    assert found(project, "walrus")[0] == "cart.py"
    project.write(".gitignore", "cart.py\n")
    assert found(project, "walrus") == []


def test_a_project_in_a_subfolder_sees_only_itself(folder):
    folder.write("other.py", "def walrus(): pass\n")
    project = stock(Scratch(folder / "shop", git=False))
    folder.commit()
    assert found(project, "walrus") == ["cart.py"]


def test_indexing_dirties_nothing(folder):
    stock(folder).commit()
    folder.sia("index"), folder.sia("brief", "Fix the walrus")
    assert folder.git("status", "--porcelain") == ""


PYTHON = ["import a", "import pkg.b", "from pkg import b", "from . import b", "from .b import *", "import b"]
SCRIPT = [
    "import x from './b'",
    "import './lib'",
    "require('@/b')",
    "import 'kit'",
    "import '../b.js'",
    "import '.'",
]
CHOICES = {
    **dict.fromkeys(
        ["a.py", "b.py", "pkg/__init__.py", "pkg/a.py", "pkg/b.py", "pkg/b/__init__.py", "src/pkg/b.py"],
        (*PYTHON, "def walrus(): pass", "class Cart(Base): pass", "class Base: pass", "\0"),
    ),
    **dict.fromkeys(["conftest.py", "tests/test_a.py"], (*PYTHON, "def test_walrus(): walrus()")),
    **dict.fromkeys(
        ["web/a.ts", "web/b.ts", "web/b.js", "web/lib/index.ts", "web/lib/entry.ts"],
        (*SCRIPT, "export function walrus() {}"),
    ),
    "web/lib/package.json": ('{"name": "kit", "main": "entry.ts"}', '{"name": "other"}'),
    "tsconfig.json": ('{"compilerOptions": {"paths": {"@/*": ["./web/*"]}}}', "{}"),
    "go.mod": ("module shop", "module other"),
    **dict.fromkeys(
        ["go/a.go", "go/b.go", "go/a_test.go", "cmd/run.go"],
        ('package a\nimport "shop/go"', "package a\nfunc Walrus() {}", "package b"),
    ),
    **dict.fromkeys(
        ["j/A.java", "j/B.java", "k/C.java"],
        ("package j; class A {}", "package k; import j.*; class C extends A {}", "import j.A; class B {}"),
    ),
    "Cargo.toml": ('[package]\nname = "shop"',),
    **dict.fromkeys(
        ["src/lib.rs", "src/b.rs", "src/c.rs"], ("mod b;", "use crate::c::X;", "mod c; use b::Y;")
    ),
    "README.md": ("# Walrus", "A cart."),
}


def everything(index):
    request = search.Request("walrus Cart import b", explain=True)
    symbols = "SELECT path, line, qualified FROM symbol JOIN file ON id = file ORDER BY 1, 2, 3"
    graph = index.graph
    return graph.edges(), graph.unclear(), index.db.execute(symbols).fetchall(), search.find(index, request)


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 16))]
)
def test_any_edits_leave_what_a_fresh_index_holds(folder, tmp_path, seed):
    chance = random.Random(seed)
    for step in range(16):
        for path in chance.sample(sorted(CHOICES), chance.choice([1, 1, 2]) if step else 16):
            if (folder / path).exists() and chance.random() < 0.4:
                (folder / path).unlink()
            else:
                lines = 2 if path.endswith((".py", ".ts", ".js")) else 1
                folder.write(path, "\n".join(chance.sample(CHOICES[path], lines)))
        kept, fresh = (Index(str(folder.root), cache) for cache in (str(tmp_path / "cache"), None))
        assert kept.use(everything) == fresh.use(everything), (step, path)


def foreign(path):
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE meta (other); CREATE TABLE file (x)")


def altered(statement):
    def alter(path):
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript(statement)

    return alter


DAMAGE = {
    "junk": lambda path: path.write_bytes(b"junk" * 5_000),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(
        path.read_bytes()[:8192].ljust(path.stat().st_size, b"\x07")
    ),
    "foreign": foreign,
    "another build": altered("UPDATE meta SET value = 'old' WHERE key = 'stamp'"),
    "lost table": altered("DROP TABLE symbol"),
    "bad row": altered("UPDATE passages SET body = '[['"),
    "folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_built_again(shop, damage):
    before = shop.sia("search", "walrus")
    DAMAGE[damage](shop / INDEX)
    assert shop.sia("search", "walrus") == before
    assert damage == "folder" or work(shop) == (0, 0)


def bound_by_permissions(project, *arguments):
    """Root may read and write anything, until it gives that up."""
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("permissions do not bind root")
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = subprocess.run([*prefix, *SIA, *arguments], cwd=project.root, capture_output=True, text=True)
    if done.stderr.startswith("setpriv"):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_read_only_index_and_an_unreadable_file_stop_nothing(shop):
    shop.write("zoo.py", "def okapi(): pass\n")
    (shop / "tax.py").chmod(0)
    (shop / INDEX).chmod(0o444)
    (shop / ".sia/cache").chmod(0o555)
    assert bound_by_permissions(shop, "search", "okapi")["results"][0]["path"] == "zoo.py"
    assert bound_by_permissions(shop, "index")["skipped"] == {"unreadable": 1}
    (shop / ".sia/cache").chmod(0o755)


def test_bad_files_are_counted_and_never_fatal(shop, tmp_path):
    (tmp_path / "outside.py").write_text("def okapi(): pass\n")
    shop.write("pipe.py", "")
    shop.git("add", "pipe.py")
    (shop / "pipe.py").unlink()
    os.mkfifo(shop / "pipe.py")
    for name, target in {"loop": "loop", "self": ".", "out.py": tmp_path / "outside.py"}.items():
        (shop / name).symlink_to(target)
    shop.write("broken.py", "def lemur(): pass\ndef (:\n")
    shop.write("empty.py", "")
    shop.write("image.py", b"\x89PNG\0\0\x01okapi")
    shop.write("packed.js", "okapi=b(c);" * 1_000)
    shop.write("huge.py", b"okapi = 1\n" * 250_000)
    held = shop.sia("index")
    assert held["skipped"] == {"binary": 1, "link": 3, "minified": 1, "too-large": 1, "unreadable": 1}
    assert held["degraded"] == {"syntax-errors": 1}
    assert (found(shop, "okapi"), found(shop, "lemur")) == ([], ["broken.py"])


def test_a_name_that_is_not_utf8_is_counted(shop):
    shop.write(os.fsdecode(b"caf\xe9.py"), "def okapi(): pass\n")
    shop.commit("Add the okapi")
    assert shop.sia("index")["skipped"] == {"unreadable": 1}
    assert work(shop) == (0, 0) and shop.sia("search", "okapi")["results"]


def test_a_tracked_folder_that_became_a_link_is_not_followed(shop, tmp_path):
    shop.write("lib/zoo.py", "")
    shop.commit()
    (shop / "lib").rename(tmp_path / "outside")
    (tmp_path / "outside/zoo.py").write_text("def okapi(): pass\n")
    (shop / "lib").symlink_to(tmp_path / "outside")
    assert found(shop, "okapi") == []


def test_every_encoding_gives_the_same_passage(shop):
    encodings = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1")
    for encoding in encodings:
        shop.write(f"{encoding}.py", "x = 1\r\ndef okapi(café):\r\n    pass\r\n".encode(encoding))
    results = shop.sia("search", "okapi")["results"]
    assert [(each["line"], each["snippet"]) for each in results] == [(2, "def okapi(café):")] * len(encodings)


def test_secrets_files_are_not_indexed(shop):
    for name in (".env", "deploy/id_rsa", "secrets.yaml"):
        shop.write(name, "okapi=quagga\n")
    shop.write("backup.txt", "-----BEGIN RSA PRIVATE KEY-----\nquagga\n")
    assert shop.sia("index")["skipped"] == {"secret": 4}
    assert found(shop, "quagga") == [] and b"quagga" not in (shop / INDEX).read_bytes()


def test_a_secret_in_code_a_heading_or_a_commit_is_never_printed(shop):
    shop.write("zoo.py", f"okapi = '{TOKEN}'\n")
    shop.write("zoo.md", f"# okapi {TOKEN}\n")
    shop.write("zoo.test.js", f"it('okapi {TOKEN}', () => {{}})\n")
    shop.commit(f"Give the okapi {TOKEN}")
    for command in ("search", "brief"):
        printed = shop.call(command, "okapi", "--explain").out
        assert "zoo.py" in printed and TOKEN[4:].lower() not in printed.lower()


def test_a_private_key_that_spans_two_passages_is_never_printed(shop):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 26
    key = f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n"
    shop.write("okapi.yml", "setting: 1\n" * 30 + key + "setting: 1\n" * 30)
    assert "MIIE" not in shop.call("search", "okapi").out


def crowd(project, files):
    body = "".join(f"def step_{n}(cart):\n    return total(cart) + {n}\n" for n in range(300))
    for number in range(files):
        project.write(f"many/m{number}.py", f"import tax\n{body}".encode())


def start(project, *arguments, **streams):
    return subprocess.Popen([*SIA, *arguments], cwd=project.root, **{"stdout": subprocess.PIPE, **streams})


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(project):
    with contextlib.closing(sqlite3.connect(project / INDEX)) as db:
        return db.execute("SELECT count(*) FROM file WHERE path LIKE 'many/%'").fetchone()[0]


def test_processes_that_index_at_once_agree(folder):
    crowd(stock(folder), 4)
    processes = [start(folder, "search", "total step") for _ in range(3)]
    printed = {process.communicate()[0].decode() for process in processes}
    assert printed == {folder.call("search", "total step").out}


@pytest.mark.slow
def test_a_killed_index_goes_on_where_it_stopped_and_leaves_no_worker(shop):
    crowd(shop, 700)
    with start(shop, "index") as process:
        wait_until(lambda: stored(shop))
        workers = psutil.Process(process.pid).children()
        process.kill()

    def is_running(worker):
        with contextlib.suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(is_running, workers)))
    done = stored(shop)
    assert workers and done < 700
    held = shop.sia("index")
    assert (held["read"], held["imports"]) == (700 - done, 701)


@pytest.mark.slow
def test_watch_reads_an_edit_and_stops_at_ctrl_c(shop):
    process = start(shop, "index", "--watch", stderr=subprocess.PIPE, text=True)
    try:
        assert process.stderr.readline().startswith("Watching")
        shop.write("many/a.py", "def okapi(): pass\n")
        wait_until(lambda: stored(shop))
        assert process.stderr.readline() == "Read 1 file, removed 0.\n"
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=20)[0])["languages"]["python"] == 3
        assert process.returncode == 0
    finally:
        process.kill()


@pytest.mark.slow
def test_a_long_index_shows_a_bar_on_a_terminal(shop):
    crowd(shop, 400)
    ours, theirs = os.openpty()
    shown = b""
    with start(shop, "index", stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert b"Reading files" in shown and b"400 read now" in shown


def test_ctrl_c_in_the_middle_of_a_round_ends_the_watch_as_well(shop, monkeypatch):
    held = shop.sia("index")
    monkeypatch.setattr("sia.context.indexing.index", mock.Mock(side_effect=[held, KeyboardInterrupt]))
    assert shop.sia("index", "--watch") == held


def test_a_file_that_another_process_stores_meanwhile_is_linked_before_it_is_read(shop):
    def another_process_stores(_):
        shop.write("cart.py", "import tax\n\n\ndef otter():\n    return tax.rate()\n")
        with mock.patch.object(index, "_update_commits"), mock.patch.object(index, "_begin_reading"):
            Index(str(shop.root), str(shop / ".sia/cache")).use(lambda _: None)

    with mock.patch.object(index, "_update_commits", another_process_stores):
        edges = Index(str(shop.root), str(shop / ".sia/cache")).use(lambda held: held.graph.edges())
    assert [(each.source, each.target) for each in edges] == [("cart.py", "tax.py")]
