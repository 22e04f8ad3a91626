import hashlib
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support import INSTRUCTIONS, INTAKE, PLAN, SPEC, codes

from sia.project.caller import Context
from sia.project.session import Session
from sia.workflow.skills.lifecycle import findings, refresh_rules

CLAUDE, CODEX = (f"{host}/skills/money-sums/SKILL.md" for host in (".claude", ".agents"))
MANIFEST = "sdd/skill-manifest.md"
BODY = "Keep every amount in whole cents, and round once at the end. Prove each sum with a worked example."
SKILL = {
    "name": "money-sums",
    "description": "Rounds prices and discounts. Use when changing how an order's total is computed.",
    "body": BODY,
    "requirements": [{"source": "docs/spec.md", "quote": "must take TEN  percent off"}],
    "paths": ["shop.py", "billing/**"],
}
LONG = "Read this first.\n\n" + "".join(
    f"## {title}\n\n```sh\n## not a heading\n" + "echo step\n" * 250 + "```\n\n"
    for title in ("Rounding", "Taxes [EU]", "Taxes (EU)", "端数")
)


def writing(**changed):
    return "skill", "write", "--spec-json", json.dumps({**SKILL, **changed})


def files(project):
    found = (path for path in project.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if not {".git", ".sia"} & set(path.parts)}


def ask(project, function):
    with Session(Context(str(project.root))) as store:
        return [finding["code"] for finding in function(store)]


@pytest.fixture
def project(solo):
    """A change at its skills stage."""
    solo.advance("docs/intake.md", INTAKE)
    solo.advance("docs/spec.md", SPEC)
    solo.advance("AGENTS.md", INSTRUCTIONS)
    return solo


def test_a_skill_goes_from_context_through_its_gate_to_retirement(project):
    project.write("requirements.txt", "babel>=2\n")
    context = project.sia("skill", "context")
    assert context["requirement_sources"] == ["docs/spec.md", "docs/intake.md", "AGENTS.md"]
    assert context["repository"]["dependencies"] == ["babel"]
    cited = [{key: context["requirements"][1][key] for key in ("source", "quote")}]
    given = project.write("skill.json", json.dumps({**SKILL, "requirements": cited}))
    skill = project.sia("skill", "write", "--file", given)
    assert (skill["version"], skill["requirements"][0]["id"]) == (1, "FR-002")
    assert skill["files"] == dict.fromkeys(
        (CLAUDE, CODEX), hashlib.sha256((project / CLAUDE).read_bytes()).hexdigest()
    )
    assert json.loads(project.read(".sia/skills.json"))[0]["files"] == skill["files"]
    assert "skills.json" not in project.git("status", "--porcelain", "-uall")
    assert project.sia("advance", "--evidence", MANIFEST)["findings"] == []

    assert project.sia(*writing(hosts=["claude"]))["version"] == 2
    assert not (project / CODEX).parent.exists()
    assert project.sia("skill", "retire", "--name", "money-sums", "--reason", "Done")["removed"] == [CLAUDE]
    assert "| money-sums | retired |" in project.read(MANIFEST)
    assert project.sia("status")["findings"] == [] and project.sia("doctor")["ok"]
    assert project.sia("log")["entries"][-1]["summary"] == "retired skill money-sums: Done"
    assert "already retired" in project.refused(
        "skill", "retire", "--name", "money-sums", "--reason", "Again"
    )


def test_a_refusal_says_why_and_writes_nothing(project):
    def quoting(quote, source="docs/spec.md"):
        return {"requirements": [{"source": source, "quote": quote}]}

    project.write("README.md", "Everything must be quick and cheap.\n")
    before, token = files(project), "ghp_" + "a1B2c3D4e5F6" * 3
    for change, words in [
        (quoting("must take twenty percent off an amount"), "take ten percent off an amount of 100"),
        (quoting("Use only the standard library"), "nearest text is in AGENTS.md"),
        (quoting("must be quick and cheap", "README.md"), "not a source"),
        (quoting("must take"), "too short"),
        (quoting("************"), "too short"),
        ({"requirements": []}, "quotes no requirement"),
        ({"name": "../up"}, "cannot be a skill's name"),
        ({"name": "two--hyphens"}, "cannot be a skill's name"),
        ({"description": "Rounds prices."}, "when to use"),
        ({"description": "Use when " + "long " * 300}, "1,024"),
        ({"body": "Short."}, "80 or more"),
        ({"body": f"{BODY}\nLog in with {token}"}, "Line 2 of the body"),
        ({"body": f"{BODY}\n<!-- sia:rules:start -->"}, "markers"),
        ({"body": f"{BODY}\n```sh\nls"}, "never closes"),
        ({"body": f"{BODY}\ud800"}, "unprintable"),
        ({"paths": ["../other/**"]}, "cannot be a scope"),
        ({"hosts": ["emacs"]}, "emacs"),
        ({"tools": []}, "no field tools"),
    ]:
        reason = project.refused(*writing(**change))
        assert words in reason and token not in reason
    for source in ("{", "[]", "null"):
        project.refused("skill", "write", "--spec-json", source)
    project.refused("skill", "write")
    assert files(project) == before


def test_any_description_makes_valid_front_matter(project):
    description = "Use when: \"prices\" --- 'taxes' \\n # {a: [b]} ------ 端数 😀 السعر"
    project.sia(*writing(name="no", description=description))
    head = project.read(".claude/skills/no/SKILL.md").split("---")[1]
    assert yaml.safe_load(head) == {"name": "no", "description": description}


def test_rewording_the_requirement_makes_the_skill_stale_until_it_is_written_again(project):
    project.sia(*writing())
    project.replace("docs/spec.md", "all the items", "every item")
    project.replace("docs/spec.md", "ten percent off", "ten percent\n  off")
    assert not project.sia("skill", "list")[0]["stale"]

    project.replace("docs/spec.md", "100 or more", "50 or more")
    assert project.sia("skill", "list")[0]["stale"]
    assert "skill-stale" in codes(project.sia("amend"))
    assert codes(project.sia("status")) == ask(project, findings) == ["skill-stale"]
    assert "FR-002" in project.refused("advance", "--evidence", MANIFEST)
    project.sia(*writing())
    assert project.sia("advance", "--evidence", MANIFEST)["findings"] == []


def test_a_spec_may_move_and_be_archived_and_the_next_change_inherits_the_skills(folder):
    folder.sia("init", "--mode", "planning")
    for name, content in (("docs/intake.md", INTAKE), ("docs/spec.md", SPEC), ("AGENTS.md", INSTRUCTIONS)):
        folder.advance(name, content)
    folder.sia(*writing())
    folder.sia("advance", "--evidence", MANIFEST)
    os.rename(folder / "docs/spec.md", folder / "docs/totals.md")
    assert folder.sia("skill", "list")[0]["stale"]
    assert folder.sia("amend", "--stage", "spec", "--evidence", "docs/totals.md")["findings"] == []
    folder.advance("docs/plan.md", PLAN)
    shutil.move(folder / "docs", folder / "archive")
    cited = [{"source": "AGENTS.md", "quote": "only the standard library"}]
    folder.sia(*writing(name="plain-python", requirements=cited))
    assert folder.sia("status")["findings"] == ask(folder, findings) == []

    folder.sia("change", "start", "receipts")
    folder.sia("advance")
    spec = "# Receipts\n\n- FR-010: A receipt must show the date and the name of the shop.\n"
    assert folder.advance("receipts.md", spec)["current_stage"] == "plan"


def test_a_skill_carries_the_committed_rules_for_its_paths(project):
    project.learn("Never use floats for money", "--forbid", "float")
    project.learn("Keep the docs short", "--scope", "docs/")
    project.learn("Call me Ann", "--personal", "--scope", "billing/ann.py")
    project.sia(*writing())
    assert project.sia("check")["ok"]
    project.replace(CODEX, "whole cents", "pennies")
    edited = project.read(CODEX)
    rule = project.learn("Round half up")
    assert ask(project, refresh_rules) == ["skill-edited"]
    assert re.findall(r"Never use floats|docs short|Ann|half up", project.read(CLAUDE)) == [
        "Never use floats",
        "half up",
    ]
    project.sia("rule", "retire", "--id", rule["id"], "--reason", "Banks differ")
    ask(project, refresh_rules)
    assert "half up" not in project.read(CLAUDE) and project.read(CODEX) == edited
    assert project.sia("skill", "list")[0]["kept_hand_edited"] == [CODEX]

    project.write(".sia/policy.yml", "never_touch: [billing/rates.csv]\n")
    assert ask(project, findings) == ["skill-rules-outdated"]
    project.write(".sia/policy.yml", "never_touch: [")
    assert ask(project, refresh_rules) == ["policy-damaged"]


def test_edits_and_the_users_own_files_survive_in_a_clone_with_crlf(project, tmp_path):
    project.sia(*writing(body=LONG))
    project.replace(CODEX, "Read this first.", "Read my notes first.")
    notes = project.write(".claude/skills/money-sums/references/mine.md", "My notes.\n")
    project.commit()
    clone = project.clone(tmp_path / "clone")
    for path, data in files(clone).items():
        path.write_bytes(data.replace(b"\n", b"\r\n"))
    theirs = {path: data for path, data in files(clone).items() if ".agents" in path.parts}

    skill = clone.sia(*writing())
    assert (skill["kept_hand_edited"], codes(skill)) == ([CODEX], ["skill-edited"])
    assert b"worked example.\r\n" in (clone / CLAUDE).read_bytes()
    assert os.listdir((clone / notes).parent) == ["mine.md"]
    retired = clone.sia("skill", "retire", "--name", "money-sums", "--reason", "Done")
    assert (retired["removed"], retired["kept_hand_edited"]) == ([CLAUDE], [CODEX])
    assert (clone / notes).exists() and files(clone).items() >= theirs.items()
    assert "edited by hand" in clone.refused(*writing(hosts=["codex"]))


def test_a_foreign_file_or_a_link_out_of_the_project_stops_the_whole_write(project, tmp_path):
    project.write(CODEX, "Our own skill.\n")
    assert "not written by SIA" in project.refused(*writing())
    shutil.rmtree(project / ".agents")
    (tmp_path / "elsewhere").mkdir()
    for name in (".agents", "sdd"):
        (project / name).symlink_to(tmp_path / "elsewhere")
        assert "outside the project" in project.refused(*writing())
        (project / name).unlink()
        project.write(name, "A file.\n")
        assert "not a writable folder" in project.refused(*writing())
        (project / name).unlink()
    assert not (project / ".claude").exists() and not os.listdir(tmp_path / "elsewhere")


def test_two_hosts_may_share_one_folder_through_a_link(project):
    (project / ".agents").mkdir()
    (project / ".claude").symlink_to(".agents")
    project.sia(*writing())
    assert project.sia(*writing(hosts=["claude"], body=BODY + " Twice."))["findings"] == []
    assert "Twice." in project.read(CODEX)


def test_a_long_body_is_split_at_headings_outside_code(project):
    assert project.sia(*writing(body=LONG))["findings"] == []
    page = project.read(CLAUDE)
    links = re.findall(r"\]\((references/.*)\)", page)
    assert links == ["references/taxes-eu.md", "references/taxes-eu-2.md", "references/section.md"]
    parts = [page, *(((project / CLAUDE).parent / link).read_text() for link in links)]
    assert [(part.count("```"), part.count("echo step")) for part in parts] == [(2, 250)] * 4
    assert codes(project.sia(*writing(body="One more step.\n" * 600))) == ["skill-long"]


def test_a_manifest_written_by_hand_is_checked_and_kept(project):
    manifest = (
        "# Skills\n\nWe need one, at `.claude/skills/csv-export/SKILL.md`.\n\n"
        "| Skill | Status | Why |\n|---|---|---|\n| csv-export | active | Quoting is easy to get wrong |\n"
        "| pdf-export | rejected | Nobody asked for it |\n"
    )
    project.write(MANIFEST, manifest)
    assert "csv-export, which has no SKILL.md" in project.refused("advance", "--evidence", MANIFEST)
    project.write(".claude/skills/csv-export/SKILL.md", "---\nname: csv-export\ndescription: CSV\n---\n")
    assert project.sia("advance", "--evidence", MANIFEST)["findings"] == []

    project.sia(*writing())
    assert project.read(MANIFEST).startswith(manifest) and project.sia("status")["drift"] == []
    project.replace(MANIFEST, "| money-sums | active", "| money-sums | ask Ann")
    assert codes(project.sia(*writing())) == ["skill-table-edited"]
    assert "ask Ann" in next((project / ".sia/local/set-aside").iterdir()).read_text()

    project.sia("change", "back", "--to", "skills")
    assert codes(project.advance("docs/skills.md", manifest)) == ["skill-unlisted"]
    project.sia("change", "back", "--to", "skills")
    for name in (CLAUDE, CODEX):
        (project / name).unlink()
    assert ask(project, findings) == ["skill-missing"]
    assert "money-sums" in project.refused("advance", "--evidence", MANIFEST)


def test_refreshing_a_skills_rules_expires_no_run(built):
    built.sia(*writing())
    built.sia("run")
    built.learn("Round half up")
    ask(built, refresh_rules)
    assert "half up" in built.read(CLAUDE) and set(built.proof().values()) == {"proven"}


def test_match_says_which_skills_a_task_triggers_and_why(project, monkeypatch):
    project.sia(*writing())
    project.write(
        ".claude/skills/mail/SKILL.md", "---\nname: mail\ndescription: Use when: 領収書を送る\n---\n"
    )

    def match(task):
        found = project.sia("skill", "match", task)["matches"]
        return [(each["name"], each["triggers"], each["words"], each["paths"]) for each in found]

    assert match("Fix the rounding of a discounted price") == [
        ("money-sums", True, ["rounding", "discounted", "price"], [])
    ]
    assert match("Tidy ./billing/vat.py.") == [("money-sums", True, [], ["./billing/vat.py"])]
    assert match("Sort the help pages in alphabetical order") == [("money-sums", False, ["order"], [])]
    assert match("領収書を直す")[0][:2] == ("mail", True)
    assert match("Use this when changing the README") == []

    monkeypatch.setattr("sia.cli.output.is_terminal", lambda: True)
    for command in (writing(), ("skill", "list"), ("skill", "context"), ("skill", "match", "shop.py")):
        assert "money-sums" in project.call(*command).out
    assert "Retired" in project.call("skill", "retire", "--name", "money-sums", "--reason", "Done").out


def test_the_skills_of_an_old_store_are_migrated_whole(folder):
    page = "---\nname: money-sums\n---\nOld.\n<!-- sia:rules:start -->\n<!-- sia:rules:end -->\n"
    old = {
        **SKILL,
        "status": "active",
        "version": 3,
        "hosts": ["claude", "codex"],
        "requirements": [{"source": "AGENTS.md", "quote": "only the standard library"}],
        "updated_at": "2026-01-12T09:30:00+00:00",
        "files": dict.fromkeys((CLAUDE, CODEX, "notes.md"), hashlib.sha256(page.encode()).hexdigest()),
    }
    skills = [old, {**old, "name": "gone", "status": "retired", "files": {}, "retirement_reason": "Unused"}]
    state = {"schema_version": 1, "run_id": "run", "current_stage": "feedback", "completed_stages": []}
    state |= {"history": [], "tasks": {}, "integration": None, "updated_at": old["updated_at"]}
    config = {"schema_version": 1, "mode": "advisory", "stage_owners": {}}
    for name, value in (("config", config), ("state", state), ("rules", []), ("skills", skills)):
        folder.write(f".sia/{name}.json", json.dumps(value))
    for name, content in ((CLAUDE, page), (CODEX, page + "Mine.\n"), ("notes.md", page)):
        folder.write(name, content)
    folder.write(".sia/events.jsonl", "")
    folder.write("AGENTS.md", INSTRUCTIONS)
    folder.commit()
    folder.write(".sia/skills.json", "[{")
    assert "skills.json:1 is damaged" in folder.refused("status", code=1)
    folder.sia("doctor", "--fix")

    assert folder.sia("status")["findings"] == []
    assert json.loads(folder.read(".sia/skills.json")) == skills
    assert json.loads(folder.read(".sia/local/backup/skills.json")) == skills
    folder.learn("Round half up")
    ask(folder, refresh_rules)
    assert "half up" in folder.read(CLAUDE)
    assert folder.sia("skill", "retire", "--name", "money-sums", "--reason", "Done")["removed"] == [CLAUDE]
    assert (folder / "notes.md").exists() and (folder / CODEX).exists()


def test_next_loads_no_skill_code_without_skills_and_no_library_with_them(project):
    def loaded():
        project.sia("next")
        script = (
            "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
            "main(['next']); print(*set(sys.modules) - before, file=sys.stderr)"
        )
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True
        )
        return set(done.stderr.split())

    without = loaded()
    project.sia(*writing())
    assert loaded() - without == {"sia.changes.skill_log"}


def test_writing_or_retiring_a_skill_expires_no_run_and_needs_no_owner(built):
    built.sia("run")
    built.sia(*writing(body=LONG))
    assert set(built.proof().values()) == {"proven"}
    assert built.sia("advance")["findings"] == []
    built.sia("skill", "retire", "--name", "money-sums", "--reason", "Done")
    assert set(built.proof().values()) == {"proven"}


def test_an_amended_manifest_faces_the_skills_gate(project):
    project.sia(*writing())
    project.sia("advance", "--evidence", MANIFEST)
    project.write(MANIFEST, project.read(MANIFEST) + "\nWe also use `.claude/skills/vat/SKILL.md`.\n")
    project.configure(gates="strict")
    assert "skill-mentioned" in [each["code"] for each in project.sia("amend")["findings"]]
    project.write(MANIFEST, project.read(MANIFEST) + "\n- vat: `.claude/skills/vat/SKILL.md`\n")
    assert "skill-missing" in project.refused("amend")
