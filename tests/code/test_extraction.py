import re
import shutil
from pathlib import Path

import pytest
import tree_sitter_lua

from sia.base.errors import Refusal
from sia.code import grammars
from sia.code.extraction import extract, matches, problems
from sia.code.facts import Facts, Import, Reference, Symbol
from sia.code.languages import Languages

LANGUAGES = Languages("/project")
PYTHON = LANGUAGES.named("python")
MANUAL = (Path(__file__).parents[2] / "docs/languages.md").read_text()


def names(facts):
    return [each.qualified for each in facts.symbols]


def test_a_definition_takes_in_its_decorators_and_shows_its_signature():
    text = "# café\r\nimport os\r\n@cache\r\ndef größe(\r\n    a,  # first\r\n) -> int:\r\n    return os.stat(a)\r\n"
    assert extract(PYTHON, text) == Facts(
        symbols=(Symbol("größe", "größe", "function", 3, 7, "def größe( a, ) -> int"),),
        imports=(Import("os", "", "os", 2),),
        references=(Reference("cache", "", 3), Reference("stat", "os", 7)),
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("python", 'cache.get("key")\nrequests.get("/x", params)\n@mock.patch("a.b")\ndef f(): url("x")'),
        ("javascript", 'map.get("key"); axios.post("/x", body); request(app).get("/x"); app.get("env");'),
        ("javascript", 'http.get("/x", (res) => {}); client.get("/x", done);'),
        (
            "go",
            'package a\nfunc f() { http.Get("/x"); cache.Get("key", &out); client.Post("/x", "text/plain", nil) }',
        ),
        ("ruby", 'get "/orders", params: { q: "a" }\ncache.delete("/x")'),
    ],
)
def test_a_request_or_a_lookup_is_not_a_route(name, text):
    assert extract(LANGUAGES.named(name), text).routes == ()


def test_a_syntax_error_leaves_the_rest_readable():
    facts = extract(PYTHON, "def before(): pass\nx = = \ud800\0\ndef after(): pass\n")
    assert facts.has_errors
    assert {"before", "after"} <= set(names(facts))


def test_a_long_list_of_names_is_read_whole():
    listed = ", ".join(f"n{number}" for number in range(400))
    assert len(extract(PYTHON, f"from m import ({listed})").imports) == 400
    for statement in ("import {%s} from 'm'", "export {%s} from 'm'", "const {%s} = require('m')"):
        assert len(extract(LANGUAGES.named("javascript"), statement % listed).imports) == 400


def test_deep_nesting_is_passed_over():
    facts = extract(PYTHON, "def top(): pass\n" + "f(" * 5000 + ")" * 5000)
    assert names(facts) == ["top"]
    assert len(facts.references) < grammars.MAX_DEPTH


@pytest.mark.parametrize(
    "rest", ["x = f(1)\n" * 200_000, "(" * 30_000], ids=["slow to parse", "slow to query"]
)
def test_a_slow_file_gives_its_beginning(monkeypatch, rest):
    monkeypatch.setattr(grammars, "SECONDS", 0.05)
    facts = extract(PYTHON, "def top(): pass\n" + rest)
    assert facts.has_errors
    assert names(facts)[0] == "top"
    assert len(facts.symbols) < 100_000


def test_a_language_without_a_grammar_gives_no_facts_and_refuses_a_query():
    assert extract(LANGUAGES.named("r"), "f <- function() 1") == Facts()
    with pytest.raises(Refusal, match="r cannot be queried: it has no grammar"):
        matches(LANGUAGES.named("r"), "", "(_) @any")


def test_a_users_query_gives_each_capture_with_its_lines():
    query = '((function_definition name: (_) @name) @whole (#match? @name "^pay"))'
    assert matches(PYTHON, "def skip(): pass\ndef pay():\n    pass\n", query) == [
        ("whole", 2, 3, "def pay():\n    pass"),
        ("name", 2, 2, "pay"),
    ]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("(call)\n(no_such_node) @x", "row 1, column 1"),
        ("(call", "not valid"),
        ('((identifier) @x (#match? @x "("))', "not valid"),
        ("(é\ud800)", "not valid"),
    ],
    ids=["node", "bracket", "regex", "encoding"],
)
def test_a_bad_query_is_refused(query, said):
    with pytest.raises(Refusal, match=said) as refusal:
        matches(PYTHON, "f()", query)
    assert refusal.value.findings[0]["code"] == "bad-query"


def configured(root, source="(call function: (identifier) @call.name)", **entry):
    root.mkdir(exist_ok=True)
    (root / "star.scm").write_text(source)
    entry = {"extensions": [".star"], "grammar": "tree_sitter_python", "query": "star.scm", **entry}
    return Languages(str(root), {"starlark": entry})


def test_a_project_adds_a_language_with_the_manuals_query(tmp_path):
    languages = configured(tmp_path, re.search(r"(?s)```scheme\n(.*?)```", MANUAL)[1])
    facts = extract(languages.of("rules.star"), "class A:\n    def test_b(): run()\n")
    assert [(each.qualified, each.kind) for each in facts.symbols] == [("A", "class"), ("A.test_b", "test")]
    assert facts.references == (Reference("run", "", 2),)
    assert problems(languages) == []


def test_the_manual_names_every_capture():
    for capture in (*grammars.PURPOSES, *grammars.DETAILS):
        assert f"`@{capture}`" in MANUAL or f"`{capture.removeprefix('definition.')}`" in MANUAL


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"grammar": "os"}, "must be named tree_sitter_NAME"),
        ({"grammar": "tree_sitter_absent"}, "is not installed"),
        ({"grammar": "tree_sitter_typescript"}, "it has language_tsx, language_typescript"),
        ({"query": "../outside.scm"}, "outside the project"),
        ({"query": "link.scm"}, "outside the project"),
        ({"query": "absent.scm"}, "absent.scm is not a file"),
        ({"query": ""}, "a grammar and no query"),
        ({"source": "(nonsense) @local"}, "row 0, column 1"),
        ({"source": "(call) @cal"}, "does not know, @cal"),
    ],
)
def test_a_configured_language_that_cannot_work_says_why(tmp_path, entry, reason):
    languages = configured(tmp_path / "project", **entry)
    (tmp_path / "outside.scm").write_text("(call) @local")
    (tmp_path / "project/link.scm").symlink_to(tmp_path / "outside.scm")
    [finding] = problems(languages)
    assert finding["code"] == "language-unusable"
    assert reason in finding["message"]
    assert extract(languages.of("a.star"), "f()") == Facts(has_errors=True)


@pytest.mark.parametrize("folder", [".", "vendor/site-packages"])
def test_a_grammar_among_the_projects_files_is_never_loaded(tmp_path, monkeypatch, folder):
    package = tmp_path / folder / "tree_sitter_own"
    shutil.copytree(Path(tree_sitter_lua.__file__).parent, package)
    (package / "__init__.py").write_text("open('ran', 'w')")
    (package.parent / "tree_sitter_own-1.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)
    [finding] = problems(configured(tmp_path, grammar="tree_sitter_own"))
    assert "is not installed" in finding["message"]
    assert not (tmp_path / "ran").exists()
