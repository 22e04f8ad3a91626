"""Short runs of commands that between them use every command that writes."""

import json

from orchestrating import BRIEF, configuring, outside, with_worker
from support import CODE, INSTRUCTIONS, INTAKE, PLAN, SPEC

SKILLS = "# Skills\n\nNo project skill is needed, because the sums follow no special procedure.\n"
DOCUMENTS = {
    "intake": INTAKE,
    "spec": SPEC,
    "project-instructions": INSTRUCTIONS,
    "skills": SKILLS,
    "plan": PLAN,
}
CHECK = "grep -q sum shop.py"
REPORT = "# Report\n\nI added both functions to shop.py and wrote their tests. The two tests pass locally.\n"
REVIEW = "# Review\n\nVerdict: approved\n\nI read the diff against the brief and reran the suite; nothing is amiss.\n"
INTEGRATION = "# Integration\n\nVerdict: pass\n\nThe whole suite ran on the combined work, with no failure.\n"
SEEN = "--signal review --context 'Printed to debug' --severity low --error-class noise"


def _to_execution(user, mode):
    user.project.configure(mode=mode)
    name = user.fresh("work")
    user.do(f"change start {name}")
    user.do(f"change switch {name}")
    while (stage := user.stage()) in DOCUMENTS:
        user.do(f"advance --evidence {user.project.write(f'{stage}.md', DOCUMENTS[stage])}")
    user.project.write("shop.py", f"{CODE}# {user.fresh('edit')}\n")
    for name in ("total", "discount"):
        user.project.write(f"tests/test_{name}.py", f"# {user.fresh('edit')}\n")


def _prepare(user, *files):
    brief = outside(user.project, "brief.md", BRIEF.format("shop"))
    user.do(f"task prepare --task T001 --brief '{brief}' --files {' --files '.join(files)}")


def solo_change(user):
    _to_execution(user, "solo")
    user.project.write("spec.md", SPEC + "\nOne more thought.\n")
    user.do("amend")
    user.do("approve spec")
    user.do("task done T001")
    user.do("task skip T002 --reason 'It came with the first'")
    user.do("trace link FR-001 --test tests/test_total.py")
    user.do("trace unlink FR-001 --test tests/test_total.py")
    user.do("trace keep FR-001")
    user.do("trace waive FR-001 --reason 'Seen only at the till'")
    user.do("trace waive FR-002 --reason 'Seen only at the till'")
    user.do("trace retire tests/test_total.py --reason 'The till adds up now'")
    user.do("run")
    user.project.write("shop.py", "broken\n")
    user.attempt("advance")
    user.project.write("shop.py", CODE)
    user.do("advance")
    user.do("change back --to plan")


def finished_change(user):
    _to_execution(user, "solo")
    name = user.project.sia("status")["change"]
    for step in (
        "task done T001",
        "task done T002",
        "trace waive FR-001 --reason Paper",
        "trace waive FR-002 --reason Paper",
    ):
        user.do(step)
    user.do("advance --all")
    user.do(f"trace supersede {name}/FR-001 --by {name}/FR-002 --reason 'One says it all'")
    user.do(f"trace drop {name}/FR-002 --reason 'Not wanted'")
    user.do(f"change reopen {name}")


def quick_changes(user):
    first, second = user.fresh("fix"), user.fresh("fix")
    for name in (first, second):
        user.do(f"change start {name} 'Mend the total' --quick")
    user.do(f"change switch {first}")
    user.project.write("shop.py", f"{CODE}# {first}\n")
    user.do("advance")
    user.do(f"change abandon {second} --reason 'Not needed'")


def dispatched_task(user):
    _to_execution(user, "orchestrator")
    _prepare(user, "shop.py", "tests")
    user.do("task dispatch --task T001 --host claude --agent-id one --native-run-id r1")
    user.project.write("shop.py", CODE)
    user.attempt("advance")
    report, review, whole = (
        outside(user.project, f"{number}.md", each)
        for number, each in enumerate((REPORT, REVIEW, INTEGRATION))
    )
    reviewer = "--reviewer-agent-id two --review-native-run-id r2"
    user.do(f"task finish --task T001 --report '{report}' --review '{review}' {reviewer}")
    user.do(f"integration --evidence '{whole}'")
    user.do("advance")


def receipts(user):
    _to_execution(user, "orchestrator")
    user.do("task import")
    user.do("task cancel T002")
    user.do("task retry T002")
    user.do(f"orchestrate configure --file '{configuring(user.project)[-1]}'")
    user.do("orchestrate plan --backend native-host --host claude")
    plan = user.project.sia(
        "orchestrate", "plan", "--backend", "native-host", "--host", "claude", "--replace"
    )
    user.project.write("shop.py", "RATE = 10\n")
    receipt = {"plan_id": plan["plan_id"], "plan_hash": plan["plan_hash"], "operation_id": "T001:implement"}
    receipt |= {"status": "complete", "agent_id": "one", "native_run_id": "r1"}
    receipt["report_path"] = outside(user.project, "report.md", REPORT)
    user.do(f"orchestrate receipt --file '{outside(user.project, 'receipt.json', receipt)}'")
    user.do("undo T001 --apply")
    assert "RATE" not in user.project.read("shop.py")
    user.do("change abandon --reason 'It frees its paths'")


def workers(user):
    _to_execution(user, "orchestrator")
    _prepare(user, "T001.txt")
    with_worker(user.project)
    user.do("orchestrate run --approve-commands")
    user.do("change abandon --reason 'It frees its paths'")


def rules(user):
    user.do(f"record --outcome deviation {SEEN}")
    user.do(f"capture {SEEN}")
    source = user.last("event.recorded")["event"]["id"]
    text = user.fresh("Keep quiet ")
    user.do(
        f"rule add --text '{text}' --scope '*' --severity low --error-class noise --source-event {source}",
        text,
    )
    text = user.fresh("Never touch vendor")
    user.do(
        f"rule learn --text '{text}' --user-quote 'Leave it' --scope '{text[12:]}/**' --never-touch", text
    )
    rule = user.last("rule.added")["rule"]["id"]
    user.do(f"rule override --id {rule} --reason 'Just this once' --scope vendor")
    user.do("rule sync")
    user.do(f"rule retire --id {rule} --reason 'It is ours now'")
    user.do(f"rule import {user.project.write('RULES.md', '- Never use `eval` in this project.')}")


def skills(user):
    _to_execution(user, "solo")
    name = user.fresh("totals-")
    skill = {
        "name": name,
        "description": "How totals are computed. Use when changing the total of an order.",
        "body": "Add the prices with `sum`, then take the discount off. Test an empty order, and one of exactly 100.",
        "requirements": [{"source": "spec.md", "quote": "must add up the prices of all the items"}],
    }
    user.do(f"skill write --spec-json '{json.dumps(skill)}'")
    user.do(f"skill retire --name {name} --reason 'The code says it all'")


def _note(user, kind, flags=""):
    title = user.fresh(f"A {kind} of cents")
    user.do(f"note add --kind {kind} --title '{title}' {flags}", title)
    return next(each["id"] for each in user.notes() if each["title"] == title)


def notes(user):
    bug, fix = _note(user, "bug", "--about shop.py"), _note(user, "solution")
    _note(user, "lesson", "--private")
    _note(user, "preference", "--personal")
    user.do(f"note link {fix} solves {bug}")
    user.do(f"note confirm {bug}")
    user.do(f"note supersede {fix} --title '{user.fresh('Count in whole cents')}'")
    user.do(f"note retract {bug}")
    user.do(f"note decide '{user.fresh('Use a queue')}'")
    for verb in ("keep", "dismiss"):
        user.do(f"note flag '{user.fresh('The cache lies')}'")
        user.do(f"note {verb} {user.project.sia('note', 'candidates')['candidates'][0]['id']}")
        user.do(f"note offer '{user.fresh('Orders wait in a queue')}'")
        user.do(f"note {verb} --all")


def upkeep(user):
    first, second = _note(user, "decision"), _note(user, "decision")
    user.do(f"note link {first} contradicts {second}")
    user.do(f"memory resolve {second} {first}")
    page = user.project.write(f"{user.fresh('page')}.html", f"<p>Queues smooth {user.fresh('bursts')}.</p>")
    user.do(f"memory ingest {page}")
    user.do(f"memory promote --source {page}")
    user.do("memory export --output memory.json")
    user.do("memory import memory.json")
    user.do("memory verify --fix")
    user.do("memory rollback HEAD")


def purge(user):
    user.do("note add --kind lesson --title 'It holds a secret'")
    user.do(f"memory purge {user.last('note.added')['note']['id']} --reason 'A password'")


def setting_up(user):
    user.do(f"init --check '{CHECK}'")
    user.do("owner --stage spec --to bmad")
    user.do("owner --stage spec --to sia")
    for command in ("adapter {} --host claude", "git-hooks {}"):
        user.do(command.format("install"))
        user.do(command.format("remove"))
    user.do("task claim notes.txt")
    user.do("task release notes.txt")
    user.do("index")
    user.do("exec 'echo hello'")
    user.do("doctor --fix")


def sharing(user):
    name = user.fresh("basics")
    user.project.write(f"../{name}/policy.yml", f"never_touch: [{name}.lock]\n")
    user.project.write(f"../{name}/pack.yml", f"name: {name}\n")
    digest = user.project.sia("pack", "install", f"../{name}")["digest"]
    user.do(f"pack install ../{name} --digest {digest}")
    user.do(f"pack remove {name}")
    user.do(f"workspace create {name} .")
    user.do(f"workspace remove {name} .")
    user.do(f"workspace add {name} .")


def meddling(user):
    """Whatever change is current, with evidence that may be bad. Two branches may both do this to one change."""
    for _ in range(3):
        stage = user.chance.choice([each for each in (user.stage(), "spec", "plan") if each in DOCUMENTS])
        user.project.write(
            f"{stage}.md", user.chance.choice(["TODO", DOCUMENTS[stage] + f"\n{user.fresh('Also')}.\n"])
        )
        user.project.write("shop.py", user.chance.choice(["broken\n", CODE]))
        moves = ["amend", "advance", f"advance --evidence {stage}.md", f"change back --to {stage}", "run"]
        user.attempt(user.chance.choice(moves))


ERRANDS = (
    *(solo_change, finished_change, quick_changes, dispatched_task, receipts, workers, rules, skills),
    *(notes, upkeep, purge, setting_up, sharing, meddling, meddling, meddling),
)
