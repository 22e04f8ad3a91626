import pytest

LIB = """\
    def price(): ...
    def total(): return price()
    def show(): return len("a")
    class Box:
        def weigh(self): ...
    """
SCRIPT = "export function cost() {}\nexport function sum() { return cost() }\n"


@pytest.fixture
def project(folder):
    folder.sia("init", "--mode", "advisory")
    return folder


@pytest.fixture
def printed(project, monkeypatch):
    def at_a_terminal(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("sia.cli.output.is_terminal", lambda: True)
            return " ".join(project.call("code", *arguments).out.split())

    return at_a_terminal


def test_an_answer_is_complete_when_nothing_could_add_to_it(project, printed):
    project.write("lib.py", LIB + "__all__ = ['price']\n    def typed(a: Box): Box.weigh(a)\n")
    project.write("lib.ts", SCRIPT)
    project.write("other.py", "import io, lib\ndef f(n): getattr(io.StringIO(), n)  # not eval(n)\n")
    project.write("README.md", "Call `price`.\n")
    for asked in (
        ["calls", "price"],
        ["calls", "total"],
        ["calls", "cost"],
        ["calls", "Box"],
        ["refs", "weigh"],
    ):
        found = project.sia("code", *asked)
        assert (found["complete"], found["doubts"]) == (True, [])
    assert "No calls lead to price." in printed("calls", "show", "--to", "price")


@pytest.mark.parametrize(
    ("name", "path", "text", "reason"),
    [
        ("price", "a.py", "from lib import price\nTABLE = {'a': price}\n", "stored as a value at a.py:2"),
        (
            "price",
            "a.py",
            "import lib\ndef f(n): getattr(lib, n)()\n",
            "a.py:2 finds code by a computed name",
        ),
        ("price", "a.py", "JOB = 'lib:price'\n", "A string has its name at a.py:1"),
        (
            "price",
            "a.py",
            "def f(module): module.price()\n",
            "1 call of this name could not be placed: a.py:1",
        ),
        ("price", "a.py", "def broken(:\n  price(\n", "not read as code: a.py"),
        (
            "price",
            "pyproject.toml",
            "[project.scripts]\nx = 'lib:price'\n",
            "not read as code: pyproject.toml",
        ),
        ("weigh", "a.py", "def f(x): return x.weigh\n", "unknown class at a.py:1"),
        ("job", "a.py", "import app\n@app.task\ndef job(): ...\n", "The decorator task"),
        ("__len__", "a.py", "class A:\n def __len__(self): ...\n", "The language calls __len__"),
        ("A.run", "a.py", "from threading import Thread\nclass A(Thread):\n def run(self): ...\n", "outside"),
        ("A.go", "a.ts", "class A { go() {} }\ninterface I { go(): void }\nlet i: I;\ni.go();\n", "a.ts:4"),
        ("cost", "a.ts", "import * as all from './lib';\nregister(all);\n", "a.ts:2 hands on"),
        ("rate", "a.go", "package a\nfunc rate() {}\n", "cannot follow every call in go"),
    ],
)
def test_callers_are_not_called_complete_when_a_dynamic_call_may_be_one(project, name, path, text, reason):
    for each, content in {"lib.py": LIB, "lib.ts": SCRIPT, path: text}.items():
        project.write(each, content)
    found = project.sia("code", "calls", name, "--callers")
    assert not found["complete"]
    assert reason in " ".join(found["doubts"])


def test_no_way_is_denied_when_something_on_it_is_passed_as_a_value(project, printed):
    project.write("lib.py", LIB)
    project.write("a.py", "from lib import total\ndef apply(f): f()\ndef main(): apply(total)\n")
    said = printed("calls", "apply", "--to", "price")
    assert "No calls lead" not in said
    assert "total leads there. total is passed or stored as a value at a.py:3." in said
    assert (
        "a.py:2 is known only when it runs" in project.sia("code", "calls", "apply", "--callees")["doubts"][0]
    )


def test_a_way_may_go_through_an_override(project):
    project.write(
        "a.py",
        "class A:\n def go(self): ...\nclass B(A):\n def go(self): end()\ndef end(): ...\ndef f(a: A): a.go()\n",
    )
    way = project.sia("code", "calls", "f", "--to", "end")["path"]
    assert [(each["callee"], each["guessed"]) for each in way] == [("a.py::B.go", True), ("a.py::end", False)]


def test_a_limit_cuts_guesses_first_at_any_depth(project):
    project.write("lib.py", LIB)
    project.write(
        "a.py", "from lib import Box\ndef guess(x): x.weigh()\ndef sure(): Box().weigh()\ndef far(): sure()\n"
    )
    found = project.sia("code", "calls", "weigh", "--callers", "--depth", "2", "--limit", "2")
    assert [each["caller"] for each in found["callers"]] == ["a.py::sure", "a.py::far"]
    assert found["omitted"] == {"callers": 1}


GETTER = "class G { get v() { return end() } }\n"
UNSPOKEN_SCRIPTS = [
    GETTER + "function go(g: G) { const {v} = g }",
    GETTER + "function go(g: G) { const {v: other = 1} = g }",
    GETTER + "function go({v}: G) {}",
    GETTER + "function go(all: G[]) { for (const {v} of all) {} }",
    GETTER + "function go(g: G) { let v; ({v} = g) }",
    GETTER + "function go(g: G, key: 'w') { return g[key] }",
    GETTER + "function go(g: G) { return `${g.v}` }",
    "class G { m() { end() } }\nfunction go(g: G) { const {m} = g; m() }",
    "class G { set v(x) { end() } }\nfunction go(g: G) { g.v = 1 }",
    "class G {\n get v() { return 1 }\n set v(x) { end() }\n}\nfunction go(g: G) { g.v += 1 }",
    "class G { set v(x) { end() } }\nfunction go(g: G) { Object.assign(g, {v: 1}) }",
    "const g = {\n get v() { return end() }\n}\nfunction go() { return {...g} }",
    "class G {\n *[Symbol.iterator]() { end() }\n}\nfunction go(g: G) { for (const x of g) {} }",
    "class G {\n *[Symbol.iterator]() { end() }\n}\nfunction go(g: G) { return [...g] }",
    "class G {\n [Symbol.toPrimitive]() { end() }\n}\nfunction go(g: G) { return `${g}` }",
    "class G { toString() { end() } }\nfunction go(g: G) { return `${g}` }",
    "class G { then() { end() } }\nasync function go(g: G) { await g }",
    "class G {\n x = end()\n}\nfunction go() { return new G() }",
]
PROPERTY = "class G:\n @property\n def v(self): end()\n"
UNSPOKEN = [
    *({"a.ts": f"export function end() {{}}\n{each}\n"} for each in UNSPOKEN_SCRIPTS),
    {"a.py": f"def end(): ...\n{PROPERTY}def go(g):\n match g:\n  case G(v=1): ...\n"},
    {"a.py": f"def end(): ...\n{PROPERTY}def go(g: G): '{{0.v}}'.format(g)\n"},
]
SHOP = {"shop/__init__.py": "", "shop/lib.py": "def end(): ...\n"}
SIDE = "from shop.lib import end\n"
LOADING = [
    {"shop/side.py": SIDE + "end()\n", "a.py": "def go(): import shop.side\n"},
    {"shop/side.py": SIDE + "class A:\n x = end()\n", "a.py": "def go():\n from shop import side\n"},
    {"shop/side.py": SIDE + "def f(x=end()): ...\n", "a.py": "def go(): import shop.side\n"},
    {"shop/__init__.py": SIDE + "end()\n", "shop/side.py": "", "a.py": "def go(): import shop.side\n"},
    {"shop/side.py": SIDE + "X = end()\n", "b.py": "import shop.side\n", "a.py": "def go(): import b\n"},
]
LOADING_SCRIPTS = [
    {"side.ts": "export function end() {}\nend()\n", "a.ts": f"async function go() {{ {each} }}\n"}
    for each in ("await import('./side')", "require('./side')")
]


@pytest.mark.parametrize("files", [*UNSPOKEN, *(SHOP | each for each in LOADING), *LOADING_SCRIPTS])
def test_no_way_is_denied_when_the_language_runs_code_with_no_call(project, files):
    for name, content in files.items():
        project.write(name, content)
    found = project.sia("code", "calls", "go", "--to", "end")
    assert found["path"] or (found["doubts"] and not found["complete"])
    found = project.sia("code", "calls", "go", "--callees")
    assert found["callees"] or not found["complete"]


def test_a_destructured_getter_is_a_doubt_of_its_callers_and_a_guess_of_its_impact(project):
    project.write("g.ts", "export class G {\n get v() { return 1 }\n w() { return this.v }\n}\n")
    project.write("a.ts", "import {G} from './g'\nexport function go(g: G) {\n const {v} = g\n}\n")
    assert project.sia("code", "calls", "G.v", "--callers")["doubts"] == [
        "A pattern takes this name out of an object at a.ts:3."
    ]
    assert [
        (each["path"], each["guessed"]) for each in project.sia("code", "impact", "G.v")["dependents"]
    ] == [("a.ts", True)]


def test_only_those_that_lead_to_a_late_import_may_run_what_it_loads(project):
    late = "def load(): import shop.side\ndef go(): load()\ndef stay(): import shop.lib\n"
    for name, content in (SHOP | {"shop/side.py": SIDE + "end()\n", "a.py": late}).items():
        project.write(name, content)
    assert project.sia("code", "calls", "go", "--to", "end")["doubts"] == [
        "The import at a.py:1 may run shop/side.py:2, which leads there."
    ]
    assert project.sia("code", "calls", "stay", "--to", "end")["complete"]
