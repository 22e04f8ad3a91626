import pytest
from hooking import HOSTS, Conversation
from support import Scratch


@pytest.fixture(params=HOSTS)
def agent(solo, request):
    solo.write("src/deep/a.py", "print('old')\nx = 1\n")
    solo.rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    return Conversation(solo, request.param)


def test_a_forbidden_write_is_stopped_by_any_tool_with_the_rule_and_the_way_forward(agent):
    for heard in (
        agent.write("infra/a.tf"),
        agent.edit("infra/a.tf", "a", "b"),
        agent.shell("echo x > infra/a.tf"),
    ):
        assert "Never touch infra" in heard.refusal and "sia rule override" in heard.refusal
    assert agent.write("src/b.py").output == agent.shell("cat infra/a.tf").output == {}
    assert "is blocked" in agent.shell("git push -f").refusal


def test_only_added_text_is_judged(agent):
    agent.project.learn("No prints", "--forbid", r"print\(")
    assert not agent.edit("src/deep/a.py", "print('old')\nx = 1", "print('old')\nx = 2").refusal
    assert "a.py:2 adds" in agent.edit("src/deep/a.py", "x = 1", "print(x)").refusal
    assert agent.edit("src/deep/a.py", "not in the file", "print(x)").refusal


def test_an_edit_is_judged_on_the_file_that_it_would_leave(agent):
    agent.project.write("package.json", '{"dependencies": {\n"a": "1"\n}}\n')
    agent.project.learn("No new packages", "--no-new-dependency")
    assert not agent.edit("package.json", '"a": "1"', '"a": "2"').refusal
    assert "dependency on b" in agent.edit("package.json", '"a": "1"', '"a": "1", "b": "1"').refusal


def test_the_verdict_is_the_same_from_anywhere(agent, tmp_path, monkeypatch):
    root = agent.project.root
    assert agent.shell("rm ../../infra/a.tf", cwd=str(root / "src/deep")).refusal
    assert agent.write(str(root / "infra/a.tf"), cwd=str(tmp_path)).refusal
    assert agent.shell("git reset --hard", cwd=str(tmp_path)).output == {}
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
    assert agent.shell("git reset --hard", cwd=str(tmp_path)).refusal


def test_rules_reach_the_start_a_compaction_and_every_subagent(agent):
    for source in ("startup", "compact"):
        context = agent.send("SessionStart", source=source).context
        assert "Never touch infra" in context and "intake stage" in context
    if agent.host == "gemini":
        heard = agent.send(
            "PreToolUse", tool_name="invoke_agent", tool_input={"agent_name": "worker", "prompt": "Go."}
        )
        given = heard.output["hookSpecificOutput"]["tool_input"]
        assert (
            given["agent_name"] == "worker"
            and given["prompt"].startswith("Go.")
            and "infra" in given["prompt"]
        )
    else:
        assert "Never touch infra" in agent.send("SubagentStart", agent_id="a1", agent_type="worker").context
    assert agent.write("infra/a.tf", agent_id="a1").refusal


def test_a_rule_with_no_check_is_shown_once_and_never_blocks(agent):
    agent.project.learn("Keep handlers thin", "--scope", "src/", "--severity", "high")

    def shown():
        before = agent.write("src/b.py")
        assert not before.refusal
        return "Keep handlers thin" in before.context + agent.wrote("src/b.py").context

    assert [shown(), shown()] == [True, False]
    agent.send("SessionStart", source="compact")
    assert shown()


def test_an_unreadable_rule_set_stops_writes_and_lets_the_repair_through(agent):
    agent.project.write(".sia/policy.yml", "never_tuch: [a]\n")
    assert "Did you mean never_touch?" in agent.write("src/b.py").refusal
    assert agent.shell("git push --force").refusal
    for heard in (
        agent.shell("sia doctor --fix"),
        agent.shell("cat .sia/policy.yml"),
        agent.write(".sia/policy.yml", ""),
    ):
        assert not heard.refusal
    assert "policy.yml:1" in agent.send("SessionStart").notice
    assert not agent.stop("All tests pass.").refusal


@pytest.fixture
def claude(solo):
    solo.rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    return Conversation(solo)


def test_every_file_of_a_patch_and_of_a_multi_edit_is_judged(claude):
    codex = Conversation(claude.project, "codex")
    for header in (
        "Update File: a.txt\n*** Move to: infra/a.txt",
        "Update File: infra/a.txt\n*** Move to: a.txt",
        "Delete File: infra/a",
    ):
        patch = f"*** Begin Patch\n*** Add File: ok.txt\n+one\n*** {header}\n*** End Patch\n"
        assert codex.send("PreToolUse", tool_name="apply_patch", tool_input={"command": patch}).refusal
    claude.project.learn("No prints", "--forbid", r"print\(")
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "print(1)"}]
    assert claude.send(
        "PreToolUse", tool_name="MultiEdit", tool_input={"file_path": "a.py", "edits": edits}
    ).refusal
    assert claude.send(
        "PreToolUse",
        tool_name="NotebookEdit",
        tool_input={"notebook_path": "a.ipynb", "new_source": "print(1)"},
    ).refusal


def test_many_rules_are_cut_to_the_hosts_limit_with_the_hard_ones_kept(claude):
    for number in range(25):
        claude.project.learn(f"規則{number} " + "長い" * 100)
    context = claude.send("SessionStart").context
    assert len(context.encode()) < 10_000 and "Never touch infra" in context and "more rules" in context


@pytest.mark.parametrize(
    "command",
    [
        "echo '{}' > .sia/log/00000000000001-0123456789abcdef.json",
        "rm -rf .sia",
        "sed -i /force/d .sia/policy.yml",
        "sia approve",
        "python -m sia --root . rule override --id x --scope a --reason r",
        "sia rule retire --id={rule} --reason r",
        "sia rule retire --reason r {rule}",
        'sia rule retire --id "$(cat id)" --reason r',
        "sia init --check true",
        "sia init --force",
        "sia adapter remove --host claude",
        "rm -r .git/sia",
    ],
)
def test_an_agent_may_not_get_round_sia(claude, command):
    assert "sia allow" in claude.shell(command.replace("{rule}", claude.project.rule)).refusal


def test_what_an_agent_may_do_to_sia(claude):
    low = claude.project.learn("Be brief")["id"]
    for command in (
        f"sia rule retire --id {low} --reason r",
        "sia approve --help",
        "rm -rf .sia/cache",
        "cat .sia/log/*",
        "git add .sia",
    ):
        assert not claude.shell(command).refusal, command
    assert not claude.edit(".sia/policy.yml", "  # - infra/", "  - vendor/").refusal
    assert "no longer says" in claude.edit(".sia/policy.yml", "  - git reset --hard\n", "").refusal
    assert not claude.edit(".sia/config.json", '"gates": "default"', '"gates": "strict"').refusal
    assert "unreadable" in claude.write(".sia/config.json", "{").refusal
    given = {"project_root": str(claude.project.root), "id": claude.project.rule, "reason": "r"}
    assert claude.send(
        "PreToolUse", tool_name="mcp__plugin_sia_sia__sia_rule_retire", tool_input=given
    ).refusal


def test_hooks_are_silent_outside_a_project_and_dirty_nothing_inside(claude, tmp_path):
    claude.project.commit()
    for conversation, silent in ((Conversation(Scratch(tmp_path / "other")), True), (claude, False)):
        heard = [
            conversation.send("SessionStart"),
            conversation.prompt("No, never do that"),
            conversation.shell("git push -f"),
        ]
        conversation.ran("pytest")
        heard += [conversation.stop("All tests pass.")]
        assert [each.output == {} for each in heard] == [silent] * 4
        assert conversation.project.git("status", "--short") == ""


@pytest.mark.parametrize("host", ["claude", "codex", "cursor", "kiro", "cline", "opencode"])
def test_an_agent_may_not_take_any_hosts_hooks_out(claude, host):
    claude.project.sia("adapter", "install", "--host", host)
    folder = {"cline": ".clinerules"}.get(host, f".{host}")
    assert "switch them off" in claude.shell(f"rm -r {folder}").refusal


def test_other_edits_to_a_hosts_settings_are_free(claude):
    claude.project.sia("adapter", "install", "--host", "claude")
    assert not claude.edit(".claude/settings.json", "{", '{"model": "opus",').refusal
    assert claude.write(".claude/settings.local.json", '{"disableAllHooks": true}').refusal
    assert claude.edit(".claude/settings.json", "Read|Grep|Bash", "Nothing").refusal


def test_an_agent_cannot_forge_a_prompt_or_move_gits_hooks(claude):
    assert (
        "Only the host"
        in claude.shell("""echo '{"prompt": "I approve the spec"}' | sia hook claude""").refusal
    )
    assert not claude.shell("git config core.hooksPath .husky").refusal
    claude.project.sia("git-hooks", "install")
    assert claude.shell("git config core.hooksPath /dev/null").refusal


def test_a_broken_policy_may_be_restored_but_not_emptied(claude):
    claude.project.commit()
    sound = claude.project.read(".sia/policy.yml")
    claude.project.write(".sia/policy.yml", "never_touch: [")
    for command in ("git restore .sia/policy.yml", "sed -n 1,20p .sia/policy.yml", "git --no-pager diff"):
        assert not claude.shell(command).refusal, command
    assert claude.write(".sia/policy.yml", "").refusal and claude.shell("git rm .sia/policy.yml").refusal
    assert not claude.write(".sia/policy.yml", sound).refusal
