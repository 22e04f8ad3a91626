"""The same feature in other tools, by the steps that each one's own skills or packets give an agent."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import ceremony_work as work
import peers
from ceremony_tally import Tally
from projects import run, write
from timing import pip_install

SPEC_KIT, TASK_MASTER = "Spec Kit 1.2.3", "Task Master 0.43.1"


def _npm(folder: Path, package: str, program: str) -> Path:
    if not (installed := folder / "node_modules/.bin" / program).exists():
        folder.mkdir(exist_ok=True)
        run(folder, "npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", package)
    return installed


def _pip(folder: Path, package: str, program: str) -> Path:
    if not (installed := folder / "bin" / program).exists():
        pip_install(folder, package)
    return installed


def openspec(root: Path, tools: Path) -> Tally:
    """Its propose, apply and archive skills, with one `archive` for the last one's edits by hand."""
    os.environ.update(OPENSPEC_TELEMETRY="0", DO_NOT_TRACK="1", OPENSPEC_NO_UPDATE_CHECK="1")
    program = _npm(tools / "openspec", f"@fission-ai/openspec@{peers.OPENSPEC.split()[1]}", "openspec")
    run(root, program, "init", "--tools", "claude", ".")
    tally, folder, about = Tally(root), f"openspec/changes/{work.NAME}", ("--change", work.NAME, "--json")
    tasks = "## 1. Durations\n\n" + "".join(
        f"- [ ] 1.{n} {each[1]}\n" for n, each in enumerate(work.PARTS, 1)
    )
    deltas = "".join(
        f"### Requirement: {task}\n{text.replace('must', 'MUST')}\n\n"
        f"#### Scenario: {task}\n- **WHEN** an option is a duration\n- **THEN** this holds\n\n"
        for text, task, _ in work.PARTS
    )
    artifacts = {
        "proposal": ("proposal.md", f"## Why\n\n{work.PURPOSE}\n\n## What Changes\n\n- A new type.\n"),
        "specs": ("specs/durations/spec.md", f"## ADDED Requirements\n\n{deltas}"),
        "design": ("design.md", "## Context\n\nOne more subclass of ParamType.\n"),
        "tasks": ("tasks.md", tasks),
    }
    tally.call(program, "context", "--json")
    tally.call(program, "new", "change", work.NAME)
    tally.call(program, "status", *about)
    for artifact, (name, content) in artifacts.items():
        tally.call(program, "instructions", artifact, *about)
        write(root, f"{folder}/{name}", content)
        tally.call(program, "status", *about)
    tally.call(program, "instructions", "apply", *about)
    work.build_feature(root)
    write(root, f"{folder}/tasks.md", tasks.replace("[ ]", "[x]"))
    tally.call(program, "archive", work.NAME, "--yes")
    tally.read(*(root / f".claude/skills/openspec-{each}/SKILL.md" for each in ("propose", "apply-change")))
    return tally


def spec_kit(root: Path, tools: Path) -> Tally:
    """Its specify, plan, tasks and implement skills, which say most of what its scripts do not."""
    program = _pip(tools / "spec-kit", f"specify-cli=={SPEC_KIT.split()[2]}", "specify")
    flags = ("--here", "--force", "--non-interactive", "--ignore-agent-tools", "--script", "sh")
    run(root, program, "init", *flags, "--integration", "claude")
    tally, folder, scripts = Tally(root), f"specs/001-{work.NAME}", root / ".specify/scripts/bash"
    write(root, f"{folder}/spec.md", work.SPEC)
    write(root, ".specify/feature.json", json.dumps({"feature_directory": folder}))
    tally.call("bash", scripts / "setup-plan.sh", "--json")
    tally.call("bash", scripts / "setup-tasks.sh", "--json")
    write(root, f"{folder}/tasks.md", work.PLAN)
    tally.call("bash", scripts / "check-prerequisites.sh", "--json", "--require-tasks", "--include-tasks")
    work.build_feature(root)
    steps = ("specify", "plan", "tasks", "implement")
    tally.read(*(root / f".claude/skills/speckit-{each}/SKILL.md" for each in steps))
    return tally


def task_master(root: Path, tools: Path) -> Tally:
    """Tasks are added by hand, since reading them from a spec takes a model."""
    os.environ.update(TASKMASTER_SKIP_AUTO_UPDATE="1")
    program = _npm(tools / "task-master", f"task-master-ai@{TASK_MASTER.split()[2]}", "task-master")
    write(root, ".taskmaster/config.json", json.dumps({"global": {"anonymousTelemetry": False}}))
    write(root, ".taskmaster/tasks/tasks.json", json.dumps({"master": {"tasks": [], "metadata": {}}}))
    tally = Tally(root)
    for text, task, _ in work.PARTS:
        tally.call(program, "add-task", "--title", task, "--description", text)
    work.build_feature(root)
    for number in range(1, len(work.PARTS) + 1):
        tally.call(program, "next")
        tally.call(program, "set-status", "--id", str(number), "--status", "done")
    return tally


def sia_package(root: Path, tools: Path) -> Tally:
    """It has no solo mode, so each task is prepared, dispatched and reviewed. Here there is one task."""
    program = _pip(tools / "sia-package", peers.OLD.replace(" ", "=="), "sia")
    run(root, program, "init")
    tally = Tally(root)
    tally.call(program, "next", "--json")
    tally.call(program, "advance")
    documents = {"spec": work.SPEC, "instructions": "Run pytest.\n", "skills": "None.\n", "plan": work.PLAN}
    for name, content in {**documents, "brief": work.PURPOSE, "report": "Done.", "review": "Sound."}.items():
        write(root, f"sdd/{name}.md", content)
    for name in documents:
        tally.call(program, "advance", "--evidence", f"sdd/{name}.md")
    work.build_feature(root)
    for words in (
        "task prepare --task t --brief sdd/brief.md --files src/click/types.py",
        "task dispatch --task t --host claude --agent-id a --native-run-id a1",
        "task finish --task t --report sdd/report.md --review sdd/review.md "
        "--reviewer-agent-id b --review-native-run-id b1",
        "integration --evidence sdd/report.md",
        "advance",
        "advance",
    ):
        tally.call(program, *words.split())
    return tally


PEERS: dict[str, Callable[[Path, Path], Tally]] = {
    peers.OLD: sia_package,
    peers.OPENSPEC: openspec,
    SPEC_KIT: spec_kit,
    TASK_MASTER: task_master,
}
