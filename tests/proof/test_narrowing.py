import json

import pytest

from sia.proof.runners.narrowing import CannotNarrow, Wanted
from sia.proof.runners.runner import narrow

SCRIPTS = {"test": "jest --ci", "unit": "vitest run", "named": "mocha spec", "both": "tsc && vitest run"}
SCRIPTS |= {"after": "jest && tsc", "moved": "cd web && jest", "either": "tsc || true && jest"}
PROJECT = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
    "crates/cart/Cargo.toml": '[package]\nname = "shop-cart"\n',
    "test/setup.js": "",
}
WANTED = [
    *("tests/unit/test_a b.py", "tests/live/test_b.py", "test/a.test.js", "test/deep/b.test.js"),
    *("cart/a_test.go", "cmd/b_test.go", "crates/cart/src/lib.rs"),
    *("src/test/java/CartTest.java", "src/test/java/CartIT.java"),
]


@pytest.fixture
def narrowed(tmp_path):
    for path, content in PROJECT.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    project = [*PROJECT, *WANTED, "test/c.test.js"]
    python = WANTED[:2]
    return lambda command: narrow(
        command, None, Wanted(str(tmp_path), project, WANTED, ["test/c.test.js"], python)
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "uv run pytest -q tests/unit -m 'not slow'",
            "uv run pytest 'tests/unit/test_a b.py' -q -m 'not slow'",
        ),
        (
            "A=b/c .venv/bin/python -m pytest --cov tests/unit tests/live",
            "A=b/c .venv/bin/python -m pytest tests/live/test_b.py --cov tests/unit --no-cov",
        ),
        ("python3 -m unittest -v", "python3 -m unittest -v -k '*test_a b.*' -k '*test_b.*'"),
        ("npx jest deep", "npx jest --passWithNoTests --coverage=false '/test/deep/b.test.js$'"),
        (
            "npm test",
            "npm test -- --passWithNoTests --coverage=false '/test/a.test.js$' '/test/deep/b.test.js$'",
        ),
        (
            "pnpm run unit --reporter=tap",
            "pnpm run unit test/a.test.js test/deep/b.test.js --reporter=tap --passWithNoTests",
        ),
        ("pnpm both", "pnpm both test/a.test.js test/deep/b.test.js --passWithNoTests"),
        ("node --test test/*.test.js", "node --test test/a.test.js"),
        ("npx mocha --reporter tap", "npx mocha test/setup.js test/a.test.js --reporter tap"),
        ("go test -json ./...", "go test ./cart ./cmd -json"),
        ("go test ./cart/... -count 1", "go test ./cart -count 1"),
        ("cargo test --workspace -q", "cargo test -p shop-cart -q"),
        ("./mvnw -B test", "./mvnw -B test -Dtest=CartTest -Dsurefire.failIfNoSpecifiedTests=false"),
        ("gradle cleanTest test -q", "gradle cleanTest test --tests 'CartTest*' --tests 'CartIT*' -q"),
    ],
)
def test_a_known_runner_gets_only_files_that_it_would_have_run(narrowed, command, expected):
    assert narrowed(command).command == expected


def test_a_command_whose_paths_hold_no_wanted_file_runs_none(narrowed):
    assert narrowed("pytest tests/other").files == []


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("make test", "does not know its test runner"),
        ("node build.js", "does not know its test runner"),
        ("cd api && pytest", "more than one plain command"),
        ("pytest 'tests", "more than one plain command"),
        ('pytest "$WHERE"', "more than one plain command"),
        ("npm run after", "does not know its test runner"),
        ("npm run moved", "changes folder"),
        ("npm run either", "more than one plain command"),
        ("npm run named", "names paths of its own"),
        ("pytest --driver tests", "whether tests is a path"),
        ("pytest tests/live/test_b.py::test_one", "which files"),
        ("python -m unittest -k fast", "it has -k"),
        ("cargo test --lib", "it has --lib"),
        ("mvn verify", "it has verify"),
    ],
)
def test_anything_doubtful_is_not_narrowed(narrowed, command, why):
    with pytest.raises(CannotNarrow, match=why):
        narrowed(command)
