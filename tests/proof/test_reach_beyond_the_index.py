import json

import pytest

PY = {
    "shop/__init__.py": "",
    "shop/rates.py": "RATE = 1\n\n",
    "shop/cart.py": "A = 1\nB = 2\n",
    "tests/test_rates.py": "import shop.rates\ndef test_it(): ...\n",
    "tests/apart/test_apart.py": "import shop.cart\ndef test_it(): ...\n",
}
JS = {
    "package.json": "{}",
    "src/rates.js": "export const A = 1;\n\n",
    "src/cart.js": "export const A = 1;\nexport const B = 2;\n",
    "test/rates.test.js": "import '../src/rates.js';\ntest('it', () => {});\n",
    "test/apart.test.js": "import '../src/cart.js';\ntest('it', () => {});\n",
}
CONDITIONS = {"browser": "./src/cart.js", "node": "./src/rates.js"}


def reached(project, files, ignored, edited):
    """The ignored files come after the index has been built."""
    project.configure(checks={"test": {"command": "echo", "changed_command": "echo {files}"}})
    for path, content in {**files, ".gitignore": "".join(f"/{each}\n" for each in ignored)}.items():
        project.write(path, content)
    project.sia("run")
    project.sia("code", "tests", edited)
    for path, content in ignored.items():
        if content.startswith("-> "):
            (project / path).parent.mkdir(exist_ok=True)
            (project / path).symlink_to(content[3:])
        else:
            project.write(path, content)
    project.write(edited, project.read(edited) + "\n")
    (selection,) = project.sia("run", "--changed")["selections"]
    assert selection["scope"] == "some", selection
    return sorted(each["path"] for each in selection["tests"])


@pytest.mark.parametrize(
    ("line", "ignored"),
    [
        ("from shop import local", "shop/local.py"),
        ("from shop import fast", "shop/fast.cpython-311-x86_64-linux-gnu.so"),
        ("from local_settings import RATE", "local_settings.py"),
        ("from shop import *", "shop/local.py"),
        ("import made.deep.rates", "made/deep/rates.py"),
        ("", "tests/own/conftest.py"),
    ],
)
def test_python_that_git_ignores_may_load_anything(solo, line, ignored):
    files = {**PY, "tests/own/test_it.py": f"import shop.cart\n{line}\ndef test_it(): ...\n"}
    found = reached(solo, files, {ignored: "from shop.rates import RATE\n"}, "shop/rates.py")
    assert found == ["tests/own/test_it.py", "tests/test_rates.py"]


@pytest.mark.parametrize(
    ("specifier", "more", "ignored", "is_reached"),
    [
        ("../dist/cart.js", {}, {"dist/cart.js": "export * from '../src/rates.js';"}, True),
        ("@/cart", {}, {}, True),
        ("app/rates.js", {}, {"node_modules/app": "-> ../src"}, True),
        ("app", {}, {"node_modules/app/index.js": "export {};"}, False),
        ("../src/two", {"src/two.ts": "export {};"}, {"src/two.js": "import './rates.js';"}, True),
        ("../src/two", {"src/two.js": "export {};", "src/two.ts": "import './rates.js';"}, {}, True),
        ("own", {"package.json": json.dumps({"name": "own", "exports": CONDITIONS})}, {}, True),
    ],
)
def test_a_script_reaches_all_that_its_import_may_load(solo, specifier, more, ignored, is_reached):
    test = f"import '../src/cart.js';\nimport '{specifier}';\ntest('it', () => {{}});\n"
    found = reached(solo, {**JS, **more, "test/it.test.js": test}, ignored, "src/rates.js")
    assert found == ["test/it.test.js"] * is_reached + ["test/rates.test.js"]


@pytest.mark.parametrize("settings", ['[tool.pytest.ini_options]\npythonpath = ["app", "."]\n', ""])
def test_both_homes_of_a_module_count(solo, settings):
    files = {
        **PY,
        "pyproject.toml": settings,
        "util.py": "A = 1\nB = 2\n",
        "app/util.py": "A = 1\nB = 2\n",
        "tests/test_full.py": "import app.util\ndef test_it(): ...\n",
        "tests/test_short.py": "import util\ndef test_it(): ...\n",
    }
    assert reached(solo, files, {}, "app/util.py") == ["tests/test_full.py", "tests/test_short.py"]


def test_an_ignored_go_file_is_part_of_its_package(solo):
    files = {"go.mod": "module shop\n"}
    for name in ("cart", "tax", "till"):
        files[f"{name}/a.go"] = f"package {name}\nvar A = 1\n"
        files[f"{name}/a_test.go"] = f"package {name}\nfunc TestIt(t *testing.T) {{}}\n"
    ignored = {"cart/made.go": 'package cart\nimport "shop/tax"\n'}
    assert reached(solo, files, ignored, "tax/a.go") == ["cart/a_test.go", "tax/a_test.go"]


def test_a_test_of_any_name_loads_its_conftest(solo):
    files = {
        **PY,
        "tests/own/conftest.py": "import shop.rates\n",
        "tests/own/cart_tests.py": "import shop.cart\ndef test_it(): ...\n",
    }
    assert reached(solo, files, {}, "shop/rates.py") == ["tests/own/cart_tests.py", "tests/test_rates.py"]


def test_an_ignored_crate_may_use_any_other(solo):
    files = {
        "cart/Cargo.toml": '[package]\nname = "cart"\n[dependencies]\nmade = { path = "../made" }\n',
        "cart/src/lib.rs": "#[test]\nfn a() { made::f(); }\n",
        "tax/Cargo.toml": '[package]\nname = "tax"\n',
        "tax/src/lib.rs": "#[test]\nfn a() {}\n",
        "till/Cargo.toml": '[package]\nname = "till"\n',
        "till/src/lib.rs": "#[test]\nfn a() {}\n",
    }
    ignored = {"made/src/lib.rs": "pub use tax::f;\n"}
    assert reached(solo, files, ignored, "tax/src/lib.rs") == ["cart/src/lib.rs", "tax/src/lib.rs"]
