import pytest
from support import Scratch

from sia.cli import output

FILES = {
    "shop/prices.py": "def net(amount):\n    return amount\n\n\ndef label(amount):\n    return str(amount)\n",
    "shop/cart.py": "from shop.prices import net\n\n\nclass Cart:\n    def total(self):\n        return net(1)\n",
    "shop/report.py": "from shop.prices import label\n\n\ndef total():\n    return label(1)\n",
    "shop/web.py": """\
        from shop.cart import Cart


        @app.get("/total")
        def show():
            cart = Cart()
            return cart.total()


        @app.get("/health")
        def health(): ...
        """,
    "tests/test_prices.py": "from shop.prices import net\n\n\ndef test_net():\n    assert net(1)\n",
    "tests/test_report.py": "from shop import report\n\n\ndef test_it():\n    assert report.total()\n",
}


@pytest.fixture
def shop(folder):
    folder.sia("init", "--mode", "advisory")
    for name, content in FILES.items():
        folder.write(name, content)
    return folder


def column(rows, *keys):
    return [tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in rows]


def test_a_symbol_reaches_less_than_its_file(shop):
    file, symbol = (shop.sia("code", "impact", each) for each in ("shop/prices.py", "net"))
    assert column(file["dependents"], "path") == ["shop/cart.py", "shop/report.py", "shop/web.py"]
    assert column(file["tests"], "path") == ["tests/test_prices.py", "tests/test_report.py"]
    assert column(file["routes"], "route") == ["/total"]
    assert column(symbol["dependents"], "path", "distance", "via", "guessed") == [
        ("shop/cart.py", 1, "shop/prices.py::net", False),
        ("shop/web.py", 2, "shop/cart.py::Cart.total", False),
    ]
    assert symbol["tests"] == [
        {"path": "tests/test_prices.py", "reasons": ["name", "uses"], "distance": 1, "guessed": False}
    ]
    assert column(symbol["routes"], "route") == ["/total"]
    assert symbol["doubts"] == ["shop/web.py:4 hands show to a decorator, which may call it."]


def test_depth_and_limit_say_what_they_cut(shop):
    found = shop.sia("code", "impact", "prices.py", "--depth", "1", "--limit", "1", cwd="shop")
    assert (found["complete"], found["omitted"]) == (False, {"dependents": 1})
    assert shop.sia("code", "tests", "shop", "--limit", "1")["omitted"] == 1


def test_a_route_with_an_unnamed_handler_is_reached(shop):
    shop.write("db.js", "export function load() {}\n")
    shop.write(
        "server.js",
        "import { load } from './db.js';\napp.get('/a', (req) => {\n  load();\n});\napp.get('/b', (req) => {});\n",
    )
    assert column(shop.sia("code", "impact", "load")["routes"], "route") == ["/a"]


def test_impact_names_requirements_and_rules(built):
    for folder in ("tests", "infra"):
        built.learn(f"Keep everything in {folder} short", "--scope", f"{folder}/")
    found = built.sia("code", "impact", "discount")
    assert column(found["requirements"], "id", "via") == [
        ("FR-001", "shop.py"),
        ("FR-002", "tests/test_discount.py"),
    ]
    assert column(found["rules"], "text") == ["Keep everything in tests short"]


def test_a_monorepo_has_dependent_packages(shop):
    for name, needs in (("base", ""), ("ui", '"base": "*"'), ("site", '"ui": "*"'), ("tool", "")):
        shop.write(f"packages/{name}/package.json", f'{{"name": "{name}", "dependencies": {{{needs}}}}}')
    shop.write("packages/base/index.js", "export const one = 1;\n")
    assert column(shop.sia("code", "impact", "packages/base/index.js")["packages"], "name") == ["ui", "site"]
    found = shop.sia("code", "map", "--path", "packages/ui")
    assert column(found["packages"], "name", "depends_on") == [("ui", ["base"])]


def test_a_name_must_mean_one_thing(shop):
    assert column(shop.sia("code", "def", "total")["definitions"], "name") == ["total", "Cart.total"]
    assert "shop/report.py::total, shop/cart.py::Cart.total" in shop.refused("code", "refs", "total")
    for name in ("shop/report.py::total", "shop.report.total"):
        assert column(shop.sia("code", "refs", name)["references"], "within") == ["test_it"]
    assert "Did you mean label" in shop.refused("code", "calls", "lable")
    assert "Did you mean shop/cart.py" in shop.refused("code", "impact", "cart.py")
    assert "outside-project" in shop.refused("code", "outline", "../x.py")


def test_calls_that_cannot_be_told_are_counted(shop):
    shop.write("box.py", "class Box:\n    def pop(self): ...\n\n\ndef peek(thing):\n    thing.pop()\n")
    for command in ("refs", "calls", "impact"):
        assert shop.sia("code", command, "Box.pop")["unclear"] == 1


def test_calls_in_both_directions_and_between_two(shop):
    found = shop.sia("code", "calls", "net", "--callers", "--depth", "2")
    assert column(found["callers"], "caller", "distance") == [
        ("shop/cart.py::Cart.total", 1),
        ("tests/test_prices.py::test_net", 1),
        ("shop/web.py::show", 2),
    ]
    assert found["callees"] is None
    assert shop.sia("code", "calls", "net", "--to", "show")["path"] == []
    chart = shop.call("code", "calls", "show", "--to", "net", "--mermaid").out
    assert 'n2["Cart.total<br>shop/cart.py"]\n  n0 --> n2\n  n2 --> n1\n' in chart


def test_history_follows_a_rename_and_minds_uncommitted_edits(shop):
    assert shop.sia("code", "history", "net")["commits"] == []
    shop.commit("Start")
    shop.replace("shop/prices.py", "return amount", "return amount or 0")
    shop.commit("Allow no amount")
    shop.replace("shop/prices.py", "str(", "repr(")
    shop.commit("Quote labels")
    shop.git("mv", "shop/prices.py", "shop/money.py")
    expected = [("Allow no amount", "shop/prices.py", 1, 1), ("Start", "shop/prices.py", 2, 0)]
    assert len(shop.sia("code", "history", "net")["commits"]) == 2
    shop.commit("Move")
    shop.replace("shop/money.py", "def net", "def new(): ...\n\n\n\ndef net")
    found = shop.sia("code", "history", "net")
    assert column(found["commits"], "subject", "path", "added", "removed") == expected
    assert not found["uncommitted"]
    found = shop.sia("code", "history", "new")
    assert (found["commits"], found["uncommitted"]) == ([], True)
    shop.replace("shop/money.py", "def net", "def gross")
    assert len(shop.sia("code", "history", "gross")["commits"]) == 2


def test_an_empty_folder_without_git(tmp_path):
    bare = Scratch(tmp_path / "bare", git=False)
    bare.sia("init", "--mode", "advisory")
    assert bare.sia("code", "map")["communities"] == []
    assert bare.sia("code", "impact", ".")["dependents"] == []
    bare.write("a.py", "def one(): ...\n")
    assert "no-history" in bare.refused("code", "history", "one")


def test_outline_and_query(shop):
    found = shop.sia("code", "outline", "shop/web.py")
    assert column(found["symbols"], "signature") == ["def show()", "def health()"]
    assert column(found["imports"], "names", "files") == [(["Cart"], ["shop/cart.py"])]
    assert column(shop.sia("code", "outline", "tests")["files"], "symbols") == [["test_net"], ["test_it"]]
    query = '(call function: (identifier) @_f arguments: (_) @given (#eq? @_f "net"))'
    found = shop.sia("code", "query", query, "--path", "shop")
    assert column(found["captures"], "path", "line", "text") == [("shop/cart.py", 6, "(1)")]
    either = '((identifier) @a (#eq? @a "net")) ((identifier) @a (#eq? @a "health"))'
    assert "health" in column(shop.sia("code", "query", either)["captures"], "text")
    assert shop.sia("code", "query", "(identifier) @a", "--limit", "1")["files_left"] == 5
    assert "bad-query" in shop.refused("code", "query", "(nonsense) @a")
    assert "no language" in shop.refused("code", "query", "(call) @a", "--language", "klingon")


def test_secrets_are_not_printed(shop):
    shop.write("keys.py", 'PASSWORD = "k8Zq2vLp9xW4"\nprint(PASSWORD, dict(password="k8Zq2vLp9xW4"))\n')
    for command in (("refs", "PASSWORD"), ("outline", "keys.py"), ("query", "(string_content) @s")):
        result = shop.call("code", *command)
        assert (result.code, "k8Zq" in result.out, "keys.py" in result.out) == (0, False, True)


def test_every_answer_reads_well_on_a_terminal(shop, monkeypatch):
    shop.commit("Start")
    monkeypatch.setattr(output, "is_terminal", lambda: True)
    monkeypatch.setenv("COLUMNS", "150")
    for command, words in {
        "impact net": "GET /total show shop/web.py:4",
        "tests shop/prices.py": "tests/test_prices.py imports, name, uses",
        "def net": "def net(amount)",
        "refs net --limit 1": "and 3 more",
        "calls Cart.total": "show → Cart.total shop/web.py:7",
        "history net": "+2 -0 Start",
        "outline shop/cart.py": "5-6 def total(self)",
        "query (decorator)@d": 'shop/web.py:4 @d @app.get("/total")',
        "map": "4 files in shop",
    }.items():
        assert words in " ".join(shop.call("code", *command.split()).out.split())
