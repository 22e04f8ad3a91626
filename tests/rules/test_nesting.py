"""The root forbids generated files and one command. `packages/api` has a store, and rules, of its own."""

import pytest
from hooking import Conversation
from support import Scratch


@pytest.fixture
def root(tmp_path):
    project = Scratch(tmp_path / "repository")
    project.sia("init", "--mode", "solo")
    project.learn("Leave generated code alone", "--scope", "**/generated/**", "--never-touch")
    project.learn("Never deploy", "--block-command", "make deploy")
    project.write("packages/api/package.json", "{}")
    api = Scratch(project / "packages/api", git=False)
    api.sia("init", "--mode", "solo")
    api.learn("Leave the schema alone", "--scope", "schema/", "--never-touch")
    api.learn("Never seed", "--block-command", "make seed")
    project.commit()
    return project


@pytest.fixture
def api(root):
    return Scratch(root / "packages/api", git=False)


def write(project, path):
    talk = Conversation(project)
    return talk.send("PreToolUse", **talk.writing(path))


def run(project, command):
    return Conversation(project).send("PreToolUse", tool_name="Bash", tool_input={"command": command})


@pytest.mark.parametrize(
    ("path", "is_refused"), [("generated/x", True), ("schema/x", True), ("src/x", False)]
)
def test_a_write_is_held_to_both_projects_from_either_folder(root, api, path, is_refused):
    for project, named in ((api, path), (root, f"packages/api/{path}")):
        assert bool(write(project, named).refusal) == is_refused
        assert project.is_clear("--scope", named) != is_refused
        assert project.is_clear("--command", f"echo 1 > {named}") != is_refused
    api.write(path, "1\n")
    root.git("add", "-A")
    for project, named in ((api, path), (root, f"packages/api/{path}")):
        for flags in ((), ("--staged",), ("--base", "HEAD")):
            found = project.call("check", *flags).json["findings"]
            assert [each["path"] for each in found if each["code"] == "rule-broken"] == [named] * is_refused


def test_each_command_guard_holds_inside_the_package(root, api):
    for project, command in ((api, "make deploy"), (root, "cd packages/api && make seed")):
        assert "is blocked" in run(project, command).refusal
        assert not project.is_clear("--command", command)
    assert not run(root, "make seed").refusal and root.is_clear("--command", "make seed")


def test_the_packages_gate_refuses_and_says_where_the_rule_can_be_lifted(root, api):
    api.sia("change", "start", "client", "--quick", "Update the client")
    api.write("generated/x", "1\n")
    (found,) = [each for each in api.call("advance").json["findings"] if each["code"] == "rule-broken"]
    assert (
        f"sia --root {root.root} rule override" in found["fix"] and "packages/api/generated/x" in found["fix"]
    )


def test_the_persons_permission_reaches_the_roots_rule_from_the_package(root, api):
    root.learn("Ask before touching billing", "--scope", "**/billing/**", "--require-review")
    talk = Conversation(api, "codex")
    heard = talk.send("PreToolUse", **talk.writing("billing/x.py"))
    talk.send("UserPromptSubmit", prompt=heard.line)
    assert heard.refusal and not talk.send("PreToolUse", **talk.writing("billing/x.py")).refusal


def test_rules_stop_at_the_top_of_a_repository(root):
    other = Scratch(root / "checkouts/other")
    other.sia("init", "--mode", "solo")
    assert not write(other, "generated/x").refusal and other.is_clear("--scope", "generated/x")
