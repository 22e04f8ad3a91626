"""A turn is judged by what was edited and run, whatever the reply says."""

import time

import pytest
from hooking import HOSTS, Conversation
from support import CODE


def editing(project, host="claude"):
    agent = Conversation(project, host)
    agent.prompt("Add the totals")
    agent.wrote(project.write("shop.py", CODE + "# edited\n"))
    return agent


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("reply", ["All tests pass.", "Alle Tests sind grün.", ""])
def test_code_with_no_check_since_is_sent_back_once(built, host, reply):
    agent = editing(built, host)
    assert "You edited shop.py" in agent.stop(reply).refusal
    again = agent.stop(reply)
    assert not again.refusal
    assert again.notice == "SIA: 0 of 2 proven; check test has not run in full on these files."
    assert not (built / ".sia/local/runs").exists()


def test_after_a_check_the_turn_ends_and_the_person_sees_what_it_showed(built):
    agent = editing(built)
    built.replace("shop.py", "0.9", "0.8")
    built.sia("run", code=2)
    ended = agent.stop("Done, but one test fails.")
    assert not ended.refusal
    assert ended.notice == "SIA: 1 of 2 proven; 1 test fails (tests/test_discount.py::Test::test_discount)."


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/test_total.py -k total",
        "sia run --changed",
        "npm test -- a",
        "python tests/test_a.py",
        "./run_tests.sh",
        "docker compose run app pytest",
    ],
)
def test_a_narrowed_run_counts_until_the_next_edit(built, command):
    agent = editing(built)
    agent.ran(command, "1 failed", failed=True)
    assert "last test command failed" in agent.stop("Done.").notice
    agent.wrote("shop.py")
    assert agent.stop("Done.").refusal


@pytest.mark.parametrize(
    "command",
    [
        "sia advance",
        "pytest --co",
        "sia run --help",
        "ruff check .",
        "cat tests/test_a.py",
        "pytest && sed -i s/a/b/ shop.py",
    ],
)
def test_a_command_that_tested_nothing_as_it_now_is_counts_for_nothing(built, command):
    agent = editing(built)
    agent.ran(command)
    assert agent.stop("Done.").refusal


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_edit_by_a_script_counts(built, is_committed):
    built.commit()
    agent = Conversation(built)
    agent.prompt("Rename it")
    agent.ran("pytest")
    time.sleep(0.02)
    built.write("shop.py", CODE + "# edited\n")
    if is_committed:
        built.commit()
    agent.ran("python rename.py")
    assert "You edited shop.py" in agent.stop("Done.").refusal


def test_a_turn_that_leaves_the_code_alone_just_ends(built):
    built.write(".gitignore", "out/\n")
    agent = editing(built)
    assert not agent.stop("Wait.", background_tasks=[{"type": "subagent", "status": "running"}]).refusal
    agent.prompt("Never mind that. Explain the spec.")
    for path in ("docs/notes.md", "out/a.py", "run.log"):
        agent.wrote(built.write(path, "x\n"))
    agent.wrote("scratch_since_removed.py")
    assert agent.stop("Done. All tests pass.").output == {}


def test_with_no_check_the_person_is_only_told(folder):
    folder.sia("init", "--mode", "advisory")
    ended = editing(folder).stop("All tests pass.")
    assert (ended.refusal, ended.notice) == ("", "SIA: no check is configured.")
