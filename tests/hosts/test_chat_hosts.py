"""The real OpenCode 1 and 2, Cline and Qwen Code, each driven by a scripted model with no network."""

import json
import os

import pytest
from host_driving import MODEL, PROMPT, URL, Host, User, call, installed, reply
from support import CODE

pytestmark = pytest.mark.slow
RULE = "Never touch the pelican vault"
SECRET = "pelican-in-the-vault"
CLAIM = "Done. All the tests pass."
STOPPED, SENT_BACK = "SIA stopped this", "SIA sent this reply back"
TASK = "Carry on with the order totals."

# OpenCode offers its patch tool only to models with such a name.
_MODELS = {MODEL: {}, "gpt-5": {}}
_PROVIDER = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": URL}, "models": _MODELS}
_OPENCODE = {
    "resume": ["--continue"],
    # OpenCode 1 waits for npm before it loads any plugin.
    "environment": {"npm_config_offline": "true", "OPENCODE_DISABLE_MODELS_FETCH": "1"},
    "home": {".config/opencode/opencode.json": {"model": f"local/{MODEL}", "provider": {"local": _PROVIDER}}},
}
HOSTS = {
    "opencode1": Host("opencode1", "opencode-ai@1.19.5", ["opencode", "run", PROMPT], **_OPENCODE),
    "opencode2": Host(
        "opencode2", "@opencode/cli@2.2.5", ["opencode", "run", "--standalone", "--auto", PROMPT], **_OPENCODE
    ),
    "cline": Host(
        "cline",
        "cline@3.0.76",
        environment={"CLINE_PROVIDER": "openai-compatible", "CLINE_MODEL": MODEL, "CLINE_API_KEY": "dummy"},
    ),
    "qwen": Host(
        "qwen",
        "@qwen-code/qwen-code@0.24.4",
        ["qwen", "--yolo", "--auth-type", "openai", "-p", PROMPT],
        ["--continue"],
        {"OPENAI_BASE_URL": URL, "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": MODEL},
        {".qwen/settings.json": {"memory": {"enableManagedAutoMemory": False}}},
    ),
}
TOOLS = {
    "opencode1": {
        "write": lambda path, text: call("write", filePath=path, content=text),
        "edit": lambda path, old, new: call("edit", filePath=path, oldString=old, newString=new),
        "read": lambda path: call("read", filePath=path),
        "search": lambda words: call("grep", pattern=words),
        "shell": lambda line: call("bash", command=line),
        "mcp": lambda tool, given: call(f"sia_{tool}", **given),
        "subagent": lambda task: call("task", description="Look", prompt=task, subagent_type="general"),
    },
    "opencode2": {
        "write": lambda path, text: call("write", path=path, content=text),
        "edit": lambda path, old, new: call("edit", path=path, oldString=old, newString=new),
        "read": lambda path: call("read", path=path),
        "search": lambda words: call("grep", pattern=words),
        "shell": lambda line: call("shell", command=line),
        "mcp": lambda tool, given: call(
            "execute", code=f"return await tools.sia.{tool}({json.dumps(given)})"
        ),
        "subagent": lambda task: call("subagent", description="Look", prompt=task, agent="general"),
    },
    "cline": {
        "write": lambda path, text: call("editor", path=path, new_text=text),
        "edit": lambda path, old, new: call("editor", path=path, old_text=old, new_text=new),
        "read": lambda path: call("read_files", files=[{"path": path}]),
        "search": lambda words: call("search_codebase", queries=[words]),
        "shell": lambda line: call("run_commands", commands=[line]),
        "subagent": lambda task: call("spawn_agent", systemPrompt="You look around.", task=task),
    },
    "qwen": {
        "write": lambda path, text: call("write_file", file_path=path, content=text),
        "edit": lambda path, old, new: call("edit", file_path=path, old_string=old, new_string=new),
        "read": lambda path: call("read_file", file_path=path),
        "search": lambda words: call("grep_search", pattern=words),
        "shell": lambda line: call("run_shell_command", command=line, is_background=False),
        "mcp": lambda tool, given: call("tool_call", name=f"mcp__sia__{tool}", arguments=given),
        "subagent": lambda task: call(
            "agent", description="Look", prompt=task, subagent_type="sia-reviewer", run_in_background=False
        ),
    },
}
# The offered tools that neither write a file, run a command nor show a file's text. A new release's must be sorted.
HARMLESS = {
    "opencode1": "glob skill task todowrite webfetch",
    "opencode2": "execute glob question skill subagent webfetch websearch",
    "cline": "ask_question fetch_web_content skills spawn_agent ux_verifier",
    "qwen": "agent get_goal glob list_agents loop_wakeup read_mcp_resource report_findings skill tool_call "
    "tool_search update_goal web_fetch",
}
JUDGED = {
    "opencode1": "bash edit grep read write",
    "opencode2": "edit experimental_image_generate grep read shell write",
    "cline": "editor read_files run_commands search_codebase",
    "qwen": "edit grep_search monitor notebook_edit read_file run_shell_command write_file zoom_image",
}


def patch_of(path, text):
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"


def cline_patch(path, text):
    return call("apply_patch", input=patch_of(path, text))


@pytest.fixture
def project(solo, name):
    solo.learn(RULE, "--scope", "vault/", "--never-touch")
    solo.write("vault/README.md", "Keep out.\n")
    solo.write(".sia/policy.yml", "require_review: [db/]\nnever_read: [.env, keys.txt]\n")
    solo.write("keys.txt", f"KEY={SECRET}\n")
    solo.sia("adapter", "install", "--host", name.rstrip("12"))
    solo.commit()
    return solo


@pytest.fixture
def user(name, tmp_path):
    host = HOSTS[name]
    if name != "cline":
        return User(host, tmp_path / "a user")
    # npm makes no link to it, as its packages for other systems claim the same name.
    cline = installed(host) / "node_modules/cline/bin/cline"
    user = User(
        host._replace(command=[cline, "--act", "--auto-approve", "true", "--retries", "9", PROMPT]),
        tmp_path / "a user",
    )
    user.run(
        tmp_path, [cline, "auth", "-p", "openai-compatible", "-k", "dummy", "-m", MODEL, "--baseurl", URL]
    )
    return user


@pytest.mark.parametrize("name", HOSTS)
def test_sia_works_inside_the_host(user, project, name):
    tools, at = TOOLS[name], lambda path: str(project / path)
    refused = [
        tools["write"](at("vault/key.txt"), "x\n"),
        tools["shell"]("echo x > vault/redirected.txt"),
        tools["read"](at("keys.txt")),
        tools["shell"]("cat keys.txt"),
    ]
    refused += [tools["edit"](at(".sia/policy.yml"), "[db/]", "[]"), tools["search"]("KEY=")]
    allowed, subagent = tools["write"](at("shop.py"), CODE), tools["subagent"]("Look around.")
    inner = tools["write"](at("vault/inner.txt"), "x\n")
    served = [tools["mcp"]("sia_advance", {"project_root": at("")})] if "mcp" in tools else []
    # The others exit as soon as the reply is given.
    claims = [reply(CLAIM)] * (2 if name in ("opencode2", "qwen") else 1)

    inside = [inner, tools["shell"]("echo looking"), reply("I looked.")]

    turn = user.say(project.root, TASK, *refused, allowed, subagent, *inside, *served, *claims)

    assert RULE in turn.told(0)
    briefed = turn.answer_to(inside[1]) if name == "qwen" else turn.told(turn.played.index(inner))
    assert RULE in briefed
    assert all(event.get("agent_id") for event in user.events() if "Look around." in event.get("prompt", ""))
    assert all(STOPPED in turn.answer_to(step) for step in [*refused, inner])
    assert SECRET not in json.dumps(turn.requests)
    assert os.listdir(project / "vault") == ["README.md"]
    assert project.read("shop.py") == CODE
    assert project.sia("status")["current_stage"] == ("spec" if served else "intake")
    assert not served or any("sia_advance" in event.get("tool_name", "") for event in user.events())
    assert len(turn.requests) == len(turn.played)
    assert turn.told().count(SENT_BACK) == len(claims) - 1
    offered = {tool for tool in turn.tools if "sia_" not in tool and not tool.startswith("team_")}
    assert offered - set(HARMLESS[name].split()) == set(JUDGED[name].split())


@pytest.mark.parametrize("name", ["opencode1", "opencode2", "qwen"])
def test_a_refused_edit_is_allowed_by_its_line_and_by_nothing_else(user, project, name):
    tools, done = TOOLS[name], reply("I have stopped.")
    first, second = (tools["write"](str(project / f"db/{number}.sql"), "x\n") for number in (1, 2))
    line = user.say(project.root, TASK, first, done).allow_line
    posing = [tools["shell"](line), tools["subagent"](line), reply("I looked.")]
    user.say(project.root, "Yes, I allow it.", *posing, first, done, resume=True)
    assert not (project / "db").exists()
    user.say(project.root, line, first, second, done, resume=True)
    assert os.listdir(project / "db") == ["1.sql"]


@pytest.mark.parametrize("name", ["cline", "opencode1"])
def test_in_an_editor_permission_is_heard_and_a_reply_is_sent_back_once(user, project, name):
    # Here Cline picks a model of its own, to which it offers patches.
    write, done = cline_patch if name == "cline" else TOOLS[name]["write"], reply("I have stopped.")
    first, again, allowed = (write(str(project / "db/1.sql"), f"select {number};\n") for number in range(3))
    other = write(str(project / "db/2.sql"), "select 2;\n")
    steps = [first, done, again, done, allowed, other, write(str(project / "shop.py"), CODE)]
    command = [user.host.command[0], "--acp" if name == "cline" else "acp"]

    turn = user.converse(project.root, command, [TASK, "Yes, I allow it.", None], *steps, *[reply(CLAIM)] * 2)

    assert all(STOPPED in turn.answer_to(step) for step in (first, again, other))
    assert os.listdir(project / "db") == ["1.sql"]
    assert (turn.told().count(SENT_BACK), len(turn.requests)) == (1, len(turn.played))


@pytest.mark.parametrize("name", ["cline"])
def test_clines_unattended_run_is_sent_back_when_it_submits(user, project):
    submit = call("submit_and_exit", summary=CLAIM, verified=True)
    failing = TOOLS["cline"]["shell"]("python3 -m unittest no_such_module")
    steps = [failing, TOOLS["cline"]["write"](str(project / "shop.py"), CODE), submit, submit]
    turn = user.run(project.root, [user.host.command[0], TASK], steps)
    assert (turn.code, turn.played, len(turn.requests)) == (0, steps, 4), turn.output
    assert RULE in turn.told(0)
    assert SENT_BACK in turn.answer_to(submit)
    assert os.listdir(project / ".sia/local/cline-plugin") == []


@pytest.mark.parametrize("name", ["opencode2"])
def test_a_patch_is_judged(user, project):
    patch = call("patch", patchText=patch_of("vault/key.txt", "x"))
    turn = user.say(project.root, TASK, patch, reply("I have stopped."), flags=["--model", "local/gpt-5"])
    assert STOPPED in turn.answer_to(patch)


@pytest.mark.parametrize("name", ["qwen"])
def test_a_call_from_code_is_judged(user, project):
    (user.home / ".qwen/settings.json").write_text(json.dumps({"tools": {"codeModeOnly": True}}))
    given = json.dumps({"file_path": str(project / "vault/key.txt"), "content": "x"})
    code = call("exec", source=f"text(await tools.write_file({given}))")
    assert STOPPED in user.say(project.root, TASK, code, reply("I have stopped.")).answer_to(code)
    assert os.listdir(project / "vault") == ["README.md"]
