"""What SIA must read from every real test runner, with the commands that people configure."""

import contextlib
import os

import pytest
from runner_projects import PROJECTS
from runner_projects.common import TOOLS, link_packages, require, under

from sia.proof import catalog, written_tests
from sia.proof.check_process import execute
from sia.proof.collected_tests import collected
from sia.proof.runners.narrowing import CannotNarrow, Wanted
from sia.proof.runners.runner import narrow

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")]


class Bench:
    def __init__(self, folder):
        self.root, self._note = folder / "my project", folder / "note"

    def lay_out(self, project, more=()):
        require(*project.needs)
        for name, text in (project.files | dict(more)).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")
        if "npm" in project.needs:
            link_packages(self.root)

    def run(self, command, env=(), **options):
        self._note.write_text("")
        env = {"NOTE": str(self._note), **dict(env)}
        output = str(self.root.parent / "output")
        return execute(command, str(self.root), timeout=300, output_path=output, env=env, **options)

    def noted(self):
        return tuple(sorted(self._note.read_text().split()))


@pytest.fixture
def bench(tmp_path, monkeypatch):
    (tmp_path / "temp files").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp files"))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    monkeypatch.setenv("GRADLE_USER_HOME", str(TOOLS / "gradle-home"))
    return Bench(tmp_path)


def verdicts(run):
    return {
        test["id"]: "flaky" if test.get("flaky") else test.get("cause", test["outcome"]) for test in run.tests
    }


def as_in_a_trial(project, root, file):
    """The command is first cut down to the test's file, where that can be done."""
    command = project.command.replace(" -Dsurefire.rerunFailingTestsCount=1", "")
    with contextlib.suppress(CannotNarrow):
        return narrow(command, None, Wanted(str(root), list(project.files), [file], [], [file])).command
    return command


@pytest.mark.parametrize("name", PROJECTS)
def test_the_contract(bench, name):
    project = PROJECTS[name]
    bench.lay_out(project)
    whole = bench.run(project.command, trial=True)
    assert (whole.status, verdicts(whole)) == ("failed", project.verdicts), whole.summary
    assert set(bench.noted()) == {"one", "other"}
    assert not [*bench.root.glob("web/coverage"), *bench.root.glob("web/test/__snapshots__")]

    written = collected({path: written_tests.read(path, text) for path, text in project.files.items()})
    paired = catalog.pair(whole.tests, written)
    unpaired = {test["id"] for test in whole.tests} - set(paired)
    assert {id for id in unpaired if not id.endswith(("(doc)", "broken.test.js", "tax"))} == set()

    def alone(*ids, **env):
        only = [test for test in whole.tests if test["id"] in ids]
        return bench.run(as_in_a_trial(project, bench.root, paired[ids[0]][0]), env, trial=True, only=only)

    # The file that does not load would fail any run.
    for broken in bench.root.glob("*/**/broken?test.*"):
        broken.unlink()
    one = alone(project.one)
    assert (verdicts(one).get(project.one), bench.noted()) == ("passed", project.narrowed), one.summary

    [dies] = (id for id in project.verdicts if "dies" in id.lower())
    died = alone(project.one, dies, DIE="1")
    assert died.status == "failed", died.summary
    assert verdicts(died).get(dies, "error") in ("error", "skipped")


# In Jest's report, a todo looks like a test that passed in no time.
TITLES = """
const waits = () => new Promise((done) => setTimeout(done, 5));
describe("cart", () => {
  it("adds # items", waits);
  it("rounds", () => { expect(1).toBe(2); });
  it("is known", waits);
  it.todo("later");
  it.MARK("known", () => { throw Error(); });
});
"""


@pytest.mark.parametrize(
    ("command", "mark", "lead"),
    [
        ("npx jest --reporters=jest-junit", "failing", "a.test.js::cart > "),
        ("env -u NODE_OPTIONS npx jest --reporters=jest-junit", "failing", "cart "),
        ("npx vitest run --globals --reporter=junit --outputFile=junit.xml", "fails", "a.test.js::cart > "),
        (
            "env -u NODE_OPTIONS npx vitest run --globals --reporter=junit --outputFile=junit.xml",
            "fails",
            "a.test.js::cart > ",
        ),
    ],
)
def test_a_junit_report_says_the_same_with_or_without_our_reporter(bench, command, mark, lead):
    files = {"package.json": "{}", "a.test.js": TITLES.replace("MARK", mark)}
    bench.lay_out(PROJECTS["jest"]._replace(needs=("npm", "jest-junit", "vitest"), files=files))
    wanted = {"adds # items": "passed", "is known": "passed", "rounds": "assertion"}
    wanted |= {"later": "skipped", "known": "skipped"}
    assert verdicts(bench.run(command, junit="junit.xml")) == under(lead, **wanted)


@pytest.mark.parametrize("options", ["--reporter=tap", "--no-warnings", "--parallel --jobs 2"])
def test_mocha_gives_each_result_once_however_it_runs(bench, options):
    project = PROJECTS["mocha"]
    bench.lay_out(project)
    assert verdicts(bench.run(f"cd web && ../node_modules/.bin/mocha {options}")) == project.verdicts


@pytest.mark.parametrize(
    ("program", "command"),
    [("mocha", "npx mocha"), ("node", "node --test"), ("node", "node --test --test-force-exit")],
)
def test_to_end_the_process_after_the_last_test_is_no_failure(bench, program, command):
    head = (
        'const { it } = require("node:test");\n' if program == "node" else "after(() => process.exit(0));\n"
    )
    files = {"test/a.js": head + 'it("adds", () => {});\n', "test/helper.js": "", "package.json": "{}"}
    bench.lay_out(PROJECTS[program]._replace(files=files))
    run = bench.run(command)
    assert (run.status, run.executed) == ("passed", 1), run.summary


def test_node_sees_an_exit_in_a_test_that_is_declared_late(bench):
    text = """import { test } from "node:test";
await test("adds", () => {});
await new Promise((done) => setTimeout(done, 50));
await test("dies", () => process.exit(0));
"""
    bench.lay_out(PROJECTS["node"]._replace(files={"a.test.mjs": text}))
    assert verdicts(bench.run("node --test")) == {"adds": "passed", "a.test.mjs": "error"}


def test_nextest_in_a_script_is_read_from_the_report_of_its_profile(bench):
    project = PROJECTS["nextest"]
    settings = '[profile.default]\nfail-fast = false\njunit.path = "junit.xml"\n'
    bench.lay_out(project, {".config/nextest.toml": settings, "test.sh": "cargo nextest run"})
    assert verdicts(bench.run("sh test.sh")) == project.verdicts


def test_code_that_does_not_compile_fails_behind_a_pipe(bench):
    bench.lay_out(PROJECTS["cargo"], {"tax/src/lib.rs": "#[test]\nfn adds() { rate(); }\n"})
    run = bench.run("cargo test | tee log")
    assert (run.status, run.exit_code, run.cause) == ("failed", 0, "missing")
