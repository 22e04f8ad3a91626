"""A shop that goes through one change after another. The first makes orders of 50 ship free."""

from shipping import OLD, PYTEST

FREE = "Orders of 50 or more must ship free of charge."
RAISED = "Only orders of 80 or more must ship free."


def code(limit=50, more=""):
    return OLD.replace("return 5", f"return 0 if amount >= {limit} else 5") + more


def a_test(name, *assertions, note="FR-001"):
    return f"\n\ndef test_{name}():  # {note}\n" + "".join(f"    assert {each}\n" for each in assertions)


def at_limit(limit):
    return "import shop\n" + a_test("free", f"shop.fee({limit}) == 0", f"shop.fee({limit - 1}) == 5")


def set_up(project):
    project.write("shop.py", OLD)
    project.write(
        "tests/test_sum.py", "import shop\n" + a_test("sum", "shop.subtotal([2, 3]) == 5", note="old")
    )
    project.write(".gitignore", "__pycache__\n")
    project.sia("init", "--mode", "solo", "--check", PYTEST)
    project.commit("Start")
    return project


def begin(project, name, *requirements, spec=None, path=None):
    """Start a change and take it to execution."""
    listed = "".join(f"- FR-00{at}: {text}\n" for at, text in enumerate(requirements, 1))
    cited = "".join(f"  - Requirements: FR-00{at}\n" for at, _ in enumerate(requirements, 1))
    project.sia("change", "start", name)
    project.sia("advance")
    spec = (
        spec or f"# Spec: {name}\n\nCustomers give up at the till over {name}.\n\n## Requirements\n\n{listed}"
    )
    project.advance(path or f"sdd/{name}/spec.md", spec)
    project.write(
        f"sdd/{name}/plan.md",
        f"# Plan: {name}\n\n- [ ] T001 Work this into the shop's sums: {name} {' '.join(requirements)}\n{cited}",
    )
    project.sia("advance", "--all")
    project.replace(f"sdd/{name}/plan.md", "[ ]", "[x]")


def finish(project):
    assert project.sia("advance", "--all")["current_stage"] is None
    project.commit("Finish a change")


def free_shipping(project):
    begin(set_up(project), "free", FREE)
    project.write("shop.py", code())
    project.write("tests/test_fee.py", at_limit(50))
    finish(project)
    return project


def raise_limit(project, name="dearer", limit=80):
    begin(project, name, RAISED.replace("80", str(limit)))
    project.write("shop.py", code(limit))
    project.write("tests/test_fee.py", at_limit(limit))


def statuses(project):
    return {row["id"]: row["status"] for row in project.sia("trace", "--all")["requirements"]}


def told(result, code):
    return [each for each in result["findings"] if each["code"] == code]
