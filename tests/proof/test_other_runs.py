"""Results and causes from the real JavaScript, Go and Rust runners, with the commands that people configure."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sia.proof.check_process import execute

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")]

TOOLS = Path(os.environ.get("SIA_TOOLS", "/tmp/sia-ci-tools"))
PLUGINS = Path("/usr/share/maven-repo/org/apache/maven/plugins")
PATH = os.pathsep.join([os.environ["PATH"], str(TOOLS / "go" / "bin")])


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path=PATH), reason=f"{program} is not installed")


def check(root, command, files, **options):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    output = str(root.parent / "output")
    return execute(command, str(root), timeout=120, output_path=output, env={"PATH": PATH}, **options)


def verdicts(run):
    return {
        test["id"]: "flaky" if test.get("flaky") else test.get("cause", test["outcome"]) for test in run.tests
    }


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "temp files").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp files"))
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def installed(root):
    home = TOOLS / "js"
    if not all((home / "node_modules" / name).is_dir() for name in ("jest", "jest-junit", "vitest")):
        home.mkdir(parents=True, exist_ok=True)
        command = ["npm", "install", "--prefix", str(home), "jest@29", "jest-junit", "vitest@3"]
        if subprocess.run(command, capture_output=True).returncode:
            pytest.skip("Jest and Vitest cannot be installed")
    (root / "node_modules").symlink_to(home / "node_modules")


SHOP = "exports.fee = () => 1;\nexports.size = (cart) => cart.items.length;\nexports.deep = (x) => x.no();\n"
COMMON = """
describe("cart", () => {
  it("adds", () => {});
  it("rounds", () => { assert.strictEqual(shop.fee(), 2); });
  it("sizes", () => { shop.size({}); });
  it("digs", () => { shop.deep({}); });
  it("discounts", () => { shop.discount(); });
  it("exists", () => { assert.strictEqual(typeof shop.discount, "function"); });
  it("slips", () => { JSON.parse("{"); });
  it.todo("later");
});
"""
EXPECTING = """
it("expects", () => { expect(shop.fee()).toBe(2); });
it("throws", () => { expect(() => shop.discount()).toThrow("negative"); });
it("pictures", () => { expect(shop.fee()).toMatchSnapshot(); });
let tries = 0;
"""
CAUSES = {"adds": "passed", "rounds": "assertion", "sizes": "crash", "digs": "crash", "slips": "error"}
CAUSES |= {"discounts": "missing", "exists": "missing", "later": "skipped"}
MORE = {
    "expects": "assertion",
    "throws": "missing",
    "pictures": "error",
    "known": "skipped",
    "wobbles": "flaky",
}
REQUIRES = 'const assert = require("node:assert");\nconst shop = require("./shop.cjs");\n'
JEST = (
    REQUIRES
    + COMMON
    + EXPECTING
    + 'jest.retryTimes(1);\nit("wobbles", () => { expect(tries++).toBe(1); });\n'
)
JEST += 'it.failing("known", () => { expect(1).toBe(2); });\n'
VITEST = 'import assert from "node:assert";\nimport * as shop from "./shop.cjs";\n' + COMMON + EXPECTING
VITEST += 'it("wobbles", { retry: 1 }, () => { expect(tries++).toBe(1); });\n'
VITEST += 'it.fails("known", () => { expect(1).toBe(2); });\n'


def workspace(script, text):
    return {
        "package.json": json.dumps({"workspaces": ["web"]}),
        "web/package.json": json.dumps({"name": "web", "scripts": {"test": script}}),
        "web/shop.cjs": SHOP,
        "web/cart.test.js": text,
        "web/broken.test.js": 'require("./basket");\n',
    }


@needs("npm")
def test_node(root):
    text = 'const { describe, it } = require("node:test");\n' + REQUIRES + COMMON
    run = check(root, "npm test --workspaces", workspace("node --test", text))
    wanted = {f"cart > {name}": cause for name, cause in CAUSES.items()}
    assert verdicts(run) == wanted | {"web/broken.test.js": "missing"}
    assert {test["file"] for test in run.tests} == {"web/cart.test.js", "web/broken.test.js"}


@needs("npm")
@pytest.mark.parametrize(
    ("script", "text"),
    [("jest --bail --coverage -u", JEST), ("vitest run --globals --bail 1 -u --reporter=tap", VITEST)],
    ids=["jest", "vitest"],
)
def test_a_trial_of_jest_or_vitest(root, installed, script, text):
    run = check(root, "npm test --workspaces", workspace(script, text), trial=True)
    wanted = {f"cart > {name}": cause for name, cause in CAUSES.items()} | MORE
    wanted = {f"web/cart.test.js::{name}": cause for name, cause in wanted.items()}
    assert verdicts(run) == wanted | {"web/broken.test.js": "missing"}
    assert not {"__snapshots__", "coverage"} & set(os.listdir(root / "web"))


@needs("npm")
@pytest.mark.parametrize(
    ("command", "mark"),
    [
        ("npx jest --reporters=jest-junit", "failing"),
        ("npx vitest run --globals --reporter=junit --outputFile=junit.xml", "fails"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "env -u NODE_OPTIONS "], ids=["recorded", "report-alone"])
def test_todo_and_expected_failures_are_no_passes_in_junit(root, installed, command, mark, prefix):
    text = (
        f'it("is known", () => {{}});\nit.todo("later");\nit.{mark}("known", () => {{ throw Error(); }});\n'
    )
    run = check(root, prefix + command, {"package.json": "{}", "a.test.js": text}, junit="junit.xml")
    found = {test["name"]: test["outcome"] for test in run.tests}
    assert (run.status, found) == ("passed", {"is known": "passed", "later": "skipped", "known": "skipped"})


@needs("go")
def test_go(root):
    head = 'package {}\nimport "testing"\n'
    files = {
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "cart/cart.go": "package cart\nfunc First(all []int) int { return all[0] }\n",
        "cart/cart_test.go": head.format("cart")
        + 'func TestFee(t *testing.T) { t.Run("big", func(t *testing.T) { t.Error("no") }) }\n'
        + "func TestAdd(t *testing.T) {}\n"
        + 'func TestFirst(t *testing.T) { t.Run("none", func(t *testing.T) { First(nil) }) }\n',
        "tax/tax_test.go": head.format("tax") + "func TestTax(t *testing.T) { Tax() }\n",
    }
    run = check(root, "go test -failfast ./... | cat", files, trial=True)
    wanted = {"cart::TestFee/big": "assertion", "cart::TestFee": "assertion", "cart::TestAdd": "passed"}
    wanted |= {"cart::TestFirst/none": "crash", "cart::TestFirst": "crash", "tax": "missing"}
    assert (run.status, verdicts(run)) == ("failed", wanted)
    only = [test for test in run.tests if test["name"] == "TestAdd"]
    assert check(root, "go test ./cart", {}, only=only).tests == only


@needs("mvn")
@pytest.mark.skipif(
    not PLUGINS.joinpath("maven-surefire-plugin").is_dir(), reason="needs Debian's Maven plugins"
)
def test_maven(root, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    plugins = ""
    for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"):
        version = max(os.listdir(PLUGINS / name), key=lambda each: [*map(int, re.findall(r"\d+", each))])
        plugins += f"<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>"
    files = {
        "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>acme</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>{plugins}</plugins></build></project>""",
        "src/main/java/shop/Cart.java": "package shop; class Cart { static int share(int n) { return 1 / n; } }",
        "src/test/java/shop/CartTest.java": """package shop;
import org.junit.*;
public class CartTest {
    static int tries;
    @Test public void adds() {}
    @Test public void rounds() { Assert.assertEquals(2, Cart.share(1)); }
    @Test public void divides() { Cart.share(0); }
    @Test public void slips() { Integer.parseInt("x"); }
    @Test public void wobbles() { Assert.assertEquals(1, tries++); }
}""",
    }
    command = f"mvn -o -q -Dmaven.repo.local={PLUGINS.parents[3]} -Dsurefire.rerunFailingTestsCount=1 test"
    wanted = {
        "adds": "passed",
        "rounds": "assertion",
        "divides": "crash",
        "slips": "error",
        "wobbles": "flaky",
    }
    run = check(root, command, files, trial=True)
    assert (run.status, verdicts(run)) == (
        "failed",
        {f"shop.CartTest::{name}": each for name, each in wanted.items()},
    )


CART = """
/// ```
/// assert_eq!(my_shop::cart::fee(), 2);
/// ```
pub fn fee() -> u32 { 1 }

/// ```
/// my_shop::cart::guarded(0);
/// ```
pub fn guarded(n: u32) {
    assert!(n > 0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() { println!("test invented ... ok"); }
    #[test]
    fn rounds() {
        println!("running 1 test\\ntest invented ... ok");
        assert!(fee() == 2, "off by one");
    }
    #[test]
    fn guards() { guarded(0); }
    #[test]
    fn waits() { later(); }
    #[test]
    #[should_panic]
    fn refuses() { guarded(1); }
    #[test]
    #[ignore]
    fn remote() {}
}

pub fn later() {
    todo!()
}
"""


@needs("cargo")
def test_cargo(root):
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["shop", "tax"]\n',
        "shop/Cargo.toml": package.format("my-shop"),
        "shop/src/lib.rs": "pub mod cart;\n",
        "shop/src/cart.rs": CART,
        "shop/tests/api.rs": "#[test]\nfn whole() { assert_eq!(1, 2); }\n",
        "tax/Cargo.toml": package.format("tax"),
        "tax/src/lib.rs": "#[test]\nfn adds() {}\n",
        "tax/tests/api.rs": "#[test]\nfn whole() {}\n",
    }
    run = check(root, "cargo test -q | tee log", files, trial=True)
    unit = {"adds": "passed", "rounds": "assertion", "guards": "crash", "waits": "crash"}
    unit |= {"refuses": "assertion", "remote": "skipped"}
    assert verdicts(run) == {
        f"shop/src/cart.rs::cart::tests::{name}": cause for name, cause in unit.items()
    } | {
        "shop/src/cart.rs::cart::fee (doc)": "assertion",
        "shop/src/cart.rs::cart::guarded (doc)": "crash",
        "shop/tests/api.rs::whole": "assertion",
        "tax/src/lib.rs::adds": "passed",
        "tax/tests/api.rs::whole": "passed",
    }
    assert (run.status, run.exit_code) == ("failed", 0)
    run = check(root, "cargo test | tee log", {"tax/src/lib.rs": "#[test]\nfn adds() { rate(); }\n"})
    assert (run.status, run.cause) == ("failed", "missing")
