import pytest

FILES = {
    "shop/__init__.py": "from .cart import total\nfrom .tax import rate\n\n__all__ = ['total', 'rate']\n",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/tax.py": "def rate():\n    return 1\n",
    "shop/report.py": "from .cart import total\n\nprint(total([]))\n",
    "app/till.py": "import shop\n\nshop.total([])\n",
    "app/rates.py": "from shop import rate\n\nrate()\n",
    "tests/test_cart.py": "from shop.cart import total\n",
    "ui/index.ts": "export { default as Button } from './button'\nexport * from './menu'\n",
    "ui/button.ts": "export default function () {}\n",
    "ui/menu.ts": "export function menu() {}\n",
    "pages/home.ts": "import { Button } from '../ui'\nButton()\n",
    "pages/nav.ts": "import { menu } from '../ui'\nmenu()\n",
    "pages/guess.ts": "import b from '@/ui/button'\nb()\n",
    "go.mod": "module example.com/m\n",
    "money/add.go": "package money\nfunc Add() {}\n",
    "money/sub.go": "package money\nfunc Sub() {}\n",
    "a/a.go": 'package a\nimport "example.com/m/money"\nfunc A() { money.Add() }\n',
    "b/b.go": 'package b\nimport "example.com/m/money"\nfunc B() { money.Sub() }\n',
}


@pytest.fixture
def warned(solo):
    for name, content in FILES.items():
        solo.write(name, content)
    solo.to_plan()

    def offer(rest):
        plan = f"# Plan: order totals\n\n- [ ] T001 Work out the total of an order (FR-001, FR-002)\n  - {rest}\n"
        found = solo.advance("docs/plan.md", plan)["findings"]
        return [each for each in found if each["code"] == "dependents-uncovered"]

    return offer


def test_one_warning_names_the_importers_and_how_to_settle_it(warned):
    (found,) = warned("Modify: `shop/cart.py`\n  - Delete `shop/tax.py`")
    assert found["message"] == (
        "No task covers 3 dependents: shop/cart.py is imported by app/till.py, shop/report.py; "
        "shop/tax.py is imported by app/rates.py."
    )
    assert "sia code impact shop/cart.py" in found["fix"] and "Unaffected: PATH" in found["fix"]


@pytest.mark.parametrize(
    ("changed", "importer"),
    [("ui/button.ts", "pages/home.ts"), ("menu.ts", "pages/nav.ts"), ("money/add.go", "a/a.go")],
)
def test_a_barrel_or_a_package_leads_only_to_those_who_use_the_file(warned, changed, importer):
    (found,) = warned(f"Modify: `{changed}`")
    assert found["message"].endswith(f"{changed} is imported by {importer}.")


@pytest.mark.parametrize(
    "rest",
    [
        "Create: `shop/new.py`",
        "Follow the style of `shop/cart.py`",
        "Modify: `shop/cart.py`, `shop/report.py`, `app/till.py`",
        "Modify: `shop/cart.py`\n\nUnaffected: shop/report.py, app/",
        "Modify: `shop/cart.py`\n\n## Unaffected\n\n- `report.py`\n- `app/`",
        "Modify: `shop/cart.py`\n\nUnaffected:\n- `report.py`\n- `app/`",
        "Modify: `shop/cart.py`\n\nThe importers of `shop/cart.py` are unaffected.",
        "Modify: `shop/__init__.py`, `app/till.py`, `app/rates.py`",
    ],
)
def test_it_does_not_nag(warned, rest):
    assert warned(rest) == []


@pytest.mark.parametrize(
    ("task", "importers"),
    [
        ("Make `part_1` faster", []),
        ("Add a `part_9` beside the others", []),
        ("Rename `part_1` to `first`", ["shop/one.py"]),
    ],
)
def test_in_a_large_module_only_users_of_what_a_task_breaks_are_named(solo, task, importers):
    solo.write("shop/core.py", "".join(f"def part_{n}():\n    return {n}\n" for n in range(8)))
    solo.write("shop/one.py", "from shop.core import part_1\n\npart_1()\n")
    solo.write("shop/two.py", "from shop.core import part_2\n\npart_2()\n")
    solo.to_plan()
    plan = f"# Plan: parts\n\n- [ ] T001 {task} (FR-001, FR-002)\n  - Modify: `shop/core.py`\n"
    said = [each["message"] for each in solo.advance("docs/plan.md", plan)["findings"]]
    assert said == [f"No task covers 1 dependent: shop/core.py is imported by {each}." for each in importers]
