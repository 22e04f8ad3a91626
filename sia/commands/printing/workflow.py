"""Results in words, for a terminal."""

from typing import Any

from sia.base import files
from sia.base.findings import count, errors, some
from sia.changes import drift
from sia.commands.printing import proof, search
from sia.commands.terminal import Lines, findings_of, in_a_row, styled, table_of
from sia.project.results import (
    ChangeList,
    Demo,
    Diagnosis,
    Explanation,
    Inspection,
    Log,
    Packet,
    Status,
    Verdict,
)
from sia.retrieval.packets import is_packet


def _heading(status: Status) -> Lines:
    if status["change"] is None:
        yield styled("No current change.", "bold")
        return
    branch = f", branch {status['branch']}" if status["branch"] else ""
    yield in_a_row(
        styled(status["change"], "bold"), styled(f"  {status['mode']} mode, {status['root']}{branch}", "dim")
    )
    marks = [styled(f"✓ {stage}", "green") for stage in status["completed_stages"]]
    yield in_a_row(
        *marks,
        styled(f"▶ {status['current_stage']}", "bold cyan")
        if status["current_stage"]
        else styled(status["change_state"]),
        gap="  ",
    )


def _drifts(status: Status) -> Lines:
    for each in status["drift"]:
        proof, tasks = each["expires"]["proof"], each["expires"]["tasks"]
        if proof:
            also = f", and {'task' if len(tasks) == 1 else 'tasks'} {some(tasks)}" if tasks else ""
            yield styled(
                f"The edit to the {each['stage']} ({drift.in_words(each)}) expires the proof of {some(proof)}{also}."
            )


def show_status(status: Status) -> Lines:
    yield from _heading(status)
    by_state: dict[str, list[str]] = {}
    for name, state in status["tasks"].items():
        by_state.setdefault(state, []).append(name)
    rows = [("tasks", state, some(names, 12)) for state, names in by_state.items()]
    rows += [("last run", result or "not-run", name) for name, result in status["last_runs"].items()]
    rows += [("found", name, some(folders)) for name, folders in status["detected_frameworks"].items()]
    yield from table_of(rows)
    yield from findings_of(status["findings"])
    yield from _drifts(status)
    yield styled("Next: sia next", "dim")


def _packet(packet: Packet, *, whole: bool = False) -> Lines:
    yield from _heading(packet)
    yield from findings_of(packet["findings"])
    yield from _drifts(packet)
    if whole and packet["guide"]:
        yield styled("\n" + packet["guide"].strip())
    if whole:
        yield from search.sections(packet, "map", "stack", "files", "notes", "skills", "cautions", "rules")
    yield from table_of([(each["id"], each["source"], each["title"]) for each in packet["candidates"]])
    yield styled("\n" + packet["action"], "bold")
    if task := packet["next_task"]:
        yield from table_of([(task["id"], task["text"]), ("", task["at"])])
    if packet["template_name"]:
        target = packet["commands"][0].partition("sia advance --evidence ")[2]
        yield styled(
            f"  sia template {packet['template_name']}" + (f" --output {target}" if target else ""), "cyan"
        )
    yield from (styled(f"  {command}", "cyan") for command in packet["commands"])


def show_verdict(verdict: Verdict) -> Lines:
    for change in verdict["changes"]:
        rows = change["requirements"]
        yield styled(
            f"{change['name']} ({change['stage'] or change['state']})"
            + (
                f": {proof.tally(rows)}"
                if rows and change["stage"] in (None, "execution", "feedback")
                else ""
            ),
            "bold",
        )
    yield from findings_of(verdict["findings"])
    failed, warned = (
        len(errors(verdict["findings"])),
        len(verdict["findings"]) - len(errors(verdict["findings"])),
    )
    passed = "Passed" + (f", with {count(warned, 'warning')}." if warned else ".")
    yield (
        styled(passed, "bold green")
        if verdict["ok"]
        else styled(f"Failed, with {count(failed, 'error')}.", "bold red")
    )


def show_inspection(found: Inspection) -> Lines:
    yield styled(
        f"{count(len(found['requirements']), 'requirement')}, {count(len(found['tasks']), 'task')}.", "bold"
    )
    yield from table_of([(each["id"], each["text"]) for each in found["requirements"]])
    yield from table_of(
        [(each["id"], "done" if each["done"] else "open", each["text"]) for each in found["tasks"]]
    )
    yield from findings_of(found["findings"])
    yield (
        styled("A gate would accept this.", "green")
        if found["ok"]
        else styled("A gate would refuse this.", "red")
    )


def show_diagnosis(found: Diagnosis) -> Lines:
    yield from table_of([("ok" if check["ok"] else "failed", check["name"]) for check in found["checks"]])
    yield from (styled(str(each["detail"])) for each in found["checks"] if each["name"] == "installation")
    yield from map(styled, found["repaired"])
    yield from findings_of(found["findings"])


def show_changes(found: ChangeList) -> Lines:
    yield from table_of(
        [
            (
                "*" if each["current"] else "",
                each["name"],
                each["stage"] or each["state"],
                each["branch"] or "",
                each["id"],
            )
            for each in found["changes"]
        ]
    )


def show_log(found: Log) -> Lines:
    for each in found["entries"]:
        who = each["user"] + (f" via {each['agent']}" if each["agent"] else "")
        when = each["at"].replace("T", " ").removesuffix("+00:00")
        yield in_a_row(
            styled(when, "dim"),
            styled(who, "cyan"),
            styled(each["change"] or "-", "bold"),
            styled(each["summary"]),
            gap="  ",
        )


def show_explanation(found: Explanation) -> Lines:
    yield from (
        styled(f"{found['code']}: {found['title']}", "bold"),
        styled(found["why"]),
        styled(f"Fix: {found['fix']}"),
    )


def show_demo(found: Demo) -> Lines:
    yield styled(f"The project is in {found['folder']}. Try `sia log` and `sia trace` there.")


def _fields(result: dict[str, Any], lead: str = "") -> list[tuple[str, str]]:
    rows = []
    for key, value in result.items():
        if isinstance(value, dict):
            rows += _fields(value, f"{lead}{key} ")
        elif key != "findings" and value is not None:
            shown = (
                some(list(map(str, value)), 20) or "none"
                if isinstance(value, list)
                else f"{value:.3g}"
                if isinstance(value, float)
                else value
            )
            rows.append((f"{lead}{key}".replace("_", " "), shown))
    return rows


def show_fields(result: dict[str, Any]) -> Lines:
    if is_packet(result):
        yield from _packet(result)  # type: ignore[arg-type]
    else:
        yield from table_of(_fields(result))
        yield from findings_of(result.get("findings", []))


def show_next(packet: Packet) -> Lines:
    return _packet(packet, whole=True)


def show_json(document: object) -> Lines:
    yield styled(files.pretty(document).rstrip())
