"""`trace --all` and `check` with ten times as many living requirements."""

import json
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from projects import run, write
from timing import Bench, Case, Place, Row, bare_python, compare, warm_up

from sia.store.store import Store

SIZES, EACH = (500, 5_000), 10


def _files(name: str) -> dict[str, str]:
    numbers = range(1, EACH + 1)
    code = "".join(f"def fee_{n}(amount):\n    return amount * {n}\n\n\n" for n in numbers)
    tests = "".join(
        f"    def test_fee_{n}(self):  # FR-{n:03}\n        self.assertEqual(zone.fee_{n}(3), {3 * n})\n\n"
        for n in numbers
    )
    spec = "".join(f"- FR-{n:03}: `{name}.fee_{n}` must charge {n} cents for each gram.\n" for n in numbers)
    return {
        f"sdd/{name}/spec.md": f"# Spec: {name}\n\nParcels are charged by their weight.\n\n## Requirements\n\n{spec}",
        f"sdd/{name}/plan.md": f"# Plan: {name}\n\n- [ ] T001 Work out the fees\n  - Requirements: FR-001–FR-{EACH:03}\n",
        f"{name}.py": code,
        f"tests/test_{name}.py": f"import unittest\n\nimport {name} as zone\n\n\nclass Fees(unittest.TestCase):\n{tests}",
    }


def _project(bench: Bench, requirements: int, root: Path) -> None:
    """One change goes through the gates. The others are copies of its files and its records."""
    write(root, ".gitignore", "__pycache__\n")
    run(root, "git", "init", "-q")
    place, check = (
        Place(root, bench.sia),
        f"{shlex.quote(str(bench.python.program))} -m unittest discover -s tests",
    )
    place.run("init", "--mode", "solo", "--check", check)
    place.run("change", "start", "zone0")
    for path, content in _files("zone0").items():
        write(root, path, content)
        if path.endswith("plan.md"):
            place.run("advance", "--all")
    place.run("task", "done", "T001")
    place.run("advance", "--all")
    with Store(str(root)) as store, store.lock:
        own = store.log.of_type("change.started")[-1]["change"]
        records = json.dumps(store.log.of_change(own))
        for name in (f"zone{number}" for number in range(1, requirements // EACH)):
            store.append(*json.loads(records.replace(own, f"{own}-{name}").replace("zone0", name)))
            for path, content in _files(name).items():
                write(root, path, content)
    run(root, "git", "add", "-A")
    run(root, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Fees")
    place.run("run")


def prepare(bench: Bench) -> list[Place]:
    return [
        Place(
            bench.built(f"living-{size}", partial(_project, bench, size)), bench.sia, f"{size:,} requirements"
        )
        for size in SIZES
    ]


def rows(bench: Bench, places: list[Place]) -> Iterator[Row]:
    few, many = places
    cases = [bare_python(bench)]
    for command in ("trace --all", "check"):
        cases += [Case(few, command), Case(many, command, 5, versus=few)]
    warm_up(cases)
    yield from compare(cases, bench.rounds or 5)
