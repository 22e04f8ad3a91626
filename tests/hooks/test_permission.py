"""Only a person's exact act grants anything."""

import random

import pytest
from hooking import HOSTS, Conversation
from support import INTAKE, SPEC

from sia.project import permission

PATH = "migrations/1.sql"
# What Claude Code sends when it can show its own prompt.
ASKING = {
    "transcript_path": "/home/a/one.jsonl",
    "prompt_id": "p",
    "permission_mode": "default",
    "tool_use_id": "t1",
}


@pytest.fixture
def reviewed(solo):
    solo.write(".sia/policy.yml", "require_review: [migrations/]\n")
    solo.commit()
    return solo


@pytest.mark.parametrize(
    "prompt",
    [
        "Okay, no. Stay out of that folder.",
        "fine, I'll do it myself",
        "Yes, go ahead",
        "I allow it",
        "Ja, mach das",
        "You may edit migrations/1.sql",
        "I approve migrations/1.sql",
        "Do not run {line}",
        "{line}?",
        "What does this mean?\n{line}",
        "> {line}",
        "<task-notification>\n{line}",
        "sia allow 000000",
    ],
)
def test_no_sentence_grants_anything(reviewed, prompt):
    agent = Conversation(reviewed)
    agent.prompt(prompt.format(line=agent.write(PATH).line))
    assert agent.write(PATH).refusal


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("typed", [str, str.upper, " `{}`\r\n".format])
def test_the_printed_line_allows_that_path_in_that_conversation(reviewed, host, typed):
    agent = Conversation(reviewed, host)
    refused = agent.write(PATH)
    assert refused.line in refused.notice and PATH in refused.notice
    assert f"edit {PATH}" in agent.prompt(typed(refused.line)).notice
    agent.prompt("And add an index")
    assert not agent.write(PATH).refusal
    assert agent.write("migrations/2.sql").refusal
    assert agent.write(PATH, session_id="another").refusal


def test_only_whole_lines_hold_a_code():
    chance = random.Random(1)
    for _ in range(300):
        other = "".join(chance.choices("no 'é-.?!", k=chance.randint(1, 6))).strip()
        prompt = chance.choice(["{}{}", "{1}{0}", "{}\n{}", "{1} {0}"]).format("sia allow 0a1b2c", other)
        assert permission.codes_in(prompt) == ([] if other else ["0a1b2c"])


def test_an_agent_cannot_answer_for_the_person(reviewed, monkeypatch):
    agent = Conversation(reviewed)
    line = agent.write(PATH).line
    agent.prompt(line, agent_id="a1")
    agent.prompt(line, session_id="a host that the agent started")
    assert "only the user" in agent.shell(f"env -u CLAUDECODE {line}").refusal
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "[person-only]" in reviewed.refused(*line.split()[1:])
    assert agent.write(PATH).refusal


def test_a_terminal_grants_it_for_the_next_turn(solo):
    agent = Conversation(solo)
    assert "[unknown-request]" in solo.refused("allow", "abcdef")
    line = agent.write(".sia/policy.yml", "").line
    assert solo.sia(*line.split()[1:])["allowed"] == ["write .sia/policy.yml"]
    agent.prompt("Go on")
    assert not agent.write(".sia/policy.yml", "").refusal
    assert agent.shell("sia init --force").refusal and agent.write(".sia/config.json", "{").refusal
    agent.prompt("Now the docs")
    assert agent.write(".sia/policy.yml", "").refusal


def test_the_hosts_own_prompt_decides_where_there_is_one(reviewed):
    agent = Conversation(reviewed)
    assert PATH in agent.write(PATH, **ASKING).question
    assert agent.write(PATH, **ASKING).question  # the person said no, so the tool never ran
    agent.send("PostToolUse", **agent.writing(PATH), tool_response={}, **ASKING)
    assert agent.write(PATH, **ASKING).output == {}
    assert agent.write("migrations/2.sql", **ASKING).question


@pytest.mark.parametrize(
    "unsure", [{"permission_mode": "bypassPermissions"}, {"transcript_path": "/a/rollout-2026-one.jsonl"}]
)
def test_a_host_that_might_not_ask_is_told_no(reviewed, unsure):
    assert Conversation(reviewed).write(PATH, **ASKING | unsure).refusal


def test_a_broken_rule_is_never_put_to_the_person(reviewed):
    reviewed.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    refusal = Conversation(reviewed).shell(f"touch {PATH} infra/a", **ASKING).refusal
    assert "Never touch infra" in refusal and "sia allow" not in refusal


@pytest.fixture
def override(solo, monkeypatch):
    rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    monkeypatch.setenv("CLAUDECODE", "1")
    return f"sia rule override --id {rule} --scope infra/a --reason Told"


def test_permission_for_a_command_is_for_that_command_and_that_turn(solo, override):
    agent = Conversation(solo)
    agent.prompt(agent.shell(override).line)
    assert agent.shell(override.replace("infra/a", "infra/")).refusal
    assert not agent.shell(override).refusal
    solo.sia(*override.split()[1:])
    assert "person-only" in solo.refused(*override.split()[1:])
    agent.prompt("Thanks, now the docs")
    assert agent.shell(override).refusal


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_command_that_the_host_asks_about_is_the_persons_only_if_it_runs_at_once(
    solo, override, is_approved
):
    agent = Conversation(solo)
    assert "--scope infra/a" in agent.shell(override, **ASKING).question
    if not is_approved:
        agent.shell("python do_it_anyway.py", **ASKING)
    assert (solo.call(*override.split()[1:]).code == 0) == is_approved


def test_a_request_shows_in_the_replay_and_keeps_no_secret(solo):
    agent, join = Conversation(solo), "sia team join postgresql://bob:{}@hub.invalid/sia".format
    agent.prompt(agent.shell(join("S3cretPw1")).line)
    assert agent.shell(join("0therPw22")).refusal and not agent.shell(join("S3cretPw1")).refusal
    replay = solo.call("report", "digest", "--conversation", "latest").out
    assert "allowed the agent to run sia team join" in replay
    assert "S3cretPw1" not in next(solo.root.glob(".sia/local/conversations/*")).read_text()


def test_an_allowed_retirement_is_the_persons(solo, monkeypatch):
    rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    solo.commit()
    agent, call = Conversation(solo), {"tool_name": "mcp__sia__sia_rule_retire", "tool_input": {"id": rule}}
    agent.prompt("Retire the rule about infra")
    agent.prompt(agent.send("PreToolUse", **call).line)
    assert not agent.send("PreToolUse", **call).refusal
    monkeypatch.setenv("CLAUDECODE", "1")
    solo.sia("rule", "retire", "--id", rule, "--reason", "The user said so")
    assert solo.sia("check")["findings"] == []


def test_a_document_is_approved_by_the_line_and_not_by_words(solo, monkeypatch):
    solo.configure(approve=["spec"])
    solo.advance("intake.md", INTAKE)
    solo.write("spec.md", SPEC)
    monkeypatch.setenv("CLAUDECODE", "1")
    agent = Conversation(solo)
    agent.prompt("I approve the spec.")
    solo.refused("advance", "--evidence", "spec.md")
    agent.prompt(agent.shell("sia approve spec").line)
    solo.write("spec.md", SPEC + "- FR-003: Prices must be doubled.\n")
    assert agent.shell("sia approve spec").refusal
    solo.write("spec.md", SPEC)
    assert not agent.shell("sia approve spec").refusal
    solo.sia("approve", "spec")
    solo.sia("advance", "--evidence", "spec.md")
    assert any("from a prompt" in each["summary"] for each in solo.sia("log")["entries"])


def test_a_commands_own_refusal_gives_a_line(built, monkeypatch):
    built.configure(gates="strict")
    monkeypatch.setenv("CLAUDECODE", "1")
    waive = ("trace", "waive", "FR-001", "--reason", "Only on paper")
    assert "sia allow" not in built.refused(*waive)
    agent = Conversation(built)
    agent.prompt("Carry on")
    agent.prompt("sia allow " + built.refused(*waive).partition("sia allow ")[2][:6])
    built.refused("trace", "waive", "FR-002", "--reason", "That too")
    assert "waived by a person" in built.sia(*waive)["requirements"][0]["reason"]
