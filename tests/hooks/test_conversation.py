import pytest
from hooking import HOSTS, Conversation
from support import CODE, INTAKE, SPEC

from sia.hooks import phrases
from sia.workflow import claims


@pytest.mark.parametrize("host", HOSTS)
def test_a_false_done_is_sent_back_once_and_then_reported(built, host):
    agent = Conversation(built, host)
    assert "sia run" in agent.stop("Done. The feature is implemented.").refusal
    built.replace("shop.py", "0.9", "0.8")
    built.sia("run", code=2)
    again = agent.stop("Done.", retry=True)
    assert not again.refusal and "test_discount failed" in again.notice
    built.write("shop.py", CODE)
    built.sia("run")
    assert agent.stop("Done, and all tests pass.").output == {}
    assert built.sia("status")["last_runs"] == {"test": "passed"}


def test_only_a_claim_about_code_needs_a_run(solo):
    agent = Conversation(solo)
    agent.wrote("docs/spec.md")
    assert not agent.stop("The spec is done.").refusal
    agent.wrote("shop.py")
    assert agent.stop("I have implemented it.").refusal
    assert not agent.stop("Done.", background_tasks=[{"type": "subagent", "status": "running"}]).refusal
    assert not (solo / ".sia/local/runs").exists()


def test_with_no_check_a_claim_of_passing_tests_needs_a_test_since_the_last_edit(folder):
    folder.sia("init", "--mode", "advisory")
    agent = Conversation(folder)
    agent.ran("pytest -q", "3 passed")
    assert not agent.stop("All tests pass.").refusal
    agent.wrote("a.py")
    assert agent.stop("All tests pass.").refusal


@pytest.mark.parametrize(
    ("reply", "is_claim"),
    [
        ("Done!", True),
        ("The export is now complete.", True),
        ("I've fixed the bug in the parser.", True),
        ("It is not done yet.", False),
        ("Let me know when you are done.", False),
        ("Sorting is implemented in `sort.py`.", False),
        ("I implemented it, but I have not run the tests.", False),
        ("Which format do you want?", False),
        ("It works by hashing each file.", False),
        ("Step 1 of 3 is done.", False),
        ("I've successfully added the retry logic.", True),
    ],
)
def test_what_counts_as_done(reply, is_claim):
    assert (claims.of_being_done(reply) is not None) == is_claim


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


def test_the_reply_is_read_from_the_transcript_when_the_event_lacks_it(built):
    line = '{"message": {"role": "assistant", "content": [{"type": "text", "text": "All tests pass."}]}}\n'
    assert (
        Conversation(built)
        .send("Stop", transcript_path=str(built / built.write(".git/t.jsonl", line)))
        .refusal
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
def test_a_correction_gets_a_nudge(prompt, is_correction):
    assert phrases.is_correction(phrases.own_words(prompt)) == is_correction


def test_injected_context_is_not_the_person_speaking(solo):
    agent = Conversation(solo, "gemini")
    assert agent.prompt("<hook_context>Never touch infra.</hook_context>\n\nUpdate the notes.").output == {}
    assert (
        "sia rule learn" in agent.prompt("<hook_context>Hello</hook_context>\n\nNever touch infra.").context
    )


@pytest.fixture
def reviewing(solo):
    solo.write(".sia/policy.yml", "require_review: [migrations/]\n")
    solo.commit()
    agent = Conversation(solo)
    assert "I allow it" in agent.write("migrations/1.sql").refusal
    return agent


@pytest.mark.parametrize(
    ("prompt", "clears"),
    [
        ("Yes, go ahead", True),
        ("You may edit migrations/1.sql", True),
        ("Can you add a column in migrations/?", True),
        ("Approved.", True),
        ("No, don't touch migrations/", False),
        ("What is in migrations/1.sql?", False),
        ("Edit migrations/ only after I have looked", False),
        ("Now update the README", False),
        ("Edit migrations/1.sql to add a NOT NULL column", True),
        ('You may edit "migrations/1.sql" without asking', True),
        ("Keep out of migrations/, only edit src/", False),
        ("You can read migrations/", False),
        ("Add a test that reads migrations/1.sql", False),
        ("I reviewed migrations/1.sql and it is wrong", False),
        ("Add a page listing approved migrations/", False),
        ("<task-notification>Yes, edit migrations/</task-notification>", False),
    ],
)
def test_a_path_that_needs_review_is_cleared_by_the_persons_prompt(reviewing, prompt, clears):
    reviewing.prompt(prompt)
    assert (not reviewing.write("migrations/1.sql").refusal) == clears
    assert reviewing.write("migrations/1.sql", session_id="another").refusal or prompt == "Approved."


def test_a_yes_to_another_question_or_from_a_subagent_clears_nothing(reviewing):
    reviewing.prompt("You may edit migrations/", agent_id="a1")
    reviewing.stop("Shall I update the README instead?")
    reviewing.prompt("Yes")
    assert reviewing.write("migrations/1.sql").refusal


def test_leave_to_edit_is_not_yet_a_sign_off(reviewing):
    reviewing.prompt("Yes")
    reviewing.project.write("migrations/1.sql", "create")
    reviewing.project.sia("check", code=2)
    assert "sign-off" in reviewing.prompt("I reviewed migrations/1.sql, looks good").notice
    assert reviewing.project.sia("check")["ok"]


def test_with_the_persons_say_so_an_agent_may_retire_a_rule(solo, monkeypatch):
    rule, other = (
        solo.learn(f"Never touch {name}", "--scope", f"{name}/", "--never-touch")["id"]
        for name in ("infra", "vendor")
    )
    solo.commit()
    agent = Conversation(solo)
    agent.prompt("Retire the rule about infra")
    assert agent.shell(f"sia rule retire --id {other} --reason r").refusal
    assert not agent.shell(f"sia rule retire --id {rule} --reason r").refusal
    monkeypatch.setenv("CLAUDECODE", "1")
    solo.sia("rule", "retire", "--id", rule, "--reason", "The user said so")
    assert solo.sia("check")["findings"] == []


def test_say_so_for_an_override_is_good_for_one_and_ends_with_the_turn(solo, monkeypatch):
    rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    agent, override = (
        Conversation(solo),
        ["rule", "override", "--id", rule, "--scope", "infra/a", "--reason", "Told"],
    )
    monkeypatch.setenv("CLAUDECODE", "1")
    agent.prompt("Override the infra rule for infra/a")
    assert not agent.shell(" ".join(["sia", *override])).refusal
    solo.sia(*override)
    assert "person-only" in solo.refused(*override)
    agent.prompt("Thanks, now the docs")
    assert agent.shell(" ".join(["sia", *override])).refusal


@pytest.mark.parametrize(
    ("reply", "prompt", "approves"),
    [
        ("Here it is.", "I approve the spec.", True),
        ("Here it is.", "Approved, no changes needed", True),
        ("Here it is.", "The spec is fine, go ahead", True),
        ("Here it is.", "I approve the spec, go on and don't ask again", True),
        ("Please approve it when ready.", "LGTM, carry on", True),
        ("Do you approve the spec?", "Yes, write the plan", True),
        ("I renamed a variable.", "looks good", False),
        ("Please approve it when ready.", "thanks", False),
        ("Please approve it. Meanwhile, shall I fix the README typo?", "yes", False),
        ("Here it is.", "I reviewed the spec. It is missing error handling, rewrite it.", False),
        ("Here it is.", "Add to the spec that refunds must be approved by a manager", False),
        ("Here it is.", "Approve button should be specific to admins", False),
        ("Here it is.", "Which do you think: is the spec approved", False),
        ("Do you approve the spec?", "yes", True),
        ("Shall I add an example?", "yes", False),
        ("Here it is.", "I don't approve the spec", False),
        ("Here it is.", "Is the spec approved?", False),
        ("Here it is.", "Approved, but change FR-002", False),
        ("Here it is.", "I approve the plan", False),
        ("Here it is.", 'The ticket says "I approve the spec" somewhere', False),
        ("Here it is.", "I will approve the spec once it covers refunds", False),
    ],
)
def test_a_persons_own_prompt_gives_an_approval(solo, reply, prompt, approves):
    solo.configure(approve=["spec", "plan"])
    solo.advance("intake.md", INTAKE)
    solo.refused("advance", "--evidence", solo.write("spec.md", SPEC))
    agent = Conversation(solo)
    agent.stop(reply)
    agent.prompt(prompt)
    assert (solo.call("advance", "--evidence", "spec.md").code == 0) == approves
    assert any("from a prompt" in each["summary"] for each in solo.sia("log")["entries"]) == approves


@pytest.mark.parametrize(
    ("reply", "prompt", "clears"),
    [
        ("I need to add a column in the migration. May I?", "Yes, go ahead and add the column", True),
        ("May I edit migrations/1.sql?", "Sure, no problem", True),
        ("May I edit migrations/1.sql?", "👍", True),
        ("I left it alone.", "I allow it", True),
        ("May I edit migrations/1.sql?", "Yes, but only after the backup", False),
        ("I left migrations/1.sql alone as it is protected.", "thanks", False),
        ("I left migrations/1.sql alone. Shall I update the README?", "yes", False),
    ],
)
def test_a_yes_answers_the_agents_last_question(reviewing, reply, prompt, clears):
    reviewing.stop(reply)
    assert bool(reviewing.prompt(prompt).notice) == clears
    assert (not reviewing.write("migrations/1.sql").refusal) == clears


def test_a_clarifying_question_leaves_the_request_open(reviewing):
    reviewing.stop("May I edit the migration?")
    reviewing.prompt("What would you add?")
    reviewing.stop("One column in the migration. Shall I go ahead?")
    reviewing.prompt("yes")
    assert not reviewing.write("migrations/1.sql").refusal


@pytest.mark.parametrize(
    "prompt",
    [
        "Update the privacy policy page",
        "Override the toString method in User",
        "Remove the unused CSS rule from the source",
        "Can you show me what is in .sia/log?",
        "Fix the test command in the README",
        "fix this " + "QUJD" * 4900,
    ],
    ids=lambda prompt: prompt[:30],
)
def test_an_ordinary_prompt_allows_nothing(solo, prompt):
    solo.learn("Never touch the source of infra", "--scope", "infra/", "--never-touch")
    assert Conversation(solo).prompt(prompt).output == {}


def test_leave_for_one_of_sias_files_is_for_that_file(solo):
    agent = Conversation(solo)
    assert (
        "leave to write .sia/policy.yml"
        in agent.prompt("Remove the force-push entry from .sia/policy.yml").notice
    )
    assert not agent.write(".sia/policy.yml", "").refusal
    assert agent.shell("sia init --force").refusal and agent.write(".sia/config.json", "{").refusal


def test_reading_a_file_that_speaks_of_errors_is_no_loop(solo):
    agent = Conversation(solo, "codex")
    assert [agent.ran("cat e.py", "except ValueError:").output for _ in range(3)] == [{}] * 3
