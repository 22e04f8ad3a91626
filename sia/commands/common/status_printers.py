"""Printing where a change stands, which is also what a command with no printer of its own falls back on."""

from typing import Any

from sia.base.findings import some
from sia.changes import drift
from sia.commands.common import packet_sections
from sia.commands.common.terminal import Lines, findings_of, in_a_row, styled, table_of
from sia.context.packet_types import Packet
from sia.project.status_types import Status
from sia.search.packets import is_packet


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
    if passed := packet.get("passed"):
        yield styled(f"Passed: {some(passed, 20)}.")  # type: ignore[arg-type]
    yield from findings_of(packet["findings"])
    yield from _drifts(packet)
    if whole and packet["guide"]:
        yield styled("\n" + packet["guide"].strip())
    if whole:
        yield from packet_sections.sections(
            packet, "map", "stack", "files", "notes", "skills", "cautions", "rules"
        )
    yield from table_of(
        [
            (
                each["id"],
                each["source"],
                each["title"] + (f' | said: "{each["said"]}"' if "said" in each else ""),
            )
            for each in packet["candidates"]
        ]
    )
    yield styled("\n" + packet["action"], "bold")
    if task := packet["next_task"]:
        yield from table_of([(task["id"], task["text"]), ("", task["at"])])
    if packet["template_name"]:
        target = "".join(each.partition("sia advance --evidence ")[2] for each in packet["commands"])
        yield styled(
            f"  sia template {packet['template_name']}" + (f" --output {target}" if target else ""), "cyan"
        )
    yield from (styled(f"  {command}", "cyan") for command in packet["commands"])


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
