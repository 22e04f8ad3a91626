"""Mutants are wrong, still parse or compile, and keep to the changed lines."""

import os
import random
import shutil
import subprocess

import pytest

from sia.code import grammars
from sia.code.languages import Languages
from sia.proof.trials import mutants

PYTHON = '''"""Prices, up to 100."""
import logging
from typing import Literal
__all__ = ["fee"]
LIMIT = 50
RATES = {"gold": 0.5, "on": True}

def fee(total: Literal[7], extra=2):
    """Free from 100."""
    logging.info("fee %s", total + 1)  # 100
    if total < 0:
        raise ValueError("negative")
    if total >= LIMIT and extra:
        return 0
    return total * 2 + extra

def countdown(n):
    while n > 0:
        yield n
        n -= 1

class Cart:
    def __init__(self, items):
        self.items = items
    def add(self, item):
        self.items.append(item if item not in self.items else f"{item}!")
'''
TYPESCRIPT = """import { a } from "./a";
export * from "./b";
type Size = "big" | 7;
export const LIMIT = 0x32;
export const twice = (n: number) => n * 2;
export async function fee(total: number, name = `n${LIMIT}`): Promise<number> {
  console.log("fee", 100);
  if (!name) throw new Error("no name"); else a(total)
  for (let i = 0; i < 3; i++) total += i;
  return total >= LIMIT ? 0 : total-+1;
}
"""
GO = """package shop

import (
	"errors"
	"strings"
)

const Limit uint8 = 255

func Fee(total int, name string) (fee int, err error) {
	upper := strings.ToUpper(name)
	if upper == "A" || upper == "B" {
		return 0, errors.New("no")
	}
	switch total {
	case 1, 2:
		total++
	}
	return half(total)
}

func half(n int) (int, error) { return n / 2, nil }

func Greet(a, b string) string { return a + b }
"""
RUST = """#![deny(warnings)]
pub const LIMIT: u8 = 255;
pub fn fee(total: u32, pair: (u32, bool)) -> Result<u32, String> {
    let mut sum = pair.0;
    if let 7 = total { return Err(format!("bad {}", total)); }
    sum += total;
    if sum >= 50 && pair.1 { Ok(0) } else { Ok(sum * 2) }
}
pub fn name(n: u8) -> Option<&'static str> {
    match n { 1 => Some("one"), 2 => unreachable!(), _ => None }
}
pub fn add(items: &mut Vec<u8>) { items.push(3); }
#[cfg(test)]
mod tests { #[test] fn works() { assert_eq!(100, 100); } }
"""
JAVA = """import java.util.List;
class Shop {
    static final long LIMIT = 50L;
    private final List<String> items;
    Shop(List<String> items) { this.items = items; }
    @SuppressWarnings("100")
    short fee(int total, Object o) {
        int extra;
        extra = 2;
        if (o instanceof String s && s.isEmpty()) { throw new IllegalStateException("empty " + s); }
        items.add("x");
        return total >= LIMIT ? 0 : (short) (total + extra);
    }
    List<String> items() { return items; }
    int never() { throw new IllegalStateException(); }
}
"""
FULL = {
    "shop.py": PYTHON,
    "shop.ts": TYPESCRIPT,
    "shop.tsx": TYPESCRIPT + 'const Tag = () => <b id="a">{LIMIT > 1 && "x"}</b>;\n',
    "shop.jsx": '"use strict";\nconst a = require("100");\nfunction Tag(n) { a.n = n; return <b>{n > 1}</b>; }\n',
    "shop.go": GO,
    "shop.rs": RUST,
    "Shop.java": JAVA,
}
OTHERS = {
    "a.c": "int fee(int n) { return n >= 50; }\n",
    "a.cpp": "bool fee(int n) { return n >= 50; }\n",
    "a.cs": "class A { bool Fee(int n) { return n >= 50; } }\n",
    "a.kt": "fun fee(n: Int): Boolean { return n >= 50 }\n",
    "a.swift": "func fee(n: Int) -> Bool { return n >= 50 }\n",
    "a.scala": "def fee(n: Int): Boolean = n >= 50\n",
    "a.dart": "bool fee(int n) { return n >= 50; }\n",
    "a.zig": "fn fee(n: u8) bool { return n >= 50; }\n",
    "a.rb": "def fee(n)\n  n >= 50\nend\n",
    "a.php": "<?php function fee($n) { return $n >= 50; }\n",
    "a.ex": "def fee(n), do: n >= 50\n",
    "a.lua": "function fee(n) return n >= 50 end\n",
}


def described(path, source, lines=None):
    return [mutant.what for mutant in mutants.of(path, source.encode(), lines)]


def parses(path, source):
    return not grammars.parse(Languages("").of(path), source)[0].root_node.has_error


def test_each_kind_of_fault_is_made_and_named():
    found = {(each.owner, each.what) for each in mutants.of("shop.py", PYTHON.encode(), None)}
    assert found >= {
        ("LIMIT", "`50` became `51`"),
        ("RATES", "`True` became `False`"),
        ("fee", "`2` became `3`"),
        ("fee", "`>=` became `<`"),
        ("fee", "`and` became `or`"),
        ("fee", "`total >= LIMIT and extra` was negated"),
        ("fee", '`raise ValueError("negative")` was dropped'),
        ("fee", "`fee` returns nothing"),
        ("__init__", "`self.items` gets a wrong value"),
        ("add", "`not in` became `in`"),
    }


def test_only_changed_lines_are_broken_and_a_mostly_old_function_keeps_its_body():
    found = mutants.of("shop.py", PYTHON.encode(), [15])
    assert {each.line for each in found} == {15}
    assert found[0].what == "`fee` returns a wrong value for `total * 2 + extra`"
    assert "`fee` returns nothing" not in [each.what for each in found]
    assert described("shop.py", PYTHON, []) == []


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("shop.py", [1, 2, 3, 4, 9, 10, 18]),
        ("shop.py", [20]),
        ("shop.ts", [1, 2, 3, 7]),
        ("shop.jsx", [1, 2]),
        ("shop.go", [3, 4, 5, 6, 16]),
        ("shop.rs", [1, 13, 14]),
        ("Shop.java", [1, 5, 6]),
    ],
)
def test_docs_imports_types_logs_tests_and_loop_counters_are_left_alone(path, lines):
    assert described(path, FULL[path], lines) == []


@pytest.mark.parametrize("value", [True, 3, 0.5, "", "ab", b"a", [], [1], (1, "a"), {}, {"a": 1}, {1}, set()])
def test_an_untyped_result_becomes_another_value_of_its_type(value):
    source = b"def same(type, list=None):\n    return type\n"
    scope = {}
    exec(mutants.applied(source, mutants.of("a.py", source, None)[:1]), scope)
    assert scope["same"](value) != value
    assert type(scope["same"](value)) is type(value)


@pytest.mark.parametrize("path", OTHERS)
def test_other_languages_have_operators_and_literals_changed(path):
    assert {"`>=` became `<`", "`50` became `51`"} <= set(described(path, OTHERS[path]))


@pytest.mark.parametrize("path", ["notes.md", "a.css", "a.sql", "a.d.ts", "Makefile"])
def test_other_files_have_no_mutants(path):
    assert described(path, "x = 1 + 2\n") == []


@pytest.mark.parametrize("path", FULL | OTHERS)
def test_every_mutant_parses_and_differs_whatever_the_encoding(path):
    plain = (FULL | OTHERS)[path].encode()
    lines = [(each.line, each.what) for each in mutants.of(path, plain, None)]
    for source in (plain, b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n")):
        found = mutants.of(path, source, None)
        assert [(each.line, each.what) for each in found] == lines != []
        for chosen in [*([each] for each in found), found, found[::-1]]:
            broken = mutants.applied(source, chosen)
            assert broken != source
            assert parses(path, broken), chosen


def test_bytes_that_are_not_utf8_are_kept():
    source = b"# coding: latin-1\ndef name():\n    return 'caf\xe9 %s' % 1\n"
    first = mutants.of("a.py", source, None)[0]
    assert b"'caf\xe9 %s'" in mutants.applied(source, [first])
    assert "caf\ufffd" in first.what


@pytest.mark.parametrize("path", FULL)
def test_damaged_source_gives_mutants_within_it(path):
    chance, whole = random.Random(path), FULL[path].encode()
    for _ in range(20):
        cut = chance.randrange(len(whole))
        source = whole[:cut] + chance.randbytes(chance.randrange(3)) + whole[cut + chance.randrange(30) :]
        assert all(0 <= each.start < each.end <= len(source) for each in mutants.of(path, source, None))


def test_a_mutant_that_overlaps_an_earlier_one_is_skipped():
    spans = [(4, 6, b"X"), (5, 7, b"Y"), (0, 4, b"")]
    assert mutants.applied(b"abcdefg", [mutants.Mutant("a", 1, "", "", *span) for span in spans]) == b"Xg"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("shop.go", "go vet -bools -printf ./..."),
        ("shop.rs", "rustc --crate-type lib --emit metadata lib.rs"),
        ("Shop.java", "javac -d out @files"),
    ],
)
def test_every_mutant_compiles(tmp_path, path, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    source = FULL[path].encode()
    names = [f"m{number}" for number in range(len(mutants.of(path, source, None)))]
    for name, mutant in zip(names, mutants.of(path, source, None), strict=True):
        (tmp_path / name).mkdir()
        package = f"package {name};".encode() if path.endswith(".java") else b""
        (tmp_path / name / path).write_bytes(package + mutants.applied(source, [mutant]))
    (tmp_path / "go.mod").write_text("module shop\n")
    (tmp_path / "lib.rs").write_text("".join(f"pub mod {name} {{ pub mod shop; }}\n" for name in names))
    (tmp_path / "files").write_text("\n".join(f"{name}/{path}" for name in names))
    env = {**os.environ, "GOCACHE": str(tmp_path / "cache")}
    done = subprocess.run(command.split(), cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_case_of_a_go_switch_with_no_value_is_a_condition():
    source = b"package shop\nfunc f(on, k bool) {\n\tswitch {\n\tcase on:\n\t\tg()\n\t}\n\tswitch k {\n\tcase on:\n\t}\n}\n"
    assert [(each.line, each.text) for each in mutants.of("shop.go", source, {4, 8})] == [(4, b"!(on)")]
