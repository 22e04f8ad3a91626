import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.code.roles import is_test_file
from sia.proof.catalog import pair
from sia.proof.collected_tests import collected
from sia.proof.runners.reported import result
from sia.proof.trials.sides import graft
from sia.proof.written_tests import read

PYTHON = '''"""Cart tests. R0"""
import pytest

# R1
@pytest.mark.requirement("R2")
def test_adds():  # R3
    """R4"""
    assert "R99"
    # R5
# R6
@pytest.mark.skip(reason="later")
def test_next():
    pass

class TestTotals:  # R7
    """R8"""

    # R9
    def test_rounds(self):
        pass

    def test_plain(self):
        pass
'''
JAVASCRIPT = """// R0
import { it } from "vitest";
// R1
describe("cart R2", () => {
  // R3
  it('doesn\\'t (drop', () => {
    expect(`R99 ${`)`}`).toMatch(/[)"]\\(/); // R4
    render(<p>don't</p>);
  }); // R5
  // R6
  it.skip("next", () => { pattern.test("R99"); });
  // it("R98", () => {});

  test.each([[1, 2]])("sums %i and %i", () => {});
});
"""
GO = """// R0
package cart
// R1
func TestAdd(t *testing.T) {
	s := `} R99` // R2
	t.Run("R3 small", func(t *testing.T) {})
}
func TestMain(m *testing.M) {}
func TestNext(t *testing.T) { t.Skip() }
"""
RUST = """//! R0
fn plain<'a>(x: &'a str) {}
#[cfg(test)]
mod tests {
    /// R1
    #[tokio::test]
    async fn adds() { let _ = (r#"} R99 "#, '}'); /* R2 */ }
    #[test]
    #[ignore = "slow"]
    fn next() {}
}
"""
JAVA = """// R0
package shop;
/** R1 */
public class CartTest {
    @BeforeEach void setUp() { /* R98 */ }
    // R2
    @Test @DisplayName("R3")
    public void adds() throws Exception { check("R99 }", Cart.class); }
    @Nested
    class Empty {
        @Disabled @ParameterizedTest @ValueSource(ints = {1})
        void next(int n) {}
    }
}
"""
KOTLIN = """// R0
package shop
class CartTest : Base() {
    @Test
    fun `adds R1`() = runTest {
        // R2
    }
    @Test fun next() {}
}
"""
CSHARP = """// R0
namespace Shop;
public class CartTests
{
    [Fact, Trait("Requirement", "R1")]
    public async Task Adds() { var s = @"R99 "" }"; }
    [Theory(Skip = "later")]
    [InlineData(1)]
    public void Next(int n) => Check(n); // R2
}
"""
RUBY = """# R0
require "cart"
RSpec.describe Cart do # R1
  # R2
  it "adds" do
    expect("R99").to be # R3
  end
  xit("next") { }
end
class CartTest < Minitest::Test
  def test_total # R4
  end
end
"""
PHP = """<?php
// R0
namespace Shop;
final class CartTest extends TestCase {
    /** R1 */
    public function testAdds(): void { $this->check('R99 }'); }
    #[Test]
    public function next(): void { # R2
    }
    private function testData() {}
}
"""
BATS = """#!/usr/bin/env bats
# R0

# R1
@test "adds" {
  items | sort | uniq
  [ "${items%% *}" == 'R99' ]
  [ ${#items[@]} -eq 5 ] # R2
}
@test 'next' {
  skip
}
"""
IN_PYTHON = {
    "test_adds": "1 2 3 4 5",
    "test_next!": "6",
    "TestTotals/test_rounds": "7 8 9",
    "TestTotals/test_plain": "7 8",
}
# For each test, with `!` when it is skipped, the numbers of the requirements in its label.
EXPECTED = {
    "test_cart.py": (PYTHON, IN_PYTHON),
    "test_broken.py": (PYTHON + "\nsyntax error\n", IN_PYTHON),
    "cart.test.tsx": (
        JAVASCRIPT,
        {
            "cart R2/doesn't (drop": "1 2 3 4 5",
            "cart R2/next!": "1 2 6",
            "cart R2/sums ${...} and ${...}": "1 2",
        },
    ),
    "cart_test.go": (GO, {"TestAdd": "1 2", "TestAdd/R3 small": "1 3", "TestNext!": ""}),
    "src/cart.rs": (RUST, {"tests/adds": "1 2", "tests/next!": ""}),
    "CartTest.java": (JAVA, {"CartTest/adds": "1 2 3", "CartTest/Empty/next!": "1"}),
    "CartTest.kt": (KOTLIN, {"CartTest/adds R1": "1 2", "CartTest/next": ""}),
    "CartTests.cs": (CSHARP, {"CartTests/Adds": "1", "CartTests/Next!": "2"}),
    "cart_spec.rb": (RUBY, {"Cart/adds": "1 2 3", "Cart/next!": "1", "CartTest/test_total": "4"}),
    "CartTest.php": (PHP, {"CartTest/testAdds": "1", "CartTest/next": "2"}),
    "cart.bats": (BATS, {"adds": "1 2", "next!": ""}),
}


def scan(path, text):
    return collected({path: read(path, text)})[path]


def file_label(path, text):
    return read(path, text)["header"]


def cited(label):
    return " ".join(sorted(set(re.findall(r"R(\d+)", label))))


def labels(path, text):
    return {
        "/".join([*test["suite"], test["name"]]) + "!" * test["skipped"]: cited(test["label"])
        for test in scan(path, text)
    }


@pytest.mark.parametrize("path", EXPECTED)
def test_each_test_gets_its_own_text_and_no_other(path):
    text, expected = EXPECTED[path]
    assert labels(path, text) == expected
    assert scan(path, "\ufeff" + text.replace("\n", "\r\n")) == scan(path, text)
    assert cited(file_label(path, text)) == "0"


def test_a_comment_on_the_first_test_is_not_about_the_file():
    assert file_label("test_a.py", "# R1\ndef test_a(): pass\n") == ""
    assert file_label("a.test.js", "// R1\ntest('a', () => {})\n") == ""


def test_python_lists_what_will_run():
    text = """
class Contract:
    def test_reads(self): "R1"
    def test_writes(self): "R2"
class TestDisk(Contract):
    def test_writes(self): "R3"
@pytest.fixture
def test_client(): pass
def test_twice(): "R4"
def test_twice(): "R5"
"""
    assert labels("t.py", text) == {
        "TestDisk/test_reads": "1",
        "TestDisk/test_writes": "3",
        "test_twice": "5",
    }


def test_a_test_is_inherited_from_the_file_that_its_class_imports():
    mixin = "class Mixin:\n    def test_reads(self): 'R%d'\n    def test_writes(self): pass\n"
    heir = "from . import Mixin\nclass Disk(unittest.TestCase, Mixin):  # R3\n    test_writes = None\n"
    texts = {
        "tests/__init__.py": mixin % 1,
        "other/mixins.py": mixin % 2,
        "tests/test_disk.py": heir,
        "tests/test_net.py": "from library import Mixin\nclass TestNet(Mixin): pass\n",
        "test/Base.java": "abstract class Base {\n // R4\n @Test void reads() {} }",
        "test/DiskTest.java": "class DiskTest extends Base {}",
    }
    found = collected({path: read(path, text) for path, text in texts.items()})
    (test,) = found["tests/test_disk.py"]
    assert (test["suite"], test["name"], cited(test["label"])) == (["Disk"], "test_reads", "1 3")
    assert test["origin"] == ["tests/__init__.py", "Mixin"]
    assert found["tests/__init__.py"] == found["tests/test_net.py"] == found["test/Base.java"] == []
    assert [cited(each["label"]) for each in found["test/DiskTest.java"]] == ["4"]


# What opens a file, a test named NAME that checks VALUE, the same written otherwise, and what closes the file.
FORMS = {
    "test_a.py": (
        "import a\n",
        "# R1\n@mark('x')\ndef test_NAME(a):\n    assert f(a, 'b') == VALUE  # R2\n    # R3\n",
        '@mark("x")\ndef test_NAME(\n  a,\n):\n  "Doc"\n  assert (\n    f(a, "b",) == VALUE\n  )\n',
        "",
    ),
    "test_class.py": (
        "class TestA:\n",
        "    # R1\n    @mark\n    def test_NAME(self):\n        if a:\n            f(VALUE)\n",
        "    @mark\n    def test_NAME(self):  # why\n        if a:\n\n            f( VALUE )\n",
        "",
    ),
    "a.test.ts": (
        "describe('a', () => {\n",
        "// R1\nit('NAME', t => {\n  f('it\\'s', VALUE)\n}) // R2\n",
        'it("NAME", (t) => { /* why */ f("it\'s", VALUE,); });\n',
        "})\n",
    ),
    "a_test.go": (
        "package a\n",
        "// R1\nfunc TestNAME(t *testing.T) {\n\tf(VALUE)\n\tg()\n}\n",
        "func TestNAME(t *testing.T) { f(VALUE); g() }\n",
        "",
    ),
    "src/a.rs": (
        "mod tests {\n",
        "/// R1\n#[test]\n// R2\n#[should_panic]\nfn NAME() {\n    f(VALUE);\n}\n",
        "#[test] #[should_panic] fn NAME() { f(VALUE,); }\n",
        "}\n",
    ),
    "ATest.java": (
        "class ATest {\n",
        "/** R1 */\n@Test\nvoid NAME() {\n  f(VALUE);\n}\n",
        "@Test void NAME() { f(VALUE); }\n",
        "}\n",
    ),
    "ATest.kt": (
        "class ATest {\n",
        "// R1\n@Test\nfun NAME() {\n  f(VALUE)\n}\n",
        "@Test fun NAME() { f(VALUE) }\n",
        "}\n",
    ),
    "ATests.cs": (
        "class ATests {\n",
        "// R1\n[Fact]\npublic void NAME()\n{\n  F(VALUE);\n}\n",
        "[Fact] public void NAME() { F(VALUE); }\n",
        "}\n",
    ),
    "ATest.php": (
        "<?php\nclass ATest {\n",
        "/** @test R1 */\npublic function NAME() {\n  f(VALUE);\n}\n",
        "/** @test */ public function NAME() { f(VALUE); }\n",
        "}\n",
    ),
    "a_spec.rb": (
        "describe A do\n",
        "# R1\nit 'NAME' do\n  f(VALUE)\nend\n",
        'it "NAME" do # why\n\n f VALUE\nend\n',
        "end\n",
    ),
    "a.bats": (
        "load a\n",
        '# R1\n@test "NAME" {\n  f VALUE\n}\n',
        "@test 'NAME' {\n\n f  VALUE # why\n}\n",
        "",
    ),
}


def written(path, *tests):
    opening, *forms, closing = FORMS[path]
    texts = [forms[form].replace("NAME", name).replace("VALUE", value) for form, name, value in tests]
    return scan(path, opening + "".join(texts) + closing)


@pytest.mark.parametrize("path", FORMS)
def test_appending_a_test_leaves_its_neighbour_as_it_was(path):
    opening, form, *_ = FORMS[path]
    first, second = written(path, (0, "One", "1"), (0, "Two", "2"))
    assert [first] == written(path, (0, "One", "1"))
    assert written(path, (1, "One", "1"), (0, "Two", "2"))[:1] == written(path, (1, "One", "1"))
    assert (first["line"], first["end_line"]) == (opening.count("\n") + 1, (opening + form).count("\n"))
    assert (second["line"], second["end_line"]) == (first["end_line"] + 1, (opening + form * 2).count("\n"))


@pytest.mark.parametrize("path", FORMS)
def test_a_fingerprint_changes_with_the_code_alone(path):
    first, rewritten, edited = written(path, (0, "One", "17"), (1, "Two", "17"), (0, "Three", "18"))
    assert first["fingerprint"] == rewritten["fingerprint"] != edited["fingerprint"]
    assert first["words"] == rewritten["words"]
    assert {"f", "17"} <= {word.lower() for word in first["words"]}
    assert not any("One" in word or "R1" in word for word in first["words"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    b()", "b()"),
        ("[1]", "[2]"),
        ("(x)", "(y)"),
        ("'a\\n'", "'c\\n'"),
        ("'a", "b'a"),
        ("+ 1)", ") + 1"),
    ],
)
def test_small_edits_change_a_fingerprint(old, new):
    text = "@cases([1])\ndef test_a(x):\n    if 2 * (z + 1):\n        a('a\\n')\n        b()\n"
    assert old in text
    assert scan("t.py", text)[0]["fingerprint"] != scan("t.py", text.replace(old, new))[0]["fingerprint"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("t.py", "@pytest.mark.xfail\ndef test_off(): f()"),
        ("t.py", "@pytest.mark.xfail(reason='later', strict=True)\ndef test_off(): f()"),
        ("t.py", "@pytest.mark.xfail(sys.platform == 'a', reason='b')\ndef test_on(): f()"),
        ("t.py", "@pytest.mark.xfail(reason='b', condition=WINDOWS)\ndef test_on(): f()"),
        ("t.py", "@pytest.mark.skipif(WINDOWS, reason='b')\ndef test_on(): f()"),
        ("t.py", "@pytest.mark.skipif(True, reason='b')\ndef test_off(): f()"),
        ("t.py", "@mark.parametrize('a', [1, param(2, marks=mark.skip)])\ndef test_on(a): f()"),
        ("t.py", "@pytest.mark.usefixtures('db')\ndef test_on():\n  def test_inner(): pass"),
        ("t.py", "class T(TestCase):\n  @unittest.expectedFailure\n  def test_off(self): f()"),
        ("t.py", "@unittest.skip('a')\nclass T(TestCase):\n  def test_off(self): f()"),
        ("t.py", "pytestmark = [pytest.mark.slow, pytest.mark.skip]\ndef test_off(): f()"),
        ("t.py", "pytestmark = pytest.mark.skipif(A, reason='b')\ndef test_on(): f()"),
        ("t.py", "def test_off(): pytest.skip('a')\ndef test_on():\n  if a: pytest.skip('a')"),
        ("t.js", "test.todo('off'); it('off too'); test('on', () => {})"),
        ("t.js", "test.fails('off', f); test.failing('off too', f); test.skipIf(a)('on', f)"),
        ("t.js", "test('off', { todo: true }, f); test(\n// why\n'on', { skip: a }, f)"),
        (
            "t.js",
            "describe.skip('a', () => { it('off', f) }); xit('off', f); it.skip.each([1])('off too', f)",
        ),
        ("t.js", "it('off', f); describe('a', () => { it.only('on', f); it('off', f) })"),
        ("t.js", "describe.only('a', () => { it('on', f) }); describe('b', () => { it('off', f) })"),
        ("t.rs", "#[ignore]\n#[test]\nfn off() {}\n#[test]\n#[cfg_attr(miri, ignore)]\nfn on() {}"),
        ("T.java", "class T { @Disabled @Test void off() {} @DisabledOnOs(MAC) @Test void on() {} }"),
        ("T.java", "@Disabled class T { @Test void off() {} private void testHelper() {} }"),
        ("t_test.go", "package a\nfunc TestOn(t *testing.T) {\n if a { t.Skip() }\n}"),
        ("t.rb", "it 'off' do\n skip 'a'\nend\nit 'on' do\n skip 'a' if b\nend"),
    ],
)
def test_only_what_can_never_pass_is_skipped(path, text):
    found = scan(path, text)
    assert len(found) == len(re.findall(r"(?:test_|Test|'|fn |void )[oO](?:ff|n)\b", text))
    assert [test["skipped"] for test in found] == ["off" in test["name"] for test in found]


CODE = "use a::b;\n\npub fn fee() -> u8 { %d }\n\nmod inner {\n    fn kept() {}\n}\n"
TESTS = "\n/// Tests.\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn %s() {}\n}\n"


def test_rust_tests_are_grafted_onto_other_code():
    old, new = CODE % 1 + TESTS % "old", CODE % 2 + TESTS % "new"
    assert graft("a.rs", old, new) == graft("a.rs", CODE % 1, new) == CODE % 1 + TESTS % "new"
    assert graft("a.rs", new, "") == CODE % 2
    assert graft("a.rs", new, new) == new
    assert graft("a.py", old, new) == old


def test_a_grafted_item_goes_into_its_own_module():
    new = "mod inner { #[test] fn a() {} }\nmod added { fn code() {} #[cfg(all(unix, test))] mod b { #[test] fn c() {} } }"
    code = CODE % 1 + "#[cfg(not(test))]\nfn real() {}\n#[cfg(test)]\nuse gone;\n"
    grafted = graft("a.rs", code, new)
    assert labels("a.rs", grafted).keys() == {"inner/a", "added/b/c"}
    assert [word in grafted for word in ("kept", "real", "gone", "code")] == [True, True, False, False]


@pytest.mark.parametrize(
    "path",
    [
        "tests/test_utils.py",
        "a_test.py",
        "app/tests.py",
        "a.spec.ts",
        "__tests__/a.js",
        "test/a.mjs",
        "a_test.go",
        "tests/api.rs",
        "src/test/CartTest.java",
        "CartTests.cs",
        "spec/a_spec.rb",
        "tests/CartTest.php",
        "test/a.bats",
    ],
)
def test_test_files(path):
    assert is_test_file(path)


@pytest.mark.parametrize(
    "path",
    [
        "tests/conftest.py",
        "tests/__init__.py",
        "tests/support.py",
        "tests/fixtures/test_a.py",
        "docs/test_plan.md",
        "latest.py",
        "contest.js",
        "test/helpers.js",
        "tests/common/mod.rs",
        "spec/spec_helper.rb",
        "test/test_helper.rb",
        "src/Audit.java",
    ],
)
def test_other_files(path):
    assert not is_test_file(path)


@pytest.mark.parametrize(
    ("names", "file", "expected"),
    [
        (["TestTotals", "test_rounds[a b]"], "test_cart.py", "test_rounds"),
        (["TestTotals", "test_rounds"], "test_other.py", None),
        (["TestOther", "test_rounds"], "test_cart.py", None),
        (["test_rounds"], "test_cart.py", None),
        (["test_adds"], None, None),
        (["cart R2 next"], None, "next"),
        (["cart R2", "sums 1 and 2"], None, "sums ${...} and ${...}"),
        (["TestAdd", "R3_small#01"], "cart_test.go", "R3 small"),
        (["TestAdd", "from_a_table"], "cart_test.go", "TestAdd"),
        (["cart", "tests", "adds"], None, "adds"),
        (["other", "tests", "adds"], None, None),
        (["CartTest", "Empty", "next(int)[1]"], "CartTest.java", "next"),
        (["CartTest", "testAdds with data set #0"], None, "testAdds"),
    ],
)
def test_pairing(names, file, expected):
    written = {path: scan(path, text) for path, (text, _) in EXPECTED.items()}
    found = pair([result("id", names[-1], names[:-1], file, "passed")], written)
    assert (found["id"][1]["name"] if found else None) == expected


def test_the_crate_in_an_id_tells_same_named_tests_apart():
    written = {path: scan(path, "#[test]\nfn whole() {}") for path in ("tests/api.rs", "tests/cli.rs")}
    assert (
        pair([result("shop::cli::whole", "whole", [], None, "passed")], written)["shop::cli::whole"][0]
        == "tests/cli.rs"
    )


@given(
    path=st.sampled_from(list(EXPECTED)), start=st.integers(0, 400), length=st.integers(0, 60), junk=st.text()
)
def test_damaged_source_never_raises(path, start, length, junk):
    text = EXPECTED[path][0]
    damaged = text[:start] + junk + text[start + length :]
    assert all(1 <= test["line"] <= test["end_line"] for test in scan(path, damaged))
    assert graft(path, damaged, damaged) == damaged
    assert isinstance(file_label(path, damaged), str)
