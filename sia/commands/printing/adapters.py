"""Results about adapters in words, for a terminal."""

from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.hosts.shapes import AdapterChange, Adapters

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_change(report: AdapterChange) -> Lines:
    for line in (report["diff"] or "").splitlines():
        yield styled(line, _DIFF_STYLES.get(line[:1], "none"))
    yield from table_of([(each["status"], each["path"]) for each in report["files"]])
    yield from findings_of(report["findings"])
    outcome = f"{', '.join(report['hosts']) or 'Every adapter'}: {report['status']}."
    yield styled("A dry run: nothing was written." if report["dry_run"] else outcome, "bold")
    yield from map(styled, report["hints"])


def show_list(report: Adapters) -> Lines:
    yield from table_of(
        [
            (each["host"], each["title"], each["status"], "detected" if each["detected"] else "")
            for each in report["hosts"]
        ]
    )
