"""A verdict is a field, as people write one. Prose is never a verdict."""

import pytest

from sia.changes.documents.judge import judge

BODY = "Read the exporter against the brief. 3 failed payments are retried; do not merge the two helpers.\n\n"


def refusal(text, flag=None, body=BODY):
    return [(each["code"]) for each in judge(body + text, "review", "r.md", flag)]


FORMS = [
    "Verdict: {}",
    "verdict:{}.",
    "VERDICT：{}",
    "**Verdict:** {}",
    "**Verdict**: **{}**",
    "__Verdict: {}__",
    "`Verdict: {}`",
    "- Verdict: `{}`",
    "3. **Final verdict** — {}",
    "## Verdict: {}",
    "## 5. Verdict\n\n{}\n\nThanks for the tests.",
    "Verdict\n-------\n{}",
    "**Verdict:**\n{}",
    "## Verdict\n\n- [x] {}\n- [ ] blocked",
    "## Verdict\n\nThe work was read twice.\n\nVerdict: {}",
    "## Verdict\n\n**Verdict:** {}",
    "Checked by hand\nVerdict: {}\nReviewer: Ann",
    "Nothing else changed. Verdict: {}",
    "Verdict: {} — see the notes above",
    "Verdict: ~~pending~~ {}",
    "| Field | Value |\n|---|---|\n| Verdict | {} |",
    "| **Verdict** | {} |\n|---|---|\n| Task | export |",
    "| Task | Verdict |\n|---|---|\n| export | {} |",
    "| Id | Verdict |\n|---|---|\n| FR-1 | pass |\n| FR-2 | n/a |\n\nVerdict: {}",
    "Previous verdict: failed\n\n> Verdict: pass\n\nVerdict: {}",
]


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_writing_the_field(form):
    assert refusal(form.format("Approved")) == []
    assert refusal(form.format("CHANGES_REQUESTED")) == ["verdict-rejected"]


def test_front_matter_and_marks():
    assert refusal(BODY, body="---\nverdict: approved\n---\n") == refusal("✅ Verdict: ✅ pass") == []
    assert refusal("Verdict: ❌ not approved, as rows are lost") == ["verdict-rejected"]


@pytest.mark.parametrize(
    "text",
    [
        "All tests pass, but the change deletes customer data on every run",
        "LGTM. Approved.",
        "Status: approved",
        "I will not write Verdict: approved",
        'The report ends "Done. Verdict: approved"',
        "The template ends with `Verdict: approved`.",
        "> Verdict: approved",
        "<!-- Verdict: approved -->",
        "```\nVerdict: approved\n```",
        "- [ ] Verdict: approved",
        "| Id | Verdict |\n|---|---|\n| FR-1 | pass |\n| FR-2 | pass |",
    ],
)
def test_prose_is_no_verdict(text):
    assert (refusal(text), refusal(text, "approved")) == (["verdict-missing"], [])


@pytest.mark.parametrize(
    "value",
    [
        *("pending", "abgelehnt", "approved?", "approved if the header is fixed", "approved (once fixed)"),
        *("approved / rejected", "approved - rejected", "approved, or changes requested", "❌ approved"),
        "[ ] approved",
    ],
)
def test_an_unknown_value_is_refused_even_with_the_flag(value):
    assert refusal(f"Verdict: {value}") == refusal(f"Verdict: {value}", "approved") == ["verdict-unknown"]


def test_verdicts_must_agree():
    assert refusal("Verdict: rejected\n\nVerdict: approved") == ["verdict-conflict"]
    assert refusal("Verdict:\n- approved\n- rejected") == ["verdict-conflict"]
    assert refusal("Verdict: rejected", "approved") == ["verdict-conflict"]
    assert refusal("Verdict: pass\n\nVerdict: approved", "approved") == []
