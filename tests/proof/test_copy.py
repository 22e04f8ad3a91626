"""The copy in which trials run: it is the working tree with an overlay, it is what runs, and the project is left alone."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PYTHON, Scratch

from sia.base import tree
from sia.proof import worktrees
from sia.proof.copying.copy import CannotCopy, laid_out
from sia.proof.copying.mirror import Route

slow = pytest.mark.slow


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def copy_of(project):
    return laid_out(str(project.root), tree.listing(str(project.root)))


def run(copy, command):
    env = {**os.environ, **copy.env, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(copy.command(command), shell=True, cwd=copy.root, env=env, capture_output=True)
    return (done.stdout + done.stderr).decode().strip()


def everything(root):
    """Each file's bytes and each link's target, and None for a folder."""
    return {
        str(path.relative_to(root)): (
            os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        )
        for path in Path(root).rglob("*")
    }


def shell(project, command):
    subprocess.run(command, shell=True, cwd=project.root, check=True, capture_output=True)


def test_each_overlay_undoes_the_last_and_what_a_run_did(folder):
    for name in ("a.txt", "lib/b.txt", "lib/only/c.txt", "run.sh"):
        folder.write(name, name)
    (folder / "run.sh").chmod(0o755)
    folder.commit()
    before = everything(folder.root)
    with copy_of(folder) as copy:
        whole = everything(copy.root)
        copy.show({"run.sh": b"echo old", "lib/only/c.txt": None, "gone/d.txt": b"d"})
        assert run(copy, "./run.sh; ls lib; cat gone/d.txt") == "old\nb.txt\nd"
        run(copy, "printf A.txt > a.txt; rm lib/b.txt; mkdir -p x/y; chmod 0 x lib; git commit -qam Mine")
        copy.show({})
        assert everything(copy.root) == whole
    assert everything(folder.root) == before


def test_a_kept_copy_follows_the_project(folder):
    folder.write("a", "one")
    folder.write("b/c", "two")
    with copy_of(folder) as first:
        first.show({"a": b"mut"})
    shutil.rmtree(folder / "b")
    folder.write("b", "now a file")
    with copy_of(folder) as second:
        assert (second.root, run(second, "cat a b")) == (first.root, "onenow a file")


def test_links_stay_links_and_no_overlay_is_written_through_one(folder, tmp_path):
    outside = Scratch(tmp_path / "outside", git=False)
    outside.write("x", "outside")
    folder.write("src/a", "new")
    for name, target in {"near": "src/a", "full": folder / "src/a", "out": "../outside"}.items():
        (folder / name).symlink_to(target)
    with copy_of(folder) as copy:
        copy.show({"src/a": b"old"})
        assert run(copy, "cat near full out/x") == "oldoldoutside"
        copy.show({"out/x": b"1", "full": b"2", "src": b"3"})
        assert run(copy, "cat out/x full src") == "123"
        for name in ("../x", "/x", "a//b", ""):
            with pytest.raises(CannotCopy, match="not a path in the project"):
                copy.show({name: b""})
    assert (outside.read("x"), folder.read("src/a")) == ("outside", "new")


def test_ignored_files_are_there_and_a_build_writes_only_in_the_copy(folder):
    folder.write(".gitignore", ".env\ndist\ndata\nbuild\nnode_modules\n__pycache__\n*.tsbuildinfo\n")
    ignored = (
        ".env",
        "dist/a.js",
        "dist/new.js",
        "build/CMakeCache.txt",
        "__pycache__/a.pyc",
        "a.tsbuildinfo",
    )
    for name in ("src/new.ts", *ignored, "web/a.js", "web/node_modules/.cache/x", "web/node_modules/p/i.js"):
        folder.write(name, "real ")
    for number in range(400):
        folder.write(f"data/rows/{number}.csv", "row")
    before = everything(folder.root)
    with copy_of(folder) as copy:
        assert (
            run(copy, "cat .env dist/new.js web/node_modules/p/i.js data/rows/7.csv") == "real " * 3 + "row"
        )
        assert run(copy, "ls") == "data\ndist\nsrc\nweb"
        assert all(Path(copy.root, name).is_symlink() for name in ("data/rows", "web/node_modules/p"))
        run(
            copy,
            "mkdir web/node_modules/.cache; echo x | tee .env dist/a.js data/n web/node_modules/.cache/x",
        )
        copy.show({"src/new.ts": None})
        assert run(copy, "ls dist; cat dist/a.js") == "a.js\nreal"
    assert everything(folder.root) == before


@needs("make")
def test_make_rebuilds_after_every_overlay(folder):
    folder.write(".gitignore", "out\n")
    folder.write("Makefile", b"out: $(wildcard *.in)\n\t@cat $(sort $^) > out\n")
    folder.write("a.in", "a")
    folder.write("b.in", "b")
    shell(folder, "make")
    with copy_of(folder) as copy:
        for overlay, built in [
            ({"a.in": b"1"}, "1b"),
            ({"a.in": b"2"}, "2b"),
            ({}, "ab"),
            ({"b.in": None}, "a"),
        ]:
            copy.show(overlay)
            assert run(copy, "make -s && cat out") == built


def test_git_answers_in_the_copy_and_cannot_reach_the_project_from_a_hook(folder, monkeypatch):
    folder.write("shared/x", "sibling")
    inner = Scratch(folder / "apps/shop", git=False)
    inner.write("a", "a")
    folder.commit()
    folder.git("tag", "v1.2")
    before = everything(folder.root)
    monkeypatch.setenv("GIT_DIR", str(folder / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(folder / ".git/index"))
    with copy_of(inner) as copy:
        asked = "git describe --tags --dirty; git rev-parse --show-prefix; cat ../../shared/x"
        assert run(copy, asked) == "v1.2\napps/shop/\nsibling"
        assert (
            run(copy, "echo b | tee a > ../../shared/x; git commit -qam B; git rev-list --count HEAD") == "2"
        )
    assert everything(folder.root) == before


def test_two_at_once_are_apart_and_private(folder, temporary):
    folder.write("a", "a")
    with copy_of(folder) as first, copy_of(folder) as second:
        first.show({"a": b"1"})
        assert (run(first, "cat a"), run(second, "cat a")) == ("1", "a")
    assert [path.stat().st_mode & 0o777 for path in temporary.iterdir()] == [0o700]


def test_a_killed_run_harms_nothing_and_old_copies_are_swept(folder, tmp_path, temporary):
    folder.write("a", "a")
    script = (
        "import os, sys; from sia.proof.copying.copy import laid_out\n"
        "with laid_out(sys.argv[1], ['a']) as copy: copy.show({'a': b'1'}); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, folder.root]).returncode == -signal.SIGKILL
    with copy_of(folder) as copy:
        assert run(copy, "cat a") == folder.read("a") == "a"
    for number in range(8):
        with laid_out(str(Scratch(tmp_path / f"p{number}", git=False).root), []):
            assert len(list(temporary.glob("*/*/project"))) == min(number + 2, 6)
    assert not list(temporary.rglob("my project"))


@pytest.mark.parametrize(
    ("text", "led"),
    [
        (
            "cd /app && /app/run -I/app/inc X=/app:'/app'",
            "cd /t/app && /t/app/run -I/t/app/inc X=/t/app:'/t/app'",
        ),
        ("/apple /app-2 /srv/app ./app $HOME/app ${X}/app /t/app /app/.tox/bin/python", None),
    ],
)
def test_only_the_projects_own_path_is_led(text, led):
    assert Route("/app", "/t/app").text(text) == (led or text)


@given(st.lists(st.sampled_from(["/my app", "/my\\ app", "/t", "/", " ", "x", ":", "'"])).map("".join))
def test_leading_twice_changes_nothing(text):
    route = Route("/my app", "/t/my app")
    assert route.text(route.text(text)) == route.text(text)


HOOK = """\
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in ("shop", "added"):
            return importlib.util.spec_from_file_location(name, {source!r} + f"/{{name}}.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("place", ["my project/.venv", "elsewhere"])
@pytest.mark.parametrize("kind", ["path", "hook", "variable"])
def test_python_imports_the_copy_and_never_falls_back(folder, tmp_path, monkeypatch, place, kind):
    folder.write(".gitignore", ".venv\n")
    folder.write("src/shop.py", "print('new')")
    folder.write("src/added.py", "")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / place], check=True)
    site = next((tmp_path / place).glob("lib/*/site-packages"))
    (site / "_hook.py").write_text(HOOK.format(source=str(folder / "src")))
    (site / "shop.pth").write_text({"path": f"{folder / 'src'}\n", "hook": "import _hook\n"}.get(kind, ""))
    if kind == "variable":
        monkeypatch.setenv("PYTHONPATH", str(folder / "src"))
    python = f"'{tmp_path / place}/bin/python'"
    with copy_of(folder) as copy:
        copy.show({"src/shop.py": b"print('old')", "src/added.py": None})
        assert run(copy, f"cd / && {python} -m shop") == "old"
        assert "No module named 'added'" in run(copy, f"{python} -c 'import added'")
        if kind != "variable":
            assert "No module named 'added'" in run(copy, f"PYTHONPATH=src {python} -c 'import added'")
        if kind != "variable" and place != "elsewhere":
            assert run(copy, f"env -i {python} -I -m shop") == "old"


def test_the_projects_own_sitecustomize_runs_and_a_full_path_in_a_test_is_led(folder):
    folder.write("custom/sitecustomize.py", "print('custom')")
    folder.write("src/shop.py", "print('new')")
    folder.write("go.py", f"import sys; sys.path.insert(0, {str(folder / 'src')!r}); import shop")
    with copy_of(folder) as copy:
        copy.show({"src/shop.py": b"print('old')"})
        assert run(copy, f"PYTHONPATH=custom {PYTHON} go.py") == "custom\nold"
        assert run(copy, f"{PYTHON} go.py") == run(copy, f'{PYTHON} "$SIA_REAL_TREE/go.py"') == "old"


def test_a_check_that_installs_cannot_alter_an_active_environment(folder, tmp_path, monkeypatch):
    home, tools = Scratch(tmp_path / "env", git=False), Scratch(tmp_path / "tools", git=False)
    site = "lib/python3/site-packages"
    home.write("pyvenv.cfg", "")
    home.write(f"{site}/shop/__init__.py", "")
    home.write(f"{site}/shop.pth", f"{folder.root}\n")
    home.write(f"{site}/shop-1.dist-info/direct_url.json", f'{{"url": "{folder.root.as_uri()}"}}')
    home.write(f"{site}/shop-1.dist-info/RECORD", f"shop/__init__.py,,\n{home / site}/shop.pth,,\n")
    (tools / tools.write("uv", '#!/bin/sh\necho "ran $1"\n')).chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(home.root))
    monkeypatch.setenv("PATH", str(tools.root), prepend=os.pathsep)
    before = everything(home.root)
    with copy_of(folder) as copy:
        assert run(copy, "uv sync; uv run; echo $UV_NO_SYNC; cd /; uv sync") == "ran run\n1\nran sync"
        assert run(copy, f"cd $VIRTUAL_ENV/{site}; cat shop.pth; rm $(cut -d, -f1 */RECORD)") == copy.root
    assert everything(home.root) == before


def workspace(project):
    project.write(".gitignore", "node_modules\n")
    project.write("packages/core/index.js", "#!/usr/bin/env node\nconsole.log('new')")
    (project / "packages/core/index.js").chmod(0o755)
    project.write("node_modules/.pnpm/dep/node_modules/dep/index.js", "console.log('dep')")
    links = {
        "node_modules/@shop/core": "../../packages/core",
        "node_modules/.bin/core": "../@shop/core/index.js",
        "packages/core/node_modules/dep": "../../../node_modules/.pnpm/dep/node_modules/dep",
        "packages/core/node_modules/self": project / "packages/core",
    }
    for name, target in links.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).symlink_to(target)


def test_workspace_links_lead_to_the_copy(folder):
    workspace(folder)
    with copy_of(folder) as copy:
        copy.show({"packages/core/index.js": b"old "})
        inner = "packages/core/node_modules/self/index.js packages/core/node_modules/dep/index.js"
        said = run(copy, f"cat node_modules/@shop/core/index.js node_modules/.bin/core {inner}")
        assert said == "old old old console.log('dep')"


def test_a_worktree_borrows_packages_in_the_same_way(folder):
    workspace(folder)
    folder.commit()
    with worktrees.scratch(str(folder.root)) as scratch:
        assert Path(scratch, "node_modules/@shop/core").resolve() == Path(scratch, "packages/core")
        assert Path(scratch, "packages/core/node_modules/dep/index.js").read_text() == "console.log('dep')"


@slow
@needs("go")
def test_go_follows_a_full_path_and_finds_a_module_beside_the_project(tmp_path):
    project, beside = Scratch(tmp_path / "shop"), Scratch(tmp_path / "beside", git=False)
    beside.write("go.mod", "module beside\ngo 1.20\n")
    beside.write("b.go", 'package beside\nconst B = "beside"\n')
    project.write("go.work", f"go 1.20\nuse ./app\nuse {project / 'lib'}\n")
    project.write("lib/go.mod", "module lib\ngo 1.20\n")
    project.write("lib/a.go", 'package lib\nconst A = "new"\n')
    project.write(
        "app/go.mod", "module app\ngo 1.20\nrequire beside v0.0.0\nreplace beside => ../../beside\n"
    )
    project.write(
        "app/m.go", 'package main\nimport ("lib"; "beside")\nfunc main() { println(lib.A, beside.B) }'
    )
    with copy_of(project) as copy:
        copy.show({"lib/a.go": b'package lib\nconst A = "old"\n'})
        assert run(copy, "go run ./app") == "old beside"


@slow
@needs("cargo")
@pytest.mark.parametrize("is_shared", [False, True])
def test_cargo_rebuilds_the_project_and_not_its_dependencies(folder, tmp_path, monkeypatch, is_shared):
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    built = tmp_path / "shared" if is_shared else folder / "target"
    if is_shared:
        monkeypatch.setenv("CARGO_TARGET_DIR", str(built))
    library = Scratch(tmp_path / "dep")
    library.write("Cargo.toml", '[package]\nname = "dep"\nversion = "1.0.0"\nedition = "2021"\n')
    library.write("build.rs", "fn main() {}")
    library.write("src/lib.rs", "pub const N: u8 = 1;")
    library.commit()
    manifest = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n'
    folder.write("Cargo.toml", f'{manifest}dep = {{ git = "{library.root.as_uri()}" }}\n')
    folder.write(".gitignore", "target\n")
    source = 'fn main() { eprintln!("sum {}", dep::N + 1) }'
    folder.write("src/main.rs", source)
    shell(folder, "cargo build")
    before = everything(built)
    for number, more in enumerate(["2", "3", None]):
        with copy_of(folder) as copy:
            copy.show({"src/main.rs": source.replace("1", more).encode()} if more else {})
            said = run(copy, "cargo run")
            assert said.endswith(f"sum {int(more or 1) + 1}")
            assert ("Compiling dep" in said) == (is_shared and number == 0)
    assert everything(built) == before


@slow
def test_a_large_project_is_written_once(folder):
    for number in range(2000):
        folder.write(f"p{number % 50}/m{number}.py", "x = 1\n")
    time.sleep(2)

    def stamps(copy):
        return {path.name: path.stat().st_ctime_ns for path in Path(copy.root).rglob("*.py")}

    with copy_of(folder) as copy:
        first = stamps(copy)
    with copy_of(folder) as copy:
        copy.show({"p0/m0.py": b"x = 2\n"})
        assert [name for name, stamp in stamps(copy).items() if stamp != first[name]] == ["m0.py"]
