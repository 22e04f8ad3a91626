import sys

import pytest

from sia.context.task_briefs import suggest_risk
from sia.project import open_index
from sia.project.caller import Context

# Every file loads every other through the package's front, so imports alone tell none of them apart.
LIBRARY = {
    "kit/__init__.py": """\
        from .colour import paint
        from .page import Page
        from .text import wrap
        """,
    "kit/text.py": "def wrap(text):\n    return text\n",
    "kit/colour.py": "def paint(text):\n    return text\n",
    "kit/page.py": """\
        import kit


        class Page:
            def render(self, is_long=False):
                return kit.wrap("a") if is_long else "a"
        """,
    "tests/test_lines.py": "import kit\n\n\ndef test_it():\n    assert kit.wrap('a')\n",
    "tests/test_red.py": "import kit\n\n\ndef test_it():\n    assert kit.paint('a')\n",
    "tests/test_long.py": "from kit import Page\n\n\ndef test_it():\n    assert Page().render(True)\n",
    "tests/test_short.py": "from kit import Page\n\n\ndef test_it():\n    assert Page().render()\n",
}
WRAPPING = ["test_lines", "test_long", "test_short"]


def write(project, files):
    for name, content in files.items():
        project.write(name, content)


@pytest.fixture
def kit(folder):
    folder.sia("init", "--mode", "advisory", "--check", f"{sys.executable} -m pytest -q")
    write(folder, LIBRARY)
    return folder


def reasons(found):
    return {each["path"].rpartition("/")[2].partition(".")[0]: each["reasons"] for each in found["tests"]}


def impact(project, *arguments):
    return project.sia("code", "impact", *arguments)


def test_files_behind_one_front_have_different_answers(kit):
    text, colour = impact(kit, "kit/text.py"), impact(kit, "kit/colour.py")
    assert [each["path"] for each in text["dependents"]] == ["kit/__init__.py", "kit/page.py"]
    assert [each["path"] for each in colour["dependents"]] == ["kit/__init__.py"]
    assert ([*reasons(text)], [*reasons(colour)]) == (WRAPPING, ["test_red"])
    assert [*reasons(kit.sia("code", "tests", "kit/colour.py"))] == ["test_red"]
    assert (text["complete"], text["doubts"]) == (True, [])


def test_risk_and_the_brief_count_the_users_of_a_files_own_names(kit):
    write(kit, {f"kit/part{n}.py": "from kit import wrap\n\n\ndef run():\n    wrap(1)\n" for n in range(15)})

    def risks(store, index):
        return [suggest_risk(store, index, [path])[0] for path in ("kit/text.py", "kit/colour.py")]

    assert open_index.ask(Context(cwd=str(kit.root)), risks) == ["high", "low"]
    for path, users in (("kit/text.py", 17), ("kit/colour.py", 1)):
        assert kit.sia("brief", f"Change {path}")["files"][0]["dependents"] == users


HIDDEN = {
    "a value of unknown class": (
        "class Box:\n    def show(self):\n        return kit.paint('a')\n\n\ndef use(one):\n    return one.show()\n",
        "extra.use(anything())",
        "kit/extra.py:9 may use Box.show",
    ),
    "a method that the language calls": (
        "class Box:\n    def __enter__(self):\n        return kit.paint('a')\n",
        "with extra.Box(): pass",
        "Box.__enter__ may be called with no call",
    ),
    "a method that a library calls": (
        "import json\nclass Box(json.JSONEncoder):\n    def default(self, one):\n        return kit.paint('a')\n",
        "extra.Box().encode(1j)",
        "Box.default may be called with no call",
    ),
    "an override": (
        "class Base:\n    def show(self): ...\n    def run(self):\n        self.show()\n"
        "class Box(Base):\n    def show(self):\n        kit.paint('a')\n",
        "extra.Box().run()",
        "may use Box.show",
    ),
    "a method picked by name": (
        "class Box:\n    def show(self):\n        kit.paint('a')\n    def other(self):\n        self.show()\n"
        "def use(name):\n    getattr(Box(), name)()\n",
        "extra.use('show')",
        "kit/extra.py:9 picks a method by a computed name",
    ),
    "a table": (
        "TABLE = {}\nTABLE['red'] = kit.paint\n",
        "extra.TABLE['red']('a')",
        "kit/extra.py:4 passes paint on as a value",
    ),
    "a decorator": (
        "app = make()\n@app.get('/')\ndef home():\n    return kit.paint('a')\n",
        "extra.app.ask('/')",
        "hands home to a decorator",
    ),
}


@pytest.mark.parametrize(("source", "test", "doubt"), HIDDEN.values(), ids=HIDDEN)
def test_a_call_that_is_not_spelled_out_is_guessed_last_and_said(kit, source, test, doubt):
    kit.write("kit/extra.py", f"import kit\n\n{source}")
    kit.write("tests/test_a.py", f"from kit import extra\n\n\ndef test_it():\n    {test}\n")
    found = impact(kit, "paint", "--depth", "50")
    assert [*reasons(found).items()] == [("test_red", ["uses"]), ("test_a", ["guessed"])]
    assert not found["complete"]
    assert any(doubt in each for each in found["doubts"])
    assert [*reasons(impact(kit, "paint", "--limit", "1"))] == ["test_red"]


@pytest.mark.parametrize("call", ["getattr(kit, name)('a')", "subprocess.run(['kit'])"])
def test_a_computed_call_anywhere_leaves_it_incomplete(kit, call):
    assert impact(kit, "paint")["complete"]
    kit.write("tests/test_a.py", f"import kit\n\n\ndef test_it(name):\n    {call}\n")
    (doubt,) = impact(kit, "paint")["doubts"]
    assert "tests/test_a.py" in doubt
    assert "computed name" in doubt


def test_fixtures_lead_to_the_tests_that_ask_for_them(kit):
    fixture = "import kit, pytest\n\n\n@pytest.fixture{}\ndef red():\n    return kit.paint('a')\n"
    kit.write("tests/conftest.py", fixture.format(""))
    kit.write("tests/test_a.py", "def test_it(red):\n    pass\n")
    assert reasons(impact(kit, "paint")) == {"test_red": ["uses"], "test_a": ["indirect"]}
    kit.write("tests/conftest.py", fixture.format("(autouse=True)"))
    assert len(impact(kit, "paint")["tests"]) == 5


def test_what_runs_on_import_reaches_every_importer_but_a_main_program_does_not(kit):
    kit.write(
        "kit/text.py",
        "from .colour import paint\n\nif __name__ == '__main__':\n    paint('a')\n\ndef wrap(): ...\n",
    )
    assert [*reasons(impact(kit, "paint"))] == ["test_red"]
    kit.write("kit/text.py", "from .colour import paint\n\nRED = paint('a')\n\ndef wrap(): ...\n")
    assert [*reasons(impact(kit, "paint"))] == ["test_red", *WRAPPING]
    kit.write("kit/text.py", "def wrap(): ...\n\nEMPTY = wrap()\n")
    assert "test_red" in reasons(impact(kit, "kit/text.py"))
    kit.write("kit/text.py", "import locale\n\nlocale.setlocale(0, '')\n\ndef wrap(): ...\n")
    assert "kit/text.py:3 runs as the file is loaded" in impact(kit, "kit/text.py")["doubts"][0]


def test_a_script_is_followed_through_an_index_and_another_name(kit):
    test = "import {{ {0} }} from '../src/index.ts';\ntest('it', () => {0}());\n"
    write(
        kit,
        {
            "src/sum.ts": "function sum() {}\nexport default sum;\n",
            "src/mean.ts": "import './polyfill.ts';\nimport rates from './rates.json';\n"
            "export function mean() { return rates; }\n",
            "src/polyfill.ts": "function patch() {}\nglobalThis.patched = true;\n",
            "src/rates.json": "[1]\n",
            "src/index.ts": "export { default as add } from './sum.ts';\nexport * from './mean.ts';\n",
            "tests/one.ts": test.format("add"),
            "tests/two.ts": test.format("mean"),
            "tests/_setup.ts": "import { add } from '../src/index.ts';\nexport const make = () => add();\n",
        },
    )
    for target in ("sum", "src/sum.ts"):
        assert reasons(impact(kit, target)) == {"one": ["uses"]}
    for target in ("src/polyfill.ts", "src/rates.json"):
        assert [*reasons(impact(kit, target))] == ["one", "two"]
    assert not impact(kit, "src/rates.json")["complete"]


def test_a_walk_that_grows_too_long_goes_on_by_imports(kit, monkeypatch):
    monkeypatch.setattr("sia.code.symbol_reach._MOST_EFFORT", 0)
    found = impact(kit, "wrap")
    assert set(reasons(found)) >= set(WRAPPING)
    assert "by imports alone" in found["doubts"][0]


@pytest.mark.slow
def test_a_run_adds_what_the_graph_missed_and_removes_what_never_ran(kit):
    write(
        kit,
        {
            "kit/sizes.py": """\
                import functools

                WIDTH = 3


                def measure():
                    return 1


                @functools.cache
                def height():
                    return measure()


                def width(is_known=True):
                    return WIDTH if is_known else 0
                """,
            "tests/test_named.py": "import kit\n\n\ndef test_it():\n    assert getattr(kit, 'wr' + 'ap')('a')\n",
            "tests/test_a.py": "from kit.sizes import height\n\n\ndef test_it():\n    assert height()\n",
            "tests/test_b.py": "from kit import sizes\n\n\ndef test_it():\n    assert sizes.height() + sizes.width()\n",
            "tests/test_c.py": "from kit import sizes\n\n\ndef test_it():\n    assert sizes.WIDTH\n",
        },
    )
    assert [*reasons(impact(kit, "wrap"))] == WRAPPING
    kit.sia("run")
    ran = {"test_lines": ["uses", "ran"], "test_long": ["indirect", "ran"], "test_named": ["ran"]}
    for question in (("impact", "wrap"), ("impact", "kit/text.py"), ("tests", "kit/text.py")):
        assert reasons(kit.sia("code", *question)) == ran
    # Only the first of these entered the cached function, and no test can enter a constant.
    assert set(reasons(impact(kit, "measure"))) == {"test_a", "test_b"}
    assert set(reasons(impact(kit, "WIDTH"))) == {"test_b", "test_c"}

    kit.replace("tests/test_short.py", "render()", "render(1)")
    kit.replace("tests/test_named.py", "'wr' + 'ap'", "'paint'")
    kit.write("tests/test_new.py", LIBRARY["tests/test_short.py"])
    found = reasons(impact(kit, "wrap"))
    assert (found["test_short"], found["test_new"], "test_named" in found) == (
        ["indirect"],
        ["indirect"],
        False,
    )
    kit.replace("kit/page.py", "is_long=False", "is_long=True")
    assert reasons(impact(kit, "wrap"))["test_long"] == ["indirect", "ran-earlier"]


def test_the_nearest_come_first_and_the_summary_counts_what_a_limit_cuts(kit, monkeypatch):
    kit.write("kit/any.py", "import kit\n\n\ndef show(x):\n    return x.render()\n")
    found = impact(kit, "kit/text.py", "--limit", "2")
    assert found["summary"] == {
        "dependents": {"direct": 2, "further": 0, "guessed": 1},
        "tests": {"direct": 1, "further": 2, "guessed": 0},
    }
    assert [(each["distance"], each["guessed"]) for each in found["tests"]] == [(1, False), (2, False)]
    monkeypatch.setattr("sia.cli.output.is_terminal", lambda: True)
    said = " ".join(kit.call("code", "impact", "kit/text.py").out.split())
    assert "dependents: 2 direct, 0 further, 1 guessed tests: 1 direct, 2 further, 0 guessed" in said
    assert "2 tests/test_long.py indirect" in said


def test_what_lies_behind_an_import_for_one_platform_is_a_guess(kit):
    kit.write("kit/windows.py", "def tint(text):\n    return text\n")
    kit.write(
        "kit/colour.py",
        """\
        import sys

        if sys.platform == "win32":
            from .windows import tint
        else:
            tint = str


        def paint(text):
            return tint(text)
        """,
    )
    found = impact(kit, "kit/windows.py")
    assert [each["path"] for each in found["dependents"] if not each["guessed"]] == ["kit/colour.py"]
    assert [(each["path"], each["guessed"]) for each in found["tests"]] == [("tests/test_red.py", True)]


def test_a_constructor_surely_reaches_only_those_that_make_an_instance(kit):
    kit.write("box.py", "import kit\n\n\nclass Box:\n    def __init__(self):\n        kit.paint('a')\n")
    uses = {"makes": "(): Box()", "takes": "(x: Box): ...", "asks": "(x): isinstance(x, (int, Box))"}
    for name, use in uses.items():
        kit.write(f"{name}.py", f"from box import Box\ndef f{use}\n")

    def guesses(target):
        return {each["path"] for each in impact(kit, target)["dependents"] if each["guessed"]}

    assert (guesses("paint"), guesses("Box")) == ({"takes.py", "asks.py"}, set())
