import json

import pytest
from support import codes

OWN = "# Ours\n\nWrite in British English.\n\n```\n<!-- sia:rules:start -->\n```\n"


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_sync_keeps_every_byte_outside_its_region(solo, encoding, ending):
    own = (OWN + "Café").replace("\n", ending).encode(encoding)
    solo.write("AGENTS.md", own)
    solo.learn("Be brief")
    assert solo.sia("rule", "sync")["files"][0]["status"] == "written"
    written = (solo / "AGENTS.md").read_bytes()
    assert written.startswith(own) and f"- Be brief{ending}" in written.decode(encoding)
    assert solo.sia("rule", "sync")["files"][0]["status"] == "unchanged"


def test_check_reports_drift_and_a_hand_edit_is_not_lost(solo):
    solo.learn("No prints", "--forbid", r"print\(", "--bad", "print(1)")
    assert solo.sia("check")["findings"] == []
    solo.sia("rule", "sync")
    solo.learn("Never call print() in a handler")
    assert codes(solo.sia("check")) == ["rules-drift"]
    solo.replace("AGENTS.md", "- No prints", "- My own idea\n- No prints")
    kept = solo.sia("rule", "sync")["findings"][0]["message"].rpartition(" ")[2].rstrip(".")
    assert "My own idea" in solo.read(kept)
    assert solo.sia("check", "--strict")["findings"] == []


def test_hard_rules_come_first_within_the_budget(solo):
    solo.configure(rule_bytes=700)
    for number in range(8):
        solo.learn(f"Remember preference number {number}, which takes some room")
    solo.learn("Never touch infra/", "--scope", "infra/", "--never-touch")
    report, content = solo.sia("rule", "sync"), solo.read("AGENTS.md")
    assert len(content.encode()) <= 700 and "## Rules\n\n- Never touch infra/ (enforced)\n" in content
    assert f"And {report['files'][0]['omitted']} more rules" in content
    assert solo.sia("next")["rules"][0]["text"] == "Never touch infra/"


def test_a_folders_rule_goes_to_that_folders_file(solo):
    solo.write("web/AGENTS.md", "# Web\n")
    solo.learn("Use hooks", "--scope", "web/src/*.tsx")
    solo.learn("Be brief")
    solo.sia("rule", "sync")
    assert "Use hooks" in solo.read("web/AGENTS.md") and "Use hooks" not in solo.read("AGENTS.md")
    assert "Be brief" not in solo.read("web/AGENTS.md")


def test_sync_expires_no_proof_and_no_evidence(built):
    built.sia("run")
    built.learn("Be brief")
    built.sia("rule", "sync")
    assert built.sia("check", "--strict")["findings"] == []


def test_broken_markers_or_a_link_to_outside_leave_the_file_alone(solo, tmp_path):
    solo.write("AGENTS.md", "<!-- sia:rules:start -->\nOur text\n")
    assert "region-damaged" in solo.refused("rule", "sync")
    (solo / "AGENTS.md").rename(tmp_path / "elsewhere.md")
    (solo / "AGENTS.md").symlink_to(tmp_path / "elsewhere.md")
    assert "outside-project" in solo.refused("rule", "sync")


def test_import_proposes_and_records_only_what_is_accepted(solo):
    instructions = """\
        # Project

        This is a shop. Never edit `infra/` by hand.

        - Do not run `terraform apply`
        - The cart lives in `src/cart`.

        ```
        Never mind this example
        ```

        ## Don't

        - Commit generated files
    """
    solo.write("CLAUDE.md", instructions)
    solo.write(".cursor/rules/web.mdc", "---\nglobs: *.ts, *.tsx\n---\n- **Always** use named exports\n")
    proposals = solo.sia("rule", "import")["proposals"]
    assert [(each["text"], each["scope"], each["check"]) for each in proposals] == [
        ("Always use named exports", "{*.ts,*.tsx}", None),
        ("Never edit `infra/` by hand.", "infra/", "--never-touch"),
        ("Do not run `terraform apply`", "**", "--block-command 'terraform apply'"),
        ("Never commit generated files", "**", None),
    ]
    assert solo.sia("rule", "list") == []
    solo.sia("rule", "import", "--accept", proposals[1]["id"])
    assert solo.sia("rule", "list")[0]["evidence"].startswith("CLAUDE.md:3")
    assert not solo.is_clear("--scope", "infra/a")
    solo.sia("rule", "sync")
    assert len(solo.sia("rule", "import")["proposals"]) == 3


def test_a_new_rule_reaches_the_skills_that_it_covers(built):
    spec = {
        "name": "sums",
        "description": "Adds prices. Use when changing shop.py.",
        "body": "Keep every amount in whole pence, add them as integers, and format the result only when it is printed.",
        "requirements": [{"source": "docs/spec.md", "quote": "must add up the prices"}],
    }
    built.sia("skill", "write", "--spec-json", json.dumps(spec))
    rule = built.learn("Never use floats for money")["id"]
    assert "Never use floats" in built.read(".claude/skills/sums/SKILL.md")
    built.sia("rule", "retire", "--id", rule, "--reason", "Moved on")
    assert "Never use floats" not in built.read(".claude/skills/sums/SKILL.md")
    built.replace("docs/spec.md", "add up the prices", "sum the prices")
    assert "skill-stale" in codes(built.sia("check", code=2))
