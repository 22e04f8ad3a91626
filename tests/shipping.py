"""A shop whose `fee` returns 5, with a passing test of another function, and a change that makes big orders ship free."""

from support import PYTHON, UNITTEST

PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider"
OLD = "def fee(amount):\n    return 5\n\n\ndef subtotal(prices):\n    return sum(prices)\n"
NEW = OLD.replace("return 5", "return 0 if amount >= 50 else 5")
BROKEN = NEW.replace("sum(prices)", "len(prices)")
HEAD = "import unittest\nfrom unittest import mock\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
SUBTOTAL = "    def test_subtotal(self):\n        self.assertEqual(shop.subtotal([2, 3]), 5)\n"
BITES = "self.assertEqual(shop.fee(50), 0)"
TESTS = "tests/test_shop.py"
FREE = "- FR-001: Orders of 50 or more must ship free of charge.\n"


def case(body, name="free", note="FR-001"):
    return f"\n    def test_{name}(self):{'  # ' + note if note else ''}\n        {body}\n"


def start(project, requirements=FREE, check=UNITTEST, files=None, quick=False):
    for name, content in {
        "shop.py": OLD,
        TESTS: HEAD + SUBTOTAL,
        ".gitignore": "__pycache__\n",
        **(files or {}),
    }.items():
        project.write(name, content)
    project.sia("init", "--mode", "solo", "--check", check)
    project.commit("Start")
    project.git("switch", "-qc", "work")
    if quick:
        project.sia("change", "start", "free", "--quick", "Big orders ship free")
        return project
    cited = ", ".join(line[2:8] for line in requirements.splitlines())
    project.to_execution(
        f"# Spec: shipping\n\nCustomers give up at the till when they see the fee.\n\n## Requirements\n\n{requirements}",
        f"# Plan: shipping\n\n- [x] T001 Work out the fee from the amount of the order\n  - Requirements: {cited}\n",
    )
    return project


def work(project, tests, code=NEW, old=SUBTOTAL):
    project.write("shop.py", code)
    project.write(TESTS, HEAD + old + tests)
    return project


def row(project, number=0):
    return project.sia("trace")["requirements"][number]
