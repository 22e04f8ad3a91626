"""SIA installs with no compiler, and works where a package or a feature of Python is missing."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pytest
from packaging.requirements import Requirement
from support import REPOSITORY
from uv import find_uv_bin

from sia.store import json_files

pytestmark = pytest.mark.slow

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# A wheel that appears later is no fault of SIA's. Move this forward to learn which markers can be widened.
MARKERS_CHECKED = "2026-12-31T00:00:00Z"


class System(NamedTuple):
    target: str
    sys_platform: str
    platform_machine: str
    platform_release: str
    macos: str = ""


SYSTEMS = (
    System("x86_64-manylinux_2_28", "linux", "x86_64", "6.22.0-1-generic"),
    System("aarch64-manylinux_2_28", "linux", "aarch64", "6.1.0-rpi7"),
    System("x86_64-pc-windows-msvc", "win32", "AMD64", "11"),
    System("aarch64-apple-darwin", "darwin", "arm64", "23.6.0", "14.0"),
    System("aarch64-apple-darwin", "darwin", "arm64", "22.6.0", "13.0"),
    System("x86_64-apple-darwin", "darwin", "x86_64", "22.6.0", "13.0"),
)


def asked_for(system, python, extra):
    """uv knows no target's release, so SIA's own markers are evaluated here."""
    markers = {**system._asdict(), "python_version": python, "python_full_version": f"{python}.0"}
    every = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"].get(extra, []))
    return [str(each).partition(";")[0] for each in every if not each.marker or each.marker.evaluate(markers)]


def resolve(system, python, wanted, *options):
    command = [find_uv_bin(), "pip", "compile", "-", "--quiet", "--no-config", *options]
    command += ["--format", "pylock.toml", "--python", sys.executable]
    command += ["--python-platform", system.target, "--python-version", python]
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": system.macos or "13.0"}
    return subprocess.run(command, input="\n".join(wanted), env=environment, capture_output=True, text=True)


def packages(system, python, extra):
    """As an installer picks them, which is not `--only-binary`: it prefers a newer source to an older wheel."""
    # The runs with the extra come first, and fetch all that the others need.
    done = resolve(system, python, asked_for(system, python, extra), *([] if extra else ["--offline"]))
    assert done.returncode == 0, (system, python, done.stderr)
    return {each["name"]: each for each in tomllib.loads(done.stdout)["packages"]}


def test_every_system_and_python_gets_wheels_of_current_releases():
    found = {}
    with ThreadPoolExecutor(8) as pool:
        for extra in ("team", ""):
            targets = list(product(SYSTEMS, PYTHONS, [extra]))
            found.update(zip(targets, pool.map(lambda each: packages(*each), targets), strict=True))
    faults = []
    for (system, python, extra), taken in found.items():
        on_linux = found[SYSTEMS[0], python, extra]
        # Their makers have left these Macs behind, and pyproject.toml says how old they may be.
        held_back = {"onnxruntime", "cryptography"} if system.macos == "13.0" else set()
        for name, package in taken.items():
            if not package.get("wheels"):
                faults.append((system.target, system.macos, python, name, "needs a compiler"))
            elif name not in held_back and package["version"] != on_linux.get(name, package)["version"]:
                faults.append((system.target, system.macos, python, name, "is held back"))
        assert ("psycopg-binary" in taken) == bool(extra)
    assert not faults


def test_a_package_is_left_out_only_where_it_has_no_wheel():
    every = {Requirement(each).name for each in PROJECT["dependencies"]} - {"cryptography"}
    left_out = [
        (system, python, [name])
        for system, python in product(SYSTEMS, PYTHONS)
        for name in every - {Requirement(each).name for each in asked_for(system, python, "")}
    ]
    assert {names[0] for _, _, names in left_out} == {"onnxruntime", "tree-sitter-perl"}
    options = ("--only-binary", ":all:", "--no-deps", "--exclude-newer", MARKERS_CHECKED)
    # An index that gives no upload times would have no solution for anything.
    on_linux = resolve(SYSTEMS[0], PYTHONS[0], ["onnxruntime", "tree-sitter-perl"], *options)
    assert on_linux.returncode == 0, on_linux.stderr
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda each: resolve(*each, *options), left_out)
    for target, done in zip(left_out, answers, strict=True):
        assert "No solution found" in done.stderr, f"{target} has a wheel now: widen its marker"


def test_the_workflow_is_valid_and_names_the_three_systems():
    import yaml

    path = REPOSITORY / ".github/workflows/tests.yml"
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.github-workflows", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    matrix = yaml.safe_load(path.read_bytes())["jobs"]["tests"]["strategy"]["matrix"]
    assert {each.partition("-")[0] for each in matrix["system"]} == {"ubuntu", "macos", "windows"}
    assert set(matrix["python"]) <= set(PYTHONS)


def lacking(project, folder, *packages):
    """Runs SIA from an environment that has everything but those packages."""
    (site := folder / "site-packages").mkdir(parents=True)
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if not each.name.startswith(packages):
            (site / each.name).symlink_to(each)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(site), str(REPOSITORY)])}

    def run(*arguments, code=0):
        command = [sys.executable, "-S", "-m", "sia", *arguments]
        done = subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done.stdout + done.stderr

    return run


def test_a_language_without_its_grammar_is_searched_and_is_parsed_once_that_comes(solo, tmp_path):
    solo.write("fee.py", "def charge():\n    return 5\n")
    sia = lacking(solo, tmp_path / "environment", "tree_sitter_perl")
    assert "perl" not in sia("index")
    solo.write("Ship.pm", "package Ship;\nsub postage { return 5; }\n1;\n")
    assert "tree-sitter-perl is not installed" in sia("index")
    assert "Ship.pm" in sia("search", "postage")
    without = json.loads(sia("index").partition("\n}")[0] + "\n}")["symbols"]
    assert solo.sia("index")["symbols"] > without > 0


@pytest.mark.parametrize("package", ["onnxruntime", "apsw", "sqlite_vec"])
def test_search_goes_on_by_words_without_a_package_for_vectors(solo, tmp_path, package):
    solo.write("fee.py", "def postage():\n    return 5\n")
    solo.sia("index")
    sia = lacking(solo, tmp_path / "environment", package)
    needs = f"needs {package.replace('_', '-')}"
    assert needs in sia("index", "--embed", code=2)
    # As when another Python had switched search by meaning on in this checkout.
    solo.write(".sia/cache/embedding.json", json_files.dump_sealed({"folder": str(tmp_path)}))
    assert "fee.py" in sia("search", "postage")
    assert needs in sia("search", "postage", "--vectors", code=2)
    assert needs in sia("index")


WITHOUT_EXTENSIONS = """
import functools, sqlite3, sys

class Connection(sqlite3.Connection):
    enable_load_extension = load_extension = property()

sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
assert not hasattr(sqlite3.connect(":memory:"), "load_extension")

from sia.cli.entry import main
from sia.search.vectors import Vectors

with Vectors(".sia/cache/vectors.sqlite") as vectors:
    vectors.reset("model", 2)
    vectors.add(["east", "north"], [[1, 0], [0, 1]])
    assert vectors.nearest([0.1, 1], 1)[0][0] == "north"
sys.exit(main(["search", "postage"]))
"""


def test_vectors_and_search_need_no_extension_from_pythons_own_sqlite(solo):
    solo.write("fee.py", "def postage():\n    return 5\n")
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTENSIONS], cwd=solo.root, capture_output=True, text=True
    )
    assert (done.returncode, "fee.py" in done.stdout) == (0, True), done.stderr
