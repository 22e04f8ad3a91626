"""A service, a library and a web client in three repositories."""

import json
import shlex
import shutil

import pytest
from support import Scratch, codes

from sia.cli import output

CONTRACT = """\
    openapi: 3.0.3
    info: {title: Orders}
    servers: [{url: "https://shop.example/v1"}]
    paths:
      /orders/{id}:
        get: {operationId: getOrder}
        delete: {operationId: cancelOrder}
      /health:
        get: {}
    """
FILES = {
    "money": {
        "pyproject.toml": '[project]\nname = "shop-money"\n',
        "src/money/__init__.py": "from money.rounding import round_cents\nfrom money.words import spell\n",
        "src/money/rounding.py": "def round_cents(amount):\n    return round(amount, 2)\n",
        "src/money/words.py": "def spell(amount):\n    return str(amount)\n",
    },
    "api": {
        "pyproject.toml": '[project]\nname = "api"\ndependencies = ["Shop_Money>=1"]\n',
        "openapi.yaml": CONTRACT,
        "schema.graphql": "type Query {\n  basket(id: ID!): Basket\n}\ntype Basket { id: ID }\n",
        "api/__init__.py": "",
        "api/totals.py": "from money import round_cents\n\ndef total(n):\n    return round_cents(n)\n",
        "api/resolvers.py": "def resolve_basket(id):\n    return id\n",
        "api/routes.py": """\
            from api.totals import total

            @app.get("/v1/orders/{order_id}")
            def read(order_id):
                return total(1)

            @app.delete("/v1/orders/{order_id}")
            def cancel(order_id):
                return None
            """,
        "tests/test_totals.py": "from api.totals import total\n\ndef test_total():\n    total(1)\n",
    },
    "web": {
        "package.json": '{"name": "web"}',
        "src/orders.js": "export const load = (id) => http.get(`${BASE}/orders/${id}`);\n",
        "src/cancel.js": "export const stop = (id) => client.cancelOrder(id);\n",
        "src/basket.js": "export const BASKET = gql`query B($id: ID!) { mine: basket(id: $id) { id } }`;\n",
        "src/page.js": "import { load } from './orders.js';\nload(1);\n",
    },
}


def repository(folder, files):
    made = Scratch(folder)
    for name, content in files.items():
        made.write(name, content)
    made.sia("init", "--mode", "solo")
    return made


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    top = tmp_path_factory.mktemp("three")
    for name, files in FILES.items():
        repository(top / name, files)
    return top


@pytest.fixture
def outside(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    return Scratch(tmp_path / "it's mine", git=False)


@pytest.fixture
def shop(outside, template):
    shutil.copytree(template, outside.root, dirs_exist_ok=True)
    outside.sia("workspace", "create", "shop", *FILES)
    return [Scratch(outside / name, git=False) for name in FILES]


def edges(outside):
    (listed,) = outside.sia("workspace", "list", "shop")["workspaces"]
    return {(each["source"], each["target"], each["kind"], each["guessed"]) for each in listed["edges"]}


def reached(repo, target, *flags):
    found = repo.sia("code", "impact", target, "--workspace", "shop", *flags)["workspace"]
    return {
        f"{there['repository']}:{each['path']}": (each["distance"], each["guessed"])
        for there in found
        for each in there["dependents"]
    }


def on_a_terminal(repo, monkeypatch, *arguments):
    with monkeypatch.context() as patch:
        patch.setattr(output, "is_terminal", lambda: True)
        result = repo.call(*arguments)
    assert result.code == 0, result.err
    return result.out


def test_linking_works_outside_a_project_and_refuses_bad_input(outside):
    for name in ("one/api", "two/api"):
        Scratch(outside / name).write("src/a.py", "")
    outside.sia("workspace", "create", "shop", "one/api/src")
    added = outside.sia("workspace", "add", "shop", "two/api", "one/api")
    assert [each["name"] for each in added["workspaces"][0]["repositories"]] == ["api", "two/api"]
    assert "has no SIA store" in added["findings"][0]["message"]
    assert "workspace-exists" in outside.refused("workspace", "create", "shop")
    assert "cannot be the name" in outside.refused("workspace", "create", "../up")
    assert "is not a folder" in outside.refused("workspace", "add", "shop", "nowhere")
    assert "Name one of shop" in outside.refused("search", "x", "--workspace", "shoq")
    assert "not-in-workspace" in outside.refused("workspace", "remove", "shop", "api", "other")
    assert "--all" in outside.refused("workspace", "remove", "shop")
    shutil.rmtree(outside / "two")
    assert len(outside.sia("workspace", "remove", "shop", "./two/api")["removed"]) == 1
    assert outside.sia("workspace", "remove", "shop", "--all")["deleted"]
    assert outside.sia("workspace", "list")["workspaces"] == []


def test_a_damaged_workspace_is_kept_and_hides_no_other(outside):
    outside.sia("workspace", "create", "good")
    outside.write("../settings/sia/workspaces/bad.json", '{"repositories": [1]}')
    assert "workspace-damaged" in outside.refused("workspace", "add", "bad", ".")
    listed = outside.sia("workspace", "list")
    assert ([each["name"] for each in listed["workspaces"]], codes(listed)) == (
        ["good"],
        ["workspace-damaged"],
    )


def test_a_change_is_followed_through_a_package_and_a_contract(outside, shop, monkeypatch):
    money, api, _ = shop
    assert edges(outside) == {
        ("api", "money", "manifest", False),
        ("api", "money", "import", False),
        ("web", "api", "openapi", True),
        ("web", "api", "graphql", True),
    }
    assert "workspace" not in money.sia("code", "impact", "round_cents")
    found = reached(money, "round_cents")
    assert (found["api:api/totals.py"], found["web:src/page.js"]) == ((2, False), (5, True))
    assert reached(money, "spell") == {}
    assert [*reached(money, "round_cents", "--depth", "2")] == ["api:api/totals.py"]
    assert [*reached(api, "cancel")] == ["web:src/cancel.js"]
    assert [*reached(api, "resolve_basket")] == [*reached(api, "schema.graphql")] == ["web:src/basket.js"]
    words = on_a_terminal(api, monkeypatch, "code", "impact", "openapi.yaml", "--workspace", "shop")
    assert "web:src/orders.js:1 -> api:openapi.yaml:6  openapi GET /orders/{id} (guessed)" in words


def test_search_and_why_cross_repositories(outside, shop, monkeypatch):
    _, api, web = shop
    api.sia("note", "add", "--kind", "decision", "--title", "Ids are [red]opaque", "--about", "api/routes.py")
    api.sia("note", "add", "--kind", "preference", "--title", "Round cents once", "--personal")
    found = outside.sia("search", "round cents", "--workspace", "shop")
    assert [each["kind"] for each in found["results"]].count("note") == 1
    first = next(each for each in found["results"] if each["kind"] == "code")
    assert (first["repository"], first["path"]) == ("money", "src/money/rounding.py")
    assert found["edges"]
    assert api.sia("search", "total").keys() == {"results"}
    assert "not a known language" in outside.refused("search", "x", "--language", "q", "--workspace", "shop")
    words = on_a_terminal(web, monkeypatch, "why", "src/orders.js", "--workspace", "shop")
    assert "In api" in words
    assert "Ids are [red]opaque" in words


def test_the_rest_answer_when_a_repository_cannot(outside, shop):
    money, api, web = shop
    shutil.rmtree(web.root)
    money.configure(schema_version=99)
    api.write("broken.yaml", "openapi: 3.1.0\npaths: [")
    for arguments in (("search", "total"), ("why", "api"), ("code", "impact", "total")):
        found = api.sia(*arguments, "--workspace", "shop")
        said = " ".join(each["message"] for each in found["findings"])
        assert all(each in said for each in ("web is left out", "newer SIA", "broken.yaml of api"))
    assert [each["repository"] for each in outside.sia("workspace", "compare", "shop")["adoption"]] == ["api"]


def test_a_copy_of_a_contract_makes_calls_certain_and_can_drift(outside, shop):
    web = shop[2]
    web.write("vendor.yaml", CONTRACT)
    assert ("web", "api", "openapi", True) not in edges(outside)
    web.replace("vendor.yaml", "    delete: {operationId: cancelOrder}\n", "")
    (drift,) = outside.sia("workspace", "compare", "shop")["drift"]
    assert [each["text"] for each in drift["sides"]][1] == "Only here: DELETE /orders/{id}"


def test_drafts_run_as_printed_and_then_are_gone(outside, shop, monkeypatch):
    money, api, web = shop
    for each in (money, api):
        each.learn("Don't use `eval` $(here)", "--forbid", r"\beval\(", "--bad", "eval(x)")
        each.sia("note", "add", "--kind", "lesson", "--title", "Retries need an idempotency key")
        each.sia("note", "add", "--kind", "lesson", "--title", "My own secret trick", "--private")
    before = [each.log_files() for each in shop]
    repeated = outside.sia("workspace", "compare", "shop")["repeated"]
    assert [(each["kind"], len(each["drafts"])) for each in repeated] == [("lesson", 3), ("rule", 1)]
    words = on_a_terminal(outside, monkeypatch, "workspace", "compare", "shop")
    assert [each.log_files() for each in shop] == before
    for draft in (draft for each in repeated for draft in each["drafts"]):
        assert draft in words
        outside.sia(*shlex.split(draft)[1:])
    assert any(each["forbid"] == r"\beval\(" for each in web.sia("rule", "list"))
    after = outside.sia("workspace", "compare", "shop")
    assert not [draft for each in after["repeated"] for draft in each["drafts"]]
    assert not after["drift"]


@pytest.mark.slow
def test_drift_and_noise(outside, shop):
    money, api, _ = shop
    for each, indent, store in ((money, "tabs", "Redis"), (api, "spaces", "Postgres")):
        each.learn(f"Indent with {indent}")
        each.sia("note", "add", "--kind", "decision", "--title", f"Store sessions in {store}")
    rule = api.learn("Leave the contract alone", "--scope", "openapi.yaml", "--never-touch")
    for _ in range(2):
        api.sia("rule", "override", "--id", rule["id"], "--reason", "A new field", "--scope", "openapi.yaml")
    api.configure(checks={"tests": "test -e ../up"})
    api.call("run")
    outside.write("up", "")
    api.call("run")
    found = outside.sia("workspace", "compare", "shop")
    assert [each["kind"] for each in found["drift"]] == ["rule", "decision"]
    assert [each["id"] for each in found["noisy"]] == [rule["id"], "tests"]


@pytest.mark.slow
def test_a_worktree_stands_for_its_repository_and_a_stranger_is_refused(outside, shop):
    api = shop[1]
    api.commit()
    api.git("worktree", "add", "-q", "../side")
    assert [*reached(Scratch(outside / "side", git=False), "cancel")] == ["web:src/cancel.js"]
    stranger = repository(outside / "other", {"a.py": ""})
    assert "sia workspace add shop" in stranger.refused("why", "a.py", "--workspace", "shop")


PACKAGES = {
    "npm": (
        {
            "package.json": json.dumps({"name": "@shop/lib", "main": "src/lib.js"}),
            "src/lib.js": "export function f() {}",
        },
        {
            "package.json": json.dumps({"dependencies": {"@shop/lib": "1"}}),
            "use.js": "import { f } from '@shop/lib';\nf();",
        },
    ),
    "go": (
        {"go.mod": "module shop.example/lib\n", "sum/lib.go": "package sum\nfunc F() {}\n"},
        {
            "go.mod": "module shop.example/app\nrequire shop.example/lib v1.0.0\n",
            "use.go": 'package main\nimport "shop.example/lib/sum"\nfunc main() { sum.F() }\n',
        },
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "shop-lib"\n', "src/lib.rs": "pub fn f() {}\n"},
        {
            "Cargo.toml": '[package]\nname = "app"\n[dependencies]\nshop-lib = "1"\n',
            "src/use.rs": "use shop_lib::f;\nfn g() { f(); }\n",
        },
    ),
    "maven": (
        {
            "pom.xml": "<artifactId>lib</artifactId>",
            "src/main/java/shop/Lib.java": "package shop;\npublic class Lib {}",
        },
        {
            "build.gradle": 'dependencies {\n  implementation "shop:lib:1"\n}\n',
            "src/main/java/app/use.java": "package app;\nimport shop.Lib;\nclass use { Lib a = new Lib(); }",
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("ecosystem", PACKAGES)
def test_imports_are_followed_in_each_ecosystem(outside, ecosystem):
    offered, using = PACKAGES[ecosystem]
    lib, _ = repository(outside / "lib", offered), repository(outside / "app", using)
    outside.sia("workspace", "create", "shop", "lib", "app")
    assert reached(lib, [*offered][1]) == {f"app:{[*using][1]}": (1, False)}


@pytest.mark.slow
def test_a_package_with_only_a_folder_name_is_a_guess(outside):
    repository(outside / "lib", {"package.json": '{"private": true}', "demo/react/package.json": '{"a": 1}'})
    repository(outside / "app", {"package.json": '{"dependencies": {"lib": "1", "react": "19"}}'})
    outside.sia("workspace", "create", "shop", "lib", "app")
    (edge,) = outside.sia("workspace", "list", "shop")["workspaces"][0]["edges"]
    assert (edge["names"], edge["guessed"]) == (["lib"], True)


def test_a_private_note_stays_in_its_own_checkout(tmp_path):
    money, api = (repository(tmp_path / name, FILES[name]) for name in ("money", "api"))
    api.sia("workspace", "create", "pair", str(money.root), str(api.root))
    for title, flags in (("Rounding is a walrus", ["--private"]), ("Rounding goes half up", [])):
        money.sia("note", "add", "--kind", "decision", "--title", title, "--about", "src/money", *flags)
    for question in (("search", "rounding"), ("why", "api/totals.py")):
        said = json.dumps(api.sia(*question, "--workspace", "pair"))
        assert "half up" in said and "walrus" not in said
    assert "walrus" in json.dumps(money.sia("search", "rounding", "--workspace", "pair"))
