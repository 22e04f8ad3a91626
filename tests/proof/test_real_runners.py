"""One change, tried through the command line with each real runner.

FR-001 changes `fee`, FR-002 adds `tax`, and the test of FR-003 calls `tip` and asserts nothing.
"""

import json
import os
import subprocess
import sys
import sysconfig

import pytest
from runner_projects.common import link_packages, require
from runner_projects.jvm import MAVEN_REPOSITORY, SUREFIRE, pom
from support import PYTHON, UNITTEST

from sia.proof.copying import copy

pytestmark = pytest.mark.slow

SPEC = """\
# Spec: charges on an order

Staff need the charges on an order worked out for them, without doing sums by hand.

## Requirements

- FR-001: `fee` must add two to the amount of an order.
- FR-002: `tax` must be three times the amount of an order.
- FR-003: `tip` must add five to the amount of an order.
"""
PLAN = """\
# Plan: charges on an order

- [ ] T001 Work out the fee, the tax and the tip of an order
  - Requirements: FR-001, FR-002, FR-003
"""
VERDICTS = {"FR-001": "proven", "FR-002": "proven", "FR-003": "hollow"}
BEFORE = {"fee": "+ 1", "tip": "+ 4"}
AFTER = {"fee": "+ 2", "tip": "+ 5", "tax": "* 3"}
IGNORED = ".venv\nnode_modules\ntarget\n__pycache__\n.pytest_cache\n"


def functions(form, sums):
    return "".join(form.replace("NAME", name).replace("SUM", each) for name, each in sums.items())


def cases(form, check, call):
    """`check` asserts that NAME(10) is WANTED, and `call` only calls it."""
    rows = [("FR-001", "fee", check, "12"), ("FR-002", "tax", check, "30"), ("FR-003", "tip", call, "")]
    return [
        form.replace("BODY", body).replace("ID", key).replace("NAME", name).replace("WANTED", wanted)
        for key, name, body, wanted in rows
    ]


def files_of(project):
    return {
        path: os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mtime_ns)
        for path in project.root.rglob("*")
        if (path.is_symlink() or path.is_file()) and not path.is_relative_to(project / ".sia")
    }


def tried(project, check, before, after, junit=None, links=()):
    """Each requirement's row, once the change is made and run. No trial may touch the project."""
    for name, content in {".gitignore": IGNORED, **before}.items():
        project.write(name, content.encode())
    project.sia("init", "--mode", "solo", "--check", check)
    if junit:
        project.configure(checks={"test": {"command": check, "junit": junit}})
    project.commit()
    project.to_execution(SPEC, PLAN)
    for name, content in after.items():
        project.write(name, content.encode())
    for key, test in links:
        project.sia("trace", "link", key, "--test", test)
    seen, lay_out = [], copy.laid_out

    def watched(*given):
        """The run in the project has now written all that it will."""
        seen.append(files_of(project))
        return lay_out(*given)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copy, "laid_out", watched)
        result = project.call("run")
    assert seen, result.out + result.err
    assert files_of(project) == seen[0]
    return {row["id"]: row for row in project.sia("trace")["requirements"]}


def expect(rows, verdicts=VERDICTS):
    assert {key: row["status"] for key, row in rows.items()} == verdicts, json.dumps(rows, indent=1)


PYTHON_FUNCTION = "def NAME(amount):\n    return amount SUM\n\n\n"
PYTEST = "import subprocess\nimport sys\n\nimport shop\n\n\n"
PYTEST_CASE = "def test_NAME():  # ID\n    BODY\n\n\n"


def environment(project):
    """One that finds the pytest of these tests. Gives its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    site = next((project / ".venv").glob("lib/*/site-packages"))
    (site / "tools.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return site


def with_pytest(project, tests):
    source = "src/shop/__init__.py"
    after = {source: functions(PYTHON_FUNCTION, AFTER), "tests/test_shop.py": PYTEST + "".join(tests)}
    return tried(
        project, ".venv/bin/python -m pytest -q", {source: functions(PYTHON_FUNCTION, BEFORE)}, after
    )


def test_pytest_with_an_editable_install_and_a_subprocess(folder):
    (environment(folder) / "shop.pth").write_text(f"{folder / 'src'}\n")
    asked = '[sys.executable, "-c", "import shop; print(shop.NAME(10))"], cwd="/", env={}'
    outside = cases(PYTEST_CASE, f"assert int(subprocess.check_output({asked})) == WANTED", "")
    inside = cases(PYTEST_CASE, "assert shop.NAME(10) == WANTED", "shop.NAME(10)")
    expect(with_pytest(folder, [outside[0], *inside[1:]]))


def test_an_install_that_is_not_editable_only_passes(folder):
    (environment(folder) / "shop.py").write_text(functions(PYTHON_FUNCTION, AFTER))
    tests = cases(PYTEST_CASE, "assert shop.NAME(10) == WANTED", "shop.NAME(10)")
    expect(with_pytest(folder, tests), dict.fromkeys(VERDICTS, "passed"))


def test_unittest(folder):
    form = "    def test_NAME(self):  # ID\n        BODY\n\n"
    tests = cases(form, "self.assertEqual(shop.NAME(10), WANTED)", "shop.NAME(10)")
    after = {
        "shop.py": functions(PYTHON_FUNCTION, AFTER),
        "tests/test_shop.py": "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
        + "".join(tests),
    }
    expect(tried(folder, UNITTEST, {"shop.py": functions(PYTHON_FUNCTION, BEFORE)}, after))


JS_CASE = 'test("ID NAME", () => {\n  BODY;\n});\n\n'
JS_EXPECTS = "".join(cases(JS_CASE, "expect(shop.NAME(10)).toBe(WANTED)", "shop.NAME(10)"))
COMMON_JS = "exports.NAME = function (amount) {\n  return amount SUM;\n};\n\n"


def test_vitest(folder):
    require("npm", "vitest")
    link_packages(folder.root)
    form = "export function NAME(amount: number): number {\n  return amount SUM;\n}\n\n"
    manifest = '{"type": "module", "scripts": {"test": "vitest run"}}'
    head = 'import { expect, test } from "vitest";\nimport * as shop from "./shop";\n\n'
    after = {"src/shop.ts": functions(form, AFTER), "src/shop.test.ts": head + JS_EXPECTS}
    check = "npm test -- --reporter=junit"
    expect(tried(folder, check, {"package.json": manifest, "src/shop.ts": functions(form, BEFORE)}, after))


def test_jest(folder):
    require("npm", "jest")
    link_packages(folder.root)
    before = {"package.json": '{"scripts": {"test": "jest"}}', "shop.js": functions(COMMON_JS, BEFORE)}
    after = {
        "shop.js": functions(COMMON_JS, AFTER),
        "shop.test.js": 'const shop = require("./shop");\n\n' + JS_EXPECTS,
    }
    expect(tried(folder, "npm test", before, after))


def test_mocha_with_tests_that_need_an_earlier_one(folder):
    require("npm", "mocha")
    link_packages(folder.root)
    before = {"package.json": '{"scripts": {"test": "mocha"}}', "shop.js": functions(COMMON_JS, BEFORE)}
    head = 'const assert = require("assert");\nconst shop = require("../shop");\n\nlet amount;\n'
    head += 'it("takes an order", () => {\n  amount = 10;\n});\n\n'
    tests = cases(JS_CASE.replace("test(", "it("), "assert.equal(shop.NAME(amount), WANTED)", "shop.NAME(10)")
    after = {"shop.js": functions(COMMON_JS, AFTER), "test/shop.js": head + "".join(tests)}
    expect(tried(folder, "npm test", before, after))


def test_node_in_a_workspace(folder):
    require("node")
    (folder / "node_modules/@acme").mkdir(parents=True)
    (folder / "node_modules/@acme/shop").symlink_to("../../packages/shop")
    before = {
        "package.json": '{"workspaces": ["packages/*"]}',
        "packages/shop/package.json": '{"name": "@acme/shop"}',
        "packages/shop/index.js": functions(COMMON_JS, BEFORE),
    }
    names = {"assert": "node:assert", "test": "node:test", "shop": "@acme/shop"}
    head = "".join(f'const {name} = require("{module}");\n' for name, module in names.items())
    tests = cases(JS_CASE, "assert.equal(shop.NAME(10), WANTED)", "shop.NAME(10)")
    after = {
        "packages/shop/index.js": functions(COMMON_JS, AFTER),
        "packages/app/shop.test.js": head + "".join(tests),
    }
    expect(tried(folder, "node --test", before, after))


def test_go(folder):
    require("go")
    form = "func NAME(amount int) int {\n\treturn amount SUM\n}\n\n"
    check = 'if got := NAME(10); got != WANTED {\n\t\tt.Errorf("got %d", got)\n\t}'
    tests = cases("// ID\nfunc Test_NAME(t *testing.T) {\n\tBODY\n}\n\n", check, "NAME(10)")
    before = {"go.mod": "module shop\n\ngo 1.20\n", "shop.go": "package shop\n\n" + functions(form, BEFORE)}
    after = {
        "shop.go": "package shop\n\n" + functions(form, AFTER),
        "shop_test.go": 'package shop\n\nimport "testing"\n\n' + "".join(tests),
    }
    expect(tried(folder, "go test ./...", before, after))


@pytest.mark.parametrize(
    ("is_inline", "command"), [(True, "test"), (False, "test"), (True, "nextest run --locked")]
)
def test_cargo(folder, is_inline, command):
    require("cargo", *(["cargo-nextest"] if "nextest" in command else []))
    form = "pub fn NAME(amount: i32) -> i32 {\n    amount SUM\n}\n\n"
    case = "// ID\n#[test]\nfn works_out_NAME() {\n    BODY;\n}\n\n"
    tests = "".join(cases(case, "assert_eq!(NAME(10), WANTED)", "NAME(10)"))
    before = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
        "Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "1.0.0"\n',
        "src/lib.rs": functions(form, BEFORE),
    }
    after = {"src/lib.rs": functions(form, AFTER)}
    if is_inline:
        after["src/lib.rs"] += f"#[cfg(test)]\nmod tests {{\nuse super::*;\n\n{tests}}}\n"
    else:
        after["tests/shop.rs"] = f"use shop::*;\n\n{tests}"
    expect(tried(folder, f"cargo {command} --offline", before, after))


def test_maven(folder, monkeypatch):
    require("mvn", SUREFIRE)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    form = "    static int NAME(int amount) {\n        return amount SUM;\n    }\n\n"
    case = "    // ID\n    @Test\n    public void NAME() {\n        BODY;\n    }\n\n"
    tests = "".join(cases(case, "assertEquals(WANTED, Shop.NAME(10))", "Shop.NAME(10)"))
    head = "import static org.junit.Assert.assertEquals;\n\nimport org.junit.Test;\n\n"
    source = "src/main/java/Shop.java"
    before = {"pom.xml": pom("junit:junit:4.x"), source: f"class Shop {{\n{functions(form, BEFORE)}}}\n"}
    after = {
        source: f"class Shop {{\n{functions(form, AFTER)}}}\n",
        "src/test/java/ShopTest.java": f"{head}public class ShopTest {{\n{tests}}}\n",
    }
    check = f"mvn --offline --batch-mode -DforkCount=0 -Dmaven.repo.local={MAVEN_REPOSITORY} test"
    expect(tried(folder, check, before, after, junit="target/surefire-reports"))


def test_phpunit(folder):
    require("phpunit")
    form = "function NAME($amount) {\n    return $amount SUM;\n}\n\n"
    case = "    // ID\n    public function test_NAME() {\n        BODY;\n    }\n\n"
    tests = "".join(cases(case, "$this->assertSame(WANTED, NAME(10))", "NAME(10)"))
    head = "<?php\nrequire_once __DIR__ . '/../shop.php';\n\nclass ShopTest extends PHPUnit\\Framework\\TestCase {\n"
    after = {"shop.php": "<?php\n" + functions(form, AFTER), "tests/ShopTest.php": f"{head}{tests}}}\n"}
    expect(tried(folder, "phpunit tests", {"shop.php": "<?php\n" + functions(form, BEFORE)}, after))


def test_bats(folder):
    require("bats")
    form = "NAME() {\n  echo $(($1 SUM))\n}\n\n"
    tests = cases(
        '@test "ID NAME" {\n  source shop.sh\n  BODY\n}\n\n', '[ "$(NAME 10)" = WANTED ]', "NAME 10"
    )
    after = {"shop.sh": functions(form, AFTER), "test/shop.bats": "".join(tests)}
    # No mutants are made of a shell script, so the test of a new function cannot be tried.
    expect(
        tried(folder, "bats test", {"shop.sh": functions(form, BEFORE)}, after),
        VERDICTS | {"FR-002": "passed"},
    )


def test_a_shell_script(folder):
    form = f"set -e\nsaid=$({PYTHON} -c 'import shop; print(shop.NAME(10))')\nBODY\n"
    tests = cases(form, '[ "$said" = WANTED ]', 'echo "$said"')
    names = [f"tests/test_{name}.sh" for name in ("fee", "tax", "tip")]
    before = {"shop.py": functions(PYTHON_FUNCTION, BEFORE)}
    after = {"shop.py": functions(PYTHON_FUNCTION, AFTER), **dict(zip(names, tests, strict=True))}
    check = 'for each in tests/test_*.sh; do sh "$each" || exit 1; done'
    expect(tried(folder, check, before, after, links=zip(VERDICTS, names, strict=True)))
