import json
import subprocess
import sys

import pytest
from support import HOT_IMPORTS, codes

ORDER = "src/shop/domain/order.py"


@pytest.fixture
def shop(solo):
    for name in ("__init__", "domain/__init__", "domain/money", "web/__init__", "web/views"):
        solo.write(f"src/shop/{name}.py", "")
    solo.write(ORDER, "from shop.web.views import old\n\nx = 1\n")
    solo.commit()
    flags = ("--scope", "src/shop/domain/", "--forbid-import", "src/shop/web/")
    solo.rule = solo.learn("Keep the web out of the domain", *flags)["id"]
    return solo


def broken(project, *flags):
    found = project.call("check", *flags).json["findings"]
    return [(each["code"], each["path"], each["line"]) for each in found if "rule" in each]


def hook(project, path, old, new):
    """The hook's answer to an edit, and the modules that it loaded."""
    edit = {"file_path": str(project / path), "old_string": old, "new_string": new}
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Edit", "tool_input": edit}
    script = (
        "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
        "main(['hook', 'claude']); print(); print(*set(sys.modules) - before)"
    )
    data = json.dumps({**event, "cwd": str(project.root)})
    done = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True, text=True)
    answer, _, loaded = done.stdout.rstrip().rpartition("\n")
    return answer + done.stderr, loaded.split()


def test_an_import_is_judged_by_where_it_leads(shop):
    for text in ("from ..web import views", "import shop.web.views as v", "from shop import web"):
        assert not shop.is_clear("--scope", ORDER, "--text", text)
    for text in ("from . import money", "# import shop.web", "s = 'import shop.web'", "import web"):
        assert shop.is_clear("--scope", ORDER, "--text", text)
    assert shop.is_clear("--scope", "src/shop/main.py", "--text", "import shop.web")
    assert not shop.is_clear("--command", f"echo 'import shop.web' >> {ORDER}")


def test_only_what_an_edit_adds_is_stopped_until_a_person_allows_it(shop):
    shop.write(ORDER, "x = 2\nfrom ..web.views import old\n")
    assert broken(shop) == []
    shop.write(ORDER, "x = 2\nfrom ..web.views import old, new, newer\n")
    shop.git("add", "-A")
    assert broken(shop) == broken(shop, "--staged") == [("rule-broken", ORDER, 2)]
    shop.sia("rule", "override", "--id", shop.rule, "--scope", ORDER, "--reason", "For now")
    assert broken(shop) == []


def test_a_move_within_the_scope_adds_nothing_and_a_move_into_it_does(shop):
    shop.write("src/shop/glue.py", "import shop.web\ny = 1\n")
    shop.commit()
    shop.git("mv", ORDER, "src/shop/domain/sale.py")
    shop.git("mv", "src/shop/glue.py", "src/shop/domain/glue.py")
    assert broken(shop, "--staged") == [("rule-broken", "src/shop/domain/glue.py", 1)]


def test_the_hook_stops_it_with_no_index_and_costs_other_edits_nothing(shop):
    answer, loaded = hook(shop, ORDER, "x = 1", "from ..web import views")
    assert "deny" in answer and f"{ORDER}:3 imports src/shop/web/views.py" in answer
    assert "Remove the import" in answer and "sia.search.index" not in loaded
    answer, loaded = hook(shop, "src/shop/web/views.py", "", "import shop.web")
    assert not answer.strip() and not {"sia.rules.layers", "sia.code.extraction"} & set(loaded)
    assert {name for name in loaded if name.partition(".")[0] != "sia"} <= HOT_IMPORTS | {"select"}


def test_the_execution_gate_refuses_it(built):
    built.learn("No HTTP in the shop", "--scope", "shop.py", "--forbid-import", "urllib")
    built.replace("shop.py", "def total", "from urllib import request\ndef total")
    assert "shop.py:1 imports urllib" in built.refused("advance")


def test_a_guess_warns_and_a_declared_alias_blocks(solo):
    solo.write("src/web/page.ts", "export const page = 1\n")
    solo.write("src/domain/a.ts", "const a = 1\n")
    solo.replace(".sia/policy.yml", "forbid_imports:", "forbid_imports:\n  src/domain/: src/web/")
    line = "import { page } from '@/web/page'\n"
    answer, _ = hook(solo, "src/domain/a.ts", "const a", line + "const a")
    assert "seems to import src/web/page.ts" in answer and "deny" not in answer
    assert solo.is_clear("--scope", "src/domain/a.ts", "--text", line)
    solo.write("src/domain/a.ts", line)
    assert broken(solo) == [("import-guessed", "src/domain/a.ts", 1)] and solo.sia("check")["ok"]
    solo.write("tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}')
    assert broken(solo) == [("rule-broken", "src/domain/a.ts", 1)]


@pytest.mark.parametrize(
    ("value", "path", "bad", "good"),
    [
        ("django.db", "a.py", "from django import db", "import django.dbx"),
        ("socket", "a.js", "require('socket/x')", "require('socket.io')"),
        ("fs", "a.ts", "import fs from 'node:fs/promises'", "import fs from './fs'"),
        ("@aws-sdk/*", "a.ts", "export * from '@aws-sdk/s3'", "import 'aws'"),
        ("net/http", "a.go", 'package a\nimport "net/http"', 'package a\nimport "net"'),
        ("std::fs", "a.rs", "use std::{fs, io};", "use std::io;"),
        ("web/", "A.java", "import com.shop.web.Page;", "import java.util.List;"),
        ("web/", "A.java", "import com.shop.web.*;", "// import com.shop.web.*;"),
    ],
)
def test_outside_modules_and_other_languages(solo, value, path, bad, good):
    solo.write("web/Page.java", "package com.shop.web;\nclass Page {}\n")
    solo.learn("Keep it out", "--forbid-import", value)
    assert not solo.is_clear("--scope", path, "--text", bad)
    assert solo.is_clear("--scope", path, "--text", good)


def test_a_layer_in_a_wider_scope_may_import_itself(shop):
    shop.learn("The web is a leaf", "--scope", "src/", "--forbid-import", "src/shop/web/")
    assert shop.is_clear("--scope", "src/shop/web/urls.py", "--text", "from . import views")
    assert not shop.is_clear("--scope", "src/shop/main.py", "--text", "from .web import views")


def test_rule_test_shows_the_commit_that_brought_one_in(shop):
    report = shop.sia("rule", "test", "--id", shop.rule)
    assert [hit["paths"] for hit in report["rules"][0]["would_have_hit"]] == [[ORDER]]


def test_a_value_or_example_that_cannot_work_is_pointed_out(shop):
    for value in ("shop.web", "src/shop/wbe", "wbe/"):
        assert codes(shop.learn(f"No {value}", "--forbid-import", value)) == ["import-unmatched"]
    assert not codes(shop.learn("No HTTP", "--forbid-import", "httpx", "--bad", "httpx.api", "--good", "h"))
    learn = ("rule", "learn", "--text", "No", "--user-quote", "No", "--forbid-import")
    assert "one layer or module" in shop.refused(*learn, "../elsewhere")
    assert "not a statement" in shop.refused(*learn, "httpx", "--bad", "import httpx")
    assert "misses its bad example" in shop.refused(*learn, "src/web/", "--bad", "src/api/a.py")


def test_the_policy_gives_each_pair_a_rule_and_keeps_it(solo):
    solo.write(".sia/policy.yml", "forbid_imports:\n  a/: [web/, requests]\n  b/: [web/]\n")
    texts = [rule["text"] for rule in solo.sia("rule", "list")]
    assert texts == ["Never import web/ in a/", "Never import requests in a/", "Never import web/ in b/"]
    solo.commit()
    solo.replace(".sia/policy.yml", "  b/: [web/]\n", "")
    solo.git("add", "-A")
    assert "policy-weakened" in codes(solo.sia("check", "--staged", code=2))
    for damaged in ("[web/]", "\n  a/:", "\n  a/: [[b]]", "\n  ../a: [b]", "\n  a/: ['**']"):
        solo.write(".sia/policy.yml", f"forbid_imports: {damaged}\n")
        assert "policy.yml" in solo.refused("preflight", "--scope", "a/x.py")
