"""What a run records of each test file, and the edits that `run --changed` and expiry then judge by it."""

import contextlib
import json
import textwrap

import living
import pytest
import shipping
from runner_projects.common import link_packages, require
from support import PYTHON, Scratch

from sia.code.executed import Executed
from sia.proof import selection, snapshot
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.store import Store

PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider"
PLAN = "# Plan\n\nOne pass covers both parts of the spec.\n\n- [x] T001 Write the sums and their tests\n"
PLAIN = (
    "total discount opened closed inner dynamic rate loaded fetched filled threaded case late hooked wrapped"
)
SUMS = "import functools\n\n\n" + "".join(
    f"def {name}():\n    return 1  # {name}\n\n\n" for name in PLAIN.split()
)
SUMS += """\
@functools.cache
def cached():
    return fetched()


class Shop:
    price = None

    def cost(self):
        if self.price is None:
            self.price = filled()
        return self.price


def traced(test):
    @functools.wraps(test)
    def wrapper():
        return wrapped() and test()

    return wrapper


def unused():
    return 1  # unused


SHOP, RATE = Shop(), rate()
"""
CONFTEST = """\
import pytest
from shop import sums


@pytest.fixture(scope="session")
def base():
    return sums.inner()


@pytest.fixture(scope="session")
def till(request):
    yield request.getfixturevalue("base") + sums.opened()
    sums.closed()


def pytest_collection_modifyitems():
    sums.hooked()
"""
TESTS = {
    "a": """
        def test_fr_001(base):
            from shop import lazy
            assert sums.total() and sums.cached() and sums.SHOP.cost() and lazy.VALUE and sums.late()
            assert sums.rate() and sums.hooked()
        def test_till(till): pass
    """,
    "b": """
        def test_fr_002(till):
            from shop import lazy
            assert sums.discount() and sums.cached() and sums.SHOP.cost() and lazy.VALUE
    """,
    "c": """
        def test_asks(request): assert request.getfixturevalue("till")
    """,
    "d": """
        import threading
        def pytest_generate_tests(metafunc): metafunc.parametrize("n", [sums.case()])
        def test_thread(n):
            thread = threading.Thread(target=sums.threaded)
            thread.start()
            thread.join()
    """,
    "e": """
        @sums.traced
        def test_wrapped(): assert getattr(sums, "dyn" + "amic")()
    """,
}


def write_shop(project, command=PYTEST, **more):
    project.configure(checks={"test": command})
    project.write(
        "pyproject.toml",
        '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\nfilterwarnings = ["error"]\n',
    )
    project.write("shop/__init__.py", "")
    project.write("shop/sums.py", SUMS)
    project.write("shop/lazy.py", "from shop import sums\n\nVALUE = sums.loaded()\n")
    project.write("tests/conftest.py", CONFTEST)
    for name, code in {**TESTS, **more}.items():
        project.write(f"tests/test_{name}.py", "from shop import sums\n" + textwrap.dedent(code))


def letters(paths):
    return "".join(sorted(path.partition(".")[0][-1] for path in paths))


@contextlib.contextmanager
def edited(project, path, old, new):
    before = project.read(path)
    project.replace(path, old, new)
    yield
    project.write(path, before)


def picked(project, path, old, new):
    store = Store(str(project.root))
    store.refresh()
    with edited(project, path, old, new):
        chosen, _ = selection.select(Tree(store), "test", config.checks(store.config)["test"], None)
    return letters(each["path"] for each in chosen["tests"]) or chosen["scope"]


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["", " -n 2"])
def test_an_edit_in_a_body_reaches_the_test_files_that_rest_on_it(solo, workers):
    write_shop(solo, PYTEST + workers)
    solo.sia("run")
    assert Executed(str(solo.root)).gaps() == {}
    wanted = {
        "total": "a",
        "discount": "b",
        "late": "a",
        "threaded": "d",
        "case": "d",
        "wrapped": "e",
        "dynamic": "e",
        # A shared fixture's set-up, and the fixtures that it asks for.
        **dict.fromkeys(("opened", "inner"), "abc"),
        # Whoever asks for the kept result.
        "filled": "ab",
        # It ran at import, in a hook or under a cache.
        **dict.fromkeys(("rate", "loaded", "hooked", "fetched"), "abcde"),
    }
    assert {name: picked(solo, "shop/sums.py", f"1  # {name}\n", "0\n") for name in wanted} == wanted
    assert len(picked(solo, "shop/sums.py", "1  # unused", "0")) == 1
    # Its teardown also counts for the file that happened to run last.
    assert picked(solo, "shop/sums.py", "1  # closed", "0") in ("abc", "abcd", "abce", "abcde")
    for old, new in [
        ("def total():", "def total(extra):"),
        ("def total():", 'def total():\n    """Help."""'),
        ("return 1  # total", "yield 1"),
        ("return 1  # total", "return await other()"),
        ("Shop(), rate()", "Shop(), 2"),
    ]:
        assert picked(solo, "shop/sums.py", old, new) == "abcde", new


@pytest.mark.slow
def test_a_proof_expires_by_imports_and_its_test_file_is_run_to_renew_it(solo):
    solo.to_execution(plan=PLAN)
    write_shop(solo)
    solo.sia("run")
    assert "stale" not in solo.proof().values()
    solo.replace("shop/sums.py", "1  # threaded", "sum([dynamic()])")
    assert solo.proof() == {"FR-001": "stale", "FR-002": "stale"}
    (chosen,) = solo.sia("run", "--changed")["selections"]
    holding = "it holds a requirement whose proof shop/sums.py expires"
    assert [each["reason"] for each in chosen["tests"]] == [holding, holding, "it ran threaded"]
    assert all("changed after" not in each["reason"] for each in solo.sia("trace")["requirements"])
    assert letters(Executed(str(solo.root)).holding(lambda path: snapshot.of_file(str(solo / path)))) == "abd"


@pytest.mark.slow
def test_a_test_file_that_holds_a_living_requirement_is_run_to_renew_it(tmp_path):
    project = Scratch(tmp_path / "shop")
    other = "\n\ndef other():\n    return 1  # other\n"
    files = {
        "shop.py": shipping.OLD + other,
        "tests/test_o.py": "import shop\ndef test_o(): assert shop.other()\n",
    }
    shipping.start(project, check=PYTEST, files=files)
    shipping.work(project, shipping.case(shipping.BITES), shipping.NEW + other).sia("run")
    living.finish(project)
    project.replace("shop.py", "1  # other", "2")
    (chosen,) = project.sia("run", "--changed")["selections"]
    assert {each["path"]: each["reason"] for each in chosen["tests"]} == {
        shipping.TESTS: "it holds a requirement whose proof shop.py expires",
        "tests/test_o.py": "it ran other",
    }


# Each is the code of a module whose `get` gives 1. It is worked out once, by the function with the comment.
KEPT = {
    "alias": "from shop.parts import aliased as other\n@lru_cache\ndef get(): return other()",
    "table": "STEPS = [parts.listed]\n@lru_cache\ndef get(): return sum(step() for step in STEPS)",
    "special": "ROW = parts.Row()\n@lru_cache\ndef get(): return ROW[0]",
    "inherited": "class Own(parts.Base): pass\n@lru_cache\ndef get(): return Own().n",
    "property": "class S:\n    @cached_property\n    def n(self): return parts.read()\ns = S()\ndef get(): return s.n",
    "global": "N = None\ndef get():\n    global N\n    if N is None:\n        N = parts.lazy()\n    return N",
    "argument": "T = {}\ndef put(n):\n    T[0] = n\ndef get():\n    T or put(parts.passed())\n    return T[0]",
    "thread": "from concurrent.futures import ThreadPoolExecutor as Pool\n@lru_cache\ndef get():\n"
    "    with Pool() as pool: return pool.submit(parts.pooled).result()",
    "importing": "@lru_cache\ndef get():\n    import shop.late\n    return parts.later()",
    "handed": "from shop.parts import given as other\nget = lru_cache(other)",
}
PARTS = [
    "aliased",
    "listed",
    "read",
    "lazy",
    "passed",
    "pooled",
    "later",
    "given",
    "shared",
    "set_up",
    "plain",
]
SHARED = """\
import unittest
import pytest
from shop import parts

@pytest.fixture(scope="session")
def db(): return {}

@pytest.fixture
def row(db):
    if "n" not in db:
        db["n"] = parts.shared()
    return db["n"]

class Case(unittest.TestCase):
    n = None
    @classmethod
    def setUpClass(cls):
        if Case.n is None:
            Case.n = parts.set_up()
"""


@pytest.mark.slow
def test_a_test_file_that_may_use_a_kept_result_is_neither_left_out_nor_unlisted(solo):
    solo.configure(checks={"test": PYTEST})
    solo.write("pyproject.toml", '[project]\nname = "shop"\n')
    parts = "".join(f"def {name}():\n    return 1  # {name}\n" for name in PARTS)
    parts += "class Row:\n    def __getitem__(self, at):\n        return 1  # __getitem__\n"
    parts += "class Base:\n    def __init__(self):\n        self.n = 1  # __init__\n"
    for name, code in {"__init__": "", "late": "", "parts": parts, "shared": SHARED}.items():
        solo.write(f"shop/{name}.py", code)
    test = "from shop import parts, shared\nfrom shop.shared import db, row\n"
    test += (
        "def test_row(row): assert row\nclass TestCase(shared.Case):\n    def test_n(self): assert self.n\n"
    )
    for name, code in KEPT.items():
        head = "from functools import cached_property, lru_cache\nfrom shop import parts\n"
        solo.write(f"shop/by_{name}.py", f"{head}{code}\n")
        test += f"from shop import by_{name}\ndef test_{name}(): assert by_{name}.get()\n"
    solo.write("tests/test_a.py", test)
    solo.write("tests/test_b.py", test)
    solo.write("tests/test_c.py", "from shop import parts\ndef test_c(): assert parts.plain()\n")
    solo.write("tests/test_d.py", "from shop import parts\ndef test_d(): assert True or parts.plain()\n")
    solo.sia("run")
    wanted = {**dict.fromkeys([*PARTS, "__getitem__", "__init__"], "ab"), "plain": "c"}
    assert {name: picked(solo, "shop/parts.py", f"1  # {name}\n", "0\n") for name in wanted} == wanted
    for name in ("read", "lazy", "shared", "set_up"):
        listed = solo.sia("code", "impact", f"shop/parts.py::{name}")["tests"]
        assert letters(each["path"] for each in listed) == "ab", name
    answer = solo.sia("code", "impact", "shop/parts.py::plain")
    assert letters(each["path"] for each in answer["tests"]) == "c"
    assert not answer["complete"]
    assert "leaves out tests/test_d.py" in answer["doubts"][-1]


@pytest.fixture
def unnoticed(monkeypatch):
    """As when the code that asks for the profiler is in an installed package."""
    monkeypatch.setattr("sia.proof.recorder_effects.Recording._files_that_look", lambda _: [])


@pytest.mark.slow
def test_the_recorder_calls_nothing_that_a_test_has_patched(solo, unnoticed):
    code = """
        import pytest
        from unittest import mock
        NAMES = "os.path.abspath os.path.realpath os.fsdecode os.lstat os.getcwd sys.getprofile threading.setprofile"
        @pytest.mark.parametrize("name", NAMES.split())
        def test_patched(name, tmp_path):
            path, module = str(tmp_path / "x.py"), "shop." + name.replace(".", "_")
            with mock.patch(name) as patched:
                open(path, "w").close()
                if name != "os.getcwd":
                    __import__(module)
            patched.assert_not_called()
    """
    write_shop(solo, f"{PYTEST} tests/test_m.py", m=code)
    for name in code.split('"')[1].split():
        solo.write(f"shop/{name.replace('.', '_')}.py", "")
    assert solo.sia("run")["runs"][0]["executed"] == 7
    assert Executed(str(solo.root)).tests == {"tests/test_m.py"}
    assert Executed(str(solo.root)).gaps() == {}


@pytest.mark.slow
def test_a_test_file_that_is_not_fully_known_is_always_reached(solo, unnoticed):
    write_shop(
        solo,
        p="import subprocess, sys\ndef test_child(): subprocess.run([sys.executable, '-c', ''], check=True)",
        q="import sys\ndef test_alone(): assert sys.getprofile() is None and sys.gettrace() is None",
        r="""
            import sys
            def swap():
                before = sys.getprofile()
                sys.setprofile(lambda *_: None)
                sums.total()
                sys.setprofile(before)
            def test_profiles(): swap(); swap()
        """,
        s="import pathlib\ndef test_text(): assert 'def' in pathlib.Path(sums.__file__).read_text()",
    )
    solo.sia("run")
    assert Executed(str(solo.root)).gaps()["tests/test_p.py"] == "started a process"
    # From Python 3.12, a profile function displaces nothing.
    assert picked(solo, "shop/sums.py", "1  # total", "0").replace("q", "") == "aprs"


@pytest.mark.slow
def test_nothing_is_recorded_when_it_is_switched_off_or_a_process_dies(solo):
    write_shop(solo, {"command": PYTEST, "record": False})
    solo.sia("run")
    assert not Executed(str(solo.root)).tests
    assert picked(solo, "shop/sums.py", "1  # total", "0") == "abcde"
    write_shop(solo, z="import os\ndef test_dies(): os._exit(3)")
    solo.sia("run", code=2)
    assert not Executed(str(solo.root)).tests


@pytest.mark.slow
def test_with_no_full_pass_the_count_is_of_the_files_that_ran(solo):
    failing = "def test_fails(): assert sums.total() == 2"
    write_shop(solo, x=failing, y=failing)
    solo.commit()
    solo.sia("run", code=2)
    assert picked(solo, "shop/sums.py", "1  # discount", "0") == "bxy"

    solo.sia("run", code=2)
    assert picked(solo, "tests/test_a.py", "from shop", "import os\nfrom shop") == "axy"
    report = solo.sia("run", "--changed", "--base", "HEAD", code=2)
    assert letters(each["path"] for each in report["selections"][0]["tests"]) == "xy"
    assert report["runs"][0]["executed"] == 2

    solo.write("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "tests"\n')
    solo.commit()
    report = solo.sia("run", "--changed", "--base", "HEAD", code=2)
    assert letters(each["path"] for each in report["selections"][0]["tests"]) == "abcdexy"


@pytest.mark.slow
def test_a_choice_of_nearly_all_files_becomes_the_full_run_that_later_ones_learn_from(solo):
    solo.configure(checks={"test": PYTEST})
    solo.write("sums.py", "".join(f"def f{at}():\n    return {at}\n\n\n" for at in range(10)))
    for at in range(10):
        solo.write(f"test_{at}.py", f"import sums\n\n\ndef test_it():\n    assert sums.f{at}() == {at}\n")
    solo.sia("check", "--rerun")
    solo.replace("sums.py", "return 3", "return 1 + 2")
    assert "10 of 10 test files are reached" in solo.call("run", "--changed").out
    assert picked(solo, "sums.py", "return 7", "return 8") == "7"


@pytest.mark.slow
def test_a_run_that_stopped_at_a_failure_spares_no_file(solo):
    write_shop(solo, f"{PYTEST} -x", b="def test_fails(): assert False")
    solo.sia("run", code=2)
    assert picked(solo, "shop/sums.py", "1  # total", "0") == "abcde"


SCRIPT = """\
// Café ☕ 😀
EXPORT function fee(nTYPE) { return n + 1; }

EXPORT const tax = (nTYPE) => {
  return rate() * n;
};

function rate() {
  return 3;
}

EXPORT class Cart {
  total() {
    return 5;
  }
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "runner", ["vitest run", "vitest run --pool=threads", "jest -i", "jest -w 2", "node --test"]
)
def test_javascript_runners_record_each_test_file(solo, runner):
    require("npm")
    is_vitest = runner.startswith("vitest")
    if runner != "node --test":
        link_packages(solo.root)
    solo.write(".gitignore", "node_modules\n")
    scripts = {"test": f"node --version && {runner}", "lint": "prettier -c src test"}
    solo.write("package.json", json.dumps({"scripts": scripts}))
    solo.configure(checks={"test": "npm test"})
    ending, names = "ts" if is_vitest else "js", "{ fee, tax, Cart }"
    path = f"src/index.{ending}"
    if is_vitest:
        solo.write(
            path,
            "interface Unused {\n  n: 1;\n}\n"
            + SCRIPT.replace("EXPORT", "export").replace("TYPE", ": number"),
        )
        # As in a browser-like environment, where Vite serves nothing from outside the project.
        solo.write(
            "vitest.config.mjs", "export default { test: { testTransformMode: { web: ['**/*'] } } };\n"
        )
        head = f"import {{ test }} from 'vitest';\nimport {names} from '../src/index';\n"
    else:
        solo.write(path, SCRIPT.replace("EXPORT ", "").replace("TYPE", "") + f"module.exports = {names};\n")
        head = "const test = require('node:test');\n" * (runner == "node --test")
        head += f"const {names} = require('../src/index');\n"
    child = "process.getBuiltinModule('child_process').execSync('exit 0')"
    for name, code in {"a": "fee(1)", "b": "tax(1)", "c": "new Cart().total() + fee(1)", "p": child}.items():
        solo.write(f"test/{name}.test.{ending}", f"{head}test('{name}', () => {{ {code}; }});\n")
    solo.write(f"test/s.test.{ending}", head + "test('s', () => { `${tax}`; });\n")
    solo.write(
        f"lib/text.{ending}",
        "globalThis.text = (path) => process.getBuiltinModule('fs').readFileSync(path);\n",
    )
    helper = "import '../lib/text';" if is_vitest else "require('../lib/text');"
    solo.write(f"test/t.test.{ending}", f"{head}{helper}\ntest('t', () => {{ text('{path}'); }});\n")
    assert solo.sia("run")["runs"][0]["executed"] == 6
    assert Executed(str(solo.root)).gaps() == {
        f"test/p.test.{ending}": "started a process",
        f"test/t.test.{ending}": "may read source files",
    }
    wanted = {"n + 1": "acp", "return 3": "bp", "rate() * n": "bp", "return 5": "cp", "total()": "abcp"}
    assert {old: picked(solo, path, old, old + " ") for old in wanted} == {
        old: f"{files}st" for old, files in wanted.items()
    }
