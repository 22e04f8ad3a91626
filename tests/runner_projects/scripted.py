"""The runners of Python, JavaScript, PHP and the shell."""

import json

from support import PYTHON

from runner_projects.common import ODD, USUAL, Project, under

SHOP_PY = "def share(n):\n    return 1 // n\n"
PYTHON_TESTS = """
import os, unittest, shop
def note(word):
    with open(os.environ["NOTE"], "a") as file: print(word, file=file)
class TestCart(BASE):
    def test_adds(self): note("one")
    def test_adds_more(self): note("other")
    def test_dies(self):
        if "DIE" in os.environ: os._exit(0)
    def test_rounds(self): assert shop.share(1) == 2
    def test_divides(self): shop.share(0)
    def test_slips(self): int("x")
    def test_lacks(self): shop.discount()
    @unittest.skip("no network")
    def test_remote(self): pass
"""
PYTEST_MORE = """
    class TestEmpty:
        @pytest.mark.parametrize("size", ["a b", "c.*"])
        def test_sizes(self, size): assert size == "a b"
"""
UNITTEST_MORE = """
    def test_sizes(self):
        for size in ("a b", "c.*"):
            with self.subTest(size): assert size == "a b"
"""
IN_PYTHON = "test_cart.py::TestCart::"
PYTHON_VERDICTS = under(
    f"{IN_PYTHON}test_", **USUAL, adds="passed", adds_more="passed", dies="passed", lacks="missing"
)
PYTEST = Project(
    (),
    f"{PYTHON} -m pytest -q",
    {
        "shop.py": SHOP_PY,
        "test_cart.py": "import pytest" + PYTHON_TESTS.replace("BASE", "") + PYTEST_MORE,
    },
    PYTHON_VERDICTS | under(f"{IN_PYTHON}TestEmpty::test_sizes", **{"[a b]": "passed", "[c.*]": "assertion"}),
    f"{IN_PYTHON}test_adds",
)
UNITTEST = Project(
    (),
    f"{PYTHON} -m unittest",
    {"shop.py": SHOP_PY, "test_cart.py": PYTHON_TESTS.replace("BASE", "unittest.TestCase") + UNITTEST_MORE},
    PYTHON_VERDICTS | {f"{IN_PYTHON}test_sizes": "assertion"},
    f"{IN_PYTHON}test_adds",
)

SHOP_JS = (
    "exports.fee = () => 1;\nexports.size = (cart) => cart.items.length;\nexports.deep = (x) => x.no();\n"
)
REQUIRES = """const assert = require("node:assert");
const fs = require("node:fs");
const shop = require("../shop.cjs");
"""
IMPORTS = (
    'import assert from "node:assert";\nimport fs from "node:fs";\nimport * as shop from "../shop.cjs";\n'
)
JS_TESTS = """
const note = (word) => fs.appendFileSync(process.env.NOTE, word + "\\n");
let tries = 0;
describe("cart", () => {
  it("ODD", () => { note("one"); });
  it("ODD twice", () => { note("other"); });
  it("dies", () => { if (process.env.DIE) process.exit(0); });
  it("rounds", () => { assert.strictEqual(shop.fee(), 2); });
  it("divides", () => { shop.size({}); });
  it("digs", () => { shop.deep({}); });
  it("lacks", () => { shop.discount(); });
  it("exists", () => { assert.strictEqual(typeof shop.discount, "function"); });
  it("slips", () => { JSON.parse("{"); });
  it.skip("remote", () => {});
  describe("when #empty", () => {
    for (const size of [1, 2]) it(`holds ${size}`, () => { assert.strictEqual(size, 1); });
  });
});
""".replace("ODD", ODD)
JS_VERDICTS = under(
    "cart > ",
    **USUAL,
    **{ODD: "passed", f"{ODD} twice": "passed", "dies": "passed"},
    digs="crash",
    lacks="missing",
    exists="missing",
    **under("when #empty > holds ", **{"1": "passed", "2": "assertion"}),
)
EXPECTS = """
it("expects", () => { expect(shop.fee()).toBe(2); });
it("throws", () => { expect(() => shop.discount()).toThrow("negative"); });
it("pictures", () => { expect(shop.fee()).toMatchSnapshot(); });
it.todo("later");
it.each([1])("counts %i", () => {});
"""
EXPECTED = {"expects": "assertion", "throws": "missing", "pictures": "error", "later": "skipped"}
EXPECTED |= {"counts 1": "passed", "known": "skipped", "wobbles": "flaky"}


def javascript(program, script, text, more, lead="web/test/cart.test.js::", broken=True):
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["web"]}),
        "web/package.json": json.dumps({"name": "web", "version": "1.0.0", "scripts": {"test": script}}),
        "web/shop.cjs": SHOP_JS,
        "web/test/cart.test.js": text,
    }
    verdicts = under(lead, **JS_VERDICTS, **more)
    if broken:
        files["web/test/broken.test.js"] = 'require("./basket");\n'
        verdicts["web/test/broken.test.js"] = "missing"
    return Project(("npm", program), "npm test --workspaces", files, verdicts, f"{lead}cart > {ODD}")


JEST = javascript(
    "jest",
    "jest --bail --coverage -u -i",
    REQUIRES
    + JS_TESTS
    + EXPECTS
    + 'jest.retryTimes(1);\nit("wobbles", () => { expect(tries++).toBe(1); });\n'
    + 'it.failing("known", () => { expect(1).toBe(2); });\n',
    EXPECTED,
)
VITEST = javascript(
    "vitest",
    "vitest run --globals --bail 1 -u --reporter=tap",
    IMPORTS
    + JS_TESTS.replace("process.exit(0)", "process.reallyExit(0)")
    + EXPECTS
    + 'it("wobbles", { retry: 1 }, () => { expect(tries++).toBe(1); });\n'
    + 'it.fails("known", () => { expect(1).toBe(2); });\n',
    EXPECTED,
)
NODE = javascript(
    "node",
    "node --test",
    'const { describe, it } = require("node:test");\n' + REQUIRES + JS_TESTS + 'it.todo("later");\n',
    {"later": "skipped"},
    lead="",
)
MOCHA = javascript(
    "mocha",
    "mocha --bail",
    REQUIRES
    + JS_TESTS
    + 'it("later");\nit("wobbles", function () { this.retries(1); assert.equal(tries++, 1); });\n',
    {"later": "skipped", "wobbles": "flaky"},
    broken=False,
)

CART_PHP = r"""<?php
namespace Shop;
require_once __DIR__ . '/../src/shop.php';
class CartTest extends \PHPUnit\Framework\TestCase {
    private function note($word) { $this->assertNotFalse(file_put_contents(getenv('NOTE'), "$word\n", FILE_APPEND)); }
    public function testAdds() { $this->note('one'); }
    public function testAddsMore() { $this->note('other'); }
    public function testDies() { if (getenv('DIE')) exit(0); }
    public function testRounds() { $this->assertSame(2, share(1)); }
    public function testDivides() { share(0); }
    public function testSlips() { intdiv(1, 0); }
    public function testLacks() { discount(); }
    public function testRemote() { $this->markTestSkipped('no network'); }
    public function testLater() { $this->markTestIncomplete(); }
    public static function sizes() { return [[1], 'a big one' => [2]]; }
    /** @dataProvider sizes */
    public function testSizes($size) { $this->assertSame(1, $size); }
}
"""
PHPUNIT = Project(
    ("phpunit",),
    "phpunit --stop-on-failure tests",
    {"src/shop.php": "<?php\nfunction share($n) { return intdiv(1, $n); }\n", "tests/CartTest.php": CART_PHP},
    under("Shop.CartTest::test", **{name.title(): verdict for name, verdict in USUAL.items()})
    | under("Shop.CartTest::test", Adds="passed", AddsMore="passed", Dies="passed")
    | under("Shop.CartTest::test", Lacks="missing", Later="skipped")
    | under("Shop.CartTest::testSizes with data set ", **{"#0": "passed", '"a big one"': "assertion"}),
    "Shop.CartTest::testAdds",
)

BATS_ONE = ODD.replace("$5", "5")
CART_BATS = """setup() { source "$BATS_TEST_DIRNAME/../shop.sh"; }
@test "ODD" { echo one >> "$NOTE"; }
@test "ODD twice" { echo other >> "$NOTE"; }
@test "dies" { [ -z "$DIE" ] || exec true; }
@test "rounds" { [ "$(share 1)" = 2 ]; }
@test "divides" { share; }
@test "lacks" { discount; }
@test "remote" { skip "no network"; }
""".replace("ODD", BATS_ONE)
BATS = Project(
    ("bats",),
    "bats --pretty --timing test",
    {"shop.sh": 'share() {\n  [ -n "$1" ]\n  echo 1\n}\n', "test/cart.bats": CART_BATS},
    {BATS_ONE: "passed", f"{BATS_ONE} twice": "passed", "dies": "passed", "lacks": "missing"}
    | {"rounds": "assertion", "divides": "crash", "remote": "skipped"},
    BATS_ONE,
)
