import json
import random
import shutil
import subprocess
import sys

import pytest
from support import PYTHON, UNITTEST, codes

PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider tests"
PLAN = "# Plan\n\nOne pass covers both parts of the spec.\n\n- [x] T001 Write the sums and their tests\n"
TOTAL, DISCOUNT = "tests/test_total.py", "tests/test_discount.py"


def case(module, assertion, note):
    return (
        f"import unittest\n\nfrom shop import {module}\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_{module}(self):  # {note}\n        self.assertTrue({assertion})\n"
    )


def edit(project, path, more="# Edited.\n"):
    project.write(path, project.read(path) + more)


def chosen(report):
    (selection,) = report["selections"]
    return (
        [each["path"] for each in selection["tests"]] if selection["scope"] == "some" else selection["scope"]
    )


@pytest.fixture
def shop(solo):
    """Two requirements, each with a module and a test file of its own."""
    solo.configure(checks={"test": f"{UNITTEST} -t ."})
    solo.to_execution(plan=PLAN)
    solo.write("shop/__init__.py", "")
    solo.write("tests/__init__.py", "")
    solo.write("shop/rates.py", "RATE = 0.9\n")
    solo.write("shop/total.py", "def of(prices):\n    return sum(prices)\n")
    solo.write("shop/discount.py", "from .rates import RATE\n\n\ndef of(amount):\n    return amount * RATE\n")
    solo.write(TOTAL, case("total", "total.of([1, 2]) == 3", "FR-001"))
    solo.write(DISCOUNT, case("discount", "discount.of(200) == 180", "FR-002"))
    return solo


def test_an_edit_expires_what_it_reaches_and_a_narrowed_run_renews_it(shop):
    shop.sia("run")
    edit(shop, "shop/rates.py")
    first, second = shop.sia("trace")["requirements"]
    assert (first["status"], second["status"]) == ("proven", "stale")
    assert second["reason"] == f"shop/rates.py changed after {DISCOUNT}::Test::test_discount passed"
    report = shop.sia("run", "--changed")
    assert report["selections"][0]["tests"] == [{"path": DISCOUNT, "reason": "shop/rates.py can reach it"}]
    assert (report["runs"][0]["executed"], report["findings"]) == (1, [])
    assert shop.proof() == {"FR-001": "proven", "FR-002": "proven"}
    verdict = shop.sia("check", code=2)
    assert "check-stale" in codes(verdict) and "requirement-stale" not in codes(verdict)
    assert "only some of its tests have run since" in verdict["checks"][0]["reason"]
    assert "Running check test" in shop.call("advance").err


def test_a_newer_failure_beats_an_older_pass_and_is_run_again(shop):
    shop.sia("run")
    shop.replace("shop/rates.py", "0.9", "0.8")
    assert codes(shop.sia("run", "--changed", code=2)) == ["check-failed"]
    assert shop.proof() == {"FR-001": "proven", "FR-002": "failing"}
    assert shop.sia("status")["last_runs"] == {"test": "failed"}
    shop.replace("shop/rates.py", "0.8", "0.9")
    edit(shop, "shop/total.py")
    tests = shop.sia("run", "--changed")["selections"][0]["tests"]
    assert tests[0] == {"path": DISCOUNT, "reason": "it failed last time"}
    assert shop.proof() == {"FR-001": "proven", "FR-002": "proven"}
    assert shop.sia("status")["last_runs"] == {"test": None}


def test_a_part_that_fails_on_the_same_content_fails_the_check(shop, monkeypatch):
    shop.commit()
    edit(shop, TOTAL, "        import os; self.assertNotIn('BROKEN', os.environ)\n")
    shop.sia("run")
    monkeypatch.setenv("BROKEN", "1")
    assert chosen(shop.sia("run", "--changed", "--base", "HEAD", code=2)) == [TOTAL]
    assert shop.proof() == {"FR-001": "failing", "FR-002": "proven"}
    assert "check-failed" in codes(shop.sia("check", code=2))


def test_parts_never_pass_the_check_or_push_its_receipt_out(shop):
    shop.commit()
    edit(shop, TOTAL)
    assert chosen(shop.sia("run", "--changed", "--base", "HEAD")) == [TOTAL]
    assert shop.proof() == {"FR-001": "proven", "FR-002": "unproven"}
    assert shop.sia("status")["last_runs"] == {"test": None}
    assert "check-not-run" in codes(shop.sia("check", code=2))
    shop.sia("run")
    for _ in range(6):
        edit(shop, TOTAL)
        shop.sia("run", "--changed")
    assert shop.proof() == {"FR-001": "proven", "FR-002": "proven"}


def test_an_unchanged_tree_runs_nothing_and_opens_no_index(shop):
    shop.sia("run")
    report = shop.sia("run", "--changed")
    assert (chosen(report), report["runs"], report["ok"]) == ("none", [], True)
    shop.sia("trace")
    edit(shop, "shop/total.py")
    shop.sia("next")
    shop.sia("status")
    assert not list((shop / ".sia/cache").glob("code*"))
    shop.sia("trace")
    assert list((shop / ".sia/cache").glob("code*"))
    assert "--changed" in shop.refused("run", "--base", "HEAD")


def test_removing_an_import_expires_the_test_that_had_it(shop):
    shop.sia("run")
    shop.replace("shop/discount.py", "from .rates import RATE", "RATE = 0.5")
    assert shop.proof() == {"FR-001": "proven", "FR-002": "stale"}
    edit(shop, "shop/rates.py")
    assert shop.proof() == {"FR-001": "stale", "FR-002": "stale"}


def test_a_renamed_test_leaves_no_stale_result_behind(shop):
    shop.replace(TOTAL, "def test_total", "def test_fr_001_old")
    shop.sia("run")
    shop.replace(TOTAL, "fr_001_old", "fr_001_new")
    shop.sia("run", "--changed")
    assert shop.proof() == {"FR-001": "proven", "FR-002": "proven"}


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ({}, {"rates.json": "{}"}, "rates.json is not code"),
        ({}, {"README.md": ">>> 1\n1\n"}, "README.md is not code"),
        ({}, {"shop/rates.py": None}, "shop/rates.py was deleted"),
        ({}, {"shop/rates.py": "def (:\n"}, "shop/rates.py has syntax errors"),
        ({}, {"shop/hook.rb": "puts 1\n"}, "shop/hook.rb is not code"),
        ({}, {"shop/plugin.py": "A = 1\n"}, "shop/plugin.py is imported by no test"),
        ({}, {"shop/rates/__init__.py": "RATE = 0.9\n"}, "shop/rates/__init__.py is new"),
        (
            {"app.ini": "hook = shop.discount:of\n"},
            {"shop/rates.py": "RATE = 0.90\n"},
            "shop/rates.py is used by shop/discount.py, which is named in app.ini",
        ),
        (
            {"serve.py": "APP = 'shop.rates'\n"},
            {"shop/rates.py": "RATE = 0.90\n"},
            "shop/rates.py is named in serve.py",
        ),
    ],
)
def test_an_unclear_edit_expires_and_runs_everything(shop, before, after, reason):
    for path, content in before.items():
        shop.write(path, content)
    shop.sia("run")
    for path, content in after.items():
        (shop / path).unlink() if content is None else shop.write(path, content)
    assert shop.proof() == {"FR-001": "stale", "FR-002": "stale"}
    report = shop.call("run", "--changed").json
    assert (chosen(report), "selected" in report["runs"][0]) == ("all", False)
    assert report["selections"][0]["reason"].startswith(reason)


@pytest.mark.parametrize(
    "line",
    [
        "import subprocess",
        "import importlib",
        "TARGET = 'shop.rates.RATE'",
        "def later(): import shop.generated",
        "def later(): return shop.rates.RATE",
        "def later(): import django",
    ],
)
def test_a_test_that_may_load_a_module_unseen_is_reached_but_not_by_another_test(shop, line):
    edit(shop, "shop/total.py", line + "\n")
    shop.sia("run")
    edit(shop, DISCOUNT)
    assert shop.proof() == {"FR-001": "proven", "FR-002": "stale"}
    edit(shop, "shop/rates.py")
    assert shop.sia("trace")["requirements"][0]["reason"].startswith("shop/rates.py changed after")


@pytest.mark.slow
def test_pytest_runs_no_file_that_its_settings_leave_out(shop):
    shop.configure(checks={"test": PYTEST})
    shop.write("tests/conftest.py", "collect_ignore_glob = ['*live*']\n")
    shop.sia("run")
    edit(shop, "shop/rates.py")
    assert shop.sia("run", "--changed")["runs"][0]["command"].endswith(
        f"pytest {DISCOUNT} -q -p no:cacheprovider"
    )
    shop.write("tests/test_live.py", "from shop import rates\n\n\ndef test_live():\n    assert not rates\n")
    assert shop.sia("run", "--changed")["runs"][0]["executed"] == 1
    shop.replace("shop/rates.py", "# Edited.\n", "")
    assert shop.sia("run", "--changed")["runs"][0]["executed"] == 0


def test_a_command_that_cannot_be_narrowed_runs_whole_or_states_its_own_form(shop):
    whole = f"true && {UNITTEST} -t ."
    shop.configure(checks={"test": whole})
    shop.sia("run")
    edit(shop, "shop/rates.py")
    assert "more than one plain command" in shop.sia("run", "--changed")["selections"][0]["reason"]
    shop.configure(
        checks={"test": {"command": whole, "changed_command": f"{PYTHON} -m unittest -v {{files}}"}}
    )
    edit(shop, "shop/rates.py")
    assert shop.sia("run", "--changed")["runs"][0]["command"].endswith(f"-v {DISCOUNT}")
    assert shop.proof() == {"FR-001": "proven", "FR-002": "proven"}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")
@pytest.mark.slow
def test_node_is_narrowed_behind_npm(solo):
    solo.configure(checks={"test": "npm test -- --test-reporter=tap"})
    solo.to_execution(plan=PLAN)
    solo.write("package.json", json.dumps({"main": "src/total.js", "scripts": {"test": "node --test"}}))
    for number, name in enumerate(("total", "discount"), 1):
        solo.write(f"src/{name}.js", "// One.\nexports.one = 1;\n")
        solo.write(
            f"test/{name}.test.js",
            f"const test = require('node:test'), {{ one }} = require('../src/{name}');\n"
            f"test('FR-00{number} {name}', () => require('node:assert').equal(one, 1));\n",
        )
    solo.sia("run")
    edit(solo, "src/total.js", "// Edited.\n")
    assert solo.proof() == {"FR-001": "stale", "FR-002": "proven"}
    assert solo.sia("run", "--changed")["runs"][0]["executed"] == 1
    assert solo.proof() == {"FR-001": "proven", "FR-002": "proven"}


GO = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": "package cart\nvar Rate = rate\n",
    "cart/rate.go": "package cart\nconst rate = 1\n",
    "cart/cart_test.go": "package cart\nfunc TestCart(t *testing.T) {}\n",
    "till/till.go": 'package till\nimport "example.com/shop/cart"\n',
    "till/till_test.go": "package till\nfunc TestTill(t *testing.T) {}\n",
    "tax/tax.go": "package tax\nvar Tax = 1\n",
    "tax/tax_test.go": "package tax\nfunc TestTax(t *testing.T) {}\n",
}
JAVA = {
    "src/main/java/cart/Cart.java": "package cart;\nclass Cart {}\n",
    "src/main/java/tax/Tax.java": "package tax;\nclass Tax {}\n",
    "src/test/java/cart/BasketTest.java": "package cart;\nclass BasketTest { @Test void a() {} }\n",
    "src/test/java/tax/TaxTest.java": "package tax;\nclass TaxTest { @Test void a() {} }\n",
    "src/test/java/till/TillTest.java": "package till;\nimport tax.Tax;\nclass TillTest { cart.Cart held; }\n",
}
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["cart", "till", "tax"]\n',
    "cart/Cargo.toml": '[package]\nname = "cart"\n',
    "cart/src/lib.rs": "mod rate;\n#[test]\nfn a() {}\n",
    "cart/src/rate.rs": "impl Rate for u8 {}\n",
    "till/Cargo.toml": '[package]\nname = "till"\n[dependencies]\ncart = { path = "../cart" }\n',
    "till/src/lib.rs": "#[test]\nfn a() { cart::f(); }\n",
    "tax/Cargo.toml": '[package]\nname = "tax"\n',
    "tax/src/lib.rs": "#[test]\nfn a() {}\n",
}


@pytest.mark.parametrize(
    ("files", "edited", "reached"),
    [
        (GO, "cart/rate.go", ["cart/cart_test.go", "till/till_test.go"]),
        (
            JAVA,
            "src/main/java/cart/Cart.java",
            ["src/test/java/cart/BasketTest.java", "src/test/java/till/TillTest.java"],
        ),
        (RUST, "cart/src/rate.rs", ["cart/src/lib.rs", "till/src/lib.rs"]),
    ],
)
def test_compiled_code_reaches_its_package_with_no_import(solo, files, edited, reached):
    solo.configure(checks={"test": {"command": "echo", "changed_command": "echo {files}"}})
    for path, content in files.items():
        solo.write(path, content)
    solo.sia("run")
    edit(solo, edited, "// Edited.\n")
    assert chosen(solo.sia("run", "--changed")) == reached


# Ways for one file to get at `value` of the module `pkg.{sub}.{name}`.
USES = (
    "from pkg.{sub} import {name} as it; return it.value()",
    "import pkg.{sub}.{name}; return pkg.{sub}.{name}.value()",
    "from pkg.{sub}.{name} import value as it; return it()",
    "import pkg.{sub}.{name} as it; return it.value()",
)
HIDDEN_USES = (
    "import importlib; return importlib.import_module('pk' + 'g.{sub}.' + '{name}'[::-1][::-1]).value()",
    "from unittest import mock; return mock.patch('pkg.{sub}.{name}.value').get_original()[0]()",
)


def generate(project, chance):
    modules = [{"sub": chance.choice("ab"), "name": f"m{number}"} for number in range(10)]

    def user(name, among):
        ways = HIDDEN_USES if chance.random() < 0.15 else USES
        return f"def {name}():\n    {chance.choice(ways).format(**chance.choice(among)) if among else 'return 1'}\n"

    for path in ("pkg/__init__.py", "pkg/a/__init__.py", "pkg/b/__init__.py"):
        project.write(path, "")
    for number, each in enumerate(modules):
        earlier = modules[:number] if chance.random() < 0.6 else []
        project.write(
            "pkg/{sub}/{name}.py".format(**each),
            user("get", earlier) + "def value():\n    return get() * 1\n",
        )
    project.write("tests/inner/conftest.py", "import pytest\n@pytest.fixture\n" + user("given", modules))
    project.write("tests/inner/test_given.py", "def test_it(given):\n    assert given == 1\n")
    for number in range(8):
        project.write(
            f"tests/test_{number}.py", user("get", modules) + "def test_it():\n    assert get() == 1\n"
        )
    return ["pkg/{sub}/{name}.py".format(**each) for each in modules]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_every_test_that_an_edit_breaks_is_selected(solo, seed):
    solo.configure(checks={"test": {"command": PYTEST, "changed_command": "echo {files}"}})
    chance, narrowed = random.Random(seed), 0
    modules = generate(solo, chance)
    solo.sia("run")
    for module in chance.sample(modules, 4):
        solo.replace(module, "* 1", "* 0")
        arguments = [sys.executable, "-B", "-m", "pytest", "-q", "-rf", "--tb=no", "-p", "no:cacheprovider"]
        printed = subprocess.run(arguments, cwd=solo.root, capture_output=True, text=True).stdout
        broken = {
            line.split()[1].partition("::")[0] for line in printed.split("\n") if line.startswith("FAILED")
        }
        selected = chosen(solo.call("run", "--changed").json)
        if selected != "all":
            assert broken <= set(selected), module
            narrowed += bool(broken) and len(selected) < 9
        solo.replace(module, "* 0", "* 1")
        solo.sia("run") if selected == "all" else None
    assert narrowed
