"""Results about skills in words, for a terminal."""

from sia.base.findings import some
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.workflow.skills.shapes import ListedSkill, Matches, Retirement, SkillContext


def show_context(context: SkillContext) -> Lines:
    rows = [
        ("may quote", some(context["requirement_sources"], 12)),
        *((each["id"], each["quote"]) for each in context["requirements"]),
        ("dependencies", some(context["repository"]["dependencies"], 12)),
        ("frameworks", some(context["installed_frameworks"])),
        ("skills", some([each["name"] for each in context["existing_project_skills"]], 12)),
        *(("rule", each["text"]) for each in context["active_rules"]),
    ]
    yield from table_of([(label, value or "none") for label, value in rows])
    yield styled("\n" + context["instructions"].rstrip())


def show_written(skill: ListedSkill) -> Lines:
    yield styled(f"Wrote version {skill['version']} of {skill['name']}.", "bold")
    yield from table_of(
        [(path, "left alone" if path in skill["kept_hand_edited"] else "") for path in skill["files"]]
    )
    yield from findings_of(skill["findings"])


def show_list(skills: list[ListedSkill]) -> Lines:
    yield from table_of(
        [
            (
                each["name"],
                "stale" if each["stale"] else each["status"],
                "\n".join(
                    [each["description"], *(f"edited by hand: {path}" for path in each["kept_hand_edited"])]
                ),
            )
            for each in skills
        ]
    )
    yield from findings_of([finding for each in skills for finding in each["findings"]])
    if not skills:
        yield styled("No skills yet. `sia skill context` says how to write one.")


def show_retired(report: Retirement) -> Lines:
    yield styled(f"Retired {report['name']}.", "bold")
    yield from table_of([("removed", path) for path in report["removed"]])
    yield from findings_of(report["findings"])


def show_matches(report: Matches) -> Lines:
    yield from table_of(
        [
            (
                each["name"] + (" (stale)" if each["stale"] else ""),
                "triggers" if each["triggers"] else "unlikely",
                each["why"],
            )
            for each in report["matches"]
        ]
    )
    if not any(each["triggers"] for each in report["matches"]):
        yield styled("No skill would trigger.")
