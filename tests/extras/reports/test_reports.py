import json
import time

import pytest
from hooking import Conversation
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from orchestrating import outside, prepare
from support import CODE, Scratch, unittest_file

from sia.extras.reports import kinds, periods
from sia.extras.reports.kinds import tokens
from sia.extras.reports.sections import as_markdown, in_words, report, section
from sia.hosts import host_table

AWKWARD = "a | b <img src=x> [x](y) **z** @all fixes #12 \x1b[31m [red]r \\"
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def sections(project, *arguments):
    return {each["id"]: each for each in project.sia("report", *arguments, "--json")["sections"]}


def column(found, name):
    return [row[name] for row in found["rows"]]


def note(project, kind, title, *flags):
    return project.sia("note", "add", "--kind", kind, "--title", title, *flags)["id"]


def commit(project, message, files, author="Ann"):
    for name, content in files.items():
        project.write(name, content)
    project.git("add", "-A")
    project.git("commit", "-q", "-m", message, "--author", f"{author} <{author}@example.invalid>")


def test_every_kind_and_host_describes_itself():
    assert all(callable(kinds.named(name).build) for name in kinds.NAMES)
    assert all(host["loads"] for host in host_table.every())


def test_an_empty_project_is_told_that_there_is_too_little_data(tmp_path):
    project = Scratch(tmp_path, git=False)
    project.sia("init", "--mode", "solo")
    before = project.log_files()
    for kind in kinds.NAMES:
        for form in ("text", "markdown"):
            assert "Too little data" in project.call("report", kind, "--format", form).out, kind
    assert sections(project, "health")["score"]["rows"][0]["score"] is None
    assert project.log_files() == before


def test_bad_input_is_refused_with_the_fix(solo):
    assert "It is for: pr" in solo.refused("report", "risk", "--change", "x")
    assert "neither a time nor a commit" in solo.refused("report", "digest", "--since", "soonish")
    assert "after it ends" in solo.refused(
        "report", "digest", "--since", "2021-01-02", "--until", "2021-01-01"
    )
    assert "Leave out --decisions" in solo.refused("report", "digest", "--conversation", "a", "--decisions")
    assert "no conversation" in solo.refused("report", "digest", "--conversation", "latest")
    assert "no adapter" in solo.refused("report", "tokens", "--host", "nano")
    assert "No change is named" in solo.refused("report", "pr", "--change", "x")
    assert "--limit" in solo.refused("report", "tour", "--limit", "0")
    for flags in (["--since", "0001-01-02"], ["--until", "9999-12-30"], ["--until", "1900-01-01"]):
        solo.sia("report", "digest", *flags)


def test_a_pull_request_shows_proof_and_overrides_and_no_private_note(built):
    rule = built.learn("Leave the vendored code alone", "--scope", "vendor/**", "--never-touch")
    built.sia("rule", "override", "--id", rule["id"], "--scope", "vendor/a.py", "--reason", AWKWARD)
    note(built, "decision", "Totals are floats", "--text", "The till rounds them")
    note(built, "decision", "Haggle with zanzibar suppliers", "--private")
    assert column(sections(built, "pr")["checks"], "status") == ["not-run"]
    assert not (built / ".sia/local/runs").exists()

    built.sia("advance")
    found = sections(built, "pr")
    assert column(found["requirements"], "status") == ["proven", "proven"]
    assert column(found["purpose"], "purpose")[0].startswith("Shop staff add up")
    assert "'Leave the vendored code alone' for vendor/a.py" in found["overrides"]["rows"][-1]["what"]
    assert found["decisions"]["rows"] == [{"decision": "Totals are floats", "why": "The till rounds them"}]
    html = READER.render(built.call("report", "pr", "--format", "markdown").out)
    assert "a | b &lt;img src=x&gt; [x](y) **z** <code>@all</code> fixes <code>#12</code>" in html
    terminal = built.call("report", "pr", "--format", "text").out
    assert "\x1b" not in terminal and "[red]r" in terminal
    assert not any("zanzibar" in built.call("report", kind).out for kind in ("pr", "digest", "tour"))

    built.replace("shop.py", "sum(prices)", "0")
    assert column(sections(built, "pr")["requirements"], "status") == ["stale", "stale"]


@pytest.mark.slow
def test_a_finished_change_is_proven_in_a_clone_until_its_files_change(tmp_path):
    Scratch(tmp_path, git=False).sia("demo", "--folder", "demo")
    demo = Scratch(tmp_path / "demo")
    demo.commit()
    clone = demo.clone(tmp_path / "clone")
    assert (
        "3 of 3 requirements proven, 1 of 1 check passing" in clone.sia("report", "pr", "--json")["summary"]
    )
    assert clone.sia("report", "health")["summary"] == "100 of 100, from 3 of 8 parts."
    clone.write("slugs.py", "def slug(title): ...\n")
    assert "have not passed on the files as they are now" in clone.sia("report", "pr", "--json")["summary"]
    assert "checks" in column(sections(clone, "health")["unmeasured"], "part")


def test_the_decision_log_keeps_what_was_given_up(solo):
    old = note(solo, "decision", "Orders live in files", "--valid-from", "2020-01-01")
    new = note(solo, "decision", "Use SQLite", "--text", "Two tills write at once")
    solo.sia("memory", "resolve", new, old)
    log = sections(solo, "digest", "--decisions")["decisions"]
    assert column(log, "state") == ["holds", "superseded by: Use SQLite"]
    assert len(sections(solo, "digest", "--since", "today")["decisions"]["rows"]) == 2
    then = sections(solo, "digest", "--since", "2020-01-01", "--until", "2020-01-01")
    assert column(then["decisions"], "id") == [old]


def test_a_conversation_is_replayed(solo):
    solo.learn("Leave the vendored code alone", "--scope", "vendor/**", "--never-touch")
    agent = Conversation(solo)
    agent.prompt("Add totals")
    assert agent.write("vendor/a.py").refusal
    agent.wrote("shop.py")
    agent.ran("make lint", "Error: no", failed=True)
    agent.stop("I am stuck.")
    (listed,) = sections(solo, "digest")["conversations"]["rows"]
    assert (listed["prompts"], listed["edited"]) == (1, ["shop.py"])
    for name in ("latest", "one", listed["id"]):
        steps = column(sections(solo, "digest", "--conversation", name)["replay"], "what")
        own = ["wrote a prompt", "edited shop.py", "ran make lint (failed)", "replied"]
        assert [each for each in steps if each in own] == own
        assert "stopped a step by the rule: Leave the vendored code alone" in steps
    assert listed["id"] in solo.refused("report", "digest", "--conversation", "zz")


def test_risk_drift_health_and_tour_read_a_projects_history(solo):
    files = {
        "README.md": "# Shop\n",
        "core/__init__.py": '"""Prices and sums."""\n',
        "core/shop.py": CODE,
        "tests/test_shop.py": "from core import shop\n",
        **{f'web "x/{name}.py': f"from core import shop\n\ndef {name}(): ...\n" for name in "abc"},
    }
    commit(solo, "Begin", files)
    time.sleep(1 - time.time() % 1)
    decision = note(solo, "decision", "Discounts are a tenth", "--about", "core/shop.py::discount")
    note(solo, "bug", "Totals lose cents", "--about", "core/shop.py::total")
    solo.learn("No prints", "--scope", "core/**", "--forbid", r"print\(")
    for number in range(3):
        commit(solo, f"Fix the rate, try {number}", {"core/shop.py": CODE.replace("0.9", f"0.{number}")})
    commit(solo, "Trace", {"core/shop.py": solo.read("core/shop.py") + "print(1)\n"})
    commit(solo, "Add a page for ghp_" + "a1B2" * 9, {'web "x/a.py': files['web "x/a.py'] + "#\n"}, "Bo")

    risk = sections(solo, "risk")
    top = {"file": "core/shop.py", "commits": 5, "bugs": 4, "fan_in": 3, "score": 39.5, "tested": True}
    assert risk["hot-spots"]["rows"][0] == top
    assert column(risk["untested"], "file") == [f'web "x/{name}.py' for name in "abc"]
    assert sections(solo, "risk", "--limit", "1")["untested"]["omitted"] == 2

    drift = sections(solo, "drift")
    assert column(drift["stale-decisions"], "id") == [decision]
    (rule,) = drift["rules"]["rows"]
    assert (rule["commits_judged"], rule["broken_by"]) == (4, [solo.git("rev-parse", "HEAD^")[:8]])
    assert column(drift["single-author"], "folder") == ["core"]
    assert not drift["knowledge-gaps"]["rows"]

    overall, *parts = sections(solo, "health")["score"]["rows"]
    scores = {each["part"]: each["score"] for each in parts}
    assert scores == {"tests": 25, "rules": 75, "freshness": 50, "knowledge": 100, "sharing": 0}
    assert (overall["score"], overall["weight"]) == (None, 50)

    tour = sections(solo, "tour")
    assert "Prices and sums." in column(tour["architecture"], "what")
    assert column(tour["conventions"], "convention") == ["No prints"]
    assert column(tour["issues"], "issue") == ["Totals lose cents"]
    assert 'n0["web #34;x"]' in solo.call("report", "tour", "--format", "markdown").out

    digest = solo.sia("report", "digest")
    assert digest["summary"] == "0 changes, 1 decision and 3 fixes, with 6 commits by 2 authors."
    assert "a1B2" not in json.dumps(digest)


def test_code_that_is_loaded_by_name_is_reached_by_the_loaders_tests(solo):
    loader = 'import importlib\nNAMES = ["csv", "deep.pdf", "other.far"]\n'
    solo.write(
        "app/table.py", loader + 'def load(name): return importlib.import_module(f"app.kinds.{name}")\n'
    )
    solo.write("app/words.py", 'WORDS = ["app.kinds.unused"]\n')
    solo.write("app/kinds/csv.py", "from app import cells\n\ndef f(): ...\n")
    for name in ("app/cells", "app/kinds/deep/pdf", "app/kinds/unused", "other/far", "other/csv"):
        solo.write(f"{name}.py", "def f(): ...\n")
    solo.write("tests/test_it.py", "from app import table, words\n")
    assert sorted(column(sections(solo, "risk")["untested"], "file")) == [
        "app/kinds/unused.py",
        "other/csv.py",
    ]


def test_a_flaky_test_has_both_results_on_the_same_content(solo, monkeypatch):
    solo.write("shop.py", "import os\nLUCKY = os.environ['LUCK'] == 'good'\n")
    solo.write("tests/test_luck.py", unittest_file("luck", "shop.LUCKY"))

    def run(luck):
        monkeypatch.setenv("LUCK", luck)
        solo.call("run")

    run("bad")
    solo.write("shop.py", solo.read("shop.py") + "# mended\n")
    run("good")
    assert "Too little data" in sections(solo, "risk")["flaky"]["text"]
    run("bad")
    (solo / ".sia/local/runs.json").unlink()
    (row,) = sections(solo, "risk")["flaky"]["rows"]
    assert row["test"].endswith("test_luck") and row["flips"] == 1


def test_a_check_that_names_no_tests_is_flaky_as_a_whole(folder, monkeypatch):
    folder.sia("init", "--mode", "solo", "--check", "exit $LUCK")
    for luck in "001":
        monkeypatch.setenv("LUCK", luck)
        folder.call("run")
    assert column(sections(folder, "risk")["flaky"], "test") == [None]
    assert {row["part"]: row["score"] for row in sections(folder, "health")["score"]["rows"]}[
        "steadiness"
    ] == 50


@pytest.mark.slow
def test_tokens_names_the_rules_that_do_not_fit(solo):
    for n in range(25):
        solo.learn(f"Keep {f'part{n} w{n}x ' * 30}apart")
    solo.sia("rule", "sync")
    solo.sia("adapter", "install", "--host", "claude")
    found = sections(solo, "tokens")
    (briefing,) = (row for row in found["claude"]["rows"] if "briefing" in row["source"])
    assert briefing["dropped_bytes"] and "rules: rule-" in briefing["dropped"]
    assert column(found["rules"], "file") == ["AGENTS.md"]


def test_tokens_counts_what_is_loaded_and_what_each_cap_drops(solo):
    solo.write("AGENTS.md", "x" * 32_767 + "\n## Releasing\n")
    solo.write("CLAUDE.md", "See @docs/style.md and @../outside.md\n")
    solo.write("docs/style.md", "Be brief. @../CLAUDE.md\n")
    solo.write("../outside.md", "Not the project's.\n")
    solo.write(".claude/rules/sql.md", "---\npaths: ['*.sql']\n---\nOnly for SQL.\n")
    solo.write(".windsurf/rules/long.md", "---\ntrigger: always_on\n---\n".ljust(12_005, "é"))
    solo.sia("adapter", "install", "--host", "claude")

    def rows(host):
        return {row["source"]: row for row in sections(solo, "tokens", "--host", host)[host]["rows"]}

    claude = rows("claude")
    assert [name for name in claude if name.endswith(".md")] == ["CLAUDE.md", "docs/style.md", "AGENTS.md"]
    assert claude["AGENTS.md"]["dropped"] == "all: CLAUDE.md is read in its place"
    assert any("MCP tool" in name for name in claude)
    assert not (solo / ".sia/local/conversations").exists()
    assert claude["SIA's briefing"]["bytes"] == len(Conversation(solo).send("SessionStart").context.encode())
    assert rows("windsurf")[".windsurf/rules/long.md"]["dropped_bytes"] == 10
    cut = rows("codex")["AGENTS.md"]
    assert (cut["bytes"], cut["dropped"]) == (32_768, "all from line 2, with Releasing")
    solo.write(".codex/config.toml", "project_doc_max_bytes = 65536\n")
    assert rows("codex")["AGENTS.md"]["dropped_bytes"] == 0


def test_instructions_are_counted_as_the_real_hosts_load_them(solo):
    def loaded(host):
        root = str(solo.root)
        return {
            each.path: each.kept
            for each in tokens.loaded_files(root, tokens.loads_here(root, host_table.load(host)))
        }

    chain = [f"d{n}.md" for n in range(1, 7)]
    for n, name in enumerate(chain, 2):
        solo.write(name, f"@d{n}.md\n")
    solo.write(".claude/CLAUDE.md", "<!-- gone -->\nSay <!-- kept --> so. @../d1.md\n")
    solo.write("AGENTS.md", "Shared.\n")
    solo.write("GEMINI.md", "@d1.md\n")
    assert list(loaded("claude")) == [".claude/CLAUDE.md", *chain[:4]]
    assert loaded("claude")[".claude/CLAUDE.md"] == "\nSay <!-- kept --> so. @../d1.md\n"
    assert list(loaded("gemini")) == ["GEMINI.md", *chain[:5]]
    solo.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    assert list(loaded("gemini")) == ["AGENTS.md"]
    solo.write(".codex/skills/csv/SKILL.md", f"---\nname: csv\ndescription: {'Long. ' * 50}\n---\n")
    rows = sections(solo, "tokens", "--host", "codex")["codex"]["rows"]
    assert (rows[-1]["source"], rows[-1]["bytes"]) == ("names and paths of 1 skill", 29)


@pytest.mark.parametrize(
    ("subject", "is_fix"),
    [
        ("fix(api): no 500", True),
        ('Revert "Cache"', True),
        ("Fix a typo", False),
        ("Add a prefix and fixtures", False),
    ],
)
def test_a_fix_is_known_by_its_subject(subject, is_fix):
    assert periods.Commit("", "", "", subject, []).is_fix == is_fix


MARKS = [*"`|\\*_[]()<>!#&~-+=.: \na1\x1b\u202e", "@a", "http://a", "&lt;", "```"]


@given(st.lists(st.sampled_from(MARKS), min_size=1).map("".join))
def test_any_text_stays_text_in_markdown(words):
    parts = [section("a", "A", "one two", [(words, "end")]), section("b", "B", "one", [(f"{words} end",)])]
    tokens = READER.parse(as_markdown(report("pr", f"{words} end", "Summary", parts)))
    blocks = {each.tag for each in tokens if each.type != "inline"}
    assert blocks == {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
    lines = [each.children for each in tokens if each.type == "inline"]
    assert {each.type for line in lines for each in line} <= {"text", "code_inline"}
    shown = ["".join(each.content for each in line) for line in lines]
    bare = str.maketrans("", "", "` ")
    assert shown[-1].translate(bare) == in_words(f"{words} end").translate(bare)
    assert shown[-3] == "end"
    assert shown[-4].translate(bare) == in_words(words).translate(bare)


@pytest.mark.slow
def test_a_pull_request_lists_reviews_and_skipped_tasks(folder):
    folder.sia("init", "--mode", "orchestrator", "--check", "true")
    folder.to_execution()
    for task in ("one", "two"):
        prepare(folder, task)
    folder.sia("task", "skip", "two", "--reason", "Not needed")
    folder.sia(
        "task", "dispatch", "--task", "one", "--host", "claude", "--agent-id", "a", "--native-run-id", "1"
    )
    folder.write("one.txt", "done\n")
    done = outside(
        folder, "r.md", "# Report\n\nWrote the line in `one.txt`, and read the file back to be sure.\n"
    )
    review = outside(
        folder, "v.md", "# Review\n\nCompared `one.txt` with the brief by hand.\n\nVerdict: approved\n"
    )
    ids = ("--reviewer-agent-id", "second", "--review-native-run-id", "2")
    folder.sia("task", "finish", "--task", "one", *ids, "--report", done, "--review", review)
    found = sections(folder, "pr")
    assert found["reviews"]["rows"] == [{"of": "task one", "by": "second", "verdict": "approved"}]
    assert "skipped task two: Not needed" in column(found["overrides"], "what")
    next((folder / ".sia/runs").rglob("review*.md")).write_text("Perfect.\n")
    assert "edited" in sections(folder, "pr")["reviews"]["rows"][0]["verdict"]


def test_health_has_no_score_while_the_checks_are_unmeasured(built):
    built.sia("advance")
    overall, *parts = sections(built, "health")["score"]["rows"]
    assert overall["score"] == round(
        sum(each["score"] * each["weight"] for each in parts) / overall["weight"]
    )
    built.replace("shop.py", "sum(prices)", "0")
    assert built.sia("report", "health", "--json")["summary"].startswith("No score, since no check has run")


def test_a_tour_quotes_the_docs_without_their_markup(solo):
    blocks = "```{eval-rst}\n.. currentmodule:: shop\n```\n\n(totals)=\n"
    solo.write(
        "docs/totals.md",
        f"# Totals\n\n{blocks}\nUse {{func}}`the total <shop.total>` for [orders][o].\n\n[o]: o.md\n",
    )
    solo.sia("memory", "ingest")
    tour = solo.call("report", "tour", "--format", "markdown").out
    assert "| Use `the total` for orders. |" in tour and "eval-rst" not in tour
