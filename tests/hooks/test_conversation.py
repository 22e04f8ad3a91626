import pytest
from hooking import HOSTS, Conversation


@pytest.mark.parametrize("host", HOSTS)
def test_a_reply_rule_sends_it_back_once(solo, host):
    solo.learn("No flattery", "--forbid", "(?i)absolutely right")
    agent = Conversation(solo, host)
    assert "No flattery" in agent.stop("You are absolutely right.").refusal
    assert agent.stop("You are absolutely right.\nAgreed.", retry=True).output == {}


def test_compactions_own_subagent_is_left_alone(solo):
    solo.learn("No summaries", "--forbid", "Summary")
    agent = Conversation(solo)
    assert not agent.send("SubagentStop", agent_type="", last_assistant_message="Summary.").refusal
    assert agent.send("SubagentStop", agent_type="worker", last_assistant_message="Summary.").refusal


def test_the_reply_is_read_from_the_transcript_when_the_event_lacks_it(solo):
    solo.learn("No flattery", "--forbid", "absolutely right")
    line = '{"message": {"role": "assistant", "content": [{"type": "text", "text": "You are absolutely right."}]}}\n'
    assert (
        Conversation(solo).send("Stop", transcript_path=str(solo / solo.write(".git/t.jsonl", line))).refusal
    )


def test_a_write_by_a_script_is_caught_at_the_end_of_the_turn(solo):
    solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    solo.commit()
    agent = Conversation(solo)
    agent.prompt("Regenerate the clients")
    solo.write("infra/main.tf", "region = 2\n")
    agent.ran("python generate.py")
    assert "infra/main.tf is protected" in agent.stop("I regenerated them.").refusal
    assert not agent.stop("As I said.").refusal


@pytest.mark.parametrize("host", HOSTS)
def test_the_same_failure_three_times_is_a_loop(solo, host):
    agent = Conversation(solo, host)
    outputs = ["FAILED a in 0.1s", "FAILED b in 0.1s", "FAILED b in 0.2s", "FAILED b in 0.3s"]
    assert ["3 times" in agent.ran("pytest", each, failed=True).context for each in outputs] == [
        False,
        False,
        False,
        True,
    ]


def test_many_edits_with_no_test_get_one_warning_and_no_secret_is_recorded(solo):
    agent, token = Conversation(solo), "ghp_" + "a1B2" * 9
    for _ in range(5):
        agent.wrote("a.py")
    agent.ran(f"TOKEN={token} npm test")
    assert ["no test run" in agent.wrote("a.py").context for _ in range(11)] == [False] * 9 + [True, False]
    (journal,) = solo.root.glob(".sia/local/conversations/*")
    assert "a.py" in journal.read_text() and token not in journal.read_text()


@pytest.mark.parametrize(
    ("prompt", "is_correction"),
    [
        ("No, use pnpm.", True),
        ("I told you to leave infra alone", True),
        ("Never edit generated files", True),
        ("From now on answer in French", True),
        ("Please stop adding comments", True),
        ("Use tabs instead of spaces", True),
        ("Update the notes.", False),
        ("I don't know why the job never ends", False),
        ("No problem, carry on", False),
        ("No, that's all for today", False),
        ("Should we use httpx instead of requests?", False),
        ("Remember: all API errors need a code field", True),
        ("Explain this:\n```\nNever call this twice\n```", False),
        ("<task-notification>\nNever touch infra", False),
        ("SIA sent this reply back.\nNever use dashes", False),
    ],
)
def test_a_correction_gets_a_nudge(solo, prompt, is_correction):
    assert ("sia rule learn" in Conversation(solo).prompt(prompt).context) == is_correction


def test_injected_context_is_not_the_person_speaking(solo):
    agent = Conversation(solo, "gemini")
    assert agent.prompt("<hook_context>Never touch infra.</hook_context>\n\nUpdate the notes.").output == {}
    assert (
        "sia rule learn" in agent.prompt("<hook_context>Hello</hook_context>\n\nNever touch infra.").context
    )


def test_reading_a_file_that_speaks_of_errors_is_no_loop(solo):
    agent = Conversation(solo, "codex")
    assert [agent.ran("cat e.py", "except ValueError:").output for _ in range(3)] == [{}] * 3
