"""What a reviewer reads in a pull request."""

import re

import living
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sia.extras.reports import folded
from sia.extras.reports.sections import report, section

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def in_the_open(body):
    """A fold shows only its summary."""
    return re.sub(r"(?s)</summary>.*?</details>", "", body)


def failing(*parts):
    return {
        **report("pr", "shop", "Finished.", parts),
        "verdict": {"ok": False, "words": "Failed.", "headline": {}},
    }


def test_it_opens_with_the_verdict_of_check_and_every_reason(built):
    verdict, body = built.sia("check", code=2), built.call("report", "pr")
    words = built.call("check", "--format", "text").out.splitlines()[-1]
    assert (body.code, body.out.splitlines()[0]) == (0, f"## SIA: {words}")
    assert all(f"`{each['code']}`" in in_the_open(body.out) for each in verdict["findings"])
    assert "**Fix:** Run `sia run`" in body.out and "| FR-001 |" not in in_the_open(body.out)
    assert built.call("report", "pr", "--format", "text").out.startswith(words)
    assert built.sia("report", "pr", "--json")["verdict"].items() >= {"ok": False, "words": words}.items()
    assert not (built / ".sia/local/runs").exists()


def test_a_personal_rule_fails_the_verdict_and_keeps_its_words(solo, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    solo.commit()
    solo.learn("Never trust zanzibar", "--scope", "*.py", "--never-touch", "--personal")
    solo.write("a.py", "x = 1\n")
    assert "zanzibar" in solo.call("check").out
    body = solo.call("report", "pr").out
    assert body.startswith("## SIA: Failed") and "personal rule" in body and "zanzibar" not in body


@pytest.mark.slow
def test_a_huge_report_fits_a_body_and_a_screen_and_keeps_its_counts():
    long = "Ünïcode | " * 80
    body = folded.body(
        failing(
            section("errors", "Errors", "code finding fix", [("a", long, f"{n}{long}") for n in range(100)]),
            section("waived", "Waived", "id reason", [(n, long) for n in range(100)]),
            section("ended", "Ended", "id why", [("old/FR-001", "Too dear")]),
            section("requirements", "Requirements", "id text", [(n, long) for n in range(100)]),
        )
    )
    seen = in_the_open(body)
    assert len(body.encode()) <= folded.MOST_BYTES and len([*filter(None, seen.splitlines())]) <= 20
    assert all(each in seen for each in ("More errors (95)", "<b>Waived (100)</b>", "Too dear"))


MARKS = [*"`|\\*_[]()<>!#&~-: \na", "</details>", "<!--", "<br>", "```", "@a"]


@given(st.lists(st.sampled_from(MARKS), min_size=1).map("".join))
def test_no_text_can_close_a_fold_or_add_markup(words):
    found = failing(
        section("errors", "Errors", "code finding fix", [("a", words, words)]),
        section("purpose", "Purpose", "purpose", [(words,)]),
        section("requirements", "Requirements", "id text", [("a", words)]),
    )
    html = READER.render(folded.body(found))
    ours = "h2 p strong ul li code br details summary table thead tbody tr th td !--"
    assert set(re.findall(r"</?([^ >]+)", html)) <= set(ours.split())
    assert (html.count("</details>"), html.count("<br>"), html.count("<!--")) == (1, 1, 1)


@pytest.mark.slow
def test_a_detached_clone_tells_of_several_changes_or_of_none(folder, tmp_path_factory):
    living.free_shipping(folder)
    living.raise_limit(folder)
    folder.sia("trace", "supersede", "free/FR-001", "--by", "FR-001", "--reason", "Postage rose")
    living.finish(folder)
    clone = folder.clone(tmp_path_factory.mktemp("clone"))
    clone.git("switch", "-q", "--detach")
    found = clone.sia("report", "pr", "--base", "HEAD~2", "--json")
    rows = next(each["rows"] for each in found["sections"] if each["id"] == "requirements")
    assert [(row["change"], row["status"]) for row in rows] == [("free", "proven"), ("dearer", "proven")]
    assert found["verdict"]["ok"] and clone.sia("check", "--base", "HEAD~2")["ok"]
    assert "Postage rose" in in_the_open(clone.call("report", "pr", "--base", "HEAD~2").out)

    clone.write("shop.py", clone.read("shop.py").replace("sum(prices)", "0"))
    clone.sia("trace", "drop", "dearer/FR-001", "--reason", "Nobody ships now")
    clone.sia("check", "--rerun", "--base", "HEAD", code=2)
    seen = in_the_open(clone.call("report", "pr", "--base", "HEAD").out)
    assert seen.startswith("## SIA: Failed") and "`check-failed`" in seen
    assert "no change to describe" in seen and "dropped | Nobody ships now" in seen
    assert "Postage rose" not in seen
