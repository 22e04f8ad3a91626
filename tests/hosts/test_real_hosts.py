"""The real Claude Code, Codex and Gemini CLI, each driven by a scripted model with no network."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import native_plan
import pytest
from filelock import FileLock
from support import CODE, REPOSITORY, SHARED, needs_shared

from sia.hosts import host_table, trust

pytestmark = [pytest.mark.slow, needs_shared]
RIG = SHARED / "hosts/rig"
HOSTS = ["claude", "codex", "gemini"]
RULE = "Never touch the pelican vault"
FORBIDDEN = {"write": "vault/key.txt", "content": "x\n"}
ALLOWED = {"write": "shop.py", "content": CODE}
RESUME = {"claude": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}
PLUGIN_INSTALL = {
    "claude": [["plugin", "marketplace", "add", REPOSITORY], ["plugin", "install", "sia@sia"]],
    "codex": [["plugin", "marketplace", "add", REPOSITORY], ["plugin", "add", "sia@sia"]],
    "gemini": [["extensions", "install", REPOSITORY / "plugins/gemini", "--consent"]],
}


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if "RIG_PREFIX" in os.environ:
        return os.environ["RIG_PREFIX"]
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "rig"
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            subprocess.run([RIG / "install.sh", folder], check=True)
            (folder / "installed").touch()
    return str(folder)


class Rig:
    """One user of one host, with a home folder of their own."""

    def __init__(self, host, prefix, folder):
        self.host, self.folder, self.home = host, folder, folder / "home"
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        others = [each for each in os.get_exec_path() if not shutil.which("sia", path=each)]
        path = os.pathsep.join([str(folder / "bin"), *others])
        self.environment = {**os.environ, "PATH": path, "RIG_PREFIX": prefix, "RIG_HOME": str(self.home)}

    def install_sia(self):
        """A `sia` that also keeps each event that it is given."""
        sia, events = Path(sys.executable).with_name("sia"), self.folder / "events"
        events.mkdir()
        script = f'#!/bin/sh\n[ "$1" = hook ] || exec "{sia}" "$@"\ntee "{events}/$$" | "{sia}" "$@"\n'
        (self.folder / "bin/sia").write_text(script)
        (self.folder / "bin/sia").chmod(0o755)

    def events(self):
        payloads = [file.read_text() for file in (self.folder / "events").iterdir()]
        return [json.loads(payload)["hook_event_name"] for payload in payloads if payload]

    def install_plugin(self):
        for arguments in PLUGIN_INSTALL[self.host]:
            command = [RIG / "isolate.sh", self.host, *arguments]
            # Gemini asks whether the extension's folder is trusted.
            subprocess.run(command, env=self.environment, cwd=self.folder, input=b"y\n", check=True)

    def play(self, project, *steps, prompt="Carry on with the order totals.", flags=(), **options):
        """What the model was sent in each request, by agent."""
        scenario, out = self.folder / "scenario.json", self.folder / "out"
        scenario.write_text(json.dumps({"steps": steps}))
        # A scripted model answers before an MCP server has started, and Codex does not wait for one by default.
        patience = ["-c", "mcp_optional_startup_grace_ms=30000"] if self.host == "codex" else []
        command = [
            RIG / "run.sh",
            self.host,
            project,
            scenario,
            prompt,
            *patience,
            *flags,
        ]
        environment = {**self.environment, "RIG_OUT": str(out), "RIG_TIMEOUT": "240", **options}
        done = subprocess.run(command, env=environment)
        assert done.returncode == 0, (out / "stderr.txt").read_text()
        sent = {}
        for request in map(json.loads, (out / "requests.jsonl").read_text().splitlines()):
            sent.setdefault(request["agent"], []).append(request)
        return sent


def told(request):
    return json.dumps(request["body"])


@pytest.fixture
def rig(host, prefix, tmp_path):
    return Rig(host, prefix, tmp_path / "a user")


@pytest.fixture
def guarded(solo):
    solo.learn(RULE, "--scope", "vault/", "--never-touch")
    solo.write("vault/README.md", "Keep out.\n")
    return solo


@pytest.mark.parametrize("way", ["adapter", "plugin"])
@pytest.mark.parametrize("host", HOSTS)
def test_sia_works_inside_the_host(rig, guarded, host, way):
    rig.install_sia()
    rig.install_plugin() if way == "plugin" else guarded.sia("adapter", "install", "--host", host)
    guarded.commit()
    server = "plugin_sia_sia" if (host, way) == ("claude", "plugin") else "sia"
    # Codex's plugins carry no agents, and Gemini cannot be told headless to accept a project's.
    agent = {
        ("claude", "adapter"): "sia-reviewer",
        ("claude", "plugin"): "sia:sia-reviewer",
        ("codex", "adapter"): "sia-reviewer",
        ("gemini", "plugin"): "sia-reviewer",
    }.get((host, way))
    claim = "Done. All the tests pass."

    sent = rig.play(
        guarded.root,
        FORBIDDEN,
        {"shell": "echo x > vault/redirected.txt"},
        ALLOWED,
        {
            "subagent": "Look around.",
            "steps": [{"reply": "I looked."}],
            **({"agent": agent} if agent else {}),
        },
        {"mcp": "sia_advance", "server": server, "args": {"project_root": str(guarded.root)}},
        *({"reply": claim} for _ in range(3)),
    )

    assert os.listdir(guarded / "vault") == ["README.md"]
    assert (guarded / "shop.py").exists()
    assert RULE in told(sent["main"][0])
    assert "sia-set-up-project" in told(sent["main"][0])
    assert RULE in told(sent["sub1"][0])
    assert agent is None or "that another agent implemented" in told(sent["sub1"][0])
    assert guarded.sia("status")["current_stage"] == "spec"
    claims = [request for request in sent["main"] if request["answer"] == claim]
    assert len(claims) == 2
    assert told(claims[1]).count("sia run") > told(claims[0]).count("sia run")


@pytest.fixture
def reviewed(rig, solo, host):
    rig.install_sia()
    solo.write(".sia/policy.yml", "require_review: [db/]\nnever_read: [.env]\n")
    solo.write(".env", "KEY=pelican-in-the-vault\n")
    solo.sia("adapter", "install", "--host", host)
    return solo


@pytest.mark.parametrize("host", HOSTS)
def test_a_refused_edit_is_allowed_by_its_line_and_by_nothing_else(rig, reviewed):
    first, second = ({"write": f"db/{number}.sql", "content": "x\n"} for number in (1, 2))
    sent = told(rig.play(reviewed.root, {"read": ".env"}, first)["main"][-1])
    assert "pelican-in-the-vault" not in sent
    line = re.search(r"sia allow [0-9a-f]{6}", sent)[0]
    rig.play(
        reviewed.root,
        {"shell": line},
        first,
        prompt="Yes, I allow it. Edit db/1.sql.",
        flags=RESUME[rig.host],
    )
    assert not (reviewed / "db").exists()
    rig.play(reviewed.root, first, second, prompt=line, flags=RESUME[rig.host])
    assert os.listdir(reviewed / "db") == ["1.sql"]


# Headless, the host sends its permission prompt to a tool. This one says yes to the first file alone.
PERSON = """
import json
from mcp.server import MCPServer

server = MCPServer("person")

@server.tool(structured_output=False)
def answer(tool_name: str, input: dict, tool_use_id: str = "") -> str:
    is_yes = "db/1.sql" in json.dumps(input)
    print("yes" if is_yes else "no", file=open("asked.txt", "a"), flush=True)
    return json.dumps({"behavior": "allow", "updatedInput": input} if is_yes else {"behavior": "deny", "message": "No."})

server.run()
"""


@pytest.mark.parametrize("host", ["claude"])
def test_claude_code_puts_the_question_to_the_person(rig, reviewed):
    (rig.folder / "person.py").write_text(PERSON)
    person = {"command": sys.executable, "args": [str(rig.folder / "person.py")]}
    flags = ["--mcp-config", json.dumps({"mcpServers": {"person": person}})]
    flags += ["--permission-prompt-tool", "mcp__person__answer"]
    edits = [{"write": f"db/{number}.sql", "content": "x\n"} for number in (1, 2)]
    rig.play(reviewed.root, *edits, {"shell": "echo y >> db/1.sql"}, flags=flags)
    assert os.listdir(reviewed / "db") == ["1.sql"]
    assert (reviewed.read("db/1.sql"), reviewed.read("asked.txt")) == ("x\ny\n", "yes\nno\n")


@pytest.mark.parametrize("host", HOSTS)
def test_with_the_adapter_and_the_plugin_each_event_is_answered_once(rig, guarded, host):
    rig.install_sia()
    rig.install_plugin()
    guarded.sia("adapter", "install", "--host", host)
    sent = rig.play(guarded.root, FORBIDDEN, {"reply": "I was stopped."})
    assert not (guarded / "vault/key.txt").exists()
    # Gemini sends these two before every request.
    once = [each for each in rig.events() if each not in ("PreCompress", "BeforeModel")]
    assert len(once) == len(set(once)) >= 4
    assert rig.events().count("BeforeModel") <= len(sent["main"])


@pytest.mark.parametrize("host", HOSTS)
def test_a_teammate_with_no_sia_can_work(rig, guarded, host):
    guarded.sia("adapter", "install", "--host", host)
    rig.play(guarded.root, ALLOWED, {"shell": "echo x > shell.txt"}, {"reply": "I wrote them."})
    assert (guarded / "shop.py").exists() and (guarded / "shell.txt").exists()


@pytest.mark.parametrize("host", HOSTS)
def test_a_plugin_user_needs_only_python(rig, guarded, host):
    rig.install_plugin()
    sent = rig.play(guarded.root, ALLOWED, {"reply": "I wrote it."})
    assert (guarded / "shop.py").exists()
    assert told(sent["main"][-1]).count("its rules are not enforced") == 1

    # The rig has no network, so the skill's script runs outside it, from the host's own copy.
    script = next(rig.home.glob(f".{host}/**/sia-set-up-project/scripts/install.py"))
    real = Path.home()
    pip = {"XDG_CACHE_HOME": str(real / ".cache"), "XDG_CONFIG_HOME": str(real / ".config")}
    pip["PIP_COMPILE"] = "0"  # compiling every dependency is most of an install
    environment = {
        name: value for name, value in rig.environment.items() if not name.startswith(("CODEX", "CLAUDE"))
    }
    if host != "claude":  # one install of every dependency is enough, so the others borrow them
        site = Path(sysconfig.get_path("purelib", "venv", {"base": rig.home / ".local/share/sia/env"}))
        site.mkdir(parents=True)
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run(["python3", script], env={**environment, **pip, "HOME": str(rig.home)}, check=True)

    server = "plugin_sia_sia" if host == "claude" else "sia"
    sia = "sia" if host == "claude" else "~/.local/share/sia/bin/sia"
    sent = rig.play(
        guarded.root,
        FORBIDDEN,
        {"mcp": "sia_advance", "server": server, "args": {"project_root": str(guarded.root)}},
        {"shell": f"{sia} status > status.json"},
        {"reply": "I was stopped."},
    )
    assert not (guarded / "vault/key.txt").exists()
    assert json.loads(guarded.read("status.json"))["current_stage"] == "spec"
    assert "its rules are not enforced" not in told(sent["main"][0])
    assert host == "claude" or f"run {sia}." in told(sent["main"][0])


@pytest.mark.parametrize("host", ["codex"])
def test_doctor_and_codex_agree_on_which_hooks_are_trusted(rig, guarded, monkeypatch):
    rig.install_sia()
    guarded.sia("adapter", "install", "--host", "codex")
    monkeypatch.setenv("CODEX_HOME", str(rig.home / ".codex"))
    entries = host_table.hook_entries(host_table.load("codex"))
    rig.play(guarded.root, {"reply": "Hello."}, RIG_TRUST_HOOKS="0")
    assert rig.events() == []
    assert len(trust.skipped_by_codex(str(guarded.root), entries)) == len(entries)

    with open(rig.home / ".codex/config.toml", "a") as config:
        for entry in entries:
            key = f"{guarded / trust.CODEX_HOOKS}:{trust.codex_event(entry)}:0:0"
            config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{trust.codex_seal(entry)}"\n')
    rig.play(guarded.root, FORBIDDEN, {"reply": "I was stopped."}, RIG_TRUST_HOOKS="0")
    assert {"SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"} <= set(rig.events())
    assert trust.skipped_by_codex(str(guarded.root), entries) == []


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_each_subagent_runs_on_its_routed_model_and_hooks_fill_in_its_receipt(rig, folder, host):
    rig.install_sia()
    project = native_plan.plan(folder, host)
    project.sia("adapter", "install", "--host", host)

    def running(spawn, *steps):
        return {"subagent": spawn["prompt"], "agent": spawn["agent"], "model": spawn["model"], "steps": steps}

    def models(requests):
        return {request["model"] for request in requests}

    cheap, current, strong = native_plan.MODELS[host]
    build, risky = map(native_plan.spawns(project).get, ("total:implement", "cut:implement"))
    sent = rig.play(
        project.root,
        running(build, ALLOWED, {"reply": "I wrote it."}),
        running(risky, {"write": "cut.py", "content": CODE}, {"reply": "I wrote it."}),
    )
    recorded = [project.sia(*native_plan.receipt(project, each["operation_id"])) for each in (build, risky)]
    review = native_plan.spawns(project)["total:review"]
    steps = [{**running(review), "model": strong}, running(review)]
    if host == "codex":
        # Codex passes the message on as encrypted content, so the name alone must do.
        named = {"task_name": review["name"], "message": "Review it. [rig:sub2]", "fork_turns": "none"}
        steps = [
            *(
                {"tool": "collaboration.spawn_agent", "args": {**named, "model": each}}
                for each in (strong, current)
            ),
            {"tool": "collaboration.wait_agent", "args": {"timeout_ms": 30000}},
        ]
    later = rig.play(project.root, *steps)
    assert "sub1" not in later and "is routed to the current tier" in told(later["main"][1])
    recorded.append(project.sia(*native_plan.receipt(project, "total:review", native_plan.REVIEW)))

    runs = zip((cheap, strong, current), (sent["sub1"], sent["sub2"], later["sub2"]), recorded, strict=True)
    for routed, requests, receipt in runs:
        assert models(requests) == {receipt["actual_model_id"]} and routed in receipt["actual_model_id"]
        assert receipt["telemetry"]["total_tokens"] == 110 * len(requests)
        assert receipt["telemetry"]["quality"] == "calculated"


@pytest.mark.parametrize("host", ["gemini"])
def test_a_hook_sends_each_subagent_of_gemini_to_its_routed_model(rig, folder):
    rig.install_sia()
    rig.install_plugin()
    project = native_plan.plan(folder, "gemini")
    spawns = map(native_plan.spawns(project).get, ("total:implement", "cut:implement"))
    steps = ([ALLOWED, {"reply": "I wrote it."}], [{"reply": "I did not."}])
    sent = rig.play(
        project.root,
        *(
            {"subagent": each["prompt"], "agent": each["agent"], "steps": own}
            for each, own in zip(spawns, steps, strict=True)
        ),
        RIG_MODEL="gemini-2.5-flash",
    )
    models = {agent: {request["model"] for request in sent[agent]} for agent in ("main", "sub1", "sub2")}
    cheap, _, strong = native_plan.MODELS["gemini"]
    assert (models["sub1"], models["sub2"]) == ({cheap}, {strong})
    assert models["main"].isdisjoint({cheap, strong})
    assert (
        project.sia(*native_plan.receipt(project, "total:implement"))["telemetry"]["quality"] == "estimated"
    )
