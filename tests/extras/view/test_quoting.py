"""What the first screen may quote, and what it leaves alone."""

import json

import pytest
import shipping
from hypothesis import given
from hypothesis import strategies as st

from sia.changes import lookup
from sia.changes.change import Change
from sia.extras.view import change_part, parts
from sia.extras.view.quoting import Quoter
from sia.extras.view.shown_tests import by_failure
from sia.project.caller import Context
from sia.project.session import Session
from sia.proof.runners.reported import result
from sia.store import layout

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def saved(project, scope=""):
    return dict(parts.shareable(Context(cwd=str(project.root)), scope))


def change_in(page):
    return page[f"change/{page['project']['current']}"]


@pytest.mark.slow
def test_no_secret_is_quoted_nor_anything_beyond_the_scope(folder):
    folder.write(".env", "PLACE=zebra crossing\n")
    (folder / "settings.txt").symlink_to(".env")
    shipping.start(folder)
    (folder / "settings.txt").unlink()
    (folder / "other.txt").symlink_to(".env")
    folder.write(".env.local", "PLACE=zebra park\n")
    folder.write("long.txt", "A line\n" * 1_000)
    shipping.work(folder, shipping.case(f"self.fail('giraffe {TOKEN}')"), f"{shipping.NEW}KEY = '{TOKEN}'\n")
    folder.call("run")
    page = saved(folder)
    whole = json.dumps(page)
    assert "giraffe" in whole and not any(each in whole for each in ("zebra", TOKEN, str(folder.root)))
    files = {each["path"]: each for each in change_in(page)["diff"]["files"]}
    assert {path for path in files if "withheld" in files[path]} == {
        ".env.local",
        "other.txt",
        "settings.txt",
    }
    assert (len(files["long.txt"]["lines"]), files["long.txt"]["omitted"]) == (400, 601)
    page = saved(folder, "shop.py")
    assert [each["path"] for each in change_in(page)["diff"]["files"]] == ["shop.py"]
    assert not page["verdict"]["ok"] and len(page["verdict"]["failures"]) == 1
    assert "giraffe" not in json.dumps(page)


def test_a_broken_personal_rule_counts_without_its_words_and_looking_is_not_a_firing(
    built, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "own"))
    built.learn("Never use the zebra sum", "--personal", "--forbid", r"sum\(")
    page = saved(built)
    assert "rule-broken" in [each["code"] for each in page["verdict"]["reasons"]]
    assert "zebra" not in json.dumps(page)
    assert "zebra" in json.dumps(parts.named(Context(cwd=str(built.root)), "", "verdict"))
    assert not (built / ".sia/local/fired.tsv").exists()
    built.call("check")
    assert (built / ".sia/local/fired.tsv").exists()


def test_the_first_screen_builds_no_index_and_leaves_the_tree_alone(built):
    indexes = [built / ".sia/cache" / name for name in (layout.CODE_INDEX, layout.NOTE_INDEX)]
    for each in indexes:
        each.unlink(missing_ok=True)
    built.commit()
    context = Context(cwd=str(built.root))
    for name in ("verdict", f"change/{parts.named(context, '', 'project')['current']}"):
        assert parts.named(context, "", name)
    assert not any(each.exists() for each in indexes) and built.git("status", "--porcelain") == ""


def test_a_record_with_no_words_takes_them_from_the_plan_where_they_still_fit(built):
    built.sia("task", "skip", "T002", "--reason", "Not needed")
    built.sia("change", "abandon", "--reason", "Another day")
    built.replace("docs/plan.md", "Take the discount off", "Paint the door for")
    with Session(Context(cwd=str(built.root))) as store:
        change = lookup.everything(store)[0]
        for record in change.records:
            for task in record.get("tasks", ()):
                del task["text"], task["files"]
        tasks = change_part.details(store, Change(change.start, change.records), "")["tasks"]
    assert [(each["id"], each["text"], each["state"]) for each in tasks] == [
        ("T001", "Add up the prices of an order", "done"),
        ("T002", None, "skipped"),
    ]


def test_lines_keep_their_numbers_when_a_key_is_taken_out(tmp_path):
    key = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *["MIIEowIBAAKCAQEA7x" * 3] * 4])
    lines = Quoter(str(tmp_path), "").lines(f"first\n{key}\n-----END RSA PRIVATE KEY-----\nlast\n")
    assert lines.index("last") == 7 and "MIIE" not in "".join(lines)


def failed(*names):
    return [result(name, name, [], None, "failed") for name in names]


def test_each_failure_gets_its_own_output():
    pytests = "__ test_a[1] __\n def test_a(n):\nE one\n__ test_a[10] __\nE ten\n"
    found = by_failure(pytests, failed("test_a[1]", "test_a[10]"))
    assert [lines[-1] for lines in found.values()] == ["E one", "E ten"]
    said = ("=== RUN   TestA\n", "a_test.go:5: wrong\n", "=== RUN   TestB\n", "all well\n")
    go = "\n".join(json.dumps({"Action": "output", "Output": each}) for each in said)
    results = [*failed("TestA"), result("TestB", "TestB", [], None, "passed")]
    assert by_failure(go, results) == {"TestA": ["=== RUN   TestA", "a_test.go:5: wrong"]}


@given(st.text('ab_ [(\\{"\n'), st.lists(st.text("ab[(*", max_size=3), max_size=3))
def test_any_output_gives_only_its_own_lines(output, names):
    for name, lines in by_failure(output, failed(*names)).items():
        assert name in lines[0] and {*lines} <= {*output.split("\n")}
