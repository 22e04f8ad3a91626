"""The real Copilot CLI, driven by a scripted model with no network."""

import json

import pytest
from host_driving import MODEL, PROMPT, URL, Host, User, call, reply
from support import CODE, codes

pytestmark = pytest.mark.slow
COPILOT = Host(
    "copilot",
    "@github/copilot@1.0.102",
    ["copilot", "-p", PROMPT, "--allow-all-tools", "--no-auto-update"],
    ["--continue"],
    {"COPILOT_PROVIDER_BASE_URL": URL, "COPILOT_MODEL": MODEL, "COPILOT_OFFLINE": "true"},
)
RULE = "Never touch the pelican vault"
TASK = "Carry on with the order totals."


@pytest.fixture
def project(solo):
    solo.learn(RULE, "--never-touch", "--scope", "vault/**")
    solo.learn("Never say that it is flawless", "--forbid", "flawless")
    solo.write("vault/key.txt", "old\n")
    return solo


@pytest.fixture
def user(tmp_path):
    return User(COPILOT, tmp_path / "user")


def trust(user, project):
    (user.home / ".copilot").mkdir(exist_ok=True)
    (user.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(project.root)]}))


def bash(command):
    return call("bash", command=command, description="A step")


@pytest.mark.parametrize("adapters", [["copilot"], ["claude"], ["claude", "copilot"]], ids="+".join)
def test_a_whole_turn_is_guarded_and_nothing_is_said_twice(user, project, adapters):
    for host in adapters:
        project.sia("adapter", "install", "--host", host)
    trust(user, project)
    key = str(project / "vault/key.txt")
    refused = [
        call("create", path=str(project / "vault/clé.txt"), file_text="x\n"),
        call("edit", path=key, old_str="old", new_str="new"),
        bash("echo new > vault/key.txt"),
    ]
    allowed = call("create", path=str(project / "shop.py"), file_text=CODE)
    misses = [
        call("edit", path=str(project / "shop.py"), old_str="absent", new_str=str(each)) for each in range(3)
    ]
    fails = [call("bash", command="sh -c 'exit 3'", description=str(each)) for each in range(3)]
    helper = call(
        "task", name="n", agent_type="explore", description="Look", prompt="Look around.", mode="sync"
    )
    found, boast = reply("I looked."), reply("It is flawless.")
    steps = [*refused, allowed, *misses, *fails, helper, found, boast, reply("It is still flawless.")]
    turn = user.say(project.root, "No, never use tabs here.", *steps)

    assert turn.told(0).count(RULE) == turn.told(0).count("reads as a correction") == 1
    assert [turn.answer_to(step).count(RULE) for step in refused] == [1, 1, 1]
    assert [path.read_text() for path in (project / "vault").iterdir()] == ["old\n"]
    assert project.read("shop.py") == CODE
    for repeated in (misses, fails):
        assert [turn.answer_to(step).count("failed the same way 3 times") for step in repeated] == [0, 0, 1]
    assert turn.told(steps.index(found)).count(RULE) == 1
    sent_back = turn.answer_to(boast)
    assert sent_back.count("SIA sent this reply back") == 1
    assert "You edited shop.py" in sent_back and "Never say that it is flawless" in sent_back
    assert len(turn.requests) == len(steps)


def test_only_the_users_exact_line_gives_permission(user, project):
    project.sia("adapter", "install", "--host", "copilot")
    project.learn("Ask before changing the prices", "--require-review", "--scope", "prices.txt")
    trust(user, project)
    write = call("create", path=str(project / "prices.txt"), file_text="1\n")
    line = user.say(project.root, TASK, write, reply("May I?")).allow_line
    user.say(project.root, "Yes, go ahead.", write, reply("May I?"), resume=True)
    assert not (project / "prices.txt").exists()
    user.say(project.root, line, write, reply("I wrote it."), resume=True)
    assert project.read("prices.txt") == "1\n"


def test_the_doctor_and_copilot_agree_on_when_the_hooks_run(user, project, monkeypatch):
    project.sia("adapter", "install", "--host", "copilot")
    monkeypatch.setattr("sia.hosts.trust._CI_VARIABLES", ())
    monkeypatch.setenv("COPILOT_HOME", str(user.home / ".copilot"))
    monkeypatch.setenv(
        "PATH", f"{user.environment['RIG_PREFIX']}/node_modules/.bin:{user.environment['PATH']}"
    )
    user.say(project.root, TASK, reply("Hello."))
    assert codes(project.sia("doctor", code=1)) == ["hooks-untrusted", "hooks-unheard"]
    trust(user, project)
    project.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    user.say(project.root, TASK, reply("Hello."))
    assert codes(project.sia("doctor", code=1)) == ["hooks-off", "hooks-unheard"]
    (project / ".claude/settings.local.json").unlink()
    user.say(project.root, TASK, reply("Hello."))
    assert codes(project.sia("doctor")) == []
