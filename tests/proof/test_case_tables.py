"""An id in a comment on a row of a table links the tests that the table drives, and no others."""

import re

import pytest

from sia.proof.written_tests import read

SOURCES = {
    "test_a.py": """
import pytest
ROWS = [
    pytest.param(1),  # FR-1
]
@pytest.fixture(params=[
    1,  # FR-1
])
def size(request): return request.param
@pytest.mark.parametrize("a", ROWS)
def test_driven(a): pass
def test_driven_by_loop():
    for row in ROWS: assert row
def test_driven_by_fixture(size): pass
def test_other(): assert len(ROWS)
""",
    "a_test.go": """package a
import "testing"
var rows = []struct{ a int }{
	{1}, // FR-1
}
func TestDriven(t *testing.T) { for _, c := range rows { check(t, c) } }
func TestOther(t *testing.T) {}
""",
    "a.test.ts": """import x from "x";
describe("a", () => {
  const rows: number[][] = [
    [1], // FR-1
  ];
  it.each(rows)("driven %s", () => {});
  rows.forEach((row) => { it("driven by a callback", () => {}); });
  for (const row of [
    1, // FR-1
  ]) { it("driven by a loop", () => {}); }
  it("other", () => {});
});
describe("b", () => {
  const rows = [[2]];
  it.each(rows)("other %s", () => {});
});
""",
    "ATest.java": """class ATest {
  static Stream<Arguments> rows() {
    return Stream.of(
      Arguments.of(1), // FR-1
      Arguments.of(2));
  }
  @ParameterizedTest @MethodSource("rows") void driven(int a) {}
  @Test void other() {}
}
""",
    "ATest.php": """<?php
class ATest extends TestCase {
  public static function rows() { return [
    [1], // FR-1
  ]; }
  /** @dataProvider rows */
  public function testDriven($a) {}
  public function testOther() {}
}
""",
    "ATests.cs": """class ATests {
  public static IEnumerable<object[]> Rows => new[] {
    new object[] { 1 }, // FR-1
  };
  [Theory, MemberData(nameof(Rows))] public void Driven(int a) {}
  [Fact] public void Other() {}
}
""",
    "a.rs": """use a::b;
const ROWS: &[i32] = &[
    1, // FR-1
];
#[test]
fn driven() { for row in ROWS { assert!(b(row)); } }
#[test]
fn other() {}
""",
    "a_spec.rb": """require "a"
ROWS = [
  1, # FR-1
]
describe "a" do
  ROWS.each do |row|
    it("driven") { expect(row).to eq 1 }
  end
  it("other") { expect(1).to eq 1 }
end
""",
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_row_links_the_tests_that_it_drives(path):
    tests = read(path, SOURCES[path])["tests"]
    assert len(tests) == len(re.findall(r"(?i)driven|other", SOURCES[path]))
    linked = [each["name"] for each in tests if "FR-1" in each["label"]]
    assert linked == [each["name"] for each in tests if "driven" in each["name"].lower()]
