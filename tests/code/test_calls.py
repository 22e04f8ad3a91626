import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.code import bindings, call_graph
from sia.code.call_graph import Calls
from sia.code.imports import resolver
from sia.search.index import Index

CART = "class Cart:\n    def total(self): ...\n    def get(self): ...\n\n\ndef price(): ...\n"
PYTHON = {
    "shop/__init__.py": "from .cart import Cart, price as cost\n",
    "shop/cart.py": CART,
    "other.py": "def price(): ...\n",
    "web.js": "export class Page { render() {} }\n",
}
PRICE, TOTAL, MADE = "shop/cart.py::price", "shop/cart.py::Cart.total", "shop/cart.py::Cart"


def ask(folder, files, name, question):
    for path, content in files.items():
        folder.write(path, content)
    return Index(str(folder.root), None).use(lambda i: question(Calls(i.graph), i.graph.definitions(name)[0]))


def callees(folder, files, name="run"):
    uses = ask(folder, files, name, Calls.callees)
    return sorted(f"{use.used.path}::{use.used.symbol.qualified}" + "?" * use.guessed for use in uses)


def uses(folder, files, name):
    found = ask(folder, files, name, Calls.uses)
    return [f"{use.user.path}:{use.line} {use.kind}" + "?" * use.guessed for use in found]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from shop import cost as c\ndef run(): c()", [PRICE]),
        ("import shop.cart\ndef run(): shop.cart.price()", [PRICE]),
        ("from shop import cart as c\ndef run(): c.price()", [PRICE]),
        ("from shop.cart import *\ndef run(): price()", [PRICE]),
        ("import shop\nclass A(shop.Cart):\n def run(self): self.total()", [TOTAL]),
        ("import shop\nclass A(shop.Cart):\n def total(self): ...\n def run(self): super().total()", [TOTAL]),
        ("from shop import Cart\ndef run(c: Cart): c.get()", ["shop/cart.py::Cart.get"]),
        ("from shop import Cart\ndef run():\n c = Cart()\n c.total()", [MADE, TOTAL]),
        ("def run(c): c.total()", [TOTAL + "?"]),
        ("def run(c): c.get()", []),
        ("def run(c): c.render()", []),
        ("import numpy\ndef run(): numpy.total()", []),
        ("from numpy import price\ndef run(): price()", []),
        ("import numpy\nclass A(numpy.Base):\n def run(self): self.total()", []),
        ("from shop.cart import price\ndef run(price): price()", []),
    ],
)
def test_a_python_call_goes_where_the_file_binds_it(folder, source, expected):
    assert callees(folder, {**PYTHON, "app.py": source + "\n"}) == expected


def test_a_package_gives_the_function_that_hides_its_module_and_a_star_only_what_is_offered(folder):
    files = {
        "kit/__init__.py": "from .echo import echo\nfrom .a import *\nfrom .b import *\n",
        "kit/echo.py": "def echo(): ...\n",
        "kit/a.py": "__all__ = ['one']\ndef one(): ...\ndef two(): ...\n",
        "kit/b.py": "def two(): ...\n",
        "app.py": "from kit import echo, one, two\ndef run(): echo(); one(); two()\n",
        "lib/index.ts": "export * from './a';\nexport * from './b';\nexport * as all from './b';\n",
        "lib/a.ts": "function two() {}\nexport function one() {}\n",
        "lib/b.ts": "export function two() {}\nexport function three() {}\n",
        "app.ts": "import { all, one, two } from './lib';\nfunction go() { one(); two(); all.three(); }\n",
    }
    assert callees(folder, files) == ["kit/a.py::one", "kit/b.py::two", "kit/echo.py::echo"]
    assert callees(folder, {}, "go") == ["lib/a.ts::one", "lib/b.ts::three", "lib/b.ts::two"]


def test_a_script_is_followed_through_barrels_defaults_and_require(folder):
    files = {
        "lib/price.ts": "export default function price() {}\nfunction tax() {}\nexport { tax as vat };\n",
        "lib/index.ts": "export { default as cost } from './price';\nexport * from './price';\nexport * from './index';\n",
        "old.js": "function legacy() {}\nmodule.exports = legacy;\n",
        "app.ts": """\
            import { cost as c } from './lib';
            import * as lib from './lib';
            const old = require('./old');
            function run() { c(); lib.vat(); old(); }
            """,
    }
    assert callees(folder, files) == ["lib/price.ts::price", "lib/price.ts::tax", "old.js::legacy"]
    assert uses(folder, {}, "price") == ["app.ts:1 import", "app.ts:4 call", "lib/index.ts:1 import"]
    assert "app.ts:4 call" in uses(folder, {}, "tax")
    assert uses(folder, {}, "legacy") == ["app.ts:3 import", "app.ts:4 call", "old.js:2 mention"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "go.mod": "module shop\n",
                "tax/tax.go": "package tax\nfunc Rate() {}\n",
                "a.go": "package main\ntype Cart struct{}\nfunc (c *Cart) Add() {}\nfunc near() {}\n",
                "b.go": 'package main\nimport "shop/tax"\nfunc (c *Cart) run() { c.Add(); near(); tax.Rate() }\n',
            },
            ["a.go::Cart.Add", "a.go::near", "tax/tax.go::Rate"],
        ),
        (
            {
                "shop/Base.java": "package shop;\nclass Base {\n void save() {}\n}\n",
                "tax/Tax.java": "package tax;\npublic class Tax {\n static void of() {}\n}\n",
                "shop/A.java": "package shop;\nimport tax.Tax;\nclass A extends Base {\n"
                " void run() { save(); Tax.of(); }\n}\n",
            },
            ["shop/Base.java::Base.save", "tax/Tax.java::Tax.of"],
        ),
        (
            {
                "Cargo.toml": '[package]\nname = "shop"\n',
                "src/tax.rs": "pub struct Tax;\nimpl Tax {\n pub fn new() {}\n}\npub fn rate() {}\n",
                "src/lib.rs": "mod tax;\nuse tax::Tax;\nfn run() { Tax::new(); crate::tax::rate(); Vec::new(); }\n",
            },
            ["src/tax.rs::Tax.new", "src/tax.rs::rate"],
        ),
    ],
    ids=["go", "java", "rust"],
)
def test_other_languages_bind_through_packages_and_paths(folder, files, expected):
    assert callees(folder, files) == expected


def test_a_constant_is_found_in_code_but_not_in_comments_strings_or_labels(folder):
    files = {
        "rates.py": "RATE = 2\n",
        "app.py": "from rates import (\n RATE,\n)\n# é RATE\nx = 'RATE'\nf(RATE=1)\ny = RATE * 2\n",
        "unrelated.py": "RATE_2 = RATE\n",
    }
    assert uses(folder, files, "RATE") == ["app.py:1 import", "app.py:7 mention"]


def test_an_override_may_be_called_through_its_base_and_a_constructor_through_its_class(folder):
    source = """\
        class Base:
            def step(self): ...
            def run(self): self.step()
        class Job(Base):
            def __init__(self): ...
            def step(self): ...
        Job()
        """
    assert uses(folder, {"jobs.py": source}, "Job.step") == ["jobs.py:3 call?"]
    assert uses(folder, {}, "Job.__init__") == ["jobs.py:7 call"]


@given(st.text("aB_$é (),:.=*\n{}") | st.text())
def test_any_text_can_be_read_for_names(text):
    assert all(
        name in text
        for name in (*bindings.parameter_classes(text), *bindings.local_classes(text.split("\n")))
    )
    for use, offset in call_graph.mentions_in(text, {"a"}):
        assert text.encode(errors="replace")[offset : offset + 1] == b"a"
        assert "a" in text.split("\n")[use.line - 1]


def imported_by(folder, path):
    return Index(str(folder.root), None).use(lambda i: [edge.target for edge in i.graph.imports(path)])


def test_a_rust_path_in_full_counts_as_a_use(folder):
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"\nedition = "2021"\n',
        "src/lib.rs": "pub mod tax;\npub mod cart;\npub fn total() {}\n",
        "src/tax.rs": "pub fn net() { super::total(); }\n/// See crate::cart::Cart.\nfn a() { self::net(); }\n",
        "src/cart.rs": "pub struct Cart;\nimpl Cart { pub fn new() {} }\n",
        "tests/a.rs": (
            "fn t() {\n  my_shop::total();\n  assert_eq!(my_shop::tax::net(), 1);\n"
            "  my_shop::cart::Cart::new();\n  let n = my_shop::late::N;\n  other::total();\n}\n"
        ),
    }
    assert uses(folder, files, "total") == ["src/tax.rs:1 call", "tests/a.rs:2 call"]
    assert uses(folder, {}, "net") == ["src/tax.rs:3 call", "tests/a.rs:3 call"]
    assert uses(folder, {}, "Cart.new") == ["tests/a.rs:4 call"]
    assert imported_by(folder, "src/tax.rs") == ["src/lib.rs"]
    folder.write("src/late.rs", "pub const N: u8 = 1;\n")
    assert imported_by(folder, "tests/a.rs") == ["src/cart.rs", "src/late.rs", "src/lib.rs", "src/tax.rs"]


def test_a_java_name_in_full_counts_as_an_import(folder):
    files = {
        "com/x/Cart.java": "package com.x;\npublic class Cart { public static void total() {} }\n",
        "com/x/Tax.java": "package com.x;\npublic class Tax {}\n",
        "com/y/Till.java": 'package com.y;\nclass Till { void run() { com.x.Cart.total(); log("com.x.Tax"); } }\n',
    }
    assert uses(folder, files, "total") == ["com/y/Till.java:2 call"]
    assert imported_by(folder, "com/y/Till.java") == ["com/x/Cart.java"]


@given(st.lists(st.sampled_from(["a", "B", "::", ".", '"', "'", "//", "/*", "r#", "use ", "\n", " ", "\\"])))
def test_a_qualified_name_is_on_the_line_that_is_given(pieces):
    text = "".join(pieces)
    for pattern, joint in ((resolver.RUST_NAME, "::"), (resolver.JAVA_NAME, ".")):
        for each in resolver.qualified_names(pattern, text):
            assert each.module + joint + each.name in text.split("\n")[each.line - 1]
