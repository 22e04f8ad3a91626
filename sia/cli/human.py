"""Results in words, for a terminal. Users' text is only ever printed as text, never read as markup."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sia.base import files
from sia.base.findings import count, describe, errors, some
from sia.base.shapes import Finding
from sia.cli import output
from sia.ops.shapes import (
    ChangeList,
    Demo,
    Diagnosis,
    Explanation,
    Inspection,
    Log,
    Packet,
    RunReport,
    Status,
    Trace,
    Verdict,
)
from sia.store.records import Proof
from sia.workflow import drift

Lines = Iterator[RenderableType]
_STYLES = {
    **dict.fromkeys(("proven", "passed", "done", "reviewed", "finished", "ok"), "green"),
    **dict.fromkeys(("failing", "failed", "timeout", "error"), "red"),
    **dict.fromkeys(("stale", "unproven", "expired", "warning", "not-run"), "yellow"),
}


def _text(content: object, style: str = "") -> Text:
    return Text(output.plain(str(content)), style or _STYLES.get(str(content), ""))


def _rows(rows: Sequence[Sequence[object]]) -> Lines:
    table = Table.grid(padding=(0, 2))
    for _ in rows[0] if rows else ():
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    if rows:
        yield Padding(table, (0, 0, 0, 2), expand=False)


def _findings(findings: Sequence[Finding]) -> Lines:
    for finding, following in zip(findings, [*findings[1:], None], strict=False):
        yield Text.assemble(_text(finding["severity"]), ": ", _text(describe(finding)))
        if following is None or following["fix"] != finding["fix"]:
            yield _text(f"  Fix: {finding['fix']}", "dim")


def _heading(status: Status) -> Lines:
    if status["change"] is None:
        yield _text("No current change.", "bold")
        return
    branch = f", branch {status['branch']}" if status["branch"] else ""
    yield Text.assemble(
        _text(status["change"], "bold"), _text(f"  {status['mode']} mode, {status['root']}{branch}", "dim")
    )
    marks = [_text(f"✓ {stage}", "green") for stage in status["completed_stages"]]
    yield Text("  ").join(
        [
            *marks,
            _text(f"▶ {status['current_stage']}", "bold cyan")
            if status["current_stage"]
            else _text(status["change_state"]),
        ]
    )


def _drifts(status: Status) -> Lines:
    for each in status["drift"]:
        proof, tasks = each["expires"]["proof"], each["expires"]["tasks"]
        if proof:
            also = f", and {'task' if len(tasks) == 1 else 'tasks'} {some(tasks)}" if tasks else ""
            yield _text(
                f"The edit to the {each['stage']} ({drift.in_words(each)}) expires the proof of {some(proof)}{also}."
            )


def _status(status: Status) -> Lines:
    yield from _heading(status)
    by_state: dict[str, list[str]] = {}
    for name, state in status["tasks"].items():
        by_state.setdefault(state, []).append(name)
    rows = [("tasks", state, some(names, 12)) for state, names in by_state.items()]
    rows += [("last run", result or "not-run", name) for name, result in status["last_runs"].items()]
    rows += [("found", name, some(folders)) for name, folders in status["detected_frameworks"].items()]
    yield from _rows(rows)
    yield from _findings(status["findings"])
    yield from _drifts(status)
    yield _text("Next: sia next", "dim")


def _packet(packet: Packet, *, whole: bool = False) -> Lines:
    yield from _heading(packet)
    yield from _findings(packet["findings"])
    yield from _drifts(packet)
    if whole and packet["guide"]:
        yield _text("\n" + packet["guide"].strip())
    yield _text("\n" + packet["action"], "bold")
    if task := packet["next_task"]:
        yield from _rows([(task["id"], task["text"]), ("", task["at"])])
    if packet["template"]:
        kind = (
            packet["current_stage"]
            if packet["current_stage"] != "execution"
            else "review"
            if packet["next_task"]
            else "integration"
        )
        yield _text(f"  sia template {kind}", "cyan").append("   # prints a blank one", "dim")
    yield from (_text(f"  {command}", "cyan") for command in packet["commands"])


def _run(report: RunReport) -> Lines:
    for run in report["runs"]:
        yield Text.assemble(
            _text(run["check"], "bold"), " ", _text(run["status"]), _text(f" in {run['seconds']} s")
        )
        yield _text(run["summary"].rstrip(), "none")
    yield from _findings(report["findings"])


def _tally(rows: Sequence[Proof]) -> str:
    lacking = sum(row["status"] != "proven" for row in rows)
    if not lacking:
        return f"{len(rows)} of {count(len(rows), 'requirement')} {'is' if len(rows) == 1 else 'are'} proven."
    return f"{lacking} of {count(len(rows), 'requirement')} {'is' if lacking == 1 else 'are'} not proven."


def _trace(trace: Trace) -> Lines:
    rows = trace["requirements"]
    yield _text(_tally(rows) if rows else f"Change {trace['change']} has no accepted requirements.", "bold")
    table = []
    for row in rows:
        details = [row["text"], row["reason"], *(f"test {name}" for name in row["tests"])]
        table.append(
            (
                row["id"],
                row["status"],
                "\n".join(details + ([f"tasks {some(row['tasks'], 12)}"] if row["tasks"] else [])),
            )
        )
    yield from _rows(table)


def _verdict(verdict: Verdict) -> Lines:
    for change in verdict["changes"]:
        rows = change["requirements"]
        yield _text(
            f"{change['name']} ({change['stage'] or change['state']})"
            + (f": {_tally(rows)}" if rows else ""),
            "bold",
        )
    if not verdict["changes"]:
        yield _text("No change is open.")
    yield from _findings(verdict["findings"])
    failed, warned = (
        len(errors(verdict["findings"])),
        len(verdict["findings"]) - len(errors(verdict["findings"])),
    )
    passed = "Passed" + (f", with {count(warned, 'warning')}." if warned else ".")
    yield (
        _text(passed, "bold green")
        if verdict["ok"]
        else _text(f"Failed, with {count(failed, 'error')}.", "bold red")
    )


def _inspection(found: Inspection) -> Lines:
    yield _text(
        f"{count(len(found['requirements']), 'requirement')}, {count(len(found['tasks']), 'task')}.", "bold"
    )
    yield from _rows([(each["id"], each["text"]) for each in found["requirements"]])
    yield from _rows(
        [(each["id"], "done" if each["done"] else "open", each["text"]) for each in found["tasks"]]
    )
    yield from _findings(found["findings"])
    yield (
        _text("A gate would accept this.", "green")
        if found["ok"]
        else _text("A gate would refuse this.", "red")
    )


def _diagnosis(found: Diagnosis) -> Lines:
    yield from _rows([("ok" if check["ok"] else "failed", check["name"]) for check in found["checks"]])
    yield from map(_text, found["repaired"])
    yield from _findings(found["findings"])


def _changes(found: ChangeList) -> Lines:
    yield from _rows(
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


def _log(found: Log) -> Lines:
    for each in found["entries"]:
        who = each["user"] + (f" via {each['agent']}" if each["agent"] else "")
        when = each["at"].replace("T", " ").removesuffix("+00:00")
        yield Text("  ").join(
            [
                _text(when, "dim"),
                _text(who, "cyan"),
                _text(each["change"] or "-", "bold"),
                _text(each["summary"]),
            ]
        )


def _explanation(found: Explanation) -> Lines:
    yield from (
        _text(f"{found['code']}: {found['title']}", "bold"),
        _text(found["why"]),
        _text(f"Fix: {found['fix']}"),
    )


def _demo(found: Demo) -> Lines:
    yield _text(f"The project is in {found['folder']}. Try `sia log` and `sia trace` there.")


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


def _any(result: dict[str, Any]) -> Lines:
    if "omitted" in result:
        yield from _packet(result)  # type: ignore[arg-type]
    else:
        yield from _rows(_fields(result))
        yield from _findings(result.get("findings", []))


_RENDERERS: dict[str, Callable[[Any], Lines]] = {
    "init": _status,
    "status": _status,
    "next": partial(_packet, whole=True),
    "run": _run,
    **dict.fromkeys(("trace", "trace link", "trace unlink"), _trace),
    "check": _verdict,
    "inspect": _inspection,
    "doctor": _diagnosis,
    "change list": _changes,
    "log": _log,
    "explain": _explanation,
    "demo": _demo,
    "schema": lambda schema: iter([_text(files.pretty(schema).rstrip())]),
}


def show(name: str, result: Any) -> None:
    console = Console(highlight=False, markup=False, emoji=False, width=None if output.is_terminal() else 160)
    with console.capture() as captured:
        render: Callable[[Any], Lines] = _RENDERERS.get(name, _any)
        for line in render(result):
            console.print(line, soft_wrap=isinstance(line, Text))
    output.say("\n".join(line.rstrip() for line in captured.get().split("\n")))
