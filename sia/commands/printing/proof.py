"""Runs and proof in words, for a terminal."""

from collections.abc import Sequence

from sia.base.findings import count, some
from sia.commands import packet_sections
from sia.commands.terminal import STYLES, Lines, findings_of, in_a_row, styled, table_of
from sia.project.results import BriefProof, RunReport, Trace
from sia.proof import lost_tests, trace
from sia.proof.run_records import Strength


def tally(rows: Sequence[BriefProof]) -> str:
    lacking = sum(row["status"] != "proven" for row in rows)
    if not lacking:
        return f"{len(rows)} of {count(len(rows), 'requirement')} {'is' if len(rows) == 1 else 'are'} proven."
    return f"{lacking} of {count(len(rows), 'requirement')} {'is' if lacking == 1 else 'are'} not proven."


def _strength(found: Strength | None) -> Lines:
    if found:
        yield styled(trace.strength_in_words(found), "bold")
        yield from table_of(
            [(f"{each['path']}:{each['line']}", each["mutant"]) for each in found["unnoticed"]]
        )


def show_run(report: RunReport) -> Lines:
    for chosen in report["selections"]:
        tests = sorted(chosen["tests"], key=lambda each: each["reason"].startswith("it may"))
        what = {"all": "everything", "none": "nothing"}.get(chosen["scope"], count(len(tests), "test file"))
        yield styled(f"{chosen['check']}: ran {what}: {chosen['reason']}.", "none")
        yield from table_of([(each["path"], each["reason"]) for each in tests[:10]])
        if len(tests) > 10:
            yield styled(f"  and {len(tests) - 10} more; --json lists them", "none")
    for run in report["runs"]:
        first, _, rest = run["summary"].rstrip().partition("\n")
        yield in_a_row(styled(f"{run['check']}: ", "bold"), styled(first, STYLES[run["status"]]))
        yield from [styled(rest, "none")] if rest else []
    yield from packet_sections.sections(report, "notes")
    yield from [styled(tally(report["requirements"]), "bold")] if report["requirements"] else []
    yield from _strength(report.get("strength"))
    yield from findings_of(report["findings"])


def show_trace(found: Trace) -> Lines:
    rows, table = found["requirements"], []
    if found["notice"]:
        yield styled(trace.notice_in_words(found["notice"]), "bold")
    elif found["change"]:
        yield styled(
            tally(rows) if rows else f"Change {found['change']} has no accepted requirements.", "bold"
        )
    for row in rows:
        details = [row["text"] + " (behaviour to keep)" * row.get("kept", False), row["reason"]]
        details += [f"test {name}" for name in row["tests"][:4]]
        details += [f"and {len(row['tests']) - 4} more; --json lists them"] if len(row["tests"]) > 4 else []
        details += [f"tasks {some(row['tasks'], 12)}"] if row["tasks"] else []
        table.append((row["id"], row["status"], "\n".join(details)))
    yield from table_of(table)
    yield from [styled("Old tests that no longer hold:", "bold")] if found["old_tests"] else []
    yield from table_of(
        [
            (each["test"], lost_tests.in_words(each), each.get("cleared", "not declared"))
            for each in found["old_tests"]
        ]
    )
    yield from _strength(found.get("strength"))
