"""The projects that the benchmark measures in, made through the real commands wherever time allows."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sia.base import clock, files
from sia.store import checkpoints, log
from sia.store.store import Store

REQUIREMENTS = 20
EVENTS_PER_CHANGE = 12
_NOUNS = [
    "invoice",
    "refund",
    "coupon",
    "parcel",
    "supplier",
    "receipt",
    "voucher",
    "basket",
    "tariff",
    "ledger",
]
_DUTIES = [
    "must be exported as one row of the CSV file, with its date, amount and currency",
    "that is older than the retention period must be left out, and counted in the summary",
]
DUTIES = [f"Each {noun} {duty}." for duty in _DUTIES for noun in _NOUNS]
_DOCUMENTS = {
    "docs/intake.md": "# Intake\n\nAccountants copy figures out of the shop by hand each month. They want an export.\n",
    "docs/spec.md": "# Spec: monthly export\n\nAccountants need every record of a month in one file.\n\n"
    "## Requirements\n\n" + "".join(f"- FR-{n:03}: {duty}\n" for n, duty in enumerate(DUTIES, 1)),
    "AGENTS.md": "# Working here\n\nUse only the standard library. Code goes in `src/`, and tests go in `tests/`.\n",
    "docs/skills.md": "# Skills\n\nThe csv-export skill covers quoting and encodings. No other is needed for this work.\n",
    "docs/plan.md": "# Plan: monthly export\n\n"
    + "".join(
        f"- [ ] T{n + 1:03} {('Export', 'Expire')[n // 10]} each {_NOUNS[n % 10]}\n"
        f"  - Requirements: FR-{n + 1:03}\n  - Create: `tests/test_part_{n}.py`\n"
        for n in range(REQUIREMENTS)
    ),
}
_TEST = (
    "import unittest\n\nimport export\n\n\nclass Test(unittest.TestCase):\n"
    "    def test_part(self):\n        self.assertEqual(export.row({0}), '{0},')\n"
)
RECORD = ("record", "--outcome", "pass", "--signal", "review", "--context", "Accepted", "--severity", "low")


def run(root: Path, *command: str | Path) -> None:
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def write(root: Path, name: str, content: str) -> None:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(content, encoding="utf-8")


def _commit(root: Path) -> None:
    run(root, "git", "add", "-A")
    identity = (
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.invalid",
        "-c",
        "commit.gpgsign=false",
    )
    run(root, "git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *identity, "commit", "-qm", "Work")


def at_execution(root: Path, sia: Path, init: Sequence[str], sources: int = 10) -> Path:
    """A git repository whose change has passed the five gates before execution."""
    for name, content in _DOCUMENTS.items():
        write(root, name, content)
    for number in range(sources):
        write(root, f"src/part_{number // 50}/module_{number}.py", f"VALUE = {number}\n" * 150)
    run(root, "git", "init", "-qb", "main")
    run(root, sia, "init", *init)
    for name in _DOCUMENTS:
        run(root, sia, "advance", "--evidence", name)
    _commit(root)
    return root


def do_the_work(root: Path) -> None:
    write(root, "export.py", "def row(number):\n    return f'{number},'\n")
    for number in range(REQUIREMENTS):
        write(root, f"tests/test_part_{number}.py", _TEST.format(number + 1))
    write(root, "docs/plan.md", _DOCUMENTS["docs/plan.md"].replace("[ ]", "[x]"))


def _finished_change(number: int, model: list[Any]) -> Iterator[Any]:
    """The records of the real change under another name, carried to its end."""
    change = f"20200101T000000Z-{number:08x}"
    for record in model:
        renamed = json.loads(json.dumps(record).replace('"docs/', f'"docs/change-{number}/'))
        started = {"name": f"feature-{number}", "by_init": False} if "name" in record else {}
        yield {**renamed, **started, "change": change}
    spec = next(record for record in model if record.get("stage") == "spec")
    proof = [
        {"id": each["id"], "text": each["text"], "status": "proven", "reason": "1 linked test passed"}
        | {"tests": [f"test_part_{n}.Test.test_part"], "tasks": [f"T{n + 1:03}"]}
        for n, each in enumerate(spec["requirements"])
    ]
    yield {"type": "stage.completed", "change": change, "stage": "execution", "evidence": [], "proof": proof}
    for each in range(EVENTS_PER_CHANGE):
        event = {
            "id": f"evt-{number:08x}{each:04x}",
            "timestamp": "2020-01-01T00:00:00+00:00",
            "outcome": "PASS" if each % 3 else "DEVIATION",
            "signal_type": "review",
            "context": f"The {_NOUNS[each % 10]} export was reviewed against the spec of feature {number}.",
            "severity": "low",
            "error_class": None if each % 3 else "scope-creep",
        }
        yield {"type": "event.recorded", "event": event}
    yield {"type": "stage.completed", "change": change, "stage": "feedback", "evidence": [], "proof": proof}


def add_history(root: Path, transactions: int) -> None:
    """Put finished changes and their events before the open one. The commands would take an hour."""
    folder = root / ".sia/log"
    model = [json.loads(path.read_bytes())["records"][0] for path in sorted(folder.iterdir())]
    records = (record for number in range(transactions) for record in _finished_change(number, model))
    parents: list[str] = []
    began = int(time.time()) - 600 * transactions
    for number, record in zip(range(transactions), records, strict=False):
        moment = began + 600 * number
        made = log.build(
            [record],
            clock=moment * 1000,
            at=clock.stamp(moment),
            parents=parents,
            actor={"user": "bench", "agent": None},
        )
        (folder / log.name_of(made)).write_text(files.pretty(made), encoding="utf-8")
        parents = [made["id"]]
    _commit(root)


def add_checkpoints(root: Path) -> None:
    """Those that the commands would have left, had they written the log."""
    with Store(str(root)) as store:
        checkpoints.renew(store)


def _rule(number: int) -> Any:
    """A mix of scopes and checks, of which about one in ten covers any given source file."""
    scope, check = (
        (f"src/area{number}/", {"kind": "never-touch"}),
        (f"src/area{number}/**/*.py", None),
        (f"*.ext{number}", {"kind": "require-review"}),
        (f"docs/{{guide,api}}/part{number}*", None),
        ("**", {"kind": "block-command", "value": f"tool{number} destroy --all"}),
        (f"**/generated{number}/*", {"kind": "never-touch"}),
        ("**", {"kind": "block-command", "value": f"git push remote{number}"}),
        (f"services/s{number}/", {"kind": "max-lines", "value": "400"}),
        (f"web/part{number}/*.ts", {"kind": "forbid", "value": rf"\blegacy{number}\("}),
        ("src/", {"kind": "forbid", "value": rf"\bold_call{number}\("} if number % 20 == 9 else None),
    )[number % 10]
    return {
        "id": f"rule-{number:010x}",
        "text": f"Keep to convention {number} of this project",
        "scope": scope,
        "severity": "low",
        "error_class": "user-preference",
        "source_event": None,
        "evidence": f"Please keep to convention {number}, as we agreed",
        "introduced_at": clock.stamp(),
        "status": "active",
        "check": check,
    }


def add_rules(root: Path, rules: int) -> None:
    records: list[Any] = [{"type": "rule.added", "rule": _rule(number)} for number in range(rules)]
    actor: Any = {"user": "bench", "agent": None}
    made = log.build(records, clock=time.time_ns() // 10**6, at=clock.stamp(), parents=[], actor=actor)
    (root / ".sia/log" / log.name_of(made)).write_text(files.pretty(made), encoding="utf-8")
    _commit(root)
