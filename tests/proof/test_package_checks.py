import json
import random
import subprocess

import pytest
from support import Scratch

from sia.proof import check_steps, package_checks

TEST = "def test_it():\n    pass\n"


def node(script, **keys):
    return json.dumps({"scripts": {"test": script}, **keys})


def found(tmp_path, files):
    project = Scratch(tmp_path / "repository")
    for name, content in files.items():
        project.write(name, content)
    checks = package_checks.find(str(project.root))
    return {
        name: (check.get("folder", ""), check["command"].rpartition(" -m ")[2])
        for name, check in checks.items()
    }


@pytest.mark.parametrize(
    ("script", "lock", "command"),
    [
        ("npm test --workspaces", "package-lock.json", "npm test"),
        ("pnpm -r test", "pnpm-lock.yaml", "pnpm test"),
        ("turbo run test", "yarn.lock", "yarn test"),
    ],
)
def test_a_workspace_has_a_check_for_each_member_and_none_for_the_script_that_calls_them(
    tmp_path, script, lock, command
):
    members = {f"{each}/package.json": node("node --test") for each in ("apps/web", "packages/ui")}
    files = {"package.json": node(script), lock: "", **members, "packages/types/package.json": "{}"}
    assert found(tmp_path, files) == {"web": ("apps/web", command), "ui": ("packages/ui", command)}


def test_a_runner_at_the_root_that_finds_every_test_is_the_only_check(tmp_path):
    files = {
        "package.json": node("jest"),
        "test/a.test.js": "",
        "ui/package.json": node("jest"),
        "ui/a.test.js": "",
    }
    assert found(tmp_path, files) == {"test": ("", "npm test")}


def test_mixed_stacks_get_a_check_each_and_names_that_differ(tmp_path):
    assert found(
        tmp_path,
        {
            "py/api/pyproject.toml": "",
            "py/api/tests/test_it.py": TEST,
            "go/api/go.mod": "module api\n",
            "go/api/api_test.go": "",
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
            "crates/fast/Cargo.toml": '[package]\nname = "fast"\n',
            "crates/fast/src/lib.rs": "#[test]\nfn it() {}\n",
            "crates/untested/Cargo.toml": '[package]\nname = "untested"\n',
        },
    ) == {
        "fast": ("crates/fast", "cargo test"),
        "go-api": ("go/api", "go test -json ./..."),
        "py-api": ("py/api", "pytest"),
    }


def test_the_roots_tests_leave_out_those_of_a_package(tmp_path):
    files = {"pyproject.toml": "", "tests/test_it.py": TEST, "plugin/setup.py": "", "plugin/test_it.py": TEST}
    assert found(tmp_path, files) == {"test": ("", "pytest --ignore=plugin"), "plugin": ("plugin", "pytest")}


@pytest.mark.parametrize(
    "folder", ["examples/a", "tests/fixtures/a", "tests/a", "vendor/a", "third_party/a", "templates/a"]
)
def test_examples_fixtures_and_copied_code_are_no_packages(tmp_path, folder):
    files = {"pyproject.toml": "", "tests/test_it.py": TEST, f"{folder}/package.json": node("jest")}
    assert found(tmp_path, {**files, f"{folder}/setup.py": "", f"{folder}/test_a.py": TEST}) == {
        "test": ("", "pytest")
    }


def test_marking_the_steps_of_a_command_changes_neither_its_output_nor_its_exit_code():
    chance = random.Random(7)
    steps = [
        "echo a",
        "echo 'b && c'",
        'echo "d;e"',
        "false",
        "(exit 3)",
        "(false || echo f)",
        "x=1",
        "echo $x 2>&1",
    ]
    steps += [
        "echo $(echo g && echo h)",
        "echo i | cat",
        "echo j # k",
        "{ echo l; }",
        "! false",
        "echo \\&\\&",
    ]
    for _ in range(60):
        command = chance.choice(steps)
        for _ in range(chance.randrange(4)):
            command += chance.choice([" && "] * 5 + [" || ", "; "]) + chance.choice(steps)
        plain, marked = (
            subprocess.run(each, shell=True, capture_output=True, text=True)
            for each in (command, check_steps.marking(command, ()))
        )
        assert (check_steps.read(marked.stdout, ())[0], marked.returncode) == (
            plain.stdout,
            plain.returncode,
        ), command


def test_a_root_of_another_stack_covers_its_own_code(tmp_path):
    files = {
        "pyproject.toml": "",
        "app/views.py": "",
        "tests/test_it.py": TEST,
        "ui/package.json": node("jest"),
    }
    assert found(tmp_path, files) == {"test": ("", "pytest"), "ui": ("ui", "npm test")}
    assert package_checks.find(str(tmp_path / "repository"))["test"]["paths"] == ["app", "tests"]


def test_two_stacks_in_one_folder_are_both_tested(tmp_path):
    files = {"pyproject.toml": "", "tests/test_it.py": TEST, "package.json": node("jest"), "a.test.js": ""}
    assert found(tmp_path, files) == {"test": ("", "pytest"), "test-node": ("", "npm test")}
