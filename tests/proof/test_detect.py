import json
import os

import pytest

from sia.proof import detect

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the expected commands are POSIX ones")

CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
FUNCTION = "def test_a(): pass\n"


def package(script):
    return {"package.json": json.dumps({"scripts": {"test": script}})}


def project(tmp_path, files):
    root = tmp_path / "my [project]"
    root.mkdir()
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return str(root)


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("python3", "pytest", "uv"):
        (tmp_path / "bin" / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.mark.parametrize(
    ("files", "stack", "command"),
    [
        ({"README.md": ""}, [], None),
        ({"tests/test_a.py": FUNCTION}, ["python"], "python3 -m pytest"),
        ({"tests/test_a.py": CASE}, ["python"], "python3 -m unittest discover -s tests -v"),
        ({"tests/test_a.py": CASE, "tests/__init__.py": ""}, ["python"], "python3 -m unittest discover -v"),
        ({"tests/test_a.py": CASE, "pyproject.toml": "[tool.pytest"}, ["python"], "python3 -m pytest"),
        ({"test_a.py": FUNCTION, ".venv/bin/python": ""}, ["python"], ".venv/bin/python -m pytest"),
        ({"test_a.py": FUNCTION, "uv.lock": ""}, ["python"], "uv run python -m pytest"),
        ({"test_a.py": FUNCTION, "poetry.lock": ""}, ["python"], "python3 -m pytest"),
        (package("jest"), ["node"], "npm test"),
        (package('echo "Error: no test specified" && exit 1'), ["node"], None),
        (package("node --test"), ["node"], "npm test"),
        (package("node --test --watch"), ["node"], None),
        (package("jest --watchAll"), ["node"], "npm test -- --watch=false --watchAll=false"),
        ({**package("vitest"), "pnpm-lock.yaml": ""}, ["node"], "pnpm test --run"),
        ({**package("jest"), "bun.lock": ""}, ["node"], "bun run test"),
        ({**package("jest"), "pyproject.toml": ""}, ["python", "node"], "npm test"),
        ({"package.json": '{"scripts": ['}, ["node"], None),
        ({"package.json": '{"scripts": {"test": 1}}'}, ["node"], None),
        ({"go.mod": "", "tool.py": ""}, ["go"], "go test -json ./..."),
        ({"Cargo.toml": "[workspace]"}, ["rust"], "cargo test --workspace"),
        ({"pom.xml": ""}, ["java"], "mvn -B test"),
        ({"mix.exs": ""}, ["elixir"], "mix test"),
        ({"Gemfile": "gem 'rspec'"}, ["ruby"], "bundle exec rspec"),
        ({"phpunit.xml.dist": ""}, ["php"], "vendor/bin/phpunit"),
        ({"Shop.sln": ""}, ["dotnet"], "dotnet test"),
        ({"Makefile": "test: all\n\t./run"}, [], "make test"),
        ({"Makefile": "test := 1\n.PHONY: test"}, [], None),
    ],
)
def test_the_command_a_user_would_run(tmp_path, files, stack, command):
    root = project(tmp_path, files)
    assert (detect.stack(root), detect.test_command(root)) == (stack, command)


def test_gradle_has_reports(tmp_path):
    assert "test-results" in detect.junit_reports(
        detect.test_command(project(tmp_path, {"build.gradle.kts": "", "gradlew": ""}))
    )


def test_frameworks(tmp_path):
    paths = ["_bmad/a", "docs/superpowers/a", "specs/001-export/spec.md", ".kiro/steering/sia.md", "openspec"]
    found = detect.frameworks(project(tmp_path, dict.fromkeys(paths, "")))
    assert found == {"bmad": ["_bmad"], "superpowers": ["docs/superpowers"], "speckit": ["specs"]}
