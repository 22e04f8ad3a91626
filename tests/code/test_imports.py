import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sia.code.facts import Import
from sia.code.imports.resolver import Resolver, Target, shapes_resolution


class Project:
    """Answers in short: paths, `~` before a guess, or `external` or `unclear`."""

    def __init__(self, language, empty, texts=None, declared=None):
        files = dict.fromkeys([*empty.split(), *(declared or ())], "") | (texts or {})
        texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
        self.language, self.resolver = language, Resolver(texts, texts.get, lambda: declared or {})

    def targets(self, path, module, name="", line=1, kind="import"):
        return self.resolver.resolve(path, self.language, Import(module, name, "", line, kind))

    def __call__(self, path, module, name="", line=1, kind="import"):
        if found := self.targets(path, module, name, line, kind):
            return " ".join("~" * each.guessed + each.path for each in found)
        imported = Import(module, name, "", line, kind)
        return "external" if self.resolver.is_external(path, self.language, imported) else "unclear"


def test_python_in_a_src_layout():
    find = Project(
        "python",
        "src/shop/__init__.py src/shop/cart.py src/shop/json/__init__.py src/shop/json/fast.pyx src/shop/six.py "
        "src/shop/celery.py src/shop/stub.pyi tests/conftest.py tests/unit/test_cart.py tests/unit/fakes.py "
        "redis/redis.conf tools/ext/links.py",
    )
    cart, test = "src/shop/cart.py", "tests/unit/test_cart.py"
    assert find.targets(test, "shop", "cart") == [Target(cart, False, True)]
    assert find.targets(test, "shop.cart", "total") == [Target(cart, False, False)]
    assert find(test, "shop.json.fast") == "src/shop/json/fast.pyx"
    assert find(test, "fakes") == "tests/unit/fakes.py"
    assert find(cart, ".", "stub") == "src/shop/stub.pyi"
    assert find("src/shop/json/fast.pyx", "..", "*") == "src/shop/__init__.py"
    assert find(cart, ".six.moves", "zip") == "~src/shop/six.py"
    assert find(test, "links") == "~tools/ext/links.py"
    assert find(cart, "json") == find(cart, "redis") == find("src/shop/celery.py", "celery.app") == "external"
    assert find(test, "shop.gone") == find(cart, ".gone", "x") == find(cart, ".....far") == "unclear"
    assert [each.path for each in find.resolver.implicit(test, "python")] == ["tests/conftest.py"]
    assert [each.path for each in find.resolver.implicit(cart, "python")] == ["src/shop/__init__.py"]


def test_python_in_a_monorepo_prefers_its_own_package():
    find = Project(
        "python",
        "a/setup.py a/app/main.py a/app/db.py a/acme/one.py b/app/__init__.py b/app/db.py b/code/acme/two.py",
        {"b/pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["code"]'},
    )
    assert find("a/app/main.py", "app.db") == "a/app/db.py"
    assert find("b/app/__init__.py", "app.db") == "b/app/db.py"
    assert find("a/app/main.py", "acme", "two") == "b/code/acme/two.py"
    assert find("a/app/main.py", "acme.three") == "unclear"


def test_javascript_paths():
    find = Project("typescript", "a.ts b.ts b.js ui.tsx ui/index.ts ui/x.css c.d.ts data.json src/lib/d.ts")
    assert find("a.ts", "./b.js") == "b.ts"
    assert find("a.ts", "./ui") == "ui.tsx"
    assert find("a.ts", "./ui/") == find("ui/y.ts", ".") == "ui/index.ts"
    assert find("a.ts", "./ui/x.css?inline") == "ui/x.css"
    assert find("ui/y.ts", "../data") == "data.json"
    assert find("a.ts", "./c.js") == "c.d.ts"
    assert find("a.ts", "$lib/d") == find("a.ts", "@/lib/d") == "~src/lib/d.ts"
    assert find("a.ts", "react") == find("a.ts", "node:fs") == find("a.ts", "fs/promises") == "external"
    assert find("a.ts", "./gone") == find("a.ts", "@/gone") == "unclear"
    assert [find.targets("a.ts", "./b", name)[0].is_module for name in ("", "default")] == [True, False]


def test_tsconfig_aliases_come_through_extends_and_references():
    base = '{ // ours\n "extends": "../web/tsconfig.json", "compilerOptions": {"paths": {"@x/*": ["../no/*", "../x/*"],},},}'
    find = Project(
        "tsx",
        "x/a.ts app/src/store/index.ts",
        {
            "config/base.json": base,
            "web/tsconfig.json": {"extends": ["@tsconfig/node20", "../config/base"]},
            "app/tsconfig.json": {"references": [{"path": "./tsconfig.app.json"}]},
            "app/tsconfig.app.json": {"compilerOptions": {"baseUrl": "src"}},
        },
    )
    assert find("web/main.tsx", "@x/a") == "x/a.ts"
    assert find("web/main.tsx", "@x/gone") == "unclear"
    assert find("app/src/main.tsx", "store") == "app/src/store/index.ts"


@pytest.mark.parametrize(
    "workspace",
    [
        {"package.json": {"workspaces": ["libs/*"]}},
        {"package.json": {"workspaces": {"packages": ["./libs/**"]}}},
        {"pnpm-workspace.yaml": "packages:\n  # ours\n  - 'libs/*'\ncatalog:\n  - fixtures/*\n"},
    ],
)
def test_workspace_packages(workspace):
    exports = {".": {"types": "./dist/index.d.ts", "import": "./dist/esm/index.mjs"}, "./i/*": "./icons/*.js"}
    find = Project(
        "javascript",
        "libs/ui/src/index.ts libs/ui/icons/cart.js libs/db/main.js libs/db/own/pool.js fixtures/r/index.js",
        {
            **workspace,
            "libs/ui/package.json": {
                "name": "@shop/ui",
                "exports": exports,
                "dependencies": {"react": "^18"},
            },
            "libs/db/package.json": {"name": "db", "main": "main", "imports": {"#own/*": "./own/*.js"}},
            "fixtures/r/package.json": {"name": "react"},
        },
    )
    assert find("libs/db/main.js", "@shop/ui") == "~libs/ui/src/index.ts"
    assert find("libs/db/main.js", "@shop/ui/i/cart") == "libs/ui/icons/cart.js"
    assert find("libs/db/main.js", "#own/pool") == "libs/db/own/pool.js"
    assert (
        find("libs/ui/a.js", "db")
        == find("libs/db/t.js", "db")
        == find("t.js", "./libs/db")
        == "libs/db/main.js"
    )
    assert find("libs/ui/a.js", "react") == "external"
    assert find("libs/ui/a.js", "db/gone") == "unclear"


def test_go_modules():
    find = Project(
        "go",
        "fork/f.go work/w.go loose/l.go",
        {
            "go.work": "go 1.22\nuse (\n\t./app\n\t./work // ours\n)\n",
            "app/go.mod": "module x.io/app\nrequire x.io/app/v2 v2.0.0\nreplace y.io/lib v1.0.0 => ../fork\n",
            "work/go.mod": "module x.io/work\n",
            "loose/go.mod": "module x.io/loose\n",
        },
        {"app/c/a.go": "c", "app/c/b.go": "c", "app/c/a_test.go": "c", "app/c/x_test.go": "c_test"},
    )
    assert find("app/m.go", "x.io/app/c") == "app/c/a.go app/c/b.go"
    assert find("app/m.go", "y.io/lib") == "fork/f.go"
    assert find("app/m.go", "x.io/work") == "work/w.go"
    assert find("app/m.go", "x.io/loose") == "~loose/l.go"
    assert find("app/m.go", "fmt") == find("app/m.go", "x.io/app/v2/c") == "external"
    assert find("app/m.go", "x.io/app/gone") == "unclear"
    assert find.resolver.siblings("app/c/a.go", "go") == ["app/c/b.go"]
    assert find.resolver.siblings("app/c/a_test.go", "go") == ["app/c/a.go", "app/c/b.go"]


def test_rust_modules_and_crates():
    find = Project(
        "rust",
        "s/src/cart/tax.rs s/src/cli.rs s/src/sys/unix.rs s/src/net/tcp.rs s/tests/common/mod.rs m/src/money.rs",
        {
            "Cargo.toml": '[workspace.dependencies]\nmy-money = { path = "m" }',
            "m/Cargo.toml": '[package]\nname = "my-money"\n[lib]\npath = "src/money.rs"',
            "s/Cargo.toml": '[package]\nname = "the-shop"\nedition = "2021"\n[dependencies]\nmy-money.workspace = true',
            "s/src/lib.rs": 'mod cart;\n#[path = "sys/unix.rs"]\nmod os;\nmod net {\n    mod tcp;\n}\n',
            "s/src/main.rs": "mod cli;",
            "s/src/cart.rs": "mod tax;\nmod tests {\n    use super::*;\n}\nuse super::*;\n",
            "s/tests/buy.rs": "mod common;",
        },
    )
    lib, cart, tax = "s/src/lib.rs", "s/src/cart.rs", "s/src/cart/tax.rs"
    assert find(cart, "tax", kind="mod") == find(cart, "tax", "rate") == tax
    assert find(lib, "os", kind="mod") == find(tax, "crate::os", "open") == "s/src/sys/unix.rs"
    assert find(lib, "tcp", line=5, kind="mod") == find(lib, "net::tcp", "Socket") == "s/src/net/tcp.rs"
    assert find.targets(lib, "crate::cart", "tax") == [Target(tax, False, True)]
    assert find.targets(tax, "super::Kind", "Big") == [Target(cart, False, False)]
    assert find(tax, "super::super", "X") == find(cart, "super", "*", line=5) == lib
    assert find(cart, "super", "*", line=3) == cart
    assert find("s/src/cli.rs", "crate", "X") == "s/src/main.rs"
    assert find("s/tests/buy.rs", "the_shop::cart", "Cart") == cart
    assert find("s/tests/buy.rs", "common", "*") == "s/tests/common/mod.rs"
    assert find(cart, "my_money", "Euro") == "m/src/money.rs"
    assert find(cart, "std::io", "Read") == "external"
    assert find(cart, "gone", kind="mod") == "unclear"


def test_java_and_its_neighbours():
    cart, tax, test = "src/main/x/Cart.java", "src/main/x/Tax.java", "src/test/x/CartTest.java"
    declared = {
        cart: "a.shop",
        tax: "a.shop",
        test: "a.shop",
        "k/Text.kt": "a.text",
        "A.cs": "A",
        "B.cs": "A.B",
    }
    find = Project("java", "", declared=declared)
    assert find("M.java", "a.shop", "Cart") == find("M.java", "a.shop.Cart.Line", "of") == cart
    assert find("M.java", "a.shop.Cart", "*") == cart
    assert find("M.java", "a.shop", "*") == f"{cart} {tax}"
    assert find("M.java", "java.util", "List") == "external"
    assert find("M.java", "a.shop", "Generated") == "unclear"
    assert find.resolver.siblings(cart, "java") == [tax]
    assert find.resolver.siblings(test, "java") == [cart, tax]
    assert Project("kotlin", "", declared=declared)("M.kt", "a.text", "slug") == "~k/Text.kt"
    assert Project("csharp", "", declared=declared)("M.cs", "A.B") == "~B.cs"
    assert find.resolver.siblings("B.cs", "csharp") == ["A.cs"]


@pytest.mark.parametrize(
    ("language", "path", "statement", "module", "expected"),
    [
        ("c", "net/a.c", '#include "time.h"', "time.h", "net/time.h"),
        ("c", "net/a.c", "#include <time.h>", "time.h", "external"),
        ("c", "net/a.c", '#include "made.h"', "made.h", "unclear"),
        ("cpp", "net/a.cc", "#include <shop/x.h>", "shop/x.h", "~include/shop/x.h"),
        ("ruby", "lib/shop/a.rb", 'require_relative "json"', "json", "lib/shop/json.rb"),
        ("ruby", "lib/shop/a.rb", 'require "json"', "json", "external"),
        ("ruby", "t.rb", 'require "shop/json"', "shop/json", "~lib/shop/json.rb"),
        ("bash", "bin/a.sh", "", "$HERE/log.sh", "~bin/log.sh"),
        ("dart", "t.dart", "", "package:shop/cart.dart", "lib/cart.dart"),
        ("dart", "t.dart", "", "package:http/http.dart", "external"),
        ("elixir", "t.exs", "", "Shop.HTTPClient", "~lib/shop/http_client.ex"),
        ("lua", "t.lua", "", "shop.ui", "~lua/shop/ui/init.lua"),
        ("perl", "t.pl", "", "Shop::Cart", "~lib/Shop/Cart.pm"),
        ("haskell", "T.hs", "", "Shop.Cart", "~src/Shop/Cart.hs"),
        ("ocaml", "t.ml", "", "Cart", "~lib/cart.ml"),
        ("php", "t.php", "", "App\\Models\\User", "~app/User.php"),
        ("php", "t.php", "", "Other\\User", "external"),
        ("zig", "src/a.zig", "", "b.zig", "src/b.zig"),
        ("swift", "Tests/T/t.swift", "", "Shop", "~Sources/Shop/A.swift"),
    ],
)
def test_other_languages(language, path, statement, module, expected):
    files = (
        "net/time.h include/shop/x.h lib/shop/json.rb bin/log.sh lib/cart.dart lib/shop/http_client.ex src/b.zig "
        "lua/shop/ui/init.lua lib/Shop/Cart.pm src/Shop/Cart.hs lib/cart.ml Sources/Shop/A.swift"
    )
    find = Project(
        language, files, {path: statement, "pubspec.yaml": "name: shop"}, {"app/User.php": "App\\Models"}
    )
    assert find(path, module) == expected


def test_which_edits_change_resolution():
    assert all(map(shapes_resolution, ["a/go.mod", "Cargo.toml", "tsconfig.app.json", "tsconfig/react.json"]))
    assert not any(map(shapes_resolution, ["src/config.py", "data/users.json", "README.md"]))


def test_python_needs_no_manifest_parser():
    code = (
        "import sys; from sia.code.imports.resolver import Resolver; from sia.code.facts import Import;"
        "Resolver(['pyproject.toml'], lambda _: 'a = 1', dict).is_external('a.py', 'python', Import('b', '', '', 1));"
        "print({'tomllib', 'dataclasses', 'yaml', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


KEYS = "name main exports imports workspaces extends compilerOptions paths baseUrl references path . * dependencies a"
WORDS = st.sampled_from([*KEYS.split(), "", "..", "./*", "/", "#a"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(), lambda x: st.lists(x) | st.dictionaries(WORDS, x), max_leaves=8
)
MODULES = st.lists(st.sampled_from([*"./:\\*#@$a\0", "::", "super", "crate", "self"]), max_size=5).map(
    "".join
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.dictionaries(WORDS, VALUES) | st.text(), MODULES, MODULES)
def test_any_manifest_and_import_give_only_the_projects_files(manifest, module, name):
    texts = dict.fromkeys(
        ["package.json", "tsconfig.json", "Cargo.toml", "go.mod", "go.work", "setup.cfg"], manifest
    )
    files = "a/x a.py a/index.ts a/a.go src/lib.rs a/A.java"
    for (
        language
    ) in "python tsx go rust java scala csharp swift c ruby php elixir ocaml dart lua ours".split():  # noqa: SIM905
        answer = Project(language, files, texts, {"a/A.java": "a"})("a/x", module, name)
        assert set(answer.replace("~", "").split()) <= {*files.split(), *texts, "external", "unclear"}
